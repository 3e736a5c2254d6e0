//! A provider with just the files that it needs, and a manifest by which they can be verified.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Fault, Files, MANIFEST, Result, digest, format::Path, provider::Provider, schemas::Shape};

pub const BUNDLE_MANIFEST: &str = "manifest.json";

#[derive(Debug, Deserialize)]
pub struct Listed {
    pub path: Path,
    digest: String,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Bundle {
    provider_manifest: Path,
    pub files: Vec<Listed>,
}

impl Provider {
    /// Each file's name in a bundle or on a server, with its path here.
    pub fn packed_names(&self) -> Result<BTreeMap<&str, &str>> {
        let named = |path: &'_ String| if *path == self.manifest_path { MANIFEST } else { "" };
        let names: BTreeMap<_, _> = self
            .files
            .keys()
            .map(|path| (Some(named(path)).filter(|it| !it.is_empty()).unwrap_or(path), path.as_str()))
            .collect();
        match names.len() == self.files.len() && !names.contains_key(BUNDLE_MANIFEST) {
            true => Ok(names),
            false => Err(Fault::new(
                "bundle-path-reserved",
                format!("{MANIFEST} and {BUNDLE_MANIFEST} are kept for the manifests; rename that file"),
            )),
        }
    }

    pub fn bundle(&self) -> Result<Value> {
        let listed = |mut all: Vec<(&str, &str)>, by_path: bool| {
            all.sort_by_cached_key(|(id, path)| {
                (digest::collation_key(if by_path { path } else { id }), id.to_string())
            });
            all.dedup();
            Vec::from_iter(
                all.into_iter().map(|(id, path)| json!({ "id": id, "path": path, "digest": self.digest_of(path) })),
            )
        };
        let of_actions = self
            .actions
            .values()
            .flat_map(|it| it.input_schema.iter().chain(&it.output_schema))
            .map(|path| (&**path, &**path));
        let of_resources = self
            .resources
            .values()
            .filter(|it| it.kind == "schema")
            .filter_map(|it| Some((it.id.as_str(), it.path.as_deref()?)));
        let files = self
            .packed_names()?
            .into_iter()
            .map(|(name, path)| json!({ "path": name, "digest": self.digest_of(path) }));
        let mut bundle = json!({
            "schema": Shape::Bundle.tag(), "provider": self.identity(), "providerManifest": MANIFEST,
            "graphs": listed(self.graphs.iter().map(|it| (it.id.as_str(), it.path.as_str())).collect(), false),
            "actions": listed(self.actions.iter().map(|(path, it)| (it.id.as_str(), path.as_str())).collect(), false),
            "resources": listed(self.resources.iter().map(|(path, it)| (it.id.as_str(), path.as_str())).collect(), false),
            "schemas": listed(of_actions.chain(of_resources).collect(), true),
            "files": Vec::from_iter(files),
            "graphDependencies": BTreeMap::from_iter(self.graphs.iter().map(|it| (&it.id, it.callees()))),
        });
        let digest = digest::of_value(&bundle);
        bundle
            .as_object_mut()
            .into_iter()
            .for_each(|fields| drop(fields.insert("digest".into(), digest.as_str().into())));
        Ok(bundle)
    }

    /// `manifest` is the parsed `BUNDLE_MANIFEST`.
    pub fn from_bundle(source: &dyn Files, mut manifest: Value) -> Result<Self> {
        let bundle: Bundle = Shape::Bundle.require(BUNDLE_MANIFEST, &manifest)?;
        if manifest.as_object_mut().and_then(|it| it.remove("digest")) != Some(digest::of_value(&manifest).into()) {
            return Err(Fault::new("bundle-digest-mismatch", "the bundle's manifest has been changed"));
        }
        for Listed { path, digest: listed } in &bundle.files {
            let bytes = source.read(path).map_err(|fault| Fault::new(&fault.code, format!("{}: {fault}", &**path)))?;
            if digest::of_bytes(bytes) != *listed {
                return Err(Fault::new("bundle-file-digest-mismatch", format!("{} has been changed", &**path)));
            }
        }
        let provider = Self::load(source, &bundle.provider_manifest)?;
        let listed = BTreeSet::from_iter(bundle.files.iter().map(|it| &*it.path));
        let needed = BTreeSet::from_iter(provider.files.keys().map(String::as_str));
        match listed.symmetric_difference(&needed).next() {
            Some(path) => Err(Fault::new(
                "bundle-files-mismatch",
                format!("the bundle's manifest and its provider disagree about {path}"),
            )),
            None => Ok(provider),
        }
    }
}
