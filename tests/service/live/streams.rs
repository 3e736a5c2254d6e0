//! Server-sent event streams.

use std::{
    io::{BufRead, BufReader},
    process::Stdio,
};

use reqwest::Method;
use serde_json::json;

use crate::support::{
    ADMIN_KEY, Agent, App, events::Events, eventually, evolution::compact, org_visible, send, servers::Valkey,
    tools::free_port,
};

#[test]
fn a_write_is_announced_through_redis() {
    let valkey = Valkey::start(free_port());
    let app = App::with(&[("CG_REDIS_URL", &valkey.url)]);
    let alice = app.agent("alice", "acme");
    let mut listener = redis::Client::open(valkey.url.as_str()).unwrap().get_connection().unwrap();
    let mut hints = listener.as_pubsub();
    hints.psubscribe("cg:*:changes").unwrap();
    hints.set_read_timeout(Some(std::time::Duration::from_millis(500))).unwrap();
    let hint: String = eventually("a hint comes", || {
        alice.store("A note.");
        hints.get_message().ok()?.get_payload().ok()
    });
    assert!(hint.ends_with(" acme"));
}

#[test]
fn each_reader_hears_only_of_what_it_may_read() {
    let app = App::with(&[("CG_CLAIM_EXPIRY_SWEEP_SECONDS", "1")]);
    let [alice, bob, eve] = app.alice_bob_and_eve();
    let mut claims = Events::open(&bob, "claims");
    let mut feed = Events::open(&bob, "feed");
    let mut strangers = Events::open(&eve, "feed");
    eve.post("/v1/follow", json!({ "target_type": "org", "target_id": "acme" })).ok();
    bob.post("/v1/follow", json!({ "target_type": "topic", "target_id": "forecasts" })).ok();
    let carol = app.agent("carol", "acme");
    alice.store("A private forecast.");
    alice.store_with("For Eve.", json!({ "visibility": "shared", "access_list": [eve.id] }));
    let priced = alice
        .post(
            "/v1/memory/store",
            json!({ "content": "A priced\u{2028}forecast.", "visibility": "published", "price": 1 }),
        )
        .ok();
    for reviewer in [&bob, &carol] {
        reviewer
            .post("/v1/claims/review", json!({ "claim_id": priced["claims"][0]["claim_id"], "decision": "attest" }))
            .ok();
    }
    let statement = priced["claims"][0]["statement"].as_str().unwrap();
    let expected =
        ["CLAIM_CREATED", "CLAIM_REVIEWED", "CLAIM_REVIEWED", "QUORUM_MET"].map(|name| format!("{name} {statement}"));
    assert_eq!(claims.through(&expected[3]), expected);
    let names =
        |events: Vec<String>| events.iter().map(|event| event.split(' ').next().unwrap()).collect::<Vec<_>>().join(" ");
    assert_eq!(
        names(feed.through(&expected[3])),
        "AGENT_REGISTERED MEMORY_STORED CLAIM_CREATED FEED_UPDATE CLAIM_REVIEWED CLAIM_REVIEWED QUORUM_MET"
    );

    alice.store_with("Open.\n\nevent: FORGED\ndata: {}", json!({ "visibility": "published", "expires_in_days": 1 }));
    let heard = strangers.through("FEED_UPDATE Open. event: FORGED data: {}");
    assert_eq!(
        heard[..4],
        ["MEMORY_STORED For Eve.", "CLAIM_CREATED For Eve", "FEED_UPDATE For Eve.", "FEED_UPDATE "],
        "the priced one is locked"
    );
    assert!(heard.iter().all(|event| !event.starts_with("FORGED") && !event.contains("forecast")));
    app.sql().run(
        "update memories set expires_at = now() where expires_at is not null; update expiries set expires_at = now()",
    );
    claims.through("CLAIM_EXPIRED Open");
}

#[test]
fn an_event_id_of_another_stream_is_refused() {
    let app = App::hosted();
    let [_, bob, eve] = app.alice_bob_and_eve();
    let claims = Events::open(&bob, "claims");
    let resume = |agent: &Agent, channel, id: &str| {
        send(agent.request(Method::GET, &format!("/v1/stream/{channel}")).header("Last-Event-ID", id)).problem()
    };
    for refusal in [
        resume(&bob, "claims", "7"),
        resume(&bob, "notifications", &claims.last_id),
        resume(&eve, "claims", &claims.last_id),
    ] {
        assert_eq!(refusal, "400 invalid_parameter: `Last-Event-ID` is not an id that this stream has sent");
    }
}

#[test]
fn a_promotion_by_compact_sends_no_feed_event() {
    let app = App::hosted();
    let [alice, bob, _] = app.alice_bob_and_eve();
    bob.post("/v1/follow", json!({ "target_type": "agent", "target_id": alice.id })).ok();
    let stored =
        alice.post("/v1/memory/store", json!({ "content": "Kestrel drains slowly.", "visibility": "org" })).ok();
    bob.post("/v1/claims/review", json!({ "claim_id": stored["claims"][0]["claim_id"], "decision": "attest" })).ok();
    let mut feed = Events::open(&bob, "feed");
    assert_eq!(compact(&bob)["promoted"], 1);
    alice.store_with("The end.", org_visible());
    assert!(!feed.through("The end").concat().contains("Kestrel"));
}

