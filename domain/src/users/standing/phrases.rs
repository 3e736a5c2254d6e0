//! Finds the noun phrases that may give a fact away inside a request, as "my 6-year-old daughter" does.

use super::{
    clauses::Clause,
    draft::{Draft, Source},
    plain::Plain,
    rules,
    words::Word,
};

/// The most words that a noun phrase has after its article.
const NOUN_WORDS_MAX: usize = 4;

pub fn of(clause: &Clause) -> Vec<Draft> {
    let is_ours = |word: &Word| word.text == "our";
    let respell = |word: &Word| Word { text: if is_ours(word) { "my" } else { &word.text }.into(), ..word.clone() };
    let words: Vec<_> = clause.words.iter().map(respell).collect();
    let is_request = clause.is_request();
    let mut drafts = Vec::<Draft>::new();
    for rest in (0..words.len()).filter_map(|at| words.get(at..)) {
        let mention = rules::mention(rest);
        let length = mention.map(|(_, length)| with_last_noun(rest, length)).or_else(|| length(rest, is_request));
        let Some(words) = length.and_then(|length| rest.get(..length)) else { continue };
        let phrase = Clause { words, ..*clause };
        let plain = Plain::of(words, false);
        let draft = match mention {
            Some((meaning, _)) => Draft::new(Source::Mention, &phrase, phrase.span(), meaning, plain),
            None => Draft::unruled(Source::Phrase, &phrase, plain),
        };
        if drafts.last().is_none_or(|last| last.span.end < draft.span.end) {
            drafts.push(draft);
        }
    }
    drafts
}

/// Takes in the last word of "my fuji xt4" or "my sourdough starter".
fn with_last_noun(words: &[Word], length: usize) -> usize {
    let Some([last, next]) = words.get(length.saturating_sub(1)..=length) else { return length };
    let is_thing = last.is("brand") || last.is("possession");
    let is_noun =
        !["function", "verb", "past", "gerund", "filler", "action", "tail"].iter().any(|class| next.is(class));
    length + usize::from(is_thing && is_noun)
}

/// The length of the phrase that these words start with, if it is one that could tell of the user.
fn length(words: &[Word], is_in_request: bool) -> Option<usize> {
    let (first, rest) = words.split_first()?;
    let is_preposition = first.is_any(&["for", "with", "as", "on"]);
    let article = usize::from(is_preposition && rest.first()?.is_any(&["a", "an"]));
    let is_noun = |(at, word): &(usize, &Word)| {
        !word.is("function") && (*at == 0 || !["verb", "past", "filler"].iter().any(|class| word.is(class)))
    };
    let nouns = rest.iter().skip(article).take(NOUN_WORDS_MAX).enumerate().take_while(is_noun).count();
    let length = 1 + article + nouns;
    let is_ownable = |word: &Word| ["pet", "condition", "aid", "brand", "possession"].iter().any(|it| word.is(it));
    let is_tied = match first.text.as_str() {
        "my" | "as" => true,
        "the" => rest.iter().take(nouns).any(is_ownable),
        _ => is_preposition && is_in_request,
    };
    match words.get(length..).filter(|_| nouns > 0)? {
        [like, me, ..] if like.text == "like" && me.text == "me" && first.is("function") => Some(length + 2),
        _ => is_tied.then_some(length),
    }
}
