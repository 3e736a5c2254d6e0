//! Updates among short statements, found by meaning: "We ditched Mocha" after "Our tests run on Mocha".

use super::{CONSIDERED, OVERTAKEN_MAX, cosine, follows, is_order_meaningful};
use crate::{
    memories::{claim::VisibleClaim, facts::setting::Setting, votes::Standing},
    recall::{RELEVANT, hits::RankedMemory, question::Question},
    text::{
        self,
        outline::{Cue, Outline},
        wording::Wording,
    },
};

/// A longer text is about several things, so its vector does not say what it updates.
const STATEMENT_WORDS_MAX: usize = 25;
/// These cosines are set on the project's model-labelled changes and small stores. A statement that says that something
/// changed may be further from the one that it updates.
const COSINE_MIN: f32 = 0.3;
const ANNOUNCED_COSINE_MIN: f32 = 0.22;
/// A section has the date of its file's last edit, which may have been elsewhere. So it must be this much nearer.
const SECTION_COSINE_MARGIN: f32 = 0.35;
/// The least sum of its cosines with the earlier statement and with the question.
const COSINE_SUM_MIN: f32 = 0.6;
pub const FOLLOWER_COSINE_MIN: f32 = 0.3;
pub const FOLLOWERS_MAX: usize = 2;

/// Whether the memory may be a statement, as far as an index can tell: an outline counts no stop words. A turn of a
/// conversation, with a speaker or a question, is none.
pub fn may_be_statement(outline: &Outline) -> bool {
    outline.length as usize <= STATEMENT_WORDS_MAX && outline.speaker.is_none() && !outline.cues().has(Cue::Asks)
}

fn is_statement(ranked: &RankedMemory) -> bool {
    may_be_statement(ranked.source.outline()) && text::word_count(&ranked.source.memory.content) <= STATEMENT_WORDS_MAX
}

/// Moves the nearest update of each top hit to just before it, unless it is ahead already. An update may in turn be
/// overtaken.
pub fn put_first(ranked: &mut Vec<RankedMemory>, mut followers: Vec<RankedMemory>, question: &Question) {
    if question.dates.looks_back {
        return;
    }
    let mut overtaken = Vec::new();
    let mut place = 0;
    while let Some(old) = ranked.get(place).filter(|_| place < OVERTAKEN_MAX && overtaken.len() < OVERTAKEN_MAX) {
        let is_open = !overtaken.contains(&old.source.memory.id) && (place == 0 || old.score.relevance >= RELEVANT);
        let others = ranked.iter().take(CONSIDERED).chain(&followers);
        let updates = others.filter(|new| is_open && is_updated_by(old, new, question));
        let nearest = updates.max_by(|a, b| cosine(old, a).total_cmp(&cosine(old, b)));
        let is_ahead =
            |new: &RankedMemory| ranked.iter().take(place).any(|it| it.source.memory.id == new.source.memory.id);
        let Some(nearest) = nearest.filter(|new| !is_ahead(new)) else {
            place += 1;
            continue;
        };
        let raised = RankedMemory { score: nearest.score.above(&old.score), ..nearest.clone() };
        overtaken.push(old.source.memory.id);
        for list in [&mut *ranked, &mut followers] {
            list.retain(|it| it.source.memory.id != raised.source.memory.id);
        }
        ranked.insert(place, raised);
    }
}

fn is_updated_by(old: &RankedMemory, new: &RankedMemory, question: &Question) -> bool {
    let nearness = cosine(old, new);
    let sum = nearness + new.score.evidence.closeness().unwrap_or(0.0);
    // Of several sentences, the vector does not say which one is updated.
    let is_one_sentence = old.source.memory.claims.len() == 1;
    if nearness < ANNOUNCED_COSINE_MIN
        || sum < COSINE_SUM_MIN
        || !is_one_sentence
        || !is_statement(old)
        || !is_statement(new)
        || !follows(old, new)
    {
        return false;
    }
    let earlier = &old.source.memory;
    let later = &new.source.memory;
    let later_wording = Wording::of(&later.content);
    let is_section = !later.source_metadata.section_refs.is_empty();
    let margin = if is_section { SECTION_COSINE_MARGIN } else { 0.0 };
    let is_enough = match later_wording.announces_change() {
        true => !is_section || (nearness >= ANNOUNCED_COSINE_MIN + margin && is_order_meaningful(earlier, later)),
        false => nearness >= COSINE_MIN + margin && is_order_meaningful(earlier, later),
    };
    is_enough
        && later_wording.could_update(&Wording::of(&earlier.content), question)
        && best_claim(old).zip(best_claim(new)).is_some_and(|(old, new)| may_overtake(&old, &new))
}

fn best_claim(ranked: &RankedMemory) -> Option<VisibleClaim> {
    ranked.source.claims_best_first(&Default::default()).into_iter().next().map(|(claim, _)| claim)
}

/// Only its own author's later word, or one that is attested too, goes before an attested claim.
fn may_overtake(old: &VisibleClaim, new: &VisibleClaim) -> bool {
    let is_by_the_author = old.memory.access_attrs.owner == new.memory.access_attrs.owner;
    new.standing() != Standing::Challenged
        && (is_by_the_author || new.standing() >= old.standing())
        && new.memory.attributes.made_by.is_none()
        && !Setting::of(old).tells_apart(&Setting::of(new))
}
