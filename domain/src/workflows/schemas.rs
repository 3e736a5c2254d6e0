//! The shape of each kind of file, as a JSON Schema.

use std::sync::OnceLock;

use jsonschema::{Validator, error::ValidationErrorKind};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{Diagnostic, Object, Outcome};
use crate::{named_enum, text};

pub const ID: &str = "^[a-z0-9]([a-z0-9._/-]*[a-z0-9])?$";
pub const STATIC_KINDS: [&str; 5] = ["procedure", "diagnostic", "template", "schema", "skill"];
const ESCAPING_PATH_PATTERN: &str = r"^[/\\]|^[A-Za-z]:|(^|[/\\])\.\.([/\\]|$)";
const DIAGNOSTICS_PER_FILE_MAX: usize = 100;

named_enum! {
    Shape {
        Provider = "provider",
        Graph = "graph",
        Action = "action",
        Resource = "resource",
        CodeCatalog = "code-catalog",
        Test = "test",
        Run = "run",
        Bundle = "bundle",
        Receipts = "resource-read-receipts",
    }
}

fn object(required: &str, properties: Value) -> Value {
    json!({ "type": "object", "required": Vec::from_iter(required.split_whitespace()), "properties": properties, "additionalProperties": false })
}

fn list(items: Value, least: usize) -> Value {
    json!({ "type": "array", "items": items, "minItems": least })
}

fn set(items: Value, least: usize) -> Value {
    json!({ "type": "array", "items": items, "minItems": least, "uniqueItems": true })
}

/// The schema of a tagged union: the field `by` selects which further fields are required and allowed.
fn variants(required: &str, by: &str, mut common: Value, variants: &[(&str, &str, Value)]) -> Value {
    let names: Vec<_> = variants.iter().map(|it| it.0).collect();
    common.as_object_mut().into_iter().for_each(|fields| drop(fields.insert(by.into(), json!({ "enum": names }))));
    let variant = |(name, required, own): &(&str, &str, Value)| {
        let shared = common.as_object().into_iter().flatten().map(|(name, _)| (name.clone(), json!(true)));
        let fields: Object = shared.chain(own.as_object().cloned().unwrap_or_default()).collect();
        json!({ "if": { "properties": { by: { "const": name } }, "required": [by] }, "then": object(required, fields.into()) })
    };
    let all: Vec<_> = variants.iter().map(variant).collect();
    json!({ "type": "object", "required": Vec::from_iter(required.split_whitespace().chain([by])), "properties": common, "allOf": all })
}

fn defined(name: &str) -> Value {
    json!({ "$ref": format!("#/definitions/{name}") })
}

impl Shape {
    /// What a file of this shape has in its field `schema`.
    pub fn tag(self) -> String {
        format!("agent-graph.{self}.v1")
    }

    pub fn schema(self) -> Value {
        let mut schema = self.body();
        let check = json!({
            "path": { "type": "string", "pattern": "^[A-Za-z0-9_.-]+$" },
            "equals": { "type": ["string", "number", "boolean", "null"] },
            "exists": { "type": "boolean" },
        });
        let definitions = json!({
            "id": { "type": "string", "pattern": ID, "maxLength": 160 },
            "path": { "type": "string", "minLength": 1, "not": { "type": "string", "pattern": ESCAPING_PATH_PATTERN } },
            "check": { "allOf": [object("path", check), { "oneOf": [{ "required": ["equals"] }, { "required": ["exists"] }] }] },
        });
        let head = [
            ("$schema", json!("http://json-schema.org/draft-07/schema#")),
            ("title", json!(self.tag())),
            ("definitions", definitions),
        ];
        schema
            .as_object_mut()
            .into_iter()
            .for_each(|fields| fields.extend(head.clone().map(|(name, value)| (name.into(), value))));
        schema
    }

