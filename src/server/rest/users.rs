//! End users: conversations, profiles, and a user's rights.

use actix_web::{HttpResponse, web::Json};
use cg_domain::core::limits::{self, TOKEN_BUDGET_MAX};
use cg_service::{recall, users};

use super::Service;
use crate::{
    server::{
        downloads::user_file,
        error::ApiResult,
        extract::{Auth, Body, ParamGroups, Params},
        reply::List,
        routes::Routes,
    },
    wire::{
        self, AssignRequest, Assigned, EraseUserRequest, ErasedUser, MessagesRequest, PageParams, StoredMessages, User,
        UserParams, UserProfile, UserProfileParams,
    },
};

pub fn add_routes(routes: &mut Routes) {
    let mut api = routes.group("users");
    api.add(wire::STORE_MESSAGES, store_messages, "Store a conversation's new messages")
        .details("Send the last turn or the whole history. What was sent before is not stored again.");
    api.add(wire::GET_USER_PROFILE, get_user_profile, "Get a user's current standing facts");
    api.add(wire::LIST_USERS, list_users, "List the org's end users, by id");
    api.add(wire::EXPORT_USER, export_user, "Export all that is held about a user, as JSON Lines")
        .details(
            "An owner gets everything. Another manager gets what they may read, and the first line says `partial`.",
        )
        .produces::<String>("application/jsonl");
    api.add(wire::ERASE_USER, erase_user, "Erase all that is held about a user, whoever stored it");
    api.add(wire::ASSIGN_USERS, assign_users, "Give memories of no user their users, by metadata or by scope");
}

async fn store_messages(
    service: Service,
    Auth(caller): Auth,
    Body(body): Body<MessagesRequest>,
) -> ApiResult<Json<StoredMessages>> {
    let (shared, transcript) = body.parse()?;
    Ok(Json(users::store_messages(&service, &caller, shared, transcript).await?.into()))
}

async fn get_user_profile(
    service: Service,
    Auth(caller): Auth,
    Params(params): Params<UserProfileParams>,
) -> ApiResult<Json<UserProfile>> {
    let budget = limits::count("token_budget", params.token_budget, 4_000, TOKEN_BUDGET_MAX)?;
    let read_options = wire::read_options(params.scope.as_deref(), None, Some(false))?;
    Ok(Json(recall::get_profile(&service, &caller, &read_options, None).await?.within(budget).into()))
}

async fn list_users(
    service: Service,
    Auth(caller): Auth,
    ParamGroups((params, page)): ParamGroups<(UserParams, PageParams)>,
) -> ApiResult<List<User>> {
    let (limit, after) = page.by_text(100)?;
    let (users, has_more) = users::list(&service, &caller, &params.prefix.unwrap_or_default(), &after, limit).await?;
    let next = users.last().filter(|_| has_more).map(|user| wire::text_cursor(&user.id));
    Ok(List::with_cursor(users.into_iter().map(Into::into), next))
}

async fn export_user(service: Service, Auth(caller): Auth) -> ApiResult<HttpResponse> {
    Ok(user_file(HttpResponse::Ok(), &service, &caller).await?)
}

async fn erase_user(
    service: Service,
    Auth(caller): Auth,
    Body(body): Body<EraseUserRequest>,
) -> ApiResult<Json<ErasedUser>> {
    Ok(Json(users::erase(&service, &caller, body.dry_run.unwrap_or(false)).await?.into()))
}

async fn assign_users(
    service: Service,
    Auth(caller): Auth,
    Body(body): Body<AssignRequest>,
) -> ApiResult<Json<Assigned>> {
    Ok(Json(users::assign(&service, &caller, &body.assignment()?, body.dry_run.unwrap_or(false)).await?.into()))
}
