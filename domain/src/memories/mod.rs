//! Memories, with their claims, facts and votes, and how a store request becomes a memory.

pub mod attributes;
#[cfg(test)]
pub(crate) mod builder;
pub mod claim;
pub mod draft;
pub mod facts;
pub mod filters;
pub mod grant;
pub mod item;
pub mod replacement;
pub mod skill;
pub mod tiers;
pub mod usage;
pub mod votes;

use std::{
    collections::HashSet,
    sync::{Arc, OnceLock},
};

use serde::{Deserialize, Serialize};

use crate::{
    access::{self, Access, AccessAttributes, CurationStatus, ReadContext, scope::Scope},
    core::{ids::MemoryId, json::StringMap, principal::Principal, time::Timestamp, user::UserId},
    named_enum,
    text::{entities::Entity, secrets::Masker},
};
use attributes::{Attributes, Facets};
use claim::Claim;
use usage::{DECAYED, ItemUsage};

named_enum! {
    ValidationStatus {
        Unreviewed = "unreviewed",
        Attested = "attested",
        Challenged = "challenged",
        Trusted = "trusted",
        Rejected = "rejected",
        Expired = "expired",
    }
}

/// What the author says about a memory besides its text. It is stored as one JSON value, under these names.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SourceMetadata {
    pub license: String,
    pub source_type: String,
    pub source_label: String,
    pub metadata: StringMap,
    pub ingest_metadata: StringMap,
    pub evidence: Vec<String>,
    pub citations: Vec<String>,
    pub section_refs: Vec<String>,
    /// The offset that `occurred_at` was written with, which decides what day "yesterday" was.
    #[serde(skip_serializing_if = "is_utc")]
    pub utc_offset_minutes: i16,
}

fn is_utc(offset_minutes: &i16) -> bool {
    *offset_minutes == 0
}

impl SourceMetadata {
    /// The source with its label, for a person.
    pub fn source_name(&self, source_uri: &str) -> String {
        Vec::from_iter([source_uri, &self.source_label].into_iter().filter(|it| !it.is_empty())).join(": ")
    }

    pub(crate) fn texts(&self) -> impl Iterator<Item = &String> {
        let maps = self.metadata.iter().chain(&self.ingest_metadata).flat_map(|(key, value)| [key, value]);
        let lists = self.evidence.iter().chain(&self.citations).chain(&self.section_refs);
        [&self.license, &self.source_type, &self.source_label].into_iter().chain(lists).chain(maps)
    }

    pub(crate) fn mask(&mut self, masker: &mut Masker) {
        let lists = self.evidence.iter_mut().chain(&mut self.citations).chain(&mut self.section_refs);
        let labels = [&mut self.license, &mut self.source_type, &mut self.source_label];
        labels.into_iter().chain(lists).for_each(|text| masker.mask(text));
        masker.mask_map(&mut self.metadata);
        masker.mask_map(&mut self.ingest_metadata);
    }

    /// The size that a memory with this metadata, content and source counts towards the storage quota.
    pub(crate) fn bytes_with(&self, content: &str, source_uri: &str) -> usize {
        content.len() + source_uri.len() + serde_json::to_vec(self).map_or(0, |json| json.len())
    }
}

pub fn thread(owner: &Principal, scope: &Scope, source_uri: &str) -> i64 {
    let name = owner.users.qualify(format!("{}\n{}\n{source_uri}", owner.org, scope.as_str()));
    crate::text::terms::label("thread", &name).cast_signed()
}

#[derive(Debug, Clone)]
pub struct Memory {
    pub id: MemoryId,
    pub access_attrs: AccessAttributes,
    pub author_name: String,
    /// 0 if the reader may not see the author's profile, and in the reply to a store.
    pub author_reputation: f64,
    /// Empty for a peer's priced memory that no local org has bought.
    pub content: String,
    /// The seller's description, which other orgs can read before buying.
    pub description: String,
    pub claims: Vec<Claim>,
    pub source_uri: String,
    pub source_metadata: SourceMetadata,
    pub attributes: Attributes,
    /// The reader's org's feedback on the memory as a whole. Each claim has its own.
    pub usage: ItemUsage,
    /// The memory that this one corrects.
    pub replaces: Option<MemoryId>,
    pub curation_reason: String,
    pub curated_at: Option<Timestamp>,
    pub occurred_at: Timestamp,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    pub expires_at: Option<Timestamp>,
}

impl Memory {
    pub fn stored_bytes(&self) -> usize {
        self.source_metadata.bytes_with(&self.content, &self.source_uri) + self.attributes.bytes()
    }

    /// Its approximate size with its claims, loaded or in a reply. The column `cost` uses the same formula.
    pub fn cost(&self) -> usize {
        let source_metadata = self.source_metadata.bytes_with("", "");
        // Each claim repeats the grantees, and some of the evidence and the citations.
        let of_claim = 1024
            + 40 * self.access_attrs.policy.access_list.len()
            + source_metadata.min(2 * crate::core::limits::COPIED_LIST_BYTES_MAX);
        self.stored_bytes() + self.content.len() + self.claims.len() * of_claim
    }

