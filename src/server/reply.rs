//! What handlers return. Each type says which wire reply it sends, and with which status.
//!
//! Beside these, `Json<T>` is a plain 200, and `HttpResponse` is for an endpoint whose reply is `Raw`.

use std::marker::PhantomData;

use actix_web::{
    HttpRequest, HttpResponse, HttpResponseBuilder, Responder,
    body::BoxBody,
    web::{self, Json},
};
use cg_domain::{
    Code,
    core::paging::{Cursor, Page},
};
use serde::{Serialize, Serializer};
use utoipa::ToSchema;

use super::{
    error::ApiResult,
    openapi::{JSON, OperationDoc},
    routes::Output,
};
use crate::wire::{NEXT_CURSOR_HEADER, Raw, Windowed};

impl<Reply, T: Output<Reply>> Output<Reply> for ApiResult<T> {
    fn document(doc: &mut OperationDoc) {
        T::document(doc);
    }
}

impl<T: ToSchema + 'static> Output<T> for Json<T> {
    fn document(doc: &mut OperationDoc) {
        doc.json_reply::<T>(200);
    }
}

/// Its route names the media types, with `produces`.
impl Output<Raw> for HttpResponse {
    fn document(_: &mut OperationDoc) {}
}

/// JSON of type `T`, with a status and headers of its own.
pub struct JsonReply<T, const STATUS: u16 = 200>(HttpResponse, PhantomData<T>);

pub type Created<T> = JsonReply<T, 201>;
pub type Accepted<T> = JsonReply<T, 202>;

impl<T: Serialize, const STATUS: u16> JsonReply<T, STATUS> {
    pub fn new(body: T) -> Self {
        Self::with_headers(body, [])
    }

    pub fn with_headers<'a>(body: T, headers: impl IntoIterator<Item = (&'a str, String)>) -> Self {
        let mut response = HttpResponse::build(STATUS.try_into().unwrap_or_default());
        for header in headers {
            response.insert_header(header);
        }
        Self(response.json(body), PhantomData)
    }

    /// For a reply that holds a secret.
    pub fn no_store(body: T) -> Self {
        Self::with_headers(body, [("Cache-Control", "no-store".into())])
    }

    /// For a body that was serialised elsewhere. Nothing checks that it is a `T`.
    pub fn prebuilt(response: HttpResponse) -> Self {
        Self(response, PhantomData)
    }
}

impl<T, const STATUS: u16> Responder for JsonReply<T, STATUS> {
    type Body = BoxBody;

    fn respond_to(self, _: &HttpRequest) -> HttpResponse {
        self.0
    }
}

impl<T: ToSchema + 'static, const STATUS: u16> Output<T> for JsonReply<T, STATUS> {
    fn document(doc: &mut OperationDoc) {
        doc.json_reply::<T>(STATUS);
    }
}

pub struct Empty<const STATUS: u16>;

pub type NoContent = Empty<204>;

impl<const STATUS: u16> Responder for Empty<STATUS> {
    type Body = BoxBody;

    fn respond_to(self, _: &HttpRequest) -> HttpResponse {
        HttpResponse::build(STATUS.try_into().unwrap_or_default()).finish()
    }
}

impl<const STATUS: u16> Output<()> for Empty<STATUS> {
    fn document(doc: &mut OperationDoc) {
        doc.empty_reply(STATUS);
    }
}

/// A JSON array. If there is a next page, its cursor is in a header.
pub struct List<T>(HttpResponse, PhantomData<T>);

impl<T: Serialize + 'static> List<T> {
    pub fn new(items: impl IntoIterator<Item = T>) -> Self {
        Self::with_cursor(items, None::<Cursor>)
    }

    pub fn with_cursor(items: impl IntoIterator<Item = T>, next: Option<impl ToString>) -> Self {
        Self(page_response(next).json(Vec::from_iter(items)), PhantomData)
    }

    pub fn page<Item>(page: Page<Item>, to_wire: impl Fn(Item) -> T) -> Self {
        Self::with_cursor(page.items.into_iter().map(to_wire), page.next)
    }

    /// For a list that may run to megabytes. It is serialised on another thread, since this one serves other orgs too.
    pub async fn large<Item: Send + 'static>(
        items: Vec<Item>,
        next: Option<Cursor>,
        to_wire: fn(Item) -> T,
    ) -> ApiResult<Self> {
        let serialize = move || {
            let mut json = Vec::new();
            serde_json::Serializer::new(&mut json).collect_seq(items.into_iter().map(to_wire))?;
            json.shrink_to_fit();
            serde_json::Result::Ok(json)
        };
        let json = web::block(serialize).await.ok().and_then(Result::ok);
        let json = json.ok_or_else(|| Code::Internal.because("the reply could not be written"))?;
        Ok(Self(page_response(next).content_type(JSON).body(json), PhantomData))
    }

    pub fn csv(text: String, next: Option<Cursor>) -> Self {
        Self(page_response(next).content_type("text/csv; charset=utf-8").body(text), PhantomData)
    }
}

fn page_response(next: Option<impl ToString>) -> HttpResponseBuilder {
    let mut response = HttpResponse::Ok();
    if let Some(cursor) = next {
        response.insert_header((NEXT_CURSOR_HEADER, cursor.to_string()));
    }
    response
}

impl<T> Responder for List<T> {
    type Body = BoxBody;

    fn respond_to(self, _: &HttpRequest) -> HttpResponse {
        self.0
    }
}

impl<T: ToSchema + 'static> Output<Vec<T>> for List<T> {
    fn document(doc: &mut OperationDoc) {
        doc.list_reply::<T>();
    }
}

/// A list that is paged by offset, with its total.
pub struct OffsetList<T>(pub Windowed<T>);

impl<T: Serialize> Responder for OffsetList<T> {
    type Body = BoxBody;

    fn respond_to(self, _: &HttpRequest) -> HttpResponse {
        HttpResponse::Ok().json(self.0)
    }
}

impl<T: ToSchema + 'static> Output<Windowed<T>> for OffsetList<T>
where
    Windowed<T>: ToSchema,
{
    fn document(doc: &mut OperationDoc) {
        doc.windowed_reply::<T>();
    }
}
