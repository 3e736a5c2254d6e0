//! The real coding tools, set up by `cg init`, with a stub in place of the model.

use std::{fs, path::PathBuf, process::Command};

use serde_json::{Value, json};

use crate::support::{App, Finished, coding::Shop, coding_models::CodingModel, each, tools};

const REQUEST: &str = "Add the price module. Never use floats for money.";
const ANSWER: &str = "Prices are now whole Quillon cents.";
/// A check that fails until `prices.rs` is there.
const CHECK: &str = "sh check.sh";

fn shop(app: &App) -> Shop {
    let shop = Shop::new(app);
    fs::write(shop.root.join("check.sh"), "[ -f prices.rs ] || { echo 'error: the prices are missing'; exit 3; }\n")
        .unwrap();
    shop.cg(&["init"]);
    shop
}

fn write_settings(shop: &Shop, name: &str, text: &str) {
    let path = shop.home.path("home").join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, text.to_owned() + &fs::read_to_string(&path).unwrap_or_default()).unwrap();
}

#[track_caller]
fn run(shop: &Shop, program: PathBuf, env: &[(&str, &str)], args: &[&str]) {
    let mut command = Command::new(program);
    command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).envs(shop.home.env.iter().cloned());
    command.envs(env.iter().copied()).current_dir(&shop.root).args(args);
    let ran = Finished::of(command, b"");
    assert_eq!(ran.code, 0, "{ran:?}");
}

/// Has the tool do one turn, and then start another session.
#[track_caller]
fn check_that_it_remembers(shop: &Shop, model: &CodingModel, source: &str, start_session: impl Fn(&str)) {
    start_session(REQUEST);
    let outcome = format!(
        "Request: {REQUEST}\n\n{ANSWER}\n\nChanged files: prices.rs\n\n\
        Fixed error: error: the prices are missing (from `{CHECK}`), by editing prices.rs."
    );
    assert_eq!(shop.memories(), [&outcome, "Never use floats for money."]);
    let events: Value = serde_json::from_str(&shop.cg(&["--json", "session", "events"])).unwrap();
    let codes = events.as_array().unwrap().iter().filter_map(|it| it["data"]["exit_code"].as_i64());
    assert_eq!(Vec::from_iter(codes), [3, 0]);

    start_session("hello");
    assert_eq!(each(&shop.alice.get("/v1/sessions").ok(), "/source"), [source; 2]);
    let request = model.last_request();
    assert_eq!([ANSWER, "Never use floats"].map(|it| request.contains(it)), [true; 2]);
    // A tool shows the model either the MCP server's tools or its instructions.
    assert!(["List or search what past coding sessions", "lasting memory"].iter().any(|it| request.contains(it)));
}

fn claude_code(shop: &Shop, model: &CodingModel, args: &[&str]) {
    let env = [
        ("ANTHROPIC_API_KEY", "stub"),
        ("ANTHROPIC_BASE_URL", &model.url),
        ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
    ];
    let allowed =
        ["--permission-mode", "default", "--allowedTools", "Write,Bash,mcp__contextgraph__contextgraph_store"];
    run(shop, tools::claude_code(), &env, &[&["-p"], args, &allowed].concat());
}

fn claude_codes_model(shop: &Shop) -> CodingModel {
    let check = ("Bash", json!({ "command": CHECK }));
    let write = ("Write", json!({ "file_path": shop.root.join("prices.rs"), "content": "// cents\n" }));
    CodingModel::start(vec![check.clone(), write, check], ANSWER)
}

#[test]
fn claude_code_remembers_a_turn() {
    let app = App::hosted();
    let shop = shop(&app);
    let model = claude_codes_model(&shop);
    check_that_it_remembers(&shop, &model, "claude-code", |prompt| claude_code(&shop, &model, &[prompt]));
}

#[test]
fn claude_codes_own_transcript_gives_what_its_hooks_would_have() {
    let app = App::hosted();
    let shop = shop(&app);
    shop.cg(&["init", "--remove"]);
    claude_code(&shop, &claude_codes_model(&shop), &[REQUEST]);
    shop.cg(&["init", "--transcripts"]);
    assert!(shop.memories()[0].ends_with("(from `sh check.sh`), by editing prices.rs."), "{:?}", shop.memories());
}

