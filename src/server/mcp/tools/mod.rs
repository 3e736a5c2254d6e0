//! The tools, one file for each feature. A tool calls the operation that REST calls, and trims the reply for a model.
//!
//! A tool's name is `contextgraph_` and its function's name, and its description is its doc comment. Its arguments are
//! a wire request, whose `schemars` attributes say which fields a model is told of.

mod evolution;
mod live;
mod memories;
mod payments;
mod recall;
mod sessions;
mod shared;
mod trust;
mod workflows;

use std::sync::{Arc, LazyLock};

use cg_domain::{Code, Result, identity::caller::Caller};
use cg_service::{Service, admission::Permit};
use rmcp::{
    RoleServer,
    handler::server::tool::{ToolCallContext, ToolRouter},
    model::{CallToolRequestParams, CallToolResponse, CallToolResult, Tool},
    service::RequestContext,
};
use serde_json::{Value, json};

use super::{arguments::simplified, results::failure};
use crate::server::named_users::caller_for;

pub const PREFIX: &str = "contextgraph_";

/// The order in which a model sees the tools. Any that is not named here comes last.
const ORDER: &str = "store recall compile_context expand sessions feedback link evidence compact dream skills offers buy \
    purchases relate history supersede forget review settle watch unwatch review_queue verdicts discover trust profile \
    follow unfollow feed notifications session_start session_event session_end session_summary session_erase capabilities \
    checkpoint resume workflow_next workflow_record fork diff";

/// The tools whose routes act for an end user.
const FOR_USERS: &str = "store recall compile_context expand sessions feedback link evidence compact dream skills relate \
    history supersede forget review settle watch unwatch review_queue verdicts feed notifications session_start session_event \
    session_end session_summary session_erase checkpoint resume workflow_next workflow_record fork diff";

static ROUTER: LazyLock<ToolRouter<ToolContext>> = LazyLock::new(|| {
    ToolContext::memory_tools()
        + ToolContext::recall_tools()
        + ToolContext::session_tools()
        + ToolContext::workflow_tools()
        + ToolContext::evolution_tools()
        + ToolContext::trust_tools()
        + ToolContext::live_tools()
        + ToolContext::payment_tools()
});

/// Every tool, with all of its arguments.
pub static TOOLS: LazyLock<Vec<Tool>> = LazyLock::new(|| {
    let mut tools = ROUTER.list_all();
    tools.sort_by_cached_key(|tool| ORDER.split_whitespace().take_while(|name| *name != tool.name).count());
    tools.into_iter().map(listed).collect()
});

fn listed(mut tool: Tool) -> Tool {
    tool.name = format!("{PREFIX}{}", tool.name).into();
    tool.description = tool.description.map(|text| text.replace('\n', " ").into());
    tool.input_schema = simplified(Arc::unwrap_or_clone(tool.input_schema)).into();
    // MCP takes a tool that writes for destructive, and any for open-world, unless it says otherwise.
    let hints = tool.annotations.get_or_insert_default();
    hints.open_world_hint.get_or_insert(false);
    if hints.read_only_hint != Some(true) {
        hints.destructive_hint.get_or_insert(false);
    }
    tool
}

/// The tools that `/v1/tools` offers to an agent with no MCP client.
pub fn basic_tools() -> impl Iterator<Item = &'static Tool> {
    ["recall", "expand", "store", "feedback"]
        .into_iter()
        .filter_map(|name| TOOLS.iter().find(|it| it.name.strip_prefix(PREFIX) == Some(name)))
}

/// What a tool knows of its call.
#[derive(Clone)]
pub struct ToolContext {
    pub service: Arc<Service>,
    pub caller: Caller,
    /// The project that the client works in, or empty.
    pub scope: String,
    pub base_url: String,
    pub permit: Permit,
    /// An x402 payment.
    pub payment: Option<Value>,
}

impl ToolContext {
    pub async fn call(
        &self,
        mut request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> CallToolResult {
        request.name = request.name.trim_start_matches(PREFIX).to_owned().into();
        self.fill_in_defaults(&mut request);
        let tools = match self.for_call(&request) {
            Ok(tools) => tools,
            Err(error) => return failure(error.message),
        };
        match ROUTER.call(ToolCallContext::new(&tools, request, context)).await {
            Ok(CallToolResponse::Complete(result)) => result,
            Ok(_) => failure("the tool gave no result"),
            // Bad arguments are a result and no protocol error, so that the model can correct them.
            Err(error) => failure(error.message),
        }
    }

    /// The context for the user that the call's arguments name, if any.
    fn for_call(&self, request: &CallToolRequestParams) -> Result<Self> {
        let caller = request.arguments.as_ref().map_or(Ok(self.caller.clone()), |it| caller_for(&self.caller, it))?;
        if caller.users.id().is_some() && !FOR_USERS.split_whitespace().any(|name| name == request.name) {
            return Err(Code::Forbidden.because("this tool cannot act for a user"));
        }
        Ok(Self { caller, ..self.clone() })
    }

    /// Unlike REST, tools write to the project, read it and what has no scope, and leave other orgs out unless asked.
    fn fill_in_defaults(&self, request: &mut CallToolRequestParams) {
        let defaults = [
            ("scope", json!(self.scope)),
            ("include_unscoped", json!(true)),
            ("include_other_orgs", json!(false)),
            ("source", json!("mcp")),
        ];
        let of_recall = [("detail", json!("abstract")), ("limit", json!(recall::HITS_DEFAULT))];
        let of_recall = Some(of_recall).filter(|_| request.name == "recall").into_iter().flatten();
        let arguments = request.arguments.get_or_insert_default();
        arguments.retain(|_, value| !value.is_null());
        for (name, value) in defaults.into_iter().chain(of_recall) {
            arguments.entry(name).or_insert(value);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{FOR_USERS, ORDER, ROUTER, TOOLS};

    #[test]
    fn the_lists_name_only_tools_that_exist() {
        for name in ORDER.split_whitespace().chain(FOR_USERS.split_whitespace()) {
            assert!(ROUTER.has_route(name), "{name}");
        }
    }

    #[test]
    fn every_argument_has_one_plain_type() {
        for tool in TOOLS.iter() {
            for (name, schema) in tool.input_schema["properties"].as_object().unwrap() {
                assert!(schema["type"].is_string(), "{} {name}", tool.name);
            }
        }
    }
}
