//! One Claude.ai conversation.

use std::io;

use chrono::DateTime;
use serde_json::Value;

use super::{Message, Sink, list, rfc3339, string};

pub fn read(conversation: &Value, sink: &mut Sink) -> io::Result<()> {
    let id = string(conversation, "/uuid").or(string(conversation, "/created_at"));
    let thread = format!("claude-ai:{}", id.unwrap_or_default());
    for (index, message) in list(conversation, "/chat_messages").iter().enumerate() {
        let id = string(message, "/uuid").map_or_else(|| index.to_string(), str::to_owned);
        let sent_at = string(message, "/created_at").and_then(|time| DateTime::parse_from_rfc3339(time).ok());
        sink.message(Message {
            id: format!("{thread}/{id}"),
            thread: thread.clone(),
            is_private: false,
            label: string(conversation, "/name").unwrap_or("Untitled").to_owned(),
            speaker: if string(message, "/sender") == Some("human") { "User" } else { "Assistant" }.to_owned(),
            text: text(message),
            sent_at: sent_at.map(|time| rfc3339(time.to_utc())),
        })?;
    }
    Ok(())
}

/// The `text` field also holds thinking and stand-ins for tool calls, so it is used only where there are no blocks.
fn text(message: &Value) -> String {
    let blocks = list(message, "/content");
    if blocks.is_empty() {
        return string(message, "/text").unwrap_or_default().to_owned();
    }
    let said = blocks.iter().filter(|block| string(block, "/type") == Some("text"));
    said.filter_map(|block| string(block, "/text")).map(str::trim).collect::<Vec<_>>().join("\n\n")
}
