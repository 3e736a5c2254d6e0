//! Handlers. Each reads its request, calls one operation and maps the result to a body.

mod admin;
mod agents;
mod identity;
mod memories;
mod operations;
mod orgs;
mod recall;
mod sessions;
mod watches;

use actix_web::{HttpResponse, HttpResponseBuilder, web};
use cg_domain::listing::Page;
use serde::Serialize;
use utoipa_actix_web::service_config::ServiceConfig;

type Service = web::Data<cg_actors::Service>;

pub fn configure(app: &mut ServiceConfig) {
    app.configure(agents::configure).configure(memories::configure).configure(recall::configure);
    app.configure(sessions::configure).configure(watches::configure).configure(operations::configure);
    app.configure(identity::configure).configure(orgs::configure).configure(admin::configure);
}

/// A list is a bare array, so its cursor travels in a header.
fn paging(next: Option<impl ToString>) -> HttpResponseBuilder {
    let mut response = HttpResponse::Ok();
    if let Some(cursor) = next {
        response.insert_header((super::NEXT_CURSOR_HEADER, cursor.to_string()));
    }
    response
}

fn paged<T, Body: Serialize>(page: Page<T>, body: impl Fn(T) -> Body) -> HttpResponse {
    paging(page.next).json(page.items.into_iter().map(body).collect::<Vec<_>>())
}
