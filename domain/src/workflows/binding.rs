//! Bindings: workflow facts that the service fills in from claims.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Object, facts};
use crate::{
    Code, Result,
    core::{ids::ClaimId, limits},
    live::watch::Pattern,
    memories::{ValidationStatus, claim::VisibleClaim},
};

const BINDINGS_MAX: usize = 20;
const SEGMENTS_MAX: usize = 16;

/// Stored as JSON, under these names.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = WorkflowBinding)]
pub struct Binding {
    /// Where in the facts, such as `review.latest`.
    pub path: String,
    /// Either this or `pattern`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub claim_id: Option<ClaimId>,
    /// As a watch's.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Object>)]
    pub pattern: Option<serde_json::Map<String, Value>>,
    /// Only claims stored since the run started count, so that an earlier run's do not.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub since_start: bool,
}

pub fn check(bindings: &[Binding]) -> Result<()> {
    limits::at_most_items("bindings", bindings.len(), BINDINGS_MAX)?;
    for (at, Binding { path, claim_id, pattern, .. }) in bindings.iter().enumerate() {
        let refuse = |problem: &str| Err(Code::InvalidValue.at(&format!("bindings[{at}]"), problem));
        let is_plain =
            |it: &str| !it.is_empty() && it.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
        if path.len() > limits::NAME_CHARS_MAX
            || path.split('.').count() > SEGMENTS_MAX
            || !path.split('.').all(is_plain)
        {
            return refuse("needs a `path` such as review.latest");
        }
        if claim_id.is_some() == pattern.is_some() {
            return refuse("needs either `claim_id` or `pattern`");
        }
        if bindings.iter().take(at).any(|earlier| facts::overlap(&earlier.path, path)) {
            return refuse("has a path that overlaps an earlier one");
        }
        pattern.as_ref().map(Pattern::parse).transpose()?;
    }
    super::run::check_size("bindings", &json!(bindings))
}

/// The fact value for the newest match. It does not depend on the current time, so an attested claim never reads as
/// trusted.
pub fn describe(matches: &[VisibleClaim]) -> Value {
    // A memory's claims are equally new, and a challenge to one of them must not be passed over.
    let review_priority = |it: &VisibleClaim| match it.review_status(&it.memory) {
        ValidationStatus::Challenged => 2,
        status => u8::from(status == ValidationStatus::Attested),
    };
    let Some(claim) = matches.iter().max_by_key(|it| (it.memory.created_at, it.memory.id, review_priority(it), it.id))
    else {
        return json!({ "present": false, "count": 0 });
    };
    json!({
        "present": true, "count": matches.len(), "validation_status": claim.review_status(&claim.memory),
        "quorum_met": claim.has_quorum(&claim.memory), "confidence": (f64::from(claim.confidence) * 1e4).round() / 1e4, "claim_id": claim.id,
    })
}

/// Merges the `bound` values into `facts` by path. Fails if `facts` already has a value at a bound path.
pub fn merge_bound_facts<'a>(
    facts: &Object,
    bound: impl IntoIterator<Item = (&'a String, &'a Value)>,
) -> Result<Object> {
    let mut all = facts.clone();
    for (path, value) in bound {
        facts::insert(&mut all, path, value.clone()).ok_or_else(|| {
            Code::BrokenRule.because(format!("the fact {path} is bound to claims, so it cannot also be set"))
        })?;
    }
    Ok(all)
}
