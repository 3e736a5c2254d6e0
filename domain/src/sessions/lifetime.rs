//! How long something that a person has told a coding agent holds. When in doubt, it ends with the session.

use crate::text::wording::{Word, Wording};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lifetime {
    /// "Don't commit yet", a guess or a pasted error. It is not recorded by itself.
    Moment,
    /// A condition of the task at hand. It survives a compaction.
    Session,
    /// A standing rule or decision.
    Project,
}

/// With one of these, whatever is asked is asked for good.
const FOR_GOOD: &str = "from now on,from here on,going forward,in future,in the future,for the future,for good,as a rule,general rule,\
    in general,the rule,team policy,our policy,our standard,our convention,by convention,whenever you,every time you,keep in mind we,sure you always,make sure any";
const EVERYWHERE: &str = "in this repo,in this project,in this codebase,in this repository,whole project,anywhere,everywhere,\
    across the,ever,again";
const FOR_NOW: &str = "until i,to see,can wait,this time,this once,for now,yet,right now,today,tonight,at the moment,for the moment,for this,this one,\
    this run,throwaway,this pr,this task,and see,hurry,hurry up,before the meeting";
/// These point at something in the conversation, which another session cannot see.
const POINTING: &str = "option,that one,the first,the second,the third,1st,2nd,3rd,last one,other one,plan a,plan b,whatever,whichever,your earlier,the former,the latter,your suggestion,your plan,\
    your approach,that approach,this approach,with that,with this,with it";
const NEAR: &str = "this,that,these,those,it,just,me,i";
const PASTED: &str = "must have been,must be of type,must be a string,must be an integer,must be a number,must be a valid,must be called,\
    must be used,must be an instance,must be a function,says,stack trace";
/// "Don't" with one of these is about the conversation.
const CONVERSING: &str = "stop,bother,care,explain,worry,ask,wait,overthink,need,mind,apologize,do";
const STAYING: &str = "must never,must always,should never,should always,must stay,must remain,must keep,has to stay,\
    is not allowed,are not allowed,is off limits";
const PARTICULAR: &str =
    "the,it,this,that,there,these,those,you,we,i,he,she,they,something,someone,must,should,a,an,my,your,with";

/// What stands in double quotes is somebody else's words.
fn unquoted(sentence: &str) -> Wording {
    Wording::of(&Vec::from_iter(sentence.split(['"', '“', '”']).step_by(2)).join(" "))
}

/// After "never" or "always", such a word makes a complaint and not an order.
fn tells_of_the_past(word: &str) -> bool {
    (word.ends_with("ed") && !word.ends_with("eed"))
        || "the a on at seen been had got heard said".split(' ').any(|it| it == word)
}

/// Whether the words themselves tie a rule to the moment.
pub fn is_momentary(sentence: &str) -> bool {
    let wording = unquoted(sentence);
    // "Never trust the first row" points at nothing.
    let points = wording.says(POINTING) && !wording.says("never,always,must");
    (wording.says(FOR_NOW) || points || wording.says(PASTED)) && !wording.says(FOR_GOOD) && !wording.says(EVERYWHERE)
}

