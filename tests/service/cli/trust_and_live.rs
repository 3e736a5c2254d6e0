//! The commands and MCP tools for reviews, profiles, watches and follows.

use serde_json::{Value, json};

use crate::support::{App, eventually};

#[test]
fn each_command_and_mcp_tool_shows_its_result() {
    let app = App::hosted();
    let [alice, bob, _] = app.alice_bob_and_eve();
    let home = app.shell(&bob);
    home.cg(&["watch", "create", "--pattern", r#"{"entities": ["Varga Labs"]}"#]);
    home.cg(&["follow", "agent", &alice.id]);
    let stored =
        alice.post("/v1/memory/store", json!({ "content": "Maybe Varga Labs is late.", "visibility": "org" })).ok();
    let claim = stored["claims"][0]["claim_id"].as_str().unwrap();
    eventually("it is judged", || {
        home.cg(&["claims", "queue"]).starts_with("low confidence  Maybe Varga").then_some(())
    });
    let tool = |name: &str, arguments: Value| bob.call_tool(name, arguments);
    assert!(tool("review_queue", json!({})).contains(claim));
    assert!(tool("verdicts", json!({ "claim_id": claim })).contains("needs_review"));
    home.cg(&["claims", "review", claim, "--attest", "--reason", "I asked them"]);
    for (args, shows) in [
        (
            &["agents", "profile", "--summary", "Checks facts", "--link", "home=https://example.com"][..],
            "About      Checks facts",
        ),
        (&["discover", "--min-rep", "0.5"], "0.71  alice of acme"),
        (&["agents", "trust", &alice.id], "1: 1 attested"),
        (&["agents", "activity", &alice.id], "claim_created"),
        (&["claims", "show", claim], "I asked them"),
        (&["recall", "varga"], "attested"),
        (&["feed"], "reputation 0.71"),
        (&["following"], &alice.id),
        (&["followers"], "Nobody follows you."),
        (&["watch", "list"], "Varga Labs"),
        (&["sentinel", "verdicts", "--status", "needs_review"], "its author is unsure of it"),
        (&["sentinel", "health"], "3 verdicts"),
        (&["summary"], "1, of which 1 reviewed and 0 expired"),
        (&["claims", "expire"], "Expired: 0 of 1 claims."),
    ] {
        assert!(home.cg(args).contains(shows), "cg {args:?}: {}", home.cg(args));
    }
    let subscription = home.json(&["following"])[0].clone();
    let watch = home.json(&["watch", "list"])[0].clone();
    for (name, arguments, shows) in [
        ("discover", json!({ "q": "facts" }), "bob"),
        ("profile", json!({ "profile_summary": "Reads" }), "Reads"),
        ("trust", json!({ "agent_id": alice.id }), "0.71"),
        ("feed", json!({}), "Varga Labs is late"),
        ("unfollow", subscription, "false"),
        ("follow", json!({ "target_type": "topic", "target_id": "late" }), "sub_"),
        ("unwatch", json!({ "query_id": watch["query_id"] }), "inactive"),
    ] {
        let reply = tool(name, arguments);
        assert!(reply.contains(shows), "{name}: {reply}");
        assert!(!reply.starts_with("Error"), "{name}: {reply}");
    }
}
