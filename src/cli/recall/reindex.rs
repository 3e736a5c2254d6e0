//! `cg reindex`.

use std::time::Duration;

use anyhow::{Result, bail};
use indicatif::ProgressBar;
use serde_json::json;

use crate::{
    cli::{
        connection::connect,
        output::{Output, say},
    },
    wire::{HEALTH, REINDEX},
};

pub fn reindex(out: Output) -> Result<()> {
    let client = connect()?.into_operator()?;
    client.call(REINDEX).send()?;
    let progress = ProgressBar::new(0);
    let mut most = 0;
    loop {
        std::thread::sleep(Duration::from_millis(200));
        let index = client.call(HEALTH).send()?.parse()?.search_index;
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
    out.report(&json!({ "rebuilt": true }), || say!("Rebuilt the index."))
}
