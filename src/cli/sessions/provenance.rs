//! The `cg session` commands that end, prove, erase and publish, and `cg capabilities`.

use std::{
    io::{BufReader, stdout},
    path::PathBuf,
};

use anyhow::{Context, Result};
use cg_domain::{
    core::ids::AgentId,
    orgs::content_policy::{PublishLevel, event_types::EventStatus},
    sessions::provenance::{public::Submission, verify::Verification},
};
use clap::{ArgGroup, Subcommand};
use serde_json::{Value, json};

use super::{
    bundle,
    selection::{SelectedSession, SessionArg},
};
use crate::{
    cli::{
        connection::connect,
        orgs::export::TRANSFER_TIMEOUT,
        output::{Output, counted, facts, fields, line, note, say},
    },
    coding::project,
    local::files,
    wire::{
        self, END_SESSION, EXPORT_SESSION, EndRequest, ExportFormat, Flag, GET_CAPABILITIES, GET_SESSION_PROOF,
        PUBLISH_SESSION, PageParams, ProofParams, PublishRequest, SUMMARIZE_SESSION, SessionExportParams,
        VERIFY_SESSION, WITHDRAW_SESSION,
    },
};

const CAVEAT: &str = "This shows what was recorded, not that it was true.";

#[derive(Subcommand)]
pub enum Provenance {
    /// End a session, and sign its log
    End {
        /// succeeded or failed
        #[arg(long, default_value = "succeeded")]
        status: EventStatus,
        #[arg(long)]
        reason: Option<String>,
        #[command(flatten)]
        session: SessionArg,
    },
    /// Show a session's metrics and capability claims
    Summarize(SessionArg),
    /// Have the service check a session's log
    Verify(SessionArg),
    /// Unpack a session's bundle into .contextgraph/sessions, or write it as PROV-O
    Export {
        /// bundle, jsonld or ttl
        #[arg(long, default_value = "bundle")]
        format: ExportFormat,
        /// Withhold what the events say, and keep the proof that they happened
        #[arg(long)]
        no_bodies: bool,
        /// Write one file, or with - to standard output
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
        #[command(flatten)]
        session: SessionArg,
    },
    /// Print a Merkle proof of an event, or that the log has only grown
    #[command(group = ArgGroup::new("of").required(true))]
    Proof {
        #[arg(long, group = "of")]
        sequence: Option<u64>,
        /// The earlier number of events
        #[arg(long, group = "of")]
        from: Option<u64>,
        /// The default is the number at the latest checkpoint
        #[arg(long)]
        to: Option<u64>,
        #[command(flatten)]
        session: SessionArg,
    },
    /// Erase what events say, and its copies in the project's other sessions, for good. The logs still verify
    Erase(super::erase::Erase),
    /// Show an ended session's signed summary on your profile
    Publish {
        /// commitment, claims or full. The default is the most that the policy allows
        #[arg(long)]
        level: Option<PublishLevel>,
        /// Also save the submission
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
        /// Take it off your profile
        #[arg(long, conflicts_with_all = ["level", "output"])]
        withdraw: bool,
        #[command(flatten)]
        session: SessionArg,
    },
}

