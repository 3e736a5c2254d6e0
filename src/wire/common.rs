//! Times, flags, paging and filters that many endpoints share.

use cg_domain::core::{
    limits::{self, PAGE_ITEMS_MAX},
    paging::unreadable_cursor,
};
use cg_domain::{
    Result,
    access::scope::{Scope, ScopeFilter},
    core::{paging::OffsetPage, time::Timestamp},
    identity::caller::ReadOptions,
};
use chrono::SecondsFormat;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};
use utoipa::{IntoParams, ToSchema};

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
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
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

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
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

    /// The limit and the cursor of a list that is ordered by text.
    pub fn by_text(&self, default: usize) -> Result<(usize, String)> {
        let bytes = hex::decode(self.cursor.as_deref().unwrap_or_default()).ok();
        let text = bytes.and_then(|bytes| String::from_utf8(bytes).ok()).filter(|text| !text.contains('\0'));
        Ok((limits::count("limit", self.limit, default, PAGE_ITEMS_MAX)?, text.ok_or_else(unreadable_cursor)?))
    }
}

/// In hex, because a header cannot hold every text.
pub fn text_cursor(text: &str) -> String {
    hex::encode(text)
}

pub fn read_options(
    scope: Option<&str>,
    include_unscoped: Option<bool>,
    other_orgs: Option<bool>,
) -> Result<ReadOptions> {
    let under = Scope::parse_filter(scope.unwrap_or_default())?;
    Ok(ReadOptions { scopes: ScopeFilter { under, include_unscoped: include_unscoped.unwrap_or(false) }, other_orgs })
}

pub(super) fn rounded(value: impl Into<f64>) -> f64 {
    (value.into() * 1e4).round() / 1e4
}

pub(super) fn id_or_empty(id: Option<impl ToString>) -> String {
    id.map(|id| id.to_string()).unwrap_or_default()
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams, JsonSchema)]
#[into_params(parameter_in = Query)]
pub struct WindowParams {
    /// Clamped to 1 to 100. The default is 20.
    #[schemars(description = "The default is 20.")]
    pub limit: Option<i64>,
    #[schemars(description = "How many to pass over.")]
    pub offset: Option<i64>,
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

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ReadParams {
    /// This scope and those under it.
    pub scope: Option<String>,
    /// With `scope`, also memories that have none.
    #[param(value_type = Option<bool>)]
    pub include_unscoped: Option<Flag>,
    /// The default is the org's setting.
    #[param(value_type = Option<bool>)]
    pub include_other_orgs: Option<Flag>,
}

impl ReadParams {
    pub fn parse(&self) -> Result<ReadOptions> {
        read_options(
            self.scope.as_deref(),
            self.include_unscoped.map(|flag| flag.0),
            self.include_other_orgs.map(|flag| flag.0),
        )
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ScopeParams {
    /// This scope and those under it.
    pub scope: Option<String>,
}

impl ScopeParams {
    pub fn parse(&self) -> Result<Scope> {
        Scope::parse_filter(self.scope.as_deref().unwrap_or_default())
    }
}
