//! A statement of change beside an earlier statement: what rules a link out, and the signals that weigh for or against
//! one.

use std::collections::BTreeSet;

use super::{
    Closeness, Signals,
    clause::{Clause, Cue, Kind, Token},
};
use crate::text::wording::{Word, Wording};

const RELATIONS: &str = "mum,mom,mother,dad,father,parent,brother,sister,son,daughter,wife,husband,partner,boyfriend,\
    girlfriend,aunt,uncle,cousin,niece,nephew,gran,grandma,nan,grandad,granddad,grandpa,friend,mate,flatmate,housemate,\
    roommate,neighbour,neighbor,colleague,boss,competitor";
/// With "now", these add one more to what a thing has or does.
const ADDING: &str = "has,have,can,include,includes,support,supports,offer,offers,accept,accepts,speak,speaks,stock,stocks,\
    sell,sells,know,knows,play,plays,handle,handles,run,runs,work,works,deliver,delivers,available";

pub struct Comparison<'a> {
    earlier: &'a Wording,
    later: &'a Wording,
    clause: Clause<'a>,
    /// The earlier statement's topical words, and those of them that the later lacks.
    old: Vec<Token<'a>>,
    lost: Vec<Token<'a>>,
    /// The clause's subject and object, and those of their words that the earlier statement lacks.
    about: Vec<Token<'a>>,
    unknown: Vec<Token<'a>>,
    /// The words of the value that the earlier statement lacks. If the clause has no value, other clauses may give it.
    gained: Vec<Token<'a>>,
}

impl<'a> Comparison<'a> {
    /// `None` if the later statement cannot replace the earlier, however alike they are.
    pub fn of(earlier: &'a Wording, later: &'a Wording) -> Option<Self> {
        let clause = Clause::about(later, earlier)?;
        let old = Vec::from_iter(Token::all(earlier).into_iter().filter(|it| it.is_topical));
        let about = [clause.subject.as_slice(), &clause.object].concat();
        let lost = missing(&old, later);
        let unknown = missing(&about, earlier);
        let gained = missing(if clause.value.is_empty() { &clause.others } else { &clause.value }, earlier);
        let this = Self { earlier, later, clause, old, lost, about, unknown, gained };
        let is_ruled_out = this.is_of_someone_else()
            || this.is_of_another_thing()
            || this.is_for_one_day()
            || if this.clause.cue.leaves_behind() { this.ends_nothing() } else { this.gives_no_other_value() };
        (!is_ruled_out).then_some(this)
    }

