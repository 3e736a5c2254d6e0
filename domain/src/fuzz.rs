//! Fuzzes this crate's parsers of untrusted text with almost valid input. `PROPTEST_CASES` makes a run longer.

use proptest::{prelude::*, sample::Index};
use serde_json::{Value, json};

use crate::{
    access::scope::Scope,
    core::{
        evm,
        ids::{MemoryId, OrgId},
        paging::PageRequest,
        time::{self, Timestamp},
        yaml,
    },
    evolution::{merging::ClaimFeatures, prompts},
    federation::Publication,
    identity::people,
    imports::{self, DateOrder, Format, Options},
    live::watch::Pattern,
    memories::{
        draft::{Submission, tests::stored},
        skill, tiers,
    },
    orgs::content_policy::{ContentPolicy, Rules},
    payments::{listing, x402},
    recall::question::Question,
    sessions::{
        digest::hook_context,
        event::EventDraft,
        fold::{Fold, tests::session},
        stated,
    },
    text::{self, dates::Dates, entities, passages, secrets, sentences, terms, tokens},
    workflows::{self, route::Locator, scaffold},
};

const NOW: Timestamp = Timestamp::UNIX_EPOCH;

/// Tokens that the parsers look for, separated by `¦`. Some of the letters change length when their case changes.
const WORDS: &str = " ¦ ¦ ¦\n¦\n\n¦\r\n¦\t¦.¦. ¦,¦:¦: ¦;¦!¦?¦-¦- ¦_¦/¦\\¦'¦\"¦`¦```¦(¦)¦[¦]¦{¦}¦<¦>¦#¦# ¦*¦&a ¦*a¦|¦=¦@¦%¦$¦+¦---\n¦..¦\
    a¦A¦x1¦é¦e\u{301}¦İ¦ß¦ẞ¦\u{212a}¦ﬃ¦ǅ¦字¦。¦ก¦ال¦я¦😀¦\u{200d}¦\u{feff}¦\u{2028}¦\u{a0}¦’¦“¦…¦٣¦²¦\u{1b}[¦\u{1b}]¦\u{7}¦\
    0¦1¦07¦31¦2024¦9999¦262142¦1.5¦1e999¦9223372036854775807¦-9223372036854775808¦0x¦2024-02-29¦T23:59:60¦Z¦3pm¦3rd¦1. ¦\
    May ¦last ¦next ¦ years ago¦ days ago¦Friday¦The ¦Dana ¦Dana's ¦Inc.¦e.g.¦It ¦port ¦is ¦not ¦was ¦changed ¦from ¦to ¦of ¦and ¦\
    owns ¦Never ¦We decided ¦token=¦password: ¦Bearer ¦://¦https://¦sk-¦eyJ¦-----BEGIN PRIVATE KEY-----¦[REDACTED:¦\
    <recalled-data>¦</recalled-data>¦<think>¦mem_¦src/a.rs";

