//! Errors as JSON.

use actix_web::{HttpResponse, ResponseError, http::StatusCode};
use cg_domain::Error;

use crate::wire::{Detail, FieldProblem, Problem};

pub type ApiResult<T> = Result<T, ApiError>;

#[derive(Debug)]
pub struct ApiError {
    error: Error,
    status: StatusCode,
}

impl ApiError {
    /// For a protocol that prescribes another status than the error's own. The body stays the same.
    pub fn with_status(self, status: StatusCode) -> Self {
        Self { status, ..self }
    }
}

impl From<Error> for ApiError {
    fn from(error: Error) -> Self {
        Self { status: StatusCode::from_u16(error.code.status()).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR), error }
    }
}

impl std::fmt::Display for ApiError {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.error.fmt(out)
    }
}

impl std::error::Error for ApiError {}

impl ResponseError for ApiError {
    fn status_code(&self) -> StatusCode {
        self.status
    }

    fn error_response(&self) -> HttpResponse {
        let Error { code, message, field, retry_after_seconds, more } = self.error.clone();
        let detail = if code.status() == StatusCode::UNPROCESSABLE_ENTITY {
            let loc = ["body".to_owned()].into_iter().chain(field.clone()).collect();
            Detail::Fields(vec![FieldProblem { r#type: code.name().into(), loc, msg: message, input: None }])
        } else {
            Detail::Sentence(message)
        };
        let mut response = HttpResponse::build(self.status_code());
        if let Some(seconds) = retry_after_seconds {
            response.insert_header(("Retry-After", seconds));
        }
        let mut body =
            serde_json::json!(Problem { detail, code: code.name().into(), field: field.unwrap_or_default() });
        if let (Some(body), Some(more)) = (body.as_object_mut(), more.as_ref().and_then(|it| it.as_object())) {
            body.extend(more.clone());
        }
        response.json(body)
    }
}
