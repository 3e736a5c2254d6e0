//! A session as a PROV-O graph, written as Turtle or JSON-LD a node at a time.

use std::collections::HashMap;

use serde_json::{Map, Value, json};

use super::summary::Capability;
use crate::sessions::{
    Session,
    chain::{self, Commitment},
    event::{Event, Privacy},
};

pub const TERMS: &str = "urn:contextgraph:term:";
const PREFIXES: [(&str, &str); 5] = [
    ("prov", "http://www.w3.org/ns/prov#"),
    ("xsd", "http://www.w3.org/2001/XMLSchema#"),
    ("id", "urn:contextgraph:id:"),
    ("ctx", TERMS),
    ("cg", "https://origintrail.io/context-graph/v1#"),
];

pub fn context() -> Map<String, Value> {
    PREFIXES.into_iter().map(|(prefix, address)| (prefix.into(), address.into())).collect()
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    Turtle,
    JsonLd,
}

#[derive(Clone)]
enum Object {
    Node(String),
    Text(String),
    Typed(String, &'static str),
}
use Object::{Node, Text, Typed};

fn time(text: &str) -> Object {
    Typed(text.into(), "xsd:dateTime")
}

fn integer(number: impl ToString) -> Object {
    Typed(number.to_string(), "xsd:integer")
}

/// An imported session's ids could be any text.
fn id(name: impl ToString) -> String {
    format!("id:{}", name.to_string().replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "_"))
}

