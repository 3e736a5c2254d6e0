//! Splits a statement of change into what it is about and the new value, by the words around its cue.

use chrono::{Month, Weekday};

use crate::text::wording::{Word, Wording};

/// What follows one of these has been left behind.
const ENDINGS: &str = "ditched,stopped,quit,cancelled,canceled,scrapped,discontinued,abandoned,axed,decommissioned,binned,\
    dumped,resigned,banned,withdrawn,disconnected,no longer,anymore,any more,any longer,gave up,given up,got rid,came off,\
    come off,taken off,moved off,migrated off,away from,stepped down,stood down,split up,broke up,broken up,called off,\
    phased out,switched off,moved out,packed in,paid off,wound down";
/// The same, but these also tell of everyday events, as in "I left my phone on the bus".
const WEAK_ENDINGS: &str = "left,closed,dropped,removed,deleted,shut down,turned off,pulled,killed,fired,ended,retired,disabled,lifted,ripped,sold";
const SWAPS: &str = "replaced,replaces,replacing,swapped,traded,instead,in place of,rather than,in favour of,in favor of,\
    superseded,took over,taken over,handed,overtaken";
const MOVES: &str = "switched,moved,migrated,changed,renamed,rebranded,relocated,transferred,reassigned,shifted,upgraded,\
    downgraded,rescheduled,postponed,pushed,converted,ported,redirected,rerouted,rewrote,rewritten,rebuilt,promoted,\
    appointed,revised,outsourced,brought forward,went over,gone";
const AMOUNTS: &str = "raised,lowered,increased,decreased,reduced,cut,bumped,upped,extended,expanded,shortened,slashed,\
    tightened,relaxed,scaled,rose,risen,fell,fallen,doubled,halved,grown,trimmed,is up to,are up to,re up to,m up to,\
    down to,dropped to,gone up,went up,gone down,went down";
const NOWS: &str = "now,these days,nowadays,from now on,going forward,from here on,as of,for good,permanently";
/// A word takes the first cue that it is part of, so "moved off" ends something and "gone up" changes an amount.
const CUES: [(Cue, &str); 6] = [
    (Cue::Amount, AMOUNTS),
    (Cue::Ending, ENDINGS),
    (Cue::WeakEnding, WEAK_ENDINGS),
    (Cue::Swap, SWAPS),
    (Cue::Move, MOVES),
    (Cue::Now, NOWS),
];
/// These say when or how, and not what.
const LIGHT: &str = "finally,officially,recently,completely,currently,actually,yesterday,last,old,get,gets,got,go,goes,going,\
    went,take,takes,took,taken,put,use,uses,using,run,runs,keep,come,comes,doing,done,called,back,up,down,out,over,off,\
    through,per,every,each,all,everything,whole,only,just,ve,re,don,doesn,isn,no,not,fyi,heads,friend";
const SEASONS: &str = "sprint,term,spring,summer,autumn,winter";
const PREPOSITIONS: &str = "on,in,at,for,from,with,to,of,by,through,into,via";
const CONJUNCTIONS: &str = "and,but,because,so,since,after,when,which";

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Cue {
    Ending,
    WeakEnding,
    Swap,
    Move,
    Amount,
    Now,
}

impl Cue {
    pub fn is_in(wording: &Wording) -> bool {
        CUES.iter().any(|(_, phrases)| wording.says(phrases))
    }

    pub fn leaves_behind(self) -> bool {
        matches!(self, Self::Ending | Self::WeakEnding | Self::Swap)
    }
}

/// What kind of value a word is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Name,
    Weekday,
    Date,
    Clock,
    Period,
    Money,
    Percentage,
    Number,
}

/// A word in its place.
#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub word: &'a Word,
    before: &'a [Word],
    /// The next word of its clause.
    pub next: Option<&'a Word>,
    pub cue: Option<Cue>,
    pub is_topical: bool,
}

impl<'a> Token<'a> {
    pub fn all(wording: &'a Wording) -> Vec<Self> {
        let words = wording.words.as_slice();
        let token = |(at, word): (usize, &'a Word)| {
            let (before, rest) = words.split_at(at);
            let next = rest.get(1).filter(|_| !word.ends_clause);
            let cue = CUES.iter().find(|(_, phrases)| is_in_phrase(words, at, phrases)).map(|(cue, _)| *cue);
            let token = Self { word, before, next, cue, is_topical: false };
            // "The last Friday of the month".
            let is_of_each = next.is_some_and(|it| it.lower == "of");
            let tells_when = rest.iter().take(3).any(|it| it.lower == "ago")
                || (token.follows("last,this,since") && !is_of_each && (word.is_measure() || word.is_in(SEASONS)))
                || (token.follows("in,of") && is_month(word))
                || (token.follows("the") && word.lower == "weekend");
            Self { is_topical: (word.has_substance() || token.is_name()) && !word.is_in(LIGHT) && !tells_when, ..token }
        };
        words.iter().enumerate().map(token).collect()
    }

