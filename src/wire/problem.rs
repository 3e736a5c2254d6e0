//! The body of an error reply.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Problem {
    /// A sentence, or with status 422 a list of one entry.
    pub detail: Detail,
    /// Stable: match on this.
    pub code: String,
    /// The field at fault, or empty.
    pub field: String,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(untagged)]
#[schema(as = ProblemDetail)]
pub enum Detail {
    Sentence(String),
    Fields(Vec<FieldProblem>),
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct FieldProblem {
    pub r#type: String,
    pub loc: Vec<String>,
    pub msg: String,
    /// Always null: input is never echoed.
    pub input: Option<String>,
}
