//! Tools for feedback, links, skills, compact and dream.

use cg_domain::{access::scope::Scope, core::job::JobType};
use cg_service::evolution;
use rmcp::{tool, tool_router};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::{
    ToolContext,
    shared::{ScopeArgument, first_page},
};
use crate::{
    server::mcp::{
        arguments::{Both, Deferred, Lenient, Parameters, schema_without},
        results::{ToolResult, pick, success},
    },
    wire,
};

const EVENTS_SHOWN_MAX: usize = 20;
const SKILLS_SEARCHED_MAX: usize = 500;

#[derive(Deserialize, JsonSchema)]
struct EvidenceArguments {
    /// A memory's or a claim's id.
    item_id: Lenient<String>,
}

#[derive(Deserialize, JsonSchema)]
struct OneSkill {
    /// Get this one, with its body.
    skill_id: Option<Lenient<String>>,
    /// With skill_id: whether following it worked.
    #[serde(default)]
    success: Lenient<bool>,
}

type SkillFilter = Both<wire::SkillParams, ScopeArgument>;

#[tool_router(router = evolution_tools, vis = "pub(super)")]
impl ToolContext {
    /// Get the whole text of memories, by their or their claims' ids.
    #[tool(annotations(read_only_hint = true))]
    async fn expand(&self, Parameters(request): Parameters<wire::ExpandRequest>) -> ToolResult {
        let items = evolution::expand(&self.service, &self.caller, &wire::item_ids(&request.ids)).await?;
        Ok(success(Vec::from_iter(items.into_iter().map(wire::Expanded::from))))
    }

    /// Say how useful a hit was. What proves useful ranks higher, and matures.
    #[tool]
    async fn feedback(&self, Parameters(request): Parameters<wire::FeedbackRequest>) -> ToolResult {
        let id = request.item_id.parse()?;
        let usage = evolution::give_feedback(
            &self.service,
            &self.caller,
            id,
            request.score,
            &request.reason.unwrap_or_default(),
        )
        .await?;
        Ok(success(wire::Boost::new(id, usage)))
    }

    /// Link a memory of yours to its evidence.
    #[tool]
    async fn link(&self, Parameters(request): Parameters<wire::LinkRequest>) -> ToolResult {
        let ends = [request.from.parse()?, request.to.parse()?];
        let link =
            evolution::link(&self.service, &self.caller, ends, request.relation, request.strength.unwrap_or(1.0))
                .await?;
        Ok(success(wire::Link::from(link)))
    }

    /// See what a memory or a claim rests on, and how far to trust it.
    #[tool(annotations(read_only_hint = true))]
    async fn evidence(&self, Parameters(arguments): Parameters<EvidenceArguments>) -> ToolResult {
        let id = arguments.item_id.required("item_id")?.parse()?;
        Ok(success(wire::Evidence::from(evolution::evidence(&self.service, &self.caller, id).await?)))
    }

    /// Merge repeated facts, promote what is used, and draft skills. It does not touch sessions.
    #[tool(input_schema = schema_without::<wire::EvolutionRequest>("force"))]
    async fn compact(&self, Parameters(request): Parameters<wire::EvolutionRequest>) -> ToolResult {
        self.run_pass(JobType::Compact, request).await
    }

    /// Look for patterns, pitfalls and hypotheses in memory.
    #[tool]
    async fn dream(&self, Parameters(request): Parameters<wire::EvolutionRequest>) -> ToolResult {
        self.run_pass(JobType::Dream, request).await
    }

    /// List the team's reviewed skills, get one, or say whether one worked.
    #[tool]
    async fn skills(
        &self,
        Parameters(Both(one, Deferred(filter))): Parameters<Both<OneSkill, Deferred<SkillFilter>>>,
    ) -> ToolResult {
        let Some(id) = one.skill_id else { return self.list_skills(filter?).await };
        let id = id.required("skill_id")?.parse()?;
        if let Some(has_worked) = one.success.0 {
            evolution::report_outcome(&self.service, &self.caller, id, has_worked).await?;
        }
        Ok(success(wire::Skill::of(evolution::get_skill(&self.service, &self.caller, id).await?.as_ref())))
    }

    async fn run_pass(&self, job_type: JobType, request: wire::EvolutionRequest) -> ToolResult {
        let mut job = evolution::evolve(&self.service, &self.caller, job_type, &request.parse()?, &self.permit).await?;
        if let Some(Value::Array(events)) = job.result_summary.get_mut("events") {
            events.truncate(EVENTS_SHOWN_MAX);
        }
        Ok(success(pick(wire::Job::from(job), &["job_id", "status", "result_summary", "error"])))
    }

    async fn list_skills(&self, Both(wire::SkillParams { status }, scope): SkillFilter) -> ToolResult {
        let scopes = scope.filter()?;
        let page = evolution::list_skills(
            &self.service,
            &self.caller,
            Scope::default(),
            status,
            &first_page(SKILLS_SEARCHED_MAX),
        )
        .await?;
        let in_scope = page.items.iter().filter(|memory| scopes.admits(&memory.access_attrs.scope));
        let skills = in_scope
            .filter_map(|memory| wire::Skill::of(memory))
            .filter(|skill| status.is_some() || skill.status.is_usable());
        let fields = ["skill_id", "name", "description", "kind", "status"];
        Ok(success(Vec::from_iter(skills.map(|skill| pick(skill, &fields)))))
    }
}
