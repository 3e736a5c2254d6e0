//! The command line. Every command but `serve` is a client of the HTTP API.

mod admin;
mod agents;
mod bundle;
mod coding;
mod connection;
mod console;
mod erase;
mod eval;

mod event;
mod evolution;
mod federation;
mod forget;
mod import;
mod keys;
mod login;
mod memories;
mod network;
mod operations;
mod options;
mod orgs;
mod output;
mod payments;
mod people;
mod policy;
mod provenance;
mod recall;
mod sample;
mod service;
mod sessions;
mod skills;
mod store;
mod tail;
mod transfer;
mod trust;
mod wallet;
mod watches;
mod workflow;

use std::{io::ErrorKind, process::ExitCode};

use anyhow::Result;
use cg_config::Settings;
use cg_domain::evolution::item::ItemId;
use clap::{CommandFactory, Parser, Subcommand};
use connection::connect;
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
    /// Bring in folders of Markdown and text, JSON, CSV, transcripts, other systems' memories, or an export
    Import(import::Import),
    /// Recall what is known about a question
    Recall(recall::PaidRecall),
    /// Print what is known about a question, within a token budget and ready for a prompt
    Pack(recall::Pack),
    /// Show why each claim is or is not recalled
    Explain(recall::Recall),
    /// Show how a fact has changed
    History(recall::History),
    /// Show how two entities are connected
    Relate(recall::Relate),
    /// List memories, or show, share, archive or restore one
    Memories(memories::Memories),
    /// Store a corrected memory and archive the old one
    Edit(store::Edit),
    /// Delete memories for good, by id or by scope, source or date
    Forget(forget::Forget),
    /// Print the whole memories behind hits
    Expand {
        /// Of memories or claims
        #[arg(required = true)]
        ids: Vec<ItemId>,
    },
    /// Say how useful a memory or a claim was
    Feedback(evolution::Feedback),
    /// Link a memory or a claim to its evidence
    Link(evolution::Link),
    /// Show what a memory or a claim rests on
    Evidence { id: ItemId },
    /// List scopes, with what each holds
    Scopes {
        /// Only this scope and those under it
        scope: Option<String>,
    },
    /// Let memory mature now: compact, or dream
    #[command(subcommand)]
    Evolve(evolution::Evolve),
    /// List, review and export skills
    #[command(subcommand)]
    Skills(skills::Skills),
    /// Print specs of the memory tools for a model's API
    Tools(skills::Tools),
    /// Score extraction or recall on your own cases
    #[command(subcommand)]
    Eval(eval::Eval),
    /// Open the web console, signed in
    Console(console::Console),
    /// Try the console on a throwaway instance with sample data
    Demo(console::Console),
    /// Search the memories that other orgs sell
    Offers(payments::Offers),
    /// Buy a memory for your org, with the key in CG_WALLET_KEY, and print it
    Buy(payments::Buy),
    /// List what was bought and sold, or show a receipt
    Purchases(payments::Purchases),
    /// Show or set the address at which your org is paid
    Payout(payments::Payout),
    /// Connect this project's coding tools: Claude Code, Codex and Cursor
    Init(coding::Init),
    /// Check the path from the coding tools to the service, and name the fix
    Doctor(coding::Doctor),
    /// Start, record, fork, end, export, erase and publish sessions
    #[command(subcommand)]
    Session(sessions::Session),
    /// Write, test and run workflows: the next permitted step, from what is known
    Workflow(Box<workflow::Workflow>),
    /// Check a session's bundle or submission, with no service. It proves what was recorded, not that it was true
    Verify(bundle::Verify),
    /// Show, set and try your org's content policy
    #[command(subcommand)]
    Policy(policy::Policy),
    /// Show what an agent's published sessions claim
    Capabilities {
        /// The default is you
        agent: Option<cg_domain::ids::AgentId>,
    },
    /// Save a session's state
    Checkpoint(sessions::Checkpoint),
    /// Print what a session would be resumed with
    Resume(sessions::Which),
    /// Show what changed between two checkpoints
    ContextDiff(sessions::Diff),
    /// Write the .contextgraph directory
    #[command(subcommand)]
    Memdir(sessions::Memdir),
    /// Take a coding tool's event from standard input. Always exits 0
    Hook {
        /// The tool's name, for events in the generic form
        #[arg(long)]
        tool: Option<String>,
    },
    /// Serve MCP on standard input and output
    Mcp,
    /// Create, list and end watches, or with --follow print events as they come
    Watch(watches::Watch),
    /// Show what your watches have found
    Notifications(watches::Notifications),
    /// Add an agent, org, entity or topic to your feed
    Follow(network::Follow),
    /// End a subscription
    Unfollow { id: cg_domain::ids::SubscriptionId },
    /// List what you follow
    Following,
    /// List who follows you
    Followers,
    /// Show the latest memories from what you follow
    Feed(network::Feed),
    /// Find agents by their profiles
    Discover(network::Discover),
    /// Show the sentinels' health and verdicts
    #[command(subcommand)]
    Sentinel(trust::Sentinel),
    /// Count your org's claims, open reviews and jobs
    Summary,
    /// List, show and review claims
    #[command(subcommand)]
    Claims(memories::Claims),
    /// Register, list, suspend and delete agents, and set your defaults
    #[command(subcommand)]
    Agents(agents::Agents),
    /// Make, list, rotate and revoke your agent's keys
    #[command(subcommand)]
    Keys(keys::Keys),
    /// Invite and list your org's people, and change their roles
    #[command(subcommand)]
    People(people::People),
    /// Show your org's quotas and holdings, or change its settings
    Org(orgs::Org),
    /// Show what each key did on each day
    Usage(orgs::Usage),
    /// Write your org's data as JSON Lines: all of it for an owner, and else what you may read
    Export(transfer::Export),
    /// Save the whole local installation, with its keys, in one file
    Backup(transfer::Backup),
    /// Bring back a local installation from a backup
    Restore(transfer::Restore),
    /// Create, list, limit, suspend and erase orgs. On a hosted service it needs CG_ADMIN_KEY
    #[command(subcommand)]
    Admin(admin::Admin),
    /// Share published memories with other instances
    #[command(subcommand)]
    Federation(federation::Federation),
    /// List jobs, show one, or replay dead letters
    Jobs(operations::Jobs),
    /// Show the latest entries of the audit trail
    Audit(operations::Audit),
    /// Log in to a service, or out of it
    #[command(subcommand)]
    Auth(login::Auth),
    /// Run the service in the foreground
    Serve,
    /// Start the local service in the background, unless it is running
    Start {
        /// Print its address with its owner's key and its admin key, as JSON
        #[arg(long)]
        keys: bool,
    },
    /// Show whether the service is running, and how it recalls
    Status,
    /// Rebuild the Meilisearch index. On a hosted service it needs CG_ADMIN_KEY
    Reindex,
    /// Stop the local service
    Stop,
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Print the OpenAPI document
    Openapi,
}

