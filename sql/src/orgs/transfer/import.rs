//! Adds an export's records to an org, all or none. Existing rows are left unchanged.
//!
//! The file is untrusted. Its rows get the header's org, may refer only to agents, memories and sessions earlier in the
//! file, and must parse as the service's own rows do.

use cg_domain::{
    Code, Error, Result,
    core::{ids::AgentId, principal::Principal, time::Timestamp},
    orgs::{
        Org, OrgStatus, StorageUsage,
        export::{Header, fault},
    },
};
use tokio_postgres::{Client, error::SqlState};
use tracing::subscriber::NoSubscriber;

use super::{Form, SETTINGS, form};
use crate::{
    DatabaseConfig,
    db::{
        audit,
        catalog::{Records, TABLES, Table},
        connection::Params,
        failure::from_postgres,
        jobs,
        row::Row,
        tenants,
    },
    identity::agents,
    live::{follows, notifications, watches},
    memories,
    orgs::usage,
    sessions,
};

/// The columns that must name an earlier record of the file, each with that record's type.
const REFERENCES: &[(&str, &str)] = &[
    ("agent_id", "agent"),
    ("memory_id", "memory"),
    ("session_id", "session"),
    ("watch_id", "watch"),
    ("workflow_id", "workflow"),
];
const IMPORT_LOCK: i32 = i32::from_be_bytes(*b"cg-i");

#[derive(Debug, Clone, Copy, Default)]
pub struct ImportTally {
    pub added: u64,
    /// Records that already existed with the same values.
    pub unchanged: u64,
}

pub struct OrgImport {
    client: Client,
    /// Whether the org had agents before.
    pub is_merge: bool,
    pub tally: ImportTally,
}

impl OrgImport {
    pub async fn begin(database: &DatabaseConfig, header: &Header) -> Result<Self> {
        let client = database.alone(&Principal::operator(&header.org_id)).await?;
        let mut import = Self { client, is_merge: false, tally: ImportTally::default() };
        let met =
            "create temporary table met (kind text, id uuid, line bigint, is_new boolean, primary key (kind, id))";
        import.script(&format!("begin; {SETTINGS}; {met}")).await?;
        if import
            .query("select where pg_try_advisory_xact_lock($1, hashtext(acting_org()))", &[&IMPORT_LOCK])
            .await?
            .is_empty()
        {
            return Err(Code::QueueFull.because("this org is being imported already; try again later").retry_after(30));
        }
        import
            .query("insert into tenants (org_id, created_at) values (acting_org(), now()) on conflict do nothing", &[])
            .await?;
        import.is_merge =
            !import.query("select from agents where org_id = acting_org() limit 1", &[]).await?.is_empty();
        let keys = "insert into imported_signing_keys
            select acting_org(), key, decode(value, 'hex') from jsonb_each_text($1)
            where key not in (select key_id from signing_keys) on conflict do nothing";
        let saved = import.client.execute(keys, &[&tokio_postgres::types::Json(&header.signing_keys)]).await;
        saved.map_err(|error| record_error(1, &error))?;
        Ok(import)
    }

    async fn script(&self, sql: &str) -> Result<()> {
        self.client.batch_execute(sql).await.map_err(|error| from_postgres(&error))
    }

    async fn query(&self, sql: &str, params: Params<'_>) -> Result<Vec<Row>> {
        Ok(self.client.query(sql, params).await.map_err(|error| from_postgres(&error))?.into_iter().map(Row).collect())
    }

    /// Adds records of one type, each with its line number.
    pub async fn add(&mut self, kind: &str, batch: &[(u64, String)]) -> Result<()> {
        let mut known = TABLES.iter().filter_map(|table| Some((table, table.records()?)));
        let Some((table, records)) = known.find(|(_, records)| records.kind == kind) else {
            return Err(fault(batch.first().map_or(0, |(line, _)| *line), "this type of record is unknown"));
        };
        let sql = insert(table, records);
        self.script("savepoint batch").await?;
        match self.try_add(table, &sql, batch).await {
            // Retry one record at a time, to find the faulty line.
            Err(error) if error.code == Code::InvalidExport && batch.len() > 1 => {
                self.script("rollback to batch").await?;
                for record in batch.chunks(1) {
                    self.try_add(table, &sql, record).await?;
                }
            }
            outcome => outcome?,
        }
        self.script("release batch").await
    }

