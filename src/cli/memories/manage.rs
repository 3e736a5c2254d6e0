//! `cg memories`.

use anyhow::Result;
use cg_domain::{
    access::{CurationStatus, policy::Visibility},
    core::ids::MemoryId,
    memories::ValidationStatus,
};
use clap::{Args, Subcommand};

use super::selection::Selection;
use crate::{
    cli::{
        connection::connect,
        options::{Access, CursorPaging, OriginArgs, PolicyArgs, ReadScopeArgs},
        output::{Output, day, facts, fields, moment, plain, preview, say},
    },
    wire::{
        AccessRequest, BulkRequest, CurationRequest, Flag, GET_MEMORY, LIST_MEMORIES, Memory, MemoryParams,
        UPDATE_MEMORY_ACCESS, UPDATE_MEMORY_CURATION,
    },
};

pub const LOCKED: &str = "(locked until it is paid for)";

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Memories {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    list: List,
}

#[derive(Args)]
struct List {
    #[command(flatten)]
    read_scope: ReadScopeArgs,
    #[command(flatten)]
    origin: OriginArgs,
    /// Also hidden, archived and expired memories
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    paging: CursorPaging,
}

#[derive(Subcommand)]
enum Action {
    /// List memories, last updated first. This is the default
    List(List),
    /// Show a memory in full
    Show { id: MemoryId },
    /// Change the readers and the price of a memory, or of all that match
    Access {
        #[command(flatten)]
        selection: Selection,
        #[command(flatten)]
        policy: PolicyArgs,
        /// What buyers are told of it, and all that they can find it by
        #[arg(long)]
        description: Option<String>,
    },
    /// Take a memory, or all that match, out of recall because it is out of date
    Archive(Curation),
    /// Take a memory, or all that match, out of recall because it should not be seen
    Hide(Curation),
    /// Bring back an archived or hidden memory
    Restore {
        id: MemoryId,
        /// Why, for the memory's record
        #[arg(long)]
        reason: Option<String>,
    },
}

#[derive(Args)]
struct Curation {
    #[command(flatten)]
    selection: Selection,
    /// Why, for the memory's record
    #[arg(long)]
    reason: Option<String>,
}

impl Memories {
    pub fn run(self, out: Output) -> Result<()> {
        let client = connect()?;
        let curate = |id, request: CurationRequest| {
            out.show(&client.call(UPDATE_MEMORY_CURATION).id(id).json(&request).send()?, describe_briefly)
        };
        let withdraw = |Curation { selection, reason }, curation_status| {
            let request = CurationRequest { curation_status, reason };
            match selection.id {
                Some(id) => curate(id, request),
                None => {
                    selection.change_all(&client, &BulkRequest { curation: Some(request), ..Default::default() }, out)
                }
            }
        };
        match self.action.unwrap_or(Action::List(self.list)) {
            Action::List(List { read_scope, origin, all, paging }) => {
                let filter = MemoryParams { include_inactive: Some(Flag(all)), ..origin.params(&client)? };
                let params = (filter, read_scope.params(), paging.params());
                out.list(&client.call(LIST_MEMORIES).query(&params).send()?, "No memories.", describe_briefly)
            }
            Action::Show { id } => out.show(&client.call(GET_MEMORY).id(id).send()?, describe),
            Action::Access { selection, policy, description } => {
                let Access { visibility, access_list, price } = policy.parse()?;
                let request = AccessRequest { visibility, access_list, price, description };
                match selection.id {
                    Some(id) => {
                        out.show(&client.call(UPDATE_MEMORY_ACCESS).id(id).json(&request).send()?, describe_briefly)
                    }
                    None => {
                        selection.change_all(&client, &BulkRequest { access: Some(request), ..Default::default() }, out)
                    }
                }
            }
            Action::Archive(curation) => withdraw(curation, CurationStatus::Archived),
            Action::Hide(curation) => withdraw(curation, CurationStatus::Hidden),
            Action::Restore { id, reason } => {
                curate(id, CurationRequest { curation_status: CurationStatus::Active, reason })
            }
        }
    }
}

pub fn audience(visibility: Visibility, access_list: &[String], price: f64) -> String {
    let with = if access_list.is_empty() { String::new() } else { format!(" with {}", access_list.join(", ")) };
    let price = if price > 0.0 { format!(", priced at {price}") } else { String::new() };
    format!("{visibility}{with}{price}")
}

/// Why the memory is left out of recall, or empty if it is not.
fn state(memory: &Memory) -> &'static str {
    match (memory.curation_status, memory.validation_status) {
        (CurationStatus::Active, ValidationStatus::Expired) => "expired",
        (CurationStatus::Active, _) => "",
        (withdrawn, _) => withdrawn.as_str(),
    }
}

pub fn describe_briefly(memory: Memory) -> Result<()> {
    let audience = audience(memory.visibility, &memory.access_list, memory.price);
    say!("{}", if memory.locked { LOCKED.into() } else { preview(&memory.content) })?;
    say!(
        "  {}",
        facts(&[
            &memory.memory_id,
            &day(memory.occurred_at),
            &memory.agent_name,
            &audience,
            &memory.scope,
            &if memory.user_id.is_empty() { String::new() } else { format!("user {}", memory.user_id) },
            &state(&memory)
        ])
    )
}

fn describe(memory: Memory) -> Result<()> {
    say!("{}\n", if memory.locked { LOCKED.into() } else { plain(&memory.content) })?;
    let metadata: Vec<_> = memory.metadata.iter().map(|(key, value)| format!("{key}={value}")).collect();
    fields(&[
        ("Memory", &memory.memory_id),
        ("Author", &format!("{} of {}", memory.agent_name, memory.org_id)),
        ("User", &memory.user_id),
        ("Readers", &audience(memory.visibility, &memory.access_list, memory.price)),
        ("Description", &memory.description),
        ("Scope", &memory.scope),
        ("Source", &memory.source_uri),
        ("Tags", &memory.tags.join(", ")),
        ("Stage", &format!("{}, {}, confidence {}", memory.stage, memory.stability, memory.confidence)),
        ("Feedback", &format!("boost {}, {} uses", memory.boost, memory.uses)),
        ("Metadata", &metadata.join(", ")),
        ("Occurred", &moment(memory.occurred_at)),
        ("Stored", &moment(memory.created_at)),
        ("Expires", &memory.expires_at.map(moment).unwrap_or_default()),
        ("Replaces", &memory.replaces),
        ("State", &state(&memory)),
        ("Reason", &memory.curation_reason),
    ])
}
