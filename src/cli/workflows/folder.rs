//! Finds a provider on disk, and reads it without leaving its folder.

use std::{
    cell::Cell,
    fs,
    io::ErrorKind,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use cg_domain::workflows::{
    self, Fault, Files, MANIFEST, bundle::BUNDLE_MANIFEST, provider::Provider, route::Locator, scaffold::SkillFile,
    schemas::Shape,
};
use clap::Args;
use serde_json::Value;

const BYTES_MAX: u64 = 256 << 20;

pub struct Folder {
    pub root: PathBuf,
    read_bytes: Cell<u64>,
}

fn unreadable(error: std::io::Error) -> Fault {
    Fault::new(
        "file-missing",
        if error.kind() == ErrorKind::NotFound { "there is no such file".into() } else { error.to_string() },
    )
}

impl Folder {
    pub fn new(path: &Path) -> Result<Self> {
        let root = Path::new(".").join(path).canonicalize().map_err(|error| named(path, unreadable(error)))?;
        Ok(Self { root, read_bytes: Cell::default() })
    }

    fn real(&self, path: &str) -> workflows::Result<PathBuf> {
        let real = self.root.join(path).canonicalize().map_err(unreadable)?;
        Some(real)
            .filter(|it| it.starts_with(&self.root))
            .ok_or_else(|| Fault::new("path-symlink-outside-provider", "a link leads out of the provider"))
    }
}

impl Files for Folder {
    fn read(&self, path: &str) -> workflows::Result<Vec<u8>> {
        let real = self.real(path)?;
        let size = real
            .metadata()
            .ok()
            .filter(fs::Metadata::is_file)
            .ok_or_else(|| Fault::new("file-missing", "this is no regular file"))?
            .len();
        self.read_bytes.update(|sum| sum.saturating_add(size));
        if self.read_bytes.get() > BYTES_MAX {
            return Err(Fault::new("provider-too-large", format!("a provider may have {BYTES_MAX} bytes")));
        }
        fs::read(real).map_err(unreadable)
    }

    fn under(&self, folder: &str) -> workflows::Result<Vec<String>> {
        let real = self.real(folder)?;
        let mut files = Vec::new();
        for entry in ignore::WalkBuilder::new(&real).standard_filters(false).sort_by_file_name(Ord::cmp).build() {
            let entry = entry.map_err(|error| Fault::new("file-missing", error.to_string()))?;
            let within =
                entry.path().strip_prefix(&real).ok().filter(|_| entry.file_type().is_some_and(|it| it.is_file()));
            files.extend(within.map(|path| format!("{folder}/{}", path.display())));
        }
        Ok(files)
    }
}

fn named(path: &Path, fault: Fault) -> Fault {
    Fault { message: format!("{}: {fault}", path.display()), ..fault }
}

pub fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    Ok(fs::read(path).map_err(|error| named(path, unreadable(error)))?)
}

pub fn read_document(path: &Path) -> Result<Value> {
    Ok(workflows::parse(&path.to_string_lossy(), &read_bytes(path)?)?)
}

#[derive(Args)]
pub struct ProviderArgs {
    /// The provider's manifest or folder, or a bundle. The default is provider.yaml
    #[arg(short, long, global = true, value_name = "PATH")]
    pub manifest: Option<PathBuf>,
    /// A SKILL.md that names the provider, the graph and the entry
    #[arg(long, global = true, value_name = "PATH", conflicts_with = "manifest")]
    pub skill: Option<PathBuf>,
    /// A map from providers' ids to their manifests, for skills that name one by id
    #[arg(long, global = true, value_name = "PATH")]
    pub registry: Option<PathBuf>,
}

pub struct LoadedProvider {
    pub provider: Provider,
    pub folder: Folder,
    /// The skill's locator, graph and entry.
    pub binding: Option<[String; 3]>,
}

