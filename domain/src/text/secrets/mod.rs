//! Masks credentials before anything is stored, hashed or logged. Commit hashes and UUIDs survive.

mod rules;

use std::{collections::BTreeMap, sync::LazyLock};

use regex::Regex;
use rules::RULES;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::memory::Map;

/// The most that masking by an org's own patterns may make of a text.
pub const MASKED_BYTES_MAX: usize = 2 << 20;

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
            let (mut masked, mut copied) = (String::new(), 0);
            for found in rule.regex().captures_iter(text).filter_map(|found| found.iter().skip(1).flatten().next()) {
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
            "数据库password：@，请保密",
            "パスワード password: @です",
            "password = “@”",
            "The password is “@”",
            "password: ‘@’",
            "DB_PASSWORD_PROD=@",
            "api_key: @<br>https://example.com",
            "password=@<br>user=bob",
            r#"api_key: "@\n more text""#,
            "API_KEY_STAGING_2=@",
            "password: str = \"@\"",
            "const API_KEY: &str = \"@\";",
            "os.environ[\"API_KEY\"] = \"@\"",
            "define('DB_PASSWORD', '@');",
        ] {
            let masked = masked(&form.replace('@', &secret));
            assert_eq!(masked.replace("[REDACTED:password]", "@").replace("[REDACTED:secret]", "@"), form);
        }
        for text in [
            "password: ab12&Xy99zz",
            "password: Tr0ub(4dor",
            "SECRET_KEY='dj-a8#k2!x@9zQ1'",
            "DB_PASSWORD=\"correct horse 9\"",
            "DB_PASSWORD=\"$2k9fjsLq0!\"",
            "password: \"%Xk29fjsLq0\"",
            "DB_PASSWORD=Xk29<fjsLq0",
            r#"password = "Xk29\fjs\"Lq 0""#,
            "Authorization: Token 0123456789abcdef0123456789abcdef01234567",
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
            r#"password: str = None, password_min_length=12, ["password", "username"], token_id: 9f3Kq81zLm02Xa"#,
            r#"password="%DB_PASS%" password="%(pw)s" password="%s" password=$1 password="$cfg->pw1" password=<yours>"#,
            r#"password: Vec<u8>, token: Option<OAuth2Token>, ["access_token", "x509Certificate"], first_pass_2: 1024x768"#,
            r#"password: SecretStr = Field(min_length=8, strict=True); session["token"] = oauth2Client.accessToken"#,
            r#"login(password=auth[1]) or login(password=self.options["pw"])"#,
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
