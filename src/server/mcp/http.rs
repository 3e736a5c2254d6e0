//! `POST /mcp`. It keeps no MCP session, so any node can answer.

use std::sync::Arc;

use actix_web::{
    HttpMessage, HttpResponse,
    body::MessageBody,
    dev::{ServiceRequest, ServiceResponse},
    middleware::{Next, from_fn},
    web,
};
use cg_domain::{core::limits::BODY_BYTES_MAX, identity::caller::Caller};
use cg_service::Service;
use rmcp::{
    RoleServer,
    model::{CallToolRequestParams, CallToolResult},
    service::RequestContext,
    transport::streamable_http_server::session::never::NeverSessionManager,
};
use rmcp_actix_web::transport::{StreamableHttpService, on_request_extensions};
use serde_json::{Value, json};

use super::{
    Backend, Server, ToolSet, failure,
    tools::{TOOLS, ToolContext},
};
use crate::{
    server::{
        gate::RefusedBearer,
        oauth,
        request::{base_url, header, permit},
        routes::Routes,
    },
    wire::{MCP, SCOPE_HEADER},
};

struct InProcess;

/// The value of `?tools=`.
#[derive(Clone)]
struct ToolSetNames(String);

impl Backend for InProcess {
    fn tool_sets(&self, context: &RequestContext<RoleServer>) -> cg_domain::Result<Vec<ToolSet>> {
        let names = on_request_extensions(&context.extensions).and_then(|it| it.get::<ToolSetNames>());
        ToolSet::parse_all(names.map_or("", |it| &it.0))
    }

    async fn call(&self, request: CallToolRequestParams, context: RequestContext<RoleServer>) -> CallToolResult {
        let Some(tools) = on_request_extensions(&context.extensions).and_then(|it| it.get::<ToolContext>()) else {
            return failure("an API key is needed");
        };
        let tools = ToolContext { payment: super::payment(&request, &context), ..tools.clone() };
        tools.call(request, context).await
    }
}

/// rmcp routes every method under the path by itself, so the table holds only its policy.
pub fn add_routes(routes: &mut Routes) {
    routes.guard_prefix(MCP.path, MCP.policy);
}

pub fn configure(app: &mut web::ServiceConfig, service: Arc<Service>) {
    let endpoint = StreamableHttpService::builder()
        .service_factory(Arc::new(|| Ok(Server(InProcess))))
        .session_manager(Arc::new(NeverSessionManager::default()))
        .stateful_mode(false)
        .json_response(true)
        .max_request_body_bytes(BODY_BYTES_MAX)
        // The gate checks `Host` and `Origin`.
        .allowed_hosts(Vec::new())
        .on_request_fn(move |request, extensions| {
            let mut params = form_urlencoded::parse(request.query_string().as_bytes());
            if let Some((_, names)) = params.find(|(name, _)| name == "tools") {
                extensions.insert(ToolSetNames(names.into()));
            }
            if let Some(caller) = request.extensions().get::<Caller>().cloned() {
                let scope = header(request, SCOPE_HEADER).unwrap_or_default().into();
                extensions.insert(ToolContext {
                    service: Arc::clone(&service),
                    caller,
                    scope,
                    base_url: base_url(&service, request),
                    permit: permit(request),
                    payment: None,
                });
            }
        })
        .build();
    app.service(web::scope(MCP.path).wrap(from_fn(require_key_for_tool_calls)).service(endpoint.scope()));
    app.route("/.well-known/mcp/server-card.json", web::get().to(server_card));
}

/// Anyone may ask what the tools are. Calling one needs a key, and a refused token is reported at once, so that its
/// client refreshes it.
async fn require_key_for_tool_calls(
    service: web::Data<Service>,
    mut request: ServiceRequest,
    next: Next<impl MessageBody + 'static>,
) -> actix_web::Result<ServiceResponse> {
    if request.extensions().get::<Caller>().is_none() {
        let body = match request.extract::<web::Bytes>().await {
            Ok(body) => body,
            Err(error) => return Ok(request.error_response(error)),
        };
        let message: Value = serde_json::from_slice(&body).unwrap_or_default();
        let refusal = request.extensions_mut().remove::<RefusedBearer>().map(|it| it.0.message);
        if refusal.is_some() || message.get("method").is_some_and(|method| method == "tools/call") {
            let challenge = oauth::challenge(&service, request.request(), refusal.is_some());
            let advice = "sign in, or send a known API key as `Authorization: Bearer` or `X-Agent-Key`";
            let text = refusal.map_or(advice.into(), |why| format!("{why}; {advice}"));
            let reply = HttpResponse::Unauthorized().insert_header(("WWW-Authenticate", challenge)).json(
                json!({ "jsonrpc": "2.0", "id": message.get("id"), "error": { "code": -32001, "message": text } }),
            );
            return Ok(request.into_response(reply));
        }
        request.set_payload(body.into());
    }
    next.call(request).await.map(ServiceResponse::map_into_boxed_body)
}

async fn server_card() -> HttpResponse {
    HttpResponse::Ok().json(json!({
        "serverInfo": { "name": "contextgraph", "version": crate::VERSION },
        "transport": { "type": "streamable-http", "endpoint": MCP.path },
        "authentication": { "required": true, "schemes": ["bearer"] },
        "tools": *TOOLS,
    }))
}
