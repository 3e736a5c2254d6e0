//! Handlers. Each reads its request, calls one operation and maps the result to a body.

mod admin;
mod ag_ui;
mod agents;
mod evolution;
mod federation;
mod identity;
mod live;
mod memories;
mod operations;
mod orgs;
mod payments;
mod provenance;
mod recall;
mod sessions;
mod skills;
mod trust;
mod watches;
mod workflows;

use actix_web::{HttpResponse, HttpResponseBuilder, web};
use cg_domain::{Code, listing::Page};
pub use orgs::export_file;
pub use provenance::session_file;
use serde::{Serialize, Serializer};
use utoipa_actix_web::service_config::ServiceConfig;

use super::error::Reply;

type Service = web::Data<cg_actors::Service>;
type Federation = web::Data<cg_federation::Federation>;

pub fn configure(app: &mut ServiceConfig) {
    app.configure(agents::configure).configure(memories::configure).configure(recall::configure);
    app.configure(sessions::configure).configure(watches::configure).configure(operations::configure);
    app.configure(identity::configure).configure(orgs::configure).configure(admin::configure);
    app.configure(trust::configure).configure(live::configure).configure(ag_ui::configure);
    app.configure(federation::configure).configure(payments::configure).configure(super::ucp::configure);
    app.configure(provenance::configure).configure(evolution::configure).configure(skills::configure);
    app.configure(workflows::configure);
}

/// A list is a bare array, so its cursor travels in a header.
fn paging(next: Option<impl ToString>) -> HttpResponseBuilder {
    let mut response = HttpResponse::Ok();
    if let Some(cursor) = next {
        response.insert_header((crate::wire::NEXT_CURSOR_HEADER, cursor.to_string()));
    }
    response
}

fn paged<T, Body: Serialize>(page: Page<T>, body: impl Fn(T) -> Body) -> HttpResponse {
    paging(page.next).json(page.items.into_iter().map(body).collect::<Vec<_>>())
}

/// A list that may run to megabytes is written on another thread, since this one serves other orgs too.
async fn large<T: Send + 'static, Body: Serialize + 'static>(
    mut response: HttpResponseBuilder,
    items: Vec<T>,
    body: fn(T) -> Body,
) -> Reply<HttpResponse> {
    let write = move || {
        let mut json = Vec::new();
        serde_json::Serializer::new(&mut json).collect_seq(items.into_iter().map(body))?;
        json.shrink_to_fit();
        serde_json::Result::Ok(json)
    };
    let json = web::block(write).await;
    let json =
        json.ok().and_then(Result::ok).ok_or_else(|| Code::Internal.because("the reply could not be written"))?;
    Ok(response.content_type("application/json").body(json))
}
