//! An endpoint's declaration, which the server routes, guards and documents, and the client calls.

use std::marker::PhantomData;

use cg_domain::core::limits::BODY_BYTES_MAX;
use reqwest::Method;
use serde::Serialize;
use serde_json::{Value, json};

use super::PageParams;

/// One method on one path, with the types that it takes and returns. `()` stands for "none" in each place.
///
/// - `Ids` fills the `{…}` of the path: one id, or a tuple.
/// - `Query` is a struct of query parameters, or a tuple of such structs.
/// - `Body` and `Reply` are JSON, unless they are [`Raw`].
pub struct Endpoint<Ids, Query, Body, Reply> {
    pub verb: Verb,
    pub path: &'static str,
    pub policy: AccessPolicy,
    types: PhantomData<fn(Ids, Query, Body) -> Reply>,
}

/// A body or a reply that is a file, a stream or text, and is not read or written as one JSON value.
pub enum Raw {}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verb {
    Get,
    Post,
    Put,
    Patch,
    Delete,
}

/// What the server's gate asks of a request before its handler runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct AccessPolicy {
    pub authentication: Authentication,
    pub admission: Admission,
    pub users: UserPolicy,
    pub body_bytes_max: usize,
}

/// Which end users a request may act for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum UserPolicy {
    /// It refuses a `user_id`, and a key that is bound to a user.
    None,
    One,
    /// A read, which also takes `all_users`.
    OneOrAll,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Authentication {
    /// An API key or a token.
    AgentKey,
    /// An agent's key is checked if it comes without the admin key. The handler has other ways in, such as a password.
    OptionalKey,
    AdminKey,
    /// An agent's key, the admin key, or both.
    AgentOrAdminKey,
    /// The metrics key or the admin key. A local service needs neither.
    MetricsKey,
    /// An RFC 9421 signature over the body, which the handler checks.
    SignedPeer,
    /// MCP: anyone may list the tools, and calling one needs an agent's key.
    KeyForToolCalls,
    Anonymous,
}

/// How a request counts against rate limits and against its org's share of the node.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Admission {
    Read,
    Write,
    /// Not counted, so that probes and key documents always answer. Only for `Anonymous` endpoints.
    Unmetered,
}

impl AccessPolicy {
    pub const fn new(authentication: Authentication, admission: Admission) -> Self {
        Self { authentication, admission, users: UserPolicy::None, body_bytes_max: BODY_BYTES_MAX }
    }
}

/// An endpoint needs an agent's key and acts for no user, unless it says otherwise. A `GET` is admitted as a read, and
/// the rest as writes.
impl<Ids, Query, Body, Reply> Endpoint<Ids, Query, Body, Reply> {
    const fn new(verb: Verb, path: &'static str, admission: Admission) -> Self {
        Self { verb, path, policy: AccessPolicy::new(Authentication::AgentKey, admission), types: PhantomData }
    }

    pub const fn get(path: &'static str) -> Self {
        Self::new(Verb::Get, path, Admission::Read)
    }

    pub const fn post(path: &'static str) -> Self {
        Self::new(Verb::Post, path, Admission::Write)
    }

    pub const fn put(path: &'static str) -> Self {
        Self::new(Verb::Put, path, Admission::Write)
    }

    pub const fn patch(path: &'static str) -> Self {
        Self::new(Verb::Patch, path, Admission::Write)
    }

    pub const fn delete(path: &'static str) -> Self {
        Self::new(Verb::Delete, path, Admission::Write)
    }

    pub const fn auth(mut self, authentication: Authentication) -> Self {
        self.policy.authentication = authentication;
        self
    }

    pub const fn admission(mut self, admission: Admission) -> Self {
        self.policy.admission = admission;
        self
    }

    pub const fn for_users(mut self) -> Self {
        self.policy.users = UserPolicy::One;
        self
    }

