//! Apps that connect to MCP by OAuth.

use reqwest::{Method, Url};
use serde_json::{Value, json};

use crate::{
    console::fixtures::Tab,
    support::{
        Agent, App, Finished, PASSWORD, Reply, org_visible, send,
        tools::{chromium, node_client},
    },
};

const REDIRECT: &str = "https://chat.example.com/callback";
/// The example of RFC 7636.
const VERIFIER: &str = "dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk";
const CHALLENGE: &str = "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM";

/// A registered app, and Alice at the console.
struct Connection {
    app: App,
    alice: Agent,
    tab: Tab,
    client_id: String,
}

fn register(app: &App, redirect_uri: &str) -> Reply {
    let metadata = json!({ "client_name": "Chat", "redirect_uris": [redirect_uri] });
    send(app.request(Method::POST, "/oauth/register").json(&metadata))
}

fn oauth_error(reply: &Reply) -> String {
    let body: Value = serde_json::from_str(&reply.text).unwrap();
    format!("{} {}", reply.status, body["error"].as_str().unwrap_or_default())
}

impl Connection {
    fn new() -> Self {
        let app = App::hosted();
        let alice = app.agent("alice", "acme");
        let tab = Tab::signed_in(&app, &alice.key);
        let client_id = register(&app, REDIRECT).ok()["client_id"].as_str().unwrap().into();
        Self { app, alice, tab, client_id }
    }

    fn consent_path(&self, changed: &[(&str, &str)]) -> String {
        let usual = [
            ("response_type", "code"),
            ("client_id", self.client_id.as_str()),
            ("redirect_uri", REDIRECT),
            ("code_challenge", CHALLENGE),
            ("code_challenge_method", "S256"),
        ];
        let params = std::collections::BTreeMap::from_iter(usual.iter().chain(changed).copied());
        format!("/authorize?{}", serde_urlencoded::to_string(params).unwrap())
    }

    /// A parameter of the URL that the browser is sent on to.
    fn answer(&self, form: &[(&str, &str)], name: &str) -> String {
        let reply = self.tab.post(&self.consent_path(&[]), form);
        let url = Url::parse(reply.header("Refresh").unwrap().trim_start_matches("0; url=")).unwrap();
        url.query_pairs().find(|(it, _)| it == name).unwrap().1.into()
    }

    fn code(&self) -> String {
        self.answer(&[("do", "allow"), ("scopes", "read"), ("scopes", "write")], "code")
    }

    fn post(&self, path: &str, form: &[(&str, &str)]) -> Reply {
        let form = serde_urlencoded::to_string([form, &[("client_id", &self.client_id)]].concat()).unwrap();
        send(self.app.request(Method::POST, path).body(form))
    }

    fn exchange(&self, code: &str, verifier: &str) -> Reply {
        self.post("/oauth/token", &[("grant_type", "authorization_code"), ("code", code), ("code_verifier", verifier)])
    }

    fn tokens(&self) -> Value {
        self.exchange(&self.code(), VERIFIER).ok()
    }

    fn refresh(&self, tokens: &Value) -> Reply {
        let token = tokens["refresh_token"].as_str().unwrap();
        self.post("/oauth/token", &[("grant_type", "refresh_token"), ("refresh_token", token)])
    }

    fn as_app(&self, tokens: &Value) -> Agent {
        Agent { key: tokens["access_token"].as_str().unwrap().into(), ..self.alice.clone() }
    }

    fn mcp_status(&self, tokens: &Value) -> u16 {
        list_tools(&self.app, tokens).status
    }

    fn grant(&self) -> Value {
        let keys = self.alice.get("/v1/keys").ok();
        keys.as_array().unwrap().iter().find(|key| key["is_grant"] == true).cloned().unwrap_or_default()
    }
}

