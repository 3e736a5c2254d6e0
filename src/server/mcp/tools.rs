//! Runs a tool: reads its arguments, calls the operation that REST calls, and trims the reply for a model.

use cg_actors::{
    Service,
    operations::{IdempotencyKey, Inbox},
};
use cg_domain::{
    Code, Error, Result,
    caller::{Caller, Lens},
    ids::SessionId,
    job::JobType,
    limits::{FEED_OFFSET_MAX, OFFSET_MAX},
    listing::PageRequest,
    profile::Discovery,
    scope::{Scope, ScopeFilter},
    text::harmless_json,
};
use rmcp::model::{CallToolResult, ContentBlock};
use serde_json::{Map, Value, json};

use crate::wire::{self, from_value};

const EVENTS_SHOWN_MAX: usize = 20;

pub struct Call<'a> {
    pub service: &'a Service,
    pub caller: &'a Caller,
    /// The project that the client works in, or empty.
    pub scope: &'a str,
    pub base_url: &'a str,
    pub turn: &'a cg_actors::Turn,
    pub payment: Option<Value>,
}

impl Call<'_> {
    pub async fn run(&self, name: &str, mut arguments: Map<String, Value>) -> Result<CallToolResult> {
        arguments.retain(|_, value| !value.is_null());
        // Tools write to the project, read it and what has no scope, and leave other orgs out unless asked.
        let defaults = [
            ("scope", json!(self.scope)),
            ("include_unscoped", json!(true)),
            ("include_other_orgs", json!(false)),
            ("source", json!("mcp")),
        ];
        for (name, value) in defaults.into_iter().chain((name == "recall").then(|| ("detail", json!("summary")))) {
            arguments.entry(name).or_insert(value);
        }
        if matches!(name, "recall" | "buy") {
            return self.run_paid(name, arguments.into()).await;
        }
        let reply = self.reply(name, arguments.into()).await?;
        let mut result = CallToolResult::success(vec![ContentBlock::text(harmless_json(&reply))]);
        // Some clients show the model only this. The whole reply would be several times the budget that it asked for.
        result.structured_content = match name {
            "compile_context" if reply.get("explanation").is_some_and(Value::is_null) => {
                Some(pick(&reply, &["pack_id", "text", "tokens_used"]))
            }
            "checkpoint" => Some(pick(&reply, &["session_id", "checkpoint_id", "restoration_prompt"])),
            "resume" => reply
                .get("delta_pack")
                .filter(|it| !it.is_null())
                .map(|it| pick(it, &["session_id", "checkpoint_id", "restoration_prompt"])),
            _ => None,
        };
        Ok(result)
    }

    async fn reply(&self, name: &str, arguments: Value) -> Result<Value> {
        let Self { service, caller, .. } = *self;
        let session = text(&arguments, "session_id").and_then(str::parse::<SessionId>);
        Ok(match name {
            "store" => {
                let request: wire::StoreRequest = from_value(arguments)?;
                caller.must_be(request.agent_id.as_deref())?;
                stored(service.store(caller, request.into(), &IdempotencyKey::default()).await?.into())
            }
            "offers" => {
                let params: wire::OfferParams = from_value(arguments)?;
                let query = params.query.as_deref().unwrap_or_default();
                let lens = Lens::of_every_org();
                let offers = service.offers(caller, query, &lens, params.limit()?).await?;
                json!(wire::Offer::all(&offers, &service.settings.payment_currency))
            }
            "purchases" => {
                let side = from_value::<wire::LedgerParams>(arguments)?.side;
                let page = PageRequest { limit: 50, after: None };
                service
                    .ledger(caller, side, &page)
                    .await?
                    .items
                    .into_iter()
                    .map(|it| json!(wire::LedgerEntry::from(it)))
                    .collect()
            }
            "compile_context" => {
                let pack =
                    service.compile(caller, &from_value::<wire::CompileRequest>(arguments)?.parse(caller)?).await?;
                json!(wire::Pack::new(pack, caller.agent.id, service.settings.claim_staleness_threshold_days))
            }
            "relate" => {
                let request: wire::RelateRequest = from_value(arguments)?;
                let paths = service
                    .relate(
                        caller,
                        [&request.entity_a, &request.entity_b],
                        request.max_depth,
                        &request.read_options(caller)?,
                    )
                    .await?;
                paths.into_iter().map(|path| json!(wire::EntityPath::from(path))).collect()
            }
            "history" => versions(service.history(caller, text(&arguments, "claim_id")?.parse()?).await?),
            "supersede" => {
                let older = text(&arguments, "claim_id")?.parse()?;
                versions(
                    service
                        .rule(caller, from_value::<wire::SupersessionRequest>(arguments)?.into_override(older)?)
                        .await?,
                )
            }
            "forget" => {
                let id = text(&arguments, "memory_id")?.parse()?;
                service.forget(caller, id).await?;
                json!({ "memory_id": id, "deleted": true })
            }
            "review" => {
                let wire::ReviewRequest { claim_id, decision, reason, .. } = from_value(arguments)?;
                json!(wire::Claim::from(
                    &service.review(caller, claim_id.parse()?, decision, &reason.unwrap_or_default()).await?
                ))
            }
            "watch" => json!(wire::NewWatch::from(
                service.watch(caller, from_value::<wire::WatchRequest>(arguments)?.parse(caller)?).await?
            )),
            "unwatch" => json!(wire::Watch::from(
                service.deactivate_watch(caller, text(&arguments, "query_id")?.parse()?).await?
            )),
            "review_queue" => {
                let queue = service.review_queue(caller, from_value::<wire::TaskParams>(arguments)?.limit()?).await?;
                queue.into_iter().map(|item| task(item.into())).collect()
            }
            "verdicts" => {
                let claim = text(&arguments, "claim_id")?.parse()?;
                let page = PageRequest { limit: 3, after: None };
                let verdicts = service.verdicts(caller, Some(claim), None, &page).await?.items;
                verdicts
                    .into_iter()
                    .map(|it| {
                        pick(
                            &json!(wire::Verdict::from(it)),
                            &["sentinel", "decision", "reason", "conflicting_claim_id", "details"],
                        )
                    })
                    .collect()
            }
            "discover" => {
                let mut discovery = Discovery::from(from_value::<wire::DiscoveryParams>(arguments.clone())?);
                if !wants_others(&arguments) {
                    discovery.org = Some(caller.org.id.to_string());
                }
                let window = from_value::<wire::WindowParams>(arguments)?.parse(OFFSET_MAX)?;
                json!(wire::Windowed::new(service.discover(caller, discovery, window).await?, window, |it| {
                    wire::Profile::new(it, &caller.org.id)
                }))
            }
            "trust" => json!(wire::Trust::from(service.trust(caller, text(&arguments, "agent_id")?.parse()?).await?)),
            "profile" => {
                let change = from_value::<wire::ProfileRequest>(arguments)?.into();
                json!(wire::Profile::new(service.set_profile(caller, caller.agent.id, change).await?, &caller.org.id))
            }
            "follow" => {
                let wire::FollowRequest { target_type, target_id } = from_value(arguments)?;
                json!(wire::Subscription::from(service.follow(caller, target_type, &target_id).await?))
            }
            "unfollow" => {
                let id = text(&arguments, "subscription_id")?.parse()?;
                service.unfollow(caller, id).await.map(|()| json!({ "subscription_id": id, "active": false }))?
            }
            "feed" => {
                let scopes =
                    ScopeFilter { under: Scope::parse_filter(text(&arguments, "scope")?)?, include_unscoped: true };
                let lens = Lens { scopes, other_orgs: Some(wants_others(&arguments)) };
                let items = service
                    .feed(caller, &lens, from_value::<wire::WindowParams>(arguments)?.parse(FEED_OFFSET_MAX)?)
                    .await?;
                let fields = [
                    "memory_id",
                    "summary",
                    "source_agent_name",
                    "source_org_id",
                    "source_reputation_score",
                    "created_at",
                    "is_locked",
                ];
                items.into_iter().map(|item| pick(&json!(wire::FeedItem::from(item)), &fields)).collect()
            }
            "notifications" => {
                let inbox = Inbox { only_own_org: !wants_others(&arguments), mark_delivered: true, ..Inbox::UNREAD };
                let page = service.notifications(caller, inbox, &PageRequest { limit: 50, after: None }).await?;
                page.items.into_iter().map(|found| json!(wire::Notification::from(found))).collect()
            }
            "expand" => {
                let ids = wire::item_ids(&from_value::<wire::ExpandRequest>(arguments)?.ids);
                service.expand(caller, &ids).await?.into_iter().map(|it| json!(wire::Expanded::from(it))).collect()
            }
            "feedback" => {
                let wire::FeedbackRequest { item_id, score, reason } = from_value(arguments)?;
                let id = item_id.parse()?;
                json!(wire::Boost::new(
                    id,
                    service.give_feedback(caller, id, score, &reason.unwrap_or_default()).await?
                ))
            }
            "link" => {
                let wire::LinkRequest { from, relation, to, strength } = from_value(arguments)?;
                json!(wire::Link::from(
                    service.link(caller, [from.parse()?, to.parse()?], relation, strength.unwrap_or(1.0)).await?
                ))
            }
            "evidence" => {
                json!(wire::Evidence::from(service.evidence(caller, text(&arguments, "item_id")?.parse()?).await?))
            }
            "compact" | "dream" => {
                let job_type = if name == "dream" { JobType::Dream } else { JobType::Compact };
                let wish = from_value::<wire::EvolutionRequest>(arguments)?.parse()?;
                let mut job = service.evolve(caller, job_type, &wish, self.turn).await?;
                job.result_summary
                    .get_mut("events")
                    .and_then(Value::as_array_mut)
                    .into_iter()
                    .for_each(|it| it.truncate(EVENTS_SHOWN_MAX));
                pick(&json!(wire::Job::from(job)), &["job_id", "status", "result_summary", "error"])
            }
            "skills" if arguments.get("skill_id").is_some() => {
                let id = text(&arguments, "skill_id")?.parse()?;
                if let Some(success) = arguments.get("success").and_then(Value::as_bool) {
                    service.report_outcome(caller, id, success).await?;
                }
                json!(wire::Skill::of(service.skill(caller, id).await?.as_ref()))
            }
            "skills" => {
                let status = from_value::<wire::SkillParams>(arguments.clone())?.status;
                let page = PageRequest { limit: 500, after: None };
                let here =
                    ScopeFilter { under: Scope::parse_filter(text(&arguments, "scope")?)?, include_unscoped: true };
                let all = service.skills(caller, Scope::default(), status, &page).await?.items;
                let skills =
                    all.iter().filter(|it| here.admits(&it.standing.scope)).filter_map(|it| wire::Skill::of(it));
                let fields = ["skill_id", "name", "description", "kind", "status"];
                skills
                    .filter(|it| status.is_some() || it.status.is_usable())
                    .map(|it| pick(&json!(it), &fields))
                    .collect()
            }
            "session_start" => {
                json!(wire::Session::from(
                    service.start_session(caller, from_value::<wire::SessionRequest>(arguments)?.into()).await?
                ))
            }
            "session_event" => {
                json!(wire::Recorded::from(service.record_event(caller, session?, from_value(arguments)?).await?))
            }
            "session_end" => {
                let request: wire::EndRequest = from_value(arguments)?;
                let (status, reason) = request.parts();
                json!(wire::Session::from(service.end_session(caller, session?, status, reason).await?.session))
            }
            "session_summary" => {
                let verified = service.verify_session(caller, session?).await?;
                json!({ "verification": verified.report, "metrics": verified.summary.metrics, "claims": verified.summary.claims })
            }
            "session_erase" => {
                let (erasure, dry_run) = from_value::<wire::EraseEventsRequest>(arguments)?.parse()?;
                let id = session?;
                let erased = wire::ErasedEvents::new(id, service.erase_events(caller, id, erasure, dry_run).await?);
                let verb = if dry_run { "Would erase" } else { "Erased" };
                json!({
                    "result": erased.summary().map_or(wire::NOTHING_ERASED.into(), |what| format!("{verb} {what}.")),
                    "sequences": erased.sequences,
                    "deleted_memories": erased.deleted_memories,
                    "sample": Vec::from_iter(erased.sample.iter().map(|it| cg_domain::text::shorten(&it.gist(), 200))),
                })
            }
            "capabilities" => {
                let agent = text(&arguments, "agent_id")?.parse()?;
                let page = PageRequest { limit: 1, after: None };
                json!(wire::Capabilities::new(agent, service.capabilities(caller, agent, &page).await?).capabilities)
            }
            "checkpoint" => {
                let request = from_value::<wire::CheckpointRequest>(arguments)?.parse()?;
                json!(wire::DeltaPack::from(service.checkpoint(caller, session?, request).await?))
            }
            "resume" => {
                json!(wire::Resumed::from(service.resume(caller, self.named_or_latest(&arguments).await?).await?))
            }
            "workflow_next" | "workflow_record" => self.workflow_step(name, arguments).await?,
            "fork" => {
                let request: wire::ForkRequest = from_value(arguments)?;
                let from = wire::checkpoint_id(request.from_checkpoint_id)?;
                json!(wire::Session::from(
                    service.fork(caller, session?, from, &request.title.unwrap_or_default()).await?
                ))
            }
            "diff" => {
                let wire::DiffParams { from_checkpoint_id, to_checkpoint_id } = from_value(arguments)?;
                let from = wire::checkpoint_id(from_checkpoint_id)?;
                let to = wire::checkpoint_id(to_checkpoint_id)?;
                json!(wire::Diff::new(service.diff(caller, session?, from, to).await?, caller.agent.id))
            }
            _ => return Err(Error::not_found("tool")),
        })
    }

    pub(super) async fn named_or_latest(&self, arguments: &Value) -> Result<SessionId> {
        if arguments.get("session_id").is_some() {
            return text(arguments, "session_id")?.parse();
        }
        let page = self
            .service
            .sessions(self.caller, &Scope::parse_filter(self.scope)?, &PageRequest { limit: 1, after: None })
            .await?;
        page.items.first().map(|session| session.id).ok_or_else(SessionId::not_found)
    }
}

