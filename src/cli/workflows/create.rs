//! `cg workflow init` and `import`. What they make is checked before any of it is written.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use cg_domain::{
    core::yaml,
    memories::skill::slug,
    workflows::{
        self, Fault, Files, MANIFEST,
        provider::Provider,
        scaffold::{self, SkillFile, Step},
    },
};
use clap::Args;
use serde_json::{Value, json};

use super::{
    folder::{Folder, LoadedProvider, read_bytes, read_document},
    output::Printer,
};

pub type Contents = BTreeMap<String, Vec<u8>>;

const REPORT: &str = "IMPORT_REPORT.md";

pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    path.parent()
        .map_or(Ok(()), fs::create_dir_all)
        .and_then(|()| fs::write(path, bytes))
        .with_context(|| format!("cannot write {}", path.display()))
}

/// Writes no file if any of them exists.
pub fn write_new(dir: &Path, files: &Contents, code: &str) -> Result<()> {
    if let Some(taken) = files.keys().map(|it| dir.join(it)).find(|it| it.symlink_metadata().is_ok()) {
        Err(Fault::new(code, format!("{} is there already, so nothing was written", taken.display())))?;
    }
    files.iter().try_for_each(|(path, bytes)| write(&dir.join(path), bytes))
}

fn as_bytes(texts: scaffold::Texts) -> Contents {
    texts.into_iter().map(|(path, text)| (path, text.into())).collect()
}

#[derive(Args)]
pub struct Init {
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// The provider's id, such as acme/release
    #[arg(long)]
    id: String,
}

impl Init {
    pub fn run(self, out: Printer) -> Result<()> {
        let files = as_bytes(scaffold::starter(&self.id));
        Provider::load(&files, MANIFEST)?;
        write_new(&self.dir, &files, "init-target-exists")?;
        let reply = json!({ "state": "created", "root": std::path::absolute(&self.dir)?.to_string_lossy(), "files": Vec::from_iter(files.keys()) });
        out.message(&reply, &format!("Made {} in {}. There, try `cg workflow route`.", self.id, self.dir.display()))
    }
}

#[derive(Args)]
pub struct Import {
    #[arg(value_parser = ["skill", "scripts", "workflow"])]
    kind: String,
    /// A SKILL.md; scripts in their order; or a file with {id?, steps: [{id, command, dependsOn?, effect?}]}
    #[arg(required = true)]
    sources: Vec<PathBuf>,
    /// The provider's folder. A new one is made if need be
    #[arg(long, value_name = "DIR")]
    into: PathBuf,
    /// The new graph's id
    #[arg(long)]
    graph: Option<String>,
}

fn stem(path: &Path) -> String {
    slug(&path.file_stem().unwrap_or_default().to_string_lossy())
}

impl Import {
    fn only_source(&self) -> Result<&Path> {
        let [only] = self.sources.as_slice() else {
            Err(Fault::new("import-invalid", format!("give one {} at a time", self.kind)))?
        };
        Ok(only)
    }

