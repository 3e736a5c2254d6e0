//! A text that may be a fact. It grows as long as the clauses after it go on with it.

use std::ops::Range;

use super::{
    FACT_CHARS_MAX, FactKind, StandingFact,
    clauses::{Clause, Link},
    plain::Plain,
    point::{Point, Topic},
    rules::{self, Meaning},
    words::Word,
};
use crate::{named_enum, text};

/// A longer clause is more than an item of a list.
const ITEM_WORDS_MAX: usize = 7;

named_enum! {
    #[schema(as = FactSource)]
    Source {
        /// A clause that a rule reads.
        Rule = "rule",
        /// Any other clause.
        Clause = "clause",
        /// A noun phrase that a rule reads.
        Mention = "mention",
        /// Any other noun phrase.
        Phrase = "phrase",
    }
}

impl Source {
    pub fn is_ruled(self) -> bool {
        matches!(self, Self::Rule | Self::Mention)
    }

    pub fn is_phrase(self) -> bool {
        matches!(self, Self::Mention | Self::Phrase)
    }
}

pub struct Draft {
    pub source: Source,
    pub span: Range<usize>,
    /// The positions of its clauses in the statement.
    pub clauses: Range<usize>,
    /// Its first clause.
    pub plain: Plain,
    points: Vec<Point>,
    /// The meaning and the verb that further items of a list share.
    head: Meaning,
    verb: Vec<Word>,
    /// "Always be brief" goes on through "and skip the apologies".
    is_instruction: bool,
    /// In "my sister lives in Paris and works at Acme" the employer is not the user's.
    is_about_other: bool,
}

impl Draft {
    pub fn new(source: Source, clause: &Clause, span: Range<usize>, meaning: Meaning, plain: Plain) -> Self {
        Self {
            source,
            span,
            clauses: clause.position..clause.position + 1,
            points: plain.points(meaning),
            head: meaning,
            verb: plain.verb(),
            is_instruction: plain.is_lasting_instruction(),
            is_about_other: plain.is_about_other(),
            plain,
        }
    }

    /// Its kind is a placeholder until `set_kind`.
    pub fn unruled(source: Source, clause: &Clause, plain: Plain) -> Self {
        Self::new(source, clause, clause.span(), Meaning::detail(FactKind::Prefers), plain)
    }

    pub fn set_kind(&mut self, kind: FactKind) {
        // Without a rule it is unclear what would take back an allergy, so nothing does.
        let topic = if kind == FactKind::Avoids || self.is_about_other { Topic::Detail } else { Topic::General };
        self.points = self.plain.points(Meaning { kind, topic, is_ending: false });
    }

    pub fn kind(&self) -> FactKind {
        self.points.iter().map(|point| point.kind).min().unwrap_or(self.head.kind)
    }

    pub fn topic(&self) -> Topic {
        self.points.first().map_or(Topic::Detail, |point| point.topic)
    }

    pub fn is_retraction(&self) -> bool {
        self.points.iter().any(|point| point.is_ending)
    }

    /// A remark that is no fact by itself adds no points, so that it does not keep an outdated fact alive.
    pub fn join(&mut self, next: Self, is_fact: bool) {
        self.span.end = next.span.end;
        self.clauses.end = next.clauses.end;
        if is_fact {
            self.points.extend(next.points);
        }
    }

    /// Takes in the next clause, if no rule reads either and they are a list, or a wish and its occasion.
    pub fn extend_unruled(&mut self, clause: &Clause, is_after_occasion: bool) -> bool {
        let is_next = self.source == Source::Clause && self.clauses.end == clause.position;
        let fits = is_next && clause.span().end - self.span.start <= FACT_CHARS_MAX;
        let belongs = match clause.link {
            Link::And => is_item(clause),
            Link::When => clause.words.first().is_some_and(|word| word.text == "you"),
            Link::Pause => is_after_occasion && !clause.is_asked,
            _ => false,
        };
        if fits && belongs {
            self.span.end = clause.span().end;
            self.clauses.end += 1;
            self.plain.words.extend(clause.words.iter().cloned());
        }
        fits && belongs
    }

