//! Feedback, links, skills, compact and dream.

use std::collections::HashSet;

use actix_web::{HttpRequest, web::Json};
use cg_domain::{
    Error,
    core::{
        ids::{LinkId, MemoryId},
        job::JobType,
        paging::PageRequest,
    },
    memories::{VisibleMemory, item::ItemId, skill::SkillKind},
};
use cg_service::evolution;
use serde_json::{Map, Value};

use super::Service;
use crate::{
    server::{
        error::ApiResult,
        extract::{Auth, Body, Id, ParamGroups, Params},
        mcp,
        reply::{Empty, List, NoContent},
        request::permit,
        routes::Routes,
    },
    wire::{
        self, Boost, Evidence, EvolutionRequest, ExpandRequest, Expanded, FeedbackRequest, Flag, Job, Link,
        LinkRequest, OutcomeRequest, PageParams, ScopeParams, ScopeSummary, Skill, SkillParams, SkillRequest,
        ToolParams, UsageApplied, UsageReport, item_ids,
    },
};

/// How many of the newest skills are searched for tool specs.
const SKILLS_MAX: usize = 500;

pub fn add_routes(routes: &mut Routes) {
    let mut api = routes.group("evolution");
    api.add(wire::EXPAND, expand, "Get the whole text behind hits. What the caller cannot see is left out");
    api.add(wire::GIVE_FEEDBACK, give_feedback, "Say how useful a memory or a claim was");
    api.add(wire::REPORT_USAGE, report_usage, "Say which of a recall's hits were used");
    api.add(wire::ADD_LINK, add_link, "Link one of the caller's items to its evidence");
    api.add(wire::REMOVE_LINK, remove_link, "Remove a link that the caller made");
    api.add(
        wire::GET_EVIDENCE,
        get_evidence,
        "Show what a memory or a claim rests on, and the confidence that this gives it",
    );
    api.add(wire::LIST_SCOPES, list_scopes, "List the org's scopes, with counts of what the caller may read");
    api.add(wire::COMPACT, compact, "Settle conflicts, merge repeats, promote, distil and archive").details(
        "Waits up to 20 seconds for the job. Once that has succeeded, its `result_summary` is an \
         `EvolutionReport`.",
    );
    api.add(wire::DREAM, dream, "Look for patterns, pitfalls and hypotheses").details("Answers as compact does.");

    let mut api = routes.group("skills");
    api.add(wire::LIST_SKILLS, list_skills, "List the org's skills that the caller may read, newest first");
    api.add(wire::GET_SKILL, get_skill, "Get a skill");
    api.add(wire::UPDATE_SKILL, update_skill, "Validate, publish or deprecate a skill");
    api.add(wire::REPORT_SKILL_OUTCOME, report_outcome, "Say whether a skill worked");
    api.add(wire::LIST_TOOLS, list_tools, "Get specs of the memory tools for a model's API");
}

async fn expand(service: Service, Auth(caller): Auth, Body(body): Body<ExpandRequest>) -> ApiResult<List<Expanded>> {
    List::large(evolution::expand(&service, &caller, &item_ids(&body.ids)).await?, None, Expanded::from).await
}

async fn give_feedback(
    service: Service,
    Auth(caller): Auth,
    Body(body): Body<FeedbackRequest>,
) -> ApiResult<Json<Boost>> {
    let id = body.item_id.parse()?;
    Ok(Json(Boost::new(
        id,
        evolution::give_feedback(&service, &caller, id, body.score, &body.reason.unwrap_or_default()).await?,
    )))
}

async fn report_usage(
    service: Service,
    Auth(caller): Auth,
    Body(body): Body<UsageReport>,
) -> ApiResult<Json<UsageApplied>> {
    let retrieved = item_ids(&body.retrieved_ids);
    let used = item_ids(&body.used_ids);
    Ok(Json(UsageApplied {
        updated: evolution::report_usage(&service, &caller, &retrieved, &used, &body.request_id).await?,
    }))
}

