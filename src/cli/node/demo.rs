//! `cg demo`.

use std::{
    fs::Permissions,
    os::unix::fs::PermissionsExt,
    process::{Child, Command, Stdio},
    thread::sleep,
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use tokio::signal::unix::{SignalKind, signal};

use super::demo_data;
use crate::{
    cli::{
        identity::console::Console,
        output::{Output, note},
    },
    client::Client,
    local::{daemon, data_dir::DataDir, files},
};

/// The only `CG_` variables that the demo inherits. None of them points at the user's data.
const DEMO_SETTINGS: &[&str] =
    &["CG_POSTGRES_BIN", "CG_POSTGRES_DOWNLOAD_URL", "CG_MODEL_CACHE_DIR", "CG_MODEL_HUB_URL"];

pub fn run(console: &Console, out: Output) -> Result<()> {
    // Catch signals before starting, so that Ctrl-C always stops the service and deletes its folder.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let listen = |kind| runtime.block_on(async { signal(kind) });
    let mut interrupt = listen(SignalKind::interrupt())?;
    let mut terminate = listen(SignalKind::terminate())?;
    let mut hangup = listen(SignalKind::hangup())?;
    let demo = Demo::start()?;
    let owner = demo.dir.owner()?.context("the demo has no owner")?;
    let client = Client::new(&demo.dir.running()?.context("the demo has stopped")?.url, Some(owner.api_key))?
        .with_admin_key(owner.admin_key);
    demo_data::fill(&client)?;
    console.open(&client, out)?;
    note("This is a throwaway instance with sample data. Ctrl-C ends it, and deletes it.");
    runtime.block_on(async {
        tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {}, _ = hangup.recv() => {} }
    });
    Ok(())
}

/// A local service in a temporary folder. Dropping it stops the service and deletes the folder.
struct Demo {
    dir: DataDir,
    server: Child,
    _folder: tempfile::TempDir,
}

impl Demo {
    fn start() -> Result<Self> {
        // Under root, Postgres runs as another user, who must be able to pass through.
        let folder =
            tempfile::Builder::new().prefix("cg-demo-").permissions(Permissions::from_mode(0o711)).tempdir()?;
        let dir = DataDir::new(&folder.path().join("data"));
        let log = folder.path().join("log");
        let mut serve = Command::new(std::env::current_exe()?);
        for (name, value) in std::env::vars_os() {
            let is_off = name == "CG_EMBEDDING_MODEL" && value == "none";
            let name = name.to_string_lossy();
            if name.to_ascii_uppercase().starts_with("CG_") && !DEMO_SETTINGS.contains(&&*name) && !is_off {
                serve.env_remove(&*name);
            }
        }
        serve.arg("serve").env("CG_DATA_DIR", dir.path()).env("CG_PORT", "0");
        let server = serve.stdin(Stdio::null()).stdout(Stdio::null()).stderr(files::open_private(&log)?).spawn()?;
        let mut demo = Self { dir, server, _folder: folder };
        while demo.dir.running()?.is_none() {
            let complaint = || files::last_error_line(&std::fs::read_to_string(&log).unwrap_or_default()).to_owned();
            ensure!(demo.server.try_wait()?.is_none(), "the demo did not start: {}", complaint());
            sleep(Duration::from_millis(50));
        }
        Ok(demo)
    }
}

impl Drop for Demo {
    fn drop(&mut self) {
        let _it_may_have_had_the_signal_too = daemon::stop(&self.dir).map(|_| self.server.wait());
    }
}
