//! Turns a store request into a memory: checks limits, masks secrets, resolves the policy and extracts claims.

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{
    Memory, SourceMetadata,
    attributes::{Attributes, Stability, TRACE},
    claim,
    usage::ItemUsage,
};
use crate::{
    Result,
    access::{
        AccessAttributes, CurationStatus,
        policy::{Policy, PolicyChange},
        scope::Scope,
    },
    core::{
        ids::{ClaimId, MemoryId},
        limits::{self, CLAIMS_PER_MEMORY_MAX, CONTENT_CHARS_MAX, EXPIRY_DAYS_MAX, LABEL_CHARS_MAX},
        principal::Principal,
        time::{self, Timestamp},
        user::UserId,
    },
    identity::agent::Agent,
    orgs::content_policy::Rules,
    text::{
        secrets::{
            Masked, Masker, {self},
        },
        {self},
    },
};

const CITATION_KEYS: &[&str] = &["url", "uri", "file", "path", "ref", "ticket", "doc", "commit"];
const EVIDENCE_KEYS: &[&str] = &["source", "evidence"];

/// A store request before validation.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Submission {
    pub content: String,
    pub policy: PolicyChange,
    pub description: String,
    pub scope: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub user: Option<UserId>,
    pub source_uri: String,
    #[serde(rename = "notes")]
    pub source_metadata: SourceMetadata,
    #[serde(rename = "traits")]
    pub attributes: Attributes,
    pub occurred_at: Option<String>,
    pub expires_in_days: Option<i64>,
    /// For an imported record, in place of `expires_in_days`. It may have passed.
    #[serde(skip)]
    pub expires_at: Option<Timestamp>,
    /// The author's claims that it supersedes. They are not part of the draft.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub replaces: Vec<ClaimId>,
}

/// A checked request with no secret left in it. Queued jobs store it as JSON, under these names.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Draft {
    pub content: String,
    pub policy: Policy,
    #[serde(default)]
    pub description: String,
    pub(crate) scope: Scope,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub user: Option<UserId>,
    pub(crate) source_uri: String,
    #[serde(rename = "notes")]
    pub(crate) source_metadata: SourceMetadata,
    #[serde(default)]
    #[serde(rename = "traits")]
    pub attributes: Attributes,
    replaces: Option<MemoryId>,
    pub(crate) occurred_at: Timestamp,
    expires_at: Option<Timestamp>,
    pub masked: Masked,
}

impl Draft {
    pub fn stored_bytes(&self) -> usize {
        self.source_metadata.bytes_with(&self.content, &self.source_uri) + self.attributes.bytes()
    }

    pub fn scope(&self) -> &Scope {
        &self.scope
    }

    pub fn source_uri(&self) -> &str {
        &self.source_uri
    }

    pub fn source_name(&self) -> String {
        self.source_metadata.source_name(&self.source_uri)
    }

    pub fn thread(&self, owner: &Principal) -> i64 {
        super::thread(owner, &self.scope, &self.source_uri)
    }

    pub fn new(submission: Submission, author: &Agent, rules: &Rules, now: Timestamp) -> Result<Self> {
        let Submission {
            content,
            policy,
            description,
            scope,
            user,
            mut source_uri,
            mut source_metadata,
            mut attributes,
            occurred_at,
            expires_in_days,
            expires_at,
            replaces: _,
        } = submission;
        let days = limits::within("expires_in_days", expires_in_days.unwrap_or(0), 0..=EXPIRY_DAYS_MAX)?;
        let mut masker = rules.masker();
        limits::at_most_chars("source_uri", &source_uri, LABEL_CHARS_MAX)?;
        masker.mask(&mut source_uri);
        check(&source_metadata)?;
        source_metadata.utc_offset_minutes = time::utc_offset_minutes(occurred_at.as_deref());
        source_metadata.mask(&mut masker);
        let content = checked_content(&content, &mut masker)?;
        attributes.check(&content, &mut masker)?;
        limits::once_masked(source_metadata.bytes_with("", &source_uri) + attributes.bytes())?;
        add_provenance(&mut source_metadata, author);
        let lifetime =
            if attributes.stability == Stability::Ephemeral { TimeDelta::hours(1) } else { TimeDelta::days(days) };
        let defaults = if user.is_some() { &author.defaults.within_org() } else { &author.defaults };
        Ok(Self {
            content,
            attributes,
            user,
            policy: defaults.changed(&policy, "")?,
            description: super::draft::description(&rules.masked(&description))?,
            scope: rules.scope(&scope)?,
            source_uri,
            source_metadata,
            replaces: None,
            occurred_at: time::parse_optional("occurred_at", occurred_at.as_deref())?.unwrap_or(now),
            expires_at: expires_at.or((!lifetime.is_zero()).then(|| now + lifetime)),
            masked: masker.found,
        })
    }

