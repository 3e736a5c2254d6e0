//! A2A 1.0 over JSON-RPC: store, recall and pack as skills. Each message is a task, which has ended when it is
//! answered.

mod card;
mod tasks;

use actix_web::{HttpRequest, HttpResponse, web};
use cg_domain::{
    Error,
    core::{ids::ProtocolTaskId, limits},
    identity::caller::Caller,
};
use cg_service::{Service, protocol_tasks};
use serde::Deserialize;
use serde_json::{Value, json};
use tasks::{COMPLETED, Message, REJECTED, Tasks};

use super::{
    error::ApiResult,
    extract::{Auth, UnparsedBody},
    request::header,
    routes::Routes,
    sse::{self, frame},
};
use crate::wire::{
    Admission::{Read, Unmetered},
    Authentication::Anonymous,
    Endpoint, Raw, from_value,
};

const VERSION: &str = "1.0";

const GET_CARD: Endpoint<(), (), (), Value> =
    Endpoint::get("/.well-known/agent-card.json").auth(Anonymous).admission(Unmetered);
/// The reply is JSON-RPC, as one value or as server-sent events.
const CALL: Endpoint<(), (), Value, Raw> = Endpoint::post("/a2a").admission(Read).for_users();

pub fn add_routes(routes: &mut Routes) {
    let mut api = routes.group("a2a");
    api.add(GET_CARD, card::card, "Get the agent card").unlisted();
    api.add(CALL, call, "Call an A2A method").unlisted();
}

