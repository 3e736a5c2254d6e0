//! Skills: memories that instruct other agents. The memory's content is the body.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Memory, ValidationStatus, tiers};
use crate::{
    Code, Result,
    core::limits::{self, MAP_BYTES_MAX},
    named_enum,
    text::{self, secrets::Masker, sentences},
};

pub const DESCRIPTION_CHARS_MAX: usize = 1_024;
const NAME_CHARS_MAX: usize = 64;
const NAME_WORDS_MAX: usize = 7;
const PROCEDURE_TAGS: [&str; 5] = ["procedure", "steps", "workflow", "guide", "how-to"];

named_enum! {
    #[derive(Default)]
    SkillKind {
        #[default]
        Prompt = "prompt",
        Tool = "tool",
        Mcp = "mcp",
    }
}

named_enum! {
    #[derive(Default)]
    SkillStatus {
        #[default]
        Drafted = "drafted",
        Validated = "validated",
        Published = "published",
        Deprecated = "deprecated",
    }
}

impl SkillStatus {
    pub fn is_usable(self) -> bool {
        matches!(self, Self::Validated | Self::Published)
    }
}

/// Stored as JSON, under these names.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(default)]
#[schema(as = SkillFields)]
pub struct Skill {
    /// Up to 64 letters, digits, `-` and `_`. This and the description default to the body's opening.
    pub name: String,
    pub description: String,
    pub kind: SkillKind,
    pub version: String,
    /// A JSON Schema.
    #[schema(value_type = Option<Object>)]
    pub parameters: Option<serde_json::Map<String, Value>>,
    /// The other fields of its `SKILL.md`, such as `allowed-tools`.
    #[schema(value_type = Object)]
    pub front_matter: serde_json::Map<String, Value>,
    /// A new skill is `drafted`, whatever it says.
    pub status: SkillStatus,
}

/// Safe as the name of a folder on any system. Empty for a text with no Latin letter or digit.
pub fn slug(text: &str) -> String {
    let folded = text::terms::fold(&text::first_chars(text, 200).to_lowercase());
    let words: Vec<_> = folded.split(|c: char| !c.is_ascii_alphanumeric()).filter(|it| !it.is_empty()).collect();
    text::first_chars(&words.join("-"), NAME_CHARS_MAX).trim_end_matches('-').into()
}

impl Skill {
    pub(crate) fn check(&mut self, body: &str, masker: &mut Masker) -> Result<()> {
        limits::at_most_chars("skill.description", &self.description, DESCRIPTION_CHARS_MAX)?;
        limits::at_most_chars("skill.version", &self.version, NAME_CHARS_MAX)?;
        if serde_json::to_vec(&(&self.parameters, &self.front_matter)).is_ok_and(|json| json.len() > MAP_BYTES_MAX) {
            return Err(Code::TooLong.at("skill.parameters", format!("may have {MAP_BYTES_MAX} bytes")));
        }
        [&mut self.name, &mut self.description, &mut self.version].into_iter().for_each(|text| masker.mask(text));
        self.parameters.iter_mut().flat_map(|it| it.values_mut()).for_each(|value| masker.mask_values(value));
        masker.mask_object(&mut self.front_matter);
        self.fill_in(body);
        Ok(())
    }

    pub(crate) fn fill_in(&mut self, body: &str) {
        let is_plain = self.name.len() <= NAME_CHARS_MAX
            && self.name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
        let opening = sentences::split(text::first_chars(body, 400)).into_iter().next().unwrap_or_default();
        let names = [
            if is_plain { self.name.clone() } else { slug(&self.name) },
            slug(&opening).split('-').take(NAME_WORDS_MAX).collect::<Vec<_>>().join("-"),
            format!("skill-{:08x}", text::fingerprint(body) as u32),
        ];
        self.name = names.into_iter().find(|name| !name.is_empty()).unwrap_or_default();
        if self.description.trim().is_empty() {
            self.description = tiers::r#abstract(body);
        }
        self.description = text::shorten(&text::one_line(&self.description), DESCRIPTION_CHARS_MAX);
        if self.version.trim().is_empty() {
            self.version = "1.0.0".into();
        }
        self.status = SkillStatus::Drafted;
    }
}

impl Memory {
    /// The skill with its effective status. Attesting its one claim validates it, and a challenge makes it a draft.
    pub fn skill(&self) -> Option<Skill> {
        let skill = self.attributes.skill.clone()?;
        let status = match (skill.status, self.claims.first()?.review_status(self)) {
            (SkillStatus::Deprecated, _) => SkillStatus::Deprecated,
            (_, ValidationStatus::Challenged) => SkillStatus::Drafted,
            (SkillStatus::Drafted, ValidationStatus::Attested) => SkillStatus::Validated,
            (status, _) => status,
        };
        Some(Skill { status, ..skill })
    }

    pub fn has_ordered_steps(&self) -> bool {
        let number = |line: &str| {
            let line = line.trim_start();
            let rest = ["Step ", "step "].iter().find_map(|word| line.strip_prefix(word)).unwrap_or(line);
            rest.split_once(['.', ')', ':']).filter(|(_, after)| after.starts_with(' '))?.0.parse::<u8>().ok()
        };
        let numbers: Vec<_> = self.content.lines().filter_map(number).take(2).collect();
        matches!(numbers.as_slice(), [1, 1 | 2])
    }

    pub fn is_procedure(&self) -> bool {
        self.attributes.tags.iter().any(|tag| PROCEDURE_TAGS.contains(&tag.as_str())) || self.has_ordered_steps()
    }
}
