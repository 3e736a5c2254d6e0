//! Masks credentials before anything is stored, hashed or logged. Commit hashes and UUIDs survive.

use std::{
    collections::BTreeMap,
    sync::{LazyLock, OnceLock},
};

use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::memory::Map;

/// The most that masking by an org's own patterns may make of a text.
pub const MASKED_BYTES_MAX: usize = 2 << 20;

struct Rule {
    name: &'static str,
    /// Lower-case text of which every match holds one. Most texts hold none, and then no pattern is even compiled.
    hints: &'static [&'static str],
    /// The first of its groups that takes part is the secret.
    pattern: &'static str,
    confirm: fn(&str) -> bool,
    compiled: OnceLock<Regex>,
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
        r#"[\\"'*`]*[ \t]*(?:=>|:=|[:=：>])\**[ \t]*"#
    };
}
macro_rules! quoted {
    () => {
        r#"(?:\\?"([^"\n\\]+)|'([^'\n]+)|`([^`\n]+))"#
    };
}
macro_rules! bare {
    () => {
        r#"([^\s"'`;<\\&]+(?:&[^\s"'`;<\\&=]+(?-u:\b)(?:$|[\s"';]))?)"#
    };
}

const PASSWORD_HINTS: &[&str] = &["pass", "pwd"];
const SECRET_HINTS: &[&str] = &["secret", "token", "key"];

