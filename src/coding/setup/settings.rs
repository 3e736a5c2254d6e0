//! Edits other tools' settings files in place, keeping their order, comments, line ends and indentation.

use std::{
    fs,
    io::Write,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow};
use jsonc_parser::{
    ParseOptions,
    cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode},
};
use serde_json::{Value, json};
use toml_edit::{DocumentMut, Item, Table};

use crate::{coding::claude::HOOKS, local::files};

const SERVER: &str = "contextgraph";
const HOOK_SECONDS: u32 = 10;
const BOM: char = '\u{feff}';

/// How other programs start this one.
pub struct Program {
    path: String,
    /// For files that teammates share: plain `cg`, if that is this program here.
    portable: String,
}

impl Program {
    pub fn find() -> Result<Self> {
        let own = std::env::current_exe()?;
        let folders = std::env::var_os("PATH").unwrap_or_default();
        let on_path = std::env::split_paths(&folders)
            .map(|folder| folder.join("cg"))
            .find(|path| path.is_absolute() && path.is_file());
        // Prefer a symlink on `PATH`, which survives an upgrade that moves its target.
        let on_path = on_path.filter(|path| path.canonicalize().ok() == own.canonicalize().ok());
        let path = on_path.as_ref().unwrap_or(&own).to_str().context("this program's path is not Unicode")?.to_owned();
        Ok(Self { portable: if on_path.is_some() { "cg".into() } else { path.clone() }, path })
    }

    fn hook_command(&self) -> Result<String> {
        Ok(format!("{} hook", shlex::try_quote(&self.path)?))
    }
}

fn is_hook_command(command: &str) -> bool {
    let own = std::env::current_exe().unwrap_or_default();
    let is_ours = |program: &String| {
        Path::new(program).file_name().is_some_and(|name| name == "cg" || Some(name) == own.file_name())
    };
    matches!(shlex::split(command).as_deref(), Some([program, hook]) if hook == "hook" && is_ours(program))
}

pub struct Edit {
    pub path: PathBuf,
    before: String,
    /// Empty for a file that should not exist.
    after: String,
}

impl Edit {
    /// `change` gets the text without its byte order mark.
    fn of(path: PathBuf, change: impl FnOnce(&str) -> Result<String>) -> Result<Self> {
        let before = files::read_text(&path)?.unwrap_or_default();
        let text = before.trim_start_matches(BOM);
        let changed = change(text)
            .map_err(|error| anyhow!("nothing was changed, because {} cannot be read: {error}", path.display()))?;
        let after = if before.starts_with(BOM) && !changed.is_empty() { format!("{BOM}{changed}") } else { changed };
        Ok(Self { path, before, after })
    }

    pub fn changes_something(&self) -> bool {
        self.before != self.after
    }

    /// Writes through a link, keeps the file's mode, and never leaves half a file.
    pub fn apply(&self) -> Result<()> {
        let path = self.path.canonicalize().unwrap_or_else(|_| self.path.clone());
        let folder = path.parent().context("a file needs a folder")?;
        if self.after.is_empty() && !self.path.is_symlink() {
            files::remove(&path)?;
            let _others_may_be_in_it = fs::remove_dir(folder);
            return Ok(());
        }
        let write = || {
            fs::create_dir_all(folder)?;
            let mut file = tempfile::NamedTempFile::new_in(folder)?;
            file.write_all(self.after.as_bytes())?;
            file.as_file()
                .set_permissions(path.metadata().map_or(fs::Permissions::from_mode(0o644), |it| it.permissions()))?;
            file.as_file().sync_all()?;
            anyhow::Ok(file.persist(&path)?)
        };
        write().map(drop).with_context(|| format!("cannot write {}", self.path.display()))
    }
}

/// `change` returns whether it changed anything. A file that ends up empty is deleted.
fn edit_json(path: PathBuf, change: impl FnOnce(&CstObject) -> Result<bool>) -> Result<Edit> {
    Edit::of(path, |text| {
        let strict = ParseOptions {
            allow_loose_object_property_names: false,
            allow_missing_commas: false,
            allow_single_quoted_strings: false,
            ..ParseOptions::default()
        };
        let root = CstRootNode::parse(text, &strict)?;
        if !change(&root.object_value_or_create().context("it is not a JSON object")?)? {
            return Ok(text.into());
        }
        let changed = root.to_string();
        Ok(if changed.split_whitespace().collect::<String>() == "{}" { String::new() } else { changed })
    })
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().rev().map(|(name, it)| (name.clone(), input(it))).collect())
        }
    }
}

fn object(parent: &CstObject, name: &str) -> Result<CstObject> {
    parent.object_value_or_create(name).with_context(|| format!("`{name}` is not an object"))
}

fn array(parent: &CstObject, name: &str) -> Result<CstArray> {
    parent.array_value_or_create(name).with_context(|| format!("`{name}` is not a list"))
}

fn remove_if_empty(parent: &CstObject, name: &str) {
    let property =
        parent.get(name).filter(|it| it.to_serde_value().is_some_and(|value| value == json!({}) || value == json!([])));
    property.into_iter().for_each(|property| property.remove());
}