pub(super) fn text<'a>(arguments: &'a Value, name: &str) -> Result<&'a str> {
    arguments.get(name).and_then(Value::as_str).ok_or_else(|| Code::MissingField.at(name, "is required"))
}

fn wants_others(arguments: &Value) -> bool {
    arguments.get("include_other_orgs") == Some(&Value::Bool(true))
}

fn task(item: wire::QueueItem) -> Value {
    let brief = |claim| {
        pick(
            &json!(claim),
            &["claim_id", "statement", "context", "occurred_at", "attestation_count", "quorum_required"],
        )
    };
    json!({
        "reason": item.review.reason,
        "claim": brief(item.claim),
        "source_agent_name": item.source_agent.name,
        "conflicting_claim": item.conflicting_claim.map(brief),
    })
}

fn pick(object: &Value, names: &[&str]) -> Value {
    names.iter().filter_map(|&name| Some((name, object.get(name)?.clone()))).collect()
}

fn entities(entities: &[wire::Entity]) -> Value {
    entities.iter().map(|it| json!({ "entity_id": it.entity_id, "name": it.name, "type": it.entity_type })).collect()
}

fn stored(stored: wire::Stored) -> Value {
    let claim = |claim| pick(&json!(claim), &["claim_id", "statement", "confidence", "validation_status"]);
    json!({
        "memory_id": stored.memory.memory_id,
        "visibility": stored.memory.visibility,
        "scope": stored.memory.scope,
        "validation_status": stored.memory.validation_status,
        "evidence": stored.memory.evidence,
        "citations": stored.memory.citations,
        "claims": stored.claims.iter().map(claim).collect::<Value>(),
        "entities": entities(&stored.entities),
        "review_tasks": stored.review_tasks,
        "masked": stored.masked,
    })
}

pub(super) fn hit(hit: &wire::Hit) -> Value {
    let claim = &hit.claim;
    json!({
        "claim_id": claim.claim_id,
        "memory_id": claim.memory_id,
        "statement": claim.statement,
        "context": claim.context,
        "passage": hit.passage,
        "memory_content": hit.memory_content,
        "shortened": hit.shortened,
        "stage": claim.stage,
        "source_uri": hit.source_uri,
        "source_agent_name": hit.source_agent_name,
        "source_org_id": claim.source_org_id,
        "origin": claim.origin,
        "occurred_at": claim.occurred_at,
        "confidence": claim.confidence,
        "score": hit.score,
        "superseded_by": hit.superseded_by,
        "conflicts_with": hit.conflicts_with,
        "validation_status": claim.validation_status,
        "source_reputation_score": hit.source_reputation_score,
        "entities": entities(&hit.entities),
    })
}

fn versions(history: Vec<cg_domain::recall::hits::Hit>) -> Value {
    let fields =
        ["claim_id", "statement", "context", "source_agent_name", "occurred_at", "superseded_by", "conflicts_with"];
    wire::Hit::all(&history, Default::default()).iter().map(|it| pick(&hit(it), &fields)).collect()
}