    /// The graph's id, its steps, and the files that they bring.
    fn read(&self) -> Result<(String, Vec<Step>, Contents)> {
        let mut files = Contents::new();
        let id = |own: String| self.graph.clone().unwrap_or(own);
        if self.kind == "workflow" {
            let (own, steps) = scaffold::listed_steps(read_document(self.only_source()?)?)?;
            return Ok((id(own.map_or(stem(self.only_source()?), |it| slug(&it))), steps, files));
        }
        if self.kind == "skill" {
            let path = Some(self.only_source()?)
                .map(|it| if it.is_dir() { it.join("SKILL.md") } else { it.into() })
                .unwrap_or_default();
            let bytes = read_bytes(&path)?;
            let home = Folder::new(&path.with_file_name(""))?;
            let graph = id(slug(&SkillFile::read(&bytes)?.name.unwrap_or(stem(&home.root))));
            // A lone `x.skill.md` has no folder of its own, and a folder that holds the provider is not the skill's.
            if path.ends_with("SKILL.md") && !std::path::absolute(&self.into)?.starts_with(&home.root) {
                for name in home.under(".")? {
                    files.insert(format!("skills/{graph}/{}", name.trim_start_matches("./")), home.read(&name)?);
                }
            }
            let skill = format!("skills/{graph}/SKILL.md");
            files.insert(skill.clone(), bytes);
            let step = Step {
                id: "follow".into(),
                action: json!({ "runner": "agent", "effect": "write", "skill": skill }),
                after: Vec::new(),
            };
            return Ok((graph, vec![step], files));
        }
        let graph = id("scripts".into());
        let mut steps = Vec::<Step>::new();
        for (path, number) in self.sources.iter().zip(1..) {
            let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
            let runtime = match extension.as_str() {
                "js" | "mjs" | "cjs" => "node",
                "ts" => "bun",
                "py" => "python",
                "sh" => "shell",
                _ => Err(Fault::new("import-invalid", format!("{} is not .sh, .py, .js or .ts", path.display())))?,
            };
            let id = slug(&format!("{number}-{}", stem(path)));
            let entry = format!("scripts/{graph}/{id}.{extension}");
            files.insert(entry.clone(), read_bytes(path)?);
            let action = json!({ "runner": "script", "effect": "write", "runtime": runtime, "entry": entry });
            steps.push(Step { id, action, after: steps.last().map(|it| it.id.clone()).into_iter().collect() });
        }
        Ok((graph, steps, files))
    }

    pub fn run(self, out: Printer) -> Result<()> {
        let (graph, steps, mut new) = self.read()?;
        new.extend(as_bytes(scaffold::graph(&graph, &steps)));
        let old = self
            .into
            .join(MANIFEST)
            .exists()
            .then(|| LoadedProvider::at(&self.into.join(MANIFEST)))
            .transpose()?
            .map(|it| it.provider)
            .unwrap_or_default();
        let mut all: Contents = old.files.iter().map(|(path, it)| (path.clone(), it.bytes.clone())).collect();
        all.entry(MANIFEST.into()).or_insert_with(|| yaml::write(&scaffold::manifest(&graph, &[])).into());
        let names = steps.iter().map(|it| it.id.as_str()).chain(["start"]);
        let codes = names.map(|step| json!({ "code": scaffold::reason_code(&graph, step), "kind": "route-reason", "summary": "An imported step" }));
        let lists = [(MANIFEST, "graphs", vec![json!(scaffold::graph_path(&graph))])].into_iter();
        let mut changed = Contents::new();
        for (path, field, items) in
            lists.chain(old.manifest.catalogs.get("codes").map(|path| (&**path, "codes", codes.collect())))
        {
            let bytes = all.read(path)?;
            let mut document = workflows::parse(path, &bytes)?;
            document
                .get_mut(field)
                .and_then(Value::as_array_mut)
                .into_iter()
                .for_each(|list| list.extend(items.clone()));
            changed.insert(
                path.into(),
                if path.ends_with(".json") { format!("{document:#}\n") } else { yaml::write(&document) }.into(),
            );
            // Rewriting the manifest drops its comments.
            new.extend(bytes.contains(&b'#').then(|| (format!("{path}.before-{}", slug(&graph)), bytes)));
        }
        all.extend(new.clone().into_iter().chain(changed.clone()));
        Provider::load(&all, MANIFEST)?;
        write_new(&self.into, &new, "import-target-exists")?;
        let review = format!(
            "# The graph {graph}\n\n- Check each action's `effect`. Unless the source said otherwise, it is `write`.\n\
             - A step counts as done when it is recorded so. Add `satisfiedBy` where a fact can show it.\n\
             - Nothing waits for a person. Put a gate before each step that needs one.\n\
             - A step that fails is loaded again. Add an edge where it should end the run.\n\n"
        );
        changed.insert(REPORT.into(), [fs::read(self.into.join(REPORT)).unwrap_or_default(), review.into()].concat());
        changed.iter().try_for_each(|(path, bytes)| write(&self.into.join(path), bytes))?;
        let report = self.into.join(REPORT).display().to_string();
        out.message(
            &json!({ "state": "imported", "graph": graph, "report": report }),
            &format!("Added the graph {graph}. {report} says what to review."),
        )
    }
}
