//! The one access rule. Every read applies it before anything is ranked, counted or limited.

pub mod closed;
pub mod policy;
pub mod scope;

use crate::{
    core::{ids::OrgId, principal::Principal, time::Timestamp, user::Users},
    named_enum,
};
use policy::{Policy, Visibility};
use scope::{Scope, ScopeFilter};

/// The fields of a memory that the access rule and the read filters use.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct AccessAttributes {
    pub owner: Principal,
    pub policy: Policy,
    pub scope: Scope,
    pub curation: CurationStatus,
    /// The orgs that have bought the memory, limited to those that the row policies show the reader. Empty if free.
    pub buyers: Vec<OrgId>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// The memory must leave no trace in any reply.
    Denied,
    /// Priced by another org and not bought: the caller sees that the memory exists, but none of its text.
    Locked,
    /// Hidden, archived or expired: left out of recall, but visible to those who may curate it.
    Inactive,
    Readable,
}

pub fn access(reader: &Principal, access_attrs: &AccessAttributes, expired: bool) -> Access {
    let AccessAttributes { owner, policy, .. } = access_attrs;
    let same_org = reader.org == owner.org;
    // A user's memory never leaves its org, whose ids for users mean nothing elsewhere.
    if !(reader.users.may_read(&owner.users) && (same_org || owner.users == Users::None)) {
        return Access::Denied;
    }
    let is_author = reader.is_same_agent(owner) && !(reader.is_end_user && owner.users == Users::None);
    let in_audience = is_author
        || match policy.visibility {
            Visibility::Private => false,
            Visibility::Org => same_org,
            Visibility::Shared => policy.access_list.iter().any(|grantee| reader.is_named_by(grantee)),
            Visibility::Published => true,
        };
    let active = access_attrs.curation == CurationStatus::Active && !expired;
    match (in_audience, same_org, active) {
        (false, ..) | (_, false, false) => Access::Denied,
        (_, true, false) => Access::Inactive,
        (_, false, true) if !policy.price.is_free() && !access_attrs.buyers.contains(&reader.org) => Access::Locked,
        _ => Access::Readable,
    }
}

/// Who is reading, at what time, and which scopes and orgs the request covers.
#[derive(Debug, Clone)]
pub struct ReadContext {
    pub reader: Principal,
    pub scopes: ScopeFilter,
    pub other_orgs: bool,
    pub now: Timestamp,
}

impl ReadContext {
    pub fn access(&self, access_attrs: &AccessAttributes, expired: bool) -> Access {
        let is_in_scope =
            self.scopes.admits(&access_attrs.scope) && (self.other_orgs || access_attrs.owner.org == self.reader.org);
        if is_in_scope && !self.is_agents_own_work(access_attrs) {
            access(&self.reader, access_attrs, expired)
        } else {
            Access::Denied
        }
    }

    /// An agent's private memories in a scope, such as its coding sessions, serve a user only if the request names it.
    fn is_agents_own_work(&self, AccessAttributes { owner, policy, scope, .. }: &AccessAttributes) -> bool {
        self.reader.users.id().is_some()
            && owner.users == Users::None
            && policy.visibility == Visibility::Private
            && self.scopes.under.as_str().is_empty()
            && !scope.as_str().is_empty()
    }
}

named_enum! {
    CurationStatus {
        Active = "active",
        Hidden = "hidden",
        Archived = "archived",
    }
}

#[cfg(test)]
mod tests {
    use uuid::Uuid;

    use super::{Access::*, policy::Price, *};
    use crate::core::{ids::AgentId, user::tests::user};

    fn agent(org: &str, number: u128) -> Principal {
        Principal::new(OrgId::stored(org), AgentId(Uuid::from_u128(number)))
    }

    /// Checks the access of the author, a teammate, and two agents of another org.
    fn check(visibility: Visibility, list: &[&str], price: i64, active: bool, expected: [Access; 4]) {
        let readers = [agent("acme", 1), agent("acme", 2), agent("rival", 3), agent("rival", 4)];
        let access_list = list.iter().map(ToString::to_string).collect();
        let mut access_attrs = AccessAttributes {
            owner: agent("acme", 1),
            policy: Policy { visibility, access_list, price: Price(price) },
            scope: Scope::default(),
            curation: CurationStatus::Active,
            buyers: vec![OrgId::stored("customer")],
        };
        assert_eq!(readers.each_ref().map(|reader| access(reader, &access_attrs, !active)), expected);
        access_attrs.curation = if active { CurationStatus::Active } else { CurationStatus::Hidden };
        assert_eq!(readers.each_ref().map(|reader| access(reader, &access_attrs, false)), expected);
    }

    #[test]
    fn access_follows_visibility_price_and_curation() {
        let other_org_agent = agent("rival", 3).agent.to_string();
        check(Visibility::Private, &[], 0, true, [Readable, Denied, Denied, Denied]);
        check(Visibility::Private, &[], 0, false, [Inactive, Denied, Denied, Denied]);
        check(Visibility::Org, &[], 5, true, [Readable, Readable, Denied, Denied]);
        check(Visibility::Shared, &[&other_org_agent], 0, true, [Readable, Denied, Readable, Denied]);
        check(Visibility::Shared, &["rival"], 5, true, [Readable, Denied, Locked, Locked]);
        check(Visibility::Published, &[], 0, true, [Readable; 4]);
        check(Visibility::Published, &[], 5, true, [Readable, Readable, Locked, Locked]);
        check(Visibility::Published, &[], 0, false, [Inactive, Inactive, Denied, Denied]);
    }

    fn access_to_bobs(visibility: Visibility, reader: Principal) -> Access {
        let access_attrs = AccessAttributes {
            owner: agent("acme", 1).acting_for(user("bob")),
            policy: Policy { visibility, ..Policy::default() },
            scope: Scope::default(),
            curation: CurationStatus::Active,
            buyers: Vec::new(),
        };
        access(&reader, &access_attrs, false)
    }

    #[test]
    fn even_its_author_reads_a_users_memory_only_for_that_user() {
        let readers = [user("bob"), Users::All, user("Bob"), Users::None];
        let accesses = readers.map(|users| access_to_bobs(Visibility::Private, agent("acme", 1).acting_for(users)));
        assert_eq!(accesses, [Readable, Readable, Denied, Denied]);
    }

    #[test]
    fn naming_the_user_does_not_open_a_teammates_private_memory() {
        assert_eq!(access_to_bobs(Visibility::Private, agent("acme", 2).acting_for(user("bob"))), Denied);
    }

    #[test]
    fn another_org_never_reads_a_users_memory() {
        for users in [user("bob"), Users::All] {
            assert_eq!(access_to_bobs(Visibility::Published, agent("rival", 3).acting_for(users)), Denied);
        }
    }
}
