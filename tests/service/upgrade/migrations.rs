//! Migrations of rows that earlier schemas allowed. The database's owner is subject to row policies.

use serde_json::json;

use crate::support::{Agent, App, Sql, each};

/// The last schema of 0.5.0.
const RELEASED: usize = 12;

/// A service on a database that `script` has filled at the schema `version`. It has the agent Alice of `acme`.
fn upgraded(host: &App, version: usize, script: &str) -> App {
    host.sql().run("create role plain login");
    host.sql().run("create database earlier owner plain");
    let url = format!("{} user=plain dbname=earlier", host.database_url().split(' ').next().unwrap());
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let (mut client, connection) = runtime.block_on(tokio_postgres::connect(&url, tokio_postgres::NoTls)).unwrap();
    runtime.spawn(connection);
    runtime.block_on(cg_sql::migrate(&mut client, version)).unwrap();
    Sql::connect(&url).run(&format!(
        "set cg.org = 'acme'; insert into tenants (org_id, created_at) values ('acme', now());
        insert into agents (org_id, agent_id, name, capabilities, erc8004_address, default_visibility, default_access_list,
            default_price, sponsor, created_at, updated_at)
        values ('acme', gen_random_uuid(), 'alice', '{{}}', '', 'private', '{{}}', 0, 'admin', now(), now());
        {script}"
    ));
    App::with(&[("CG_DATABASE_URL", &url)])
}

/// A memory of Alice's, whose id ends in `number`.
fn memory(number: u8, content: &str, changes: &str) -> String {
    let id = format!("'{number:032}'");
    format!(
        "insert into memories (memory_id, org_id, agent_id, author_name, content, scope, source_uri, notes, visibility,
            access_list, price, crosses_orgs, occurred_at, created_at, updated_at)
        select {id}, org_id, agent_id, name, '{content}', '', '', '{{}}', 'org', '{{}}', 0, false, now(), now(), now() from agents;
        insert into claims (memory_id, org_id, position, claim_id, statement, context, confidence, entities, occurred_at)
        values ({id}, 'acme', 0, gen_random_uuid(), '{content}', '', 1, '[]', now());
        update memories set {changes} where memory_id = {id};"
    )
}

fn everything(agent: &Agent) -> Vec<String> {
    each(&agent.get("/v1/memories?include_inactive=true").ok(), "/content")
}

#[test]
fn a_database_from_before_key_scopes_is_upgraded() {
    let host = App::hosted();
    let key = "insert into api_keys (digest, org_id, agent_id, created_at, powers)
        select sha256('cgk_old'), org_id, agent_id, now(), '{publish}' from agents";
    let app = upgraded(&host, 4, key);
    let alice = Agent { user: None, url: app.url.clone(), id: String::new(), key: "cgk_old".into() };
    assert_eq!(alice.get("/v1/keys").ok()[0]["scopes"], json!(["read", "write", "publish", "review"]));
    assert_eq!(alice.get("/v1/org").ok()["holdings"]["agents"], 1);
}

#[test]
fn earlier_versions_become_private_to_their_author() {
    let replaces = |number: u8| format!("replaces = '{number:032}'");
    let script = [
        memory(1, "Edited away.", "curation_status = 'archived'"),
        memory(2, "Restored beside its correction.", &replaces(1)),
        memory(3, "Current.", &replaces(2)),
        memory(4, "Its correction was deleted.", "curation_status = 'archived', curation_reason = 'replaced by mem_9'"),
        memory(5, "Merely archived.", "curation_status = 'archived'"),
        memory(6, "Derived from what was edited away.", "curation_status = 'hidden'"),
        format!(
            "insert into links values ('acme', gen_random_uuid(), '{:032}', null, 'derived_from', '{:032}', null, 1, null, now())",
            6, 1
        ),
    ];
    let host = App::hosted();
    let app = upgraded(&host, RELEASED, &script.concat());
    assert_eq!(everything(&app.agent("bob", "acme")), ["Merely archived.", "Current."]);
}

#[test]
fn a_grant_to_a_missing_org_is_closed_to_one_founded_later() {
    let script = memory(
        1,
        "The safe is behind the map.",
        "visibility = 'shared', access_list = '{bob,acme}', crosses_orgs = true",
    );
    let host = App::hosted();
    let app = upgraded(&host, RELEASED, &script);
    assert_eq!(everything(&app.agent("stranger", "bob")), [""; 0]);
    assert_eq!(everything(&app.agent("teammate", "acme")).len(), 1);
}

#[test]
fn a_grant_is_closed_to_an_org_that_was_founded_after_it() {
    let founding = |days: i8| {
        format!(
            "set cg.org = 'org{days}'; insert into tenants (org_id, created_at) values ('org{days}', now() + '{days} days');"
        )
    };
    let shared =
        memory(1, "The safe is here.", "visibility = 'shared', access_list = '{org-1,org1}', crosses_orgs = true");
    let host = App::hosted();
    let app = upgraded(&host, RELEASED, &[shared, founding(-1), founding(1)].concat());
    assert_eq!(["org-1", "org1"].map(|org| everything(&app.agent("reader", org)).len()), [1, 0]);
}
