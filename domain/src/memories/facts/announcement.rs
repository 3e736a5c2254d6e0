//! Statements of change, read by what they are about: "We ditched Mocha" or "The rent has gone up to 950". The fact parser
//! needs equal frames, and this needs only that all the announcement says of its subject is in the earlier statement.

use chrono::Weekday;

use crate::text::wording::{Word, Wording};

const WORDS_MAX: usize = 40;
/// How many words after "to" or "now" may hold the new value.
const VALUE_WORDS_MAX: usize = 5;
/// What follows one of these has been left behind.
const ENDINGS: &str = "ditched,dropped,stopped,quit,cancelled,canceled,scrapped,sold,retired,discontinued,abandoned,axed,\
    decommissioned,no longer,gave up,given up,got rid of,shut down,ripped out,came off,moved off,migrated off,away from";
/// The same, but a successor follows.
const SWAPS: &str = "replaced,swapped,traded,switched from,moved from,migrated from,changed from";
/// The same, but the successor comes first.
const SUCCESSIONS: &str = "instead of,in place of,has replaced,replaces";
/// A new value follows, after "to".
const CHANGES: &str = "switched,moved,migrated,changed,renamed,rebranded,relocated,transferred,reassigned,shifted,upgraded,\
    downgraded,updated,rescheduled,postponed,raised,lowered,increased,decreased,reduced,cut,bumped,upped,extended,shortened,\
    slashed,tightened,relaxed,scaled,pushed,rose,risen,fell,dropped,up,down";
/// A plan, a guess, an exception or an addition changes nothing.
const DOUBTS: &str = "will,ll,won t,going to,plan to,plans to,planning,hope,hoping,might,may,maybe,perhaps,would,d,should,could,\
    want,wants,wish,if,thinking,considering,proposed,soon,next,tomorrow,today,tonight,this week,this morning,last night,\
    this time,just this,just for,one off,temporarily,until,reverted,rolled back,it back,tried,\
    nearly,almost,also,too,as well,another,not,never,t";
/// An earlier statement with one of these tells of the past or of several things, so one change does not end it.
const PAST_OR_SEVERAL: &str = "was,were,did,had,ago,chose,began,bought,and,or,because,not,never,no,t";
/// These say when or how, and not what.
const LIGHT: &str = "finally,officially,recently,permanently,completely,got,went,gone,took,taken,use,uses,using,back,last,old,\
    yesterday,ago,sprint,good,now,current,currently,actually,ve,re,every,each,anymore";
const PREPOSITIONS: &str = "on,in,at,for,from,with,to,of";
const CONJUNCTIONS: &str = "and,but,because,so,since,as,after,when,which";

/// What kind of value a word is.
#[derive(Debug, PartialEq)]
enum Kind {
    Weekday,
    Period,
    /// With its sign or its unit, if it has one.
    Number(String),
    Name,
}

impl Kind {
    /// A bare number takes the unit of the one before it.
    fn could_follow(&self, old: &Self) -> bool {
        self == old || matches!((self, old), (Self::Number(unit), Self::Number(_)) if unit.is_empty())
    }
}

/// A statement that says that something has changed or ended.
pub struct Announcement(Wording);

impl Announcement {
    pub fn read(text: &str) -> Option<Self> {
        if text.split_whitespace().nth(WORDS_MAX).is_some() {
            return None;
        }
        let wording = Wording::of(text);
        let has_cue = [ENDINGS, SWAPS, SUCCESSIONS, "now"].iter().any(|cues| wording.says(cues))
            || (wording.says(CHANGES) && wording.says("to"));
        (has_cue && !wording.asks && !wording.says(DOUBTS)).then_some(Self(wording))
    }

    /// Whether any sentence of a text casts doubt on a change that another announces.
    pub fn is_doubted_in(text: &str) -> bool {
        Wording::of(text).says(DOUBTS)
    }

    /// Whether it makes the earlier statement untrue.
    pub fn replaces(&self, earlier: &str) -> bool {
        if earlier.split_whitespace().nth(WORDS_MAX).is_some() {
            return false;
        }
        let earlier = Wording::of(earlier);
        let is_past = |(before, word): (&Word, &Word)| {
            word.lower.ends_with("ed") && !word.lower.ends_with("eed") && !before.is_in("is,are,am,be,get,gets,m,re,s")
        };
        if earlier.asks || earlier.says(PAST_OR_SEVERAL) || earlier.pairs().any(is_past) {
            return false;
        }
        self.0.words.split_inclusive(|word| word.ends_clause).any(|clause| {
            (0..clause.len()).filter_map(|at| clause.split_at_checked(at)).any(|(subject, rest)| {
                self.has_same_speaker(subject, &earlier)
                    && (self.leaves_behind(subject, rest, &earlier) || self.gives_new_value(subject, rest, &earlier))
            })
        })
    }

