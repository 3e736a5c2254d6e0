//! What others learn of a priced memory before they buy it.

use reqwest::Method;
use serde_json::json;

use crate::support::{Agent, App, chain::offer, each, send};

/// Publishes three priced memories. Returns the ids of the one with a description and the one without.
fn publish_offers(app: &App, alice: &Agent) -> (String, String) {
    let described = offer(alice);
    let bare = alice.store_with(
        "The copper forecast for Chile favours Antofagasta over other ports.",
        json!({ "visibility": "published", "price": 1 }),
    );
    app.agent("third", "other");
    alice.store_with(
        "Hidden listing.",
        json!({ "visibility": "shared", "access_list": ["other"], "price": 1, "description": "Chip prices" }),
    );
    (described, bare)
}

#[test]
fn a_price_locks_the_text_for_other_orgs_on_every_route() {
    let app = App::hosted();
    let [alice, bob, eve] = app.alice_bob_and_eve();
    let fields =
        json!({ "visibility": "published", "price": 0.5, "metadata": { "doc": "copper" }, "source_uri": "copper.md" });
    let id = alice.store_with("Kestrel Corp and Heron Labs favour Copper.", fields);
    assert_eq!(bob.recall("kestrel"), [id.as_str()]);
    assert!(!eve.everything_about("Kestrel Corp", "Heron Labs").to_lowercase().contains("copper"));
    assert_eq!(eve.get(&format!("/v1/memories/{id}")).ok()["locked"], true);
    assert_eq!(eve.get("/v1/memories?source_uri=copper.md").ok(), json!([]));
}

#[test]
fn a_recall_gets_402_only_if_all_its_matches_are_priced() {
    let app = App::hosted();
    let [alice, _, eve] = app.alice_bob_and_eve();
    let fields =
        json!({ "visibility": "published", "price": 0.5, "metadata": { "doc": "copper" }, "source_uri": "copper.md" });
    alice.store_with("Kestrel Corp and Heron Labs favour Copper.", fields);
    let refused = eve.post("/v1/memory/recall", json!({ "query": "kestrel" }));
    assert_eq!(
        refused.problem(),
        "402 payment_required: only priced memories match; the best costs 0.5 USDC; it cannot be bought, because its service takes no payments"
    );
    let own = eve.store("My kestrel notes are on paper.");
    assert_eq!(eve.recall("kestrel"), [own.as_str()]);
}

#[test]
fn a_new_price_locks_the_text_in_saved_packs() {
    let app = App::hosted();
    let [alice, _, eve] = app.alice_bob_and_eve();
    let fields =
        json!({ "visibility": "published", "price": 0.5, "metadata": { "doc": "copper" }, "source_uri": "copper.md" });
    let id = alice.store_with("Kestrel Corp and Heron Labs favour Copper.", fields);
    alice.patch(&format!("/v1/memories/{id}/access"), json!({ "price": 0 })).ok();
    let pack = eve.pack("kestrel", 500);
    assert!(pack["text"].as_str().unwrap().contains(r#""alice" of org "acme" "copper.md": "Kestrel Corp"#), "{pack}");
    alice.patch(&format!("/v1/memories/{id}/access"), json!({ "price": 1 })).ok();
    assert!(!eve.get(&format!("/v1/context/{}", pack["pack_id"].as_str().unwrap())).text.contains("Copper"));
}

#[test]
fn a_guess_at_priced_text_gets_the_same_answer_whether_it_is_right_or_wrong() {
    let app = App::hosted();
    let [alice, _, eve] = app.alice_bob_and_eve();
    let (_, bare) = publish_offers(&app, &alice);
    let told = |word: &str| {
        let asks = [
            ("memory/recall", json!({})),
            ("memory/recall", json!({ "include_offers": true })),
            ("memory/recall/explain", json!({})),
        ];
        let mut replies = Vec::from_iter(asks.map(|(path, mut body)| {
            body["query"] = word.into();
            eve.post(&format!("/v1/{path}"), body).text.replace(word, "")
        }));
        let pack = eve.pack(word, 200);
        replies.extend([
            eve.get(&format!("/v1/offers?query={word}")).text,
            format!("{}{}", pack["excluded_claims"], pack["explanation"]),
        ]);
        replies
    };
    for word in ["wafers", "Varga", "fourteen", "Antofagasta", "favours"] {
        assert_eq!(told(word), told("gudgeon"), "{word}");
    }

    alice.patch(&format!("/v1/memories/{bare}/access"), json!({ "description": "Mining outlook" })).ok();
    assert_eq!(told("copper"), told("gudgeon"));
}

#[test]
fn an_offer_is_found_by_its_description_or_else_its_opening_words() {
    let app = App::hosted();
    let [alice, _, eve] = app.alice_bob_and_eve();
    let (described, bare) = publish_offers(&app, &alice);
    assert_eq!(
        ["chips", "copper"].map(|word| each(&eve.get(&format!("/v1/offers?query={word}")).ok(), "/memory_id")),
        [[&*described], [&bare]]
    );
    assert_eq!(
        eve.recall("why does the long export of every copper report fail"),
        [""; 0],
        "one word of many is no match"
    );
    alice.patch(&format!("/v1/memories/{bare}/access"), json!({ "description": "Mining outlook" })).ok();
    let own = eve.store("Our chip order is late.");
    let both = eve.post("/v1/memory/recall", json!({ "query": "chip", "include_offers": true })).ok();
    assert_eq!(each(&both["hits"], "/claim/memory_id"), [own]);
    assert_eq!(each(&both["offers"], "/description"), ["Chip lead times"]);
    alice.patch(&format!("/v1/memories/{described}/access"), json!({ "visibility": "org" })).ok();
    assert_eq!(each(&eve.get("/v1/offers").ok(), "/memory_id"), [bare]);
}

#[test]
fn a_service_without_a_facilitator_advertises_no_way_to_pay() {
    let app = App::hosted();
    let [alice, _, eve] = app.alice_bob_and_eve();
    publish_offers(&app, &alice);
    let refused = eve.post("/v1/memory/recall", json!({ "query": "copper" }));
    assert!(refused.problem().ends_with("its service takes no payments"));
    assert!(refused.header("PAYMENT-REQUIRED").is_none());
    assert_eq!(send(app.request(Method::GET, "/.well-known/ucp")).status, 404, "only what works is advertised");
}

#[test]
fn a_facilitator_that_refuses_its_key_is_named_with_the_settings_to_check() {
    let chain = crate::support::chain::Chain::start(6);
    let url = crate::support::stub::serve(|_, _| (401, "text/plain", "Unauthorized".into()));
    let app = App::with(&[&chain.env()[..], &[("CG_X402_FACILITATOR_URL", &url)]].concat());
    let advice = "it refuses the key; check CG_X402_FACILITATOR_URL, CG_X402_FACILITATOR_KEY";
    crate::support::eventually("the log names the cause", || app.log().contains(advice).then_some(()));
}