fn list_tools(app: &App, tokens: &Value) -> Reply {
    let request = app.request(Method::POST, "/mcp").header("Accept", "application/json, text/event-stream");
    let message = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/list" });
    send(request.bearer_auth(tokens["access_token"].as_str().unwrap()).json(&message))
}

#[test]
fn the_official_client_signs_in_through_a_browser_and_recalls() {
    let app = App::hosted();
    app.agent("alice", "acme").store_with("The bakery opens at six.", org_visible());
    app.person("owner", "acme");
    let mut command = node_client("mcp_oauth.mjs");
    command.arg(chromium()).args([&app.url, PASSWORD, "bakery"]);
    let ran = Finished::of(command, b"");
    assert!(ran.code == 0 && ran.out.contains("opens at six"), "{ran:?}");
}

#[test]
fn a_redirect_uri_in_plain_http_cannot_be_registered() {
    assert_eq!(oauth_error(&register(&App::hosted(), "http://chat.example.com/")), "400 invalid_redirect_uri");
}

#[test]
fn a_bad_authorization_request_is_refused_without_a_redirect() {
    let connection = Connection::new();
    let faults = [
        ("redirect_uri", "https://other.example.com/callback"),
        ("client_id", "made-up"),
        ("code_challenge", ""),
        ("response_type", "token"),
        ("resource", "https://other.example.com/mcp"),
    ];
    for fault in faults {
        let path = connection.consent_path(&[fault]);
        for reply in [connection.tab.get(&path), connection.tab.post(&path, &[("do", "allow"), ("scopes", "read")])] {
            assert_eq!(reply.status, 403, "{fault:?}");
            assert!(reply.text.contains(fault.0) && reply.header("Refresh").is_none(), "{fault:?}");
        }
    }
    assert_eq!(connection.grant(), Value::Null);
}

#[test]
fn denying_tells_the_app() {
    assert_eq!(Connection::new().answer(&[("do", "deny")], "error"), "access_denied");
}

#[test]
fn a_grant_cannot_publish_unless_that_was_chosen() {
    let connection = Connection::new();
    let publish = |tokens: &Value| {
        connection.as_app(tokens).call_tool("store", json!({ "content": "A notice.", "visibility": "published" }))
    };
    assert!(publish(&connection.tokens()).contains("lacks the scope `publish`"));
    let code = connection.answer(&[("do", "allow"), ("scopes", "write"), ("scopes", "publish")], "code");
    assert!(publish(&connection.exchange(&code, VERIFIER).ok()).contains("mem_"));
}

#[test]
fn a_grant_never_manages() {
    let connection = Connection::new();
    let code = connection.answer(&[("do", "allow"), ("scopes", "read"), ("scopes", "manage")], "code");
    assert_eq!(connection.exchange(&code, VERIFIER).ok()["scope"], "read");
}

#[test]
fn a_code_needs_its_verifier() {
    let connection = Connection::new();
    let code = connection.code();
    assert_eq!(oauth_error(&connection.exchange(&code, CHALLENGE)), "400 invalid_grant");
    assert_eq!(connection.exchange(&code, VERIFIER).status, 200);
}

#[test]
fn a_code_is_only_for_its_client() {
    let connection = Connection::new();
    let code = connection.code();
    let other = register(&connection.app, "https://other.example.com/").ok();
    let connection = Connection { client_id: other["client_id"].as_str().unwrap().into(), ..connection };
    assert_eq!(oauth_error(&connection.exchange(&code, VERIFIER)), "400 invalid_grant");
}

#[test]
fn a_code_expires() {
    let connection = Connection::new();
    let code = connection.code();
    connection.app.sql().run("update api_keys set expires_at = expires_at - interval '5 minutes' where is_grant");
    assert_eq!(oauth_error(&connection.exchange(&code, VERIFIER)), "400 invalid_grant");
}

