//! Finding agents, and their profiles.

use cg_domain::{
    core::{
        ids::{AgentId, SubscriptionId},
        limits::OFFSET_MAX,
        paging::OffsetPage,
    },
    identity::{caller::ReadOptions, profile::Profile, reputation::Reputation},
    live::follow::TargetType,
    memories::filters::BrowseFilter,
};
use cg_service::{live, memories, sessions, trust};

use crate::server::console::{
    audience::{self, Audience},
    pages::{live::follows, prelude::*},
};

#[derive(Template)]
#[template(path = "agents.html")]
struct Agents<'a> {
    ctx: &'a PageContext,
    list: Listing<wire::Profile>,
}

#[derive(Template)]
#[template(path = "agent.html")]
struct Agent<'a> {
    ctx: &'a PageContext,
    profile: wire::Profile,
    reviews: Reputation,
    capabilities: Vec<wire::CountedClaim>,
    list: Listing<Excerpt>,
    audience: Audience,
    /// All that the profile's form sets.
    described: String,
    subscription: Option<SubscriptionId>,
}

pub async fn list(ctx: &PageContext) -> Result<HttpResponse> {
    let caller = ctx.caller()?;
    let window = OffsetPage::parse(Some(PAGE_SIZE as i64), ctx.query.number("cursor")?, OFFSET_MAX)?;
    let (total, agents) = trust::discover(
        &ctx.service,
        caller,
        ctx.query
            .request::<wire::DiscoveryParams>(&["q", "sort_by"], json!({ "status": ctx.query.given("state") }))?
            .into(),
        window,
    )
    .await?;
    let next = (window.end() < total).then(|| ctx.url_with("cursor", window.end()));
    let items = agents.into_iter().map(|it| wire::Profile::new(it, &caller.org.id)).collect();
    render(Agents { ctx, list: Listing { items, next } })
}

pub async fn show(ctx: &PageContext) -> Result<HttpResponse> {
    let service = &ctx.service;
    let caller = ctx.caller()?;
    let agent = trust::get_profile(service, caller, ctx.id()?).await?;
    let everywhere = ReadOptions::of_every_org();
    let by_agent = BrowseFilter::By(agent.id);
    let fetch =
        async |page| memories::list_by_filter(service, caller, by_agent, &Default::default(), &everywhere, &page).await;
    let list = Listing::of_pages(ctx, PAGE_SIZE, fetch, |it| ctx.matches(&[&it.content, &it.description], "")).await?;
    let names = Names::load(ctx).await?;
    let subscription = live::list_following(service, caller)
        .await?
        .into_iter()
        .find(|it| it.target.name == agent.id.to_string())
        .map(|it| it.id);
    let reviews = agent.reputation;
    render(Agent {
        ctx,
        capabilities: wire::Capabilities::new(
            agent.id,
            sessions::capabilities(service, caller, agent.id, &first_page(1)).await?,
        )
        .capabilities,
        audience: Audience::of_policy(ctx, &names, &agent.profile.audience),
        described: describe(&names, &agent.profile),
        profile: wire::Profile::new(agent, &caller.org.id),
        reviews,
        list: list.map(|memory| Excerpt::of_memory(ctx, &memory)),
        subscription,
    })
}

fn describe(names: &Names, Profile { audience, summary, .. }: &Profile) -> String {
    format!(
        "open to {}, with the summary “{summary}”",
        audience::readers(names, audience.visibility, &audience.access_list)
    )
}

pub async fn act(ctx: &PageContext, action: &str) -> Acted {
    let service = &ctx.service;
    let caller = ctx.caller()?;
    let id = ctx.id::<AgentId>()?;
    let form = &ctx.form;
    match action {
        "follow" => follows::follow(ctx, TargetType::Agent, &id.to_string()).await,
        "unfollow" => follows::act(ctx, action).await,
        "profile" => {
            let names = Names::load(ctx).await?;
            let before = trust::get_profile(service, caller, id).await?.profile;
            ctx.must_be_unchanged(&describe(&names, &before))?;
            let fields = json!({
                "profile_summary": form.get("profile_summary"),
                "profile_visibility": form.get("visibility"),
                "profile_access_list": audience::chosen_list(ctx, &before.audience.access_list)?,
            });
            let change = form.request::<wire::ProfileRequest>(&[], fields)?.into();
            let agent = trust::set_profile(service, caller, id, change).await?;
            done(format!("Your profile is now {}.", describe(&names, &agent.profile)))
        }
        _ => no_action(ctx, action).await,
    }
}
