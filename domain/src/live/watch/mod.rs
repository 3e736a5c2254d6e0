//! Watches, which are saved queries, and the notifications for new claims that match them.

mod index;
mod pattern;

pub use index::WatchIndex;
pub use pattern::{Fields, Pattern};

use crate::{
    Code, Result,
    access::scope::Scope,
    core::{
        ids::{ClaimId, MemoryId, NotificationId, WatchId},
        limits::{self, LABEL_CHARS_MAX, LIST_ITEMS_MAX, MAP_BYTES_MAX},
        principal::Principal,
        time::Timestamp,
    },
    text::{
        secrets::{self, Masker},
        terms,
    },
};

#[derive(Debug, Clone)]
pub struct Watch {
    pub id: WatchId,
    pub owner: Principal,
    pub name: String,
    pub query: String,
    /// Unlike in `pattern`, unknown keys are allowed here. They are stored and ignored.
    pub filters: Fields,
    pub pattern: Fields,
    /// Set for a watch that matches by embedding similarity.
    pub min_similarity: Option<f64>,
    pub webhook: Option<Webhook>,
    pub active: bool,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

pub const PAUSED: &str = "this webhook is paused, because its secret was encrypted under another `CG_SECRET_KEY`; \
    have that key put back, or make the webhook again";

#[derive(Clone)]
pub struct Webhook {
    /// Unmasked, since a receiver's address often holds its secret.
    pub url: String,
    pub encrypted_secret: Vec<u8>,
    /// This node cannot decrypt the secret, so nothing is sent. Not stored: it is set when the watch is shown.
    pub is_paused: bool,
}

impl std::fmt::Debug for Webhook {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str("Webhook")
    }
}

#[derive(Debug, Clone)]
pub struct Notification {
    pub id: NotificationId,
    pub owner: Principal,
    pub watch: WatchId,
    pub memory: MemoryId,
    pub claim: ClaimId,
    pub delivered: bool,
    pub created_at: Timestamp,
}

impl Watch {
    /// Checks the limits and the conditions, and masks secrets.
    pub fn checked(mut self) -> Result<Self> {
        limits::at_most_chars("query", &self.query, LABEL_CHARS_MAX)?;
        limits::at_most_chars("name", &self.name, LABEL_CHARS_MAX)?;
        for (name, fields) in [("filters", &mut self.filters), ("pattern", &mut self.pattern)] {
            limits::at_most_items(name, fields.len(), LIST_ITEMS_MAX)?;
            if serde_json::to_vec(fields).map_or(0, |json| json.len()) > MAP_BYTES_MAX {
                return Err(Code::TooLong.at(name, format!("may have {MAP_BYTES_MAX} bytes")));
            }
            // Checked here because `Pattern` also parses stored watches, which must stay readable.
            let scopes = fields.get("scope").map(|it| it.as_array().map_or(std::slice::from_ref(it), Vec::as_slice));
            for scope in scopes.into_iter().flatten().filter_map(|it| it.as_str()) {
                Scope::parse_filter(scope).map_err(|error| error.within(name))?;
            }
            Masker::default().mask_object(fields);
        }
        Pattern::of(&self)?;
        if let Some(similarity) = self.min_similarity {
            limits::within("min_similarity", similarity, 0.0..=1.0)?;
            limits::required("query", &self.query, LABEL_CHARS_MAX)?;
        } else if !self.query.trim().is_empty() && terms::of_query(&self.query).is_empty() {
            return Err(Code::BrokenRule.at("query", "has no word that carries meaning, so it would never match"));
        }
        Ok(Self { name: secrets::masked(&self.name), query: secrets::masked(&self.query), ..self })
    }
}
