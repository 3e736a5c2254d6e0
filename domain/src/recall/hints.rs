//! Chooses and renders what a hook adds to a prompt or to a failed command. Nobody has asked for it, so it needs more
//! certainty than a pack does.

use std::{
    collections::{HashMap, HashSet},
    sync::LazyLock,
};

use super::{
    GOOD_SCORE,
    hits::Hit,
    pack::{self, Labels},
    passage::PassageSource,
    rank::Score,
};
use crate::{
    core::ids::MemoryId,
    memories::attributes::OUTCOME,
    sessions::outcome::OutcomeText,
    text::{self, FRAME_TAG, terms, wording::Wording},
};

/// In UTF-16 units, as coding tools count.
pub const CHARS_MAX: usize = 4_000;
/// A budget at which recall checks and allows nearly every sentence of its best hits, so that one can be given whole.
pub const CHECKED_TOKENS: usize = 20_000;
const MEMORIES_MAX: usize = 3;
/// What a memory other than an outcome may take, and what is held back for each later memory that is nearly as good.
const PASSAGE_CHARS_MAX: usize = 1_200;
const RESERVED_CHARS: usize = 1_000;
/// Less than this holds only a label.
const TOKENS_MIN: usize = 80;
const NEARLY_AS_GOOD: f32 = 0.3;
/// These were set on the model-labelled sessions in `loadtests/data/`.
const CLEARLY_RELEVANT: f32 = 0.5;
pub const FAINTLY_RELEVANT: f32 = 0.1;
/// The least cosine for an outcome, for one that is only faintly relevant, and for one that shares no word.
const CLOSENESS_MIN: f32 = 0.15;
const FAINT_CLOSENESS_MIN: f32 = 0.2;
const WORDLESS_CLOSENESS_MIN: f32 = 0.5;
const FAINT_COVERAGE_MIN: f32 = 0.1;
const ORDER_COVERAGE_MIN: f32 = 0.4;
const MAKING: &str = "add,write,create,build,make,set,generate,implement,support,introduce";
/// A prompt that has only these words, such as "commit and push", is a chore that needs no memory.
const CHORE_WORDS: &str = "run rerun test tests suite commit commits push pull merge rebase squash branch main pr diff status \
    fix lint linter error errors warning failing build compile check format review explain show summarize continue proceed \
    retry try undo revert change changes file files code function class method work works done look good great thanks \
    please ok yes go ahead make sure pass last now update add write open start stop clean everything \
    keep going again remove unused import imports tidy mod install dependencies rename comment comments typo bug";
/// With one of these, the person asks about what was done before, or reports an error that may have come up before.
const LOOKING_BACK: &str = "why,reason,did we,didn t we,didnt we,did you,have we,how come,remind me,remember,last time,\
    what was,what happened,already,earlier,again,fails with,failed with";
/// How much of its turn's answer comes with a fix.
const FIX_GIST_CHARS_MAX: usize = 700;

#[derive(Debug, Default)]
pub struct Hint {
    /// Quoted for a model. Often empty.
    pub text: String,
    pub memories: Vec<MemoryId>,
}

fn asks(prompt: &str) -> bool {
    prompt.contains(['?', '？']) || Wording::of(prompt).says("why,how,what,whats,which,where,when")
}

/// A single word, such as "continue", is not a question.
pub fn could_have_answer(prompt: &str) -> bool {
    static CHORES: LazyLock<HashSet<String>> = LazyLock::new(|| HashSet::from_iter(terms::words(CHORE_WORDS)));
    let words = terms::words(prompt);
    match asks(prompt) {
        true => !words.is_empty(),
        false => words.len() >= 2 && words.iter().any(|word| !CHORES.contains(word)),
    }
}

struct Prompt {
    words: HashSet<String>,
    looks_back: bool,
    /// It only tells the agent to make something new.
    is_order: bool,
}

impl Prompt {
    /// Without vectors this goes by shared words, since a prompt contains much besides its question.
    fn is_clearly_about(&self, hit: &Hit) -> bool {
        let Score { relevance, answers, coverage, evidence, share_of_best, .. } = hit.score;
        let said = HashSet::from_iter(terms::words(&hit.claim.in_full()));
        let shared = self.words.intersection(&said).count();
        let is_clear = match evidence.closeness() {
            Some(closeness) if hit.claim.memory.source_metadata.source_type == OUTCOME => {
                // Such a prompt shares little with a long outcome besides the one detail that it asks about.
                let is_asked_for = self.looks_back
                    && share_of_best >= NEARLY_AS_GOOD
                    && closeness >= FAINT_CLOSENESS_MIN
                    && coverage >= FAINT_COVERAGE_MIN;
                let least = if coverage > 0.0 { CLOSENESS_MIN } else { WORDLESS_CLOSENESS_MIN };
                // New work shares its tools' names with much of the old.
                let is_enough = !self.is_order || answers >= GOOD_SCORE && coverage >= ORDER_COVERAGE_MIN;
                is_asked_for || (relevance >= CLEARLY_RELEVANT && closeness >= least && is_enough)
            }
            Some(_) => relevance >= CLEARLY_RELEVANT,
            None => coverage > 0.99 || (shared >= 2 && 5 * shared >= 2 * self.words.len().min(said.len())),
        };
        // A claim that only repeats the prompt adds nothing.
        is_clear && hit.superseded_by.is_none() && !said.is_subset(&self.words)
    }
}

