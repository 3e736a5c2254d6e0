#![allow(clippy::indexing_slicing)]

use std::collections::BTreeMap;

use proptest::prelude::*;
use serde_json::{Value, json};

use super::{
    MANIFEST, Outcome,
    evaluate::{State, Status},
    provider::Provider,
    route::Locator,
    stored,
};

fn files(graphs: &[Value], more: &[(&str, &str)]) -> BTreeMap<String, String> {
    let path = |graph: &Value| format!("{}.json", graph["id"].as_str().unwrap());
    let manifest = super::scaffold::manifest("demo", &Vec::from_iter(graphs.iter().map(path)));
    let work = "{schema: agent-graph.action.v1, id: work, runner: command, effect: write, command: make}";
    let others = [[(MANIFEST, manifest.to_string().as_str()), ("work.yaml", work)].as_slice(), more]
        .concat()
        .into_iter()
        .map(|(path, text)| (path.to_owned(), text.to_owned()))
        .collect::<Vec<_>>();
    graphs.iter().map(|it| (path(it), it.to_string())).chain(others).collect()
}

fn graph(id: &str, mut nodes: Vec<Value>, edges: Value) -> Value {
    nodes.push(json!({ "id": "end", "kind": "terminal", "terminalOutcome": "completed" }));
    json!({ "schema": "agent-graph.graph.v1", "id": id, "entrypoints": { "default": nodes[0]["id"] }, "nodes": nodes, "edges": edges })
}

fn action(id: &str) -> Value {
    json!({ "id": id, "kind": "action", "action": "work.yaml", "reasonCode": "route.work" })
}

fn call(id: &str, graph: &str) -> Value {
    json!({ "id": id, "kind": "subgraph", "graph": graph, "entry": "default" })
}

#[test]
fn a_broken_provider_gets_every_diagnostic_with_its_file_and_place() {
    let lost = json!({ "id": "b", "kind": "action", "action": "gone.yaml", "reasonCode": "route.b", "resources": { "required": ["note.md"] } });
    let main = graph(
        "main",
        vec![action("a"), lost, action("a")],
        json!([{ "from": "a", "to": "b" }, { "from": "b", "to": "a" }, { "from": "end", "to": "x" }]),
    );
    let other =
        graph("other", vec![json!({ "id": "A", "kind": "action", "action": "../up.yaml", "colour": 1 })], json!([]));
    let fault = Provider::load(&files(&[main, other], &[("note.md", "No front matter.")]), MANIFEST).unwrap_err();
    let found = Vec::from_iter(
        fault
            .diagnostics
            .into_iter()
            .map(|it| format!("{} {}{}", it.code, it.path.unwrap(), it.place.unwrap_or_default())),
    );
    let expected = [
        "file-missing main.json/nodes/1",
        "frontmatter-missing note.md",
        "schema-invalid other.json/entrypoints/default",
        "schema-invalid other.json/nodes/0",
    ];
    assert!(
        expected.iter().all(|it| found.contains(&it.to_string()))
            && found.contains(&"schema-invalid other.json/nodes/0/action".into()),
        "{found:#?}"
    );
    let rules = [
        "graph-node-duplicate main.json/nodes/2/id",
        "graph-edge-node-missing main.json/edges/2",
        "graph-terminal-edge-invalid main.json/edges/2",
        "graph-flow-cycle main.json/nodes/0",
    ];
    assert_eq!(fault.code, "file-missing");
    assert_eq!(&found[found.len() - 4..], rules.map(String::from).as_slice());
}

#[test]
fn a_yaml_alias_bomb_is_refused() {
    let bomb: String =
        (1..30).map(|n| format!("a{n}: &a{n} [{}]\n", vec![format!("*a{}", n - 1); 9].join(","))).collect();
    assert_eq!(
        Provider::load(&files(&[], &[(MANIFEST, &format!("a0: &a0 x\n{bomb}"))]), MANIFEST).unwrap_err().code,
        "parse-failed"
    );
}

/// A chain of 40 graphs, each of which calls the next twice.
fn files_with_exponential_calls() -> BTreeMap<String, String> {
    let level = |n: usize| {
        graph(
            &format!("g{n}"),
            vec![call("a", &format!("g{}", n + 1)), call("b", &format!("g{}", n + 1))],
            json!([{ "from": "a", "to": "b", "outcomes": ["pending"] }]),
        )
    };
    files(&Vec::from_iter((0..40).map(level).chain([graph("g40", vec![action("a")], json!([]))])), &[])
}

