//! `cg users`.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use cg_domain::core::user::UserId;
use clap::{ArgGroup, Args, Subcommand};
use serde_json::Value;

use super::{
    connection::connect,
    imports::read_cases,
    options::{CursorPaging, TextArgs, confirm},
    orgs::export::{Export, TRANSFER_TIMEOUT},
    output::{Output, counted, day, facts, line, note, plain, say},
};
use crate::{
    client,
    wire::{
        ASSIGN_USERS, AssignRequest, Assigned, ERASE_USER, EXPORT_USER, EraseUserRequest, ErasedUser, GET_USER_PROFILE,
        LIST_USERS, MessagesRequest, STORE_MESSAGES, StoredMessages, User, UserParams, UserProfile, UserProfileParams,
    },
};

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Users {
    /// Only those whose ids start with this
    #[arg(long)]
    prefix: Option<String>,
    #[command(flatten)]
    paging: CursorPaging,
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// Store the new messages of a conversation of --user, from a JSON list of chat messages
    Messages(Messages),
    /// Print the current standing facts of --user
    Profile {
        /// The most tokens to use
        #[arg(short = 'b', long, visible_alias = "budget")]
        token_budget: Option<u32>,
    },
    /// Write all that is held about --user, as JSON Lines
    Export(Export),
    /// Erase all that is held about --user, whoever stored it
    Erase(Erase),
    /// Give memories that have no user their users
    Assign(Assign),
}

impl Users {
    pub fn run(self, out: Output) -> Result<()> {
        match self.action {
            None => list(UserParams { prefix: self.prefix }, &self.paging, out),
            Some(Action::Messages(messages)) => user().and_then(|_| messages.run(out)),
            Some(Action::Profile { token_budget }) => user().and_then(|_| profile(token_budget, out)),
            Some(Action::Export(export)) => user().and_then(|_| export.download(EXPORT_USER, out)),
            Some(Action::Erase(erase)) => erase.run(user()?, out),
            Some(Action::Assign(assign)) => assign.run(out),
        }
    }
}

fn user() -> Result<&'static UserId> {
    client::users().id().context("name the user with --user")
}

fn list(params: UserParams, paging: &CursorPaging, out: Output) -> Result<()> {
    let reply = connect()?.call(LIST_USERS).query(&(params, paging.params())).send()?;
    out.list(&reply, "No users.", |user: User| {
        let memories = counted(user.memory_count as usize, "memory", "memories");
        let sessions = counted(user.session_count as usize, "session", "sessions");
        let active = user.last_active_at.map(day).unwrap_or_default();
        say!("{}  {}", line(&user.user_id), facts(&[&memories, &sessions, &active]))
    })
}

fn profile(token_budget: Option<u32>, out: Output) -> Result<()> {
    let params = UserProfileParams { token_budget: token_budget.map(Into::into), scope: None };
    out.show(&connect()?.call(GET_USER_PROFILE).query(&params).send()?, |profile: UserProfile| {
        if profile.omitted_fact_count > 0 {
            note(&format!("{} did not fit.", counted(profile.omitted_fact_count, "fact", "facts")));
        } else if profile.facts.is_empty() {
            note("No standing fact is known about this user.");
        }
        if profile.text.is_empty() { Ok(()) } else { say!("{}", plain(&profile.text)) }
    })
}

#[derive(Args)]
struct Messages {
    #[command(flatten)]
    input: TextArgs,
    /// Your application's id for the conversation
    #[arg(long, value_name = "ID")]
    conversation: Option<String>,
}

impl Messages {
    fn run(self, out: Output) -> Result<()> {
        let given: Value = serde_json::from_str(&self.input.read()?).context("the messages are not JSON")?;
        let messages =
            given.get("messages").unwrap_or(&given).as_array().context("expected a list of messages")?.clone();
        let request = MessagesRequest { messages, conversation_id: self.conversation, ..MessagesRequest::default() };
        out.show(&connect()?.call(STORE_MESSAGES).json(&request).send()?, |stored: StoredMessages| {
            let new = counted(stored.memory_ids.len(), "new message", "new messages");
            say!("Stored {new}; {} had been sent before.", stored.known)?;
            if stored.skipped_messages + stored.skipped_parts > 0 {
                let messages = counted(stored.skipped_messages, "message", "messages");
                let parts = counted(stored.skipped_parts, "part", "parts");
                say!("Skipped {messages} and {parts}, in which the user and the assistant said nothing.")?;
            }
            Ok(())
        })
    }
}

#[derive(Args)]
struct Erase {
    /// Count what would be erased, and erase nothing
    #[arg(long)]
    dry_run: bool,
    /// Do not ask
    #[arg(long)]
    yes: bool,
}

impl Erase {
    fn run(self, user: &UserId, out: Output) -> Result<()> {
        confirm(self.yes || self.dry_run, "all that is held about this user", user.as_str())?;
        let request = EraseUserRequest { user_id: None, dry_run: Some(self.dry_run) };
        let reply = connect()?.call(ERASE_USER).json(&request).timeout(TRANSFER_TIMEOUT).send()?;
        out.show(&reply, |erased: ErasedUser| {
            say!("{} {}.", if self.dry_run { "Would erase" } else { "Erased" }, erased.in_words())
        })
    }
}

#[derive(Args)]
#[command(group(ArgGroup::new("from").required(true).args(["from_metadata", "scopes"])))]
struct Assign {
    /// Each memory's user is its `metadata.user_id`
    #[arg(long)]
    from_metadata: bool,
    /// A CSV or JSON table with the columns `scope` and `user_id`
    #[arg(long, value_name = "FILE")]
    scopes: Option<PathBuf>,
    /// Count what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
}

impl Assign {
    fn run(self, out: Output) -> Result<()> {
        let scopes = self.scopes.as_deref().map(read_scopes).transpose()?;
        let request = AssignRequest { from_metadata: Some(self.from_metadata), scopes, dry_run: Some(self.dry_run) };
        let reply = connect()?.call(ASSIGN_USERS).json(&request).timeout(TRANSFER_TIMEOUT).send()?;
        out.show(&reply, |assigned: Assigned| {
            let memories = |count| counted(count, "memory", "memories");
            let verb = if self.dry_run { "Would give" } else { "Gave" };
            say!("{verb} {} to {}.", memories(assigned.memories), counted(assigned.users, "user", "users"))?;
            let left = [
                (assigned.unmatched, "nothing names a user"),
                (assigned.invalid_ids, "the id is blank or too long"),
                (assigned.open_to_other_orgs, "another org has access; make it `org` or `private`, and run this again"),
            ];
            let mut left = left.into_iter().filter(|(count, _)| *count > 0);
            left.try_for_each(|(count, why)| say!("Left {} with no user: {why}.", memories(count)))
        })
    }
}

fn read_scopes(path: &Path) -> Result<BTreeMap<String, String>> {
    let mut scopes = BTreeMap::new();
    for (number, row) in read_cases(path, &["scope"])? {
        let cell = |name| row.get(name).map(|it: &Value| it.as_str().map_or_else(|| it.to_string(), String::from));
        let Some((scope, user)) =
            cell("scope").zip(cell("user_id")).filter(|_| row.get("user_id") != Some(&Value::Null))
        else {
            bail!("{}:{number}: a row needs `scope` and `user_id`", path.display())
        };
        let is_new = scopes.insert(scope, user.clone()).is_none_or(|other| other == user);
        ensure!(is_new, "{}:{number}: an earlier row gives this scope another user", path.display());
    }
    Ok(scopes)
}
