//! Reads the facts of one statement: finds the clauses that state them, and how far each text runs.

use std::ops::Range;

use super::{
    FACT_CHARS_MAX, FactKind, StandingFact,
    clauses::{self, Clause, Link},
    plain::Plain,
    point::{Point, Topic},
    rules::{self, Meaning},
    words::{self, Word},
};
use crate::text;

/// A longer clause is more than an item of a list.
const ITEM_WORDS_MAX: usize = 7;

/// The standing facts in one claim's statement, which a user typed or which describes the user.
pub fn read(statement: &str) -> Vec<StandingFact> {
    let statement = statement.trim();
    let statement = match statement.split_once(':') {
        Some((label, _)) if label.eq_ignore_ascii_case("assistant") => return Vec::new(),
        Some((label, said)) if label.eq_ignore_ascii_case("user") => said,
        _ => statement,
    };
    let words = words::split(statement);
    let is_personal = |word: &Word| word.is_any(&["i", "me", "my", "we", "our", "you", "your", "?"]);
    let mut reader = Reader { is_note: !words.iter().any(is_personal), ..Reader::default() };
    clauses::split(&words).iter().for_each(|clause| reader.take(clause));
    reader.drafts.into_iter().filter(|draft| !draft.needs_more).filter_map(|draft| draft.into_fact(statement)).collect()
}

struct Draft {
    span: Range<usize>,
    points: Vec<Point>,
    /// The meaning and the verb that further items of a list share.
    head: Meaning,
    verb: Vec<Word>,
    /// A lone "67" or "French" tells of the user only if another fact follows it.
    needs_more: bool,
    /// "Always be brief" goes on through "and skip the apologies".
    is_instruction: bool,
}

impl Draft {
    fn into_fact(self, statement: &str) -> Option<StandingFact> {
        let mut said = statement.get(self.span.clone())?;
        let has_open_bracket = said.matches('(').count() > said.matches(')').count();
        if has_open_bracket && statement.get(self.span.end..)?.starts_with(')') {
            said = statement.get(self.span.start..=self.span.end)?;
        }
        let mut text = text::first_chars(said, FACT_CHARS_MAX);
        if text.len() < said.len() {
            text = text.rsplit_once(' ').map_or(text, |(whole_words, _)| whole_words);
        }
        let kind = self.points.iter().map(|point| point.kind).min()?;
        Some(StandingFact { kind, text: text.to_owned(), points: self.points })
    }
}

#[derive(Default)]
struct Reader {
    drafts: Vec<Draft>,
    /// Whether the statement may be a note about the user, such as "Lives in Berlin".
    is_note: bool,
    /// Whether the clause before belongs to the last draft.
    is_open: bool,
    is_supposing: bool,
    /// Where the clause before starts, if the user is its subject.
    subject_start: Option<usize>,
    /// Where a condition such as "When I fly" starts, if the clause before is one.
    condition_start: Option<usize>,
    is_after_when_you: bool,
    /// Where a thing such as "the Ioniq 5" starts, if the clause before ends with one.
    thing_start: Option<usize>,
}

impl Reader {
    fn take(&mut self, clause: &Clause) {
        let plain = Plain::of(clause.words, self.is_note);
        self.is_supposing = clause.link == Link::If || (self.is_supposing && clause.link == Link::And);
        if self.is_supposing {
            self.is_open = false;
        } else {
            self.is_open = (self.is_open && self.extend(clause, &plain)) || self.begin(clause, &plain);
            if !self.is_open {
                self.add_mentions(clause);
            }
        }
        self.subject_start = plain.is_about_user().then_some(clause.span().start);
        self.thing_start = thing_start(clause);
        let is_condition = clause.link == Link::When && !self.is_open;
        let texts: Vec<_> = plain.words.iter().take(2).map(|word| word.text.as_str()).collect();
        self.is_after_when_you = is_condition
            && matches!(texts.as_slice(), ["you", verb] | ["i", verb @ "ask"] if !["are", "have", "get", "can", "finish"].contains(verb));
        self.condition_start = clause.opening.filter(|_| is_condition);
    }

    fn begin(&mut self, clause: &Clause, plain: &Plain) -> bool {
        let mut span = clause.span();
        let own = match clause.link {
            Link::When | Link::Who => None,
            Link::RunOn => plain.read(rules::firm_meaning),
            // "When you quiz me, give hints" holds for every such time.
            Link::Pause if self.is_after_when_you && !plain.is_about_user() => {
                plain.after("always").read(rules::meaning)
            }
            _ => plain.read(rules::meaning),
        };
        let implied = || match clause.link {
            Link::Start => self.is_note.then(|| plain.as_note()).flatten().or_else(|| plain.as_fragment(clause)),
            Link::Break | Link::Pause if clause.opens_with("elliptical") || plain.is_plainly_personal() => {
                plain.as_fragment(clause)
            }
            // "The Ioniq I drive" and "the plan I pay for" name a thing before saying that it is the user's.
            Link::RunOn => {
                span.start = self.thing_start?;
                plain.as_ownership()
            }
            // "I need a recipe and am allergic to nuts" reads badly without its subject.
            Link::And | Link::But => {
                span.start = self.subject_start?;
                plain.after("i").read(rules::firm_meaning)
            }
            _ => None,
        };
        let Some((meaning, plain)) = own.or_else(implied) else { return false };
        if matches!(meaning.kind, FactKind::Prefers | FactKind::Avoids) {
            span.start = self.condition_start.unwrap_or(span.start);
        }
        if clause.span().end - span.start > FACT_CHARS_MAX {
            span.start = clause.span().start;
        }
        let is_lone = |word: &Word| !word.is("situation") && !word.is("marital") && meaning.kind == FactKind::Is;
        let needs_more = matches!(clause.words, [word] if is_lone(word));
        self.drafts.push(Draft {
            span,
            points: plain.points(meaning),
            head: meaning,
            verb: plain.verb(),
            needs_more,
            is_instruction: plain.is_lasting_instruction(),
        });
        true
    }

