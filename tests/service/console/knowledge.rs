//! Finding memories, reading them, and changing many at once.

use serde_json::json;

use super::fixtures::{Tab, import_files};
use crate::support::{App, each, memories::store_dated, org_visible};

#[test]
fn a_folder_that_was_imported_by_mistake_is_removed_in_one_step() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    import_files(&alice, &[("/srv/wrong/a.md", "One."), ("/srv/wrong/b/c.md", "Two."), ("/srv/wrongful.md", "Kept.")]);
    let tab = Tab::signed_in(&app, &alice.key);
    assert!(tab.get("/sources?folder=/srv/").text.contains("name=\"id\" value=\"/srv/wrong/\""));
    let page = tab.confirm("/sources", &[("do", "remove"), ("id", "/srv/wrong/")]);
    assert!(page.contains("Deleted 2 memories from /srv/wrong/."));
    assert_eq!(each(&alice.get("/v1/memories").ok(), "/source_uri"), ["/srv/wrongful.md"]);
}

#[test]
fn each_filter_narrows_the_list() {
    let app = App::hosted();
    let [alice, bob, _] = app.alice_bob_and_eve();
    alice.store_with("Zebra one.", json!({ "source_uri": "/notes/a.md", "scope": "shop" }));
    bob.store_with("Zebra two.", json!({ "visibility": "org", "scope": "shop" }));
    alice.for_user("ana").store("Zebra three.");
    store_dated(&alice, "Zebra four.", "2020-01-01");
    alice.store_with("Zebra five.", json!({ "expires_in_days": 1 }));
    app.sql().run("update memories set expires_at = now() where expires_at is not null");
    let tab = Tab::signed_in(&app, &alice.key);
    let by_bob = format!("author={}", bob.id);
    let filters = ["source=/notes", &by_bob, "user=ana", "until=2021-01-01", "from=expired", "unscoped=yes"];
    for (filter, word) in filters.into_iter().zip(["one", "two", "three", "four", "five", "four"]) {
        let page = tab.get(&format!("/knowledge?{filter}")).text;
        assert_eq!(page.matches(">Zebra ").count(), 1, "{filter}");
        assert!(page.contains(&format!("Zebra {word}.")), "{filter}");
    }
}

#[test]
fn deleting_all_that_match_goes_past_the_page_and_spares_other_authors() {
    let app = App::hosted();
    let [alice, bob, _] = app.alice_bob_and_eve();
    let fields = json!({ "scope": "old", "visibility": "org" });
    alice.store_all((0..171).map(|number| format!("Note {number}.")), &fields);
    bob.store_with("Bob's note.", fields);
    let tab = Tab::signed_in(&app, &alice.key);
    let asked = tab.post("/knowledge?scope=old", &[("do", "delete")]).text;
    assert!(asked.contains("Delete 171 memories") && asked.contains("1 memory of another author"), "{asked}");
    assert!(tab.confirm("/knowledge?scope=old", &[("do", "delete")]).contains("Deleted 171 memories."));
    assert_eq!(each(&alice.get("/v1/memories").ok(), "/content"), ["Bob's note."]);
}

#[test]
fn all_that_match_are_shared_with_a_picked_teammate() {
    let app = App::hosted();
    let [alice, bob, _] = app.alice_bob_and_eve();
    alice.store("The safe is behind the clock.");
    let tab = Tab::signed_in(&app, &alice.key);
    assert!(tab.get("/knowledge?from=mine").text.contains(&format!("name=\"teammate\" value=\"{}\"", bob.id)));
    tab.confirm("/knowledge?from=mine", &[("do", "share"), ("visibility", "shared"), ("teammate", &bob.id)]);
    assert_eq!(bob.recall("safe").len(), 1);
}

#[test]
fn nothing_is_changed_in_bulk_without_a_filter() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    alice.store("Kept.");
    let refused = Tab::signed_in(&app, &alice.key).post("/knowledge?source=+", &[("do", "delete")]);
    assert!(refused.text.contains("Choose a filter first."));
}