    pub fn confidence(&self) -> f64 {
        self.attributes.confidence(&self.source_metadata.source_type)
    }

    pub fn total_usage(&self) -> ItemUsage {
        self.claims.iter().fold(self.usage, |sum, claim| sum + claim.usage)
    }

    pub fn visible_to_author(self, now: Timestamp) -> Option<VisibleMemory> {
        let author = self.access_attrs.owner.clone();
        self.visible_to(&author, now)
    }

    /// The date of `occurred_at` in the author's time zone.
    pub fn day(&self) -> chrono::NaiveDate {
        crate::core::time::local_day(self.occurred_at, self.source_metadata.utc_offset_minutes)
    }

    pub fn is_expired(&self, now: Timestamp) -> bool {
        self.expires_at.is_some_and(|expiry| expiry <= now)
    }

    /// A key shared by the memories that have the same org, user, scope and source. `None` if there is no source.
    pub fn thread(&self) -> Option<i64> {
        (!self.source_uri.is_empty())
            .then(|| thread(&self.access_attrs.owner, &self.access_attrs.scope, &self.source_uri))
    }

    /// Whether it is a message of a transcript or a chat. Its label is then its folder, channel or title.
    pub fn is_message(&self) -> bool {
        self.source_uri.starts_with(TRANSCRIPT_PREFIX)
            || [attributes::IMPORTED_MESSAGE, attributes::ASSISTANT_MESSAGE]
                .contains(&self.source_metadata.source_type.as_str())
    }

    /// Where it is from, for a model: its file with its page, or its chat with its channel or title. It may be empty.
    pub fn citation(&self) -> String {
        let SourceMetadata { source_label, source_type, metadata, .. } = &self.source_metadata;
        match (self.source_uri.split_once(':'), metadata.get(PAGE)) {
            _ if self.source_uri.is_empty() => source_label.clone(),
            (_, Some(page)) if source_type == "document" => format!("{}, page {page}", self.source_uri),
            (Some((system @ ("slack" | "chatgpt" | "claude-ai"), _)), _) if !source_label.is_empty() => {
                format!("{system}: {source_label}")
            }
            _ => self.source_uri.clone(),
        }
    }

    /// The file that a record was imported from, or empty. `source_uri` holds the record's own source, if it has one.
    pub fn imported_file(&self) -> &str {
        let SourceMetadata { source_label, section_refs, ingest_metadata, .. } = &self.source_metadata;
        match self.is_message() {
            true => ingest_metadata.get("file").map_or("", String::as_str),
            // A section's label is its heading.
            false if source_label.starts_with('/') && section_refs.is_empty() => source_label,
            false => "",
        }
    }

    /// The `user_id` in its metadata, which is a label and has no part in the access rule.
    pub fn labelled_user(&self) -> Option<&str> {
        self.source_metadata.metadata.get("user_id").map(String::as_str).filter(|user| !user.is_empty())
    }

    /// The end user that it is about, even if only a label says so. Memories of different users say nothing about
    /// each other.
    pub fn subject_user(&self) -> Option<&str> {
        self.access_attrs.owner.users.id().map(UserId::as_str).or(self.labelled_user())
    }

    /// Whether a claim of one could replace a claim of the other: they have the same org, scope and user.
    pub fn is_comparable_with(&self, other: &Self) -> bool {
        self.access_attrs.owner.org == other.access_attrs.owner.org
            && self.access_attrs.scope == other.access_attrs.scope
            && self.access_attrs.owner.users == other.access_attrs.owner.users
            && self.subject_user() == other.subject_user()
            && self.is_assistants() == other.is_assistants()
    }

    /// Whether it is what an assistant said in a conversation.
    pub fn is_assistants(&self) -> bool {
        self.source_metadata.source_type == attributes::ASSISTANT_MESSAGE
    }

    /// Hidden or archived.
    pub fn is_withdrawn(&self) -> bool {
        self.access_attrs.curation != CurationStatus::Active
    }

    /// The distinct entities of its claims, each as it is first spelled.
    pub fn entities(&self) -> Vec<&Entity> {
        let mut keys = HashSet::new();
        self.claims.iter().flat_map(|claim| &claim.entities).filter(|entity| keys.insert(&entity.key)).collect()
    }

    pub fn access(&self, reader: &Principal, now: Timestamp) -> Access {
        access::access(reader, &self.access_attrs, self.is_expired(now))
    }

    pub fn validation_status(&self, now: Timestamp) -> ValidationStatus {
        use ValidationStatus::{Attested, Challenged, Expired, Trusted, Unreviewed};
        let any_claim_is =
            |status: &ValidationStatus| self.claims.iter().any(|claim| claim.status(self, now) == *status);
        // One trusted sentence does not make a memory trusted.
        [Expired, Challenged, Attested, Trusted]
            .into_iter()
            .find(any_claim_is)
            .map_or(Unreviewed, |it| if it == Trusted { Attested } else { it })
    }

