//! The names of an org's agents and people, which pages show in place of ids.

use std::collections::HashMap;

use cg_domain::{
    Result,
    core::ids::AgentId,
    identity::agent::{Agent, AgentStatus},
};
use cg_service::identity;

use super::{PageContext, display::Words};

const NAMES_MAX: usize = 1_000;

#[derive(Default)]
pub struct Names {
    members: Vec<Agent>,
    by_id: HashMap<String, String>,
}

impl Names {
    pub async fn load(ctx: &PageContext) -> Result<Self> {
        let members = identity::list_members(&ctx.service, ctx.caller()?, NAMES_MAX).await?;
        let mut uses = HashMap::<_, usize>::new();
        members.iter().for_each(|member| *uses.entry(member.name.as_str()).or_default() += 1);
        let named = |Agent { id, name, .. }: &Agent| match uses.get(name.as_str()) {
            Some(1) => (id.to_string(), name.clone()),
            _ => (id.to_string(), format!("{name} ({})", id.short_id())),
        };
        let by_id = members.iter().map(named).collect();
        Ok(Self { members, by_id })
    }

    /// Text that is no member's id is returned as it is.
    pub fn of(&self, id: impl ToString) -> String {
        match id.to_string() {
            id if id.is_empty() => "Another org".into(),
            id if id == AgentId(uuid::Uuid::nil()).to_string() => "The operator".into(),
            id => self.by_id.get(&id).cloned().unwrap_or(id),
        }
    }

    pub fn member(&self, id: AgentId) -> Option<&Agent> {
        self.members.iter().find(|member| member.id == id)
    }

    /// The id and name of every member, in order of name.
    pub fn everyone(&self) -> Vec<(String, String)> {
        self.choices(|_| true)
    }

    /// Like `everyone`, without the visitor and those who were removed.
    pub fn teammates(&self, ctx: &PageContext) -> Vec<(String, String)> {
        self.choices(|member| member.status != AgentStatus::Deleted && !ctx.is_me(&member.id))
    }

    fn choices(&self, keep: impl Fn(&Agent) -> bool) -> Vec<(String, String)> {
        let kept = self.members.iter().filter(|member| keep(member));
        let mut choices = Vec::from_iter(kept.map(|member| (member.id.to_string(), self.of(member.id))));
        choices.sort_by_cached_key(|(_, name)| name.to_lowercase());
        choices
    }
}
