//! Handlers. Each reads its request, calls one operation and maps the result to a body.

mod agents;
mod memories;
mod operations;
mod recall;
mod sessions;
mod watches;

use actix_web::{HttpResponse, web};
use cg_domain::listing::Page;
use serde::Serialize;
use utoipa_actix_web::service_config::ServiceConfig;

type Service = web::Data<cg_actors::Service>;

pub fn configure(app: &mut ServiceConfig) {
    app.configure(agents::configure).configure(memories::configure).configure(recall::configure);
    app.configure(sessions::configure).configure(watches::configure).configure(operations::configure);
}

/// A list is a bare array, so its cursor travels in a header.
fn paged<T, Body: Serialize>(page: Page<T>, body: impl Fn(T) -> Body) -> HttpResponse {
    let mut response = HttpResponse::Ok();
    if let Some(cursor) = page.next {
        response.insert_header((super::NEXT_CURSOR_HEADER, cursor.to_string()));
    }
    response.json(page.items.into_iter().map(body).collect::<Vec<_>>())
}
