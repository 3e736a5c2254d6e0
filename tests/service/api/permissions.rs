//! Every route of the OpenAPI document, called by those who should get little or nothing from it.

use std::collections::BTreeSet;

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{
    Agent, App, Reply, http,
    populated_org::{MARKER, PopulatedOrg, USER, USERS_MARKER, populate_org, populate_user},
    send,
};

/// The route, what its path names, and the status for: no key; a read-only key of the item's own author; a write-only
/// one; another org's owner.
const ROUTES: &str = "
    GET    /.well-known/contextgraph-keys      -            200 200 200 200
    GET    /.well-known/jwks.json              -            200 200 200 200
    GET    /.well-known/ucp                    -            404 404 404 404
    GET    /health                             -            200 200 200 200
    GET    /health/live                        -            200 200 200 200
    GET    /health/ready                       -            200 200 200 200
    GET    /metrics                            -            401 401 401 401
    GET    /v1/admin/federation                -            401 401 401 401
    POST   /v1/admin/federation/peers          -            401 401 401 401
    PATCH  /v1/admin/federation/peers/{id}     agent        401 401 401 401
    DELETE /v1/admin/federation/peers/{id}     agent        401 401 401 401
    POST   /v1/admin/federation/probe          -            401 401 401 401
    POST   /v1/admin/federation/rotate-key     -            401 401 401 401
    POST   /v1/admin/import                    -            401 401 401 401
    GET    /v1/admin/orgs                      -            401 401 401 401
    POST   /v1/admin/orgs                      -            401 401 401 401
    GET    /v1/admin/orgs/{org}                org          401 401 401 401
    DELETE /v1/admin/orgs/{org}                org          401 401 401 401
    PATCH  /v1/admin/orgs/{org}/federation     org          401 401 401 401
    POST   /v1/admin/orgs/{org}/invitations    org          401 401 401 401
    PATCH  /v1/admin/orgs/{org}/payments       org          401 401 401 401
    PATCH  /v1/admin/orgs/{org}/quotas         org          401 401 401 401
    POST   /v1/admin/orgs/{org}/resume         org          401 401 401 401
    POST   /v1/admin/orgs/{org}/suspend        org          401 401 401 401
    POST   /v1/admin/reindex                   -            401 401 401 401
    POST   /v1/admin/signing-keys/rotate       -            401 401 401 401
    GET    /v1/admin/usage                     -            401 401 401 401
    POST   /v1/ag-ui                           -            401 200 403 200
    GET    /v1/agents                          -            401 200 403 200
    GET    /v1/agents/discover                 -            401 200 403 200
    GET    /v1/agents/me                       -            401 200 200 200
    POST   /v1/agents/register                 -            403 403 403 403
    GET    /v1/agents/{id}                     agent        401 200 403 404
    DELETE /v1/agents/{id}                     agent        401 403 403 404
    GET    /v1/agents/{id}/activity            agent        401 200 403 404
    PATCH  /v1/agents/{id}/defaults            agent        401 403 200 403
    POST   /v1/agents/{id}/erase               agent        401 403 403 404
    POST   /v1/agents/{id}/keys                agent        401 403 403 404
    PATCH  /v1/agents/{id}/profile             agent        401 403 200 403
    POST   /v1/agents/{id}/reactivate          agent        401 403 403 404
    POST   /v1/agents/{id}/suspend             agent        401 403 403 404
    GET    /v1/agents/{id}/trust               agent        401 200 403 404
    GET    /v1/audit                           -            401 200 403 200
    GET    /v1/audit/verdicts                  -            401 200 403 200
    POST   /v1/auth/join                       -            401 401 401 401
    POST   /v1/auth/logout                     -            401 400 400 400
    POST   /v1/auth/password                   -            401 403 403 401
    POST   /v1/auth/token                      -            401 200 200 200
    GET    /v1/claims                          -            401 200 403 200
    POST   /v1/claims/review                   -            401 403 403 404
    POST   /v1/claims/settle                   -            401 403 403 404
    GET    /v1/claims/{id}                     claim        401 200 403 404
    PATCH  /v1/claims/{id}                     claim        401 403 403 404
    GET    /v1/claims/{id}/history             claim        401 200 403 404
    POST   /v1/claims/{id}/supersession        claim        401 403 403 404
    POST   /v1/console/link                    -            401 200 200 200
    POST   /v1/context/compile                 -            401 200 403 200
    GET    /v1/context/{id}                    pack         401 200 403 404
    GET    /v1/context/{id}/explain            pack         401 200 403 404
    GET    /v1/export                          -            401 200 403 200
    POST   /v1/federation/pull                 -            401 401 401 401
    POST   /v1/federation/purchase             -            401 401 401 401
    GET    /v1/feed                            -            401 200 403 200
    POST   /v1/follow                          -            401 403 403 201
    DELETE /v1/follow/{id}                     subscription 401 403 403 404
    GET    /v1/followers                       -            401 200 403 200
    GET    /v1/following                       -            401 200 403 200
    GET    /v1/invitations                     -            401 403 403 200
    POST   /v1/invitations                     -            401 403 403 201
    DELETE /v1/invitations/{id}                invitation   401 403 403 404
    GET    /v1/jobs                            -            401 200 403 200
    POST   /v1/jobs/replay                     -            401 403 403 200
    GET    /v1/jobs/{id}                       job          401 200 403 404
    POST   /v1/jobs/{id}/replay                job          401 403 403 404
    GET    /v1/keys                            -            401 200 200 200
    POST   /v1/keys                            -            401 403 403 201
    DELETE /v1/keys/{id}                       key          401 403 403 404
    POST   /v1/keys/{id}/rotate                key          401 403 403 404
    POST   /v1/maintenance/claims/expire       -            401 403 403 200
    GET    /v1/memories                        -            401 200 403 200
    POST   /v1/memories/bulk                   -            401 403 403 200
    POST   /v1/memories/forget                 -            401 403 403 200
    GET    /v1/memories/{id}                   memory       401 200 403 404
    DELETE /v1/memories/{id}                   memory       401 403 403 404
    PATCH  /v1/memories/{id}/access            memory       401 403 403 404
    PATCH  /v1/memories/{id}/curation          memory       401 403 403 404
    POST   /v1/memories/{id}/edit              memory       401 403 403 404
    POST   /v1/memory/recall                   -            401 200 403 200
    POST   /v1/memory/recall/explain           -            401 200 403 200
    GET    /v1/memory/languages                -            401 200 403 200
    POST   /v1/memory/relate                   -            401 200 403 200
    POST   /v1/memory/store                    -            401 403 200 200
    POST   /v1/memory/store-async              -            401 403 200 200
    POST   /v1/memory/store-batch              -            401 403 200 200
    GET    /v1/notifications/{id}              agent        401 200 403 403
    GET    /v1/operator/summary                -            401 200 403 200
    POST   /v1/identity/challenge              -            401 403 400 400
    POST   /v1/identity/proof                  -            401 403 400 400
    POST   /v1/memories/{id}/purchase          memory       401 200 403 404
    GET    /v1/offers                          -            401 200 403 200
    GET    /v1/org/payments                    -            401 200 403 200
    PATCH  /v1/org/payments                    -            401 403 403 200
    GET    /v1/purchases                       -            401 200 403 200
    GET    /v1/purchases/{id}                  memory       401 404 404 404
    GET    /v1/org                             -            401 200 200 200
    PATCH  /v1/org                             -            401 403 403 200
    GET    /v1/org/federation                  -            401 200 403 200
    PATCH  /v1/org/federation                  -            401 403 403 200
    POST   /v1/org/erase                       -            401 403 403 400
    POST   /v1/import                          -            401 403 403 200
    POST   /v1/memory/expand                   -            401 200 403 200
    POST   /v1/feedback                        -            401 403 403 404
    POST   /v1/feedback/usage                  -            401 403 403 200
    POST   /v1/links                           -            401 403 403 404
    DELETE /v1/links/{id}                      link         401 403 403 404
    GET    /v1/items/{id}/evidence             memory       401 200 403 404
    GET    /v1/scopes                          -            401 200 403 200
    POST   /v1/evolution/compact               -            401 403 403 200
    POST   /v1/evolution/dream                 -            401 403 403 200
    GET    /v1/skills                          -            401 200 403 200
    GET    /v1/skills/{id}                     skill        401 200 403 404
    PATCH  /v1/skills/{id}                     skill        401 403 403 404
    POST   /v1/skills/{id}/outcome             skill        401 403 403 404
    GET    /v1/tools                           -            401 200 200 200
    POST   /v1/workflows                       -            401 403 403 422
    GET    /v1/workflows                       -            401 200 403 200
    GET    /v1/workflows/{id}                  workflow     401 200 403 404
    DELETE /v1/workflows/{id}                  workflow     401 403 403 404
    GET    /v1/workflows/{id}/files/{path}     workflow     401 200 403 404
    POST   /v1/workflows/{id}/evaluate         workflow     401 200 403 404
    GET    /v1/workflows/{id}/runs             workflow     401 200 403 404
    GET    /v1/sessions/{id}/workflow          session      401 200 403 404
    POST   /v1/sessions/{id}/workflow          session      401 403 403 404
    POST   /v1/sessions/{id}/workflow/route    session      401 200 403 404
    POST   /v1/sessions/{id}/workflow/outcomes session      401 403 403 404
    PATCH  /v1/sessions/{id}/workflow/facts    session      401 403 403 404
    PUT    /v1/sessions/{id}/workflow/bindings session      401 403 403 404
    PUT    /v1/sessions/{id}/workflow/authorities session   401 403 403 404
    GET    /v1/people                          -            401 200 403 200
    PATCH  /v1/people/{id}                     person       401 403 403 404
    GET    /v1/review-queue                    -            401 200 403 200
    GET    /v1/reviews                         -            401 200 403 200
    GET    /v1/sentinel/health                 -            401 200 403 200
    GET    /v1/sessions                        -            401 200 403 200
    POST   /v1/sessions                        -            401 403 201 201
    GET    /v1/sessions/history                -            401 200 403 200
    GET    /v1/sessions/brief                  -            401 200 403 200
    POST   /v1/sessions/capture                -            401 403 403 200
    GET    /v1/sessions/{id}                   session      401 200 403 404
    DELETE /v1/sessions/{id}                   session      401 403 403 404
    POST   /v1/sessions/{id}/checkpoint        session      401 403 403 404
    GET    /v1/sessions/{id}/checkpoints       session      401 200 403 404
    GET    /v1/sessions/{id}/diff              session      401 200 403 404
    GET    /v1/sessions/{id}/doctor            session      401 200 403 404
    GET    /v1/sessions/{id}/events            session      401 200 403 404
    POST   /v1/sessions/{id}/events            session      401 403 403 404
    POST   /v1/sessions/{id}/fork              session      401 403 403 404
    GET    /v1/sessions/{id}/resume            session      401 200 403 404
    POST   /v1/sessions/{id}/end               session      401 403 403 404
    POST   /v1/sessions/{id}/erase             session      401 403 403 404
    GET    /v1/sessions/{id}/export            session      401 200 403 404
    GET    /v1/sessions/{id}/proof             session      401 200 403 404
    POST   /v1/sessions/{id}/publish           session      401 403 403 404
    DELETE /v1/sessions/{id}/publish           session      401 403 403 404
    GET    /v1/sessions/{id}/summary           session      401 200 403 404
    GET    /v1/sessions/{id}/verify            session      401 200 403 404
    GET    /v1/agents/{id}/capabilities        agent        401 200 403 404
    GET    /v1/policy                          -            401 200 403 200
    PUT    /v1/policy                          -            401 403 403 200
    GET    /v1/stream/{channel}                -            401 200 403 200
    GET    /v1/ucp/catalog                     -            401 404 404 404
    POST   /v1/ucp/catalog/lookup              -            401 404 404 404
    POST   /v1/ucp/catalog/search              -            401 404 404 404
    POST   /v1/ucp/checkout                    -            401 404 404 404
    POST   /v1/ucp/checkout-sessions           -            401 404 404 404
    GET    /v1/ucp/checkout-sessions/{id}      memory       401 404 404 404
    PUT    /v1/ucp/checkout-sessions/{id}      memory       401 404 404 404
    POST   /v1/ucp/checkout-sessions/{id}/cancel memory       401 404 404 404
    POST   /v1/ucp/checkout-sessions/{id}/complete memory       401 404 404 404
    GET    /v1/ucp/fulfillment/{id}            memory       401 404 404 404
    GET    /v1/ucp/orders/{id}                 memory       401 404 404 404
    GET    /v1/usage                           -            401 200 403 200
    POST   /v1/memory/messages                 -            401 403 200 200
    GET    /v1/sources                         -            401 200 403 200
    GET    /v1/users                           -            401 403 403 200
    GET    /v1/users/profile                   -            401 200 403 200
    GET    /v1/users/export                    -            401 403 403 200
    POST   /v1/users/erase                     -            401 403 403 200
    POST   /v1/users/assign                    -            401 403 403 200
    GET    /v1/watch                           -            401 200 403 200
    POST   /v1/watch                           -            401 403 403 200
    POST   /v1/watch/{id}/deactivate           watch        401 403 403 404
