//! Limits on the rate of requests.

use reqwest::Method;
use serde_json::json;

use super::fixtures::limit;
use crate::support::{Agent, App, send, servers::Valkey, tools::free_port};

#[test]
fn the_rate_limit_counts_by_agent_or_else_by_address() {
    let app = App::with(&[("CG_RATE_LIMIT_PER_MINUTE", "3")]);
    let alice = app.agent("alice", "acme");
    let bob = app.agent("bob", "acme");
    let headers = |_| {
        let reply = alice.get("/v1/agents");
        let [limit, remaining] = ["RateLimit-Limit", "RateLimit-Remaining"].map(|name| reply.header(name).unwrap());
        assert_eq!(reply.header("Retry-After"), reply.header("RateLimit-Reset").filter(|_| reply.status == 429));
        format!("{} {remaining}/{limit}", reply.status)
    };
    assert_eq!([(); 4].map(headers), ["200 2/3", "200 1/3", "200 0/3", "429 0/3"]);
    assert_eq!(bob.status(), 200);
    let made_up = |number| Agent { key: format!("cgk_{number}"), ..bob.clone() }.status();
    assert_eq!([1, 2].map(made_up), [401, 429]);
    assert_eq!(send(app.request(Method::GET, "/%761/admin/orgs")).status, 429, "however the path is spelled");
}

#[test]
fn nodes_share_an_orgs_rate_limit_only_while_redis_is_up() {
    let valkey = Valkey::start(free_port());
    let app = App::with(&[("CG_REDIS_URL", &valkey.url)]);
    let node = app.second_node(&[("CG_REDIS_URL", &valkey.url)]);
    let [alice, bob, eve] = app.alice_bob_and_eve();
    limit(&app, json!({ "requests_per_minute": 3 }));
    let bob = bob.at(&node.url);
    assert_eq!([&alice, &bob, &alice, &bob, &alice, &eve].map(Agent::status), [200, 200, 200, 429, 429, 200]);
    assert!(
        bob.get("/v1/org")
            .problem()
            .starts_with("429 rate_limited: too many requests a minute from this org: the limit is 3")
    );
    drop(valkey);
    assert_eq!([(); 4].map(|()| alice.status()), [200, 200, 200, 429]);
}

#[test]
fn nodes_share_a_rate_limit_through_different_members_of_a_cluster() {
    let (cluster, _state) = Valkey::cluster();
    let app = App::with(&[("CG_REDIS_URL", &cluster[0].url)]);
    let node = app.second_node(&[("CG_REDIS_URL", &cluster[1].url)]);
    let [alice, bob, eve] = app.alice_bob_and_eve();
    limit(&app, json!({ "requests_per_minute": 3 }));
    let bob = bob.at(&node.url);
    assert_eq!([&alice, &bob, &alice, &bob, &alice, &eve].map(Agent::status), [200, 200, 200, 429, 429, 200]);
}
