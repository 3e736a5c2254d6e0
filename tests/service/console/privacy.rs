//! Pages show only what the viewer may read.

use serde_json::json;

use super::fixtures::Tab;
use crate::support::{
    ADMIN_KEY, Agent, App, each, id_of,
    populated_org::{MARKER, populate_org},
};

/// A private memory of Alice's: its id and its claim's id.
fn store_private_memory(alice: &Agent) -> (String, String) {
    let private = alice.post("/v1/memory/store", json!({ "content": "Varga Labs bribes Sedgewick Holdings." })).ok();
    (id_of(&private), each(&private["claims"], "/claim_id").remove(0))
}

#[test]
fn no_list_page_shows_a_trace_of_what_the_viewer_may_not_read() {
    let app = App::hosted();
    let acme = populate_org(&app);
    let (memory, claim) = store_private_memory(&acme.alice);
    let lists = "/knowledge /knowledge?q=port+secret+bribes /graph /graph/around?entity=Varga+Labs /review /sessions /agents /live \
        /graph/path?from=Varga+Labs&to=Norland+Freight /recall?q=port+secret+bribes \
        /keys /team /usage /payments /webhooks /audit /settings \
        /sources /scopes /skills /workflows /notifications /feed /watches /following /dead-letters";
    let filters = ["mine", "org", "shared", "expired", "federated", "locked", "archived"]
        .map(|it| format!("/knowledge?from={it}"));
    let lists: Vec<_> = lists.split_whitespace().chain([""]).map(String::from).chain(filters).collect();
    let everything = |tab: &Tab| {
        let page = |path: &String| {
            let reply = tab.get(path);
            assert_eq!(reply.status, 200, "{path}: {}", reply.text);
            reply.text
        };
        lists.iter().map(page).collect::<String>()
    };
    let [alice, bob, eve] =
        [&acme.alice, &acme.bob, &app.agent("eve", "rival")].map(|it| Tab::signed_in(&app, &it.key));
    let [own, teammates, strangers] = [&alice, &bob, &eve].map(everything);
    for trace in ["Sedgewick", &memory, &claim] {
        assert_eq!([&own, &teammates, &strangers].map(|it| it.contains(trace)), [true, false, false], "{trace}");
    }
    assert!(!strangers.contains(MARKER));
    assert!(!strangers.contains(acme.id("memory")));
}

#[test]
fn the_page_of_an_unreadable_item_looks_like_that_of_a_missing_one() {
    let app = App::hosted();
    let acme = populate_org(&app);
    let (memory, claim) = store_private_memory(&acme.alice);
    let [bob, eve] = [&acme.bob, &app.agent("eve", "rival")].map(|it| Tab::signed_in(&app, &it.key));
    let unknown = eve.get(&format!("/memories/mem_{}", "0".repeat(32)));
    for tab in [&bob, &eve] {
        for (path, action) in [(format!("/memories/{memory}"), "delete"), (format!("/claims/{claim}"), "challenge")] {
            for reply in [tab.get(&path), tab.post(&path, &[("do", action), ("id", &claim)])] {
                assert_eq!(reply.status, 404, "{path}");
                assert!(!reply.text.contains("Sedgewick"), "{path}");
            }
        }
    }
    assert_eq!(eve.get(&format!("/memories/{memory}")).text, unknown.text);
    let guessed = [("/sessions/", "session"), ("/agents/", "agent"), ("/keys?agent=", "agent"), ("/claims/", "claim")];
    assert_eq!(guessed.map(|(path, id)| eve.get(&format!("{path}{}", acme.id(id))).status), [404; 4]);
}

#[test]
fn the_operators_pages_are_separate_from_an_orgs() {
    let app = App::hosted();
    let acme = populate_org(&app);
    let (memory, _) = store_private_memory(&acme.alice);
    app.agent("eve", "rival");
    let alice = Tab::signed_in(&app, &acme.alice.key);
    assert_eq!(["/health", "/orgs", "/federation"].map(|path| alice.get(path).status), [403; 3]);
    assert_eq!(alice.post("/orgs", &[("do", "suspend"), ("id", "rival")]).status, 403);
    let operator = Tab::signed_in(&app, ADMIN_KEY);
    assert!(operator.get("/orgs").text.contains("acme"));
    assert!(!operator.get("/health").text.contains(MARKER));
    assert_eq!(operator.get(&format!("/memories/{memory}")).status, 401);
}

#[test]
fn the_overview_does_not_change_with_a_teammates_private_memory() {
    let app = App::hosted();
    let [alice, bob, _] = app.alice_bob_and_eve();
    let tab = Tab::signed_in(&app, &bob.key);
    let figures =
        || tab.get("").text.split_once("<dl class=\"stats\">").unwrap().1.split_once("</dl>").unwrap().0.to_owned();
    let before = figures();
    alice.store("A private note.");
    assert_eq!(figures(), before);
}
