use std::collections::BTreeSet;

use proptest::prelude::*;

use super::*;
use crate::{
    access::policy::Visibility,
    memories::{
        attributes::Stability,
        builder::{MemoryBuilder, memory, number_of},
    },
};

const BACKUP: &str = "The backup runs every night.";
const REWORDED: &str = "Each night the backup job gets run.";
const REWORDED_AGAIN: &str = "Nightly is when we take a backup.";
const STEPS: &str = "1. Stop the server.\n2. Copy the files.\n3. Start the server.";

/// The documented defaults.
const THRESHOLDS: Thresholds = Thresholds {
    similarity: 0.72,
    pair_similarity: 0.85,
    promote_uses: 3,
    promote_age: TimeDelta::days(1),
    distil_uses: 10,
    procedure_uses: 5,
    procedure_age: TimeDelta::days(3),
};

/// One pass over a page in which every claim is a neighbour of every other. Memories are numbered from 0.
struct Pass {
    page: Vec<Arc<VisibleMemory>>,
    found: PageFindings,
    similarity: f32,
    age: TimeDelta,
}

fn pass(memories: impl IntoIterator<Item = MemoryBuilder>) -> Pass {
    let page = memories.into_iter().enumerate().map(|(number, memory)| memory.build(number)).collect();
    Pass { page, found: PageFindings::default(), similarity: 0.0, age: TimeDelta::zero() }
}

impl Pass {
    /// Sets the similarity of any two claims that are not exact repeats.
    fn similarity(self, similarity: f32) -> Self {
        Self { similarity, ..self }
    }

    fn after_days(self, days: i64) -> Self {
        Self { age: TimeDelta::days(days), ..self }
    }

    fn claim(&self, number: usize) -> VisibleClaim {
        VisibleClaim::at(&self.page[number], 0).unwrap()
    }

    fn link(&self, from: usize, relation: Relation, to: usize) -> Link {
        let place = |number| Item::from(&self.claim(number)).place();
        Link::new(place(from), relation, place(to), 1.0, Timestamp::UNIX_EPOCH)
    }

    fn linked(mut self, from: usize, relation: Relation, to: usize) -> Self {
        self.found.links.push(self.link(from, relation, to));
        self
    }

    fn conflict(mut self, one: usize, other: usize) -> Self {
        self.found.rivals.insert(self.claim(one).id, vec![self.claim(other)]);
        self.found.rivals.insert(self.claim(other).id, vec![self.claim(one)]);
        self
    }

    fn superseded(mut self, old: usize, new: usize) -> Self {
        self.found.superseded.insert(self.claim(old).id, self.claim(new));
        self
    }

    fn plan(&mut self) -> EvolutionPlan {
        let candidates: Vec<_> = self.page.iter().flat_map(MergeCandidate::all).map(Arc::new).collect();
        self.found.neighbours = candidates.iter().map(|candidate| (candidate.claim.id, candidates.clone())).collect();
        let mut planner = Planner {
            thresholds: THRESHOLDS,
            now: Timestamp::UNIX_EPOCH + self.age,
            found: &mut self.found,
            similarity: &mut |_, _| self.similarity,
            finds_possible_conflicts: false,
        };
        planner.plan(&self.page, &candidates)
    }
}

/// The numbers of each merge's sources.
fn merges(plan: &EvolutionPlan) -> BTreeSet<BTreeSet<usize>> {
    let merges = plan.made.iter().filter(|made| made.rule() == DerivationRule::Merge);
    merges.map(|made| made.sources.iter().map(|source| number_of(&source.memory)).collect()).collect()
}

#[track_caller]
fn check_merges(mut pass: Pass, expected: &[&[usize]]) {
    assert_eq!(merges(&pass.plan()), expected.iter().map(|sources| sources.iter().copied().collect()).collect());
}

/// Checks what became of the first memory on its way to `stage`, as in `skipped: young`.
#[track_caller]
fn check_advance(mut pass: Pass, stage: Stage, expected: &str) {
    let ids = [ItemId::Memory(pass.page[0].id), ItemId::Claim(pass.claim(0).id)];
    let events = pass.plan().events.into_iter().filter(|event| ids.contains(&event.item_id) && event.to_stage == stage);
    assert_eq!(Vec::from_iter(events.map(|event| format!("{}: {}", event.result, event.reason))), [expected]);
}

#[track_caller]
fn check_refuted(memories: [MemoryBuilder; 2], weaker: usize) {
    let mut pass = pass(memories).conflict(0, 1);
    let links = Vec::from_iter(pass.plan().links.iter().map(|link| link.id));
    assert_eq!(links, [pass.link(weaker, Relation::RefutedBy, 1 - weaker).id]);
}

fn port(number: u16) -> MemoryBuilder {
    memory(&format!("The port is {number}.")).author(number.into())
}

