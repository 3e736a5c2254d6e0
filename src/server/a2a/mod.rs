//! A2A 1.0 over JSON-RPC: store, recall and pack as skills. Each message is a task, which has ended when it is answered.

mod card;
mod tasks;

use actix_web::{HttpRequest, HttpResponse, web};
use cg_actors::Service;
use cg_domain::{Error, caller::Caller, ids::ErrandId, limits};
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
const CALL: Endpoint<(), (), Value, Raw> = Endpoint::post("/a2a").admission(Read);

pub fn add_routes(routes: &mut Routes) {
    let mut api = routes.group("a2a");
    api.add(GET_CARD, card::card, "Get the agent card").unlisted();
    api.add(CALL, call, "Call an A2A method").unlisted();
}

/// A JSON-RPC error: its code, its name and its message.
struct Fault(i32, &'static str, String);

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self(if error.code.status() >= 429 { -32603 } else { -32602 }, error.code.name(), error.message)
    }
}

fn unsupported(problem: &str) -> Fault {
    Fault(-32004, "unsupported_operation", problem.into())
}

#[derive(Deserialize)]
struct Call {
    jsonrpc: String,
    method: String,
    #[serde(default)]
    params: serde_json::Map<String, Value>,
}

#[derive(Deserialize)]
struct Sending {
    message: Message,
}

#[derive(Deserialize)]
struct Named {
    id: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listing {
    context_id: Option<String>,
    status: Option<String>,
    page_size: Option<i64>,
    page_token: Option<String>,
}

enum Answer {
    One(Value),
    Stream(Vec<Value>),
}

async fn call(
    service: web::Data<Service>,
    Auth(caller): Auth,
    request: HttpRequest,
    UnparsedBody(body, _): UnparsedBody<Value>,
) -> ApiResult<HttpResponse> {
    let message = serde_json::from_slice::<Value>(&body);
    let id = message.as_ref().ok().and_then(|it| it.get("id")).cloned();
    let answer = match message.map(|it| Call::deserialize(it).ok().filter(|call| call.jsonrpc == "2.0")) {
        Err(_) => Err(Fault(-32700, "invalid_json", "the body is not JSON".into())),
        Ok(None) => Err(Fault(-32600, "invalid_request", "the body is no JSON-RPC 2.0 request".into())),
        Ok(_) if !header(&request, "A2A-Version").is_some_and(|it| it == VERSION || it.starts_with("1.0.")) => {
            Err(Fault(
                -32009,
                "version_not_supported",
                format!("send `A2A-Version: {VERSION}`, the one version that is served"),
            ))
        }
        Ok(Some(call)) => answer(&service, &caller, call).await,
    };
    let reply = |name: &str, value: Value| json!({ "jsonrpc": "2.0", "id": id, name: value });
    Ok(match answer {
        Ok(Answer::One(result)) => HttpResponse::Ok().json(reply("result", result)),
        Ok(Answer::Stream(events)) => {
            let mut frames =
                events.into_iter().map(|it| frame(None, None, &reply("result", it))).collect::<Vec<_>>().into_iter();
            sse::respond(async move || frames.next())
        }
        Err(Fault(code, name, message)) => {
            let info = json!({ "@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": name.to_uppercase(), "domain": "a2a-protocol.org" });
            HttpResponse::Ok().json(reply("error", json!({ "code": code, "message": message, "data": [info] })))
        }
    })
}

async fn answer(service: &Service, caller: &Caller, Call { method, params, .. }: Call) -> Result<Answer, Fault> {
    let tasks = Tasks { service, caller };
    let params = Value::from(params);
    let named = async || tasks.get(&from_value::<Named>(params.clone())?.id).await;
    Ok(Answer::One(match method.as_str() {
        "SendMessage" => json!({ "task": tasks.run(from_value::<Sending>(params.clone())?.message).await? }),
        "SendStreamingMessage" => {
            return Ok(Answer::Stream(events(&tasks.run(from_value::<Sending>(params.clone())?.message).await?)));
        }
        "GetTask" => named().await?,
        "CancelTask" => {
            return named().await.and(Err(Fault(-32002, "task_not_cancelable", "the task has ended".into())));
        }
        "SubscribeToTask" => return named().await.and(Err(unsupported("the task has ended"))),
        "ListTasks" => list(&tasks, from_value(params.clone())?).await?,
        "GetExtendedAgentCard" => {
            return Err(Fault(-32007, "extended_agent_card_not_configured", "there is no extended card".into()));
        }
        other if other.contains("PushNotificationConfig") => {
            return Err(Fault(
                -32003,
                "push_notification_not_supported",
                "tasks end at once, so nothing is pushed".into(),
            ));
        }
        _ => return Err(Fault(-32601, "method_not_found", "there is no such method".into())),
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

async fn list(tasks: &Tasks<'_>, listing: Listing) -> Result<Value, Fault> {
    let size = limits::count("pageSize", listing.page_size, 50, 100)?;
    let before = listing.page_token.filter(|it| !it.is_empty()).map(|it| it.parse::<ErrandId>());
    let before = before
        .transpose()
        .map_err(|_| cg_domain::Code::InvalidValue.at("pageToken", "must be that of an earlier reply"))?;
    let mut like = serde_json::Map::from_iter([("kind".to_owned(), json!("task"))]);
    like.extend(listing.context_id.filter(|it| !it.is_empty()).map(|it| ("context".to_owned(), json!(it))));
    let status = listing.status.filter(|it| it != "TASK_STATE_UNSPECIFIED");
    like.extend(
        status
            .map(|it| ("is_done".to_owned(), json!([COMPLETED, REJECTED].contains(&&*it).then_some(it == COMPLETED)))),
    );
    let (mut errands, total) = tasks.service.errands(tasks.caller, &like.into(), before, size + 1).await?;
    let next = errands.get(size - 1).filter(|_| errands.len() > size).map(|it| it.id.to_string()).unwrap_or_default();
    errands.truncate(size);
    Ok(
        json!({ "tasks": Vec::from_iter(errands.iter().filter_map(|it| tasks::shown(it, None))), "nextPageToken": next, "pageSize": size, "totalSize": total }),
    )
}