#[test]
fn evaluating_exponential_calls_is_refused() {
    let files = files_with_exponential_calls();
    assert_eq!(
        Provider::load(&files, MANIFEST).unwrap().evaluate("g0", "default", &State::default()).unwrap_err().code,
        "evaluation-too-large"
    );
}

#[test]
fn storing_a_provider_with_exponential_calls_is_refused() {
    assert!(
        stored::admit(files_with_exponential_calls(), &crate::orgs::content_policy::Rules::standard())
            .unwrap_err()
            .message
            .contains("10000 frames")
    );
}

/// The route of a delegatable gate that has an inspection, a resolution and two required resources.
fn gate_route(state: &State, receipts: Option<&Value>) -> super::Result<Value> {
    let resources = json!({ "required": ["how.md", "view.yaml"] });
    let gate = json!({
        "id": "go", "kind": "gate", "reasonCode": "route.go", "resources": resources, "inspectionAction": "look.yaml", "resolutionAction": "work.yaml",
        "gate": { "id": "go", "prompt": "Go?", "authority": "ops", "delegatable": true }, "delegated": { "inspection": "skip", "resources": {} },
    });
    let more = [
        ("how.md", "\u{feff}---\r\nid: how\r\nkind: procedure\r\n---\r\nLike so."),
        (
            "view.yaml",
            "{schema: agent-graph.resource.v1, id: view, kind: context-view, mediaType: text/plain, materializer: look.yaml}",
        ),
        (
            "look.yaml",
            "{schema: agent-graph.action.v1, id: look, runner: script, runtime: python, effect: read, entry: ./look.py, args: [\"it's\"]}",
        ),
        ("look.py", ""),
    ];
    let provider = Provider::load(&files(&[graph("main", vec![gate], json!([]))], &more), MANIFEST).unwrap();
    let locator = Locator::new(&provider, receipts)?;
    let evaluated = provider.evaluate("main", "default", state)?;
    evaluated.route(None, &locator)
}

/// The gate's route, given receipts for both resources. With no `view_revision`, the view's receipt is up to date.
fn gate_route_with_receipts(provider: &str, view_revision: Option<&str>) -> super::Result<Value> {
    let first = gate_route(&State::default(), None)?;
    let revision = view_revision.or(first["revision"].as_str());
    let receipts = json!([
        { "id": "how", "digest": first["resources"]["required"][0]["digest"] },
        { "id": "view", "digest": "x", "revision": revision },
    ]);
    let document =
        json!({ "schema": "agent-graph.resource-read-receipts.v1", "provider": provider, "receipts": receipts });
    gate_route(&State::default(), Some(&document))
}