    async fn try_add(&mut self, table: &Table, sql: &str, batch: &[(u64, String)]) -> Result<()> {
        let (lines, texts): (Vec<_>, Vec<_>) = batch.iter().map(|(line, text)| (*line as i64, text.as_str())).unzip();
        let first_line = batch.first().map_or(0, |(line, _)| *line);
        let rows = self.client.query(sql, &[&lines, &texts]).await.map_err(|error| record_error(first_line, &error))?;
        let mut tally = ImportTally::default();
        for row in rows.into_iter().map(Row) {
            tally.unchanged = row.get::<i64>("unchanged")? as u64;
            if row.get::<Option<&str>>("org_id")?.is_some() {
                // An unreadable row is the file's fault, so it is not logged as an internal error.
                tracing::subscriber::with_default(NoSubscriber::default(), || read_back(table.name, &row))
                    .map_err(|_| fault(first_line, "a field of this record has the wrong form"))?;
                tally.added += 1;
            }
        }
        self.tally =
            ImportTally { added: self.tally.added + tally.added, unchanged: self.tally.unchanged + tally.unchanged };
        Ok(())
    }

    pub async fn has_added(&self, agent: AgentId) -> Result<bool> {
        Ok(!self.query("select from met where kind = 'agent' and id = $1 and is_new", &[&agent.0]).await?.is_empty())
    }

    /// Validates the import as a whole, writes the log and audit entries, and commits.
    pub async fn commit(self, header: &Header, audit_id: uuid::Uuid, now: Timestamp) -> Result<()> {
        if self.tally.added == 0 {
            return Ok(());
        }
        let incomplete = "select line from met where kind = 'memory' and is_new and not (
                select coalesce(min(position) = 0 and max(position) + 1 = count(*), false) from claims where memory_id = id)
            limit 1";
        if let Some(row) = self.query(incomplete, &[]).await?.first() {
            return Err(fault(row.get::<i64>("line")? as u64, "this memory's claims are missing"));
        }
        self.check_org().await?;
        if !self.is_merge {
            let settings = "update tenants set created_at = $1, include_other_orgs = $2 where org_id = acting_org()";
            self.query(settings, &[&header.org_created_at, &header.include_other_orgs]).await?;
        }
        // An org that has a policy keeps it.
        let policy = "update tenants t
            set policy_hash = (select policy_hash from policies where org_id = t.org_id order by adopted_at desc limit 1)
            where org_id = acting_org() and not exists (select from policies where (org_id, policy_hash) = (t.org_id, t.policy_hash))";
        self.query(policy, &[]).await?;
        let entry = "insert into audit values (acting_org(), $1, $2, 'import_org', $3, null,
            jsonb_build_object('records', $4::text), false)";
        self.query(entry, &[&now, &audit_id, &uuid::Uuid::nil(), &self.tally.added.to_string()]).await?;
        self.script(LOG_AND_COMMIT).await
    }

    /// Checks the org's status and quotas. The lock is taken only now, so that writes do not wait for the upload.
    async fn check_org(&self) -> Result<()> {
        let lock = concat!(
            "select org_id, ",
            tenants::org_columns!(),
            " from tenants t where org_id = acting_org() for no key update"
        );
        let Org { status, quotas, .. } =
            tenants::org(self.query(lock, &[]).await?.first().ok_or_else(|| Error::not_found("org"))?)?;
        if status == OrgStatus::Erasing || (status == OrgStatus::Erased && self.is_merge) {
            return Err(Code::BrokenRule.because("this org is being erased; import it once that is over"));
        }
        let sums =
            self.query(concat!("select ", tenants::sums!(), " from holdings where org_id = acting_org()"), &[]).await?;
        quotas.must_cover(sums.first().map_or(Ok(StorageUsage::default()), tenants::held)?)
    }
}

