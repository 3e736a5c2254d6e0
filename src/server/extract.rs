//! What handlers take as arguments. Whatever is wrong with a request becomes a short error that names the field.

use std::{
    future::{Ready, ready},
    marker::PhantomData,
    net::IpAddr,
    str::FromStr,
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
};
use cg_service::{live::Channel, memories::IdempotencyKey, workflows::RunCaller};
use futures_util::future::LocalBoxFuture;
use serde::de::DeserializeOwned;
use utoipa::{IntoParams, ToSchema};

use super::{
    error::{ApiError, ApiResult},
    gate::Gate,
    openapi::{JSON, OperationDoc},
    request::{header, read_body},
    routes::Input,
};
use crate::wire::{ADMIN_KEY_HEADER, IDEMPOTENCY_KEY_HEADER, LAST_EVENT_ID_HEADER, Raw, explain, from_value, nul_at};

/// An extractor that reads only the head of the request.
macro_rules! extractor {
    ($type:ty $(where [$($parameter:ident: $bound:path),+])?, $read:expr) => {
        impl$(<$($parameter: $bound),+>)? FromRequest for $type {
            type Error = ApiError;
            type Future = Ready<ApiResult<Self>>;

            fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
                let read: fn(&HttpRequest) -> Result<Self> = $read;
                ready(read(request).map_err(ApiError::from))
            }
        }
    };
}

// These read no id, query or body, so they fit every endpoint.
impl<I, Q, B, T> Input<I, Q, B> for web::Data<T> {}
impl<I, Q, B> Input<I, Q, B> for HttpRequest {}
impl<I, Q, B> Input<I, Q, B> for Auth {}
impl<I, Q, B> Input<I, Q, B> for Option<Auth> {}
impl<I, Q, B> Input<I, Q, B> for CallerOrOperator {}
impl<I, Q, B> Input<I, Q, B> for Admin {}
impl<I, Q, B> Input<I, Q, B> for ClientAddress {}

/// The caller that the gate authenticated.
pub struct Auth(pub Caller);

extractor!(Auth, |request| {
    let caller = request.extensions_mut().remove();
    caller.map(Self).ok_or_else(|| Code::Unauthenticated.because("send an API key as `X-Agent-Key`"))
});

/// The caller, the operator, or both. It must come before `Auth`, which takes the caller out of the request.
pub struct CallerOrOperator(pub RunCaller);

extractor!(CallerOrOperator, |request| {
    let caller = request.extensions().get::<Caller>().cloned();
    let is_operator = header(request, ADMIN_KEY_HEADER).is_some_and(|key| gate(request).is_admin_key(key));
    if caller.is_none() {
        gate(request).must_be_admin(request)?;
    }
    Ok(Self(RunCaller { caller, is_operator }))
});

/// Checks the admin key a second time, so that a mistake in an endpoint's declaration cannot open its handler.
pub struct Admin;

extractor!(Admin, |request| gate(request).must_be_admin(request).map(|()| Self));

pub struct ClientAddress(pub IpAddr);

extractor!(ClientAddress, |request| Ok(Self(gate(request).client_address(request))));

fn gate(request: &HttpRequest) -> &Gate {
    request.app_data::<web::Data<Gate>>().expect("every app has the gate")
}

/// The `{id}` of the path.
pub struct Id<T>(pub T);

extractor!(Id<T> where [T: FromStr<Err = Error>], |request| request.match_info().query("id").parse().map(Self));

impl<T, Q, B> Input<T, Q, B> for Id<T> {}

/// The `{id}` of the path, and the file path that follows it.
pub struct IdAndPath<T>(pub T, pub String);

extractor!(IdAndPath<T> where [T: FromStr<Err = Error>], |request| {
    let id = request.match_info().query("id").parse()?;
    let parts = web::Path::<(String, String)>::extract(request).into_inner().map_err(|_| Error::not_found("file"))?;
    Ok(Self(id, parts.into_inner().1))
});

impl<T, Q, B> Input<(T, String), Q, B> for IdAndPath<T> {}

/// The `{org}` of the path.
pub struct OrgInPath(pub OrgId);

extractor!(OrgInPath, |request| {
    let name = web::Path::<String>::extract(request).into_inner().ok();
    name.and_then(|name| OrgId::parse("org", &name).ok()).map(Self).ok_or_else(|| Error::not_found("org"))
});

impl<Q, B> Input<OrgId, Q, B> for OrgInPath {}

/// The `{channel}` of the path.
pub struct ChannelInPath(pub Channel);

extractor!(ChannelInPath, |request| {
    request.match_info().query("channel").parse().map(Self).map_err(|_| Error::not_found("stream"))
});

impl<Q, B> Input<Channel, Q, B> for ChannelInPath {
    fn document(doc: &mut OperationDoc) {
        doc.id_schema::<Channel>();
    }
}

pub struct Idempotency(pub IdempotencyKey);

extractor!(Idempotency, |request| {
    let key = request.headers().get(IDEMPOTENCY_KEY_HEADER).map(|key| String::from_utf8_lossy(key.as_bytes()));
    IdempotencyKey::parse(key.as_deref()).map(Self)
});

