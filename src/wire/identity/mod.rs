//! Agents, keys, people and tokens.

mod agents;
mod keys;
mod onchain;
mod people;
mod tokens;

use cg_domain::core::ids::{AgentId, InvitationId, KeyId};

pub use self::{agents::*, keys::*, onchain::*, people::*, tokens::*};
use super::{
    Admission::Unmetered,
    Authentication::{AdminKey, Anonymous, OptionalKey},
    Endpoint, PageParams,
};

pub const REGISTER_AGENT: Endpoint<(), (), RegisterRequest, Registered> =
    Endpoint::post("/v1/agents/register").auth(OptionalKey);
pub const LIST_AGENTS: Endpoint<(), PageParams, (), Vec<Agent>> = Endpoint::get("/v1/agents");
pub const GET_OWN_AGENT: Endpoint<(), (), (), Me> = Endpoint::get("/v1/agents/me").for_users();
pub const UPDATE_AGENT_DEFAULTS: Endpoint<AgentId, (), DefaultsRequest, Agent> =
    Endpoint::patch("/v1/agents/{id}/defaults");
pub const SUSPEND_AGENT: Endpoint<AgentId, (), SuspensionRequest, Agent> = Endpoint::post("/v1/agents/{id}/suspend");
pub const REACTIVATE_AGENT: Endpoint<AgentId, (), (), Agent> = Endpoint::post("/v1/agents/{id}/reactivate");
pub const DELETE_AGENT: Endpoint<AgentId, (), (), Agent> = Endpoint::delete("/v1/agents/{id}");
pub const ERASE_AGENT: Endpoint<AgentId, (), (), ()> = Endpoint::post("/v1/agents/{id}/erase");

pub const CREATE_TOKEN: Endpoint<(), (), TokenRequest, Token> =
    Endpoint::post("/v1/auth/token").auth(OptionalKey).for_users();
pub const CREATE_CONSOLE_LINK: Endpoint<(), (), (), ConsoleLink> = Endpoint::post("/v1/console/link").auth(OptionalKey);
pub const JOIN_ORG: Endpoint<(), (), JoinRequest, Token> = Endpoint::post("/v1/auth/join").auth(Anonymous);
pub const CHANGE_PASSWORD: Endpoint<(), (), PasswordRequest, ()> = Endpoint::post("/v1/auth/password");
pub const SIGN_OUT: Endpoint<(), (), (), ()> = Endpoint::post("/v1/auth/logout");
pub const GET_JWKS: Endpoint<(), (), (), Jwks> =
    Endpoint::get("/.well-known/jwks.json").auth(Anonymous).admission(Unmetered);
pub const CREATE_KEY: Endpoint<(), (), KeyRequest, NewKey> = Endpoint::post("/v1/keys").for_users();
pub const ISSUE_KEY: Endpoint<AgentId, (), IssueKeyRequest, NewKey> = Endpoint::post("/v1/agents/{id}/keys");
pub const LIST_KEYS: Endpoint<(), KeyParams, (), Vec<Key>> = Endpoint::get("/v1/keys");
pub const ROTATE_KEY: Endpoint<KeyId, (), RotationRequest, NewKey> = Endpoint::post("/v1/keys/{id}/rotate");
pub const REVOKE_KEY: Endpoint<KeyId, (), (), ()> = Endpoint::delete("/v1/keys/{id}");
pub const LIST_PEOPLE: Endpoint<(), PageParams, (), Vec<Person>> = Endpoint::get("/v1/people");
pub const SET_ROLE: Endpoint<AgentId, (), RoleRequest, Person> = Endpoint::patch("/v1/people/{id}");
pub const CREATE_INVITATION: Endpoint<(), (), InvitationRequest, Invited> = Endpoint::post("/v1/invitations");
pub const LIST_INVITATIONS: Endpoint<(), (), (), Vec<Invitation>> = Endpoint::get("/v1/invitations");
pub const WITHDRAW_INVITATION: Endpoint<InvitationId, (), (), ()> = Endpoint::delete("/v1/invitations/{id}");

pub const CREATE_IDENTITY_CHALLENGE: Endpoint<(), (), ChallengeRequest, IdentityChallenge> =
    Endpoint::post("/v1/identity/challenge");
pub const PROVE_IDENTITY: Endpoint<(), (), ProofRequest, IdentityProof> = Endpoint::post("/v1/identity/proof");

pub const ROTATE_SIGNING_KEYS: Endpoint<(), (), SigningRotationRequest, ()> =
    Endpoint::post("/v1/admin/signing-keys/rotate").auth(AdminKey);