/// A failure that its command has printed in a form of its own.
#[derive(Debug)]
struct Reported;

impl std::fmt::Display for Reported {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str("it failed")
    }
}

impl std::error::Error for Reported {}

pub fn main() -> ExitCode {
    let Cli { json, command } = match Cli::try_parse() {
        Ok(cli) => cli,
        // A coding tool takes exit code 2 for a refusal.
        Err(error) if error.use_stderr() && std::env::args_os().nth(1).is_some_and(|it| it == "hook") => {
            Cli { json: false, command: Command::Hook { tool: None } }
        }
        Err(error) if error.use_stderr() && workflow::wants_json() => return workflow::refuse_usage(&error),
        Err(error) => error.exit(),
    };
    // The service has its log for this, and a coding tool's hook must stay quiet.
    if !matches!(command, Command::Serve | Command::Hook { .. } | Command::Completions { .. }) {
        cg_config::unknown_variables().iter().for_each(|warning| output::note(&format!("warning: {warning}")));
    }
    crate::client::erasures::observe(crate::coding::copies::drop_if_stale);
    match run(command, Output { json }) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if error.is::<Reported>() => ExitCode::FAILURE,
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

fn run(command: Command, out: Output) -> Result<()> {
    match command {
        Command::Store(store) => store.run(out),
        Command::Recall(recall) => recall.run(out),
        Command::Pack(pack) => pack.run(out),
        Command::Explain(recall) => recall.explain(out),
        Command::History(history) => history.run(out),
        Command::Relate(relate) => relate.run(out),
        Command::Memories(memories) => memories.run(out),
        Command::Edit(edit) => edit.run(out),
        Command::Forget(forget) => forget.run(out),
        Command::Expand { ids } => evolution::expand(&ids, out),
        Command::Feedback(feedback) => feedback.run(out),
        Command::Link(link) => link.run(out),
        Command::Evidence { id } => evolution::evidence(id, out),
        Command::Scopes { scope } => evolution::scopes(scope, out),
        Command::Evolve(evolve) => evolve.run(out),
        Command::Skills(skills) => skills.run(out),
        Command::Tools(tools) => tools.run(),
        Command::Eval(eval) => eval.run(out),
        Command::Console(console) => console.open(&connect()?, out),
        Command::Demo(console) => console.demo(out),
        Command::Offers(offers) => offers.run(out),
        Command::Buy(buy) => buy.run(out),
        Command::Purchases(purchases) => purchases.run(out),
        Command::Payout(payout) => payout.run(out),
        Command::Init(init) => init.run(out),
        Command::Doctor(doctor) => doctor.run(out),
        Command::Session(session) => session.run(out),
        Command::Workflow(workflow) => workflow.run(out),
        Command::Verify(verify) => verify.run(),
        Command::Policy(policy) => policy.run(out),
        Command::Capabilities { agent } => provenance::capabilities(agent, out),
        Command::Checkpoint(checkpoint) => checkpoint.run(out),
        Command::Resume(which) => sessions::resume(&which, out),
        Command::ContextDiff(diff) => diff.run(out),
        Command::Memdir(memdir) => memdir.run(out),
        Command::Hook { tool } => {
            crate::coding::hook::run(tool);
            Ok(())
        }
        Command::Mcp => crate::coding::relay::run(),
        Command::Watch(watch) => watch.run(out),
        Command::Notifications(notifications) => notifications.run(out),
        Command::Follow(follow) => follow.run(out),
        Command::Unfollow { id } => network::unfollow(id, out),
        Command::Following => network::following(out),
        Command::Followers => network::followers(out),
        Command::Feed(feed) => feed.run(out),
        Command::Discover(discover) => discover.run(out),
        Command::Sentinel(sentinel) => sentinel.run(out),
        Command::Summary => trust::summary(out),
        Command::Keys(keys) => keys.run(out),
        Command::Claims(claims) => claims.run(out),
        Command::Agents(agents) => agents.run(out),
        Command::Org(org) => org.run(out),
        Command::People(people) => people.run(out),
        Command::Usage(usage) => usage.run(
            &connect()?,
            "/v1/usage",
            serde_json::json!({}),
            |it| format!("{} {}", it.key_name, it.key_id),
            out,
        ),
        Command::Export(export) => export.run(out),
        Command::Import(import) => import.run(out),
        Command::Backup(backup) => backup.run(out),
        Command::Restore(restore) => restore.run(out),
        Command::Admin(admin) => admin.run(out),
        Command::Federation(federation) => federation.run(out),
        Command::Jobs(jobs) => jobs.run(out),
        Command::Audit(audit) => audit.run(out),
        Command::Auth(auth) => auth.run(out),
        Command::Serve => crate::serve::serve(Settings::load()?),
        Command::Start { keys } => service::start(keys, out),
        Command::Status => service::status(out),
        Command::Reindex => service::reindex(out),
        Command::Stop => service::stop(out),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "cg", &mut script);
            say!("{}", String::from_utf8(script)?.trim_end())
        }
        Command::Openapi => say!("{}", crate::server::openapi().to_pretty_json()?),
    }
}
