//! Which names say that their value is a secret.

use super::is_listed;

/// The kind of secret that a name suggests, which decides how strictly its value is checked.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cue {
    /// A person may have chosen the value.
    Password,
    /// The value is random, if it is the real one.
    Secret,
    /// A generic key. Only a fully random value counts as a secret.
    Key,
}

/// A prefilter: every name that `cue` accepts contains one of these, in lower case.
pub const HINTS: &[&str] = &[
    "pass",
    "pw",
    "psk",
    "secret",
    "token",
    "key",
    "auth",
    "credential",
    "bearer",
    "api",
    "sig",
    "pat",
    "kennwort",
    "contraseña",
    "clave",
    "senha",
    "wachtwoord",
    "lösenord",
    "hasło",
    "şifre",
    "пароль",
    "токен",
    "ключ",
    "schlüssel",
    "jeton",
    "clé",
    "chave",
    "chiave",
    "密码",
    "密碼",
    "口令",
    "密钥",
    "金鑰",
    "令牌",
    "パスワード",
    "トークン",
    "キー",
    "비밀번호",
    "암호",
    "토큰",
];

const PASSWORD_ENDINGS: &[&str] = &[
    "password",
    "passwd",
    "passphrase",
    "passcode",
    "passwort",
    "kennwort",
    "contraseña",
    "senha",
    "wachtwoord",
    "lösenord",
    "hasło",
    "şifre",
    "пароль",
    "密码",
    "密碼",
    "口令",
    "パスワード",
    "비밀번호",
    "암호",
    "storepass",
    "keypass",
    "requirepass",
    "sshpass",
    "rootpw",
    "bindpw",
    "masterauth",
];
const SECRET_ENDINGS: &[&str] = &[
    "secret",
    "token",
    "apikey",
    "authkey",
    "accesskey",
    "secretkey",
    "privatekey",
    "presharedkey",
    "токен",
    "jeton",
    "密钥",
    "金鑰",
    "令牌",
    "トークン",
    "토큰",
];
const FOREIGN_KEYS: &[&str] = &["ключ", "schlüssel", "clé", "clave", "chave", "chiave", "キー"];
/// These may follow the word that says what a name is for.
const SUFFIXES: &str =
    "prod production live stage staging dev development test qa local old new backup base value data b hex raw plain";
const SECRET_KEYS: &str = "api access secret private admin auth master account signing encryption license subscription app \
    application client service shared write deploy session hmac jwt crypto consumer";
const PLAIN_KEYS: &str = "public pub publishable cache idempotency partition sort primary foreign object routing project site \
    host row range hash dedup deduplication storage lookup unique group issue item message entity file asset lock shard redis \
    search index trace request correlation record resource user parent translation websocket recv ssh gpg pgp";
const PLAIN_TOKENS: &str =
    "next page continuation sync pagination cursor resume idempotency request cancellation design";
const PLAIN_PASSES: &str = "boarding first second third final last next render shadow single multi one two day season ski \
    bus high low band hall free game battle compiler optimization test tests by";

/// The words and numbers of a name such as `X-API-Key2` or `dbRootPassword`.
pub fn parts(name: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    for run in name.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty()) {
        let mut start = 0;
        let mut chars = run.char_indices().peekable();
        let mut previous = None::<char>;
        while let Some((at, c)) = chars.next() {
            let opens_word = c.is_uppercase() && chars.peek().is_some_and(|(_, next)| next.is_lowercase());
            let is_break = |before: char| {
                before.is_numeric() != c.is_numeric() || (before.is_lowercase() && c.is_uppercase()) || opens_word
            };
            if previous.replace(c).is_some_and(is_break) {
                parts.extend(run.get(start..at));
                start = at;
            }
        }
        parts.extend(run.get(start..));
    }
    parts
}

/// Classifies a name. `before` is the preceding word, as in "API key", and `sign` is the preceding character.
pub fn cue(name: &str, before: &str, sign: Option<char>) -> Option<Cue> {
    let mut words = Vec::from_iter(parts(name).into_iter().map(str::to_lowercase));
    while words.len() > 1 && words.last().is_some_and(|it| is_listed(SUFFIXES, it) || it.starts_with(char::is_numeric))
    {
        words.pop();
    }
    let last = words.pop()?;
    let is_alone = words.is_empty();
    let is_public = words.iter().any(|it| ["public", "publishable", "hashed"].contains(&it.as_str()));
    let qualifier = words.pop().unwrap_or_else(|| before.to_lowercase());
    let ends_in = |endings: &[&str]| endings.iter().any(|it| last.ends_with(it));
    match last.as_str() {
        _ if is_public && last != "password" && last != "secret" => None,
        "pass" if is_listed(PLAIN_PASSES, &qualifier) => None,
        // The shell's `PWD` holds a directory.
        "pwd" if name == "PWD" && sign != Some(';') => None,
        "pass" | "pwd" | "pw" | "psk" => Some(Cue::Password),
        "api" if FOREIGN_KEYS.contains(&qualifier.as_str()) => Some(Cue::Secret),
        "passe" if qualifier == "de" => Some(Cue::Password),
        "token" if is_listed(PLAIN_TOKENS, &qualifier) => None,
        "key" if is_listed(SECRET_KEYS, &qualifier) => Some(Cue::Secret),
        "key" if is_listed(PLAIN_KEYS, &qualifier) => None,
        "key" => Some(Cue::Key),
        "auth" | "authorization" | "credential" | "credentials" | "bearer" | "pat" => Some(Cue::Secret),
        "sig" | "signature" => matches!(sign, Some('?' | '&')).then_some(Cue::Secret),
        _ if ends_in(PASSWORD_ENDINGS) => Some(Cue::Password),
        _ if ends_in(SECRET_ENDINGS) => Some(Cue::Secret),
        _ if ends_in(FOREIGN_KEYS) => Some(if is_alone && qualifier != "api" { Cue::Key } else { Cue::Secret }),
        _ => None,
    }
}
