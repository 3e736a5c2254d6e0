//! What the model sees of a candidate. Any change here needs a refit: see `fit.rs`.

use std::ops::Range;

use super::{
    clauses::Clause,
    draft::{Draft, Source},
    words::Word,
};

/// How many words of the candidate, and on either side of it, are looked at. It keeps the work linear.
const WINDOW_WORDS: usize = 30;

/// A word's shape is the first of these classes that it has.
const SHAPES: &str = "stranger relation job role pet condition aid diet food reaction nationality language situation \
    marital brand tool possession commonplace pursuit format style period recurring passing calendar time number \
    likes habitual opinion fleeting body plan tier command momentary action past gerund";

/// The distinct features of a candidate, given all the words and clauses of its statement.
pub fn of(draft: &Draft, words: &[Word], clauses: &[Clause]) -> Vec<String> {
    let Range { start, end } = draft.span;
    let (before, rest) = words.split_at(words.partition_point(|word| word.span.start < start));
    let (inside, after) = rest.split_at(rest.partition_point(|word| word.span.start < end));
    let source = draft.source.as_str();
    let mut features = vec!["bias".into(), format!("source {source}")];
    if draft.source.is_ruled() {
        features.push(format!("rule {source} {}", draft.kind().as_str()));
        features.push(format!("topic {source} {}", draft.topic().as_str()));
    }
    features.push(format!("length {source} {}", inside.len().min(12).div_ceil(2)));
    let is_personal =
        words.iter().take(2 * WINDOW_WORDS).any(|word| word.is_any(&["i", "me", "my", "we", "us", "our"]));
    features.push(format!("personal {source} {is_personal}"));
    if !is_personal {
        features.push(format!("impersonal {}", words.first().map_or("", shape)));
        features.push(format!("impersonal {}", words.iter().take(WINDOW_WORDS).filter(|it| it.is("function")).count()));
    }
    add_words(&mut features, source, inside);
    add_grammar(&mut features, draft);
    add_surroundings(&mut features, "before", before.iter().rev());
    add_surroundings(&mut features, "after", after.iter());
    add_place(&mut features, draft, clauses);
    if draft.source.is_phrase() {
        features.push(format!("follows {}", before.last().map_or("^", shape)));
        features.push(format!("precedes {}", after.first().map_or("$", shape)));
        features.push(format!("head {}", inside.last().map_or("", shape)));
    }
    features.sort();
    features.dedup();
    features
}

fn add_words(features: &mut Vec<String>, source: &str, words: &[Word]) {
    for word in words.iter().take(WINDOW_WORDS) {
        features.push(format!("word {}", singular(&word.text)));
        let ending = word.text.get(word.text.len().saturating_sub(3)..).filter(|_| word.text.len() > 5);
        features.extend(ending.map(|ending| format!("ending {ending}")));
        for class in word.classes.names().chain(word.is_name().then_some("name")) {
            features.push(format!("class {class}"));
            features.push(format!("class {source} {class}"));
        }
    }
}

fn add_grammar(features: &mut Vec<String>, draft: &Draft) {
    let words = || draft.plain.words.iter();
    let texts: Vec<_> = ["^"].into_iter().chain(words().map(|word| word.text.as_str())).chain(["$"]).collect();
    let shapes: Vec<_> = ["^"].into_iter().chain(words().map(shape)).chain(["$"]).collect();
    features.extend(texts.windows(2).map(|pair| format!("words {}", pair.join(" "))));
    features.extend(shapes.windows(2).chain(shapes.windows(3)).map(|run| format!("shapes {}", run.join(" "))));
    let source = draft.source.as_str();
    features.extend((2..=4).filter_map(|to| Some(format!("opens {source} {}", shapes.get(1..to)?.join(" ")))));
}

/// `words` start with the nearest.
fn add_surroundings<'a>(features: &mut Vec<String>, side: &str, words: impl Iterator<Item = &'a Word>) {
    for word in words.take(WINDOW_WORDS) {
        if word.is("function") || word.is("habitual") {
            features.push(format!("{side} {}", word.text));
        } else {
            features.extend(word.classes.names().map(|class| format!("{side} @{class}")));
        }
    }
}

fn add_place(features: &mut Vec<String>, draft: &Draft, clauses: &[Clause]) {
    let Some(clause) = clauses.get(draft.clauses.start) else { return };
    let source = draft.source.as_str();
    features.push(format!("link {source} {:?}", clause.link));
    features.push(format!("link {:?} {}", clause.link, draft.plain.words.first().map_or("", shape)));
    features.extend(clause.is_asked.then(|| format!("asked {source}")));
    features.extend(clause.is_request().then(|| format!("request {source}")));
    let previous = draft.clauses.start.checked_sub(1).and_then(|at| clauses.get(at));
    let neighbours = [("previous", previous), ("next", clauses.get(draft.clauses.end))];
    let own = (draft.source == Source::Phrase).then_some(("within", Some(clause)));
    for (side, neighbour) in neighbours.into_iter().chain(own) {
        let Some(neighbour) = neighbour else {
            features.push(format!("{side} {source} none"));
            continue;
        };
        let opening: Vec<_> = neighbour.words.iter().take(2).map(shape).collect();
        features.push(format!("{side} {}", opening.first().unwrap_or(&"")));
        features.push(format!("{side} {}", opening.join(" ")));
        features.push(format!("{side} {source} {:?}", neighbour.link));
        features.extend(neighbour.is_request().then(|| format!("{side} {source} request")));
    }
}

/// A function word itself, or the sort of any other word.
fn shape(word: &Word) -> &str {
    if word.is("function") {
        return &word.text;
    }
    let unlisted = match word {
        _ if word.is_name() => "NAME",
        _ if word.text.ends_with('s') => "WORDS",
        _ => "WORD",
    };
    let listed = || SHAPES.split_whitespace().find(|class| word.is(class));
    if word.is_number() { "number" } else { listed().unwrap_or(unlisted) }
}

fn singular(word: &str) -> &str {
    word.strip_suffix('s').filter(|stem| stem.len() > 2 && !stem.ends_with('s')).unwrap_or(word)
}
