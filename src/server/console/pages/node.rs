//! The operator's health page: the state of each dependency, the node's load, and its jobs.

use cg_service::{
    node::{self, NodeLoad},
    trust,
};

use super::prelude::*;

#[derive(Template)]
#[template(path = "health.html")]
struct Health<'a> {
    ctx: &'a PageContext,
    /// Each with its state and a remark.
    services: Vec<(&'static str, String, String)>,
    load: NodeLoad,
    waiting: i64,
    dead: Vec<wire::Job>,
}

pub async fn show(ctx: &PageContext) -> Result<HttpResponse> {
    ctx.must_be_operator()?;
    let service = &ctx.service;
    let state = |is_up: Option<bool>| is_up.map_or("off", |it| if it { "ready" } else { "unavailable" }).to_owned();
    let health = wire::Health::new(node::health(service).await?, cg_config::Mode::Local);
    let lag = health.search_index.pending;
    let model = json!(health.embedding.state).as_str().unwrap_or_default().to_owned();
    let services = vec![
        ("Postgres", state(Some(true)), "The only store of record".into()),
        ("Redis", state(node::is_redis_up(service).await), "Shares rates and hints between nodes".into()),
        (
            "Meilisearch",
            health.search_index.state,
            if lag > 0 { format!("{} behind", lag.of("log entry")) } else { "Serves orgs too large for memory".into() },
        ),
        ("Embedding model", model, health.embedding.detail),
        ("Payments", health.payments.to_string(), "The x402 facilitator and the chain".into()),
        ("Sentinels", state(trust::has_canary_passed(service)), "By this node's last canary".into()),
    ];
    let (waiting, dead) = node::list_all_jobs(service, PAGE_SIZE).await?;
    render(Health { ctx, services, load: node::load(service), waiting, dead: convert_all(dead) })
}
