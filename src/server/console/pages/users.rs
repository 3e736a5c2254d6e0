//! An application's end users: the list, and one user's profile, memories, export and erasure.

use cg_domain::{
    core::limits::TOKEN_BUDGET_MAX,
    identity::caller::{Caller, ReadOptions},
    users::assignment::Assignment,
};
use cg_service::{
    memories::{self, MemoriesQuery},
    recall, users,
};

use crate::server::{console::pages::prelude::*, downloads::user_file};

#[derive(Template)]
#[template(path = "users.html")]
struct Users<'a> {
    ctx: &'a PageContext,
    list: Listing<wire::User>,
}

pub async fn list(ctx: &PageContext) -> Result<HttpResponse> {
    let [prefix, after] = ["q", "cursor"].map(|name| ctx.query.get(name));
    let (users, has_more) = users::list(&ctx.service, ctx.caller()?, prefix, after, PAGE_SIZE).await?;
    let next = users.last().filter(|_| has_more).map(|user| ctx.url_with("cursor", &user.id));
    render(Users { ctx, list: Listing { items: convert_all(users), next } })
}

pub async fn assign(ctx: &PageContext, action: &str) -> Acted {
    if action != "assign" {
        return no_action(ctx, action).await;
    }
    let assign = async |dry_run| {
        let assigned = users::assign(&ctx.service, ctx.caller()?, &Assignment::Metadata, dry_run).await?;
        Result::<_>::Ok(
            (assigned.memories > 0)
                .then(|| format!("{} to {}", assigned.memories.of("memory"), assigned.users.of("user"))),
        )
    };
    let Some(planned) = assign(true).await? else {
        return refuse("no memory is waiting for the user that its metadata names");
    };
    ctx.confirm(
        Question::new(format!("Give {planned}?")).effect("Each is then read only by requests that name its user."),
    )?;
    done(format!("Gave {}.", assign(false).await?.unwrap_or("nothing".into())))
}

#[derive(Template)]
#[template(path = "user.html")]
struct User<'a> {
    ctx: &'a PageContext,
    profile: wire::UserProfile,
    list: Listing<Excerpt>,
}

/// The visitor, acting for the user of this page.
fn caller_for_user(ctx: &PageContext) -> Result<Caller> {
    let caller = ctx.caller_for_user()?;
    caller.user()?;
    Ok(caller)
}

pub async fn show(ctx: &PageContext) -> Result<HttpResponse> {
    let caller = caller_for_user(ctx)?;
    let read_options = ReadOptions { other_orgs: Some(false), ..ReadOptions::default() };
    let profile = recall::get_profile(&ctx.service, &caller, &read_options, None).await?.within(TOKEN_BUDGET_MAX);
    let fetch = async |page| {
        let query = MemoriesQuery { include_inactive: true, only_users: true, ..all_memories(page) };
        memories::list(&ctx.service, &caller, query).await
    };
    let list =
        Listing::of_pages(ctx, PAGE_SIZE, fetch, |it| ctx.matches(&[&it.content], it.access_attrs.curation.as_str()))
            .await?;
    render(User { ctx, profile: profile.into(), list: list.map(|memory| Excerpt::of_memory(ctx, &memory)) })
}

pub async fn act(ctx: &PageContext, action: &str) -> Acted {
    let service = &ctx.service;
    let caller = &caller_for_user(ctx)?;
    match action {
        "export" => Ok(Outcome::Download(user_file(attachment("contextgraph-user.jsonl"), service, caller).await?)),
        "erase" => {
            let erase = async |dry_run| users::erase(service, caller, dry_run).await.map(wire::ErasedUser::from);
            let question = Question::new(format!("Erase {} for good?", caller.user()?.as_str()));
            ctx.confirm(question.effect(format!("This takes {}.", erase(true).await?.in_words())))?;
            Receipt::new(format!("Erased the user, with {}.", erase(false).await?.in_words()))
                .go_to("/console/users")
                .done()
        }
        _ => no_action(ctx, action).await,
    }
}
