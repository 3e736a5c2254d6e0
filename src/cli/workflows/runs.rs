//! `cg workflow run`: each verb, for a run in a file and for one in a session.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use cg_domain::workflows::{Object, Outcome};
use clap::{Args, Subcommand};
use serde_json::{Value, json};

use super::{
    EvaluationArgs,
    folder::ProviderArgs,
    json_argument,
    output::{self, Printer},
    remote::{self, SessionRunArgs},
    run_file::RunFile,
};
use crate::{
    cli::{
        connection::connect,
        options::merged,
        output::{line, say},
    },
    wire::{
        AuthoritiesRequest, BindingsRequest, FactsRequest, GET_RUN, LIST_EVENTS, PageParams, RECORD_RUN_OUTCOME,
        RecordRequest, SET_RUN_AUTHORITIES, SET_RUN_BINDINGS, SET_RUN_FACTS, START_RUN, StartRequest,
    },
};

#[derive(Args)]
pub struct Run {
    /// The run's file. With none, the run is a session's
    #[arg(long, global = true, value_name = "FILE", conflicts_with_all = ["session", "as_operator"])]
    state: Option<PathBuf>,
    #[command(flatten)]
    session: SessionRunArgs,
    #[command(subcommand)]
    verb: Verb,
}

#[derive(Subcommand)]
enum Verb {
    Start {
        #[command(flatten)]
        inputs: EvaluationArgs,
        /// In a session: the pushed workflow, by its id, or as NAME or NAME@VERSION. The default is this provider's
        #[arg(long)]
        workflow: Option<String>,
        /// In a session: a list of {path, claim_id} and {path, pattern}
        #[arg(long, value_name = "JSON")]
        bindings: Option<String>,
        /// In a session: go ahead although it has a run
        #[arg(long)]
        replace: bool,
    },
    /// Evaluate the run
    Status,
    /// Record a step's outcome
    Record {
        key: String,
        outcome: String,
        #[arg(long, value_name = "JSON")]
        detail: Option<String>,
        /// In a session: the revision that the step was taken at. The default is the present one
        #[arg(long)]
        revision: Option<String>,
    },
    /// Set facts, by their top-level keys
    Facts {
        #[arg(long, value_name = "JSON")]
        set: String,
        /// Drop all others
        #[arg(long)]
        replace: bool,
    },
    /// Replace the authorities
    Authority {
        #[arg(long, value_name = "ID", num_args = 0.., required = true)]
        set: Vec<String>,
    },
    /// In a session: replace the facts that are bound to claims
    Bindings {
        #[arg(long, value_name = "JSON")]
        set: String,
    },
    /// Copy the run's file, without its authorities
    Checkpoint {
        #[arg(long, value_name = "FILE")]
        to: PathBuf,
    },
    /// Go on from such a copy, in the new file --state
    Resume { file: PathBuf },
    /// List what has happened
    Events,
}

impl Run {
    pub fn run(self, selection: &ProviderArgs, out: Printer) -> Result<()> {
        match &self.state {
            Some(path) => self.verb.in_file(path, selection, out),
            None => self.verb.in_session(&self.session, selection, out),
        }
    }
}

impl Verb {
    fn in_file(self, path: &Path, selection: &ProviderArgs, out: Printer) -> Result<()> {
        let done = |run: RunFile, words: &str| out.message(&run, words);
        match self {
            Self::Start { inputs, workflow: None, bindings: None, .. } => {
                let loaded = selection.open()?;
                done(
                    RunFile::start(&loaded, inputs.over(&loaded, None)?)?.create(path)?,
                    &format!("Started a run in {}.", path.display()),
                )
            }
            Self::Status => {
                let loaded = selection.open()?;
                let run = RunFile::read(path)?.of(&loaded)?;
                let evaluation = loaded.provider.evaluate(&run.graph, &run.entry, &run.state.read()?)?.evaluation;
                out.show(&json!({ "run": run, "evaluation": evaluation }), |_| output::evaluation(&evaluation))
            }
            Self::Record { key, outcome, detail, revision: None } => {
                let outcome = Outcome::read(&outcome.into())?;
                let detail = json_argument::<Value>("detail", detail.as_deref())?;
                let record =
                    merged(json!({ "outcome": outcome }), detail.into_iter().map(|it| ("detail", it)).collect());
                let change = |run: &mut RunFile| {
                    run.log("node.outcome-recorded", merged(json!({ "node": key }), record.clone()));
                    run.state.outcomes.insert(key.clone(), merged(record, json!({ "recordedAt": run.updated_at })));
                    Ok(())
                };
                done(RunFile::change(path, change)?, &format!("Recorded {key} as {outcome}."))
            }
            Self::Facts { set, replace } => {
                let facts: Object = json_argument("set", Some(&set))?.unwrap_or_default();
                let change = |run: &mut RunFile| {
                    run.log(
                        if replace { "facts.replaced" } else { "facts.updated" },
                        json!({ "detail": { "keys": Vec::from_iter(facts.keys()) } }),
                    );
                    run.state.facts.retain(|_, _| !replace);
                    run.state.facts.extend(facts);
                    Ok(())
                };
                done(RunFile::change(path, change)?, "Saved the facts.")
            }
            Self::Authority { set } => {
                let change = |run: &mut RunFile| {
                    run.log("authorities.updated", json!({ "detail": { "authorities": set } }));
                    run.state.authorities = set.into_iter().collect();
                    Ok(())
                };
                done(RunFile::change(path, change)?, "Saved the authorities.")
            }
            Self::Checkpoint { to } => {
                let change = |run: &mut RunFile| {
                    run.log("run.checkpointed", json!({}));
                    let mut copy = run.clone();
                    copy.state.authorities.clear();
                    copy.create(&to).map(drop)
                };
                done(RunFile::change(path, change)?, &format!("Copied the run to {}.", to.display()))
            }
            Self::Resume { file } => {
                let mut run = RunFile::read(&file)?;
                run.state.authorities.clear();
                run.log("run.resumed", json!({}));
                done(run.create(path)?, &format!("Resumed the run in {}.", path.display()))
            }
            Self::Events => list_events(&RunFile::read(path)?.events, out),
            _ => bail!("bindings, --workflow and --revision are for a run in a session; leave out --state"),
        }
    }