fn size(text: &str) -> usize {
    text.encode_utf16().count()
}

pub fn for_prompt(
    prompt: &str,
    mut hits: Vec<Hit>,
    sources: &HashMap<MemoryId, PassageSource>,
    shown: &[MemoryId],
) -> Hint {
    let wording = Wording::of(prompt);
    let prompt = Prompt {
        words: HashSet::from_iter(terms::words(prompt)),
        looks_back: wording.says(LOOKING_BACK),
        is_order: wording.words.iter().take(3).any(|word| word.is_in(MAKING)) && !wording.says("why,how,what,which"),
    };
    hits.retain(|hit| prompt.is_clearly_about(hit));
    let mut seen = HashSet::new();
    let best = hits.iter().filter(|hit| seen.insert(hit.claim.memory.id)).take(MEMORIES_MAX);
    // Weaker memories do not take the places of those that the model has.
    let best = Vec::from_iter(best.filter(|hit| !shown.contains(&hit.claim.memory.id)));
    let mut left = CHARS_MAX - size(&Labels::Full.frame(""));
    let mut hint = Hint::default();
    for (place, first) in best.iter().enumerate() {
        let memory = &first.claim.memory;
        if hint.memories.contains(&memory.id) {
            continue;
        }
        let rivals = best
            .iter()
            .skip(place + 1)
            .filter(|it| it.score.share_of_best >= NEARLY_AS_GOOD * first.score.share_of_best);
        let room = left.saturating_sub(rivals.map(|it| RESERVED_CHARS.min(it.claim.memory.content.len() + 100)).sum());
        let room = if memory.source_metadata.source_type == OUTCOME { room } else { room.min(PASSAGE_CHARS_MAX) };
        let (lines, memories) = lines_of(first, &hits, sources, room);
        left -= size(&lines);
        hint.text.push_str(&lines);
        hint.memories.extend(memories);
    }
    if hint.text.is_empty() { hint } else { Hint { text: Labels::Full.frame(&hint.text), ..hint } }
}

/// As much of the hit's memory as fits, with any claim that disputes it. Also returns the memories that it quotes.
fn lines_of(
    first: &Hit,
    hits: &[Hit],
    sources: &HashMap<MemoryId, PassageSource>,
    chars: usize,
) -> (String, Vec<MemoryId>) {
    let memory = &first.claim.memory;
    let own = hits.iter().filter(|it| it.claim.memory.id == memory.id || first.conflicts_with.contains(&it.claim.id));
    let own = Vec::from_iter(own.cloned());
    // Text has two to five characters a token, and a run of spaces has many more.
    let budgets =
        std::iter::successors(Some(chars / 3), |budget| Some(budget * 7 / 8)).take_while(|it| *it >= TOKENS_MIN);
    let fitting = |budget| {
        let contents = pack::fill(&own, sources, budget).0;
        let lines =
            contents.text.strip_prefix(&format!("<{FRAME_TAG}>\n"))?.strip_suffix(&format!("</{FRAME_TAG}>"))?;
        let mut memories = Vec::from_iter(contents.included.iter().map(|entry| entry.saved.memory));
        memories.dedup();
        (size(lines) <= chars).then(|| (lines.to_owned(), memories))
    };
    budgets.into_iter().find_map(fitting).unwrap_or_default()
}

/// The latest outcome that got past the same error.
pub fn for_error(cause: &str, hits: &[Hit], shown: &[MemoryId]) -> Hint {
    let fixes = hits.iter().map(|hit| &hit.claim.memory).filter_map(|memory| {
        let outcome = OutcomeText::of(&memory.content);
        Some((memory, outcome, outcome.fix_of(cause)?))
    });
    let latest = fixes.max_by_key(|(memory, ..)| memory.occurred_at).filter(|(memory, ..)| !shown.contains(&memory.id));
    let Some((memory, outcome, fix)) = latest else { return Hint::default() };
    let told = format!(
        "{}\n{}",
        text::shorten(fix, FIX_GIST_CHARS_MAX),
        OutcomeText { changes: "", ..outcome }.gist(FIX_GIST_CHARS_MAX)
    );
    let lines = format!("This error was fixed before.\n{}{}\n", Labels::Full.of(memory), text::quote(told.trim()));
    Hint { text: Labels::Full.frame(&lines), memories: vec![memory.id] }
}