#[test]
fn the_claim_with_less_authority_is_refuted() {
    check_refuted([port(80).promoted(), port(81)], 1);
    check_refuted([port(80).attested(), port(81)], 1);
    check_refuted([port(80).attested(), port(81).promoted()], 0);
}

#[test]
fn a_challenged_claim_is_refuted_whatever_its_authority() {
    check_refuted([port(80).attested(), port(81).promoted().challenged()], 1);
}

#[test]
fn at_equal_authority_the_earlier_claim_is_refuted() {
    check_refuted([port(80).with(|memory| memory.occurred_at += TimeDelta::days(1)), port(81)], 1);
}

#[test]
fn a_known_refutation_is_not_linked_again() {
    let plan = pass([port(80), port(81)]).conflict(0, 1).linked(0, Relation::RefutedBy, 1).plan();
    assert!(plan.links.is_empty());
}

#[test]
fn a_refutation_is_removed_when_its_conflict_is_over() {
    let mut pass = pass([port(80), port(81)]).linked(0, Relation::RefutedBy, 1);
    pass.found.rivals.insert(pass.claim(0).id, Vec::new());
    assert_eq!(pass.plan().unlinked.len(), 1);
}

#[test]
fn two_claims_merge_from_the_pair_similarity() {
    let pair = || pass([BACKUP, REWORDED].map(memory));
    check_merges(pair().similarity(0.85), &[&[0, 1]]);
    check_merges(pair().similarity(0.84), &[]);
}

#[test]
fn three_claims_merge_from_a_lower_similarity() {
    let three = || pass([BACKUP, REWORDED, REWORDED_AGAIN].map(memory));
    check_merges(three().similarity(0.72), &[&[0, 1, 2]]);
    check_merges(three().similarity(0.71), &[]);
}

#[test]
fn claims_with_different_numbers_stay_apart_however_similar() {
    check_merges(pass(["The backup runs at 2.", "The backup runs at 3."].map(memory)).similarity(1.0), &[]);
}

#[test]
fn claims_of_different_cohorts_stay_apart() {
    let private = || memory(BACKUP).visibility(Visibility::Private);
    let licensed = memory(BACKUP).with(|memory| memory.source_metadata.license = "MIT".into());
    check_merges(pass([memory(BACKUP), memory(BACKUP).scope("shop")]), &[]);
    check_merges(pass([memory(BACKUP), private()]), &[]);
    check_merges(pass([memory(BACKUP), licensed]), &[]);
    check_merges(pass([private(), private().author(2)]), &[]);
}

#[test]
fn a_disputed_claim_is_left_out_of_a_merge() {
    check_merges(pass([memory(BACKUP).challenged(), memory(BACKUP), memory(BACKUP)]), &[&[1, 2]]);
    check_merges(pass([memory(BACKUP), memory(BACKUP), memory(BACKUP), port(80)]).conflict(1, 3), &[&[0, 2]]);
}

#[test]
fn what_one_author_repeats_within_longer_texts_merges_only_once_used() {
    let longer = || memory(&format!("{BACKUP} Lunch is served at noon."));
    check_merges(pass([longer(), memory(BACKUP)]), &[]);
    check_merges(pass([longer(), memory(BACKUP).uses(1)]), &[&[0, 1]]);
}

#[test]
fn a_merge_has_the_wording_of_its_most_used_source() {
    let plan = pass([memory(BACKUP).uses(1), memory(REWORDED).uses(2)]).similarity(0.9).plan();
    assert_eq!(plan.made[0].memory.content, REWORDED);
}

#[test]
fn a_merge_inherits_the_uses_of_its_sources() {
    let plan = pass([memory(BACKUP).uses(1), memory(BACKUP).uses(2)]).plan();
    assert_eq!(plan.made[0].memory.usage.uses, 3);
}

#[test]
fn several_authors_raise_the_confidence_of_a_merge_up_to_a_limit() {
    for (confidence, second_author, expected) in [(0.6, 1, 0.6), (0.6, 2, 0.8), (0.8, 2, 0.9)] {
        let source = memory(BACKUP).with(|memory| memory.claims[0].confidence = confidence);
        let plan = pass([source.clone(), source.author(second_author)]).plan();
        assert_eq!(plan.made[0].memory.confidence(), expected);
    }
}

#[test]
fn a_later_repeat_joins_the_merge() {
    let mut pass = pass([BACKUP, BACKUP].map(memory));
    let merge = ItemRef::of_memory(pass.plan().made[0].memory.id);
    pass.page.push(memory(BACKUP).build(2));
    let joined = Link::new(merge, Relation::MergedFrom, Item::from(&pass.claim(2)).place(), 1.0, Timestamp::UNIX_EPOCH);
    assert_eq!(Vec::from_iter(pass.plan().links.iter().map(|link| link.id)), [joined.id]);
}

