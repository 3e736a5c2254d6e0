//! One request to the console: who is asking, and what they have sent.

use std::{collections::HashMap, str::FromStr};

use actix_web::{HttpMessage, HttpRequest, http::Method, web};
use cg_domain::{
    Code, Error, Result,
    core::{
        ids::AgentId,
        paging::{Cursor, PageRequest},
        sha256,
    },
    identity::{caller::Caller, keys::KeyScope},
};
use cg_service::{
    Service,
    admission::{self, AdmissionClass, Permit, RateLimitStatus},
    identity,
};

use super::{ROOT, form::Fields};
use crate::server::{
    gate::Gate,
    request::{header, read_body},
};

const NAMES_MAX: usize = 1_000;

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
    pub secret: Option<(&'static str, String)>,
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
            secret: None,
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
        if is_operating
            || (!self.is_anonymous()
                && self.is_in("/sign-in")
                && self.form.is("do", "sign_out")
                && self.request.method() == Method::POST)
        {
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

    /// The CSRF token. Another site can make a browser send the cookie, but cannot read it to derive this.
    pub fn csrf(&self) -> String {
        hex::encode(sha256::digest(format!("cg.csrf.v1\n{}", self.cookie)))
    }

    pub fn check_csrf(&self) -> Result<()> {
        let is_foreign =
            header(&self.request, "Sec-Fetch-Site").is_some_and(|site| !matches!(site, "same-origin" | "none"));
        if is_foreign || sha256::digest(self.form.get("csrf")) != sha256::digest(self.csrf()) {
            return Err(Code::Forbidden
                .because("this form is out of date or from another site, so nothing was done; send it again"));
        }
        Ok(())
    }

    pub fn is_confirmed(&self) -> bool {
        self.form.get("confirmed") == "yes"
    }

    pub fn is_anonymous(&self) -> bool {
        self.member.is_none() && !self.is_operator
    }

    pub fn caller(&self) -> Result<&Caller> {
        self.member.as_ref().ok_or_else(|| Code::Unauthenticated.because("sign in as a member of an org to see this"))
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

    pub fn can(&self, scope: &str) -> bool {
        self.member
            .as_ref()
            .zip(scope.parse::<KeyScope>().ok())
            .is_some_and(|(caller, scope)| caller.key.scopes.contains(&scope))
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

    pub fn may_attest(&self, author: &AgentId) -> bool {
        !self.is_me(author) || self.member.as_ref().is_some_and(|caller| caller.is_person())
    }

    pub fn is_my_org(&self, org: impl ToString) -> bool {
        self.member.as_ref().is_some_and(|caller| caller.org.id.as_str() == org.to_string())
    }

    /// The `{id}` of the path.
    pub fn id<Id: FromStr<Err = Error>>(&self) -> Result<Id> {
        self.request.match_info().query("id").parse()
    }

    pub fn page(&self, size: usize) -> Result<PageRequest> {
        PageRequest::parse(None, size, self.query.given("cursor"))
    }

    /// The names of the agents and people in the caller's org.
    pub async fn names(&self) -> Result<Names> {
        let agents =
            identity::list_agents(&self.service, self.caller()?, &PageRequest { limit: NAMES_MAX, after: None })
                .await?
                .items;
        Ok(Names(agents.into_iter().map(|agent| (agent.id.to_string(), agent.name)).collect()))
    }

    /// A query parameter as it was sent, even if the query was invalid.
    pub fn query_value(&self, name: &str) -> &str {
        self.refused_query.given(name).unwrap_or(self.query.get(name))
    }

    /// What was typed into a field if `action` has just failed, and else `default`.
    pub fn form_value(&self, action: &str, name: &str, default: impl ToString) -> String {
        if self.has_failed(action) { self.form.get(name).into() } else { default.to_string() }
    }

    pub fn is_chosen(&self, action: &str, name: &str, default: impl ToString, option: impl ToString) -> bool {
        self.form_value(action, name, default) == option.to_string()
    }

    pub fn was_ticked(&self, action: &str, name: &str, value: &str, default: bool) -> bool {
        if self.has_failed(action) { self.form.all(name).any(|it| it == value) } else { default }
    }

    pub fn has_failed(&self, action: &str) -> bool {
        self.error.is_some() && self.form.get("do") == action
    }

    pub fn is_in(&self, section: &str) -> bool {
        let path = self.request.path().strip_prefix(ROOT).unwrap_or_default();
        let parents = [
            ("/memories", "/knowledge"),
            ("/claims", "/knowledge"),
            ("/evidence", "/knowledge"),
            ("/runs", "/workflows"),
        ];
        let path = parents.into_iter().find(|(child, _)| path.starts_with(child)).map_or(path, |(_, parent)| parent);
        path == section || (!section.is_empty() && path.strip_prefix(section).is_some_and(|rest| rest.starts_with('/')))
    }

    /// This page's address, with one parameter set or, if empty, left out.
    pub fn url_with(&self, name: &str, value: &str) -> String {
        let kept = self
            .query
            .0
            .iter()
            .filter(|(it, _)| ![name, "done", "cursor"].contains(&it.as_str()))
            .map(|(name, value)| (name.as_str(), value.as_str()));
        let query = form_urlencoded::Serializer::new(String::new())
            .extend_pairs(kept.chain([(name, value)]).filter(|it| !it.1.is_empty()))
            .finish();
        format!("{}{}{query}", self.request.path(), if query.is_empty() { "" } else { "?" })
    }

    pub fn next_page(&self, next: &Option<Cursor>) -> Option<String> {
        next.map(|cursor| self.url_with("cursor", &cursor.to_string()))
    }

    /// The notice after an action. Its text is fixed, since anyone can craft a URL.
    pub fn notice(&self) -> Option<&'static str> {
        Some(match self.query.given("done").filter(|_| self.error.is_none() && self.secret.is_none())? {
            "store" => "Stored.",
            "delete" => "Deleted.",
            "erase" => "Erased.",
            "attest" | "challenge" | "settle" => "Your review is recorded.",
            "replay" => "It will be tried again.",
            _ => "Saved.",
        })
    }
}

pub struct Names(HashMap<String, String>);

impl Names {
    pub fn of(&self, id: impl ToString) -> String {
        match id.to_string() {
            id if id.is_empty() => "Another org".into(),
            id if id == AgentId(uuid::Uuid::nil()).to_string() => "The operator".into(),
            id => self.0.get(&id).cloned().unwrap_or(id),
        }
    }
}
