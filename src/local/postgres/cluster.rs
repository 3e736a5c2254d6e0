//! A Postgres cluster on disk: creating it, and starting its server on a Unix socket in a private folder.

use std::{
    fs,
    os::unix::{net::UnixStream, process::CommandExt},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    thread::sleep,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail, ensure};
use cg_config::Settings;
use nix::unistd::User;
use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use super::binaries;
use crate::local::files;

const SUPERUSER: &str = "contextgraph";
const SOCKET: &str = ".s.PGSQL.5432";
const SOCKET_PATH_BYTES_MAX: usize = 100;
/// Recovery after a crash can take a while.
const START_TIMEOUT: Duration = Duration::from_secs(240);
/// How long the server of a killed service may take to let go of the data.
const PREDECESSOR_TIMEOUT: Duration = Duration::from_secs(30);
const POLL: Duration = Duration::from_millis(10);

pub struct Cluster {
    home: PathBuf,
    bin: PathBuf,
    /// Whom to run as, since Postgres refuses root.
    user: Option<User>,
    /// Where the socket goes when `home` is too long a path for one, or cannot be written in a setting.
    short_socket_dir: Option<TempDir>,
    connections: usize,
}

impl Cluster {
    /// Creates the cluster if there is none.
    pub fn open(settings: &Settings) -> Result<Self> {
        let mut cluster = Self::prepare(settings)?;
        let data_major =
            files::read_text(&cluster.data().join("PG_VERSION"))?.and_then(|text| text.trim().parse().ok());
        cluster.bin = cluster.find_programs(settings, data_major)?;
        if data_major.is_none() {
            cluster.create()?;
        }
        Ok(cluster)
    }

    pub fn find_programs(&self, settings: &Settings, data_major: Option<u32>) -> Result<PathBuf> {
        binaries::find(settings, data_major, |bin| binaries::major_version(self.command(&bin.join("postgres"))))
    }

    /// Creates the cluster's folders, and chooses the user that Postgres runs as.
    pub fn prepare(settings: &Settings) -> Result<Self> {
        let named = |name| User::from_name(name).ok().flatten();
        let user = match rustix::process::geteuid().is_root() {
            true => Some(named("postgres").or_else(|| named("nobody")).context("no user to run Postgres as")?),
            false => None,
        };
        let home = settings.data_dir.join("postgres");
        files::create_private_dir(&home)?;
        let socket = home.join(SOCKET);
        let is_plain =
            socket.to_str().is_some_and(|path| path.len() <= SOCKET_PATH_BYTES_MAX && !path.contains([',', '"']));
        let short_socket_dir = (!is_plain).then(private_temp_dir).transpose()?;
        let connections = settings.database_connections + 10;
        let cluster = Self { home, bin: PathBuf::new(), user, short_socket_dir, connections };
        if let Some(user) = &cluster.user {
            for folder in [&cluster.home, cluster.socket_dir()] {
                std::os::unix::fs::chown(folder, Some(user.uid.as_raw()), Some(user.gid.as_raw()))?;
            }
            ensure!(
                cluster
                    .command(Path::new("/bin/sh"))
                    .args(["-c", "cd \"$0\""])
                    .arg(&cluster.home)
                    .output()?
                    .status
                    .success(),
                "under root, Postgres runs as {}, who cannot reach {}; set CG_DATA_DIR to a place such as /var/lib/contextgraph",
                user.name,
                settings.data_dir.display()
            );
        }
        Ok(cluster)
    }

    pub fn url(&self) -> String {
        let host = self.socket_dir().to_string_lossy().replace('\\', "\\\\").replace('\'', "\\'");
        format!("host='{host}' user={SUPERUSER} dbname=postgres")
    }

    /// Runs a client program such as `pg_dump`. It runs as this process's user, who owns `file`.
    pub fn run_client(&self, program: &str, options: &[&str], file: &Path) -> Result<()> {
        let socket_dir = self.postmaster().context("Postgres is not running")?.socket_dir;
        // A folder on `PATH` may have links to the server alone.
        let server = self.bin.join("postgres").canonicalize()?;
        let mut command = Command::new(server.with_file_name(program));
        command.env_clear().envs(std::env::vars_os().filter(|(name, _)| !is_foreign(name))).env("PGHOST", socket_dir);
        command.args(["--username", SUPERUSER, "--dbname", "postgres"]).args(options).arg(file);
        let output = command.output().with_context(|| format!("cannot run {program}"))?;
        ensure!(output.status.success(), "{}", files::last_error_line(&String::from_utf8_lossy(&output.stderr)));
        Ok(())
    }

    fn data(&self) -> PathBuf {
        self.home.join("data")
    }

    fn socket_dir(&self) -> &Path {
        self.short_socket_dir.as_ref().map_or(&self.home, TempDir::path)
    }

    fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        // Its own group, so that Ctrl-C reaches the service alone, which still has writes to commit.
        command.current_dir("/").stdin(Stdio::null()).process_group(0).env("LC_ALL", "C");
        for name in std::env::vars_os().map(|(name, _)| name).filter(is_foreign) {
            command.env_remove(name);
        }
        if let Some(user) = &self.user {
            command.uid(user.uid.as_raw()).gid(user.gid.as_raw());
        }
        end_with_this_thread(&mut command);
        command
    }

    /// Built in a temporary folder and then moved, so that an interrupted first start leaves no partial cluster.
    fn create(&self) -> Result<()> {
        tracing::info!("creating a database in {}", self.home.display());
        let draft = self.home.join("data.new");
        let _there_may_be_none = fs::remove_dir_all(&draft);
        let mut initdb = self.command(&self.bin.join("initdb"));
        initdb.args(["--encoding=UTF8", "--locale=C", "--auth=trust", "--data-checksums", "--username", SUPERUSER]);
        let output = initdb.arg("--pgdata").arg(&draft).output().context("cannot run initdb")?;
        ensure!(
            output.status.success(),
            "cannot create the database: {}",
            files::last_error_line(&String::from_utf8_lossy(&output.stderr))
        );
        fs::rename(draft, self.data())?;
        Ok(fs::File::open(&self.home)?.sync_all()?)
    }

    /// Returns once the server takes connections. On Linux it ends with the calling thread.
    pub fn start(&self) -> Result<Child> {
        let log = self.home.with_extension("log");
        let deadline = Instant::now() + PREDECESSOR_TIMEOUT;
        let _there_may_be_none = fs::rename(&log, log.with_extension("log.old"));
        loop {
            self.clear_predecessor()?;
            files::remove(&log)?;
            if let Some(server) = self.try_start(&log)? {
                return Ok(server);
            }
            let log = files::read_text(&log)?.unwrap_or_default();
            if Instant::now() > deadline || !["already exists", "still in use"].iter().any(|it| log.contains(it)) {
                bail!("Postgres did not start: {}", files::last_error_line(&log));
            }
            sleep(10 * POLL);
        }
    }

    fn try_start(&self, log: &Path) -> Result<Option<Child>> {
        let mut postgres = self.command(&self.bin.join("postgres"));
        postgres.arg("-D").arg(self.data()).arg("-k").arg(self.socket_dir());
        // Terse errors, because their details quote rows.
        for setting in [
            "listen_addresses=",
            "log_error_verbosity=terse",
            "log_checkpoints=off",
            "wal_level=minimal",
            "max_wal_senders=0",
        ] {
            postgres.args(["-c", setting]);
        }
        postgres.args(["-c", &format!("max_connections={}", self.connections.max(100))]);
        let mut server =
            postgres.stdout(Stdio::null()).stderr(files::open_private(log)?).spawn().context("cannot run postgres")?;
        let deadline = Instant::now() + START_TIMEOUT;
        while server.try_wait()?.is_none() {
            if self.postmaster().is_some_and(|it| it.pid == server.id() && it.ready) {
                return Ok(Some(server));
            }
            if Instant::now() > deadline {
                stop(&mut server);
                bail!("Postgres did not start within {} s; see {}", START_TIMEOUT.as_secs(), log.display());
            }
            sleep(POLL);
        }
        Ok(None)
    }

    /// Stops a server that a killed service left running. If no server of this data answers, the lock files are from a
    /// power loss or came with a copy, and their pid may be any process's. Postgres's check of its shared memory still
    /// keeps a second server out.
    fn clear_predecessor(&self) -> Result<()> {
        match self.postmaster().filter(|it| UnixStream::connect(it.socket_dir.join(SOCKET)).is_ok()) {
            Some(orphan) => interrupt(orphan.pid),
            None => {
                files::remove(&self.data().join("postmaster.pid"))?;
                files::remove(&self.socket_dir().join(format!("{SOCKET}.lock")))?;
            }
        }
        Ok(())
    }

    /// `None` also if the file is about another folder's server, as it is in a copy of a data directory.
    fn postmaster(&self) -> Option<Postmaster> {
        let text = fs::read_to_string(self.data().join("postmaster.pid")).ok()?;
        let line = |number: usize| text.lines().nth(number - 1).map(str::trim);
        let is_ours = Path::new(line(2)?).canonicalize().ok()? == self.data().canonicalize().ok()?;
        let postmaster =
            Postmaster { pid: line(1)?.parse().ok()?, socket_dir: line(5)?.into(), ready: line(8) == Some("ready") };
        is_ours.then_some(postmaster)
    }
}

/// Variables that would redirect Postgres's programs, or hand them our secrets.
fn is_foreign(name: &std::ffi::OsString) -> bool {
    ["PG", "CG_"].iter().any(|start| name.to_string_lossy().starts_with(start))
}

struct Postmaster {
    pid: u32,
    socket_dir: PathBuf,
    ready: bool,
}

fn private_temp_dir() -> std::io::Result<TempDir> {
    use std::os::unix::fs::PermissionsExt;
    tempfile::Builder::new().prefix("cg-").permissions(fs::Permissions::from_mode(0o700)).tempdir_in("/tmp")
}

/// SIGINT is Postgres's fast, clean shutdown.
fn interrupt(pid: u32) {
    let _it_may_have_ended = Pid::from_raw(pid as i32).map(|pid| kill_process(pid, Signal::INT));
}

pub fn stop(server: &mut Child) {
    if matches!(server.try_wait(), Ok(None)) {
        interrupt(server.id());
        let _nothing_more_to_do = server.wait();
    }
}

#[cfg(target_os = "linux")]
fn end_with_this_thread(command: &mut Command) {
    // SAFETY: `prctl` is one system call, and takes no lock.
    #[allow(unsafe_code)]
    unsafe {
        command.pre_exec(|| Ok(rustix::process::set_parent_process_death_signal(Some(Signal::INT))?));
    }
}

/// On other systems, the next start stops the orphaned server.
#[cfg(not(target_os = "linux"))]
fn end_with_this_thread(_: &mut Command) {}
