//! An application's end users: the list, and one user's profile, memories, export and erasure.

use cg_domain::{
    core::{limits::TOKEN_BUDGET_MAX, user::UserId},
    identity::{
        caller::{Caller, ReadOptions},
        keys::KeyScope,
    },
    memories::filters::OriginFilter,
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
    users: Vec<wire::User>,
    next: Option<String>,
}

impl Users<'_> {
    fn address(user: &wire::User) -> String {
        format!("/console/users/one?id={}", String::from_iter(form_urlencoded::byte_serialize(user.user_id.as_bytes())))
    }
}

pub async fn list(ctx: &PageContext) -> Result<HttpResponse> {
    let [prefix, after] = ["prefix", "cursor"].map(|name| ctx.query.get(name));
    let (users, has_more) = users::list(&ctx.service, ctx.caller()?, prefix, after, PAGE_SIZE).await?;
    let next = users.last().filter(|_| has_more).map(|user| ctx.url_with("cursor", &user.id));
    render(Users { ctx, users: convert_all(users), next })
}

pub async fn assign(ctx: &PageContext, action: &str) -> Result<ActionOutcome> {
    if action != "assign" {
        return no_action(ctx, action).await;
    }
    let assigned = users::assign(&ctx.service, ctx.caller()?, &Assignment::Metadata, !ctx.is_confirmed()).await?;
    match assigned.memories {
        0 => Err(cg_domain::Code::BrokenRule.because("no memory is waiting for the user that its metadata names")),
        _ if ctx.is_confirmed() => Ok(ActionOutcome::Stay),
        count => Ok(ActionOutcome::Confirm(format!(
            "Give each memory the user that its metadata names? Memories: {count}. Users: {}. Each is then read only by \
             requests that name its user.",
            assigned.users
        ))),
    }
}

#[derive(Template)]
#[template(path = "user.html")]
struct User<'a> {
    ctx: &'a PageContext,
    profile: wire::UserProfile,
    memories: Vec<wire::Memory>,
    next: Option<String>,
}

/// The visitor, acting for the user of this page.
fn caller_for_user(ctx: &PageContext) -> Result<Caller> {
    ctx.caller()?.must_have(KeyScope::Manage)?;
    ctx.caller()?.for_user(Some(UserId::parse("id", ctx.query.get("id"))?))
}

pub async fn show(ctx: &PageContext) -> Result<HttpResponse> {
    let caller = caller_for_user(ctx)?;
    let read_options = ReadOptions { other_orgs: Some(false), ..ReadOptions::default() };
    let profile = recall::get_profile(&ctx.service, &caller, &read_options, None).await?.within(TOKEN_BUDGET_MAX);
    let origin = OriginFilter::default();
    let query =
        MemoriesQuery { read_options, include_inactive: true, only_users: true, origin, page: ctx.page(PAGE_SIZE)? };
    let Page { items, next } = memories::list(&ctx.service, &caller, query).await?;
    let memories = items.iter().map(|memory| memory.as_ref().into()).collect();
    render(User { ctx, profile: profile.into(), memories, next: ctx.next_page(&next) })
}

pub async fn act(ctx: &PageContext, action: &str) -> Result<ActionOutcome> {
    let service = &ctx.service;
    let caller = &caller_for_user(ctx)?;
    Ok(match action {
        "export" => {
            let mut file = HttpResponse::Ok();
            file.insert_header(("Content-Disposition", "attachment; filename=\"contextgraph-user.jsonl\""));
            ActionOutcome::Respond(user_file(file, service, caller).await?)
        }
        "delete" if ctx.is_confirmed() => {
            memories::forget(service, caller, ctx.form.id()?).await.map(|_| ActionOutcome::Stay)?
        }
        "delete" => ActionOutcome::Confirm("Delete this memory for good?".into()),
        "erase" if ctx.is_confirmed() => {
            users::erase(service, caller, false).await?;
            ActionOutcome::Redirect("/console/users?done=erase".into())
        }
        "erase" => {
            let held = wire::ErasedUser::from(users::erase(service, caller, true).await?).in_words();
            ActionOutcome::Confirm(format!("Erase {} for good? This takes {held}.", caller.user()?.as_str()))
        }
        _ => return no_action(ctx, action).await,
    })
}
