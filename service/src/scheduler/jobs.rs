//! Looks up a job for the operation that queued it.

use cg_domain::{
    Result,
    core::{ids::JobId, job::Job},
    identity::caller::Caller,
};
use cg_sql::db::jobs;

use crate::Service;

pub(crate) async fn find_job(service: &Service, caller: &Caller, id: JobId) -> Result<Job> {
    jobs::get(&service.db.tenant(&caller.agent.org).await?, &caller.principal(), id).await?.ok_or_else(JobId::not_found)
}
