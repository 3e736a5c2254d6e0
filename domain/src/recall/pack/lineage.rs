//! Keeps a derived item and its sources from filling a pack with one fact.

use crate::{
    evolution::link::Link,
    memories::{attributes::DerivationRule, item::ItemRef},
    recall::hits::Hit,
};

/// Removes the sources of each derived hit, which takes the best rank among them, and returns the removed hits. A
/// derived hit that only quotes its sources is removed instead, if a source says more.
pub fn fold_lineage(hits: &mut Vec<Hit>, links: &[Link]) -> Vec<Hit> {
    let is_at =
        |hit: &Hit, end: ItemRef| hit.claim.memory.id == end.memory && end.claim.is_none_or(|id| id == hit.claim.id);
    let mut folded = Vec::new();
    let lineage = Vec::from_iter(links.iter().filter(|it| it.relation.is_lineage()));
    for derived in Vec::from_iter(hits.iter().filter(|hit| lineage.iter().any(|it| is_at(hit, it.from))).cloned()) {
        let sources: Vec<_> = lineage.iter().filter(|it| is_at(&derived, it.from)).map(|it| it.to).collect();
        // A conflicting claim is never removed.
        let is_source = |hit: &Hit| hit.conflicts_with.is_empty() && sources.iter().any(|to| is_at(hit, *to));
        let Some(own) = hits.iter().position(|hit| hit.claim.id == derived.claim.id) else { continue };
        let is_quoting = derived.claim.memory.attributes.made_by.is_some_and(|it| it != DerivationRule::Merge);
        if is_quoting
            && hits.iter().any(|hit| is_source(hit) && !derived.claim.statement.contains(&hit.claim.statement))
        {
            folded.push(hits.remove(own));
            continue;
        }
        hits.iter().position(is_source).filter(|best| *best < own).inspect(|best| hits.swap(own, *best));
        folded.extend(hits.extract_if(.., |hit| is_source(hit)));
    }
    folded
}
