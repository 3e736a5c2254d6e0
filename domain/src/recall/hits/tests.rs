use proptest::prelude::*;

use super::*;
use crate::{
    memories::builder::{HOME_ORG, MemoryBuilder, memory, number_of},
    recall::passage::SentenceScores,
    text::outline::Outline,
};

const OTHER_ORG: &str = "globex";
const PEER_ORG: &str = "https://peer.example/initech";
/// A sentence with this word holds the whole question, and any other none of it.
const KEYWORD: &str = "backup";
const BACKUP: &str = "The backup runs nightly.";
const PER_MEMORY: usize = 3;

/// Memories in rank order, each with its score. They are numbered from 0.
type Ranking = Vec<(MemoryBuilder, f32)>;

fn ranked(ranking: &Ranking) -> Vec<RankedMemory> {
    let rank = |(number, (memory, value)): (usize, &(MemoryBuilder, f32))| {
        let memory = memory.build(number);
        let outline = Arc::new(Outline::of(&memory.content));
        let sentences = outline.sentences.iter().map(|span| memory.content.get(span.range()).unwrap());
        let coverage: Vec<_> = sentences.map(|sentence| f32::from(sentence.contains(KEYWORD))).collect();
        let scores = SentenceScores { outline, chances: coverage.clone(), coverage, question: None };
        let source = PassageSource::new(memory, Arc::new(scores), |_| None);
        RankedMemory {
            source,
            score: Score { value: *value, ..Score::default() },
            mean_vector: Vec::new(),
            baseline: 0.0,
        }
    };
    ranking.iter().enumerate().map(rank).collect()
}

fn selection(ranking: &Ranking, limit: usize) -> Selection {
    select(&ranked(ranking), &RecallFilter::default(), &OrgId::stored(HOME_ORG), limit, PER_MEMORY)
}

/// Checks which memory each hit is from.
#[track_caller]
fn check(ranking: Ranking, limit: usize, expected: &[usize]) {
    let hits = selection(&ranking, limit).hits;
    assert_eq!(Vec::from_iter(hits.iter().map(|hit| number_of(&hit.claim.memory))), expected);
}

#[track_caller]
fn check_claims(contents: &[&str], expected: &[&str]) {
    let hits = selection(&contents.iter().map(|content| (memory(content), 0.8)).collect(), 10).hits;
    assert_eq!(Vec::from_iter(hits.iter().map(|hit| hit.claim.statement.as_str())), expected);
}

#[track_caller]
fn check_score(memory: MemoryBuilder, ranked_score: f32, expected: f32) {
    let score = selection(&vec![(memory, ranked_score)], 1).hits[0].score.value;
    assert!((score - expected).abs() < 1e-5, "{score} is not {expected}");
}

fn note(number: usize) -> MemoryBuilder {
    memory(&format!("The backup of disk {number} is done."))
}

/// Different notes with these scores: the caller's own, and then those of `org`.
fn own_then_others(own: &[f32], org: &str, others: &[f32]) -> Ranking {
    let author = |number| if number < own.len() { note(number) } else { note(number).published_by(org) };
    own.iter().chain(others).enumerate().map(|(number, score)| (author(number), *score)).collect()
}

#[test]
fn a_memory_is_returned_as_its_best_claim() {
    check_claims(&["Lunch is at noon. The backup runs nightly. Dana is away."], &["The backup runs nightly"]);
}

#[test]
fn up_to_two_more_claims_that_match_come_with_the_best() {
    check_claims(
        &["One backup is local. Lunch is at noon. One backup is remote. One backup is cold. One backup is old."],
        &["One backup is local", "One backup is remote", "One backup is cold"],
    );
}

#[test]
fn equal_statements_within_a_scope_fold_into_one_hit() {
    check(vec![(memory(BACKUP), 0.8), (memory("the backup  runs nightly"), 0.7)], 10, &[0]);
}

#[test]
fn equal_statements_in_different_scopes_stay_apart() {
    check(vec![(memory(BACKUP), 0.8), (memory(BACKUP).scope("shop"), 0.7)], 10, &[0, 1]);
}

#[test]
fn a_memory_whose_best_claim_is_a_repeat_shows_its_next_related_claim() {
    let ranked = ranked(&vec![(memory(BACKUP), 0.8), (memory(&format!("{BACKUP} Each backup is signed.")), 0.7)]);
    let hits = select(&ranked, &RecallFilter::default(), &OrgId::stored(HOME_ORG), 10, 1).hits;
    assert_eq!(hits[1].claim.statement, "Each backup is signed");
}

#[test]
fn a_memory_whose_best_claim_is_a_repeat_shows_no_unrelated_claim() {
    check_claims(&[BACKUP, &format!("{BACKUP} Lunch is at noon.")], &["The backup runs nightly"]);
}

#[test]
fn what_is_left_out_has_its_reason() {
    let left_out = selection(&vec![(note(0), 0.8), (note(0), 0.7), (note(1), 0.6)], 1).left_out;
    assert_eq!(Vec::from_iter(left_out.iter().map(|(_, reason)| *reason)), [Reason::NearDuplicate, Reason::BelowLimit]);
}

#[test]
fn of_equal_statements_the_reviewed_one_is_shown() {
    check(vec![(memory(BACKUP), 0.8), (memory(BACKUP).attested(), 0.7)], 10, &[1]);
}

#[test]
fn storing_a_claim_again_does_not_hide_a_challenge() {
    check(vec![(memory(BACKUP).trusted(), 0.8), (memory(BACKUP).challenged(), 0.7)], 10, &[1]);
}

