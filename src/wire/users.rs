//! An application's end users: conversations, profiles, and a user's rights.

use std::collections::BTreeMap;

use cg_domain::{
    Code, Result,
    access::policy::Visibility,
    core::ids::{ClaimId, MemoryId},
    memories::draft::Submission,
    recall::pack::ProfileText,
    text::secrets::Masked,
    users::{
        assignment::Assignment,
        conversation::{self, Transcript},
        profile::ProfileFact,
        standing::FactKind,
    },
};
use cg_service::users;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::{IntoParams, ToSchema};

use super::{Endpoint, PageParams, Raw, StoreRequest, Time};

pub const STORE_MESSAGES: Endpoint<(), (), MessagesRequest, StoredMessages> =
    Endpoint::post("/v1/memory/messages").for_users();
pub const GET_USER_PROFILE: Endpoint<(), UserProfileParams, (), UserProfile> =
    Endpoint::get("/v1/users/profile").for_users();
pub const LIST_USERS: Endpoint<(), (UserParams, PageParams), (), Vec<User>> = Endpoint::get("/v1/users");
pub const EXPORT_USER: Endpoint<(), (), (), Raw> = Endpoint::get("/v1/users/export").for_users();
pub const ERASE_USER: Endpoint<(), (), EraseUserRequest, ErasedUser> = Endpoint::post("/v1/users/erase").for_users();
pub const ASSIGN_USERS: Endpoint<(), (), AssignRequest, Assigned> = Endpoint::post("/v1/users/assign");

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct MessagesRequest {
    /// Up to 1,000, oldest first. Each has a `role`, and a `content` that is text or a list of parts.
    pub messages: Vec<Value>,
    /// Any text of up to 256 characters. The default is `default`.
    pub conversation_id: Option<String>,
    /// This and the fields below apply to each new message, as in a store.
    pub scope: Option<String>,
    pub visibility: Option<Visibility>,
    pub access_list: Option<Vec<String>>,
    pub occurred_at: Option<String>,
    pub expires_in_days: Option<i64>,
    #[serde(default, deserialize_with = "super::metadata")]
    #[schema(value_type = Option<BTreeMap<String, Value>>)]
    pub metadata: Option<BTreeMap<String, String>>,
    pub tags: Option<Vec<String>>,
}

