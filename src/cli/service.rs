//! `cg start`, `cg status`, `cg reindex` and `cg stop`.

use std::time::Duration;

use anyhow::{Context, Result, bail};
use cg_config::Settings;
use indicatif::ProgressBar;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    connection::connect,
    output::{Output, fields, say},
};
use crate::{
    client::{Client, Target},
    local::{daemon, data_dir::DataDir},
    wire::{Health, ModelState},
};

pub fn start(with_keys: bool, out: Output) -> Result<()> {
    let settings = Settings::load()?;
    let dir = DataDir::new(&settings.data_dir);
    let (running, _) = daemon::ensure_running(&settings)?;
    let started = json!({ "url": running.url, "data_dir": std::path::absolute(dir.path())? });
    if !with_keys {
        return out.show(&started, |_: Value| say!("The local service is running at {}.", running.url));
    }
    let owner =
        dir.owner()?.filter(|_| !running.hosted).context("the service in this data directory is a hosted one")?;
    say!("{:#}", super::options::merged(started, json!(owner)))
}

pub fn status(out: Output) -> Result<()> {
    let (url, data) = match Target::find()?.url {
        Some(url) => (url, String::new()),
        None => {
            let dir = DataDir::new(&Settings::load()?.data_dir);
            let Some(running) = dir.running()? else {
                let (status, sentence) = match dir.is_held() {
                    true => ("changing", "The local service is starting or stopping."),
                    false => ("stopped", "The local service is not running. The next command that needs it starts it."),
                };
                return out.show(&json!({ "status": status }), |_: Value| say!("{sentence}"));
            };
            (running.url, dir.path().display().to_string())
        }
    };
    out.show(&Client::new(&url, None)?.get("/health")?, |health: Health| {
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
    out.show(&json!({ "stopped": stopped }), |_: Value| say!("{sentence}"))
}

pub fn reindex(out: Output) -> Result<()> {
    let client = connect()?.into_operator()?;
    client.post("/v1/admin/reindex", &json!({}))?;
    let progress = ProgressBar::new(0);
    let mut most = 0;
    loop {
        std::thread::sleep(Duration::from_millis(200));
        let index = Health::deserialize(client.get("/health")?)?.search_index;
        most = index.pending.max(most);
        progress.set_length(most);
        progress.set_position(most - index.pending);
        match index.state.as_str() {
            "ready" if index.pending == 0 => break,
            "ready" | "starting" => {}
            _ => bail!("Meilisearch is unavailable; the rebuild goes on by itself when it is back"),
        }
    }
    progress.finish_and_clear();
    out.show(&json!({ "rebuilt": true }), |_: Value| say!("Rebuilt the index."))
}
