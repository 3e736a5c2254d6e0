//! Which words match.

use serde_json::json;

use crate::support::{
    Agent, App, each,
    recall::{agent_with_unrelated_memories, hits},
};

/// Alice, with unrelated memories in more than one script.
fn agent_with_multilingual_memories(app: &App) -> Agent {
    let alice = agent_with_unrelated_memories(app);
    alice.store_all(["报销单每月月底提交。", "Backups run at night."].map(String::from), &json!({}));
    alice
}

#[test]
fn stop_words_of_another_language_are_no_match() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let notes = ["La llave de la oficina está en el cajón.", "Las impresoras de la planta fueron cambiadas."];
    let ids = alice.store_all(notes.map(String::from), &json!({}));
    assert_eq!(alice.recall("¿Dónde está el error de la función?"), [""; 0]);
    assert_eq!(each(&hits(&alice, "¿Quién va a cambiar la impresora?"), "/claim/memory_id"), ids[1..]);
}

#[test]
fn every_part_of_any_accepted_text_can_be_found() {
    let app = App::hosted();
    let alice = agent_with_multilingual_memories(&app);
    let long: String =
        (0..4_000).map(|number| format!("Bay {number} is full. ")).chain(["so ends the quokka".into()]).collect();
    for (content, query) in [
        ("wifi in annex: ask marguerite", "annex wifi"),
        ("who waters the ficus?", "ficus"),
        ("- oat milk\n- bicycle pump\n- stamps", "bicycle"),
        ("```rust\nfn rotate_logs(dir: &Path) {}\n```", "rotate_logs"),
        ("zebra", "zebras"),
        ("🚀", "🚀"),
        (&long, "quokka"),
    ] {
        let id = alice.store(content);
        assert_eq!(alice.recall(query).first(), Some(&id), "{query}");
        let pack = alice.pack(query, 500);
        assert_eq!(pack["included_claims"][0]["source_memory_id"], id, "{query}");
        let stem: String = query.chars().take(4).collect();
        assert!(pack["included_claims"][0]["statement"].as_str().unwrap().contains(&stem), "{pack}");
    }
}

#[test]
fn a_memory_that_shares_a_sentence_with_another_is_found_by_the_rest() {
    let app = App::hosted();
    let alice = agent_with_multilingual_memories(&app);
    let memories = ["The kiln is relined in May.", "The kiln's flue is cracked."]
        .map(|more| alice.store(&format!("The glaze kiln is out of order. {more}")));
    let hits = alice.post("/v1/memory/recall", json!({ "query": "glaze kiln order" })).ok();
    assert!(memories.iter().all(|memory| each(&hits, "/claim/memory_id").contains(memory)), "{hits}");
    assert_eq!(each(&hits, "/claim/statement").iter().filter(|it| it.contains("out of order")).count(), 1);
}

#[test]
fn an_identifier_matches_itself_before_similar_ones() {
    let app = App::hosted();
    let alice = agent_with_multilingual_memories(&app);
    let statements = [
        "OPS-2291 is fixed by libfrob 3.10.2 in src/net/retry.rs",
        "OPS-2219 is fixed by libfrob 3.1.2 in src/net/relay.rs",
    ];
    for statement in statements {
        alice.store(&format!("{statement}."));
    }
    alice.store("We will retry 2 of the 10 jobs in OPS at 3, in rs.");
    for (queries, statement) in
        [["OPS-2291", "3.10.2", "retry.rs"], ["ops-2219", "3.1.2", "src/net/relay.rs"]].iter().zip(statements)
    {
        for query in queries {
            assert_eq!(
                alice.post("/v1/memory/recall", json!({ "query": query })).ok()[0]["claim"]["statement"],
                statement,
                "{query}"
            );
        }
    }
}

#[test]
fn no_character_of_a_query_is_syntax() {
    let app = App::hosted();
    let alice = agent_with_multilingual_memories(&app);
    let id = alice.store("The pre-push check doesn't run on CI/CD mirrors.");
    for query in ["pre-push", "doesn't run", "CI/CD", "\"pre-push", "check AND (", "-mirrors", "mirror* | !x:%_\\'"] {
        assert_eq!(alice.recall(query).first(), Some(&id), "{query}");
    }
    for query in ["*", "the", "the xylophone"] {
        assert_eq!(alice.recall(query), [""; 0], "{query}");
    }
}

#[test]
fn any_script_is_found_without_a_model() {
    let app = App::hosted();
    let alice = agent_with_multilingual_memories(&app);
    let cases = [
        ("仓库的备份每周三凌晨执行。", "备份"),
        ("Σέρβερ στην Αθήνα.", "αθήνα"),
        ("会議室は三階にあります。", "会議室"),
        ("서버는 내일 재시작됩니다.", "서버"),
        ("สำรองข้อมูลทุกวันพุธ", "ข้อมูล"),
        ("الخادم في القاهرة", "القاهرة"),
        ("Réunion à Zürich", "ZURICH"),
    ];
    let ids = alice.store_all(cases.map(|(content, _)| content.to_owned()), &json!({}));
    for ((_, query), id) in cases.iter().zip(ids) {
        assert_eq!(alice.recall(query), [id], "{query}");
    }
}

#[test]
fn a_long_memory_gives_at_most_three_hits_with_its_text_in_the_first() {
    let app = App::hosted();
    let alice = agent_with_multilingual_memories(&app);
    alice.store(&(0..500).map(|number| format!("Pallet {number} is in the annex. ")).collect::<String>());
    let hits = alice.post("/v1/memory/recall", json!({ "query": "pallet", "limit": 100 })).ok();
    assert_eq!(
        each(&hits, "/memory_content").iter().map(|content| content.len() > 100).collect::<Vec<_>>(),
        [true, false, false]
    );
}
