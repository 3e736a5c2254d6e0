//! Signing in with a link, a password, a key or an invitation, and signing out.

use actix_web::{
    HttpResponse,
    http::{Method, header::SET_COOKIE},
    web,
};
use askama::Template;
use cg_domain::Result;
use cg_service::identity::{self, COOKIE_LIFE, ConsoleVisitor, NewTokenParams};

use super::{
    PageContext, ROOT,
    action::{Acted, Receipt},
    form::address,
    no_action, page, redirect, render,
};
use crate::{server::request::base_url, wire::CONSOLE_LINK_PATH};

pub const PATH: &str = "/console/sign-in";

pub fn configure(app: &mut web::ServiceConfig) {
    page(app, "/sign-in", show, act);
    page(app, "/enter", follow_link, no_action);
}

pub fn is_sign_in_page(ctx: &PageContext) -> bool {
    [PATH, CONSOLE_LINK_PATH].contains(&ctx.request.path())
}

/// The sign-in page's URL, with the requested page as `next`.
pub fn url_for(ctx: &PageContext) -> String {
    address(PATH, [("next", ctx.here().as_str())])
}

pub fn is_signing_out(ctx: &PageContext) -> bool {
    ctx.request.method() == Method::POST && ctx.request.path() == PATH && ctx.form.is("do", "sign_out")
}

pub fn with_cookie(ctx: &PageContext, mut response: HttpResponse, cookie: &str) -> HttpResponse {
    let secure = if base_url(&ctx.service, &ctx.request).starts_with("https:") { "; Secure" } else { "" };
    let name = identity::cookie_name(&ctx.service);
    let seconds = if cookie.is_empty() { 0 } else { COOKIE_LIFE.num_seconds() };
    let header = format!("{name}={cookie}; Path={ROOT}; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}");
    header.parse().into_iter().for_each(|header| response.headers_mut().append(SET_COOKIE, header));
    response
}

#[derive(Template)]
#[template(path = "sign_in.html")]
struct SignIn<'a> {
    ctx: &'a PageContext,
    way: &'a str,
}

impl SignIn<'_> {
    fn is_chosen(&self, way: &str) -> bool {
        self.way == way
    }
}

async fn show(ctx: &PageContext) -> Result<HttpResponse> {
    let is_local = ctx.service.settings.mode() == cg_config::Mode::Local;
    let way = ctx.query.given("with").filter(|it| ["password", "key", "invitation"].contains(it));
    let page = render(SignIn { ctx, way: way.unwrap_or(if is_local { "key" } else { "password" }) })?;
    Ok(if ctx.is_anonymous() { with_cookie(ctx, page, &ctx.cookie) } else { page })
}

async fn follow_link(ctx: &PageContext) -> Result<HttpResponse> {
    let cookie = identity::follow_console_link(&ctx.service, ctx.query.get("code")).await?;
    identity::close_console(&ctx.service, &ctx.cookie, ctx.member.as_ref()).await?;
    Ok(with_cookie(ctx, redirect(ROOT), &cookie))
}

async fn act(ctx: &PageContext, action: &str) -> Acted {
    let service = &ctx.service;
    let form = &ctx.form;
    let mut message = String::new();
    let cookie = match action {
        "password" => {
            let from = ctx.gate.client_address(&ctx.request);
            let token = identity::sign_in(
                service,
                form.get("org").trim(),
                form.get("email"),
                form.get("password"),
                from,
                NewTokenParams::default(),
            )
            .await?;
            identity::open_console_as_person(service, token).await?
        }
        "invitation" => {
            let token = identity::join(
                service,
                form.get("invitation").trim(),
                form.given("name").map(Into::into),
                form.get("password"),
            )
            .await?;
            message = format!(
                "Welcome. From now on, sign in with the org “{}”, your email and your password.",
                token.agent.org
            );
            identity::open_console_as_person(service, token).await?
        }
        "key" => {
            let visitor = match form.get("key").trim() {
                key if ctx.gate.is_admin_key(key) => {
                    ConsoleVisitor { caller: None, operator_mark: Some(ctx.gate.operator_mark()) }
                }
                key => {
                    ConsoleVisitor { caller: Some(identity::authenticate(service, key).await?), operator_mark: None }
                }
            };
            identity::open_console(service, &visitor, false).await?
        }
        "sign_out" => String::new(),
        _ => return no_action(ctx, action).await,
    };
    identity::close_console(service, &ctx.cookie, ctx.member.as_ref()).await?;
    let next =
        ctx.query.given("next").filter(|it| it.starts_with("/console/") && it.chars().all(|c| c.is_ascii_graphic()));
    let next = if cookie.is_empty() { PATH } else { next.unwrap_or(ROOT) };
    Receipt { cookie: Some(cookie), ..Receipt::new(message) }.go_to(next).done()
}
