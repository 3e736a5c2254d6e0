//! What tools return.

use cg_domain::{Error, text::prompt_safe_json};
use rmcp::{
    ErrorData,
    handler::server::tool::IntoCallToolResult,
    model::{CallToolResponse, CallToolResult, ContentBlock},
};
use serde::Serialize;
use serde_json::{Value, json};

pub type ToolResult = Result<CallToolResult, ToolError>;

pub struct ToolError(Error);

impl From<Error> for ToolError {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl IntoCallToolResult for ToolError {
    fn into_call_tool_result(self) -> Result<CallToolResponse, ErrorData> {
        Ok(failure(self.0).into())
    }
}

/// A failure that the model can act on.
pub fn failure(message: impl std::fmt::Display) -> CallToolResult {
    CallToolResult::error(vec![ContentBlock::text(format!("Error: {message}"))])
}

/// The reply as JSON text.
pub fn success(reply: impl Serialize) -> CallToolResult {
    CallToolResult::success(vec![ContentBlock::text(prompt_safe_json(&json!(reply)))])
}

/// For a reply that programs also read. A client shows the model either form, so both are the same.
pub fn structured(reply: Value) -> CallToolResult {
    let mut result = success(&reply);
    result.structured_content = Some(reply);
    result
}

/// Drops the fields that say nothing: nulls, and empty texts and lists.
pub fn without_blanks(mut reply: Value) -> Value {
    if let Some(fields) = reply.as_object_mut() {
        fields.retain(|_, value| ![json!(null), json!(""), json!([]), json!({})].contains(value));
    }
    reply
}

/// Trims a wire reply to the fields that a model needs.
pub fn pick(reply: impl Serialize, fields: &[&str]) -> Value {
    let reply = json!(reply);
    fields.iter().filter_map(|&name| Some((name, reply.get(name)?.clone()))).collect()
}
