//! `POST /mcp`. It keeps no MCP session, so any node can answer.

use std::sync::Arc;

use actix_web::{
    HttpMessage, HttpResponse,
    body::MessageBody,
    dev::{ServiceRequest, ServiceResponse},
    middleware::{Next, from_fn},
    web,
};
use cg_actors::{Service, Turn};
use cg_domain::{caller::Caller, limits::BODY_BYTES_MAX};
use rmcp::{
    RoleServer,
    model::{CallToolRequestParams, CallToolResult},
    service::RequestContext,
    transport::streamable_http_server::session::never::NeverSessionManager,
};
use rmcp_actix_web::transport::{StreamableHttpService, on_request_extensions};
use serde_json::{Value, json};

use super::{Backend, Server, catalog, failure, tools::Call};
use crate::{
    server::{
        request::{base_url, header, permit},
        routes::Routes,
    },
    wire::{MCP, SCOPE_HEADER},
};

#[derive(Clone)]
struct Identity {
    caller: Caller,
    scope: String,
    base_url: String,
    turn: Turn,
}

struct Operations(Arc<Service>);

impl Backend for Operations {
    async fn call(&self, request: CallToolRequestParams, context: RequestContext<RoleServer>) -> CallToolResult {
        let Some(Identity { caller, scope, base_url, turn }) =
            on_request_extensions(&context.extensions).and_then(|it| it.get())
        else {
            return failure("an API key is needed");
        };
        let name = request.name.trim_start_matches(catalog::PREFIX);
        let payment = super::payment(&request, &context);
        Call { service: &self.0, caller, scope, base_url, payment, turn }
            .run(name, request.arguments.unwrap_or_default())
            .await
            .unwrap_or_else(failure)
    }
}

/// rmcp routes every method under the path by itself, so the table holds only its policy.
pub fn add_routes(routes: &mut Routes) {
    routes.guard_prefix(MCP.path, MCP.policy);
}

pub fn configure(app: &mut web::ServiceConfig, service: Arc<Service>) {
    let shared = Arc::clone(&service);
    let endpoint = StreamableHttpService::builder()
        .service_factory(Arc::new(move || Ok(Server(Operations(Arc::clone(&service))))))
        .session_manager(Arc::new(NeverSessionManager::default()))
        .stateful_mode(false)
        .json_response(true)
        .max_request_body_bytes(BODY_BYTES_MAX)
        // The gate checks `Host` and `Origin`.
        .allowed_hosts(Vec::new())
        .on_request_fn(move |request, extensions| {
            if let Some(caller) = request.extensions().get::<Caller>().cloned() {
                let scope = header(request, SCOPE_HEADER).unwrap_or_default().into();
                extensions.insert(Identity {
                    caller,
                    scope,
                    base_url: base_url(&shared, request),
                    turn: permit(request),
                });
            }
        })
        .build();
    app.service(web::scope(MCP.path).wrap(from_fn(demand_key)).service(endpoint.scope()));
    app.route("/.well-known/mcp/server-card.json", web::get().to(server_card));
}

/// Anyone may ask what the tools are. Calling one needs a key.
async fn demand_key(
    mut request: ServiceRequest,
    next: Next<impl MessageBody + 'static>,
) -> actix_web::Result<ServiceResponse> {
    if request.extensions().get::<Caller>().is_none() {
        let body = match request.extract::<web::Bytes>().await {
            Ok(body) => body,
            Err(error) => return Ok(request.error_response(error)),
        };
        let message: Value = serde_json::from_slice(&body).unwrap_or_default();
        if message.get("method").is_some_and(|method| method == "tools/call") {
            let error = json!({ "code": -32001, "message": "send a known API key as `Authorization: Bearer` or `X-Agent-Key`" });
            let reply =
                HttpResponse::Unauthorized().json(json!({ "jsonrpc": "2.0", "id": message.get("id"), "error": error }));
            return Ok(request.into_response(reply));
        }
        request.set_payload(body.into());
    }
    next.call(request).await.map(ServiceResponse::map_into_boxed_body)
}

async fn server_card() -> HttpResponse {
    HttpResponse::Ok().json(json!({
        "serverInfo": { "name": "contextgraph", "version": crate::VERSION },
        "transport": { "type": "streamable-http", "endpoint": "/mcp" },
        "authentication": { "required": true, "schemes": ["bearer"] },
        "tools": *catalog::TOOLS,
    }))
}
