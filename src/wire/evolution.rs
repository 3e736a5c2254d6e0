//! Tiers, feedback, links, evidence, scopes and the passes on the wire.

use std::collections::BTreeMap;

use cg_domain::{
    Result,
    access::scope::Scope,
    core::ids::{AgentId, LinkId, MemoryId},
    evolution::{
        evidence::EvidenceChain,
        link::{self, Relation},
    },
    memories::{
        attributes::Stage,
        item::{Item, ItemId},
        tiers::Detail,
        usage::ItemUsage,
    },
    text,
};
use cg_service::evolution::{EvolutionParams, ScopeCounts};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{Time, rounded};

const PREVIEW_CHARS_MAX: usize = 200;

#[derive(Debug, Deserialize, ToSchema)]
pub struct ExpandRequest {
    /// Up to 50 ids of memories or claims.
    #[serde(alias = "item_ids")]
    pub ids: Vec<String>,
}

/// One that is malformed names nothing.
pub fn item_ids(ids: &[String]) -> Vec<ItemId> {
    ids.iter().filter_map(|id| id.parse().ok()).collect()
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Expanded {
    pub item_id: ItemId,
    pub memory_id: MemoryId,
    pub stage: Stage,
    /// Priced, of another org, and not bought. It then has no text.
    pub locked: bool,
    /// The whole memory, also for a claim's id.
    pub content: String,
    pub r#abstract: String,
    pub source_uri: String,
    pub source_label: String,
    pub source_agent_name: String,
}

impl From<Item> for Expanded {
    fn from(item: Item) -> Self {
        let memory = &item.memory;
        Self {
            item_id: item.id(),
            memory_id: memory.id,
            stage: item.stage(),
            locked: memory.is_locked(),
            content: memory.content.clone(),
            r#abstract: memory.tier(Detail::Abstract),
            source_uri: memory.source_uri.clone(),
            source_label: memory.source_metadata.source_label.clone(),
            source_agent_name: memory.author_name.clone(),
        }
    }
}

#[derive(Debug, Deserialize, ToSchema)]
pub struct FeedbackRequest {
    /// A memory's or a claim's.
    pub item_id: String,
    /// -1 to 1. It replaces the caller's earlier score.
    pub score: f64,
    pub reason: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Boost {
    pub item_id: ItemId,
    /// 0.1 to 5, for the caller's org.
    pub boost: f64,
    pub uses: i32,
}

impl Boost {
    pub fn new(item_id: ItemId, usage: ItemUsage) -> Self {
        Self { item_id, boost: rounded(usage.boost), uses: usage.uses }
    }
}

#[derive(Debug, Deserialize, ToSchema)]
pub struct UsageReport {
    /// Up to 500.
    #[serde(default)]
    pub retrieved_ids: Vec<String>,
    #[serde(default)]
    pub used_ids: Vec<String>,
    /// A report that repeats one is ignored.
    pub request_id: String,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct UsageApplied {
    /// How many items it moved.
    pub updated: usize,
}

#[derive(Debug, Deserialize, ToSchema)]
pub struct LinkRequest {
    /// The dependent item, which must be the caller's own.
    #[serde(alias = "from_id", alias = "source_id")]
    pub from: String,
    pub relation: Relation,
    /// Its evidence.
    #[serde(alias = "to_id", alias = "target_id")]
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
                link_id: (!link.is_tie()).then_some(link.id),
                source_id: link.from.id(),
                target_id: link.to.id(),
                relation: if link.is_tie() { "extracted_from" } else { link.relation.as_str() }.into(),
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

#[derive(Debug, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct UnderParams {
    /// This scope and those under it.
    scope: Option<String>,
}

impl UnderParams {
    pub fn parse(&self) -> Result<Scope> {
        Scope::parse_filter(self.scope.as_deref().unwrap_or_default())
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct ScopeSummary {
    /// Empty for what has none.
    pub scope: String,
    /// The items in just this scope, by stage.
    pub stages: BTreeMap<Stage, i64>,
    pub last_write: Time,
}

impl From<ScopeCounts> for ScopeSummary {
    fn from(ScopeCounts { scope, stages, last_write }: ScopeCounts) -> Self {
        Self { scope: scope.as_str().into(), stages: stages.into(), last_write: Time(last_write) }
    }
}

#[derive(Debug, Deserialize, ToSchema)]
pub struct EvolutionRequest {
    /// This scope and those under it.
    scope: Option<String>,
    /// Give the same report, and write nothing.
    dry_run: Option<bool>,
    /// For dream: do not wait out the pause since the last one.
    force: Option<bool>,
}

impl EvolutionRequest {
    pub fn parse(self) -> Result<EvolutionParams> {
        let scope = Scope::parse_filter(&self.scope.unwrap_or_default())?;
        Ok(EvolutionParams { scope, dry_run: self.dry_run == Some(true), force: self.force == Some(true) })
    }
}
