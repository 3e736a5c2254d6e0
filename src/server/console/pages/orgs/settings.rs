//! The org's settings, its export and its erasure.

use cg_domain::Code;
use cg_service::{
    federation,
    orgs::{self, OrgSettings},
};

use crate::server::console::pages::prelude::*;

#[derive(Template)]
#[template(path = "settings.html")]
struct Settings<'a> {
    ctx: &'a PageContext,
    org: wire::Org,
    /// `None` while the org is suspended. The page must still render then, since it offers the export.
    federation: Option<wire::Participation>,
    policy: Option<wire::PolicyVersion>,
}

pub async fn show(ctx: &PageContext) -> Result<HttpResponse> {
    let service = &ctx.service;
    let caller = ctx.caller()?;
    let federation = federation::own_participation(service, caller).await.map(|it| Some(it.into()));
    let federation = federation.or_else(|error| if error.code == Code::Suspended { Ok(None) } else { Err(error) })?;
    let policy = match federation {
        Some(_) => Some(orgs::get_content_policy(service, caller, None).await?.into()),
        None => None,
    };
    render(Settings { ctx, policy, org: orgs::get_own(service, caller).await?.into(), federation })
}

pub async fn act(ctx: &PageContext, action: &str) -> Result<ActionOutcome> {
    let service = &ctx.service;
    let caller = ctx.caller()?;
    let is_on = ctx.form.get("on") == "yes";
    Ok(match action {
        "llm" if is_on && !ctx.is_confirmed() => {
            ActionOutcome::Confirm("Send your org's memories, private ones too, to the operator's LLM?".into())
        }
        "others" | "llm" => {
            let settings = OrgSettings {
                include_other_orgs: (action == "others").then_some(is_on),
                use_llm: (action == "llm").then_some(is_on),
            };
            orgs::set_settings(service, caller, settings).await.map(|_| ActionOutcome::Stay)?
        }
        "federate" if ctx.is_confirmed() => {
            federation::set_own_participation(service, caller, is_on).await.map(|_| ActionOutcome::Stay)?
        }
        "federate" if is_on => ActionOutcome::Confirm(
            "Send all that your org has published, and will publish, to this instance's peers?".into(),
        ),
        "federate" => ActionOutcome::Confirm("Take back all of your org's memories from this instance's peers?".into()),
        "policy" => orgs::set_content_policy(service, caller, ctx.form.get("policy").into())
            .await
            .map(|_| ActionOutcome::Stay)?,
        "export" => {
            let mut file = HttpResponse::Ok();
            file.insert_header(("Content-Disposition", "attachment; filename=\"contextgraph-export.jsonl\""));
            ActionOutcome::Respond(crate::server::downloads::export_file(file, service, caller).await?)
        }
        // A wrong org name is refused at once, with no confirmation page.
        "erase" if ctx.is_confirmed() || ctx.form.get("org").trim() != caller.org.id.as_str() => {
            orgs::erase_own(service, caller, ctx.form.get("org").trim())
                .await
                .map(|_| ActionOutcome::Redirect("/console/sign-in".into()))?
        }
        "erase" => ActionOutcome::Confirm(format!("Erase {} and all that it holds, for good?", caller.org.id)),
        _ => return no_action(ctx, action).await,
    })
}