#[test]
fn another_orgs_reviewed_repeat_does_not_replace_the_callers_claim() {
    check(vec![(memory(BACKUP), 0.8), (memory(BACKUP).published_by(OTHER_ORG).challenged(), 0.9)], 10, &[0]);
}

#[test]
fn a_merge_is_dropped_for_a_source_with_more_context() {
    let source = memory(&format!("{BACKUP} Lunch is at noon."));
    check(vec![(memory(BACKUP).made_by(DerivationRule::Merge), 0.8), (source, 0.7)], 10, &[1]);
}

#[test]
fn reviews_multiply_the_score() {
    check_score(note(0), 0.5, 0.5);
    check_score(note(0).trusted(), 0.5, 0.5 * 1.1);
    check_score(note(0).attested(), 0.5, 0.5 * 1.06);
    check_score(note(0).challenged(), 0.5, 0.5 * 0.85);
}

#[test]
fn a_full_reputation_adds_three_percent() {
    check_score(note(0).with(|memory| memory.author_reputation = 1.0), 0.5, 0.5 * 1.03);
}

#[test]
fn of_another_orgs_reviews_only_a_challenge_counts() {
    let published = || note(0).published_by(OTHER_ORG);
    check_score(published().trusted(), 0.5, 0.5 * OTHER_ORG_FACTOR);
    check_score(published().challenged(), 0.5, 0.5 * OTHER_ORG_FACTOR * 0.85);
}

#[test]
fn a_score_is_at_most_one() {
    check_score(note(0).trusted().boost(5.0), 1.0, 1.0);
}

#[test]
fn feedback_settles_a_close_call() {
    check(vec![(note(0), 0.61), (note(1).boost(2.0), 0.6)], 10, &[1, 0]);
}

#[test]
fn the_later_stage_wins_a_tie() {
    check(vec![(note(0), 0.6), (note(1).promoted(), 0.6)], 10, &[1, 0]);
}

#[test]
fn other_orgs_never_take_the_place_of_a_good_hit() {
    for org in [OTHER_ORG, PEER_ORG] {
        check(own_then_others(&[0.6, GOOD_SCORE], org, &[1.0]), 2, &[0, 1]);
    }
}

#[test]
fn another_org_takes_at_most_half_of_the_places_from_weaker_hits() {
    for org in [OTHER_ORG, PEER_ORG] {
        check(own_then_others(&[0.4, 0.3, 0.2], org, &[1.0, 0.9, 0.8]), 4, &[3, 4, 0, 1]);
    }
}

#[test]
fn other_orgs_and_peers_share_their_half_of_the_places() {
    let mut ranking = own_then_others(&[0.4, 0.3], OTHER_ORG, &[1.0, 0.9]);
    ranking.extend([(note(4).published_by(PEER_ORG), 0.8), (note(5).published_by(PEER_ORG), 0.7)]);
    check(ranking, 4, &[2, 3, 0, 1]);
}

#[test]
fn other_orgs_fill_the_places_that_are_left() {
    check(own_then_others(&[0.4], OTHER_ORG, &[1.0, 0.9, 0.8]), 4, &[1, 2, 3, 0]);
}

/// Notes drawn from few texts and scopes, so that many repeat each other, in the order that `select` asks for.
fn rankings() -> impl Strategy<Value = Ranking> {
    let of_org = |org: &'static str| {
        let one = (0..6_usize, prop::sample::select(vec!["", "shop"]), any::<bool>(), 0.0..1.0_f32);
        let one = one.prop_map(move |(number, scope, is_attested, score)| {
            let note = note(number).scope(scope).published_by(org);
            (if is_attested { note.attested() } else { note }, score)
        });
        prop::collection::vec(one, 0..6).prop_map(|mut ranking| {
            ranking.sort_by(|one, other| other.1.total_cmp(&one.1));
            ranking
        })
    };
    [HOME_ORG, OTHER_ORG, PEER_ORG].map(of_org).prop_map(|rankings| rankings.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, ..crate::seeded() })]

    #[test]
    fn hits_are_best_first(ranking in rankings(), limit in 1..8_usize) {
        prop_assert!(selection(&ranking, limit).hits.is_sorted_by(|one, next| one.score.value >= next.score.value));
    }

    #[test]
    fn different_statements_fill_the_limit(ranking in rankings(), limit in 1..8_usize) {
        let key = |memory: &RankedMemory| VisibleClaim::at(&memory.source.memory, 0).unwrap().repeat_key();
        let statements: HashSet<_> = ranked(&ranking).iter().map(key).collect();
        let hits = selection(&ranking, limit).hits;
        let shown: HashSet<_> = hits.iter().map(|hit| hit.claim.repeat_key()).collect();
        prop_assert_eq!(hits.len(), limit.min(statements.len()));
        prop_assert_eq!(shown.len(), hits.len());
    }

    #[test]
    fn the_callers_good_hits_are_the_same_with_other_orgs_as_without(ranking in rankings(), limit in 1..8_usize) {
        let good_hits = |ranking: &Ranking| {
            let hits = selection(ranking, limit).hits.into_iter();
            let good = hits.filter(|hit| hit.score.value >= GOOD_SCORE && !hit.claim.memory.is_of_another_org());
            Vec::from_iter(good.map(|hit| hit.claim.id))
        };
        let own = ranking.iter().filter(|(memory, _)| !memory.build(0).is_of_another_org()).cloned().collect();
        prop_assert_eq!(good_hits(&ranking), good_hits(&own));
    }
}