type Properties = Vec<(&'static str, Object)>;

pub struct Graph {
    syntax: Syntax,
    text: String,
    nodes: usize,
    session: String,
    agent: Object,
    previous: Option<String>,
    /// The latest version of each file, by a digest of its path.
    versions: HashMap<u128, String>,
}

impl Graph {
    pub fn new(syntax: Syntax, session: &Session) -> Self {
        let text = match syntax {
            Syntax::Turtle => PREFIXES.map(|(prefix, address)| format!("@prefix {prefix}: <{address}> .\n")).concat(),
            Syntax::JsonLd => format!("{{\"@context\":{},\"@graph\":[", Value::from(context())),
        };
        let agent = id(session.owner.agent);
        let (nodes, previous, versions) = Default::default();
        let mut graph =
            Self { syntax, text, nodes, session: id(session.id), agent: Node(agent.clone()), previous, versions };
        graph.node(&agent, ["prov:Agent", "prov:SoftwareAgent"], Vec::new());
        let mut properties = vec![
            ("prov:startedAtTime", time(&chain::time_text(session.created_at))),
            ("prov:wasAssociatedWith", graph.agent.clone()),
        ];
        properties.extend(session.ended_at.map(|at| ("prov:endedAtTime", time(&chain::time_text(at)))));
        properties.extend(session.fork.as_ref().map(|fork| ("prov:used", Node(id(fork.base.id)))));
        graph.node(&id(session.id), ["prov:Activity", "ctx:Session"], properties);
        if let Some(fork) = &session.fork {
            let count = vec![("ctx:eventCount", integer(fork.base.event_count))];
            graph.node(&id(fork.base.id), ["prov:Entity", "ctx:Commitment"], count);
        }
        graph
    }

    /// What has been written since the last call.
    pub fn take_text(&mut self) -> String {
        std::mem::take(&mut self.text)
    }

    pub fn add(&mut self, event: &Event, with_body: bool) {
        let header = &event.header;
        let name = id(&event.header.event_id);
        let mut properties = vec![
            ("prov:startedAtTime", time(&header.created_at)),
            ("prov:wasAssociatedWith", self.agent.clone()),
            ("ctx:session", Node(self.session.clone())),
            ("ctx:sequence", integer(header.sequence)),
            ("ctx:eventType", Text(header.event_type.clone())),
            ("ctx:eventHash", Text(event.hash.to_string())),
        ];
        properties.extend(header.status.map(|status| ("ctx:status", Text(status.to_string()))));
        properties.extend(self.previous.replace(name.clone()).map(|previous| ("prov:wasInformedBy", Node(previous))));
        if with_body && !event.is_erased() && header.privacy != Privacy::Sealed {
            properties.extend(
                Some(&event.body.content).filter(|it| !it.is_empty()).map(|it| ("ctx:content", Text(it.clone()))),
            );
            properties.extend(self.entity(event, &name).map(|used| ("prov:used", Node(used))));
        }
        self.node(&name, ["prov:Activity", "ctx:Event"], properties);
    }

    /// Writes the entity that the event generated, or returns the id of the one that it read.
    fn entity(&mut self, event: &Event, name: &str) -> Option<String> {
        let body = &event.body;
        let own = format!("{name}_entity");
        let texts = [
            ("path", "ctx:path"),
            ("path_hash", "ctx:pathHash"),
            ("commit", "ctx:commit"),
            ("framework", "ctx:framework"),
        ];
        let counts = [("passed", "ctx:passed"), ("failed", "ctx:failed"), ("skipped", "ctx:skipped")];
        let texts = texts.into_iter().filter_map(|(field, term)| Some((term, Text(body.field(field)?.into()))));
        let counts =
            counts.into_iter().filter_map(|(field, term)| Some((term, integer(body.data.get(field)?.as_i64()?))));
        let mut properties: Properties = texts.chain(counts).collect();
        let file = body.field("path").or(body.field("path_hash")).map(|it| xxhash_rust::xxh3::xxh3_128(it.as_bytes()));
        let kind = match event.header.event_type.as_str() {
            "file_read" => {
                if !self.versions.contains_key(&file?) {
                    self.node(&own, ["prov:Entity", "ctx:Artifact"], properties);
                }
                return Some(self.versions.entry(file?).or_insert(own).clone());
            }
            "file_write" | "file_change" if event.failed() != Some(true) => {
                self.versions.extend(file.map(|file| (file, own.clone())));
                "ctx:Artifact"
            }
            "git_commit" => "ctx:Artifact",
            "test_run" | "build_run" => "ctx:Outcome",
            _ => return None,
        };
        properties.push(("prov:wasGeneratedBy", Node(name.into())));
        self.node(&own, ["prov:Entity", kind], properties);
        None
    }

    pub fn finish(mut self, commitments: &[Commitment], claims: &[Capability]) -> String {
        for it in commitments {
            let properties = vec![
                ("prov:wasGeneratedBy", Node(self.session.clone())),
                ("ctx:merkleRoot", Text(it.merkle_root.to_string())),
                ("ctx:eventCount", integer(it.event_count)),
            ];
            self.node(&id(&it.checkpoint_id), ["prov:Entity", "ctx:Commitment"], properties);
        }
        for (number, claim) in claims.iter().enumerate() {
            let (kind, subject) = claim.parts().unzip();
            let claim_type = kind.map_or_else(|| Text(claim.claim_type.clone()), |kind| Node(format!("cg:{kind}")));
            let confidence = format!("{}{}", claim.confidence, if claim.confidence.fract() == 0.0 { ".0" } else { "" });
            let mut properties = vec![
                ("ctx:claimType", claim_type),
                ("ctx:confidence", Typed(confidence, "xsd:decimal")),
                ("prov:wasAttributedTo", self.agent.clone()),
            ];
            properties.extend(subject.flatten().map(|name| ("ctx:subject", Text(name.into()))));
            properties.extend(commitments.last().map(|it| ("prov:wasDerivedFrom", Node(id(&it.checkpoint_id)))));
            properties.extend(claim.evidence_hashes.iter().map(|hash| ("ctx:evidenceHash", Text(hash.to_string()))));
            self.node(
                &format!("{}_capability_{}", self.session, number + 1),
                ["prov:Entity", "ctx:Capability"],
                properties,
            );
        }
        self.text + if self.syntax == Syntax::JsonLd { "\n]}\n" } else { "" }
    }

    fn node(&mut self, name: &str, types: [&str; 2], properties: Properties) {
        self.nodes += 1;
        self.text += &match self.syntax {
            Syntax::Turtle => {
                // Every JSON string is a Turtle string.
                let line = |(term, object)| match object {
                    Node(name) => format!(" ;\n    {term} {name}"),
                    Text(text) => format!(" ;\n    {term} {}", json!(text)),
                    Typed(text, kind) => format!(" ;\n    {term} {}^^{kind}", json!(text)),
                };
                format!("\n{name} a {}{} .\n", types.join(", "), properties.into_iter().map(line).collect::<String>())
            }
            Syntax::JsonLd => {
                let mut node = Map::from_iter([("@id".into(), json!(name)), ("@type".into(), json!(types))]);
                for (term, object) in properties {
                    let value = match object {
                        Node(name) => json!({ "@id": name }),
                        Text(text) => json!(text),
                        Typed(text, kind) => json!({ "@value": text, "@type": kind }),
                    };
                    if let Value::Array(values) = node.entry(term).or_insert(json!([])) {
                        values.push(value);
                    }
                }
                format!("{}\n{}", if self.nodes > 1 { "," } else { "" }, Value::from(node))
            }
        };
    }
}
