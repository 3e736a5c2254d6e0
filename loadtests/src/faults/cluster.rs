//! Two hosted nodes with their Postgres, Valkey and Meilisearch, each behind a relay.

use std::{
    collections::BTreeMap,
    fs::{self, Permissions},
    net::{SocketAddr, TcpListener, TcpStream},
    os::unix::{
        fs::{DirBuilderExt, PermissionsExt},
        process::CommandExt,
    },
    path::{Path, PathBuf},
    process::Command,
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use reqwest::Method;
use rustix::process::{Signal, geteuid};
use serde_json::Value;
use tempfile::TempDir;

use super::{Options, disk::Disk, relay::Relay};
use crate::{
    process::Process,
    servers::{bare, installed_postgres, meilisearch, valkey},
    service::{ADMIN_KEY, Caller, query},
    wait,
};

pub const NODES: usize = 2;
/// Below the ephemeral range, so that no other program is given the port of a server that is down.
const PORTS: std::ops::Range<u16> = 20_000..30_000;
/// The user that Postgres runs as when this program is root, since Postgres refuses to run as root.
const NOBODY: u32 = 65_534;
const PROBE_TIMEOUT: Duration = Duration::from_secs(5);

/// In the order in which they start.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Postgres,
    /// Started only for the failover.
    Standby,
    Valkey,
    Meilisearch,
    Node(usize),
}

impl Part {
    fn name(self) -> String {
        format!("{self:?}").to_lowercase().replace('(', "-").replace(')', "")
    }
}

pub struct Server {
    pub process: Process,
    pub relay: Relay,
    /// The server's direct address, bypassing the relay.
    address: SocketAddr,
}

/// The fields are dropped in the order that cleaning up needs.
pub struct Cluster {
    servers: BTreeMap<Part, Server>,
    /// The relay that the nodes know as their second host, and the address behind it, until the standby starts.
    standby: Option<(Relay, SocketAddr)>,
    pub disk: Disk,
    scratch: TempDir,
    postgres_bin: PathBuf,
    cg: PathBuf,
}

impl Cluster {
    pub fn start(options: &Options) -> Result<Self> {
        let scratch =
            tempfile::Builder::new().prefix("cg-faults-").permissions(Permissions::from_mode(0o711)).tempdir()?;
        let cg = options.cg.clone().unwrap_or(std::env::current_exe()?.with_file_name("cg"));
        let first = PORTS.start + (std::process::id() % 1_000) as u16 * 8;
        let mut free =
            (first..PORTS.end).filter_map(|port| TcpListener::bind(("127.0.0.1", port)).ok()?.local_addr().ok());
        let standby = free.next().context("no free port")?;
        let mut cluster = Self {
            servers: BTreeMap::new(),
            standby: Some((Relay::to(standby)?, standby)),
            disk: Disk::mount(scratch.path())?,
            scratch,
            postgres_bin: options.postgres_bin.clone().map_or_else(installed_postgres, Ok)?,
            cg,
        };
        for part in [Part::Postgres, Part::Valkey, Part::Meilisearch].into_iter().chain((0..NODES).map(Part::Node)) {
            let address = free.next().context("no free port")?;
            let folder = cluster.scratch.path().join(part.name());
            fs::create_dir(&folder)?;
            let (mut command, last_signal) = match part {
                Part::Postgres | Part::Standby => (cluster.primary(address)?, Signal::QUIT),
                Part::Valkey => (valkey(&options.valkey, address)?, Signal::KILL),
                Part::Meilisearch => (meilisearch(&options.meilisearch, address)?, Signal::KILL),
                Part::Node(number) => (cluster.node(number, address, &folder)?, Signal::KILL),
            };
            command.current_dir(folder);
            let process = Process::start(command, &cluster.log(part), last_signal)?;
            cluster.servers.insert(part, Server { process, relay: Relay::to(address)?, address });
            cluster.bring_up(part).with_context(|| cluster.last_words(part))?;
        }
        Ok(cluster)
    }

    fn primary(&self, address: SocketAddr) -> Result<Command> {
        // With small segments, a full disk soon stops the write-ahead log too.
        let options = ["--encoding=UTF8", "--locale=C", "--auth=trust", "--username=contextgraph", "--wal-segsize=1"];
        self.postgres(&self.disk.path.join("data"), address, "initdb", &options)
    }

    /// Makes the data directory with the program `maker`, and returns the command of its server.
    fn postgres(&self, data: &Path, address: SocketAddr, maker: &str, options: &[&str]) -> Result<Command> {
        fs::DirBuilder::new().mode(0o700).create(data)?;
        let mut make = bare(&self.postgres_bin.join(maker))?;
        let mut postgres = bare(&self.postgres_bin.join("postgres"))?;
        if geteuid().is_root() {
            std::os::unix::fs::chown(data, Some(NOBODY), Some(NOBODY))?;
            make.uid(NOBODY).gid(NOBODY);
            postgres.uid(NOBODY).gid(NOBODY);
        }
        make.args(options).arg("-D").arg(data).current_dir("/");
        let output = make.output().with_context(|| format!("cannot run {maker}"))?;
        ensure!(output.status.success(), "{maker} failed: {}", String::from_utf8_lossy(&output.stderr));
        postgres.arg("-D").arg(data).args(["-h", "127.0.0.1", "-k", "", "-p", &address.port().to_string()]);
        Ok(postgres)
    }

