//! Dreaming derives patterns, pitfalls and hypotheses from one cohort. The best few of each kind are chosen before
//! existing ones are filtered out, so dreaming again adds nothing.

use std::{cmp::Reverse, collections::BTreeSet, sync::Arc};

use chrono::TimeDelta;

use super::{
    cohort::DerivedMemory,
    compact::{EvolutionPlan, Outcome, as_sentence},
    merging::ClaimFeatures,
};
use crate::{
    access::policy::Visibility,
    core::time::Timestamp,
    memories::{VisibleMemory, attributes::DerivationRule, item::Item},
    text,
};

const RELATED_SIMILARITY: std::ops::Range<f32> = 0.35..0.72;
const FAILURE_SIMILARITY_MIN: f32 = 0.3;
const RECENT: TimeDelta = TimeDelta::hours(24);
const PATTERN_USES_MIN: i32 = 2;
const SOURCES_MAX: usize = 5;
const QUOTE_CHARS_MAX: usize = 300;

pub struct Dreamer<'a> {
    pub now: Timestamp,
    pub similarity: &'a mut dyn FnMut(&Item, &Item) -> f32,
    /// Whether a user asked for this run. If so, hypotheses may also be derived from items that nobody has used.
    pub is_asked_for: bool,
}

fn first_claim_text(item: &Item) -> String {
    item.lead().map(|claim| text::shorten(&text::one_line(&claim.in_full()), QUOTE_CHARS_MAX)).unwrap_or_default()
}

/// Up to three entities that all the items name, spelled as in the first item.
fn shared_entities(items: &[Item]) -> Vec<String> {
    let is_in_all = |key: &String| items.iter().all(|it| it.memory.entities().iter().any(|entity| entity.key == *key));
    let entities = items.first().map(|first| first.memory.entities()).unwrap_or_default();
    entities.into_iter().filter(|entity| is_in_all(&entity.key)).take(3).map(|entity| entity.name.clone()).collect()
}

fn metadata_value<'a>(trace: &'a Item, name: &str) -> &'a str {
    trace.memory.source_metadata.metadata.get(name).map_or("", String::as_str)
}

fn has_failed(trace: &Item) -> bool {
    metadata_value(trace, "status") == "failed"
}

/// An error or a tool that both traces have.
fn common_cause(one: &Item, other: &Item) -> Option<String> {
    let tools = |it| BTreeSet::from_iter(metadata_value(it, "tools").split(", ").filter(|tool| !tool.is_empty()));
    let error = metadata_value(one, "error");
    let is_same_error =
        !error.is_empty() && ClaimFeatures::of(error).words == ClaimFeatures::of(metadata_value(other, "error")).words;
    is_same_error
        .then(|| error.to_owned())
        .or_else(|| tools(one).intersection(&tools(other)).next().map(|it| it.to_string()))
}

