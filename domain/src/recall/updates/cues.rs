//! What the words of two statements say about whether the later one updates the earlier. Only English cues are known.

use crate::{
    recall::question::Question,
    text::wording::{Word, Wording},
};

/// Words and phrases that say that something has changed, that it has ended, and that it has yet to happen.
const CHANGES: &str = "switched,swapped,moved,migrated,migrating,changed,replaced,replaces,superseded,renamed,rebranded,\
    relocated,transferred,redirected,reassigned,ported,shifted,traded,upgraded,downgraded,updated,converted,outsourced,\
    handed,rescheduled,postponed,promoted,instead,raised,lowered,increased,decreased,reduced,cut,bumped,upped,extended,\
    shortened,doubled,halved,slashed,tightened,relaxed,scaled,pushed,rose,risen,fell,took over,taken over,takes over,\
    went up,gone up,went down,gone down,in favour of,in favor of,brought forward,up to,down to,from now on,going forward,\
    these days,nowadays,for good,as of,now,new,current,currently,start,started,starting,joined,since,again,finally";
const ENDINGS: &str = "ditched,dropped,stopped,quit,cancelled,canceled,scrapped,killed,sold,closed,retired,removed,deleted,\
    lifted,banned,ended,discontinued,deprecated,disabled,abandoned,left,resigned,axed,decommissioned,anymore,any more,\
    no longer,gave up,given up,got rid,stepped down,shut down,turned off,split up,broke up";
const DENIALS: &str = "not,no,never,t";
const PLANS: &str = "will,ll,plan to,plans to,planning,might,thinking about,thinking of,considering,hoping,hope to";
const FROM_NOW_ON: &str = "from now on,going forward,from here on";

impl Wording {
    pub(super) fn announces_change(&self) -> bool {
        self.says(CHANGES) || self.says(ENDINGS)
    }

    /// Whether this could be a newer answer to the question than `earlier` is.
    pub(super) fn could_update(&self, earlier: &Self, question: &Question) -> bool {
        let asked = Self::of(&question.text);
        let is_plan = self.says(PLANS) && !self.says(FROM_NOW_ON) && !earlier.says(PLANS);
        let ends_it = self.says(ENDINGS) || (self.announces_change() && self.says(DENIALS));
        let says_more = self.says(DENIALS) != earlier.says(DENIALS)
            || self.words.iter().any(|word| word.has_substance() && !earlier.has(word));
        !is_plan
            && says_more
            && !self.lacks_a_name(earlier, &asked)
            && !self.names_another(earlier, &asked)
            && (ends_it || self.has_same_kind_of_answer(earlier, &asked, question))
    }

    /// The question names a person or an invoice that only the earlier statement has. "Ivo" will do for "Grandpa Ivo".
    fn lacks_a_name(&self, earlier: &Self, asked: &Self) -> bool {
        let is_identifier = |word: &Word| word.is_name() || word.lower.contains(char::is_numeric);
        let is_title = |word: &Word| {
            let mut following = asked.pairs().filter(|(first, _)| first.stem == word.stem).map(|(_, next)| next);
            following.any(|next| next.is_name() && self.has(next))
        };
        asked.words.iter().any(|word| is_identifier(word) && earlier.has(word) && !self.has(word) && !is_title(word))
    }

    /// The question and the earlier statement say "wine deliveries", and this one says "cheese deliveries".
    fn names_another(&self, earlier: &Self, asked: &Self) -> bool {
        let is_cue = |word: &Word| word.is_in(CHANGES) || word.is_in(ENDINGS);
        let is_other = |word: &Word| word.has_substance() && !word.is_measure() && !earlier.has(word) && !is_cue(word);
        let is_asked = |word: &Word| word.has_substance() && asked.has(word);
        let mut lost =
            earlier.pairs().filter(|(modifier, head)| is_asked(modifier) && is_asked(head) && !self.has(modifier));
        lost.any(|(_, head)| self.pairs().any(|(modifier, its_head)| its_head.stem == head.stem && is_other(modifier)))
    }

    /// If the earlier answer is a number or a name, this has one too. "The database is backed up" gives no port.
    fn has_same_kind_of_answer(&self, earlier: &Self, asked: &Self, question: &Question) -> bool {
        let answer = || earlier.words.iter().filter(|word| !asked.has(word));
        let news = || self.words.iter().filter(|word| !asked.has(word) && (word.is_measure() || !earlier.has(word)));
        let had_measure = answer().any(Word::is_measure);
        let had_name = answer().any(|word| word.is_name() || (word.may_be_name() && asked.says("who")));
        match (had_measure, had_name) {
            _ if !question.asks_value => true,
            (true, _) if question.asks_when || question.asks_amount || !had_name => news().any(Word::is_measure),
            // A place often has no name, as in "I moved to the coast".
            (false, true) => news().any(Word::may_be_name) || (question.asks_where && self.announces_change()),
            _ => true,
        }
    }
}
