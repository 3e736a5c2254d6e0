//! Storing, listing, changing and forgetting memories.

use std::collections::BTreeMap;

use cg_domain::{
    Code, Result,
    access::{
        CurationStatus,
        policy::{PolicyChange, Visibility},
        scope::Scope,
    },
    core::{
        ids::{AgentId, ClaimId, MemoryId, OrgId},
        paging::PageRequest,
        user::UserId,
    },
    identity::caller::ReadOptions,
    memories::{
        SourceMetadata, ValidationStatus, VisibleMemory,
        attributes::{Attributes, Stability, Stage},
        claim,
        draft::Submission,
        filters::OriginFilter,
        skill::Skill,
    },
    text::secrets::Masked,
};
use cg_service::memories::{self, ForgetFilter, MemoriesQuery};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::wire::{Claim, Entity, Flag, OneOf, ReviewTask, SCOPE_DESCRIPTION, Time, id_or_empty, rounded};

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema, JsonSchema)]
pub struct StoreRequest {
    /// Up to 102,400 characters.
    #[schemars(description = "What to remember.")]
    pub content: String,
    /// If given, the id of the key's own agent.
    #[schemars(skip)]
    pub agent_id: Option<String>,
    /// The end user that it belongs to. Only a request that names them reads it.
    #[schemars(skip)]
    #[schema(value_type = Option<String>)]
    pub user_id: Option<UserId>,
    /// This, `access_list` and `price` default to the agent's defaults.
    #[schemars(with = "Option<OneOf<Visibility>>")]
    #[schemars(description = "Who may read it. Use org for teammates. The default is the agent's, usually private.")]
    pub visibility: Option<Visibility>,
    /// For the visibility `shared`: teammates' names or emails, agent ids and org ids. Each must exist.
    #[schemars(description = "For shared: teammates' names or emails, agent ids and org ids.")]
    pub access_list: Option<Vec<String>>,
    #[schemars(description = "What other orgs must pay to read it.")]
    pub price: Option<f64>,
    /// What strangers are told of a priced memory, and all that they can find it by. Up to 500 characters.
    #[schemars(description = "With a price: what buyers are told of it, and all that they can find it by.")]
    pub description: Option<String>,
    /// A path such as `payments/api`.
    #[schemars(description = SCOPE_DESCRIPTION)]
    pub scope: Option<String>,
    /// When it happened or was said. The default is now.
    #[schemars(description = "When it happened, if not now.")]
    pub occurred_at: Option<String>,
    /// 0, the default, means never.
    #[schemars(description = "When it should leave recall. The default is never.")]
    pub expires_in_days: Option<i64>,
    #[schemars(description = "The terms under which others may use it.")]
    pub license: Option<String>,
    #[schemars(description = "Labels.")]
    #[serde(default, deserialize_with = "crate::wire::metadata")]
    #[schema(value_type = Option<BTreeMap<String, Value>>)]
    pub metadata: Option<BTreeMap<String, String>>,
    #[schemars(description = "What supports it.")]
    pub evidence: Option<Vec<String>>,
    #[schemars(description = "Where to read more.")]
    pub citations: Option<Vec<String>>,
    #[schemars(skip)]
    pub source_type: Option<String>,
    /// The document or thread that it comes from.
    pub source_uri: Option<String>,
    #[schemars(skip)]
    pub source_label: Option<String>,
    #[schemars(skip)]
    pub section_refs: Option<Vec<String>>,
    #[schemars(skip)]
    pub ingest_metadata: Option<BTreeMap<String, String>>,
    #[schemars(description = "Words to filter by. Tag steps to follow as procedure.")]
    pub tags: Option<Vec<String>>,
    /// How fast it fades. The default is `permanent`.
    #[schemars(with = "Option<OneOf<Stability>>", description = "How fast it fades; the default is permanent.")]
    pub stability: Option<Stability>,
    /// 0 to 1. The default follows `source_type`.
    #[schemars(skip)]
    pub confidence: Option<f64>,
    /// Up to 1,000 characters. By default this and `summary` are sentences picked from the content.
    #[schemars(skip)]
    pub r#abstract: Option<String>,
    /// Up to 12,000 characters.
    #[schemars(skip)]
    pub summary: Option<String>,
    /// Makes it a draft skill, whose body is the content.
    #[schemars(skip)]
    pub skill: Option<Skill>,
    /// Up to 20 of the caller's earlier claims, of the same scope, that this memory supersedes. Not for a queued store.
    #[schemars(with = "Option<Vec<String>>", description = "Ids of your earlier claims that this makes outdated.")]
    pub replaces: Option<Vec<ClaimId>>,
    /// Reply with `may_replace`. It needs the `read` scope, and a store that is neither queued nor a batch.
    #[schemars(description = "List earlier claims that this may replace. The default is true.")]
    pub check_changes: Option<bool>,
}