#[rustfmt::skip]
static RULES: [Rule; 22] = [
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
    doubtful("password", &["curl "], is_literal, r#"curl [^\n]*?(?:-u|--user) +["']?[^\s:]+:([^\s"']+)"#),
    // In quotes, and in an environment file or a connection string, even a plain word is the real password.
    doubtful("password", PASSWORD_HINTS, is_quoted_password, named!(password!(), assigned!(), quoted!())),
    doubtful("password", PASSWORD_HINTS, is_bare_password, named!(password!(), "=", bare!())),
    doubtful("password", PASSWORD_HINTS, is_mixed, named!(password!(), assigned!(), bare!())),
    doubtful("password", PASSWORD_HINTS, is_mixed_and_no_name, named!("passw(?:or)?d|passphrase", "(?: is:?)? +[\"'`]?", bare!())),
    doubtful("secret", SECRET_HINTS, is_token, named!(secret!(), assigned!(), quoted!())),
    doubtful("secret", SECRET_HINTS, is_token, named!(secret!(), assigned!(), bare!())),
    doubtful("secret", SECRET_HINTS, is_long_token, named!(secret!(), "(?: is:?)? +[\"'`]?", bare!())),
];

/// No placeholder, switch, address, path or call.
fn is_literal(value: &str) -> bool {
    let is_call = value.contains('(') && value.ends_with([')', '(']);
    let is_path = value.starts_with(['/', '~', '.']) && !value.contains(|c: char| c.is_ascii_uppercase());
    let is_switch =
        ["true", "false", "none", "null", "yes", "no", "0", "1"].iter().any(|it| value.eq_ignore_ascii_case(it));
    let is_hidden = value.starts_with(['$', '<', '{', '%', '[']) || value.chars().all(|c| matches!(c, '*' | 'x' | '.'));
    !(is_call || is_path || is_switch || is_hidden || value.contains("://"))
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

/// How many secrets of each kind were masked.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Masked(pub BTreeMap<String, u32>);

/// By default it applies the built-in rules alone.
#[derive(Default)]
pub struct Masker<'a> {
    skips_builtin: bool,
    patterns: &'a [(String, Regex)],
    /// Keys in lower case.
    dropped: &'a [String],
    pub found: Masked,
}

impl<'a> Masker<'a> {
    pub fn new(builtin: bool, patterns: &'a [(String, Regex)], dropped: &'a [String]) -> Self {
        Self { skips_builtin: !builtin, patterns, dropped, found: Masked::default() }
    }

    /// Replaces each secret in `text` by `[REDACTED:<kind>]`.
    pub fn mask(&mut self, text: &mut String) {
        self.mask_builtin(text);
        self.mask_patterns(text);
    }

    /// A hook masks before the service does, so a pattern must not match within a mask.
    fn mask_patterns(&mut self, text: &mut String) {
        static MASK: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\[REDACTED:[A-Za-z0-9_.-]{1,64}\]").expect("a test compiles it"));
        for (name, pattern) in self.patterns {
            let mut masks = MASK.find_iter(text).peekable();
            let (mut masked, mut copied) = (String::new(), 0);
            for found in pattern.find_iter(text).filter(|found| !found.is_empty()) {
                while masks.next_if(|mask| mask.end() < found.end()).is_some() {}
                // Past this the text is refused anyway, and many patterns could multiply it for ever.
                if masked.len() > MASKED_BYTES_MAX {
                    copied = text.len();
                    break;
                }
                if masks.peek().is_none_or(|mask| mask.start() > found.start()) {
                    masked.extend([text.get(copied..found.start()).unwrap_or_default(), "[REDACTED:", name, "]"]);
                    copied = found.end();
                    *self.found.0.entry(name.clone()).or_default() += 1;
                }
            }
            text.replace_range(..copied, &masked);
        }
    }

    fn keeps(&self, key: &str) -> bool {
        self.dropped.is_empty() || !self.dropped.contains(&key.to_lowercase())
    }

    fn mask_builtin(&mut self, text: &mut String) {
        if self.skips_builtin {
            return;
        }
        let lower = text.to_ascii_lowercase();
        for rule in RULES.iter().filter(|rule| rule.hints.iter().any(|hint| lower.contains(hint))) {
            let pattern = rule.compiled.get_or_init(|| Regex::new(rule.pattern).expect("a test compiles every rule"));
            let (mut masked, mut copied) = (String::new(), 0);
            for found in pattern.captures_iter(text).filter_map(|found| found.iter().skip(1).flatten().next()) {
                // What ends the sentence is no part of the secret.
                let secret = found.as_str().trim_end_matches(|c: char| c.is_whitespace() || ".,;\"'".contains(c));
                if !secret.contains("[REDACTED:") && (rule.confirm)(secret) {
                    masked.extend([text.get(copied..found.start()).unwrap_or_default(), "[REDACTED:", rule.name, "]"]);
                    copied = found.start() + secret.len();
                    *self.found.0.entry(rule.name.to_owned()).or_default() += 1;
                }
            }
            text.replace_range(..copied, &masked);
        }
    }

    /// Masks keys and values, and values that only their key shows to be secret.
    pub fn mask_map(&mut self, map: &mut Map) {
        for (mut key, value) in std::mem::take(map) {
            if !self.keeps(&key) {
                continue;
            }
            self.mask(&mut key);
            let value = self.mask_value(&key, &value);
            map.insert(key, value);
        }
    }

    pub fn mask_object(&mut self, object: &mut serde_json::Map<String, Value>) {
        for (mut key, mut value) in std::mem::take(object) {
            if !self.keeps(&key) {
                continue;
            }
            self.mask(&mut key);
            self.mask_json(&key, &mut value);
            object.insert(key, value);
        }
    }

    /// Leaves the keys as they are.
    pub fn mask_values(&mut self, value: &mut Value) {
        match value {
            Value::String(text) => self.mask(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.mask_values(item)),
            Value::Object(fields) => fields.values_mut().for_each(|item| self.mask_values(item)),
            _ => {}
        }
    }

    fn mask_json(&mut self, key: &str, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.mask_value(key, text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.mask_json(key, item)),
            Value::Object(fields) => self.mask_object(fields),
            _ => {}
        }
    }

    fn mask_value(&mut self, key: &str, value: &str) -> String {
        let prefix = format!("{key}=\"");
        let mut pair = format!("{prefix}{value}");
        self.mask_builtin(&mut pair);
        let mut value = pair.strip_prefix(&prefix).unwrap_or(&pair).to_owned();
        self.mask_patterns(&mut value);
        value
    }
}