    fn body(self) -> Value {
        let [id, path, check] = ["id", "path", "check"].map(defined);
        let tag = json!({ "const": self.tag() });
        let string = json!({ "type": "string" });
        let any_object = json!({ "type": "object" });
        let non_empty = json!({ "type": "string", "minLength": 1 });
        let prose = json!({ "type": "string", "maxLength": 1000 });
        let outcome = json!({ "enum": Outcome::ALL });
        let strings = list(string.clone(), 0);
        let reason = json!({ "allOf": [id, { "pattern": r"^route\." }] });
        match self {
            Self::Provider => object(
                "schema id version graphs",
                json!({
                    "schema": tag, "id": id, "name": string, "description": prose, "graphs": set(path.clone(), 1),
                    "version": { "type": "string", "pattern": r"^[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?$" },
                    "catalogs": object("", json!({ "codes": path })),
                    "compatibility": object("", json!({ "agentGraph": string, "node": string })),
                }),
            ),
            Self::Graph => {
                let resources =
                    object("", json!({ "required": set(path.clone(), 0), "recommended": set(path.clone(), 0) }));
                let common = json!({
                    "id": id, "description": prose, "join": { "enum": ["all", "any"] }, "requiresFacts": list(check.clone(), 0),
                    "priority": { "type": "integer", "minimum": -1000, "maximum": 1000 },
                });
                let satisfied = list(check, 1);
                let gate = json!({
                    "gate": object("id prompt", json!({ "id": id, "prompt": prose, "authority": id, "delegatable": { "type": "boolean" } })),
                    "reasonCode": reason, "satisfiedBy": satisfied, "resources": resources, "inspectionAction": path, "resolutionAction": path,
                    "delegated": object("", json!({ "inspection": { "enum": ["required", "skip"] }, "resolutionAction": path, "resources": resources })),
                });
                let node = variants(
                    "id",
                    "kind",
                    common,
                    &[
                        (
                            "action",
                            "action reasonCode",
                            json!({ "action": path, "reasonCode": reason, "satisfiedBy": satisfied, "resources": resources }),
                        ),
                        ("gate", "gate reasonCode", gate),
                        ("subgraph", "graph entry", json!({ "graph": id, "entry": non_empty })),
                        ("terminal", "terminalOutcome", json!({ "terminalOutcome": outcome })),
                    ],
                );
                let edge = json!({ "from": id, "to": id, "outcomes": set(outcome, 1), "kind": { "enum": ["flow", "consumes", "requires", "gatedBy", "repeat"] } });
                object(
                    "schema id entrypoints nodes edges",
                    json!({
                        "schema": tag, "id": id, "description": prose, "nodes": list(node, 1), "edges": list(object("from to", edge), 0),
                        "entrypoints": { "type": "object", "minProperties": 1, "additionalProperties": id },
                    }),
                )
            }
            Self::Action => {
                let common = json!({
                    "schema": tag, "id": id, "description": prose, "effect": { "enum": ["read", "write", "external"] },
                    "cwd": { "enum": ["workspace", "provider"] }, "files": list(path.clone(), 0), "inputSchema": path, "outputSchema": path,
                });
                variants(
                    "schema id effect",
                    "runner",
                    common,
                    &[
                        ("command", "command", json!({ "command": non_empty })),
                        (
                            "script",
                            "entry runtime",
                            json!({ "entry": path, "runtime": { "enum": ["node", "bun", "python", "shell"] }, "args": strings }),
                        ),
                        ("agent", "skill", json!({ "skill": path })),
                        ("host", "handler", json!({ "handler": id })),
                    ],
                )
            }
            Self::Resource => {
                let kinds = STATIC_KINDS.map(|kind| (kind, "path", json!({ "path": path })));
                let kinds =
                    [kinds.as_slice(), &[("context-view", "materializer", json!({ "materializer": path }))]].concat();
                variants(
                    "schema id mediaType",
                    "kind",
                    json!({ "schema": tag, "id": id, "mediaType": non_empty, "description": prose }),
                    &kinds,
                )
            }
            Self::CodeCatalog => {
                let common = json!({ "code": id, "summary": { "type": "string", "minLength": 1, "maxLength": 160 }, "document": path });
                let kinds = [
                    ("route-reason", "", json!({ "code": reason })),
                    ("diagnostic", "", json!({ "severity": { "enum": ["error", "warning", "info"] } })),
                ];
                object(
                    "schema codes",
                    json!({ "schema": tag, "codes": list(variants("code summary", "kind", common, &kinds), 0) }),
                )
            }
            Self::Test => {
                let expect: Value = super::cases::expectations()
                    .map(|(name, is_list)| (name, if is_list { &strings } else { &string }.clone()))
                    .collect();
                object(
                    "schema name graph entry expect",
                    json!({
                        "schema": tag, "name": non_empty, "description": prose, "graph": id, "entry": non_empty, "expect": object("statusCode", expect),
                        "state": object("", json!({ "facts": any_object, "outcomes": any_object, "authorities": strings })),
                    }),
                )
            }
            Self::Run => object(
                "schema id provider graph entry createdAt updatedAt facts outcomes authorities events",
                json!({
                    "schema": tag, "id": non_empty, "provider": id, "graph": id, "entry": non_empty, "workspace": string, "createdAt": string, "updatedAt": string,
                    "facts": any_object, "outcomes": any_object, "authorities": strings, "events": list(any_object.clone(), 0),
                }),
            ),
            Self::Bundle => {
                let named = list(object("id path digest", json!({ "id": string, "path": path, "digest": string })), 0);
                object(
                    "schema provider providerManifest graphs actions resources schemas files graphDependencies digest",
                    json!({
                        "schema": tag, "provider": object("id version", json!({ "id": id, "version": string })), "providerManifest": path,
                        "graphs": named, "actions": named, "resources": named, "schemas": named, "graphDependencies": any_object, "digest": string,
                        "files": list(object("path digest", json!({ "path": path, "digest": string })), 1),
                    }),
                )
            }
            Self::Receipts => object(
                "schema provider receipts",
                json!({
                    "schema": tag, "provider": id, "receipts": list(object("id digest", json!({ "id": string, "digest": string, "revision": string })), 0),
                }),
            ),
        }
    }

