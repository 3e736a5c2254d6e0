//! The Valkey and the Meilisearch that a load run's nodes share.

use std::{
    net::{SocketAddr, TcpListener, TcpStream},
    path::Path,
};

use anyhow::Result;
use rustix::process::Signal;
use tempfile::TempDir;

use crate::{
    process::Process,
    servers::{meilisearch, valkey},
    service::Service,
    wait,
};

pub struct Stack {
    addresses: [SocketAddr; 2],
    _running: Vec<Process>,
    _scratch: TempDir,
}

impl Stack {
    pub fn start() -> Result<Self> {
        let scratch = tempfile::tempdir()?;
        let mut running = Vec::new();
        let free = || TcpListener::bind("127.0.0.1:0")?.local_addr();
        let addresses @ [of_valkey, of_meilisearch] = [free()?, free()?];
        for mut command in
            [valkey(Path::new("valkey-server"), of_valkey)?, meilisearch(Path::new("meilisearch"), of_meilisearch)?]
        {
            command.current_dir(scratch.path());
            running.push(Process::start(command, &scratch.path().join("log"), Signal::KILL)?);
        }
        wait::until("both listen", || Ok(addresses.iter().all(|it| TcpStream::connect(it).is_ok())))?;
        Ok(Self { addresses, _running: running, _scratch: scratch })
    }

    /// The first node runs the Postgres of both.
    pub fn node(&self, first: Option<&Service>) -> Result<Service> {
        let [valkey, meilisearch] = self.addresses;
        let database = first.map(Service::database_url).unwrap_or_default();
        Service::hosted_with(&[
            ("CG_REDIS_URL", &format!("redis://{valkey}")),
            ("CG_MEILI_URL", &format!("http://{meilisearch}")),
            ("CG_DATABASE_URL", &database),
            ("CG_SECRET_KEY", "the-secret-key-that-the-nodes-of-a-benchmark-share"),
            ("CG_DRAIN_SECONDS", "0"),
        ])
    }
}
