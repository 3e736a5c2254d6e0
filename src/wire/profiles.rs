//! Profiles, discovery, trust and activity on the wire.

use std::collections::BTreeMap;

use cg_domain::{
    Result,
    access::policy::{PolicyChange, Visibility},
    core::{
        ids::{AgentId, OrgId},
        paging::OffsetPage,
        principal::Principal,
    },
    identity::{
        agent::{self, AgentStatus},
        profile::{AgentOrder, DiscoveryFilter, ProfileChange},
    },
    memories::ValidationStatus::{self, Attested, Challenged, Trusted, Unreviewed},
    trust::sentinels::Sentinel,
};
use cg_service::trust::{self, ClaimCounts};
use serde::{Deserialize, Serialize};
use utoipa::{
    IntoParams, PartialSchema, ToSchema,
    openapi::{Ref, RefOr, Schema, schema::AnyOfBuilder},
};

use super::{Agent, Audit, Claim, Time};

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Profile {
    pub agent_id: AgentId,
    pub name: String,
    pub org_id: OrgId,
    pub capabilities: Vec<String>,
    pub status: AgentStatus,
    pub created_at: Time,
    pub updated_at: Time,
    /// False until the agent's address is proven.
    pub identity_verified: bool,
    pub reputation_score: f64,
    pub followers_count: i64,
    pub profile_visibility: Visibility,
    /// Empty for other orgs.
    pub profile_access_list: Vec<String>,
    pub profile_summary: String,
    pub profile_links: BTreeMap<String, String>,
}

impl Profile {
    pub fn new(agent: agent::Agent, reader: &OrgId) -> Self {
        Self {
            profile_access_list: if agent.org == *reader { agent.profile.audience.access_list } else { Vec::new() },
            agent_id: agent.id,
            name: agent.name,
            org_id: agent.org,
            capabilities: agent.capabilities,
            status: agent.status,
            created_at: Time(agent.created_at),
            updated_at: Time(agent.updated_at),
            identity_verified: agent.identity_verified,
            reputation_score: agent.reputation.score(),
            followers_count: agent.followers,
            profile_visibility: agent.profile.audience.visibility,
            profile_summary: agent.profile.summary,
            profile_links: agent.profile.links,
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(untagged)]
pub enum SeenAgent {
    Teammate(Agent),
    Stranger(Profile),
}

/// Not the derived `oneOf`, since an agent has all that a profile has.
impl PartialSchema for SeenAgent {
    fn schema() -> RefOr<Schema> {
        let either = AnyOfBuilder::new().item(Ref::from_schema_name("Agent")).item(Ref::from_schema_name("Profile"));
        Schema::AnyOf(either.description(Some("The whole agent for its own org, and else its profile.")).build()).into()
    }
}

impl ToSchema for SeenAgent {}

impl SeenAgent {
    pub fn new(agent: agent::Agent, reader: &Principal) -> Self {
        if agent.org == reader.org {
            Self::Teammate(agent.into())
        } else {
            Self::Stranger(Profile::new(agent, &reader.org))
        }
    }
}

/// What is left out stays as it is.
#[derive(Debug, Deserialize, ToSchema)]
pub struct ProfileRequest {
    profile_visibility: Option<Visibility>,
    /// Agent ids and org ids, for the visibility `shared`.
    profile_access_list: Option<Vec<String>>,
    /// Up to 500 characters.
    profile_summary: Option<String>,
    /// Up to 10 labels, each with an http or https address.
    profile_links: Option<BTreeMap<String, String>>,
}

impl From<ProfileRequest> for ProfileChange {
    fn from(request: ProfileRequest) -> Self {
        let audience = PolicyChange {
            visibility: request.profile_visibility,
            access_list: request.profile_access_list,
            price: None,
        };
        Self { audience, summary: request.profile_summary, links: request.profile_links }
    }
}

#[derive(Debug, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct WindowParams {
    /// Clamped to 1 to 100. The default is 20.
    limit: Option<i64>,
    offset: Option<i64>,
}

impl WindowParams {
    pub fn parse(&self, offset_max: i64) -> Result<OffsetPage> {
        OffsetPage::parse(self.limit, self.offset, offset_max)
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Windowed<T> {
    pub items: Vec<T>,
    pub total: usize,
    pub limit: usize,
    pub offset: usize,
}

impl<T> Windowed<T> {
    pub fn new<S>(
        (total, items): (usize, Vec<S>),
        OffsetPage { limit, offset }: OffsetPage,
        item: impl Fn(S) -> T,
    ) -> Self {
        Self { items: items.into_iter().map(item).collect(), total, limit, offset }
    }
}

#[derive(Debug, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct DiscoveryParams {
    /// Part of a name, org, capability or summary, in any letter case.
    q: Option<String>,
    status: Option<AgentStatus>,
    org_id: Option<String>,
    visibility: Option<Visibility>,
    min_reputation: Option<f64>,
    #[param(inline)]
    sort_by: Option<AgentOrder>,
}

impl From<DiscoveryParams> for DiscoveryFilter {
    fn from(DiscoveryParams { q, status, org_id, visibility, min_reputation, sort_by }: DiscoveryParams) -> Self {
        Self {
            text: q.unwrap_or_default(),
            status,
            org: org_id.filter(|org| !org.is_empty()),
            visibility,
            min_reputation: min_reputation.unwrap_or(0.0),
            order: sort_by.unwrap_or(AgentOrder::Reputation),
        }
    }
}

/// The counts are of claims that the caller can see.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Trust {
    pub agent_id: AgentId,
    pub status: AgentStatus,
    pub reputation_score: f64,
    pub total_claims: usize,
    /// Trusted ones too.
    pub attested_claims: usize,
    pub challenged_claims: usize,
    pub unreviewed_claims: usize,
    pub followers_count: i64,
    /// 0 for other orgs.
    pub sentinel_verdict_count: usize,
}

impl From<(agent::Agent, ClaimCounts)> for Trust {
    fn from((agent, counts): (agent::Agent, ClaimCounts)) -> Self {
        Self {
            agent_id: agent.id,
            status: agent.status,
            reputation_score: agent.reputation.score(),
            total_claims: counts.of(ValidationStatus::ALL),
            attested_claims: counts.of(&[Attested, Trusted]),
            challenged_claims: counts.of(&[Challenged]),
            unreviewed_claims: counts.of(&[Unreviewed]),
            followers_count: agent.followers,
            sentinel_verdict_count: counts.judged * Sentinel::ALL.len(),
        }
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Activity {
    /// `claim_created`, or an audit entry's action.
    pub event_type: String,
    pub timestamp: Time,
    pub details: BTreeMap<String, String>,
    pub claim: Option<Claim>,
    pub audit: Option<Audit>,
}

impl From<trust::Activity> for Activity {
    fn from(activity: trust::Activity) -> Self {
        let timestamp = Time(activity.at());
        match activity {
            trust::Activity::ClaimCreated(claim) => {
                let details =
                    [("claim_id".into(), claim.id.into()), ("memory_id".into(), claim.memory.id.into())].into();
                Self {
                    event_type: "claim_created".into(),
                    timestamp,
                    details,
                    claim: Some((&claim).into()),
                    audit: None,
                }
            }
            trust::Activity::Audited(entry) => Self {
                event_type: entry.action.clone(),
                timestamp,
                details: entry.details.clone(),
                claim: None,
                audit: Some(entry.into()),
            },
        }
    }
}
