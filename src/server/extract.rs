//! Reads requests. Whatever is wrong with one becomes a short error that names the field.

use std::{
    future::{Ready, ready},
    net::IpAddr,
    str::FromStr,
    time::Duration,
};

use actix_web::{FromRequest, HttpMessage, HttpRequest, dev::Payload, web};
use cg_domain::{
    Code, Error, Result,
    core::{
        ids::OrgId,
        json::{self, VALUES_MAX},
        limits::BODY_BYTES_MAX,
    },
    identity::caller::Caller,
    text::{secrets, shorten},
    workflows::stored,
};
use cg_service::{memories::IdempotencyKey, workflows::RunCaller};
use futures_util::future::LocalBoxFuture;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{
    error::{Refusal, Reply},
    gate::{ADMIN_KEY_HEADER, Gate, header},
};

const BODY_TIMEOUT: Duration = Duration::from_secs(30);
const FIELD_CHARS_MAX: usize = 80;
const MESSAGE_CHARS_MAX: usize = 160;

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
pub struct Who(pub RunCaller);

extractor!(Who, |request| {
    let caller = request.extensions().get::<Caller>().cloned();
    let is_operator = header(request, ADMIN_KEY_HEADER).is_some_and(|key| gate(request).is_admin_key(key));
    if caller.is_none() {
        gate(request).must_be_admin(request)?;
    }
    Ok(Self(RunCaller { caller, is_operator }))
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
    let key = request.headers().get("Idempotency-Key").map(|key| String::from_utf8_lossy(key.as_bytes()));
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

/// Reads a JSON object as a request.
pub fn from_value<T: DeserializeOwned>(mut value: Value) -> Result<T> {
    let Value::Object(fields) = &mut value else {
        return Err(Code::InvalidJson.because("the body must be a JSON object"));
    };
    // Null means the same as absent.
    fields.retain(|_, value| !value.is_null());
    // Some languages write every number as `3.0`.
    for value in fields.values_mut() {
        *value = value
            .as_f64()
            .filter(|number| number.fract() == 0.0 && number.abs() < 1e15)
            .map_or_else(|| value.take(), |it| (it as i64).into());
    }
    for item in fields.values_mut().filter_map(Value::as_array_mut).flatten().filter_map(Value::as_object_mut) {
        item.retain(|_, value| !value.is_null());
    }
    if let Some((name, _)) = fields.iter().find(|(_, value)| holds_nul(value)) {
        return Err(nul_at(name));
    }
    serde_path_to_error::deserialize(value).map_err(|error| explain(Code::InvalidValue, &error))
}

pub fn holds_nul(value: &Value) -> bool {
    match value {
        Value::String(text) => text.contains('\0'),
        Value::Array(items) => items.iter().any(holds_nul),
        Value::Object(fields) => fields.iter().any(|(name, value)| name.contains('\0') || holds_nul(value)),
        _ => false,
    }
}

fn nul_at(field: &str) -> Error {
    Code::NulByte.at(&shorten(field, FIELD_CHARS_MAX), "must not hold the NUL character")
}

fn explain<E: std::fmt::Display>(code: Code, error: &serde_path_to_error::Error<E>) -> Error {
    let path = shorten(error.path().to_string().trim_matches(['.', '?']), FIELD_CHARS_MAX);
    let message = error.inner().to_string();
    if let Some(name) = message.strip_prefix("missing field `").and_then(|rest| rest.strip_suffix('`')) {
        return Code::MissingField.at(format!("{path}.{name}").trim_start_matches('.'), "is required");
    }
    // Serde quotes what came before it says what was expected.
    let message = match message.rsplit_once(", expected ") {
        Some((_, expected)) => format!("expected {}", in_json_terms(expected)),
        None => secrets::masked(&shorten(&message, MESSAGE_CHARS_MAX)),
    };
    if path.is_empty() {
        code.because(format!("unreadable request: {message}"))
    } else {
        code.at(&path, format!("is unreadable: {message}"))
    }
}

fn in_json_terms(expected: &str) -> &str {
    match expected {
        "i64" => "a whole number",
        "f64" => "a number",
        "a sequence" => "a list",
        other if other == "a map" || other.starts_with("struct ") => "an object",
        other => other,
    }
}