";

struct Route {
    method: Method,
    path: &'static str,
    names: &'static str,
    statuses: Vec<u16>,
}

fn routes() -> Vec<Route> {
    let route = |line: &'static str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [method, path, names, ref statuses @ ..] => Some(Route {
            method: method.parse().unwrap(),
            path,
            names,
            statuses: statuses.iter().map(|it| it.parse().unwrap()).collect(),
        }),
        _ => None,
    };
    ROUTES.lines().filter_map(route).collect()
}

/// A body that would succeed for an authorised caller, so that no refusal is due to validation.
fn body(path: &str, acme: &PopulatedOrg) -> Value {
    match path {
        "/v1/keys" => json!({ "name": "walked" }),
        "/v1/keys/{id}/rotate" | "/v1/agents/{id}/keys" | "/v1/auth/token" | "/v1/policy" => json!({}),
        "/v1/sessions/{id}/erase" => json!({ "all": true }),
        "/v1/org" => json!({ "include_other_orgs": true }),
        "/v1/import" => json!({ "records": [{ "text": "Walked." }] }),
        "/v1/memory/expand"
        | "/v1/feedback"
        | "/v1/feedback/usage"
        | "/v1/links"
        | "/v1/skills/{id}"
        | "/v1/skills/{id}/outcome" => {
            let id = acme.id("memory");
            json!({
                "ids": [id], "item_id": id, "score": 1, "used_ids": [id], "request_id": "walk",
                "from": id, "relation": "related_to", "to": acme.id("skill"), "status": "deprecated", "success": false,
            })
        }
        "/v1/memory/messages" => json!({ "messages": [{ "role": "user", "content": "Walked." }] }),
        "/v1/users/erase" => json!({ "user_id": USER }),
        "/v1/users/assign" => json!({ "from_metadata": true }),
        "/v1/workflows" => json!({ "files": {} }),
        "/v1/sessions/{id}/workflow" => json!({ "workflow_id": acme.id("workflow"), "replace": true }),
        _ if path.contains("workflow") => {
            json!({ "graph": "main", "key": "main/work", "outcome": "failed", "facts": {}, "bindings": [], "authorities": [], "revision": path.ends_with("outcomes").then_some("") })
        }
        "/v1/memories/bulk" => json!({ "memory_ids": [acme.id("memory")], "delete": true }),
        "/v1/memories/forget" => json!({ "scope": "shop" }),
        _ => json!({
            "name": "walked", "org_id": "acme", "content": "Walked.", "memories": [{ "content": "Walked." }], "query": "port",
            "entity_a": "Norland Freight", "entity_b": "Varga Labs", "visibility": "private", "curation_status": "hidden",
            "claim_id": acme.id("claim"), "decision": "challenge", "by": acme.id("successor"), "event_type": "note",
            "target_type": "org", "target_id": "acme", "threadId": "t", "runId": "r", "forwardedProps": { "follow_seconds": 0 },
            "tool_session": "walk", "session": {}, "events": [], "include_other_orgs": true, "opted_in": true, "token_id": 0, "signature": "0x", "payout_address": "", "role": "viewer",
            "email": "walked@example.com", "invitation": "cgi_none", "password": "not the password", "new_password": "another long password",
        }),
    }
}