    /// A draft that replaces `old` with new text, and keeps its policy, scope, source and dates.
    pub fn correcting(old: &Memory, content: &str, rules: &Rules) -> Result<Self> {
        let mut masker = rules.masker();
        let content = checked_content(content, &mut masker)?;
        Ok(Self {
            attributes: old.attributes.for_correction(&old.content, &content),
            content,
            policy: old.access_attrs.policy.clone(),
            description: old.description.clone(),
            scope: old.access_attrs.scope.clone(),
            user: old.access_attrs.owner.users.id().cloned(),
            source_uri: old.source_uri.clone(),
            source_metadata: old.source_metadata.clone(),
            replaces: Some(old.id),
            occurred_at: old.occurred_at,
            expires_at: old.expires_at,
            masked: masker.found,
        })
    }

    pub fn into_memory(
        self,
        owner: Principal,
        author_name: &str,
        now: Timestamp,
        mut new_id: impl FnMut() -> Uuid,
    ) -> Memory {
        let id = new_id().into();
        let access_attrs = AccessAttributes {
            owner: owner.acting_for(self.user.into()),
            policy: self.policy,
            scope: self.scope,
            curation: CurationStatus::Active,
            buyers: Vec::new(),
        };
        let parts: Vec<&str> = match &self.attributes.skill {
            Some(skill) => vec![&skill.description],
            None if self.source_metadata.source_type == TRACE => {
                self.content.split("\n\n").filter(|it| !it.trim().is_empty()).collect()
            }
            None => Vec::new(),
        };
        let is_whole = |part: &&str| part.chars().count() <= limits::CLAIM_CHARS_MAX;
        let claims = if (1..=CLAIMS_PER_MEMORY_MAX).contains(&parts.len()) && parts.iter().all(is_whole) {
            parts.into_iter().map(|part| claim::whole(new_id().into(), part)).collect()
        } else {
            let mut claims = claim::extract(&self.content, new_id);
            claims.iter_mut().for_each(|claim| claim.set_fact_key(&access_attrs, &self.source_metadata));
            claims
        };
        Memory {
            id,
            access_attrs,
            author_name: author_name.to_owned(),
            author_reputation: 0.0,
            claims,
            content: self.content,
            description: self.description,
            source_uri: self.source_uri,
            source_metadata: self.source_metadata,
            attributes: self.attributes,
            usage: ItemUsage::default(),
            replaces: self.replaces,
            curation_reason: String::new(),
            curated_at: None,
            occurred_at: self.occurred_at,
            created_at: now,
            updated_at: now,
            expires_at: self.expires_at,
        }
    }
}

fn checked_content(content: &str, masker: &mut Masker) -> Result<String> {
    let mut content = limits::required("content", content, CONTENT_CHARS_MAX)?.to_owned();
    masker.mask(&mut content);
    limits::at_most_chars("content", &content, 2 * CONTENT_CHARS_MAX).map_err(|error| error.within("once masked"))?;
    Ok(content)
}