impl StoreRequest {
    /// For a store whose reply has no `may_replace`.
    pub fn into_unchecked(self) -> Result<Submission> {
        match self.check_changes {
            Some(true) => Err(Code::InvalidValue.at("check_changes", "works only with `POST /v1/memory/store`")),
            _ => Ok(self.into()),
        }
    }
}

impl From<StoreRequest> for Submission {
    fn from(request: StoreRequest) -> Self {
        Self {
            content: request.content,
            policy: PolicyChange {
                visibility: request.visibility,
                access_list: request.access_list,
                price: request.price,
            },
            description: request.description.unwrap_or_default(),
            scope: request.scope.unwrap_or_default(),
            user: request.user_id,
            expires_at: None,
            source_uri: request.source_uri.unwrap_or_default(),
            occurred_at: request.occurred_at,
            expires_in_days: request.expires_in_days,
            replaces: request.replaces.unwrap_or_default(),
            attributes: Attributes {
                tags: request.tags.unwrap_or_default(),
                stability: request.stability.unwrap_or_default(),
                confidence: request.confidence,
                r#abstract: request.r#abstract.unwrap_or_default(),
                summary: request.summary.unwrap_or_default(),
                skill: request.skill,
                ..Attributes::default()
            },
            source_metadata: SourceMetadata {
                license: request.license.unwrap_or_else(|| "internal".into()),
                source_type: request.source_type.unwrap_or_default(),
                source_label: request.source_label.unwrap_or_default(),
                metadata: request.metadata.unwrap_or_default(),
                ingest_metadata: request.ingest_metadata.unwrap_or_default(),
                evidence: request.evidence.unwrap_or_default(),
                citations: request.citations.unwrap_or_default(),
                section_refs: request.section_refs.unwrap_or_default(),
                ..SourceMetadata::default()
            },
        }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct BatchRequest {
    /// 1 to 500.
    pub memories: Vec<StoreRequest>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct EditRequest {
    pub content: String,
}

/// What is left out stays as it is. A new `access_list` replaces the old one.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct AccessRequest {
    pub visibility: Option<Visibility>,
    pub access_list: Option<Vec<String>>,
    pub price: Option<f64>,
    /// What strangers are told of a priced memory, and all that they can find it by. Up to 500 characters.
    pub description: Option<String>,
}

impl From<AccessRequest> for memories::AccessChange {
    fn from(AccessRequest { visibility, access_list, price, description }: AccessRequest) -> Self {
        Self { policy: PolicyChange { visibility, access_list, price }, description }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct CurationRequest {
    pub curation_status: CurationStatus,
    pub reason: Option<String>,
}

/// Needs at least one filter, and deletes the caller's own memories that match them all, with their earlier versions.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
// A misspelt filter or `dry_run` must not be ignored here.
#[serde(deny_unknown_fields)]
pub struct ForgetRequest {
    /// Deletes only this user's memories. With none, it deletes no user's.
    #[schema(value_type = Option<String>)]
    pub user_id: Option<UserId>,
    /// This scope and those under it.
    pub scope: Option<String>,
    /// This source, or everything under this folder.
    pub source_uri: Option<String>,
    /// Occurred at or after.
    pub since: Option<String>,
    /// Occurred before.
    pub until: Option<String>,
    /// Also teammates' memories that are open to the whole org. It needs the scope `manage`.
    pub include_teammates: Option<bool>,
    pub dry_run: Option<bool>,
}

impl ForgetRequest {
    pub fn parse(self) -> Result<ForgetFilter> {
        // A blank filter is likely an unset variable. Ignoring it would delete more than was meant.
        let filters =
            [("scope", &self.scope), ("source_uri", &self.source_uri), ("since", &self.since), ("until", &self.until)];
        for (field, value) in filters {
            if value
                .as_ref()
                .is_some_and(|value| value.trim_matches(|c: char| c == '/' || c.is_whitespace()).is_empty())
            {
                return Err(cg_domain::Code::BlankText.at(field, "must not be blank"));
            }
        }
        Ok(ForgetFilter {
            scope: Scope::parse_filter(&self.scope.unwrap_or_default())?,
            origin: OriginFilter::parse(self.source_uri, self.since.as_deref(), self.until.as_deref())?,
            include_teammates: self.include_teammates.unwrap_or(false),
            dry_run: self.dry_run.unwrap_or(false),
        })
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct MemoryParams {
    /// Also the hidden, archived and expired memories that the caller may curate.
    #[param(value_type = Option<bool>)]
    pub include_inactive: Option<Flag>,
    /// With `user_id` or `all_users`, leave out what is no user's.
    #[param(value_type = Option<bool>)]
    pub only_users: Option<Flag>,
    /// This source, or everything under this folder.
    pub source_uri: Option<String>,
    /// Occurred at or after.
    pub since: Option<String>,
    /// Occurred before.
    pub until: Option<String>,
}

impl MemoryParams {
    pub fn parse(self, read_options: ReadOptions, page: PageRequest) -> Result<MemoriesQuery> {
        Ok(MemoriesQuery {
            read_options,
            include_inactive: self.include_inactive == Some(Flag(true)),
            only_users: self.only_users == Some(Flag(true)),
            origin: OriginFilter::parse(self.source_uri, self.since.as_deref(), self.until.as_deref())?,
            page,
        })
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Memory {
    pub memory_id: MemoryId,
    pub agent_id: AgentId,
    pub agent_name: String,
    pub org_id: OrgId,
    /// The end user that it belongs to, or empty.
    #[serde(default)]
    #[schema(required)]
    pub user_id: String,
    /// The address of the instance that it came from. Empty for this one.
    pub origin: String,
    /// Empty when locked.
    pub content: String,
    /// Priced, of another org, and not bought.
    pub locked: bool,
    pub description: String,
    pub scope: String,
    pub visibility: Visibility,
    pub access_list: Vec<String>,
    pub price: f64,
    pub validation_status: ValidationStatus,
    pub validated_at: Option<Time>,
    pub license: String,
    pub metadata: BTreeMap<String, String>,
    pub evidence: Vec<String>,
    pub citations: Vec<String>,
    pub source_type: String,
    pub source_uri: String,
    pub source_label: String,
    pub section_refs: Vec<String>,
    pub ingest_metadata: BTreeMap<String, String>,
    pub stage: Stage,
    pub tags: Vec<String>,
    pub stability: Stability,
    pub confidence: f64,
    /// This and `summary` are as they were given or as an LLM worded them, and else empty.
    pub r#abstract: String,
    pub summary: String,
    pub skill: Option<Skill>,
    /// The LLM that had a hand in its text, tiers or claims, or empty.
    pub worded_by: String,
    /// This and `uses` come from the feedback of the caller's org, on it and on its claims.
    pub boost: f64,
    pub uses: i32,
    /// The id of the memory that this one corrects, or empty.
    pub replaces: String,
    pub curation_status: CurationStatus,
    pub curation_reason: String,
    pub curated_at: Option<Time>,
    pub occurred_at: Time,
    pub created_at: Time,
    pub updated_at: Time,
    pub expires_at: Option<Time>,
}

impl From<&VisibleMemory> for Memory {
    fn from(memory: &VisibleMemory) -> Self {
        let access_attrs = memory.access_attrs.clone();
        let source_metadata = memory.source_metadata.clone();
        Self {
            memory_id: memory.id,
            agent_id: access_attrs.owner.agent,
            agent_name: memory.author_name.clone(),
            origin: access_attrs.owner.org.origin().into(),
            user_id: access_attrs.owner.users.stored().into(),
            org_id: access_attrs.owner.org,
            content: memory.content.clone(),
            description: memory.description.clone(),
            locked: memory.is_locked(),
            scope: access_attrs.scope.as_str().to_owned(),
            visibility: access_attrs.policy.visibility,
            access_list: access_attrs.policy.access_list,
            price: access_attrs.policy.price.units(),
            validation_status: memory.validation_status(memory.now()),
            validated_at: memory.claims.iter().filter_map(claim::Claim::reviewed_at).max().map(Time),
            license: source_metadata.license,
            metadata: source_metadata.metadata,
            evidence: source_metadata.evidence,
            citations: source_metadata.citations,
            source_type: source_metadata.source_type,
            source_uri: memory.source_uri.clone(),
            source_label: source_metadata.source_label,
            section_refs: source_metadata.section_refs,
            ingest_metadata: source_metadata.ingest_metadata,
            stage: memory.attributes.stage(),
            tags: memory.attributes.tags.clone(),
            stability: memory.attributes.stability,
            confidence: rounded(memory.confidence()),
            r#abstract: memory.attributes.r#abstract.clone(),
            summary: memory.attributes.summary.clone(),
            skill: memory.skill(),
            worded_by: memory.attributes.worded_by.clone(),
            boost: rounded(memory.total_usage().boost),
            uses: memory.total_usage().uses,
            replaces: id_or_empty(memory.replaces),
            curation_status: access_attrs.curation,
            curation_reason: memory.curation_reason.clone(),
            curated_at: memory.curated_at.map(Time),
            occurred_at: Time(memory.occurred_at),
            created_at: Time(memory.created_at),
            updated_at: Time(memory.updated_at),
            expires_at: memory.expires_at.map(Time),
        }
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Stored {
    pub memory: Memory,
    pub claims: Vec<Claim>,
    pub entities: Vec<Entity>,
    /// Those that can be told at once. Conflicts are found a moment later.
    pub review_tasks: Vec<ReviewTask>,
    /// How many secrets of each kind were masked.
    pub masked: Masked,
    /// With `check_changes`: up to three earlier claims on the same matter, nearest first. Confirm one through
    /// `POST /v1/claims/{id}/supersession`. Absent if the search failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub may_replace: Option<Vec<EarlierClaim>>,
}

/// A claim that a new memory may replace.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct EarlierClaim {
    pub claim_id: ClaimId,
    pub statement: String,
    /// What the statement cannot be understood without. Often empty.
    pub context: String,
    pub occurred_at: Time,
    /// Only the caller's own claims can be superseded. Another author's can be challenged.
    pub is_own: bool,
}

impl From<(memories::Stored, Option<Vec<claim::VisibleClaim>>)> for Stored {
    fn from((stored, may_replace): (memories::Stored, Option<Vec<claim::VisibleClaim>>)) -> Self {
        let earlier = |claim: &claim::VisibleClaim| EarlierClaim {
            claim_id: claim.id,
            statement: claim.statement.clone(),
            context: claim.context.clone(),
            occurred_at: Time(claim.memory.occurred_at),
            is_own: claim.memory.access_attrs.owner == stored.memory.access_attrs.owner,
        };
        Self { may_replace: may_replace.map(|claims| claims.iter().map(earlier).collect()), ..stored.into() }
    }
}

impl From<memories::Stored> for Stored {
    fn from(stored: memories::Stored) -> Self {
        let tasks = stored.tasks();
        let memories::Stored { memory, masked } = stored;
        Self {
            memory: memory.as_ref().into(),
            claims: memory.claims.iter().map(|claim| Claim::new(&memory, claim)).collect(),
            entities: memory.entities().into_iter().map(|entity| Entity::new(&memory, entity)).collect(),
            review_tasks: tasks.iter().map(Into::into).collect(),
            masked,
            may_replace: None,
        }
    }
}

#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Forgotten {
    pub matched: usize,
    /// Up to 5,000 a request. While it is less than `matched`, ask again.
    pub deleted: usize,
    /// Others' memories that match and that the caller can read, but may not delete.
    pub not_deletable: usize,
    /// The questions of the caller's saved packs in this scope and these dates, which go too.
    pub pack_questions: usize,
    /// Sessions' events that go too, since a hook kept one of the memories from them.
    pub erased_events: usize,
    /// In a dry run, the newest 20 that match.
    pub sample: Vec<Memory>,
}

impl From<memories::Forgotten> for Forgotten {
    fn from(forgotten: memories::Forgotten) -> Self {
        let memories::Forgotten { matched, deleted, not_deletable, pack_questions, erased_events, sample, .. } =
            forgotten;
        Self {
            matched,
            deleted,
            not_deletable,
            pack_questions,
            erased_events,
            sample: sample.iter().map(|memory| memory.as_ref().into()).collect(),
        }
    }
}
