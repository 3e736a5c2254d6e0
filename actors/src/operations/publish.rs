//! Publishing what an ended session shows, and reading what an agent has published.

use cg_domain::{
    Code, Error, Result,
    audit::AuditEntry,
    caller::Caller,
    content::PublishLevel,
    ids::{AgentId, SessionId},
    keys::KeyScope,
    listing::{Page, PageRequest},
    provenance::public::{self, LogFindings, Submission},
    session::chain::InstanceKey,
};
use cg_sql::{
    audit,
    instance::Purpose,
    jobs,
    sessions::{self, publications},
    tenants,
};

use super::Verified;
use crate::{Service, clock, live::webhook};

/// An agent's capabilities are counted over this many of its latest publications.
const COUNTED_MAX: i64 = 1_000;
const WAITING_MAX: i64 = 1_000;

#[derive(Debug)]
pub struct Capabilities {
    /// Each claim's type, its confidence, and how many published sessions have it.
    pub claims: Vec<(String, f64, i64)>,
    pub publications: Page<Submission>,
}

impl Service {
    /// Publishing again replaces what was published.
    pub async fn publish_session(
        &self,
        caller: &Caller,
        id: SessionId,
        level: Option<PublishLevel>,
    ) -> Result<Submission> {
        caller.must_read_and(KeyScope::Publish)?;
        let session = self.session(caller, id).await?;
        let rules = self.rules(&caller.org).await?;
        let level = public::level(level, &rules)?;
        if session.ended_at.is_none() {
            return Err(Code::Conflict.because("only an ended session can be published; end it first"));
        }
        let (Verified { session, report, summary }, mut bundle_header) = self.read_through(session, &rules).await?;
        let last = bundle_header.commitments.pop().filter(|_| report.valid);
        let signer =
            last.as_ref().and_then(|last| bundle_header.keys.iter().find(|key| key.key_id == last.commitment.key_id));
        let (signer, last) =
            signer.zip(last).ok_or_else(|| Code::Conflict.because("this session's log does not verify"))?;
        let findings = LogFindings { last, signer: signer.public_key, summary, erased: report.erased };

        let tx = self.db.begin(&caller.org.id).await?;
        let now = clock::now();
        // An erasure or a stricter policy must either come first, or find this publication.
        let erasures = sessions::lock(&tx, &session.owner, id).await?.erasures;
        if (erasures, tenants::lock(&tx).await?.and_then(|org| org.policy_hash))
            != (session.erasures, caller.org.policy_hash)
        {
            return Err(Code::Conflict.because("the session or the policy changed meanwhile; ask again"));
        }
        let key = InstanceKey::new(&self.folds.keyring.seed(&tx, Purpose::Checkpoints).await?);
        let submission = Submission::new(&session, &findings, level, &rules, &key);
        publications::save(&tx, &session, &submission, now).await?;
        if let Some(target) = &rules.policy.publish.target {
            let (job, payload) =
                webhook::publication::job(&session, target, self.settings.delivery_max_attempts.get().into(), now);
            if jobs::has_waiting(&tx, job.lane, WAITING_MAX).await? {
                return Err(Code::QueueFull
                    .because("too many submissions wait for the policy's target")
                    .retry_after(60));
            }
            jobs::insert(&tx, &[(&job, Some(&payload))], true).await?;
        }
        audit::append(
            &tx,
            &[AuditEntry::of_session(clock::new_id(), "publish_session", &session, now).with("level", level)],
        )
        .await?;
        tx.commit().await?;
        self.workers.webhook_due.notify_one();
        Ok(submission)
    }

    /// `None` while it is not published.
    pub async fn publication(&self, caller: &Caller, id: SessionId) -> Result<Option<Submission>> {
        self.session(caller, id).await?;
        publications::get(&self.db.tenant(&caller.org.id).await?, id).await
    }

    /// Copies that were sent elsewhere stay there.
    pub async fn withdraw_session(&self, caller: &Caller, id: SessionId) -> Result<()> {
        caller.must_read_and(KeyScope::Write)?;
        let tx = self.db.begin(&caller.org.id).await?;
        let session = sessions::lock(&tx, &caller.principal(), id).await?;
        let outcome = if publications::withdraw(&tx, id).await? {
            audit::append(&tx, &[AuditEntry::of_session(clock::new_id(), "withdraw_session", &session, clock::now())])
                .await
        } else {
            Err(Error::not_found("publication"))
        };
        tx.commit().await.and(outcome)
    }

    pub async fn capabilities(&self, caller: &Caller, agent: AgentId, page: &PageRequest) -> Result<Capabilities> {
        self.profile(caller, agent).await?;
        let conn = self.db.reader(&caller.principal()).await?;
        let claims = publications::claims(&conn, agent, COUNTED_MAX).await?;
        Ok(Capabilities { claims, publications: publications::of_agent(&conn, agent, page).await? })
    }
}
