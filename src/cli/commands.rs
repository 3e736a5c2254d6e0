//! Every command, and the module that runs it.

use anyhow::{Result, ensure};
use cg_config::Settings;
use cg_domain::memories::item::ItemId;
use clap::{CommandFactory, Subcommand};

use super::{
    Cli,
    connection::connect,
    evolution, federation, identity, imports, live, memories, node, orgs,
    output::{Output, say},
    payments, recall, sessions, trust, users, workflows,
};
use crate::{client, server::mcp::ToolSet};

#[derive(Subcommand)]
pub enum Command {
    /// Store a memory
    Store(memories::store::Store),
    /// Bring in documents, notes, tables, chats, commits, other systems' memories, or an export
    Import(imports::Import),
    /// List what you have imported, from where and when
    Sources(imports::sources::Sources),
    #[command(hide = true)]
    ConvertDocuments,
    /// Recall what is known about a question
    Recall(recall::search::PaidRecall),
    /// Print what is known about a question, within a token budget and ready for a prompt
    Pack(recall::pack::Pack),
    /// Show why each claim is or is not recalled
    Explain(recall::search::Recall),
    /// Show how a fact has changed
    History(memories::history::History),
    /// Show how two entities are connected
    Relate(recall::relate::Relate),
    /// List memories, or show, share, archive or restore one
    Memories(memories::manage::Memories),
    /// Store a corrected memory and archive the old one
    Edit(memories::store::Edit),
    /// Delete memories for good, by id or by scope, source or date
    Forget(memories::forget::Forget),
    /// List your application's end users, store their conversations, or show, export or erase one
    Users(users::Users),
    /// Print the whole memories behind hits
    Expand {
        /// Of memories or claims
        #[arg(required = true)]
        ids: Vec<ItemId>,
    },
    /// Say how useful a memory or a claim was
    Feedback(evolution::evidence::Feedback),
    /// Link a memory or a claim to its evidence
    Link(evolution::evidence::Link),
    /// Show what a memory or a claim rests on
    Evidence { id: ItemId },
    /// List scopes, with what each holds
    Scopes {
        /// Only this scope and those under it
        scope: Option<String>,
    },
    /// Let memory mature now: compact, or dream
    #[command(subcommand)]
    Evolve(evolution::evolve::Evolve),
    /// List, review and export skills
    #[command(subcommand)]
    Skills(evolution::skills::Skills),
    /// Print specs of the memory tools for a model's API
    Tools(evolution::skills::Tools),
    /// Score extraction or recall on your own cases
    #[command(subcommand)]
    Eval(recall::eval::Eval),
    /// Open the web console, signed in
    Console(identity::console::Console),
    /// Try the console on a throwaway instance with sample data
    Demo(identity::console::Console),
    /// Search the memories that other orgs sell
    Offers(payments::trade::Offers),
    /// Buy a memory for your org, with the key in CG_WALLET_KEY, and print it
    Buy(payments::trade::Buy),
    /// List what was bought and sold, or show a receipt
    Purchases(payments::trade::Purchases),
    /// Show or set the address at which your org is paid
    Payout(payments::trade::Payout),
    /// Connect this project's coding tools: Claude Code, Codex and Cursor
    Init(sessions::coding_tools::Init),
    /// Check the path from the coding tools to the service, and name the fix
    Doctor(sessions::coding_tools::Doctor),
    /// Start, record, fork, end, export, erase and publish sessions
    #[command(subcommand)]
    Session(sessions::manage::Session),
    /// Write, test and run workflows: the next permitted step, from what is known
    Workflow(Box<workflows::Workflow>),
    /// Check a session's bundle or submission, with no service. It proves what was recorded, not that it was true
    Verify(sessions::bundle::Verify),
    /// Show, set and try your org's content policy
    #[command(subcommand)]
    Policy(orgs::content_policy::Policy),
    /// Show what an agent's published sessions claim
    Capabilities {
        /// The default is you
        agent: Option<cg_domain::core::ids::AgentId>,
    },
    /// Save a session's state
    Checkpoint(sessions::checkpoints::Checkpoint),
    /// Print what a session would be resumed with
    Resume(sessions::selection::SessionArg),
    /// Show what changed between two checkpoints
    ContextDiff(sessions::checkpoints::Diff),
    /// Write the .contextgraph directory
    #[command(subcommand)]
    Memdir(sessions::checkpoints::Memdir),
    /// Take a coding tool's event from standard input. Always exits 0
    Hook {
        /// claude, codex, gemini, opencode or cursor, or any name for events in the generic form
        #[arg(long)]
        tool: Option<String>,
    },
    /// Serve MCP on standard input and output
    Mcp {
        /// Also list these sets of tools. Every tool can be called, listed or not
        #[arg(long, env = "CG_MCP_TOOLS", value_delimiter = ',', value_name = "SETS", ignore_case = true, value_parser = super::options::named(ToolSet::ALL, ToolSet::as_str))]
        tools: Vec<ToolSet>,
    },
    /// Create, list and end watches, or with --follow print events as they come
    Watch(live::watches::Watch),
    /// Show what your watches have found
    Notifications(live::watches::Notifications),
    /// Add an agent, org, entity or topic to your feed
    Follow(live::follows::Follow),
    /// End a subscription
    Unfollow { id: cg_domain::core::ids::SubscriptionId },
    /// List what you follow
    Following,
    /// List who follows you
    Followers,
    /// Show the latest memories from what you follow
    Feed(live::follows::Feed),
    /// Find agents by their profiles
    Discover(trust::discover::Discover),
    /// Show the sentinels' health and verdicts
    #[command(subcommand)]
    Sentinel(trust::review::Sentinel),
    /// Count your org's claims, open reviews and jobs
    Summary,
    /// List, show and review claims
    #[command(subcommand)]
    Claims(memories::claims::Claims),
    /// Register, list, suspend and delete agents, and set your defaults
    #[command(subcommand)]
    Agents(identity::agents::Agents),
    /// Make, list, rotate and revoke your agent's keys
    #[command(subcommand)]
    Keys(identity::keys::Keys),
    /// Invite and list your org's people, and change their roles
    #[command(subcommand)]
    People(identity::people::People),
    /// Show your org's quotas and holdings, or change its settings
    Org(orgs::settings::Org),
    /// Show what each key did on each day
    Usage(orgs::usage::Usage),
    /// Write your org's data as JSON Lines: all of it for an owner, and else what you may read
    Export(orgs::export::Export),
    /// Save the whole local installation, with its keys, in one file
    Backup(node::backup::Backup),
    /// Bring back a local installation from a backup
    Restore(node::backup::Restore),
    /// Create, list, limit, suspend and erase orgs. On a hosted service it needs CG_ADMIN_KEY
    #[command(subcommand)]
    Admin(orgs::admin::Admin),
    /// Share published memories with other instances
    #[command(subcommand)]
    Federation(federation::Federation),
    /// List jobs, show one, or replay dead letters
    Jobs(node::jobs::Jobs),
    /// Show the latest entries of the audit trail
    Audit(orgs::audit::Audit),
    /// Log in to a service, or out of it
    #[command(subcommand)]
    Auth(identity::auth::Auth),
    /// Run the service in the foreground
    Serve,
    /// Start the local service in the background, unless it is running
    Start {
        /// Print its address with its owner's key and its admin key, as JSON
        #[arg(long)]
        keys: bool,
    },
    /// Show whether the service is running, and how it recalls
    Status {
        /// Only ask whether the node at CG_HOST and CG_PORT is ready, and exit with 1 if not
        #[arg(long)]
        probe: bool,
    },
    /// Rebuild the Meilisearch index. On a hosted service it needs CG_ADMIN_KEY
    Reindex,
    /// Stop the local service
    Stop,
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Print the OpenAPI document
    Openapi,
}

