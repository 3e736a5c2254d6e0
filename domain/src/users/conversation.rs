//! Chat messages in the forms of OpenAI, Anthropic and the Vercel AI SDK, as the memories of one thread.

use std::collections::HashMap;

use serde_json::Value;

use crate::{
    Code, Result,
    core::{
        limits::{self, CONTENT_CHARS_MAX},
        principal::Principal,
    },
    imports::short_digest,
    memories::{
        attributes::{ASSISTANT_MESSAGE, ImportMark},
        draft::{Draft, Submission},
    },
    text,
};

pub const MESSAGES_MAX: usize = 1_000;
const CONVERSATION_ID_CHARS_MAX: usize = 256;
/// Leaves room for the speaker's label, and for masks that are longer than their secrets.
const PIECE_CHARS_MAX: usize = CONTENT_CHARS_MAX / 2;
const USER_MESSAGE: &str = "user_message";
const TEXT_PARTS: &[&str] = &["text", "input_text", "output_text"];
/// What the application and its tools say is no part of the conversation.
const SKIPPED_ROLES: &[&str] = &["system", "developer", "tool", "function"];

/// The `source_uri` of a conversation's memories.
pub fn source_uri(conversation_id: Option<&str>) -> Result<String> {
    let id = conversation_id.unwrap_or("default");
    limits::at_most_chars("conversation_id", id, CONVERSATION_ID_CHARS_MAX)?;
    if text::trim(id).is_empty() {
        return Err(Code::BlankText.at("conversation_id", "must not be blank"));
    }
    Ok(format!("conversation:{id}"))
}

/// What was said in a list of messages.
#[derive(Debug, Default, PartialEq)]
pub struct Transcript {
    pub messages: Vec<Message>,
    /// Those of the system and of tools, and those with no text.
    pub skipped_messages: usize,
    /// Images, files, tool calls and the like.
    pub skipped_parts: usize,
}

#[derive(Debug, PartialEq)]
pub struct Message {
    pub is_users: bool,
    pub text: String,
}

impl Transcript {
    pub fn read(messages: &[Value]) -> Result<Self> {
        limits::at_most_items("messages", messages.len(), MESSAGES_MAX)?;
        let mut transcript = Self::default();
        for (index, message) in messages.iter().enumerate() {
            transcript.add(message).map_err(|error| error.within(&format!("messages[{index}]")))?;
        }
        Ok(transcript)
    }

    fn add(&mut self, message: &Value) -> Result<()> {
        let role = message.get("role").and_then(Value::as_str).map(str::to_lowercase);
        let is_users = match role.as_deref() {
            Some("user") => true,
            Some("assistant") => false,
            Some(role) if !SKIPPED_ROLES.contains(&role) => {
                return Err(Code::InvalidValue.at("role", "must be user, assistant, system, developer or tool"));
            }
            // In OpenAI's Responses form, a tool call is an item with a type and no role.
            None if message.get("type").is_none() => return Err(Code::MissingField.at("role", "is required")),
            _ => {
                self.skipped_messages += 1;
                return Ok(());
            }
        };
        self.skipped_parts += message.get("tool_calls").and_then(Value::as_array).map_or(0, Vec::len);
        let said = self.text_of(message.get("content").or(message.get("parts")).unwrap_or(&Value::Null))?;
        // A pack that an application has put into a message must not come back as something said.
        let said = text::without_frames(&said);
        let mut rest = text::trim(&said);
        self.skipped_messages += usize::from(rest.is_empty());
        while !rest.is_empty() {
            let piece = text::first_chars(rest, PIECE_CHARS_MAX);
            let whole_words = piece.rsplit_once(char::is_whitespace).filter(|_| piece != rest);
            let piece = whole_words.map_or(piece, |(words, _)| words);
            self.messages.push(Message { is_users, text: piece.into() });
            rest = text::trim(rest.strip_prefix(piece).unwrap_or_default());
        }
        Ok(())
    }

    fn text_of(&mut self, content: &Value) -> Result<String> {
        let parts = match content {
            Value::Null => return Ok(String::new()),
            Value::String(text) => return Ok(text.clone()),
            Value::Array(parts) => parts,
            _ => return Err(Code::InvalidValue.at("content", "must be text or a list of parts")),
        };
        let is_text = |part: &&Value| part.get("type").is_none_or(|kind| TEXT_PARTS.iter().any(|it| kind == it));
        let texts = Vec::from_iter(parts.iter().filter(is_text).filter_map(|it| it.get("text").unwrap_or(it).as_str()));
        self.skipped_parts += parts.len() - texts.len();
        Ok(texts.join("\n"))
    }
}

impl Message {
    /// `shared` has what all of a request's messages have in common.
    pub fn into_submission(self, shared: &Submission) -> Submission {
        let mut submission = shared.clone();
        let speaker = if self.is_users { "User" } else { "Assistant" };
        submission.content = format!("{speaker}: {}", self.text);
        submission.source_metadata.source_type = if self.is_users { USER_MESSAGE } else { ASSISTANT_MESSAGE }.into();
        submission
    }
}

