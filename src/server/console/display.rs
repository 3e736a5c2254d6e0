//! Formats values for pages.

use cg_domain::{Error, core::time::Timestamp, text};
use cg_service::clock;
use indicatif::{DecimalBytes, HumanCount};

use super::markdown;
use crate::wire::Time;

/// The labels that forms use for API fields, where they differ from the field's name.
const LABELS: &[(&str, &str)] = &[
    ("content", "text"),
    ("target_id", "words, name or id"),
    ("filters.webhook_url", "address"),
    ("org_id", "name"),
    ("token_budget", "number of tokens"),
    ("expires_in_days", "number of days"),
    ("profile_summary", "summary"),
    ("source_uri", "source"),
    ("access_list", "list of readers"),
    ("containing", "text"),
    ("since", "first date"),
    ("until", "last date"),
];

pub fn label(field: &str) -> String {
    LABELS.iter().find(|(name, _)| *name == field).map_or(field, |(_, label)| label).words()
}

pub fn problem(error: &Error) -> String {
    let Some(field) = error.field.as_deref() else { return error.sentence() };
    error.message.replacen(&format!("`{field}`"), &format!("the {}", label(field)), 1).sentence()
}

pub trait Moment {
    fn at(&self) -> Timestamp;

    fn day(&self) -> String {
        self.at().format("%-d %b %Y").to_string()
    }

    fn moment(&self) -> String {
        self.at().format("%-d %b %Y, %H:%M UTC").to_string()
    }

    fn ago(&self) -> String {
        match (clock::now() - self.at()).num_minutes() {
            0 => "just now".into(),
            minutes @ 1..60 => format!("{minutes} min ago"),
            minutes @ 60..1_440 => format!("{} h ago", minutes / 60),
            _ => self.day(),
        }
    }
}

impl Moment for Time {
    fn at(&self) -> Timestamp {
        self.0
    }
}

impl Moment for Timestamp {
    fn at(&self) -> Timestamp {
        *self
    }
}

pub trait Amount: Copy + TryInto<u64> {
    fn grouped(&self) -> String {
        HumanCount((*self).try_into().unwrap_or(0)).to_string()
    }

    fn size(&self) -> String {
        DecimalBytes((*self).try_into().unwrap_or(0)).to_string()
    }

    /// With the noun, which is given in the singular.
    fn of(&self, noun: &str) -> String {
        match ((*self).try_into().unwrap_or(0), noun.strip_suffix("ry")) {
            (1, _) => format!("1 {noun}"),
            (_, Some(stem)) => format!("{} {stem}ries", self.grouped()),
            _ => format!("{} {noun}s", self.grouped()),
        }
    }
}

impl<N: Copy + TryInto<u64>> Amount for N {}

pub trait Words: ToString {
    /// A name such as `dead_lettered`, in words.
    fn words(&self) -> String {
        self.to_string().replace('_', " ")
    }

    fn preview(&self) -> String {
        text::shorten(&text::one_line(text::first_chars(&self.to_string(), 600)), 260)
    }

    /// The start of a Markdown text, without its markup.
    fn excerpt(&self) -> String {
        markdown::to_plain(text::first_chars(&self.to_string(), 2_000)).preview()
    }

    /// The end of an id, which is its random part.
    fn short_id(&self) -> String {
        let id = self.to_string();
        format!("…{}", id.get(id.len().saturating_sub(6)..).unwrap_or_default())
    }

    fn if_empty(&self, fallback: &str) -> String {
        Some(self.to_string()).filter(|text| !text.is_empty()).unwrap_or_else(|| fallback.into())
    }

    fn sentence(&self) -> String {
        let text = self.to_string();
        let mut chars = text.chars();
        format!("{}{}.", chars.next().map(|it| it.to_uppercase().to_string()).unwrap_or_default(), chars.as_str())
    }

    /// Only these are rendered as links.
    fn is_web_address(&self) -> bool {
        let text = self.to_string().to_ascii_lowercase();
        text.starts_with("https://") || text.starts_with("http://")
    }

    /// The colour of a status's badge.
    fn tone(&self) -> &'static str {
        match self.to_string().as_str() {
            "attested" | "trusted" | "active" | "ready" | "in_sync" | "succeeded" | "pass" | "validate" | "sold"
            | "ok" | "validated" | "completed" | "promoted" | "converged" | "distilled" => "good",
            "challenged" | "dead_lettered" | "failing" | "unavailable" | "failed" | "dispute" | "reject"
            | "conflict" | "disputed" | "locked_out" => "bad",
            "suspended" | "paused" | "over_quota" | "retrying" | "needs_review" | "block" | "high_impact"
            | "expired" | "drafted" | "waiting" | "waiting-user" | "blocked" | "deprecated" | "negative_feedback"
            | "source_withdrawn" | "archived" | "hidden" | "superseded" | "waits_for_you" => "warn",
            "new" | "open" | "fork" | "federated" | "invited" => "info",
            _ => "plain",
        }
    }
}

impl<T: ToString + ?Sized> Words for T {}
