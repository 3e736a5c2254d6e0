//! A look into the service's database.

use tokio::runtime::{Builder, Runtime};
use tokio_postgres::{Client, NoTls, SimpleQueryMessage};

pub struct Sql {
    client: Client,
    runtime: Runtime,
}

impl Sql {
    pub fn connect(url: &str) -> Self {
        let runtime = Builder::new_current_thread().enable_all().build().unwrap();
        let (client, connection) = runtime.block_on(tokio_postgres::connect(url, NoTls)).unwrap();
        runtime.spawn(connection);
        Self { client, runtime }
    }

    /// The first column of each row.
    pub fn try_run(&self, sql: &str) -> Result<Vec<String>, String> {
        let messages = self.runtime.block_on(self.client.simple_query(sql)).map_err(|error| format!("{error:?}"))?;
        let first = |message| match message {
            SimpleQueryMessage::Row(row) => Some(row.try_get(0).unwrap_or_default().unwrap_or_default().to_owned()),
            _ => None,
        };
        Ok(messages.into_iter().filter_map(first).collect())
    }

    #[track_caller]
    pub fn run(&self, sql: &str) -> Vec<String> {
        self.try_run(sql).unwrap()
    }

    pub fn tables(&self) -> Vec<String> {
        self.run("select tablename from pg_tables where schemaname = 'public' order by 1")
    }

    /// The tables that hold `text` anywhere, in any letter case, as text or as bytes.
    pub fn tables_holding(&self, text: &str) -> Vec<String> {
        let holds = |table: &String| {
            let as_bytes = hex::encode(text);
            !self
                .run(&format!("select 1 from {table} t where t::text ilike '%{text}%' or t::text like '%{as_bytes}%'"))
                .is_empty()
        };
        self.tables().into_iter().filter(holds).collect()
    }
}
