//! End users through the command line, the console, MCP, A2A and AG-UI.

use reqwest::Method;
use serde_json::json;

use super::{application, listed};
use crate::{
    console::fixtures::Tab,
    support::{Home, each, send},
};

#[test]
fn the_command_line_carries_a_conversation_into_a_pack() {
    let home = Home::with_database(&[]);
    home.write("chat.json", json!([{ "role": "user", "content": "I'm allergic to peanuts." }]).to_string());
    home.cg(&["users", "messages", "--user", "李 a+b", "--file", "chat.json"]);
    let packs = ["李 a+b", "bo"].map(|user| home.cg(&["pack", "dinner", "--user", user]).contains("peanuts"));
    assert_eq!(packs, [true, false]);
}

#[test]
fn a_table_of_scopes_is_read_as_people_save_it() {
    let home = Home::with_database(&[]);
    home.cg(&["store", "Hello.", "--scope", "users/Xk9"]);
    home.write("users.csv", "\u{feff}Scope;User ID\r\n\r\nusers/Xk9;Xk9\r\n");
    assert_eq!(home.cg(&["users", "assign", "--scopes", "users.csv"]).trim(), "Gave 1 memory to 1 user.");
    assert_eq!(each(&home.json(&["users"]), "/user_id"), ["Xk9"]);
}

#[test]
fn the_command_line_erases_a_user_only_with_yes() {
    let home = Home::with_database(&[]);
    home.cg(&["store", "Hello.", "--user", "ana"]);
    assert!(home.run(&["users", "erase", "--user", "ana"]).err.contains("--yes"));
    assert_eq!(home.cg(&["users", "erase", "--user", "ana", "--yes"]).trim(), "Erased 1 memory.");
}

#[test]
fn the_console_shows_a_users_profile() {
    let (app, agent) = application();
    agent.store_with("I'm allergic to peanuts.", json!({ "user_id": "<b>a&b" }));
    let tab = Tab::signed_in(&app, &agent.key);
    assert!(tab.get("/users").text.contains("/console/users/one?user=%3Cb%3Ea%26b"));
    let page = tab.get("/users/one?user=%3Cb%3Ea%26b").text;
    assert!(page.contains("<td>avoids</td>") && !page.contains("<b>"), "{page}");
}

#[test]
fn the_console_counts_before_it_erases_a_user() {
    let (app, agent) = application();
    agent.for_user("ana").store("Hello.");
    let tab = Tab::signed_in(&app, &agent.key);
    assert!(tab.post("/users/one?user=ana", &[("do", "erase")]).text.contains("This takes 1 memory."));
    tab.confirm("/users/one?user=ana", &[("do", "erase")]);
    assert_eq!(listed(&agent.for_user("ana")), [""; 0]);
}

#[test]
fn a_bound_key_cannot_open_the_console() {
    let (app, agent) = application();
    let mut tab = Tab::new(&app);
    tab.keep_cookie(&tab.get("/sign-in"));
    let key = agent.with_key(json!({ "user_id": "ana" })).key;
    assert_eq!(tab.post("/sign-in", &[("do", "key"), ("key", &key)]).status, 403);
}

#[test]
fn mcp_acts_for_the_user_of_its_connection_or_its_arguments() {
    let (_app, agent) = application();
    agent.for_user("ana").call_tool("store", json!({ "content": "My parcel is late." }));
    let recalls = |arguments| agent.call_tool("recall", arguments).contains("is late");
    assert_eq!(
        [json!({ "query": "parcel", "user_id": "ana" }), json!({ "query": "parcel" })].map(recalls),
        [true, false]
    );
}

#[test]
fn a_model_cannot_name_another_user_than_its_connections() {
    let (_app, agent) = application();
    agent.for_user("bo").store("My parcel is late.");
    for mut arguments in [json!({ "user_id": "bo" }), json!({ "all_users": true })] {
        arguments["query"] = "parcel".into();
        assert!(!agent.for_user("ana").call_tool("recall", arguments).contains("is late"));
    }
}

#[test]
fn a2a_stores_for_the_user_that_its_data_names() {
    let (_app, agent) = application();
    let parts = json!([{ "text": "Mine." }, { "data": { "skill": "store", "user_id": "ana" } }]);
    let params = json!({ "message": { "messageId": "m", "role": "ROLE_USER", "parts": parts } });
    let call = json!({ "jsonrpc": "2.0", "id": 1, "method": "SendMessage", "params": params });
    send(agent.request(Method::POST, "/a2a").header("A2A-Version", "1.0").json(&call)).ok();
    assert_eq!([listed(&agent).len(), listed(&agent.for_user("ana")).len()], [0, 1]);
}

#[test]
fn ag_ui_packs_for_the_user_that_its_props_name() {
    let (_app, agent) = application();
    agent.for_user("ana").store("I'm allergic to peanuts.");
    let run = json!({
        "threadId": "t", "runId": "r", "messages": [{ "role": "user", "content": "Dinner?" }],
        "forwardedProps": { "follow_seconds": 0, "user_id": "ana" },
    });
    assert!(agent.post("/v1/ag-ui", run).text.contains("peanuts"));
}
