//! The HTTP client for the Meilisearch SDK. The SDK's own has no timeout and would bring a second TLS stack.

use std::time::Duration;

use async_trait::async_trait;
use futures_util::{AsyncRead, AsyncReadExt};
use meilisearch_sdk::{
    errors::Error,
    request::{HttpClient, Method, parse_response},
};
use serde::{Serialize, de::DeserializeOwned};

#[derive(Debug, Clone)]
pub struct Http {
    pub client: reqwest::Client,
    pub key: Option<String>,
    pub timeout: Duration,
}

#[async_trait]
impl HttpClient for Http {
    async fn stream_request<Query, Body, Output>(
        &self,
        url: &str,
        method: Method<Query, Body>,
        content_type: &str,
        expected: u16,
    ) -> Result<Output, Error>
    where
        Query: Serialize + Send + Sync,
        Body: AsyncRead + Send + Sync + 'static,
        Output: DeserializeOwned + 'static,
    {
        let (mut request, body) = match method {
            Method::Get { query } => (self.client.get(url).query(&query), None),
            Method::Delete { query } => (self.client.delete(url).query(&query), None),
            Method::Post { query, body } => (self.client.post(url).query(&query), Some(body)),
            Method::Patch { query, body } => (self.client.patch(url).query(&query), Some(body)),
            Method::Put { query, body } => (self.client.put(url).query(&query), Some(body)),
        };
        if let Some(body) = body {
            let mut bytes = Vec::new();
            Box::pin(body).read_to_end(&mut bytes).await.map_err(|error| Error::Other(error.into()))?;
            request = request.header("Content-Type", content_type).body(bytes);
        }
        if let Some(key) = &self.key {
            request = request.bearer_auth(key);
        }
        let failed = |error: reqwest::Error| Error::Other(error.without_url().into());
        let response = request.timeout(self.timeout).send().await.map_err(failed)?;
        let status = response.status().as_u16();
        let text = response.text().await.map_err(failed)?;
        parse_response(status, expected, if text.is_empty() { "null" } else { &text }, String::new())
    }

    fn is_tokio(&self) -> bool {
        true
    }
}
