//! Edits other tools' settings files in place, keeping their order, comments, line ends and indentation.

use std::{fs, io::Write, os::unix::fs::PermissionsExt, path::PathBuf};

use anyhow::{Context, Result, anyhow};
use jsonc_parser::{
    ParseOptions,
    cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode},
};
use serde_json::{Value, json};

use crate::local::files;

const BOM: char = '\u{feff}';

/// How other programs start this one.
pub struct Program {
    pub(super) path: String,
    /// For files that teammates share: plain `cg`, if that is this program here.
    pub(super) portable: String,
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
}

pub struct Edit {
    pub path: PathBuf,
    before: String,
    /// Empty for a file that should not exist.
    after: String,
}

impl Edit {
    /// `change` gets the text without its byte order mark.
    pub(super) fn of(path: PathBuf, change: impl FnOnce(&str) -> Result<String>) -> Result<Self> {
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
            // Others' files may be in them.
            let own_folders = folder.ancestors().take(if folder.ends_with("plugins") { 2 } else { 1 });
            own_folders.for_each(|it| drop(fs::remove_dir(it)));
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
pub(super) fn edit_json(path: PathBuf, change: impl FnOnce(&CstObject) -> Result<bool>) -> Result<Edit> {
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

pub(super) fn input(value: &Value) -> CstInputValue {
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

pub(super) fn object(parent: &CstObject, name: &str) -> Result<CstObject> {
    parent.object_value_or_create(name).with_context(|| format!("`{name}` is not an object"))
}

pub(super) fn array(parent: &CstObject, name: &str) -> Result<CstArray> {
    parent.array_value_or_create(name).with_context(|| format!("`{name}` is not a list"))
}

pub(super) fn remove_if_empty(parent: &CstObject, name: &str) {
    let property =
        parent.get(name).filter(|it| it.to_serde_value().is_some_and(|value| value == json!({}) || value == json!([])));
    property.into_iter().for_each(|property| property.remove());
}

pub(super) fn elements(parent: Option<CstObject>, name: &str) -> Vec<CstNode> {
    parent.and_then(|parent| parent.array_value(name)).map(|list| list.elements()).unwrap_or_default()
}