impl MessagesRequest {
    pub fn parse(self) -> Result<(Submission, Transcript)> {
        let shared = StoreRequest {
            source_uri: Some(conversation::source_uri(self.conversation_id.as_deref())?),
            scope: self.scope,
            visibility: self.visibility,
            access_list: self.access_list,
            occurred_at: self.occurred_at,
            expires_in_days: self.expires_in_days,
            metadata: self.metadata,
            tags: self.tags,
            ..StoreRequest::default()
        };
        Ok((shared.into(), Transcript::read(&self.messages)?))
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct StoredMessages {
    /// One for each new message, in order.
    pub memory_ids: Vec<MemoryId>,
    /// How many had been sent before.
    pub known: usize,
    /// Those of the system and of tools, and those with no text.
    pub skipped_messages: usize,
    /// Images, files, tool calls and other parts that are not text.
    pub skipped_parts: usize,
    /// How many secrets of each kind were masked.
    pub masked: Masked,
}

impl From<users::StoredMessages> for StoredMessages {
    fn from(stored: users::StoredMessages) -> Self {
        let users::StoredMessages { added, known, skipped_messages, skipped_parts, masked } = stored;
        Self { memory_ids: added, known, skipped_messages, skipped_parts, masked }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct UserProfileParams {
    /// 1 to 128,000; the default is 4,000.
    pub token_budget: Option<i64>,
    /// Only from this scope and those under it.
    pub scope: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct UserProfile {
    /// Ready for a prompt. Empty when no standing fact is known.
    pub text: String,
    pub facts: Vec<StandingFact>,
    /// How many facts did not fit the budget.
    pub omitted_fact_count: usize,
}

impl From<ProfileText> for UserProfile {
    fn from(ProfileText { facts, text, omitted, .. }: ProfileText) -> Self {
        Self { text, facts: facts.iter().map(Into::into).collect(), omitted_fact_count: omitted }
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct StandingFact {
    pub kind: FactKind,
    /// In the words of its memory.
    pub text: String,
    pub memory_id: MemoryId,
    pub claim_id: ClaimId,
    pub source_uri: String,
    pub occurred_at: Time,
}

impl From<&ProfileFact> for StandingFact {
    fn from(ProfileFact { claim, kind, text }: &ProfileFact) -> Self {
        Self {
            kind: *kind,
            text: text.clone(),
            memory_id: claim.memory.id,
            claim_id: claim.id,
            source_uri: claim.memory.source_uri.clone(),
            occurred_at: Time(claim.memory.occurred_at),
        }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct UserParams {
    /// Only the users whose ids start with this.
    pub prefix: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct User {
    pub user_id: String,
    /// This and `session_count` count every author's.
    pub memory_count: i64,
    pub session_count: i64,
    /// When one of those last changed.
    pub last_active_at: Option<Time>,
}

impl From<users::UserSummary> for User {
    fn from(users::UserSummary { id, memories, sessions, last_active_at }: users::UserSummary) -> Self {
        Self { user_id: id, memory_count: memories, session_count: sessions, last_active_at: last_active_at.map(Time) }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
// A misspelt `dry_run`, or a filter, must not be ignored here.
#[serde(deny_unknown_fields)]
pub struct EraseUserRequest {
    pub user_id: Option<String>,
    /// Only count.
    pub dry_run: Option<bool>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct ErasedUser {
    /// With what was derived from them, and their earlier versions.
    pub memories: i64,
    pub sessions: i64,
    /// Saved packs, each with its question.
    pub packs: i64,
    pub jobs: i64,
    pub watches: i64,
    /// The keys that were bound to the user.
    pub keys: i64,
}

impl From<users::UserRecords> for ErasedUser {
    fn from(users::UserRecords { memories, sessions, packs, jobs, watches, keys }: users::UserRecords) -> Self {
        Self { memories, sessions, packs, jobs, watches, keys }
    }
}

impl ErasedUser {
    /// As in "3 memories, 1 session".
    pub fn in_words(&self) -> String {
        let counts = [
            (self.memories, "memory", "memories"),
            (self.sessions, "session", "sessions"),
            (self.packs, "saved pack", "saved packs"),
            (self.jobs, "job", "jobs"),
            (self.watches, "watch", "watches"),
            (self.keys, "key", "keys"),
        ];
        let some = counts.into_iter().filter(|(count, ..)| *count > 0);
        let words =
            Vec::from_iter(some.map(|(count, one, many)| format!("{count} {}", if count == 1 { one } else { many })));
        if words.is_empty() { "nothing, since nothing is held about this user".into() } else { words.join(", ") }
    }
}

/// Takes one of `from_metadata` and `scopes`.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct AssignRequest {
    /// Each memory's user is its `metadata.user_id`.
    pub from_metadata: Option<bool>,
    /// Up to 10,000 scopes, each with the id of the user whose memories are in it and under it.
    pub scopes: Option<BTreeMap<String, String>>,
    /// Only count.
    pub dry_run: Option<bool>,
}

impl AssignRequest {
    pub fn assignment(&self) -> Result<Assignment> {
        match (self.from_metadata.unwrap_or(false), &self.scopes) {
            (true, None) => Ok(Assignment::Metadata),
            (false, Some(scopes)) => Assignment::of_scopes(scopes),
            _ => Err(Code::InvalidValue.because("give either `from_metadata` or `scopes`")),
        }
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Assigned {
    pub memories: usize,
    pub users: usize,
    /// Left as they were, because a user's memory cannot be open to another org.
    pub open_to_other_orgs: usize,
    /// Left as they were, because their `metadata.user_id` is blank or too long.
    pub invalid_ids: usize,
    /// Left as they were, because nothing names their user.
    pub unmatched: usize,
}

impl From<users::Assigned> for Assigned {
    fn from(users::Assigned { memories, users, open_to_other_orgs, invalid_ids, unmatched }: users::Assigned) -> Self {
        Self { memories, users, open_to_other_orgs, invalid_ids, unmatched }
    }
}
