//! Exporting an org, and importing it on another instance.

use std::fs;

use cg_sql::db::catalog::TABLES;
use reqwest::Method;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{
    App, PASSWORD, eventually, models,
    populated_org::{MARKER, PopulatedOrg, populate_org},
    send,
};

/// Every row of the org in every table that an import fills. Log positions belong to an instance.
fn rows(app: &App) -> Vec<(&'static str, Vec<String>)> {
    let tables = TABLES.iter().filter(|table| {
        table.records().is_some() || ["tenants", "mentions", "embeddings", "expiries"].contains(&table.name)
    });
    let sql = app.sql();
    let rows = |name| {
        sql.run(&format!(
            "select (to_jsonb(t) - '{{change_seq, last_store_seq, notification_seq, watch_version, seq, secret, replay_cost}}'::text[])::text from {name} t
            where org_id = 'acme' and t::text not like '%import_org%' order by 1"
        ))
    };
    tables.map(|table| (table.name, rows(table.name))).collect()
}

/// A populated org on the service `old`, its owner's export, and the service `new` that has imported it.
struct MovedOrg {
    old: App,
    new: App,
    acme: PopulatedOrg,
    file: String,
    /// The reply to the import.
    first: Value,
    _model: TempDir,
}

fn move_org() -> MovedOrg {
    let folder = tempfile::tempdir().unwrap();
    let model = models::write(folder.path(), 4, &[&["bakery"]]);
    let [old, new] = [(); 2].map(|()| App::with(&[("CG_EMBEDDING_MODEL", &model)]));
    let acme = populate_org(&old);
    old.agent("eve", "rival").store_with("A stranger's note.", json!({ "visibility": "published" }));
    let file = acme.owner.get("/v1/export").text;

    // As an editor on Windows might save it.
    let first = new.import_org(format!("\u{feff}{}\r\n", file.replace('\n', "\r\n")), "").ok();
    [&old, &new].into_iter().for_each(App::wait_until_indexed);
    MovedOrg { old, new, acme, file, first, _model: folder }
}

#[test]
fn importing_an_owners_export_reproduces_every_table() {
    let MovedOrg { old, new, acme, file, first, .. } = &move_org();
    assert!(file.contains("Alice's secret"));
    assert!(file.contains(acme.id("memory")));
    assert!(!file.contains("stranger"));
    assert_eq!(
        old.sql().run("select details ->> 'partial' from audit where action = 'export_org' and not actor_only"),
        ["false"]
    );
    assert_eq!(first["added"], json!(file.lines().count() - 2));
    assert_eq!(first["differing"], 0);
    let arrived = rows(new);
    for ((table, theirs), (_, ours)) in rows(old).iter().zip(&arrived) {
        assert!(!ours.is_empty(), "`populate_org` must add a row to {table}");
        assert_eq!(theirs, ours, "{table}");
    }
}

#[test]
fn importing_an_export_again_changes_nothing() {
    let MovedOrg { new, file, first, .. } = &move_org();
    // Wait for the workers, whose cursors are among the rows compared.
    let behind = "select count(*) from cursors left join tenants using (org_id), exchange_head e
        where follower in ('sentinels', 'announcements', 'watches') and cursors.seq = coalesce(change_seq, e.seq)";
    eventually("the workers catch up", || (new.sql().run(behind) == ["4"]).then_some(()));
    let everything = || {
        new.sql()
            .tables()
            .iter()
            .map(|table| new.sql().run(&format!("select t::text from {table} t order by 1")))
            .collect::<Vec<_>>()
    };
    let before = everything();
    let second = new.import_org(file.clone(), "").ok();
    assert_eq!(second["added"], 0);
    assert_eq!(second["unchanged"], first["added"]);
    assert_eq!(everything(), before);
}

#[test]
fn an_imported_org_works_as_before() {
    let MovedOrg { old, new, acme, .. } = &move_org();
    let alice = acme.alice.at(&new.url);
    let [there, here] = [&acme.alice, &alice].map(|alice| {
        let history = alice.get(&format!("/v1/claims/{}/history", acme.id("claim"))).ok();
        let event = json!({ "event_type": "checkpoint", "content": "Later." });
        let recorded = alice.post(&format!("/v1/sessions/{}/events", acme.id("session")), event).ok();
        (
            alice.recall(MARKER),
            history,
            recorded["delta_pack"]["decisions"].clone(),
            recorded["event"]["sequence"].clone(),
        )
    });
    assert_eq!(there, here);
    send(
        new.request(Method::POST, "/v1/auth/token")
            .json(&json!({ "org_id": "acme", "email": "owner@example.com", "password": PASSWORD })),
    )
    .ok();
    assert_eq!(new.agent("trent", "third").recall(&format!("bakery {MARKER}")).len(), 1);
    let signer = send(old.request(Method::GET, "/.well-known/contextgraph-keys")).ok()["keys"][0]["key_id"].to_string();
    assert!(alice.get("/v1/export").text.lines().next().unwrap().contains(&signer));
}

