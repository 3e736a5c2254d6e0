//! Agents, keys, people and tokens.

use actix_web::{
    HttpRequest,
    web::{self, Json},
};
use cg_domain::{
    Code,
    core::ids::{AgentId, InvitationId, KeyId},
    identity::agent::AgentStatus,
};
use cg_service::{identity, orgs, payments};

use super::Service;
use crate::{
    server::{
        error::ApiResult,
        extract::{Admin, Auth, Body, ClientAddress, Id, Params},
        gate::Gate,
        openapi::Credential,
        reply::{Created, Empty, JsonReply, List, NoContent},
        request::header,
        routes::Routes,
    },
    wire::{
        self, Agent, ChallengeRequest, ConsoleLink, DefaultsRequest, IdentityChallenge, IdentityProof, Invitation,
        InvitationRequest, Invited, IssueKeyRequest, JoinRequest, Jwks, Key, KeyParams, KeyRequest, Me, NewKey,
        PageParams, PasswordRequest, Person, ProofRequest, RegisterRequest, Registered, RoleRequest, RotationRequest,
        SigningRotationRequest, SuspensionRequest, Time, Token, TokenRequest,
    },
};

pub fn add_routes(routes: &mut Routes) {
    let mut api = routes.group("agents");
    api.add(wire::REGISTER_AGENT, register_agent, "Register an agent")
        .details(
            "Needs the admin key, or a member's key for its own org. On a local service anyone may found a new org.",
        )
        .credentials(&[Credential::AdminKey, Credential::AgentKey, Credential::Nothing]);
    api.add(wire::LIST_AGENTS, list_agents, "List the org's agents, oldest first");
    api.add(wire::GET_OWN_AGENT, get_own_agent, "Get the agent that the key belongs to, and what the key may do");
    api.add(
        wire::UPDATE_AGENT_DEFAULTS,
        update_agent_defaults,
        "Set the policy that the caller's stores get by default",
    );
    api.add(
        wire::SUSPEND_AGENT,
        suspend_agent,
        "Suspend an agent or a person. Its keys, tokens and streams stop until it is reactivated",
    );
    api.add(wire::REACTIVATE_AGENT, reactivate_agent, "Lift an agent's suspension");
    api.add(
        wire::DELETE_AGENT,
        delete_agent,
        "Delete an agent or a person for good. Its keys end, and what it stored stays",
    );
    api.add(wire::ERASE_AGENT, erase_agent, "Erase all that a deleted agent stored. For an owner")
        .describe_reply("Erased");
    api.add(
        wire::CREATE_IDENTITY_CHALLENGE,
        identity_challenge,
        "Get a message to sign, to prove an ERC-8004 identity",
    );
    api.add(
        wire::PROVE_IDENTITY,
        prove_identity,
        "Answer the caller's challenge with the signature of the token's owner or wallet",
    );

    let mut api = routes.group("identity");
    api.add(wire::CREATE_TOKEN, create_token, "Trade an API key, or a person's password, for a short-lived token");
    api.add(
        wire::CREATE_CONSOLE_LINK,
        console_link,
        "Get a code that signs a browser in to the console once, at `/console/enter?code=`",
    )
    .details("It stands for the API key, for the operator if the admin key is sent, or for both.")
    .credentials(&[Credential::AgentKey, Credential::AdminKey]);
    api.add(wire::JOIN_ORG, join_org, "Accept an invitation, choose a password and sign in");
    api.add(wire::CHANGE_PASSWORD, change_password, "Change the caller's password, and end their other logins")
        .describe_reply("Changed");
    api.add(wire::SIGN_OUT, sign_out, "End the login that this token stands for").describe_reply("Signed out");
    api.add(wire::GET_JWKS, jwks, "List the keys that tokens are signed with");
    api.add(
        wire::CREATE_KEY,
        create_key,
        "Make another key for the caller, with no more scopes or life than the one in use",
    );
    api.add(wire::ISSUE_KEY, issue_key, "Give a locked-out agent a new key. For an owner")
        .details("The agent must have no working key that makes keys, and must not be a person's.");
    api.add(wire::LIST_KEYS, list_keys, "List an agent's keys, oldest first");
    api.add(
        wire::ROTATE_KEY,
        rotate_key,
        "Replace one of the caller's keys. The old one works until the overlap is over",
    );
    api.add(wire::REVOKE_KEY, revoke_key, "Revoke a key, with its tokens and streams").describe_reply("Revoked");
    api.add(wire::LIST_PEOPLE, list_people, "List the org's people, oldest first");
    api.add(wire::SET_ROLE, set_role, "Change a person's role")
        .details("To suspend or remove a person, do so to their agent.")
        .describe_id("The person's agent id");
    api.add(wire::CREATE_INVITATION, invite, "Invite a person. Nothing is sent: pass the code on yourself");
    api.add(wire::LIST_INVITATIONS, list_invitations, "List the invitations that are open");
    api.add(wire::WITHDRAW_INVITATION, withdraw_invitation, "Withdraw an invitation").describe_reply("Withdrawn");

    let mut api = routes.group("admin");
    api.add(wire::ROTATE_SIGNING_KEYS, rotate_signing_keys, "Sign tokens and checkpoints with new keys from now on")
        .describe_reply("Rotated");
}

