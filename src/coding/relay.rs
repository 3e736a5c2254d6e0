//! `cg mcp`: an MCP server on standard input and output, which hands each tool call to the service.

use anyhow::{Context, Result};
use rmcp::{
    RoleServer, ServiceExt,
    model::{CallToolRequestParams, CallToolResult},
    service::{RequestContext, ServerInitializeError},
};
use serde_json::{Value, json};

use super::{copies, project::Project};
use crate::{
    client::Client,
    server::mcp::{self, Backend, Server, ToolSet},
    wire::{PAYMENT_META_KEY, SCOPE_HEADER},
};

struct Relay(Vec<ToolSet>);

/// Runs for every call, so that a stopped service is restarted and a new key is picked up.
fn connect() -> Result<(Project, Client)> {
    let project = Project::here()?;
    let client = Client::connect_quietly(project.target()?)?;
    Ok((project, client))
}

fn forward(name: &str, arguments: Value, payment: Option<Value>) -> Result<CallToolResult> {
    let (project, client) = connect()?;
    let meta: serde_json::Map<_, _> = payment.map(|it| (PAYMENT_META_KEY.into(), it)).into_iter().collect();
    let params = json!({ "name": name, "arguments": arguments, "_meta": meta });
    let reply = client.call_mcp("tools/call", Some(params)).header(SCOPE_HEADER, project.scope.as_str()).send()?.json;
    let result: CallToolResult =
        serde_json::from_value(reply.get("result").context("the service gave no result")?.clone())?;
    if result.is_error != Some(true) && ["session_erase", "forget"].iter().any(|it| name.ends_with(it)) {
        copies::refresh(&client)?;
    }
    // Rebuilt, so that it fits the MCP revision of the connected client and not that of the service's reply.
    let mut own = CallToolResult::success(result.content);
    own.structured_content = result.structured_content;
    own.is_error = result.is_error;
    own.meta = result.meta;
    Ok(own)
}

impl Backend for Relay {
    fn tool_sets(&self, _: &RequestContext<RoleServer>) -> Result<Vec<ToolSet>, cg_domain::Error> {
        Ok(self.0.clone())
    }

    async fn call(&self, request: CallToolRequestParams, context: RequestContext<RoleServer>) -> CallToolResult {
        let payment = mcp::payment(&request, &context);
        let forwarded = tokio::task::spawn_blocking(move || {
            forward(&request.name, request.arguments.unwrap_or_default().into(), payment)
        })
        .await;
        forwarded.unwrap_or_else(|panic| Err(panic.into())).unwrap_or_else(|error| mcp::failure(format!("{error:#}")))
    }
}

/// Returns when standard input closes.
pub fn run(tool_sets: Vec<ToolSet>) -> Result<()> {
    // Start the local service early, so that it is up by the first call.
    std::thread::spawn(connect);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(async {
        match Server(Relay(tool_sets)).serve(rmcp::transport::stdio()).await {
            Ok(running) => Ok(running.waiting().await.map(drop)?),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(error.into()),
        }
    });
    // A call that is stuck must not keep the process alive.
    runtime.shutdown_background();
    outcome
}