fn call(app: &App, caller: Option<&Agent>, route: &Route, acme: &PopulatedOrg) -> Reply {
    let id = if route.names == "-" { "" } else { acme.id(route.names) };
    let method = route.method.clone();
    let path = route.path.replace("{id}", id).replace("{org}", id).replace("{channel}", "feed");
    let path = path.replace("{path}", "provider.yaml");
    let path = match route.path {
        "/v1/sessions/{id}/proof" => path + "?sequence=1",
        "/v1/sessions/brief" => path + "?scope=shop",
        "/v1/users/profile" | "/v1/users/export" => format!("{path}?user_id={USER}"),
        _ => path,
    };
    let request =
        caller.map_or_else(|| app.request(method.clone(), &path), |caller| caller.request(method.clone(), &path));
    if route.path.starts_with("/v1/stream/") {
        // A stream never ends, so read only its status.
        return Reply {
            status: request.send().unwrap().status().as_u16(),
            headers: Default::default(),
            text: String::new(),
        };
    }
    send(if method == Method::GET { request } else { request.json(&body(route.path, acme)) })
}

#[test]
fn every_route_gives_each_kind_of_caller_its_listed_status() {
    let app = App::hosted();
    let description = send(http().get(format!("{}/openapi.json", app.url))).ok();
    let paths = description["paths"].as_object().unwrap().iter();
    let described = paths
        .flat_map(|(path, it)| it.as_object().unwrap().keys().map(move |it| format!("{} {path}", it.to_uppercase())));
    let listed = routes().into_iter().map(|route| format!("{} {}", route.method, route.path));
    let described = BTreeSet::from_iter(described);
    let listed = BTreeSet::from_iter(listed);
    assert_eq!(
        described.symmetric_difference(&listed).collect::<Vec<_>>(),
        [""; 0],
        "each route needs its row in ROUTES"
    );

    let acme = populate_org(&app);
    app.agent("eve", "rival");
    let everything = json!({ "scopes": ["read", "write", "publish", "review", "manage"], "makes_keys": true });
    let stranger = app.person("owner", "rival").with_key(everything);
    let [reader, writer] = ["read", "write"].map(|scope| acme.alice.with_key(json!({ "scopes": [scope] })));
    // Reads also write these records.
    let is_written_by_reads = |line: &&str| {
        ["usage", "key", "agent", "audit_entry", "pack"].iter().any(|it| line.contains(&format!("\"type\": \"{it}\"")))
    };
    let stored = || {
        acme.owner
            .get("/v1/export")
            .text
            .lines()
            .skip(1)
            .filter(|line| !is_written_by_reads(line) && !line.contains("\"end\""))
            .collect::<String>()
    };
    let before = stored();

    let mut wrong = Vec::new();
    let unknown = Agent { key: "cgk_wrong".into(), ..reader.clone() };
    let token = reader.token(json!({}));
    let mut walk = |who: &str, caller: Option<&Agent>, column: usize| {
        for route in routes() {
            let reply = call(&app, caller, &route, &acme);
            let expected = match (who, route.path) {
                ("an unknown key", "/v1/agents/register") => 401,
                ("a token", "/v1/auth/token" | "/v1/console/link") => 403,
                _ => route.statuses[column],
            };
            // An agent may list its own keys, and one key's name holds the marker.
            let leaks = column != 1 && reply.text.contains(MARKER) && (column, route.path) != (2, "/v1/keys");
            if reply.status != expected || leaks {
                wrong.push(format!("{} {} with {who}: {}", route.method, route.path, reply.problem()));
            }
        }
    };
    walk("no key", None, 0);
    walk("an unknown key", Some(&unknown), 0);
    walk("a read-only key", Some(&reader), 1);
    walk("a token", Some(&token), 1);
    walk("another org's owner", Some(&stranger), 3);
    assert_eq!(stored(), before, "none of them may change what the org has stored");
    walk("a write-only key", Some(&writer), 2);
    assert_eq!(wrong, [""; 0]);
}

