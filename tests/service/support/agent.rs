//! An HTTP client that acts as one agent.

use reqwest::{
    Method,
    blocking::{Client, RequestBuilder},
    header::HeaderMap,
};
use serde_json::{Value, json};

/// Keeps no idle connection, since tests restart the service under it.
pub fn http() -> Client {
    static CLIENT: std::sync::LazyLock<Client> = std::sync::LazyLock::new(|| {
        Client::builder().no_proxy().tls_certs_only([]).pool_max_idle_per_host(0).build().unwrap()
    });
    CLIENT.clone()
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
}

pub fn send(request: RequestBuilder) -> Reply {
    let response = request.send().unwrap();
    Reply { status: response.status().as_u16(), headers: response.headers().clone(), text: response.text().unwrap() }
}

impl Reply {
    #[track_caller]
    pub fn ok(&self) -> Value {
        assert!(self.status < 300, "{} {}", self.status, self.text);
        serde_json::from_str(&self.text).unwrap_or_default()
    }

    /// The status, the code and the message.
    pub fn problem(&self) -> String {
        let body: Value = serde_json::from_str(&self.text).unwrap_or_default();
        let message = body["detail"].as_str().or(body["detail"][0]["msg"].as_str()).unwrap_or(&self.text);
        format!("{} {}: {message}", self.status, body["code"].as_str().unwrap_or_default())
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(|value| value.to_str().unwrap())
    }
}

#[derive(Debug, Clone)]
pub struct Agent {
    pub url: String,
    pub id: String,
    pub key: String,
    /// The end user that its requests name.
    pub user: Option<String>,
}

pub fn id_of(stored: &Value) -> String {
    stored["memory"]["memory_id"].as_str().unwrap().to_owned()
}

impl Agent {
    pub fn new(url: &str, registered: &Value) -> Self {
        let field = |name: &str| registered[name].as_str().unwrap().to_owned();
        Self { url: url.to_owned(), id: field("agent_id"), key: field("api_key"), user: None }
    }

    pub fn with_token(url: &str, token: &Value) -> Self {
        Self::new(url, &json!({ "agent_id": token["agent_id"], "api_key": token["access_token"] }))
    }

    /// The same agent with a token for its key.
    #[track_caller]
    pub fn token(&self, params: Value) -> Self {
        Self::with_token(&self.url, &self.post("/v1/auth/token", params).ok())
    }

    /// The same agent with a new key.
    #[track_caller]
    pub fn with_key(&self, mut params: Value) -> Self {
        params["name"] = params.get("name").cloned().unwrap_or("another".into());
        Self { key: self.post("/v1/keys", params).ok()["api_key"].as_str().unwrap().into(), ..self.clone() }
    }

    /// The same agent, naming this end user in every request.
    pub fn for_user(&self, user: &str) -> Self {
        Self { user: Some(user.into()), ..self.clone() }
    }

    pub fn key_path(&self) -> String {
        format!("/v1/keys/{}", self.get("/v1/agents/me").ok()["key"]["key_id"].as_str().unwrap())
    }

    /// The text of an MCP tool's result.
    pub fn call_tool(&self, name: &str, arguments: Value) -> String {
        let params = json!({ "name": format!("contextgraph_{name}"), "arguments": arguments });
        let request = self.request(Method::POST, "/mcp").header("Accept", "application/json, text/event-stream");
        let reply =
            send(request.json(&json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params }))).ok();
        reply["result"]["content"][0]["text"].as_str().unwrap().into()
    }

    /// The status of a request that needs only a valid key.
    pub fn status(&self) -> u16 {
        self.get("/v1/agents/me").status
    }

    pub fn at(&self, url: &str) -> Self {
        Self { url: url.to_owned(), ..self.clone() }
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = http().request(method, format!("{}{path}", self.url));
        let request = if self.key.contains('.') {
            request.bearer_auth(&self.key)
        } else {
            request.header("X-Agent-Key", &self.key)
        };
        self.user.iter().fold(request, |request, user| request.header("X-User-Id", user))
    }

    pub fn get(&self, path: &str) -> Reply {
        send(self.request(Method::GET, path))
    }

    pub fn delete(&self, path: &str) -> Reply {
        send(self.request(Method::DELETE, path))
    }

    pub fn post(&self, path: &str, body: Value) -> Reply {
        send(self.request(Method::POST, path).json(&body))
    }

    pub fn patch(&self, path: &str, body: Value) -> Reply {
        send(self.request(Method::PATCH, path).json(&body))
    }

    /// Returns the memory's id.
    #[track_caller]
    pub fn store(&self, content: &str) -> String {
        self.store_with(content, json!({}))
    }

    #[track_caller]
    pub fn store_with(&self, content: &str, mut fields: Value) -> String {
        fields["content"] = content.into();
        id_of(&self.post("/v1/memory/store", fields).ok())
    }

    #[track_caller]
    pub fn store_all(&self, contents: impl IntoIterator<Item = String>, fields: &Value) -> Vec<String> {
        let memory = |content: String| {
            let mut memory = fields.clone();
            memory["content"] = content.into();
            memory
        };
        let memories: Vec<_> = contents.into_iter().map(memory).collect();
        super::each(&self.post("/v1/memory/store-batch", json!({ "memories": memories })).ok(), "/memory/memory_id")
    }

    /// The hits' memory ids.
    #[track_caller]
    pub fn recall(&self, query: &str) -> Vec<String> {
        self.recall_with(query, json!({}))
    }

    #[track_caller]
    pub fn recall_with(&self, query: &str, mut fields: Value) -> Vec<String> {
        fields["query"] = query.into();
        super::each(&self.post("/v1/memory/recall", fields).ok(), "/claim/memory_id")
    }

    #[track_caller]
    pub fn pack(&self, query: &str, budget: usize) -> Value {
        self.post(
            "/v1/context/compile",
            json!({ "query": query, "token_budget": budget, "include_explanations": true }),
        )
        .ok()
    }

    /// Follows a list's cursors to its end. `path` ends in a query string.
    pub fn all_pages(&self, path: &str, pointer: &str) -> Vec<String> {
        let mut items = Vec::new();
        let mut cursor = String::new();
        loop {
            let page = self.get(&format!("{path}&cursor={cursor}"));
            items.extend(super::each(&page.ok(), pointer));
            let Some(next) = page.header("X-Next-Cursor") else { return items };
            cursor = next.to_owned();
        }
    }

    /// All that every reading route says about `topic`, which names an entity.
    pub fn everything_about(&self, topic: &str, other_entity: &str) -> String {
        let lists = ["memories?include_inactive=true", "claims?include_inactive=true", "audit", "jobs"];
        let mut replies: Vec<_> = lists.iter().map(|list| self.get(&format!("/v1/{list}"))).collect();
        let body = json!({ "query": topic, "include_explanations": true, "entity_a": topic, "entity_b": other_entity, "max_depth": 5 });
        let questions = ["memory/recall", "memory/recall/explain", "memory/relate", "context/compile"];
        replies.extend(questions.iter().map(|path| self.post(&format!("/v1/{path}"), body.clone())));
        assert!(replies.iter().all(|reply| matches!(reply.status, 200 | 402)), "{replies:?}");
        replies.into_iter().map(|reply| reply.text).collect()
    }
}
