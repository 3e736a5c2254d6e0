//! Who calls: agents, people, API keys, tokens and console logins, and whom an access list names.

mod agents;
mod authenticate;
mod console;
mod console_forms;
mod grantees;
mod keys;
mod lifecycle;
mod lookups;
pub mod oauth;
mod passwords;
mod people;
mod revocations;
mod sign_in;
mod tokens;

use std::{sync::Arc, time::Duration};

use cg_domain::{Result, identity::caller::Caller};

use crate::{
    Service,
    scheduler::{self, Step},
};
use lookups::SharedLookups;
use passwords::Passwords;
use revocations::RevocationWatcher;

pub(crate) use agents::register_as;
pub use agents::{Registered, list_agents, list_members, own_agent, register_agent, set_defaults};
pub use authenticate::{authenticate, authenticate_at, new_key};
pub use console::{
    COOKIE_LIFE, ConsoleVisitor, close_console, console_visitor, cookie_name, follow_console_link, new_cookie,
    open_console, open_console_as_person,
};
pub use console_forms::FormSubmission;
pub(crate) use grantees::{grantee_directory_for, resolve_grantees};
pub use keys::{NewKey, create_key, issue_key, list_keys, revoke_key, rotate_key};
pub(crate) use keys::{add_key, check_may_publish};
pub use lifecycle::set_agent_status;
pub(crate) use lifecycle::suspend_idle;
pub use people::{
    Invited, Invitee, invite, invite_as_operator, join, list_invitations, list_people, set_role, withdraw_invitation,
};
pub(crate) use revocations::until_revoked;
pub use sign_in::{
    NewTokenParams, Token, change_password, checkpoint_keys, has_password, rotate_signing_keys, sign_in, token_for_key,
    token_keys,
};

/// Well within the second in which a revocation must reach a stream.
const REVOCATION_INTERVAL: Duration = Duration::from_millis(250);

pub(crate) struct State {
    passwords: Passwords,
    revocations: RevocationWatcher,
    lookups: SharedLookups<Result<Option<Caller>>>,
}

impl State {
    pub fn new() -> Self {
        Self {
            passwords: Passwords::new(),
            revocations: RevocationWatcher::default(),
            lookups: SharedLookups::default(),
        }
    }
}

pub(crate) fn start_workers(service: &Arc<Service>) {
    scheduler::repeat(service, "checking streams' keys", Arc::default(), REVOCATION_INTERVAL, async |service| {
        service.identity.revocations.check(&service.background_db).await.map(|()| Step::Done)
    });
}
