//! Cohorts, which say which memories background work may combine, and the memories that it derives from them.

use uuid::{Builder, Uuid};

use super::link::{Link, Relation};
use crate::{
    access::{
        AccessAttributes, CurationStatus,
        policy::{Policy, Visibility},
        scope::Scope,
    },
    core::{
        ids::{AgentId, OrgId},
        principal::Principal,
        sha256,
        time::Timestamp,
        user::Users,
    },
    memories::{
        Memory, SourceMetadata,
        attributes::{Attributes, DerivationRule, Stability},
        claim,
        item::{Item, ItemRef},
        skill::Skill,
        usage::ItemUsage,
    },
};

/// Memories with the same user, readers, price, scope and licence. Whoever can read one of them can read them all.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Cohort {
    org: OrgId,
    users: Users,
    scope: Scope,
    policy: Policy,
    owner: Option<AgentId>,
    license: String,
}

impl Cohort {
    pub fn of(memory: &Memory) -> Self {
        Self::new(&memory.access_attrs, &memory.source_metadata.license)
    }

    fn new(AccessAttributes { owner, policy, scope, .. }: &AccessAttributes, license: &str) -> Self {
        let mut policy = policy.clone();
        policy.access_list.sort();
        let is_common = policy.price.is_free() && matches!(policy.visibility, Visibility::Org | Visibility::Published);
        Self {
            org: owner.org.clone(),
            users: owner.users.clone(),
            scope: scope.clone(),
            policy,
            owner: (!is_common).then_some(owner.agent),
            license: license.into(),
        }
    }

    /// Whether such a memory could be in this cohort. The licence is ignored, because the index does not have it.
    pub fn may_hold(&self, access_attrs: &AccessAttributes) -> bool {
        access_attrs.scope == self.scope && Self::new(access_attrs, &self.license) == *self
    }

    /// A principal who can read the cohort, and as little else as possible.
    pub fn reader(&self) -> Principal {
        let agent = self.owner.map(|agent| Principal::new(self.org.clone(), agent));
        agent.unwrap_or_else(|| Principal::operator(&self.org)).acting_for(self.users.clone())
    }
}

/// A derived memory that has not been stored yet, with its sources.
#[derive(Debug, Clone)]
pub struct DerivedMemory {
    pub memory: Memory,
    /// The best first.
    pub sources: Vec<Item>,
}

/// A deterministic id, so a second pass makes the same one: the newest source's timestamp, for order, then a digest.
fn derived_id(kind: &str, sources: &[Item]) -> Uuid {
    let mut ids: Vec<_> = sources.iter().map(|it| it.id().uuid()).collect();
    ids.sort();
    let digest = sha256::digest(format!("{kind} {ids:?}"));
    let mut bytes = ids.last().copied().unwrap_or_default().into_bytes();
    bytes.iter_mut().skip(6).zip(digest).for_each(|(byte, from)| *byte = from);
    Builder::from_custom_bytes(bytes).into_uuid()
}

