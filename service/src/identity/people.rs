//! Inviting people, their joining, and their roles.

use cg_actors::{
    clock,
    tenant::{UnitOfWork, Write},
};
use cg_domain::{
    Code, Error, Result,
    core::{
        ids::{AgentId, InvitationId, OrgId},
        limits::{self, INVITATION_DAYS_MAX, OPEN_INVITATIONS_MAX},
        paging::{Page, PageRequest},
        principal::Principal,
        sha256,
    },
    identity::{
        agent::{Agent, AgentStatus, Registration, Sponsor},
        caller::Caller,
        keys::{self, INVITATION_PREFIX, KeyDigest, KeyScope},
        people::{self, Invitation, Password, Person, Role},
    },
    orgs::{StorageUsage, audit::AuditEntry},
};
use cg_sql::{
    db::logs::{Change, ChangeKind},
    identity::{agents, people::Account},
};
use chrono::TimeDelta;

use super::{
    lifecycle::must_leave_an_owner,
    sign_in::{NewTokenParams, Token, log_in},
};
use crate::Service;

const INVITATION_DAYS: usize = 7;

#[derive(Debug, Clone)]
pub struct Invitee {
    pub email: String,
    pub role: Role,
    pub days: Option<i64>,
}

#[derive(Debug)]
pub struct Invited {
    pub invitation: Invitation,
    /// Shown once. Only its digest is stored.
    pub code: String,
    /// The address is a member's, who chooses a new password with the code.
    pub is_reset: bool,
}

pub async fn list_people(service: &Service, caller: &Caller, page: &PageRequest) -> Result<Page<Person>> {
    caller.must_have(KeyScope::Read)?;
    cg_sql::identity::people::list(&service.db.tenant(&caller.org.id).await?, &caller.org.id, page).await
}

pub async fn invite(service: &Service, caller: &Caller, invitee: Invitee) -> Result<Invited> {
    caller.must_be_able_to_give(invitee.role)?;
    invite_to(service, &caller.org.id, Some(caller), invitee).await
}

/// Only the operator may invite an existing member, which lets the member choose a new password. Anyone else could use
/// that to read the member's private memories.
pub async fn invite_as_operator(service: &Service, org: &OrgId, invitee: Invitee) -> Result<Invited> {
    invite_to(service, org, None, invitee).await
}

pub async fn list_invitations(service: &Service, caller: &Caller) -> Result<Vec<Invitation>> {
    caller.must_have(KeyScope::Manage)?;
    cg_sql::identity::people::invitations(&service.db.tenant(&caller.org.id).await?, &caller.org.id, clock::now()).await
}

pub async fn withdraw_invitation(service: &Service, caller: &Caller, id: InvitationId) -> Result<()> {
    let invitation = list_invitations(service, caller).await?.into_iter().find(|it| it.id == id);
    caller.must_outrank(Some(invitation.ok_or_else(InvitationId::not_found)?.role))?;
    service.tenants.write(&caller.org.id, WithdrawInvitation { caller: caller.principal(), id }).await
}

/// Uses up the invitation, and signs its person in. With no `name`, the start of the address is taken.
pub async fn join(service: &Service, code: &str, name: Option<String>, password: &str) -> Result<Token> {
    let digest = sha256::digest(cg_domain::text::trim(code));
    let invitation =
        cg_sql::identity::people::invitation_by_digest(&service.db.system().await?, &digest, clock::now()).await?;
    let Invitation { org, email, role, .. } = invitation.ok_or_else(no_invitation)?;
    let name = name.unwrap_or_else(|| email.chars().take_while(|c| *c != '@').take(limits::NAME_CHARS_MAX).collect());
    let agent =
        Agent::new(Registration { name, org: org.to_string(), ..Default::default() }, clock::new_id(), clock::now())?;
    let password_hash = service.identity.passwords.hash(Password::chosen("password", password)?).await?;
    let write = AcceptInvitation { digest, agent: Agent { role: Some(role), ..agent }, password_hash };
    let account = service.tenants.write(&org, write).await?;
    log_in(service, &org, account, NewTokenParams::default()).await
}

pub async fn set_role(service: &Service, caller: &Caller, id: AgentId, role: Role) -> Result<Person> {
    caller.must_be_able_to_give(role)?;
    service.tenants.write(&caller.org.id, SetRole { caller: caller.clone(), id, role }).await
}

fn no_invitation() -> Error {
    Code::Unauthenticated.because("this invitation is unknown, used or expired; ask for another")
}

async fn invite_to(service: &Service, org: &OrgId, inviter: Option<&Caller>, invitee: Invitee) -> Result<Invited> {
    let days = limits::count("expires_in_days", invitee.days, INVITATION_DAYS, INVITATION_DAYS_MAX)?;
    let code = keys::secret(INVITATION_PREFIX, clock::random_bytes());
    let now = clock::now();
    let invitation = Invitation {
        id: clock::new_id(),
        org: org.clone(),
        email: people::email(&invitee.email)?,
        role: invitee.role,
        invited_by: inviter.map(|caller| caller.agent.id),
        expires_at: now + TimeDelta::days(days as i64),
        created_at: now,
    };
    let may_replace_owners = inviter.is_none_or(Caller::is_owner);
    let write = CreateInvitation { invitation, digest: sha256::digest(&code), may_replace_owners };
    let (invitation, is_reset) = service.tenants.write(org, write).await?;
    Ok(Invited { invitation, code, is_reset })
}

