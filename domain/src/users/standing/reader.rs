//! Reads the facts of one statement, clause by clause.

use super::{
    FACT_CHARS_MAX, FactKind, StandingFact,
    clauses::{self, Clause, Link},
    draft::Draft,
    plain::Plain,
    rules::{self, Meaning},
    words::{self, Word},
};

/// The longest noun phrase that is looked for at the end of a clause.
const THING_WORDS_MAX: usize = 6;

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
    reader.drafts.into_iter().filter_map(|draft| draft.into_fact(statement)).collect()
}

#[derive(Default)]
struct Reader {
    drafts: Vec<Draft>,
    /// Whether the statement may be a note about the user, such as "Lives in Berlin".
    is_note: bool,
    /// Whether the clause before belongs to the last draft.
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
            self.add_mentions(clause);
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
        self.drafts.push(Draft::new(start..span.end, meaning, &plain));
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

    fn add_mentions(&mut self, clause: &Clause) {
        let is_ours = |word: &Word| word.text == "our";
        let respell = |word: &Word| Word { text: if is_ours(word) { "my" } else { &word.text }.into(), ..word.clone() };
        let words: Vec<_> = clause.words.iter().map(respell).collect();
        for rest in (0..words.len()).filter_map(|at| words.get(at..)) {
            let Some((meaning, length)) = rules::mention(rest) else { continue };
            let phrase = Clause { words: rest.get(..length).unwrap_or_default(), ..*clause };
            if self.drafts.last().is_none_or(|last| last.span.end <= phrase.span().start) {
                self.drafts.push(Draft::new(phrase.span(), meaning, &Plain::of(phrase.words, false)));
            }
        }
    }
}

fn thing_start(clause: &Clause) -> Option<usize> {
    let phrase = || clause.words.iter().rev().take(THING_WORDS_MAX);
    let is_thing = |word: &Word| ["brand", "possession", "pet", "plan", "aid"].iter().any(|class| word.is(class));
    let names_thing = phrase().take_while(|word| !word.is("function")).any(is_thing);
    let article = phrase().find(|word| word.is("function")).filter(|word| names_thing && word.text == "the")?;
    Some(article.span.start)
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
    fn a_request_can_give_a_fact_away() {
        assert_eq!(texts("Will this rack fit my 2017 Subaru Outback?"), ["my 2017 Subaru Outback"]);
    }

    #[test]
    fn a_long_clause_is_cut_between_words() {
        let texts = texts(&format!("I love {}", "crème brûlée ".repeat(40)));
        assert!(texts[0].ends_with(" crème") || texts[0].ends_with(" brûlée"));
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
            statement in "((I|I'm|my|User|love|allergic|have a|dog|and|Is|é|İ|[,:()\"'’?-]|\\PC{1,9}) ?){0,90}"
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
