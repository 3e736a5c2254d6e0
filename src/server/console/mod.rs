//! The web console: pages that are rendered here, from the same operations as the API's.
//!
//! A page is a `show` function and an `act` function. Its forms post to its own URL and name their action, so an error
//! shows the same page again with what was typed.

mod chart;
mod context;
mod display;
mod form;
mod pages;
mod sign_in;

use actix_web::{
    HttpRequest, HttpResponse,
    http::{Method, StatusCode},
    middleware::DefaultHeaders,
    web,
};
use askama::Template;
use cg_domain::{Code, Error, Result};
use context::PageContext;

pub const ROOT: &str = "/console";
/// OAuth's authorization endpoint, under `ROOT`.
pub const CONSENT_PATH: &str = "/authorize";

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
enum ActionOutcome {
    /// Redirects to the same page, which shows a notice.
    Stay,
    Redirect(String),
    /// A label, and a secret that is shown only this once.
    ShowSecret(&'static str, String),
    /// The action is destructive, so this question is asked first.
    Confirm(String),
    Respond(HttpResponse),
}

fn page(app: &mut web::ServiceConfig, path: &str, show: impl Show, act: impl Act) {
    let handler = move |request, payload| serve(request, payload, show, act);
    app.service(web::resource(path).route(web::get().to(handler)).route(web::post().to(handler)));
}

trait Show: AsyncFn(&PageContext) -> Result<HttpResponse> + Copy + 'static {}
impl<F: AsyncFn(&PageContext) -> Result<HttpResponse> + Copy + 'static> Show for F {}

trait Act: AsyncFn(&PageContext, &str) -> Result<ActionOutcome> + Copy + 'static {}
impl<F: AsyncFn(&PageContext, &str) -> Result<ActionOutcome> + Copy + 'static> Act for F {}

async fn missing(_: &PageContext) -> Result<HttpResponse> {
    Err(Error::not_found("page"))
}

async fn no_action(_: &PageContext, _: &str) -> Result<ActionOutcome> {
    Err(Error::not_found("action"))
}

fn render(page: impl Template) -> Result<HttpResponse> {
    let html = page.render().map_err(|_| Code::Internal.because("the page could not be written"))?;
    Ok(HttpResponse::Ok().content_type("text/html; charset=utf-8").body(html))
}

fn redirect(to: &str) -> HttpResponse {
    HttpResponse::SeeOther().insert_header(("Location", to)).finish()
}

#[derive(Template)]
#[template(path = "problem.html")]
struct Problem<'a> {
    ctx: &'a PageContext,
}

#[derive(Template)]
#[template(path = "confirm.html")]
struct Confirm<'a> {
    ctx: &'a PageContext,
    question: String,
}

async fn serve(request: HttpRequest, payload: web::Payload, show: impl Show, act: impl Act) -> HttpResponse {
    let mut ctx = PageContext::new(request);
    let mut response = match respond(&mut ctx, payload, show, act).await {
        Ok(response) => response,
        Err(error) if error.code == Code::Unauthenticated && ctx.is_anonymous() && !sign_in::is_sign_in_page(&ctx) => {
            redirect(&sign_in::url_for(&ctx))
        }
        Err(error) => {
            ctx.error = Some(error);
            render(Problem { ctx: &ctx }).unwrap_or_else(|_| HttpResponse::InternalServerError().finish())
        }
    };
    if let Some(error) = ctx.error.as_ref().filter(|_| response.status() == StatusCode::OK) {
        *response.status_mut() = StatusCode::from_u16(error.code.status()).unwrap_or_default();
    }
    response
}

async fn respond(ctx: &mut PageContext, payload: web::Payload, show: impl Show, act: impl Act) -> Result<HttpResponse> {
    ctx.admit(payload).await?;
    if ctx.request.method() == Method::POST {
        let acted = match ctx.check_csrf() {
            Ok(()) => act(ctx, ctx.form.get("do")).await,
            Err(refusal) => Err(refusal),
        };
        match acted {
            Ok(ActionOutcome::Stay) => return Ok(redirect(&ctx.url_with("done", ctx.form.get("do")))),
            Ok(ActionOutcome::Redirect(address)) => return Ok(redirect(&address)),
            Ok(ActionOutcome::Confirm(question)) => return render(Confirm { ctx, question }),
            Ok(ActionOutcome::Respond(response)) => return Ok(response),
            Ok(ActionOutcome::ShowSecret(what, secret)) => ctx.secret = Some((what, secret)),
            Err(error) => ctx.error = Some(error),
        }
    }
    match show(ctx).await {
        Err(error) if matches!(error.code.status(), 400 | 422) && !ctx.query.0.is_empty() => {
            (ctx.refused_query, ctx.error) = (std::mem::take(&mut ctx.query), Some(error));
            show(ctx).await
        }
        shown => shown,
    }
}
