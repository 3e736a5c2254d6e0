//! Usage reports.

use std::ops::Range;

use cg_domain::{
    Code, Result,
    core::{
        ids::{AgentId, KeyId},
        time,
    },
    named_enum,
    orgs::{self, RequestCounts},
};
use cg_service::clock;
use chrono::{Days, NaiveDate};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

const USAGE_DAYS: u64 = 30;

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct OrgParams {
    /// Only this org.
    pub org_id: Option<String>,
}

named_enum! {
    UsageFormat {
        Json = "json",
        Csv = "csv",
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct UsageParams {
    /// The first day, in UTC. The default is 30 days before `until`.
    pub since: Option<String>,
    /// The day after the last. The default is tomorrow.
    pub until: Option<String>,
    #[param(inline)]
    pub format: Option<UsageFormat>,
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

impl From<orgs::KeyUsage> for Usage {
    fn from(orgs::KeyUsage { day, user, key, key_name, counts }: orgs::KeyUsage) -> Self {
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
        // The header is written by hand, so that it is there even with no rows.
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