    pub fn previous(&self) -> Option<&'a Word> {
        self.before.last()
    }

    /// Whether the word before it is in the list, with or without "the" between them.
    pub fn follows(&self, list: &str) -> bool {
        let skipped = usize::from(self.previous().is_some_and(|it| it.lower == "the"));
        self.before.iter().rev().take(1 + skipped).any(|it| it.is_in(list))
    }

    /// Also the letter in "server B".
    pub fn is_name(&self) -> bool {
        let word = self.word;
        word.is_name() || (word.lower.len() == 1 && word.is_capitalised && !word.opens_sentence && word.lower != "i")
    }

    pub fn kind(&self) -> Option<Kind> {
        let word = self.word;
        let is_ordinal = ["st", "nd", "rd", "th"].iter().any(|it| word.lower.ends_with(it));
        let is_clock = word.lower.ends_with("am") || word.lower.ends_with("pm") || self.follows("at,until,till");
        Some(match (word.sign, self.next) {
            _ if word.singular().ends_with("day") && word.singular().parse::<Weekday>().is_ok() => Kind::Weekday,
            _ if is_month(word) => Kind::Date,
            _ if word.is_period() || word.is_in("once,twice") => Kind::Period,
            _ if !word.is_number() => return self.is_name().then_some(Kind::Name),
            (Some('%'), _) => Kind::Percentage,
            (Some(_), _) => Kind::Money,
            (_, next) if is_ordinal || next.is_some_and(is_month) => Kind::Date,
            // The rest of "9:15" or "1,200".
            _ if self.previous().is_some_and(Word::is_number) => return None,
            (_, Some(next)) if next.is_period() => Kind::Period,
            (_, next) if is_clock || next.is_some_and(|it| it.is_number() && it.lower.len() == 2) => Kind::Clock,
            _ => Kind::Number,
        })
    }
}

fn is_month(word: &Word) -> bool {
    word.lower.len() > 3 && word.lower.parse::<Month>().is_ok()
}

/// Whether the word at `at` is part of one of the phrases.
fn is_in_phrase(words: &[Word], at: usize, phrases: &str) -> bool {
    phrases.split(',').any(|phrase| {
        let length = phrase.split(' ').count();
        let mut spans = (at.saturating_sub(length - 1)..=at).filter_map(|start| words.get(start..start + length));
        spans.any(|span| span.iter().map(|word| word.lower.as_str()).eq(phrase.split(' ')))
    })
}

/// The words that say what a statement of change is about.
pub fn topical<'a>(tokens: &[Token<'a>]) -> Vec<Token<'a>> {
    tokens.iter().filter(|it| it.is_topical && it.cue.is_none()).copied().collect()
}

/// A clause with a cue. In "Finance raised the limit to $90", the subject is "Finance", the object "limit" and the
/// value "90".
pub struct Clause<'a> {
    pub cue: Cue,
    /// Every word before the cue, and every word from it on.
    pub opening: Vec<Token<'a>>,
    pub rest: Vec<Token<'a>>,
    /// These hold only topical words.
    pub subject: Vec<Token<'a>>,
    pub object: Vec<Token<'a>>,
    pub value: Vec<Token<'a>>,
    /// The words of the statement's other clauses.
    pub others: Vec<Token<'a>>,
}

impl<'a> Clause<'a> {
    /// The first clause that has a cue and shares a topical word with the earlier statement.
    pub fn about(later: &'a Wording, earlier: &Wording) -> Option<Self> {
        let tokens = Token::all(later);
        let mut has_cue = false;
        let clauses = Vec::from_iter(tokens.split_inclusive(|token| {
            has_cue |= token.cue.is_some();
            let ends = (token.word.ends_clause && token.cue != Some(Cue::Now))
                || (has_cue && token.next.is_some_and(|it| it.is_in(CONJUNCTIONS)));
            has_cue &= !ends;
            ends
        }));
        let is_shared = |clause: &[Token<'_>]| topical(clause).iter().any(|it| earlier.has(it.word));
        clauses.iter().enumerate().filter(|(_, clause)| is_shared(clause)).find_map(|(place, clause)| {
            let others = clauses.iter().enumerate().filter(|(other, _)| *other != place);
            Self::read(clause, others.flat_map(|(_, it)| topical(it)).collect(), earlier)
        })
    }

    fn read(tokens: &[Token<'a>], others: Vec<Token<'a>>, earlier: &Wording) -> Option<Self> {
        let cues = tokens.iter().enumerate().filter_map(|(at, token)| Some((at, token.cue?)));
        // "Now" says least, so any other cue goes before it.
        let (at, cue) = cues.min_by_key(|(_, cue)| *cue == Cue::Now)?;
        let (opening, rest) = tokens.split_at(at);
        let gives_amount = rest.iter().any(|it| it.word.lower == "to" && it.next.is_some_and(Word::is_measure));
        let cue = if matches!(cue, Cue::Ending | Cue::WeakEnding) && gives_amount { Cue::Amount } else { cue };
        let opens_value = |token: &Token<'_>| match cue {
            _ if token.cue.is_some() => cue == Cue::Amount && token.word.lower == "to",
            Cue::Now => {
                let is_new_value = token.is_topical && token.kind().is_some() && !earlier.has(token.word);
                token.previous().is_some()
                    && (is_new_value || token.word.is_in("is,are,re,m") || token.word.is_in(PREPOSITIONS))
            }
            Cue::Swap => token.word.is_in("to,into,onto,with,for,by"),
            Cue::Ending | Cue::WeakEnding => token.word.is_in("to,into,onto,for"),
            Cue::Move | Cue::Amount => token.word.is_in("to,into,onto"),
        };
        // A closing "now" comes after the value.
        let (subject, predicate) = tokens.split_at(if cue == Cue::Now && topical(rest).is_empty() { 0 } else { at });
        let (object, value) = predicate.split_at(predicate.iter().position(opens_value).unwrap_or(predicate.len()));
        Some(Self {
            cue,
            opening: opening.into(),
            rest: rest.into(),
            subject: topical(subject),
            object: topical(object),
            value: topical(value),
            others,
        })
    }

    pub fn tokens(&self) -> impl Iterator<Item = &Token<'a>> {
        self.opening.iter().chain(&self.rest)
    }
}
