//! The API's bodies. They stay at the edge, so a new column or domain field cannot leak into a reply.

mod agents;
mod checkpoints;
mod claims;
mod evolution;
mod federation;
mod identity;
mod import;
mod live;
mod memories;
mod operations;
mod orgs;
mod packs;
mod payments;
mod profiles;
mod provenance;
mod recall;
mod sessions;
mod skills;
mod trust;
mod watches;
mod workflows;

pub use agents::*;
use cg_domain::{
    Result,
    access::scope::{Scope, ScopeFilter},
    core::time::Timestamp,
    identity::caller::ReadOptions,
};
pub use checkpoints::*;
use chrono::SecondsFormat;
pub use claims::*;
pub use evolution::*;
pub use federation::*;
pub use identity::*;
pub use import::*;
pub use live::*;
pub use memories::*;
pub use operations::*;
pub use orgs::*;
pub use packs::*;
pub use payments::*;
pub use profiles::*;
pub use provenance::*;
pub use recall::*;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};
pub use sessions::*;
pub use skills::*;
pub use trust::*;
use utoipa::{IntoParams, ToSchema};
pub use watches::*;
pub use workflows::*;

/// RFC 3339, in UTC, with microseconds.
#[derive(Debug, Clone, Copy, Default, Deserialize, ToSchema)]
#[schema(value_type = String, format = DateTime)]
pub struct Time(pub Timestamp);

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.0.to_rfc3339_opts(SecondsFormat::Micros, true))
    }
}

/// A boolean in a query string, in any letter case.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Flag(pub bool);

impl<'de> Deserialize<'de> for Flag {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match String::deserialize(deserializer)?.to_ascii_lowercase().as_str() {
            "true" | "1" | "yes" | "on" => Ok(Self(true)),
            "false" | "0" | "no" | "off" => Ok(Self(false)),
            _ => Err(D::Error::custom("expected true or false")),
        }
    }
}

#[derive(Debug, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct PageParams {
    #[param(minimum = 1, maximum = 10_000)]
    pub limit: Option<i64>,
    /// The `X-Next-Cursor` header of the page before.
    pub cursor: Option<String>,
}

impl PageParams {
    pub fn or_limit(&self, default: usize) -> Result<cg_domain::core::paging::PageRequest> {
        cg_domain::core::paging::PageRequest::parse(self.limit, default, self.cursor.as_deref())
    }
}

fn read_options(scope: Option<&str>, include_unscoped: Option<bool>, other_orgs: Option<bool>) -> Result<ReadOptions> {
    let under = Scope::parse_filter(scope.unwrap_or_default())?;
    Ok(ReadOptions { scopes: ScopeFilter { under, include_unscoped: include_unscoped.unwrap_or(false) }, other_orgs })
}

fn rounded(value: impl Into<f64>) -> f64 {
    (value.into() * 1e4).round() / 1e4
}

fn id_or_empty(id: Option<impl ToString>) -> String {
    id.map(|id| id.to_string()).unwrap_or_default()
}
