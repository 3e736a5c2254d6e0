//! Starts and stops the local service for the command line.

use std::{
    os::unix::process::CommandExt,
    process::{Child, Command, Stdio},
    thread::sleep,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail, ensure};
use cg_config::{Mode, Settings};
use rustix::process::{Pid, Signal, kill_process};

use super::{
    data_dir::{DataDir, RunningService},
    files,
};

const LOG: &str = "service.log";
/// Long enough to download Postgres.
const START_TIMEOUT: Duration = Duration::from_secs(300);
const STOP_TIMEOUT: Duration = Duration::from_secs(60);
const POLL: Duration = Duration::from_millis(10);

/// The running service, and whether this call started it. One of an older version is restarted.
pub fn ensure_running(settings: &Settings) -> Result<(RunningService, bool)> {
    let dir = DataDir::new(&settings.data_dir);
    find_or_start(settings, &dir).or_else(|error| dir.must_have_space().and(Err(error)))
}

fn find_or_start(settings: &Settings, dir: &DataDir) -> Result<(RunningService, bool)> {
    let is_current = |running: &RunningService| running.hosted || !is_older(&running.version, crate::VERSION);
    if let Some(running) = dir.running()?.filter(is_current) {
        return Ok((running, false));
    }
    // With an admin key the service would listen on every address, and mark the database as hosted for good.
    ensure!(settings.mode() == Mode::Local, "CG_ADMIN_KEY is set, so run `cg serve` yourself or set CG_SERVER_URL");
    dir.create()?;
    let turn = files::open_private(&dir.path().join("start.lock"))?;
    turn.lock()?;
    if dir.running()?.is_some_and(|running| !is_current(&running)) {
        stop(dir)?;
    }
    let deadline = Instant::now() + START_TIMEOUT;
    let mut child = None::<Child>;
    while Instant::now() < deadline {
        if let Some(running) = dir.running()? {
            return Ok((running, child.is_some()));
        }
        if let Some(child) = &mut child {
            if child.try_wait()?.is_some() && !dir.is_locked() {
                let log = files::read_text(&dir.path().join(LOG))?.unwrap_or_default();
                bail!(
                    "the local service did not start: {}",
                    files::last_error_line(&log).trim_start_matches("error: ")
                );
            }
        } else if !dir.is_locked() {
            child = Some(spawn(dir)?);
        }
        sleep(POLL);
    }
    bail!("the local service is still starting; see {}", dir.path().join(LOG).display())
}

pub(super) fn is_older(version: &str, than: &str) -> bool {
    let numbers = |version: &str| version.split('.').map_while(|part| part.parse().ok()).collect::<Vec<u32>>();
    numbers(version) < numbers(than)
}

fn spawn(dir: &DataDir) -> Result<Child> {
    let path = dir.path().join(LOG);
    let _there_may_be_none = std::fs::rename(&path, path.with_extension("log.old"));
    let mut command = Command::new(std::env::current_exe()?);
    command.arg("serve").env("CG_DATA_DIR", dir.path());
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(files::open_private(&path)?);
    // SAFETY: `setsid` is one system call, and takes no lock. A session of its own outlives the terminal.
    #[allow(unsafe_code)]
    unsafe {
        command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?));
    }
    command.spawn().context("cannot start the local service")
}

/// Whether there was a service to stop. Returns once it and its Postgres have ended.
pub fn stop(dir: &DataDir) -> Result<bool> {
    let deadline = Instant::now() + STOP_TIMEOUT;
    let was_held = dir.is_locked();
    let mut signalled = None;
    while dir.is_locked() {
        ensure!(Instant::now() < deadline, "the service did not stop within {} s", STOP_TIMEOUT.as_secs());
        match (dir.running()?.and_then(|running| Pid::from_raw(running.pid as i32)), signalled) {
            (Some(pid), None) => {
                kill_process(pid, Signal::TERM).context("cannot signal the service")?;
                signalled = Some(pid);
            }
            // Another client has already started a new one.
            (Some(pid), Some(stopped)) if pid != stopped => break,
            _ => sleep(POLL),
        }
    }
    Ok(was_held)
}
