//! Brings a database up to date, once, however many nodes start together.

use std::{collections::HashSet, path::Path, time::Duration};

use anyhow::{Context, Result, anyhow, bail, ensure};
use refinery::{Migration, Runner};
use tokio_postgres::{
    Client, Config,
    config::{SslMode, TargetSessionAttrs},
};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::{failure::describe, tls};

const MIGRATIONS: &[(&str, &str)] = &[
    ("V1__memories", include_str!("../../migrations/V1__memories.sql")),
    ("V2__sessions", include_str!("../../migrations/V2__sessions.sql")),
    ("V3__reviews_and_watches", include_str!("../../migrations/V3__reviews_and_watches.sql")),
    ("V4__rulings_and_leases", include_str!("../../migrations/V4__rulings_and_leases.sql")),
    ("V5__hosting", include_str!("../../migrations/V5__hosting.sql")),
    ("V6__trust_and_live", include_str!("../../migrations/V6__trust_and_live.sql")),
    ("V7__federation", include_str!("../../migrations/V7__federation.sql")),
    ("V8__payments", include_str!("../../migrations/V8__payments.sql")),
    ("V9__console", include_str!("../../migrations/V9__console.sql")),
    ("V10__provenance", include_str!("../../migrations/V10__provenance.sql")),
    ("V11__evolution", include_str!("../../migrations/V11__evolution.sql")),
    ("V12__workflows", include_str!("../../migrations/V12__workflows.sql")),
    ("V13__passages", include_str!("../../migrations/V13__passages.sql")),
    ("V14__deletion", include_str!("../../migrations/V14__deletion.sql")),
    ("V15__bounds", include_str!("../../migrations/V15__bounds.sql")),
    ("V16__facts", include_str!("../../migrations/V16__facts.sql")),
    ("V17__outcomes", include_str!("../../migrations/V17__outcomes.sql")),
    ("V18__users", include_str!("../../migrations/V18__users.sql")),
    ("V19__documents", include_str!("../../migrations/V19__documents.sql")),
    ("V20__console_forms", include_str!("../../migrations/V20__console_forms.sql")),
    ("V21__oauth", include_str!("../../migrations/V21__oauth.sql")),
    ("V22__erased_users", include_str!("../../migrations/V22__erased_users.sql")),
    ("V23__unused_function", include_str!("../../migrations/V23__unused_function.sql")),
];
const SETUP_LOCK: i64 = i64::from_be_bytes(*b"cg-setup");
pub(crate) const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const POSTGRES_MAJOR_MIN: i32 = 14;

/// Every query here is written for an index. A plan cached while a table was small must not scan it once it is large.
const SESSION_SETTINGS: &str = "set statement_timeout = '30s'; set lock_timeout = '10s';
    set idle_in_transaction_session_timeout = '30s'; set jit = off; set enable_seqscan = off; set enable_bitmapscan = off;
    set enable_sort = off; set default_transaction_isolation = 'read committed';";
/// Fails unless row policies bind the connection.
const PROOF_OF_POLICIES: &str = "do $$ begin
        if not row_security_active('memories') then
            raise 'row policies do not bind the role %, so it could read every org', current_user;
        end if;
    end $$";
/// With several hosts, one that does not answer must leave time for the next.
const HOST_TIMEOUT: Duration = Duration::from_secs(2);
/// A primary that fails may never close its connections.
const SILENCE_MAX: Duration = Duration::from_secs(10);
/// A pooler may hand out its connections at random, so one try could miss that it shares them.
const POOLER_PROBES: usize = 8;

/// A superuser or a role with `BYPASSRLS` ignores row policies, so its connections act as this plain role.
const SERVICE_ROLE: &str = "contextgraph_service";

/// How to connect to a database that is ready to serve.
#[derive(Clone)]
pub struct DatabaseConfig {
    pub(crate) config: Config,
    pub(crate) tls: MakeRustlsConnect,
    /// What each connection runs first. A pooler would refuse these as start-up options, or drop them.
    pub(crate) opening: String,
}

/// Migrates the database at `url` and records `mode` in it.
pub async fn prepare(url: &str, ca_file: Option<&Path>, mode: &str) -> Result<DatabaseConfig> {
    let mut config = tls::config(url)?;
    let tls = tls::connector(&config, ca_file)?;
    let has_several_hosts = config.get_hosts().len() > 1;
    config
        .connect_timeout(if has_several_hosts { HOST_TIMEOUT } else { CONNECT_TIMEOUT })
        .application_name("contextgraph");
    config.keepalives_idle(SILENCE_MAX).tcp_user_timeout(SILENCE_MAX);
    if has_several_hosts {
        config.target_session_attrs(TargetSessionAttrs::ReadWrite);
    }
    let mut client = connect(&config, &tls).await?;
    let other = connect(&config, &tls).await?;
    refuse_transaction_pooler(&client, &other).await?;

    // If anything fails, the lock ends with this connection.
    client.execute("select pg_advisory_lock($1)", &[&SETUP_LOCK]).await?;
    check_server(&client).await?;
    migrate(&mut client, MIGRATIONS.len()).await?;
    record_mode(&client, mode).await?;
    let mut role = String::new();
    let bypasses = "select rolsuper or rolbypassrls from pg_roles where rolname = current_user";
    if client.query_one(bypasses, &[]).await?.try_get(0)? {
        create_service_role(&client).await.map_err(|error| {
            anyhow!("cannot set up a role that obeys row policies: {}; use a role with CREATEROLE, or one without BYPASSRLS", describe(&error))
        })?;
        role = format!("set role {SERVICE_ROLE};");
    }
    let opening = format!("{SESSION_SETTINGS} {role} {PROOF_OF_POLICIES}");
    other
        .batch_execute(&opening)
        .await
        .map_err(|error| anyhow!("cannot serve from this database: {}", describe(&error)))?;
    // A pooler keeps the server's connection, and with it the lock.
    client.execute("select pg_advisory_unlock($1)", &[&SETUP_LOCK]).await?;
    Ok(DatabaseConfig { config, tls, opening })
}

