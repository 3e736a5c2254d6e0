//! A clause in the one form that the rules are written for: first person singular, without fillers.

use super::{
    FactKind,
    clauses::Clause,
    point::{Point, Topic},
    rules::{self, Meaning},
    words::Word,
};

/// The rules look no further into a clause.
const WORDS_MAX: usize = 40;

#[derive(Debug, Clone)]
pub struct Plain {
    pub words: Vec<Word>,
    /// The clause has "no longer" or "anymore".
    is_ending: bool,
    /// The clause has "also" or "too".
    is_addition: bool,
    /// The clause is a noun phrase that was given "I am" to be read.
    is_bare: bool,
}

impl Plain {
    pub fn of(clause: &[Word], is_note: bool) -> Self {
        let has = |any: &[&str]| clause.iter().any(|word| word.is_any(any));
        let kept = clause.iter().filter(|word| !word.is("filler") && word.text != ",").take(WORDS_MAX);
        let mut words: Vec<_> = kept.map(|word| respelled(word, is_note)).collect();
        // In "my son's allergic" the ending is a verb.
        let is_predicate = |word: &Word| word.is("diet") || word.is_any(&["a", "an", "not", "allergic", "lactose"]);
        let verb_at = words.windows(2).position(|it| matches!(it, [s, next] if s.text == "'s" && is_predicate(next)));
        if let Some(verb) = verb_at.and_then(|at| words.get_mut(at)) {
            *verb = Word::implied("is");
        }
        let texts: Vec<_> = words.iter().take(4).map(|word| word.text.as_str()).collect();
        let (length, subject) = match texts.as_slice() {
            ["user", "'s", ..] if is_note => (2, "my"),
            ["the", "user", "'s", ..] if is_note => (3, "my"),
            ["user", ..] if is_note => (1, "i"),
            ["the", "user", ..] if is_note => (2, "i"),
            ["my", _, "and", "i"] => (4, "i"),
            ["as", "someone" | "somebody", "who", ..] => (3, "i"),
            ["always", "i", ..] => (2, "i"),
            ["as", "someone" | "somebody", "with", ..] => (3, "i have"),
            ["as", "someone" | "somebody", ..] => (2, "i am"),
            ["always", "been", ..] => (2, "i am"),
            ["i", "am", "someone", "who"] => (4, "i"),
            ["as", "a" | "an", ..] | ["being", ..] => (1, "i am"),
            ["me", "and", "my", _] => (4, "i"),
            ["speaking", "as", ..] => (2, "i am"),
            ["am", "a" | "an" | "allergic", ..] => (0, "i"),
            _ => (0, ""),
        };
        words.splice(..length, subject.split_whitespace().map(Word::implied));
        let is_ending = has(&["nolonger", "anymore"]);
        Self { words, is_ending, is_addition: has(&["also", "too", "second", "side"]), is_bare: false }.conjugated()
    }

    /// Brings the verb after "I" to its simple form: "I has got" to "I have", and "I do not" to "I not".
    fn conjugated(mut self) -> Self {
        if self.words.first().is_none_or(|word| word.text != "i") {
            return self;
        }
        let is_adverb = |word: &Word| word.is("habitual") || word.text == "not";
        let at = 1 + self.words.iter().skip(1).take_while(|word| is_adverb(word)).count();
        let texts: Vec<_> = self.words.iter().skip(at).take(3).map(|word| word.text.as_str()).collect();
        let (length, verb) = match texts.as_slice() {
            ["have" | "has", "been", ..] => (2, "am"),
            ["have" | "has", "always", "been"] => (3, "am"),
            ["have" | "has", "got", ..] => (2, "have"),
            ["have" | "has", "not", "got"] => (3, "not have"),
            ["do" | "does", "not", ..] => (2, "not"),
            ["do", "have" | "like" | "love" | "eat" | "prefer" | "own" | "drink" | "enjoy", ..] => (1, ""),
            ["is" | "are", ..] => (1, "am"),
            ["has", ..] => (1, "have"),
            ["does", ..] => (1, "do"),
            ["goes", ..] => (1, "go"),
            ["studies", ..] => (1, "study"),
            ["tries", ..] => (1, "try"),
            [verb, ..] => match simple_form(verb) {
                Some(simple) => (1, simple),
                None => return self,
            },
            [] => return self,
        };
        let verb: Vec<_> = verb.split_whitespace().map(Word::implied).collect();
        self.words.splice(at..at + length, verb);
        self
    }

    pub fn is_about_user(&self) -> bool {
        self.words.first().is_some_and(|word| word.is_any(&["i", "my"]))
    }

    /// Whether its object is missing or only a pronoun, so that it reads badly alone.
    pub fn refers_back(&self) -> bool {
        let is_pronoun = |word: &Word| word.is_any(&["it", "them", "those", "these", "one", "clear"]);
        self.words.iter().any(is_pronoun) && self.words.len() <= 5
    }

