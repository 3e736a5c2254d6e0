//! Runs a message's skill. A task keeps only ids, so its output is read again under its owner's current access.

use cg_domain::{
    Code, Result,
    core::{limits, sha256},
    identity::caller::Caller,
    memories::VisibleMemory,
    protocol_tasks::{ProtocolTask, TaskBody, TaskResult},
    recall::{hits::Hit, pack},
};
use cg_service::{
    Service, clock,
    memories::{self, IdempotencyKey},
    protocol_tasks, recall,
};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{RpcError, unsupported};
use crate::{
    server::named_users::caller_for,
    wire::{self, from_value},
};

pub const COMPLETED: &str = "TASK_STATE_COMPLETED";
pub const REJECTED: &str = "TASK_STATE_REJECTED";
const NOTHING_KNOWN: &str = "Nothing is known about that.";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Message {
    message_id: String,
    parts: Vec<Part>,
    context_id: Option<String>,
    task_id: Option<String>,
    metadata: Option<Map<String, Value>>,
}

#[derive(Deserialize)]
struct Part {
    text: Option<String>,
    data: Option<Map<String, Value>>,
}

impl Message {
    /// The skill, and the fields of its REST route. The text stands for the content or the query.
    fn request(&self) -> Result<(String, Map<String, Value>), RpcError> {
        if self.parts.iter().any(|part| part.text.is_none() && part.data.is_none()) {
            return Err(RpcError(
                -32005,
                "content_type_not_supported",
                "a part must be text, or data that is an object".into(),
            ));
        }
        let mut fields: Map<_, _> = self.parts.iter().filter_map(|part| part.data.clone()).flatten().collect();
        let named = fields.remove("skill").or_else(|| self.metadata.as_ref()?.get("skill").cloned());
        let skill = named.map_or("recall".into(), |it| it.as_str().unwrap_or_default().to_owned());
        let texts: Vec<_> = self.parts.iter().filter_map(|part| part.text.as_deref()).collect();
        if !texts.is_empty() {
            fields.entry(if skill == "store" { "content" } else { "query" }).or_insert(texts.join("\n").into());
        }
        Ok((skill, fields))
    }
}

/// What a task has made: as text for a model, and as data.
pub struct Output(String, Value);

fn stored(memory: &VisibleMemory) -> Output {
    let claims: Vec<_> = memory.claims.iter().map(|claim| claim.id).collect();
    let data =
        json!({ "memory_id": memory.id, "visibility": memory.access_attrs.policy.visibility, "claim_ids": claims });
    Output(format!("Stored {}.", memory.id), data)
}

fn recalled(hits: &[Hit]) -> Output {
    Output(
        if hits.is_empty() { NOTHING_KNOWN.into() } else { pack::quoted(hits) },
        json!({ "hits": wire::Hit::all(hits, Default::default()) }),
    )
}

#[derive(Clone, Copy)]
pub struct Tasks<'a> {
    pub service: &'a Service,
    pub caller: &'a Caller,
}