impl Provenance {
    pub fn run(self, out: Output) -> Result<()> {
        match self {
            Self::End { status, reason, session } => {
                let session = session.open()?;
                let reply = session.call(END_SESSION).json(&EndRequest { status: Some(status), reason }).send()?;
                session.sync();
                out.show(&reply, |it: wire::Recorded| {
                    say!("Ended {} after {}.", session.id, counted(it.event.sequence as usize, "event", "events"))?;
                    it.checkpoint.map_or(Ok(()), |it| say!("Its last checkpoint is {}.", it.checkpoint_hash))
                })
            }
            Self::Summarize(session) => out.show(&session.open()?.call(SUMMARIZE_SESSION).send()?, describe_summary),
            Self::Verify(session) => {
                let reply = session.open()?.call(VERIFY_SESSION).send()?;
                out.show(&reply, |it: Verification| match it.valid {
                    true => say!(
                        "Valid: {}, {} erased. {CAVEAT}",
                        counted(it.event_count as usize, "event", "events"),
                        it.erased
                    ),
                    false => Ok(()),
                })?;
                bundle::must_be_valid(&reply.parse()?)
            }
            Self::Export { format, no_bodies, output, session } => {
                export(&session.open()?, format, !no_bodies, output, out)
            }
            Self::Proof { sequence, from, to, session } => {
                let session = session.open()?;
                let [sequence, from, to] =
                    [sequence, from, to].map(|it| it.map(|it| it.try_into().unwrap_or(i64::MAX)));
                say!("{:#}", session.call(GET_SESSION_PROOF).query(&ProofParams { sequence, from, to }).send()?.json)
            }
            Self::Erase(erase) => erase.run(out),
            Self::Publish { withdraw: true, session, .. } => {
                let session = session.open()?;
                session.call(WITHDRAW_SESSION).send()?;
                out.report(&json!({ "session_id": session.id, "withdrawn": true }), || {
                    say!("Withdrawn. Copies that were sent elsewhere stay there.")
                })
            }
            Self::Publish { level, output, session, .. } => {
                let reply = session.open()?.call(PUBLISH_SESSION).json(&PublishRequest { level }).send()?;
                output.map(|path| files::write_json(&std::path::absolute(path)?, &reply.json)).transpose()?;
                out.show(&reply, |it: Submission| {
                    let level = it.graph.get("level").and_then(Value::as_str).unwrap_or_default();
                    say!("Published at the level {}. Whoever may see your profile sees it.", line(level))
                })
            }
        }
    }
}

fn export(
    session: &SelectedSession,
    format: ExportFormat,
    bodies: bool,
    output: Option<PathBuf>,
    out: Output,
) -> Result<()> {
    let params = SessionExportParams { format: Some(format), bodies: Some(Flag(bodies)) };
    let response = session.call(EXPORT_SESSION).query(&params).timeout(TRANSFER_TIMEOUT).response()?;
    let mut file = BufReader::with_capacity(1 << 16, response);
    let path = match output {
        None if format == ExportFormat::Bundle => bundle::unpack(file, &project::workspace(None)?, session.id)?,
        Some(path) if path.as_os_str() != "-" => {
            let mut draft = files::temp_file_for(&path)?;
            std::io::copy(&mut file, &mut draft).context("the export broke off")?;
            files::persist(draft, &path).map(|()| path)?
        }
        _ => return Ok(std::io::copy(&mut file, &mut stdout().lock()).map(drop)?),
    };
    out.report(&json!({ "session_id": session.id, "path": path }), || say!("Wrote {}.", path.display()))
}

fn describe_summary(wire::SessionSummary { metrics, claims, .. }: wire::SessionSummary) -> Result<()> {
    let runs = |count, rate: Option<f64>, of| {
        format!("{count}{}", rate.map(|it| format!(", {:.0}% {of}", it * 100.0)).unwrap_or_default())
    };
    fields(&[
        ("Events", &metrics.event_count),
        ("Actions", &metrics.action_count),
        ("Duration", &format!("{:.1} s", metrics.duration_ms as f64 / 1e3)),
        ("Errors", &metrics.error_count),
        ("File writes", &metrics.files_written),
        ("Commands", &metrics.commands_run),
        ("Test runs", &runs(metrics.test_runs, metrics.tests_pass_rate, "of tests passed")),
        ("Builds", &runs(metrics.build_runs, metrics.build_success_rate, "succeeded")),
    ])?;
    claims.iter().try_for_each(|it| say!("{:.2}  {}", it.confidence, line(&it.claim_type)))?;
    note(CAVEAT);
    Ok(())
}

pub fn capabilities(agent: Option<AgentId>, out: Output) -> Result<()> {
    let client = connect()?;
    let agent = agent.map_or_else(|| client.me().map(|me| me.agent_id), Ok)?;
    out.show(
        &client.call(GET_CAPABILITIES).id(agent).query(&PageParams::default()).send()?,
        |it: wire::Capabilities| {
            for claim in &it.capabilities {
                let sessions = counted(claim.sessions as usize, "session", "sessions");
                say!("{:.2}  {}  {}", claim.confidence, line(&claim.claim_type), facts(&[&sessions]))?;
            }
            note(if it.capabilities.is_empty() { "No capability has been published." } else { CAVEAT });
            Ok(())
        },
    )
}