#[test]
fn a_reused_code_revokes_its_grant() {
    let connection = Connection::new();
    let code = connection.code();
    let tokens = connection.exchange(&code, VERIFIER).ok();
    assert_eq!(oauth_error(&connection.exchange(&code, VERIFIER)), "400 invalid_grant");
    assert_eq!(connection.mcp_status(&tokens), 401);
}

#[test]
fn a_refresh_token_that_loses_a_race_is_refused_and_the_winner_goes_on() {
    let connection = Connection::new();
    let first = connection.tokens();
    let second = connection.refresh(&first).ok();
    assert_eq!(oauth_error(&connection.refresh(&first)), "400 invalid_grant");
    assert_eq!(connection.mcp_status(&connection.refresh(&second).ok()), 200);
}

#[test]
fn a_refresh_token_that_is_reused_later_revokes_its_grant() {
    let connection = Connection::new();
    let first = connection.tokens();
    let second = connection.refresh(&first).ok();
    connection.app.sql().run("update oauth_grants set refreshed_at = refreshed_at - interval '1 minute'");
    assert_eq!(oauth_error(&connection.refresh(&first)), "400 invalid_grant");
    assert_eq!(connection.mcp_status(&second), 401);
}

#[test]
fn an_access_token_is_refused_by_the_rest_api() {
    let connection = Connection::new();
    let refused = connection.as_app(&connection.tokens()).get("/v1/memories");
    assert_eq!(refused.problem(), "401 unauthenticated: this token is meant for another service");
}

#[test]
fn an_access_token_is_refused_at_another_address() {
    let connection = Connection::new();
    let refused = list_tools(&connection.app.second_node(&[]), &connection.tokens());
    assert!(refused.header("WWW-Authenticate").unwrap().starts_with("Bearer error=\"invalid_token\""));
    assert!(refused.text.contains("meant for another service"), "{}", refused.text);
}

#[test]
fn a_grant_is_listed_and_revoked_like_a_key() {
    let connection = Connection::new();
    let tokens = connection.tokens();
    let grant = connection.grant();
    assert_eq!(grant["name"], "Chat (chat.example.com)");
    connection.alice.delete(&format!("/v1/keys/{}", grant["key_id"].as_str().unwrap())).ok();
    assert_eq!(connection.mcp_status(&tokens), 401);
    assert_eq!(oauth_error(&connection.refresh(&tokens)), "400 invalid_grant");
}

#[test]
fn a_grant_cannot_be_rotated_into_a_key() {
    let connection = Connection::new();
    connection.tokens();
    let path = format!("/v1/keys/{}/rotate", connection.grant()["key_id"].as_str().unwrap());
    assert!(connection.alice.post(&path, json!({})).problem().contains("renews its own tokens"));
}

#[test]
fn an_app_can_revoke_its_grant_with_either_token() {
    let connection = Connection::new();
    for kind in ["access_token", "refresh_token"] {
        let tokens = connection.tokens();
        assert_eq!(connection.post("/oauth/revoke", &[("token", tokens[kind].as_str().unwrap())]).status, 200);
        assert_eq!(connection.grant(), Value::Null, "{kind}");
    }
}

#[test]
fn a_grant_does_not_outlast_the_key_that_gave_it() {
    let connection = Connection::new();
    let brief = connection.alice.with_key(json!({ "makes_keys": true, "expires_in_days": 1 }));
    let connection = Connection { tab: Tab::signed_in(&connection.app, &brief.key), ..connection };
    connection.refresh(&connection.tokens()).ok();
    assert_eq!(connection.grant()["expires_at"], brief.get("/v1/agents/me").ok()["key"]["expires_at"]);
}

#[test]
fn a_key_that_makes_no_keys_cannot_give_consent() {
    let connection = Connection::new();
    let tab = Tab::signed_in(&connection.app, &connection.alice.with_key(json!({})).key);
    assert_eq!(tab.post(&connection.consent_path(&[]), &[("do", "allow"), ("scopes", "read")]).status, 403);
}
