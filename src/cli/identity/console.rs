//! `cg console`.

use std::{
    io::IsTerminal,
    process::{Command, Stdio},
};

use anyhow::Result;
use clap::Args;
use serde_json::json;

use crate::{
    cli::output::{Output, note, say},
    client::Client,
    wire::{CONSOLE_LINK_PATH, CREATE_CONSOLE_LINK, ConsoleLink},
};

#[derive(Args)]
pub struct Console {
    /// Only print the link
    #[arg(long)]
    no_open: bool,
}

impl Console {
    pub fn open(&self, client: &Client, out: Output) -> Result<()> {
        let ConsoleLink { code } = client.call(CREATE_CONSOLE_LINK).with_admin_key().send()?.parse()?;
        let url = format!("{}{CONSOLE_LINK_PATH}?{}", client.url, serde_urlencoded::to_string([("code", code)])?);
        out.report(&json!({ "url": url }), || say!("{url}"))?;
        note("The link signs you in once, within five minutes.");
        if !self.no_open && !out.json && std::io::stdout().is_terminal() {
            let mut opener = Command::new(if cfg!(target_os = "macos") { "open" } else { "xdg-open" });
            let _else_the_link_is_printed =
                opener.arg(url).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        }
        Ok(())
    }
}
