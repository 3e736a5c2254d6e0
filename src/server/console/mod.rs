//! The web console: pages that are rendered here, from the same operations as the API's.
//!
//! A page is a `show` function and an `act` function. Its forms post to its own URL and name their action, so an error
//! shows the same page again with what was typed. An action that succeeds redirects to a page that shows its receipt.

mod action;
mod audience;
mod chart;
mod context;
mod display;
mod excerpt;
mod form;
mod list;
mod markdown;
mod names;
mod navigation;
mod pages;
mod refill;
mod serve;
mod sign_in;
mod submission;

use action::Acted;
use actix_web::{HttpRequest, HttpResponse, middleware::DefaultHeaders, web};
use askama::Template;
use cg_domain::{Code, Error, Result};
use context::PageContext;
use serve::{Act, Show, serve};

pub const ROOT: &str = "/console";
/// OAuth's authorization endpoint, under `ROOT`.
pub const CONSENT_PATH: &str = "/authorize";

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
    form-action 'self'; base-uri 'none'; frame-ancestors 'none'";
const ASSETS: &[(&str, &str, &[u8])] = &[
    ("console.css", "text/css", include_bytes!("assets/console.css")),
    ("icon.svg", "image/svg+xml", include_bytes!("assets/icon.svg")),
    ("forms.js", "text/javascript", include_bytes!("assets/forms.js")),
    ("live.js", "text/javascript", include_bytes!("assets/live.js")),
    ("flow.js", "text/javascript", include_bytes!("assets/flow.js")),
    ("graph.js", "text/javascript", include_bytes!("assets/graph.js")),
    ("cytoscape.min.js", "text/javascript", include_bytes!("assets/vendor/cytoscape.min.js")),
    ("cytoscape.LICENSE", "text/plain", include_bytes!("assets/vendor/cytoscape.LICENSE")),
];

pub fn configure(app: &mut web::ServiceConfig) {
    let headers =
        [("Content-Security-Policy", POLICY), ("Referrer-Policy", "same-origin"), ("Cache-Control", "no-store")];
    let console = web::scope(ROOT)
        .wrap(headers.into_iter().fold(DefaultHeaders::new(), DefaultHeaders::add))
        .route("/assets/{name}", web::get().to(asset))
        .configure(sign_in::configure)
        .configure(pages::configure)
        .default_service(web::to(|request, payload| serve(request, payload, missing, no_action)));
    app.service(web::redirect("/dashboard", ROOT)).service(web::redirect("/console/", ROOT)).service(console);
}

async fn asset(request: HttpRequest) -> HttpResponse {
    let Some((_, kind, bytes)) = ASSETS.iter().find(|(name, ..)| *name == request.match_info().query("name")) else {
        return HttpResponse::NotFound().finish();
    };
    HttpResponse::Ok().content_type(*kind).insert_header(("Cache-Control", "max-age=300")).body(*bytes)
}

fn page(app: &mut web::ServiceConfig, path: &str, show: impl Show, act: impl Act) {
    let handler = move |request, payload| serve(request, payload, show, act);
    app.service(web::resource(path).route(web::get().to(handler)).route(web::post().to(handler)));
}

async fn missing(_: &PageContext) -> Result<HttpResponse> {
    Err(Error::not_found("page"))
}

async fn no_action(_: &PageContext, _: &str) -> Acted {
    Err(Error::not_found("action").into())
}

fn render(page: impl Template) -> Result<HttpResponse> {
    let html = page.render().map_err(|_| Code::Internal.because("the page could not be written"))?;
    Ok(HttpResponse::Ok().content_type("text/html; charset=utf-8").body(html))
}

fn redirect(to: &str) -> HttpResponse {
    HttpResponse::SeeOther().insert_header(("Location", to)).finish()
}
