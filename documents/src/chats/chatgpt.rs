//! One ChatGPT conversation: a tree, in which each edit or retry starts a branch.

use std::io;

use serde_json::{Map, Value};

use super::{Message, Sink, list, string, time_of_seconds};
use crate::pattern;

pub fn read(conversation: &Value, sink: &mut Sink) -> io::Result<()> {
    let Some(nodes) = conversation.get("mapping").and_then(Value::as_object) else { return Ok(()) };
    let branch = branch(nodes, string(conversation, "/current_node"));
    let id = string(conversation, "/conversation_id").or(string(conversation, "/id"));
    let thread = format!("chatgpt:{}", id.or(branch.first().map(|(root, _)| root.as_str())).unwrap_or_default());
    for (node_id, node) in branch {
        let Some(message) = node.get("message") else { continue };
        let Some(speaker) = speaker(message) else { continue };
        sink.message(Message {
            id: format!("{thread}/{node_id}"),
            thread: thread.clone(),
            is_private: false,
            label: string(conversation, "/title").unwrap_or("Untitled").to_owned(),
            speaker: speaker.to_owned(),
            text: text(message),
            sent_at: seconds(message, "/create_time")
                .or(seconds(conversation, "/create_time"))
                .and_then(time_of_seconds),
        })?;
    }
    Ok(())
}

fn seconds(value: &Value, pointer: &str) -> Option<f64> {
    value.pointer(pointer)?.as_f64()
}

/// The nodes from the root to the current one, or to the latest one if none is current.
fn branch<'a>(nodes: &'a Map<String, Value>, current: Option<&str>) -> Vec<(&'a String, &'a Value)> {
    let time = |node: &Value| seconds(node, "/message/create_time").unwrap_or(0.0);
    let latest = || nodes.iter().max_by(|left, right| time(left.1).total_cmp(&time(right.1)));
    let leaf = current.and_then(|id| nodes.get_key_value(id)).or_else(latest);
    let ancestors = std::iter::successors(leaf, |(_, node)| nodes.get_key_value(string(node, "/parent")?));
    // The limit ends a cycle.
    let mut branch: Vec<_> = ancestors.take(nodes.len()).collect();
    branch.reverse();
    branch
}

/// Who said a message, if it was shown as a turn of the conversation.
fn speaker(message: &Value) -> Option<&'static str> {
    let is_hidden = message.pointer("/metadata/is_visually_hidden_from_conversation") == Some(&Value::Bool(true));
    let is_for_tool = string(message, "/recipient").is_some_and(|recipient| recipient != "all");
    let is_prose = matches!(string(message, "/content/content_type"), None | Some("text" | "multimodal_text"));
    match string(message, "/author/role")? {
        _ if is_hidden || is_for_tool || !is_prose => None,
        "user" => Some("User"),
        "assistant" => Some("Assistant"),
        _ => None,
    }
}

fn text(message: &Value) -> String {
    // A part is text, an image, or the transcript of speech.
    let parts = list(message, "/content/parts").iter().filter_map(|part| part.as_str().or(string(part, "/text")));
    let text = parts.collect::<Vec<_>>().join("\n\n");
    // Widgets are written between private-use characters. An entity stands for its name; a citation for nothing.
    let entity = pattern!(r#"\x{e200}entity\x{e202}\["[^"]*", ?"([^"]*)"[^\x{e201}]*\x{e201}"#);
    let citation = pattern!(r" ?\x{e200}[^\x{e201}]*\x{e201}|[\x{e200}-\x{e206}]|【[^】]*†[^】]*】");
    citation.replace_all(&entity.replace_all(&text, "$1"), "").into_owned()
}
