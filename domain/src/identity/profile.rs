//! Agent profiles, their visibility, and agent discovery.

use std::cmp::Reverse;

use super::agent::{Agent, AgentStatus};
use crate::{
    Code, Result,
    access::policy::{Policy, PolicyChange, Visibility},
    core::{
        json::StringMap,
        limits::{self, PROFILE_LINKS_MAX, PROFILE_SUMMARY_CHARS_MAX},
        principal::Principal,
    },
    named_enum,
    text::secrets::{self, Masker},
};

#[derive(Debug, Clone)]
pub struct Profile {
    /// The price is unused. Unlike a shared memory, a shared profile is also visible to its own org.
    pub audience: Policy,
    pub summary: String,
    pub links: StringMap,
}

impl Default for Profile {
    fn default() -> Self {
        Self {
            audience: Policy { visibility: Visibility::Org, ..Policy::default() },
            summary: String::new(),
            links: StringMap::new(),
        }
    }
}

/// A partial update: fields that are `None` keep their value.
#[derive(Debug, Clone, Default)]
pub struct ProfileChange {
    pub audience: PolicyChange,
    pub summary: Option<String>,
    pub links: Option<StringMap>,
}

impl Profile {
    pub fn changed(&self, change: &ProfileChange) -> Result<Self> {
        let summary = change.summary.as_deref().map_or(self.summary.as_str(), str::trim);
        limits::at_most_chars("profile_summary", summary, PROFILE_SUMMARY_CHARS_MAX)?;
        let mut links = change.links.clone().unwrap_or_else(|| self.links.clone());
        limits::at_most_items("profile_links", links.len(), PROFILE_LINKS_MAX)?;
        for (label, url) in &links {
            limits::name("profile_links", label)?;
            limits::at_most_chars("profile_links", url, PROFILE_SUMMARY_CHARS_MAX)?;
            let is_web = url.split_once("://").is_some_and(|(scheme, rest)| {
                ["http", "https"].contains(&scheme.to_lowercase().as_str()) && !rest.is_empty()
            });
            if !is_web || url.contains(|c: char| c.is_whitespace() || c.is_control()) {
                return Err(Code::BrokenRule.at("profile_links", "must be http or https addresses"));
            }
        }
        Masker::default().mask_map(&mut links);
        Ok(Self {
            audience: self.audience.changed(&change.audience, "profile_")?,
            summary: secrets::masked(summary),
            links,
        })
    }
}

impl Agent {
    /// The same rule covers the agent's reputation and activity.
    pub fn shows_profile_to(&self, reader: &Principal) -> bool {
        let Policy { visibility, access_list, .. } = &self.profile.audience;
        match visibility {
            Visibility::Private => self.id == reader.agent,
            Visibility::Org => self.org == reader.org,
            Visibility::Shared => {
                self.org == reader.org || access_list.iter().any(|grantee| reader.is_named_by(grantee))
            }
            Visibility::Published => true,
        }
    }

    /// The agent as listed within its org. If the reader may not see its profile, the profile and scores are blank.
    pub fn as_listed_for(self, reader: &Principal) -> Self {
        if self.shows_profile_to(reader) {
            return self;
        }
        let profile = Profile { audience: self.profile.audience, ..Profile::default() };
        Self { profile, reputation: Default::default(), followers: 0, ..self }
    }
}

named_enum! {
    AgentOrder {
        Reputation = "reputation",
        Followers = "followers",
        CreatedAt = "created_at",
        Name = "name",
    }
}

#[derive(Debug, Clone)]
pub struct DiscoveryFilter {
    pub text: String,
    pub status: Option<AgentStatus>,
    pub org: Option<String>,
    pub visibility: Option<Visibility>,
    pub min_reputation: f64,
    pub order: AgentOrder,
}

impl DiscoveryFilter {
    pub fn select(&self, mut agents: Vec<Agent>, reader: &Principal) -> Vec<Agent> {
        let wanted = self.text.trim().to_lowercase();
        agents.retain(|agent| {
            let mut texts = [&agent.name, agent.org.as_str(), &agent.profile.summary]
                .into_iter()
                .chain(agent.capabilities.iter().map(String::as_str));
            agent.shows_profile_to(reader)
                && agent.status != AgentStatus::Deleted
                && self.status.is_none_or(|status| status == agent.status)
                && self.org.as_ref().is_none_or(|org| org == agent.org.as_str())
                && self.visibility.is_none_or(|visibility| visibility == agent.profile.audience.visibility)
                && agent.reputation.score() >= self.min_reputation
                && texts.any(|text| text.to_lowercase().contains(&wanted))
        });
        agents.sort_by_key(|agent| agent.id);
        match self.order {
            AgentOrder::Reputation => agents.sort_by(|a, b| b.reputation.score().total_cmp(&a.reputation.score())),
            AgentOrder::Followers => agents.sort_by_key(|agent| Reverse(agent.followers)),
            AgentOrder::CreatedAt => agents.sort_by_key(|agent| Reverse(agent.created_at)),
            AgentOrder::Name => agents.sort_by_cached_key(|agent| agent.name.to_lowercase()),
        }
        agents
    }
}
