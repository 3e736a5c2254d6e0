//! `cg watch --follow`.

use std::{
    io::{BufRead, BufReader},
    thread::sleep,
    time::Duration,
};

use anyhow::Result;
use cg_service::live::Channel;
use serde_json::Value;

use crate::{
    cli::output::{Output, facts, note, preview, say},
    client::{ApiError, Client},
    wire::{LAST_EVENT_ID_HEADER, OPEN_STREAM, StreamEvent, StreamParams},
};

/// Well below the client's read timeout.
const HEARTBEAT_SECONDS: i64 = 15;
const RECONNECT_PAUSE: Duration = Duration::from_secs(1);

/// Prints events until it is interrupted or refused. After a broken connection it resumes from the last event's id.
pub fn run(client: &Client, channel: Channel, out: Output) -> Result<()> {
    let params = StreamParams { heartbeat: Some(HEARTBEAT_SECONDS), include_other_orgs: None };
    let mut last_id = None::<String>;
    let mut is_away = false;
    loop {
        let mut call = client.call(OPEN_STREAM).id(channel).query(&params);
        if let Some(id) = &last_id {
            call = call.header(LAST_EVENT_ID_HEADER, id);
        }
        let is_transient = |error: &anyhow::Error| {
            error.downcast_ref::<ApiError>().is_none_or(|it| it.status == 429 || it.status >= 500)
        };
        match call.response() {
            Ok(stream) => {
                note(if last_id.is_none() { "Listening. Ctrl-C ends it." } else { "Resumed." });
                let mut id = None;
                for line in BufReader::new(stream).lines().map_while(Result::ok) {
                    match line.split_once(": ") {
                        Some(("id", new)) => id = Some(new.to_owned()),
                        // A line cut short by a broken connection does not parse, and its event is sent again on
                        // resuming.
                        Some(("data", data)) if let Ok(data) = serde_json::from_str(data) => {
                            print(&data, out)?;
                            last_id = id.take().or(last_id);
                        }
                        _ => {}
                    }
                }
                is_away = false;
            }
            Err(error) if last_id.is_none() || !is_transient(&error) => return Err(error),
            Err(error) if !std::mem::replace(&mut is_away, true) => note(&format!("{error:#}. Trying again.")),
            Err(_) => {}
        }
        sleep(RECONNECT_PAUSE);
    }
}

fn print(data: &Value, out: Output) -> Result<()> {
    // `READY` and `HEARTBEAT` have no type.
    let Ok(StreamEvent { event_type, timestamp, fields }) = serde::Deserialize::deserialize(data) else {
        return Ok(());
    };
    if out.json {
        return say!("{data}");
    }
    let first = |names: &[&str]| names.iter().find_map(|name| fields.get(*name)?.as_str()).unwrap_or_default();
    let text = first(&["statement", "message", "summary", "name"]);
    let id = first(&["claim_id", "memory_id", "agent_id"]);
    let status = Some(first(&["validation_status"])).filter(|status| *status != "unreviewed").unwrap_or_default();
    let name = preview(&event_type.to_lowercase().replace('_', " "));
    say!(
        "{}  {name:16}  {}  {}",
        timestamp.0.format("%H:%M:%S"),
        preview(text),
        facts(&[&first(&["source_agent_name"]), &status, &id])
    )
}
