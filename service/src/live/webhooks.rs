//! Delivers a notification as Standard Webhooks describes. Its job holds ids alone, and the body is made for each
//! attempt from what the watch's owner may read then.

use std::{sync::OnceLock, time::Duration};

use aws_lc_rs::hmac;
use base64::{Engine, prelude::BASE64_STANDARD};
use cg_actors::{
    clock,
    tenant::{UnitOfWork, Write},
};
use cg_config::Mode;
use cg_domain::{
    Code, Error, Result,
    core::{
        ids::{NotificationId, OrgId, WatchId},
        job::{Job, JobType},
        time::Timestamp,
    },
    identity::{agent::AgentStatus, caller::Caller, keys::KeyScope},
    live::watch::{Notification, PAUSED, Watch, Webhook},
    memories::claim::VisibleClaim,
    orgs::OrgStatus,
    text::terms,
};
use cg_sql::{
    Conn,
    db::{jobs, tenants},
    identity::agents,
    live::{notifications, watches},
};
use reqwest::Client;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::address_guard::{self, PublicOnly};
use crate::{Service, memories};

/// Renders a delivery's body. The API layer supplies it, since that owns the wire format.
pub type Render = fn(Watch, Notification, VisibleClaim) -> Vec<u8>;

pub struct Sender {
    render: Render,
    /// Built when first needed, since loading the system's root certificates takes a while.
    client: OnceLock<Option<Client>>,
}

impl Sender {
    pub fn new(render: Render) -> Self {
        Self { render, client: OnceLock::new() }
    }
}

#[derive(Serialize, Deserialize)]
struct Payload {
    watch: WatchId,
    notification: NotificationId,
    created_at: Timestamp,
}

/// The secret in the form that Standard Webhooks libraries expect.
pub(super) fn secret_text(secret: &[u8]) -> String {
    format!("whsec_{}", BASE64_STANDARD.encode(secret))
}

/// The job lane that all of an org's deliveries to one URL share.
pub(crate) fn receiver_lane(org: &OrgId, url: &str) -> i64 {
    terms::label("receiver", &format!("{org}\n{url}")).cast_signed()
}

/// The job that delivers a notification, and its payload.
pub(super) fn webhook_job(notification: &Notification, hook: &Webhook, max_attempts: i32) -> (Job, Value) {
    let Notification { id, owner, watch, created_at, .. } = notification.clone();
    let lane = Some(receiver_lane(&owner.org, &hook.url));
    let summary = json!({ "notification_id": id, "query_id": watch });
    let job = Job {
        lane,
        max_attempts,
        ..Job::new(clock::new_id(), JobType::DeliverNotification, owner, summary, created_at)
    };
    (job, json!(Payload { watch, notification: id, created_at }))
}

/// The message becomes the job's `error`, so it names no address and quotes no reply.
pub(crate) fn delivery_failed(problem: impl Into<String>) -> Error {
    Code::Unavailable.because(problem)
}

pub(crate) fn guards_webhooks(service: &Service) -> bool {
    service.settings.mode() == Mode::Hosted
}

pub(crate) fn webhook_timeout(service: &Service) -> Duration {
    Duration::from_secs(service.settings.webhook_timeout_seconds.get().into())
}

pub(crate) async fn deliver_webhook(service: &Service, job: &Job, payload: Value) -> Result<()> {
    let (result, delivered) = match prepare_delivery(service, job, Job::read_payload(payload)?).await? {
        Some((hook, notification, body)) => {
            let secret =
                service.keyring.webhook_secret(&hook.encrypted_secret).ok_or_else(|| delivery_failed(PAUSED))?;
            let status = post_webhook(service, &hook.url, Some(&secret), notification.id, body).await?;
            (json!({ "status": status }), Some(notification))
        }
        None => (json!({ "skipped": "its watch has ended, or its claim can no longer be read" }), None),
    };
    service.tenants.write(&job.owner.org, FinishDelivery { job: job.clone(), result, delivered }).await
}

