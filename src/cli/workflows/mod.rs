//! `cg workflow`. Only `push`, `pull`, `list`, `delete`, `next` and runs with no `--state` need a service.

mod create;
mod folder;
mod materialize;
mod output;
mod remote;
mod run_file;
mod runs;
mod test_and_build;

use std::{
    io::ErrorKind,
    path::{Path, PathBuf},
};

use anyhow::{Result, anyhow};
use cg_domain::workflows::{
    Fault, Object,
    evaluate::{DEFAULT_ENTRY, GivenState},
    schemas::Shape,
};
use clap::{Args, Subcommand};
use folder::{LoadedProvider, ProviderArgs};
use output::Printer;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{
    AlreadyReported,
    options::merged,
    output::{Output, counted, line, say},
};

#[derive(Args)]
pub struct Workflow {
    #[command(flatten)]
    selection: ProviderArgs,
    #[arg(long, global = true, value_parser = ["human", "json"])]
    format: Option<String>,
    #[command(subcommand)]
    verb: Verb,
}

#[derive(Subcommand)]
enum Verb {
    /// Make a starter provider, with a skill and a test
    Init(create::Init),
    /// Add a graph that is made from a skill, from scripts or from a list of steps
    Import(create::Import),
    /// Check the provider, and show all that is wrong with it
    Validate,
    /// Describe the provider, or the workflow that a skill selects
    #[command(subcommand)]
    Inspect(Inspect),
    /// Print a graph as a Mermaid diagram
    Graph {
        /// The default is the first
        graph: Option<String>,
    },
    /// Name the next step, given what is known
    Evaluate(EvaluateArgs),
    /// Say what to run and read for a step, and under which key to record it
    Route {
        #[command(flatten)]
        question: EvaluateArgs,
        /// The default is the primary route
        route_id: Option<String>,
        #[command(flatten)]
        route_args: RouteArgs,
    },
    /// Run the provider's test files
    Test {
        /// The default is the provider's folder `tests`
        path: Option<PathBuf>,
    },
    /// Write a bundle: just the files that the provider needs, with their digests
    Build {
        #[arg(default_value = "dist/provider")]
        dir: PathBuf,
    },
    /// Start and advance a run: in a file with --state, and else in a session
    Run(runs::Run),
    /// Show the next step of a session's run
    Next(remote::Next),
    /// Store this version of the provider on the service
    Push(remote::Push),
    /// Write a pushed workflow's files to a folder
    Pull { workflow: String, dir: PathBuf },
    /// List your org's workflows, or the runs of one
    List { workflow: Option<String> },
    /// Delete a workflow that you pushed
    Delete { workflow: String },
    /// List the catalog's codes, or locate one's document
    #[command(subcommand)]
    Code(Code),
    /// Locate a resource, or run a context view's materializer
    #[command(subcommand)]
    Resource(Resource),
    /// List or write the JSON Schemas of these formats
    #[command(subcommand)]
    Schema(Schema),
}

#[derive(Subcommand)]
enum Inspect {
    Provider,
    Skill { file: PathBuf },
}

#[derive(Subcommand)]
enum Code {
    List,
    Locate { code: String },
}

#[derive(Subcommand)]
enum Resource {
    Locate {
        id: String,
        #[arg(long)]
        revision: Option<String>,
    },
    /// This executes the provider's command on this machine
    Materialize(materialize::Materialize),
}

#[derive(Subcommand)]
enum Schema {
    List,
    Extract {
        name: String,
        #[arg(long, value_name = "FILE")]
        output: PathBuf,
    },
}

/// A JSON argument may be `@file`.
#[derive(Args)]
struct EvaluationArgs {
    /// The default is the skill's, the run's, or else the first
    graph: Option<String>,
    #[arg(long)]
    entry: Option<String>,
    /// An object, or @file
    #[arg(long, value_name = "JSON")]
    facts: Option<String>,
    /// From state keys to outcomes, or @file
    #[arg(long, value_name = "JSON")]
    outcomes: Option<String>,
    #[arg(long = "authority", value_name = "ID", num_args = 1..)]
    authorities: Vec<String>,
    /// Where commands are to run. The default is here
    #[arg(long, value_name = "DIR")]
    workspace: Option<PathBuf>,
}

#[derive(Args)]
struct EvaluateArgs {
    #[command(flatten)]
    inputs: EvaluationArgs,
    /// A run's file, which the other options overrule
    #[arg(long, value_name = "FILE")]
    state: Option<PathBuf>,
}

#[derive(Args)]
struct RouteArgs {
    /// Refuse if the state is no longer at this revision
    #[arg(long)]
    revision: Option<String>,
    /// What has been read already, or @file
    #[arg(long, value_name = "JSON")]
    resource_receipts: Option<String>,
}