#[test]
fn a_stream_resumed_on_another_node_delivers_each_event_once() {
    let valkey = Valkey::start(free_port());
    let app = App::with(&[("CG_REDIS_URL", &valkey.url)]);
    let mut node = app.second_node(&[("CG_REDIS_URL", &valkey.url)]);
    let [alice, bob, eve] = app.alice_bob_and_eve();
    bob.post("/v1/watch", json!({ "query": "crate" })).ok();
    let channels = ["claims", "notifications"];
    let mut streams = channels.map(|channel| Events::open(&bob.at(&node.url), channel));
    let mut expected = Vec::new();
    let mut store = |round: usize| {
        // Several claims to a memory, and both logs, so that the cut falls within an entry.
        for (author, visibility) in [(&alice, "org"), (&eve, "published")] {
            let claims = (0..7).map(|number| format!("Crate {round} {visibility} {number} has landed"));
            expected.extend(claims.clone());
            author.store_with(&claims.collect::<Vec<_>>().join(". "), json!({ "visibility": visibility }));
        }
    };
    (0..5).for_each(&mut store);
    let mut heard = streams.each_mut().map(|stream| (0..31).map(|_| stream.next().unwrap()).collect::<Vec<_>>());
    node.kill();
    (5..10).for_each(&mut store);
    // A memory that became private while the reader was away is not sent when it resumes.
    let closed = alice.store_with("Crate withdrawn.", org_visible());
    alice.patch(&format!("/v1/memories/{closed}/access"), json!({ "visibility": "private" })).ok();
    expected.sort();
    for ((channel, stream), heard) in channels.iter().zip(&streams).zip(&mut heard) {
        let mut resumed = Events::resume(&bob, channel, &stream.last_id);
        heard.extend((31..expected.len()).map(|_| resumed.next().unwrap()));
        let mut texts: Vec<_> = heard.iter().map(|event| event.split_once(' ').unwrap().1).collect();
        texts.sort();
        assert_eq!(texts, expected, "{channel}");
        assert_eq!(resumed.frame().unwrap().0, "HEARTBEAT", "{channel}");
        if *channel == "notifications" {
            alice.store_with("The last crate.", org_visible());
            assert_eq!(resumed.through("The last crate").len(), 1);
        }
    }
}

#[test]
fn a_stream_on_another_node_runs_until_its_key_or_its_node_ends() {
    let app = App::hosted();
    let mut node = app.second_node(&[]);
    let [alice, bob, _] = app.alice_bob_and_eve();
    let key = bob.with_key(json!({}));
    let [mut revoked, mut suspended, mut stopped] =
        [&key.token(json!({})), &bob, &alice].map(|it| Events::open(&it.at(&node.url), "claims"));
    alice.store_with("Hello.", org_visible());
    assert!([&mut revoked, &mut suspended, &mut stopped].into_iter().all(|stream| stream.through("Hello").len() == 1));
    let has_ended = |stream: &mut Events| (0..60).any(|_| stream.frame().is_none());
    bob.delete(&key.key_path()).ok();
    assert!(has_ended(&mut revoked));
    alice.post(&format!("/v1/agents/{}/suspend", bob.id), json!({})).ok();
    assert!(has_ended(&mut suspended));
    node.stop();
    assert!(has_ended(&mut stopped));
}

#[test]
fn a_stalled_reader_can_resume_after_it_is_dropped() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    alice.store(&format!("{}.", "word ".repeat(390)));
    let mut stalled = Events::open(&alice, "claims");
    // More events than the socket buffers hold.
    app.sql().run("insert into changes select org_id, seq + number, memory_id, kind from changes, generate_series(1, 8000) number where kind = 'stored';
        update tenants set change_seq = change_seq + 8000");
    alice.store("The end.");
    let metrics = || send(app.request(Method::GET, "/metrics").bearer_auth(ADMIN_KEY)).text;
    eventually("it is dropped", || metrics().contains("cg_streams 0").then_some(()));
    let before = std::iter::from_fn(|| stalled.next()).count();
    assert!(before < 8_000);
    assert_eq!(before + Events::resume(&alice, "claims", &stalled.last_id).through("The end").len(), 8_001);
}

#[test]
fn the_command_line_tails_events_through_a_restart() {
    let mut app = App::hosted();
    let alice = app.agent("alice", "acme");
    let home = app.shell(&alice);
    let mut tail = home.command(&["watch", "--follow"]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut out = BufReader::new(tail.stdout.take().unwrap()).lines();
    let mut notes = BufReader::new(tail.stderr.take().unwrap()).lines();
    assert_eq!(notes.next().unwrap().unwrap(), "Listening. Ctrl-C ends it.");
    alice.store("Before \x1b[2J.");
    assert!(out.next().unwrap().unwrap().contains("claim created     Before"));
    app.restart(&[]);
    alice.store("After.");
    assert!(out.next().unwrap().unwrap().contains("claim created     After  alice · clm_"));
    app.agent("bob", "acme").delete(&format!("/v1/agents/{}", alice.id)).ok();
    assert_eq!(tail.wait().unwrap().code(), Some(1));
}