pub fn run(command: Command, out: Output) -> Result<()> {
    // A hook may queue its events, and another hook then sends them.
    let is_for_coding_tools = matches!(command, Command::Hook { .. } | Command::Init(_));
    ensure!(!is_for_coding_tools || client::users().id().is_none(), "a coding tool's hooks cannot act for an end user");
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
        Command::Users(users) => users.run(out),
        Command::Expand { ids } => evolution::browse::expand(&ids, out),
        Command::Feedback(feedback) => feedback.run(out),
        Command::Link(link) => link.run(out),
        Command::Evidence { id } => evolution::evidence::evidence(id, out),
        Command::Scopes { scope } => evolution::browse::scopes(scope, out),
        Command::Evolve(evolve) => evolve.run(out),
        Command::Skills(skills) => skills.run(out),
        Command::Tools(tools) => tools.run(),
        Command::Eval(eval) => eval.run(out),
        Command::Console(console) => console.open(&connect()?, out),
        Command::Demo(console) => node::demo::run(&console, out),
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
        Command::Capabilities { agent } => sessions::provenance::capabilities(agent, out),
        Command::Checkpoint(checkpoint) => checkpoint.run(out),
        Command::Resume(session) => sessions::checkpoints::resume(&session, out),
        Command::ContextDiff(diff) => diff.run(out),
        Command::Memdir(memdir) => memdir.run(out),
        Command::Hook { tool } => {
            crate::coding::hook::run(tool);
            Ok(())
        }
        Command::Mcp { tools } => crate::coding::relay::run(tools),
        Command::Watch(watch) => watch.run(out),
        Command::Notifications(notifications) => notifications.run(out),
        Command::Follow(follow) => follow.run(out),
        Command::Unfollow { id } => live::follows::unfollow(id, out),
        Command::Following => live::follows::following(out),
        Command::Followers => live::follows::followers(out),
        Command::Feed(feed) => feed.run(out),
        Command::Discover(discover) => discover.run(out),
        Command::Sentinel(sentinel) => sentinel.run(out),
        Command::Summary => trust::review::summary(out),
        Command::Keys(keys) => keys.run(out),
        Command::Claims(claims) => claims.run(out),
        Command::Agents(agents) => agents.run(out),
        Command::Org(org) => org.run(out),
        Command::People(people) => people.run(out),
        Command::Usage(usage) => usage.of_own_org(out),
        Command::Export(export) => export.run(out),
        Command::Import(import) => import.run(out),
        Command::Sources(sources) => sources.run(out),
        Command::ConvertDocuments => imports::converter::serve(),
        Command::Backup(backup) => backup.run(out),
        Command::Restore(restore) => restore.run(out),
        Command::Admin(admin) => admin.run(out),
        Command::Federation(federation) => federation.run(out),
        Command::Jobs(jobs) => jobs.run(out),
        Command::Audit(audit) => audit.run(out),
        Command::Auth(auth) => auth.run(out),
        Command::Serve => crate::serve::serve(Settings::load()?),
        Command::Start { keys } => node::service::start(keys, out),
        Command::Status { probe: true } => node::service::probe(),
        Command::Status { probe: false } => node::service::status(out),
        Command::Reindex => recall::reindex::reindex(out),
        Command::Stop => node::service::stop(out),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "cg", &mut script);
            say!("{}", String::from_utf8(script)?.trim_end())
        }
        Command::Openapi => say!("{}", crate::server::openapi().to_pretty_json()?),
    }
}