/// Walks every route with the ids of one user's records, and lists what shows or changes any of them.
fn reaching_the_user(app: &App, acme: &PopulatedOrg, caller: &Agent) -> Vec<String> {
    let held = || {
        let export = acme.owner.get(&format!("/v1/users/export?user_id={USER}")).text;
        export.lines().skip(1).collect::<String>()
    };
    let before = held();
    assert!(before.contains(USERS_MARKER));
    let mut wrong = Vec::new();
    for route in routes() {
        let reply = call(app, Some(caller), &route, acme);
        let names_the_users =
            !["-", "agent", "org", "workflow", "person", "key", "subscription"].contains(&route.names);
        let is_named = route.path.starts_with("/v1/users/") && caller.key.starts_with("cgk_");
        let shows = reply.text.contains(USERS_MARKER) && !is_named;
        if shows || reply.status >= 500 || (names_the_users && reply.status < 400) {
            wrong.push(format!("{} {}: {}", route.method, route.path, reply.problem()));
        }
    }
    wrong.extend((held() != before).then(|| "the user's records have changed".into()));
    wrong
}

#[test]
fn no_route_lets_one_users_token_reach_another_user() {
    let app = App::hosted();
    let acme = populate_user(populate_org(&app));
    let token = acme.alice.token(json!({ "user_id": USER.to_lowercase() }));
    assert_eq!(reaching_the_user(&app, &acme, &token), [""; 0]);
}