    pub const fn across_users(mut self) -> Self {
        self.policy.users = UserPolicy::OneOrAll;
        self
    }

    pub const fn body_limit(mut self, bytes: usize) -> Self {
        self.policy.body_bytes_max = bytes;
        self
    }

    pub fn method(&self) -> Method {
        match self.verb {
            Verb::Get => Method::GET,
            Verb::Post => Method::POST,
            Verb::Put => Method::PUT,
            Verb::Patch => Method::PATCH,
            Verb::Delete => Method::DELETE,
        }
    }
}

impl<Ids: Serialize, Query: Serialize, Body, Reply> Endpoint<Ids, Query, Body, Reply> {
    /// The path with its ids filled in, and the query string if any parameter is set.
    pub fn path_and_query(&self, ids: &Ids, query: &Query) -> String {
        let mut ids = tuple_items(ids).into_iter().map(plain_text);
        let fill = |segment: &str| match segment.starts_with('{') {
            // `{name:.*}` takes the rest of the path, so its slashes stay.
            true if segment.ends_with(":.*}") => escape(&ids.next().unwrap_or_default()).replace("%2F", "/"),
            true => escape(&ids.next().unwrap_or_default()),
            false => segment.to_owned(),
        };
        let path = Vec::from_iter(self.path.split('/').map(fill)).join("/");
        let groups = tuple_items(query);
        let params = groups.iter().filter_map(Value::as_object).flatten().filter(|(_, value)| !value.is_null());
        let params = params.map(|(name, value)| (name, plain_text(value.clone())));
        let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(params).finish();
        if query.is_empty() { path } else { format!("{path}?{query}") }
    }
}

impl<Ids, Query, Body, Reply> Clone for Endpoint<Ids, Query, Body, Reply> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<Ids, Query, Body, Reply> Copy for Endpoint<Ids, Query, Body, Reply> {}

/// The items of a tuple as JSON. Any other value is a tuple of one.
fn tuple_items(value: &impl Serialize) -> Vec<Value> {
    match json!(value) {
        Value::Array(items) => items,
        item => vec![item],
    }
}

fn plain_text(value: Value) -> String {
    match value {
        Value::String(text) => text,
        other => other.to_string(),
    }
}

fn escape(segment: &str) -> String {
    String::from_iter(form_urlencoded::byte_serialize(segment.as_bytes())).replace('+', "%20")
}

/// The query of a list that comes in pages. Its `PageParams` always come last.
pub trait Paged {
    fn page(&mut self) -> &mut PageParams;
}

impl Paged for PageParams {
    fn page(&mut self) -> &mut PageParams {
        self
    }
}

impl<A> Paged for (A, PageParams) {
    fn page(&mut self) -> &mut PageParams {
        &mut self.1
    }
}

impl<A, B> Paged for (A, B, PageParams) {
    fn page(&mut self) -> &mut PageParams {
        &mut self.2
    }
}

impl<A, B, C> Paged for (A, B, C, PageParams) {
    fn page(&mut self) -> &mut PageParams {
        &mut self.3
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::wire::{Flag, WatchParams};

    #[test]
    fn ids_are_escaped_into_the_path() {
        let endpoint: Endpoint<(&str, &str), (), (), ()> = Endpoint::get("/orgs/{org}/files/{path:.*}");
        assert_eq!(endpoint.path_and_query(&("a/b", "my notes/1?.md"), &()), "/orgs/a%2Fb/files/my%20notes/1%3F.md");
    }

    #[test]
    fn only_parameters_that_are_set_reach_the_query_string() {
        let endpoint: Endpoint<(), (WatchParams, PageParams), (), ()> = Endpoint::get("/watch");
        let query = (WatchParams { include_inactive: Some(Flag(true)) }, PageParams { limit: Some(5), cursor: None });
        assert_eq!(endpoint.path_and_query(&(), &query), "/watch?include_inactive=true&limit=5");
    }
}
