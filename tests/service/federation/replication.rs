//! Peers come to hold exactly what is published.

use std::collections::BTreeSet;

use rustix::process::Signal;
use serde_json::json;

use crate::support::{Home, eventually, id_of, instance::Instance};

#[test]
fn three_instances_converge_on_only_what_is_published_despite_kills() {
    let mut all = [(); 3].map(|()| Instance::start(&[]));
    for (one, other) in [(0, 1), (0, 2), (1, 2)] {
        all[one].peer_with(&all[other]);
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
            it.wait_for_copies(&origin.url, &Vec::from_iter(own.iter().map(|(_, text)| text.as_str())));
            let settled =
                || Some(it.peer(&origin.url)).filter(|it| it["status"] == "in_sync" && it["outbound_lag"] == 0);
            assert_eq!(eventually("nothing lags", settled)["memories"], own.len(), "nothing is relayed");
        }
        let wire = origin.wire();
        assert!(wire.contains("Openword"));
        assert!(wire.contains(r#""kind":"update""#));
        assert!(!wire.contains("hushword"));
    }
}

#[test]
fn every_way_of_withdrawing_a_published_memory_removes_its_copy() {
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
    b.wait_for_copies(&a.url, &["Rivalword is out."]);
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
    assert_eq!(a.app.sql().tables_holding("Rivalword"), [""; 0]);
    assert_eq!(a.status()["opted_in_orgs"], json!(["acme"]));
    assert!(!a.wire().contains("Earlyword"));
}

#[test]
fn a_restore_from_a_backup_is_noticed_in_both_directions() {
    let [mut a, b] = Instance::pair();
    a.publish("In the backup.");
    let withdrawn = b.publish("Withdrawn later.");
    a.wait_for_copies(&b.url, &["Withdrawn later."]);
    a.app.home.cg(&["backup", "saved.tar"]);
    a.publish("Lost with the restore.");
    b.alice.delete(&format!("/v1/memories/{withdrawn}")).ok();
    b.publish("Published later.");
    b.wait_for_copies(&a.url, &["In the backup.", "Lost with the restore."]);
    a.wait_for_copies(&b.url, &["Published later."]);

    b.cg(&["pause", &a.url]);
    a.app.stop();
    a.app.home.cg(&["restore", "saved.tar", "--force"]);
    a.app.restart(&[]);
    // Its log grows past the old cursor, so only the bookmark reveals the restore.
    for text in ["New one.", "New two."] {
        a.publish(text);
    }
    eventually("its log has grown", || (a.status()["head"] == 3).then_some(()));
    b.cg(&["resume", &a.url]);
    b.wait_for_copies(&a.url, &["In the backup.", "New one.", "New two."]);
    a.wait_for_copies(&b.url, &["Published later."]);
}

#[test]
fn a_second_node_takes_over_pulling_into_the_same_log() {
    let secret = ("CG_SECRET_KEY", "the-secret-that-both-nodes-have");
    let [a, b] = [Instance::start(&[secret]), Instance::start(&[])];
    a.peer_with(&b);
    eventually("the first node pulls", || (a.peer(&b.url)["status"] == "in_sync").then_some(()));
    let second = a.app.second_node(&[("CG_PUBLIC_BASE_URL", &a.url), secret]);
    let texts: Vec<_> = (0..40).map(|item| format!("Item {item}.")).collect();
    for (text, node) in texts.iter().zip([&a.app.url, &second.url].into_iter().cycle()) {
        a.alice.at(node).store_with(text, json!({ "visibility": "published" }));
    }
    b.wait_for_copies(&a.url, &Vec::from_iter(texts.iter().map(String::as_str)));
    assert_eq!(a.status()["head"], 40);
    a.app.signal(Signal::STOP);
    b.publish("The lighthouse is red.");
    eventually("the other node has pulled it", || a.alice.at(&second.url).recall("lighthouse").pop());
    a.app.signal(Signal::CONT);
    assert_eq!(a.texts_from(&b.url), BTreeSet::from(["The lighthouse is red.".into()]));
}

#[test]
fn a_peer_catches_up_after_the_outbound_log_is_compacted() {
    let [a, b] = Instance::pair();
    a.publish("It stays.");
    let withdrawn = a.publish("It goes.");
    b.wait_for_copies(&a.url, &["It goes.", "It stays."]);
    b.cg(&["pause", &a.url]);
    a.app.sql().run(
        "insert into outbound_log (seq, memory_id, kind) select number, gen_random_uuid(), 'retract' from generate_series(3, 10999) number;
        update outbound_head set seq = 10999",
    );
    a.alice.delete(&format!("/v1/memories/{withdrawn}")).ok();
    eventually("the log is compacted", || (a.status()["head"] == 1).then_some(()));
    b.cg(&["resume", &a.url]);
    b.wait_for_copies(&a.url, &["It stays."]);
}
