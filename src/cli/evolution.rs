//! `cg expand`, `cg feedback`, `cg link`, `cg evidence`, `cg scopes` and `cg evolve`.

use std::{collections::HashSet, time::Duration};

use anyhow::{Result, bail, ensure};
use cg_domain::{
    evolution::{
        Stage,
        compact::{Outcome, Report},
        item::ItemId,
        link::Relation,
    },
    ids::LinkId,
    job::JobStatus,
};
use clap::{Args, Subcommand};
use console::style;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    connection::connect,
    options::named,
    output::{Output, counted, day, facts, line, note, plain, preview, say},
};
use crate::wire::{self, Boost, Evidence, Expanded, Job, ScopeSummary};

const EVENTS_SHOWN_MAX: usize = 20;

pub fn expand(ids: &[ItemId], out: Output) -> Result<()> {
    let reply = connect()?.post("/v1/memory/expand", &json!({ "ids": ids }))?;
    out.list(&reply, "", |it: Expanded| {
        let text = if it.locked { "It is priced; see `cg buy`.".into() } else { plain(&it.content) };
        say!("{}\n{text}\n", facts(&[&it.memory_id, &it.source_agent_name, &it.source_uri, &it.source_label]))
    })?;
    let missing = ids.len() - reply.as_array().map_or(0, Vec::len);
    ensure!(missing == 0, "{} not found", counted(missing, "id was", "ids were"));
    Ok(())
}

#[derive(Args)]
pub struct Feedback {
    /// A memory's or a claim's id
    id: ItemId,
    /// From -1, wrong or useless, to 1, just what was needed
    #[arg(allow_negative_numbers = true, value_parser = super::options::finite)]
    score: f64,
    #[arg(long)]
    reason: Option<String>,
}

impl Feedback {
    pub fn run(self, out: Output) -> Result<()> {
        let reply = connect()?
            .post("/v1/feedback", &json!({ "item_id": self.id, "score": self.score, "reason": self.reason }))?;
        out.show(&reply, |it: Boost| {
            say!("Its boost is {}, after {}.", it.boost, counted(it.uses as usize, "use", "uses"))
        })
    }
}

#[derive(Args)]
pub struct Link {
    /// A memory or claim of yours
    #[arg(required_unless_present = "remove")]
    from: Option<ItemId>,
    #[arg(required_unless_present = "remove", value_parser = named(Relation::ALL, Relation::as_str))]
    relation: Option<Relation>,
    /// Its evidence
    #[arg(required_unless_present = "remove")]
    to: Option<ItemId>,
    /// 0 to 1
    #[arg(long, default_value_t = 1.0, value_parser = super::options::finite)]
    strength: f64,
    /// Remove this link instead
    #[arg(long, value_name = "LINK", conflicts_with = "from")]
    remove: Option<LinkId>,
}

impl Link {
    pub fn run(self, out: Output) -> Result<()> {
        let client = connect()?;
        if let Some(id) = self.remove {
            return out.show(&client.delete(&format!("/v1/links/{id}"))?, |_: Value| say!("Removed {id}."));
        }
        let body = json!({ "from": self.from, "relation": self.relation, "to": self.to, "strength": self.strength });
        out.show(&client.post("/v1/links", &body)?, |link: wire::Link| say!("Linked {}", link.link_id))
    }
}

pub fn evidence(id: ItemId, out: Output) -> Result<()> {
    out.show(&connect()?.get(&format!("/v1/items/{id}/evidence"))?, |chain: Evidence| {
        describe_node(&chain, id, 0, "", &mut HashSet::new())?;
        let remarks = [
            (chain.needs_reverification, " It should be checked again."),
            (chain.truncated, " The chain goes on beyond this."),
        ];
        let remarks: String = remarks.into_iter().filter_map(|(applies, remark)| applies.then_some(remark)).collect();
        say!(
            "Confidence {:.2}, from {}.{remarks}",
            chain.overall_confidence,
            counted(chain.total_sources, "source", "sources")
        )
    })
}

fn describe_node(
    chain: &Evidence,
    id: ItemId,
    depth: usize,
    relation: &str,
    shown: &mut HashSet<ItemId>,
) -> Result<()> {
    let Some(node) = chain.nodes.iter().find(|it| it.item_id == id) else { return Ok(()) };
    let indent = "  ".repeat(depth);
    say!("{indent}{:.2}  {}", node.effective_confidence, preview(&node.preview))?;
    say!("{indent}      {}", facts(&[&relation.replace('_', " "), &node.stage, &node.source_agent_name, &id]))?;
    let is_new = shown.insert(id);
    let mut edges = chain.edges.iter().filter(|it| is_new && it.source_id == id);
    edges.try_for_each(|edge| describe_node(chain, edge.target_id, depth + 1, &edge.relation, shown))
}

pub fn scopes(under: Option<String>, out: Output) -> Result<()> {
    out.list(&connect()?.page("/v1/scopes", &json!({ "scope": under }))?, "No memories.", |it: ScopeSummary| {
        let counts = it.stages.iter().filter(|(_, count)| **count > 0).map(|(stage, count)| format!("{count} {stage}"));
        let name = if it.scope.is_empty() { "(no scope)".into() } else { line(&it.scope) };
        say!("{name:32}  {}", facts(&[&Vec::from_iter(counts).join(", "), &day(it.last_write)]))
    })
}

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
        let (name, Pass { scope, dry_run }, force) = match self {
            Self::Compact(pass) => ("compact", pass, false),
            Self::Dream { pass, force } => ("dream", pass, force),
        };
        let client = connect()?;
        let body = json!({ "scope": scope, "dry_run": dry_run, "force": force });
        let mut job = Job::deserialize(client.post(&format!("/v1/evolution/{name}"), &body)?)?;
        if job.status != JobStatus::Succeeded {
            note(&format!("Waiting for {}, which goes on if you leave.", job.job_id));
        }
        while job.status != JobStatus::Succeeded {
            if job.status == JobStatus::DeadLettered {
                bail!("it failed: {}", job.error.unwrap_or_default());
            }
            std::thread::sleep(Duration::from_secs(1));
            job = Job::deserialize(client.get(&format!("/v1/jobs/{}", job.job_id))?)?;
        }
        out.show(&job.result_summary, |report| describe_report(&report, dry_run))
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
