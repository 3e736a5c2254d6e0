//! `cg jobs`.

use anyhow::Result;
use cg_domain::{ids::JobId, job::JobStatus};
use clap::Args;
use serde_json::json;

use crate::{
    cli::{
        connection::connect,
        options::{CursorPaging, merged},
        output::{Output, facts, moment, say},
    },
    wire::Job,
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
            Some(id) if self.replay => out.show(&client.post(&format!("/v1/jobs/{id}/replay"), &json!({}))?, describe),
            None if self.replay => out.list(&client.post("/v1/jobs/replay", &json!({}))?, "No dead letters.", describe),
            Some(id) => out.show(&client.get(&format!("/v1/jobs/{id}"))?, describe),
            None => out.list(
                &client.page("/v1/jobs", &merged(json!({ "status": self.status }), self.paging.fields()))?,
                "No jobs.",
                describe,
            ),
        }
    }
}
