//! Ending, publishing, exporting and deleting a session, and erasing its events.

use cg_domain::{
    orgs::content_policy::event_types::EventStatus,
    sessions::{Session, erasure::Erasure},
};
use cg_service::sessions;

use super::list::titled;
use crate::server::{console::pages::prelude::*, downloads::session_file};

const SAMPLE_ITEMS: usize = 8;

pub async fn act(ctx: &PageContext, action: &str) -> Acted {
    let service = &ctx.service;
    let caller = ctx.caller()?;
    let session = titled(ctx, sessions::get(service, caller, ctx.id()?).await?).await?;
    let id = session.id;
    match action {
        "delete" => delete(ctx, &session).await,
        "erase" => erase(ctx, &session).await,
        "end" => {
            let status = if ctx.form.is("id", "failed") { EventStatus::Failed } else { EventStatus::Succeeded };
            session.must_be_open()?;
            let question = Question::new(format!("End “{}” as {status}?", session.title))
                .effect("It will take no more events.")
                .effect_if(session.workflow.is_some(), "Its workflow run cannot go on.");
            ctx.confirm(question)?;
            sessions::end(service, caller, id, status, "").await?;
            done(format!("Ended the session as {status}."))
        }
        "publish" => {
            let question = Question::new(format!("Publish the signed summary of “{}”?", session.title))
                .effect("It is shown on your profile, and sent to the content policy's target if there is one.");
            ctx.confirm(question)?;
            sessions::publish(service, caller, id, None).await?;
            done("Published the summary on your profile.")
        }
        "withdraw" => {
            if sessions::get_publication(service, caller, id).await?.is_none() {
                return refuse("this session is not published");
            }
            sessions::withdraw_publication(service, caller, id).await?;
            done("Withdrew the summary from your profile.")
        }
        "export" => {
            let params: wire::SessionExportParams = ctx.form.request(&["format", "bodies"], json!({}))?;
            let extension = ctx.form.given("format").unwrap_or("bundle").replace("bundle", "json");
            let file = attachment(&format!("{id}.{extension}"));
            Ok(Outcome::Download(session_file(file, service, caller, id, &params).await?))
        }
        _ => no_action(ctx, action).await,
    }
}

async fn delete(ctx: &PageContext, session: &Session) -> Acted {
    let service = &ctx.service;
    let caller = ctx.caller()?;
    let id = session.id;
    let memories = sessions::count_memories(service, caller, id).await?;
    let forks = sessions::family(service, caller, id).await?.forks.len();
    let events = session.head.count.of("event");
    let question = Question::new(format!("Delete “{}” for good?", session.title))
        .effect(format!("Its {events} and its checkpoints will be deleted."))
        .counting(memories, "memory", "{} kept from it, as rules and outcomes, will be deleted too.")
        .counting(forks, "fork", "{} will lose what was inherited from it, and so will any later forks.")
        .effect_if(!session.scope.is_empty(), "Later sessions of its project will no longer be told of it.")
        .effect_if(session.workflow.is_some(), "Its workflow run will be deleted.")
        .effect_if(
            sessions::get_publication(service, caller, id).await?.is_some(),
            "Its publication will be withdrawn.",
        );
    ctx.confirm(question)?;
    sessions::delete(service, caller, id).await?;
    Receipt::new(format!("Deleted the session, with {events} and {}.", memories.of("memory")))
        .go_to("/console/sessions")
        .done()
}

async fn erase(ctx: &PageContext, session: &Session) -> Acted {
    let service = &ctx.service;
    let caller = ctx.caller()?;
    let erasure = match ctx.form.number::<u64>("id")? {
        Some(sequence) => Erasure::Events([sequence].into()),
        None => Erasure::parse(None, Some(ctx.form.get("containing")), false)?,
    };
    let preview = sessions::erase_events(service, caller, session.id, erasure.clone(), true).await?;
    let runs = preview.runs;
    let publications = preview.publications;
    let preview = wire::ErasedEvents::new(session.id, preview);
    let Some(what) = preview.summary() else { return refuse("no event holds that, so nothing was erased") };
    let question = Question::new(format!("Erase {what}, for good?"))
        .effect("What they said is removed. The log still verifies.")
        .counting(runs, "workflow run", "{} will be unable to go on.")
        .counting(publications, "publication", "{} will be withdrawn.");
    let sample = preview.sample.iter().take(SAMPLE_ITEMS);
    ctx.confirm(question.showing(sample.map(|it| format!("{}: {}", it.event_type.words(), it.gist().preview()))))?;
    let erased = sessions::erase_events(service, caller, session.id, erasure, false).await?;
    done(format!("Erased {}.", wire::ErasedEvents::new(session.id, erased).summary().unwrap_or("nothing".into())))
}
