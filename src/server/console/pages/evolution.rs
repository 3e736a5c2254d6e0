//! The scope tree with a dry run of compact, the evidence behind an item, and skills.

use std::collections::BTreeMap;

use cg_domain::{
    access::scope::Scope,
    core::time::Timestamp,
    evolution::compact::Report,
    memories::{ValidationStatus, VisibleMemory, attributes::Stage, item::ItemId, skill::SkillStatus},
};
use cg_service::{evolution, trust};

use super::prelude::*;

const PREVIEWED_MEMORIES_MAX: usize = 1_000;
const EVENTS_SHOWN_MAX: usize = 50;

/// A scope with all that lies under it.
#[derive(Default)]
struct Branch {
    counts: [i64; 4],
    last_write: Timestamp,
}

impl Branch {
    fn total(&self) -> i64 {
        self.counts.iter().sum()
    }
}

#[derive(Template)]
#[template(path = "scopes.html")]
struct Scopes<'a> {
    ctx: &'a PageContext,
    list: Listing<(Vec<String>, Branch)>,
    /// Whether claims were counted too, which is slow in a large org.
    has_stages: bool,
    /// With a preview of each item that it names.
    preview: Option<(Report, BTreeMap<ItemId, String>)>,
}

pub async fn scopes(ctx: &PageContext) -> Result<HttpResponse> {
    let service = &ctx.service;
    let caller = ctx.caller()?;
    let under = Scope::parse_filter(ctx.query.get("scope"))?;
    let has_stages = ctx.query.given("stages").is_some();
    let mut tree = BTreeMap::<Vec<String>, Branch>::new();
    for it in evolution::list_scopes(service, caller, under.clone(), has_stages).await? {
        let path: Vec<_> = it.scope.as_str().split('/').map(String::from).collect();
        for depth in 1..=path.len() {
            let branch = tree.entry(path.iter().take(depth).cloned().collect()).or_default();
            branch.counts.iter_mut().zip(it.stages).for_each(|(sum, (_, count))| *sum += count);
            branch.last_write = branch.last_write.max(it.last_write);
        }
    }
    let mut preview = None;
    if ctx.query.is("compact", "dry") {
        let mut report = evolution::preview_compact(service, caller, under, PREVIEWED_MEMORIES_MAX).await?;
        report.events.truncate(EVENTS_SHOWN_MAX);
        let items =
            evolution::expand(service, caller, &Vec::from_iter(report.events.iter().map(|it| it.item_id))).await?;
        preview = Some((report, items.iter().map(|it| (it.id(), it.text().excerpt())).collect()));
    }
    let list = Listing::of_all(ctx, tree.into_iter().collect(), |(path, _)| ctx.matches(&[&path.join("/")], ""))?;
    render(Scopes { ctx, list, has_stages, preview })
}

#[derive(Template)]
#[template(path = "evidence.html")]
struct Evidence<'a> {
    ctx: &'a PageContext,
    chain: wire::Evidence,
}

pub async fn evidence(ctx: &PageContext) -> Result<HttpResponse> {
    render(Evidence { ctx, chain: evolution::evidence(&ctx.service, &ctx.caller_for_user()?, ctx.id()?).await?.into() })
}

#[derive(Template)]
#[template(path = "skills.html")]
struct Skills<'a> {
    ctx: &'a PageContext,
    /// Each with whether the visitor may validate it.
    list: Listing<(wire::Skill, bool)>,
}

pub async fn skills(ctx: &PageContext) -> Result<HttpResponse> {
    let service = &ctx.service;
    let caller = ctx.caller()?;
    let fetch = async |page| {
        let Page { items, next } = evolution::list_skills(service, caller, Scope::default(), None, &page).await?;
        let authors = items.iter().map(|it| it.access_attrs.owner.agent).collect();
        let own = trust::voting_as_caller(service, caller, authors).await?;
        let may_validate = |memory: &VisibleMemory| {
            ctx.can("review")
                && (caller.manages() || !own.contains(&memory.access_attrs.owner.agent))
                && memory.validation_status(memory.now()) != ValidationStatus::Challenged
        };
        Ok(Page { items: items.iter().filter_map(|it| Some((wire::Skill::of(it)?, may_validate(it)))).collect(), next })
    };
    let keep = |(it, _): &(wire::Skill, bool)| ctx.matches(&[&it.name, &it.description, &it.body], it.status.as_str());
    render(Skills { ctx, list: Listing::of_pages(ctx, PAGE_SIZE, fetch, keep).await? })
}

pub async fn act_on_skill(ctx: &PageContext, action: &str) -> Acted {
    let status = match action {
        "validate" => SkillStatus::Validated,
        "deprecate" => SkillStatus::Deprecated,
        _ => return no_action(ctx, action).await,
    };
    let service = &ctx.service;
    let caller = ctx.caller()?;
    let memory = evolution::get_skill(service, caller, ctx.form.id()?).await?;
    let name = memory.attributes.skill.as_ref().map_or("", |skill| &skill.name);
    if status == SkillStatus::Deprecated {
        let effect = "Agents will no longer be offered it, unless someone validates it again.";
        ctx.confirm(Question::new(format!("Deprecate the skill “{name}”?")).effect(effect))?;
    }
    evolution::set_skill_status(service, caller, memory.id, status).await?;
    done(format!("The skill “{name}” is now {status}."))
}
