//! One session: its turns, what its agent is given, its checkpoints, its verification and its forks.

use cg_domain::{
    core::ids::SessionId,
    orgs::content_policy::PublishLevel,
    sessions::{Session, event::CONTENT_ERASED},
};
use cg_service::{
    orgs,
    sessions::{self, Family, Verified},
};

use super::{
    list::{state, titled},
    turns::{self, Turn},
};
use crate::server::console::pages::prelude::*;

const EVENTS_PER_PAGE: usize = 100;
const CHECKPOINTS_MAX: usize = 1_000;
/// A longer log is verified only on request.
const VERIFIED_EVENTS_MAX: u64 = 2_000;
const VIEWS: [(&str, &str); 4] =
    [("", "Turns"), ("given", "What the agent is given"), ("checkpoints", "Checkpoints"), ("proof", "Verification")];

enum View {
    Turns(Listing<Turn>),
    /// What this session is resumed with, and what a new one in its project starts with.
    Given(String, String),
    Checkpoints(Vec<wire::Checkpoint>, Option<Box<wire::Diff>>),
    Proof(Box<Proof>),
}

struct Proof {
    verified: Option<Verified>,
    is_published: bool,
    is_publishing_allowed: bool,
}

#[derive(Template)]
#[template(path = "session.html")]
struct Detail<'a> {
    ctx: &'a PageContext,
    session: Session,
    family: Family,
    view: View,
}

impl Detail<'_> {
    fn may_erase(&self, event: &wire::Event) -> bool {
        self.ctx.can("write") && !event.erased && event.event_type != CONTENT_ERASED
    }
}

pub async fn show(ctx: &PageContext) -> Result<HttpResponse> {
    let service = &ctx.service;
    let caller = ctx.caller()?;
    let id = ctx.id()?;
    let session = titled(ctx, sessions::get(service, caller, id).await?).await?;
    let view = match ctx.query.get("view") {
        "given" => {
            let brief = match session.scope.is_empty() {
                true => String::new(),
                false => sessions::brief(service, caller, &session.scope).await?,
            };
            View::Given(sessions::hook_context(service, caller, id).await?, brief)
        }
        "checkpoints" => checkpoints(ctx, id).await?,
        "proof" => {
            let is_due = session.head.count <= VERIFIED_EVENTS_MAX || ctx.query.given("verify").is_some();
            let policy = orgs::get_content_policy(service, caller, None).await?.policy;
            View::Proof(Box::new(Proof {
                verified: if is_due { Some(sessions::verify(service, caller, id).await?) } else { None },
                is_published: sessions::get_publication(service, caller, id).await?.is_some(),
                is_publishing_allowed: policy.publish.level != PublishLevel::None,
            }))
        }
        _ => View::Turns(list_turns(ctx, id).await?),
    };
    render(Detail { ctx, session, family: sessions::family(service, caller, id).await?, view })
}

async fn list_turns(ctx: &PageContext, id: SessionId) -> Result<Listing<Turn>> {
    let service = &ctx.service;
    let caller = ctx.caller()?;
    let fetch = async |page| {
        let Page { items, next } = sessions::list_events(service, caller, id, &page).await?;
        Ok(Page { items: convert_all(items), next })
    };
    let keep = |event: &wire::Event| {
        let fields = turns::fields(event);
        let texts = [&event.content, &event.event_type].into_iter().chain(fields.iter().map(|(_, value)| value));
        ctx.matches(&Vec::from_iter(texts.map(String::as_str)), event.status.map_or("", |status| status.as_str()))
    };
    let Listing { items, next } = Listing::of_pages(ctx, EVENTS_PER_PAGE, fetch, keep).await?;
    Ok(Listing { items: turns::group(items, &sessions::outcomes(service, caller, id).await?), next })
}

async fn checkpoints(ctx: &PageContext, id: SessionId) -> Result<View> {
    let service = &ctx.service;
    let caller = ctx.caller()?;
    let all = sessions::list_checkpoints(service, caller, id, &first_page(CHECKPOINTS_MAX)).await?.items;
    let [from, to] = ["from", "to"].map(|name| ctx.query.given(name).map(str::parse).transpose());
    let mut diff = None;
    if !all.is_empty() {
        let changes = sessions::own_changes(service, caller, id, from?, to?).await?;
        diff = Some(Box::new(wire::Diff::new(changes, caller.agent.id)));
    }
    Ok(View::Checkpoints(all.iter().map(Into::into).collect(), diff))
}
