//! The filters of the Knowledge page, and the memories that match them.

use std::{collections::HashSet, sync::Arc};

use cg_domain::{
    access::scope::{Scope, ScopeFilter},
    core::{ids::AgentId, limits::RECALL_HITS_MAX},
    identity::caller::{Caller, ReadOptions},
    memories::{
        VisibleMemory,
        filters::{BrowseFilter, OriginFilter},
    },
    recall::{Reason, filter::RecallFilter, hits::Hit},
};
use cg_service::{
    Service,
    memories::{self, MemoriesQuery},
    recall::{self, RecallQuery},
};

use crate::server::console::pages::prelude::*;

/// The values of `from`, with their labels.
pub const SHELVES: [(&str, &str); 8] = [
    ("", "All in recall"),
    ("mine", "Mine"),
    ("org", "My org"),
    ("shared", "Shared with me"),
    ("federated", "Federated"),
    ("locked", "Locked"),
    ("archived", "Archived"),
    ("expired", "Expired"),
];
/// The filters that are folded away until one is used.
pub const MORE_FILTERS: [&str; 7] = ["scope", "unscoped", "source", "author", "user", "since", "until"];

pub struct Filter {
    pub caller: Caller,
    pub search: Option<String>,
    shelf: Option<BrowseFilter>,
    author: Option<AgentId>,
    origin: OriginFilter,
    read_options: ReadOptions,
}

impl Filter {
    pub fn parse(ctx: &PageContext) -> Result<Self> {
        let caller = ctx.caller_for_user()?;
        let query = &ctx.query;
        let from = query.get("from");
        let shelf = match from {
            "mine" => Some(BrowseFilter::By(caller.agent.id)),
            "shared" => Some(BrowseFilter::SharedWithMe),
            "federated" => Some(BrowseFilter::Federated),
            "locked" => Some(BrowseFilter::Locked),
            "archived" => Some(BrowseFilter::Withdrawn),
            "expired" => Some(BrowseFilter::Expired),
            _ => None,
        };
        let scopes = match query.given("unscoped") {
            Some(_) => ScopeFilter::only_unscoped(),
            None => ScopeFilter { under: Scope::parse_filter(query.get("scope"))?, include_unscoped: false },
        };
        let other_orgs = (!from.is_empty()).then_some(["shared", "federated", "locked"].contains(&from));
        Ok(Self {
            caller,
            search: query.given("q").map(Into::into),
            shelf,
            author: query.given("author").map(str::parse).transpose()?,
            origin: OriginFilter::parse(
                query.given("source").map(Into::into),
                query.given("since"),
                query.given("until"),
            )?,
            read_options: ReadOptions { scopes, other_orgs },
        })
    }

    /// Whether the address narrows the list at all.
    pub fn is_given(ctx: &PageContext) -> bool {
        MORE_FILTERS.iter().chain(&["q", "from"]).any(|name| ctx.query.given(name).is_some())
    }

    /// A page to narrow with `admits`, which applies the filters that the query could not.
    pub async fn page(&self, service: &Service, page: PageRequest) -> Result<Page<Arc<VisibleMemory>>> {
        let Self { caller, origin, read_options, .. } = self;
        if let Some(filter) = self.shelf.or(self.author.map(BrowseFilter::By)) {
            return memories::list_by_filter(service, caller, filter, origin, read_options, &page).await;
        }
        let query = MemoriesQuery {
            read_options: read_options.clone(),
            include_inactive: false,
            only_users: caller.users.id().is_some(),
            origin: origin.clone(),
            page,
        };
        memories::list(service, caller, query).await
    }

    pub fn admits(&self, memory: &VisibleMemory) -> bool {
        let owner = &memory.access_attrs.owner;
        self.shelf.is_none_or(|shelf| shelf.holds(memory, self.caller.agent.id))
            && self.author.is_none_or(|author| owner.agent == author)
            && owner.users == self.caller.users
    }

    /// The best hit of each memory among recall's best hundred.
    pub async fn hits(&self, service: &Service, text: &str) -> Result<Vec<Hit>> {
        let author = match self.shelf {
            Some(BrowseFilter::By(author)) => Some(author),
            _ => self.author,
        };
        let filter = RecallFilter::parse(None, self.origin.clone(), author.map(Into::into), Default::default())?;
        let query = RecallQuery { filter, ..RecallQuery::new(text.into(), RECALL_HITS_MAX, self.read_options.clone()) };
        let recalled = recall::explain(service, &self.caller, &query).await?;
        let is_inactive = matches!(self.shelf, Some(BrowseFilter::Withdrawn | BrowseFilter::Expired));
        let wanted = if is_inactive { Reason::MemoryInactive } else { Reason::PaymentRequired };
        let withheld = recalled.left_out.into_iter().filter(|(_, reason)| *reason == wanted).map(|(hit, _)| hit);
        let mut seen = HashSet::new();
        let hits = recalled.hits.into_iter().chain(withheld);
        Ok(hits.filter(|hit| self.admits(&hit.claim.memory) && seen.insert(hit.claim.memory.id)).collect())
    }
}
