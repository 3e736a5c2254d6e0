//! Workflows: graphs of permitted steps, in the formats of Agent Graph 0.2.6. Their JSON is camelCase for that reason.

pub mod binding;
pub mod bundle;
pub mod cases;
mod check;
pub mod digest;
pub mod evaluate;
pub mod facts;
pub mod format;
mod frame;
mod load;
pub mod mermaid;
pub mod provider;
pub mod route;
pub mod run;
pub mod scaffold;
pub mod schemas;
pub mod stored;
#[cfg(test)]
mod tests;

pub use load::{Files, MANIFEST, normal_path, parse};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Code, Error, named_enum};

pub type Object = serde_json::Map<String, Value>;
pub type Result<T, E = Fault> = std::result::Result<T, E>;

named_enum! {
    #[schema(as = WorkflowOutcome)]
    Outcome {
        Completed = "completed",
        Partial = "partial",
        Failed = "failed",
        Unverified = "unverified",
        Skipped = "skipped",
        Pending = "pending",
        Blocked = "blocked",
        WaitingUser = "waiting-user",
    }
}

impl Outcome {
    /// Parses a string, or a run's record with an `outcome` field.
    pub fn read(given: &Value) -> Result<Self> {
        let words = || Vec::from_iter(Self::ALL.iter().map(|it| it.as_str())).join(", ");
        let unknown = |_| {
            Fault::new(
                "outcome-invalid",
                format!("{} is no outcome; there are {}", crate::text::shorten(&given.to_string(), 60), words()),
            )
        };
        Self::deserialize(given.get("outcome").unwrap_or(given)).map_err(unknown)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
#[schema(as = WorkflowDiagnostic)]
pub struct Diagnostic {
    pub code: String,
    pub severity: String,
    pub message: String,
    /// The file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// A JSON pointer into it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub place: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Object>)]
    pub detail: Option<Value>,
}

impl Diagnostic {
    pub fn new(code: &str, message: impl Into<String>) -> Self {
        Self {
            code: code.into(),
            severity: "error".into(),
            message: message.into(),
            path: None,
            place: None,
            detail: None,
        }
    }

    pub fn at(self, path: &str, place: impl Into<String>) -> Self {
        Self { path: Some(path.into()), place: Some(place.into()).filter(|it| !it.is_empty()), ..self }
    }
}

impl std::fmt::Display for Diagnostic {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let at: String = [&self.path, &self.place].into_iter().flatten().map(|it| format!("{it}: ")).collect();
        write!(out, "{at}{} [{}]", self.message, self.code)
    }
}

/// A workflow error. With several diagnostics, it has the code of the first.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Fault {
    pub code: String,
    pub message: String,
    pub diagnostics: Vec<Diagnostic>,
}

impl Fault {
    pub fn new(code: &str, message: impl Into<String>) -> Self {
        Self { code: code.into(), message: message.into(), diagnostics: Vec::new() }
    }

    fn unless_empty(diagnostics: Vec<Diagnostic>) -> Result<()> {
        let Some(first) = diagnostics.first() else { return Ok(()) };
        Err(Self { code: first.code.clone(), message: first.to_string(), diagnostics })
    }
}

impl std::fmt::Display for Fault {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&self.message)
    }
}

impl std::error::Error for Fault {}

impl From<Fault> for Error {
    fn from(Fault { code, message, diagnostics }: Fault) -> Self {
        let kind = if code.starts_with("route-") && diagnostics.is_empty() {
            Code::RouteRevisionStale
        } else {
            Code::InvalidWorkflow
        };
        kind.because(message).with(json!({ "code": code, "diagnostics": diagnostics }))
    }
}

/// Absent fields are left out, never null.
fn without_nulls(mut object: Value) -> Value {
    object.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !value.is_null()));
    object
}