impl Tasks<'_> {
    fn packed(&self, pack: pack::Pack) -> Output {
        let pack = wire::Pack::new(pack, self.caller.agent.id, self.service.settings.claim_staleness_threshold_days);
        Output(if pack.text.is_empty() { NOTHING_KNOWN.into() } else { pack.text.clone() }, json!({ "pack": pack }))
    }

    fn offered(&self, memory: &VisibleMemory) -> Output {
        let offer = wire::Offer::new(memory, &self.service.settings.payment_currency);
        let text =
            format!("Only priced memories match. Buy the best with x402, at POST /v1/memories/{}/purchase.", memory.id);
        Output(text, json!({ "offer": offer }))
    }

    pub async fn run(&self, message: Message) -> Result<Value, RpcError> {
        if let Some(id) = message.task_id.as_deref().filter(|id| !id.is_empty()) {
            return self.get(id).await.and(Err(unsupported("the task has ended; send the message with no `taskId`")));
        }
        let context = match message.context_id.as_deref().filter(|id| !id.is_empty()) {
            Some(id) => limits::name("contextId", id)?.to_owned(),
            None => clock::new_id::<uuid::Uuid>().to_string(),
        };
        let (skill, fields) = message.request()?;
        let caller = &caller_for(self.caller, &fields)?;
        let (result, output) = Tasks { caller, ..*self }.perform(&message.message_id, &skill, fields.into()).await?;
        let is_done = !matches!(result, TaskResult::Locked(_));
        let task =
            protocol_tasks::save(self.service, caller, None, TaskBody::Task { context, is_done, result }).await?;
        Ok(task_json(&task, Some(output)).unwrap_or_default())
    }

    async fn perform(&self, message_id: &str, skill: &str, fields: Value) -> Result<(TaskResult, Output)> {
        let Self { service, caller } = *self;
        Ok(match skill {
            "store" => {
                // A message that is sent again stores nothing more.
                let idempotency_key =
                    IdempotencyKey::parse(Some(&hex::encode(sha256::digest(format!("{message_id}\n{fields}")))))?;
                let request: wire::StoreRequest = from_value(fields)?;
                caller.must_be(request.agent_id.as_deref())?;
                let memory =
                    memories::store(service, caller, request.into_unchecked()?, &idempotency_key).await?.memory;
                (TaskResult::Stored(memory.id), stored(&memory))
            }
            "recall" => {
                let query = from_value::<wire::RecallRequest>(fields)?.parse(caller)?;
                let recall::Recalled { hits, offers, .. } =
                    recall::recall_with_offers(service, caller, &query, false).await?;
                let ids = hits.iter().map(|hit| (hit.claim.memory.id, hit.claim.id, hit.score.value)).collect();
                match offers.first() {
                    Some(offer) => (TaskResult::Locked(offer.id), self.offered(offer)),
                    None => (TaskResult::Recalled(ids), recalled(&hits)),
                }
            }
            "pack" => {
                let pack =
                    recall::compile_pack(service, caller, &from_value::<wire::CompileRequest>(fields)?.parse(caller)?)
                        .await?;
                (TaskResult::Packed(pack.saved.id), self.packed(pack))
            }
            _ => return Err(Code::InvalidValue.at("skill", "must be recall, store or pack")),
        })
    }

    pub async fn get(&self, id: &str) -> Result<Value, RpcError> {
        let Self { service, caller } = *self;
        let unknown = || RpcError(-32001, "task_not_found", "there is no such task".into());
        let task =
            protocol_tasks::get(service, caller, id.parse().map_err(|_| unknown())?).await?.ok_or_else(unknown)?;
        let TaskBody::Task { result, .. } = &task.body else { return Err(unknown()) };
        let output = match result {
            TaskResult::Stored(id) => memories::get(service, caller, *id).await.map(|it| stored(&it)),
            TaskResult::Locked(id) => memories::get(service, caller, *id).await.map(|it| self.offered(&it)),
            TaskResult::Recalled(hits) => {
                protocol_tasks::reload_hits(service, caller, hits).await.map(|it| recalled(&it))
            }
            TaskResult::Packed(id) => recall::get_pack(service, caller, *id).await.map(|it| self.packed(it)),
        };
        let output =
            output.map(Some).or_else(|error| if error.code == Code::NotFound { Ok(None) } else { Err(error) })?;
        task_json(&task, output).ok_or_else(unknown)
    }
}

pub fn task_json(ProtocolTask { id, body, created_at }: &ProtocolTask, output: Option<Output>) -> Option<Value> {
    let TaskBody::Task { context, is_done, .. } = body else { return None };
    let parts = output.map(|Output(text, data)| json!([{ "text": text }, { "data": data }]));
    let (artifact, refusal) = if *is_done { (parts, None) } else { (None, parts) };
    let refusal =
        refusal.map(|parts| json!({ "messageId": format!("{id}-reply"), "role": "ROLE_AGENT", "parts": parts }));
    let state =
        [("state", json!(if *is_done { COMPLETED } else { REJECTED })), ("timestamp", json!(wire::Time(*created_at)))];
    let status: Map<_, _> =
        state.into_iter().chain(refusal.map(|it| ("message", it))).map(|(name, it)| (name.into(), it)).collect();
    let artifacts = Vec::from_iter(artifact.map(|parts| json!({ "artifactId": "result", "parts": parts })));
    Some(json!({ "id": id, "contextId": context, "status": status, "artifacts": artifacts }))
}
