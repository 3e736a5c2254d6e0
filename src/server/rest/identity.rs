use actix_web::{HttpResponse, delete, get, patch, post, web::Json};
use cg_domain::{
    Code,
    ids::{AgentId, InvitationId, KeyId},
};
use utoipa_actix_web::service_config::ServiceConfig;

use super::{Service, paged};
use crate::{
    server::{
        error::Reply,
        extract::{Address, Auth, Body, Id, Params},
    },
    wire::{
        ConsoleLink, Invitation, InvitationRequest, Invited, JoinRequest, Jwks, Key, KeyParams, KeyRequest, NewKey,
        PageParams, PasswordRequest, Person, RoleRequest, RotationRequest, Token, TokenRequest,
    },
};

pub fn configure(app: &mut ServiceConfig) {
    app.service(create_token).service(join_org).service(change_password).service(sign_out).service(jwks);
    app.service(console_link);
    app.service(create_key).service(list_keys).service(rotate_key).service(revoke_key);
    app.service(list_people).service(set_role).service(invite).service(list_invitations).service(withdraw_invitation);
}

fn unstored(token: cg_actors::operations::Token) -> HttpResponse {
    HttpResponse::Ok().insert_header(("Cache-Control", "no-store")).json(Token::from(token))
}

/// Trade an API key, or a person's password, for a short-lived token
#[utoipa::path(tag = "identity", request_body = TokenRequest, responses((status = 200, body = Token)),
    security(("agent_key" = []), ()))]
#[post("/v1/auth/token")]
async fn create_token(
    service: Service,
    caller: Option<Auth>,
    Address(from): Address,
    Body(body): Body<TokenRequest>,
) -> Reply<HttpResponse> {
    Ok(unstored(match (body.login()?, caller) {
        (Some([org, email, password]), _) => service.sign_in(org, email, password, from, body.params()).await?,
        (None, Some(Auth(caller))) => service.token_for_key(&caller, body.params()).await?,
        (None, None) => {
            return Err(Code::Unauthenticated.because("send an API key, or `org_id`, `email` and `password`").into());
        }
    }))
}

/// Get a code that signs a browser in to the console once, at `/console/enter?code=`
///
/// It stands for the API key, for the operator if the admin key is sent, or for both.
#[utoipa::path(tag = "identity", responses((status = 200, body = ConsoleLink)), security(("agent_key" = []), ("admin_key" = [])))]
#[post("/v1/console/link")]
async fn console_link(
    service: Service,
    gate: actix_web::web::Data<crate::server::Gate>,
    caller: Option<Auth>,
    request: actix_web::HttpRequest,
) -> Reply<HttpResponse> {
    let mut visitor = cg_actors::operations::Visitor { caller: caller.map(|Auth(caller)| caller), operator_mark: None };
    if visitor.caller.is_none() {
        gate.must_be_admin(&request)?;
        visitor.operator_mark = Some(gate.operator_mark());
        // The gate passes over a key that comes beside the admin key.
        if let Some(key) = crate::server::header(&request, "X-Agent-Key") {
            visitor.caller = Some(service.authenticate(key).await?);
        }
    }
    let code = service.open_console(&visitor, true).await?;
    Ok(HttpResponse::Ok().insert_header(("Cache-Control", "no-store")).json(ConsoleLink { code }))
}

/// Accept an invitation, choose a password and sign in
#[utoipa::path(tag = "identity", request_body = JoinRequest, responses((status = 200, body = Token)), security(()))]
#[post("/v1/auth/join")]
async fn join_org(service: Service, Body(body): Body<JoinRequest>) -> Reply<HttpResponse> {
    Ok(unstored(service.join(&body.invitation, body.name, &body.password).await?))
}

/// Change the caller's password, and end their other logins
#[utoipa::path(tag = "identity", request_body = PasswordRequest, responses((status = 204, description = "Changed")))]
#[post("/v1/auth/password")]
async fn change_password(
    service: Service,
    Auth(caller): Auth,
    Address(from): Address,
    Body(body): Body<PasswordRequest>,
) -> Reply<HttpResponse> {
    service.change_password(&caller, &body.password, &body.new_password, from).await?;
    Ok(HttpResponse::NoContent().finish())
}

/// End the login that this token stands for
#[utoipa::path(tag = "identity", responses((status = 204, description = "Signed out")))]
#[post("/v1/auth/logout")]
async fn sign_out(service: Service, Auth(caller): Auth) -> Reply<HttpResponse> {
    if !caller.key.is_login {
        return Err(Code::BrokenRule.because("this is no login; to end a key and its tokens, revoke the key").into());
    }
    service.revoke_key(&caller, caller.key.id).await?;
    Ok(HttpResponse::NoContent().finish())
}