fn json_argument<T: DeserializeOwned>(name: &str, given: Option<&str>) -> Result<Option<T>> {
    let read = |text: &str| {
        let bytes = text.strip_prefix('@').map_or_else(|| Ok(text.into()), |path| folder::read_bytes(path.as_ref()))?;
        let value = serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes));
        value.map_err(|error| anyhow!(Fault::new("argument-invalid", format!("--{name}: {error}"))))
    };
    given.map(read).transpose()
}

/// The inputs of an evaluation, merged from the options, the run's file and the skill.
struct EvaluationInput {
    graph: String,
    entry: String,
    state: GivenState,
    workspace: Option<PathBuf>,
}

impl EvaluationArgs {
    fn over(self, loaded: &LoadedProvider, run: Option<run_file::RunFile>) -> Result<EvaluationInput> {
        let (mut state, [graph, entry, workspace]) = match run {
            Some(run) => (run.state, [Some(run.graph), Some(run.entry), run.workspace]),
            None => Default::default(),
        };
        let [graph, entry] = loaded.choose(self.graph.or(graph), self.entry.or(entry))?;
        state.facts.extend(json_argument::<Object>("facts", self.facts.as_deref())?.unwrap_or_default());
        state.outcomes.extend(json_argument::<Object>("outcomes", self.outcomes.as_deref())?.unwrap_or_default());
        state.authorities.extend(self.authorities);
        let workspace = self.workspace.or(workspace.map(Into::into));
        Ok(EvaluationInput {
            graph: loaded.graph_or_first(graph),
            entry: entry.unwrap_or(DEFAULT_ENTRY.into()),
            state,
            workspace,
        })
    }
}

impl EvaluateArgs {
    fn evaluation_input(self, loaded: &LoadedProvider) -> Result<EvaluationInput> {
        self.inputs.over(loaded, self.state.map(|path| run_file::RunFile::read(&path)?.of(loaded)).transpose()?)
    }
}

impl RouteArgs {
    fn route(&self, loaded: &LoadedProvider, it: &EvaluationInput, route_id: Option<&str>) -> Result<Value> {
        let state = it.state.read()?;
        let receipts = json_argument("resource-receipts", self.resource_receipts.as_deref())?;
        let evaluated = loaded.provider.evaluate(&it.graph, &it.entry, &state)?;
        self.revision.iter().try_for_each(|revision| evaluated.must_be_at(revision))?;
        Ok(evaluated.route(route_id, &loaded.locator(it.workspace.as_deref(), receipts.as_ref())?)?)
    }
}

/// Whether a command line that does not parse is one of `cg workflow --format json`.
pub fn wants_json() -> bool {
    let words = Vec::from_iter(std::env::args_os().skip(1).map(|it| it.to_string_lossy().into_owned())).join("=");
    words.starts_with("workflow=") && words.contains("=--format=json")
}

pub fn refuse_usage(error: &clap::Error) -> std::process::ExitCode {
    Printer { json: true }.failure(&anyhow::anyhow!("{}", error.to_string().trim_start_matches("error: ")));
    std::process::ExitCode::FAILURE
}

impl Workflow {
    pub fn run(self, out: Output) -> Result<()> {
        let printer = Printer { json: out.json || self.format.as_deref() == Some("json") };
        self.verb.run(self.selection, printer).map_err(|error| {
            if error.is::<AlreadyReported>()
                || error.downcast_ref::<std::io::Error>().is_some_and(|it| it.kind() == ErrorKind::BrokenPipe)
            {
                return error;
            }
            printer.failure(&error);
            AlreadyReported.into()
        })
    }
}