impl ProviderArgs {
    pub fn open(&self) -> Result<LoadedProvider> {
        let Some(skill) = &self.skill else {
            return LoadedProvider::at(self.manifest.as_deref().unwrap_or(MANIFEST.as_ref()));
        };
        let file = SkillFile::read(&read_bytes(skill)?).map_err(|fault| named(skill, fault))?;
        let binding @ [locator, graph, entry] = file.binding()?;
        let loaded = match locator.split_once(':') {
            Some(("path", path)) => LoadedProvider::at(&skill.with_file_name("").join(path))?,
            Some(("provider", id)) => Some(LoadedProvider::at(&self.registered(id)?)?)
                .filter(|it| it.provider.manifest.id == id)
                .ok_or_else(|| {
                    Fault::new(
                        "provider-registry-mismatch",
                        format!("the registry's entry for {id} is another provider"),
                    )
                })?,
            _ => Err(Fault::new("skill-binding-invalid", "`agent-graph` must start with `path:` or `provider:`"))?,
        };
        if !loaded.provider.graph(graph)?.entrypoints.contains_key(entry) {
            Err(Fault::new("skill-binding-invalid", format!("the graph {graph} has no entry {entry}")))?;
        }
        Ok(LoadedProvider { binding: Some(binding.map(Into::into)), ..loaded })
    }

    fn registered(&self, id: &str) -> Result<PathBuf> {
        let missing = || Fault::new("provider-not-registered", format!("give a --registry that lists {id}"));
        let (path, all) = self.registry.as_ref().map(|it| (it, read_document(it))).ok_or_else(missing)?;
        let all = all?;
        let listed = all.get("providers").filter(|it| it.is_object()).unwrap_or(&all).get(id).and_then(Value::as_str);
        Ok(path.with_file_name("").join(listed.ok_or_else(missing)?))
    }
}

impl LoadedProvider {
    pub fn at(given: &Path) -> Result<Self> {
        let is_bundle = |path: &Path| {
            read_document(path).ok().filter(|it| it.get("schema").is_some_and(|tag| *tag == Shape::Bundle.tag()))
        };
        let mut path = if given.is_dir() { given.join(MANIFEST) } else { given.into() };
        // A bundle is verified even when it is opened through its provider's manifest, so a damaged one cannot pass as
        // a plain provider.
        let temp_file_for = path.with_file_name(BUNDLE_MANIFEST);
        if read_bytes(&temp_file_for)
            .is_ok_and(|it| String::from_utf8_lossy(&it).contains(&Shape::Bundle.tag().to_string()))
        {
            let named =
                read_document(&temp_file_for)?.get("providerManifest").and_then(Value::as_str).map(PathBuf::from);
            if given.is_dir() || named.is_none_or(|it| path.ends_with(it)) {
                path = temp_file_for;
            }
        }
        let folder = Folder::new(&path.with_file_name(""))?;
        let name = path.file_name().context("give the manifest's path")?.to_string_lossy();
        let provider = match name.ends_with(".json").then(|| is_bundle(&path)).flatten() {
            Some(manifest) => Provider::from_bundle(&folder, manifest)?,
            None => Provider::load(&folder, &name)?,
        };
        Ok(Self { provider, folder, binding: None })
    }

    pub fn manifest(&self) -> String {
        self.folder.root.join(&self.provider.manifest_path).display().to_string()
    }

    /// With no `workspace`, it is the current folder.
    pub fn locator(&self, workspace: Option<&Path>, receipts: Option<&Value>) -> Result<Locator<'_>> {
        let mut locator = Locator::new(&self.provider, receipts)?;
        locator.root = Some(self.folder.root.display().to_string());
        locator.workspace = Some(std::path::absolute(workspace.unwrap_or(".".as_ref()))?.display().to_string());
        Ok(locator)
    }

    /// The graph and the entry that are given, or else the skill's.
    pub fn choose(&self, graph: Option<String>, entry: Option<String>) -> Result<[Option<String>; 2]> {
        let Some([_, own_graph, own_entry]) = self.binding.clone() else { return Ok([graph, entry]) };
        for (what, given, own) in [("graph", graph, &own_graph), ("entry", entry, &own_entry)] {
            if given.is_some_and(|it| it != *own) {
                Err(Fault::new(&format!("skill-{what}-conflict"), format!("the skill selects the {what} {own}")))?;
            }
        }
        Ok([Some(own_graph), Some(own_entry)])
    }

    pub fn graph_or_first(&self, graph: Option<String>) -> String {
        graph.or_else(|| Some(self.provider.graphs.first()?.id.clone())).unwrap_or_default()
    }
}
