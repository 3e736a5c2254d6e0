//! Syncs a folder of `SKILL.md` files with the service. A manifest records the hash of each file written, so files that
//! the user wrote or edited are left alone.

use std::{collections::BTreeMap, fs, path::Path};

use anyhow::{Context, Result};
use cg_domain::{
    access::scope::Scope,
    core::{ids::MemoryId, sha256, yaml},
    memories::skill::{SkillKind, SkillStatus, slug},
};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{
    cli::output::{Output, counted, note, say},
    client::{ApiError, Client},
    local::files,
    wire::{Skill, SkillRequest, UPDATE_SKILL},
};

const MANIFEST: &str = ".contextgraph-skills.json";

#[derive(Serialize, Deserialize)]
struct Written {
    skill_id: MemoryId,
    sha256: String,
}

#[derive(Default, Serialize)]
struct Report {
    written: Vec<String>,
    unchanged: Vec<String>,
    removed: Vec<String>,
    /// Files that somebody else wrote or edited.
    kept: Vec<String>,
}

fn hash(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(sha256::digest(bytes))
}

fn file(name: &str, skill: &Skill) -> String {
    let mut front = serde_json::Map::from_iter([
        ("name".into(), name.into()),
        ("description".into(), skill.description.as_str().into()),
    ]);
    front.extend(skill.front_matter.clone().into_iter().filter(|(name, _)| name != "name" && name != "description"));
    format!("---\n{}---\n\n{}\n", yaml::write(&front), skill.body)
}

/// The usable prompt skills by folder name. When two share a name, the newer one gets a suffix.
fn by_folder(skills: Vec<Skill>) -> BTreeMap<String, Skill> {
    let mut named = BTreeMap::new();
    for skill in skills.into_iter().rev().filter(|it| it.kind == SkillKind::Prompt && it.status.is_usable()) {
        let mut name = slug(&skill.name);
        if name.is_empty() || named.contains_key(&name) {
            name = slug(&format!("{name:.55}-{:.8}", hash(skill.skill_id.to_string())));
        }
        named.insert(name, skill);
    }
    named
}

pub fn run(client: &Client, mut skills: Vec<Skill>, scope: &Scope, folder: &Path, out: Output) -> Result<()> {
    let mut manifest: BTreeMap<String, Written> = files::read_json(&folder.join(MANIFEST))?.unwrap_or_default();
    // The manifest may come from an untrusted checkout, so names that could lead outside the folder are dropped.
    manifest.retain(|name, _| *name == slug(name) && !name.is_empty());
    skills.retain(|it| {
        scope.contains(&Scope::stored(it.scope.clone()))
            || manifest.values().any(|written| written.skill_id == it.skill_id)
    });
    let wanted = by_folder(skills);
    let mut report = Report::default();
    for name in std::collections::BTreeSet::from_iter(wanted.keys().chain(manifest.keys()).cloned()) {
        let home = folder.join(&name);
        let skill = wanted.get(&name);
        let path = home.join("SKILL.md");
        let text = skill.map(|skill| file(&name, skill));
        let there = if path.exists() {
            Some(hash(fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?))
        } else {
            None
        };
        let is_ours = there.as_ref().is_none_or(|it| manifest.get(&name).is_some_and(|written| written.sha256 == *it));
        let list = match &text {
            _ if home.is_symlink() || path.is_symlink() => &mut report.kept,
            Some(text) if there == Some(hash(text)) => &mut report.unchanged,
            _ if !is_ours => &mut report.kept,
            Some(text) => {
                fs::create_dir_all(&home)
                    .and_then(|()| fs::write(&path, text))
                    .with_context(|| format!("cannot write {}", path.display()))?;
                &mut report.written
            }
            None => {
                there
                    .map(|_| fs::remove_file(&path))
                    .transpose()
                    .with_context(|| format!("cannot remove {}", path.display()))?;
                let _stays_if_it_holds_more = fs::remove_dir(&home);
                manifest.remove(&name);
                &mut report.removed
            }
        };
        list.push(name.clone());
        if let Some((skill, text)) = skill.zip(text).filter(|_| !report.kept.contains(&name)) {
            manifest.insert(name, Written { skill_id: skill.skill_id, sha256: hash(text) });
        }
        fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
        files::write_unsynced(&folder.join(MANIFEST), &serde_json::to_vec_pretty(&manifest)?)?;
    }
    for (_, skill) in
        wanted.iter().filter(|(name, it)| it.status == SkillStatus::Validated && !report.kept.contains(name))
    {
        match client.call(UPDATE_SKILL).id(skill.skill_id).json(&SkillRequest { status: SkillStatus::Published }).send()
        {
            // A read-only key may export skills, though it cannot mark them as published.
            Err(error) if error.downcast_ref::<ApiError>().is_none_or(|it| it.status != 403) => return Err(error),
            _ => {}
        }
    }
    out.report(&json!(report), || {
        report
            .kept
            .iter()
            .for_each(|name| note(&format!("Left {name}/SKILL.md alone: it was written or edited by someone else.")));
        let written = report.written.len();
        let unchanged = report.unchanged.len();
        let removed = report.removed.len();
        say!(
            "Wrote {} to {}; {unchanged} unchanged, {removed} removed.",
            counted(written, "skill", "skills"),
            folder.display()
        )
    })
}
