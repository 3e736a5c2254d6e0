//! The data directory, which one service holds at a time.

use std::{
    fs::{self, File, Permissions, TryLockError},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    thread::sleep,
    time::Duration,
};

use anyhow::{Context, Result, bail};
use cg_domain::core::ids::AgentId;
use serde::{Deserialize, Serialize};

use super::files;

/// Postgres writes its log in files of this size.
const FREE_BYTES_MIN: u64 = 16 << 20;
const LOCK: &str = "service.lock";
const RUNNING: &str = "service.json";
const OWNER: &str = "owner.json";
const SECRET: &str = "secret.key";
const RESTORED: &str = "restored";
pub const KEY_FILES: [&str; 2] = [OWNER, SECRET];

/// `service.json`, which the service writes once it takes requests.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RunningService {
    pub pid: u32,
    pub url: String,
    pub version: String,
    pub hosted: bool,
}

/// The keys of a local service's owner.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Owner {
    pub admin_key: String,
    pub agent_id: AgentId,
    pub api_key: String,
}

#[derive(Debug, Clone)]
pub struct DataDir(PathBuf);

/// The directory's lock. The system releases it however the process ends.
pub struct DataDirLock {
    pub dir: DataDir,
    _lock: File,
}

impl DataDir {
    pub fn new(path: &Path) -> Self {
        Self(path.to_owned())
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn create(&self) -> Result<()> {
        if !rustix::process::geteuid().is_root() {
            return files::create_private_dir(&self.0);
        }
        // Under root, Postgres runs as another user, who must be able to pass through.
        fs::create_dir_all(&self.0).with_context(|| format!("cannot create {}", self.0.display()))?;
        let mode = fs::metadata(&self.0)?.permissions().mode();
        Ok(fs::set_permissions(&self.0, Permissions::from_mode(mode | 0o011))?)
    }

    /// On a full disk the service can write no log either, so this is asked beside any other cause.
    pub fn must_have_space(&self) -> Result<()> {
        let disk = self.0.ancestors().find_map(|folder| rustix::fs::statvfs(folder).ok());
        // Some network file systems report no size at all.
        let Some(free) = disk.filter(|disk| disk.f_blocks > 0).map(|disk| disk.f_bavail * disk.f_frsize) else {
            return Ok(());
        };
        anyhow::ensure!(
            free >= FREE_BYTES_MIN,
            "the disk of {} is full, with {} MB left; free some space, and the service goes on",
            self.0.display(),
            free >> 20
        );
        Ok(())
    }

    pub fn lock(self) -> Result<DataDirLock> {
        self.create()?;
        let lock = files::open_private(&self.0.join(LOCK))?;
        // A client that looks for a service holds the lock for a moment.
        for _ in 0..10 {
            match lock.try_lock() {
                Ok(()) => {
                    files::remove(&self.0.join(RUNNING))?;
                    return Ok(DataDirLock { dir: self, _lock: lock });
                }
                Err(TryLockError::WouldBlock) => sleep(Duration::from_millis(20)),
                Err(TryLockError::Error(error)) => return Err(error).context("cannot lock the data directory"),
            }
        }
        bail!("another service is using {}; end it with `cg stop`, or set CG_DATA_DIR", self.0.display())
    }

    /// Whether a service is starting, running or stopping here.
    pub fn is_locked(&self) -> bool {
        File::open(self.0.join(LOCK)).is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    /// Trusts `service.json` only while the lock is held. A killed service leaves the file behind, and its port may be
    /// another program's, which must not be sent a key.
    pub fn running(&self) -> Result<Option<RunningService>> {
        if self.is_locked() { files::read_json(&self.0.join(RUNNING)) } else { Ok(None) }
    }

    pub fn owner(&self) -> Result<Option<Owner>> {
        files::read_json(&self.0.join(OWNER))
    }

    pub fn save_owner(&self, owner: &Owner) -> Result<()> {
        files::write_json(&self.0.join(OWNER), owner)
    }

    /// Saves a replaced owner's keys in a file of their own, because nothing else can read that owner's private
    /// memories.
    pub fn set_owner_aside(&self, owner: &Owner) -> Result<PathBuf> {
        let path = self.0.join(format!("owner.{}.json", owner.agent_id));
        files::write_json(&path, owner).map(|()| path)
    }

    /// Whether the database has come from a backup since a service last started here.
    pub fn was_restored(&self) -> bool {
        self.0.join(RESTORED).exists()
    }

    pub fn mark_restored(&self, was: bool) -> Result<()> {
        let path = self.0.join(RESTORED);
        if was { files::write_private(&path, b"") } else { files::remove(&path) }
    }
}

impl DataDirLock {
    /// The secret that encrypts the signing key. `make` creates it at the first start.
    pub fn secret(&self, make: fn() -> String) -> Result<String> {
        let path = self.dir.0.join(SECRET);
        if let Some(saved) = files::read_text(&path)? {
            return Ok(saved.trim().to_owned());
        }
        let secret = make();
        files::write_private(&path, secret.as_bytes()).map(|()| secret)
    }

    pub fn announce(&self, running: &RunningService) -> Result<()> {
        files::write_json(&self.dir.0.join(RUNNING), running)
    }

    pub fn withdraw(&self) -> Result<()> {
        files::remove(&self.dir.0.join(RUNNING))
    }
}