impl Verb {
    fn run(self, selection: ProviderArgs, out: Printer) -> Result<()> {
        match self {
            Self::Init(init) => init.run(out),
            Self::Import(import) => import.run(out),
            Self::Validate => inspect(&selection.open()?, json!({ "state": "valid" }), out),
            Self::Inspect(Inspect::Provider) => inspect(&selection.open()?, json!({}), out),
            Self::Inspect(Inspect::Skill { file }) => {
                let loaded = ProviderArgs { skill: Some(file), ..selection }.open()?;
                let [locator, graph, entry] = loaded.binding.clone().unwrap_or_default();
                let provider = merged(loaded.provider.identity(), json!({ "manifest": loaded.manifest() }));
                let reply =
                    json!({ "binding": { "locator": locator, "graph": graph, "entry": entry }, "provider": provider });
                out.message(&reply, &format!("The graph {graph} at the entry {entry}, of {}", loaded.manifest()))
            }
            Self::Graph { graph } => {
                let loaded = selection.open()?;
                let [graph, _] = loaded.choose(graph, None)?;
                let diagram = loaded.provider.graph(&loaded.graph_or_first(graph))?.mermaid();
                out.message(&json!({ "mermaid": diagram }), &diagram)
            }
            Self::Evaluate(question) => {
                let loaded = selection.open()?;
                let EvaluationInput { graph, entry, state, .. } = question.evaluation_input(&loaded)?;
                out.show(&loaded.provider.evaluate(&graph, &entry, &state.read()?)?.evaluation, output::evaluation)
            }
            Self::Route { mut question, route_id, route_args } => {
                // A lone argument that starts with `route:` is the route, since a graph's id cannot have a colon.
                let loaded = selection.open()?;
                let route_id = route_id.or(question.inputs.graph.take_if(|it| it.starts_with("route:")));
                out.show(
                    &route_args.route(&loaded, &question.evaluation_input(&loaded)?, route_id.as_deref())?,
                    output::route,
                )
            }
            Self::Test { path } => test_and_build::test(&selection.open()?, path, out),
            Self::Build { dir } => test_and_build::build(&selection.open()?, &dir, out),
            Self::Run(run) => run.run(&selection, out),
            Self::Next(next) => next.run(out),
            Self::Push(push) => push.run(&selection.open()?, out),
            Self::Pull { workflow, dir } => remote::pull(&workflow, &dir, out),
            Self::List { workflow } => remote::list(workflow.as_deref(), out),
            Self::Delete { workflow } => remote::delete(&workflow, out),
            Self::Code(code) => code.run(&selection.open()?, out),
            Self::Resource(Resource::Materialize(it)) => it.run(&selection.open()?, out),
            Self::Resource(Resource::Locate { id, revision }) => {
                let loaded = selection.open()?;
                out.show(
                    &loaded.locator(None, None)?.resource(materialize::resource(&loaded, &id)?, revision.as_deref()),
                    describe_location,
                )
            }
            Self::Schema(Schema::List) => {
                let names: Vec<_> = Shape::ALL.iter().map(|it| it.as_str()).collect();
                out.message(&json!({ "schemas": names }), &names.join("\n"))
            }
            Self::Schema(Schema::Extract { name, output }) => extract(&name, &output, out),
        }
    }
}

fn describe_location(location: &Value) -> Result<()> {
    say!(
        "{}",
        line(
            location
                .get("filePath")
                .and_then(Value::as_str)
                .unwrap_or("It is a context view; see `cg workflow resource materialize`.")
        )
    )
}

fn inspect(loaded: &LoadedProvider, more: Value, out: Printer) -> Result<()> {
    let graphs = Vec::from_iter(loaded.provider.graphs.iter().map(|it| it.id.as_str())).join(", ");
    let it = &loaded.provider;
    let holds = format!(
        "{} and {}",
        counted(it.actions.len(), "action", "actions"),
        counted(it.resources.len(), "resource", "resources")
    );
    out.message(
        &merged(it.inspect(&loaded.manifest()), more),
        &format!("{} {} is valid, with {holds}. Graphs: {graphs}", it.manifest.id, it.manifest.version),
    )
}

fn extract(name: &str, output: &Path, out: Printer) -> Result<()> {
    let shape = Shape::ALL.iter().find(|it| [it.as_str(), &it.tag()].contains(&name));
    let shape =
        shape.ok_or_else(|| Fault::new("schema-missing", "there is no such schema; see `cg workflow schema list`"))?;
    create::write(output, format!("{:#}\n", shape.schema()).as_bytes())?;
    out.message(&json!({ "name": shape, "output": output.to_string_lossy() }), &format!("Wrote {}.", output.display()))
}

impl Code {
    fn run(self, loaded: &LoadedProvider, out: Printer) -> Result<()> {
        let provider = &loaded.provider;
        let codes = &loaded.provider.codes;
        let Self::Locate { code } = self else {
            let reply = json!({ "provider": provider.manifest.id, "codes": Vec::from_iter(codes.values()) });
            return out.show(&reply, |_| codes.values().try_for_each(|it| say!("{}  {}", it.code, line(&it.summary))));
        };
        let entry =
            codes.get(&code).ok_or_else(|| Fault::new("code-missing", format!("the catalog has no code {code}")))?;
        let locator = loaded.locator(None, None)?;
        let document = entry.document.as_deref().and_then(|it| provider.resources.get(it));
        let location = document.map(|it| locator.resource(it, None));
        out.show(&merged(json!(entry), location.iter().map(|it| ("document", it.clone())).collect()), |_| {
            say!("{}", line(&entry.summary))?;
            location.iter().try_for_each(describe_location)
        })
    }
}