async fn register_agent(
    service: Service,
    gate: web::Data<Gate>,
    request: HttpRequest,
    Body(body): Body<RegisterRequest>,
) -> ApiResult<Created<Registered>> {
    let registered = identity::register_agent(&service, gate.sponsor(&request)?, body.into()).await?;
    Ok(Created::new(Registered { agent: registered.agent.into(), api_key: registered.api_key }))
}

async fn list_agents(service: Service, Auth(caller): Auth, Params(page): Params<PageParams>) -> ApiResult<List<Agent>> {
    Ok(List::page(identity::list_agents(&service, &caller, &page.or_limit(1_000)?).await?, Agent::from))
}

async fn get_own_agent(service: Service, Auth(caller): Auth) -> ApiResult<Json<Me>> {
    Ok(Json(Me { agent: identity::own_agent(&service, &caller).await?.into(), key: caller.key.into() }))
}

async fn update_agent_defaults(
    service: Service,
    Auth(caller): Auth,
    Id(id): Id<AgentId>,
    Body(body): Body<DefaultsRequest>,
) -> ApiResult<Json<Agent>> {
    Ok(Json(identity::set_defaults(&service, &caller, id, body.into()).await?.into()))
}

async fn suspend_agent(
    service: Service,
    Auth(caller): Auth,
    Id(id): Id<AgentId>,
    Body(body): Body<SuspensionRequest>,
) -> ApiResult<Json<Agent>> {
    let reason = body.reason.as_deref().unwrap_or("manual");
    Ok(Json(identity::set_agent_status(&service, &caller, id, AgentStatus::Suspended, reason).await?.into()))
}

async fn reactivate_agent(service: Service, Auth(caller): Auth, Id(id): Id<AgentId>) -> ApiResult<Json<Agent>> {
    Ok(Json(identity::set_agent_status(&service, &caller, id, AgentStatus::Active, "").await?.into()))
}

async fn delete_agent(service: Service, Auth(caller): Auth, Id(id): Id<AgentId>) -> ApiResult<Json<Agent>> {
    Ok(Json(identity::set_agent_status(&service, &caller, id, AgentStatus::Deleted, "").await?.into()))
}

async fn erase_agent(service: Service, Auth(caller): Auth, Id(id): Id<AgentId>) -> ApiResult<NoContent> {
    orgs::erase_agent(&service, &caller, id).await?;
    Ok(Empty)
}

async fn identity_challenge(
    service: Service,
    Auth(caller): Auth,
    Body(body): Body<ChallengeRequest>,
) -> ApiResult<Json<IdentityChallenge>> {
    let challenge = payments::identity_challenge(&service, &caller, body.token_id).await?;
    Ok(Json(IdentityChallenge { message: challenge.message, expires_at: Time(challenge.expires_at) }))
}

async fn prove_identity(
    service: Service,
    Auth(caller): Auth,
    Body(body): Body<ProofRequest>,
) -> ApiResult<Json<IdentityProof>> {
    Ok(Json(payments::prove_identity(&service, &caller, &body.signature).await?.into()))
}

async fn create_token(
    service: Service,
    caller: Option<Auth>,
    ClientAddress(from): ClientAddress,
    Body(body): Body<TokenRequest>,
) -> ApiResult<JsonReply<Token>> {
    let token = match (body.login()?, caller) {
        (Some([org, email, password]), _) => {
            identity::sign_in(&service, org, email, password, from, body.params()).await?
        }
        (None, Some(Auth(caller))) => identity::token_for_key(&service, &caller, body.params()).await?,
        (None, None) => {
            return Err(Code::Unauthenticated.because("send an API key, or `org_id`, `email` and `password`").into());
        }
    };
    Ok(JsonReply::no_store(token.into()))
}