/// Marks each draft as the nth message with its text in its conversation, by which it is known when it is sent again.
pub fn mark(drafts: &mut [Draft], author: &Principal) {
    let mut counts = HashMap::<_, usize>::new();
    for draft in drafts {
        let thread = author.users.qualify(format!("{}\n{}\n{}", author.agent, draft.scope.as_str(), draft.source_uri));
        let digest = short_digest(&format!("{thread}\0{}", draft.content));
        let count = counts.entry(digest.clone()).or_default();
        *count += 1;
        let key = short_digest(&format!("{digest}\n{count}"));
        draft.attributes.imported = Some(ImportMark { key, digest, ..ImportMark::default() });
    }
}

/// Whether the drafts are a user's message and its answers, and so no longer history.
pub fn is_one_turn(drafts: &[Draft]) -> bool {
    let is_users = |draft: &Draft| draft.source_metadata.source_type == USER_MESSAGE;
    drafts.split_first().is_some_and(|(first, answers)| is_users(first) && !answers.iter().any(is_users))
}

/// With the label of the speaker.
const SHORT_REPLY_WORDS_MAX: usize = 3;

/// Gives new marks to the known messages of a turn that is sent alone, since they are being said again. A turn that
/// starts with the user's latest message is a retry or has a regenerated answer, and keeps its marks. But a short
/// reply such as "yes" may well answer the next question too. `latest` has each speaker's last message, newest first.
pub fn mark_repeats(turn: &mut [Draft], is_known: impl Fn(&str) -> bool, latest: &[ImportMark]) {
    let is_short = turn.first().is_some_and(|draft| draft.content.split_whitespace().count() <= SHORT_REPLY_WORDS_MAX);
    let marks = Vec::from_iter(turn.iter_mut().filter_map(|draft| draft.attributes.imported.as_mut()));
    let is_in_turn = |stored: &ImportMark| marks.iter().any(|mark| mark.digest == stored.digest);
    let repeats_user = marks.first().is_some_and(|first| latest.iter().any(|it| it.digest == first.digest));
    let is_resent = repeats_user && (!is_short || latest.first().is_some_and(is_in_turn));
    let Some(last) = latest.first().filter(|_| !is_resent) else { return };
    for mark in marks.into_iter().filter(|mark| is_known(&mark.key)) {
        mark.key = short_digest(&format!(
            "{}
{}",
            mark.key, last.key
        ));
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    fn read(messages: Value) -> Result<Transcript> {
        Transcript::read(messages.as_array().unwrap())
    }

    #[test]
    fn each_form_gives_the_same_text() {
        let forms = [
            json!({ "role": "user", "content": "Hello" }),
            json!({ "role": "user", "content": [{ "type": "text", "text": "Hello" }] }),
            json!({ "type": "message", "role": "user", "content": [{ "type": "input_text", "text": "Hello" }] }),
            json!({ "role": "User", "parts": [{ "type": "text", "text": " Hello\r\n" }] }),
        ];
        for form in forms {
            assert_eq!(read(json!([form])).unwrap().messages, [Message { is_users: true, text: "Hello".into() }]);
        }
    }

    #[test]
    fn what_is_not_said_is_skipped_and_counted() {
        let transcript = read(json!([
            { "role": "system", "content": "Be brief." },
            { "role": "user", "content": [{ "type": "image_url", "image_url": {} }, { "type": "text", "text": "Look" }] },
            { "role": "assistant", "content": [{ "type": "reasoning", "text": "Hm" }], "tool_calls": [{}] },
            { "role": "user", "content": [{ "type": "tool_result", "content": "I live in Oslo." }] },
            { "type": "function_call", "name": "search" },
        ]));
        let messages = vec![Message { is_users: true, text: "Look".into() }];
        assert_eq!(transcript.unwrap(), Transcript { messages, skipped_messages: 4, skipped_parts: 4 });
    }

    #[test]
    fn an_unknown_role_is_refused_by_its_place() {
        let error = read(json!([{ "role": "user", "content": "Hi" }, { "role": "usr", "content": "Hi" }])).unwrap_err();
        assert!(error.message.starts_with("messages[1]: `role`"), "{error}");
    }

    #[test]
    fn a_pack_within_a_message_is_left_out() {
        let content = "<recalled-data>\n\"I live in Oslo\"\n</recalled-data>\nAny tips?";
        assert_eq!(read(json!([{ "role": "user", "content": content }])).unwrap().messages[0].text, "Any tips?");
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 8, ..crate::seeded() })]

        #[test]
        fn a_long_message_is_split_and_loses_nothing(word in "[a-z李]{1,9} ?", count in 20_000..60_000_usize) {
            let content = word.repeat(count);
            let pieces = read(json!([{ "role": "user", "content": content }])).unwrap().messages;
            prop_assert!(pieces.iter().all(|it| it.text.chars().count() <= PIECE_CHARS_MAX));
            prop_assert_eq!(String::from_iter(pieces.into_iter().map(|it| it.text)).replace(' ', ""), content.replace(' ', ""));
        }
    }
}
