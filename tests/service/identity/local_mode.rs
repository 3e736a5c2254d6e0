//! Who may do what on a local service.

use serde_json::Value;

use crate::support::{Agent, App};

#[test]
fn anyone_may_found_an_org_but_joining_one_needs_its_key_or_the_admin_key() {
    let app = App::local(&[]);
    let founder = Agent::new(&app.url, &app.register("founder", "acme", &[]).ok());
    let owner: Value = serde_json::from_slice(&std::fs::read(app.home.path("data/owner.json")).unwrap()).unwrap();
    assert_eq!(["acme", "local"].map(|org| app.register("joiner", org, &[]).status), [403, 403]);
    assert_eq!(app.register("joiner", "acme", &[("X-Agent-Key", &founder.key)]).status, 201);
    assert_eq!(app.register("joiner", "local", &[("X-Agent-Key", &founder.key)]).status, 403);
    assert_eq!(app.register("joiner", "acme", &[("X-Admin-Key", owner["admin_key"].as_str().unwrap())]).status, 201);
}

#[test]
fn a_request_from_a_foreign_host_or_origin_is_refused() {
    let app = App::local(&[]);
    for header in [("Host", "example.com"), ("Origin", "https://example.com")] {
        assert!(app.register("page", "fresh", &[header]).problem().starts_with("403 foreign_origin"));
    }
}
