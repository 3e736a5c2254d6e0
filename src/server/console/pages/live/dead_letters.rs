//! The jobs that have failed for good, and replaying them.

use cg_domain::core::job::{Job, JobStatus, JobType};
use cg_service::{live, node};

use crate::server::console::pages::prelude::*;

const REPLAYED_MAX: usize = 200;

struct DeadLetter {
    job: Job,
    address: String,
    claim: Option<Excerpt>,
    /// Why a replay would do nothing.
    obstacle: Option<&'static str>,
}

#[derive(Template)]
#[template(path = "dead_letters.html")]
struct DeadLetters<'a> {
    ctx: &'a PageContext,
    list: Listing<DeadLetter>,
    may_replay: bool,
    names: Names,
}

async fn describe(ctx: &PageContext, job: Job) -> Result<DeadLetter> {
    let delivery = live::describe_delivery(&ctx.service, ctx.caller()?, &job).await?;
    let obstacle = match &delivery {
        _ if !ctx.is_me(&job.owner.agent) => Some("only its own agent can replay it"),
        _ if job.job_type != JobType::DeliverNotification => None,
        Some(it) if it.watch.active => {
            it.claim.is_none().then_some("its claim can no longer be read, so nothing would be sent")
        }
        _ => Some("its webhook has ended, so nothing would be sent"),
    };
    Ok(DeadLetter {
        claim: delivery.as_ref().and_then(|it| it.claim.as_ref()).map(|claim| Excerpt::of_claim(ctx, claim)),
        address: delivery.and_then(|it| it.watch.webhook).map(|hook| hook.url).unwrap_or_default(),
        obstacle,
        job,
    })
}

async fn load(ctx: &PageContext, page: PageRequest) -> Result<Page<DeadLetter>> {
    let jobs = node::list_jobs(&ctx.service, ctx.caller()?, Some(JobStatus::DeadLettered), &page).await?;
    let mut items = Vec::new();
    for job in jobs.items {
        items.push(describe(ctx, job).await?);
    }
    Ok(Page { items, next: jobs.next })
}

pub async fn show(ctx: &PageContext) -> Result<HttpResponse> {
    let keep = |it: &DeadLetter| {
        let claim = it.claim.as_ref().map_or("", |claim| &claim.text);
        ctx.matches(&[it.job.error.as_deref().unwrap_or_default(), &it.address, claim], it.job.job_type.as_str())
    };
    let list = Listing::of_pages(ctx, PAGE_SIZE, async |page| load(ctx, page).await, keep).await?;
    let may_replay = ctx.can("write") && list.items.iter().any(|it| it.obstacle.is_none());
    render(DeadLetters { ctx, list, may_replay, names: Names::load(ctx).await? })
}

pub async fn act(ctx: &PageContext, action: &str) -> Acted {
    if action != "replay" {
        return no_action(ctx, action).await;
    }
    let service = &ctx.service;
    let caller = ctx.caller()?;
    let Page { items, next } = match ctx.form.given("id") {
        Some(id) => {
            Page { items: vec![describe(ctx, node::get_job(service, caller, id.parse()?).await?).await?], next: None }
        }
        None => load(ctx, first_page(REPLAYED_MAX)).await?,
    };
    let mut replayed = 0;
    for letter in items.iter().filter(|it| it.obstacle.is_none()) {
        replayed += node::replay_jobs(service, caller, Some(letter.job.id)).await?.len();
    }
    if replayed == 0 {
        return refuse(items.iter().find_map(|it| it.obstacle).unwrap_or("there is nothing to replay"));
    }
    let is_partial = replayed < items.len() || next.is_some();
    let rest = if is_partial { " The others are still listed." } else { "" };
    Receipt { is_partial, ..Receipt::new(format!("Queued {} to be tried again.{rest}", replayed.of("job"))) }.done()
}
