use serde_json::json;

use crate::support::{Agent, App, each};

/// An agent whose store already holds unrelated memories.
fn furnished(app: &App) -> Agent {
    let agent = app.agent("alice", "acme");
    let others = [
        "Lunch is served in the garden.",
        "The lift is oiled on Mondays.",
        "报销单每月月底提交。",
        "Backups run at night.",
    ];
    agent.store_all(others.map(String::from), &json!({}));
    agent
}

#[test]
fn every_part_of_any_accepted_text_can_be_found() {
    let app = App::hosted();
    let alice = furnished(&app);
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
    let alice = furnished(&app);
    let memories = ["The kiln is relined in May.", "The kiln's flue is cracked."]
        .map(|more| alice.store(&format!("The glaze kiln is out of order. {more}")));
    let hits = alice.post("/v1/memory/recall", json!({ "query": "glaze kiln order" })).ok();
    assert!(memories.iter().all(|memory| each(&hits, "/claim/memory_id").contains(memory)), "{hits}");
    assert_eq!(each(&hits, "/claim/statement").iter().filter(|it| it.contains("out of order")).count(), 1);
}

#[test]
fn identifiers_stay_whole_and_match_themselves_first() {
    let app = App::hosted();
    let alice = furnished(&app);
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
    let alice = furnished(&app);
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
    let alice = furnished(&app);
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
fn a_pack_is_neither_overflowed_nor_emptied_by_an_oversized_hit() {
    let app = App::hosted();
    let words = format!("The Kestrel migration covers {}", "table and index ".repeat(166));
    let characters = format!("红隼迁移{}", "涉及很多表格和索引".repeat(89));
    for (org, long, short, query) in [
        ("one", words, "The Kestrel migration starts on Friday", "Kestrel migration"),
        ("two", characters, "红隼迁移周五开始", "红隼迁移"),
    ] {
        let alice = app.agent("alice", org);
        alice.store(&long);
        let honest = |pack: &serde_json::Value| {
            let used = pack["tokens_used"].as_u64().unwrap() as usize;
            assert!((cg_domain::text::tokens::count(pack["text"].as_str().unwrap())..=50).contains(&used), "{pack}");
        };
        let cut = alice.pack(query, 50);
        assert!(
            cut["included_claims"][0]["truncated"] == true
                && each(&cut["included_claims"], "/statement")[0].ends_with('…')
        );
        honest(&cut);
        alice.store(&format!("{short}."));
        let pack = alice.pack(query, 50);
        assert_eq!(each(&pack["included_claims"], "/statement"), [short]);
        honest(&pack);
        assert_eq!(alice.get(&format!("/v1/context/{}", cut["pack_id"].as_str().unwrap())).ok(), cut);
    }
}

#[test]
fn repeats_fold_within_a_scope_and_never_across() {
    let app = App::hosted();
    let alice = furnished(&app);
    let store = |scope| alice.store_with("The cache is warmed at boot.", json!({ "scope": scope }));
    let [none, _, shop, api, other] = ["", "shop", "shop", "shop/api", "shopping"].map(store);
    let found = |fields| alice.recall_with("cache", fields);
    assert_eq!(found(json!({})), [&other, &api, &shop, &none].map(String::clone));
    assert_eq!(found(json!({ "scope": "shop" })), [api.as_str(), &shop]);
    assert_eq!(found(json!({ "scope": "shop/api", "include_unscoped": true })), [api.as_str(), &none]);
    assert_eq!(each(&alice.get("/v1/memories?scope=shop/api").ok(), "/memory_id"), [api]);
}

#[test]
fn a_long_memory_gives_at_most_three_hits_and_its_text_once() {
    let app = App::hosted();
    let alice = furnished(&app);
    alice.store(&(0..500).map(|number| format!("Pallet {number} is in the annex. ")).collect::<String>());
    let hits = alice.post("/v1/memory/recall", json!({ "query": "pallet", "limit": 100 })).ok();
    assert_eq!(
        each(&hits, "/memory_content").iter().map(|content| content.len() > 100).collect::<Vec<_>>(),
        [true, false, false]
    );
}

#[test]
fn an_expired_memory_leaves_recall_and_stays_with_its_author() {
    let mut app = App::with(&[("CG_VIEW_MEMORY_MB", "0")]);
    let [alice, _, eve] = app.cast();
    let id = alice.store_with("The offer stands.", json!({ "expires_in_days": 1, "visibility": "published" }));
    assert_eq!(eve.recall("offer"), [id.as_str()]);
    app.sql().run("update memories set expires_at = now() - interval '1 second'");
    assert!(alice.recall("offer").is_empty() && !eve.everything_about("offer", "other").contains(&id));
    app.restart(&[]);
    assert_eq!(each(&alice.get("/v1/claims?validation_status=expired").ok(), "/memory_id"), [id]);
}

#[test]
fn a_packed_claim_keeps_what_gives_it_its_meaning() {
    let app = App::hosted();
    let alice = furnished(&app);
    let steps: String = (1..=8).map(|step| format!("- Deploy step {step}\n")).collect();
    for (content, query, expected) in [
        (
            "Never do these in production:\n- migrate by hand\n- restart the database",
            "restart the database?",
            "Never do these in production > restart the database",
        ),
        ("# Staging\n- Port: 8080\n# Live\n- Port: 443", "live port", "Live > Port: 443"),
        (
            "Q: Who approves refunds?\nA: Marguerite.",
            "who approves refunds",
            "Q: Who approves refunds? > A: Marguerite",
        ),
        ("Alpha cluster. It is safe to delete.", "safe to delete", "Alpha cluster > It is safe to delete"),
    ] {
        alice.store(content);
        assert_eq!(each(&alice.pack(query, 500)["included_claims"], "/statement"), [expected]);
    }
    alice.store(&steps);
    assert_eq!(each(&alice.pack("deploy steps", 500)["included_claims"], "/statement").len(), 8);
}
