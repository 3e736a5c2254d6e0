//! `cg evolve`.

use std::time::Duration;

use anyhow::{Result, bail};
use cg_domain::{
    core::job::JobStatus,
    evolution::compact::{Outcome, Report},
    memories::attributes::Stage,
};
use clap::{Args, Subcommand};
use console::style;

use crate::{
    cli::{
        connection::connect,
        output::{Output, counted, facts, note, say},
    },
    client::Reply,
    wire::{COMPACT, DREAM, EvolutionRequest, GET_JOB},
};

const EVENTS_SHOWN_MAX: usize = 20;

#[derive(Subcommand)]
pub enum Evolve {
    /// Settle conflicts, merge repeats, promote what is used, distil skills and archive what has faded
    Compact(Pass),
    /// Look for patterns, pitfalls and hypotheses
    Dream {
        #[command(flatten)]
        pass: Pass,
        /// Do not wait out the pause since the last dream
        #[arg(long)]
        force: bool,
    },
}

#[derive(Args)]
pub struct Pass {
    /// Only this scope and those under it
    #[arg(long)]
    scope: Option<String>,
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
}

impl Evolve {
    pub fn run(self, out: Output) -> Result<()> {
        let (endpoint, Pass { scope, dry_run }, force) = match self {
            Self::Compact(pass) => (COMPACT, pass, false),
            Self::Dream { pass, force } => (DREAM, pass, force),
        };
        let client = connect()?;
        let body = EvolutionRequest { scope, dry_run: Some(dry_run), force: Some(force) };
        let mut job = client.call(endpoint).json(&body).send()?.parse()?;
        if job.status != JobStatus::Succeeded {
            note(&format!("Waiting for {}, which goes on if you leave.", job.job_id));
        }
        while job.status != JobStatus::Succeeded {
            if job.status == JobStatus::DeadLettered {
                bail!("it failed: {}", job.error.unwrap_or_default());
            }
            std::thread::sleep(Duration::from_secs(1));
            job = client.call(GET_JOB).id(job.job_id).send()?.parse()?;
        }
        out.show(&Reply::new(job.result_summary), |report| describe_report(&report, dry_run))
    }
}

fn describe_report(report: &Report, dry_run: bool) -> Result<()> {
    match report.skipped.as_deref() {
        Some("cooldown") => return say!("The last dream was not long ago. Add --force to dream anyway."),
        Some(_) => return say!("There are too few memories with the same scope and readers to dream of."),
        None => {}
    }
    for event in report.events.iter().filter(|it| it.result != Outcome::Skipped).take(EVENTS_SHOWN_MAX) {
        let other = event.other_id.map(|id| id.to_string()).unwrap_or_default();
        say!("{:10}  {}  {}", event.result, event.item_id, facts(&[&event.reason, &other]))?;
    }
    let counts: Vec<_> = report.counts().into_iter().map(|(what, count)| format!("{what}: {count}")).collect();
    let changes = if counts.is_empty() { "Nothing to change".into() } else { counts.join(", ") };
    say!("{}{changes}, in {}.", if dry_run { "Dry run. " } else { "" }, counted(report.scanned, "memory", "memories"))?;
    let stages = Stage::ALL.iter().filter_map(|stage| Some(format!("{} {stage}", report.stages.get(stage)?)));
    say!("{}", style(Vec::from_iter(stages).join(", ")).dim())
}
