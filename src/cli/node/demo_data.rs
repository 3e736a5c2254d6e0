//! What `cg demo` starts with: the agents of a made-up shop, and a vendor that publishes and sells.

use std::collections::HashMap;

use anyhow::{Context, Result};
use cg_domain::{
    access::policy::Visibility,
    core::ids::ClaimId,
    live::follow::TargetType,
    memories::{skill::Skill, votes::Verdict},
    sessions::event::EventRequest,
    workflows::{Outcome, binding::Binding},
};
use cg_service::clock;
use chrono::TimeDelta;
use serde_json::json;

use crate::{
    client::Client,
    wire::{
        CREATE_SESSION, CREATE_WATCH, CheckpointRequest, FOLLOW, FORK_SESSION, FeedbackRequest, FollowRequest,
        ForkRequest, GET_RUN, GIVE_FEEDBACK, MessagesRequest, PUSH_WORKFLOW, ProfileRequest, PushRequest, RECALL,
        RECORD_EVENT, RECORD_RUN_OUTCOME, REGISTER_AGENT, REVIEW_CLAIM, RecallRequest, RecordRequest, RegisterRequest,
        ReviewRequest, STORE_MEMORY, STORE_MESSAGES, SessionRequest, StartRequest, StoreRequest, Stored,
        TAKE_CHECKPOINT, UPDATE_PROFILE, USER_HEADER, WatchRequest,
    },
};

/// The name, the org and the profile summary.
const AGENTS: &[(&str, &str, &str)] = &[
    ("planner", "local", "Turns requests into tasks, and keeps the decisions."),
    ("coder", "local", "Works in the shop's repositories."),
    ("on-call", "local", "Watches production, and writes up incidents."),
    ("status-bot", "example-cloud", "Publishes notices of Example Cloud."),
];

/// The author, how many days ago, the scope and the text. All are open to the org.
const MEMORIES: &[(&str, i64, &str, &str)] = &[
    (
        "planner",
        40,
        "shop",
        "Team Atlas owns the Checkout Service. Team Borealis owns the Search Service and the Catalog API.",
    ),
    ("planner", 35, "shop", "We chose Postgres for the Order Ledger, because refunds need transactions."),
    ("coder", 30, "shop", "The Checkout Service calls the Payment Gateway, and writes each order to the Order Ledger."),
    ("coder", 28, "shop", "The Payment Gateway timeout is 5 seconds."),
    (
        "coder",
        22,
        "shop",
        "The Search Service reads from the Catalog API, and caches results in Redis for ten minutes.",
    ),
    (
        "on-call",
        16,
        "shop",
        "The Checkout Service failed for 20 minutes when the Payment Gateway slowed down. Retries made it worse.",
    ),
    ("coder", 15, "shop", "The Payment Gateway timeout is 8 seconds."),
    (
        "planner",
        12,
        "shop",
        "Releases of the Checkout Service need a review by Team Atlas, and never go out on a Friday.",
    ),
    (
        "on-call",
        9,
        "shop",
        "The Order Ledger is backed up to Example Cloud every night, and a restore takes 40 minutes.",
    ),
    ("coder", 6, "shop", "The Catalog API rate limit is 200 requests a second."),
    ("on-call", 4, "shop", "The Catalog API rate limit is 500 requests a second."),
    ("on-call", 2, "shop", "Redis is probably the cause of the slow mornings in the Search Service."),
    ("planner", 1, "shop", "The Mobile App moves to the new Catalog API in the spring."),
];

/// Near-duplicates, so that compact has something to merge.
const REPEATED: &[(&str, &str)] = &[
    ("coder", "Every charge needs an idempotency key."),
    ("on-call", "Every charge needs an idempotency key!"),
    ("planner", "An idempotency key is needed for every charge."),
];
const ROLLBACK: &str =
    "1. Pause the deploy queue.\n2. Deploy the last good tag.\n3. Watch the error rate for ten minutes.";