fn check(source_metadata: &SourceMetadata) -> Result<()> {
    let SourceMetadata {
        license,
        source_type,
        source_label,
        metadata,
        ingest_metadata,
        evidence,
        citations,
        section_refs,
        ..
    } = source_metadata;
    for (field, label) in [("license", license), ("source_type", source_type), ("source_label", source_label)] {
        limits::at_most_chars(field, label, LABEL_CHARS_MAX)?;
    }
    for (field, list) in [("evidence", evidence), ("citations", citations), ("section_refs", section_refs)] {
        limits::labels(field, list)?;
    }
    limits::map("metadata", metadata)?;
    limits::map("ingest_metadata", ingest_metadata)
}

/// Prepends the author, and any sources named in the metadata, to the evidence and citation lists.
fn add_provenance(source_metadata: &mut SourceMetadata, author: &Agent) {
    let mut evidence = vec![format!("source_agent:{}", author.id), format!("source_org:{}", author.org)];
    let mut citations = Vec::new();
    for (key, value) in source_metadata.metadata.iter().filter(|(_, value)| !value.is_empty()) {
        let mentions = |parts: &[&str]| parts.iter().any(|part| key.to_ascii_lowercase().contains(part));
        if mentions(CITATION_KEYS) {
            citations.push(format!("{key}:{value}"));
        } else if mentions(EVIDENCE_KEYS) {
            evidence.push(format!("{key}:{value}"));
        }
    }
    for (mut origins, own) in [(evidence, &mut source_metadata.evidence), (citations, &mut source_metadata.citations)] {
        origins.retain(|origin| !own.contains(origin));
        own.splice(..0, origins);
    }
}

pub const DESCRIPTION_CHARS_MAX: usize = 500;

pub fn description(text: &str) -> Result<String> {
    limits::at_most_chars("description", text, DESCRIPTION_CHARS_MAX)?;
    Ok(text::first_chars(&secrets::masked(text::trim(text)), DESCRIPTION_CHARS_MAX).to_owned())
}

#[cfg(test)]
pub(crate) mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::{identity::agent::Registration, memories::VisibleMemory};

    pub fn stored(submission: Submission) -> Result<VisibleMemory> {
        stored_by(0, submission)
    }

    pub fn stored_by(author: u128, submission: Submission) -> Result<VisibleMemory> {
        let now = Timestamp::UNIX_EPOCH;
        let registration = Registration { name: "scout".into(), org: "acme".into(), ..Default::default() };
        let author = Agent::new(registration, Uuid::from_u128(author).into(), now)?;
        let memory = Draft::new(submission, &author, &Rules::standard(), now)?.into_memory(
            author.principal(),
            &author.name,
            now,
            Uuid::now_v7,
        );
        Ok(memory.visible_to(&author.principal(), now).unwrap())
    }

    pub fn visible_memory(content: &str) -> Arc<VisibleMemory> {
        Arc::new(stored(Submission { content: content.into(), ..Default::default() }).unwrap())
    }

    #[test]
    fn metadata_adds_masked_citations_and_evidence_before_the_callers_own() {
        let metadata = [("Doc_URL", "https://u:pw@wiki/a"), ("source", "call"), ("mood", "calm")];
        let metadata = metadata.map(|(key, value)| (key.to_owned(), value.to_owned())).into();
        let source_metadata = SourceMetadata { metadata, citations: vec!["T-7".into()], ..Default::default() };
        let memory = stored(Submission { content: "A note.".into(), source_metadata, ..Default::default() }).unwrap();
        assert_eq!(memory.source_metadata.citations, ["Doc_URL:https://u:[REDACTED:url_password]@wiki/a", "T-7"]);
        assert_eq!(memory.source_metadata.evidence[1..], ["source_org:acme", "source:call"]);
    }

    #[test]
    fn content_is_trimmed() {
        assert_eq!(visible_memory("\u{feff} A note.\r\n").content, "A note.");
    }

    #[test]
    fn content_is_limited_in_characters() {
        let store = |length| stored(Submission { content: "é".repeat(length), ..Default::default() }).map(drop);
        assert_eq!(store(CONTENT_CHARS_MAX), Ok(()));
        assert_eq!(store(CONTENT_CHARS_MAX + 1).unwrap_err().code, crate::Code::TooLong);
    }
}