    /// Takes in the next clause, if it goes on with this fact and could not stand alone.
    pub fn extend(&mut self, clause: &Clause, plain: &Plain) -> bool {
        let fits = clause.span().end - self.span.start <= FACT_CHARS_MAX;
        let Some(points) = fits.then(|| self.further_points(clause, plain)).flatten() else { return false };
        self.points.extend(points);
        self.span.end = clause.span().end;
        self.clauses.end += 1;
        true
    }

    fn further_points(&mut self, clause: &Clause, plain: &Plain) -> Option<Vec<Point>> {
        let kind = self.head.kind;
        let detail = |kind| Some(vec![Point::new(Meaning::detail(kind), &[], false)]);
        let is_request = clause.link == Link::Pause && clause.opens_with("request") && !clause.opens_with("elliptical");
        match clause.link {
            Link::When if matches!(kind, FactKind::Prefers | FactKind::Avoids) && !clause.is_asked => detail(kind),
            // "I get seasick, so no boat trips" draws a rule from the fact.
            Link::Break if plain.is_ban() => detail(if kind == FactKind::Prefers { kind } else { FactKind::Avoids }),
            Link::Start | Link::When | Link::If | Link::Break | Link::RunOn => None,
            _ if plain.is_lasting_marker() => Some(Vec::new()),
            _ if plain.is_about_user() || is_request => None,
            Link::And if self.is_instruction && !clause.is_asked => detail(kind),
            _ if clause.opens_with("other") || (clause.link == Link::Who && kind == FactKind::Has) => {
                self.is_about_other = true;
                detail(plain.as_if_user().read(rules::meaning)?.0.kind.min(kind))
            }
            _ => match plain.with_subject_left_out().filter(|(_, plain)| !plain.is_bare_item(self.head)) {
                Some((meaning, _)) if self.is_about_other => detail(meaning.kind.min(kind)),
                Some((meaning, plain)) => {
                    self.head = meaning;
                    self.verb = plain.verb();
                    Some(plain.points(meaning))
                }
                None => is_item(clause).then(|| self.item_points(clause, plain)),
            },
        }
    }

    fn item_points(&self, clause: &Clause, plain: &Plain) -> Vec<Point> {
        let head = self.head;
        // The "Germany" of "Berlin, Germany" is part of the value.
        if head.topic == Topic::Home
            && clause.link == Link::Pause
            && clause.words.iter().all(|word| word.is_capitalised)
        {
            return Vec::new();
        }
        // In "no longer allergic to nuts, just eggs" the item is not taken back.
        let is_negative = head.is_ending || self.points.last().is_some_and(|point| point.is_denial);
        let is_contrast = clause.link == Link::But || clause.words.iter().any(|it| it.is_any(&["just", "only", "not"]));
        let is_unclear = is_contrast || (is_negative && head.topic == Topic::Allergy && clause.link == Link::Pause);
        let topic =
            if is_unclear || self.is_about_other || head.topic.has_one_value() { Topic::Detail } else { head.topic };
        let words = [self.verb.as_slice(), &plain.words].concat();
        vec![Point::new(Meaning { topic, ..head }, &words, false)]
    }

    pub fn into_fact(self, statement: &str, is_sure: bool) -> Option<StandingFact> {
        let mut said = statement.get(self.span.clone())?;
        let has_open_bracket = said.matches('(').count() > said.matches(')').count();
        if has_open_bracket && statement.get(self.span.end..)?.starts_with(')') {
            said = statement.get(self.span.start..=self.span.end)?;
        }
        let mut text = text::first_chars(said, FACT_CHARS_MAX);
        if text.len() < said.len() {
            text = text.rsplit_once(' ').map_or(text, |(whole_words, _)| whole_words);
        }
        Some(StandingFact { kind: self.kind(), text: text.to_owned(), is_sure, points: self.points })
    }
}

/// Whether a clause is only a noun phrase, as "and shellfish" or "aged 4" is.
fn is_item(clause: &Clause) -> bool {
    let has_verb = clause.words.iter().any(|word| ["auxiliary", "subject", "verb"].iter().any(|it| word.is(it)));
    let is_question = clause.is_asked && clause.link == Link::Pause;
    clause.words.len() <= ITEM_WORDS_MAX
        && clause.link != Link::Who
        && !(has_verb || is_question || clause.opens_with("request"))
}
