//! AG-UI: a run is answered with a context pack, and then with claim events for a short while.

use std::time::Duration;

use actix_web::{HttpResponse, web};
use cg_domain::core::limits;
use cg_service::{
    Service,
    live::{self, Channel},
    recall,
};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::Instant;

use crate::{
    server::{
        error::ApiResult,
        extract::{Auth, Body},
        named_users::caller_for,
        routes::Routes,
        sse::{self, frame},
    },
    wire::{self, CompileRequest, Pack, RunInput, StreamEvent, from_value},
};

const FOLLOW_SECONDS: i64 = 2;
const FOLLOW_SECONDS_MAX: i64 = 3_600;
const HEARTBEAT: Duration = Duration::from_secs(15);
const NOTHING_KNOWN: &str = "Nothing is known about that.";

pub fn add_routes(routes: &mut Routes) {
    let mut api = routes.group("live");
    api.add(wire::RUN_AG_UI, run_agent, "Run as an AG-UI agent")
        .details(
            "The pack comes as a text message and as the state. Claim events then come as `CUSTOM` for \
         `follow_seconds`.",
        )
        .produces::<Value>("text/event-stream");
}

#[derive(Deserialize)]
struct FollowOptions {
    follow_seconds: Option<i64>,
    include_other_orgs: Option<bool>,
}

fn frames(events: impl IntoIterator<Item = Value>) -> String {
    events.into_iter().map(|event| frame(None, None, &event)).collect()
}

async fn run_agent(
    service: web::Data<Service>,
    Auth(caller): Auth,
    Body(input): Body<RunInput>,
) -> ApiResult<HttpResponse> {
    let mut props = input.forwarded_props.clone().unwrap_or_default();
    let within = |error: cg_domain::Error| error.within("forwardedProps");
    let caller = caller_for(&caller, &props).map_err(within)?;
    let FollowOptions { follow_seconds, include_other_orgs } = from_value(props.clone().into()).map_err(within)?;
    let seconds = limits::within("follow_seconds", follow_seconds.unwrap_or(FOLLOW_SECONDS), 0..=FOLLOW_SECONDS_MAX)
        .map_err(within)?;
    let mut listener = live::listen(&service, &caller, Channel::Claims, include_other_orgs, None).await?;
    let run = |kind: &str| json!({ "type": kind, "threadId": input.thread_id, "runId": input.run_id });
    let mut opening = vec![run("RUN_STARTED")];
    if let Some(question) = input.question() {
        props.insert("query".into(), question.into());
        let query = from_value::<CompileRequest>(props.into()).and_then(|it| it.parse(&caller)).map_err(within)?;
        let pack = Pack::new(
            recall::compile_pack(&service, &caller, &query).await?,
            caller.agent.id,
            service.settings.claim_staleness_threshold_days,
        );
        // An empty delta is not allowed.
        let id = pack.pack_id;
        let text = if pack.text.is_empty() { NOTHING_KNOWN } else { &pack.text };
        opening.extend([
            json!({ "type": "TEXT_MESSAGE_START", "messageId": id, "role": "assistant" }),
            json!({ "type": "TEXT_MESSAGE_CONTENT", "messageId": id, "delta": text }),
            json!({ "type": "TEXT_MESSAGE_END", "messageId": id }),
            json!({ "type": "STATE_SNAPSHOT", "snapshot": { "pack": pack } }),
        ]);
    }
    let mut opening = Some(frames(opening));
    let mut closing = Some(run("RUN_FINISHED"));
    let end = Instant::now() + Duration::from_secs(seconds as u64);
    Ok(sse::respond(async move || {
        let left = end.saturating_duration_since(Instant::now());
        if opening.is_some() || closing.is_none() || left.is_zero() {
            return opening.take().or_else(|| closing.take().map(|event| frames([event])));
        }
        Some(match listener.next(left.min(HEARTBEAT)).await {
            Ok(events) if events.is_empty() => ":\n\n".into(),
            Ok(events) => frames(events.into_iter().map(|(_, event)| {
                let event = StreamEvent::from(event);
                json!({ "type": "CUSTOM", "name": event.event_type, "value": event })
            })),
            Err(error) => {
                closing = None;
                frames([json!({ "type": "RUN_ERROR", "message": error.message, "code": error.code.name() })])
            }
        })
    }))
}
