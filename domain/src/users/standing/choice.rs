//! Chooses which of a statement's candidates are facts.

use super::{
    FactKind, StandingFact,
    draft::{Draft, Source},
    model::{self, Model},
    reader::{self, Candidate},
    words,
};

/// The chance from which a candidate is a fact. It balances recall and precision in cross-validation.
const CHANCE_MIN: f64 = 0.35;
const SURE_CHANCE_MIN: f64 = 0.7;
/// Less will do for what the user avoids, which is the worst to miss. If a rule reads it, it is always kept.
const AVOIDED_CHANCE_MIN: f64 = 0.2;
/// And for a clause that goes on with the fact before it.
const JOINED_CHANCE_MIN: f64 = 0.1;
/// Clauses are joined only while the text stays this short.
const JOINED_BYTES_MAX: usize = 120;
const DENIALS: &[&str] = &["no", "not", "never", "nothing", "without", "off", "away", "free", "stop", "quit"];

/// The standing facts in one claim's statement, which a user typed or which describes the user.
pub fn read(statement: &str) -> Vec<StandingFact> {
    read_with(&model::FITTED, statement)
}

pub fn read_with(model: &Model, statement: &str) -> Vec<StandingFact> {
    let statement = users_words(statement);
    let mut chosen = Vec::<(Draft, bool)>::new();
    for Candidate { mut draft, features } in reader::candidates(statement) {
        let verdict = model.judge(&features);
        let words = words::split(statement.get(draft.span.clone()).unwrap_or_default());
        let names_a_danger = words.iter().any(|word| ["ban", "diet", "food", "reaction"].iter().any(|it| word.is(it)));
        // What is avoided leads the profile, so the model alone does not say that of just any words.
        let may_be_avoided = names_a_danger || words.iter().any(|word| word.is_any(DENIALS) || word.is("condition"));
        let kind = verdict.kinds.into_iter().find(|kind| may_be_avoided || *kind != FactKind::Avoids);
        kind.filter(|_| !draft.source.is_ruled()).into_iter().for_each(|kind| draft.set_kind(kind));
        let needed = chance_needed(&draft);
        let is_fact = verdict.chance >= needed;
        let is_sure = verdict.chance >= SURE_CHANCE_MIN || (needed == 0.0 && (names_a_danger || draft.is_retraction()));
        match chosen.last_mut() {
            Some((last, _)) if draft.span.start < last.span.end => {}
            Some((last, was_sure)) if verdict.chance >= JOINED_CHANCE_MIN && goes_on(last, &draft) => {
                last.join(draft, is_fact);
                *was_sure |= is_sure;
            }
            _ if is_fact => chosen.push((draft, is_sure)),
            _ => {}
        }
    }
    chosen.into_iter().filter_map(|(draft, is_sure)| draft.into_fact(statement, is_sure)).collect()
}

fn chance_needed(draft: &Draft) -> f64 {
    match (draft.source.is_ruled(), draft.kind() == FactKind::Avoids) {
        (true, true) => 0.0,
        // A missed retraction would leave an outdated fact standing.
        (true, _) if draft.is_retraction() => 0.0,
        (_, true) => AVOIDED_CHANCE_MIN,
        _ => CHANCE_MIN,
    }
}

/// The statement without a speaker's label, or nothing if the assistant speaks.
pub fn users_words(statement: &str) -> &str {
    let statement = statement.trim();
    match statement.split_once(':') {
        Some((label, _)) if label.eq_ignore_ascii_case("assistant") => "",
        Some((label, said)) if label.eq_ignore_ascii_case("user") => said.trim_start(),
        _ => statement,
    }
}

/// Whether a clause reads better with the fact before it, as the end of "Lifts are a no, I panic in them" does.
fn goes_on(last: &Draft, next: &Draft) -> bool {
    let stands_alone = next.source == Source::Rule && next.plain.is_about_user() && !next.plain.refers_back();
    last.clauses.end == next.clauses.start
        && !(last.source.is_phrase() || next.source.is_phrase() || stands_alone)
        && next.span.end - last.span.start <= JOINED_BYTES_MAX
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::{super::FACT_CHARS_MAX, *};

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
        for note in notes.into_iter().chain([
            "Name is Ana",
            "Has a dog named Pim",
            "Does not eat pork",
            "The user's dog is named Rex",
        ]) {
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
    fn an_impersonal_statement_is_no_fact() {
        check_nothing(&[
            "The server is down",
            "Deploys happen every Tuesday",
            "Sam leads the payments team",
            "The staging cluster has two nodes",
            "Shellfish is a common allergen",
            "Refunds take five days",
            "Build 412 failed",
            "Rate limit exceeded",
        ]);
    }

    #[test]
    fn other_languages_give_nothing() {
        check_nothing(&[
            "Ich wohne in Berlin und esse kein Fleisch",
            "Je suis allergique aux arachides",
            "Soy vegano, tengo un perro",
            "Ho due gatti",
            "Ik ben vegan",
            "У меня есть собака",
        ]);
    }

    #[test]
    fn code_gives_nothing() {
        check_nothing(&["let cat = pets[i];", "for (i = 0; i < 3; i++) {}", "user.diet = vegan", "npm install react"]);
    }

    #[test]
    fn a_clause_that_no_rule_reads_can_be_a_fact() {
        assert_eq!(texts("Opera is wasted breath to me, never liked it. Any plays?").len(), 1);
        assert_eq!(texts("Retired lighthouse man, what should I read"), ["Retired lighthouse man"]);
    }

    #[test]
    fn a_remark_stays_with_its_fact() {
        assert_eq!(texts("Lifts are a no, I panic in them"), ["Lifts are a no, I panic in them"]);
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
