//! The ways in: a link, a password, a key or an invitation. And the way out.

use actix_web::{HttpResponse, http::header::SET_COOKIE, web};
use askama::Template;
use cg_actors::operations::{COOKIE_LIFE, TokenWish, Visitor};
use cg_domain::Result;

use super::{Done, ROOT, Visit, go, no_action, page, render};
use crate::server::request::base_url;
use crate::wire::CONSOLE_LINK_PATH;

const PATH: &str = "/console/sign-in";

pub fn configure(app: &mut web::ServiceConfig) {
    page(app, "/sign-in", show, act);
    page(app, "/enter", follow_link, no_action);
}

pub fn is_at(v: &Visit) -> bool {
    [PATH, CONSOLE_LINK_PATH].contains(&v.request.path())
}

/// From where it leads back to the page that was asked for.
pub fn address_for(v: &Visit) -> String {
    format!(
        "{PATH}?{}",
        form_urlencoded::Serializer::new(String::new()).append_pair("next", &v.here_with("done", "")).finish()
    )
}

fn with_cookie(v: &Visit, mut response: HttpResponse, cookie: &str) -> HttpResponse {
    let secure = if base_url(&v.service, &v.request).starts_with("https:") { "; Secure" } else { "" };
    let name = v.service.cookie_name();
    let seconds = if cookie.is_empty() { 0 } else { COOKIE_LIFE.num_seconds() };
    let header = format!("{name}={cookie}; Path={ROOT}; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}");
    header.parse().into_iter().for_each(|header| response.headers_mut().append(SET_COOKIE, header));
    response
}

#[derive(Template)]
#[template(path = "sign_in.html")]
struct SignIn<'a> {
    v: &'a Visit,
    way: &'a str,
}

impl SignIn<'_> {
    fn is_chosen(&self, way: &str) -> bool {
        self.way == way
    }
}

async fn show(v: &Visit) -> Result<HttpResponse> {
    let is_local = v.service.settings.mode() == cg_config::Mode::Local;
    let way = v.query.given("with").filter(|it| ["password", "key", "invitation"].contains(it));
    let page = render(SignIn { v, way: way.unwrap_or(if is_local { "key" } else { "password" }) })?;
    Ok(if v.is_anonymous() { with_cookie(v, page, &v.cookie) } else { page })
}

async fn follow_link(v: &Visit) -> Result<HttpResponse> {
    let cookie = v.service.follow_console_link(v.query.get("code")).await?;
    v.service.close_console(&v.cookie, v.member.as_ref()).await?;
    Ok(with_cookie(v, go(ROOT), &cookie))
}

async fn act(v: &Visit, action: &str) -> Result<Done> {
    let service = &v.service;
    let form = &v.form;
    let cookie = match action {
        "password" => {
            let from = v.gate.client_address(&v.request);
            let token = service
                .sign_in(form.get("org"), form.get("email"), form.get("password"), from, TokenWish::default())
                .await?;
            service.open_console_as_person(token).await?
        }
        "invitation" => {
            let token = service
                .join(form.get("invitation").trim(), form.given("name").map(Into::into), form.get("password"))
                .await?;
            service.open_console_as_person(token).await?
        }
        "key" => {
            let visitor = match form.get("key").trim() {
                key if v.gate.is_admin_key(key) => {
                    Visitor { caller: None, operator_mark: Some(v.gate.operator_mark()) }
                }
                key => Visitor { caller: Some(service.authenticate(key).await?), operator_mark: None },
            };
            service.open_console(&visitor, false).await?
        }
        "sign_out" => String::new(),
        _ => return no_action(v, action).await,
    };
    service.close_console(&v.cookie, v.member.as_ref()).await?;
    let next =
        v.query.given("next").filter(|it| it.starts_with("/console/") && it.chars().all(|c| c.is_ascii_graphic()));
    Ok(Done::Respond(with_cookie(v, go(if cookie.is_empty() { PATH } else { next.unwrap_or(ROOT) }), &cookie)))
}