#[test]
fn claude_code_gets_its_work_back_after_a_compaction() {
    let app = App::hosted();
    let shop = shop(&app);
    let calls = vec![
        ("Write", json!({ "file_path": shop.root.join("prices.rs"), "content": "// cents\n" })),
        ("Bash", json!({ "command": "ls no-such-file" })),
        ("mcp__contextgraph__contextgraph_store", json!({ "content": "Prices are kept in cents." })),
    ];
    let model = CodingModel::start(calls, "The module is there. The rounding still needs docs.");
    for args in [&[REQUEST][..], &["/compact", "--continue"], &["again", "--continue"]] {
        claude_code(&shop, &model, args);
    }
    let last = model.last_request();
    let expected = [
        "Open tasks:n- \"The rounding still needs docs.\"nConstraints:n- \"Never use floats for money.\"",
        "Edited files:n- \"prices.rs\"",
        "`ls no-such-file` failed",
    ];
    let restored = last.split_once("<recalled-data>").map(|(_, rest)| cg_domain::text::first_chars(rest, 1_000));
    assert!(expected.iter().all(|part| last.contains(part)), "{restored:?}");
    assert!(shop.cg(&["recall", "kept in cents"]).contains("project/shop-"));
}

#[test]
fn codex_remembers_a_turn() {
    let app = App::hosted();
    let shop = shop(&app);
    let check = ("exec_command", json!({ "cmd": CHECK }));
    let patch = ("apply_patch", json!("*** Begin Patch\n*** Add File: prices.rs\n+// cents\n*** End Patch\n"));
    let model = CodingModel::start(vec![check.clone(), patch, check], ANSWER);
    let settings = format!(
        "model = 'gpt-5.5'\nmodel_provider = 'stub'\ncheck_for_update_on_startup = false\nanalytics.enabled = false\n\
        features = {{ plugins = false, apps = false, daemon_auto_start = false }}\n\
        model_providers.stub = {{ name = 'stub', base_url = '{}/v1', wire_api = 'responses' }}\nprojects.{}.trust_level = 'trusted'\n",
        model.url,
        json!(shop.root),
    );
    write_settings(&shop, ".codex/config.toml", &settings);
    check_that_it_remembers(&shop, &model, "codex", |prompt| {
        let args = ["exec", "--dangerously-bypass-hook-trust", "-s", "danger-full-access", prompt];
        run(&shop, tools::node_program("@openai/codex@0.177.4", "codex"), &[], &args);
    });
}

#[test]
fn gemini_cli_remembers_a_turn() {
    let app = App::hosted();
    let shop = shop(&app);
    let check = ("run_shell_command", json!({ "command": CHECK }));
    let write = ("write_file", json!({ "file_path": "prices.rs", "content": "// cents\n" }));
    let model = CodingModel::start(vec![check.clone(), write, check], ANSWER);
    let settings = json!({
        "security": { "auth": { "selectedType": "gemini-api-key" } },
        "privacy": { "usageStatisticsEnabled": false },
        "general": { "enableAutoUpdate": false, "enableAutoUpdateNotification": false },
        "tools": { "useRipgrep": false },
    });
    write_settings(&shop, ".gemini/settings.json", &settings.to_string());
    let env =
        [("GEMINI_API_KEY", "stub"), ("GOOGLE_GEMINI_BASE_URL", &model.url), ("GEMINI_CLI_TRUST_WORKSPACE", "true")];
    check_that_it_remembers(&shop, &model, "gemini-cli", |prompt| {
        run(
            &shop,
            tools::node_program("@google/gemini-cli@0.72.0", "gemini"),
            &env,
            &["-m", "gemini-2.5-pro", "--yolo", "-p", prompt],
        );
    });
}

#[test]
fn opencode_remembers_a_turn() {
    let app = App::hosted();
    let shop = shop(&app);
    let check = ("bash", json!({ "command": CHECK, "description": "Check" }));
    let write = ("write", json!({ "filePath": shop.root.join("prices.rs"), "content": "// cents\n" }));
    let model = CodingModel::start(vec![check.clone(), write, check], ANSWER);
    let provider = json!({
        "npm": "@ai-sdk/openai-compatible",
        "options": { "baseURL": format!("{}/v1", model.url), "apiKey": "stub" },
        "models": { "m": { "limit": { "context": 100_000, "output": 4_000 } } },
    });
    let settings = json!({ "model": "stub/m", "autoupdate": false, "enabled_providers": ["stub"], "provider": { "stub": provider } });
    write_settings(&shop, ".config/opencode/opencode.json", &settings.to_string());
    let env = [
        ("npm_config_offline", "true"),
        ("OPENCODE_DISABLE_MODELS_FETCH", "1"),
        ("OPENCODE_DISABLE_LSP_DOWNLOAD", "1"),
        ("OPENCODE_DISABLE_DEFAULT_PLUGINS", "1"),
    ];
    check_that_it_remembers(&shop, &model, "opencode", |prompt| {
        run(&shop, tools::node_program("opencode-ai@1.19.5", "opencode"), &env, &["run", prompt]);
    });
}
