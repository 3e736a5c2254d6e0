//! The graph explorer. Its script asks for claims, and draws the entities that they name.

use cg_domain::{
    core::limits::RELATE_DEPTH_MAX, identity::caller::ReadOptions, memories::claim::VisibleClaim,
    text::entities::Entity,
};
use cg_service::{memories, recall};
use serde_json::Value;

use crate::server::console::pages::prelude::*;

const CLAIMS_MAX: usize = 25;
const ENTITIES_PER_CLAIM_MAX: usize = 8;
const PATHS_MAX: usize = 5;

#[derive(Template)]
#[template(path = "graph.html")]
struct Graph<'a> {
    ctx: &'a PageContext,
    entities: Vec<(Entity, i64)>,
}

pub async fn show(ctx: &PageContext) -> Result<HttpResponse> {
    render(Graph { ctx, entities: memories::top_entities(&ctx.service, ctx.caller()?, 50).await? })
}

fn drawn(claims: &[VisibleClaim]) -> HttpResponse {
    let claim = |claim: &VisibleClaim| {
        let entities: Vec<_> = claim
            .entities
            .iter()
            .take(ENTITIES_PER_CLAIM_MAX)
            .map(|it| json!({ "key": it.key, "name": it.name }))
            .collect();
        json!({ "id": claim.id, "statement": claim.statement.preview(), "status": claim.validation_status(), "entities": entities })
    };
    HttpResponse::Ok().json(claims.iter().map(claim).collect::<Value>())
}

pub async fn around(ctx: &PageContext) -> Result<HttpResponse> {
    Ok(drawn(&memories::claims_about(&ctx.service, ctx.caller()?, ctx.query.get("entity"), CLAIMS_MAX).await?))
}

pub async fn path(ctx: &PageContext) -> Result<HttpResponse> {
    let caller = ctx.caller()?;
    let ends = [ctx.query.get("from"), ctx.query.get("to")];
    let paths =
        recall::relate(&ctx.service, caller, ends, Some(RELATE_DEPTH_MAX as i64), &ReadOptions::default()).await?;
    let mut claims = Vec::new();
    for id in paths.into_iter().take(PATHS_MAX).flat_map(|path| path.claim_ids) {
        claims.push(memories::get_claim(&ctx.service, caller, id).await?);
    }
    Ok(drawn(&claims))
}