    /// "I quit Acme" says nothing of "My sister works at Acme".
    fn has_same_speaker(&self, subject: &[Word], earlier: &Wording) -> bool {
        let is_only_i = subject.iter().any(|word| word.lower == "i") && !self.0.says("my");
        let is_someone_else = subject.iter().any(|word| word.is_in("he,she,they,it,you,his,her,their,your"));
        !is_someone_else && (!is_only_i || earlier.words.first().is_some_and(|word| word.lower == "i"))
    }

    /// "We ditched Mocha" after "Our tests run on Mocha".
    fn leaves_behind(&self, subject: &[Word], rest: &[Word], earlier: &Wording) -> bool {
        let Some((cues, rest)) = [ENDINGS, SWAPS, SUCCESSIONS].into_iter().find_map(|it| Some((it, after(rest, it)?)))
        else {
            return false;
        };
        let rest = rest.split(|word| word.is_in(CONJUNCTIONS)).next().unwrap_or_default();
        let start = rest.iter().position(is_topical).unwrap_or(rest.len());
        let end = rest.iter().skip(start).position(|word| word.is_in(PREPOSITIONS)).map_or(rest.len(), |it| start + it);
        let (object, tail) = rest.split_at(end);
        // "Stopped yoga on Fridays" leaves yoga on Mondays alone. After a swap, the tail names the successor.
        let tail = tail.split(|word| cues == SWAPS && word.is_in("with,for,to")).next().unwrap_or_default();
        let narrows = |word: &&Word| is_topical(word) && (!word.is_measure() || weekday(word) || word.is_number());
        let is_known = (cues == SUCCESSIONS || is_within(subject, earlier))
            && is_within(object, earlier)
            && tail.iter().filter(narrows).all(|word| earlier.has(word));

        let is_object = |word: &Word| object.iter().any(|it| is_topical(it) && it.stem == word.stem);
        let topical: Vec<_> = earlier.words.iter().filter(|word| is_topical(word) && !word.is_measure()).collect();
        // What is left behind is the earlier statement's point, and that names nobody else who might still have it.
        let is_its_value = topical.last().is_some_and(|word| is_object(word))
            || topical.iter().any(|word| word.is_name() && is_object(word));
        let names_another = topical
            .iter()
            .any(|word| !self.0.has(word) && (word.is_name() || (word.opens_sentence && !word.lower.ends_with('s'))));
        let is_someones_own = earlier.says("my") && !self.0.says("i,my") && !subject.iter().any(is_topical);
        is_known && is_its_value && !names_another && !is_someones_own
    }

    /// "The rent has gone up to 950" after "The rent is 900 euros".
    fn gives_new_value(&self, subject: &[Word], rest: &[Word], earlier: &Wording) -> bool {
        let Some((cue, rest)) = rest.split_first() else { return false };
        let (object, value) = match rest.iter().position(|word| word.lower == "to") {
            _ if cue.lower == "now" => rest.split_at(0),
            Some(to) if cue.is_in(CHANGES) => rest.split_at(to),
            _ => return false,
        };
        let about: Vec<_> =
            subject.iter().chain(object).filter(|word| is_topical(word) && !word.is_in(CHANGES)).collect();
        let value = value.split(|word| word.is_in(CONJUNCTIONS)).next().unwrap_or_default();
        let is_new = |at: &usize| value.get(*at).is_some_and(|word| is_topical(word) && !earlier.has(word));
        let Some(first) = (0..VALUE_WORDS_MAX).find(is_new) else { return false };
        let Some(kind) = kind(value, first).filter(|kind| *kind != Kind::Name || cue.lower != "now") else {
            return false;
        };
        // "Is now 9 on Fridays" leaves the other days alone.
        let tail = value.iter().skip(first).skip_while(|word| !word.is_in("on,for,in,at"));
        let is_narrowed = tail
            .into_iter()
            .any(|word| is_topical(word) && !earlier.has(word) && (weekday(word) || !word.is_measure()));

        let lost = || earlier.words.iter().enumerate().filter(|(_, word)| is_topical(word) && !self.0.has(word));
        let old_values = lost().filter_map(|(at, _)| self::kind(&earlier.words, at));
        // With another name, the earlier statement says more than the announcement takes back.
        let old_values: Vec<_> = old_values.filter(|old| kind.could_follow(old) || *old == Kind::Name).collect();
        let has_same_kind = !old_values.is_empty() && old_values.iter().all(|old| kind.could_follow(old));
        let keeps_subject = lost().all(|(_, word)| !word.opens_sentence || word.lower.ends_with('s'));
        !about.is_empty()
            && about.iter().all(|word| earlier.has(word))
            && has_same_kind
            && keeps_subject
            && !is_narrowed
    }
}

