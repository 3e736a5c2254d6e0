//! A stub model for real coding tools, in each of their four wire formats.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex},
};

use serde_json::{Value, json};

use super::stub;

/// A tool's name and its input.
pub type Call = (&'static str, Value);

pub struct CodingModel {
    pub url: String,
    requests: Arc<Mutex<Vec<String>>>,
}

impl CodingModel {
    /// Makes the calls in order, and then gives `answer` to every request.
    pub fn start(calls: Vec<Call>, answer: &'static str) -> Self {
        let calls = Mutex::new(VecDeque::from(calls));
        let requests = Arc::new(Mutex::new(Vec::new()));
        let seen = Arc::clone(&requests);
        let url = stub::serve(move |path, body| {
            let reply = match path.split('?').next().unwrap() {
                "/v1/messages" => anthropic,
                "/v1/responses" => responses,
                "/v1/chat/completions" => chat,
                path if path.ends_with(":streamGenerateContent") => gemini,
                _ => return (404, "application/json", "{}".into()),
            };
            // A request for a title or a summary has no tools.
            let tools = serde_json::from_str::<Value>(body).unwrap()["tools"].to_string();
            let is_main = tools.contains("\"name\"");
            seen.lock().unwrap().extend(is_main.then(|| body.to_owned()));
            let call = is_main.then(|| calls.lock().unwrap().pop_front()).flatten();
            let events = reply(&format!("call_{}", body.len()), call, answer);
            let named =
                |event: &Value| event["type"].as_str().map(|name| format!("event: {name}\n")).unwrap_or_default();
            (
                200,
                "text/event-stream",
                events.iter().map(|event| format!("{}data: {event}\n\n", named(event))).collect(),
            )
        });
        Self { url, requests }
    }

    /// The body of the last request that offered tools, without backslashes.
    pub fn last_request(&self) -> String {
        self.requests.lock().unwrap().last().unwrap().replace('\\', "")
    }
}

fn anthropic(id: &str, call: Option<Call>, answer: &str) -> Vec<Value> {
    let (block, delta, stop_reason) = match call {
        Some((name, input)) => (
            json!({ "type": "tool_use", "id": id, "name": name, "input": {} }),
            json!({ "type": "input_json_delta", "partial_json": input.to_string() }),
            "tool_use",
        ),
        None => (json!({ "type": "text", "text": "" }), json!({ "type": "text_delta", "text": answer }), "end_turn"),
    };
    let usage = json!({ "input_tokens": 10, "output_tokens": 10 });
    vec![
        json!({ "type": "message_start", "message": { "id": id, "type": "message", "role": "assistant", "model": "stub", "content": [], "usage": usage } }),
        json!({ "type": "content_block_start", "index": 0, "content_block": block }),
        json!({ "type": "content_block_delta", "index": 0, "delta": delta }),
        json!({ "type": "content_block_stop", "index": 0 }),
        json!({ "type": "message_delta", "delta": { "stop_reason": stop_reason }, "usage": usage }),
        json!({ "type": "message_stop" }),
    ]
}

fn responses(id: &str, call: Option<Call>, answer: &str) -> Vec<Value> {
    let item = match call {
        Some((name, Value::String(input))) => {
            json!({ "type": "custom_tool_call", "call_id": id, "name": name, "input": input })
        }
        Some((name, input)) => {
            json!({ "type": "function_call", "call_id": id, "name": name, "arguments": input.to_string() })
        }
        None => {
            json!({ "type": "message", "role": "assistant", "id": id, "content": [{ "type": "output_text", "text": answer }] })
        }
    };
    let usage = json!({ "input_tokens": 10, "output_tokens": 1, "total_tokens": 11 });
    vec![
        json!({ "type": "response.created", "response": { "id": id } }),
        json!({ "type": "response.output_item.done", "item": item }),
        json!({ "type": "response.completed", "response": { "id": id, "usage": usage } }),
    ]
}

fn chat(id: &str, call: Option<Call>, answer: &str) -> Vec<Value> {
    let (delta, reason) = match call {
        Some((name, input)) => {
            let function = json!({ "name": name, "arguments": input.to_string() });
            (
                json!({ "role": "assistant", "tool_calls": [{ "index": 0, "id": id, "type": "function", "function": function }] }),
                "tool_calls",
            )
        }
        None => (json!({ "role": "assistant", "content": answer }), "stop"),
    };
    vec![
        json!({ "choices": [{ "index": 0, "delta": delta }] }),
        json!({ "choices": [{ "index": 0, "delta": {}, "finish_reason": reason }], "usage": { "prompt_tokens": 10, "completion_tokens": 1 } }),
    ]
}

fn gemini(_: &str, call: Option<Call>, answer: &str) -> Vec<Value> {
    let parts = match call {
        Some((name, input)) => json!([{ "text": "One moment." }, { "functionCall": { "name": name, "args": input } }]),
        None => json!([{ "text": answer }]),
    };
    vec![json!({ "candidates": [{ "content": { "role": "model", "parts": parts }, "finishReason": "STOP" }] })]
}
