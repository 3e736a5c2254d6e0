//! One memory, and changing it.

use cg_domain::{access::CurationStatus, memories::claim::VisibleClaim};
use cg_service::{
    evolution,
    memories::{self, AccessChange},
};

use crate::server::console::pages::prelude::*;

#[derive(Template)]
#[template(path = "memory.html")]
struct Memory<'a> {
    ctx: &'a PageContext,
    memory: wire::Memory,
    claims: Vec<wire::Claim>,
    entities: Vec<String>,
    /// The reasons that were given with feedback, each with its score.
    reasons: Vec<(f64, String)>,
}

const DERIVED: &str = "Whatever was derived from it may be hidden, and stays so if you undo this.";

pub async fn show(ctx: &PageContext) -> Result<HttpResponse> {
    let memory = memories::get(&ctx.service, ctx.caller()?, ctx.id()?).await?;
    let claims = VisibleClaim::all(&memory).filter(|_| !memory.is_locked()).map(|claim| (&claim).into()).collect();
    let entities = memory.entities().into_iter().take(30).map(|entity| entity.name.clone()).collect();
    let reasons = evolution::feedback_reasons(&ctx.service, ctx.caller()?, &memory).await?;
    render(Memory { ctx, memory: memory.as_ref().into(), claims, entities, reasons })
}

pub async fn act(ctx: &PageContext, action: &str) -> Result<ActionOutcome> {
    let service = &ctx.service;
    let caller = ctx.caller()?;
    let id = ctx.id()?;
    let form = &ctx.form;
    match action {
        "access" => {
            let more = json!({ "price": form.price()?.unwrap_or(0.0), "access_list": form.list("access_list"), "description": form.get("description") });
            let change: AccessChange = form.request::<wire::AccessRequest>(&["visibility"], more)?.into();
            let before = memories::get(service, caller, id).await?.access_attrs.policy.clone();
            if !ctx.is_confirmed() && before.is_wider_than(&before.changed(&change.policy, "")?) {
                return Ok(ActionOutcome::Confirm(format!("Narrow who may read this? {DERIVED}")));
            }
            memories::set_access(service, caller, id, change).await?
        }
        "archive" if !ctx.is_confirmed() => {
            return Ok(ActionOutcome::Confirm(format!("Archive this memory? {DERIVED}")));
        }
        "archive" => memories::set_curation(service, caller, id, CurationStatus::Archived, "").await?,
        "restore" => memories::set_curation(service, caller, id, CurationStatus::Active, "").await?,
        "edit" => {
            let stored = memories::edit(service, caller, id, form.get("content").into()).await?;
            return Ok(ActionOutcome::Redirect(format!("/console/memories/{}?done=store", stored.memory.id)));
        }
        "delete" if ctx.is_confirmed() => {
            return memories::forget(service, caller, id)
                .await
                .map(|()| ActionOutcome::Redirect("/console/knowledge?done=delete".into()));
        }
        "delete" => {
            return Ok(ActionOutcome::Confirm(format!(
                "Delete “{}” and its earlier versions for good?",
                memories::get(service, caller, id).await?.content.preview()
            )));
        }
        _ => return no_action(ctx, action).await,
    };
    Ok(ActionOutcome::Stay)
}
