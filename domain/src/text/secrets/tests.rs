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
}

#[test]
fn a_secret_with_special_characters_is_masked_whole() {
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
}

#[test]
fn a_token_is_found_after_a_colour_code_or_an_escaped_line_break() {
    let secret = "Zq7".repeat(8);
    for before in ["\u{1b}[32m", "\\n"] {
        assert!(!masked(&format!("{before}AKIA{} {before}sk-ant-{secret}", random(16))).contains(['Z', 'B']));
    }
}

#[test]
fn a_stated_password_is_masked_even_if_it_is_an_ordinary_word() {
    for form in [
        "the wifi password is @",
        "The password for the guest network is @, tell the others.",
        "I changed the router password to @.",
        "Our Netflix password's now @!\r\nEnjoy",
        "The passphrase was set to @.",
    ] {
        assert_eq!(masked(&form.replace('@', "sunflower")), form.replace('@', "[REDACTED:password]"));
    }
}

#[test]
fn a_word_that_describes_a_password_survives() {
    for text in [
        "The password is wrong.",
        "My password was rejected, again.",
        "The password is optional",
        "The password policy is strict.",
        "The password is case-sensitive.",
        "If the password is garbled, or a password is reuse, refuse it.",
        "The password is somewhere in the vault.",
        "I sent the password to Dana.",
    ] {
        assert_eq!(masked(text), text);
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
    let mut map = StringMap::from([("db_password".into(), "swordfish".into())]);
    let mut masked = Masker::default();
    masked.mask_map(&mut map);
    assert_eq!(map["db_password"], "[REDACTED:password]");
    assert_eq!(masked.found.0["password"], 1);
}

/// A line of a labelled set, with its secret if it has one. The file has a recipe in place of each random part, so that
/// scanners find no key in it.
fn case(number: usize, line: &str) -> (String, Option<String>) {
    static RECIPE: LazyLock<Regex> = LazyLock::new(|| Regex::new("‹([a-z0-9]+):([0-9]+)›").unwrap());
    const LETTERS: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789abcdefghijklmnopqrstuvwxyz";
    let mut draws =
        (0_u64..).map(|draw| xxhash_rust::xxh3::xxh3_64_with_seed(&draw.to_le_bytes(), number as u64) as usize);
    let fill = |recipe: &regex::Captures| {
        let (_, [kind, length]) = recipe.extract();
        let alphabet: Vec<char> = match kind {
            "hex" | "uuid" => LETTERS.chars().skip(26).take(16).collect(),
            "digits" => LETTERS.chars().skip(26).take(10).collect(),
            "upper" => LETTERS.chars().take(36).collect(),
            "lower" => LETTERS.chars().skip(26).collect(),
            "base64" => LETTERS.chars().chain(['+', '/']).collect(),
            "url" => LETTERS.chars().chain(['_', '-']).collect(),
            _ => LETTERS.chars().collect(),
        };
        let mut draw = |at| match at {
            8 | 13 | 18 | 23 if kind == "uuid" => '-',
            _ => *alphabet.get(draws.next().unwrap() % alphabet.len()).unwrap(),
        };
        String::from_iter((0..length.parse().unwrap()).map(&mut draw))
    };
    let text = RECIPE.replace_all(line.split_once('\t').unwrap().1, fill).replace('⏎', "\n");
    (text.replace(['⟦', '⟧'], ""), text.split(['⟦', '⟧']).nth(1).map(Into::into))
}

/// The secrets with six consecutive characters left unmasked, and the harmless lines that were changed. The set is
/// model-labelled.
fn mistakes(set: &str) -> (Vec<String>, Vec<String>) {
    let mut missed = Vec::new();
    let mut damaged = Vec::new();
    for (text, secret) in set.lines().enumerate().map(|(number, line)| case(number, line)) {
        let masked = masked(&text);
        let Some(secret) = secret else {
            damaged.extend((masked != text).then_some(masked));
            continue;
        };
        let rest = text.replace(&secret, "");
        let runs = Vec::from_iter(secret.chars());
        let mut runs = runs.windows(6).map(String::from_iter);
        let shown = masked
            .split(MASK_START)
            .enumerate()
            .map(|(at, part)| if at == 0 { part } else { part.split_once(']').unwrap().1 });
        let shown = Vec::from_iter(shown).join("\n");
        missed.extend(runs.any(|run| shown.contains(&run) && !rest.contains(&run)).then_some(masked));
    }
    (missed, damaged)
}

const SET: &str = include_str!("../../../data/secrets.tsv");

fn labelled(label: &str) -> usize {
    SET.lines().filter(|line| line.starts_with(label)).count()
}

#[test]
fn at_least_97_in_100_of_the_labelled_secrets_are_masked() {
    let (missed, _) = mistakes(SET);
    println!("{} of {} secrets are missed: {missed:#?}", missed.len(), labelled("secret"));
    assert!(100 * missed.len() <= 3 * labelled("secret"));
}

#[test]
fn at_most_1_in_100_of_the_look_alikes_is_changed() {
    let (_, damaged) = mistakes(SET);
    println!("{} of {} look-alikes are changed: {damaged:#?}", damaged.len(), labelled("harmless"));
    assert!(100 * damaged.len() <= labelled("harmless"));
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn masking_twice_changes_nothing(text in "(token=|password: |://u:|@h|Bearer |[a-c1-3]{1,18}|é| ){0,12}") {
        prop_assert_eq!(masked(&masked(&text)), masked(&text));
    }
}
