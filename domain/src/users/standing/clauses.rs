//! Cuts a statement's words into clauses, and leaves out those that the user does not assert.

use std::ops::Range;

use super::words::Word;

/// What stands between a clause and the one before.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Link {
    Start,
    /// A comma, colon, bracket or dash.
    Pause,
    And,
    But,
    Who,
    When,
    If,
    /// A full stop, or a word such as "so" or "because".
    Break,
    /// Nothing: a new subject or a question simply begins.
    RunOn,
}

#[derive(Debug)]
pub struct Clause<'a> {
    /// Among the clauses of its statement.
    pub position: usize,
    pub link: Link,
    /// Never empty.
    pub words: &'a [Word],
    /// Whether a question mark follows at once.
    pub is_asked: bool,
    /// The byte at which the linking word starts.
    pub opening: Option<usize>,
}

impl Clause<'_> {
    pub fn span(&self) -> Range<usize> {
        self.words.first().map_or(0, |word| word.span.start)..self.words.last().map_or(0, |word| word.span.end)
    }

    pub fn opens_with(&self, class: &str) -> bool {
        self.words.iter().find(|word| !word.is("filler")).is_some_and(|word| word.is(class))
    }

    /// Whether it asks for something now. "Always give me metric" and "give me tea any day" ask for good.
    pub fn is_request(&self) -> bool {
        let mut words = self.words.iter().filter(|word| !word.is("filler") && word.text != "please");
        let Some(first) = words.next() else { return true };
        let second_is = {
            let second = words.next();
            move |any: &[&str]| second.is_some_and(|word| word.is_any(any))
        };
        let asks = match first.text.as_str() {
            "i" | "we" => second_is(&["need", "want"]),
            "am" | "is" | "are" | "can" | "could" | "would" | "should" | "will" | "do" | "does" | "did" => {
                !second_is(&["not"])
            }
            _ => first.is("asking"),
        };
        let is_question = self.is_asked || first.is_any(&["is", "are", "what", "how", "where", "why", "which"]);
        asks && (is_question || !self.words.iter().any(|word| word.is("standing")))
    }
}

/// The clauses up to the first sign of make-believe or of someone else's words.
pub fn split(words: &[Word]) -> Vec<Clause<'_>> {
    let words = words.get(..asserted_length(words)).unwrap_or_default();
    let mut clauses = Vec::new();
    let mut link = Link::Start;
    let mut opening = None;
    let mut start = 0;
    for (at, word) in words.iter().enumerate() {
        let so_far = words.get(start..at).unwrap_or_default();
        let after = words.get(at + 1..).unwrap_or_default();
        if let Some(next_link) = link_of(so_far, word, after) {
            if !so_far.is_empty() {
                clauses.push(Clause {
                    position: clauses.len(),
                    link,
                    words: so_far,
                    is_asked: word.text == "?",
                    opening,
                });
                link = next_link;
            } else if next_link != Link::Pause && (link != Link::Start || matches!(next_link, Link::If | Link::When)) {
                link = next_link;
            }
            opening = Some(word.span.start);
            start = at + 1;
        } else if so_far.is_empty() && word.is("opener") {
            start = at + 1;
        } else if let Some(last) = so_far.last().filter(|last| begins_clause(last, word, after)) {
            clauses.push(Clause { position: clauses.len(), link, words: so_far, is_asked: false, opening });
            // "Remember that I ..." asserts what follows, and so do "When I fly I ..." and "At work I ...".
            let is_after_lead_in = so_far.first().is_some_and(|first| {
                first.is_any(&["with", "for", "becauseof", "at", "on", "in", "as", "being", "since"])
            });
            link =
                if last.is("reminder") || link == Link::When || is_after_lead_in { Link::Pause } else { Link::RunOn };
            start = at;
        }
    }
    let rest = words.get(start..).filter(|rest| !rest.is_empty());
    let position = clauses.len();
    clauses.extend(rest.map(|words| Clause { position, link, words, is_asked: false, opening }));
    clauses
}

