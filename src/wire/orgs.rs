//! Orgs, quotas, usage and imports on the wire.

use std::ops::Range;

use cg_domain::{
    Code, Result,
    core::{
        ids::{AgentId, KeyId, OrgId},
        limits, time,
    },
    named_enum,
    orgs::{OrgStatus, QuotaChange, RequestCounts},
};
use cg_service::{clock, orgs};
use chrono::{Days, NaiveDate};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{Flag, Invited, Time};

const USAGE_DAYS: u64 = 30;
/// Exact in JSON, and far from overflow.
const QUOTA_MAX: i64 = 1 << 53;
pub const UNLIMITED: i64 = -1;

/// What is left out stays as it is.
#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct OrgRequest {
    include_other_orgs: Option<bool>,
    use_llm: Option<bool>,
}

impl From<OrgRequest> for orgs::OrgSettings {
    fn from(OrgRequest { include_other_orgs, use_llm }: OrgRequest) -> Self {
        Self { include_other_orgs, use_llm }
    }
}

#[derive(Debug, Deserialize, ToSchema)]
pub struct ErasureRequest {
    /// The caller's own org, to confirm.
    pub org_id: String,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Org {
    pub org_id: OrgId,
    pub status: OrgStatus,
    /// Whether reads take in what other orgs publish or share, when a request does not say.
    pub include_other_orgs: bool,
    /// Whether its text may be sent to the operator's LLM.
    pub use_llm: bool,
    pub quotas: Quotas,
    /// Without the scope `manage`, only the memories that the caller may see, and the bytes of their text.
    pub holdings: Holdings,
    pub created_at: Time,
}

/// -1 is no limit.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Quotas {
    pub memories: i64,
    pub bytes: i64,
    pub agents: i64,
    pub requests_per_minute: i64,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Holdings {
    pub memories: i64,
    /// Of memories and sessions.
    pub bytes: i64,
    /// People count too, and deleted agents do not.
    pub agents: i64,
}

impl From<(cg_domain::orgs::Org, cg_domain::orgs::StorageUsage)> for Org {
    fn from(
        (org, cg_domain::orgs::StorageUsage { memories, bytes, agents }): (
            cg_domain::orgs::Org,
            cg_domain::orgs::StorageUsage,
        ),
    ) -> Self {
        let quotas = Quotas {
            memories: org.quotas.memories.unwrap_or(UNLIMITED),
            bytes: org.quotas.bytes.unwrap_or(UNLIMITED),
            agents: org.quotas.agents.unwrap_or(UNLIMITED),
            requests_per_minute: org.quotas.requests_per_minute.unwrap_or(UNLIMITED),
        };
        Self {
            org_id: org.id,
            status: org.status,
            include_other_orgs: org.include_other_orgs,
            use_llm: org.use_llm,
            quotas,
            holdings: Holdings { memories, bytes, agents },
            created_at: Time(org.created_at),
        }
    }
}

/// -1 lifts a limit. What is left out stays as it is.
#[derive(Debug, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct QuotaRequest {
    memories: Option<i64>,
    bytes: Option<i64>,
    agents: Option<i64>,
    requests_per_minute: Option<i64>,
}

impl QuotaRequest {
    pub fn parse(self) -> Result<QuotaChange> {
        let read = |field, given, least| match given {
            None => Ok(None),
            Some(UNLIMITED) => Ok(Some(None)),
            Some(quota) => limits::within(field, quota, least..=QUOTA_MAX).map(|quota| Some(Some(quota))),
        };
        Ok(QuotaChange {
            memories: read("memories", self.memories, 0)?,
            bytes: read("bytes", self.bytes, 0)?,
            agents: read("agents", self.agents, 0)?,
            // With none, the org could not even export.
            requests_per_minute: read("requests_per_minute", self.requests_per_minute, 1)?,
        })
    }
}

#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewOrgRequest {
    pub org_id: String,
    pub owner_email: Option<String>,
    pub quotas: Option<QuotaRequest>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct CreatedOrg {
    #[serde(flatten)]
    pub org: Org,
    pub invited: Option<Invited>,
}

