//! `cg start`, `cg status` and `cg stop`.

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
    wire::{HEALTH, Health, ModelState},
};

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
            ("Meilisearch", &if health.search_index.state == "off" { "" } else { &health.search_index.state }),
            ("Index", &if health.indexing { "still taking in new memories" } else { "up to date" }),
            ("Set aside", &set_aside),
        ])
    })
}

pub fn stop(out: Output) -> Result<()> {
    let stopped = daemon::stop(&DataDir::new(&Settings::load()?.data_dir))?;
    let sentence = if stopped { "Stopped the local service." } else { "The local service is not running." };
    out.report(&json!({ "stopped": stopped }), || say!("{sentence}"))
}
