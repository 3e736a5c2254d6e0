//! Each turn's outcome: what is kept, when it comes back, and how it goes.

use serde_json::json;

use crate::support::{
    App,
    coding::{Shop, all_text},
    each,
    sessions::set_policy,
};

const REQUEST: &str = "The invoice export times out for big accounts. Find out why.";
const ANSWER: &str = "The invoice export ran one query for each line, so I batched the Quillon lookups.";
const QUESTION: &str = "Why did the invoice export time out?";
const ERROR: &str = "ModuleNotFoundError: No module named 'yaml'";

fn shop_with_a_turn(app: &App) -> Shop {
    let shop = Shop::new(app);
    let Shop { home, root, .. } = &shop;
    home.prompt(root, "one", REQUEST);
    home.fail(root, "one", "pytest -q", ERROR);
    home.pass(root, "one", "pip install pyyaml", "");
    home.tool(root, "one", "Edit", json!({ "file_path": root.join("export.py") }));
    home.pass(root, "one", "pytest -v | tail -3", "4 passed in 1s");
    home.pass(root, "one", "git commit -am 'Batch it'", "[main 1a2b3c4] Batch it\n 1 file changed");
    home.answer(root, "one", ANSWER);
    shop
}

fn erase(shop: &Shop, what: serde_json::Value) {
    let session = each(&shop.alice.get("/v1/sessions").ok(), "/session_id").remove(0);
    shop.alice.post(&format!("/v1/sessions/{session}/erase"), what).ok();
}

#[test]
fn a_turn_leaves_one_memory_of_all_that_it_did() {
    let app = App::hosted();
    let expected = format!(
        "Request: {REQUEST}\n\n{ANSWER}\n\nChanged files: export.py\n\nCommits: 1a2b3c4 Batch it\n\n\
        Fixed error: {ERROR} (from `pytest -q`), by editing export.py and running `pip install pyyaml`."
    );
    assert_eq!(shop_with_a_turn(&app).memories(), [expected]);
}

#[test]
fn a_turn_that_says_nothing_leaves_nothing() {
    let app = App::hosted();
    let shop = Shop::new(&app);
    shop.home.turn(&shop.root, "one", "Start the nightly build", "I'll wait for the build to finish.");
    assert_eq!(shop.memories(), [""; 0]);
}

#[test]
fn a_later_session_gets_an_outcome_once_until_it_compacts() {
    let app = App::hosted();
    let Shop { home, root, .. } = shop_with_a_turn(&app);
    let is_given = || home.prompt(&root, "two", QUESTION).contains("batched the Quillon");
    assert_eq!([is_given(), is_given()], [true, false]);
    home.restored(&root, "two");
    assert!(is_given());
}

#[test]
fn a_session_is_not_told_what_it_has_just_said() {
    let app = App::hosted();
    let Shop { home, root, .. } = shop_with_a_turn(&app);
    assert_eq!(home.prompt(&root, "one", QUESTION), "");
}

#[test]
fn a_long_outcome_is_given_within_4000_characters() {
    let app = App::hosted();
    let Shop { home, root, .. } = Shop::new(&app);
    let lines = Vec::from_iter((0..400).map(|number| format!("- Invoice export step {number} was slow.")));
    home.turn(&root, "one", REQUEST, &lines.join("\n"));
    assert!((500..=4_000).contains(&home.prompt(&root, "two", QUESTION).len()));
}

#[test]
fn an_error_that_was_fixed_before_gets_its_fix() {
    let app = App::hosted();
    let Shop { home, root, .. } = shop_with_a_turn(&app);
    let told = home.fail(&root, "two", "python app.py", &format!("Traceback (most recent call last):\n{ERROR}"));
    assert!(told.contains("running `pip install pyyaml`"), "{told}");
}

#[test]
fn another_error_gets_nothing() {
    let app = App::hosted();
    let Shop { home, root, .. } = shop_with_a_turn(&app);
    assert_eq!(home.fail(&root, "two", "pytest -q", &ERROR.replace("yaml", "toml")), "");
}

