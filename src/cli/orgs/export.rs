//! `cg export`, and `cg import` of the file that it writes.

use std::{
    io::{BufRead, BufReader, Read, Write, stdout},
    path::PathBuf,
    time::Duration,
};

use anyhow::{Context, Result, anyhow};
use cg_config::Settings;
use cg_domain::orgs::export::Header;
use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};
use reqwest::blocking::Body;
use serde_json::json;

use crate::{
    cli::{
        connection::connect,
        options::first_items,
        output::{Output, counted, line, note, say},
    },
    client::Client,
    local::{
        data_dir::{DataDir, Owner},
        files,
    },
    wire::{
        ADMIN_RESTORE_ORG, EXPORT_ORG, Endpoint, FORGET_MEMORIES, ForgetRequest, Imported, LIST_SESSIONS, Raw,
        RestoreParams, SessionParams,
    },
};

/// In effect no timeout: the service itself ends a transfer that stalls.
pub const TRANSFER_TIMEOUT: Duration = Duration::from_secs(7 * 86_400);

fn progress() -> Result<ProgressBar> {
    Ok(ProgressBar::no_length().with_style(ProgressStyle::with_template("{spinner} {decimal_bytes} in {elapsed}")?))
}

#[derive(Args)]
pub struct Export {
    /// Where to write it. The default is standard output
    #[arg(conflicts_with = "output")]
    file: Option<PathBuf>,
    /// The same
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Export {
    pub fn run(self, out: Output) -> Result<()> {
        self.download(EXPORT_ORG, out)
    }

    pub fn download(self, endpoint: Endpoint<(), (), (), Raw>, out: Output) -> Result<()> {
        let client = connect()?;
        let progress = progress()?;
        let path = self.file.or(self.output).filter(|path| path.as_os_str() != "-");
        let mut draft = path.as_deref().map(files::temp_file_for).transpose()?;
        let mut sink: Box<dyn Write> = match &mut draft {
            Some(draft) => Box::new(progress.wrap_write(draft)),
            None => Box::new(stdout().lock()),
        };
        let response = client.call(endpoint).timeout(TRANSFER_TIMEOUT).response()?;
        let mut export = BufReader::with_capacity(1 << 16, response);
        let broke_off = |_| anyhow!("the export broke off, and is incomplete");
        let mut first = String::new();
        export.read_line(&mut first).map_err(broke_off)?;
        let header: Header = serde_json::from_str(&first).context("the service's reply is no export")?;
        sink.write_all(first.as_bytes())?;
        while let chunk = export.fill_buf().map_err(broke_off)?
            && !chunk.is_empty()
        {
            sink.write_all(chunk)?;
            let length = chunk.len();
            export.consume(length);
        }
        sink.flush()?;
        drop(sink);
        progress.finish_and_clear();
        if header.partial {
            note("This export is partial: it holds what you may read. An owner's holds everything.");
        }
        let Some((draft, path)) = draft.zip(path) else { return Ok(()) };
        files::persist(draft, &path)?;
        let reply = json!({ "org_id": header.org_id, "partial": header.partial, "file": path.to_string_lossy() });
        let whose = crate::client::users().id().map_or(header.org_id.as_str(), |user| user.as_str());
        out.report(&reply, || say!("Exported {} to {}.", line(whose), path.display()))
    }
}

pub fn import(name: &str, file: impl Read + Send + 'static, params: &RestoreParams, out: Output) -> Result<()> {
    let client = connect()?.into_operator()?;
    let progress = progress()?;
    let call = client.call(ADMIN_RESTORE_ORG).query(params);
    let reply = call.raw_body(Body::new(progress.wrap_read(file))).timeout(TRANSFER_TIMEOUT).send();
    progress.finish_and_clear();
    let reply = reply.with_context(|| format!("cannot import {name}"))?;
    let imported = reply.parse()?;
    let is_adopted = !imported.api_key.is_empty() && adopt(&client, &imported)?;
    out.show(&reply, |Imported { org_id, partial, added, unchanged, differing, api_key, .. }| {
        let records = counted(added as usize, "record", "records");
        let part = if partial { ", from a partial export" } else { "" };
        say!("Added {records} to {}{part}; {unchanged} were here already.", line(org_id.as_str()))?;
        if differing > 0 {
            say!("{differing} differ from what is here, which stays as it is.")?;
        }
        match api_key.as_str() {
            "" => Ok(()),
            _ if is_adopted => say!("Commands now act as the agent that made the export."),
            key => say!(
                "To act as the agent that made the export, and read its private memories:\n\n  CG_AGENT_KEY={key}\n"
            ),
        }
    })
}

/// If the local owner has stored nothing, the imported agent becomes the owner, so that commands can read its private
/// memories. Returns whether that happened.
fn adopt(client: &Client, imported: &Imported) -> Result<bool> {
    let dir = DataDir::new(&Settings::load()?.data_dir);
    let Some(owner) = dir.owner()?.filter(|owner| client.key.as_ref() == Some(&owner.api_key)) else {
        return Ok(false);
    };
    // A dry run of forgetting everything counts the owner's own memories.
    let everything = ForgetRequest { since: Some("1000-01-01".into()), dry_run: Some(true), ..Default::default() };
    let memories = client.call(FORGET_MEMORIES).json(&everything).send()?;
    let sessions = || client.call(LIST_SESSIONS).query(&(SessionParams::default(), first_items(1))).send();
    if memories.json.get("matched") != Some(&json!(0)) || !sessions()?.is_empty() {
        return Ok(false);
    }
    dir.set_owner_aside(&owner)?;
    dir.save_owner(&Owner { agent_id: imported.exported_by, api_key: imported.api_key.clone(), ..owner }).map(|()| true)
}
