//! Workflows: pushing providers, and running one in a session.

mod decisions;
mod providers;
mod runs;
mod status;

use std::sync::Arc;

use cg_actors::{compute::Compute, session::DescribeStep};

use status::RunEvaluator;

pub use decisions::{RecordedOutcome, recorded_outcomes};
pub use providers::{NewWorkflow, delete, evaluate, get, list, list_runs, push};
pub use runs::{NewRun, RunCaller, RunCommand, apply_command, get_run, read_run, start_session_with_run};
pub use status::RunStatus;

pub(crate) struct State {
    runs: Arc<RunEvaluator>,
}

impl State {
    pub fn new(compute: Compute) -> Self {
        Self { runs: Arc::new(RunEvaluator::new(compute)) }
    }

    /// For the session actors, which put a run's next step in each checkpoint.
    pub fn step_describer(&self) -> DescribeStep {
        let runs = Arc::clone(&self.runs);
        Box::new(move |conn, session, run| {
            let runs = Arc::clone(&runs);
            Box::pin(async move { runs.describe_step(conn, session, run).await })
        })
    }
}