async fn connect(config: &Config, tls: &MakeRustlsConnect) -> Result<Client> {
    let advice = match config.get_ssl_mode() {
        SslMode::Disable => "",
        _ => {
            " (it must speak TLS with a certificate that the system or CG_TLS_CA_FILE trusts, unless the URL has `sslmode=disable`)"
        }
    };
    let connecting = tokio::time::timeout(CONNECT_TIMEOUT, config.connect(tls.clone())).await;
    let (client, connection) = connecting
        .map_err(|_| anyhow!("cannot reach the database: no answer in {} s", CONNECT_TIMEOUT.as_secs()))?
        .map_err(|error| anyhow!("cannot reach the database: {}{advice}", describe(&error)))?;
    tokio::spawn(connection);
    Ok(client)
}

/// A connection says once whom it acts for. If a pooler shared it between clients, one org's query could run as another.
async fn refuse_transaction_pooler(one: &Client, other: &Client) -> Result<()> {
    let backend = async |client: &Client| -> Result<i32> {
        let asking = client.query_typed_one("select pg_backend_pid()", &[]);
        let answer = tokio::time::timeout(CONNECT_TIMEOUT, asking).await;
        Ok(answer.context("the database's pooler has no free connection; raise its pool size")??.try_get(0)?)
    };
    let mut seen = HashSet::new();
    for _ in 0..POOLER_PROBES {
        seen.insert([backend(one).await?, backend(other).await?]);
    }
    ensure!(
        seen.len() == 1 && seen.iter().all(|[one, other]| one != other),
        "the database URL leads to a pooler in transaction mode, such as PgBouncer's or Supavisor's, which row policies \
        cannot rely on; use the database's direct address, or the pooler's session mode"
    );
    Ok(())
}

async fn check_server(client: &Client) -> Result<()> {
    let facts = "select current_setting('server_version_num')::int / 10000, current_setting('server_encoding')";
    let row = client.query_one(facts, &[]).await?;
    let major: i32 = row.try_get(0)?;
    let encoding: String = row.try_get(1)?;
    ensure!(major >= POSTGRES_MAJOR_MIN, "the database is Postgres {major}; {POSTGRES_MAJOR_MIN} or later is needed");
    ensure!(encoding == "UTF8", "the database's encoding is {encoding}; UTF8 is needed");
    Ok(())
}

/// Applies the migrations through `version`. Tests of an upgrade stop early.
pub async fn migrate(client: &mut Client, version: usize) -> Result<()> {
    let migrations = MIGRATIONS.iter().take(version).map(|(name, sql)| Migration::unapplied(name, sql));
    let mut runner = Runner::new(&migrations.collect::<Result<Vec<_>, _>>()?).set_grouped(true);
    runner.set_migration_table_name("migrations");
    match runner.run_async(client).await {
        Err(error) if matches!(error.kind(), refinery::error::Kind::MissingVersion(_)) => {
            bail!("the database was written by a newer version of ContextGraph; upgrade this one")
        }
        outcome => outcome.map(drop).context("cannot migrate the database"),
    }
}

async fn record_mode(client: &Client, mode: &str) -> Result<()> {
    let record = "insert into instance (mode) values ($1) on conflict (only_row)
        do update set mode = case when instance.mode = 'hosted' then 'hosted' else excluded.mode end returning mode";
    let recorded: String = client.query_one(record, &[&mode]).await?.try_get(0)?;
    ensure!(recorded == mode, "this database belongs to a hosted service; set CG_ADMIN_KEY to serve it");
    Ok(())
}

async fn create_service_role(client: &Client) -> Result<(), tokio_postgres::Error> {
    // Roles span databases, so a node of another database may be creating it at this moment. From Postgres 16 on, a
    // role's creator is its member but may not act as it.
    let script = format!(
        "do $$ begin
            begin create role {SERVICE_ROLE} nologin;
            exception when duplicate_object or unique_violation then null; end;
            if current_setting('server_version_num')::int < 160000 then
                if not pg_has_role('{SERVICE_ROLE}', 'member') then grant {SERVICE_ROLE} to current_user; end if;
            elsif not pg_has_role('{SERVICE_ROLE}', 'set') then
                execute format('grant {SERVICE_ROLE} to %I with set true', current_user);
            end if;
            execute format('grant usage on schema %I to {SERVICE_ROLE}', current_schema());
            execute format('grant select, insert, update, delete on all tables in schema %I to {SERVICE_ROLE}',
                current_schema());
        end $$"
    );
    client.batch_execute(&script).await
}
