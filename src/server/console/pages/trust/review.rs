//! A claim with all that is known of it, and the queue of those that wait for review.

use std::collections::HashSet;

use cg_domain::{
    core::ids::{AgentId, ClaimId},
    identity::caller::Caller,
    memories::{claim::VisibleClaim, votes::Verdict},
    trust::sentinels::{Task, TaskReason},
};
use cg_service::{evolution, memories, trust};

use crate::server::console::{list, pages::prelude::*};

/// How many tasks a search looks through.
const SEARCHED_TASKS_MAX: usize = 1_000;

/// Which of the visitor's votes would count.
struct Reviewer<'a> {
    caller: &'a Caller,
    /// The authors that vote under the visitor's identity.
    same_voter: HashSet<AgentId>,
}

impl<'a> Reviewer<'a> {
    async fn of(ctx: &PageContext, caller: &'a Caller, claims: impl Iterator<Item = &VisibleClaim>) -> Result<Self> {
        let authors = claims.filter(|claim| !claim.memory.is_of_another_org()).map(author).collect();
        Ok(Self { caller, same_voter: trust::voting_as_caller(&ctx.service, caller, authors).await? })
    }

    fn may_attest(&self, claim: &VisibleClaim) -> bool {
        self.caller.is_person() || !self.same_voter.contains(&author(claim))
    }

    fn may_settle(&self, sides: [&VisibleClaim; 2]) -> bool {
        sides.iter().all(|side| self.may_attest(side) && author(side) != self.caller.agent.id)
    }
}

fn author(claim: &VisibleClaim) -> AgentId {
    claim.memory.access_attrs.owner.agent
}

#[derive(Template)]
#[template(path = "claim.html")]
struct Claim<'a> {
    ctx: &'a PageContext,
    claim: wire::Claim,
    memory: wire::Memory,
    source: Excerpt,
    marks: Vec<String>,
    history: Vec<wire::Version>,
    verdicts: Vec<wire::Verdict>,
    names: Names,
    may_attest: bool,
}

struct Card {
    reason: TaskReason,
    /// The claim, after its rival if it has one.
    sides: Vec<(ClaimId, Excerpt)>,
    complaints: Vec<String>,
    /// Whether the visitor may attest the claim, or settle the conflict.
    may_decide: bool,
}

#[derive(Template)]
#[template(path = "review.html")]
struct Queue<'a> {
    ctx: &'a PageContext,
    list: Listing<Card>,
}

pub async fn show_claim(ctx: &PageContext) -> Result<HttpResponse> {
    let service = &ctx.service;
    let caller = &ctx.caller_for_user()?;
    let claim = memories::get_claim(service, caller, ctx.id()?).await?;
    let is_readable = claim.memory.is_readable();
    let history = if is_readable { memories::history(service, caller, claim.id).await? } else { Vec::new() };
    let links = memories::link_claims(service, caller, Vec::from_iter(is_readable.then(|| claim.clone()))).await?;
    render(Claim {
        ctx,
        claim: (&claim).into(),
        memory: claim.memory.as_ref().into(),
        source: Excerpt::of_memory(ctx, &claim.memory),
        marks: Excerpt::of_claim(ctx, &claim).linked(&claim, &links).marks,
        history: convert_all(history),
        verdicts: convert_all(trust::list_verdicts(service, caller, Some(claim.id), None, &first_page(3)).await?.items),
        names: Names::load(ctx).await?,
        may_attest: Reviewer::of(ctx, caller, [&claim].into_iter()).await?.may_attest(&claim),
    })
}

fn sides(task: &Task) -> impl Iterator<Item = &VisibleClaim> {
    task.rival.iter().chain([&task.claim])
}

pub async fn show_queue(ctx: &PageContext) -> Result<HttpResponse> {
    let service = &ctx.service;
    let caller = ctx.caller()?;
    let limit = if ctx.is_filtered() { SEARCHED_TASKS_MAX } else { list::offset(ctx)?.saturating_add(PAGE_SIZE + 1) };
    let tasks = Listing::of_all(ctx, trust::review_tasks(service, caller, true, limit).await?, |task| {
        let texts = sides(task).flat_map(|claim| [claim.statement.as_str(), &claim.memory.author_name]);
        ctx.matches(&Vec::from_iter(texts), task.reason.as_str())
    })?;
    let reviewer = Reviewer::of(ctx, caller, tasks.items.iter().flat_map(sides)).await?;
    let mut items = Vec::new();
    for task in &tasks.items {
        let Task { claim, rival, reason, .. } = task;
        let feedback = match reason {
            TaskReason::NegativeFeedback => evolution::feedback_reasons(service, caller, &claim.memory).await?,
            _ => Vec::new(),
        };
        // A claim of a hidden memory has no page of its own.
        let excerpt = |it: &VisibleClaim| match it.memory.is_withdrawn() {
            true => Excerpt::of_memory(ctx, &it.memory),
            false => Excerpt::of_claim(ctx, it),
        };
        items.push(Card {
            reason: *reason,
            sides: sides(task).map(|side| (side.id, excerpt(side))).collect(),
            complaints: feedback.into_iter().filter(|(score, _)| *score < 0.0).map(|(_, words)| words).collect(),
            may_decide: rival.as_ref().map_or(reviewer.may_attest(claim), |rival| reviewer.may_settle([claim, rival])),
        });
    }
    render(Queue { ctx, list: Listing { items, next: tasks.next.clone() } })
}

pub async fn act(ctx: &PageContext, action: &str) -> Acted {
    let service = &ctx.service;
    let caller = &ctx.caller_for_user()?;
    let id = ctx.form.id()?;
    let reason = ctx.form.get("reason");
    let decision = match action {
        "attest" => Verdict::Attested,
        "challenge" => Verdict::Challenged,
        "settle" => {
            trust::settle(service, caller, id, reason).await?;
            let winner = memories::get_claim(service, caller, id).await?;
            return done(format!("You attested “{}”, and challenged what contradicts it.", winner.statement.excerpt()));
        }
        _ => return no_action(ctx, action).await,
    };
    let reviewed = trust::review(service, caller, id, decision, reason).await?;
    if let Some(uncounted) = reviewed.uncounted {
        return refuse(format!("the vote was not counted: {}", uncounted.reason()));
    }
    let claim = reviewed.claim;
    let [attested, challenged] = [Verdict::Attested, Verdict::Challenged].map(|it| claim.votes_for(it));
    done(format!(
        "You {decision} “{}”. With {attested} for and {challenged} against, it is {}.",
        claim.statement.excerpt(),
        claim.validation_status()
    ))
}