struct CreateInvitation {
    invitation: Invitation,
    digest: KeyDigest,
    may_replace_owners: bool,
}

impl Write for CreateInvitation {
    /// With whether the address is a member's already.
    type Output = (Invitation, bool);

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<Self::Output> {
        let mut invitation = self.invitation.clone();
        let org = unit.org()?.id.clone();
        let member = cg_sql::identity::people::by_email(&unit.tx, &org, &invitation.email).await?;
        match &member {
            Some(_) if invitation.invited_by.is_some() => {
                return Err(Code::BrokenRule.at("email", "belongs to the org already"));
            }
            // A new password changes no role.
            Some(account) => {
                invitation.role = agents::get(&unit.tx, &org, account.agent).await?.role.unwrap_or(invitation.role)
            }
            None => {}
        }
        let open = cg_sql::identity::people::invitations(&unit.tx, &org, unit.now).await?;
        if !self.may_replace_owners && open.iter().any(|it| it.email == invitation.email && it.role == Role::Owner) {
            return Err(Code::Forbidden.at("email", "is invited as an owner, and only an owner may replace that"));
        }
        if open.len() >= OPEN_INVITATIONS_MAX {
            return Err(Code::BrokenRule.because(format!("an org may have {OPEN_INVITATIONS_MAX} open invitations")));
        }
        cg_sql::identity::people::invite(&unit.tx, &invitation, &self.digest).await?;
        let inviter =
            invitation.invited_by.map_or_else(|| Principal::operator(&org), |agent| Principal::new(org.clone(), agent));
        unit.audit(
            unit.entry("invite_person", &inviter).with("invitation_id", invitation.id).with("role", invitation.role),
        );
        Ok((invitation, member.is_some()))
    }
}

struct WithdrawInvitation {
    caller: Principal,
    id: InvitationId,
}

impl Write for WithdrawInvitation {
    type Output = ();

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<()> {
        cg_sql::identity::people::withdraw(&unit.tx, self.id).await?;
        unit.audit(unit.entry("withdraw_invitation", &self.caller).with("invitation_id", self.id));
        Ok(())
    }
}

struct AcceptInvitation {
    digest: KeyDigest,
    /// The agent to create, unless the person is a member already.
    agent: Agent,
    password_hash: String,
}

impl Write for AcceptInvitation {
    type Output = Account;

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<Account> {
        let invitation = cg_sql::identity::people::invitation_by_digest(&unit.tx, &self.digest, unit.now)
            .await?
            .ok_or_else(no_invitation)?;
        let existing = cg_sql::identity::people::by_email(&unit.tx, &invitation.org, &invitation.email).await?;
        let (agent, action) = match existing {
            Some(_) if invitation.invited_by.is_some() => return Err(no_invitation()),
            Some(account) => {
                cg_sql::identity::keys::end_logins(&unit.tx, account.agent, None).await?;
                (account.agent, "reset_password")
            }
            None => {
                unit.reserve(StorageUsage::AGENT).await?;
                agents::insert(&unit.tx, &self.agent, &Sponsor::Invitation(invitation.invited_by)).await?;
                unit.log([Change::of_agent(ChangeKind::Registered, self.agent.id)]);
                (self.agent.id, "join_org")
            }
        };
        let account = Account { agent, email: invitation.email, password_hash: self.password_hash.clone() };
        cg_sql::identity::people::save(&unit.tx, &account).await?;
        cg_sql::identity::people::withdraw(&unit.tx, invitation.id).await?;
        unit.audit(unit.entry(action, &Principal::new(invitation.org, agent)).with("invitation_id", invitation.id));
        Ok(account)
    }
}

struct SetRole {
    caller: Caller,
    id: AgentId,
    role: Role,
}

impl Write for SetRole {
    type Output = Person;

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<Person> {
        let before = agents::get(&unit.tx, unit.tx.org(), self.id).await?;
        if before.role.is_none() || before.status == AgentStatus::Deleted {
            return Err(Error::not_found("person"));
        }
        self.caller.must_outrank(before.role)?;
        if Some(self.role) < before.role {
            must_leave_an_owner(unit, &before).await?;
            cg_sql::identity::people::withdraw_all_by(&unit.tx, self.id).await?;
        }
        let agent = Agent { role: Some(self.role), updated_at: unit.now, ..before };
        agents::save(&unit.tx, &agent).await?;
        cg_sql::identity::console::set_login_scopes(&unit.tx, self.id, self.role.scopes()).await?;
        let entry = unit.entry("set_role", &self.caller.principal()).with("role", self.role);
        unit.audit(AuditEntry { target: Some(self.id), ..entry });
        let account = cg_sql::identity::people::of_agent(&unit.tx, &agent.org, self.id).await?;
        Ok(Person { agent, email: account.map(|it| it.email).unwrap_or_default() })
    }
}
