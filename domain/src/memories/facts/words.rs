//! The parser's English word lists. When in doubt, a word is left out.

/// A statement with one of these words is a guess, a wish, an addition, or about a date that cannot be resolved.
const DOUBT: &str = "if would could might maybe perhaps probably possibly whether unless planning hope hopes hoping proposed \
    asked wonder suppose also another too additionally besides sometimes often either or today yesterday tomorrow tonight \
    did had ago";
const FILLERS: &str = "the a an now currently still yet anymore already actually exactly just about approximately around \
    do does is are am be been being will has have set at in on of for with by as it its";
const DENIALS: &str = "not never no cannot nobody stopped quit";
const COPULAS: &str = "is are am be";
/// Verbs whose subject has only one such number, date or time.
const MEASURING: &str = "cost costs charge charges weigh weighs last lasts take takes start starts begin begins end ends open \
    opens close closes expire expires finish finishes times listen listens run runs running employ employs earn earns pay pays \
    retry retries hold holds seat seats allow allows keep keeps pin pins wait waits kicks leaves departs renews rotates need \
    needs require requires default defaults";
/// These add nothing to the frame: "listens on port" and "port is" are one attribute.
const WEAK: &str = "listen listens lasts last run runs running scheduled";
const CHANGES: &str = "changed raised lowered increased decreased reduced cut extended shortened bumped moved rescheduled \
    postponed pushed renamed upgraded downgraded updated switched migrated transferred reassigned relocated";
/// Single-valued relations: the verbs, the prepositions that may follow them, and the attribute.
const RELATIONS: &[(&str, &str, &str)] = &[
    ("work works employed", "at for by", "employer"),
    ("live lives living reside resides", "in", "home"),
    ("based headquartered located", "in at", "seat"),
    ("hosted", "in on at", "host"),
    ("parked", "in on at behind", "parking"),
    ("report reports", "to", "manager"),
    ("assigned", "to", "assignee"),
    ("married", "to", "spouse"),
    ("belong belongs owned", "to by", "owner"),
    ("led headed", "by", "lead"),
    ("managed", "by", "manager"),
    ("called named", "", "name"),
];
/// "Dana owns billing" sets the attribute `owner` of billing.
const ROLE_VERBS: &[(&str, &str)] = &[("owns", "owner"), ("leads", "lead"), ("heads", "lead"), ("manages", "manager")];
/// Single-valued attributes.
const SINGLE: &str = "owner manager lead head chair president director captain ceo cto cfo coo boss employer landlord supervisor \
    assignee name title address email url host hostname domain endpoint region provider vendor supplier registrar carrier \
    editor browser shell theme format timezone currency location venue capital headquarters branch level mode engine runtime \
    licence license database broker bank doctor dentist accountant favourite favorite preferred default primary current main";
/// For these attributes a lower-case word counts as a value. Elsewhere it is taken as a description.
const TAKES_PLAIN_WORDS: &str = "favourite favorite preferred level branch mode format colour color";
/// Pairs of states, where the second negates the first.
const OPPOSITES: &[(&str, &str)] = &[
    ("enabled", "disabled"),
    ("open", "closed"),
    ("online", "offline"),
    ("locked", "unlocked"),
    ("paid", "unpaid"),
    ("allowed", "blocked"),
    ("allowed", "forbidden"),
    ("allowed", "banned"),
    ("permitted", "prohibited"),
    ("true", "false"),
    ("public", "private"),
    ("passing", "failing"),
    ("mandatory", "optional"),
    ("required", "optional"),
    ("valid", "invalid"),
    ("active", "inactive"),
    ("available", "unavailable"),
    ("safe", "unsafe"),
    ("healthy", "unhealthy"),
    ("visible", "hidden"),
    ("encrypted", "unencrypted"),
    ("supported", "unsupported"),
    ("stable", "unstable"),
    ("approved", "rejected"),
    ("full", "empty"),
    ("muted", "unmuted"),
    ("on", "off"),
    ("up", "down"),
];
const DIRECTIONS: &str = "from to into than per before after";
const ENDS_A_NAME: &str = "in on at for with since until during from and but because as when while which who by to";

fn among(list: &str, word: &str) -> bool {
    list.split(' ').any(|known| known == word)
}

macro_rules! word_list_predicates {
    ($($name:ident: $list:ident),+) => {$(
        pub fn $name(word: &str) -> bool {
            static SET: std::sync::LazyLock<std::collections::HashSet<&str>> = std::sync::LazyLock::new(|| $list.split(' ').collect());
            SET.contains(word)
        }
    )+};
}

word_list_predicates!(is_doubt: DOUBT, is_filler: FILLERS, is_denial: DENIALS, is_copula: COPULAS, is_measuring: MEASURING, is_weak: WEAK,
    is_change: CHANGES, is_single: SINGLE, takes_plain_words: TAKES_PLAIN_WORDS, ends_a_name: ENDS_A_NAME,
    is_direction: DIRECTIONS);

/// The attribute that `verb` and the word after it name, and how many words that takes.
pub fn relation(verb: &str, next: &str) -> Option<(&'static str, usize)> {
    let (_, prepositions, attribute) = RELATIONS.iter().find(|(verbs, ..)| among(verbs, verb))?;
    if prepositions.is_empty() { Some((attribute, 1)) } else { among(prepositions, next).then_some((attribute, 2)) }
}

pub fn role(verb: &str) -> Option<&'static str> {
    ROLE_VERBS.iter().find(|(known, _)| *known == verb).map(|(_, role)| *role)
}

/// The state that `word` affirms or denies, and whether it denies it.
pub fn state(word: &str) -> Option<(&'static str, bool)> {
    let (state, opposite) = OPPOSITES.iter().find(|(state, opposite)| word == *state || word == *opposite)?;
    Some((if *state == "required" { "mandatory" } else { state }, word == *opposite))
}
