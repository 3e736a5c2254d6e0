//! `cg jobs`.

use anyhow::Result;
use cg_domain::core::{ids::JobId, job::JobStatus};
use clap::Args;

use crate::{
    cli::{
        connection::connect,
        options::CursorPaging,
        output::{Output, facts, moment, say},
    },
    wire::{GET_JOB, Job, JobParams, LIST_JOBS, REPLAY_JOB, REPLAY_JOBS},
};

#[derive(Args)]
pub struct Jobs {
    /// Show only this job
    id: Option<JobId>,
    /// Only jobs with this status, such as dead_lettered
    #[arg(long, conflicts_with_all = ["id", "replay"])]
    status: Option<JobStatus>,
    /// Try this dead letter again, or with no id all of yours
    #[arg(long)]
    replay: bool,
    #[command(flatten)]
    paging: CursorPaging,
}

impl Jobs {
    pub fn run(self, out: Output) -> Result<()> {
        let client = connect()?;
        let describe = |job: Job| {
            let made = job.result_summary.get("memory_id").and_then(|id| id.as_str()).unwrap_or_default();
            let facts = facts(&[&job.job_id, &made, &job.error.clone().unwrap_or_default()]);
            say!("{}  {} {}  {facts}", moment(job.created_at), job.job_type, job.status)
        };
        match self.id {
            Some(id) if self.replay => out.show(&client.call(REPLAY_JOB).id(id).send()?, describe),
            None if self.replay => out.list(&client.call(REPLAY_JOBS).send()?, "No dead letters.", describe),
            Some(id) => out.show(&client.call(GET_JOB).id(id).send()?, describe),
            None => out.list(
                &client.call(LIST_JOBS).query(&(JobParams { status: self.status }, self.paging.params())).send()?,
                "No jobs.",
                describe,
            ),
        }
    }
}