#[test]
fn a_merge_brings_back_a_deleted_memory_but_no_revoked_key() {
    let MovedOrg { new, acme, file, .. } = &move_org();
    let alice = acme.alice.at(&new.url);
    alice.delete(&format!("/v1/keys/{}", acme.id("key"))).ok();
    alice.delete(&format!("/v1/memories/{}", acme.id("memory"))).ok();
    assert!(new.import_org(file.clone(), "").problem().starts_with("400 broken_rule: the org acme is here already"));
    assert!(new.import_org(file.clone(), "?merge=true").ok()["differing"].as_i64() > Some(0));
    assert!(alice.recall("port").contains(&acme.id("memory").into()));
    assert!(!alice.get("/v1/keys").text.contains(acme.id("key")));
}

#[test]
fn a_later_export_merges_into_what_was_imported_before() {
    let old = App::hosted();
    let new = App::hosted();
    let alice = old.agent("alice", "acme");
    let owner = old.person("owner", "acme");
    let hook = |at: &App, events: Value| {
        let body = json!({ "session": { "scope": "shop" }, "tool_session": "one", "events": events });
        alice.at(&at.url).post("/v1/sessions/capture", body).ok()["session"]["session_id"].as_str().unwrap().to_owned()
    };
    let mut sessions = Vec::new();
    for day in ["Monday", "Tuesday"] {
        alice.post("/v1/import", json!({ "format": "files", "records": [{ "path": "/a.md", "content": day }] })).ok();
        let id = hook(&old, json!([{ "event_type": "decision", "content": format!("Ship on {day}") }]));
        new.import_org(owner.get("/v1/export").text, "?merge=true").ok();
        alice.post(&format!("/v1/sessions/{id}/events"), json!({ "event_type": "note", "content": "Later" })).ok();
        alice.post(&format!("/v1/sessions/{id}/end"), json!({})).ok();
        sessions.push(id);
    }
    let alice = alice.at(&new.url);
    let fork = format!("/v1/sessions/{}", sessions[1]);
    assert!(alice.post(&format!("{fork}/checkpoint"), json!({})).ok().to_string().contains("Ship on Tuesday"));
    alice.post(&format!("{fork}/erase"), json!({ "all": true })).ok();
    assert_eq!(hook(&new, json!([])), sessions[0].clone());
    assert_eq!(alice.recall("Tuesday").len(), 1);
    alice.post("/v1/import", json!({ "format": "files", "records": [{ "path": "/a.md", "content": "Friday" }] })).ok();
    assert!(alice.recall("Tuesday").is_empty());
}

#[test]
fn an_export_by_anyone_but_an_owner_is_partial() {
    let app = App::hosted();
    let acme = populate_org(&app);
    let lesser_key = acme.owner.with_key(json!({}));
    for agent in [&acme.bob, &app.person("admin", "acme"), &lesser_key] {
        let file = agent.get("/v1/export").text;
        assert!(file.lines().next().unwrap().contains("\"partial\":true"));
        assert!(file.contains("port is 8080"));
        assert_eq!(file.contains("Bob's secret"), agent.id == acme.bob.id);
        for closed in [
            "Alice's secret",
            "Queued",
            "argon2",
            &hex::encode(cg_domain::core::sha256::digest(&acme.alice.key)),
            acme.id("session"),
            acme.id("watch"),
            acme.id("pack"),
            acme.id("job"),
        ] {
            assert!(!file.contains(closed), "{closed}");
        }
    }
    assert_eq!(App::hosted().import_org(acme.bob.get("/v1/export").text, "").ok()["partial"], true);
}

