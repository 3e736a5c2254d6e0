//! The one table of error codes, and the error value that every layer returns.

use std::fmt;

pub type Result<T, E = Error> = std::result::Result<T, E>;

macro_rules! codes {
    ($($variant:ident = $status:literal, $name:literal, $meaning:literal;)+) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum Code {
            $(#[doc = $meaning] $variant),+
        }

        impl Code {
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            const fn row(self) -> (u16, &'static str, &'static str) {
                match self {
                    $(Self::$variant => ($status, $name, $meaning)),+
                }
            }
        }
    };
}

codes! {
    InvalidParameter = 400, "invalid_parameter", "A query parameter or header cannot be read.";
    BrokenRule = 400, "broken_rule", "The request is well formed, but the rule that `detail` names forbids it.";
    IdempotencyKeyReused = 400, "idempotency_key_reused", "This `Idempotency-Key` came before with another request.";
    Unauthenticated = 401, "unauthenticated", "The key, token, password or invitation is missing, wrong or expired.";
    PaymentRequired = 402, "payment_required", "The memory, or all that matches, is priced and not yet bought, or the payment was refused.";
    Forbidden = 403, "forbidden", "The caller may see the item but not do this, or its key lacks the scope.";
    Suspended = 403, "suspended", "The caller's agent or org is suspended.";
    QuotaExceeded = 403, "quota_exceeded", "The write would take the org past a quota. Reads, export and deletion go on.";
    ForeignOrigin = 403, "foreign_origin", "A local service got a `Host` or `Origin` that is not its own.";
    NotFound = 404, "not_found", "No such route or item, or one that the caller may not read.";
    MethodNotAllowed = 405, "method_not_allowed", "The route exists, with another method.";
    BodyTimeout = 408, "body_timeout", "The request body did not arrive in time.";
    Conflict = 409, "conflict", "The item's state forbids it: for one, the session has ended.";
    RouteRevisionStale = 409, "route-revision-stale", "The run has moved on. Also `route-stale` for an unknown route, and `route-unavailable` when no step is open.";
    RunStateErased = 409, "run-state-erased", "Events of the run have been erased.";
    BodyTooLarge = 413, "body_too_large", "The request body is past the limit.";
    InvalidJson = 422, "invalid_json", "The body is not JSON.";
    MissingField = 422, "missing_field", "A required field is absent or null.";
    InvalidValue = 422, "invalid_value", "A field has the wrong type or form.";
    BlankText = 422, "blank_text", "A field that needs text has none.";
    NulByte = 422, "nul_byte", "A string holds the NUL character.";
    TooLong = 422, "too_long", "A text, list or map is past its limit.";
    OutOfRange = 422, "out_of_range", "A number or date is outside its range.";
    InvalidExport = 422, "invalid_export", "The file is cut short, damaged or no export. Nothing was imported.";
    InvalidWorkflow = 422, "schema-invalid", "The provider is faulty. It may be any of a workflow's codes, and `diagnostics` lists all faults.";
    RateLimited = 429, "rate_limited", "The agent, org or address is past its request rate. Wait for `Retry-After`.";
    QueueFull = 429, "queue_full", "Too many of the org's requests are waiting. Nothing was done. Wait for `Retry-After`.";
    Internal = 500, "internal", "A fault in the service. Its log has the cause.";
    PaymentPending = 503, "payment_pending", "The org's payment for this memory has yet to settle or expire. Ask again, and make no other payment.";
    Unavailable = 503, "unavailable", "The database or another service is unreachable, the node is full, or a deletion interrupted the request. Retry with the same `Idempotency-Key`.";
}

impl Code {
    pub const fn status(self) -> u16 {
        self.row().0
    }

    pub const fn name(self) -> &'static str {
        self.row().1
    }

    pub const fn meaning(self) -> &'static str {
        self.row().2
    }

    pub fn because(self, message: impl Into<String>) -> Error {
        Error { code: self, message: message.into(), field: None, retry_after_seconds: None, more: None }
    }

    /// An error about one field. `problem` continues a sentence that starts with the field's name.
    pub fn at(self, field: &str, problem: impl fmt::Display) -> Error {
        Error { field: Some(field.to_owned()), ..self.because(format!("`{field}` {problem}")) }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error {
    pub code: Code,
    pub message: String,
    pub field: Option<String>,
    pub retry_after_seconds: Option<u64>,
    /// Extra fields for the error reply.
    pub more: Option<Box<serde_json::Value>>,
}

impl Error {
    pub fn not_found(what: &str) -> Self {
        Code::NotFound.because(format!("no such {what}"))
    }

    pub fn retry_after(self, seconds: u64) -> Self {
        Self { retry_after_seconds: Some(seconds), ..self }
    }

    pub fn with(mut self, fields: serde_json::Value) -> Self {
        let more = self.more.get_or_insert_with(|| serde_json::json!({}).into()).as_object_mut();
        more.into_iter().for_each(|more| more.extend(fields.as_object().cloned().unwrap_or_default()));
        self
    }

    /// Prefixes the field and the message with a part of the request, such as one item of a batch.
    pub fn within(self, part: &str) -> Self {
        let field = self.field.map_or_else(|| part.to_owned(), |field| format!("{part}.{field}"));
        Self { message: format!("{part}: {}", self.message), field: Some(field), ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
