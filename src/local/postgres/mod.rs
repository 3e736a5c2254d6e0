//! The private Postgres: started with the service, restarted if it dies, and stopped last.

mod binaries;
mod cluster;

use std::{
    path::{Path, PathBuf},
    sync::mpsc::{self, Receiver, RecvTimeoutError, Sender},
    thread::JoinHandle,
    time::Duration,
};

use anyhow::Result;
use cg_config::Settings;
use cluster::Cluster;

const WATCH_INTERVAL: Duration = Duration::from_millis(500);

pub struct PrivatePostgres {
    url: String,
    stop: Sender<()>,
    supervisor: Option<JoinHandle<()>>,
}

impl PrivatePostgres {
    pub fn start(settings: &Settings) -> Result<Self> {
        let cluster = Cluster::open(settings)?;
        let (started, has_started) = mpsc::channel();
        let (stop, must_stop) = mpsc::channel();
        let url = cluster.url();
        // The server ends with the thread that spawned it, so that thread must last.
        let supervisor = std::thread::spawn(move || match cluster.start() {
            Ok(server) => {
                drop(started);
                supervise(&cluster, server, &must_stop);
            }
            Err(error) => drop(started.send(error)),
        });
        match has_started.recv() {
            Ok(error) => Err(error),
            Err(_) => Ok(Self { url, stop, supervisor: Some(supervisor) }),
        }
    }

    pub fn url(&self) -> String {
        self.url.clone()
    }
}

impl Drop for PrivatePostgres {
    fn drop(&mut self) {
        if self.stop.send(()).is_ok() {
            drop(self.supervisor.take().map(JoinHandle::join));
        }
    }
}

pub fn has_data(data_dir: &Path) -> bool {
    data_dir.join("postgres/data/PG_VERSION").exists()
}

/// The folder of the programs that a new database would be made with.
pub fn programs(settings: &Settings) -> Result<PathBuf> {
    Cluster::prepare(settings)?.find_programs(settings, None)
}

/// The server must be running, here or in a service.
pub fn dump(settings: &Settings, to: &Path) -> Result<()> {
    Cluster::open(settings)?.run_client("pg_dump", &["--format=custom", "--file"], to)
}

pub fn load(settings: &Settings, dump: &Path) -> Result<()> {
    Cluster::open(settings)?.run_client("pg_restore", &["--single-transaction", "--no-owner", "--no-privileges"], dump)
}

fn supervise(cluster: &Cluster, mut server: std::process::Child, must_stop: &Receiver<()>) {
    while must_stop.recv_timeout(WATCH_INTERVAL) == Err(RecvTimeoutError::Timeout) {
        if let Ok(Some(status)) = server.try_wait() {
            tracing::warn!("Postgres ended ({status}); starting it again");
            match cluster.start() {
                Ok(restarted) => server = restarted,
                Err(error) => tracing::error!("{error:#}"),
            }
        }
    }
    cluster::stop(&mut server);
}