/// Returns the receiver's status. Its reply is not read.
pub(crate) async fn post_webhook(
    service: &Service,
    url: &str,
    secret: Option<&[u8]>,
    id: impl ToString,
    body: Vec<u8>,
) -> Result<u16> {
    let url = address_guard::parse("url", url, guards_webhooks(service))?;
    let client = service.live.webhooks.client.get_or_init(|| {
        // A redirect or a proxy would take the signed body where nothing has checked.
        let client =
            Client::builder().redirect(reqwest::redirect::Policy::none()).no_proxy().timeout(webhook_timeout(service));
        let client =
            client.user_agent("ContextGraph").pool_max_idle_per_host(4).pool_idle_timeout(Duration::from_secs(15));
        let client = if guards_webhooks(service) { client.dns_resolver(PublicOnly) } else { client };
        client.build().inspect_err(|error| tracing::warn!("webhooks cannot be sent: {error}")).ok()
    });
    let id = id.to_string();
    let at = clock::now().timestamp();
    let request = client
        .as_ref()
        .ok_or_else(|| delivery_failed("the service cannot send webhooks; its log has the cause"))?
        .post(url);
    let signatures = secret.map(|secret| signature(secret, &id, at, &body)).into_iter();
    let request =
        signatures.fold(request, |request, it| request.header("webhook-signature", it)).header("webhook-id", id);
    match request.header("webhook-timestamp", at).header("Content-Type", "application/json").body(body).send().await {
        Ok(reply) if reply.status().is_success() => Ok(reply.status().as_u16()),
        Ok(reply) => Err(delivery_failed(format!("the receiver answered {}", reply.status().as_u16()))),
        Err(error) if error.is_timeout() => {
            Err(delivery_failed(format!("the receiver did not answer in {} s", webhook_timeout(service).as_secs())))
        }
        Err(error) => Err(delivery_failed(anyhow::Error::from(error.without_url()).root_cause().to_string())),
    }
}

fn signature(secret: &[u8], id: &str, at: i64, body: &[u8]) -> String {
    let tag =
        hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, secret), &[format!("{id}.{at}.").as_bytes(), body].concat());
    format!("v1,{}", BASE64_STANDARD.encode(tag))
}

/// What a delivery's job would send, and where.
#[derive(Debug)]
pub struct Delivery {
    pub watch: Watch,
    /// `None` if it can no longer be read.
    pub claim: Option<VisibleClaim>,
}

/// `None` for any job but one of the caller's own webhooks, and once its watch has been swept.
pub async fn describe_delivery(service: &Service, caller: &Caller, job: &Job) -> Result<Option<Delivery>> {
    caller.must_have(KeyScope::Read)?;
    let owner = caller.principal();
    let field = |name| job.payload_summary.get(name).and_then(Value::as_str).filter(|_| job.owner == owner);
    let Some((watch, notification)) = field("query_id").zip(field("notification_id")) else { return Ok(None) };
    let conn = service.db.reader(&owner).await?;
    let watch = match watches::get(&conn, &owner, watch.parse()?).await {
        Err(error) if error.code == Code::NotFound => return Ok(None),
        watch => watch?,
    };
    let claim = match notifications::get(&conn, &owner, job.created_at, notification.parse()?).await? {
        Some(notification) => readable_claim(&conn, &notification).await?,
        None => None,
    };
    Ok(Some(Delivery { watch, claim }))
}

async fn readable_claim(conn: &Conn, notification: &Notification) -> Result<Option<VisibleClaim>> {
    let visible = memories::load_visible(conn, &notification.owner, &[notification.memory], clock::now()).await?;
    let mut readable = visible.values().filter(|memory| memory.is_readable());
    Ok(readable.find_map(|memory| VisibleClaim::by_id(memory, notification.claim)))
}

async fn prepare_delivery(
    service: &Service,
    Job { owner, .. }: &Job,
    payload: Payload,
) -> Result<Option<(Webhook, Notification, Vec<u8>)>> {
    let conn = service.background_db.reader(owner).await?;
    let Some(notification) = notifications::get(&conn, owner, payload.created_at, payload.notification).await? else {
        return Ok(None);
    };
    let watch = watches::get(&conn, owner, payload.watch).await?;
    let claim = readable_claim(&conn, &notification).await?;
    let Some((hook, claim)) = watch.webhook.clone().filter(|_| watch.active).zip(claim) else { return Ok(None) };
    let agent = agents::get(&conn, &owner.org, owner.agent).await?;
    let org = tenants::get(&conn, &owner.org).await?;
    if agent.status != AgentStatus::Active || org.is_none_or(|org| org.status != OrgStatus::Active) {
        return Err(delivery_failed("the watch's agent or org is suspended"));
    }
    Ok(Some((hook, notification.clone(), (service.live.webhooks.render)(watch, notification, claim))))
}

/// Marks a delivery's job as succeeded, and its notification as delivered.
pub(crate) struct FinishDelivery {
    pub job: Job,
    pub result: Value,
    pub delivered: Option<Notification>,
}

impl Write for FinishDelivery {
    type Output = ();

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<()> {
        jobs::succeed(&unit.tx, &self.job, &self.result, unit.now).await?;
        notifications::mark_delivered(&unit.tx, self.delivered.as_slice()).await
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_signature_is_that_of_standard_webhooks() {
        let signature = super::signature(&Vec::from_iter(0..32), "evt_1", 1_800_000_000, br#"{"a":1}"#);
        assert_eq!(signature, "v1,3OLpRdKCrFsJgXBjm2BkLB/1D8MhO3Fwb0vUByUmsWc=");
    }
}
