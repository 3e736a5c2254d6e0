//! The `.contextgraph/` directory: a session's state as files, for people and for tools that have no hooks.
//! Nothing reads it back.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use cg_domain::{core::ids::SessionId, text};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::copies;
use crate::{
    client::Client,
    local::files,
    wire::{BriefParams, Captured, DIAGNOSE_SESSION, GET_BRIEF, RESUME_SESSION},
};

pub const NAME: &str = ".contextgraph";
const NOTHING: &str = "_No active items._";
const SESSION_FIELDS: &str = "session_id title source updated_at parent_session_id forked_from_checkpoint_id \
    latest_checkpoint_id latest_delta_pack_id checkpoint_count event_count";
const PACK_FIELDS: &str =
    "cache_status cache_base_checkpoint_id reused_event_count recomputed_event_count invalidated_reasons";
const LISTS: [(&str, &str); 7] = [
    ("decisions", "Decisions"),
    ("constraints", "Constraints"),
    ("open_tasks", "Open Tasks"),
    ("failures", "Failures"),
    ("changed_files", "Changed Files"),
    ("important_artifacts", "Important Artifacts"),
    ("restoration_instructions", "Restoration Instructions"),
];

#[derive(Debug, Serialize, Deserialize)]
pub struct Synced {
    pub directory_path: PathBuf,
    pub session_id: SessionId,
    pub checkpoint_id: String,
    pub cache_status: String,
    pub files_written: Vec<String>,
}

/// Makes the directory, which keeps itself out of git.
pub fn create(workspace: &Path) -> Result<PathBuf> {
    ensure!(workspace.is_dir(), "the workspace {} does not exist", workspace.display());
    let folder = workspace.join(NAME);
    // A repository could bring a link that points anywhere.
    ensure!(!folder.is_symlink(), "{} is a link; remove it", folder.display());
    write_if_changed(&folder.join(".gitignore"), "*\n")?;
    Ok(folder)
}

/// With no `workspace`, it goes where the session's metadata says.
pub fn sync(client: &Client, id: SessionId, workspace: Option<&Path>) -> Result<Synced> {
    write(client, id, workspace, true)
}

/// For a hook, whose reply has the project's brief, and the session's state too if it has taken a checkpoint.
pub fn sync_captured(client: &Client, captured: &Captured, workspace: &Path) -> Result<Synced> {
    let id = captured.session.session_id;
    let resumed = match captured.last.as_ref().filter(|last| last.checkpoint.is_some()) {
        Some(last) => serde_json::to_value(last)?,
        None => client.call(RESUME_SESSION).id(id).send()?.json,
    };
    write_files(client, id, &resumed, Some(workspace), true, captured.brief.as_deref())
}

pub fn write(client: &Client, id: SessionId, workspace: Option<&Path>, with_doctor: bool) -> Result<Synced> {
    write_files(client, id, &client.call(RESUME_SESSION).id(id).send()?.json, workspace, with_doctor, None)
}

fn write_files(
    client: &Client,
    id: SessionId,
    resumed: &Value,
    workspace: Option<&Path>,
    with_doctor: bool,
    brief: Option<&str>,
) -> Result<Synced> {
    let at = |pointer: &str| resumed.pointer(pointer).unwrap_or(&Value::Null);
    let string = |pointer: &str| at(pointer).as_str().unwrap_or_default().to_owned();
    let named = at("/session/metadata/workspace").as_str().map(Path::new);
    let workspace = workspace.or(named).context("this session has no workspace; give --workspace")?;
    let folder = create(workspace)?;
    let agent = string("/session/agent_id").parse()?;
    copies::register(workspace, agent, id)?;
    let erasures = client.erasures();

    let fields = |of: &'static str, names: &'static str| {
        names.split_whitespace().map(move |name| (name, at(&format!("/{of}/{name}")).clone()))
    };
    let session: Value = fields("session", SESSION_FIELDS).chain(fields("delta_pack", PACK_FIELDS)).collect();
    let or_nothing = |text: String| if text.is_empty() { NOTHING.into() } else { text };
    let mut contents = vec![
        ("session.json".to_owned(), format!("{session:#}")),
        ("latest_delta_pack.json".to_owned(), format!("{:#}", at("/delta_pack"))),
        ("resume_prompt.md".to_owned(), or_nothing(string("/delta_pack/restoration_prompt"))),
    ];
    let scope = string("/session/scope");
    let brief = match brief {
        None if !scope.is_empty() => client.call(GET_BRIEF).query(&BriefParams { scope }).send()?.parse()?.text,
        known => known.unwrap_or_default().into(),
    };
    contents.push(("brief.md".into(), or_nothing(brief)));
    match with_doctor {
        true => {
            contents.push(("doctor.json".into(), format!("{:#}", client.call(DIAGNOSE_SESSION).id(id).send()?.json)))
        }
        false => files::remove(&folder.join("doctor.json"))?,
    }
    for (list, heading) in LISTS {
        let items = at(&format!("/delta_pack/{list}")).as_array().into_iter().flatten().filter_map(Value::as_str);
        let lines: Vec<_> = items.map(|item| format!("- {}", text::one_line(item))).collect();
        contents.push((format!("{list}.md"), format!("# {heading}\n\n{}", or_nothing(lines.join("\n")))));
    }
    for (name, content) in &contents {
        write_if_changed(&folder.join(name), &format!("{content}\n"))?;
    }
    copies::note_written(erasures, agent);
    Ok(Synced {
        directory_path: folder,
        session_id: id,
        checkpoint_id: string("/checkpoint/checkpoint_id"),
        cache_status: string("/delta_pack/cache_status"),
        files_written: contents.into_iter().map(|(name, _)| name).collect(),
    })
}

/// Replacing a file costs a hook far more than reading it.
fn write_if_changed(path: &Path, text: &str) -> Result<()> {
    let is_same_size = path.symlink_metadata().is_ok_and(|it| it.is_file() && it.len() == text.len() as u64);
    if is_same_size && fs::read(path).is_ok_and(|it| it == text.as_bytes()) {
        return Ok(());
    }
    files::write_unsynced(path, text.as_bytes())
}

pub fn is_written(workspace: &Path) -> bool {
    workspace.join(NAME).join("session.json").exists()
}

/// Removes the files that `sync` wrote.
pub fn clear(workspace: &Path) -> Result<()> {
    let folder = workspace.join(NAME);
    let fixed =
        ["session.json", "latest_delta_pack.json", "doctor.json", "resume_prompt.md", "brief.md"].map(String::from);
    let names = fixed.into_iter().chain(LISTS.map(|(list, _)| format!("{list}.md")));
    names.filter(|_| !folder.is_symlink()).try_for_each(|name| files::remove(&folder.join(name)))
}

/// Also removes the directory, if nothing else is in it.
pub fn remove(workspace: &Path) -> Result<()> {
    clear(workspace)?;
    let folder = workspace.join(NAME);
    if fs::read_dir(&folder).is_ok_and(|entries| entries.flatten().all(|entry| entry.file_name() == ".gitignore")) {
        fs::remove_dir_all(folder)?;
    }
    Ok(())
}