    /// Copies the primary, and returns once every commit waits for the copy.
    pub fn add_synchronous_standby(&mut self) -> Result<()> {
        let (relay, address) = self.standby.take().context("there is a standby already")?;
        let primary = database_url(self.server(Part::Postgres)?.address);
        let options =
            ["--dbname", &primary, "--checkpoint=fast", "--write-recovery-conf", "--create-slot", "--slot=standby"];
        let mut command = self.postgres(&self.file("standby"), address, "pg_basebackup", &options)?;
        command.current_dir("/");
        let process = Process::start(command, &self.log(Part::Standby), Signal::QUIT)?;
        self.servers.insert(Part::Standby, Server { process, relay, address });
        self.bring_up(Part::Standby).with_context(|| self.last_words(Part::Standby))?;
        self.sql("alter system set synchronous_standby_names = '*'")?;
        self.sql("select pg_reload_conf()::text")?;
        let in_step = "select sync_state from pg_stat_replication where state = 'streaming'";
        wait::until("the standby is synchronous", || Ok(self.sql(in_step)? == ["sync"]))
    }

    /// Kills the primary for good. From then on, `Part::Postgres` is the promoted standby.
    pub fn fail_over(&mut self) -> Result<()> {
        self.process(Part::Postgres)?.kill()?;
        let standby = self.servers.remove(&Part::Standby).context("there is no standby")?;
        self.servers.insert(Part::Postgres, standby);
        ensure!(self.sql("select pg_promote()::text")? == ["true"], "the standby was not promoted");
        Ok(())
    }

    /// Node 0 answers from its memory indexes, and the others through Meilisearch.
    fn node(&self, number: usize, address: SocketAddr, folder: &Path) -> Result<Command> {
        let relay = |part| self.server(part).map(|server| server.relay.address);
        let (standby, _) = self.standby.as_ref().context("nodes start before the standby")?;
        let mut command = self.cg()?;
        command.arg("serve").env("HOME", folder).env("CG_DATA_DIR", folder.join("data")).envs([
            ("CG_HOST", "127.0.0.1"),
            ("CG_PORT", &address.port().to_string()),
            ("CG_ADMIN_KEY", ADMIN_KEY),
            ("CG_DATABASE_URL", &database_url(format!("{},{}", relay(Part::Postgres)?, standby.address))),
            ("CG_REDIS_URL", &format!("redis://{}", relay(Part::Valkey)?)),
            ("CG_MEILI_URL", &format!("http://{}", relay(Part::Meilisearch)?)),
            ("CG_EMBEDDING_MODEL", "none"),
            ("CG_RATE_LIMIT_PER_MINUTE", "1000000000"),
            ("CG_VIEW_MEMORY_MB", if number == 0 { "512" } else { "0" }),
        ]);
        Ok(command)
    }

    pub fn cg(&self) -> Result<Command> {
        bare(&self.cg)
    }

    pub fn server(&self, part: Part) -> Result<&Server> {
        self.servers.get(&part).context("no such server")
    }

    pub fn process(&mut self, part: Part) -> Result<&mut Process> {
        Ok(&mut self.servers.get_mut(&part).context("no such server")?.process)
    }

    /// Restarts the server until it answers, as a supervisor would.
    pub fn bring_up(&mut self, part: Part) -> Result<()> {
        wait::until(&format!("{} answers", part.name()), || {
            self.process(part)?.start_if_ended()?;
            Ok(match part {
                Part::Postgres | Part::Standby => query(&database_url(self.server(part)?.address), "select").is_ok(),
                Part::Valkey => TcpStream::connect(self.server(part)?.address).is_ok(),
                Part::Meilisearch | Part::Node(_) => self.get(part, "/health").is_ok(),
            })
        })
    }

    pub fn node_urls(&self) -> Vec<String> {
        let nodes = self.servers.iter().filter(|(part, _)| matches!(part, Part::Node(_)));
        nodes.map(|(_, server)| format!("http://{}", server.relay.address)).collect()
    }

    pub fn get(&self, part: Part, path: &str) -> Result<Value> {
        let caller = Caller::new(format!("http://{}", self.server(part)?.address), ADMIN_KEY.into())?;
        Ok(caller.request(Method::GET, path).timeout(PROBE_TIMEOUT).send()?.error_for_status()?.json()?)
    }

    /// Each row's first column, which must be text. No row policy applies.
    pub fn sql(&self, sql: &str) -> Result<Vec<String>> {
        let rows = query(&database_url(self.server(Part::Postgres)?.address), sql)?;
        rows.iter().map(|row| Ok(row.try_get(0)?)).collect()
    }

    /// Expires the leases at once, instead of waiting 30 seconds for another node to take over a running job.
    pub fn end_job_leases(&self) -> Result<()> {
        let running = "select job_id from jobs where status = 'running' for update skip locked";
        self.sql(&format!("update jobs set next_run_at = now() where job_id in ({running})")).map(drop)
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    fn log(&self, part: Part) -> PathBuf {
        self.file(&format!("{}.log", part.name()))
    }

    pub fn times_logged(&self, part: Part, text: &str) -> Result<usize> {
        Ok(String::from_utf8_lossy(&fs::read(self.log(part))?).matches(text).count())
    }

    pub fn last_words(&self, part: Part) -> String {
        let log = fs::read_to_string(self.log(part)).unwrap_or_default();
        format!("the log of {} ends with: {}", part.name(), log.lines().last().unwrap_or_default())
    }

    pub fn keep_logs(&mut self) -> &Path {
        self.scratch.disable_cleanup(true);
        self.scratch.path()
    }
}

fn database_url(address: impl std::fmt::Display) -> String {
    format!("postgres://contextgraph@{address}/postgres")
}
