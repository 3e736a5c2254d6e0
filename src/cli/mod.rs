//! The command line. Every command but `serve` is a client of the HTTP API.

mod agents;
mod client;
mod login;
mod memories;
mod operations;
mod options;
mod output;
mod recall;
mod service;
mod store;

use std::{io::ErrorKind, process::ExitCode};

use anyhow::Result;
use cg_config::Settings;
use clap::{CommandFactory, Parser, Subcommand};
use output::{Output, say};

/// Shared memory for AI agents that a team can trust.
///
/// With no login, commands use a local service, and start it if need be.
#[derive(Parser)]
#[command(name = "cg", version, max_term_width = 110)]
struct Cli {
    /// Print the service's reply as JSON
    #[arg(long, global = true, display_order = 100)]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Store a memory
    Store(store::Store),
    /// Recall what is known about a question
    Recall(recall::Recall),
    /// Print what is known about a question, within a token budget and ready for a prompt
    Pack(recall::Pack),
    /// Show why each claim is or is not recalled
    Explain(recall::Recall),
    /// Show how two entities are connected
    Relate(recall::Relate),
    /// List memories, or show, share, archive or restore one
    Memories(memories::Memories),
    /// Store a corrected memory and archive the old one
    Edit(store::Edit),
    /// Delete memories for good, by id or by scope, source or date
    Forget(store::Forget),
    /// List and show claims
    #[command(subcommand)]
    Claims(memories::Claims),
    /// Register and list agents, and set your defaults
    #[command(subcommand)]
    Agents(agents::Agents),
    /// Show or change your org's settings
    Org(agents::Org),
    /// List jobs, or show one
    Jobs(operations::Jobs),
    /// Show the latest entries of the audit trail
    Audit(operations::Audit),
    /// Log in to a service, or out of it
    #[command(subcommand)]
    Auth(login::Auth),
    /// Run the service in the foreground
    Serve,
    /// Show whether the service is running, and how it recalls
    Status,
    /// Stop the local service
    Stop,
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Print the OpenAPI document
    Openapi,
}

pub fn main() -> ExitCode {
    let Cli { json, command } = Cli::parse();
    match run(command, Output { json }) {
        Ok(()) => ExitCode::SUCCESS,
        // As in `cg memories | head`.
        Err(error) if error.downcast_ref::<std::io::Error>().is_some_and(|it| it.kind() == ErrorKind::BrokenPipe) => {
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("{} {}", console::style("error:").red().bold().for_stderr(), output::line(&format!("{error:#}")));
            ExitCode::FAILURE
        }
    }
}

fn run(command: Command, out: Output) -> Result<()> {
    match command {
        Command::Store(store) => store.run(out),
        Command::Recall(recall) => recall.run(out),
        Command::Pack(pack) => pack.run(out),
        Command::Explain(recall) => recall.explain(out),
        Command::Relate(relate) => relate.run(out),
        Command::Memories(memories) => memories.run(out),
        Command::Edit(edit) => edit.run(out),
        Command::Forget(forget) => forget.run(out),
        Command::Claims(claims) => claims.run(out),
        Command::Agents(agents) => agents.run(out),
        Command::Org(org) => org.run(out),
        Command::Jobs(jobs) => jobs.run(out),
        Command::Audit(audit) => audit.run(out),
        Command::Auth(auth) => auth.run(out),
        Command::Serve => crate::runtime::serve(Settings::load()?),
        Command::Status => service::status(out),
        Command::Stop => service::stop(out),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "cg", &mut script);
            say!("{}", String::from_utf8(script)?.trim_end())
        }
        Command::Openapi => say!("{}", crate::api::openapi().to_pretty_json()?),
    }
}
