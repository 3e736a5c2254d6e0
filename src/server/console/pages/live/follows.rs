//! What the visitor follows.

use cg_domain::{
    Code,
    core::ids::{AgentId, SubscriptionId},
    live::follow::{FollowTarget, Subscription, TargetType},
};
use cg_service::{live, trust};

use crate::server::console::pages::prelude::*;

#[derive(Template)]
#[template(path = "following.html")]
struct Following<'a> {
    ctx: &'a PageContext,
    /// Each with its target's name.
    list: Listing<(Subscription, String)>,
    teammates: Vec<(String, String)>,
}

async fn target_name(ctx: &PageContext, names: &Names, target: &FollowTarget) -> Result<String> {
    let agent = target.name.parse::<AgentId>().ok().filter(|_| target.kind == TargetType::Agent);
    let Some(id) = agent else { return Ok(target.name.clone()) };
    if names.member(id).is_some() {
        return Ok(names.of(id));
    }
    match trust::get_profile(&ctx.service, ctx.caller()?, id).await {
        Ok(agent) => Ok(format!("{} of {}", agent.name, agent.org)),
        Err(error) if error.code == Code::NotFound => Ok(format!("An agent with a closed profile ({})", id.short_id())),
        Err(error) => Err(error),
    }
}

pub async fn show(ctx: &PageContext) -> Result<HttpResponse> {
    let names = Names::load(ctx).await?;
    let mut all = Vec::new();
    for subscription in live::list_following(&ctx.service, ctx.caller()?).await? {
        let name = target_name(ctx, &names, &subscription.target).await?;
        all.push((subscription, name));
    }
    let list = Listing::of_all(ctx, all, |(it, name)| ctx.matches(&[name], it.target.kind.as_str()))?;
    render(Following { ctx, list, teammates: names.teammates(ctx) })
}

pub async fn act(ctx: &PageContext, action: &str) -> Acted {
    match action {
        "follow" => follow(ctx, ctx.form.get("kind").parse()?, ctx.form.get("target").trim()).await,
        "unfollow" => {
            let caller = ctx.caller()?;
            let id = ctx.form.id()?;
            let following = live::list_following(&ctx.service, caller).await?;
            let target = following.into_iter().find(|it| it.id == id).ok_or_else(SubscriptionId::not_found)?.target;
            let name = target_name(ctx, &Names::load(ctx).await?, &target).await?;
            live::unfollow(&ctx.service, caller, id).await?;
            done(format!("You no longer follow {name}."))
        }
        _ => no_action(ctx, action).await,
    }
}

/// A teammate may be given by name.
pub async fn follow(ctx: &PageContext, kind: TargetType, typed: &str) -> Acted {
    let names = Names::load(ctx).await?;
    let teammate = names.teammates(ctx).into_iter().find(|(_, name)| kind == TargetType::Agent && name == typed);
    let target = teammate.map_or_else(|| typed.into(), |(id, _)| id);
    let subscription = live::follow(&ctx.service, ctx.caller()?, kind, &target).await?;
    done(format!("You now follow {}.", target_name(ctx, &names, &subscription.target).await?))
}