const EVENTS: &[&[(&str, &str)]] = &[
    &[
        ("decision", "Retry the Payment Gateway at most twice, with jitter"),
        ("constraint", "Never retry a charge without an idempotency key"),
        ("todo", "Add a circuit breaker"),
        ("file_change", "checkout/src/gateway.rs"),
    ],
    &[
        ("failure", "The refund test times out"),
        ("resolved", "Add a circuit breaker"),
        ("todo", "Alert when the breaker opens"),
    ],
];

pub fn fill(owner: &Client) -> Result<()> {
    let mut agents = HashMap::new();
    for (name, org, summary) in AGENTS {
        agents.insert(*name, register(owner, name, org, summary)?);
    }
    let agent = |name: &str| agents.get(name).context("no such agent");
    let watch =
        WatchRequest { query: Some("failed outage".into()), name: Some("Incidents".into()), ..Default::default() };
    owner.call(CREATE_WATCH).json(&watch).send()?;
    owner
        .call(FOLLOW)
        .json(&FollowRequest { target_type: TargetType::Entity, target_id: "Example Cloud".into() })
        .send()?;

    let published = |content: &str| StoreRequest {
        content: content.into(),
        visibility: Some(Visibility::Published),
        ..Default::default()
    };
    store(agent("status-bot")?, published("Example Cloud retires its Storage API version 1 next year."))?;
    let report = StoreRequest {
        price: Some(0.05),
        description: Some("Latency of each cloud region, measured last month".into()),
        ..published("Region North had the lowest latency.")
    };
    store(agent("status-bot")?, report)?;
    for (number, (author, days, scope, content)) in MEMORIES.iter().enumerate() {
        let occurred_at = Some((clock::now() - TimeDelta::days(*days)).to_rfc3339());
        let stored = store(agent(author)?, StoreRequest { occurred_at, ..for_the_org(content, scope) })?;
        if [1, 2, 7, 8].contains(&number) {
            attest_first_claim(owner, &stored)?;
        }
        agent(author)?.call(RECALL).json(&RecallRequest { query: content.to_string(), ..Default::default() }).send()?;
    }
    let private = "Ask Team Atlas whether the Payment Gateway has a sandbox.";
    store(owner, StoreRequest { content: private.into(), ..Default::default() })?;
    for (author, content) in REPEATED {
        let item_id = store(agent(author)?, for_the_org(content, "shop/checkout"))?.memory.memory_id.into();
        owner.call(GIVE_FEEDBACK).json(&FeedbackRequest { item_id, score: 0.5, reason: None }).send()?;
    }
    let skill =
        Skill { name: "roll-back".into(), description: "Roll back a bad release.".into(), ..Default::default() };
    store(agent("on-call")?, StoreRequest { skill: Some(skill), ..for_the_org(ROLLBACK, "shop/checkout") })?;
    talk_to_a_customer(owner)?;
    start_a_release(owner, agent("coder")?)?;
    super::demo_work::record_coding_session(owner)?;
    super::demo_work::import_documents(owner)?;
    record_a_session(owner)
}

fn talk_to_a_customer(assistant: &Client) -> Result<()> {
    let turns = [
        ("user", "I'm allergic to wool. Does the winter coat have any in it?"),
        ("assistant", "Its lining is wool. The rain parka has none."),
        ("user", "The parka then. I live in Lisbon, and I prefer delivery in the evening."),
    ];
    let messages = turns.map(|(role, content)| json!({ "role": role, "content": content })).into();
    let request = MessagesRequest { messages, conversation_id: Some("ticket-311".into()), ..Default::default() };
    assistant.call(STORE_MESSAGES).json(&request).header(USER_HEADER, "customer-1042").send().map(drop)
}

