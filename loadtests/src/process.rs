//! A server that can be paused, killed and started again, together with the processes that it has forked.

use std::{
    fs::{self, File},
    path::Path,
    process::{Child, Command, Stdio},
};

use anyhow::{Context, Result};
use rustix::process::{Pid, Signal, kill_process};

pub struct Process {
    command: Command,
    child: Child,
    /// The signal sent on drop, which must end the server at once and leave nothing behind.
    last_signal: Signal,
}

impl Process {
    pub fn start(mut command: Command, log: &Path, last_signal: Signal) -> Result<Self> {
        let log = File::options().create(true).append(true).open(log)?;
        command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log);
        let child = command.spawn().with_context(|| format!("cannot run {}", command.get_program().display()))?;
        Ok(Self { command, child, last_signal })
    }

    pub fn has_ended(&mut self) -> Result<bool> {
        Ok(self.child.try_wait()?.is_some())
    }

    pub fn start_if_ended(&mut self) -> Result<()> {
        if self.has_ended()? {
            self.child = self.command.spawn()?;
        }
        Ok(())
    }

    pub fn kill(&mut self) -> Result<()> {
        self.signal(Signal::KILL)?;
        Ok(self.child.wait().map(drop)?)
    }

    /// Each of Postgres's processes leads a group of its own, so they are found by their parent.
    pub fn signal(&mut self, signal: Signal) -> Result<()> {
        if self.has_ended()? {
            return Ok(());
        }
        // A stopped parent neither forks nor reaps, so its children's ids stay valid.
        let parent = Pid::from_child(&self.child);
        kill_process(parent, Signal::STOP)?;
        for child in children(parent)? {
            let _it_may_have_ended = kill_process(child, signal);
        }
        Ok(kill_process(parent, signal)?)
    }
}

fn children(parent: Pid) -> Result<Vec<Pid>> {
    let child = |entry: fs::DirEntry| {
        let id = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        let stat = fs::read_to_string(entry.path().join("stat")).ok()?;
        let its_parent = stat.rsplit_once(')')?.1.split_whitespace().nth(1)?.parse().ok()?;
        (Pid::from_raw(its_parent) == Some(parent)).then_some(id)
    };
    Ok(fs::read_dir("/proc")?.flatten().filter_map(child).collect())
}

impl Drop for Process {
    fn drop(&mut self) {
        let _best_effort = (self.signal(self.last_signal), self.signal(Signal::CONT), self.child.wait());
    }
}
