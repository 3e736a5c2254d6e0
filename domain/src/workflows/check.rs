//! Checks of a provider that JSON Schema cannot express, such as cycles and dangling references.

use std::collections::HashSet;

use super::{
    Diagnostic,
    format::{Kind, Node, Path},
    provider::{Graph, Provider},
};

/// The order of diagnostics. A provider is rejected with the first of these codes that applies.
const ORDER: &str = "graph-node-duplicate graph-terminal-missing graph-entry-missing graph-edge-node-missing \
    graph-terminal-edge-invalid graph-edge-duplicate graph-repeat-target-invalid graph-gated-by-source-invalid graph-flow-cycle \
    subgraph-missing subgraph-entry-missing gate-inspection-effect-invalid gate-delegated-policy-invalid \
    gate-delegated-inspection-missing gate-resolution-effect-invalid graph-recursion route-reason-code-missing \
    route-reason-code-kind-invalid materializer-effect-invalid materializer-runner-invalid";

#[derive(Default)]
struct Found(Vec<Diagnostic>);

impl Found {
    fn add<const N: usize>(&mut self, path: &str, place: impl Fn() -> String, rules: [(bool, &str, &str); N]) {
        self.0.extend(
            rules
                .into_iter()
                .filter(|it| it.0)
                .map(|(_, code, message)| Diagnostic::new(code, message).at(path, place())),
        );
    }
}

/// Sorts an adjacency list topologically. If there is a cycle, the error is a node on it.
pub(super) fn sorted(next: &[Vec<usize>]) -> Result<Vec<usize>, usize> {
    let mut waiting = vec![0_usize; next.len()];
    next.iter().flatten().for_each(|to| waiting.get_mut(*to).into_iter().for_each(|count| *count += 1));
    let mut order = Vec::from_iter((0..next.len()).filter(|at| waiting.get(*at) == Some(&0)));
    let mut done = 0;
    while let Some(targets) = order.get(done).and_then(|at| next.get(*at)) {
        let frees = |to: &&usize| waiting.get_mut(**to).is_some_and(|count| std::mem::replace(count, *count - 1) == 1);
        order.extend(targets.iter().filter(frees));
        done += 1;
    }
    // Every unsorted node has an unsorted predecessor, so walking backwards ends on a cycle.
    let mut before = vec![None; next.len()];
    for (from, targets) in next.iter().enumerate().filter(|(at, _)| waiting.get(*at) > Some(&0)) {
        targets.iter().for_each(|to| before.get_mut(*to).into_iter().for_each(|it| *it = Some(from)));
    }
    std::iter::successors(waiting.iter().position(|count| *count > 0), |at| *before.get(*at)?)
        .nth(next.len())
        .map_or(Ok(order), Err)
}

impl Provider {
    /// For each graph, the indexes of the graphs that its nodes call.
    pub(super) fn calls(&self) -> Vec<Vec<usize>> {
        let of = |graph: &Graph| {
            graph.nodes.iter().filter_map(|node| self.graph_places.get(node.callee()?).copied()).collect()
        };
        self.graphs.iter().map(of).collect()
    }
}

/// If `is_whole` is false, some file could not be read, so missing graphs and codes are not reported.
pub(super) fn all(provider: &Provider, is_whole: bool) -> Vec<Diagnostic> {
    let mut found = Found::default();
    for graph in &provider.graphs {
        structure(graph, &mut found);
        for (at, node) in graph.nodes.iter().enumerate() {
            references(provider, is_whole, node, (&graph.path, at), &mut found);
        }
    }
    if let Some(graph) = sorted(&provider.calls()).err().and_then(|at| provider.graphs.get(at)) {
        found.add(
            &graph.path,
            || "/id".into(),
            [(true, "graph-recursion", "this graph calls itself, by subgraph nodes")],
        );
    }
    for (path, resource) in &provider.resources {
        let Some(action) = resource.materializer.as_deref().and_then(|it| provider.actions.get(it)) else { continue };
        found.add(
            path,
            || "/materializer".into(),
            [
                (!action.only_reads(), "materializer-effect-invalid", "a materializer's effect must be `read`"),
                (
                    action.command.is_none() && action.entry.is_none(),
                    "materializer-runner-invalid",
                    "a materializer must be a command or a script",
                ),
            ],
        );
    }
    found.0.sort_by_cached_key(|it| ORDER.split_whitespace().position(|code| code == it.code));
    found.0
}

