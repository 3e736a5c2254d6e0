//! AG-UI's request.

use cg_domain::{core::limits::QUERY_CHARS_MAX, text};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;

#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct RunInput {
    pub thread_id: String,
    pub run_id: String,
    /// The last one with the role `user` is the question.
    pub messages: Option<Vec<RunMessage>>,
    /// `follow_seconds`, and what `/v1/context/compile` takes.
    #[schema(value_type = Option<Object>)]
    pub forwarded_props: Option<Map<String, Value>>,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct RunMessage {
    pub role: String,
    /// Text, or a list of parts.
    pub content: Option<Value>,
}

impl RunInput {
    pub fn question(&self) -> Option<String> {
        let content = self.messages.as_ref()?.iter().rfind(|message| message.role == "user")?.content.as_ref()?;
        let parts = content.as_array().into_iter().flatten().filter_map(|part| part.get("text")).chain([content]);
        let question = parts.filter_map(Value::as_str).collect::<Vec<_>>().join("\n");
        Some(text::first_chars(text::trim(&question), QUERY_CHARS_MAX).to_owned()).filter(|it| !it.is_empty())
    }
}