#[test]
fn an_attested_claim_is_promoted_at_once() {
    check_advance(pass([memory(BACKUP).attested()]), Stage::Knowledge, "promoted: attested");
}

#[test]
fn promotion_by_use_needs_every_threshold() {
    for (uses, boost, days, expected) in [
        (3, 1.1, 1, "promoted: used"),
        (2, 1.1, 1, "skipped: low_use"),
        (3, 1.09, 1, "skipped: low_boost"),
        (3, 1.1, 0, "skipped: young"),
    ] {
        check_advance(pass([memory(BACKUP).uses(uses).boost(boost)]).after_days(days), Stage::Knowledge, expected);
    }
}

#[test]
fn a_disputed_claim_is_not_promoted() {
    let used = || port(80).uses(3).boost(1.1);
    for pass in [
        pass([used().challenged()]),
        pass([used().attested(), port(81)]).conflict(0, 1),
        pass([used().attested(), port(81)]).superseded(0, 1),
    ] {
        check_advance(pass.after_days(1), Stage::Knowledge, "skipped: disputed");
    }
}

#[test]
fn distilling_knowledge_needs_every_threshold() {
    for (uses, boost, expected) in
        [(10, 1.2, "distilled: used"), (9, 1.2, "skipped: low_use"), (10, 1.19, "skipped: low_boost")]
    {
        check_advance(pass([memory(BACKUP).promoted().uses(uses).boost(boost)]), Stage::Skill, expected);
    }
}

#[test]
fn distilling_a_procedure_needs_every_threshold() {
    for (uses, boost, days, expected) in [
        (5, 1.1, 3, "distilled: used"),
        (4, 1.1, 3, "skipped: low_use"),
        (5, 1.09, 3, "skipped: low_boost"),
        (5, 1.1, 2, "skipped: young"),
    ] {
        check_advance(pass([memory(STEPS).uses(uses).boost(boost)]).after_days(days), Stage::Skill, expected);
    }
}

#[test]
fn challenged_knowledge_is_not_distilled() {
    let challenged = memory(BACKUP).promoted().uses(10).boost(1.2).challenged();
    check_advance(pass([challenged]), Stage::Skill, "skipped: disputed");
}

#[test]
fn only_a_decayed_memory_is_archived() {
    let stabilities = [Stability::Permanent, Stability::Stable, Stability::Transient];
    let mut pass = pass(stabilities.map(|stability| memory("A note.").stability(stability))).after_days(24);
    assert_eq!(pass.plan().decayed, [pass.page[2].id]);
}

#[test]
fn a_full_report_keeps_what_was_done_before_what_was_skipped() {
    let skipped = std::iter::repeat_n(memory("A note."), EVENTS_MAX);
    let mut report = Report::default();
    report.add(&pass(skipped.chain([memory("A note.").attested()])).plan());
    assert_eq!(report.events.len(), EVENTS_MAX);
    assert_eq!(report.events[0].result, Outcome::Promoted);
}

/// Memories drawn from few texts, authors and scopes, so that many repeat each other.
fn pages() -> impl Strategy<Value = Vec<MemoryBuilder>> {
    let scopes = prop::sample::select(vec!["", "shop"]);
    let visibilities = prop::sample::select(vec![Visibility::Org, Visibility::Private]);
    let one = (2..4, 1..3_u128, scopes, visibilities, 0..3).prop_map(|(hour, author, scope, visibility, uses)| {
        memory(&format!("The backup runs at {hour}.")).author(author).scope(scope).visibility(visibility).uses(uses)
    });
    prop::collection::vec(one, 0..12)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, ..crate::seeded() })]

    #[test]
    fn a_merge_has_the_scope_and_readers_of_every_source(page in pages()) {
        for DerivedMemory { memory, sources } in pass(page).similarity(1.0).plan().made {
            let merged = memory.access_attrs;
            for source in sources.iter().map(|source| &source.memory.access_attrs) {
                prop_assert_eq!(&source.scope, &merged.scope);
                prop_assert_eq!(&source.policy, &merged.policy);
                prop_assert!(source.policy.visibility == Visibility::Org || source.owner == merged.owner);
            }
        }
    }

    #[test]
    fn exact_repeats_make_the_same_memories_in_either_order(page in pages()) {
        let made = |plan: EvolutionPlan| BTreeSet::from_iter(plan.made.into_iter().map(|made| made.memory.id));
        let mut reversed = pass(page.clone());
        reversed.page.reverse();
        prop_assert_eq!(made(reversed.plan()), made(pass(page).plan()));
    }

    #[test]
    fn a_second_pass_makes_nothing(page in pages()) {
        let mut pass = pass(page);
        pass.plan();
        prop_assert!(pass.plan().made.is_empty());
    }
}