#[test]
fn a_route_has_a_shell_quoted_command() {
    let route = gate_route(&State::default(), None).unwrap();
    assert_eq!(route["gate"]["inspectionAction"]["commandPlan"][0]["command"], r#"python3 'look.py' 'it'"'"'s'"#);
}

#[test]
fn a_resource_with_a_matching_receipt_is_current() {
    let route = gate_route_with_receipts("demo", None).unwrap();
    assert_eq!(route["resources"]["required"][0]["readState"], "current");
    assert_eq!(route["resources"]["required"][1]["readState"], "current");
}

#[test]
fn only_a_context_view_must_be_read_again_at_a_new_revision() {
    let route = gate_route_with_receipts("demo", Some("old")).unwrap();
    assert_eq!(route["resources"]["required"][0]["readState"], "current");
    assert_eq!(route["resources"]["required"][1]["readState"], "read-required");
}

#[test]
fn receipts_of_another_provider_are_refused() {
    let fault = gate_route_with_receipts("other", Some("")).unwrap_err();
    assert_eq!(fault.code, "resource-receipts-provider-mismatch");
}

#[test]
fn an_authority_gives_a_gate_its_delegated_route() {
    let route = gate_route(&State { authorities: ["ops".into()].into(), ..State::default() }, None).unwrap();
    assert_eq!(route["gate"]["resolution"], "session-authority");
    assert_eq!(route["gate"]["inspectionAction"], Value::Null);
    assert_eq!(route["gate"]["resolutionAction"]["action"]["id"], "work");
    assert_eq!(route["resources"]["required"], json!([]));
}

#[test]
fn recording_what_a_repeat_reopened_resets_the_loop_and_the_calls_in_it() {
    let edges = json!([{ "from": "fix", "to": "build" }, { "from": "build", "to": "qa" }, { "from": "qa", "to": "end" }, { "from": "qa", "to": "fix", "kind": "repeat", "outcomes": ["failed"] }]);
    let mut checks = graph(
        "checks",
        vec![action("lint"), json!({ "id": "no", "kind": "terminal", "terminalOutcome": "failed" })],
        json!([{ "from": "lint", "to": "end" }]),
    );
    checks["edges"].as_array_mut().unwrap().push(json!({ "from": "lint", "to": "no", "outcomes": ["failed"] }));
    let provider = Provider::load(
        &files(&[graph("main", vec![action("fix"), action("build"), call("qa", "checks")], edges), checks], &[]),
        MANIFEST,
    )
    .unwrap();
    let mut state = State::default();
    let mut asked = Vec::new();
    for outcome in [
        Outcome::Completed,
        Outcome::Completed,
        Outcome::Failed,
        Outcome::Completed,
        Outcome::Completed,
        Outcome::Completed,
    ] {
        let evaluated = provider.evaluate("main", "default", &state).unwrap();
        let key = evaluated.steps[0].0.clone();
        let reset = evaluated.reset_by_recording(&key, true, false).unwrap();
        asked.push(key.clone());
        state.outcomes.extend(reset.into_iter().map(|it| (it, Outcome::Pending)).chain([(key, outcome)]));
    }
    assert_eq!(asked, ["main/fix", "main/build", "main/qa>checks/lint"].repeat(2));
    assert_eq!(provider.evaluate("main", "default", &state).unwrap().evaluation.status_code, Status::Complete);
}

type Wire = (usize, usize, bool, Vec<Outcome>);

/// A reference implementation: the rounds exactly as documented, with no optimisation.
fn plain_rounds(joins_any: &[bool], recorded: &[Outcome], edges: &[Wire]) -> BTreeMap<String, Outcome> {
    let mut reached = vec![0];
    let mut values = BTreeMap::new();
    loop {
        let before = (reached.clone(), values.clone());
        for at in &reached {
            values.entry(*at).or_insert(recorded[*at]);
        }
        let matches =
            |values: &BTreeMap<usize, Outcome>, edge: &Wire| values.get(&edge.0).is_some_and(|it| edge.3.contains(it));
        for edge in edges.iter().filter(|it| it.2) {
            if matches(&values, edge) {
                reached.extend(Some(edge.1).filter(|it| !reached.contains(it)));
                values.insert(edge.1, Outcome::Pending);
            }
        }
        for (at, is_any) in joins_any.iter().enumerate() {
            let incoming = Vec::from_iter(edges.iter().filter(|it| !it.2 && it.1 == at).map(|it| matches(&values, it)));
            reached.extend(Some(at).filter(|at| {
                !reached.contains(at) && incoming.contains(&true) && (*is_any || !incoming.contains(&false))
            }));
        }
        if before == (reached.clone(), values.clone()) {
            return values.into_iter().map(|(at, value)| (format!("main/n{at}"), value)).collect();
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 600, ..crate::seeded() })]

    #[test]
    fn evaluation_reaches_what_the_plain_rounds_reach(
        joins_any in prop::collection::vec(any::<bool>(), 6),
        recorded in prop::collection::vec(prop::sample::select(vec![Outcome::Completed, Outcome::Completed, Outcome::Failed, Outcome::Pending]), 6),
        edges in prop::collection::btree_set((0..6_usize, 0..6_usize, prop::bool::weighted(0.3), prop::sample::subsequence(vec![Outcome::Completed, Outcome::Failed, Outcome::Pending], 1..=3)), 0..20),
    ) {
        let edges = Vec::from_iter(edges.into_iter().filter(|it| it.2 || it.0 < it.1));
        let node = |at: usize| json!({ "id": format!("n{at}"), "kind": "action", "action": "work.yaml", "reasonCode": "route.n", "join": if joins_any[at] { "any" } else { "all" } });
        let edge = |it: &Wire| json!({ "from": format!("n{}", it.0), "to": format!("n{}", it.1), "kind": if it.2 { "repeat" } else { "flow" }, "outcomes": it.3 });
        let provider = Provider::load(&files(&[graph("main", (0..6).map(node).collect(), edges.iter().map(edge).collect())], &[]), MANIFEST).unwrap();
        let state = State { outcomes: (0..6).map(|at| (format!("main/n{at}"), recorded[at])).collect(), ..State::default() };
        let visits = provider.evaluate("main", "default", &state).unwrap().visits;
        prop_assert_eq!(BTreeMap::from_iter(visits.into_iter().map(|(key, it)| (key, it.value))), plain_rounds(&joins_any, &recorded, &edges));
    }
}
