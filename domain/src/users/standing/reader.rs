//! Finds the candidates in one statement, clause by clause: the texts that may be facts.

use std::cmp::Reverse;

use super::{
    FACT_CHARS_MAX, FactKind,
    clauses::{self, Clause, Link},
    draft::{Draft, Source},
    features, phrases,
    plain::{self, Plain},
    rules::{self, Meaning},
    words::{self, Word},
};

/// The longest noun phrase that is looked for at the end of a clause.
const THING_WORDS_MAX: usize = 6;

const FRAGMENT_WORDS_MAX: usize = 9;
/// Without an "I", a fragment needs a word of one of these classes to be about a person.
const PERSONAL_CLASSES: &str = "job role relation pet condition aid body diet food situation marital nationality \
    language brand possession format style answer pursuit pastime habitual elliptical";

pub struct Candidate {
    pub draft: Draft,
    pub features: Vec<String>,
}

/// In the order of their starts. They may overlap, and then the longer comes first.
pub fn candidates(statement: &str) -> Vec<Candidate> {
    let words = words::split(statement);
    let clauses = clauses::split(&words);
    let is_english = is_english_prose(&words);
    let is_personal = |word: &Word| word.is_any(&["i", "me", "my", "we", "our", "you", "your", "?"]);
    let mut reader = Reader { is_note: !words.iter().any(is_personal), ..Reader::default() };
    clauses.iter().for_each(|clause| reader.take(clause));
    let mut drafts = reader.drafts;
    drafts.extend(reader.phrases);
    let has_typed_subject = |draft: &Draft| draft.plain.words.first().is_some_and(|word| !word.span.is_empty());
    // The model knows only English chat, and would guess at anything else.
    drafts.retain(|draft| is_english || (draft.source.is_ruled() && has_typed_subject(draft)));
    drafts.sort_by_key(|draft| (draft.span.start, Reverse(draft.span.end)));
    drafts.into_iter().map(|draft| Candidate { features: features::of(&draft, &words, &clauses), draft }).collect()
}

fn is_english_prose(words: &[Word]) -> bool {
    let is_other_script = |word: &Word| word.text.chars().any(|c| c.is_alphabetic() && c > '\u{24f}');
    // The "Los" of "Los Angeles" is part of a name.
    let foreign = words.iter().filter(|word| (word.is("foreign") && !word.is_name()) || is_other_script(word)).count();
    let english = words.iter().filter(|word| word.is("function") && word.text.len() > 1).count();
    let is_code = |word: &Word| word.is_any(&["=", "{", "}", "[", "<", ">", "\\"]);
    (foreign == 0 || foreign * 2 < english) && !words.iter().any(is_code)
}

#[derive(Default)]
struct Reader {
    drafts: Vec<Draft>,
    phrases: Vec<Draft>,
    /// Whether the statement may be a note about the user, such as "Lives in Berlin".
    is_note: bool,
    /// Whether the clause before belongs to the last draft, and a rule has read that.
    is_open: bool,
    is_supposing: bool,
    before: Lead,
}

/// What a clause offers to the next. Each field is the byte at which a fact's text would then start.
#[derive(Default)]
struct Lead {
    /// The user as its subject.
    subject: Option<usize>,
    /// A condition, such as "When I fly".
    condition: Option<usize>,
    /// An occasion for the assistant, such as "When you quiz me".
    occasion: Option<usize>,
    /// A thing at its end, such as "the Ioniq 5".
    thing: Option<usize>,
    /// A wish or an order, which a following "always" makes lasting.
    wish: Option<usize>,
}

impl Lead {
    fn of(clause: &Clause, plain: &Plain) -> Self {
        let start = clause.span().start;
        let condition = clause.opening.filter(|_| clause.link == Link::When);
        let is_occasion = match plain.words.as_slice() {
            [you, verb, ..] if you.text == "you" => !verb.is("auxiliary") && !verb.is_any(&["get", "finish"]),
            [i, verb, ..] => i.text == "i" && verb.text == "ask",
            _ => false,
        };
        let is_report = clause.opens_with("deictic") || clause.is_asked;
        Self {
            subject: plain.is_about_user().then_some(start),
            condition,
            occasion: condition.filter(|_| is_occasion),
            thing: thing_start(clause),
            wish: (!is_report).then_some(start),
        }
    }
}

