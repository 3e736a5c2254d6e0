//! One memory, and changing it.

use cg_actors::operations::AccessChange;
use cg_domain::{claim::SeenClaim, memory::CurationStatus};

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
    let memory = ctx.service.memory(ctx.caller()?, ctx.id()?).await?;
    let claims = SeenClaim::all(&memory).filter(|_| !memory.is_locked()).map(|claim| (&claim).into()).collect();
    let entities = memory.entities().into_iter().take(30).map(|entity| entity.name.clone()).collect();
    let reasons = ctx.service.feedback_reasons(ctx.caller()?, &memory).await?;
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
            let before = service.memory(caller, id).await?.standing.policy.clone();
            if !ctx.is_confirmed() && before.is_wider_than(&before.changed(&change.policy, "")?) {
                return Ok(ActionOutcome::Confirm(format!("Narrow who may read this? {DERIVED}")));
            }
            service.set_access(caller, id, change).await?
        }
        "archive" if !ctx.is_confirmed() => {
            return Ok(ActionOutcome::Confirm(format!("Archive this memory? {DERIVED}")));
        }
        "archive" => service.curate(caller, id, CurationStatus::Archived, "").await?,
        "restore" => service.curate(caller, id, CurationStatus::Active, "").await?,
        "edit" => {
            let stored = service.edit(caller, id, form.get("content").into()).await?;
            return Ok(ActionOutcome::Redirect(format!("/console/memories/{}?done=store", stored.memory.id)));
        }
        "delete" if ctx.is_confirmed() => {
            return service
                .forget(caller, id)
                .await
                .map(|()| ActionOutcome::Redirect("/console/knowledge?done=delete".into()));
        }
        "delete" => {
            return Ok(ActionOutcome::Confirm(format!(
                "Delete “{}” and its earlier versions for good?",
                service.memory(caller, id).await?.content.preview()
            )));
        }
        _ => return no_action(ctx, action).await,
    };
    Ok(ActionOutcome::Stay)
}
