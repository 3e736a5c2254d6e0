//! The command line. `commands` lists the commands, and each feature's folder runs its own.
//!
//! Most commands call the HTTP API through `client`. Some work on this machine alone, such as `serve`, `stop`,
//! `backup`, `verify` and most of `workflow`.

mod commands;
mod connection;
mod evolution;
mod federation;
mod help;
mod identity;
mod imports;
mod live;
mod memories;
mod node;
mod options;
mod orgs;
mod output;
mod payments;
mod recall;
mod sessions;
mod trust;
mod users;
mod workflows;

use std::{io::ErrorKind, process::ExitCode};

use cg_domain::core::user::{UserId, Users};
use clap::Parser;
use commands::Command;
use output::Output;

/// Shared memory for AI agents that a team can trust.
///
/// With no login, commands use a local service, and start it if need be.
#[derive(Parser)]
#[command(name = "cg", version, max_term_width = 110)]
struct Cli {
    /// Print the service's reply as JSON
    #[arg(long, global = true, display_order = 100)]
    json: bool,
    /// Act for this end user of your application
    #[arg(long, global = true, display_order = 101, value_name = "ID", value_parser = |id: &str| UserId::parse("user", id))]
    user: Option<UserId>,
    /// Read every end user's memories. It needs the scope `manage`, and is audited
    #[arg(long, global = true, display_order = 102, conflicts_with = "user")]
    all_users: bool,
    #[command(subcommand)]
    command: Command,
}

/// An error that the command has already printed in its own format.
#[derive(Debug)]
struct AlreadyReported;

impl std::fmt::Display for AlreadyReported {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str("it failed")
    }
}

impl std::error::Error for AlreadyReported {}

pub fn main() -> ExitCode {
    let Cli { json, user, all_users, command } = match Cli::try_parse() {
        Ok(cli) => cli,
        // Coding tools read exit code 2 from a hook as "block this action".
        Err(error) if error.use_stderr() && std::env::args_os().nth(1).is_some_and(|it| it == "hook") => {
            Cli { json: false, user: None, all_users: false, command: Command::Hook { tool: None } }
        }
        Err(error) if error.use_stderr() && workflows::wants_json() => return workflows::refuse_usage(&error),
        Err(error) => help::exit(error),
    };
    // `serve` logs these warnings itself, and hooks and completion scripts must print nothing extra.
    if !matches!(command, Command::Serve | Command::Hook { .. } | Command::Completions { .. }) {
        cg_config::unknown_variables().iter().for_each(|warning| output::note(&format!("warning: {warning}")));
    }
    crate::client::act_for(if all_users { Users::All } else { user.into() });
    crate::client::erasures::observe(crate::coding::copies::drop_if_stale);
    match commands::run(command, Output { json }) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if error.is::<AlreadyReported>() => ExitCode::FAILURE,
        // As in `cg memories | head`.
        Err(error) if error.downcast_ref::<std::io::Error>().is_some_and(|it| it.kind() == ErrorKind::BrokenPipe) => {
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!(
                "{} {}",
                ::console::style("error:").red().bold().for_stderr(),
                output::line(&format!("{error:#}"))
            );
            ExitCode::FAILURE
        }
    }
}
