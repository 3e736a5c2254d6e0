//! Publishing a signed summary of an ended session, and reading what an agent has published.

use cg_actors::clock;
use cg_domain::{
    Code, Error, Result,
    core::{
        ids::{AgentId, SessionId},
        paging::{Page, PageRequest},
    },
    identity::{caller::Caller, keys::KeyScope},
    orgs::{audit::AuditEntry, content_policy::PublishLevel},
    sessions::{
        chain::InstanceKey,
        provenance::public::{self, LogFindings, Submission},
    },
};
use cg_sql::{
    db::{audit, instance::Purpose, jobs, tenants},
    sessions::publications,
};

use super::{
    provenance::{Verified, read_through},
    publication_delivery, resume,
};
use crate::{Service, core, trust};

/// An agent's capabilities are counted over this many of its latest publications.
const COUNTED_MAX: i64 = 1_000;
const WAITING_MAX: i64 = 1_000;

#[derive(Debug)]
pub struct Capabilities {
    /// Each claim's type, its confidence, and how many published sessions have it.
    pub claims: Vec<(String, f64, i64)>,
    pub publications: Page<Submission>,
}

/// Publishing again replaces what was published.
pub async fn publish(
    service: &Service,
    caller: &Caller,
    id: SessionId,
    level: Option<PublishLevel>,
) -> Result<Submission> {
    caller.must_read_and(KeyScope::Publish)?;
    let session = resume::get(service, caller, id).await?;
    let rules = core::content_rules(service, &caller.org).await?;
    let level = public::level(level, &rules)?;
    if session.ended_at.is_none() {
        return Err(Code::Conflict.because("only an ended session can be published; end it first"));
    }
    let (Verified { session, report, summary }, mut bundle_header) = read_through(service, session, &rules).await?;
    let last = bundle_header.commitments.pop().filter(|_| report.valid);
    let signer =
        last.as_ref().and_then(|last| bundle_header.keys.iter().find(|key| key.key_id == last.commitment.key_id));
    let (signer, last) =
        signer.zip(last).ok_or_else(|| Code::Conflict.because("this session's log does not verify"))?;
    let findings = LogFindings { last, signer: signer.public_key, summary, erased: report.erased };

    let tx = service.db.begin(&caller.org.id).await?;
    let now = clock::now();
    // An erasure or a stricter policy must either come first, or find this publication.
    let erasures = cg_sql::sessions::lock(&tx, &session.owner, id).await?.erasures;
    if (erasures, tenants::lock(&tx).await?.and_then(|org| org.policy_hash))
        != (session.erasures, caller.org.policy_hash)
    {
        return Err(Code::Conflict.because("the session or the policy changed meanwhile; ask again"));
    }
    let key = InstanceKey::new(&service.keyring.seed(&tx, Purpose::Checkpoints).await?);
    let submission = Submission::new(&session, &findings, level, &rules, &key);
    publications::save(&tx, &session, &submission, now).await?;
    if let Some(target) = &rules.policy.publish.target {
        let (job, payload) = publication_delivery::publication_job(
            &session,
            target,
            service.settings.delivery_max_attempts.get().into(),
            now,
        );
        if jobs::has_waiting(&tx, job.lane, WAITING_MAX).await? {
            return Err(Code::QueueFull.because("too many submissions wait for the policy's target").retry_after(60));
        }
        jobs::insert(&tx, &[(&job, Some(&payload))], true).await?;
    }
    audit::append(
        &tx,
        &[AuditEntry::of_session(clock::new_id(), "publish_session", &session, now).with("level", level)],
    )
    .await?;
    tx.commit().await?;
    service.scheduler.lane_job_queued.notify_one();
    Ok(submission)
}

/// `None` while it is not published.
pub async fn get_publication(service: &Service, caller: &Caller, id: SessionId) -> Result<Option<Submission>> {
    resume::get(service, caller, id).await?;
    publications::get(&service.db.tenant(&caller.org.id).await?, id).await
}

/// Copies that were sent elsewhere stay there.
pub async fn withdraw_publication(service: &Service, caller: &Caller, id: SessionId) -> Result<()> {
    caller.must_read_and(KeyScope::Write)?;
    let tx = service.db.begin(&caller.org.id).await?;
    let session = cg_sql::sessions::lock(&tx, &caller.principal(), id).await?;
    let outcome = if publications::withdraw(&tx, id).await? {
        audit::append(&tx, &[AuditEntry::of_session(clock::new_id(), "withdraw_session", &session, clock::now())]).await
    } else {
        Err(Error::not_found("publication"))
    };
    tx.commit().await.and(outcome)
}

/// An agent's publications, and the claims about its capabilities that they support.
pub async fn capabilities(
    service: &Service,
    caller: &Caller,
    agent: AgentId,
    page: &PageRequest,
) -> Result<Capabilities> {
    trust::get_profile(service, caller, agent).await?;
    let conn = service.db.reader(&caller.principal()).await?;
    let claims = publications::claims(&conn, agent, COUNTED_MAX).await?;
    Ok(Capabilities { claims, publications: publications::of_agent(&conn, agent, page).await? })
}
