//! `cg feedback`, `cg link` and `cg evidence`.

use std::collections::HashSet;

use anyhow::{Result, bail};
use cg_domain::{core::ids::LinkId, evolution::link::Relation, memories::item::ItemId};
use clap::Args;

use crate::{
    cli::{
        connection::connect,
        options::{finite, named},
        output::{Output, counted, facts, preview, say},
    },
    wire::{self, ADD_LINK, Boost, Evidence, FeedbackRequest, GET_EVIDENCE, GIVE_FEEDBACK, LinkRequest, REMOVE_LINK},
};

#[derive(Args)]
pub struct Feedback {
    /// A memory's or a claim's id
    id: ItemId,
    /// From -1, wrong or useless, to 1, just what was needed
    #[arg(allow_negative_numbers = true, value_parser = finite)]
    score: f64,
    #[arg(long)]
    reason: Option<String>,
}

impl Feedback {
    pub fn run(self, out: Output) -> Result<()> {
        let request = FeedbackRequest { item_id: self.id.to_string(), score: self.score, reason: self.reason };
        let reply = connect()?.call(GIVE_FEEDBACK).json(&request).send()?;
        out.show(&reply, |it: Boost| {
            say!("Its boost is {}, after {}.", it.boost, counted(it.uses as usize, "use", "uses"))
        })
    }
}

#[derive(Args)]
pub struct Link {
    /// A memory or claim of yours
    #[arg(required_unless_present = "remove")]
    from: Option<ItemId>,
    #[arg(required_unless_present = "remove", value_parser = named(Relation::ALL, Relation::as_str))]
    relation: Option<Relation>,
    /// Its evidence
    #[arg(required_unless_present = "remove")]
    to: Option<ItemId>,
    /// 0 to 1
    #[arg(long, default_value_t = 1.0, value_parser = finite)]
    strength: f64,
    /// Remove this link instead
    #[arg(long, value_name = "LINK", conflicts_with = "from")]
    remove: Option<LinkId>,
}

impl Link {
    pub fn run(self, out: Output) -> Result<()> {
        let client = connect()?;
        if let Some(id) = self.remove {
            return out.report(&client.call(REMOVE_LINK).id(id).send()?.json, || say!("Removed {id}."));
        }
        let (Some(from), Some(relation), Some(to)) = (self.from, self.relation, self.to) else {
            bail!("give FROM, RELATION and TO, or --remove")
        };
        let body = LinkRequest { from: from.to_string(), relation, to: to.to_string(), strength: Some(self.strength) };
        out.show(&client.call(ADD_LINK).json(&body).send()?, |link: wire::Link| say!("Linked {}", link.link_id))
    }
}

pub fn evidence(id: ItemId, out: Output) -> Result<()> {
    out.show(&connect()?.call(GET_EVIDENCE).id(id).send()?, |chain: Evidence| {
        describe_node(&chain, id, 0, "", &mut HashSet::new())?;
        let remarks = [
            (chain.needs_reverification, " It should be checked again."),
            (chain.truncated, " The chain goes on beyond this."),
        ];
        let remarks: String = remarks.into_iter().filter_map(|(applies, remark)| applies.then_some(remark)).collect();
        say!(
            "Confidence {:.2}, from {}.{remarks}",
            chain.overall_confidence,
            counted(chain.total_sources, "source", "sources")
        )
    })
}

fn describe_node(
    chain: &Evidence,
    id: ItemId,
    depth: usize,
    relation: &str,
    shown: &mut HashSet<ItemId>,
) -> Result<()> {
    let Some(node) = chain.nodes.iter().find(|it| it.item_id == id) else { return Ok(()) };
    let indent = "  ".repeat(depth);
    say!("{indent}{:.2}  {}", node.effective_confidence, preview(&node.preview))?;
    say!("{indent}      {}", facts(&[&relation.replace('_', " "), &node.stage, &node.source_agent_name, &id]))?;
    let is_new = shown.insert(id);
    let mut edges = chain.edges.iter().filter(|it| is_new && it.source_id == id);
    edges.try_for_each(|edge| describe_node(chain, edge.target_id, depth + 1, &edge.relation, shown))
}
