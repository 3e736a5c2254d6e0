//! Finds the end users that a request names, in its header, its query string and its body.
//!
//! The gate applies them to the caller, so no handler can overlook one.

use std::collections::BTreeMap;

use actix_web::HttpRequest;
use cg_domain::{
    Code, Result,
    core::user::{UserId, Users},
    identity::caller::Caller,
};
use cg_service::{Service, users};
use percent_encoding::percent_decode;
use serde_json::{Map, Value, value::RawValue};

use crate::wire::{USER_HEADER, UserPolicy, no_filters, refuse_near_miss};

#[derive(Debug, Default)]
pub struct NamedUsers {
    user: Option<UserId>,
    all: bool,
}

impl NamedUsers {
    pub fn read(request: &HttpRequest, body: &[u8], policy: UserPolicy) -> Result<Self> {
        let mut named = Self::default();
        for value in request.headers().get_all(USER_HEADER) {
            let id = percent_decode(value.as_bytes()).decode_utf8();
            named.add_user(USER_HEADER, &id.map_err(|_| Code::InvalidValue.at(USER_HEADER, "must be UTF-8"))?)?;
        }
        for (name, value) in form_urlencoded::parse(request.query_string().as_bytes()) {
            match name.as_ref() {
                "user_id" => named.add_user(&name, &value)?,
                "all_users" => {
                    named.add(&name, &serde_json::from_str(&value.to_lowercase()).unwrap_or(value.into()))?
                }
                _ if policy != UserPolicy::None && name.starts_with("filters") => return Err(no_filters()),
                _ => refuse_near_miss(&name)?,
            }
        }
        // A body that is no JSON object names nobody, and its handler says what is wrong with it.
        let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
        let fields: BTreeMap<String, &RawValue> = serde_json::from_slice(body).unwrap_or_default();
        for (name, value) in ["user_id", "all_users"].iter().filter_map(|name| fields.get_key_value(*name)) {
            named.add(name, &serde_json::from_str(value.get()).unwrap_or(Value::Array(Vec::new())))?;
        }
        Ok(named)
    }

    fn add(&mut self, name: &str, value: &Value) -> Result<()> {
        match (name, value) {
            (_, Value::Null) => {}
            ("user_id", Value::String(id)) => self.add_user(name, id)?,
            ("user_id", _) => return Err(Code::InvalidValue.at(name, "must be text")),
            ("all_users", Value::Bool(all)) => self.all |= all,
            ("all_users", _) => return Err(Code::InvalidValue.at(name, "must be true or false")),
            _ => {}
        }
        Ok(())
    }

    fn add_user(&mut self, name: &str, id: &str) -> Result<()> {
        let user = UserId::parse(name, id)?;
        if self.user.replace(user.clone()).is_some_and(|other| other != user) {
            return Err(Code::Forbidden.at("user_id", "names two users in one request"));
        }
        Ok(())
    }

    /// The caller as it acts for these users.
    pub async fn apply(
        self,
        service: &Service,
        mut caller: Caller,
        policy: UserPolicy,
        request: &HttpRequest,
    ) -> Result<Caller> {
        if policy == UserPolicy::None && caller.users != Users::None {
            return Err(Code::Forbidden.because("a key or token for one user cannot do this"));
        }
        if policy == UserPolicy::None && self.user.is_some() {
            return Err(Code::InvalidValue.at("user_id", "does not apply here: this is no single user's"));
        }
        caller.users = caller.users.narrowed_to(self.user)?;
        match (self.all, policy) {
            (false, _) => Ok(caller),
            (true, UserPolicy::OneOrAll) => {
                users::for_all_users(service, caller, &request.match_pattern().unwrap_or_default()).await
            }
            (true, _) => Err(not_across_users()),
        }
    }
}

/// The caller of a request that comes within another protocol's message, as MCP's arguments do.
pub fn caller_for(caller: &Caller, fields: &Map<String, Value>) -> Result<Caller> {
    let mut named = NamedUsers::default();
    fields.iter().try_for_each(|(name, value)| named.add(name, value))?;
    if named.all { Err(not_across_users()) } else { caller.for_user(named.user) }
}

fn not_across_users() -> cg_domain::Error {
    Code::InvalidValue.at("all_users", "works only on the REST routes that recall, pack and list memories")
}