    /// "I quit Acme" says nothing of "My sister works at Acme".
    fn is_of_someone_else(&self) -> bool {
        let Self { earlier, later, clause, .. } = self;
        let opens_with = |list| clause.opening.iter().any(|it| it.word.is_in(list));
        let is_relation = |word: &Word| RELATIONS.split(',').any(|it| it == word.singular());
        let shares_name = clause.subject.iter().any(|it| it.word.may_be_name() && earlier.has(it.word))
            || self.old.iter().any(|it| it.is_name() && later.has(it.word) && it.previous().is_some_and(is_relation));
        let loses_relation = earlier.words.iter().take(3).any(|it| is_relation(it) && !later.has(it));
        let is_only_i = opens_with("i") && clause.subject.is_empty() && !later.says("my");
        // "Acme runs its tests on Mocha", where the later statement does not say who left Mocha.
        let loses_owner = self.lost.first().is_some_and(|it| {
            it.previous().is_none() && it.word.may_be_name() && it.next.is_some_and(|verb| verb.lower.ends_with('s'))
        });
        // "Carla quit the choir" is about Carla. With "took over" or "replaced", the subject may be the successor.
        let has_new_subject = clause.subject.iter().any(|it| !self.is_known(it));
        let loses_subject = self.old.first().is_some_and(|it| !later.has(it.word));
        let is_predecessor = |it: &Token<'_>| {
            (it.is_name() && self.is_known(it)) || self.old.last().is_some_and(|last| last.word.stem == it.word.stem)
        };
        let is_by_another = match clause.cue {
            Cue::Ending | Cue::WeakEnding => has_new_subject,
            Cue::Move | Cue::Amount | Cue::Now => has_new_subject && loses_subject,
            Cue::Swap => has_new_subject && !clause.rest.iter().any(is_predecessor),
        };
        opens_with("he,she,they,it,his,her,their")
            || clause.opening.iter().any(|it| is_relation(it.word) && !earlier.has(it.word))
            || (loses_relation && !shares_name)
            || is_by_another
            || (is_only_i && !earlier.says("i,my,we,our"))
            || (loses_owner && clause.cue.leaves_behind() && clause.subject.is_empty() && self.gained.is_empty())
    }

    /// "The glass collection" after "the paper collection", or "room 14" after "room 12".
    fn is_of_another_thing(&self) -> bool {
        let is_same = |one: Option<&Word>, other: Option<&Word>| {
            one.zip(other)
                .is_some_and(|(one, other)| one.stem == other.stem && one.has_substance() && !one.is_measure())
        };
        let is_label = |token: &Token<'_>| token.is_name() || token.word.is_number();
        let differ = |new: &Token<'_>, old: &Token<'_>| {
            is_same(new.next, old.next)
                || (is_label(new) && new.kind() == old.kind() && is_same(new.previous(), old.previous()))
        };
        // The subject of "took over" is the successor.
        let has_other_subject =
            self.clause.cue != Cue::Swap && missing(&self.clause.subject, self.earlier).iter().any(is_label);
        // A shared "6:30" or "nights" is chance.
        let shares_topic = self.old.iter().any(|it| !it.word.is_measure() && self.later.has(it.word));
        !shares_topic
            || has_other_subject
            || self.unknown.iter().any(|new| self.lost.iter().any(|old| differ(new, old)))
    }

    /// "Stopped yoga on Fridays" leaves the other days alone, and "cancelled on Friday" the other weeks.
    fn is_for_one_day(&self) -> bool {
        let cue = self.clause.cue;
        let has_other_measure = kinds(&self.gained).iter().any(|it| !matches!(it, Kind::Name | Kind::Weekday));
        self.clause.tokens().filter(|it| it.is_topical && it.kind() == Some(Kind::Weekday)).any(|day| {
            let is_other_day = day.follows("on") && !self.earlier.has(day.word);
            match cue.leaves_behind() {
                true => is_other_day || !day.word.lower.ends_with('s'),
                false => is_other_day && has_other_measure && cue != Cue::Move,
            }
        })
    }

    /// The earlier statement agrees, or only some of a thing is gone, as in "closed three bugs".
    fn ends_nothing(&self) -> bool {
        let is_counted = self.clause.object.first().is_some_and(|it| it.word.is_number() && !self.earlier.has(it.word));
        let has_ended = self.old.iter().any(|it| it.cue.is_some_and(Cue::leaves_behind));
        let is_swapped_in = self.clause.cue == Cue::Swap && self.repeats_value();
        is_counted || has_ended || is_swapped_in || self.is_habit() || self.earlier.says("not,no,never,t")
    }

    fn gives_no_other_value(&self) -> bool {
        let has_same_measure = kinds(&self.lost).intersection(&kinds(&self.gained)).any(|it| *it != Kind::Name);
        let adds = self.clause.cue == Cue::Now && self.clause.tokens().any(|it| it.word.is_in(ADDING));
        self.lost.is_empty()
            || self.gained.is_empty()
            || self.repeats_value()
            || self.is_habit()
            || (adds && !has_same_measure)
    }

    /// "Moved to Denver for work" after "lives in Denver".
    fn repeats_value(&self) -> bool {
        self.clause.value.first().is_some_and(|first| {
            let keeps_name = first.is_name() && self.earlier.has(first.word);
            self.gained.is_empty() || (keeps_name && !self.gained.iter().any(|it| it.word.is_number()))
        })
    }

    /// "Old files are deleted" tells how things work.
    fn is_habit(&self) -> bool {
        self.clause.rest.first().is_some_and(|cue| cue.word.lower.ends_with("ed") && cue.follows("is,are,be"))
    }

    /// Their names are the keys of `weights.json`, so a change here needs a new fit.
    pub fn word_signals(&self) -> Signals {
        let Self { later, clause, lost, .. } = self;
        let names_old_value = clause.rest.iter().any(|it| {
            let is_left = it.follows("from,off") || (it.follows("of") && later.says("instead of"));
            it.is_topical && it.cue.is_none() && is_left && self.is_known(it)
        });
        let is_purpose = |it: &Token<'_>| it.is_topical && it.follows("for") && !it.word.is_measure();
        let has_other_purpose =
            lost.iter().any(is_purpose) && clause.tokens().any(|it| is_purpose(it) && !self.is_known(it));
        let general = [
            ("bias", true),
            ("names_old_value", names_old_value),
            ("other_purpose", has_other_purpose),
            ("other_clause_known", clause.others.iter().any(|it| self.is_known(it))),
        ];
        let flags = general.into_iter().chain(self.ending_flags()).chain(self.value_flags());
        flags.map(|(name, is_set)| (name, f32::from(is_set))).collect()
    }

    fn is_known(&self, token: &Token<'_>) -> bool {
        self.earlier.has(token.word)
    }

    /// "Coverage went up" after "the coverage gate" is about something else than the gate.
    fn loses_head(&self) -> bool {
        let last = self.about.last().filter(|it| self.is_known(it));
        self.lost
            .iter()
            .filter(|it| it.kind().is_none() && it.next.is_some_and(|verb| verb.is_in("is,are")))
            .any(|head| head.previous().zip(last).is_some_and(|(modifier, last)| modifier.stem == last.word.stem))
    }

    fn is_about_known_thing(&self) -> bool {
        !self.about.is_empty() && self.unknown.is_empty()
    }

    /// What is left behind, and how it appears in the earlier statement.
    fn ending_flags(&self) -> Vec<(&'static str, bool)> {
        let clause = &self.clause;
        let ends = clause.cue.leaves_behind();
        let is_weak = clause.cue == Cue::WeakEnding;
        let ended = if ends { clause.object.as_slice() } else { &[] };
        let is_ended = |old: &Token<'_>| ended.iter().any(|it| it.word.stem == old.word.stem);
        let is_one_of_several = ended.first().and_then(Token::previous).is_some_and(|it| it.is_in("a,an,some,old"));
        // "Replaced the kitchen window" leaves the kitchen.
        let is_part = ended
            .iter()
            .zip(ended.iter().skip(1))
            .any(|(whole, part)| self.is_known(whole) && !self.is_known(part) && !part.follows("in,on,at,of,the"));
        let mut from_object = clause.rest.iter().skip_while(|it| !it.is_topical || it.cue.is_some());
        let has_place = from_object.any(|it| it.cue.is_none() && it.word.is_in("from,at,in,on,to"));
        vec![
            ("ends_weakly", is_weak),
            ("ends_old_subject_weakly", is_weak && self.old.first().is_some_and(is_ended)),
            ("ends_old_value", self.old.last().is_some_and(is_ended)),
            ("ends_known_thing", ends && self.is_about_known_thing()),
            ("ends_known_word", ended.first().is_some_and(|it| self.is_known(it))),
            ("ends_known_name", ended.iter().any(|it| it.is_name() && self.is_known(it))),
            ("ends_one_of_several", is_one_of_several),
            ("ends_a_part", is_part),
            ("ends_in_a_place", ends && has_place),
            ("ends_in_the_past", ends && self.later.says("was,were")),
        ]
    }

    /// Whether the new value is of the same kind as one that is lost.
    fn value_flags(&self) -> Vec<(&'static str, bool)> {
        let Self { earlier, later, clause, old, lost, gained, .. } = self;
        let ends = clause.cue.leaves_behind();
        let mut old_kinds = kinds(lost);
        let mut new_kinds = kinds(gained);
        let has_same_kind = !old_kinds.is_disjoint(&new_kinds);
        let loses_name = old_kinds.remove(&Kind::Name);
        let gains_name = new_kinds.remove(&Kind::Name);
        let loses_measure = !old_kinds.is_empty();
        let gains_measure = !new_kinds.is_empty();
        let unit =
            |it: &Token<'a>| it.next.filter(|next| it.word.is_number() && next.has_substance() && !next.is_measure());
        let has_other_unit = lost.iter().filter_map(unit).any(|it| !later.has(it))
            && gained.iter().filter_map(unit).any(|it| !earlier.has(it));
        vec![
            ("moves", clause.cue == Cue::Move),
            ("amount_of_a_measure", clause.cue == Cue::Amount && loses_measure),
            ("amount_of_no_measure", clause.cue == Cue::Amount && !loses_measure),
            ("known_thing_same_kind", self.is_about_known_thing() && has_same_kind),
            ("keeps_old_name", !ends && old.last().is_some_and(|it| it.is_name() && later.has(it.word))),
            ("other_name", loses_name && gains_name),
            ("other_measure", gains_measure && old_kinds.is_disjoint(&new_kinds)),
            ("loses_next_word", !ends && self.loses_head()),
            ("other_unit", has_other_unit),
            ("loses_measure", !ends && loses_measure && !gains_measure),
            ("loses_name", !ends && loses_name && !gains_name),
        ]
    }

    /// `None` if the model gives no answer.
    pub fn meaning_signals(&self, closeness: Closeness<'_>) -> Option<Signals> {
        let near =
            |one: &str, other: &str| if one.is_empty() || other.is_empty() { Some(0.0) } else { closeness(one, other) };
        let earlier = joined(&self.earlier.words);
        let lost = joined(self.lost.iter().map(|it| it.word));
        let ends = self.clause.cue.leaves_behind();
        let ended = joined(self.about.iter().filter(|_| ends).map(|it| it.word));
        let gained = joined(self.gained.iter().filter(|_| !ends).map(|it| it.word));
        Some(vec![
            ("clause_closeness", near(&earlier, &joined(self.clause.tokens().map(|it| it.word)))?),
            ("ended_closeness", near(&earlier, &ended)?),
            ("value_closeness", near(&lost, &gained)?),
            ("lost_closeness", near(&lost, &joined(&self.later.words))?),
        ])
    }
}

fn missing<'a>(tokens: &[Token<'a>], from: &Wording) -> Vec<Token<'a>> {
    tokens.iter().filter(|it| !from.has(it.word)).copied().collect()
}

fn kinds(tokens: &[Token<'_>]) -> BTreeSet<Kind> {
    tokens.iter().filter_map(Token::kind).collect()
}

fn joined<'a>(words: impl IntoIterator<Item = &'a Word>) -> String {
    Vec::from_iter(words.into_iter().map(|it| it.lower.as_str())).join(" ")
}
