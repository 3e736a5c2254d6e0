//! `cg status` and `cg stop`.

use anyhow::Result;
use cg_config::Settings;
use serde_json::{Value, json};

use super::{
    client::{Client, Target},
    output::{Output, fields, say},
};
use crate::{
    api::wire::{Health, ModelState},
    runtime::{data_dir::DataDir, local},
};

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
        fields(&[
            ("Service", &format!("running at {url}, in {} mode, version {}", health.mode, health.version)),
            ("Data", &data),
            ("Recall", &recall),
            ("Model", &health.embedding.detail),
            ("Index", &if health.indexing { "some memories still wait for their vectors" } else { "up to date" }),
        ])
    })
}

pub fn stop(out: Output) -> Result<()> {
    let stopped = local::stop(&DataDir::new(&Settings::load()?.data_dir))?;
    let sentence = if stopped { "Stopped the local service." } else { "The local service is not running." };
    out.show(&json!({ "stopped": stopped }), |_: Value| say!("{sentence}"))
}