impl Reader {
    fn take(&mut self, clause: &Clause) {
        let plain = Plain::of(clause.words, self.is_note);
        self.is_supposing = clause.link == Link::If || (self.is_supposing && clause.link == Link::And);
        if self.is_supposing {
            self.is_open = false;
            self.before = Lead::default();
            return;
        }
        let goes_on = self.is_open && self.drafts.last_mut().is_some_and(|draft| draft.extend(clause, &plain));
        self.is_open = goes_on || self.begin(clause, &plain);
        if !self.is_open {
            self.add_unruled(clause, &plain);
            self.phrases.extend(phrases::of(clause));
        }
        self.before = if goes_on { Lead::default() } else { Lead::of(clause, &plain) };
    }

    fn begin(&mut self, clause: &Clause, plain: &Plain) -> bool {
        let span = clause.span();
        let alone = self.read_alone(clause, plain).map(|reading| (span.start, reading));
        let Some((start, (meaning, plain))) = alone.or_else(|| self.read_with_lead(clause, plain)) else {
            return false;
        };
        let is_conditional = matches!(meaning.kind, FactKind::Prefers | FactKind::Avoids);
        let start = self.before.condition.filter(|_| is_conditional).unwrap_or(start);
        let start = if span.end - start > FACT_CHARS_MAX { span.start } else { start };
        self.drafts.push(Draft::new(Source::Rule, clause, start..span.end, meaning, plain));
        true
    }

    fn read_alone(&self, clause: &Clause, plain: &Plain) -> Option<(Meaning, Plain)> {
        let may_be_fragment = clause.opens_with("elliptical") || plain.is_plainly_personal();
        match clause.link {
            Link::When | Link::Who => None,
            Link::RunOn => plain.read(rules::firm_meaning),
            Link::Start => plain
                .read(rules::meaning)
                .or_else(|| self.is_note.then(|| plain.as_note()).flatten())
                .or_else(|| plain.as_fragment(clause)),
            Link::Break | Link::Pause if may_be_fragment => {
                plain.read(rules::meaning).or_else(|| plain.as_fragment(clause))
            }
            _ => plain.read(rules::meaning),
        }
    }

    /// Reads a clause that needs the one before, and gives the start of the text that they make.
    fn read_with_lead(&self, clause: &Clause, plain: &Plain) -> Option<(usize, (Meaning, Plain))> {
        let lead = &self.before;
        match clause.link {
            Link::Pause if plain.is_lasting_marker() => {
                lead.wish.zip(Some((Meaning::detail(FactKind::Prefers), plain.clone())))
            }
            Link::Pause => lead.occasion.and_then(|start| Some((start, plain.after("always").read(rules::meaning)?))),
            Link::RunOn => lead.thing.zip(plain.as_ownership()),
            // "I need a recipe and am allergic to nuts" reads badly without its subject.
            Link::And | Link::But => {
                lead.subject.and_then(|start| Some((start, plain.after("i").read(rules::firm_meaning)?)))
            }
            _ => None,
        }
    }

    /// Leaves a clause that no rule reads to the model, unless it asks for something.
    fn add_unruled(&mut self, clause: &Clause, plain: &Plain) {
        let is_after_occasion = self.before.occasion.is_some();
        let goes_on = self.drafts.last_mut().is_some_and(|last| last.extend_unruled(clause, is_after_occasion));
        let is_after_fact = self.drafts.last().is_some_and(|last| last.source.is_ruled());
        if goes_on || clause.is_request() || (self.is_note && !is_after_fact && is_impersonal(clause)) {
            return;
        }
        let mut draft = Draft::unruled(Source::Clause, clause, plain.clone());
        // Without its "when" the clause would say something else.
        draft.span.start = clause.opening.filter(|_| clause.link == Link::When).unwrap_or(draft.span.start);
        self.drafts.push(draft);
    }
}

/// Whether a clause with no "I" or "you" near it is about something else, as "The server is down" is.
fn is_impersonal(clause: &Clause) -> bool {
    let has = |classes: &str| clause.words.iter().any(|word| classes.split_whitespace().any(|class| word.is(class)));
    let is_verb = |word: &Word| word.is("auxiliary") || word.is("verb") || plain::simple_form(&word.text).is_some();
    let has_subject = clause.words.iter().skip(1).any(is_verb) || plain::has_transitive_verb(clause.words);
    let is_fragment = !has_subject && clause.words.len() <= FRAGMENT_WORDS_MAX;
    let names_user = clause.words.iter().take(2).any(|word| word.text == "user")
        || clause.words.last().is_some_and(|word| word.is_any(&["here", "please"]));
    !(names_user || has("opinion ban") || (is_fragment && has(PERSONAL_CLASSES)))
}

fn thing_start(clause: &Clause) -> Option<usize> {
    let last_function = clause.words.iter().rev().take(THING_WORDS_MAX).find(|word| word.is("function"));
    let article = last_function.filter(|word| word.text == "the")?;
    Some(article.span.start)
}