/// List the keys that tokens are signed with
#[utoipa::path(tag = "identity", responses((status = 200, body = Jwks)), security(()))]
#[get("/.well-known/jwks.json")]
async fn jwks(service: Service) -> Reply<Json<Jwks>> {
    Ok(Json(Jwks::new(service.token_keys().await?.into_iter().map(|key| (key.key_id, key.public_key)))))
}

/// Make another key for the caller, with no more scopes or life than the one in use
#[utoipa::path(tag = "identity", request_body = KeyRequest, responses((status = 201, body = NewKey)))]
#[post("/v1/keys")]
async fn create_key(service: Service, Auth(caller): Auth, Body(body): Body<KeyRequest>) -> Reply<HttpResponse> {
    Ok(HttpResponse::Created().json(NewKey::from(service.create_key(&caller, body.parse()?).await?)))
}

/// List an agent's keys, oldest first
#[utoipa::path(tag = "identity", params(KeyParams), responses((status = 200, body = [Key])))]
#[get("/v1/keys")]
async fn list_keys(service: Service, Auth(caller): Auth, Params(params): Params<KeyParams>) -> Reply<Json<Vec<Key>>> {
    let agent = params.agent_id.map(|id| id.parse()).transpose()?;
    Ok(Json(service.keys(&caller, agent).await?.into_iter().map(Into::into).collect()))
}

/// Replace one of the caller's keys. The old one works until the overlap is over
#[utoipa::path(tag = "identity", params(("id" = String, Path)), request_body = RotationRequest,
    responses((status = 201, body = NewKey)))]
#[post("/v1/keys/{id}/rotate")]
async fn rotate_key(
    service: Service,
    Auth(caller): Auth,
    Id(id): Id<KeyId>,
    Body(body): Body<RotationRequest>,
) -> Reply<HttpResponse> {
    let new = crate::local::owner::rotate_key(&service, &caller, id, body.overlap_seconds, body.expiry()?).await?;
    Ok(HttpResponse::Created().json(NewKey::from(new)))
}

/// Revoke a key, with its tokens and streams
#[utoipa::path(tag = "identity", params(("id" = String, Path)), responses((status = 204, description = "Revoked")))]
#[delete("/v1/keys/{id}")]
async fn revoke_key(service: Service, Auth(caller): Auth, Id(id): Id<KeyId>) -> Reply<HttpResponse> {
    service.revoke_key(&caller, id).await?;
    Ok(HttpResponse::NoContent().finish())
}

/// List the org's people, oldest first
#[utoipa::path(tag = "identity", params(PageParams), responses((status = 200, body = [Person])))]
#[get("/v1/people")]
async fn list_people(service: Service, Auth(caller): Auth, Params(page): Params<PageParams>) -> Reply<HttpResponse> {
    Ok(paged(service.people(&caller, &page.or_limit(1_000)?).await?, Person::from))
}

/// Change a person's role
///
/// To suspend or remove a person, do so to their agent.
#[utoipa::path(tag = "identity", params(("id" = String, Path, description = "The person's agent id")),
    request_body = RoleRequest, responses((status = 200, body = Person)))]
#[patch("/v1/people/{id}")]
async fn set_role(
    service: Service,
    Auth(caller): Auth,
    Id(id): Id<AgentId>,
    Body(body): Body<RoleRequest>,
) -> Reply<Json<Person>> {
    Ok(Json(service.set_role(&caller, id, body.role).await?.into()))
}

/// Invite a person. Nothing is sent: pass the code on yourself
#[utoipa::path(tag = "identity", request_body = InvitationRequest, responses((status = 201, body = Invited)))]
#[post("/v1/invitations")]
async fn invite(service: Service, Auth(caller): Auth, Body(body): Body<InvitationRequest>) -> Reply<HttpResponse> {
    Ok(HttpResponse::Created().json(Invited::from(service.invite(&caller, body.into()).await?)))
}

/// List the invitations that are open
#[utoipa::path(tag = "identity", responses((status = 200, body = [Invitation])))]
#[get("/v1/invitations")]
async fn list_invitations(service: Service, Auth(caller): Auth) -> Reply<Json<Vec<Invitation>>> {
    Ok(Json(service.invitations(&caller).await?.into_iter().map(Into::into).collect()))
}

/// Withdraw an invitation
#[utoipa::path(tag = "identity", params(("id" = String, Path)), responses((status = 204, description = "Withdrawn")))]
#[delete("/v1/invitations/{id}")]
async fn withdraw_invitation(service: Service, Auth(caller): Auth, Id(id): Id<InvitationId>) -> Reply<HttpResponse> {
    service.withdraw_invitation(&caller, id).await?;
    Ok(HttpResponse::NoContent().finish())
}
