//! `cg workflow test` and `build`.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use cg_domain::workflows::{
    Fault, Files,
    bundle::{BUNDLE_MANIFEST, Bundle},
    cases::Case,
    schemas::Shape,
};
use serde::Serialize;
use serde_json::json;

use super::{
    create,
    folder::{Folder, LoadedProvider, read_document},
    output::Printer,
};
use crate::cli::{
    AlreadyReported,
    output::{counted, line, say},
};

#[derive(Serialize)]
struct TestResult {
    name: String,
    path: String,
    passed: bool,
    failures: Vec<String>,
}

fn files_in(folder: &Path) -> Result<Vec<String>> {
    Ok(Folder::new(folder)?.under(".")?.iter().map(|it| it.trim_start_matches("./").into()).collect())
}

pub fn test(loaded: &LoadedProvider, path: Option<PathBuf>, out: Printer) -> Result<()> {
    let root = &loaded.folder.root;
    let locator = loaded.locator(None, None)?;
    let path = match path {
        Some(given) if given.exists() => given,
        Some(given) => root.join(given),
        None => Some(root.join("tests")).filter(|it| it.exists()).unwrap_or("tests".into()),
    };
    let files = if path.is_dir() {
        files_in(&path)?.iter().map(|it| path.join(it)).collect()
    } else {
        Vec::from_iter(path.is_file().then(|| path.clone()))
    };
    let mut results = Vec::new();
    for file in files.iter().filter(|it| it.extension().is_some_and(|it| it == "yaml" || it == "yml" || it == "json")) {
        let document = read_document(file)?;
        let path = file.display().to_string();
        // Other files may be the tests' fixtures.
        if document.get("expect").is_some() || document.get("schema").is_some_and(|tag| *tag == Shape::Test.tag()) {
            let case: Case = Shape::Test.require(&path, &document)?;
            let failures = case
                .failures(&loaded.provider, &locator)
                .unwrap_or_else(|fault| vec![format!("{fault} [{}]", fault.code)]);
            results.push(TestResult { name: case.name, path, passed: failures.is_empty(), failures });
        }
    }
    if results.is_empty() {
        Err(Fault::new("test-cases-empty", format!("there is no test in {}", path.display())))?;
    }
    let failed = results.iter().filter(|it| !it.passed).count();
    out.show(&json!({ "state": if failed == 0 { "passed" } else { "failed" }, "total": results.len(), "failed": failed, "results": results }), |_| {
        results.iter().flat_map(|it| it.failures.iter().map(move |failure| format!("{} ({}): {failure}", it.name, it.path))).try_for_each(|it| say!("{}", line(&it)))?;
        say!("{}, {failed} failed.", counted(results.len(), "test", "tests"))
    })?;
    if failed == 0 { Ok(()) } else { Err(AlreadyReported.into()) }
}

/// Whether it holds nothing, or just what an earlier build wrote.
fn is_free(target: &Path) -> Result<bool> {
    let bundle =
        read_document(&target.join(BUNDLE_MANIFEST)).ok().and_then(|it| Shape::Bundle.require::<Bundle>("", &it).ok());
    let Some(bundle) = bundle else { return Ok(fs::read_dir(target)?.next().is_none()) };
    Ok(files_in(target)?.iter().all(|file| file == BUNDLE_MANIFEST || bundle.files.iter().any(|it| *it.path == **file)))
}

pub fn build(loaded: &LoadedProvider, target: &Path, out: Printer) -> Result<()> {
    let provider = &loaded.provider;
    let root = &loaded.folder.root;
    let bundle = loaded.provider.bundle()?;
    fs::create_dir_all(target).with_context(|| format!("cannot create {}", target.display()))?;
    let target = target.canonicalize()?;
    let mut skills =
        provider.actions.values().filter_map(|it| Some(root.join(it.skill.as_deref()?.rsplit_once('/')?.0)));
    if provider.files.keys().any(|path| root.join(path).starts_with(&target))
        || skills.any(|folder| target.starts_with(folder))
    {
        Err(Fault::new("build-target-unsafe", format!("{} holds source files, or lies in a skill", target.display())))?;
    }
    if !is_free(&target)? {
        Err(Fault::new("build-target-not-empty", format!("{} holds files that no build wrote", target.display())))?;
    }
    fs::remove_dir_all(&target)?;
    for (name, path) in provider.packed_names()? {
        create::write(&target.join(name), provider.files.get(path).map_or(&[], |it| &it.bytes))?;
        fs::set_permissions(target.join(name), root.join(path).metadata()?.permissions())?;
    }
    create::write(&target.join(BUNDLE_MANIFEST), format!("{bundle:#}\n").as_bytes())?;
    out.message(
        &bundle,
        &format!("Wrote {} to {}.", counted(provider.files.len() + 1, "file", "files"), target.display()),
    )
}