#[test]
fn one_turns_finding_does_not_supersede_anothers() {
    let app = App::hosted();
    let Shop { home, root, alice } = Shop::new(&app);
    home.turn(&root, "one", "Look at the Heron service", "The Heron timeout is 15 seconds.");
    home.turn(&root, "two", "Look at the staging copy", "The Heron timeout is 45 seconds.");
    let hits = alice.post("/v1/memory/recall", json!({ "query": "Heron timeout seconds" })).ok();
    assert_eq!(each(&hits, "/superseded_by").concat(), "");
}

#[test]
fn forgetting_an_outcome_removes_its_prompt_and_answer_everywhere() {
    let app = App::hosted();
    let shop = shop_with_a_turn(&app);
    shop.home.restored(&shop.root, "two");
    shop.cg(&["forget", &shop.alice.recall("Quillon")[0]]);
    for word in ["Quillon", "big accounts"] {
        assert_eq!(app.sql().tables_holding(word), [""; 0], "{word}");
        assert!(
            !(all_text(&shop.home.path("home")) + &all_text(&shop.root.join(".contextgraph"))).contains(word),
            "{word}"
        );
    }
}

#[test]
fn forgetting_an_outcome_removes_its_rules_its_repeated_prompt_and_its_forks_title() {
    let app = App::hosted();
    let shop = Shop::new(&app);
    let prompt = "Find the slow export. Never send invoices to the Zorblat account.";
    shop.home.prompt(&shop.root, "one", prompt);
    shop.home.turn(&shop.root, "one", prompt, ANSWER);
    shop.home.hook(&shop.root, "one", "PreCompact", json!({}));
    shop.cg(&["session", "fork"]);
    shop.cg(&["forget", &shop.alice.recall("Quillon")[0]]);
    assert_eq!(app.sql().tables_holding("Zorblat"), [""; 0]);
}

#[test]
fn an_outcome_goes_with_any_event_that_it_quotes() {
    let app = App::hosted();
    let shop = shop_with_a_turn(&app);
    erase(&shop, json!({ "sequences": [2] }));
    assert_eq!(app.sql().tables_holding("No module named"), [""; 0]);
}

#[test]
fn an_outcome_stays_when_another_turn_is_erased() {
    let app = App::hosted();
    let shop = shop_with_a_turn(&app);
    shop.home.turn(&shop.root, "one", "Rename the zeppelin module everywhere", "The module is now called airship.");
    erase(&shop, json!({ "containing": "zeppelin" }));
    assert_eq!(Vec::from_iter(shop.memories().iter().map(|it| it.contains(ANSWER))), [true]);
}

#[test]
fn a_policy_that_keeps_no_text_keeps_no_outcome() {
    let app = App::hosted();
    let Shop { home, root, alice } = Shop::new(&app);
    set_policy(&alice, "capture: hashes").ok();
    home.turn(&root, "one", REQUEST, ANSWER);
    assert_eq!(app.sql().tables_holding("invoice export"), [""; 0]);
}

#[test]
fn a_secret_in_an_answer_is_masked() {
    let app = App::hosted();
    let shop = Shop::new(&app);
    let token = format!("ghp_{}", "k9".repeat(18));
    shop.home.turn(&shop.root, "one", REQUEST, &format!("{ANSWER} It used the token {token}."));
    assert_eq!(app.sql().tables_holding(&token), [""; 0]);
    assert_eq!(shop.memories().len(), 1);
}

#[test]
fn past_sessions_are_listed_by_their_titles() {
    let app = App::hosted();
    let shop = shop_with_a_turn(&app);
    shop.home.turn(&shop.root, "two", "Add paging to the orders list", "The list now takes a keyset cursor.");
    let listed = shop.home.json(&["session", "history"]);
    assert_eq!(each(&listed, "/title"), ["Add paging to the orders list", REQUEST]);
}

#[test]
fn an_agent_can_search_past_sessions() {
    let app = App::hosted();
    let shop = shop_with_a_turn(&app);
    shop.home.turn(&shop.root, "two", "Add paging to the orders list", "The list now takes a keyset cursor.");
    let found = shop.alice.call_tool("sessions", json!({ "query": "keyset cursor" }));
    assert!(found.contains("takes a keyset cursor") && !found.contains("Quillon"), "{found}");
}
