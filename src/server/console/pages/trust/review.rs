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
    match action {
        "attest" => trust::review(&ctx.service, caller, claim, Verdict::Attested, reason).await?,
        "challenge" => trust::review(&ctx.service, caller, claim, Verdict::Challenged, reason).await?,
        "settle" => {
            trust::review(
                &ctx.service,
                caller,
                ctx.form.get("wrong").parse()?,
                Verdict::Challenged,
                "the other side of a conflict is right",
            )
            .await?;
            trust::review(&ctx.service, caller, claim, Verdict::Attested, reason).await?
        }
        _ => return no_action(ctx, action).await,
    };
    Ok(ActionOutcome::Stay)
}
