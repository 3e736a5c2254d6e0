//! A memory as it is sent between instances, and its conversion to a local copy.

use chrono::Datelike;
use serde::{Deserialize, Serialize};
use uuid::{Builder, Uuid};

use crate::{
    Code, Result,
    access::{
        AccessAttributes, CurationStatus,
        policy::{Policy, Price, Visibility},
        scope::Scope,
    },
    core::{
        ids::{AgentId, MemoryId, OrgId},
        limits::{self, CONTENT_CHARS_MAX, LABEL_CHARS_MAX},
        principal::Principal,
        sha256,
        time::{self, Timestamp},
    },
    memories::{
        Memory, SourceMetadata,
        claim::{self, Claim},
        draft::{
            DESCRIPTION_CHARS_MAX, {self},
        },
        facts::Fact,
    },
    text::secrets::Masker,
};

/// Masking secrets can make a text longer than the original.
const MASKED_GROWTH_MAX: usize = 4;
const BOUGHT_AS_MAX: usize = 100;

/// The names of its fields, and of those of `SourceMetadata`, are part of the protocol.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Publication {
    pub org_id: String,
    pub agent_id: AgentId,
    pub author_name: String,
    /// Empty if priced and not bought by an org of the peer. So are the source and its metadata, except the licence.
    pub content: String,
    /// In millionths.
    #[serde(default)]
    pub price: Price,
    #[serde(default)]
    pub description: String,
    /// For a correction, the earlier versions that orgs of the peer have paid for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub bought_as: Vec<MemoryId>,
    #[serde(default)]
    pub scope: String,
    #[serde(default)]
    pub source_uri: String,
    #[serde(default)]
    #[serde(rename = "notes")]
    pub source_metadata: SourceMetadata,
    pub occurred_at: Timestamp,
    pub created_at: Timestamp,
    #[serde(default)]
    pub expires_at: Option<Timestamp>,
}

/// Maps an id from `origin` to a local id. The timestamp is kept, for ordering. The rest is a digest of the origin and
/// the id, so a peer cannot name a local memory or another peer's.
pub fn local_id<Id: From<Uuid>>(origin: &str, remote: Uuid) -> Id {
    let digest = sha256::digest([origin.as_bytes(), b"\n", remote.as_bytes()].concat());
    let mut bytes = [0; 16];
    bytes.iter_mut().zip(remote.as_bytes().iter().take(6).chain(&digest)).for_each(|(byte, from)| *byte = *from);
    Builder::from_custom_bytes(bytes).into_uuid().into()
}

impl Publication {
    /// The sender checks as well as the receiver, so that nothing is sent that would be refused.
    pub fn check(&self) -> Result<()> {
        let Self { org_id, author_name, content, description, scope, source_uri, source_metadata, .. } = self;
        if OrgId::parse("org_id", org_id)?.as_str() != org_id {
            return Err(Code::InvalidValue.at("org_id", "must not start or end with a space"));
        }
        limits::name("author_name", author_name)?;
        limits::within("price", self.price.units(), 0.0..=limits::PRICE_MAX)?;
        limits::at_most_chars("description", description, DESCRIPTION_CHARS_MAX)?;
        if !self.price.is_free() {
            limits::required("description", description, DESCRIPTION_CHARS_MAX)?;
        }
        if self.price.is_free() || !content.is_empty() {
            limits::required("content", content, MASKED_GROWTH_MAX * CONTENT_CHARS_MAX)?;
        }
        limits::at_most_chars("source_uri", source_uri, MASKED_GROWTH_MAX * LABEL_CHARS_MAX)?;
        Scope::parse(scope)?;
        if self.bought_as.len() > BOUGHT_AS_MAX {
            return Err(Code::TooLong.at("bought_as", format!("may have {BOUGHT_AS_MAX} ids")));
        }
        if [content, description, source_uri].into_iter().chain(source_metadata.texts()).any(|text| text.contains('\0'))
        {
            return Err(Code::NulByte.because("a text holds the NUL character"));
        }
        let mut times = [self.occurred_at, self.created_at].into_iter().chain(self.expires_at);
        if times.any(|at| !(1000..=9999).contains(&at.year())) {
            return Err(Code::OutOfRange.because("a time lies outside the years 1000 to 9999"));
        }
        Ok(())
    }

    /// Claims are extracted locally from the text, so the peer's own extraction need not be trusted.
    pub fn into_memory(self, origin: &str, id: MemoryId, now: Timestamp) -> Result<Memory> {
        let Self { mut content, mut source_uri, mut source_metadata, .. } = self;
        let owner = Principal::new(OrgId::remote(origin, &self.org_id), local_id(origin, self.agent_id.0));
        source_metadata.evidence.retain(|line| !line.starts_with("source_agent:") && !line.starts_with("source_org:"));
        source_metadata
            .evidence
            .splice(..0, [format!("source_agent:{}", owner.agent), format!("source_org:{}", owner.org)]);
        let mut masker = Masker::default();
        masker.mask(&mut content);
        masker.mask(&mut source_uri);
        source_metadata.mask(&mut masker);

        let policy = Policy { visibility: Visibility::Published, price: self.price, ..Policy::default() };
        let access_attrs = AccessAttributes {
            owner,
            policy,
            scope: Scope::parse(&self.scope)?,
            curation: CurationStatus::Active,
            buyers: Vec::new(),
        };
        let mut claims = if content.is_empty() {
            vec![Claim::unseen(Uuid::nil().into())]
        } else {
            claim::extract(&content, Uuid::nil)
        };
        for (position, claim) in claims.iter_mut().enumerate() {
            claim.id = local_id(&format!("claim {position}"), id.0);
            claim.fact_key = Fact::of(claim).map(|fact| fact.key(&access_attrs));
        }
        // A date in the future would stay at the top of every feed.
        let created_at = time::to_microseconds(self.created_at).min(now);
        Ok(Memory {
            id,
            access_attrs,
            author_name: format!("{}@{}", self.author_name.trim(), origin.rsplit('/').next().unwrap_or(origin)),
            author_reputation: 0.0,
            content,
            description: draft::description(&self.description)?,
            claims,
            source_uri,
            source_metadata,
            attributes: Default::default(),
            usage: Default::default(),
            replaces: None,
            curation_reason: String::new(),
            curated_at: None,
            occurred_at: time::to_microseconds(self.occurred_at),
            created_at,
            updated_at: created_at,
            expires_at: self.expires_at.map(time::to_microseconds),
        })
    }
}