/// Does what `logs::append` does, but in SQL, since the entries may not fit in memory.
const LOG_AND_COMMIT: &str = "
    create temporary view arrived as select id, line from met where kind = 'memory' and is_new;
    insert into mentions (org_id, memory_id, position, alias_key, crosses_orgs)
    select org_id, memory_id, position, entity ->> 'key', (select crosses_orgs from memories where memory_id = id)
    from arrived, lateral (select * from claims where memory_id = id offset 0) claim, jsonb_array_elements(entities) entity;
    insert into expiries select memory_id, org_id, expires_at
    from arrived, lateral (select * from memories where memory_id = id offset 0) memory where expires_at > now();
    insert into rereads select memory_id, org_id
    from arrived, lateral (select * from memories where memory_id = id offset 0) memory;
    with head as (
        update tenants set change_seq = change_seq + count, status = replace(status, 'erased', 'active'),
            last_store_seq = case count when 0 then last_store_seq else change_seq + count end
        from (select count(*) from arrived) new where org_id = acting_org() returning change_seq - count as before)
    insert into changes (org_id, seq, memory_id, kind, user_hash)
    select acting_org(), before + row_number() over (order by id), id, 'stored',
        (select user_hash(user_id) from memories where memory_id = id) from head, arrived;
    with crossing as (select id from arrived where (select crosses_orgs from memories where memory_id = id)),
    head as (
        update exchange_head set seq = seq + count from (select count(*) from crossing) new where count > 0
        returning seq - count as before)
    insert into exchange_log (seq, org_id, memory_id, kind)
    select before + row_number() over (order by id), acting_org(), id, 'stored' from head, crossing;
    call close_absent_grants();
    call confine_earlier_versions();
    commit";

/// The statement returns the rows added, or one row of nulls, each with the count of records that already existed.
fn insert(table: &Table, records: &Records) -> String {
    let name = table.name;
    let kind = records.kind;
    let joined = |parts: &mut dyn Iterator<Item = String>| parts.collect::<Vec<_>>().join(", ");
    let with =
        |alias: &str, columns: &mut dyn Iterator<Item = &str>| joined(&mut columns.map(|it| format!("{alias}{it}")));
    let own_id = REFERENCES.iter().find(|(_, of)| *of == kind).map(|(column, _)| *column);
    let converted = |column: &str| {
        // A notification, a receipt or feedback may be of another org's memory, or of one that is gone.
        let is_checked = own_id != Some(column)
            && !matches!(
                (name, column),
                ("notifications" | "ledger" | "boosts" | "feedback", "memory_id") | ("sessions", "workflow_id")
            );
        let value = match (form(name, column), REFERENCES.iter().find(|(it, _)| *it == column && is_checked)) {
            // If another session already has this tool key, that session keeps it.
            _ if column == "tool_key" => "(select j ->> 'tool_key' where not exists (select from sessions
                where tool_key = (j ->> 'tool_key')::bytea and session_id <> substr(j ->> 'session_id', 5)::uuid))"
                .into(),
            // Earlier versions have neither.
            _ if column == "user_id" => "coalesce(j ->> 'user_id', '')".into(),
            _ if column == "profile_priority" => "coalesce(j ->> 'profile_priority', '0')".into(),
            (Form::Id(_), Some((_, of))) => {
                format!("(select id from met where kind = '{of}' and id = substr(j ->> '{column}', 5)::uuid)")
            }
            (Form::Id(_), None) => format!("substr(j ->> '{column}', 5)::uuid"),
            (Form::Text, _) => format!("convert_to(j ->> '{column}', 'UTF8')"),
            (Form::Time, _) => format!("regexp_replace(j ->> '{column}', '^(?![0-9]{{4}}-)', 'not ISO: ')"),
            (Form::Digits | Form::DigitsList | Form::Plain, _) => return None,
        };
        Some(format!(", '{column}', {value}"))
    };
    let converted: String = records.exported().filter_map(converted).collect();
    let columns = with("", &mut records.exported());
    let (recomputed, expressions): (String, String) =
        records.recomputed.iter().map(|(column, value)| (format!(", {column}"), format!(", {value}"))).unzip();
    let whole_is_new = match records.part_of.and_then(|column| REFERENCES.iter().find(|(it, _)| *it == column)) {
        Some((column, of)) => {
            format!("coalesce((select is_new from met where kind = '{of}' and id = g.{column}), true)")
        }
        None => "true".into(),
    };
    let key = |alias: &str| with(alias, &mut records.key.split_whitespace());
    let conflict = if name == "api_keys" { key("") } else { format!("org_id, {}", key("")) };
    let noted = own_id.map_or_else(String::new, |id| {
        format!(
            ", noted as (insert into met select '{kind}', {id}, line, {id} in (select {id} from added) from given
            on conflict do nothing)"
        )
    });
    format!(
        "with given as materialized (
            select line, r.* from unnest($1::bigint[], $2::text[]::jsonb[]) as input (line, j),
                jsonb_populate_record(null::{name}, j || jsonb_build_object('org_id', acting_org(){converted})) r),
        added as (
            insert into {name} (org_id, {columns}{recomputed}) select org_id, {columns}{expressions} from given g
            where {whole_is_new} on conflict ({conflict}) do nothing returning *){noted}
        select added.*, unchanged from (
            select count(*) as unchanged from given g,
                lateral (select * from {name} where (org_id, {}) = (g.org_id, {}) offset 0) here
            where ({}) is not distinct from ({})) counted left join added on true",
        key(""),
        key("g."),
        with("g.", &mut records.exported()),
        with("here.", &mut records.exported()),
    )
}