pub fn masked(text: &str) -> String {
    let mut text = text.to_owned();
    Masker::default().mask(&mut text);
    text
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Made up here, so that scanners find no key in this file.
    fn random(length: usize) -> String {
        "A1B2C3D4E5".chars().cycle().take(length).collect()
    }

    #[test]
    fn each_kind_is_masked_and_its_surroundings_stay() {
        let block = format!("-----BEGIN RSA PRIVATE KEY-----\n{0}\n{0}", random(64));
        let cases = [
            ("", format!("{block}\n-----END RSA PRIVATE KEY-----"), " ok", "private_key"),
            ("", block, "\nthe deploy failed", "private_key"),
            ("key ", format!("cgk_{}", random(43)), ".", "contextgraph_key"),
            ("密钥", format!("AKIA{}", random(16)), "。", "aws_access_key"),
            ("GITHUB_TOKEN=", format!("ghp_{}", random(36)), " make", "github_token"),
            ("", format!("glpat-{}", random(20)), "", "gitlab_token"),
            ("", format!("xoxb-{}", random(24)), "", "slack_token"),
            ("", format!("sk_live_{}", random(24)), "", "stripe_key"),
            ("", format!("AIza{}", random(35)), "", "google_api_key"),
            ("", format!("npm_{}", random(36)), "", "package_token"),
            ("use ", format!("sk-ant-{}", random(40)), " now", "api_key"),
            ("Bearer ", format!("eyJ{0}.eyJ{0}.{0}", random(12)), "", "jwt"),
            ("postgres://app:", "p@ss".into(), "@db:5432/app", "url_password"),
            ("Authorization: bearer ", random(30), "", "bearer_token"),
            ("Authorization: Basic ", random(12), "", "basic_credentials"),
            ("PGPASSWORD=", "swordfish".into(), " psql", "password"),
            ("The password is ", "hunter22".into(), ".", "password"),
            ("{\"aws_secret_access_key\": \"", random(40), "\"}", "secret"),
        ];
        for (before, secret, after, kind) in cases {
            assert_eq!(masked(&format!("{before}{secret}{after}")), format!("{before}[REDACTED:{kind}]{after}"));
        }
    }

    #[test]
    fn a_secret_is_found_however_it_is_introduced() {
        let secret = "Zq7".repeat(8);
        for form in [
            "The API key is @.",
            "the token is @",
            "The password is: @",
            "**Password:** @",
            "password:\t@",
            "password：@",
            "--token @ -v",
            "--api-key @",
            "Authorization: Token @",
            "curl -s -u admin:@ host",
            "'password' => '@',",
            "password := \"@\"",
            "<password>@</password>",
            r#"{\"api_key\": \"@\"}"#,
            "SECRET_KEY_BASE=@",
            "DB_PASS=@",
            "Uid=a;Pwd=@;Port=1",
            "AccountKey=@;",
            "?token=@&page=2",
        ] {
            let masked = masked(&form.replace('@', &secret));
            assert_eq!(masked.replace("[REDACTED:password]", "@").replace("[REDACTED:secret]", "@"), form);
        }
        for text in [
            "password: ab12&Xy99zz",
            "password: Tr0ub(4dor",
            "SECRET_KEY='dj-a8#k2!x@9zQ1'",
            "DB_PASSWORD=\"correct horse 9\"",
        ] {
            assert!(
                masked(text).trim_end_matches(['"', '\'']).ends_with(']') && !masked(text).contains(char::is_numeric),
                "{text}"
            );
        }
        for before in ["\u{1b}[32m", "\\n"] {
            assert!(!masked(&format!("{before}AKIA{} {before}sk-ant-{secret}", random(16))).contains(['Z', 'B']));
        }
    }

    #[test]
    fn ordinary_text_survives() {
        for text in [
            "commit 9fceb02d0ae598e95dc970b74767f19372d61af8 and 123e4567-e89b-12d3-a456-426614174000",
            "The password is stored in the vault; password: ask Dana. Password hashing uses argon2id.",
            "password = bcrypt_v2(raw), PASSWORD=$DB_PASSWORD, token: refreshed hourly, max_token=4096",
            "postgres://app:${DB_PASSWORD}@db/app and http://localhost:3000?email=dana@example.com",
            "The password is SHA-256 hashed. Password reset-v2 shipped. Reset password: https://wiki.example.com/p/4711",
            "private_key: /etc/ssl/id_ed25519 secret: prod-db-credentials-v2 token = response.oauth2_token",
            "ALLOW_EMPTY_PASSWORD=false login(password=user.password)",
            "It starts with -----BEGIN PRIVATE KEY----- and it ends with -----END PRIVATE KEY-----",
            "http://localhost:8420/users/@dana and the task-force-for-the-whole-migration-2024",
        ] {
            assert_eq!(masked(text), text);
        }
    }

    #[test]
    fn a_key_can_show_that_its_value_is_secret() {
        let (mut map, mut masked) = (Map::from([("db_password".into(), "swordfish".into())]), Masker::default());
        masked.mask_map(&mut map);
        assert_eq!((map["db_password"].as_str(), masked.found.0["password"]), ("[REDACTED:password]", 1));
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn masking_twice_changes_nothing(text in "(token=|password: |://u:|@h|Bearer |[a-c1-3]{1,18}|é| ){0,12}") {
            prop_assert_eq!(masked(&masked(&text)), masked(&text));
        }
    }
}