    fn in_session(self, run_args: &SessionRunArgs, selection: &ProviderArgs, out: Printer) -> Result<()> {
        let bindings_in = |given: Option<&str>| json_argument::<Value>("bindings", given);
        let reply = match self {
            Self::Start { inputs, workflow, bindings, replace } => {
                ensure!(
                    inputs.outcomes.is_none() && inputs.authorities.is_empty(),
                    "a run in a session starts with no outcomes and no authorities"
                );
                let (workflow, [graph, entry]) = match workflow {
                    Some(workflow) => (workflow, [inputs.graph, inputs.entry]),
                    None => {
                        let loaded = selection.open().context("give --workflow, or --state for a run in a file")?;
                        (
                            format!("{}@{}", loaded.provider.manifest.id, loaded.provider.manifest.version),
                            loaded.choose(inputs.graph, inputs.entry)?,
                        )
                    }
                };
                let facts = json_argument::<Object>("facts", inputs.facts.as_deref())?;
                let id = remote::find(&connect()?, &workflow)?;
                let bindings = bindings_in(bindings.as_deref())?;
                let request = StartRequest {
                    user_id: None,
                    workflow_id: id.into(),
                    graph,
                    entry,
                    facts,
                    bindings: None,
                    replace: Some(replace),
                };
                let session = run_args.open_among(cg_domain::sessions::SessionFilter::InUse)?;
                let reply = session.call(START_RUN).json(&request).unchecked_field("bindings", bindings).send()?;
                session.sync();
                reply
            }
            Self::Status => run_args.open()?.call(GET_RUN).send()?,
            Self::Record { key, outcome, detail, revision } => {
                let outcome = Outcome::read(&outcome.into())?;
                let detail = json_argument::<Object>("detail", detail.as_deref())?;
                let revision =
                    revision.map_or_else(|| run_args.current().map(|(_, run)| run.evaluation.revision), Ok)?;
                let request = RecordRequest { key, outcome, revision, detail };
                run_args.change_run(|session| session.call(RECORD_RUN_OUTCOME).json(&request))?
            }
            Self::Facts { set, replace } => {
                let request = FactsRequest { facts: json_argument("set", Some(&set))?.unwrap_or_default(), replace };
                run_args.change_run(|session| session.call(SET_RUN_FACTS).json(&request))?
            }
            Self::Authority { set } => {
                let request = AuthoritiesRequest { authorities: set.into_iter().collect() };
                run_args.change_run(|session| session.call(SET_RUN_AUTHORITIES).json(&request))?
            }
            Self::Bindings { set } => {
                let bindings = bindings_in(Some(&set))?;
                run_args.change_run(|session| {
                    session
                        .call(SET_RUN_BINDINGS)
                        .json(&BindingsRequest::default())
                        .unchecked_field("bindings", bindings)
                })?
            }
            Self::Events => {
                let session = run_args.open()?;
                let mut events: Vec<Value> =
                    session.call(LIST_EVENTS).all_pages(PageParams::default())?.narrow().parse()?;
                events.retain(|it| {
                    it.get("event_type").and_then(Value::as_str).is_some_and(|it| it.starts_with("workflow_"))
                });
                return list_events(&events, out);
            }
            Self::Checkpoint { .. } | Self::Resume { .. } => {
                bail!("give --state; for a session, use `cg checkpoint` and `cg session fork`")
            }
        };
        out.show(&reply.parse()?, |run| output::evaluation(&run.evaluation))
    }
}

fn list_events(events: &[Value], out: Printer) -> Result<()> {
    let said = |event: &Value| {
        let fields = ["sequence", "at", "created_at", "type", "event_type", "node", "outcome", "content"]
            .iter()
            .filter_map(|it| event.get(it));
        let words = fields.chain(event.pointer("/data/by")).map(|it| it.as_str().map_or(it.to_string(), Into::into));
        line(&Vec::from_iter(words).join(" "))
    };
    out.show(&json!({ "events": events }), |_| events.iter().try_for_each(|it| say!("{}", said(it))))
}
