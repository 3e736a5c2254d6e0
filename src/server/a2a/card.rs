//! The agent card.

use actix_web::{
    HttpRequest,
    web::{self, Json},
};
use cg_service::Service;
use serde_json::{Value, json};

use super::{CALL, VERSION};
use crate::server::request::base_url;

pub async fn card(service: web::Data<Service>, request: HttpRequest) -> Json<Value> {
    let skill = |id: &str, name: &str, description: &str, example: &str| json!({ "id": id, "name": name, "description": description, "tags": ["memory"], "examples": [example] });
    let url = format!("{}{}", base_url(&service, &request), CALL.path);
    let modes = ["text/plain", "application/json"];
    Json(json!({
        "name": "ContextGraph",
        "description": "Shared memory for AI agents. Plain text is recalled. A data part names another skill as `skill`, with its fields.",
        "version": crate::VERSION,
        "supportedInterfaces": [{ "url": url, "protocolBinding": "JSONRPC", "protocolVersion": VERSION }],
        "capabilities": { "streaming": true, "pushNotifications": false },
        "defaultInputModes": modes,
        "defaultOutputModes": modes,
        "skills": [
            skill("recall", "Recall", "Find what is known about a question.", "Who owns billing?"),
            skill("store", "Store", "Remember a text.", r#"{"skill": "store", "content": "Dana owns billing.", "visibility": "org"}"#),
            skill("pack", "Pack", "Gather what is known, within a token budget.", r#"{"skill": "pack", "query": "billing", "token_budget": 500}"#),
        ],
        "securitySchemes": { "key": { "httpAuthSecurityScheme": { "scheme": "Bearer" } } },
        "securityRequirements": [{ "schemes": { "key": { "list": [] } } }],
    }))
}
