//! One memory, and changing it.

use cg_domain::{access::CurationStatus, memories::claim::VisibleClaim};
use cg_service::{
    evolution,
    memories::{self, AccessChange},
};

use super::prelude::*;

#[derive(Template)]
#[template(path = "memory.html")]
struct Memory<'a> {
    v: &'a Visit,
    memory: wire::Memory,
    claims: Vec<wire::Claim>,
    entities: Vec<String>,
    /// Of feedback, each with its score.
    reasons: Vec<(f64, String)>,
}

const DERIVED: &str = "Whatever was derived from it may be hidden, and stays so if you undo this.";

pub async fn show(v: &Visit) -> Result<HttpResponse> {
    let memory = memories::get(&v.service, v.caller()?, v.id()?).await?;
    let claims = VisibleClaim::all(&memory).filter(|_| !memory.is_locked()).map(|claim| (&claim).into()).collect();
    let entities = memory.entities().into_iter().take(30).map(|entity| entity.name.clone()).collect();
    let reasons = evolution::feedback_reasons(&v.service, v.caller()?, &memory).await?;
    render(Memory { v, memory: memory.as_ref().into(), claims, entities, reasons })
}

pub async fn act(v: &Visit, action: &str) -> Result<Done> {
    let service = &v.service;
    let caller = v.caller()?;
    let id = v.id()?;
    let form = &v.form;
    match action {
        "access" => {
            let more = json!({ "price": form.price()?.unwrap_or(0.0), "access_list": form.list("access_list"), "description": form.get("description") });
            let change: AccessChange = form.request::<wire::AccessRequest>(&["visibility"], more)?.into();
            let before = memories::get(service, caller, id).await?.access_attrs.policy.clone();
            if !v.is_confirmed() && before.is_wider_than(&before.changed(&change.policy, "")?) {
                return Ok(Done::Ask(format!("Narrow who may read this? {DERIVED}")));
            }
            memories::set_access(service, caller, id, change).await?
        }
        "archive" if !v.is_confirmed() => return Ok(Done::Ask(format!("Archive this memory? {DERIVED}"))),
        "archive" => memories::set_curation(service, caller, id, CurationStatus::Archived, "").await?,
        "restore" => memories::set_curation(service, caller, id, CurationStatus::Active, "").await?,
        "edit" => {
            let stored = memories::edit(service, caller, id, form.get("content").into()).await?;
            return Ok(Done::Go(format!("/console/memories/{}?done=store", stored.memory.id)));
        }
        "delete" if v.is_confirmed() => {
            return memories::forget(service, caller, id)
                .await
                .map(|()| Done::Go("/console/knowledge?done=delete".into()));
        }
        "delete" => {
            return Ok(Done::Ask(format!(
                "Delete “{}” and its earlier versions for good?",
                memories::get(service, caller, id).await?.content.preview()
            )));
        }
        _ => return no_action(v, action).await,
    };
    Ok(Done::Stay)
}
