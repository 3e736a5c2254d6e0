//! Skills, from `SKILL.md` files and from the tool definitions of MCP, Anthropic and OpenAI.

use serde_json::Value;

use super::{Fields, Format, ImportEntry, Options};
use crate::{
    Code, Result,
    core::yaml,
    memories::skill::{DESCRIPTION_CHARS_MAX, Skill, SkillKind},
    text,
};

fn entry(id: String, body: String, source_uri: String, mut skill: Skill) -> ImportEntry {
    let mut entry = ImportEntry::new(id, body, "document");
    skill.description = text::shorten(&skill.description, DESCRIPTION_CHARS_MAX);
    (entry.submission.attributes.skill, entry.submission.source_uri) = (Some(skill), source_uri);
    entry
}

pub(super) fn convert(mut fields: Fields, format: Format, options: &Options) -> Result<ImportEntry> {
    if let Some(function) = fields.take(&["function"]) {
        fields = Fields::of(function)?;
    }
    let name = fields.required("name")?;
    let description = fields.text(&["description"]).unwrap_or_default();
    let parameters = match fields.json(&["inputschema", "input_schema", "parameters"]) {
        Some(Value::Object(schema)) => Some(schema),
        Some(_) => return Err(Code::InvalidValue.at("parameters", "must be a JSON Schema, which is an object")),
        None => None,
    };
    let kind = if format == Format::McpTools { SkillKind::Mcp } else { SkillKind::Tool };
    let id = format!("tool\n{}\n{name}", options.source);
    let body = format!("{name}: {description}");
    Ok(entry(id, body, options.source.clone(), Skill { name, description, kind, parameters, ..Skill::default() }))
}

pub(super) fn skill_file(mut fields: Fields) -> Result<ImportEntry> {
    let path = fields.text(&["path"]).unwrap_or_default();
    let content = fields.content()?.replace('\r', "\n");
    let (front, body) = yaml::front_matter(&content);
    let mut others = front.as_ref().ok().and_then(Value::as_object).cloned().unwrap_or_default();
    let mut front =
        Fields::of(front.map_err(|problem| {
            crate::Code::InvalidValue.because(format!("its front matter is unreadable: {problem}"))
        })?)?;
    // Keep the other fields for export, since they may restrict what an agent does with the skill.
    others.retain(|name, _| !["name", "description"].contains(&super::field_name(name).as_str()));
    let mut text = |name| front.text(&[name]).unwrap_or_default();
    let skill = Skill {
        name: text("name"),
        description: text("description"),
        version: text("version"),
        front_matter: others,
        ..Skill::default()
    };
    let id = if path.is_empty() { skill.name.clone() } else { path.clone() };
    let mut entry = entry(id, body.into(), path, skill);
    entry.submission.attributes.tags = front.tags();
    Ok(entry)
}