#[test]
fn a_bad_export_is_refused_whole_with_its_line() {
    let old = App::hosted();
    let new = App::hosted();
    let acme = populate_org(&old);
    let file = acme.owner.get("/v1/export").text;
    let lines: Vec<_> = file.lines().collect();
    let last =
        |kind: &str| lines.iter().rposition(|line| line.starts_with(&format!("{{\"type\": \"{kind}\""))).unwrap();
    let changed = |kind: &str, field: &str, value: Value| {
        let at = last(kind);
        let mut lines = lines.iter().map(|line| line.to_string()).collect::<Vec<_>>();
        let mut record: Value = serde_json::from_str(&lines[at]).unwrap();
        *record.pointer_mut(field).unwrap() = value;
        lines[at] = record.to_string();
        (lines.join("\n").into_bytes(), at + 1)
    };
    let eve = new.agent("eve", "rival");
    let taken = eve.store("A stranger's note.");
    let utf16 = file.encode_utf16().flat_map(u16::to_le_bytes);
    let cases = [
        ((lines[..20].join("\n").into(), 20), "the file stops here, before its end line, so it was cut short"),
        ((format!("{}\n{{\"type\": \"mem", lines[..20].join("\n")).into(), 21), "this record is cut short"),
        ((b"id,text\n1,hello\n".into(), 1), "this is not the header of a ContextGraph export"),
        (([0xff, 0xfe].into_iter().chain(utf16).collect(), 1), "this is not UTF-8 text"),
        ((Vec::new(), 1), "the file is empty"),
        ((vec![b'x'; 17 << 20], 1), "a line may have 16777216 bytes"),
        ((file.replace("\"version\":3", "\"version\":9").into(), 1), "the export has version 9"),
        ((file.repeat(2).into(), lines.len() + 1), "something follows the end line"),
        (changed("memory", "/type", json!("instance")), "this type of record is unknown"),
        (changed("memory", "/data/visibility", json!("everyone")), "a field of this record has the wrong form"),
        (changed("memory", "/data/content", json!("a\0b")), "a field of this record has the wrong form"),
        (changed("memory", "/data/created_at", json!("01/02/2024")), "a field of this record has the wrong form"),
        (changed("memory", "/data", json!({})), "`memory_id` is missing"),
        (changed("claim", "/data/entities", json!([7])), "a field of this record has the wrong form"),
        (changed("event_body", "/data/body", json!("{")), "a field of this record has the wrong form"),
        (
            changed("memory", "/data/agent_id", json!(eve.id)),
            "`agent_id` is missing, or names nothing that came before it",
        ),
        (changed("memory", "/data/memory_id", json!(taken)), "this record has an id, key or address that another has"),
        (changed("agent", "/data/agent_id", json!(eve.id)), "this record has an id, key or address that another has"),
        ((changed("claim", "/data/position", json!(9)).0, last("memory") + 1), "this memory's claims are missing"),
    ];
    for ((file, line), problem) in cases {
        let refusal = new.import_org(file, "").problem();
        assert!(
            refusal.starts_with(&format!("422 invalid_export: line {line}: {problem}")),
            "{refusal}\nis not line {line}: {problem}"
        );
    }
    assert_eq!(new.sql().tables_holding("acme"), [""; 0]);

    new.admin(Method::POST, "orgs", json!({ "org_id": "acme", "quotas": { "memories": 2 } })).ok();
    assert_eq!(
        new.import_org(file, "").problem(),
        "403 quota_exceeded: the org's quota of memories is 2, and it would hold 8"
    );
    assert_eq!(new.sql().tables_holding(MARKER), [""; 0]);
}

#[cfg(target_os = "linux")]
#[test]
fn exporting_or_importing_a_large_org_uses_bounded_memory() {
    let mut old = App::hosted();
    let new = App::hosted();
    let alice = old.agent("alice", "acme");
    alice.store("A seed.");
    old.sql().run(
        "create temporary table seed as table memories; alter table seed drop cost, drop user_id, drop profile_priority, drop section_digest;
        with copies as (
            insert into memories select (jsonb_populate_record(m, jsonb_build_object('memory_id', gen_random_uuid(), 'content', repeat('word ', 20000)))).*
            from seed m, generate_series(1, 1500) returning memory_id)
        insert into claims select (jsonb_populate_record(c, jsonb_build_object('memory_id', copies.memory_id, 'claim_id', copies.memory_id))).*
        from claims c, copies",
    );
    old.restart(&[]);
    // A pack waits for the tokenizer's vocabulary, which must be loaded before the baseline is taken.
    for app in [&old, &new] {
        app.agent("trent", "third").pack("anything", 100);
    }
    let before = [&old, &new].map(App::peak_kilobytes);
    let home = old.shell(&alice);
    home.cg(&["export", "acme.jsonl"]);
    new.operator().cg(&["import", home.path("acme.jsonl").to_str().unwrap()]);
    assert!(fs::metadata(home.path("acme.jsonl")).unwrap().len() > 150_000_000);
    assert_eq!(alice.at(&new.url).get("/v1/org").ok()["holdings"]["memories"], 1_501);
    for (app, before) in [&old, &new].into_iter().zip(before) {
        assert!(app.peak_kilobytes() < before + 40_000, "from {before} kB to {}", app.peak_kilobytes());
    }
}