async fn console_link(
    service: Service,
    gate: web::Data<Gate>,
    caller: Option<Auth>,
    request: HttpRequest,
) -> ApiResult<JsonReply<ConsoleLink>> {
    let mut visitor = identity::ConsoleVisitor { caller: caller.map(|Auth(caller)| caller), operator_mark: None };
    if visitor.caller.is_none() {
        gate.must_be_admin(&request)?;
        visitor.operator_mark = Some(gate.operator_mark());
        // The gate does not check an agent's key that comes with the admin key.
        if let Some(key) = header(&request, wire::AGENT_KEY_HEADER) {
            visitor.caller = Some(identity::authenticate(&service, key).await?);
        }
    }
    let code = identity::open_console(&service, &visitor, true).await?;
    Ok(JsonReply::no_store(ConsoleLink { code }))
}

async fn join_org(service: Service, Body(body): Body<JoinRequest>) -> ApiResult<JsonReply<Token>> {
    Ok(JsonReply::no_store(identity::join(&service, &body.invitation, body.name, &body.password).await?.into()))
}

async fn change_password(
    service: Service,
    Auth(caller): Auth,
    ClientAddress(from): ClientAddress,
    Body(body): Body<PasswordRequest>,
) -> ApiResult<NoContent> {
    identity::change_password(&service, &caller, &body.password, &body.new_password, from).await?;
    Ok(Empty)
}

async fn sign_out(service: Service, Auth(caller): Auth) -> ApiResult<NoContent> {
    if !caller.key.is_login {
        return Err(Code::BrokenRule.because("this is no login; to end a key and its tokens, revoke the key").into());
    }
    identity::revoke_key(&service, &caller, caller.key.id).await?;
    Ok(Empty)
}

async fn jwks(service: Service) -> ApiResult<Json<Jwks>> {
    Ok(Json(Jwks::new(identity::token_keys(&service).await?.into_iter().map(|key| (key.key_id, key.public_key)))))
}

async fn create_key(service: Service, Auth(caller): Auth, Body(body): Body<KeyRequest>) -> ApiResult<Created<NewKey>> {
    Ok(Created::new(NewKey::from(identity::create_key(&service, &caller, body.parse()?).await?)))
}

async fn issue_key(
    service: Service,
    Auth(caller): Auth,
    Id(id): Id<AgentId>,
    Body(body): Body<IssueKeyRequest>,
) -> ApiResult<Created<NewKey>> {
    Ok(Created::new(NewKey::from(identity::issue_key(&service, &caller, id, body.scopes).await?)))
}

async fn list_keys(service: Service, Auth(caller): Auth, Params(params): Params<KeyParams>) -> ApiResult<List<Key>> {
    let agent = params.agent_id.map(|id| id.parse()).transpose()?;
    Ok(List::new(identity::list_keys(&service, &caller, agent).await?.into_iter().map(Into::into)))
}

async fn rotate_key(
    service: Service,
    Auth(caller): Auth,
    Id(id): Id<KeyId>,
    Body(body): Body<RotationRequest>,
) -> ApiResult<Created<NewKey>> {
    let new = crate::local::owner::rotate_key(&service, &caller, id, body.overlap_seconds, body.expiry()?).await?;
    Ok(Created::new(NewKey::from(new)))
}

async fn revoke_key(service: Service, Auth(caller): Auth, Id(id): Id<KeyId>) -> ApiResult<NoContent> {
    identity::revoke_key(&service, &caller, id).await?;
    Ok(Empty)
}

async fn list_people(
    service: Service,
    Auth(caller): Auth,
    Params(page): Params<PageParams>,
) -> ApiResult<List<Person>> {
    Ok(List::page(identity::list_people(&service, &caller, &page.or_limit(1_000)?).await?, Person::from))
}

async fn set_role(
    service: Service,
    Auth(caller): Auth,
    Id(id): Id<AgentId>,
    Body(body): Body<RoleRequest>,
) -> ApiResult<Json<Person>> {
    Ok(Json(identity::set_role(&service, &caller, id, body.role).await?.into()))
}

async fn invite(
    service: Service,
    Auth(caller): Auth,
    Body(body): Body<InvitationRequest>,
) -> ApiResult<Created<Invited>> {
    Ok(Created::new(Invited::from(identity::invite(&service, &caller, body.into()).await?)))
}

async fn list_invitations(service: Service, Auth(caller): Auth) -> ApiResult<List<Invitation>> {
    Ok(List::new(identity::list_invitations(&service, &caller).await?.into_iter().map(Into::into)))
}

async fn withdraw_invitation(service: Service, Auth(caller): Auth, Id(id): Id<InvitationId>) -> ApiResult<NoContent> {
    identity::withdraw_invitation(&service, &caller, id).await?;
    Ok(Empty)
}

async fn rotate_signing_keys(
    service: Service,
    _: Admin,
    Body(body): Body<SigningRotationRequest>,
) -> ApiResult<NoContent> {
    identity::rotate_signing_keys(&service, body.end_tokens.unwrap_or(false)).await?;
    Ok(Empty)
}
