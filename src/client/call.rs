//! A call of one of the wire's endpoints, and its reply.

use std::{marker::PhantomData, time::Duration};

use anyhow::Result;
use cg_domain::core::user::Users;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::{
    Method,
    blocking::{Body as RawBody, Response},
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use super::Client;
use crate::wire::{self, ADMIN_KEY_HEADER, AGENT_KEY_HEADER, Endpoint, Paged, Raw, USER_HEADER};

/// A request that is being built, as in `client.call(EDIT_MEMORY).id(id).json(&request).send()`.
///
/// `Ids`, `Query` and `Body` are the parts that are still missing. Giving a part turns its parameter into `()`, and a
/// call can be sent only when none is missing.
#[must_use]
pub struct Call<'a, Ids, Query, Body, Output> {
    client: &'a Client,
    parts: Parts,
    types: PhantomData<Endpoint<Ids, Query, Body, Output>>,
}

/// A call that has all its parts.
pub type ReadyCall<'a, Output> = Call<'a, (), (), (), Output>;

#[derive(Default)]
struct Parts {
    method: Method,
    path: &'static str,
    ids: Value,
    query: Value,
    json: Option<Value>,
    raw_body: Option<RawBody>,
    headers: Vec<(&'static str, String)>,
    timeout: Option<Duration>,
    sends_admin_key: bool,
}

impl<'a, Ids, Query, Body, Output> Call<'a, Ids, Query, Body, Output> {
    pub(super) fn new(client: &'a Client, endpoint: Endpoint<Ids, Query, Body, Output>) -> Self {
        let parts = Parts {
            method: endpoint.method(),
            path: endpoint.path,
            sends_admin_key: client.is_operator,
            ..Parts::default()
        };
        Self { client, parts, types: PhantomData }
    }

    fn with<I, Q, B>(mut self, change: impl FnOnce(&mut Parts)) -> Call<'a, I, Q, B, Output> {
        change(&mut self.parts);
        Call { client: self.client, parts: self.parts, types: PhantomData }
    }

    pub fn id(self, ids: Ids) -> Call<'a, (), Query, Body, Output>
    where
        Ids: Serialize,
    {
        self.with(|parts| parts.ids = json!(ids))
    }

    pub fn query(self, query: &Query) -> Call<'a, Ids, (), Body, Output>
    where
        Query: Serialize,
    {
        self.with(|parts| parts.query = json!(query))
    }

    pub fn json(self, body: &Body) -> Call<'a, Ids, Query, (), Output>
    where
        Body: Serialize,
    {
        self.with(|parts| parts.json = Some(wire::to_value(body)))
    }

    pub fn header(self, name: &'static str, value: impl Into<String>) -> Self {
        self.with(|parts| parts.headers.push((name, value.into())))
    }

    pub fn timeout(self, timeout: Duration) -> Self {
        self.with(|parts| parts.timeout = Some(timeout))
    }

    /// Also sends the admin key, if the client has one.
    pub fn with_admin_key(self) -> Self {
        self.with(|parts| parts.sends_admin_key = true)
    }
}

impl<'a, Ids, Query, Output> Call<'a, Ids, Query, Raw, Output> {
    pub fn raw_body(self, body: impl Into<RawBody>) -> Call<'a, Ids, Query, (), Output> {
        self.with(|parts| parts.raw_body = Some(body.into()))
    }
}

impl<Query: Paged + Serialize, Item> Call<'_, (), Query, (), Vec<Item>> {
    /// Follows the cursor to the end of the list, and joins the pages.
    pub fn all_pages(self, mut query: Query) -> Result<Reply<Vec<Item>>> {
        let mut items = Vec::new();
        let mut cursor = Some(String::new());
        while cursor.is_some() {
            query.page().cursor = cursor;
            let Parts { method, ids, headers, .. } = &self.parts;
            let parts = Parts {
                method: method.clone(),
                ids: ids.clone(),
                query: json!(query),
                json: None,
                raw_body: None,
                headers: headers.clone(),
                ..self.parts
            };
            let page = ReadyCall::<Vec<Item>> { client: self.client, parts, types: PhantomData }.send()?;
            items.extend(Vec::<Value>::deserialize(page.json)?);
            cursor = page.next_cursor;
        }
        Ok(Reply::new(items.into()))
    }
}

