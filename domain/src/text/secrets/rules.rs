//! Regex rules for secrets that are recognised by their format, or by their position in a command, URL or call.

use std::sync::OnceLock;

use regex::Regex;

use super::{
    Found,
    values::{is_all_random, is_given_password, is_literal, is_password, is_password_in_prose, is_random},
};
use crate::text::offset_in;

/// No vendor's token is shorter.
const TOKEN_BYTES_MIN: usize = 20;

struct Rule {
    kind: &'static str,
    /// A prefilter: every match contains one of these, in lower case. Most texts contain none, so the pattern is not
    /// even compiled. With no hints, the rule runs if the text contains something like a token.
    hints: &'static [&'static str],
    /// The first capture group that matches holds the secrets.
    pattern: &'static str,
    secrets: Secrets,
    compiled: OnceLock<Regex>,
}

enum Secrets {
    /// The whole group is the secret, if the function accepts it.
    Confirmed(fn(&str) -> bool),
    Within(fn(&str) -> Vec<&str>),
}

const fn rule(kind: &'static str, hints: &'static [&'static str], pattern: &'static str) -> Rule {
    checked_rule(kind, hints, |it| !it.to_ascii_lowercase().contains("xxxxxxxx"), pattern)
}

const fn checked_rule(
    kind: &'static str,
    hints: &'static [&'static str],
    confirm: fn(&str) -> bool,
    pattern: &'static str,
) -> Rule {
    Rule { kind, hints, pattern, secrets: Secrets::Confirmed(confirm), compiled: OnceLock::new() }
}

pub fn find(text: &str, found: &mut Vec<Found>) {
    let lower = text.to_ascii_lowercase();
    let mut runs = text.split(|c: char| !c.is_ascii_alphanumeric() && !"_.~-".contains(c));
    let has_token =
        runs.any(|run| run.len() >= TOKEN_BYTES_MIN && (run.starts_with("A3-") || is_random(run, TOKEN_BYTES_MIN)));
    let applies =
        |rule: &&Rule| if rule.hints.is_empty() { has_token } else { rule.hints.iter().any(|it| lower.contains(it)) };
    for rule in RULES.iter().filter(applies) {
        let regex = rule.compiled.get_or_init(|| Regex::new(rule.pattern).expect("a test compiles every rule"));
        for group in regex.captures_iter(text).filter_map(|groups| groups.iter().skip(1).flatten().next()) {
            // Trailing punctuation is not part of the secret.
            let group = group.as_str().trim_end_matches(|c: char| c.is_whitespace() || ".,;\"'".contains(c));
            let secrets = match rule.secrets {
                Secrets::Confirmed(confirm) => Vec::from_iter(confirm(group).then_some(group)),
                Secrets::Within(split) => split(group),
            };
            let place = |secret: &str| offset_in(text, secret)..offset_in(text, secret) + secret.len();
            found.extend(secrets.into_iter().map(|secret| Found { range: place(secret), kind: rule.kind }));
        }
    }
}

/// A word boundary, which may also be an escaped line break or a terminal colour code.
macro_rules! word_start {
    () => {
        r"(?:(?-u:\b)|\\[nrt]|\[[0-9;]*m)"
    };
}
/// A shell's word, with or without quotes.
macro_rules! argument {
    () => {
        r#"(?:'([^'\n]+)|"([^"\n]+)|([^\s"';|-][^\s"';|]*))"#
    };
}
/// What follows a flag of one of the programs, within the same command.
macro_rules! flag {
    ($programs:literal, $flag:literal) => {
        concat!(r"(?-u:\b)(?:", $programs, r")(?-u:\b)(?:[^\n|;&]|\\\n)*? (?:", $flag, ")", argument!())
    };
}
macro_rules! string {
    () => {
        r#"(?:"([^"\n]+)"|'([^'\n]+)')"#
    };
}

