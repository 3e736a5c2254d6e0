//! Errors as JSON.

use actix_web::{HttpResponse, ResponseError, http::StatusCode};
use cg_domain::Error;

use crate::wire::{Detail, FieldProblem, Problem};

pub type Reply<T> = Result<T, Refusal>;

#[derive(Debug)]
pub struct Refusal(Error);

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl std::fmt::Display for Refusal {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(out)
    }
}

impl std::error::Error for Refusal {}

impl ResponseError for Refusal {
    fn status_code(&self) -> StatusCode {
        StatusCode::from_u16(self.0.code.status()).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
    }

    fn error_response(&self) -> HttpResponse {
        let Error { code, message, field, retry_after_seconds, more } = self.0.clone();
        let detail = if self.status_code() == StatusCode::UNPROCESSABLE_ENTITY {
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
        body.as_object_mut().into_iter().for_each(|body| {
            body.extend(
                more.iter()
                    .filter_map(|it| it.as_object())
                    .flatten()
                    .map(|(name, value)| (name.clone(), value.clone())),
            )
        });
        response.json(body)
    }
}
