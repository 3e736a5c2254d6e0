//! Loads every file that a manifest refers to. Loading continues after an error, so that all errors are reported at
//! once.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{
    Diagnostic, Fault, Result, check, digest,
    format::{Action, Catalog, Manifest, Resource},
    provider::{File, Graph, Provider},
    schemas::{STATIC_KINDS, Shape},
};
use crate::core::{
    json::{self, VALUES_MAX},
    yaml,
};

pub const MANIFEST: &str = "provider.yaml";
const DOCUMENT_BYTES_MAX: usize = 5 << 20;
const DIAGNOSTICS_MAX: usize = 500;

/// Where a provider's files come from. Paths are in their normal form.
pub trait Files {
    fn read(&self, path: &str) -> Result<Vec<u8>>;

    /// The regular files in a folder, however deep.
    fn under(&self, folder: &str) -> Result<Vec<String>>;
}

impl<T: AsRef<[u8]>> Files for BTreeMap<String, T> {
    fn read(&self, path: &str) -> Result<Vec<u8>> {
        self.get(path).map(|it| it.as_ref().to_vec()).ok_or_else(|| Fault::new("file-missing", "there is no such file"))
    }

    fn under(&self, folder: &str) -> Result<Vec<String>> {
        Ok(self
            .keys()
            .filter(|path| path.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/')))
            .cloned()
            .collect())
    }
}

/// Normalises a relative path. `None` if it is empty or could escape the provider's root.
pub fn normal_path(given: &str) -> Option<String> {
    let has_drive = matches!(given.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic());
    let leaves = has_drive || given.starts_with(['/', '\\']) || given.split(['/', '\\']).any(|it| it == "..");
    Some(Vec::from_iter(given.split('/').filter(|it| !matches!(*it, "" | "."))).join("/"))
        .filter(|it| !leaves && !it.is_empty())
}

fn as_text(bytes: &[u8]) -> Result<&str, String> {
    str::from_utf8(bytes).map(|text| text.trim_start_matches('\u{feff}')).map_err(|_| "this is not UTF-8 text".into())
}

/// Parses a file as JSON or YAML, by its extension.
pub fn parse(path: &str, bytes: &[u8]) -> Result<Value> {
    let read = |text: &str| match () {
        () if text.len() > DOCUMENT_BYTES_MAX => Err(format!("it may have {DOCUMENT_BYTES_MAX} bytes")),
        () if path.ends_with(".json") && json::count_values(bytes) > VALUES_MAX => {
            Err(format!("it may have {VALUES_MAX} values"))
        }
        () if path.ends_with(".json") => serde_json::from_str(text).map_err(|error| error.to_string()),
        () => yaml::read(text),
    };
    as_text(bytes).and_then(read).map_err(|problem| {
        let diagnostic = Diagnostic::new("parse-failed", problem).at(path, "");
        Fault { code: diagnostic.code.clone(), message: diagnostic.to_string(), diagnostics: vec![diagnostic] }
    })
}

pub(super) fn front_matter(bytes: &[u8]) -> Result<Value> {
    let text = String::from_utf8_lossy(bytes);
    let (fields, body) = yaml::front_matter(&text);
    let fields = fields.map_err(|problem| Fault::new("frontmatter-invalid", problem))?;
    let is_fenced = crate::text::trim(text.lines().next().unwrap_or_default()) == "---"
        && text.lines().skip(1).any(|it| it.trim_end() == "---");
    match (body.len() < text.len(), is_fenced) {
        (true, _) => Ok(fields),
        (_, true) => Err(Fault::new("frontmatter-invalid", "its front matter must be a map")),
        _ => Err(Fault::new("frontmatter-missing", "it must open with YAML between two `---` lines")),
    }
}

struct Loader<'a> {
    source: &'a dyn Files,
    provider: Provider,
    diagnostics: Vec<Diagnostic>,
    /// Each file is tried once as each kind of thing, and so reported once.
    tried: HashSet<(&'static str, String)>,
    ids: HashMap<(&'static str, String), String>,
    /// The remaining `json::weight` budget. `None` once it is exceeded, after which no more documents are read.
    weight_left: Option<usize>,
}

/// The file that names another, and the place in it.
type Origin<'a> = (&'a str, &'a str);

impl Provider {
    pub fn load(source: &dyn Files, manifest_path: &str) -> Result<Self> {
        Self::load_within(source, manifest_path, usize::MAX)
    }

    /// `most` limits the total `json::weight` of the provider's documents.
    pub(super) fn load_within(source: &dyn Files, manifest_path: &str, most: usize) -> Result<Self> {
        let provider = Self { manifest_path: manifest_path.into(), ..Self::default() };
        let mut loader = Loader {
            source,
            provider,
            diagnostics: Vec::new(),
            tried: HashSet::new(),
            ids: HashMap::new(),
            weight_left: Some(most),
        };
        let is_whole = loader.manifest(manifest_path).is_some();
        let Loader { provider, mut diagnostics, weight_left, .. } = loader;
        if weight_left.is_none() {
            return Err(Fault::new("provider-too-large", format!("its documents may hold {most} values in all")));
        }
        diagnostics.extend(check::all(&provider, is_whole));
        diagnostics.truncate(DIAGNOSTICS_MAX);
        Fault::unless_empty(diagnostics).map(|()| provider)
    }
}

impl Loader<'_> {
    fn report<T>(&mut self, code: &str, message: impl Into<String>, (path, place): Origin<'_>) -> Option<T> {
        self.diagnostics.push(Diagnostic::new(code, message).at(path, place));
        None
    }

    fn file(&mut self, path: &str, origin: Origin<'_>) -> Option<&[u8]> {
        if self.diagnostics.len() < DIAGNOSTICS_MAX && self.tried.insert(("file", path.into())) {
            match self.source.read(path) {
                Ok(bytes) => {
                    drop(self.provider.files.insert(path.into(), File { digest: digest::of_bytes(&bytes), bytes }))
                }
                Err(fault) => return self.report(&fault.code, format!("{path}: {fault}"), origin),
            }
        }
        self.provider.files.get(path).map(|it| it.bytes.as_slice())
    }

    fn document<T: DeserializeOwned>(&mut self, shape: Shape, path: &str, origin: Origin<'_>) -> Option<T> {
        let left = self.weight_left?;
        let parsed = parse(path, self.file(path, origin)?);
        self.weight_left = left.checked_sub(parsed.as_ref().map_or(0, json::weight));
        self.weight_left?;
        let read = parsed.map_err(|it| it.diagnostics).and_then(|it| shape.read(path, &it));
        read.map_err(|all| self.diagnostics.extend(all)).ok()
    }

    /// Registers an id, and returns whether this is the first file to use it.
    fn register_id(&mut self, kind: &'static str, id: &str, path: &str) -> bool {
        let Some(other) = self.ids.insert((kind, id.into()), path.into()) else { return true };
        self.report::<()>(&format!("{kind}-id-duplicate"), format!("{other} has the id {id} too"), (path, "/id"))
            .is_some()
    }

    /// `None` if a graph or the catalog could not be read, so that nothing is said to be missing from those.
    fn manifest(&mut self, path: &str) -> Option<()> {
        let manifest: Manifest = self.document(Shape::Provider, path, (path, ""))?;
        let mut is_whole = manifest
            .catalogs
            .get("codes")
            .is_none_or(|catalog| self.catalog(catalog, (path, "/catalogs/codes")).is_some());
        for (at, graph) in manifest.graphs.iter().enumerate() {
            is_whole &= self.graph(graph, (path, &format!("/graphs/{at}"))).is_some();
        }
        self.provider.manifest = manifest;
        is_whole.then_some(())
    }

    fn catalog(&mut self, path: &str, origin: Origin<'_>) -> Option<()> {
        for (at, entry) in self.document::<Catalog>(Shape::CodeCatalog, path, origin)?.codes.into_iter().enumerate() {
            let place = format!("/codes/{at}");
            if self.provider.codes.contains_key(&entry.code) {
                self.report::<()>(
                    "code-catalog-code-duplicate",
                    format!("{} is listed twice", entry.code),
                    (path, &place),
                );
            }
            if let Some(document) = &entry.document {
                self.resource(document, (path, &place));
                if self.provider.resources.get(&**document).is_some_and(|it| it.path.is_none()) {
                    self.report::<()>(
                        "code-document-dynamic",
                        "a code's document must be a static resource",
                        (path, &place),
                    );
                }
            }
            self.provider.codes.entry(entry.code.clone()).or_insert(entry);
        }
        Some(())
    }

    fn graph(&mut self, path: &str, origin: Origin<'_>) -> Option<()> {
        let graph = Graph::new(path, self.document(Shape::Graph, path, origin)?);
        let is_first = self.register_id("graph", &graph.id, path);
        for (at, node) in graph.nodes.iter().enumerate() {
            let place = format!("/nodes/{at}");
            node.actions().for_each(|action| self.action(action, (path, &place)).unwrap_or_default());
            node.all_resources().for_each(|resource| self.resource(resource, (path, &place)).unwrap_or_default());
        }
        if is_first {
            self.provider.graph_places.insert(graph.id.clone(), self.provider.graphs.len());
            self.provider.graphs.push(graph);
        }
        Some(())
    }

    fn action(&mut self, path: &str, origin: Origin<'_>) -> Option<()> {
        self.tried.insert(("action", path.into())).then_some(())?;
        let action: Action = self.document(Shape::Action, path, origin)?;
        self.register_id("action", &action.id, path);
        let named = [
            ("/entry", &action.entry),
            ("/skill", &action.skill),
            ("/inputSchema", &action.input_schema),
            ("/outputSchema", &action.output_schema),
        ];
        let named = named
            .into_iter()
            .filter_map(|(place, file)| Some((place, file.as_ref()?)))
            .chain(action.files.iter().map(|it| ("/files", it)));
        let mut needs: Vec<_> =
            named.filter(|(place, file)| self.file(file, (path, place)).is_some()).map(|it| it.1.to_string()).collect();
        if let Some((folder, _)) = action
            .skill
            .as_deref()
            .filter(|it| self.provider.files.contains_key(*it))
            .and_then(|it| it.rsplit_once('/'))
        {
            let all = self
                .source
                .under(folder)
                .map_or_else(|fault| self.report(&fault.code, fault.message, (path, "/skill")), Some);
            needs.extend(all.into_iter().flatten().filter(|file| self.file(file, (path, "/skill")).is_some()));
        }
        self.provider.needs.entry(path.into()).or_default().extend(needs);
        self.provider.actions.insert(path.into(), action);
        Some(())
    }

    fn resource(&mut self, path: &str, origin: Origin<'_>) -> Option<()> {
        self.tried.insert(("resource", path.into())).then_some(())?;
        let bytes = self.file(path, origin)?;
        let parsed = [".yaml", ".yml", ".json"].iter().any(|it| path.ends_with(it)).then(|| parse(path, bytes));
        let resource = match (parsed, front_matter(bytes)) {
            (Some(Ok(it)), _) if it.get("schema").is_some_and(|tag| *tag == Shape::Resource.tag()) => {
                self.document(Shape::Resource, path, origin)?
            }
            (_, Ok(front)) => self.plain_resource(path, &front)?,
            (Some(Err(_)), _) => self.document(Shape::Resource, path, origin)?,
            (_, Err(fault)) => return self.report(&fault.code, fault.message, (path, "")),
        };
        self.register_id("resource", &resource.id, path);
        resource.path.as_ref().and_then(|content| self.file(content, (path, "/path")));
        resource.materializer.as_ref().and_then(|action| self.action(action, (path, "/materializer")));
        let of_action = resource.materializer.iter().flat_map(|it| self.provider.needs.get(&**it)).flatten().cloned();
        let needs: Vec<_> =
            resource.path.iter().chain(&resource.materializer).map(|it| it.to_string()).chain(of_action).collect();
        self.provider.needs.entry(path.into()).or_default().extend(needs);
        self.provider.resources.insert(path.into(), resource);
        Some(())
    }

    fn plain_resource(&mut self, path: &str, front: &Value) -> Option<Resource> {
        let text = |name: &str| front.get(name).and_then(Value::as_str).filter(|it| !it.is_empty());
        let Some((id, kind)) = text("id").zip(text("kind")) else {
            return self.report("resource-metadata-invalid", "its front matter needs `id` and `kind`", (path, ""));
        };
        if !STATIC_KINDS.contains(&kind) {
            return self.report(
                "resource-kind-invalid",
                format!("the kinds are {}", STATIC_KINDS.join(", ")),
                (path, "/kind"),
            );
        }
        let media_type = text("media-type").or(text("mediaType")).unwrap_or("text/markdown").into();
        Some(Resource {
            id: id.into(),
            kind: kind.into(),
            media_type,
            path: Some(path.to_owned().into()),
            materializer: None,
        })
    }
}
