//! A small filesystem for Postgres's data, which can be filled without harm to the machine's own.

use std::{
    fs::{self, File},
    io::{self, ErrorKind, Read},
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Result, bail, ensure};

const SIZE_BYTES: u64 = 192 << 20;

pub struct Disk {
    pub path: PathBuf,
    is_own: bool,
}

impl Disk {
    /// Where mounting is not permitted, it is a plain folder that cannot be filled.
    pub fn mount(scratch: &Path) -> Result<Self> {
        let path = scratch.join("disk");
        fs::create_dir(&path)?;
        let size = format!("size={SIZE_BYTES}");
        let _the_device_tells = Command::new("mount").args(["-t", "tmpfs", "-o", &size, "tmpfs"]).arg(&path).output();
        let is_own = path.metadata()?.dev() != scratch.metadata()?.dev();
        if !is_own {
            println!("cannot mount a tmpfs, so the full disk is left out");
        }
        Ok(Self { path, is_own })
    }

    pub fn is_own(&self) -> bool {
        self.is_own
    }

    /// Fills all the space that is currently free.
    pub fn fill(&self) -> Result<()> {
        ensure!(self.is_own, "only a filesystem of the run's own is filled");
        let mut ballast = File::options().create(true).append(true).open(self.ballast())?;
        match io::copy(&mut io::repeat(0).take(SIZE_BYTES), &mut ballast) {
            Err(error) if error.kind() == ErrorKind::StorageFull => Ok(()),
            other => bail!("the disk did not fill: {other:?}"),
        }
    }

    pub fn free(&self) -> Result<()> {
        Ok(fs::remove_file(self.ballast())?)
    }

    fn ballast(&self) -> PathBuf {
        self.path.join("ballast")
    }
}

impl Drop for Disk {
    fn drop(&mut self) {
        if self.is_own {
            let _best_effort = Command::new("umount").arg("--lazy").arg(&self.path).status();
        }
    }
}