/// Whether a sentence that has none of a rule's usual forms is one all the same.
pub(super) fn says_for_good(sentence: &str, words: &[String]) -> bool {
    let wording = unquoted(sentence);
    let opens = |list: &str| list.split(',').any(|it| format!("{} ", words.join(" ")).starts_with(&format!("{it} ")));
    // "Feature flags should default to off" is about all of them.
    let is_about_a_kind = opens("all,every,any,new")
        || (!opens(PARTICULAR)
            && wording.pairs().any(|(subject, verb)| subject.lower.ends_with('s') && verb.lower == "should"));
    let is_universal =
        is_about_a_kind && wording.says("should") && !wording.says(NEAR) && !wording.says("now,pass,work");
    let is_reminder = wording.says("remember that we,before each commit,before every commit");
    // As in "Staging is shared, so never reset it".
    let orders =
        |(before, word): (&Word, &Word)| word.is_in("never,always") && (before.ends_clause || before.is_in("so,btw"));
    let has_rule_within = wording
        .pairs()
        .zip(wording.words.iter().skip(2))
        .any(|(pair, verb)| orders(pair) && !tells_of_the_past(&verb.lower));
    // As in "We support old phones, so no web fonts".
    let bans_for_a_reason = opens("we,our")
        && wording.says("so no")
        && !wording.says("no need,no worries,no problem,no rush,no hurry,no one,no wonder,no idea,no luck,no point")
        && !wording
            .words
            .get(1)
            .is_some_and(|verb| verb.is_in("were,was,did,just,already") || tells_of_the_past(&verb.lower));
    let is_preference = opens("i prefer,we prefer,prefer,i always want") && !wording.says("prefer the,prefer const");
    let is_practice = opens("we use,we only use") && wording.says("not,here,only");
    let is_general =
        wording.says("in this repo,in this project,in this codebase") && wording.says("always,never,should,no,only");
    wording.says(FOR_GOOD)
        || is_universal
        || is_preference
        || is_practice
        || is_general
        || is_reminder
        || has_rule_within
        || bans_for_a_reason
}

/// `words` are the sentence's, in lower case and without its opening fillers. `is_alone` means that the prompt asks for
/// nothing besides its rules.
pub(super) fn of(sentence: &str, words: &[String], is_decision: bool, is_alone: bool) -> Lifetime {
    let wording = unquoted(sentence);
    let word = |at: usize| words.get(at).map_or("", String::as_str);
    let is_in = |list: &str, at: usize| list.split(',').any(|it| it == word(at));
    let verb = if word(0) == "do" { 2 } else { 1 };
    let is_prohibition = is_in("don't,dont,do,avoid", 0);
    let is_guess =
        (is_in("that,it,this,there,you,we", 0) && is_in("must", 1) && is_in("be,have", 2)) || word(0) == "must";
    let adverb = usize::from(word(0) == "we");
    let is_complaint = is_in("always,never", adverb) && tells_of_the_past(word(adverb + 1));
    if is_momentary(sentence)
        || is_guess
        || is_complaint
        || (is_prohibition && is_in(CONVERSING, verb) && !wording.says(FOR_GOOD))
    {
        return Lifetime::Moment;
    }
    let is_near = wording.words.iter().skip(2).any(|it| it.is_in(NEAR));
    let is_personal = wording.words.iter().skip(2).any(|it| it.is_in("i,me,nothing")) || wording.says("one for");
    // "Let's go with the shorter title" and "let's use 5" pick among what was just offered.
    let chosen = wording.pairs().find(|(verb, _)| verb.is_in("use,with")).map(|(_, object)| object);
    let is_a_pick = chosen.is_some_and(|it| it.is_in("the,your,my") || it.is_number() || it.lower.len() == 1);
    let is_suggestion = is_in("let's,lets,go,going,stick,switch,use", 0);
    let is_a_step = is_suggestion && (is_near || (is_a_pick && !wording.says("instead,not")) || word(1) == "my");
    let is_lasting = says_for_good(sentence, words)
        || wording.says(EVERYWHERE)
        || wording.says(STAYING)
        || is_in("never,always,constraint,rule,under,decision", 0)
        || (word(0) == "we" && is_in("never,always,don't,dont,can't,cannot", 1))
        || (is_decision && !is_personal && !is_a_step)
        || (wording.says("must,should not") && !is_in(PARTICULAR, 0))
        || (wording.says("must not") && is_alone && word(0) == "the")
        || (wording.says("you must,we must") && !is_near)
        || (is_prohibition && !is_near && !sentence.contains(',') && (is_alone || word(verb) == "use"))
        || (is_prohibition && wording.says("without asking"))
        || (word(0) == "only" && !is_near);
    if is_lasting { Lifetime::Project } else { Lifetime::Session }
}