impl<I, Q, B> Input<I, Q, B> for Idempotency {
    fn document(doc: &mut OperationDoc) {
        doc.optional_header(IDEMPOTENCY_KEY_HEADER);
    }
}

pub struct LastEventId(pub Option<String>);

extractor!(LastEventId, |request| Ok(Self(header(request, LAST_EVENT_ID_HEADER).map(Into::into))));

impl<I, Q, B> Input<I, Q, B> for LastEventId {
    fn document(doc: &mut OperationDoc) {
        doc.optional_header(LAST_EVENT_ID_HEADER);
    }
}

/// The query string, as one struct.
pub struct Params<T>(pub T);

extractor!(Params<T> where [T: DeserializeOwned], |request| read_query(request).map(Self));

impl<I, T: IntoParams, B> Input<I, T, B> for Params<T> {
    fn document(doc: &mut OperationDoc) {
        doc.query::<T>();
    }
}

/// The query string, as a tuple of structs that each read their own parameters.
pub struct ParamGroups<T>(pub T);

macro_rules! param_groups {
    ($($group:ident),+) => {
        extractor!(ParamGroups<($($group),+)> where [$($group: DeserializeOwned),+], |request| {
            Ok(Self(($(read_query::<$group>(request)?),+)))
        });

        impl<I, B, $($group: IntoParams),+> Input<I, ($($group),+), B> for ParamGroups<($($group),+)> {
            fn document(doc: &mut OperationDoc) {
                $(doc.query::<$group>();)+
            }
        }
    };
}

param_groups!(T, U);
param_groups!(T, U, V);
param_groups!(T, U, V, W);

fn read_query<T: DeserializeOwned>(request: &HttpRequest) -> Result<T> {
    let pairs = form_urlencoded::parse(request.query_string().as_bytes());
    if let Some((name, _)) = pairs.into_iter().find(|(_, value)| value.contains('\0')) {
        return Err(nul_at(&name));
    }
    let params = serde_path_to_error::deserialize(serde_urlencoded::Deserializer::new(pairs));
    params.map_err(|error| explain(Code::InvalidParameter, &error))
}

/// A JSON body.
pub struct Body<T>(pub T);

impl<T: DeserializeOwned + 'static> FromRequest for Body<T> {
    type Error = ApiError;
    type Future = LocalBoxFuture<'static, ApiResult<Self>>;

    fn from_request(request: &HttpRequest, payload: &mut Payload) -> Self::Future {
        parse_body(request, payload, |bytes| from_json(&bytes).map(Self))
    }
}

impl<I, Q, T: ToSchema + 'static> Input<I, Q, T> for Body<T> {
    fn document(doc: &mut OperationDoc) {
        doc.consumes::<T>(JSON);
    }
}

/// The bytes of a JSON body, for a handler that checks a signature over them or reports bad JSON in its own way.
pub struct UnparsedBody<T>(pub web::Bytes, pub PhantomData<T>);

impl<T: 'static> FromRequest for UnparsedBody<T> {
    type Error = ApiError;
    type Future = LocalBoxFuture<'static, ApiResult<Self>>;

    fn from_request(request: &HttpRequest, payload: &mut Payload) -> Self::Future {
        parse_body(request, payload, |bytes| Ok(Self(bytes, PhantomData)))
    }
}

impl<I, Q, T: ToSchema + 'static> Input<I, Q, T> for UnparsedBody<T> {
    fn document(doc: &mut OperationDoc) {
        doc.consumes::<T>(JSON);
    }
}

/// A body of UTF-8 text.
pub struct Text(pub String);

impl FromRequest for Text {
    type Error = ApiError;
    type Future = LocalBoxFuture<'static, ApiResult<Self>>;

    fn from_request(request: &HttpRequest, payload: &mut Payload) -> Self::Future {
        parse_body(request, payload, |bytes| {
            String::from_utf8(bytes.into())
                .map(Self)
                .map_err(|_| Code::InvalidValue.because("the body is not UTF-8 text"))
        })
    }
}

// A route with one of these names its media types, with `consumes`.
impl<I, Q> Input<I, Q, Raw> for Text {}
impl<I, Q> Input<I, Q, Raw> for web::Payload {}

fn parse_body<T: 'static>(
    request: &HttpRequest,
    payload: &mut Payload,
    parse: fn(web::Bytes) -> Result<T>,
) -> LocalBoxFuture<'static, ApiResult<T>> {
    let request = request.clone();
    let mut payload = payload.take();
    Box::pin(async move { Ok(parse(read_body(&request, &mut payload).await?)?) })
}

fn from_json<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    // If every field is optional, so is the body.
    let bytes = if bytes.is_empty() { b"{}" } else { bytes };
    if bytes.len() > BODY_BYTES_MAX && json::count_values(bytes) > VALUES_MAX {
        return Err(Code::BodyTooLarge.because(format!("a body of this size may have {VALUES_MAX} values")));
    }
    let mut parser = serde_json::Deserializer::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes));
    let value = serde_path_to_error::deserialize(&mut parser).map_err(|error| explain(Code::InvalidJson, &error))?;
    parser.end().map_err(|error| Code::InvalidJson.because(error.to_string()))?;
    from_value(value)
}
