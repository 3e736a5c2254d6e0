//! A claim with all that is known of it, and the queue of those that wait for review.

use cg_domain::memories::votes::Verdict;
use cg_service::{memories, trust};

use crate::server::console::pages::prelude::*;

#[derive(Template)]
#[template(path = "claim.html")]
struct Claim<'a> {
    ctx: &'a PageContext,
    claim: wire::Claim,
    memory: wire::Memory,
    history: Vec<wire::Version>,
    verdicts: Vec<wire::Verdict>,
    names: Names,
}

#[derive(Template)]
#[template(path = "review.html")]
struct Queue<'a> {
    ctx: &'a PageContext,
    items: Vec<wire::QueueItem>,
    names: Names,
}

pub async fn show_claim(ctx: &PageContext) -> Result<HttpResponse> {
    let service = &ctx.service;
    let caller = ctx.caller()?;
    let claim = memories::get_claim(service, caller, ctx.id()?).await?;
    let history =
        if claim.memory.is_readable() { memories::history(service, caller, claim.id).await? } else { Vec::new() };
    let verdicts =
        convert_all(trust::list_verdicts(service, caller, Some(claim.id), None, &first_page(3)).await?.items);
    render(Claim {
        ctx,
        claim: (&claim).into(),
        memory: claim.memory.as_ref().into(),
        history: convert_all(history),
        verdicts,
        names: ctx.names().await?,
    })
}

pub async fn show_queue(ctx: &PageContext) -> Result<HttpResponse> {
    render(Queue {
        ctx,
        items: convert_all(trust::review_queue(&ctx.service, ctx.caller()?, PAGE_SIZE).await?),
        names: ctx.names().await?,
    })
}

pub async fn act(ctx: &PageContext, action: &str) -> Result<ActionOutcome> {
    let caller = ctx.caller()?;
    let claim = ctx.form.id()?;
    let reason = ctx.form.get("reason");
    let decision = match action {
        "attest" => Verdict::Attested,
        "challenge" => Verdict::Challenged,
        "settle" => return trust::settle(&ctx.service, caller, claim, reason).await.map(|_| ActionOutcome::Stay),
        _ => return no_action(ctx, action).await,
    };
    if let Some(uncounted) = trust::review(&ctx.service, caller, claim, decision, reason).await?.uncounted {
        return Err(cg_domain::Code::BrokenRule.because(format!("the vote was not counted: {}", uncounted.reason())));
    }
    Ok(ActionOutcome::Stay)
}
