//! English words that say nothing by themselves. Negations are not among them.

#[rustfmt::skip]
pub fn is_stop_word(lower_case: &str) -> bool {
    matches!(lower_case,
        "a" | "about" | "am" | "an" | "and" | "any" | "are" | "as" | "at" | "be" | "been" | "being" | "but" | "by"
        | "can" | "could" | "did" | "do" | "does" | "for" | "from" | "had" | "has" | "have" | "he" | "her" | "hers"
        | "him" | "his" | "how" | "i" | "if" | "in" | "into" | "is" | "it" | "its" | "me" | "my" | "of" | "on" | "or"
        | "our" | "ours" | "she" | "should" | "so" | "some" | "than" | "that" | "the" | "their" | "them" | "then"
        | "there" | "these" | "they" | "this" | "those" | "to" | "us" | "was" | "we" | "were" | "what" | "when"
        | "where" | "which" | "who" | "whom" | "whose" | "why" | "with" | "would" | "you" | "your" | "yours")
}

/// Words that are capitalised only because they open a sentence, and so are not names.
#[rustfmt::skip]
pub fn is_common_opener(lower_case: &str) -> bool {
    is_stop_word(lower_case) || matches!(lower_case,
        "actually" | "add" | "after" | "again" | "all" | "also" | "although" | "always" | "another" | "anyone"
        | "anything" | "ask" | "avoid" | "because" | "before" | "both" | "call" | "can't" | "check" | "currently"
        | "don't" | "during" | "each" | "either" | "even" | "every" | "everyone" | "everything" | "finally" | "first"
        | "fix" | "get" | "glad" | "good" | "great" | "hello" | "here" | "hey" | "hi" | "however" | "instead" | "just"
        | "keep" | "last" | "later" | "let" | "make" | "many" | "maybe" | "more" | "most" | "much" | "must"
        | "neither" | "never" | "next" | "no" | "nobody" | "none" | "not" | "note" | "nothing" | "now" | "oh" | "ok"
        | "okay" | "once" | "one" | "only" | "other" | "over" | "per" | "perhaps" | "please" | "prefer" | "recently"
        | "remember" | "run" | "see" | "set" | "several" | "since" | "someone" | "something" | "sometimes" | "sorry"
        | "still" | "such" | "sure" | "tell" | "thank" | "thanks" | "though" | "today" | "tomorrow" | "try" | "two"
        | "under" | "unless" | "until" | "use" | "using" | "usually" | "well" | "while" | "without" | "wow" | "yeah"
        | "yes" | "yesterday" | "yet")
}
