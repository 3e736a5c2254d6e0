//! `cg start`, `cg status` and `cg stop`.

use std::time::Duration;

use anyhow::{Context, Result};
use cg_config::Settings;
use serde_json::json;

use crate::{
    cli::{
        options::merged,
        output::{Output, fields, say},
    },
    client::{Client, Target},
    local::{daemon, data_dir::DataDir},
    wire::{CHECK_LANGUAGES, HEALTH, Health, ModelState, READINESS},
};

const TIMEOUT: Duration = Duration::from_secs(5);

pub fn start(with_keys: bool, out: Output) -> Result<()> {
    let settings = Settings::load()?;
    let dir = DataDir::new(&settings.data_dir);
    let (running, _) = daemon::ensure_running(&settings)?;
    let started = json!({ "url": running.url, "data_dir": std::path::absolute(dir.path())? });
    if !with_keys {
        return out.report(&started, || say!("The local service is running at {}.", running.url));
    }
    let owner =
        dir.owner()?.filter(|_| !running.hosted).context("the service in this data directory is a hosted one")?;
    say!("{:#}", merged(started, json!(owner)))
}

pub fn status(out: Output) -> Result<()> {
    let (url, data) = match Target::find()?.url {
        Some(url) => (url, String::new()),
        None => {
            let dir = DataDir::new(&Settings::load()?.data_dir);
            dir.must_have_space()?;
            let Some(running) = dir.running()? else {
                let (status, sentence) = match dir.is_locked() {
                    true => ("changing", "The local service is starting or stopping."),
                    false => ("stopped", "The local service is not running. The next command that needs it starts it."),
                };
                return out.report(&json!({ "status": status }), || say!("{sentence}"));
            };
            (running.url, dir.path().display().to_string())
        }
    };
    out.show(&Client::new(&url, None)?.call(HEALTH).send()?, |health: Health| {
        let recall = match health.embedding.state {
            ModelState::Ready => "by words and by meaning",
            ModelState::Fetching => "by words only, until the embedding model has been fetched",
            ModelState::Unavailable => "by words only, because the embedding model cannot be had",
            ModelState::Off => "by words only",
        };
        let set_aside = match health.set_aside {
            0 => String::new(),
            count => format!("{count}, which background work kept failing on; the service's log names them"),
        };
        fields(&[
            ("Service", &format!("running at {url}, in {} mode, version {}", health.mode, health.version)),
            ("Data", &data),
            ("Recall", &recall),
            ("Model", &health.embedding.detail),
            ("Languages", &language_advice().unwrap_or_default()),
            ("Meilisearch", &if health.search_index.state == "off" { "" } else { &health.search_index.state }),
            ("Index", &if health.indexing { "still taking in new memories" } else { "up to date" }),
            ("Set aside", &set_aside),
        ])
    })
}

/// Needs a key, which `cg status` does not.
fn language_advice() -> Result<String> {
    let client = Client::connect_quietly(Target::find()?)?;
    Ok(client.call(CHECK_LANGUAGES).timeout(TIMEOUT).send()?.parse()?.advice)
}

/// Asks the node that these settings describe whether it is ready, as a container's health check does.
pub fn probe() -> Result<()> {
    let settings = Settings::load()?;
    let scheme = if settings.tls_cert_file.is_some() { "https" } else { "http" };
    let host = match settings.host() {
        "0.0.0.0" => "127.0.0.1".into(),
        "::" => "[::1]".into(),
        host if host.contains(':') => format!("[{host}]"),
        host => host.to_owned(),
    };
    // The certificate is for the public name. Nothing secret is sent, and only the status is read.
    let client = reqwest::blocking::Client::builder().tls_danger_accept_invalid_certs(true).no_proxy().build()?;
    client
        .get(format!("{scheme}://{host}:{}{}", settings.port, READINESS.path))
        .timeout(TIMEOUT)
        .send()?
        .error_for_status()?;
    say!("Ready.")
}

pub fn stop(out: Output) -> Result<()> {
    let stopped = daemon::stop(&DataDir::new(&Settings::load()?.data_dir))?;
    let sentence = if stopped { "Stopped the local service." } else { "The local service is not running." };
    out.report(&json!({ "stopped": stopped }), || say!("{sentence}"))
}