    /// Adds a clause to the last draft, if it goes on with it and could not stand alone.
    fn extend(&mut self, clause: &Clause, plain: &Plain) -> bool {
        let Some(draft) = self.drafts.last_mut() else { return false };
        if clause.span().end - draft.span.start > FACT_CHARS_MAX {
            return false;
        }
        let detail = |kind| Meaning { kind, topic: Topic::Detail, is_ending: false };
        let is_taste = matches!(draft.head.kind, FactKind::Prefers | FactKind::Avoids);
        let is_of_other = clause.opens_with("other") || (clause.link == Link::Who && draft.head.kind == FactKind::Has);
        let points = match clause.link {
            Link::When if is_taste && !clause.is_asked => vec![Point::new(detail(draft.head.kind), &[], false)],
            // "I get seasick, so no boat trips" draws a rule from the fact.
            Link::Break if is_taste && plain.is_ban() => vec![Point::new(detail(draft.head.kind), &[], false)],
            Link::Start | Link::When | Link::If | Link::Break | Link::RunOn => return false,
            Link::And if draft.is_instruction && !plain.is_about_user() && !clause.is_asked => {
                item_points(draft, clause, plain)
            }
            _ if is_of_other => {
                let Some((meaning, _)) = plain.as_if_user().read(rules::meaning) else { return false };
                vec![Point::new(detail(meaning.kind.min(draft.head.kind)), &[], false)]
            }
            _ if clause.opens_with("request") && clause.link == Link::Pause && !clause.opens_with("elliptical") => {
                return false;
            }
            _ if plain.is_about_user() => return false,
            _ => match plain.with_subject_left_out() {
                Some((meaning, plain)) if !plain.is_bare_item(draft.head) => {
                    draft.head = meaning;
                    draft.needs_more = false;
                    draft.verb = plain.verb();
                    plain.points(meaning)
                }
                _ if is_item(clause) => item_points(draft, clause, plain),
                _ => return false,
            },
        };
        draft.points.extend(points);
        draft.span.end = clause.span().end;
        true
    }

    fn add_mentions(&mut self, clause: &Clause) {
        let is_ours = |word: &Word| word.text == "our";
        let respell = |word: &Word| Word { text: if is_ours(word) { "my" } else { &word.text }.into(), ..word.clone() };
        let words: Vec<_> = clause.words.iter().map(respell).collect();
        for rest in (0..words.len()).filter_map(|at| words.get(at..)) {
            let Some((meaning, length)) = rules::mention(rest) else { continue };
            let phrase = rest.get(..length).unwrap_or_default();
            let span = Clause { words: phrase, ..*clause }.span();
            let points = vec![Point::new(meaning, phrase, true)];
            self.drafts.push(Draft {
                span,
                points,
                head: meaning,
                verb: Vec::new(),
                needs_more: false,
                is_instruction: false,
            });
        }
    }
}

fn thing_start(clause: &Clause) -> Option<usize> {
    let phrase = || clause.words.iter().rev().take(ITEM_WORDS_MAX);
    let is_thing = |word: &Word| ["brand", "possession", "pet", "plan", "aid"].iter().any(|class| word.is(class));
    let names_thing = phrase().take_while(|word| !word.is("function")).any(is_thing);
    let article = phrase().find(|word| word.is("function")).filter(|word| names_thing && word.text == "the")?;
    Some(article.span.start)
}

/// Whether a clause is only a noun phrase, as "and shellfish" or "aged 4" is.
fn is_item(clause: &Clause) -> bool {
    let has_verb = clause.words.iter().any(|word| ["auxiliary", "subject", "verb"].iter().any(|it| word.is(it)));
    let is_question = clause.is_asked && clause.link == Link::Pause;
    clause.words.len() <= ITEM_WORDS_MAX
        && clause.link != Link::Who
        && !(has_verb || is_question || clause.opens_with("request"))
}

