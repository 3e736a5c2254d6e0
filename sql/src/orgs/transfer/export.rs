//! Streams a consistent snapshot of an org, one row at a time.

use std::{collections::BTreeMap, pin::pin};

use cg_domain::{Result, core::principal::Principal};
use futures_util::TryStreamExt;
use tokio_postgres::{
    Client,
    types::{ToSql, Type},
};

use super::{Form, SETTINGS, form};
use crate::{
    DatabaseConfig,
    db::{
        catalog::{Records, TABLES, Table},
        failure::from_postgres,
        row::Row,
    },
};

pub struct Snapshot {
    client: Client,
    reader: Principal,
}

impl Snapshot {
    pub async fn take(database: &DatabaseConfig, reader: &Principal) -> Result<Self> {
        let client = database.alone(reader).await?;
        let begin = format!("begin isolation level repeatable read, read only; {SETTINGS}");
        client.batch_execute(&begin).await.map_err(|error| from_postgres(&error))?;
        Ok(Self { client, reader: reader.clone() })
    }

    /// The public keys that the org's checkpoints may be signed with, in hex.
    pub async fn signing_keys(&self) -> Result<BTreeMap<String, String>> {
        let sql = "select key_id, encode(public_key, 'hex') as hex from signing_keys where purpose = 'checkpoints'
            union all select key_id, encode(public_key, 'hex') from imported_signing_keys where org_id = acting_org()";
        let rows = self.client.query(sql, &[]).await.map_err(|error| from_postgres(&error))?;
        rows.into_iter().map(Row).map(|row| Ok((row.get("key_id")?, row.get("hex")?))).collect()
    }

    /// Passes each record's type and JSON to `write`, which applies backpressure to Postgres.
    /// If the reader acts for a user, they are that user's records alone.
    pub async fn read(&self, is_partial: bool, mut write: impl AsyncFnMut(&str, &str) -> Result<()>) -> Result<()> {
        for (table, records) in TABLES.iter().filter_map(|table| Some((table, table.records()?))) {
            let rows = if self.reader.users.id().is_some() {
                table.rows_of_user(is_partial)
            } else {
                Some(table.rows(is_partial))
            };
            let Some(sql) = rows.map(|rows| select(table, records, &rows, is_partial)) else { continue };
            let user = self.reader.users.stored();
            let params: [(&(dyn ToSql + Sync), _); 2] = [(&self.reader.agent.0, Type::UUID), (&user, Type::TEXT)];
            let rows = self.client.query_typed_raw(&sql, params).await;
            let mut rows = pin!(rows.map_err(|error| from_postgres(&error))?);
            while let Some(row) = rows.try_next().await.map_err(|error| from_postgres(&error))? {
                write(records.kind, Row(row).get("json")?).await?;
            }
        }
        Ok(())
    }
}

fn select(table: &Table, records: &Records, rows: &str, is_partial: bool) -> String {
    let field = |column| match form(table.name, column) {
        Form::Id(prefix) => format!("'{column}', '{prefix}' || replace(r.{column}::text, '-', '')"),
        Form::Text => format!("'{column}', convert_from(r.{column}, 'UTF8')"),
        Form::Digits => format!("'{column}', r.{column}::text"),
        Form::DigitsList => format!("'{column}', r.{column}::text[]"),
        Form::Time | Form::Plain => format!("'{column}', r.{column}"),
    };
    let fields = records.exported().map(field).collect::<Vec<_>>().join(", ");
    let mask = records.mask.filter(|_| is_partial);
    let mask = mask
        .map(|(when, fields)| format!(" || case when {when} then '{fields}'::jsonb else '{{}}' end"))
        .unwrap_or_default();
    format!("select (jsonb_build_object({fields}){mask})::text as json from ({rows}) r")
}
