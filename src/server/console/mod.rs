//! The web console: pages that are rendered here, from the same operations as the API's.
//!
//! A page is a `show` and an `act`. Its forms post to its own address and name their action, so a refusal shows the
//! same page again with what was typed.

mod chart;
mod form;
mod pages;
mod show;
mod sign_in;
mod visit;

use actix_web::{
    HttpRequest, HttpResponse,
    http::{Method, StatusCode},
    middleware::DefaultHeaders,
    web,
};
use askama::Template;
use cg_domain::{Code, Error, Result};
use visit::Visit;

pub const ROOT: &str = "/console";

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
    form-action 'self'; base-uri 'none'; frame-ancestors 'none'";
const ASSETS: &[(&str, &str, &[u8])] = &[
    ("console.css", "text/css", include_bytes!("assets/console.css")),
    ("icon.svg", "image/svg+xml", include_bytes!("assets/icon.svg")),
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

/// How an action ends.
enum Done {
    /// Back to the page, which says that it is done.
    Stay,
    Go(String),
    /// What it is, and a secret that is shown this once.
    Reveal(&'static str, String),
    /// It destroys something, so this is asked first.
    Ask(String),
    Respond(HttpResponse),
}

fn page(app: &mut web::ServiceConfig, path: &str, show: impl Show, act: impl Act) {
    let handler = move |request, payload| serve(request, payload, show, act);
    app.service(web::resource(path).route(web::get().to(handler)).route(web::post().to(handler)));
}

trait Show: AsyncFn(&Visit) -> Result<HttpResponse> + Copy + 'static {}
impl<F: AsyncFn(&Visit) -> Result<HttpResponse> + Copy + 'static> Show for F {}

trait Act: AsyncFn(&Visit, &str) -> Result<Done> + Copy + 'static {}
impl<F: AsyncFn(&Visit, &str) -> Result<Done> + Copy + 'static> Act for F {}

async fn missing(_: &Visit) -> Result<HttpResponse> {
    Err(Error::not_found("page"))
}

async fn no_action(_: &Visit, _: &str) -> Result<Done> {
    Err(Error::not_found("action"))
}

fn render(page: impl Template) -> Result<HttpResponse> {
    let html = page.render().map_err(|_| Code::Internal.because("the page could not be written"))?;
    Ok(HttpResponse::Ok().content_type("text/html; charset=utf-8").body(html))
}

fn go(to: &str) -> HttpResponse {
    HttpResponse::SeeOther().insert_header(("Location", to)).finish()
}

#[derive(Template)]
#[template(path = "problem.html")]
struct Problem<'a> {
    v: &'a Visit,
}

#[derive(Template)]
#[template(path = "confirm.html")]
struct Confirm<'a> {
    v: &'a Visit,
    question: String,
}

async fn serve(request: HttpRequest, payload: web::Payload, show: impl Show, act: impl Act) -> HttpResponse {
    let mut visit = Visit::new(request);
    let mut response = match respond(&mut visit, payload, show, act).await {
        Ok(response) => response,
        Err(error) if error.code == Code::Unauthenticated && visit.is_anonymous() && !sign_in::is_at(&visit) => {
            go(&sign_in::address_for(&visit))
        }
        Err(error) => {
            visit.error = Some(error);
            render(Problem { v: &visit }).unwrap_or_else(|_| HttpResponse::InternalServerError().finish())
        }
    };
    if let Some(error) = visit.error.as_ref().filter(|_| response.status() == StatusCode::OK) {
        *response.status_mut() = StatusCode::from_u16(error.code.status()).unwrap_or_default();
    }
    response
}

async fn respond(visit: &mut Visit, payload: web::Payload, show: impl Show, act: impl Act) -> Result<HttpResponse> {
    visit.admit(payload).await?;
    if visit.request.method() == Method::POST {
        let acted = match visit.must_be_our_form() {
            Ok(()) => act(visit, visit.form.get("do")).await,
            Err(refusal) => Err(refusal),
        };
        match acted {
            Ok(Done::Stay) => return Ok(go(&visit.here_with("done", visit.form.get("do")))),
            Ok(Done::Go(address)) => return Ok(go(&address)),
            Ok(Done::Ask(question)) => return render(Confirm { v: visit, question }),
            Ok(Done::Respond(response)) => return Ok(response),
            Ok(Done::Reveal(what, secret)) => visit.secret = Some((what, secret)),
            Err(error) => visit.error = Some(error),
        }
    }
    match show(visit).await {
        Err(error) if matches!(error.code.status(), 400 | 422) && !visit.query.0.is_empty() => {
            (visit.refused_query, visit.error) = (std::mem::take(&mut visit.query), Some(error));
            show(visit).await
        }
        shown => shown,
    }
}