#[test]
fn no_route_reaches_a_user_whom_the_request_does_not_name() {
    let app = App::hosted();
    let acme = populate_user(populate_org(&app));
    let key = acme.alice.with_key(json!({ "scopes": ["read", "write", "review"] }));
    assert_eq!(reaching_the_user(&app, &acme, &key), [""; 0]);
}

#[test]
fn every_route_that_takes_a_user_answers_for_a_user_as_for_none() {
    let apps = [App::hosted(), App::hosted()];
    let description = send(http().get(format!("{}/openapi.json", apps[0].url))).ok();
    let takes_a_user = |route: &Route| {
        let operation = &description["paths"][route.path][route.method.as_str().to_lowercase()];
        let body = operation.pointer("/requestBody/content/application~1json/schema/$ref").and_then(Value::as_str);
        let schema = body.and_then(|name| description.pointer(name.trim_start_matches('#')));
        format!("{operation}{schema:?}").contains("\"user_id\"") && !route.path.starts_with("/v1/users")
    };
    let mut routes = Vec::from_iter(routes().into_iter().filter(takes_a_user));
    // What ends an item comes last, so that the other routes find it.
    let endings = ["/end", "/erase", "/curation", "/edit", "/forget"];
    routes.sort_by_key(|it| (it.method == Method::DELETE, endings.iter().position(|end| it.path.ends_with(end))));
    let plain = populate_org(&apps[0]);
    let of_user = populate_user(populate_org(&apps[1]));
    let user = of_user.alice.for_user(USER);
    let difference = |route: &Route| {
        let expected = call(&apps[0], Some(&plain.alice), route, &plain).status;
        let reply = call(&apps[1], Some(&user), route, &of_user);
        (reply.status != expected).then(|| format!("{} {}: {}", route.method, route.path, reply.problem()))
    };
    assert!(routes.len() > 70);
    assert_eq!(Vec::from_iter(routes.iter().filter_map(difference)), [""; 0]);
}