    /// Whether the subject is a relative or a pet.
    pub fn is_about_other(&self) -> bool {
        let mut subject = self.words.iter().skip(1).take_while(|word| !word.is("function"));
        self.words.first().is_some_and(|word| word.text == "my") && subject.any(|it| it.is("relation") || it.is("pet"))
    }

    /// Whether the clause is only an "always" or the like, added as an afterthought.
    pub fn is_lasting_marker(&self) -> bool {
        let texts: Vec<_> = self.words.iter().map(|word| word.text.as_str()).collect();
        matches!(texts.as_slice(), ["always" | "ever" | "generally"] | ["every", "time"] | ["always", "please"])
    }

    /// The clause with these words in front.
    pub fn after(&self, subject: &str) -> Self {
        let words = subject.split(' ').map(Word::implied).chain(self.words.iter().cloned()).collect();
        Self { words, is_bare: subject == "i am", ..*self }.conjugated()
    }

    /// A clause about someone else, such as "she is 4" or "who has asthma", with "I" for its subject.
    pub fn as_if_user(&self) -> Self {
        let words = self.words.iter().skip_while(|word| word.is("other")).cloned().collect();
        let predicate = Self { words, ..*self };
        let is_possessive = self.words.first().is_some_and(|word| word.is_any(&["his", "her", "their"]));
        predicate.after(if is_possessive { "my" } else { "i" })
    }

    /// Reads "live in Berlin" or "married" as the rest of a sentence about the user.
    pub fn with_subject_left_out(&self) -> Option<(Meaning, Self)> {
        // The rule for habits would take any noun for a verb.
        let verb = self.words.iter().find(|word| !word.is("habitual"))?;
        let has_verb =
            ["action", "auxiliary", "change"].iter().any(|class| verb.is(class)) || simple_form(&verb.text).is_some();
        let with_verb = has_verb.then(|| self.after("i").read(rules::meaning)).flatten();
        with_verb.or_else(|| self.after("i am").read(rules::firm_meaning))
    }

    /// Whether the clause is better read as an item of the list before it, as in "I love cats and French".
    pub fn is_bare_item(&self, head: Meaning) -> bool {
        self.is_bare && matches!(head.topic, Topic::Liking | Topic::Allergy) && self.words.len() <= 4
    }

    /// Reads a note without a subject, such as "Lives in Berlin" or "Name is Ana".
    pub fn as_note(&self) -> Option<(Meaning, Self)> {
        let verb = self.words.iter().find(|word| !word.is("habitual") && word.text != "not")?;
        let has_verb = verb.is_any(&["is", "has", "does", "goes", "studies", "tries", "can"])
            || verb.is("change")
            || simple_form(&verb.text).is_some();
        // "Does anyone sell ..." and "Is there ..." are questions without their mark.
        let is_inverted =
            |next: &Word| next.is("subject") || next.is_any(&["anyone", "anybody", "the", "this", "that"]);
        if verb.is("auxiliary") && self.words.get(1).is_some_and(is_inverted) {
            return None;
        }
        let with_subject = self.after(if has_verb { "i" } else { "my" });
        // "Is a nurse allowed to ..." and "Dog is sick" are no notes, so such openings need a firm rule.
        let is_doubtful = !has_verb && !verb.is_any(&["favourite", "preferred", "hobbies"]) && !verb.is("relation");
        with_subject.read(if is_doubtful { rules::firm_meaning } else { rules::meaning })
    }

    /// Reads chat that drops the "I" or "I am", such as "got two cats" or "retired teacher here".
    pub fn as_fragment(&self, clause: &Clause) -> Option<(Meaning, Self)> {
        let texts: Vec<_> = self.words.iter().take(3).map(|word| word.text.as_str()).collect();
        let first = self.words.first().filter(|_| !clause.is_asked)?;
        match texts.as_slice() {
            ["been", ..] | ["had", ..] => return self.after("i have").read(rules::meaning),
            ["do", "not", "drink" | "eat" | "like" | "drive" | "smoke" | "own" | "have"]
            | ["never", "liked" | "been" | "eat" | "drink" | "touch" | "cared" | "enjoyed", ..] => {
                return self.after("i").read(rules::meaning);
            }
            ["using" | "living" | "working" | "studying" | "raising" | "renting", ..]
            | ["here", "on", ..]
            | ["not", "allowed" | "into" | "keen" | "big", ..] => {
                return self.after("i am").read(rules::meaning);
            }
            ["can", next, ..] if *next != "not" => return None,
            _ => {}
        }
        let with_verb = || self.after("i").read(rules::meaning);
        let has_verb = first.is("elliptical") || first.is("change") || first.is_any(&["run", "only"]);
        let is_noun_phrase = !self.words.iter().any(|word| word.is("auxiliary") || word.is("verb"))
            && !has_transitive_verb(&self.words)
            && (!first.is("request") || first.text == "not")
            && (!first.is("function") || first.is_any(&["not", "on", "here", "from", "in"]));
        let with_copula = || is_noun_phrase.then(|| self.after("i am").read(rules::firm_meaning)).flatten();
        let as_owned = || {
            let is_listed = first.is_number() || first.is("condition") || first.is("lasting") || first.is("aid");
            (is_noun_phrase && is_listed).then(|| self.after("i have").read(rules::firm_meaning)).flatten()
        };
        has_verb.then(with_verb).flatten().or_else(with_copula).or_else(as_owned)
    }