async fn add_link(service: Service, Auth(caller): Auth, Body(body): Body<LinkRequest>) -> ApiResult<Json<Link>> {
    let ends = [body.from.parse()?, body.to.parse()?];
    Ok(Json(evolution::link(&service, &caller, ends, body.relation, body.strength.unwrap_or(1.0)).await?.into()))
}

async fn remove_link(service: Service, Auth(caller): Auth, Id(id): Id<LinkId>) -> ApiResult<NoContent> {
    evolution::unlink(&service, &caller, id).await?;
    Ok(Empty)
}

async fn get_evidence(service: Service, Auth(caller): Auth, Id(id): Id<ItemId>) -> ApiResult<Json<Evidence>> {
    Ok(Json(evolution::evidence(&service, &caller, id).await?.into()))
}

async fn list_scopes(
    service: Service,
    Auth(caller): Auth,
    Params(scope): Params<ScopeParams>,
) -> ApiResult<List<ScopeSummary>> {
    List::large(evolution::list_scopes(&service, &caller, scope.parse()?, true).await?, None, ScopeSummary::from).await
}

async fn compact(
    service: Service,
    Auth(caller): Auth,
    request: HttpRequest,
    Body(body): Body<EvolutionRequest>,
) -> ApiResult<Json<Job>> {
    Ok(Json(evolution::evolve(&service, &caller, JobType::Compact, &body.parse()?, &permit(&request)).await?.into()))
}

async fn dream(
    service: Service,
    Auth(caller): Auth,
    request: HttpRequest,
    Body(body): Body<EvolutionRequest>,
) -> ApiResult<Json<Job>> {
    Ok(Json(evolution::evolve(&service, &caller, JobType::Dream, &body.parse()?, &permit(&request)).await?.into()))
}

async fn list_skills(
    service: Service,
    Auth(caller): Auth,
    ParamGroups((scope, params, page)): ParamGroups<(ScopeParams, SkillParams, PageParams)>,
) -> ApiResult<List<Skill>> {
    let page = evolution::list_skills(&service, &caller, scope.parse()?, params.status, &page.or_limit(100)?).await?;
    Ok(List::with_cursor(page.items.iter().filter_map(|memory| Skill::of(memory)), page.next))
}

async fn get_skill(service: Service, Auth(caller): Auth, Id(id): Id<MemoryId>) -> ApiResult<Json<Skill>> {
    skill_reply(evolution::get_skill(&service, &caller, id).await?.as_ref())
}

async fn update_skill(
    service: Service,
    Auth(caller): Auth,
    Id(id): Id<MemoryId>,
    Body(request): Body<SkillRequest>,
) -> ApiResult<Json<Skill>> {
    skill_reply(evolution::set_skill_status(&service, &caller, id, request.status).await?.as_ref())
}

async fn report_outcome(
    service: Service,
    Auth(caller): Auth,
    Id(id): Id<MemoryId>,
    Body(outcome): Body<OutcomeRequest>,
) -> ApiResult<Json<Skill>> {
    skill_reply(&evolution::report_outcome(&service, &caller, id, outcome.success).await?.memory)
}

async fn list_tools(
    service: Service,
    Auth(caller): Auth,
    ParamGroups((params, scope)): ParamGroups<(ToolParams, ScopeParams)>,
) -> ApiResult<List<Value>> {
    let format = params.format.unwrap_or_default();
    let ours = mcp::basic_tools()
        .map(|it| format.spec(&it.name, it.description.as_deref().unwrap_or_default(), &it.input_schema));
    let mut specs = Vec::from_iter(ours);
    let mut names = HashSet::new();
    if params.skills == Some(Flag(true)) {
        let page = evolution::list_skills(
            &service,
            &caller,
            scope.parse()?,
            None,
            &PageRequest { limit: SKILLS_MAX, after: None },
        )
        .await?;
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
    Ok(List::new(specs))
}

fn skill_reply(memory: &VisibleMemory) -> ApiResult<Json<Skill>> {
    Ok(Json(Skill::of(memory).ok_or_else(|| Error::not_found("skill"))?))
}