/// A JSON-RPC error: its code, its name and its message.
struct RpcError(i32, &'static str, String);

impl From<Error> for RpcError {
    fn from(error: Error) -> Self {
        Self(if error.code.status() >= 429 { -32603 } else { -32602 }, error.code.name(), error.message)
    }
}

fn unsupported(problem: &str) -> RpcError {
    RpcError(-32004, "unsupported_operation", problem.into())
}

#[derive(Deserialize)]
struct RpcRequest {
    jsonrpc: String,
    method: String,
    #[serde(default)]
    params: serde_json::Map<String, Value>,
}

#[derive(Deserialize)]
struct SendMessageParams {
    message: Message,
}

#[derive(Deserialize)]
struct TaskIdParams {
    id: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ListTasksParams {
    context_id: Option<String>,
    status: Option<String>,
    page_size: Option<i64>,
    page_token: Option<String>,
}

enum RpcResult {
    One(Value),
    Stream(Vec<Value>),
}

/// A2A takes the version as a header or as a query parameter.
fn asks_for_our_version(request: &HttpRequest) -> bool {
    let name = "A2A-Version";
    let in_query =
        form_urlencoded::parse(request.query_string().as_bytes()).find(|(it, _)| it.eq_ignore_ascii_case(name));
    let version = header(request, name).or(in_query.as_ref().map(|(_, version)| version.as_ref()));
    version.is_some_and(|it| it == VERSION || it.starts_with("1.0."))
}

async fn call(
    service: web::Data<Service>,
    Auth(caller): Auth,
    request: HttpRequest,
    UnparsedBody(body, _): UnparsedBody<Value>,
) -> ApiResult<HttpResponse> {
    let message = serde_json::from_slice::<Value>(&body);
    let id = message.as_ref().ok().and_then(|it| it.get("id")).cloned();
    let answer = match message.map(|it| RpcRequest::deserialize(it).ok().filter(|call| call.jsonrpc == "2.0")) {
        Err(_) => Err(RpcError(-32700, "invalid_json", "the body is not JSON".into())),
        Ok(None) => Err(RpcError(-32600, "invalid_request", "the body is no JSON-RPC 2.0 request".into())),
        Ok(_) if !asks_for_our_version(&request) => Err(RpcError(
            -32009,
            "version_not_supported",
            format!("send `A2A-Version: {VERSION}`, the one version that is served"),
        )),
        Ok(Some(call)) => dispatch(&service, &caller, call).await,
    };
    let reply = |name: &str, value: Value| json!({ "jsonrpc": "2.0", "id": id, name: value });
    Ok(match answer {
        Ok(RpcResult::One(result)) => HttpResponse::Ok().json(reply("result", result)),
        Ok(RpcResult::Stream(events)) => {
            let mut frames =
                events.into_iter().map(|it| frame(None, None, &reply("result", it))).collect::<Vec<_>>().into_iter();
            sse::respond(async move || frames.next())
        }
        Err(RpcError(code, name, message)) => {
            let info = json!({ "@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": name.to_uppercase(), "domain": "a2a-protocol.org" });
            HttpResponse::Ok().json(reply("error", json!({ "code": code, "message": message, "data": [info] })))
        }
    })
}

async fn dispatch(
    service: &Service,
    caller: &Caller,
    RpcRequest { method, params, .. }: RpcRequest,
) -> Result<RpcResult, RpcError> {
    let tasks = Tasks { service, caller };
    let params = Value::from(params);
    let named_task = async || tasks.get(&from_value::<TaskIdParams>(params.clone())?.id).await;
    Ok(RpcResult::One(match method.as_str() {
        "SendMessage" => json!({ "task": tasks.run(from_value::<SendMessageParams>(params.clone())?.message).await? }),
        "SendStreamingMessage" => {
            return Ok(RpcResult::Stream(events(
                &tasks.run(from_value::<SendMessageParams>(params.clone())?.message).await?,
            )));
        }
        "GetTask" => named_task().await?,
        "CancelTask" => {
            return named_task().await.and(Err(RpcError(-32002, "task_not_cancelable", "the task has ended".into())));
        }
        "SubscribeToTask" => return named_task().await.and(Err(unsupported("the task has ended"))),
        "ListTasks" => list(&tasks, from_value(params.clone())?).await?,
        "GetExtendedAgentCard" => {
            return Err(RpcError(-32007, "extended_agent_card_not_configured", "there is no extended card".into()));
        }
        other if other.contains("PushNotificationConfig") => {
            return Err(RpcError(
                -32003,
                "push_notification_not_supported",
                "tasks end at once, so nothing is pushed".into(),
            ));
        }
        _ => return Err(RpcError(-32601, "method_not_found", "there is no such method".into())),
    }))
}

/// The task as it began, each of its artifacts, and its end.
fn events(task: &Value) -> Vec<Value> {
    let id = task.get("id");
    let context = task.get("contextId");
    let artifacts = task.get("artifacts").and_then(Value::as_array).into_iter().flatten();
    let artifacts = artifacts.map(
        |it| json!({ "artifactUpdate": { "taskId": id, "contextId": context, "artifact": it, "lastChunk": true } }),
    );
    let begun = json!({ "task": { "id": id, "contextId": context, "status": { "state": "TASK_STATE_WORKING" } } });
    let ended = json!({ "statusUpdate": { "taskId": id, "contextId": context, "status": task.get("status") } });
    [begun].into_iter().chain(artifacts).chain([ended]).collect()
}

async fn list(tasks: &Tasks<'_>, params: ListTasksParams) -> Result<Value, RpcError> {
    let size = limits::count("pageSize", params.page_size, 50, 100)?;
    let before = params.page_token.filter(|it| !it.is_empty()).map(|it| it.parse::<ProtocolTaskId>());
    let before = before
        .transpose()
        .map_err(|_| cg_domain::Code::InvalidValue.at("pageToken", "must be that of an earlier reply"))?;
    let mut filter = serde_json::Map::from_iter([("kind".to_owned(), json!("task"))]);
    filter.extend(params.context_id.filter(|it| !it.is_empty()).map(|it| ("context".to_owned(), json!(it))));
    let status = params.status.filter(|it| it != "TASK_STATE_UNSPECIFIED");
    filter.extend(
        status
            .map(|it| ("is_done".to_owned(), json!([COMPLETED, REJECTED].contains(&&*it).then_some(it == COMPLETED)))),
    );
    let (mut stored, total) =
        protocol_tasks::list(tasks.service, tasks.caller, &filter.into(), before, size + 1).await?;
    let next = stored.get(size - 1).filter(|_| stored.len() > size).map(|it| it.id.to_string()).unwrap_or_default();
    stored.truncate(size);
    Ok(
        json!({ "tasks": Vec::from_iter(stored.iter().filter_map(|it| tasks::task_json(it, None))), "nextPageToken": next, "pageSize": size, "totalSize": total }),
    )
}
