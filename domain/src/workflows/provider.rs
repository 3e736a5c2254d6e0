//! A provider that has been loaded and checked.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde_json::{Value, json};

use super::{
    Fault, Result, digest,
    format::{self, Action, CodeEntry, Edge, Manifest, Node, Resource},
};

#[derive(Debug, Clone)]
pub struct File {
    pub bytes: Vec<u8>,
    pub digest: String,
}

#[derive(Debug, Clone)]
pub struct Graph {
    pub id: String,
    pub path: String,
    pub entrypoints: BTreeMap<String, String>,
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
    pub places: HashMap<String, usize>,
    /// The repeat edges whose ends both exist.
    pub repeats: Vec<Wire>,
    /// The forward edges into each node, and out of it.
    pub incoming: Vec<Vec<Wire>>,
    pub outgoing: Vec<Vec<Wire>>,
}

/// An edge's index, with the indexes of the nodes at its ends.
#[derive(Debug, Clone, Copy)]
pub struct Wire {
    pub edge: usize,
    pub from: usize,
    pub to: usize,
}

impl Graph {
    pub(super) fn new(path: &str, format::Graph { id, entrypoints, nodes, edges }: format::Graph) -> Self {
        let places: HashMap<_, _> = nodes.iter().enumerate().rev().map(|(at, node)| (node.id.clone(), at)).collect();
        let mut repeats = Vec::new();
        let mut incoming = vec![Vec::new(); nodes.len()];
        let mut outgoing = vec![Vec::new(); nodes.len()];
        for (edge, it) in edges.iter().enumerate() {
            let Some((&from, &to)) = places.get(&it.from).zip(places.get(&it.to)) else { continue };
            let lists = if it.is_repeat() {
                [Some(&mut repeats), None]
            } else {
                [incoming.get_mut(to), outgoing.get_mut(from)]
            };
            lists.into_iter().flatten().for_each(|list| list.push(Wire { edge, from, to }));
        }
        Self { id, path: path.into(), entrypoints, nodes, edges, places, repeats, incoming, outgoing }
    }

    pub fn node(&self, id: &str) -> Option<&Node> {
        self.nodes.get(*self.places.get(id)?)
    }

    pub fn callees(&self) -> BTreeSet<&str> {
        self.nodes.iter().filter_map(Node::callee).collect()
    }

    /// The nodes on forward paths from `from` to `to`, both included. Empty if there is no such path.
    pub fn between(&self, from: usize, to: usize) -> BTreeSet<usize> {
        &self.after(from) & &reachable_from(to, &self.incoming)
    }

    /// The node, and all that forward paths lead to from it.
    pub fn after(&self, from: usize) -> BTreeSet<usize> {
        reachable_from(from, &self.outgoing)
    }
}

fn reachable_from(start: usize, wires: &[Vec<Wire>]) -> BTreeSet<usize> {
    let mut visited = BTreeSet::from([start]);
    let mut open = vec![start];
    while let Some(at) = open.pop() {
        let ends = wires.get(at).into_iter().flatten().flat_map(|it| [it.from, it.to]);
        open.extend(ends.filter(|next| visited.insert(*next)));
    }
    visited
}

/// A workflow definition: a manifest with the graphs, actions and resources that it refers to.
#[derive(Debug, Clone, Default)]
pub struct Provider {
    pub manifest: Manifest,
    pub manifest_path: String,
    /// In the manifest's order.
    pub graphs: Vec<Graph>,
    pub(super) graph_places: HashMap<String, usize>,
    /// `actions`, `resources`, `files` and `needs` are keyed by path.
    pub actions: BTreeMap<String, Action>,
    pub resources: BTreeMap<String, Resource>,
    pub files: BTreeMap<String, File>,
    /// The files that each action and resource depends on.
    pub(super) needs: BTreeMap<String, Vec<String>>,
    pub codes: BTreeMap<String, CodeEntry>,
}

impl Provider {
    pub fn graph(&self, id: &str) -> Result<&Graph> {
        self.graph_places.get(id).and_then(|at| self.graphs.get(*at)).ok_or_else(|| {
            let known = Vec::from_iter(self.graphs.iter().take(20).map(|it| it.id.as_str())).join(", ");
            Fault::new(
                "graph-missing",
                format!("there is no graph {}; there are {known}", crate::text::shorten(id, 160)),
            )
        })
    }

    /// The graph and all that it calls, however indirectly.
    pub fn family<'a>(&'a self, top: &'a Graph) -> Vec<&'a Graph> {
        let mut all = vec![top];
        let mut visited = BTreeSet::from([top.id.as_str()]);
        let mut next = 0;
        while let Some(&graph) = all.get(next) {
            all.extend(
                graph.callees().into_iter().filter(|id| visited.insert(id)).filter_map(|id| self.graph(id).ok()),
            );
            next += 1;
        }
        all
    }

    pub fn digest_of(&self, path: &str) -> &str {
        self.files.get(path).map_or("", |file| &file.digest)
    }

    pub fn identity(&self) -> Value {
        json!({ "id": self.manifest.id, "version": self.manifest.version })
    }

    pub fn graph_digest(&self, top: &Graph) -> String {
        let family = self.family(top);
        let named = family.iter().flat_map(|it| &it.nodes).flat_map(|node| node.actions().chain(node.all_resources()));
        let named: BTreeSet<&str> = named.map(|path| &**path).collect();
        let brought = named.iter().flat_map(|path| self.needs.get(*path)).flatten().map(String::as_str);
        let mut closure = Vec::from_iter(BTreeSet::from_iter(
            brought.chain(named.iter().copied()).chain(family.iter().map(|it| it.path.as_str())),
        ));
        closure.sort_by_cached_key(|path| digest::collation_key(path));
        let files: Vec<_> = closure.into_iter().map(|path| [path, self.digest_of(path)]).collect();
        digest::of_value(&json!({ "provider": self.identity(), "graph": top.id, "files": files }))
    }

    /// `manifest` is the manifest's location, to show in the output.
    pub fn inspect(&self, manifest: &str) -> Value {
        let sum = |count: fn(&Graph) -> usize| self.graphs.iter().map(count).sum::<usize>();
        let graph = |it: &Graph| json!({ "id": it.id, "path": it.path, "entrypoints": it.entrypoints, "nodes": it.nodes.len(), "edges": it.edges.len() });
        let action =
            |(path, it): (_, &Action)| json!({ "id": it.id, "path": path, "runner": it.runner, "effect": it.effect });
        json!({
            "schema": "agent-graph.inspect.v1",
            "provider": { "id": self.manifest.id, "version": self.manifest.version, "manifest": manifest },
            "counts": {
                "graphs": self.graphs.len(), "nodes": sum(|it| it.nodes.len()), "edges": sum(|it| it.edges.len()),
                "actions": self.actions.len(), "resources": self.resources.len(), "codes": self.codes.len(),
            },
            "graphs": Vec::from_iter(self.graphs.iter().map(graph)),
            "actions": Vec::from_iter(self.actions.iter().map(action)),
            "resources": Vec::from_iter(self.resources.iter().map(|(path, it)| json!({ "id": it.id, "path": path, "kind": it.kind }))),
            "codes": Vec::from_iter(self.codes.values()),
        })
    }
}