    pub fn is_lasting_instruction(&self) -> bool {
        let opening = self.words.iter().find(|word| word.text != "please");
        opening.is_some_and(|word| word.is_any(&["always", "never"]))
    }

    /// Reads the "I drive" of "the Ioniq I drive".
    pub fn as_ownership(&self) -> Option<(Meaning, Self)> {
        let verb = self.words.get(1).filter(|_| self.is_about_user())?;
        let meaning = Meaning::detail(FactKind::Has);
        let is_on = verb.text == "am" && self.words.get(2).is_some_and(|word| word.text == "on");
        (is_on || verb.is_any(&["own", "have", "drive", "use", "ride", "pay", "take", "wear", "run", "keep"]))
            .then(|| (meaning, self.clone()))
    }

    /// Whether a fragment is about the user wherever it stands, as "nurse here" and "allergic to nuts" are.
    pub fn is_plainly_personal(&self) -> bool {
        self.words.last().is_some_and(|word| word.text == "here")
            || self.words.iter().any(|word| word.is_any(&["allergic", "intolerant", "allergy", "based", "diagnosed"]))
    }

    pub fn is_ban(&self) -> bool {
        let is_idiom =
            |word: &Word| word.is("fleeting") || word.is_any(&["need", "worries", "mind", "clue", "pressure"]);
        matches!(self.words.as_slice(), [no, next, ..] if no.is_any(&["no", "nothing", "never"]) && !is_idiom(next))
    }

    /// The meaning by these rules. "I no longer X" has the meaning of "I X", as an ending.
    pub fn read(&self, rules: fn(&[Word]) -> Option<Meaning>) -> Option<(Meaning, Self)> {
        let affirmed = || {
            let words = self.words.iter().filter(|word| word.text != "not").cloned().collect();
            rules(&Self { words, ..*self }.conjugated().words)
        };
        let meaning = rules(&self.words).or_else(|| self.is_ending.then(affirmed).flatten())?;
        Some((Meaning { is_ending: meaning.is_ending || self.is_ending, ..meaning }, self.clone()))
    }

    /// The words that each item of a list shares with the first: the "not eat" of "I do not eat pork or beef".
    pub fn verb(&self) -> Vec<Word> {
        self.words.iter().take_while(|word| word.is("function") || word.is("action")).cloned().collect()
    }

    /// The clause's own point, and one for each aside in it.
    pub fn points(&self, meaning: Meaning) -> Vec<Point> {
        let has_asides =
            matches!(meaning.topic, Topic::Age | Topic::Job | Topic::Employer | Topic::Home | Topic::Marital);
        let rests = (2..self.words.len()).filter(|_| has_asides).filter_map(|at| self.words.get(at..));
        let asides = rests.filter_map(|rest| Some((rules::aside(rest)?, rest)));
        let asides = asides.filter(|(aside, _)| aside.topic != meaning.topic);
        let mut points = vec![Point::new(meaning, &self.words, self.is_addition)];
        points.extend(Point::of_replaced_phone(meaning, &self.words, self.is_addition));
        // The "in Leeds" of "a nurse in Leeds" need not be the user's home, so it replaces none.
        let replaces_nothing = |aside: Meaning| self.is_addition || aside.topic == Topic::Home;
        points.extend(asides.map(|(aside, rest)| Point::new(aside, rest, replaces_nothing(aside))));
        points
    }
}

fn respelled(word: &Word, is_note: bool) -> Word {
    let text = match word.text.as_str() {
        "we" => "i",
        "our" => "my",
        "nolonger" => "not",
        "henceforth" => "always",
        "colour" => "color",
        "their" if is_note => "my",
        _ => return word.clone(),
    };
    Word::implied(text)
}

/// Finds an unlisted verb by its shape, as in "Sam leads the team".
pub fn has_transitive_verb(words: &[Word]) -> bool {
    let is_verb = |word: &Word| word.text.ends_with('s') && !word.is("function");
    words.windows(3).any(|run| matches!(run, [_, verb, article] if is_verb(verb) && article.text == "the"))
}

/// The "live" of "lives", if that is a known verb.
pub fn simple_form(verb: &str) -> Option<&str> {
    ["s", "es"].into_iter().filter_map(|ending| verb.strip_suffix(ending)).find(|it| Word::implied(it).is("action"))
}
