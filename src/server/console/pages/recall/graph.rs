//! The graph explorer. Its script asks for claims, and draws the entities that they name.

use cg_domain::{
    core::limits::RELATE_DEPTH_MAX,
    identity::caller::ReadOptions,
    memories::claim::VisibleClaim,
    text::entities::{Entity, alias_key},
};
use cg_service::{memories, recall};
use serde_json::Value;

use crate::server::console::pages::prelude::*;

const CLAIMS_MAX: usize = 100;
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

/// The entities in `wanted` are drawn even for a claim that names too many to draw.
async fn drawn(ctx: &PageContext, claims: Vec<VisibleClaim>, wanted: &[&str], notice: String) -> Result<HttpResponse> {
    let links = memories::link_claims(&ctx.service, ctx.caller()?, claims.clone()).await?;
    let wanted = Vec::from_iter(wanted.iter().map(|name| alias_key(name)));
    let describe = |claim: &VisibleClaim| {
        let mut entities = Vec::from_iter(&claim.entities);
        entities.sort_by_key(|entity| !wanted.contains(&entity.key));
        let entities = entities.iter().take(ENTITIES_PER_CLAIM_MAX).map(|it| json!({ "key": it.key, "name": it.name }));
        let Excerpt { text, marks, .. } = Excerpt::of_claim(ctx, claim).linked(claim, &links);
        let marks = Value::from_iter(marks.iter().map(|mark| json!({ "name": mark, "tone": mark.tone() })));
        let entities = Value::from_iter(entities);
        let status = claim.validation_status();
        json!({ "id": claim.id, "statement": text, "status": status, "marks": marks, "entities": entities })
    };
    Ok(HttpResponse::Ok().json(json!({ "claims": Value::from_iter(claims.iter().map(describe)), "notice": notice })))
}

fn unknown(entity: &str) -> String {
    format!("No claim that you can read names “{entity}”.")
}

pub async fn around(ctx: &PageContext) -> Result<HttpResponse> {
    let entity = ctx.query.get("entity");
    let mut claims = memories::claims_about(&ctx.service, ctx.caller()?, entity, CLAIMS_MAX + 1).await?;
    let notice = match claims.len() {
        0 => unknown(entity),
        1..=CLAIMS_MAX => String::new(),
        _ => format!("More than {CLAIMS_MAX} claims name “{entity}”. Search the memories for the rest."),
    };
    claims.truncate(CLAIMS_MAX);
    drawn(ctx, claims, &[entity], notice).await
}

pub async fn path(ctx: &PageContext) -> Result<HttpResponse> {
    let service = &ctx.service;
    let caller = ctx.caller()?;
    let ends = [ctx.query.get("from"), ctx.query.get("to")];
    for end in ends {
        if memories::claims_about(service, caller, end, 1).await?.is_empty() {
            return drawn(ctx, Vec::new(), &[], unknown(end)).await;
        }
    }
    let mut paths =
        recall::relate(service, caller, ends, Some(RELATE_DEPTH_MAX as i64), &ReadOptions::default()).await?;
    let notice = match paths.len() {
        0 => format!("Both are known, but no path of up to {RELATE_DEPTH_MAX} claims connects them."),
        1..=PATHS_MAX => String::new(),
        _ => format!("There are more paths than these {PATHS_MAX}."),
    };
    paths.truncate(PATHS_MAX);
    let mut claims = Vec::new();
    for id in paths.iter().flat_map(|path| &path.claim_ids) {
        claims.push(memories::get_claim(service, caller, *id).await?);
    }
    drawn(ctx, claims, &Vec::from_iter(paths.iter().flat_map(|path| &path.entities).map(String::as_str)), notice).await
}
