//! Limits on the rate of requests.

use reqwest::Method;
use serde_json::json;

use crate::support::{Agent, App, eventually, send, servers::Valkey, tools::free_port};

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

/// Spends an org's three requests a minute through both nodes, and returns an agent of that org at each. A node counts by
/// itself for a while after one slow reply from Redis, so this tries again with a new org.
fn spend_a_shared_limit(app: &App, node: &App) -> [Agent; 2] {
    let eve = app.agent("eve", "rival");
    let mut orgs = (0..).map(|number| format!("acme-{number}"));
    eventually("the nodes share a limit", || {
        let org = orgs.next().unwrap();
        let alice = app.agent("alice", &org);
        let bob = app.agent("bob", &org).at(&node.url);
        app.admin(Method::PATCH, &format!("orgs/{org}/quotas"), json!({ "requests_per_minute": 3 })).ok();
        let statuses = [&alice, &bob, &alice, &bob, &alice, &eve].map(Agent::status);
        (statuses == [200, 200, 200, 429, 429, 200]).then_some([alice, bob])
    })
}

#[test]
fn nodes_share_an_orgs_rate_limit_only_while_redis_is_up() {
    let valkey = Valkey::start(free_port());
    let app = App::with(&[("CG_REDIS_URL", &valkey.url)]);
    let node = app.second_node(&[("CG_REDIS_URL", &valkey.url)]);
    let [alice, bob] = spend_a_shared_limit(&app, &node);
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
    let [alice, _] = spend_a_shared_limit(&app, &node);
    assert_eq!(alice.status(), 429);
}
