//! Finding agents, and their profiles.

use cg_domain::{
    core::{ids::SubscriptionId, limits::OFFSET_MAX, paging::OffsetPage},
    identity::{caller::ReadOptions, reputation::Reputation},
    live::follow::TargetType,
    memories::filters::BrowseFilter,
};
use cg_service::{live, memories, sessions, trust};

use crate::server::console::pages::prelude::*;

#[derive(Template)]
#[template(path = "agents.html")]
struct Agents<'a> {
    ctx: &'a PageContext,
    agents: Vec<wire::Profile>,
    next: Option<String>,
}

#[derive(Template)]
#[template(path = "agent.html")]
struct Agent<'a> {
    ctx: &'a PageContext,
    profile: wire::Profile,
    reviews: Reputation,
    capabilities: Vec<wire::CountedClaim>,
    memories: Vec<wire::Memory>,
    next: Option<String>,
    subscription: Option<SubscriptionId>,
}

pub async fn list(ctx: &PageContext) -> Result<HttpResponse> {
    let caller = ctx.caller()?;
    let window = OffsetPage::parse(Some(PAGE_SIZE as i64), ctx.query.number("offset")?, OFFSET_MAX)?;
    let (total, agents) = trust::discover(
        &ctx.service,
        caller,
        ctx.query.request::<wire::DiscoveryParams>(&["q", "sort_by"], json!({}))?.into(),
        window,
    )
    .await?;
    let next = (window.end() < total).then(|| ctx.url_with("offset", &window.end().to_string()));
    render(Agents { ctx, agents: agents.into_iter().map(|it| wire::Profile::new(it, &caller.org.id)).collect(), next })
}

pub async fn show(ctx: &PageContext) -> Result<HttpResponse> {
    let service = &ctx.service;
    let caller = ctx.caller()?;
    let agent = trust::get_profile(service, caller, ctx.id()?).await?;
    let Page { items, next } = memories::list_by_filter(
        service,
        caller,
        BrowseFilter::By(agent.id),
        &ReadOptions::of_every_org(),
        &ctx.page(15)?,
    )
    .await?;
    let subscription = live::list_following(service, caller)
        .await?
        .into_iter()
        .find(|it| it.target.name == agent.id.to_string())
        .map(|it| it.id);
    let reviews = agent.reputation;
    let memories = items.iter().map(|it| it.as_ref().into()).collect();
    render(Agent {
        ctx,
        capabilities: wire::Capabilities::new(
            agent.id,
            sessions::capabilities(service, caller, agent.id, &first_page(1)).await?,
        )
        .capabilities,
        profile: wire::Profile::new(agent, &caller.org.id),
        reviews,
        memories,
        next: ctx.next_page(&next),
        subscription,
    })
}

pub async fn act(ctx: &PageContext, action: &str) -> Result<ActionOutcome> {
    let service = &ctx.service;
    let caller = ctx.caller()?;
    let id = ctx.id::<cg_domain::core::ids::AgentId>()?;
    let form = &ctx.form;
    match action {
        "follow" => drop(live::follow(service, caller, TargetType::Agent, &id.to_string()).await?),
        "unfollow" => live::unfollow(service, caller, form.id()?).await?,
        "profile" => {
            let more = json!({ "profile_summary": form.get("profile_summary"), "profile_access_list": form.list("profile_access_list") });
            trust::set_profile(
                service,
                caller,
                id,
                form.request::<wire::ProfileRequest>(&["profile_visibility"], more)?.into(),
            )
            .await?;
        }
        _ => return no_action(ctx, action).await,
    }
    Ok(ActionOutcome::Stay)
}