fn elements(parent: Option<CstObject>, name: &str) -> Vec<CstNode> {
    parent.and_then(|parent| parent.array_value(name)).map(|list| list.elements()).unwrap_or_default()
}

pub fn claude_hooks(path: PathBuf, program: Option<&Program>) -> Result<Edit> {
    const APPROVED: &str = "enabledMcpjsonServers";
    let command = program.map(Program::hook_command).transpose()?;
    edit_json(path, |settings| {
        let mut changed = false;
        for (event, matcher) in HOOKS {
            let mut is_there = false;
            for group in elements(settings.object_value("hooks"), event) {
                let has_matcher = group
                    .to_serde_value()
                    .is_some_and(|it| it.get("matcher").and_then(Value::as_str).unwrap_or_default() == matcher);
                let hooks = elements(group.as_object(), "hooks");
                for hook in &hooks {
                    let own = hook
                        .to_serde_value()
                        .and_then(|it| Some(it.get("command")?.as_str()?.to_owned()))
                        .filter(|it| is_hook_command(it));
                    if own.is_some() && own == command && has_matcher && !is_there {
                        is_there = true;
                    } else if own.is_some() {
                        if hooks.len() == 1 { group.clone() } else { hook.clone() }.remove();
                        changed = true;
                    }
                }
            }
            match (&command, settings.object_value("hooks")) {
                (Some(command), _) if !is_there => {
                    let group = json!({ "matcher": matcher, "hooks": [{ "type": "command", "command": command, "timeout": HOOK_SECONDS }] });
                    array(&object(settings, "hooks")?, event)?.append(input(&group));
                    changed = true;
                }
                (None, Some(hooks)) => remove_if_empty(&hooks, event),
                _ => {}
            }
        }
        let approval = elements(Some(settings.clone()), APPROVED)
            .into_iter()
            .find(|it| it.to_serde_value() == Some(SERVER.into()));
        changed |= approval.is_some() != program.is_some();
        match (approval, program) {
            (None, Some(_)) => drop(array(settings, APPROVED)?.append(input(&SERVER.into()))),
            (Some(approval), None) => approval.remove(),
            _ => {}
        }
        [APPROVED, "hooks"].into_iter().for_each(|name| remove_if_empty(settings, name));
        Ok(changed)
    })
}

/// An existing entry keeps the fields that the user added.
pub fn mcp_json(path: PathBuf, program: Option<&Program>, workspace: Option<&str>) -> Result<Edit> {
    edit_json(path, |settings| {
        let entry = settings.object_value("mcpServers").and_then(|servers| servers.get(SERVER));
        let Some(program) = program else {
            let was_there = entry.map(|entry| entry.remove()).is_some();
            remove_if_empty(settings, "mcpServers");
            return Ok(was_there);
        };
        let Some(entry) = entry else {
            let mut server = json!({ "command": program.portable, "args": ["mcp"] });
            server
                .as_object_mut()
                .zip(workspace)
                .map(|(server, it)| server.insert("env".into(), json!({ "CG_WORKSPACE": it })));
            object(settings, "mcpServers")?.append(SERVER, input(&server));
            return Ok(true);
        };
        let command = entry.object_value().and_then(|entry| entry.get("command"));
        let outdated = command.filter(|it| it.to_serde_value() != Some(program.portable.as_str().into()));
        Ok(outdated.map(|command| command.set_value(input(&program.portable.as_str().into()))).is_some())
    })
}

pub fn codex(path: PathBuf, program: Option<&Program>) -> Result<Edit> {
    const SERVERS: &str = "mcp_servers";
    Edit::of(path, |text| {
        let mut document: DocumentMut = text.parse().map_err(|error: toml_edit::TomlError| anyhow!("{error}"))?;
        let entry = document.get(SERVERS).and_then(|servers| servers.get(SERVER));
        let command = entry.and_then(|entry| entry.get("command")?.as_str());
        // An entry with no command is one that the user has pointed at a URL.
        if program.map_or(entry.is_none(), |program| entry.is_some() && command.is_none_or(|it| it == program.path)) {
            return Ok(text.into());
        }
        let mut headless = Table::new();
        headless.set_implicit(true);
        let servers = document
            .entry(SERVERS)
            .or_insert(headless.into())
            .as_table_like_mut()
            .context("`mcp_servers` is not a table")?;
        match program {
            Some(program) => {
                let server = servers
                    .entry(SERVER)
                    .or_insert(Item::Table(Table::new()))
                    .as_table_like_mut()
                    .context("its entry is not a table")?;
                server.insert("command", toml_edit::value(&program.path));
                server.insert("args", toml_edit::value(toml_edit::Array::from_iter(["mcp"])));
            }
            None => drop(servers.remove(SERVER)),
        }
        let changed = document.to_string();
        Ok(if text.contains("\r\n") { changed.replace("\r\n", "\n").replace('\n', "\r\n") } else { changed })
    })
}
