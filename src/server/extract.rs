//! Reads requests. Whatever is wrong with one becomes a short error that names the field.

use std::{
    future::{Ready, ready},
    net::IpAddr,
    str::FromStr,
    time::Duration,
};

use actix_web::{FromRequest, HttpMessage, HttpRequest, dev::Payload, web};
use cg_actors::operations::{Decider, IdempotencyKey};
use cg_domain::{
    Code, Error, Result,
    caller::Caller,
    ids::OrgId,
    json::{self, VALUES_MAX},
    limits::BODY_BYTES_MAX,
    workflow::stored,
};
use futures_util::future::LocalBoxFuture;
use serde::de::DeserializeOwned;

use super::{
    error::{Refusal, Reply},
    gate::{Gate, header},
};
use crate::wire::{ADMIN_KEY_HEADER, IDEMPOTENCY_KEY_HEADER, explain, from_value, nul_at};

const BODY_TIMEOUT: Duration = Duration::from_secs(30);

macro_rules! extractor {
    ($type:ty $(where $parameter:ident: $bound:path)?, $read:expr) => {
        impl$(<$parameter: $bound>)? FromRequest for $type {
            type Error = Refusal;
            type Future = Ready<Reply<Self>>;

            fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
                let read: fn(&HttpRequest) -> Result<Self> = $read;
                ready(read(request).map_err(Refusal::from))
            }
        }
    };
}

/// The caller that the gate let in.
pub struct Auth(pub Caller);

extractor!(Auth, |request| {
    let caller = request.extensions_mut().remove();
    caller.map(Self).ok_or_else(|| Code::Unauthenticated.because("send an API key as `X-Agent-Key`"))
});

/// The caller, the operator, or both. It must come before `Auth`, which takes the caller.
pub struct Who(pub Decider);

extractor!(Who, |request| {
    let caller = request.extensions().get::<Caller>().cloned();
    let is_operator = header(request, ADMIN_KEY_HEADER).is_some_and(|key| gate(request).is_admin_key(key));
    if caller.is_none() {
        gate(request).must_be_admin(request)?;
    }
    Ok(Self(Decider { caller, is_operator }))
});

/// Proof that the request has the admin key.
pub struct Admin;

extractor!(Admin, |request| gate(request).must_be_admin(request).map(|()| Self));

/// Where the request comes from.
pub struct Address(pub IpAddr);

extractor!(Address, |request| Ok(Self(gate(request).address(request))));

fn gate(request: &HttpRequest) -> &Gate {
    request.app_data::<web::Data<Gate>>().expect("every app has the gate")
}

/// The `{org}` of the path.
pub struct NamedOrg(pub OrgId);

extractor!(NamedOrg, |request| {
    let name = web::Path::<String>::extract(request).into_inner().ok();
    name.and_then(|name| OrgId::parse("org", &name).ok()).map(Self).ok_or_else(|| Error::not_found("org"))
});

/// The `{id}` of the path.
pub struct Id<T>(pub T);

extractor!(Id<T> where T: FromStr<Err = Error>, |request| request.match_info().query("id").parse().map(Self));

pub struct Retry(pub IdempotencyKey);

extractor!(Retry, |request| {
    let key = request.headers().get(IDEMPOTENCY_KEY_HEADER).map(|key| String::from_utf8_lossy(key.as_bytes()));
    IdempotencyKey::parse(key.as_deref()).map(Self)
});

pub struct Params<T>(pub T);

extractor!(Params<T> where T: DeserializeOwned, |request| {
    let pairs = form_urlencoded::parse(request.query_string().as_bytes());
    if let Some((name, _)) = pairs.into_iter().find(|(_, value)| value.contains('\0')) {
        return Err(nul_at(&name));
    }
    let params = serde_path_to_error::deserialize(serde_urlencoded::Deserializer::new(pairs));
    params.map(Self).map_err(|error| explain(Code::InvalidParameter, &error))
});

pub struct Body<T>(pub T);

impl<T: DeserializeOwned> FromRequest for Body<T> {
    type Error = Refusal;
    type Future = LocalBoxFuture<'static, Reply<Self>>;

    fn from_request(request: &HttpRequest, payload: &mut Payload) -> Self::Future {
        let request = request.clone();
        let mut payload = payload.take();
        Box::pin(async move { Ok(Self(from_json(&read_body(&request, &mut payload).await?)?)) })
    }
}

pub struct Text(pub String);

impl FromRequest for Text {
    type Error = Refusal;
    type Future = LocalBoxFuture<'static, Reply<Self>>;

    fn from_request(request: &HttpRequest, payload: &mut Payload) -> Self::Future {
        let request = request.clone();
        let mut payload = payload.take();
        Box::pin(async move {
            let text = String::from_utf8(read_body(&request, &mut payload).await?.into());
            Ok(Self(text.map_err(|_| Code::InvalidValue.because("the body is not UTF-8 text"))?))
        })
    }
}

pub async fn read_body(request: &HttpRequest, payload: &mut Payload) -> Result<web::Bytes> {
    // JSON may double a text's length.
    let most = if request.path() == "/v1/workflows" { 2 * stored::BYTES_MAX + BODY_BYTES_MAX } else { BODY_BYTES_MAX };
    let too_large = || Code::BodyTooLarge.because(format!("the body may have {most} bytes"));
    let broken = |_| Code::InvalidJson.because("the body broke off");
    let declared = header(request, "Content-Length").and_then(|length| length.parse::<usize>().ok());
    if declared.is_some_and(|length| length > most) {
        return Err(too_large());
    }
    let payload = web::Payload::from_request(request, payload).into_inner().map_err(broken)?;
    let bytes = tokio::time::timeout(BODY_TIMEOUT, payload.to_bytes_limited(most)).await;
    let bytes = bytes.map_err(|_| Code::BodyTimeout.because("the body took too long to arrive"))?;
    bytes.map_err(|_| too_large())?.map_err(broken)
}

fn from_json<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    // Where every field is optional, so is the body.
    let bytes = if bytes.is_empty() { b"{}" } else { bytes };
    if bytes.len() > BODY_BYTES_MAX && json::count_values(bytes) > VALUES_MAX {
        return Err(Code::BodyTooLarge.because(format!("a body of this size may have {VALUES_MAX} values")));
    }
    let mut parser = serde_json::Deserializer::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes));
    let value = serde_path_to_error::deserialize(&mut parser).map_err(|error| explain(Code::InvalidJson, &error))?;
    parser.end().map_err(|error| Code::InvalidJson.because(error.to_string()))?;
    from_value(value)
}