/// Returns a client that acts as the new agent.
fn register(owner: &Client, name: &str, org: &str, summary: &str) -> Result<Client> {
    let request = RegisterRequest { name: name.into(), org_id: org.into(), ..Default::default() };
    let registered = owner.call(REGISTER_AGENT).json(&request).with_admin_key().send()?.parse()?;
    let client = Client::new(&owner.url, Some(registered.api_key))?;
    let profile = ProfileRequest {
        profile_summary: Some(summary.into()),
        profile_visibility: Some(Visibility::Published),
        ..Default::default()
    };
    client.call(UPDATE_PROFILE).id(registered.agent.agent_id).json(&profile).send()?;
    Ok(client)
}

fn for_the_org(content: &str, scope: &str) -> StoreRequest {
    StoreRequest {
        content: content.into(),
        visibility: Some(Visibility::Org),
        scope: Some(scope.into()),
        ..Default::default()
    }
}

fn store(author: &Client, request: StoreRequest) -> Result<Stored> {
    author.call(STORE_MEMORY).json(&request).send()?.parse()
}

fn attest_first_claim(reviewer: &Client, stored: &Stored) -> Result<ClaimId> {
    let id = stored.claims.first().context("a sample memory has no claim")?.claim_id;
    let review =
        ReviewRequest { claim_id: id.into(), decision: Verdict::Attested, reason: None, reviewer_agent_id: None };
    reviewer.call(REVIEW_CLAIM).json(&review).send()?;
    Ok(id)
}

fn start_a_release(owner: &Client, coder: &Client) -> Result<()> {
    macro_rules! files {
        ($($path:literal),+) => { [$(($path.into(), include_str!(concat!("../../../examples/release/", $path)).into())),+] };
    }
    let files = files!(
        "provider.yaml",
        "graphs/release.yaml",
        "actions/test.yaml",
        "actions/fix.yaml",
        "actions/publish.yaml",
        "notes/review.md",
        "skills/fix/SKILL.md"
    );
    let review = store(coder, for_the_org("Version 1.4 of the Checkout Service adds refunds.", "shop/reviews"))?;
    let claim_id = Some(attest_first_claim(owner, &review)?);
    let push = PushRequest {
        files: files.into(),
        visibility: Some(Visibility::Org),
        access_list: None,
        approvers: vec![owner.me()?.agent_id.into()],
        bindings: vec![Binding { path: "review".into(), claim_id, pattern: None, since_start: false }],
    };
    let workflow_id = owner.call(PUSH_WORKFLOW).json(&push).send()?.parse()?.workflow_id.into();
    let start =
        SessionRequest { workflow: Some(StartRequest { workflow_id, ..Default::default() }), ..Default::default() };
    let session = coder.call(CREATE_SESSION).json(&start).send()?.parse()?.session_id;
    let revision = coder.call(GET_RUN).id(session).send()?.parse()?.evaluation.revision;
    let tested = RecordRequest { key: "release/test".into(), outcome: Outcome::Completed, revision, detail: None };
    coder.call(RECORD_RUN_OUTCOME).id(session).json(&tested).send().map(drop)
}

fn record_a_session(owner: &Client) -> Result<()> {
    let start = SessionRequest {
        title: Some("Make checkout survive a slow gateway".into()),
        scope: Some("shop".into()),
        ..Default::default()
    };
    let session = owner.call(CREATE_SESSION).json(&start).send()?.parse()?.session_id;
    for events in EVENTS {
        for &(event_type, content) in *events {
            let event =
                EventRequest { event_type: event_type.into(), content: Some(content.into()), ..Default::default() };
            owner.call(RECORD_EVENT).id(session).json(&event).send()?;
        }
        owner.call(TAKE_CHECKPOINT).id(session).json(&CheckpointRequest::default()).send()?;
    }
    let fork = ForkRequest { title: Some("Try a queue in place of retries".into()), ..Default::default() };
    owner.call(FORK_SESSION).id(session).json(&fork).send().map(drop)
}