impl DerivedMemory {
    /// `None` if `sources` is empty.
    pub fn new(
        rule: DerivationRule,
        sources: Vec<Item>,
        content: String,
        confidence: f64,
        now: Timestamp,
    ) -> Option<Self> {
        let best = &sources.first()?.memory;
        let mut tags: Vec<_> = match rule.is_dream() {
            true => vec!["dreamed".into(), rule.to_string()],
            false => sources.iter().flat_map(|it| it.memory.attributes.tags.clone()).collect(),
        };
        tags.sort();
        tags.dedup();
        tags.truncate(crate::core::limits::LIST_ITEMS_MAX);
        let (source_type, stability) = match rule {
            DerivationRule::Merge => ("merge_result", Stability::Stable),
            DerivationRule::Distillation => ("distillation", Stability::Permanent),
            DerivationRule::Pattern | DerivationRule::Pitfall => ("agent_inference", Stability::Stable),
            DerivationRule::Hypothesis => ("agent_inference", Stability::Transient),
        };
        let skill = (rule == DerivationRule::Distillation).then(Skill::default);
        let confidence = Some((confidence * 1e4).round() / 1e4);
        // A merge takes the date of its author's latest source, so that none of those sources is newer than it.
        let repeats = sources
            .iter()
            .filter(|it| rule == DerivationRule::Merge && it.memory.access_attrs.owner == best.access_attrs.owner);
        let occurred_at = repeats.map(|it| it.memory.occurred_at).max().unwrap_or(best.occurred_at);
        let memory = Memory {
            id: derived_id(rule.as_str(), &sources).into(),
            access_attrs: AccessAttributes {
                curation: CurationStatus::Active,
                buyers: Vec::new(),
                ..best.access_attrs.clone()
            },
            author_name: best.author_name.clone(),
            author_reputation: 0.0,
            content: String::new(),
            description: String::new(),
            claims: Vec::new(),
            source_uri: String::new(),
            source_metadata: SourceMetadata {
                license: best.source_metadata.license.clone(),
                source_type: source_type.into(),
                ..SourceMetadata::default()
            },
            attributes: Attributes { tags, stability, confidence, skill, made_by: Some(rule), ..Attributes::default() },
            usage: match rule {
                DerivationRule::Merge => ItemUsage::inherited(&sources.iter().map(Item::usage).collect::<Vec<_>>()),
                _ => ItemUsage::default(),
            },
            replaces: None,
            curation_reason: String::new(),
            curated_at: None,
            occurred_at,
            created_at: now,
            updated_at: now,
            expires_at: sources.iter().filter_map(|it| it.memory.expires_at).min(),
        };
        let mut made = Self { memory, sources };
        made.set_content(content);
        Some(made)
    }

    pub fn rule(&self) -> DerivationRule {
        self.memory.attributes.made_by.unwrap_or(DerivationRule::Merge)
    }

    /// Sets the memory's text, and makes its single claim.
    pub fn set_content(&mut self, content: String) {
        let rule = self.rule();
        let memory = &mut self.memory;
        memory.attributes.skill.iter_mut().for_each(|skill| skill.fill_in(&content));
        let statement = memory.attributes.skill.as_ref().map_or(&content, |skill| &skill.description);
        let mut claim = claim::whole(derived_id(&format!("claim of {rule}"), &self.sources).into(), statement);
        // A merge takes its best source's fact key, so that it has the same duplicates and conflicts.
        if let Some(best) = self.sources.first().and_then(Item::claim).filter(|_| rule == DerivationRule::Merge) {
            claim.fact_key = best.fact_key;
            if crate::text::fingerprint(&best.in_full()) == crate::text::fingerprint(&content) {
                (claim.statement, claim.context, claim.entities) =
                    (best.statement.clone(), best.context.clone(), best.entities.clone());
            }
        }
        claim.confidence = memory.confidence() as f32;
        (memory.claims, memory.content) = (vec![claim], content);
    }

    pub fn links(&self) -> Vec<Link> {
        let (relation, strength) = match self.rule() {
            DerivationRule::Merge => (Relation::MergedFrom, 1.0),
            DerivationRule::Distillation => (Relation::DistilledFrom, 1.0),
            DerivationRule::Pattern => (Relation::SynthesizedFrom, 0.6),
            DerivationRule::Pitfall => (Relation::SynthesizedFrom, 0.5),
            DerivationRule::Hypothesis => (Relation::SynthesizedFrom, 0.4),
        };
        let from = ItemRef::of_memory(self.memory.id);
        self.sources.iter().map(|to| Link::new(from, relation, to.place(), strength, self.memory.created_at)).collect()
    }

    /// The item that this memory will be once it is stored.
    pub fn item(&self) -> Option<Item> {
        Some(Item::whole(
            &self.memory.clone().visible_to(&self.memory.access_attrs.owner, self.memory.created_at)?.into(),
        ))
    }
}
