//! Answers a request for a page: runs its form if one was posted, and shows the page, a question or a problem.

use actix_web::{
    HttpRequest, HttpResponse,
    http::{Method, StatusCode},
    web,
};
use askama::Template;
use cg_domain::{Code, Result};

use super::{
    PageContext,
    action::{Acted, Halt, Question},
    form::Fields,
    redirect, render, sign_in, submission,
};

pub trait Show: AsyncFn(&PageContext) -> Result<HttpResponse> + Copy + 'static {}
impl<F: AsyncFn(&PageContext) -> Result<HttpResponse> + Copy + 'static> Show for F {}

pub trait Act: AsyncFn(&PageContext, &str) -> Acted + Copy + 'static {}
impl<F: AsyncFn(&PageContext, &str) -> Acted + Copy + 'static> Act for F {}

#[derive(Template)]
#[template(path = "problem.html")]
struct Problem<'a> {
    ctx: &'a PageContext,
}

#[derive(Template)]
#[template(path = "confirm.html")]
struct Confirm<'a> {
    ctx: &'a PageContext,
    question: Question,
}

/// A form whose login is no longer this browser's.
#[derive(Template)]
#[template(path = "unsent.html")]
struct Unsent<'a> {
    ctx: &'a PageContext,
}

pub async fn serve(request: HttpRequest, payload: web::Payload, show: impl Show, act: impl Act) -> HttpResponse {
    if request.method() != Method::POST {
        return answer(request, payload, show, act).await;
    }
    // A second click makes the browser drop the first request, whose action must still end and leave its receipt.
    let task = actix_web::rt::spawn(answer(request, payload, show, act));
    task.await.unwrap_or_else(|_| HttpResponse::InternalServerError().finish())
}

async fn answer(request: HttpRequest, payload: web::Payload, show: impl Show, act: impl Act) -> HttpResponse {
    let mut ctx = PageContext::new(request);
    let mut response = match respond(&mut ctx, payload, show, act).await {
        Ok(response) => response,
        Err(error) if error.code == Code::Unauthenticated && needs_login(&ctx) => redirect(&sign_in::url_for(&ctx)),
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

fn needs_login(ctx: &PageContext) -> bool {
    ctx.is_anonymous() && !sign_in::is_sign_in_page(ctx)
}

async fn respond(ctx: &mut PageContext, payload: web::Payload, show: impl Show, act: impl Act) -> Result<HttpResponse> {
    ctx.admit(payload).await?;
    let receipt_id = ctx.query.take("done");
    if ctx.request.method() == Method::POST {
        if ctx.is_cross_site() {
            ctx.form = Fields::default();
            return Err(Code::Forbidden.because("this form is from another site, so nothing was done"));
        }
        match submission::submit(ctx, act).await {
            Ok(response) => return Ok(response),
            Err(Halt::Unconfirmed(question)) => return render(Confirm { ctx, question }),
            Err(Halt::Refused(error)) => ctx.error = Some(error),
        }
        if sign_in::is_signing_out(ctx) && ctx.is_anonymous() {
            return Ok(redirect(sign_in::PATH));
        }
        if needs_login(ctx) {
            ctx.error = Some(Code::Forbidden.because("your login has ended, so nothing was done"));
        }
        if needs_login(ctx) || !(sign_in::is_sign_in_page(ctx) || ctx.is_form_of_this_login()) {
            return render(Unsent { ctx });
        }
    } else if let Some(id) = receipt_id {
        ctx.receipt = submission::load_receipt(ctx, &id).await?;
    }
    match show(ctx).await {
        Err(error) if matches!(error.code.status(), 400 | 422) && !ctx.query.0.is_empty() => {
            ctx.refused_query = std::mem::take(&mut ctx.query);
            ctx.error = Some(error);
            show(ctx).await
        }
        shown => shown,
    }
}
