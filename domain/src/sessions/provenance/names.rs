//! The names that a capability claim may carry. Any other could be an org's secret.

const TOOLS: &str = "ansible ansible-playbook awk aws az bash bazel black bun bundle cargo clang cmake composer ctest curl \
    dart deno docker docker-compose dotnet eslint ffmpeg find flutter g++ gcc gcloud gh git go gradle grep helm java javac \
    jest jq just kubectl make mix mocha mvn mypy mysql ninja node npm php phpunit pip playwright pnpm podman poetry prettier \
    psql pulumi pytest python rake redis-cli rg rspec ruby ruff rustc sbt sed sqlite3 swift terraform tox tsc unittest uv \
    vite vitest webpack xcodebuild yarn zig";

const LANGUAGES: &[(&str, &str)] = &[
    ("c", "c h"),
    ("cpp", "cc cpp cxx hh hpp"),
    ("csharp", "cs"),
    ("css", "css scss"),
    ("dart", "dart"),
    ("elixir", "ex exs"),
    ("go", "go"),
    ("haskell", "hs"),
    ("html", "html"),
    ("java", "java"),
    ("javascript", "js jsx mjs cjs"),
    ("kotlin", "kt kts"),
    ("lua", "lua"),
    ("php", "php"),
    ("python", "py pyi ipynb"),
    ("r", "r"),
    ("ruby", "rb"),
    ("rust", "rs"),
    ("scala", "scala"),
    ("shell", "sh bash zsh"),
    ("solidity", "sol"),
    ("sql", "sql"),
    ("swift", "swift"),
    ("terraform", "tf"),
    ("typescript", "ts tsx mts cts"),
    ("zig", "zig"),
];
const EXTENSION_CHARS_MAX: usize = 8;

/// A program or framework by its usual name: `/usr/bin/Python3.12` is `python`.
pub fn plain(program: &str) -> String {
    let name = program.rsplit(['/', '\\']).next().unwrap_or_default().to_ascii_lowercase();
    match name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
        stem @ ("python" | "pip") => stem.into(),
        "gradlew" => "gradle".into(),
        "mvnw" => "mvn".into(),
        _ => name,
    }
}

pub fn is_known(name: &str) -> bool {
    static KNOWN: std::sync::LazyLock<std::collections::HashSet<&str>> =
        std::sync::LazyLock::new(|| TOOLS.split_whitespace().collect());
    KNOWN.contains(name)
}

pub fn extension(path: &str) -> Option<String> {
    let (_, end) = path.rsplit(['/', '\\']).next()?.rsplit_once('.').filter(|(stem, _)| !stem.is_empty())?;
    let is_one = (1..=EXTENSION_CHARS_MAX).contains(&end.len()) && end.chars().all(|c| c.is_ascii_alphanumeric());
    is_one.then(|| end.to_ascii_lowercase())
}

pub fn language(extension: &str) -> Option<&'static str> {
    let has_it =
        |endings: &str| endings.split(' ').any(|it| it.eq_ignore_ascii_case(extension.trim_start_matches('.')));
    LANGUAGES.iter().find(|(_, endings)| has_it(endings)).map(|(name, _)| *name)
}
