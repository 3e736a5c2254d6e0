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

/// Some clients show the model only the structured content. The whole reply would be several times the token budget
/// that the model asked for, so that holds a short form.
pub fn success_with_short_form(reply: impl Serialize, short_form: Option<Value>) -> CallToolResult {
    let mut result = success(reply);
    result.structured_content = short_form;
    result
}

/// Trims a wire reply to the fields that a model needs.
pub fn pick(reply: impl Serialize, fields: &[&str]) -> Value {
    let reply = json!(reply);
    fields.iter().filter_map(|&name| Some((name, reply.get(name)?.clone()))).collect()
}
