//! The visitor's API keys, or for an admin another agent's.

use cg_domain::core::ids::AgentId;
use cg_service::identity;

use super::prelude::*;

#[derive(Template)]
#[template(path = "keys.html")]
struct Keys<'a> {
    v: &'a Visit,
    keys: Vec<wire::Key>,
    /// The name of the agent, if they are another's.
    whose: Option<String>,
}

const NEW_KEY: &str = "The new API key";

pub async fn show(v: &Visit) -> Result<HttpResponse> {
    let other = v.query.given("agent").map(str::parse::<AgentId>).transpose()?.filter(|id| !v.is_me(id));
    let keys = shown(identity::list_keys(&v.service, v.caller()?, other).await?);
    let whose = match other {
        Some(id) => Some(v.names().await?.of(id)),
        None => None,
    };
    render(Keys { v, keys, whose })
}

pub async fn act(v: &Visit, action: &str) -> Result<Done> {
    let service = &v.service;
    let caller = v.caller()?;
    let form = &v.form;
    Ok(match action {
        "create" => {
            let more = json!({ "name": form.get("name"), "scopes": Vec::from_iter(form.all("scopes")), "expires_in_days": form.number::<i64>("days")? });
            Done::Reveal(
                NEW_KEY,
                identity::create_key(service, caller, form.request::<wire::KeyRequest>(&[], more)?.parse()?)
                    .await?
                    .secret,
            )
        }
        "rotate" if v.is_confirmed() => Done::Reveal(
            NEW_KEY,
            crate::local::owner::rotate_key(service, caller, form.id()?, None, None).await?.secret,
        ),
        "rotate" => Done::Ask("Rotate this key? You get a new one, and the old one ends in a day.".into()),
        "revoke" if v.is_confirmed() => identity::revoke_key(service, caller, form.id()?).await.map(|()| Done::Stay)?,
        "revoke" => Done::Ask("Revoke this key? Whatever uses it stops working at once.".into()),
        _ => return no_action(v, action).await,
    })
}