    /// 1 when it has just occurred, and half as much every 90 days. Shown, but not ranked by.
    pub fn freshness(&self, now: Timestamp) -> f64 {
        0.5_f64.powf((now - self.occurred_at).num_days().max(0) as f64 / 90.0)
    }

    /// The memory as `reader` may see it: whole, with its text blanked, or not at all.
    pub fn visible_to(mut self, reader: &Principal, now: Timestamp) -> Option<VisibleMemory> {
        let access = self.access(reader, now);
        if access == Access::Denied {
            return None;
        }
        let of_another_org = reader.org != self.access_attrs.owner.org;
        if of_another_org && !self.access_attrs.owner.org.is_remote() {
            // Other orgs may not see the other grantees, or the reasons for curation and reviews.
            self.access_attrs.policy.access_list.retain(|grantee| reader.is_named_by(grantee));
            self.curation_reason.clear();
            self.replaces = None;
            self.claims.iter_mut().flat_map(|claim| &mut claim.votes).for_each(|vote| vote.reason.clear());
        }
        if access == Access::Locked {
            self.content.clear();
            self.source_uri.clear();
            self.source_metadata =
                SourceMetadata { license: self.source_metadata.license, ..SourceMetadata::default() };
            self.attributes = Attributes::default();
            self.claims.iter_mut().for_each(Claim::blank);
        }
        Some(VisibleMemory { memory: self, access, of_another_org, now })
    }
}

/// A memory that is checked for many readers. Readers in its own org share one `VisibleMemory`.
#[derive(Debug)]
pub struct SharedMemory {
    memory: Memory,
    for_own_org: OnceLock<Arc<VisibleMemory>>,
}

impl SharedMemory {
    pub fn new(memory: Memory) -> Self {
        Self { memory, for_own_org: Default::default() }
    }

    pub fn visible_to(&self, reader: &Principal, now: Timestamp) -> Option<Arc<VisibleMemory>> {
        let copy = || self.memory.clone().visible_to(reader, now).map(Arc::new);
        match self.memory.access(reader, now) {
            Access::Denied => None,
            Access::Readable if reader.org == self.memory.access_attrs.owner.org => self
                .for_own_org
                .get()
                .cloned()
                .or_else(|| copy().inspect(|visible| drop(self.for_own_org.set(visible.clone())))),
            _ => copy(),
        }
    }
}

/// The fields of a memory that the search indexes need.
#[derive(Debug, Clone)]
pub struct Indexable {
    pub id: MemoryId,
    pub access_attrs: AccessAttributes,
    pub author_name: String,
    pub content: String,
    pub source_uri: String,
    pub imported_file: String,
    pub metadata: StringMap,
    pub tags: Vec<String>,
    pub facets: Facets,
    pub thread: Option<i64>,
    pub claim_count: usize,
    /// Challenged if any claim is, or else attested if any is.
    pub review: ValidationStatus,
    pub occurred_at: Timestamp,
    pub utc_offset_minutes: i16,
    pub expires_at: Option<Timestamp>,
    /// Empty until the memory has been embedded.
    pub embedding: Embedding,
}

/// A text's vectors, in their stored form.
#[derive(Debug, Clone, Default)]
pub struct Embedding {
    /// A vector for each passage.
    pub passages: Vec<u8>,
    /// A contextual vector for each word. Empty if the model does not produce them.
    pub words: Vec<u8>,
}

/// A memory that has passed the access rule. Replies are built from these alone.
#[derive(Debug, Clone)]
pub struct VisibleMemory {
    memory: Memory,
    access: Access,
    of_another_org: bool,
    now: Timestamp,
}

impl VisibleMemory {
    pub fn is_locked(&self) -> bool {
        self.access == Access::Locked
    }

    pub fn is_readable(&self) -> bool {
        self.access == Access::Readable
    }

    /// A memory that was archived by decay still counts as evidence.
    pub fn is_evidence(&self) -> bool {
        self.is_readable()
            || (self.access == Access::Inactive && self.curation_reason == DECAYED && !self.is_expired(self.now))
    }

    pub fn is_of_another_org(&self) -> bool {
        self.of_another_org
    }

    /// Whether the votes were cast in another org. Votes on a peer's memory are those of the reader's own org.
    pub fn has_others_votes(&self) -> bool {
        self.of_another_org && !self.access_attrs.owner.org.is_remote()
    }

    /// When the access rule was applied.
    pub fn now(&self) -> Timestamp {
        self.now
    }
}

impl std::ops::Deref for VisibleMemory {
    type Target = Memory;

    fn deref(&self) -> &Memory {
        &self.memory
    }
}

impl ReadContext {
    pub fn access_to(&self, memory: &Memory) -> Access {
        self.access(&memory.access_attrs, memory.is_expired(self.now))
    }
}

/// The metadata key of the page that a section of a document is on.
pub const PAGE: &str = "page";
pub const TRANSCRIPT_PREFIX: &str = "claude-code:";
