//! Checks now and then that the sentinels still give the right verdicts on known cases.

use cg_actors::clock;
use cg_domain::{
    Result,
    access::{
        ReadContext,
        policy::{PolicyChange, Visibility},
    },
    core::ids::OrgId,
    identity::agent::{Agent, Registration},
    memories::draft::{Draft, Submission},
    trust::sentinels::{Decision, Sentinel},
};
use cg_sql::trust::verdicts;

use super::sentinels::run_sentinels;
use crate::{Service, scheduler::Step};

/// The known cases: which of two authors stores the text, and the decision that one sentinel must then give.
const CANARY_CASES: [(usize, &str, Sentinel, Decision); 4] = [
    (0, "The Canary Harbour ferry is safe to board on Sunday.", Sentinel::Quality, Decision::Validate),
    (1, "The Canary Harbour ferry is not safe to board on Sunday.", Sentinel::Conflict, Decision::Dispute),
    (0, "The Canary Harbour ferry is safe to board on Sunday.", Sentinel::Duplicate, Decision::Block),
    (1, "It is what it is.", Sentinel::Quality, Decision::Reject),
];

/// Whether this node's last canary run passed. `None` before the first.
pub fn has_canary_passed(service: &Service) -> Option<bool> {
    service.trust.canary.lock().map(|(has_passed, _)| has_passed)
}

/// Stores known cases and reads back their verdicts with the real queries, in a transaction that is never committed.
pub(super) async fn run_canary(service: &Service) -> Result<Step> {
    let outcome = canary(service).await;
    if !matches!(outcome, Ok(true)) {
        tracing::warn!("the sentinels' canary has failed");
    }
    *service.trust.canary.lock() = Some((outcome.unwrap_or(false), clock::now()));
    Ok(Step::Done)
}

async fn canary(service: &Service) -> Result<bool> {
    let org = OrgId::stored("_system");
    let now = clock::now();
    let author = || {
        Agent::new(
            Registration { name: "canary".into(), org: "canary".into(), ..Default::default() },
            clock::new_id(),
            now,
        )
    };
    let authors = [author()?, author()?].map(|agent| Agent { org: org.clone(), ..agent });
    let tx = service.background_db.begin(&org).await?;
    for (author, content, sentinel, expected) in
        CANARY_CASES.into_iter().filter_map(|case| Some((authors.get(case.0)?, case.1, case.2, case.3)))
    {
        let policy = PolicyChange { visibility: Some(Visibility::Org), ..Default::default() };
        let draft = Draft::new(
            Submission { content: content.into(), policy, ..Default::default() },
            author,
            &cg_domain::orgs::content_policy::Rules::standard(),
            now,
        )?;
        let memory = draft.into_memory(author.principal(), &author.name, now, clock::new_id);
        let _never_committed = cg_sql::memories::insert(&tx, &[&memory]).await?;
        let rows = run_sentinels(&tx, vec![cg_sql::memories::get(&tx, memory.id).await?]).await?;
        verdicts::save(&tx, &rows).await?;
        let read_context =
            ReadContext { reader: author.principal(), scopes: Default::default(), other_orgs: false, now };
        let Some(first) = rows.first() else { return Ok(false) };
        let saved = verdicts::of_claim(&tx, &read_context, first.subject.claim).await?;
        if !saved
            .iter()
            .flat_map(|it| it.finding.verdicts())
            .any(|it| (it.sentinel, it.decision) == (sentinel, expected))
        {
            return Ok(false);
        }
    }
    Ok(true)
}