impl<Output> ReadyCall<'_, Output> {
    /// Puts what the user gave into the JSON body unchecked, so that the service says what is wrong with it.
    pub fn unchecked_field(self, name: &str, value: Option<impl Into<Value>>) -> Self {
        self.with(|parts| {
            if let (Some(Value::Object(fields)), Some(value)) = (&mut parts.json, value) {
                fields.insert(name.into(), value.into());
            }
        })
    }

    /// A status other than 2xx is an [`ApiError`](super::ApiError).
    pub fn send(self) -> Result<Reply<Output>> {
        self.client.read_reply(self.response()?)
    }

    /// Like `send`, but leaves the body unread, for a file or a stream.
    pub fn response(self) -> Result<Response> {
        self.client.check_status(self.response_of_any_status()?)
    }

    pub fn response_of_any_status(self) -> Result<Response> {
        let Self { client, parts, .. } = self;
        let mut path = Endpoint::<_, _, (), ()>::get(parts.path).path_and_query(&parts.ids, &parts.query);
        if *super::users() == Users::All && parts.path != wire::GET_OWN_AGENT.path {
            path += if path.contains('?') { "&all_users=true" } else { "?all_users=true" };
        }
        let mut request = client.http.request(parts.method.clone(), format!("{}{path}", client.url));
        if let Some(user) = super::users().id() {
            request = request.header(USER_HEADER, utf8_percent_encode(user.as_str(), NON_ALPHANUMERIC).to_string());
        }
        let admin_key = client.admin_key().filter(|_| parts.sends_admin_key);
        let keys = [(AGENT_KEY_HEADER, client.key.clone()), (ADMIN_KEY_HEADER, admin_key)];
        for (name, value) in keys.into_iter().filter_map(|(name, key)| Some((name, key?))).chain(parts.headers) {
            request = request.header(name, value);
        }
        if let Some(timeout) = parts.timeout {
            request = request.timeout(timeout);
        }
        client.execute(match (parts.raw_body, parts.json) {
            (Some(body), _) => request.body(body),
            (None, Some(body)) => request.json(&body),
            // Some proxies refuse a POST that has no Content-Length.
            (None, None) if parts.method == Method::POST => request.json(&json!({})),
            (None, None) => request,
        })
    }
}

/// A reply as it came. It is parsed only on demand, so `--json` prints the fields that a newer service adds, and a
/// command that needs little of the reply works with an older service that lacks some.
pub struct Reply<T> {
    pub json: Value,
    /// Set if this is one page of a longer list.
    pub next_cursor: Option<String>,
    parsed: PhantomData<fn() -> T>,
}

impl<T> Reply<T> {
    pub fn new(json: Value) -> Self {
        Self::page(json, None)
    }

    pub(super) fn page(json: Value, next_cursor: Option<String>) -> Self {
        Self { json, next_cursor, parsed: PhantomData }
    }

    pub fn parse(&self) -> Result<T>
    where
        T: DeserializeOwned,
    {
        Ok(T::deserialize(&self.json)?)
    }

    /// The part at a JSON pointer, or null if there is none.
    pub fn part<Part>(&self, pointer: &str) -> Reply<Part> {
        Reply::new(self.json.pointer(pointer).cloned().unwrap_or_default())
    }

    /// The same JSON, to be parsed as a type that needs less of it.
    pub fn narrow<Narrower>(self) -> Reply<Narrower> {
        Reply::page(self.json, self.next_cursor)
    }
}

impl<Item> Reply<Vec<Item>> {
    pub fn is_empty(&self) -> bool {
        self.json.as_array().is_some_and(Vec::is_empty)
    }
}