fn read_back(table: &str, row: &Row) -> Result<()> {
    match table {
        "agents" => agents::agent(row).map(drop),
        "api_keys" => ["expires_at", "last_used_at", "created_at"]
            .iter()
            .try_for_each(|it| row.get::<Option<Timestamp>>(it).map(drop)),
        "usage" => usage::usage(row).map(drop),
        "memories" => memories::memory(row).map(drop),
        "claims" => memories::claim(row).map(drop),
        "sessions" => sessions::session(row).map(drop),
        "session_events" => row.json_bytes::<cg_domain::sessions::event::Header>("header").map(drop),
        "session_event_bodies" => row.json_bytes::<cg_domain::sessions::event::Body>("body").map(drop),
        "checkpoints" => sessions::checkpoints::checkpoint(row).map(drop),
        "publications" => row.json::<cg_domain::sessions::provenance::public::Submission>("submission").map(drop),
        "policies" => {
            let policy = cg_domain::orgs::content_policy::ContentPolicy::read(
                &row.get::<serde_json::Value>("policy")?.to_string(),
            )?;
            let is_its_own = policy.hash().0 == row.bytes("policy_hash")?;
            crate::orgs::content_policies::version(row)
                .ok()
                .filter(|_| is_its_own)
                .map(drop)
                .ok_or_else(|| Error::not_found("policy"))
        }
        "tombstones" => crate::imports::tombstones::tombstone(row).map(drop),
        "packs" => row.json::<cg_domain::recall::pack::SavedPack>("body").map(drop),
        "follows" => follows::subscription(row).map(drop),
        "watches" => watches::without_webhook(row).map(drop),
        "notifications" => notifications::notification(row).map(drop),
        "ledger" => crate::payments::ledger::entry(row).map(drop),
        "links" => crate::evolution::links::link(row).map(drop),
        "boosts" => crate::memories::boosts::boost(row).map(drop),
        "flags" => crate::trust::flags::flag(row).map(drop),
        "workflows" => crate::workflows::workflow(row).map(drop),
        "jobs" => jobs::job(row).map(drop),
        "audit" => audit::entry(row).map(drop),
        _ => Ok(()),
    }
}

/// Describes what is wrong with a record, without quoting its content.
fn record_error(line: u64, error: &tokio_postgres::Error) -> Error {
    let Some(server) = error.as_db_error() else { return from_postgres(error) };
    let problem = match *server.code() {
        SqlState::NOT_NULL_VIOLATION => {
            format!("`{}` is missing, or names nothing that came before it", server.column().unwrap_or_default())
        }
        SqlState::UNIQUE_VIOLATION => "this record has an id, key or address that another has on this instance".into(),
        SqlState::FOREIGN_KEY_VIOLATION => "this record names something that is not in the org".into(),
        // Bad data, a broken constraint, or a value past a limit of Postgres.
        ref state if ["22", "23", "54"].iter().any(|class| state.code().starts_with(class)) => {
            "a field of this record has the wrong form".into()
        }
        _ => return from_postgres(error),
    };
    fault(line, problem)
}