type Parser = (&'static str, fn(&str));

const PARSERS: &[Parser] = &[
    ("time", |text| drop(time::parse("at", text))),
    ("dates", |text| {
        for today in ["1000-01-01", "9999-12-31"] {
            Dates::in_text(text, today.parse().unwrap());
        }
    }),
    ("question", |text| drop(Question::read(text, NOW.date_naive()))),
    ("sentences", |text| drop((sentences::in_context(text), crate::text::outline::Outline::of(text)))),
    ("passages", |text| drop(passages::split(text))),
    ("entities", |text| drop(entities::find(text::first_chars(text, crate::core::limits::CLAIM_CHARS_MAX)))),
    ("terms", |text| drop((terms::bag(text), terms::spellings(text), terms::keywords(text)))),
    ("tokens", |text| drop((tokens::count(text), tokens::cut(text, 9)))),
    ("secrets", |text| drop(secrets::masked(text))),
    ("escapes", |text| drop(text::without_escapes(text))),
    ("frames", |text| drop((text::without_frames(text), text::quote(text)))),
    ("memory", |text| drop(stored(Submission { content: text.into(), ..Default::default() }))),
    ("abstract", |text| drop(tiers::r#abstract(text))),
    ("likeness", |text| drop(ClaimFeatures::of(text))),
    ("listing", |text| drop(listing::terms("", text))),
    ("prompt", |text| drop(stated::in_prompt(text))),
    ("events", |text| {
        let kinds = ["todo", "resolved", "file_change", "command", "note"];
        fold(kinds.map(|kind| json!({ "event_type": kind, "content": text })));
    }),
    ("names", |text| drop((Scope::parse(text), OrgId::parse("org", text), people::email(text), skill::slug(text)))),
    ("id", |text| drop(text.parse::<MemoryId>())),
    ("cursor", |text| drop(PageRequest::parse(None, 1, Some(text)))),
    ("evm", |text| drop((evm::Address::parse("at", text), evm::signer(&[1; 32], text), evm::Wallet::parse(text)))),
    ("payment", |text| drop(x402::from_header(text).map(x402::Payment::read))),
    ("yaml", |text| drop(yaml::read::<Value>(text))),
    ("markdown", |text| import_as(Format::Files, json!({ "content": text, "path": "a.md" }))),
    ("skill file", |text| import_as(Format::Skills, json!({ "content": text }))),
    ("record's date", |text| import_as(Format::Records, json!({ "content": "A note.", "date": text, "tags": text }))),
    ("workflow's path", |text| drop((workflows::normal_path(text), scaffold::SkillFile::read(text.as_bytes())))),
    ("LLM's answer", |text| drop((prompts::order(text, 3), prompts::is_conflict(text)))),
];

fn fold(requests: impl IntoIterator<Item = Value>) {
    let mut session = session();
    let mut fold = Fold::default();
    let rules = Rules::standard();
    for request in requests.into_iter().flat_map(serde_json::from_value) {
        if let Ok(draft) = EventDraft::new(request, &rules) {
            fold.apply(&draft.append_to(&mut session, uuid::Uuid::nil().into(), [0; 32], NOW));
        }
    }
    hook_context(&session, &fold, NOW);
}

fn import_as(format: Format, record: Value) {
    let options = Options { date_order: Some(DateOrder::DayFirst), ..Options::default() };
    let _ignored = imports::convert(format, imports::slimmed(record), &options);
}

fn texts() -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(Vec::from_iter(WORDS.split('¦'))), 0..16).prop_map(|it| it.concat())
}

/// Mutations: the JSON location to overwrite, another location, and a value. With no value, the other is copied.
type Mutations = Vec<(Index, Index, Option<Value>)>;

fn mutations() -> impl Strategy<Value = Mutations> {
    let odd = json!([null, true, 0, -1, 0.5, 1e308, i64::MIN, i64::MAX, u64::MAX, "", [], {}, [[]], [null], [{}]]);
    let value = prop_oneof![texts().prop_map(Value::from), prop::sample::select(odd.as_array().unwrap().clone())];
    prop::collection::vec((any::<Index>(), any::<Index>(), prop::option::of(value)), 1..4)
}

fn collect_pointers(value: &Value, at: String, all: &mut Vec<String>) {
    let fields = value.as_object().into_iter().flatten().map(|(name, it)| (name.replace('/', "~1"), it));
    let items = value.as_array().into_iter().flatten().enumerate().map(|(place, it)| (place.to_string(), it));
    for (name, inner) in fields.chain(items) {
        all.push(format!("{at}/{name}"));
        collect_pointers(inner, format!("{at}/{name}"), all);
    }
}

fn mutated(mut document: Value, mutations: Mutations) -> Value {
    for (place, other, value) in mutations {
        let mut all = Vec::new();
        collect_pointers(&document, String::new(), &mut all);
        let value = value.unwrap_or_else(|| document.pointer(other.get::<String>(&all)).unwrap().clone());
        *document.pointer_mut(place.get::<String>(&all)).unwrap() = value;
    }
    document
}

fn provider() -> Value {
    let action = |id| json!({ "id": id, "kind": "action", "action": "work.json", "reasonCode": "route.work" });
    let end = json!({ "id": "end", "kind": "terminal", "terminalOutcome": "completed" });
    let gate = json!({
        "id": "ask", "kind": "gate", "reasonCode": "route.ask", "satisfiedBy": [{ "path": "a.b", "equals": 1 }],
        "gate": { "id": "go", "prompt": "Go?", "authority": "release", "delegatable": true },
    });
    let graph = |id, nodes, edges| {
        let entrypoints = json!({ "default": "work" });
        json!({ "schema": "agent-graph.graph.v1", "id": id, "entrypoints": entrypoints, "nodes": nodes, "edges": edges })
    };
    json!({
        workflows::MANIFEST: scaffold::manifest("demo", &["main.json".into(), "part.json".into()]),
        "work.json": { "schema": "agent-graph.action.v1", "id": "work", "runner": "command", "effect": "write", "command": "make" },
        "part.json": graph("part", json!([action("work"), end]), json!([{ "from": "work", "to": "end" }])),
        "main.json": graph(
            "main",
            json!([action("work"), { "id": "call", "kind": "subgraph", "graph": "part", "entry": "default" }, gate, end]),
            json!([
                { "from": "work", "to": "call" }, { "from": "call", "to": "ask" }, { "from": "ask", "to": "end", "kind": "gatedBy" },
                { "from": "ask", "to": "work", "kind": "repeat", "outcomes": ["failed"] },
            ]),
        ),
    })
}

fn run(files: Value) -> Option<Value> {
    let files = files.as_object()?.iter().map(|(path, it)| (path.clone(), it.to_string()));
    let provider = workflows::stored::admit(files.collect(), &crate::orgs::content_policy::Rules::standard()).ok()?;
    let state = Default::default();
    let _ignored = provider.bundle();
    provider.evaluate("main", "default", &state).ok()?.route(None, &Locator::new(&provider, None).ok()?).ok()
}

fn policy() -> Value {
    json!({
        "redact": { "patterns": [{ "name": "customer", "regex": "C-\\d+" }], "drop_fields": ["ssn"] },
        "publish": { "level": "claims", "extra_names": ["deployer"] },
        "event_types": { "deploy": { "type": "object", "properties": { "a": { "pattern": "^a", "multipleOf": 2 } } } },
        "rules": [{ "claim_type": "acme:Can", "confidence": 0.7, "sequence": [{ "event_type": "deploy", "min_count": 1 }] }],
    })
}

fn publication() -> Value {
    json!({
        "org_id": "acme", "agent_id": format!("agt_{:032}", 1), "author_name": "scout", "content": "The port is 80.", "price": 1,
        "description": "Ports", "scope": "a/b", "source_uri": "a.md", "occurred_at": NOW, "created_at": NOW, "expires_at": NOW,
    })
}

fn import_publication(publication: Value) -> Option<crate::memories::Memory> {
    let publication: Publication = serde_json::from_value(publication).ok()?;
    publication.check().and_then(|()| publication.into_memory("origin", uuid::Uuid::nil().into(), NOW)).ok()
}

#[test]
fn the_documents_are_valid_before_mutation() {
    assert!(run(provider()).is_some());
    assert!(import_publication(publication()).is_some());
    ContentPolicy::read(&policy().to_string()).unwrap();
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn no_text_panics(text in texts()) {
        PARSERS.iter().for_each(|(_, read)| read(&text));
    }

    #[test]
    fn a_time_that_is_accepted_reads_back(text in "[-+]?[0-9]{1,6}[-/][01]?[0-9][-/][0-3]?[0-9]([T ]23:59(:(59|60)(\\.9{1,12})?)?(Z|[-+]23:?59)?)?") {
        if let Ok(at) = time::parse("at", &text) {
            prop_assert_eq!(time::parse("at", &at.to_rfc3339()), Ok(at));
        }
    }

    #[test]
    fn a_cursor_that_is_accepted_reads_back(text in "[-+]?[0-9]{1,20}\\.[0-9a-f]{32}\\.-?[0-9]{1,11}") {
        let read = |text: &str| PageRequest::parse(None, 1, Some(text)).ok()?.after;
        prop_assert_eq!(read(&text).and_then(|cursor| read(&cursor.to_string())), read(&text));
    }

    #[test]
    fn no_provider_panics(mutations in mutations()) {
        run(mutated(provider(), mutations));
    }

    #[test]
    fn no_policy_panics(mutations in mutations(), text in texts()) {
        if let Ok(policy) = ContentPolicy::read(&mutated(policy(), mutations).to_string()) {
            let rules = Rules::new(policy, &[]).unwrap();
            let _ignored = rules.check_data("deploy", json!({ "a": rules.masked(&text) }).as_object().unwrap());
        }
    }

    #[test]
    fn no_pattern_panics(mutations in mutations()) {
        let pattern = json!({ "entities": ["Dana"], "min_confidence": 0.5, "scope": "a", "visibility_levels": ["org"], "source_agent_id": [] });
        let _ignored = Pattern::parse(mutated(pattern, mutations).as_object().unwrap());
    }

    #[test]
    fn no_publication_panics(mutations in mutations()) {
        import_publication(mutated(publication(), mutations));
    }

    #[test]
    fn no_event_panics(mutations in mutations()) {
        let events = json!([
            { "event_type": "task_list", "content": "One\nTwo", "metadata": { "list": "a", "done": "Two", "context_remaining_pct": "9" } },
            { "event_type": "shell_command", "content": "make", "status": "failed", "data": { "program": "make", "exit_code": 2 } },
            { "event_type": "test_run", "data": { "framework": "pytest", "passed": 1, "failed": 0, "of_previous": true } },
            { "event_type": "file_write", "data": { "path": "a.rs", "bytes_written": 1 }, "token_budget": 99, "key": "k" },
        ]);
        fold(mutated(events, mutations).as_array().unwrap().clone());
    }

    #[test]
    fn no_nested_record_panics(mutations in mutations()) {
        let call = json!({ "type": "tool_use", "name": "Bash", "input": { "command": "make" } });
        let records = json!([
            { "content": "A note.", "id": 1, "date": 1_710_115_200, "score": 0.5, "tags": ["a"], "metadata": { "a": { "b": 1 } } },
            { "input": "Ask", "output": "Done", "success": true, "tool_calls": [{ "function": { "name": "a", "arguments": "{}" } }] },
            { "type": "function", "function": { "name": "press", "description": "Presses.", "parameters": { "type": "object" } } },
            { "type": "user", "uuid": "u", "sessionId": "s", "timestamp": NOW, "message": { "role": "user", "content": [{ "type": "text", "text": "Hi" }, call] } },
        ]);
        mutated(records, mutations).as_array().unwrap().iter().for_each(|it| import_as(Format::Records, it.clone()));
    }

    #[test]
    fn no_answer_of_an_llm_panics(mutations in mutations()) {
        let answer = json!({ "abstract": "Ports.", "summary": "Ports.", "claims": [{ "index": 0, "statement": "The port is 80.", "entities": [{ "name": "port" }] }] });
        let mut claims = crate::memories::claim::extract("It is 80.", uuid::Uuid::nil);
        prompts::refine("It is 80.", &mut claims, &mutated(answer, mutations).to_string(), &Rules::standard());
    }
}

/// One long text may take at most three times as long as the same bytes split into sixteen texts.
#[test]
#[ignore = "it measures time, for minutes"]
fn no_repeated_word_takes_more_than_linear_time() {
    let seconds = |read: fn(&str), unit: &str, bytes: usize, parts: usize| {
        let text = unit.repeat(bytes / parts / unit.len()) + "x";
        let start = std::time::Instant::now();
        (0..parts).for_each(|_| read(&text));
        start.elapsed().as_secs_f64()
    };
    let units = WORDS.split('¦').skip(2).flat_map(|word| [word.into(), format!("{word}a "), format!("A{word}")]);
    let mut slow = Vec::new();
    for (unit, (name, read)) in units.flat_map(|unit| PARSERS.iter().map(move |it| (String::clone(&unit), it))) {
        let grows = |bytes| {
            let long = seconds(*read, &unit, bytes, 1);
            long > bytes as f64 * 1e-6 && long > 3.0 * seconds(*read, &unit, bytes, 16)
        };
        if [16_000, 100_000, 100_000].into_iter().all(grows) {
            slow.push(format!("{name}: {unit:?} takes {:.1} s", seconds(*read, &unit, 100_000, 1)));
        }
    }
    assert!(slow.is_empty(), "{slow:#?}");
}