fn item_points(draft: &Draft, clause: &Clause, plain: &Plain) -> Vec<Point> {
    let head = draft.head;
    // The "Germany" of "Berlin, Germany" is part of the value.
    if head.topic == Topic::Home && clause.link == Link::Pause && clause.words.iter().all(|word| word.is_capitalised) {
        return Vec::new();
    }
    // In "no longer allergic to nuts, just eggs" the item is not taken back.
    let is_negative = head.is_ending || draft.points.last().is_some_and(|point| point.is_denial);
    let is_contrast = clause.link == Link::But || clause.words.iter().any(|it| it.is_any(&["just", "only", "not"]));
    let is_unclear = is_contrast || (is_negative && head.topic == Topic::Allergy && clause.link == Link::Pause);
    let topic = if is_unclear || head.topic.has_one_value() { Topic::Detail } else { head.topic };
    let words = [draft.verb.as_slice(), &plain.words].concat();
    vec![Point::new(Meaning { topic, ..head }, &words, false)]
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn texts(statement: &str) -> Vec<String> {
        read(statement).into_iter().map(|fact| fact.text).collect()
    }

    fn check_kind(kind: FactKind, statements: &[&str]) {
        let is_right = |statement: &str| read(statement).iter().map(|fact| fact.kind).eq([kind]);
        let wrong: Vec<_> = statements.iter().filter(|statement| !is_right(statement)).collect();
        assert!(wrong.is_empty(), "{wrong:#?}");
    }

    fn check_nothing(statements: &[&str]) {
        let wrong: Vec<_> = statements.iter().flat_map(|statement| texts(statement)).collect();
        assert!(wrong.is_empty(), "{wrong:#?}");
    }

    #[test]
    fn who_the_user_is_is_read() {
        check_kind(FactKind::Is, &["My name is Ana", "im 34", "I work at Acme", "I’m from Spain", "Nurse here"]);
    }

    #[test]
    fn what_the_user_has_is_read() {
        check_kind(FactKind::Has, &["We have two kids", "I've got asthma", "I'm on the Pro plan", "My son is 5"]);
    }

    #[test]
    fn what_the_user_prefers_is_read() {
        check_kind(FactKind::Prefers, &["I hate cilantro", "I run every morning", "From now on, answer in French"]);
    }

    #[test]
    fn what_the_user_avoids_is_read() {
        check_kind(FactKind::Avoids, &["I'm allergic to nuts", "I don't eat pork", "I keep kosher", "I'm vegan"]);
    }

    #[test]
    fn a_note_about_the_user_is_read_whole() {
        let notes = ["User is allergic to peanuts", "Lives in Berlin", "Is vegetarian", "Prefers aisle seats"];
        for note in notes.into_iter().chain(["Name is Ana", "Does not eat pork", "The user's dog is named Rex"]) {
            assert_eq!(texts(note), [note]);
        }
    }

    #[test]
    fn the_request_is_left_out() {
        assert_eq!(texts("Can you find a recipe, I'm allergic to nuts, thanks"), ["I'm allergic to nuts"]);
        assert_eq!(texts("btw im vegan what should i cook"), ["im vegan"]);
    }

    #[test]
    fn a_list_stays_with_its_verb() {
        assert_eq!(texts("I can't eat eggs, soy or fish, any ideas?"), ["I can't eat eggs, soy or fish"]);
    }

    #[test]
    fn clauses_with_their_own_subjects_are_separate_facts() {
        assert_eq!(texts("I live in Oslo and I have a cat"), ["I live in Oslo", "I have a cat"]);
    }

    #[test]
    fn a_preference_keeps_its_condition() {
        assert_eq!(texts("When I fly, I prefer aisle seats"), ["When I fly, I prefer aisle seats"]);
    }

    #[test]
    fn the_user_label_is_stripped() {
        assert_eq!(texts("User: I'm vegan"), ["I'm vegan"]);
    }

    #[test]
    fn the_assistant_states_no_facts() {
        check_nothing(&["Assistant: I prefer short answers"]);
    }

    #[test]
    fn what_passes_is_no_fact() {
        check_nothing(&["I'm tired", "I have a headache", "I have a question", "I'm in Rome this week"]);
    }

    #[test]
    fn what_is_not_asserted_is_no_fact() {
        check_nothing(&[
            "Am I allergic to nuts?",
            "If I am vegan and I live in Oslo, what then?",
            "Pretend I'm a doctor",
            "Translate \"I live in Berlin\"",
            "I wish I had a dog",
            "I used to live in Rome",
        ]);
    }

    #[test]
    fn a_reaction_is_no_fact() {
        check_nothing(&["I love that idea", "I like the second one", "Works for me", "Love it"]);
    }

    #[test]
    fn a_very_long_statement_is_read() {
        assert_eq!(read(&"I'm vegan, ".repeat(5_000)).len(), 5_000);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_text_gives_short_verbatim_facts(
            statement in "((I|I'm|my|User|love|allergic to|have a|dog|and|when|Is|é|İ|[,:()\"'’?-]|\\PC{1,9}) ?){0,90}"
        ) {
            let facts = read(&statement);
            for fact in &facts {
                prop_assert!(!fact.text.is_empty() && statement.contains(&fact.text));
                prop_assert!(fact.text.chars().count() <= FACT_CHARS_MAX);
            }
            super::super::current(facts.into_iter().enumerate().collect());
        }
    }
}
