//! `cg reindex`.

use std::time::Duration;

use anyhow::{Result, bail};
use indicatif::ProgressBar;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    cli::{
        connection::connect,
        output::{Output, say},
    },
    wire::Health,
};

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
