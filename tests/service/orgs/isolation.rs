//! Row policies, and the catalog of tables that describes them.

use std::collections::BTreeSet;

use cg_sql::db::catalog::{Erasure, Isolation, TABLES};
use serde_json::json;

use crate::support::App;

#[test]
fn row_policies_isolate_every_tenant_table() {
    let app = App::hosted();
    let [alice, _, eve] = app.alice_bob_and_eve();
    alice.store_with("Team Secret", json!({ "visibility": "org" }));
    alice.store_with("Open Note", json!({ "visibility": "published" }));
    alice.store_with("For Eve", json!({ "visibility": "shared", "access_list": [eve.id] }));
    let sql = app.sql();
    assert_eq!(sql.run("select count(*) from exchange_log"), ["2"], "a write that stays in its org is not in it");

    sql.run("set role contextgraph_service");
    assert!(sql.run("select content from memories").is_empty());
    sql.run("set cg.org = 'rival'");
    assert_eq!(sql.run("select statement from claims"), ["Open Note"]);
    sql.run(&format!("set cg.agent = '{}'", eve.id));
    assert_eq!(sql.run("select content from memories order by 1"), ["For Eve", "Open Note"]);
    assert_eq!(sql.run("select distinct org_id from agents union select org_id from audit"), ["rival"]);
    assert!(sql.run("delete from memories returning 1").is_empty());
    assert!(sql.try_run("insert into cursors values ('acme', '', 0)").unwrap_err().contains("row-level security"));

    // The row policies also bind the service's own role.
    sql.run("reset role; create policy shut on memories as restrictive using (false)");
    assert_eq!(alice.get("/v1/memories").ok(), json!([]));
}

#[test]
fn the_table_catalog_matches_the_schema() {
    let app = App::hosted();
    let sql = app.sql();
    let listed = BTreeSet::from_iter(TABLES.iter().map(|table| table.name.to_owned()));
    assert_eq!(BTreeSet::from_iter(sql.tables()), listed, "each table needs its entry in sql/src/catalog.rs");
    for table in TABLES {
        let name = table.name;
        let mut columns = BTreeSet::from_iter(sql.run(&format!(
            "select attname from pg_attribute where attrelid = '{name}'::regclass and attnum > 0 and not attisdropped
            and attgenerated = ''"
        )));
        assert_eq!(columns.remove("org_id"), table.isolation != Isolation::Instance, "{name} and org_id");

        let isolation = sql.run(&format!(
            "select case when not (relrowsecurity and relforcerowsecurity) then 'Instance'
                when exists (select from pg_policies where tablename = relname and policyname <> 'own_org') then 'OrgAndAudience'
                when exists (select from pg_policies where tablename = relname and qual like '%system%') then 'OrgAndSystem'
                else 'Org' end from pg_class where oid = '{name}'::regclass"
        ));
        assert_eq!(isolation, [format!("{:?}", table.isolation)], "the row policies of {name}");

        if let Some(records) = table.records() {
            let classified = records.exported().chain(records.recomputed.iter().map(|(column, _)| *column));
            assert_eq!(
                columns,
                classified.map(String::from).collect(),
                "the columns of {name}; a change needs a new export version"
            );
            assert!(!matches!(table.erasure, Erasure::Kept(_)), "what is worth exporting of {name} must be erased");
        }
        if let Erasure::With(whole) = table.erasure {
            let cascades = format!(
                "select 1 from pg_constraint where conrelid = '{name}'::regclass and confrelid = '{whole}'::regclass and confdeltype = 'c'"
            );
            assert!(!sql.run(&cascades).is_empty(), "{name} does not go with {whole}");
        }
    }
}
