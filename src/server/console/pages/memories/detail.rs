//! One memory, and changing it.

use cg_domain::{
    Code,
    access::CurationStatus,
    core::ids::{MemoryId, SessionId},
    identity::caller::Caller,
    memories::{VisibleMemory, claim::VisibleClaim},
    sessions,
};
use cg_service::{
    evolution,
    memories::{self, AccessChange},
};

use super::add;
use crate::server::console::{
    audience::{self, Audience},
    excerpt::KNOWLEDGE,
    pages::prelude::*,
};

const ENTITIES_SHOWN_MAX: usize = 30;

#[derive(Template)]
#[template(path = "memory.html")]
struct Memory<'a> {
    ctx: &'a PageContext,
    memory: wire::Memory,
    marks: Vec<String>,
    claims: Vec<Excerpt>,
    entities: Vec<String>,
    /// The reasons that were given with feedback, each with its score.
    reasons: Vec<(f64, String)>,
    access: String,
    audience: Audience,
    correction: Option<MemoryId>,
    /// The visitor's own session that it was kept from.
    session: Option<SessionId>,
    is_active: bool,
    may_curate: bool,
    may_change: bool,
}

pub async fn show(ctx: &PageContext) -> Result<HttpResponse> {
    let service = &ctx.service;
    let caller = &ctx.caller_for_user()?;
    let memory = memories::get(service, caller, ctx.id()?).await?;
    let claims = Vec::from_iter(VisibleClaim::all(&memory).filter(|_| memory.is_readable()));
    let links = memories::link_claims(service, caller, claims.clone()).await?;
    let names = Names::load(ctx).await?;
    let owner = &memory.access_attrs.owner;
    let is_own = *owner == caller.principal();
    render(Memory {
        ctx,
        marks: Excerpt::of_memory(ctx, &memory).marks,
        claims: claims.iter().map(|claim| Excerpt::of_claim(ctx, claim).linked(claim, &links)).collect(),
        entities: memory.entities().into_iter().take(ENTITIES_SHOWN_MAX).map(|entity| entity.name.clone()).collect(),
        reasons: evolution::feedback_reasons(service, caller, &memory).await?,
        access: describe_access(&names, &memory),
        audience: Audience::of_policy(ctx, &names, &memory.access_attrs.policy),
        correction: memories::find_correction(service, caller, memory.id).await?,
        session: sessions::of_source(&memory.source_uri).filter(|_| is_own && caller.users.id().is_none()),
        is_active: !memory.is_withdrawn(),
        may_curate: ctx.can("write") && !memory.is_of_another_org() && owner.users == caller.users,
        may_change: ctx.can("write") && is_own,
        memory: memory.as_ref().into(),
    })
}

/// All that the access form sets.
fn describe_access(names: &Names, memory: &VisibleMemory) -> String {
    let policy = &memory.access_attrs.policy;
    let mut words = audience::readers(names, policy.visibility, &policy.access_list);
    if !policy.price.is_free() {
        words += &format!(", priced at {}", policy.price.units());
    }
    if !memory.description.is_empty() {
        words += &format!(", described as “{}”", memory.description);
    }
    words
}

pub async fn deletion_question(ctx: &PageContext, caller: &Caller, what: &str, ids: &[MemoryId]) -> Result<Question> {
    let preview = memories::preview_deletion(&ctx.service, caller, ids).await?;
    Ok(Question::new(format!("Delete {what} for good?"))
        .effect("This cannot be undone, and an import will not bring back the text.")
        .counting(preview.other_versions, "other version", "{} will be deleted too.")
        .counting(preview.erased_events, "session event", "{} with the same text will be erased.")
        .hiding_derived(preview.derived))
}

pub async fn act(ctx: &PageContext, action: &str) -> Acted {
    let service = &ctx.service;
    let caller = &ctx.caller_for_user()?;
    let memory = memories::get(service, caller, ctx.id()?).await?;
    let id = memory.id;
    let derived = async || memories::count_derived(service, caller, &[id]).await;
    match action {
        "access" => change_access(ctx, caller, &memory).await,
        "archive" => {
            let question =
                Question::new("Archive this memory?").effect("Recall will leave it out. You can restore it.");
            ctx.confirm(question.hiding_derived(derived().await?).showing([memory.content.excerpt()]))?;
            memories::set_curation(service, caller, id, CurationStatus::Archived, "").await?;
            done("Archived the memory. Recall leaves it out.")
        }
        "restore" => match memories::set_curation(service, caller, id, CurationStatus::Active, "").await?.is_readable()
        {
            true => done("Restored the memory to recall."),
            false => done("The memory is no longer archived, but it has expired, so recall still leaves it out."),
        },
        "edit" => {
            let content = ctx.form.get("content");
            if memories::find_correction(service, caller, id).await?.is_some() {
                return Err(Code::Conflict
                    .because("this memory was corrected meanwhile, so your text was not stored")
                    .into());
            }
            if content.trim() == memory.content.trim() {
                return refuse("the text is the same, so nothing was stored");
            }
            if let count @ 1.. = derived().await? {
                ctx.confirm(Question::new("Correct this memory?").hiding_derived(count))?;
            }
            let stored = memories::edit(service, caller, id, content.into()).await?;
            add::receipt(ctx, "Archived the old text and stored the correction", &stored).done()
        }
        "delete" => {
            ctx.confirm(
                deletion_question(ctx, caller, "this memory", &[id]).await?.showing([memory.content.excerpt()]),
            )?;
            memories::forget(service, caller, id).await?;
            let is_list = |url: &&str| url.starts_with(KNOWLEDGE) && url.chars().all(|c| c.is_ascii_graphic());
            Receipt::new("Deleted the memory.")
                .go_to(ctx.query.given("list").filter(is_list).unwrap_or(KNOWLEDGE))
                .done()
        }
        _ => no_action(ctx, action).await,
    }
}

async fn change_access(ctx: &PageContext, caller: &Caller, memory: &VisibleMemory) -> Acted {
    let service = &ctx.service;
    let form = &ctx.form;
    let names = Names::load(ctx).await?;
    ctx.must_be_unchanged(&describe_access(&names, memory))?;
    let before = &memory.access_attrs.policy;
    let list = audience::chosen_list(ctx, &before.access_list)?;
    let more =
        json!({ "price": form.price()?.unwrap_or(0.0), "access_list": list, "description": form.get("description") });
    let change: AccessChange = form.request::<wire::AccessRequest>(&["visibility"], more)?.into();
    let after = before.changed(&change.policy, "")?;
    if before.is_wider_than(&after) {
        let question = Question::new("Narrow who may read this memory?").effect(format!(
            "Its readers will be {}.",
            audience::readers(&names, after.visibility, &after.access_list)
        ));
        ctx.confirm(question.hiding_derived(memories::count_derived(service, caller, &[memory.id]).await?))?;
    }
    let changed = memories::set_access(service, caller, memory.id, change).await?;
    done(format!("The memory may now be read by {}.", describe_access(&names, &changed)))
}
