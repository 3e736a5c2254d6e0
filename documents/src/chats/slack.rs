//! A Slack export: lists of users and channels, and for each channel a folder with a file for each day.

use std::collections::HashMap;
use std::io;

use serde_json::Value;

use super::archive::Archive;
use super::slack_text::{self, Names};
use super::{Message, Sink, list, string, time_of_seconds};
use crate::pattern;

pub const CHANNEL_LISTS: [&str; 4] = ["channels.json", "groups.json", "mpims.json", "dms.json"];
const USER_LISTS: [&str; 2] = ["users.json", "org_users.json"];

/// The subtypes that someone wrote. The others are notices, such as a join or a pin.
const WRITTEN: [&str; 7] = [
    "bot_message",
    "me_message",
    "thread_broadcast",
    "reply_broadcast",
    "file_share",
    "file_comment",
    "slackbot_response",
];

struct Channel {
    id: String,
    label: String,
    is_private: bool,
}

/// Where the export starts in the archive, if it is one. Zipping a folder again puts its name in front.
pub fn root(archive: &Archive) -> Option<String> {
    let mut roots = archive.names.iter().filter_map(|name| Some(day_file(name)?[0]));
    roots.find(|root| CHANNEL_LISTS.iter().any(|list| archive.has(&format!("{root}{list}")))).map(str::to_owned)
}

/// The root, the channel's folder and the day.
fn day_file(name: &str) -> Option<[&str; 3]> {
    Some(pattern!(r"^((?:[^/]+/)*)([^/]+)/(\d{4}-\d\d-\d\d)\.json$").captures(name)?.extract().1)
}

pub fn read(archive: &mut Archive, root: &str, sink: &mut Sink) -> io::Result<()> {
    let mut names = Names::new();
    for user in entries(archive, root, &USER_LISTS, sink)? {
        let name = first_of(&user, &["/profile/real_name", "/real_name", "/profile/display_name", "/name"]);
        names.extend(string(&user, "/id").map(str::to_owned).zip(name.map(str::to_owned)));
    }
    let mut channels = HashMap::new();
    let (public_list, private_lists) = CHANNEL_LISTS.split_at(1);
    let public = entries(archive, root, public_list, sink)?;
    let private = entries(archive, root, private_lists, sink)?;
    for (channel, is_listed_as_private) in
        public.into_iter().map(|it| (it, false)).chain(private.into_iter().map(|it| (it, true)))
    {
        let is_private = is_listed_as_private || channel.get("is_private") == Some(&Value::Bool(true));
        let Some(id) = string(&channel, "/id") else { continue };
        // The folder of a direct message is named by its id.
        let folder = string(&channel, "/name").unwrap_or(id);
        channels.insert(folder.to_owned(), Channel { id: id.to_owned(), label: label(&channel, &names), is_private });
        names.insert(id.to_owned(), folder.to_owned());
    }
    for file in archive.names.clone() {
        let Some([_, folder, day]) = day_file(&file) else { continue };
        let unlisted = || Channel { id: folder.to_owned(), label: format!("#{folder}"), is_private: true };
        let channel = channels.entry(folder.to_owned()).or_insert_with(unlisted);
        match archive.array(&file) {
            Ok(messages) => read_day(messages, channel, day, &mut names, sink)?,
            Err(cause) => sink.bad_file(&file, cause)?,
        }
    }
    Ok(())
}

fn entries(archive: &mut Archive, root: &str, lists: &[&str], sink: &mut Sink) -> io::Result<Vec<Value>> {
    let mut entries = Vec::new();
    for file in lists.iter().map(|list| format!("{root}{list}")) {
        if archive.has(&file) {
            match archive.array(&file) {
                Ok(listed) => entries.extend(listed),
                Err(cause) => sink.bad_file(&file, cause)?,
            }
        }
    }
    Ok(entries)
}

fn first_of<'a>(value: &'a Value, pointers: &[&str]) -> Option<&'a str> {
    pointers.iter().find_map(|pointer| string(value, pointer))
}

fn label(channel: &Value, names: &Names) -> String {
    if let Some(name) = string(channel, "/name").filter(|name| !name.starts_with("mpdm-")) {
        return format!("#{name}");
    }
    let members = list(channel, "/members").iter().filter_map(Value::as_str);
    let members: Vec<&str> = members.map(|id| names.get(id).map_or(id, String::as_str)).collect();
    format!("Direct messages of {}", members.join(", "))
}

fn read_day(
    mut messages: Vec<Value>,
    channel: &Channel,
    day: &str,
    names: &mut Names,
    sink: &mut Sink,
) -> io::Result<()> {
    // Guests from other workspaces are not in the list of users.
    for message in &messages {
        if let Some(id) = string(message, "/user")
            && let Some(name) = first_of(message, &["/user_profile/real_name", "/user_profile/display_name"])
        {
            names.entry(id.to_owned()).or_insert_with(|| name.to_owned());
        }
    }
    // Timestamps have a fixed width, so they sort as text.
    messages.sort_by_cached_key(|message| ["/thread_ts", "/ts"].map(|key| string(message, key).map(str::to_owned)));
    for message in &messages {
        let is_written = string(message, "/subtype").is_none_or(|subtype| WRITTEN.contains(&subtype));
        let Some(timestamp) = string(message, "/ts").filter(|_| is_written) else {
            sink.skipped += 1;
            continue;
        };
        let known = string(message, "/user").and_then(|id| names.get(id)).map(String::as_str);
        let speaker = known.or(first_of(message, &["/username", "/bot_profile/name", "/user", "/bot_id"]));
        sink.message(Message {
            id: format!("slack:{}/{timestamp}", channel.id),
            thread: format!("slack:{}/{}", channel.id, string(message, "/thread_ts").unwrap_or(day)),
            label: channel.label.clone(),
            is_private: channel.is_private,
            speaker: speaker.unwrap_or("User").to_owned(),
            text: slack_text::plain(&source(message), names),
            sent_at: timestamp.parse().ok().and_then(time_of_seconds),
        })?;
    }
    Ok(())
}

/// Apps often leave the text empty, and say everything in blocks or attachments.
fn source(message: &Value) -> String {
    if let Some(text) = string(message, "/text") {
        return text.to_owned();
    }
    let blocks = list(message, "/blocks").iter().filter_map(|block| string(block, "/text/text"));
    let attachments = list(message, "/attachments").iter().flat_map(|attachment| {
        let parts: Vec<&str> =
            ["/pretext", "/title", "/text"].iter().filter_map(|key| string(attachment, key)).collect();
        if parts.is_empty() { Vec::from_iter(string(attachment, "/fallback")) } else { parts }
    });
    blocks.chain(attachments).collect::<Vec<_>>().join("\n")
}
