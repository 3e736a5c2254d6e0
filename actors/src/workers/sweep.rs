//! Removes records that are kept only for a while. Memories are never among them.

use cg_domain::Result;
use cg_sql::{idempotency, jobs, packs};
use chrono::TimeDelta;

use super::Step;
use crate::{Service, clock};

const IDEMPOTENCY_KEY_DAYS: i64 = 7;
const SUCCEEDED_JOB_DAYS: i64 = 30;

pub(super) async fn run_once(service: &Service) -> Result<Step> {
    let (system, now) = (service.background_db.system().await?, clock::now());
    let days_ago = |days| now - TimeDelta::days(days);
    packs::sweep(&system, days_ago(service.settings.pack_retention_days.get().into())).await?;
    idempotency::sweep(&system, days_ago(IDEMPOTENCY_KEY_DAYS)).await?;
    jobs::sweep(&system, days_ago(SUCCEEDED_JOB_DAYS)).await?;
    Ok(Step::Done)
}
