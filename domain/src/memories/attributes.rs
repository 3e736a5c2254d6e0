//! What a memory has besides its text and its source: tags, stage, stability, a skill's fields and how it was made.

use serde::{Deserialize, Serialize};

use super::{Memory, skill::Skill, tiers};
use crate::{
    Result,
    core::limits::{self, LIST_ITEMS_MAX},
    named_enum,
    text::secrets::Masker,
};

/// The source type of a task trace. Each of its paragraphs is one claim.
pub const TRACE: &str = "trace_extraction";
/// The source type of the outcome of a coding agent's turn.
pub const OUTCOME: &str = "session_outcome";
/// The source type of a person's message in an imported chat or commit.
pub const IMPORTED_MESSAGE: &str = "message";
/// The source type of what an assistant said in a conversation.
pub const ASSISTANT_MESSAGE: &str = "assistant_message";

named_enum! {
    Stage {
        Raw = "raw",
        Extracted = "extracted",
        Knowledge = "knowledge",
        Skill = "skill",
    }
}

impl Stage {
    pub fn weight(self) -> f64 {
        match self {
            Self::Raw => 0.3,
            Self::Extracted => 0.6,
            Self::Knowledge => 0.85,
            Self::Skill => 1.0,
        }
    }
}

named_enum! {
    #[derive(Default)]
    Stability {
        #[default]
        Permanent = "permanent",
        Stable = "stable",
        Transient = "transient",
        Ephemeral = "ephemeral",
    }
}

named_enum! {
    /// The rule by which the service made a memory.
    DerivationRule {
        Merge = "merge",
        Distillation = "distillation",
        Pattern = "pattern",
        Pitfall = "pitfall",
        Hypothesis = "hypothesis",
    }
}

impl DerivationRule {
    pub fn is_dream(self) -> bool {
        matches!(self, Self::Pattern | Self::Pitfall | Self::Hypothesis)
    }
}

/// Stored as JSON, under these names. Defaults are left out, because database indexes test which keys are present.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Attributes {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    #[serde(skip_serializing_if = "is_usual")]
    pub stability: Stability,
    #[serde(skip_serializing_if = "is_usual")]
    pub confidence: Option<f64>,
    /// If this or `summary` is empty, it is extracted from the text when it is read.
    #[serde(skip_serializing_if = "is_usual")]
    pub r#abstract: String,
    #[serde(skip_serializing_if = "is_usual")]
    pub summary: String,
    #[serde(skip_serializing_if = "is_usual")]
    pub skill: Option<Skill>,
    #[serde(skip_serializing_if = "is_usual")]
    pub made_by: Option<DerivationRule>,
    /// The LLM that wrote or reworded the memory's text, abstract, summary or claims.
    #[serde(skip_serializing_if = "is_usual")]
    pub worded_by: String,
    #[serde(skip_serializing_if = "is_usual")]
    pub imported: Option<ImportMark>,
}

fn is_usual<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Identifies an imported memory, so that importing it again creates no duplicate.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ImportMark {
    /// A digest of the importer, the scope and the record's id in its source.
    pub key: String,
    /// A digest of the record's content and metadata.
    pub digest: String,
    /// The part of a long file that the memory came from.
    pub part: u32,
    /// For a section of a file: a key that all its pieces share.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub section: Option<String>,
}

impl Attributes {
    pub fn normal_tags(field: &str, tags: &[String]) -> Result<Vec<String>> {
        limits::at_most_items(field, tags.len(), LIST_ITEMS_MAX)?;
        let mut normal = Vec::new();
        for tag in tags.iter().filter(|tag| !tag.trim().is_empty()) {
            let tag = limits::name(field, tag)?.to_lowercase();
            normal.extend(Some(tag).filter(|tag| !normal.contains(tag)));
        }
        Ok(normal)
    }

    /// Checks and masks what a caller gave.
    pub(crate) fn check(&mut self, content: &str, masker: &mut Masker) -> Result<()> {
        limits::at_most_chars("abstract", &self.r#abstract, tiers::ABSTRACT_CHARS_MAX)?;
        limits::at_most_chars("summary", &self.summary, tiers::SUMMARY_CHARS_MAX)?;
        self.confidence.map(|it| limits::within("confidence", it, 0.0..=1.0)).transpose()?;
        self.tags.iter_mut().chain([&mut self.r#abstract, &mut self.summary]).for_each(|text| masker.mask(text));
        self.tags = Self::normal_tags("tags", &self.tags)?;
        self.skill.as_mut().map_or(Ok(()), |skill| skill.check(content, masker))
    }

    /// The attributes for a corrected memory. Fields that may repeat the old text are cleared, and a skill is a draft.
    pub(crate) fn for_correction(&self, old: &str, new: &str) -> Self {
        let mut skill = self.skill.clone();
        if let Some(skill) = &mut skill {
            if self.made_by.is_some() || skill.description == crate::text::one_line(&tiers::r#abstract(old)) {
                skill.description.clear();
            }
            skill.fill_in(new);
        }
        Self {
            tags: self.tags.clone(),
            stability: self.stability,
            confidence: self.confidence,
            skill,
            ..Self::default()
        }
    }

    /// The size that counts towards the storage quota.
    pub fn bytes(&self) -> usize {
        serde_json::to_vec(self).map_or(0, |json| json.len() - "{}".len())
    }

    pub fn confidence(&self, source_type: &str) -> f64 {
        self.confidence.unwrap_or(match source_type {
            "human_input" => 1.0,
            "document" => 0.8,
            "distillation" | "merge_result" => 0.7,
            "agent_inference" => 0.6,
            _ => 0.5,
        })
    }

    pub fn stage(&self) -> Stage {
        match self.made_by {
            _ if self.skill.is_some() => Stage::Skill,
            None => Stage::Raw,
            Some(DerivationRule::Hypothesis) => Stage::Extracted,
            Some(_) => Stage::Knowledge,
        }
    }

    pub fn stage_of_claim(&self, is_promoted: bool) -> Stage {
        self.stage().max(if is_promoted { Stage::Knowledge } else { Stage::Extracted })
    }
}

/// The properties that recall filters by and that can change without the memory's text changing.
#[derive(Debug, Clone, Copy, Default)]
pub struct Facets {
    /// A bit set of the memory's stage and the stages of its claims.
    stages: u8,
    /// In hundredths, rounded down.
    pub confidence: u8,
    /// A hypothesis that nobody has attested.
    pub is_guess: bool,
}

impl Facets {
    /// `promoted` is `[some claim is not promoted, some claim is promoted]`.
    pub fn new(attributes: &Attributes, source_type: &str, promoted: [bool; 2], is_attested: bool) -> Self {
        let of_claims =
            [false, true].into_iter().zip(promoted).filter(|it| it.1).map(|it| attributes.stage_of_claim(it.0));
        Self {
            stages: of_claims.chain([attributes.stage()]).fold(0, |bits, stage| bits | 1 << stage as u8),
            confidence: (attributes.confidence(source_type) * 100.0 + 1e-6) as u8,
            is_guess: attributes.made_by == Some(DerivationRule::Hypothesis) && !is_attested,
        }
    }

    pub fn of(memory: &Memory) -> Self {
        let promoted = [false, true].map(|wanted| memory.claims.iter().any(|claim| claim.promoted == wanted));
        let is_attested = memory.claims.iter().any(|claim| claim.is_attested(memory));
        Self::new(&memory.attributes, &memory.source_metadata.source_type, promoted, is_attested)
    }

    pub fn has(self, stage: Stage) -> bool {
        self.stages & 1 << stage as u8 != 0
    }
}
