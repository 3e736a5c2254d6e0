//! What every form goes through: it must come from this login, must not overwrite unseen data, and runs once.

use actix_web::{HttpResponse, http::header::REFRESH};
use askama::Template;
use cg_domain::{Code, Error, Result, core::sha256};
use cg_service::identity::{COOKIE_LIFE, FormSubmission};
use chrono::TimeDelta;

use super::{
    PageContext,
    action::{Acted, Halt, Outcome, Question, Receipt},
    display::Words,
    redirect, render,
    serve::Act,
    sign_in,
};
use crate::server::request::header;

/// How long the page after an action shows its receipt, with any secret.
const RECEIPT_SHOWN_FOR: TimeDelta = TimeDelta::minutes(10);

/// Runs the posted form's action, unless it has run already.
pub async fn submit(ctx: &PageContext, act: impl Act) -> Result<HttpResponse, Halt> {
    // A question and its answer are one submission, so going back to the question shows the result.
    let fields = Vec::from_iter(ctx.form.pairs().filter(|(name, _)| *name != "confirmed"));
    let id = hex::encode(sha256::digest(format!("{}\n{fields:?}", ctx.here())));
    let submission = FormSubmission { cookie: &ctx.cookie, id: &id };
    let service = &ctx.service;
    if !ctx.has_csrf_token() {
        // The first of two clicks on "Sign in" may have replaced the cookie by now.
        let earlier = submission.receipt(service, COOKIE_LIFE).await?.ok_or_else(|| stale_form(ctx))?;
        return Ok(follow(ctx, &id, &decode(&earlier)?)?);
    }
    if let Some(earlier) = submission.begin(service).await? {
        return Ok(follow(ctx, &id, &decode(&earlier)?)?);
    }
    let acted: Acted = act(ctx, ctx.form.get("do")).await;
    let receipt = match acted {
        Ok(Outcome::Done(receipt)) => receipt,
        Ok(Outcome::Download(file)) => return Ok(submission.release(service).await.map(|()| file)?),
        // A write may have been committed before the outage, so a reload must not repeat it.
        Err(Halt::Refused(outage)) if outage.code.status() >= 500 => return Err(outage.into()),
        Err(halt) => return submission.release(service).await.map_err(Halt::from).and(Err(halt)),
    };
    let encoded = serde_json::to_vec(&receipt).map_err(|_| broken_receipt())?;
    submission.finish(service, &encoded).await?;
    if let Some(cookie) = receipt.cookie.as_deref().filter(|cookie| !cookie.is_empty()) {
        FormSubmission { cookie, id: &id }.finish(service, &encoded).await?;
    }
    Ok(follow(ctx, &id, &receipt)?)
}

/// The receipt that a page's `done` parameter names. Only the cookie that sent the form can read it.
pub async fn load_receipt(ctx: &PageContext, id: &str) -> Result<Option<Receipt>> {
    let stored = FormSubmission { cookie: &ctx.cookie, id }.receipt(&ctx.service, RECEIPT_SHOWN_FOR).await?;
    let receipt = stored.as_deref().map(decode).transpose()?;
    // A cookie that has been signed out gets no secret.
    Ok(receipt.filter(|it| it.secret.is_none() || !ctx.is_anonymous()))
}

fn decode(stored: &[u8]) -> Result<Receipt> {
    serde_json::from_slice(stored).map_err(|_| broken_receipt())
}

fn broken_receipt() -> Error {
    Code::Internal.because("the form ran, but its result could not be kept; check the page before you send it again")
}

fn stale_form(ctx: &PageContext) -> Error {
    Code::Forbidden.because(match ctx.is_form_of_this_login() {
        true => "this page was opened before your last sign-in, so nothing was done; check the form and send it again",
        false => "this form was opened under another login, so nothing was done",
    })
}

/// Redirects to the page that follows an action, so that reloading it sends no form.
fn follow(ctx: &PageContext, id: &str, receipt: &Receipt) -> Result<HttpResponse> {
    let page = receipt.next.clone().unwrap_or_else(|| ctx.here());
    if let Some(site) = &receipt.leaves_for {
        return leave(ctx, site, &page);
    }
    let separator = if page.contains('?') { '&' } else { '?' };
    let response = redirect(&if receipt.message.is_empty() { page } else { format!("{page}{separator}done={id}") });
    Ok(match &receipt.cookie {
        Some(cookie) => sign_in::with_cookie(ctx, response, cookie),
        None => response,
    })
}

#[derive(Template)]
#[template(path = "leaving.html")]
struct Leaving<'a> {
    ctx: &'a PageContext,
    site: &'a str,
    url: &'a str,
}

/// The policy's `form-action` forbids a redirect to another site, so a page refreshes to it.
fn leave(ctx: &PageContext, site: &str, url: &str) -> Result<HttpResponse> {
    let mut response = render(Leaving { ctx, site, url })?;
    if let Ok(refresh) = format!("0; url={url}").parse() {
        response.headers_mut().insert(REFRESH, refresh);
    }
    Ok(response)
}

impl PageContext {
    /// The CSRF token. Another site can make a browser send the cookie, but cannot read it to derive this.
    pub fn csrf(&self) -> String {
        hex::encode(sha256::digest(format!("cg.csrf.v1\n{}", self.cookie)))
    }

    fn has_csrf_token(&self) -> bool {
        sha256::digest(self.form.get("csrf")) == sha256::digest(self.csrf())
    }

    pub fn is_cross_site(&self) -> bool {
        header(&self.request, "Sec-Fetch-Site").is_some_and(|site| !matches!(site, "same-origin" | "none"))
    }

    /// Who a form is for. Unlike the CSRF token, it is the same after the same person signs in again.
    pub fn login(&self) -> String {
        let member = self.member.as_ref().map(|caller| caller.agent.id);
        self.version(member.map_or_else(|| self.is_operator.to_string(), |id| id.to_string()))
    }

    pub fn is_form_of_this_login(&self) -> bool {
        self.form.get("login") == self.login() || (self.has_csrf_token() && !self.is_anonymous())
    }

    /// Stops the action to ask the question, unless the visitor has just answered it.
    pub fn confirm(&self, question: Question) -> Result<(), Halt> {
        if self.form.get("confirmed") == question.token() { Ok(()) } else { Err(Halt::Unconfirmed(question)) }
    }

    /// The value of a form's `seen` field, for the data that the form would overwrite.
    pub fn version(&self, data: impl ToString) -> String {
        hex::encode(sha256::digest(data.to_string()))
    }

    /// Refuses a form that was opened when the data was other than `current`.
    pub fn must_be_unchanged(&self, current: &str) -> Result<()> {
        if self.form.given("seen").is_none_or(|seen| seen == self.version(current)) {
            return Ok(());
        }
        Err(Code::Conflict.because(format!(
            "this changed after you opened the page, so nothing was saved. It is now “{}”. To replace that, send the \
             form again",
            current.preview()
        )))
    }
}
