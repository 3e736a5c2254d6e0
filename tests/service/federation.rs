//! Whole instances that share what they publish, and take it back.

use std::collections::BTreeSet;

use reqwest::Method;
use rustix::process::Signal;
use serde_json::json;

use crate::support::{App, Home, Ran, each, eventually, id_of, instance::Instance};

#[test]
fn three_instances_agree_through_kills_and_nothing_else_crosses_the_wire() {
    let mut all = [(); 3].map(|()| Instance::start(&[]));
    for (one, other) in [(0, 1), (0, 2), (1, 2)] {
        all[one].befriend(&all[other]);
    }
    all.iter().for_each(|it| drop(it.app.agent("eve", "rival")));
    let mut published: [Vec<(String, String)>; 3] = Default::default();
    for round in 0..6 {
        for (number, (it, own)) in all.iter().zip(&mut published).enumerate() {
            for policy in [
                json!({}),
                json!({ "visibility": "org" }),
                json!({ "visibility": "shared", "access_list": ["rival"] }),
                json!({ "visibility": "published", "price": 1 }),
            ] {
                it.alice.store_with("The hushword is kept.", policy);
            }
            it.app
                .agent("eve", "rival")
                .store_with("The hushword of those who stay out.", json!({ "visibility": "published" }));
            let texts: Vec<_> = (0..120).map(|item| format!("Openword {number} {round} {item} stands.")).collect();
            own.extend(it.alice.store_all(texts.clone(), &json!({ "visibility": "published" })).into_iter().zip(texts));
            let mut take = || format!("/v1/memories/{}", own.swap_remove(round * 7).0);
            it.alice.delete(&take()).ok();
            it.alice.patch(&format!("{}/access", take()), json!({ "visibility": "org" })).ok();
            it.alice.patch(&format!("{}/access", take()), json!({ "price": 2 })).ok();
            it.alice.patch(&format!("{}/curation", take()), json!({ "curation_status": "hidden" })).ok();
            let corrected = format!("Corrected {number} {round}.");
            let edited = it.alice.post(&format!("{}/edit", take()), json!({ "content": corrected })).ok();
            own.push((id_of(&edited), corrected));
            it.alice.patch(&format!("/v1/memories/{}/access", own[1].0), json!({ "visibility": "published" })).ok();
        }
        all[round % 3].app.kill();
        all[round % 3].app.restart(&[]);
    }
    for (origin, own) in all.iter().zip(&published) {
        for it in all.iter().filter(|it| it.url != origin.url) {
            it.comes_to_hold(&origin.url, &Vec::from_iter(own.iter().map(|(_, text)| text.as_str())));
            let settled =
                || Some(it.peer(&origin.url)).filter(|it| it["status"] == "in_sync" && it["outbound_lag"] == 0);
            assert_eq!(eventually("nothing lags", settled)["memories"], own.len(), "nothing is relayed");
        }
        let wire = origin.wire();
        assert!(wire.contains("Openword") && wire.contains(r#""kind":"update""#) && !wire.contains("hushword"));
    }
}

#[test]
fn opting_in_sends_what_is_published_and_each_way_of_taking_it_back_leaves_nothing() {
    let [a, b] = Instance::pair();
    let eve = a.app.agent("eve", "rival");
    let member = a.app.person("member", "rival");
    let public = json!({ "visibility": "published" });
    let store_many = |word: &str, policy| {
        for batch in 0..3 {
            eve.store_all((0..400).map(|item| format!("{word} {batch} {item}.")), policy);
        }
    };
    let private = json!({});
    store_many("Earlyword", &private);
    eve.store_with("Rivalword is out.", public.clone());
    assert_eq!(member.patch("/v1/org/federation", json!({ "opted_in": true })).status, 403);
    let admin = Home::new(&[("CG_SERVER_URL", &a.app.url), ("CG_AGENT_KEY", &eve.key)]);
    assert!(admin.run(&["federation", "opt-out", "acme"]).err.contains("CG_ADMIN_KEY"));
    assert!(admin.cg(&["federation", "opt-in", "rival"]).contains(&b.url));
    b.comes_to_hold(&a.url, &["Rivalword is out."]);
    store_many("Rivalword", &public);
    let holds = |count| eventually("the count is right", || (b.peer(&a.url)["memories"] == count).then_some(()));
    holds(1_201);
    a.cg(&["opt-out", "rival"]);
    holds(0);
    a.cg(&["opt-in", "rival"]);
    holds(1_201);

    a.alice.store_with("Lapseword is out.", json!({ "visibility": "published", "expires_in_days": 1 }));
    holds(1_202);
    a.app.sql().run(
        "update memories set expires_at = now() where expires_at is not null; update expiries set expires_at = now()",
    );
    a.app.operator().cg(&["admin", "erase", "rival", "--yes"]);
    holds(0);
    assert_eq!(["Rivalword", "Lapseword"].map(|word| b.app.sql().tables_holding(word)), [[""; 0]; 2]);
    assert_eq!((a.app.sql().tables_holding("Rivalword"), &a.status()["opted_in_orgs"]), (vec![], &json!(["acme"])));
    assert!(!a.wire().contains("Earlyword"));
}

#[test]
fn a_remote_claim_shows_its_origin_and_never_passes_for_a_local_one_or_crowds_it_out() {
    for view_memory in ["512", "0"] {
        let [a, b] = [Instance::start(&[]), Instance::start(&[("CG_VIEW_MEMORY_MB", view_memory)])];
        a.befriend(&b);
        let own =
            b.alice.store_with("The Heron port is 80.", json!({ "visibility": "org", "occurred_at": "2024-01-01" }));
        let neighbours = b
            .app
            .agent("eve", "rival")
            .store_with("Heron has a port of some kind.", json!({ "visibility": "published" }));
        b.alice.post("/v1/watch", json!({ "query": "lighthouse" })).ok();
        a.alice.store_all((81..181).map(|port| format!("Heron port {port}.")), &json!({ "visibility": "published" }));
        a.publish("The Heron port is 81.");
        let theirs = a.publish("The Varga lighthouse is red.");
        let hit = eventually("it is recalled", || {
            b.alice.post("/v1/memory/recall", json!({ "query": "lighthouse" })).ok().get(0).cloned()
        });
        let claim = &hit["claim"];
        let org = format!("{}/acme", a.url);
        let host = a.url.trim_start_matches("http://");
        assert_eq!(
            [&claim["origin"], &claim["source_org_id"], &hit["source_agent_name"]],
            [&a.url, &org, &format!("alice@{host}")]
        );
        assert!(
            claim["memory_id"] != theirs
                && !hit.to_string().contains(&a.alice.id)
                && !hit.to_string().contains(":acme")
        );
        assert_eq!(b.app.register("alice", &org, &[("X-Admin-Key", crate::support::ADMIN_KEY)]).status, 422);
        assert_eq!(each(&b.app.admin(Method::GET, "orgs", json!({})).ok(), "/org_id"), ["acme", "rival"]);

        let hits = b.alice.post("/v1/memory/recall", json!({ "query": "Heron port", "limit": 4 })).ok();
        let found = each(&hits, "/claim/memory_id");
        assert!(found.len() == 4 && found.contains(&own) && found.contains(&neighbours), "{hits}");
        assert_eq!(each(&hits, "/superseded_by"), [""; 4]);
        assert_eq!(b.alice.recall_with("Heron port", json!({ "author": "alice" })), [&*own]);
        assert_eq!(b.alice.recall_with("Heron port", json!({ "include_other_orgs": false })), [own]);
        let pack = b.alice.pack("lighthouse", 200);
        assert!(pack["text"].as_str().unwrap().contains(&org) && pack["included_claims"][0]["origin"] == a.url);
        b.alice.post("/v1/follow", json!({ "target_type": "org", "target_id": org })).ok();
        assert_eq!(each(&b.alice.get("/v1/feed?limit=1").ok(), "/origin"), [&*a.url]);
        let notified = || b.alice.get(&format!("/v1/notifications/{}", b.alice.id)).ok().get(0).cloned();
        assert_eq!(eventually("the watch fires", notified)["claim_id"], claim["claim_id"]);
        let path = format!("/v1/memories/{}", claim["memory_id"].as_str().unwrap());
        assert_eq!(b.alice.delete(&path).status, 403);
        assert_eq!(b.alice.patch(&format!("{path}/curation"), json!({ "curation_status": "hidden" })).status, 403);
    }
}

#[test]
fn each_org_reviews_a_remote_claim_for_itself_and_no_trust_travels() {
    let [a, b] = Instance::pair();
    let access = format!("/v1/memories/{}/access", a.publish("The lighthouse is red."));
    let at_home = a.alice.get("/v1/claims").ok()[0]["claim_id"].clone();
    a.app.agent("bob", "acme").post("/v1/claims/review", json!({ "claim_id": at_home, "decision": "attest" })).ok();
    b.comes_to_hold(&a.url, &["The lighthouse is red."]);
    let claim = b.alice.get("/v1/claims").ok()[0].clone();
    let bob = b.app.agent("bob", "acme");
    let eve = b.app.agent("eve", "rival");
    assert_eq!(claim["validation_status"], "unreviewed");
    let review = json!({ "claim_id": claim["claim_id"], "decision": "challenge", "reason": "Doubtword" });
    assert_eq!(b.alice.post("/v1/claims/review", review).ok()["provenance"][1]["agent_id"], b.alice.id);
    b.cg(&["resync", &a.url]);
    eventually("it has read the log again", || (b.peer(&a.url)["status"] == "in_sync").then_some(()));
    a.alice.patch(&access, json!({ "visibility": "published", "description": "A note" })).ok();
    eventually("it has the description", || (!b.app.sql().tables_holding("A note").is_empty()).then_some(()));
    assert!(bob.pack("lighthouse", 200)["text"].as_str().unwrap().contains("(challenged)"));
    let challenged = |agent: &crate::support::Agent| {
        each(&agent.get("/v1/claims?validation_status=challenged").ok(), "/claim_id").len()
    };
    assert_eq!([&bob, &eve, &a.alice].map(challenged), [1, 0, 0]);
    assert!(!eve.everything_about("lighthouse", "red").contains("challenged"));

    b.publish("Bword is ours.");
    a.comes_to_hold(&b.url, &["Bword is ours."]);
    assert_eq!(b.cg(&["remove", &a.url]), format!("Removed {} and its 1 memory.\n", a.url));
    assert_eq!(["is red", "Doubtword"].map(|word| b.app.sql().tables_holding(word)), [[""; 0]; 2]);
    a.comes_to_fail(&b.url, "not_a_peer");
    assert_eq!(a.app.sql().tables_holding("Bword"), [""; 0], "a former peer drops what it held");
}

#[test]
fn filters_pauses_and_quotas_take_effect_on_what_was_sent_before() {
    let [a, b] = [Instance::start(&[]), Instance::start(&[])];
    let eve = a.app.agent("eve", "rival");
    a.cg(&["opt-in", "rival"]);
    let [ships, trains, rival] = ["Cargo ships sail.", "Cargo trains run.", "Rival ships carry cargo."];
    let first = a.publish(ships);
    a.publish(trains);
    eve.store_with(rival, json!({ "visibility": "published" }));
    a.cg(&["add", &b.url, "--yes", "--org", "acme"]);
    b.cg(&["add", &a.url, "--yes"]);
    b.comes_to_hold(&a.url, &[ships, trains]);
    assert!(a.cg(&["filter", &b.url, "--topic", "cargo ship"]).contains("orgs acme; topics cargo ship"));
    b.comes_to_hold(&a.url, &[ships]);
    assert!(!a.wire().contains("rival") && eve.get("/v1/org/federation").ok()["recipients"] == json!([]));
    a.cg(&["filter", &b.url, "--clear"]);
    b.comes_to_hold(&a.url, &[ships, trains, rival]);
    b.cg(&["filter", &a.url, "--accept-org", "acme"]);
    b.comes_to_hold(&a.url, &[ships, trains]);

    a.cg(&["pause", &b.url]);
    let held = b.comes_to_fail(&a.url, "refused")["bytes"].to_string();
    let late = "Late cargo waits a long while.";
    a.publish(late);
    b.cg(&["limit", &a.url, &held]);
    assert!(!a.wire().contains(late));
    a.cg(&["resume", &b.url]);
    eventually("it is over its quota", || (b.peer(&a.url)["status"] == "over_quota").then_some(()));
    a.alice.delete(&format!("/v1/memories/{first}")).ok();
    b.comes_to_hold(&a.url, &[trains]);
    assert!(b.cg(&["status"]).contains("1 memory; raise the quota"));
    b.cg(&["limit", &a.url, "1MB"]);
    b.comes_to_hold(&a.url, &[trains, late]);
}

#[test]
fn a_new_filter_makes_room_in_a_quota_and_what_comes_to_miss_it_is_taken_back() {
    let [a, b] = Instance::pair();
    let [ferry, paris] = ["The ferry is late.", "Paris is far."];
    a.cg(&["filter", &b.url, "--topic", "ferry"]);
    b.cg(&["limit", &a.url, "3000"]);
    let [_, second] = [ferry, paris].map(|text| a.publish(text));
    b.comes_to_hold(&a.url, &[ferry]);
    a.cg(&["filter", &b.url, "--topic", "Paris"]);
    b.comes_to_hold(&a.url, &[paris]);
    let priced = json!({ "visibility": "published", "price": 5, "description": "A distance" });
    a.alice.patch(&format!("/v1/memories/{second}/access"), priced).ok();
    eventually("the free copy is gone", || b.app.sql().tables_holding("is far").is_empty().then_some(()));
}

#[test]
fn a_rotated_key_is_followed_and_a_lost_one_must_be_confirmed() {
    let [mut a, b] = Instance::pair();
    b.cg(&["pause", &a.url]);
    let old = a.status()["fingerprint"].clone();
    for _ in 0..2 {
        a.cg(&["rotate-key"]);
    }
    a.publish("Before the loss.");
    b.publish("From the other side.");
    b.cg(&["resume", &a.url]);
    b.comes_to_hold(&a.url, &["Before the loss."]);
    a.comes_to_hold(&b.url, &["From the other side."]);
    assert!(b.peer(&a.url)["fingerprint"] == a.status()["fingerprint"] && a.status()["fingerprint"] != old);

    a.lose_everything();
    a.publish("After the loss.");
    a.cg(&["add", &b.url, "--yes"]);
    b.comes_to_fail(&a.url, "key_changed");
    b.comes_to_hold(&a.url, &["Before the loss."]);
    let operator = b.app.operator();
    let fingerprint = a.status()["fingerprint"].as_str().unwrap().to_owned();
    let wrong = operator.run(&["federation", "add", &a.url, "--fingerprint", old.as_str().unwrap()]);
    assert!(wrong.code == 1 && wrong.err.contains("is not that of the peer's key"), "{wrong:?}");
    let asked =
        [&b""[..], b"n\n", b"y\n"].map(|answer| Ran::of(operator.command(&["federation", "add", &a.url]), answer));
    assert!(asked.iter().all(|ran| ran.err.contains(&fingerprint)));
    assert_eq!(asked.map(|ran| ran.code), [1, 1, 0]);
    b.comes_to_hold(&a.url, &["After the loss."]);
    a.comes_to_hold(&b.url, &["From the other side."]);
}

#[test]
fn an_instance_that_is_restored_from_a_backup_is_noticed_both_ways() {
    let [mut a, b] = Instance::pair();
    a.publish("In the backup.");
    let withdrawn = b.publish("Withdrawn later.");
    a.comes_to_hold(&b.url, &["Withdrawn later."]);
    a.app.home.cg(&["backup", "saved.tar"]);
    a.publish("Lost with the restore.");
    b.alice.delete(&format!("/v1/memories/{withdrawn}")).ok();
    b.publish("Published later.");
    b.comes_to_hold(&a.url, &["In the backup.", "Lost with the restore."]);
    a.comes_to_hold(&b.url, &["Published later."]);

    b.cg(&["pause", &a.url]);
    a.app.stop();
    a.app.home.cg(&["restore", "saved.tar", "--force"]);
    a.app.restart(&[]);
    // Its log grows past the old cursor, so only the bookmark tells.
    for text in ["New one.", "New two."] {
        a.publish(text);
    }
    eventually("its log has grown", || (a.status()["head"] == 3).then_some(()));
    b.cg(&["resume", &a.url]);
    b.comes_to_hold(&a.url, &["In the backup.", "New one.", "New two."]);
    a.comes_to_hold(&b.url, &["Published later."]);
}

#[test]
fn two_nodes_of_an_instance_keep_one_log_and_one_takes_over_the_pulling() {
    let secret = ("CG_SECRET_KEY", "the-secret-that-both-nodes-have");
    let [a, b] = [Instance::start(&[secret]), Instance::start(&[])];
    a.befriend(&b);
    eventually("the first node pulls", || (a.peer(&b.url)["status"] == "in_sync").then_some(()));
    let second = a.app.second_node(&[("CG_PUBLIC_BASE_URL", &a.url), secret]);
    let texts: Vec<_> = (0..40).map(|item| format!("Item {item}.")).collect();
    for (text, node) in texts.iter().zip([&a.app.url, &second.url].into_iter().cycle()) {
        a.alice.at(node).store_with(text, json!({ "visibility": "published" }));
    }
    b.comes_to_hold(&a.url, &Vec::from_iter(texts.iter().map(String::as_str)));
    assert_eq!(a.status()["head"], 40);
    a.app.signal(Signal::STOP);
    b.publish("The lighthouse is red.");
    eventually("the other node has pulled it", || a.alice.at(&second.url).recall("lighthouse").pop());
    a.app.signal(Signal::CONT);
    assert_eq!(a.texts_from(&b.url), BTreeSet::from(["The lighthouse is red.".into()]));
}

#[test]
fn a_bad_address_is_refused_with_its_cause() {
    let a = Instance::start(&[]);
    let plain = App::hosted();
    let add = |app: &App, url: &str| app.operator().run(&["federation", "add", url, "--yes"]).err;
    assert!(add(&a.app, "http://peer.invalid").contains("must be https, unless it is on loopback"));
    assert!(add(&a.app, &a.url).contains("own address"));
    assert!(add(&a.app, &a.app.url).contains(&format!("the address that the peer gives itself, {}", a.url)));
    assert!(add(&a.app, &plain.url).contains("it has no CG_PUBLIC_BASE_URL"));
    assert!(add(&plain, &a.url).contains("this service has no CG_PUBLIC_BASE_URL"));
    assert!(a.app.operator().run(&["federation", "pause", &plain.url]).err.contains("is no peer"));
    assert!(
        Home::new(&[("CG_PUBLIC_BASE_URL", "memory.invalid")])
            .run(&["serve"])
            .err
            .contains("`public_base_url` must be")
    );
    assert_eq!(a.cg(&["list"]), "No peers.\n");
}
