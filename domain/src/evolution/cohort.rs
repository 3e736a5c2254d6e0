//! The items that background work may combine, and what it makes of them.

use uuid::{Builder, Uuid};

use super::{
    Making, Stability, Traits,
    item::{Item, Place},
    link::{Link, Relation},
    skill::Skill,
    usage::Usage,
};
use crate::{
    access::{Principal, Standing},
    claim,
    ids::{AgentId, OrgId},
    keys,
    memory::{CurationStatus, Memory, Notes},
    policy::{Policy, Visibility},
    scope::Scope,
    time::Timestamp,
};

/// Whoever can read one of its memories can read all, on the same terms.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Cohort {
    org: OrgId,
    scope: Scope,
    policy: Policy,
    owner: Option<AgentId>,
    license: String,
}

impl Cohort {
    pub fn of(memory: &Memory) -> Self {
        Self::new(&memory.standing, &memory.notes.license)
    }

    fn new(Standing { owner, policy, scope, .. }: &Standing, license: &str) -> Self {
        let mut policy = policy.clone();
        policy.access_list.sort();
        let is_common = policy.price.is_free() && matches!(policy.visibility, Visibility::Org | Visibility::Published);
        Self {
            org: owner.org.clone(),
            scope: scope.clone(),
            policy,
            owner: (!is_common).then_some(owner.agent),
            license: license.into(),
        }
    }

    /// But for the licence, which an index does not know.
    pub fn may_hold(&self, standing: &Standing) -> bool {
        standing.scope == self.scope && Self::new(standing, &self.license) == *self
    }

    /// Someone who reads it, and as little else as can be.
    pub fn reader(&self) -> Principal {
        self.owner.map_or_else(|| Principal::operator(&self.org), |agent| Principal { org: self.org.clone(), agent })
    }
}

/// A memory that is yet to be stored, with what it is made of.
#[derive(Debug, Clone)]
pub struct Made {
    pub memory: Memory,
    /// The best first.
    pub sources: Vec<Item>,
}

/// Its time is that of the newest source, for order. The rest is a digest, so that a second pass makes the same id.
fn fingerprint(kind: &str, sources: &[Item]) -> Uuid {
    let mut ids: Vec<_> = sources.iter().map(|it| it.id().uuid()).collect();
    ids.sort();
    let digest = keys::digest(format!("{kind} {ids:?}"));
    let mut bytes = ids.last().copied().unwrap_or_default().into_bytes();
    bytes.iter_mut().skip(6).zip(digest).for_each(|(byte, from)| *byte = from);
    Builder::from_custom_bytes(bytes).into_uuid()
}

impl Made {
    /// `None` with no source.
    pub fn new(making: Making, sources: Vec<Item>, content: String, confidence: f64, now: Timestamp) -> Option<Self> {
        let best = &sources.first()?.memory;
        let mut tags: Vec<_> = match making.is_dream() {
            true => vec!["dreamed".into(), making.to_string()],
            false => sources.iter().flat_map(|it| it.memory.traits.tags.clone()).collect(),
        };
        tags.sort();
        tags.dedup();
        tags.truncate(crate::limits::LIST_ITEMS_MAX);
        let (source_type, stability) = match making {
            Making::Merge => ("merge_result", Stability::Stable),
            Making::Distillation => ("distillation", Stability::Permanent),
            Making::Pattern | Making::Pitfall => ("agent_inference", Stability::Stable),
            Making::Hypothesis => ("agent_inference", Stability::Transient),
        };
        let skill = (making == Making::Distillation).then(Skill::default);
        let confidence = Some((confidence * 1e4).round() / 1e4);
        // A merge is its author's last word on the matter.
        let repeats =
            sources.iter().filter(|it| making == Making::Merge && it.memory.standing.owner == best.standing.owner);
        let occurred_at = repeats.map(|it| it.memory.occurred_at).max().unwrap_or(best.occurred_at);
        let memory = Memory {
            id: fingerprint(making.as_str(), &sources).into(),
            standing: Standing { curation: CurationStatus::Active, buyers: Vec::new(), ..best.standing.clone() },
            author_name: best.author_name.clone(),
            author_reputation: 0.0,
            content: String::new(),
            description: String::new(),
            claims: Vec::new(),
            source_uri: String::new(),
            notes: Notes { license: best.notes.license.clone(), source_type: source_type.into(), ..Notes::default() },
            traits: Traits { tags, stability, confidence, skill, made_by: Some(making), ..Traits::default() },
            usage: match making {
                Making::Merge => Usage::inherited(&sources.iter().map(Item::usage).collect::<Vec<_>>()),
                _ => Usage::default(),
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
        made.word(content);
        Some(made)
    }

    pub fn making(&self) -> Making {
        self.memory.traits.made_by.unwrap_or(Making::Merge)
    }

    /// Gives it its text, which is one claim.
    pub fn word(&mut self, content: String) {
        let making = self.making();
        let memory = &mut self.memory;
        memory.traits.skill.iter_mut().for_each(|skill| skill.fill_in(&content));
        let statement = memory.traits.skill.as_ref().map_or(&content, |skill| &skill.description);
        let mut claim = claim::whole(fingerprint(&format!("claim of {making}"), &self.sources).into(), statement);
        // A merge says what its best source does, and so repeats it and clashes with what that clashes with.
        if let Some(best) = self.sources.first().and_then(Item::claim).filter(|_| making == Making::Merge) {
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
        let (relation, strength) = match self.making() {
            Making::Merge => (Relation::MergedFrom, 1.0),
            Making::Distillation => (Relation::DistilledFrom, 1.0),
            Making::Pattern => (Relation::SynthesizedFrom, 0.6),
            Making::Pitfall => (Relation::SynthesizedFrom, 0.5),
            Making::Hypothesis => (Relation::SynthesizedFrom, 0.4),
        };
        let from = Place::of_memory(self.memory.id);
        self.sources.iter().map(|to| Link::new(from, relation, to.place(), strength, self.memory.created_at)).collect()
    }

    /// As it will be once it is stored.
    pub fn item(&self) -> Option<Item> {
        Some(Item::whole(&self.memory.clone().seen_by(&self.memory.standing.owner, self.memory.created_at)?.into()))
    }
}
