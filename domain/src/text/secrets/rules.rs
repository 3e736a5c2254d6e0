//! The forms by which a credential is known.

use std::sync::OnceLock;

use regex::Regex;

pub struct Rule {
    pub name: &'static str,
    /// Lower-case text of which every match holds one. Most texts hold none, and then no pattern is even compiled.
    pub hints: &'static [&'static str],
    /// The first of its groups that takes part is the secret.
    pattern: &'static str,
    pub confirm: fn(&str) -> bool,
    compiled: OnceLock<Regex>,
}

impl Rule {
    pub fn regex(&self) -> &Regex {
        self.compiled.get_or_init(|| Regex::new(self.pattern).expect("a test compiles every rule"))
    }
}

/// A secret that its own form gives away.
const fn rule(name: &'static str, hints: &'static [&'static str], pattern: &'static str) -> Rule {
    doubtful(name, hints, |_| true, pattern)
}

const fn doubtful(
    name: &'static str,
    hints: &'static [&'static str],
    confirm: fn(&str) -> bool,
    pattern: &'static str,
) -> Rule {
    Rule { name, hints, pattern, confirm, compiled: OnceLock::new() }
}

/// A name, then what joins it to its value in prose, Markdown, settings, code, XML or on a command line.
macro_rules! named {
    ($name:expr, $joint:expr, $value:expr) => {
        concat!("(?i-u:", $name, ")", $joint, $value)
    };
}
macro_rules! password {
    () => {
        "passw(?:or)?d|passphrase|[_.-]pass|[;_.-]pwd"
    };
}
macro_rules! secret {
    () => {
        "secret|token|(?:api|access|secret|private|admin|auth|master|account)[ _-]?key(?:_base)?"
    };
}
macro_rules! assigned {
    () => {
        assigned!("", "")
    };
    // Only a quoted value is told from an expression after an index or a type.
    (in_code) => {
        assigned!(r"\]", r": *&?(?:'static )?[A-Za-z\[\]<>]+ = |")
    };
    ($closer:literal, $joint:literal) => {
        concat!(
            r"(?i-u:[_-](?:prod|production|live|stage|staging|dev|development|test|qa|local|old|new|backup)(?:_?[0-9]+)?)*",
            r#"[\\"'*`"#, $closer, r"]*[ \t]*(?:", $joint, r"=>|:=|[:=：>])\**[ \t]*"
        )
    };
}
macro_rules! quoted {
    () => {
        r#"(?:"((?:[^"\n\\]|\\[^nrt\n])+)|\\"([^"\n\\]+)|'([^'\n]+)|`([^`\n]+)|[“‘„「]([^“”’」\n]+))"#
    };
}
/// By default it also ends where typographic marks or a script without spaces go on. It takes in a `&` or `<` that
/// opens no parameter, tag or type.
macro_rules! bare {
    () => {
        bare!(r"\u{2000}-\u{206f}\u{2e80}-\u{ffff}")
    };
    ($ends:literal) => {
        concat!(r#"([^\s"'`;<\\&"#, $ends, r#"]+(?:(?:&[^\s"'`;<\\&=]+(?-u:\b)|<[A-Za-z0-9]+)(?:$|[\s"';]))?)"#)
    };
}
macro_rules! mentioned {
    () => {
        "(?: is:?)? +[\"'`“‘]?"
    };
}

const PASSWORD_HINTS: &[&str] = &["pass", "pwd"];
const SECRET_HINTS: &[&str] = &["secret", "token", "key"];

#[rustfmt::skip]
pub static RULES: [Rule; 24] = [
    // Prose between the two markers is no key, and a block that was cut short has no END line.
    rule("private_key", &["private key"], concat!(
        r"(-----BEGIN[A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----(?:(?:[^ ]| +[^a-z ]| +[a-z][^ \n]{12})*? *-----END[A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----",
        r"|(?:(?:\s|\\n)*[A-Za-z0-9+/=]{16,})+))")),
    rule("contextgraph_key", &["cgk_", "cgi_"], r"(cg[ki]_[A-Za-z0-9_-]{43})"),
    rule("aws_access_key", &["akia", "asia"], r"((?:AKIA|ASIA)[A-Z0-9]{16})(?-u:\b)"),
    rule("github_token", &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"],
        r"(gh[pousr]_[A-Za-z0-9]{30,}|github_pat_[A-Za-z0-9_]{30,})"),
    rule("gitlab_token", &["glpat-"], r"(glpat-[A-Za-z0-9_-]{20,})"),
    rule("slack_token", &["xox", "hooks.slack.com"],
        r"(xox[abeprs]-[A-Za-z0-9-]{10,}|hooks\.slack\.com/services/[A-Za-z0-9/]{20,})"),
    rule("stripe_key", &["k_live_", "k_test_", "whsec_"], r"((?:[sr]k_(?:live|test)_|whsec_)[A-Za-z0-9+/=]{16,})"),
    rule("google_api_key", &["aiza"], r"(AIza[A-Za-z0-9_-]{35})"),
    rule("package_token", &["npm_", "hf_", "pypi-"], r"((?:npm_|hf_)[A-Za-z0-9]{30,}|pypi-Ag[A-Za-z0-9_-]{40,})"),
    doubtful("api_key", &["sk-"], is_token, r"(?:(?-u:\b)|\\[nrt]|\[[0-9;]*m)(sk-[A-Za-z0-9_-]{24,})"),
    rule("jwt", &["eyj"], r"(eyJ[A-Za-z0-9_-]{8,}\.eyJ[A-Za-z0-9_-]{4,}\.[A-Za-z0-9_-]*)"),
    doubtful("url_password", &["://"], is_literal, r#"://[^\s:/@"]*:(?:[0-9]+[?#]|([^\s/"]+)@[A-Za-z0-9\[])"#),
    doubtful("bearer_token", &["bearer "], is_token, r"(?i-u:bearer) +([A-Za-z0-9._~+/=-]{16,})"),
    rule("basic_credentials", &["basic "], r#"(?i-u:authorization)["']?[:=] *["']?(?i-u:basic) +([A-Za-z0-9+/=]{8,})"#),
    doubtful("secret", &["authorization"], is_token, r#"(?i-u:authorization)["']?[:=] *["']?(?i-u:token) +([A-Za-z0-9+/=_-]+)"#),
    doubtful("password", &["curl "], is_literal, r#"curl [^\n]*?(?:-u|--user) +["']?[^\s:]+:([^\s"']+)"#),
    // In quotes, and in an environment file or a connection string, even a plain word is the real password.
    doubtful("password", PASSWORD_HINTS, is_quoted_password, named!(password!(), assigned!(in_code), quoted!())),
    doubtful("password", PASSWORD_HINTS, is_bare_password, named!(password!(), "=", bare!(""))),
    doubtful("password", PASSWORD_HINTS, is_mixed, named!(password!(), assigned!(), bare!())),
    doubtful("password", PASSWORD_HINTS, is_mixed_and_no_name, named!("passw(?:or)?d|passphrase", mentioned!(), bare!())),
    doubtful("secret", SECRET_HINTS, is_token, named!(secret!(), assigned!(in_code), quoted!())),
    doubtful("secret", SECRET_HINTS, is_token, named!(secret!(), assigned!(), bare!())),
    // As in `define('DB_PASSWORD', '…')`.
    doubtful("secret", &["', ", "\", "], is_token, concat!(r#"\(["'][A-Z_]*(?:PASSWORD|SECRET|TOKEN|_KEY)["'], +"#, quoted!())),
    doubtful("secret", SECRET_HINTS, is_long_token, named!(secret!(), mentioned!(), bare!())),
];

/// No placeholder, switch, address, path, call or index.
fn is_literal(value: &str) -> bool {
    let is_call = value.contains('(') && value.ends_with([')', '(']);
    let is_indexed = value.split_once('[').is_some_and(|(name, index)| {
        let is_name = name.chars().all(|c| c.is_ascii_lowercase() || "_.".contains(c));
        is_name && (index.is_empty() || index.trim_end_matches(')').strip_suffix(']').is_some_and(|it| it.len() < 3))
    });
    let is_path = value.starts_with(['/', '~', '.']) && !value.contains(|c: char| c.is_ascii_uppercase());
    let is_switch =
        ["true", "false", "none", "null", "yes", "no", "0", "1"].iter().any(|it| value.eq_ignore_ascii_case(it));
    !(is_call || is_indexed || is_path || is_switch || is_placeholder(value) || value.contains("://"))
}

/// A password may start with `$` or `%` too.
fn is_placeholder(value: &str) -> bool {
    match value.as_bytes() {
        [b'<' | b'{' | b'[', ..] | [b'$' | b'%', b'{' | b'(', ..] | [b'%', .., b'%'] => true,
        [b'$' | b'%', rest @ ..] if rest.len() < 4 => true,
        [b'$', first, ..] => !first.is_ascii_digit() && !value.contains(['!', '#', '^', '*']),
        _ => value.chars().all(|c| matches!(c, '*' | 'x' | '.')),
    }
}

fn is_mixed(value: &str) -> bool {
    let has = |class: fn(&char) -> bool| value.chars().any(|c| class(&c));
    is_literal(value)
        && value.len() >= 6
        && value.is_ascii()
        && has(char::is_ascii_digit)
        && has(char::is_ascii_alphabetic)
}

/// `prod-db-credentials-v2` and `response.oauth2_token` name a secret, and are none.
fn is_mixed_and_no_name(value: &str) -> bool {
    let is_word = |part: &str| {
        let letters = part.trim_end_matches(|c: char| c.is_ascii_digit());
        let is_one_case =
            letters.chars().skip(1).all(|c| c.is_ascii_lowercase()) || letters.chars().all(|c| c.is_ascii_uppercase());
        part.len() <= 14 && part.len() - letters.len() <= 4 && is_one_case
    };
    let parts = || value.split(['-', '_', '.', ' ', '/']);
    is_mixed(value) && !(parts().count() > 1 && parts().all(is_word))
}

fn is_token(value: &str) -> bool {
    value.len() >= 12 && !value.contains(' ') && is_mixed_and_no_name(value)
}

/// After a mere mention, an identifier such as a commit's hash or a UUID is likelier than a secret.
fn is_long_token(value: &str) -> bool {
    value.len() >= 20 && is_token(value) && !value.chars().all(|c| c.is_ascii_hexdigit() || c == '-')
}

fn is_quoted_password(value: &str) -> bool {
    is_literal(value) && value.len() >= 4 && (!value.contains(' ') || is_mixed(value))
}

/// `password=user.password` is code.
fn is_bare_password(value: &str) -> bool {
    is_mixed(value)
        || (is_literal(value) && value.len() >= 4 && !value.contains(['.', '_', ')']) && !value.starts_with("pass"))
}