#[derive(Debug, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct OrgParams {
    /// Only this org.
    pub org_id: Option<String>,
}

named_enum! {
    Format {
        Json = "json",
        Csv = "csv",
    }
}

#[derive(Debug, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct UsageParams {
    /// The first day, in UTC. The default is 30 days before `until`.
    since: Option<String>,
    /// The day after the last. The default is tomorrow.
    until: Option<String>,
    #[param(inline)]
    pub format: Option<Format>,
}

impl UsageParams {
    pub fn days(&self) -> Result<Range<NaiveDate>> {
        let day = |field, text: &Option<String>| {
            time::parse_optional(field, text.as_deref()).map(|at| at.map(|at| at.date_naive()))
        };
        let until = day("until", &self.until)?.unwrap_or_else(|| clock::now().date_naive() + Days::new(1));
        Ok(day("since", &self.since)?.unwrap_or(until - Days::new(USAGE_DAYS))..until)
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Usage {
    pub day: NaiveDate,
    pub org_id: String,
    pub agent_id: AgentId,
    /// A person's logins count as one key, named `sign-in`.
    pub key_id: KeyId,
    pub key_name: String,
    pub requests: i64,
    /// Requests that a rate limit refused. They are not among `requests`.
    pub throttled: i64,
    /// Recalls, explanations and packs.
    pub recalls: i64,
    pub memories_stored: i64,
    pub events_recorded: i64,
    /// Of the content of those memories and events.
    pub bytes_stored: i64,
}

impl From<cg_domain::orgs::KeyUsage> for Usage {
    fn from(cg_domain::orgs::KeyUsage { day, user, key, key_name, counts }: cg_domain::orgs::KeyUsage) -> Self {
        let RequestCounts { requests, throttled, recalls, memories, events, bytes } = counts;
        Self {
            day,
            org_id: user.org.to_string(),
            agent_id: user.agent,
            key_id: key,
            key_name,
            requests,
            throttled,
            recalls,
            memories_stored: memories,
            events_recorded: events,
            bytes_stored: bytes,
        }
    }
}

impl Usage {
    const CSV_HEADER: &str =
        "day,org_id,agent_id,key_id,key_name,requests,throttled,recalls,memories_stored,events_recorded,bytes_stored\n";

    /// A name that a spreadsheet would run as a formula gets an apostrophe before it.
    pub fn csv(rows: impl IntoIterator<Item = Self>) -> Result<String> {
        let inert =
            |name: String| if name.starts_with(['=', '+', '-', '@', '\t', '\r']) { format!("'{name}") } else { name };
        // The header is there also when no row is.
        let mut writer = csv::WriterBuilder::new().has_headers(false).from_writer(Vec::from(Self::CSV_HEADER));
        let write = || {
            for row in rows {
                writer.serialize(Self { org_id: inert(row.org_id), key_name: inert(row.key_name), ..row }).ok()?;
            }
            String::from_utf8(writer.into_inner().ok()?).ok()
        };
        write().ok_or_else(|| Code::Internal.because("the usage could not be written as CSV"))
    }
}

#[derive(Debug, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ImportParams {
    /// Allow adding to an org that is here already.
    #[param(value_type = Option<bool>)]
    pub merge: Option<Flag>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Imported {
    pub org_id: OrgId,
    /// The file holds only what `exported_by` could read.
    pub partial: bool,
    pub exported_by: AgentId,
    pub added: u64,
    /// Records that were here already, just so.
    pub unchanged: u64,
    /// Records that are different here, or are part of something that is. What is here stays.
    pub differing: u64,
    /// On a local service, a key for `exported_by` if that agent is new here. Else empty.
    pub api_key: String,
}

impl From<orgs::Imported> for Imported {
    fn from(orgs::Imported { header, records, tally, key }: orgs::Imported) -> Self {
        Self {
            org_id: header.org_id,
            partial: header.partial,
            exported_by: header.exported_by,
            added: tally.added,
            unchanged: tally.unchanged,
            differing: records - tally.added - tally.unchanged,
            api_key: key.map(|key| key.secret).unwrap_or_default(),
        }
    }
}
