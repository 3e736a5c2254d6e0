//! Database connections. Each sets the org, agent and role that the row policies check.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    thread::ThreadId,
    time::Duration,
};

use cg_domain::{
    Result,
    core::{
        ids::OrgId,
        limits::PAGE_BYTES_MAX,
        paging::{Cursor, Page, PageRequest},
        principal::Principal,
    },
};
use deadpool_postgres::{Hook, HookError, Manager, Object, Pool, PoolError, Runtime};
use futures_util::{TryStreamExt, try_join};
use parking_lot::Mutex;
use tokio_postgres::{Client, error::SqlState, types::ToSql};

use super::{failure, row::Row, setup::CONNECT_TIMEOUT};
use crate::DatabaseConfig;

const POOL_CONNECTIONS_MIN: usize = 3;
const POOL_TIMEOUT: Duration = Duration::from_secs(5);
const SET_ACTOR: &str =
    "select set_config('cg.org', $1, false), set_config('cg.agent', $2, false), set_config('cg.role', $3, false)";

pub(crate) type Params<'a> = &'a [&'a (dyn ToSql + Sync)];

/// Pooled connections. A connection's I/O runs on the thread that opened it and ends with it, so give each group of
/// threads that stop together its own `Db`.
#[derive(Debug, Clone)]
pub struct Db {
    /// One pool for each thread, which saves two thread switches in every round trip.
    pools: Arc<[Pool]>,
    threads: Arc<Mutex<Vec<ThreadId>>>,
}

impl Db {
    /// Shares `connections` among the `threads` that will use them.
    pub fn new(database: &DatabaseConfig, connections: usize, threads: usize) -> anyhow::Result<Self> {
        let count = threads.min(connections / POOL_CONNECTIONS_MIN).max(1);
        let pool = |_| {
            let pool = Pool::builder(Manager::new(database.config.clone(), database.tls.clone()))
                .max_size(connections / count)
                .post_create(open(database.opening.clone()));
            pool.runtime(Runtime::Tokio1).wait_timeout(Some(POOL_TIMEOUT)).create_timeout(Some(POOL_TIMEOUT)).build()
        };
        Ok(Self { pools: (0..count).map(pool).collect::<Result<_, _>>()?, threads: Arc::default() })
    }

    fn pool(&self) -> &Pool {
        let mut threads = self.threads.lock();
        let this = std::thread::current().id();
        let number = threads.iter().position(|thread| *thread == this).unwrap_or_else(|| {
            threads.push(this);
            threads.len() - 1
        });
        self.pools.get(number % self.pools.len()).expect("the index is below the length")
    }

    /// Sees the reader's org, and what other orgs have opened to the reader.
    pub async fn reader(&self, reader: &Principal) -> Result<Conn> {
        self.acting_as([reader.org.to_string(), reader.agent.to_string(), String::new()]).await
    }

    pub async fn tenant(&self, org: &OrgId) -> Result<Conn> {
        self.acting_as([org.to_string(), String::new(), String::new()]).await
    }

    /// Sees keys, tenants and due work, and no memory.
    pub async fn system(&self) -> Result<Conn> {
        self.acting_as([String::new(), String::new(), "system".into()]).await
    }

    /// Sees the memories that cross orgs, and no others.
    pub async fn exchange(&self) -> Result<Conn> {
        self.acting_as([String::new(), String::new(), "exchange".into()]).await
    }

    pub async fn begin(&self, org: &OrgId) -> Result<TenantTx> {
        let mut conn = self.tenant(org).await?;
        conn.in_transaction = true;
        Ok(TenantTx { conn, org: org.clone() })
    }

    /// A transaction that also sees what other orgs have shared with this agent.
    pub async fn begin_as(&self, reader: &Principal) -> Result<TenantTx> {
        let mut conn = self.reader(reader).await?;
        conn.in_transaction = true;
        Ok(TenantTx { conn, org: reader.org.clone() })
    }

    /// A transaction that starts in the exchange role. `TenantTx::act_for` then switches it from org to org.
    pub async fn begin_across_orgs(&self) -> Result<TenantTx> {
        let mut conn = self.exchange().await?;
        conn.in_transaction = true;
        Ok(TenantTx { conn, org: OrgId::stored("") })
    }

    async fn acting_as(&self, actor: [String; 3]) -> Result<Conn> {
        let client = self.pool().get().await.map_err(|error| match error {
            PoolError::Backend(error) | PoolError::PostCreateHook(HookError::Backend(error)) => {
                failure::unavailable(&failure::describe(&error))
            }
            other => failure::unavailable(&other.to_string()),
        })?;
        let (opened, failed, is_to_a_standby) = Default::default();
        Ok(Conn { client: Some(client), actor, in_transaction: false, opened, failed, is_to_a_standby })
    }
}

fn open(opening: String) -> Hook {
    Hook::async_fn(move |client, _| {
        let opening = opening.clone();
        Box::pin(async move { client.batch_execute(&opening).await.map_err(HookError::Backend) })
    })
}

impl DatabaseConfig {
    /// A connection outside the pools, with `reader`'s access. Dropping it rolls back.
    pub(crate) async fn alone(&self, reader: &Principal) -> Result<Client> {
        let connecting = tokio::time::timeout(CONNECT_TIMEOUT, self.config.connect(self.tls.clone())).await;
        let connected = connecting.map_err(|_| failure::unavailable("no answer"))?;
        let (client, connection) = connected.map_err(|error| failure::unavailable(&failure::describe(&error)))?;
        tokio::spawn(connection);
        client.batch_execute(&self.opening).await.map_err(|error| failure::from_postgres(&error))?;
        let actor: Params<'_> = &[&reader.org.as_str(), &reader.agent.to_string(), &""];
        client.execute(SET_ACTOR, actor).await.map_err(|error| failure::from_postgres(&error))?;
        Ok(client)
    }
}

/// A pooled connection. Its first statement carries the actor, and `BEGIN` if it is a transaction, in one round trip.
#[derive(Debug)]
pub struct Conn {
    client: Option<Object>,
    actor: [String; 3],
    in_transaction: bool,
    opened: AtomicBool,
    failed: AtomicBool,
    /// Its server no longer takes writes, so a new connection must look for the primary.
    is_to_a_standby: AtomicBool,
}

impl Conn {
    fn client(&self) -> &Object {
        self.client.as_ref().expect("only drop takes the client")
    }

    /// Statements that are polled together share a round trip.
    pub(crate) async fn query(&self, sql: &'static str, params: Params<'_>) -> Result<Vec<Row>> {
        self.query_within(sql, params, usize::MAX).await
    }

    /// Keeps the rows that start within the first `bytes_max` bytes, and one more to show that others follow.
    async fn query_within(&self, sql: &'static str, params: Params<'_>, bytes_max: usize) -> Result<Vec<Row>> {
        let client = self.client();
        let run = async {
            // No await may come between setting `opened` and sending, or another statement could overtake `SET_ACTOR`.
            let set_actor = client.prepare_cached(SET_ACTOR).await?;
            let statement = client.prepare_cached(sql).await?;
            let query = async {
                let mut bytes = 0;
                let mut is_wanted = true;
                let keep = |row: &tokio_postgres::Row| {
                    let is_kept = std::mem::replace(&mut is_wanted, bytes < bytes_max);
                    bytes += row.raw_size_bytes();
                    std::future::ready(is_kept)
                };
                client
                    .query_raw(&statement, params.iter().copied())
                    .await?
                    .try_filter(keep)
                    .try_collect::<Vec<_>>()
                    .await
            };
            if self.opened.swap(true, Relaxed) {
                return query.await;
            }
            let [org, agent, role] = &self.actor;
            let actor: Params<'_> = &[org, agent, role];
            let begin = async { if self.in_transaction { client.batch_execute("begin").await } else { Ok(()) } };
            Ok(try_join!(client.execute(&set_actor, actor), begin, query)?.2)
        };
        let rows = run.await.map_err(|error| {
            self.failed.store(true, Relaxed);
            self.is_to_a_standby.fetch_or(error.code() == Some(&SqlState::READ_ONLY_SQL_TRANSACTION), Relaxed);
            failure::from_postgres(&error)
        })?;
        Ok(rows.into_iter().map(Row).collect())
    }

    pub(crate) async fn all<T>(
        &self,
        sql: &'static str,
        params: Params<'_>,
        read: fn(&Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.query(sql, params).await?.iter().map(read).collect()
    }

    /// A page of large rows ends early. `sql` must ask for one row more than the page's limit.
    pub(crate) async fn page<T>(
        &self,
        sql: &'static str,
        params: Params<'_>,
        page: &PageRequest,
        read: fn(&Row) -> Result<T>,
        cursor: fn(&T) -> Cursor,
    ) -> Result<Page<T>> {
        let rows = self.query_within(sql, params, PAGE_BYTES_MAX).await?;
        let mut bytes = 0;
        let fitting = rows.iter().take_while(|row| {
            let starts_within = bytes < PAGE_BYTES_MAX;
            bytes += row.0.raw_size_bytes();
            starts_within
        });
        let limit = page.limit.min(fitting.count());
        Ok(Page::cut(rows.iter().map(read).collect::<Result<_>>()?, limit, cursor))
    }

    pub(crate) async fn first<T>(
        &self,
        sql: &'static str,
        params: Params<'_>,
        read: fn(&Row) -> Result<T>,
    ) -> Result<Option<T>> {
        self.query(sql, params).await?.first().map(read).transpose()
    }

    /// Whether the statement returned a row.
    pub(crate) async fn any(&self, sql: &'static str, params: Params<'_>) -> Result<bool> {
        Ok(!self.query(sql, params).await?.is_empty())
    }

    pub(crate) async fn run(&self, sql: &'static str, params: Params<'_>) -> Result<()> {
        self.query(sql, params).await.map(drop)
    }
}

impl Drop for Conn {
    fn drop(&mut self) {
        // Closing rolls back. An open transaction must never return to the pool.
        if (self.in_transaction && *self.opened.get_mut()) || *self.is_to_a_standby.get_mut() {
            drop(self.client.take().map(Object::take));
        }
    }
}

/// One org's transaction. Queries that write take this, and those that only read take the `Conn` inside it.
#[derive(Debug)]
pub struct TenantTx {
    conn: Conn,
    org: OrgId,
}

impl TenantTx {
    pub fn org(&self) -> &OrgId {
        &self.org
    }

    pub async fn act_for(&mut self, org: &OrgId) -> Result<()> {
        if std::mem::replace(&mut self.org, org.clone()) == *org {
            return Ok(());
        }
        self.conn.run(SET_ACTOR, &[&org.as_str(), &"", &""]).await
    }

    pub async fn commit(mut self) -> Result<()> {
        // Postgres answers the commit of an aborted transaction with a rollback, which the driver takes for success.
        if *self.conn.failed.get_mut() {
            return Err(failure::internal("a statement failed before the commit"));
        }
        if *self.conn.opened.get_mut() {
            self.conn.client().batch_execute("commit").await.map_err(|error| failure::from_postgres(&error))?;
        }
        self.conn.in_transaction = false;
        Ok(())
    }
}

impl std::ops::Deref for TenantTx {
    type Target = Conn;

    fn deref(&self) -> &Conn {
        &self.conn
    }
}
