//! Runs a context view's materializer. No other workflow command executes anything.

use std::{
    io::Read,
    os::unix::process::CommandExt,
    path::PathBuf,
    process::{Command, Stdio},
    sync::mpsc,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use cg_domain::{
    text,
    workflows::{Fault, digest, format::Resource},
};
use clap::Args;
use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::{Value, json};

use super::{folder::LoadedProvider, json_argument, output::Printer};
use crate::local::files;

const TIMEOUT: Duration = Duration::from_secs(30);
const OUTPUT_BYTES_MAX: usize = 10 << 20;
const ERROR_BYTES_MAX: usize = 1 << 20;
const PASSED_ON: [&str; 8] = ["PATH", "TMPDIR", "TMP", "TEMP", "LANG", "LC_ALL", "LC_CTYPE", "TZ"];

#[derive(Args)]
pub struct Materialize {
    id: String,
    /// Where its output is saved, under its digest
    #[arg(long, value_name = "DIR")]
    cache: PathBuf,
    #[arg(long)]
    revision: String,
    #[arg(long, value_name = "DIR")]
    workspace: Option<PathBuf>,
    #[arg(long, value_name = "JSON")]
    input: Option<String>,
}

pub fn resource<'a>(loaded: &'a LoadedProvider, id: &str) -> Result<&'a Resource, Fault> {
    loaded
        .provider
        .resources
        .values()
        .find(|it| it.id == id)
        .ok_or_else(|| Fault::new("resource-missing", format!("there is no resource {id}")))
}

/// Returns the command's standard output. Every process that it started is ended with it.
fn output_of(command: &mut Command) -> Result<Vec<u8>> {
    let mut child = command
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .process_group(0)
        .spawn()
        .context("cannot start the materializer")?;
    let (finished, streams) = mpsc::channel();
    let deadline = Instant::now() + TIMEOUT;
    let drain = |stream: Box<dyn Read + Send>, most: usize, finished: mpsc::Sender<_>| {
        std::thread::spawn(move || {
            let mut bytes = Vec::new();
            finished.send(stream.take(most as u64 + 1).read_to_end(&mut bytes).map(|_| (most, bytes)))
        })
    };
    drain(Box::new(child.stdout.take().context("it has no output")?), OUTPUT_BYTES_MAX, finished.clone());
    drain(Box::new(child.stderr.take().context("it has no output")?), ERROR_BYTES_MAX, finished);
    let group = Pid::from_child(&child);
    let late = || Fault::new("materializer-timeout", "the materializer took more than 30 seconds");
    let mut wait = || {
        let [mut output, mut errors] = [Vec::new(), Vec::new()];
        for _ in 0..2 {
            let (most, bytes) =
                streams.recv_timeout(deadline.saturating_duration_since(Instant::now())).map_err(|_| late())??;
            if bytes.len() > most {
                Err(Fault::new(
                    "materializer-output-too-large",
                    format!("the materializer wrote more than {most} bytes"),
                ))?;
            }
            *(if most == OUTPUT_BYTES_MAX { &mut output } else { &mut errors }) = bytes;
        }
        while child.try_wait()?.is_none() {
            (Instant::now() < deadline).then(|| std::thread::sleep(Duration::from_millis(5))).ok_or_else(late)?;
        }
        let status = child.wait()?;
        let failed = || {
            Fault::new(
                "materializer-failed",
                format!(
                    "the materializer ended with {status}: {}",
                    text::shorten(&String::from_utf8_lossy(&errors), 500)
                ),
            )
        };
        Ok(status.success().then_some(output).ok_or_else(failed)?)
    };
    wait().inspect_err(|_| kill_process_group(group, Signal::KILL).unwrap_or_default())
}

impl Materialize {
    pub fn run(self, loaded: &LoadedProvider, out: Printer) -> Result<()> {
        let resource = resource(loaded, &self.id)?;
        let locator = loaded.locator(self.workspace.as_deref(), None)?;
        let action = resource.materializer.as_deref().and_then(|it| loaded.provider.actions.get(it));
        let action = action.ok_or_else(|| {
            Fault::new("resource-not-dynamic", "this resource is a file; see `cg workflow resource locate`")
        })?;
        let input = json_argument::<Value>("input", self.input.as_deref())?.unwrap_or(json!({})).to_string();
        let own = [
            ("PROVIDER_ROOT", &locator.root),
            ("WORKSPACE", &locator.workspace),
            ("REVISION", &Some(self.revision.clone())),
            ("INPUT", &Some(input)),
        ];
        let mut command = Command::new("sh");
        command.arg("-c").args(locator.command(action)).current_dir(locator.working_directory(action)).env_clear();
        command.envs(PASSED_ON.iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
        let output = output_of(
            command.envs(own.iter().filter_map(|(name, value)| Some((format!("AGENT_GRAPH_{name}"), value.as_ref()?)))),
        )?;
        let digest = digest::of_bytes(&output);
        let path = std::path::absolute(self.cache.join(digest.replace(':', "-")))?;
        files::write_unsynced(&path, &output)?;
        let mut location = locator.resource(resource, Some(&self.revision));
        location.as_object_mut().and_then(|it| it.remove("materialize"));
        out.message(
            &super::merged(location, json!({ "digest": digest, "filePath": path.to_string_lossy() })),
            &path.to_string_lossy(),
        )
    }
}
