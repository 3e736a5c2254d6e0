//! Masks credentials before anything is stored, hashed or logged. Commit hashes and UUIDs survive.

use std::{collections::BTreeMap, sync::OnceLock};

use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::memory::Map;

struct Rule {
    name: &'static str,
    /// Lower-case text of which every match holds one. Most texts hold none, and then no pattern is even compiled.
    hints: &'static [&'static str],
    /// Its group 1 is the secret.
    pattern: &'static str,
    confirm: fn(&str) -> bool,
    compiled: OnceLock<Regex>,
}

const fn rule(name: &'static str, hints: &'static [&'static str], pattern: &'static str) -> Rule {
    Rule { name, hints, pattern, confirm: |_| true, compiled: OnceLock::new() }
}

const fn doubtful(name: &'static str, hints: &'static [&'static str], pattern: &'static str) -> Rule {
    Rule { name, hints, pattern, confirm: looks_random, compiled: OnceLock::new() }
}

#[rustfmt::skip]
static RULES: [Rule; 17] = [
    // A block that was cut short has no END line.
    rule("private_key", &["private key"],
        r"(-----BEGIN[A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----(?:(?s:.*?)-----END[A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----|(?:(?:\s|\\n)*[A-Za-z0-9+/=]{16,})+))"),
    rule("contextgraph_key", &["cgk_"], r"(cgk_[A-Za-z0-9_-]{43})"),
    rule("aws_access_key", &["akia", "asia"], r"(?-u:\b)((?:AKIA|ASIA)[A-Z0-9]{16})(?-u:\b)"),
    rule("github_token", &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"],
        r"(gh[pousr]_[A-Za-z0-9]{30,}|github_pat_[A-Za-z0-9_]{30,})"),
    rule("gitlab_token", &["glpat-"], r"(glpat-[A-Za-z0-9_-]{20,})"),
    rule("slack_token", &["xox", "hooks.slack.com"],
        r"(xox[abeprs]-[A-Za-z0-9-]{10,}|hooks\.slack\.com/services/[A-Za-z0-9/]{20,})"),
    rule("stripe_key", &["k_live_", "k_test_", "whsec_"], r"(?-u:\b)((?:[sr]k_(?:live|test)_|whsec_)[A-Za-z0-9+/=]{16,})"),
    rule("google_api_key", &["aiza"], r"(AIza[A-Za-z0-9_-]{35})"),
    rule("package_token", &["npm_", "hf_", "pypi-"], r"(?-u:\b)((?:npm_|hf_)[A-Za-z0-9]{30,}|pypi-Ag[A-Za-z0-9_-]{40,})"),
    doubtful("api_key", &["sk-"], r"(?-u:\b)(sk-[A-Za-z0-9_-]{24,})"),
    rule("jwt", &["eyj"], r"(eyJ[A-Za-z0-9_-]{8,}\.eyJ[A-Za-z0-9_-]{4,}\.[A-Za-z0-9_-]*)"),
    rule("url_password", &["://"], r#"://[^\s:/@"]*:([^\s/"]+)@[A-Za-z0-9\[]"#),
    doubtful("bearer_token", &["bearer "], r"(?i-u:bearer) +([A-Za-z0-9._~+/=-]{16,})"),
    rule("basic_credentials", &["basic "], r#"(?i-u:authorization)["']?[:=] *["']?(?i-u:basic) +([A-Za-z0-9+/=]{8,})"#),
    // In an environment file even a plain word is the real password.
    rule("password", &["password=", "passwd="], r#"[A-Z_]*PASSW(?:OR)?D=["']?([^\s"'$<{][^\s"']{3,})"#),
    doubtful("password", &["passw", "passphrase"],
        r#"(?i-u:passw(?:or)?d|passphrase)(?:["']? *[:=] *| is | )["'`]?([^\s"'`,;&]{5,}[^\s"'`,;&.])"#),
    doubtful("secret", &["secret", "token", "key"],
        r#"(?i-u:secret|token|(?:api|access|secret|private|admin|auth|master)[ _-]?key)["']? *[:=] *["'`]?([A-Za-z0-9+/_~=.-]{11,}[A-Za-z0-9+/_~=-])"#),
];

/// Letters with digits, and no placeholder or call: what tells a secret from prose and from code about secrets.
fn looks_random(value: &str) -> bool {
    value.contains(|c: char| c.is_ascii_digit())
        && value.contains(|c: char| c.is_ascii_alphabetic())
        && value.is_ascii()
        && !value.starts_with(['$', '<', '{'])
        && !value.contains('(')
}

/// How many secrets of each kind were masked.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Masked(pub BTreeMap<String, u32>);

impl Masked {
    /// Replaces each secret in `text` by `[REDACTED:<kind>]`.
    pub fn mask(&mut self, text: &mut String) {
        let lower = text.to_ascii_lowercase();
        for rule in RULES.iter().filter(|rule| rule.hints.iter().any(|hint| lower.contains(hint))) {
            let pattern = rule.compiled.get_or_init(|| Regex::new(rule.pattern).expect("a test compiles every rule"));
            let secrets = pattern.captures_iter(text).filter_map(|found| found.get(1));
            let secrets = secrets.filter(|it| !it.as_str().contains("[REDACTED:") && (rule.confirm)(it.as_str()));
            let (mut masked, mut copied) = (String::new(), 0);
            for secret in secrets {
                masked.extend([text.get(copied..secret.start()).unwrap_or_default(), "[REDACTED:", rule.name, "]"]);
                copied = secret.end();
                *self.0.entry(rule.name.to_owned()).or_default() += 1;
            }
            text.replace_range(..copied, &masked);
        }
    }

    /// Masks keys and values, and values that only their key shows to be secret.
    pub fn mask_map(&mut self, map: &mut Map) {
        for (mut key, value) in std::mem::take(map) {
            self.mask(&mut key);
            let value = self.mask_value(&key, &value);
            map.insert(key, value);
        }
    }

    pub fn mask_object(&mut self, object: &mut serde_json::Map<String, Value>) {
        for (mut key, mut value) in std::mem::take(object) {
            self.mask(&mut key);
            self.mask_json(&key, &mut value);
            object.insert(key, value);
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
        let prefix = format!("{key}=");
        let mut pair = format!("{prefix}{value}");
        self.mask(&mut pair);
        pair.strip_prefix(&prefix).unwrap_or(&pair).to_owned()
    }
}

pub fn masked(text: &str) -> String {
    let mut text = text.to_owned();
    Masked::default().mask(&mut text);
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
    fn ordinary_text_survives() {
        for text in [
            "commit 9fceb02d0ae598e95dc970b74767f19372d61af8 and 123e4567-e89b-12d3-a456-426614174000",
            "The password is stored in the vault; password: ask Dana. Password hashing uses argon2id.",
            "password = bcrypt_v2(raw), PASSWORD=$DB_PASSWORD, token: refreshed hourly, max_token=4096",
            "http://localhost:8420/users/@dana and the task-force-for-the-whole-migration-2024",
        ] {
            assert_eq!(masked(text), text);
        }
    }

    #[test]
    fn a_key_can_show_that_its_value_is_secret() {
        let (mut map, mut masked) = (Map::from([("db_password".into(), "hunter22".into())]), Masked::default());
        masked.mask_map(&mut map);
        assert_eq!((map["db_password"].as_str(), masked.0["password"]), ("[REDACTED:password]", 1));
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn masking_twice_changes_nothing(text in "(token=|password: |://u:|@h|Bearer |[a-c1-3]{1,18}|é| ){0,12}") {
            prop_assert_eq!(masked(&masked(&text)), masked(&text));
        }
    }
}