impl Dreamer<'_> {
    /// Puts each item in the first group whose first item it `fits`, or in a new group.
    fn groups(&mut self, items: Vec<Item>, fits: impl Fn(&Item, &Item, f32) -> bool) -> Vec<Vec<Item>> {
        let mut groups: Vec<Vec<Item>> = Vec::new();
        for item in items {
            let mut takes =
                |group: &[Item]| group.first().is_some_and(|head| fits(head, &item, (self.similarity)(head, &item)));
            match groups.iter_mut().find(|group| takes(group)) {
                Some(group) => group.push(item),
                None => groups.push(vec![item]),
            }
        }
        groups
    }

    /// `memories` must be of one cohort. Earlier dreams, skills and challenged memories are not used as sources.
    pub fn dream(&mut self, memories: &[Arc<VisibleMemory>]) -> Vec<DerivedMemory> {
        let is_eligible = |it: &&Arc<VisibleMemory>| {
            let is_challenged = it.validation_status(self.now) == crate::memories::ValidationStatus::Challenged;
            !it.attributes.made_by.is_some_and(DerivationRule::is_dream)
                && it.attributes.skill.is_none()
                && !is_challenged
        };
        let mut items: Vec<_> = memories.iter().filter(is_eligible).map(Item::whole).collect();
        items.sort_by_cached_key(|it| (Reverse(it.usage().uses), Reverse(it.memory.id)));
        let (traces, items): (Vec<_>, Vec<_>) = items
            .into_iter()
            .partition(|it| it.memory.source_metadata.source_type == crate::memories::attributes::TRACE);
        [self.patterns(&items), self.pitfalls(traces), self.hypotheses(items)].concat()
    }

    fn patterns(&mut self, items: &[Item]) -> Vec<DerivedMemory> {
        let is_active = |it: &&Item| {
            it.usage().uses >= PATTERN_USES_MIN && it.usage().last_used_at.is_some_and(|at| self.now - at <= RECENT)
        };
        let groups =
            self.groups(items.iter().filter(is_active).cloned().collect(), |_, _, it| RELATED_SIMILARITY.contains(&it));
        let pattern = |mut group: Vec<Item>| {
            group.truncate(SOURCES_MAX);
            let about =
                Some(shared_entities(&group).join(", ")).filter(|it| !it.is_empty()).map(|it| format!(" about {it}"));
            let leads: Vec<_> = group.iter().map(|it| as_sentence(&first_claim_text(it))).collect();
            let content = format!("Often needed together{}: {}", about.unwrap_or_default(), leads.join(" "));
            DerivedMemory::new(DerivationRule::Pattern, group, content, 0.75, self.now)
        };
        groups.into_iter().filter(|group| group.len() > 1).filter_map(pattern).collect()
    }

    fn pitfalls(&mut self, mut traces: Vec<Item>) -> Vec<DerivedMemory> {
        traces.sort_by_key(|it| (it.memory.occurred_at, it.memory.id));
        let (failed, others): (Vec<_>, Vec<_>) = traces.into_iter().partition(has_failed);
        let mut groups =
            self.groups(failed, |one, other, it| it >= FAILURE_SIMILARITY_MIN && common_cause(one, other).is_some());
        groups.sort_by_key(|group| Reverse(group.len()));
        let pitfall = |mut group: Vec<Item>| {
            let first = group.first()?;
            let last = group.last()?;
            let cause = common_cause(first, group.get(1)?)?;
            let mut content = format!(
                "Failed {} times, with {}. {}",
                group.len(),
                text::shorten(&cause, QUOTE_CHARS_MAX),
                as_sentence(&first_claim_text(first))
            );
            let is_fix = |it: &&Item| {
                let is_later = (it.memory.occurred_at, it.memory.id) > (last.memory.occurred_at, last.memory.id);
                let is_same_task = !metadata_value(it, "task_id").is_empty()
                    && metadata_value(it, "task_id") == metadata_value(last, "task_id");
                let is_alike =
                    common_cause(it, last).is_some() && (self.similarity)(it, last) >= FAILURE_SIMILARITY_MIN;
                is_later && metadata_value(it, "status") == "succeeded" && (is_same_task || is_alike)
            };
            let fix = others.iter().find(is_fix).cloned();
            if let Some(outcome) =
                fix.as_ref().and_then(|fix| fix.memory.claims.iter().rfind(|it| !it.statement.starts_with("Feedback")))
            {
                content += &format!(
                    " What worked later: {}",
                    as_sentence(&text::shorten(&outcome.statement, QUOTE_CHARS_MAX))
                );
            }
            group.truncate(super::link::LINKS_PER_MEMORY_MAX - 1);
            group.extend(fix);
            DerivedMemory::new(DerivationRule::Pitfall, group, content, 0.55, self.now)
        };
        groups.into_iter().filter_map(pitfall).collect()
    }

    fn hypotheses(&mut self, mut items: Vec<Item>) -> Vec<DerivedMemory> {
        // Keep hypotheses within the org: another org's index could not tell them from statements.
        items.retain(|it| {
            it.memory.access_attrs.policy.visibility <= Visibility::Org && (self.is_asked_for || it.usage().uses > 0)
        });
        let groups = self.groups(items, |_, _, it| it >= RELATED_SIMILARITY.start);
        let heads: Vec<_> = groups.into_iter().filter_map(|group| group.into_iter().next()).collect();
        let pairs = heads
            .iter()
            .enumerate()
            .flat_map(|(at, one)| heads.iter().skip(at + 1).map(|other| [one.clone(), other.clone()]));
        let hypothesis = |pair: [Item; 2]| {
            let shared = shared_entities(&pair).into_iter().next()?;
            let [one, other] = pair.each_ref().map(first_claim_text);
            let content = format!("Both concern {shared}: is “{one}” connected with “{other}”?");
            DerivedMemory::new(DerivationRule::Hypothesis, pair.into(), content, 0.3, self.now)
        };
        pairs.filter_map(hypothesis).take(max_per_run(DerivationRule::Hypothesis)).collect()
    }
}

fn max_per_run(rule: DerivationRule) -> usize {
    if rule == DerivationRule::Hypothesis { 3 } else { 5 }
}

/// Plans the dreams of all cohorts, up to one run's limit for each kind.
pub fn plan(dreams: Vec<DerivedMemory>) -> EvolutionPlan {
    let mut plan = EvolutionPlan::default();
    for made in dreams {
        let rule = made.rule();
        if plan.made.iter().filter(|it| it.rule() == rule).count() < max_per_run(rule) {
            plan.make(made, Outcome::Dreamed, rule.as_str());
        }
    }
    plan
}
