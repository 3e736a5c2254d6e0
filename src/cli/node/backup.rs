//! `cg backup` and `cg restore`.

use std::path::PathBuf;

use anyhow::Result;
use cg_config::Settings;
use clap::Args;
use serde_json::json;

use crate::{
    cli::output::{Output, note, say},
    client::Target,
    local::backup,
};

#[derive(Args)]
pub struct Backup {
    /// Where to write it. The default is a file named after the time, in this folder
    file: Option<PathBuf>,
}

impl Backup {
    pub fn run(self, out: Output) -> Result<()> {
        let named = || format!("contextgraph-{}.tar", chrono::Utc::now().format("%Y%m%dT%H%M%SZ")).into();
        let settings = Settings::load()?;
        let path = self.file.unwrap_or_else(named);
        backup::back_up(&settings, &path)?;
        if let Some(url) = Target::find()?.url {
            note(&format!(
                "This is the installation in {}. For an org at {url}, use `cg export`.",
                settings.data_dir.display()
            ));
        }
        if settings.secret_key.is_some() {
            note("CG_SECRET_KEY is not in the backup. Keep it too.");
        }
        out.report(&json!({ "file": path.to_string_lossy() }), || {
            say!("Backed up to {}. It holds every memory and the keys, so keep it safe.", path.display())
        })
    }
}

#[derive(Args)]
pub struct Restore {
    /// A file that `cg backup` made
    file: PathBuf,
    /// Set the present installation aside, in the data directory
    #[arg(long)]
    force: bool,
}

impl Restore {
    pub fn run(self, out: Output) -> Result<()> {
        let settings = Settings::load()?;
        let replaced = backup::restore(&settings, &self.file, self.force)?;
        if let Some(replaced) = &replaced {
            note(&format!("What was there before is in {}. Delete it when you no longer need it.", replaced.display()));
        }
        let reply = json!({ "restored": true, "replaced": replaced.unwrap_or_default().to_string_lossy() });
        out.report(&reply, || say!("Restored to {}.", settings.data_dir.display()))
    }
}
