use std::io;
use std::path::PathBuf;

use cg_documents::chats::{self, Message};
use serde_json::{Value, json};
use tempfile::TempDir;

const CHANNELS: (&str, &str) = ("channels.json", r#"[{"id": "C1", "name": "ops"}]"#);
const USERS: (&str, &str) = ("users.json", r#"[{"id": "U1", "name": "dana", "profile": {"real_name": "Dana O"}}]"#);
const DAY: &str = "ops/2025-03-14.json";

struct Export {
    path: PathBuf,
    _folder: TempDir,
}

#[derive(Default)]
struct Outcome {
    messages: Vec<Message>,
    bad_files: Vec<String>,
    skipped: usize,
}

impl Export {
    fn folder(files: &[(&str, &str)]) -> Self {
        let folder = TempDir::new().unwrap();
        for (name, content) in files {
            let path = folder.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, content).unwrap();
        }
        Self { path: folder.path().to_owned(), _folder: folder }
    }

    fn file(name: &str, content: impl AsRef<[u8]>) -> Self {
        let mut export = Self::folder(&[]);
        export.path.push(name);
        std::fs::write(&export.path, content).unwrap();
        export
    }

    fn zip(files: &[(&str, &str)]) -> Self {
        Self::file("export.zip", crate::zip(files))
    }

    fn read(&self) -> Outcome {
        assert!(chats::is_export(&self.path));
        let mut outcome = Outcome::default();
        let skipped = chats::read(&self.path, &mut |taken| {
            match taken {
                Ok(message) => outcome.messages.push(message),
                Err((file, _)) => outcome.bad_files.push(file),
            }
            Ok(())
        });
        Outcome { skipped: skipped.unwrap(), ..outcome }
    }
}

impl Outcome {
    fn said(&self) -> Vec<String> {
        self.messages.iter().map(|message| format!("{}: {}", message.speaker, message.text)).collect()
    }
}

fn slack(messages: Value) -> Outcome {
    Export::folder(&[CHANNELS, USERS, (DAY, &messages.to_string())]).read()
}

fn node(parent: &str, role: &str, text: &str) -> Value {
    json!({ "parent": parent, "message": { "author": { "role": role }, "content": { "parts": [text] } } })
}

fn chatgpt(current: &str, mapping: Value) -> Outcome {
    let conversations = json!([{ "id": "c1", "current_node": current, "mapping": mapping }]);
    Export::zip(&[("conversations-000.json", &conversations.to_string())]).read()
}

fn claude() -> String {
    let answer = json!([{ "type": "thinking", "thinking": "Hm" }, { "type": "text", "text": "Dana." }]);
    let messages = json!([
        { "uuid": "m1", "sender": "human", "text": "Who?" },
        { "uuid": "m2", "sender": "assistant", "text": "Hm Dana.", "content": answer },
    ]);
    json!([{ "uuid": "c1", "name": "Billing", "chat_messages": messages }]).to_string()
}

#[test]
fn a_slack_message_has_all_its_fields() {
    let outcome = slack(json!([{ "user": "U1", "ts": "1741942800.000100", "text": "Done" }]));
    let expected = json!([{
        "id": "slack:C1/1741942800.000100", "thread": "slack:C1/2025-03-14", "is_private": false, "label": "#ops",
        "speaker": "Dana O", "text": "Done", "sent_at": "2025-03-14T09:00:00.000100Z",
    }]);
    assert_eq!(json!(outcome.messages), expected);
}

#[test]
fn slack_markup_is_resolved() {
    let text = "<@U1> <#C1|> <!here> &lt;3 <https://a.test|the plan> <http://b.test|b.test>";
    let outcome = slack(json!([{ "ts": "1.0", "text": text }]));
    assert_eq!(outcome.messages[0].text, "@Dana O #ops @here <3 the plan (https://a.test) b.test");
}

#[test]
fn a_slack_reply_is_in_its_parents_thread() {
    let outcome = slack(json!([{ "ts": "2.0", "thread_ts": "1.0", "text": "Yes" }]));
    assert_eq!(outcome.messages[0].thread, "slack:C1/1.0");
}

#[test]
fn a_slack_guest_is_named_by_the_message() {
    let outcome = slack(json!([{ "user": "U2", "user_profile": { "real_name": "Tom" }, "ts": "1.0", "text": "Hi" }]));
    assert_eq!(outcome.said(), ["Tom: Hi"]);
}

#[test]
fn slack_notices_are_counted() {
    let outcome = slack(json!([{ "subtype": "channel_join", "ts": "1.0", "text": "joined" }, { "ts": "2.0" }]));
    assert_eq!(outcome.skipped, 2);
}

#[test]
fn a_bad_day_does_not_stop_the_rest() {
    let good = ("all/ops/2025-03-15.json", r#"[{"ts": "1.0", "text": "Hi"}]"#);
    let outcome = Export::zip(&[("all/channels.json", "[]"), ("all/ops/2025-03-14.json", "[{"), good]).read();
    assert_eq!(outcome.bad_files, ["all/ops/2025-03-14.json"]);
    assert_eq!(outcome.said(), ["User: Hi"]);
}

#[test]
fn a_file_too_large_to_hold_is_reported() {
    let export = Export::folder(&[CHANNELS, (DAY, "")]);
    std::fs::File::create(export.path.join(DAY)).unwrap().set_len((128 << 20) + 1).unwrap();
    assert_eq!(export.read().bad_files, [DAY]);
}

#[test]
fn chatgpt_follows_the_current_branch() {
    let mapping = json!({
        "a": node("", "system", "Be brief"), "b": node("a", "user", "Who?"), "c": node("b", "assistant", "Tom."),
        "d": node("b", "tool", "Results"), "e": node("d", "assistant", "Dana."),
    });
    assert_eq!(chatgpt("e", mapping).said(), ["User: Who?", "Assistant: Dana."]);
}

#[test]
fn chatgpt_citations_are_left_out() {
    let mapping = json!({ "a": node("", "assistant", "Dana. \u{e200}cite\u{e202}turn0search1\u{e201}") });
    assert_eq!(chatgpt("a", mapping).said(), ["Assistant: Dana."]);
}

#[test]
fn a_chatgpt_cycle_ends() {
    assert_eq!(chatgpt("a", json!({ "a": node("a", "user", "Hi") })).said(), ["User: Hi"]);
}

#[test]
fn claude_thinking_is_left_out() {
    assert_eq!(Export::file("conversations.json", claude()).read().said(), ["User: Who?", "Assistant: Dana."]);
}

#[test]
fn a_cut_file_keeps_its_whole_conversations() {
    let outcome = Export::file("conversations.json", claude().trim_end_matches(']')).read();
    assert_eq!(outcome.messages.len(), 2);
    assert_eq!(outcome.bad_files, ["conversations.json"]);
}

#[test]
fn an_error_from_the_caller_stops_the_reading() {
    let export = Export::file("conversations.json", claude());
    let error = chats::read(&export.path, &mut |_| Err(io::ErrorKind::BrokenPipe.into())).unwrap_err();
    assert_eq!(error.kind(), io::ErrorKind::BrokenPipe);
}

#[test]
fn a_familiar_name_alone_is_no_export() {
    assert!(!chats::is_export(&Export::folder(&[CHANNELS, USERS]).path));
    assert!(!chats::is_export(&Export::file("conversations.json", r#"[{"text": "Hi"}]"#).path));
    assert!(!chats::is_export(&Export::file("export.zip", "not a zip").path));
}
