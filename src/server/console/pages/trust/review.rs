//! A claim with all that is known of it, and the queue of those that wait for review.

use cg_domain::review::Verdict;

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
    let claim = service.claim(caller, ctx.id()?).await?;
    let history = if claim.memory.is_readable() { service.history(caller, claim.id).await? } else { Vec::new() };
    let verdicts = convert_all(service.verdicts(caller, Some(claim.id), None, &first_page(3)).await?.items);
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
        items: convert_all(ctx.service.review_queue(ctx.caller()?, PAGE_SIZE).await?),
        names: ctx.names().await?,
    })
}

pub async fn act(ctx: &PageContext, action: &str) -> Result<ActionOutcome> {
    let caller = ctx.caller()?;
    let claim = ctx.form.id()?;
    let reason = ctx.form.get("reason");
    match action {
        "attest" => ctx.service.review(caller, claim, Verdict::Attested, reason).await?,
        "challenge" => ctx.service.review(caller, claim, Verdict::Challenged, reason).await?,
        "settle" => {
            ctx.service
                .review(
                    caller,
                    ctx.form.get("wrong").parse()?,
                    Verdict::Challenged,
                    "the other side of a conflict is right",
                )
                .await?;
            ctx.service.review(caller, claim, Verdict::Attested, reason).await?
        }
        _ => return no_action(ctx, action).await,
    };
    Ok(ActionOutcome::Stay)
}
