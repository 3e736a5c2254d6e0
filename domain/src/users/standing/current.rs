//! Drops the facts that later ones replace, retract or repeat.

use std::collections::{HashMap, HashSet};

use super::{
    FactKind, StandingFact,
    point::{Point, Topic},
};
use crate::text;

/// How many retractions that share a word are tried on a point. It keeps the work linear.
const RETRACTIONS_PER_WORD_MAX: usize = 16;

/// The facts that still hold. They come oldest first and keep their order.
pub fn current<T>(facts: Vec<(T, StandingFact)>) -> Vec<(T, StandingFact)> {
    let mut later = Later::default();
    let mut kept = Vec::with_capacity(facts.len());
    for (_, fact) in facts.iter().rev() {
        let is_new_text = later.texts.insert(text::fingerprint(&fact.text));
        kept.push(is_new_text && !fact.points.iter().all(|point| later.supersedes(point)));
        fact.points.iter().for_each(|point| later.add(point));
    }
    facts.into_iter().zip(kept.into_iter().rev()).filter_map(|(fact, is_kept)| is_kept.then_some(fact)).collect()
}

/// What the facts after the one in hand have said.
#[derive(Default)]
struct Later<'a> {
    texts: HashSet<u64>,
    slots: HashSet<&'a (Topic, Vec<String>)>,
    /// The earliest point on each matter.
    points: HashMap<(Topic, &'a [String]), &'a Point>,
    /// By the first word of their key. Those without a key, as "I quit my job", end their whole topic.
    retractions: HashMap<(Topic, Option<&'a String>), Vec<&'a Point>>,
}

impl<'a> Later<'a> {
    fn add(&mut self, point: &'a Point) {
        self.slots.extend(&point.slot);
        if point.topic == Topic::Detail || (point.key.is_empty() && !point.topic.has_one_value()) {
            return;
        }
        self.points.insert((point.topic, &point.key), point);
        if point.is_ending {
            let retractions = self.retractions.entry((point.topic, point.key.first())).or_default();
            if retractions.len() < RETRACTIONS_PER_WORD_MAX {
                retractions.push(point);
            }
        }
    }

    fn supersedes(&self, point: &Point) -> bool {
        let same_matter = self.points.get(&(point.topic, point.key.as_slice()));
        if point.kind == FactKind::Avoids {
            return same_matter.is_some_and(|later| clearly_supersedes(later, point));
        }
        same_matter.is_some() || point.slot.as_ref().is_some_and(|it| self.slots.contains(it)) || self.retracts(point)
    }

    fn retracts(&self, point: &Point) -> bool {
        let words = point.key.iter().map(Some).chain([None]);
        let mut retractions = words.filter_map(|word| self.retractions.get(&(point.topic, word))).flatten();
        let has_several = point.is_counted && point.kind == FactKind::Has;
        let may_end = !(has_several || point.is_denial || point.is_ending);
        may_end && retractions.any(|it| it.key.iter().all(|word| point.key.binary_search(word).is_ok()))
    }
}

/// Whether a later point on the same matter takes back, or says in full, what the user avoids.
fn clearly_supersedes(later: &Point, avoided: &Point) -> bool {
    let is_negative = |point: &Point| point.is_denial || point.is_ending;
    is_negative(later) != is_negative(avoided)
        || (later.kind == FactKind::Avoids && (avoided.degree.is_none() || avoided.degree == later.degree))
}

#[cfg(test)]
mod tests {
    use super::{super::read, *};

    fn remaining(statements: &[&str]) -> Vec<usize> {
        let facts = statements.iter().enumerate().flat_map(|(at, statement)| {
            let facts = read(statement);
            assert!(!facts.is_empty(), "no fact in {statement:?}");
            facts.into_iter().map(move |fact| (at, fact))
        });
        current(facts.collect()).into_iter().map(|(at, _)| at).collect()
    }

    fn check_dropped(pairs: &[[&str; 2]]) {
        let wrong: Vec<_> = pairs.iter().filter(|pair| remaining(*pair) != [1]).collect();
        assert!(wrong.is_empty(), "{wrong:#?}");
    }

    fn check_kept(pairs: &[[&str; 2]]) {
        let wrong: Vec<_> = pairs.iter().filter(|pair| remaining(*pair) != [0, 1]).collect();
        assert!(wrong.is_empty(), "{wrong:#?}");
    }

    #[test]
    fn a_new_value_replaces_the_old() {
        check_dropped(&[
            ["I live in Berlin", "I moved to Lisbon"],
            ["I live in Berlin, Germany", "I'm based in Porto now"],
            ["Lives in Berlin", "User moved to Lisbon"],
            ["I work at Acme", "I just joined Globex"],
            ["I'm a nurse", "I work as a teacher now"],
            ["My name is Ana", "My name is Anna"],
            ["I'm 34", "I just turned 35"],
            ["I'm 34 years old", "I'm 35 years old"],
            ["I'm on the free plan", "I upgraded to the Pro plan"],
            ["I'm single", "I got married last month"],
            ["My favourite colour is blue", "My favorite color is green"],
        ]);
    }

    #[test]
    fn a_value_of_another_topic_replaces_nothing() {
        check_kept(&[
            ["I'm from Spain", "I moved to Lisbon"],
            ["I live in Berlin", "I live in a small flat"],
            ["I live in Berlin", "I moved to Linux"],
            ["I live in Berlin", "My sister lives in Paris"],
            ["I live in Berlin", "I have a son who lives in Paris"],
            ["I work at Acme", "I work at night"],
            ["I'm a nurse", "I'm a runner"],
            ["I'm 34", "My son is 5"],
            ["My name is Ana", "My dog's name is Rex"],
            ["My favourite colour is blue", "My favourite food is ramen"],
            ["I have a cat", "I have a dog"],
            ["I speak German", "I speak French"],
        ]);
    }

    #[test]
    fn what_is_said_of_others_replaces_nothing() {
        check_kept(&[
            ["I work at Acme", "My sister lives in Paris and works at Globex"],
            ["I'm allergic to beef", "My dog is allergic to chicken and beef"],
            ["I'm allergic to nuts", "My son is 5 and allergic to nuts"],
        ]);
    }

    #[test]
    fn an_addition_replaces_nothing() {
        check_kept(&[["I'm a nurse", "I'm also a writer"]]);
    }

    #[test]
    fn a_retraction_drops_what_it_takes_back() {
        check_dropped(&[
            ["I've been vegan for five years", "I'm no longer vegan"],
            ["I have a red car", "I sold my car"],
            ["I have a dog named Rex", "My dog died"],
            ["I have a severe peanut allergy", "I'm not allergic to peanuts anymore"],
            ["I work at Acme", "I quit my job"],
            ["I work at Acme", "I don't work at Acme anymore"],
            ["I live in Berlin", "I no longer live in Berlin"],
            ["I smoke", "I quit smoking"],
        ]);
    }

    #[test]
    fn a_retraction_of_something_else_drops_nothing() {
        check_kept(&[
            ["I live in Lisbon", "I no longer live in Berlin"],
            ["I'm from Berlin", "I no longer live in Berlin"],
            ["I have two dogs", "My dog died"],
            ["I drink coffee every day", "I don't drink anymore"],
        ]);
    }

    #[test]
    fn a_sold_car_is_dropped_by_its_make() {
        check_dropped(&[["I drive a Civic", "I sold my car"], ["I drive a Honda Civic", "I sold the Civic"]]);
        check_kept(&[["I drive a Civic", "I sold my Mazda"], ["I have a Honda mower", "I sold my car"]]);
    }

    #[test]
    fn a_new_phone_replaces_the_old() {
        check_dropped(&[
            ["I have an iPhone 12", "I switched to a Pixel"],
            ["I have an iPhone 12", "I got a new phone"],
            ["I switched to a Pixel", "I just got a new iPhone"],
        ]);
        check_kept(&[
            ["I have an iPhone", "I have a Pixel"],
            ["I have an iPhone", "I got a new Pixel for work"],
            ["I have an iPhone", "I switched to a MacBook"],
            ["My son has asthma", "I got a new phone"],
        ]);
    }

    #[test]
    fn a_reversal_drops_the_earlier_fact() {
        check_dropped(&[
            ["I love coffee", "I hate coffee"],
            ["I don't like olives", "I love olives now"],
            ["I don't eat fish", "I eat fish now"],
            ["I'm no longer vegan", "I'm vegan again"],
            ["I'm vegan", "I'm not vegan"],
        ]);
    }

    #[test]
    fn only_the_last_repeat_stays() {
        check_dropped(&[["I'm allergic to peanuts", "User has a peanut allergy"], ["I have a cat", "i have a cat"]]);
    }

    #[test]
    fn what_is_avoided_stays_unless_clearly_taken_back() {
        check_kept(&[
            ["I'm allergic to cats", "I love cats"],
            ["I'm allergic to peanuts", "I'm allergic to shellfish"],
            ["I'm allergic to tree nuts", "I'm no longer allergic to nuts"],
            ["I'm allergic to peanuts", "My son is no longer allergic to peanuts"],
            ["I'm allergic to peanuts and eggs", "I'm no longer allergic to peanuts"],
            ["I'm severely allergic to bees", "I'm allergic to bees"],
            ["I'm allergic to eggs", "I'm no longer allergic to nuts, just eggs"],
            ["I'm vegan", "I'm gluten-free"],
        ]);
    }

    #[test]
    fn a_clause_stays_while_one_of_its_facts_holds() {
        check_kept(&[
            ["I'm vegan and live in Berlin", "I moved to Lisbon"],
            ["I live in Berlin with my wife", "I moved to Lisbon"],
            ["I'm a 34-year-old nurse", "I just turned 35"],
            ["I'm a 34-year-old nurse", "I work as a teacher"],
            ["I work at Acme as a designer", "I joined Globex"],
            ["I have a cat and a dog", "My cat died"],
            ["I have a house with a garden and a car", "I sold my car"],
        ]);
    }

    #[test]
    fn a_thousand_facts_keep_their_order() {
        let statements: Vec<_> = (0..1_000).map(|number| format!("I love band{number}")).collect();
        let statements: Vec<_> = statements.iter().map(String::as_str).collect();
        assert_eq!(remaining(&statements), Vec::from_iter(0..1_000));
    }
}
