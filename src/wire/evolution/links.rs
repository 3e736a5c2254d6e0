//! Links between items, and the evidence chains that they form.

use cg_domain::{
    core::ids::{AgentId, LinkId, MemoryId},
    evolution::{
        evidence::EvidenceChain,
        link::{self, Relation},
    },
    memories::{attributes::Stage, item::ItemId},
    text,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::wire::{Time, rounded};

const PREVIEW_CHARS_MAX: usize = 200;

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema, JsonSchema)]
pub struct LinkRequest {
    /// The dependent item, which must be the caller's own.
    #[serde(alias = "from_id", alias = "source_id")]
    #[schemars(description = "A memory's or a claim's id.")]
    pub from: String,
    // The other relations are mainly for compact and dream, so a model is not offered them.
    #[schemars(with = "String", description = "What is derived is withdrawn with its source.")]
    #[schemars(extend("enum" = ["derived_from", "supported_by", "refuted_by", "related_to", "requires"]))]
    pub relation: Relation,
    /// Its evidence.
    #[serde(alias = "to_id", alias = "target_id")]
    #[schemars(description = "A memory's or a claim's id.")]
    pub to: String,
    /// 0 to 1; the default is 1.
    pub strength: Option<f64>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Link {
    pub link_id: LinkId,
    pub from: ItemId,
    pub relation: Relation,
    pub to: ItemId,
    pub strength: f64,
    pub created_by: Option<AgentId>,
    pub created_at: Time,
}

impl From<link::Link> for Link {
    fn from(link::Link { id, from, relation, to, strength, created_by, created_at }: link::Link) -> Self {
        Self { link_id: id, from: from.id(), relation, to: to.id(), strength, created_by, created_at: Time(created_at) }
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct EvidenceNode {
    pub item_id: ItemId,
    pub memory_id: MemoryId,
    pub stage: Stage,
    pub depth: usize,
    pub intrinsic_confidence: f64,
    pub effective_confidence: f64,
    /// The opening of its text.
    pub preview: String,
    pub source_agent_name: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct EvidenceEdge {
    /// Null for a claim's tie to its memory.
    pub link_id: Option<LinkId>,
    /// The dependent item.
    pub source_id: ItemId,
    pub target_id: ItemId,
    /// A link's relation, or `extracted_from`.
    pub relation: String,
    pub strength: f64,
    /// Negative for a refutation, and 0 where the same author gives a larger one.
    pub contribution: f64,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Evidence {
    /// Nearest first, from the item that was asked about.
    pub nodes: Vec<EvidenceNode>,
    pub edges: Vec<EvidenceEdge>,
    pub overall_confidence: f64,
    pub critical_path: Vec<ItemId>,
    /// The edges that refute.
    pub conflicts: Vec<EvidenceEdge>,
    /// The items at which the chain ends.
    pub total_sources: usize,
    pub needs_reverification: bool,
    pub truncated: bool,
}

impl From<EvidenceChain> for Evidence {
    fn from(chain: EvidenceChain) -> Self {
        let mut nodes = Vec::new();
        let mut edges = Vec::new();
        for (node, weighed) in &chain.nodes {
            let item = &node.item;
            nodes.push(EvidenceNode {
                item_id: item.id(),
                memory_id: item.memory.id,
                stage: item.stage(),
                depth: node.depth,
                intrinsic_confidence: rounded(item.confidence()),
                effective_confidence: rounded(weighed.effective),
                preview: text::shorten(
                    &text::one_line(text::first_chars(&item.text(), 2 * PREVIEW_CHARS_MAX)),
                    PREVIEW_CHARS_MAX,
                ),
                source_agent_name: item.memory.author_name.clone(),
            });
            edges.extend(node.links.iter().zip(&weighed.contributions).map(|(link, share)| EvidenceEdge {
                link_id: (!link.is_to_own_memory()).then_some(link.id),
                source_id: link.from.id(),
                target_id: link.to.id(),
                relation: if link.is_to_own_memory() { "extracted_from" } else { link.relation.as_str() }.into(),
                strength: link.strength,
                contribution: rounded(*share),
            }));
        }
        Self {
            overall_confidence: rounded(chain.confidence()),
            conflicts: edges.iter().filter(|it| it.relation == Relation::RefutedBy.as_str()).cloned().collect(),
            total_sources: chain.nodes.iter().filter(|(node, _)| node.links.is_empty()).count(),
            needs_reverification: chain.needs_reverification(),
            critical_path: chain.critical_path,
            truncated: chain.truncated,
            nodes,
            edges,
        }
    }
}
