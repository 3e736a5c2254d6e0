//! Posts a published session to the content policy's target. The body carries its own signature.

use cg_actors::clock;
use cg_domain::{
    Result,
    core::{
        ids::SessionId,
        job::{Job, JobType},
        time::Timestamp,
    },
    orgs::OrgStatus,
    sessions::Session,
};
use cg_sql::{db::tenants, orgs::content_policies, sessions::publications};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    Service,
    live::{self, FinishDelivery},
};

#[derive(Serialize, Deserialize)]
struct Payload {
    session_id: SessionId,
}

/// The job that delivers a publication, and its payload.
pub(super) fn publication_job(session: &Session, target: &str, max_attempts: i32, now: Timestamp) -> (Job, Value) {
    let payload = json!(Payload { session_id: session.id });
    let job = Job::new(clock::new_id(), JobType::DeliverPublication, session.owner.clone(), payload.clone(), now);
    (Job { lane: Some(live::receiver_lane(&session.owner.org, target)), max_attempts, ..job }, payload)
}

/// Each attempt sends what is published then, to the target that the policy has then.
pub(crate) async fn deliver_publication(service: &Service, job: &Job, payload: Value) -> Result<()> {
    let Payload { session_id } = Job::read_payload(payload)?;
    let org = &job.owner.org;
    let conn = service.background_db.tenant(org).await?;
    let active = tenants::get(&conn, org).await?.filter(|org| org.status == OrgStatus::Active);
    let target = match active.ok_or_else(|| live::delivery_failed("the org is suspended"))?.policy_hash {
        Some(hash) => content_policies::get(&conn, org, hash).await?.and_then(|it| it.policy.publish.target),
        None => None,
    };
    let due = target.zip(publications::get(&conn, session_id).await?);
    drop(conn);
    let result = match due {
        Some((target, submission)) => {
            let body = cg_domain::core::json::canonical(&submission);
            let status = live::post_webhook(service, &target, None, job.id, body).await?;
            json!({ "status": status })
        }
        None => json!({ "skipped": "it has been withdrawn, or the policy has no target" }),
    };
    service.tenants.write(org, FinishDelivery { job: job.clone(), result, delivered: None }).await
}
