//! The visitor's API keys, or for an admin another agent's.

use cg_domain::core::ids::AgentId;
use cg_service::identity;

use crate::server::console::pages::prelude::*;

#[derive(Template)]
#[template(path = "keys.html")]
struct Keys<'a> {
    ctx: &'a PageContext,
    keys: Vec<wire::Key>,
    /// The agent's name, if the keys are not the visitor's own.
    whose: Option<String>,
}

const NEW_KEY: &str = "The new API key";

pub async fn show(ctx: &PageContext) -> Result<HttpResponse> {
    let other = ctx.query.given("agent").map(str::parse::<AgentId>).transpose()?.filter(|id| !ctx.is_me(id));
    let keys = convert_all(identity::list_keys(&ctx.service, ctx.caller()?, other).await?);
    let whose = match other {
        Some(id) => Some(ctx.names().await?.of(id)),
        None => None,
    };
    render(Keys { ctx, keys, whose })
}

pub async fn act(ctx: &PageContext, action: &str) -> Result<ActionOutcome> {
    let service = &ctx.service;
    let caller = ctx.caller()?;
    let form = &ctx.form;
    Ok(match action {
        "create" => {
            let more = json!({ "name": form.get("name"), "scopes": Vec::from_iter(form.all("scopes")), "expires_in_days": form.number::<i64>("days")? });
            ActionOutcome::ShowSecret(
                NEW_KEY,
                identity::create_key(service, caller, form.request::<wire::KeyRequest>(&[], more)?.parse()?)
                    .await?
                    .secret,
            )
        }
        "rotate" if ctx.is_confirmed() => ActionOutcome::ShowSecret(
            NEW_KEY,
            crate::local::owner::rotate_key(service, caller, form.id()?, None, None).await?.secret,
        ),
        "rotate" => ActionOutcome::Confirm("Rotate this key? You get a new one, and the old one ends in a day.".into()),
        "revoke" if ctx.is_confirmed() => {
            identity::revoke_key(service, caller, form.id()?).await.map(|()| ActionOutcome::Stay)?
        }
        "revoke" => ActionOutcome::Confirm("Revoke this key? Whatever uses it stops working at once.".into()),
        _ => return no_action(ctx, action).await,
    })
}
