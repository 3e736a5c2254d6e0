//! Counts a large reply against its org's share of memory until the client has read it.

use std::{
    convert::Infallible,
    pin::Pin,
    task::{Context, Poll},
};

use actix_web::{
    HttpMessage,
    body::{BodySize, BoxBody, MessageBody},
    dev::ServiceResponse,
    http::Method,
    web::Bytes,
};
use cg_domain::core::principal::Principal;
use cg_service::{
    Service,
    admission::{self, UnreadReply},
};

use super::error::ApiError;

/// The server asks for the next chunk only when the client has room for it.
const CHUNK_BYTES: usize = 64 << 10;

struct CountedBody {
    rest: Bytes,
    _unread: UnreadReply,
}

impl MessageBody for CountedBody {
    type Error = Infallible;

    fn size(&self) -> BodySize {
        BodySize::Sized(self.rest.len() as u64)
    }

    fn poll_next(mut self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<Option<Result<Bytes, Infallible>>> {
        let length = self.rest.len().min(CHUNK_BYTES);
        Poll::Ready((length > 0).then(|| Ok(self.rest.split_to(length))))
    }
}

pub fn count(service: &Service, response: ServiceResponse) -> ServiceResponse {
    let reader = response.request().extensions().get::<Principal>().cloned();
    let (Some(reader), BodySize::Sized(bytes)) = (reader, response.response().body().size()) else { return response };
    if bytes <= CHUNK_BYTES as u64 {
        return response;
    }
    match admission::unread_replies(service).add(
        &reader.org,
        bytes as usize,
        response.request().method() == Method::GET,
    ) {
        Ok(unread) => response.map_body(|_, body| {
            body.try_into_bytes().map_or_else(|whole| whole, |rest| BoxBody::new(CountedBody { rest, _unread: unread }))
        }),
        Err(error) => response.error_response(ApiError::from(error)),
    }
}
