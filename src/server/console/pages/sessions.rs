//! The visitor's own sessions: each one's timeline, forks and checkpoints, and what it would be resumed with.

use std::collections::BTreeMap;

use cg_domain::{access::scope::Scope, orgs::content_policy::event_types::EventStatus, sessions::erasure::Erasure};
use cg_service::sessions::{self, Verified};
use serde::Deserialize;

use super::prelude::*;

const EVENTS_PER_PAGE: usize = 100;
const CHECKPOINTS_MAX: usize = 200;
/// Parents and forks are searched for among this many of the newest sessions.
const FAMILY_MAX: usize = 500;
/// A longer log is verified only on request.
const VERIFIED_EVENTS_MAX: u64 = 2_000;
const INDENT_MAX: usize = 8;

#[derive(Template)]
#[template(path = "sessions.html")]
struct Sessions<'a> {
    ctx: &'a PageContext,
    sessions: Vec<wire::Session>,
    next: Option<String>,
}

#[derive(Template)]
#[template(path = "session.html")]
struct Session<'a> {
    ctx: &'a PageContext,
    session: wire::Session,
    events: Vec<wire::Event>,
    next: Option<String>,
    /// Each with its depth in the tree.
    family: Vec<(usize, wire::Session)>,
    checkpoints: Vec<wire::Checkpoint>,
    /// How the chosen checkpoint, or else the latest, differs from the one before.
    changes: Option<Changes>,
    prompt: String,
    verified: Option<Verified>,
    is_published: bool,
    has_run: bool,
}

#[derive(Deserialize)]
struct Changes {
    to_checkpoint_id: String,
    added: BTreeMap<String, Vec<String>>,
    dropped: BTreeMap<String, Vec<String>>,
}

pub async fn list(ctx: &PageContext) -> Result<HttpResponse> {
    let Page { items, next } =
        sessions::list(&ctx.service, ctx.caller()?, &Scope::default(), None, &ctx.page(PAGE_SIZE)?).await?;
    render(Sessions { ctx, sessions: convert_all(items), next: ctx.next_page(&next) })
}

/// The tree that holds the session, from its root down.
fn family(mut all: Vec<wire::Session>, of: &wire::Session) -> Vec<(usize, wire::Session)> {
    let mut root = of.session_id;
    let mut parent = of.parent_session_id.clone();
    // Restored data could hold a cycle of parents.
    for _ in 0..all.len() {
        let Some(it) = all.iter().find(|it| it.session_id.to_string() == parent) else { break };
        (root, parent) = (it.session_id, it.parent_session_id.clone());
    }
    let mut tree = Vec::new();
    let mut open = Vec::from_iter(all.extract_if(.., |it| it.session_id == root).map(|it| (0, it)));
    while let Some((depth, session)) = open.pop() {
        let id = session.session_id.to_string();
        open.extend(
            all.extract_if(.., |it| it.parent_session_id == id).map(|child| (INDENT_MAX.min(depth + 1), child)),
        );
        tree.push((depth, session));
    }
    tree
}

pub async fn show(ctx: &PageContext) -> Result<HttpResponse> {
    let service = &ctx.service;
    let caller = ctx.caller()?;
    let id = ctx.id()?;
    let wire::Resumed { session, delta_pack, .. } = sessions::resume(service, caller, id).await?.into();
    let Page { items, next } = sessions::list_events(service, caller, id, &ctx.page(EVENTS_PER_PAGE)?).await?;
    let mut changes = None;
    if session.checkpoint_count > 0 {
        let chosen = ctx.query.given("checkpoint").map(str::parse).transpose()?;
        changes = Changes::deserialize(json!(wire::Diff::new(
            sessions::diff(service, caller, id, None, chosen).await?,
            caller.agent.id
        )))
        .ok();
    }
    let is_due = session.event_count <= VERIFIED_EVENTS_MAX || ctx.query.given("verify").is_some();
    render(Session {
        ctx,
        verified: if is_due { Some(sessions::verify(service, caller, id).await?) } else { None },
        is_published: sessions::get_publication(service, caller, id).await?.is_some(),
        events: convert_all(items),
        next: ctx.next_page(&next),
        family: family(
            convert_all(sessions::list(service, caller, &Scope::default(), None, &first_page(FAMILY_MAX)).await?.items),
            &session,
        ),
        checkpoints: sessions::list_checkpoints(service, caller, id, &first_page(CHECKPOINTS_MAX))
            .await?
            .items
            .iter()
            .map(Into::into)
            .collect(),
        changes,
        has_run: delta_pack.as_ref().is_some_and(|it| !it.workflow_step.is_empty()),
        prompt: delta_pack.map(|it| it.restoration_prompt).unwrap_or_default(),
        session,
    })
}

pub async fn act(ctx: &PageContext, action: &str) -> Result<ActionOutcome> {
    let service = &ctx.service;
    let caller = ctx.caller()?;
    let id = ctx.id()?;
    let question = match action {
        "delete" => "Delete this session, with its events and checkpoints, for good?",
        "end" => "End this session? It will take no more events.",
        "publish" => {
            "Show this session's signed summary on your profile, and send it to your org's target if it has one?"
        }
        _ => "",
    };
    if !question.is_empty() && !ctx.is_confirmed() {
        return Ok(ActionOutcome::Confirm(question.into()));
    }
    match action {
        "delete" => {
            return sessions::delete(service, caller, id)
                .await
                .map(|()| ActionOutcome::Redirect("/console/sessions?done=delete".into()));
        }
        "end" => {
            let status = if ctx.form.get("id") == "failed" { EventStatus::Failed } else { EventStatus::Succeeded };
            sessions::end(service, caller, id, status, "").await?;
        }
        "erase" => {
            let params = match ctx.form.number::<u64>("id")? {
                Some(sequence) => Erasure::Events([sequence].into()),
                None => Erasure::parse(None, Some(ctx.form.get("containing")), false)?,
            };
            let erased = wire::ErasedEvents::new(
                id,
                sessions::erase_events(service, caller, id, params, !ctx.is_confirmed()).await?,
            );
            let nothing = || cg_domain::Code::BrokenRule.because("no event holds that, so nothing was erased");
            let what = erased.summary().ok_or_else(nothing)?;
            if !ctx.is_confirmed() {
                return Ok(ActionOutcome::Confirm(format!("Erase {what}, for good?")));
            }
        }
        "publish" => drop(sessions::publish(service, caller, id, None).await?),
        "withdraw" => sessions::withdraw_publication(service, caller, id).await?,
        "export" => {
            let params: wire::SessionExportParams = ctx.form.request(&["format", "bodies"], json!({}))?;
            let mut file = HttpResponse::Ok();
            let extension = ctx.form.given("format").unwrap_or("bundle").replace("bundle", "json");
            file.insert_header(("Content-Disposition", format!("attachment; filename=\"{id}.{extension}\"")));
            return crate::server::downloads::session_file(file, service, caller, id, &params)
                .await
                .map(ActionOutcome::Respond);
        }
        _ => return no_action(ctx, action).await,
    }
    Ok(ActionOutcome::Stay)
}