    fn validator(self) -> &'static Validator {
        static ALL: [OnceLock<Validator>; Shape::ALL.len()] = [const { OnceLock::new() }; Shape::ALL.len()];
        let build = || jsonschema::draft7::new(&self.schema()).expect("our own schemas are valid");
        ALL.get(self as usize).expect("there is a cell for each").get_or_init(build)
    }

    /// Validates and deserialises a document, or returns its schema errors. `path` is only used in diagnostics.
    pub fn read<T: DeserializeOwned>(self, path: &str, document: &Value) -> Result<T, Vec<Diagnostic>> {
        let invalid = |message: String, place: String| {
            Diagnostic::new("schema-invalid", text::shorten(&message, 300)).at(path, place)
        };
        if self.validator().is_valid(document) {
            return T::deserialize(document).map_err(|error| vec![invalid(error.to_string(), String::new())]);
        }
        let describe = |error: jsonschema::ValidationError<'_>| {
            let message = match error.kind() {
                ValidationErrorKind::Not { .. } => "a path must stay within the provider".into(),
                ValidationErrorKind::OneOfNotValid { .. } | ValidationErrorKind::OneOfMultipleValid { .. } => {
                    "a check has either `equals` or `exists`".into()
                }
                ValidationErrorKind::Pattern { pattern } if pattern == ID => {
                    "an id is a-z and 0-9, with `.`, `_`, `/` and `-` inside".into()
                }
                _ => error.masked_with("this").to_string(),
            };
            invalid(message, error.instance_path().to_string())
        };
        Err(self.validator().iter_errors(document).take(DIAGNOSTICS_PER_FILE_MAX).map(describe).collect())
    }

    pub fn require<T: DeserializeOwned>(self, path: &str, document: &Value) -> super::Result<T> {
        self.read(path, document).map_err(|all| {
            super::Fault::unless_empty(all).err().unwrap_or_else(|| super::Fault::new("schema-invalid", path))
        })
    }
}
