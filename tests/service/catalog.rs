//! The list of tables, against the schema that the migrations make.

use std::collections::BTreeSet;

use cg_sql::catalog::{Erasure, Isolation, TABLES};

use crate::support::App;

#[test]
fn every_table_and_column_says_how_it_is_isolated_exported_and_erased() {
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
