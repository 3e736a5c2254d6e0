use std::collections::HashSet;

use actix_web::{HttpResponse, get, patch, post, web::Json};
use cg_domain::{Error, evolution::skill::SkillKind, ids::MemoryId, listing::PageRequest, memory::Seen};
use serde_json::{Map, Value};
use utoipa_actix_web::service_config::ServiceConfig;

use super::{Service, paged};
use crate::{
    server::{
        error::Reply,
        extract::{Auth, Body, Id, Params},
        mcp,
    },
    wire::{Flag, OutcomeRequest, PageParams, ScopeParams, Skill, SkillParams, SkillRequest, ToolParams},
};

/// The newest that are looked at for tool specs.
const SKILLS_MAX: usize = 500;

pub fn configure(app: &mut ServiceConfig) {
    app.service(list_skills).service(get_skill).service(update_skill).service(report_outcome).service(list_tools);
}

fn body(memory: &Seen) -> Reply<Json<Skill>> {
    Ok(Json(Skill::of(memory).ok_or_else(|| Error::not_found("skill"))?))
}

/// List the org's skills that the caller may read, newest first
#[utoipa::path(tag = "skills", params(ScopeParams, SkillParams, PageParams), responses((status = 200, body = [Skill])))]
#[get("/v1/skills")]
async fn list_skills(
    service: Service,
    Auth(caller): Auth,
    Params(under): Params<ScopeParams>,
    Params(params): Params<SkillParams>,
    Params(page): Params<PageParams>,
) -> Reply<HttpResponse> {
    Ok(paged(service.skills(&caller, under.parse()?, params.status, &page.or_limit(100)?).await?, |it| Skill::of(&it)))
}

/// Get a skill
#[utoipa::path(tag = "skills", params(("id" = String, Path)), responses((status = 200, body = Skill)))]
#[get("/v1/skills/{id}")]
async fn get_skill(service: Service, Auth(caller): Auth, Id(id): Id<MemoryId>) -> Reply<Json<Skill>> {
    body(service.skill(&caller, id).await?.as_ref())
}

/// Validate, publish or deprecate a skill
#[utoipa::path(tag = "skills", params(("id" = String, Path)), request_body = SkillRequest, responses((status = 200, body = Skill)))]
#[patch("/v1/skills/{id}")]
async fn update_skill(
    service: Service,
    Auth(caller): Auth,
    Id(id): Id<MemoryId>,
    Body(wish): Body<SkillRequest>,
) -> Reply<Json<Skill>> {
    body(service.set_skill_status(&caller, id, wish.status).await?.as_ref())
}

/// Say whether a skill worked
#[utoipa::path(tag = "skills", params(("id" = String, Path)), request_body = OutcomeRequest, responses((status = 200, body = Skill)))]
#[post("/v1/skills/{id}/outcome")]
async fn report_outcome(
    service: Service,
    Auth(caller): Auth,
    Id(id): Id<MemoryId>,
    Body(outcome): Body<OutcomeRequest>,
) -> Reply<Json<Skill>> {
    body(&service.report_outcome(&caller, id, outcome.success).await?.memory)
}

/// Get specs of the memory tools for a model's API
#[utoipa::path(tag = "skills", params(ToolParams, ScopeParams), responses((status = 200, body = Vec<Object>)))]
#[get("/v1/tools")]
async fn list_tools(
    service: Service,
    Auth(caller): Auth,
    Params(params): Params<ToolParams>,
    Params(under): Params<ScopeParams>,
) -> Reply<Json<Vec<Value>>> {
    let format = params.format.unwrap_or_default();
    let ours = mcp::memory_tools()
        .map(|it| format.spec(&it.name, it.description.as_deref().unwrap_or_default(), &it.input_schema));
    let mut specs = Vec::from_iter(ours);
    let mut names = HashSet::new();
    if params.skills == Some(Flag(true)) {
        let page =
            service.skills(&caller, under.parse()?, None, &PageRequest { limit: SKILLS_MAX, after: None }).await?;
        let skills = page
            .items
            .iter()
            .filter_map(|it| it.skill())
            .filter(|it| it.status.is_usable() && it.kind != SkillKind::Prompt);
        // A model's API refuses two tools of one name.
        for skill in skills.filter(|it| !it.name.starts_with(mcp::PREFIX) && names.insert(it.name.clone())) {
            let none = || Map::from_iter([("type".into(), "object".into()), ("properties".into(), Map::new().into())]);
            specs.push(format.spec(&skill.name, &skill.description, &skill.parameters.unwrap_or_else(none)));
        }
    }
    Ok(Json(specs))
}
