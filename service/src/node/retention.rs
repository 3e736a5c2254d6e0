//! Deletes the records that are kept only for a while, and suspends idle agents. No memory is ever removed.

use cg_actors::{clock, session};
use cg_domain::{
    Result,
    core::limits::{NOTIFICATION_DAYS, TOKEN_SECONDS_MAX},
};
use cg_sql::{
    db::{
        idempotency,
        instance::{self, Purpose},
        jobs, tenants,
    },
    identity::{agents, console, keys, people},
    live::{
        notifications,
        watches::{self, WatchingOrg},
    },
    protocol_tasks,
    recall::packs,
};
use chrono::TimeDelta;

use crate::{Service, identity, scheduler::Step};

const IDEMPOTENCY_KEY_DAYS: i64 = 7;
const EXPIRED_KEY_DAYS: i64 = 30;
const TOKEN_KEY_DAYS: i64 = 30;
const SESSIONS_AT_ONCE: i32 = 200;
const SUCCEEDED_JOB_DAYS: i64 = 30;

pub(super) async fn run_once(service: &Service) -> Result<Step> {
    let system = service.background_db.system().await?;
    let now = clock::now();
    let days_ago = |days| now - TimeDelta::days(days);
    packs::sweep(&system, days_ago(service.settings.pack_retention_days.get().into())).await?;
    protocol_tasks::sweep(&system, days_ago(service.settings.pack_retention_days.get().into())).await?;
    idempotency::sweep(&system, days_ago(IDEMPOTENCY_KEY_DAYS)).await?;
    jobs::sweep(&system, days_ago(SUCCEEDED_JOB_DAYS)).await?;
    keys::sweep(&system, now, days_ago(EXPIRED_KEY_DAYS)).await?;
    console::sweep(&system, now).await?;
    cg_sql::identity::console_forms::sweep(&system, now - identity::COOKIE_LIFE).await?;
    people::sweep(&system, now).await?;
    cg_sql::users::sweep_erasures(&system, now - TimeDelta::seconds(TOKEN_SECONDS_MAX as i64)).await?;
    tenants::merge_storage_usage(&system).await?;
    instance::retire_keys(&system, Purpose::Tokens, days_ago(TOKEN_KEY_DAYS), now).await?;
    instance::withdraw_token_keys(&system, now - TimeDelta::seconds(2 * TOKEN_SECONDS_MAX as i64)).await?;
    service.keyring.replenish(&system).await?;
    let watching = watches::all_watching(&system).await?;
    let idle_agents = match service.settings.idle_suspension_days {
        Some(days) => agents::idle(&system, days_ago(days.get().into())).await?,
        None => Vec::new(),
    };
    drop(system);
    for WatchingOrg { org, .. } in &watching {
        notifications::sweep(&service.background_db.tenant(org).await?, org, days_ago(NOTIFICATION_DAYS)).await?;
    }
    for agent in &idle_agents {
        let _it_may_have_been_deleted = identity::suspend_idle(service, agent).await;
    }
    let Some(days) = service.settings.session_retention_days else { return Ok(Step::Done) };
    let idle =
        cg_sql::sessions::idle(&service.background_db.system().await?, days_ago(days.get().into()), SESSIONS_AT_ONCE)
            .await?;
    for (org, ids) in &idle {
        let tx = service.background_db.begin(org).await?;
        let expired = cg_sql::sessions::lock_idle(&tx, ids, days_ago(days.get().into())).await?;
        session::delete(&service.sessions.folds, tx, expired, session::CapturedMemories::Leave).await?;
    }
    Ok(if idle.is_empty() { Step::Done } else { Step::More })
}
