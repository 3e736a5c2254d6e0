//! One request to the console: who is asking, and what they have sent.

use std::{cell::Cell, str::FromStr};

use actix_web::{HttpMessage, HttpRequest, http::Method, web};
use cg_domain::{
    Code, Error, Result,
    core::{ids::AgentId, user::UserId},
    identity::{caller::Caller, keys::KeyScope},
};
use cg_service::{
    Service,
    admission::{self, AdmissionClass, Permit, RateLimitStatus},
    identity,
};

use super::{
    action::Receipt,
    form::{Fields, address},
    sign_in,
};
use crate::server::{gate::Gate, request::read_body};

pub struct PageContext {
    pub request: HttpRequest,
    pub service: web::Data<Service>,
    pub gate: web::Data<Gate>,
    /// An anonymous visitor has one too, because the CSRF token is derived from it.
    pub cookie: String,
    pub member: Option<Caller>,
    pub is_operator: bool,
    pub query: Fields,
    /// An invalid query is moved here, and the page is rendered as if there were none.
    pub refused_query: Fields,
    pub form: Fields,
    /// Why the action failed, or why there is no page.
    pub error: Option<Error>,
    /// What the action before this page did.
    pub receipt: Option<Receipt>,
    /// New for each page that is rendered, so that a repeat of one of its forms can be told from a new submission.
    pub form_id: String,
    /// Set once a field of the page has been filled with what a refused form held.
    pub is_typing_shown: Cell<bool>,
    _permit: Permit,
}

impl PageContext {
    pub fn new(request: HttpRequest) -> Self {
        let service = request.app_data::<web::Data<Service>>().expect("every app has the service").clone();
        let gate = request.app_data::<web::Data<Gate>>().expect("every app has the gate").clone();
        let cookies =
            request.headers().get_all("Cookie").filter_map(|it| it.to_str().ok()).flat_map(|it| it.split(';'));
        let name = format!("{}=", identity::cookie_name(&service));
        let cookie = cookies.into_iter().find_map(|it| it.trim().strip_prefix(&name)).filter(|it| !it.is_empty());
        Self {
            cookie: cookie.map_or_else(identity::new_cookie, Into::into),
            request,
            service,
            gate,
            member: None,
            is_operator: false,
            query: Fields::default(),
            refused_query: Fields::default(),
            form: Fields::default(),
            error: None,
            receipt: None,
            form_id: identity::new_cookie(),
            is_typing_shown: Cell::new(false),
            _permit: Permit::default(),
        }
    }

    /// Reads the request, and applies the same rate limits and admission as the API does.
    pub async fn admit(&mut self, payload: web::Payload) -> Result<()> {
        let body = read_body(&self.request, &mut payload.into_inner()).await?;
        let visitor = identity::console_visitor(&self.service, &self.cookie).await?;
        (self.member, self.is_operator) = (visitor.caller, visitor.operator_mark == Some(self.gate.operator_mark()));
        (self.query, self.form) = (Fields::parse(self.request.query_string().as_bytes())?, Fields::parse(&body)?);
        // An org's rate limit must not stop its members from signing out, or the operator from raising it.
        let is_operating = self.is_operator && ["/health", "/orgs", "/federation"].iter().any(|it| self.is_in(it));
        if is_operating || (!self.is_anonymous() && sign_in::is_signing_out(self)) {
            return Ok(());
        }
        let rate_limit = match &self.member {
            Some(caller) => admission::spend_request(&self.service, caller).await,
            None => admission::spend_anonymous(&self.service, self.gate.client_address(&self.request)).await,
        };
        rate_limit.iter().try_for_each(RateLimitStatus::must_allow)?;
        if let Some(caller) = &self.member {
            self.request.extensions_mut().insert(caller.principal());
            let lane = if self.request.method() == Method::GET { AdmissionClass::Read } else { AdmissionClass::Write };
            self._permit = admission::admit(&self.service, caller, lane, body.len()).await?;
        }
        Ok(())
    }

    pub fn is_anonymous(&self) -> bool {
        self.member.is_none() && !self.is_operator
    }

    pub fn caller(&self) -> Result<&Caller> {
        self.member.as_ref().ok_or_else(|| Code::Unauthenticated.because("sign in as a member of an org to see this"))
    }

    /// The visitor, acting for the end user that the address names, if it names one.
    pub fn caller_for_user(&self) -> Result<Caller> {
        let caller = self.caller()?;
        let Some(user) = Some(self.query.get("user")).filter(|user| !user.is_empty()) else {
            return Ok(caller.clone());
        };
        caller.must_have(KeyScope::Manage)?;
        caller.for_user(Some(UserId::parse("user", user)?))
    }

    pub fn must_be_operator(&self) -> Result<()> {
        match (self.is_operator, &self.member) {
            (true, _) => Ok(()),
            (_, Some(_)) => {
                Err(Code::Forbidden.because("this page is for the operator, who signs in with the admin key"))
            }
            _ => Err(Code::Unauthenticated.because("sign in with the admin key")),
        }
    }

    /// False while the org is suspended.
    pub fn can(&self, scope: &str) -> bool {
        self.member.as_ref().zip(scope.parse().ok()).is_some_and(|(caller, scope)| caller.must_have(scope).is_ok())
    }

    /// Unlike `can("manage")`, it holds while the org is suspended.
    pub fn manages(&self) -> bool {
        self.member.as_ref().is_some_and(Caller::manages)
    }

    pub fn makes_keys(&self) -> bool {
        self.member.as_ref().is_some_and(|caller| caller.key.makes_keys)
    }

    pub fn is_owner(&self) -> bool {
        self.member.as_ref().is_some_and(Caller::is_owner)
    }

    pub fn is_me(&self, agent: &AgentId) -> bool {
        self.member.as_ref().is_some_and(|caller| caller.agent.id == *agent)
    }

    pub fn is_my_org(&self, org: impl ToString) -> bool {
        self.member.as_ref().is_some_and(|caller| caller.org.id.as_str() == org.to_string())
    }

    /// The `{id}` of the path.
    pub fn id<Id: FromStr<Err = Error>>(&self) -> Result<Id> {
        self.request.match_info().query("id").parse()
    }

    /// A query parameter as it was sent, even if the query was invalid.
    pub fn query_value(&self, name: &str) -> &str {
        self.refused_query.given(name).unwrap_or(self.query.get(name))
    }

    /// This page's address, with its filters and its place in its list.
    pub fn here(&self) -> String {
        address(self.request.path(), self.query.pairs())
    }

    /// The address of this list's first page, with one parameter set or, if empty, left out.
    pub fn url_with(&self, name: &str, value: impl ToString) -> String {
        let value = value.to_string();
        let kept = self.query.pairs().filter(|(it, _)| ![name, "cursor"].contains(it));
        address(self.request.path(), kept.chain([(name, value.as_str())]))
    }

    /// The address of a page about the same end user as this one.
    pub fn url_for_user(&self, page: &str, id: impl ToString) -> String {
        address(&format!("/console/{page}/{}", id.to_string()), [("user", self.query.get("user"))])
    }
}