#[rustfmt::skip]
static RULES: [Rule; 39] = [
    // Prose between the two markers is not a key, and a truncated block has no END line.
    rule("private_key", &["private key"], concat!(
        r"(-----BEGIN[A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----(?:(?:[^ ]| +[^a-z ]| +[a-z][^ \n]{12})*? *-----END[A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----",
        r"|(?:(?:\s|\\n)*[A-Za-z0-9+/=]{16,})+))")),
    rule("contextgraph_key", &["cgk_", "cgi_"], r"(cg[ki]_[A-Za-z0-9_-]{43})"),
    rule("aws_access_key", &["akia", "asia"], r"((?:AKIA|ASIA)[A-Z0-9]{16})(?-u:\b)"),
    rule("github_token", &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"],
        r"(gh[pousr]_[A-Za-z0-9]{30,}|github_pat_[A-Za-z0-9_]{30,})"),
    rule("gitlab_token", &["glpat-"], r"(glpat-[A-Za-z0-9_.-]{20,})"),
    checked_rule("slack_token", &["xox", "xapp-", "hooks.slack.com"], |it| it.contains(|c: char| c.is_ascii_digit()),
        r"((?:xox[a-z](?:\.xox[a-z])?|xapp)-[A-Za-z0-9-]{10,}|hooks\.slack\.com/(?:services|workflows|triggers)/[A-Za-z0-9/]{20,})"),
    rule("stripe_key", &["k_live_", "k_test_", "whsec_"], r"((?:[sr]k_(?:live|test)_|whsec_)[A-Za-z0-9+/=]{16,})"),
    rule("google_api_key", &["aiza"], r"(AIza[A-Za-z0-9_-]{35})"),
    rule("package_token", &["npm_", "hf_", "pypi-"], r"((?:npm_|hf_)[A-Za-z0-9]{30,}|pypi-Ag[A-Za-z0-9_-]{40,})"),
    checked_rule("api_key", &["sk-"], |it| is_random(it, 24), concat!(word_start!(), r"(sk-[A-Za-z0-9_.-]{24,})")),
    rule("jwt", &["eyj"], r"(eyJ[A-Za-z0-9_-]{8,}\.(?:eyJ[A-Za-z0-9_-]{4,}\.[A-Za-z0-9_-]*|[A-Za-z0-9_-]*(?:\.[A-Za-z0-9_-]{8,}){3}))"),
    // The prefixes that vendors give their tokens so that scanners can find them.
    checked_rule("token", &[], |it| is_random(it, TOKEN_BYTES_MIN), concat!(word_start!(), r"((?:",
        r"gl(?:rt|dt|ft|ptt|cbt|imt|oas|soat|ffct|agent)-|GR1348941|gl(?:sa|c)_|ya29\.|1//0|GOCSPX-|SG\.|do[opr]_v1_|dapi|",
        r"shp(?:at|ca|pa|ss)_|hv[sbr]\.|lin_(?:api|oauth)_|ntn_|secret_|sntry[su]_|NR(?:AK|II|AA|IQ)-|PMAK-|pul-|rubygems_|",
        r"AGE-SECRET-KEY-1|AT(?:ATT|CTT|BB)|dckr_[po]at_|tskey-|dp\.(?:pt|st|sa|ct|scim|audit)\.|pscale_|sq0(?:atp|csp)-|EAA[ACM]|",
        r"gsk_|r8_|pplx-|xai-|sbp_|sb_secret_|sha256~|sq[pua]_|HRKU-|AKCp|cmVmd|dt0[cs][0-9]{2}\.|fo1_|fm[12][ar]?_|",
        r"x(?:key|smtp)sib-|fig[du]_|nf[pcou]_|pat-(?:na|eu)[0-9]-|shippo_(?:live|test)_|pn[ub]_|ABSK|bedrock-api-key-|lsv2_|",
        r"CLOJARS_|duffel_(?:live|test)_|EZ[AT]K|FLWSECK|fio-u-|p8e-|rdme_|tfp_|s-s4t2(?:ud|af)-|ico-|ops_eyJ|LTAI|",
        r"api_org_|CCIPAT_|bk(?:ua|ct)_|phx_|pcsk_|tvly-|nvapi-|csk-|rnd_|napi_|vc[pika]_|waka_|xaat-|sgp_|CFPAT-|sl\.|sk\.eyJ|AQVN|access-(?:production|development|sandbox)-|",
        r"access_token\$production\$|(?:live|test)_[a-f0-9]{35}|(?:pat|sat)\.[A-Za-z0-9_-]{22}\.|v1\.0-[a-f0-9]{24}-|tk-us-",
        r")[A-Za-z0-9_.=+-]{0,12}[A-Za-z0-9][A-Za-z0-9_.=+/-]{11,})")),
    // Tokens with their own format: Terraform, Telegram, Discord, Mailgun, Mailchimp, Airtable, Entra and others.
    checked_rule("token", &[], |it| !it.contains("xxxx"), concat!(r"(?:^|[^A-Za-z0-9_-]|bot)(",
        r"[A-Za-z0-9]{14}\.atlasv1\.[A-Za-z0-9_=-]{40,}|[0-9]{8,10}:AA[A-Za-z0-9_-]{30,}|",
        r"[MNO][A-Za-z0-9]{22,26}\.[A-Za-z0-9_-]{6}\.[A-Za-z0-9_-]{27,}|key-[a-f0-9]{32}|[a-f0-9]{32}-us[0-9]{1,2}|",
        r"[a-f0-9]{32}-[a-f0-9]{8}-[a-f0-9]{8}|pat[A-Za-z0-9]{14}\.[a-f0-9]{64}|[A-Za-z0-9_~.]{3}[0-9]Q~[A-Za-z0-9_~.-]{31,}|",
        r"re_[A-Za-z0-9]{8}_[A-Za-z0-9]{24}|SK[a-f0-9]{32}|cio[A-Za-z0-9]{32}|oy2[a-z0-9]{43}|[a-f0-9]{36}NRAL|",
        r"A3-[A-Z0-9]{6}(?:-[A-Z0-9]{5,11}){4,5}|sk_[a-f0-9]{32,}|AAAAAAAAAAAAAAAAAAAAA[A-Za-z0-9%]{60,}|eyJrIjoi[A-Za-z0-9=]{40,})")),
    checked_rule("url_password", &["://"], is_literal, r#"://[^\s:/@"]*:(?:[0-9]+[?#]|([^\s/"]+)@[A-Za-z0-9\[])"#),
    checked_rule("url_password", &["://"], |it| is_random(it, 20), r"://([A-Za-z0-9_-]{20,}):?@"),
    checked_rule("url_password", &["@tcp(", "@unix("], is_literal, r#"[A-Za-z0-9_]:([^\s:"']+)@(?:tcp|unix)\("#),
    checked_rule("secret", &["hook"], |it| is_random(it, 20),
        r"(?:/api/webhooks/[0-9]+|/IncomingWebhook|/bot/v2/hook|hooks\.zapier\.com/hooks/catch/[0-9]+)/([A-Za-z0-9_/-]{20,})"),
    checked_rule("bearer_token", &["bearer "], |it| is_random(it, 16), r"(?i-u:bearer) +([A-Za-z0-9._~+/=|-]{16,})"),
    rule("basic_credentials", &["basic "], r#"(?i-u:authorization)["']?[:=,] *["']?(?i-u:basic) +([A-Za-z0-9+/=]{8,})"#),
    checked_rule("secret", &["authorization"], |it| is_random(it, 12), r#"(?i-u:authorization)["']?[:=,] *["']?[A-Za-z-]+ +([A-Za-z0-9+/=_.:-]+)"#),
    Rule { kind: "cookie", hints: &["cookie", " -b "], secrets: Secrets::Within(cookie_values), compiled: OnceLock::new(),
        pattern: r#"(?:(?i-u:cookies?)["']? ?[:=] ?|--cookie[ =]|curl [^\n]*?-b )["']?([^\n"']+)"# },
    checked_rule("cookie", &["sess", ".sid"], |it| is_random(it, 20) && !it.contains('_'),
        r"(?:JSESSIONID|jsessionid|PHPSESSID|sessionid|SessionId|_session|\.sid)=([A-Za-z0-9%._+/=-]+)"),
    checked_rule("password", &["curl ", "http "], is_literal,
        r#"(?:curl (?:[^\n|;&]|\\\n)*?(?:-[uU]|--user|--proxy-user)|https? [^\n|;&]*?(?:-a|--auth))[ =]+["']?[^\s:]+:([^\s"']+)"#),
    checked_rule("password", &["mysql", "mariadb", "7z", "rar "], is_given_password, flag!("mysql[a-z]*|mariadb[a-z-]*|7za?|unrar|rar", "-p")),
    checked_rule("password", &["sshpass"], is_given_password, concat!(r"sshpass +-p *", argument!())),
    checked_rule("password", &["login", "mongo"], |it| is_given_password(it) && it.parse::<u16>().is_err(),
        flag!("(?:docker|podman|buildah|skopeo|nerdctl|oras|registry|az|acr|oc|cf) login|mongo[a-z]*", "-p +")),
    checked_rule("password", &["-cli "], is_given_password, flag!("(?:redis|valkey)-cli", "-a +")),
    checked_rule("password", &["sqlcmd", "bcp ", "zip ", "mosquitto", "ipmitool", "isql"], is_given_password,
        flag!("sqlcmd|bcp|isql|zip|unzip|mosquitto_[ps]ub|ipmitool", "-P +")),
    checked_rule("password", &["ldap"], is_given_password, flag!("ldap[a-z]+", "-w +")),
    // A command that names a user, and then the password.
    checked_rule("password", &[" -p "], is_password_in_prose, concat!(r" (?:-[uU]|--user(?:name)?) +\S+ +-[pP] +", argument!())),
    checked_rule("password", &["pass", "_user ", "net user", "smbclient"], is_password, concat!(
        r#"(?: pass:|htpasswd +-[A-Za-z]*b[A-Za-z]* +(?:\S+ +){1,2}|(?:add_user|change_password|net user) +\S+ +|smbclient [^\n%]*%)"#,
        r#"['"]?([^\s"']+)|:([^\s"':]+)['"]? *\| *(?:sudo )?chpasswd"#)),
    // A line of `.pgpass`.
    checked_rule("password", &[":5432:", ":*:", ":6432:", ":5433:"], is_given_password, r#"(?m)(?:^|["'])[^\s:]+:(?:[0-9]{4}|\*):[^\s:]+:[^\s:]+:([^\s"']+)(?:\r?$|["'])"#),
    checked_rule("password", &["identified ", "securestring"], is_given_password,
        concat!(r"(?i-u:identified +(?:with +[a-z0-9_]+ +)?by|ConvertTo-SecureString(?: +-String)?) +(?:", string!(), r"|([^\s;]*[0-9][^\s;]*))")),
    // The second argument of a call with a user and password, or with a payload and signing key.
    checked_rule("password", &["login", "auth", "credential", "connect", "sign(", "verify(", "code(", "hmac("], |it| is_password_in_prose(it) || is_all_random(it, 32), concat!(
        r"(?i-u:login|hmac|auth[a-z]*|credentials?|connect(?:ion)?|jwt\.(?:sign|verify|encode|decode)) ?=? ?\(",
        r#"(?:(?:"[^"\n]*"|'[^'\n]*'|\{[^}\n]*\}|[A-Za-z_.]+), *){1,2}"#, string!())),
    checked_rule("password", &["login", "cred"], is_password_in_prose, r"(?i-u:login|credentials|creds)[^\n/]{0,40} [^\s/]+ / (\S+)"),
    checked_rule("password", &["sqlplus", "expdp", "impdp", "rman"], is_given_password, r"(?-u:\b)(?:sqlplus|expdp|impdp|rman)(?: -[A-Za-z]+)* +[A-Za-z0-9_]+/([^\s@]+)"),
    checked_rule("password", &["auth "], |it| is_random(it, 16), r"(?m)(?:^|> )AUTH +(?:\S+ +)?(\S+)\r?$"),
    checked_rule("password", &["ssh-keygen"], |it| it.len() >= 5 && is_literal(it), flag!("ssh-keygen", "-[NP] +")),
    // The value comes before its name.
    checked_rule("secret", &[" as ", " is the "], |it| is_all_random(it, 20) || is_password_in_prose(it),
        r#"(?:^|[\s`'"])([^\s`'"]{8,})[`'"]? (?:as (?:the|your|a)|is the) (?:[A-Za-z]+ ){0,2}(?:password|token|secret|API key)(?:$|[^A-Za-z_ -]| [^i]| i[^d])"#),
];

/// The random values in a cookie header. Session cookies are random, whereas preferences are words.
fn cookie_values(header: &str) -> Vec<&str> {
    let values = header.split(';').filter_map(|pair| pair.split_once('=')?.1.split_whitespace().next());
    values.filter(|value| is_random(value, 16)).collect()
}
