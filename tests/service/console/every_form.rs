//! Every form, sent twice in a real browser.

use reqwest::Method;
use serde_json::{Value, json};

use super::{
    browser::in_browser,
    fixtures::{import_files, run_at_its_last_gate},
};
use crate::support::{
    ADMIN_KEY, Agent, App, PASSWORD, eventually, instance::Instance, org_visible, send, sessions::session_of, stub,
};

const TEMPLATES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src/server/console/templates");
const COUNTED_TABLES: [&str; 9] =
    ["memories", "api_keys", "agents", "invitations", "watches", "follows", "session_events", "tenants", "peers"];

/// Serves the number of rows of each table that a form adds to, and of each action in the audit trail. It waits
/// for the work that a form leaves to the background, whose rows would look like a second run of the form.
fn serve_counts(app: &App) -> String {
    let sql = app.sql();
    let tables = COUNTED_TABLES.map(|table| format!("select '{table}', count(*) from {table}")).join(" union all ");
    let query = format!(
        "select json_object_agg(action, count)::text from (select action, count(*) from audit
            where action not in ('read_across_users', 'recall') group by action union all {tables}) counts
        having not exists (select from tenants where status = 'erasing')
            and not exists (select from jobs where status in ('queued', 'running'))"
    );
    stub::serve(move |_, _| (200, "application/json", eventually("background work ends", || sql.run(&query).pop())))
}

/// Gives each of the review queue's buttons a card. Returns a claim that is on none.
fn fill_review_queue(owner: &Agent, alice: &Agent, bob: &Agent) -> Value {
    alice.store_with("The billing port is 8080.", org_visible());
    bob.store_with("The billing port is 9090.", org_visible());
    for doubt in ["Redis is probably the cause of the slow mornings.", "Maybe the Catalog API drops requests."] {
        alice.store_with(doubt, org_visible());
    }
    eventually("the queue fills", || owner.get("/v1/review-queue").ok().get(2).cloned());
    let stored = alice.post("/v1/memory/store", json!({ "content": "Dana owns payroll.", "visibility": "org" })).ok();
    stored["claims"][0]["claim_id"].clone()
}

/// Registers an OAuth client, and returns the path of its consent page.
fn consent_page(app: &App, callback: &str) -> String {
    let metadata = json!({ "client_name": "Chat", "redirect_uris": [callback] });
    let client = send(app.request(Method::POST, "/oauth/register").json(&metadata)).ok();
    let params = json!({
        "response_type": "code", "client_id": client["client_id"], "redirect_uri": callback,
        "code_challenge": "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM", "code_challenge_method": "S256",
    });
    format!("authorize?{}", serde_urlencoded::to_string(params).unwrap())
}

#[test]
fn every_form_runs_once_however_often_it_is_sent() {
    let llm = stub::serve(|_, _| (503, "text/plain", String::new()));
    let here = Instance::start(&[("CG_LLM_BASE_URL", &llm), ("CG_LLM_MODEL", "stub")]);
    let peer = Instance::start(&[]);
    let app = &here.app;
    let alice = &here.alice;
    let bob = app.agent("bob", "acme");
    app.person("viewer", "acme");
    let everything = json!({ "scopes": ["read", "write", "publish", "review", "manage"], "makes_keys": true });
    let owner = app.person("owner", "acme").with_key(everything);

    owner.post("/v1/watch", json!({ "query": "payroll" })).ok();
    let claim = fill_review_queue(&owner, alice, &bob);
    owner.store_with("A note among many.", json!({ "source_uri": "/notes/bulk.md" }));
    owner.store_with("I like tea.", json!({ "metadata": { "user_id": "ana" } }));
    import_files(&owner, &[("/docs/guide.md", "Imported by mistake.")]);
    let tool = json!({ "name": "press", "description": "Presses a button.", "inputSchema": {} });
    alice.post("/v1/import", json!({ "records": [tool], "visibility": "org" })).ok();
    let session = session_of(&owner, &[json!({ "event_type": "note", "content": "The zorblat is loose." })]);
    let runs = [(); 2].map(|()| run_at_its_last_gate(app, alice, &owner).session);
    owner.post("/v1/memory/store-async", json!({ "content": "Queued." })).ok();
    eventually("the job ends", || {
        app.sql().run("update jobs set status = 'dead_lettered' where status = 'succeeded' returning 1").pop()
    });

    // Any page that loads will do as the app's.
    let callback = format!("{}/console/usage", here.url);
    let setup = json!({
        "consent": consent_page(app, &callback), "callback": callback,
        "memory": owner.store("The oven is on."), "claim": claim, "session": session.rsplit('/').next(), "runs": runs,
        "owner": owner.id, "bob": bob.id, "key": alice.key, "password": PASSWORD, "counts": serve_counts(app),
        "peer": { "url": peer.url, "fingerprint": peer.status()["fingerprint"] },
    });
    let link = send(owner.request(Method::POST, "/v1/console/link").header("X-Admin-Key", ADMIN_KEY)).ok();
    let link = format!("{}/console/enter?code={}", here.url, link["code"].as_str().unwrap());
    in_browser(&["everyForm", &link, TEMPLATES, &setup.to_string()]);
}