fn is_topical(word: &Word) -> bool {
    word.has_substance() && !word.is_in(LIGHT)
}

fn is_within(words: &[Word], earlier: &Wording) -> bool {
    words.iter().filter(|word| is_topical(word) && !word.is_period()).all(|word| earlier.has(word))
}

fn weekday(word: &Word) -> bool {
    word.lower.ends_with("day") && word.lower.parse::<Weekday>().is_ok()
        || word.lower.ends_with("days") && word.singular().parse::<Weekday>().is_ok()
}

/// The words after the one of `phrases` that `words` begin with.
fn after<'a>(words: &'a [Word], phrases: &str) -> Option<&'a [Word]> {
    phrases.split(',').find_map(|phrase| {
        let (start, rest) = words.split_at_checked(phrase.split(' ').count())?;
        start.iter().map(|word| word.lower.as_str()).eq(phrase.split(' ')).then_some(rest)
    })
}

fn kind(words: &[Word], at: usize) -> Option<Kind> {
    let word = words.get(at)?;
    let unit = words.get(at + 1).filter(|next| !word.ends_clause && is_topical(next) && !next.is_number());
    match (word.sign, unit) {
        _ if weekday(word) => Some(Kind::Weekday),
        _ if word.is_period() || word.is_in("once,twice") => Some(Kind::Period),
        _ if !word.is_number() => word.is_name().then_some(Kind::Name),
        (Some(sign), _) => Some(Kind::Number(sign.into())),
        (None, Some(unit)) if unit.is_period() => Some(Kind::Period),
        (None, unit) => Some(Kind::Number(unit.map(|it| it.stem.clone()).unwrap_or_default())),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn replaces(earlier: &str, later: &str) -> bool {
        Announcement::read(later).is_some_and(|it| it.replaces(earlier))
    }

    #[test]
    fn what_is_left_behind_is_replaced() {
        assert!(replaces("Our tests run on Mocha.", "We ditched Mocha last sprint."));
    }

    #[test]
    fn a_new_value_of_the_same_kind_replaces_the_old() {
        assert!(replaces("We pay $40 for hosting.", "Hosting has gone up to $55."));
    }

    #[test]
    fn a_change_to_something_else_replaces_nothing() {
        for (earlier, later) in [
            ("My sister works at Acme.", "I quit Acme."),
            ("Acme runs its tests on Mocha.", "We ditched Mocha."),
            ("We test with Jest and Mocha.", "We ditched Mocha."),
            ("We adopted Mocha.", "We ditched Mocha."),
            ("I do yoga.", "I stopped yoga on Fridays."),
            ("The shed is 12 feet long.", "The shed now costs $90."),
            ("The paper collection is on Monday.", "The glass collection moved to Friday."),
        ] {
            assert!(!replaces(earlier, later), "{earlier} / {later}");
        }
    }

    #[test]
    fn a_change_that_has_not_happened_replaces_nothing() {
        for later in ["We nearly ditched Mocha.", "We haven't ditched Mocha.", "Have we ditched Mocha?"] {
            assert!(!replaces("Our tests run on Mocha.", later), "{later}");
        }
    }

    #[test]
    fn a_later_sentence_can_take_a_change_back() {
        assert!(Announcement::is_doubted_in("We ditched Mocha. Rolled it back an hour later."));
    }

    #[test]
    fn links_are_precise_on_model_labelled_changes() {
        let files = [
            include_str!("../../../data/changes-development.tsv"),
            include_str!("../../../data/pairs-development.tsv"),
        ];
        let pairs = files.iter().flat_map(|it| it.lines()).map(|line| Vec::from_iter(line.split('\t')));
        let (right, wrong): (Vec<_>, Vec<_>) =
            pairs.filter(|it| replaces(it[2], it[3])).partition(|it| it[0] == "replaces");
        // The minimum is the measured value, to catch regressions.
        assert!(wrong.is_empty() && right.len() >= 21, "{} right, and these wrong: {wrong:#?}", right.len());
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_question_replaces_nothing(text in "((We|ditched|Mocha|moved|to|now|7|é|,|[$]9|on|Monday) ){0,10}") {
            let question = format!("{text}?");
            prop_assert!(!replaces(&text, &question));
        }
    }
}