#[test]
fn a_list_of_readers_is_not_dropped_in_silence() {
    let app = App::hosted();
    let [alice, ..] = app.alice_bob_and_eve();
    let form = [("do", "store"), ("content", "For Bob."), ("visibility", "private"), ("access_list", "bob")];
    assert_eq!(Tab::signed_in(&app, &alice.key).post("/memories/new", &form).status, 422);
}

#[test]
fn deleting_a_memory_returns_to_the_filtered_list() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    alice.store_with("Gone soon.", json!({ "scope": "old" }));
    alice.store("In no scope.");
    let tab = Tab::signed_in(&app, &alice.key);
    let list = tab.get("/knowledge?scope=old").text;
    let path = list.split("class=\"text\" href=\"/console").nth(1).unwrap().split('"').next().unwrap();
    let after = tab.confirm(path, &[("do", "delete")]);
    assert!(after.contains("Deleted the memory.") && !after.contains("In no scope."), "{after}");
}

#[test]
fn correcting_a_source_counts_what_was_derived_from_it() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let [source, derived] = ["The ferry leaves at six.", "We must be up by five."].map(|it| alice.store(it));
    alice.post("/v1/links", json!({ "from": derived, "relation": "derived_from", "to": source })).ok();
    let tab = Tab::signed_in(&app, &alice.key);
    let asked = tab.post(&format!("/memories/{source}"), &[("do", "edit"), ("content", "The ferry leaves at nine.")]);
    assert!(asked.text.contains("1 derived memory may be hidden"));
}

#[test]
fn markdown_is_rendered_on_a_memorys_page_and_stripped_in_lists() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let id = alice.store("## Set-up\n\nRun **make** first.");
    let tab = Tab::signed_in(&app, &alice.key);
    assert!(tab.get(&format!("/memories/{id}")).text.contains("Run <strong>make</strong> first."));
    assert!(tab.get("/knowledge").text.contains("Set-up — Run make first."));
}

#[test]
fn a_superseded_claim_is_marked_wherever_it_is_shown() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    let old = store_dated(&alice, "The Payment Gateway timeout is 5 seconds.", "2024-01-01");
    store_dated(&alice, "The Payment Gateway timeout is 8 seconds.", "2024-06-01");
    let tab = Tab::signed_in(&app, &alice.key);
    let memory = format!("/memories/{old}");
    for page in ["/knowledge?q=timeout", "/recall?q=timeout", &memory, "/graph/around?entity=Payment+Gateway"] {
        assert!(tab.get(page).text.contains("superseded"), "{page}");
    }
}

#[test]
fn a_hit_names_its_file_and_heading() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    import_files(&alice, &[("/srv/docs/ferry.md", "# Timetable\n\nThe ferry leaves at six.")]);
    assert!(Tab::signed_in(&app, &alice.key).get("/recall?q=ferry").text.contains("docs/ferry.md › Timetable"));
}

#[test]
fn the_graph_tells_an_unknown_name_from_a_missing_path() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    alice.store_with("Norland Freight ships copper.", org_visible());
    alice.store_with("Varga Labs makes lenses.", org_visible());
    let tab = Tab::signed_in(&app, &alice.key);
    let path_to = |name| tab.get(&format!("/graph/path?from=Norland+Freight&to={name}")).text;
    assert!(path_to("Nobody").contains("names “Nobody”"));
    assert!(path_to("Varga+Labs").contains("no path"));
}

#[test]
fn a_scope_counts_its_memories_and_on_request_its_claims() {
    let app = App::hosted();
    let alice = app.agent("alice", "acme");
    alice.store_with(
        "The ferry leaves at six. The bakery opens at five. Dana owns billing.",
        json!({ "scope": "shop" }),
    );
    let tab = Tab::signed_in(&app, &alice.key);
    let has_count = |path, count| tab.get(path).text.contains(&format!("<td class=\"number\">{count}</td>"));
    assert!(has_count("/scopes", 1));
    assert!(has_count("/scopes?stages=yes", 3));
}