fn link_of(so_far: &[Word], word: &Word, after: &[Word]) -> Option<Link> {
    let next_is = |words: &[&str]| after.first().is_some_and(|next| next.is_any(words));
    let last_is = |words: &[&str]| so_far.last().is_some_and(|last| last.is_any(words));
    let is_before_subject = next_is(&["i", "we", "my", "our", "it", "you", "he", "she", "they"]);
    match word.text.as_str() {
        // Its comma would part it from the instruction that it makes lasting.
        "," if last_is(&["henceforth"]) && so_far.len() == 1 => None,
        "," | ":" | "(" | ")" | "—" | "-" => Some(Link::Pause),
        // "My wife and I" is one subject, and so is "onion and garlic".
        "and" | "or" if is_plain_noun(so_far) && after.get(..1).is_some_and(is_plain_noun) => None,
        "and" if matches!(so_far, [me] if me.text == "me") => None,
        "and" if next_is(&["i"]) && matches!(so_far, [my, who] if my.text == "my" && who.is("relation")) => None,
        "and" | "or" | "nor" | "&" | "plus" if word.text != "plus" || !word.is_capitalised => Some(Link::And),
        "but" | "although" | "though" | "except" => Some(Link::But),
        "who" if !last_is(&["someone", "somebody", "person"]) => Some(Link::Who),
        "when" | "whenever" | "while" if !last_is(&["is", "are"]) => Some(Link::When),
        "if" | "unless" | "whether" if !last_is(&["prefer", "it"]) => Some(Link::If),
        "so" if !last_is(&["am", "is", "are", "not"]) && !next_is(&["much"]) => Some(Link::Break),
        "since" | "as" | "cause" | "given" | "considering" if is_before_subject => Some(Link::Break),
        "because" | "which" | "." | ";" | "!" | "?" | "…" | "|" => Some(Link::Break),
        _ => None,
    }
}

/// Whether these are one word that says nothing of the user by itself, as "vegan" would.
fn is_plain_noun(words: &[Word]) -> bool {
    let telling = ["function", "filler", "action", "past", "diet", "condition", "situation", "marital", "job", "role"];
    matches!(words, [word] if !word.is_number() && !telling.iter().any(|class| word.is(class)))
}

fn begins_clause(last: &Word, word: &Word, after: &[Word]) -> bool {
    let next_is = |words: &[&str]| after.first().is_some_and(|next| next.is_any(words));
    match word.text.as_str() {
        // "The thing is I ..." is no question.
        "i" | "we" if last.text == "is" => true,
        "i" | "we" => !last.is("auxiliary") && !last.is("embedder") && !last.is_any(&["and", "henceforth"]),
        "my" | "our" => last.is("reminder") && last.text != "is",
        "what" | "how" | "where" | "why" if last.text == "here" => true,
        "what" | "how" | "where" | "why" => !last.is("function") && !last.is_any(&["like", "love", "hate", "know"]),
        "can" | "could" | "would" | "should" | "do" | "is" | "are" => next_is(&["you", "i", "there"]),
        "please" => !last.is_any(&[",", "henceforth", "you"]),
        "any" => next_is(&["tips", "ideas", "advice", "suggestions", "recommendations", "recs", "thoughts", "good"]),
        "looking" | "trying" | "wondering" | "hoping" => !last.is("auxiliary") && !last.is("filler"),
        _ => false,
    }
}

/// How many words come before the statement turns to role play, a supposition, or a text to work on.
fn asserted_length(words: &[Word]) -> usize {
    let mut is_editing = false;
    for (at, word) in words.iter().enumerate() {
        let before = |back: usize, any: &[&str]| {
            at.checked_sub(back).and_then(|at| words.get(at)).is_some_and(|word| word.is_any(any))
        };
        let is_own_report = ["i", "doctor", "doc", "gp", "dietitian", "cardiologist"];
        let ends = match word.text.as_str() {
            "say" | "says" | "said" | "saying" | "wrote" | "writes" | "thinks" | "claims" | "stating" | "texted" => {
                !(1..=3).any(|back| before(back, &is_own_report))
            }
            "as" | "like" => before(1, &["act", "acting"]),
            "play" | "playing" => before(1, &["role", "lets"]),
            // "You're the interviewer and I'm ..." hands out roles.
            "the" | "my" => {
                at == 2 && before(2, &["you"]) && before(1, &["are"]) && words.get(3).is_none_or(|it| it.text != "best")
            }
            "if" => before(1, &["what", "as"]),
            "him" | "her" | "them" => before(1, &["tell", "telling", "told"]),
            "story" | "novel" | "game" | "scene" | "scenario" | "dream" | "campaign" | "script" => {
                before(2, &["in", "for"]) && before(1, &["this", "my", "the", "our"]) && at <= 3
            }
            "assume" => !before(1, &["can", "always", "not", "people", "never"]),
            ":" => is_editing,
            _ => word.is("pretence"),
        };
        if ends {
            return at;
        }
        is_editing |= word.is("editing") || word.is("fiction");
    }
    words.len()
}
