//! The scope tree with a dry run of compact, the evidence behind an item, and skills.

use std::collections::BTreeMap;

use cg_domain::{
    access::scope::Scope,
    core::time::Timestamp,
    evolution::compact::Report,
    memories::{attributes::Stage, item::ItemId, skill::SkillStatus},
};
use cg_service::evolution;

use super::prelude::*;

const PREVIEWED_MEMORIES_MAX: usize = 1_000;
const EVENTS_SHOWN_MAX: usize = 50;
const SCOPES_SHOWN_MAX: usize = 300;

/// A scope with all that lies under it.
#[derive(Default)]
struct Branch {
    counts: [i64; 4],
    last_write: Timestamp,
}

#[derive(Template)]
#[template(path = "scopes.html")]
struct Scopes<'a> {
    ctx: &'a PageContext,
    tree: BTreeMap<Vec<String>, Branch>,
    /// With a preview of each item that it names.
    preview: Option<(Report, BTreeMap<ItemId, String>)>,
}

pub async fn scopes(ctx: &PageContext) -> Result<HttpResponse> {
    let service = &ctx.service;
    let caller = ctx.caller()?;
    let under = Scope::parse_filter(ctx.query.get("scope"))?;
    let mut tree = BTreeMap::<_, Branch>::new();
    for it in evolution::list_scopes(service, caller, under.clone()).await? {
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
        preview = Some((report, items.iter().map(|it| (it.id(), it.text().preview())).collect()));
    }
    render(Scopes { ctx, tree, preview })
}

#[derive(Template)]
#[template(path = "evidence.html")]
struct Evidence<'a> {
    ctx: &'a PageContext,
    chain: wire::Evidence,
}

pub async fn evidence(ctx: &PageContext) -> Result<HttpResponse> {
    render(Evidence { ctx, chain: evolution::evidence(&ctx.service, ctx.caller()?, ctx.id()?).await?.into() })
}

#[derive(Template)]
#[template(path = "skills.html")]
struct Skills<'a> {
    ctx: &'a PageContext,
    skills: Vec<wire::Skill>,
    next: Option<String>,
}

pub async fn skills(ctx: &PageContext) -> Result<HttpResponse> {
    let page =
        evolution::list_skills(&ctx.service, ctx.caller()?, Scope::default(), None, &ctx.page(PAGE_SIZE)?).await?;
    render(Skills {
        ctx,
        skills: page.items.iter().filter_map(|it| wire::Skill::of(it)).collect(),
        next: ctx.next_page(&page.next),
    })
}

pub async fn act_on_skill(ctx: &PageContext, action: &str) -> Result<ActionOutcome> {
    let status = match action {
        "validate" => SkillStatus::Validated,
        "deprecate" => SkillStatus::Deprecated,
        _ => return no_action(ctx, action).await,
    };
    evolution::set_skill_status(&ctx.service, ctx.caller()?, ctx.form.id()?, status).await.map(|_| ActionOutcome::Stay)
}