fn structure(graph: &Graph, found: &mut Found) {
    let path = &graph.path;
    let mut edges = HashSet::new();
    for (at, node) in graph.nodes.iter().enumerate() {
        found.add(
            path,
            || format!("/nodes/{at}/id"),
            [(graph.places.get(&node.id) != Some(&at), "graph-node-duplicate", "an earlier node has this id")],
        );
    }
    found.add(
        path,
        || "/nodes".into(),
        [(!graph.nodes.iter().any(Node::is_terminal), "graph-terminal-missing", "a graph needs a terminal")],
    );
    for (name, node) in &graph.entrypoints {
        found.add(
            path,
            || format!("/entrypoints/{name}"),
            [(graph.node(node).is_none(), "graph-entry-missing", "this entry names no node")],
        );
    }
    for (at, edge) in graph.edges.iter().enumerate() {
        let from = graph.node(&edge.from);
        let to = graph.node(&edge.to);
        found.add(
            path,
            || format!("/edges/{at}"),
            [
                (from.is_none(), "graph-edge-node-missing", "`from` names no node"),
                (to.is_none(), "graph-edge-node-missing", "`to` names no node"),
                (from.is_some_and(Node::is_terminal), "graph-terminal-edge-invalid", "no edge may leave a terminal"),
                (!edges.insert(edge), "graph-edge-duplicate", "an earlier edge is the same"),
                (
                    edge.is_repeat() && to.is_some_and(|it| !it.is_step()),
                    "graph-repeat-target-invalid",
                    "a repeat edge must end at an action or a gate",
                ),
                (
                    edge.kind == "gatedBy" && from.is_some_and(|it| it.gate().is_none()),
                    "graph-gated-by-source-invalid",
                    "a `gatedBy` edge must start at a gate",
                ),
            ],
        );
    }
    if let Err(at) = sorted(&Vec::from_iter(graph.outgoing.iter().map(|wires| wires.iter().map(|it| it.to).collect())))
    {
        found.add(
            path,
            || format!("/nodes/{at}"),
            [(true, "graph-flow-cycle", "edges lead back to this node; make the one that goes back `kind: repeat`")],
        );
    }
}

fn references(provider: &Provider, is_whole: bool, node: &Node, (path, at): (&str, usize), found: &mut Found) {
    let place = || format!("/nodes/{at}");
    let reads = |path: Option<&Path>| Some(provider.actions.get(&**path?)?.only_reads());
    match &node.kind {
        Kind::Subgraph { graph, entry } => {
            let callee = provider.graph_places.get(graph).and_then(|at| provider.graphs.get(*at));
            found.add(
                path,
                place,
                [
                    (is_whole && callee.is_none(), "subgraph-missing", "the manifest lists no such graph"),
                    (
                        callee.is_some_and(|it| !it.entrypoints.contains_key(entry)),
                        "subgraph-entry-missing",
                        "that graph has no such entry",
                    ),
                ],
            );
        }
        Kind::Gate { gate, inspection_action, resolution_action, delegated } => {
            let resolutions =
                [resolution_action.as_ref(), delegated.as_ref().and_then(|it| it.resolution_action.as_ref())];
            let may_be_delegated = gate.delegatable == Some(true) && gate.authority.is_some();
            let skips_nothing =
                inspection_action.is_none() && delegated.as_ref().is_some_and(|it| it.skips_inspection());
            found.add(
                path,
                place,
                [
                    (
                        reads(inspection_action.as_ref()) == Some(false),
                        "gate-inspection-effect-invalid",
                        "an inspection's effect must be `read`",
                    ),
                    (
                        delegated.is_some() && !may_be_delegated,
                        "gate-delegated-policy-invalid",
                        "`delegated` needs `delegatable: true` and an `authority`",
                    ),
                    (skips_nothing, "gate-delegated-inspection-missing", "there is no inspection to skip"),
                    (
                        resolutions.map(reads).contains(&Some(true)),
                        "gate-resolution-effect-invalid",
                        "a resolution's effect may not be `read`",
                    ),
                ],
            );
        }
        _ => {}
    }
    if let Some(code) =
        node.reason_code.as_ref().filter(|_| is_whole && provider.manifest.catalogs.contains_key("codes"))
    {
        let entry = provider.codes.get(code);
        found.add(
            path,
            || place() + "/reasonCode",
            [
                (entry.is_none(), "route-reason-code-missing", "the catalog lacks this code"),
                (
                    entry.is_some_and(|it| it.kind != "route-reason"),
                    "route-reason-code-kind-invalid",
                    "in the catalog this code is no `route-reason`",
                ),
            ],
        );
    }
}
