//! A claim with all that is known of it, and the queue of those that wait for review.

use cg_domain::memories::votes::Verdict;
use cg_service::{memories, trust};

use super::prelude::*;

#[derive(Template)]
#[template(path = "claim.html")]
struct Claim<'a> {
    v: &'a Visit,
    claim: wire::Claim,
    memory: wire::Memory,
    history: Vec<wire::Version>,
    verdicts: Vec<wire::Verdict>,
    names: Names,
}

#[derive(Template)]
#[template(path = "review.html")]
struct Queue<'a> {
    v: &'a Visit,
    items: Vec<wire::QueueItem>,
    names: Names,
}

pub async fn show_claim(v: &Visit) -> Result<HttpResponse> {
    let service = &v.service;
    let caller = v.caller()?;
    let claim = memories::get_claim(service, caller, v.id()?).await?;
    let history =
        if claim.memory.is_readable() { memories::history(service, caller, claim.id).await? } else { Vec::new() };
    let verdicts = shown(trust::list_verdicts(service, caller, Some(claim.id), None, &first(3)).await?.items);
    render(Claim {
        v,
        claim: (&claim).into(),
        memory: claim.memory.as_ref().into(),
        history: shown(history),
        verdicts,
        names: v.names().await?,
    })
}

pub async fn show_queue(v: &Visit) -> Result<HttpResponse> {
    render(Queue {
        v,
        items: shown(trust::review_queue(&v.service, v.caller()?, PAGE_SIZE).await?),
        names: v.names().await?,
    })
}

pub async fn act(v: &Visit, action: &str) -> Result<Done> {
    let caller = v.caller()?;
    let claim = v.form.id()?;
    let reason = v.form.get("reason");
    match action {
        "attest" => trust::review(&v.service, caller, claim, Verdict::Attested, reason).await?,
        "challenge" => trust::review(&v.service, caller, claim, Verdict::Challenged, reason).await?,
        "settle" => {
            trust::review(
                &v.service,
                caller,
                v.form.get("wrong").parse()?,
                Verdict::Challenged,
                "the other side of a conflict is right",
            )
            .await?;
            trust::review(&v.service, caller, claim, Verdict::Attested, reason).await?
        }
        _ => return no_action(v, action).await,
    };
    Ok(Done::Stay)
}
