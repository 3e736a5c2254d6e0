//! Profiles, discovery, reputation and activity.

use std::collections::BTreeMap;

use cg_domain::{
    access::policy::{PolicyChange, Visibility},
    core::{ids::AgentId, principal::Principal},
    identity::{
        agent::{self, AgentStatus},
        profile::{AgentOrder, DiscoveryFilter, ProfileChange},
    },
    memories::ValidationStatus::{self, Attested, Challenged, Trusted, Unreviewed},
    trust::sentinels::Sentinel,
};
use cg_service::trust::{self, ClaimCounts};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use utoipa::{
    IntoParams, PartialSchema, ToSchema,
    openapi::{Ref, RefOr, Schema, schema::AnyOfBuilder},
};

use crate::wire::{Agent, Audit, Claim, Profile, Time};

#[derive(Debug, Serialize, Deserialize)]
#[serde(untagged)]
pub enum SeenAgent {
    Teammate(Agent),
    Stranger(Profile),
}

/// `anyOf`, since an agent also matches the schema of a profile and so would fail the derived `oneOf`.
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
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema, JsonSchema)]
pub struct ProfileRequest {
    #[schemars(skip)]
    pub profile_visibility: Option<Visibility>,
    /// Agent ids and org ids, for the visibility `shared`.
    #[schemars(skip)]
    pub profile_access_list: Option<Vec<String>>,
    /// Up to 500 characters.
    pub profile_summary: Option<String>,
    /// Up to 10 labels, each with an http or https address.
    #[schemars(description = "Labels, each with an address.")]
    pub profile_links: Option<BTreeMap<String, String>>,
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

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams, JsonSchema)]
#[into_params(parameter_in = Query)]
pub struct DiscoveryParams {
    /// Part of a name, org, capability or summary, in any letter case.
    #[schemars(description = "Part of a name, capability or summary.")]
    pub q: Option<String>,
    #[schemars(skip)]
    pub status: Option<AgentStatus>,
    #[schemars(skip)]
    pub org_id: Option<String>,
    #[schemars(skip)]
    pub visibility: Option<Visibility>,
    #[schemars(description = "From 0 to 1.")]
    pub min_reputation: Option<f64>,
    #[param(inline)]
    #[schemars(skip)]
    pub sort_by: Option<AgentOrder>,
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
