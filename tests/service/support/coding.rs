//! Repositories, and the calls that a coding tool makes.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use serde_json::{Value, json};

use super::{Agent, App, Finished, Home, each};

pub fn git(folder: &Path, args: &[&str]) -> String {
    let mut command = Command::new("git");
    command.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]).args(args).current_dir(folder);
    let ran = Finished::of(command, b"");
    assert_eq!(ran.code, 0, "{}", ran.err);
    ran.out
}

/// Every file under a folder, as one text.
pub fn all_text(folder: &Path) -> String {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    entries
        .map(|path| if path.is_dir() { all_text(&path) } else { fs::read_to_string(path).unwrap_or_default() })
        .collect()
}

/// Alice's shell, with the repository `shop`.
pub struct Shop {
    pub alice: Agent,
    pub home: Home,
    pub root: PathBuf,
}

impl Shop {
    pub fn new(app: &App) -> Self {
        let alice = app.agent("alice", "acme");
        let home = app.shell(&alice);
        let root = home.repository("shop");
        Self { alice, home, root }
    }

    /// Runs `cg` in the repository, and returns what it prints.
    #[track_caller]
    pub fn cg(&self, args: &[&str]) -> String {
        let ran = self.home.run_in(&self.root, args, b"");
        assert_eq!(ran.code, 0, "{ran:?}");
        ran.out
    }

    /// The texts of Alice's memories, last stored first.
    pub fn memories(&self) -> Vec<String> {
        each(&self.alice.get("/v1/memories").ok(), "/content")
    }
}

impl Home {
    pub fn repository(&self, name: &str) -> PathBuf {
        let folder = self.path(name);
        fs::create_dir_all(&folder).unwrap();
        git(&folder, &["init", "-q"]);
        git(&folder, &["commit", "-q", "--allow-empty", "-m", "Start"]);
        folder
    }

    pub fn run_in(&self, folder: &Path, args: &[&str], input: &[u8]) -> Finished {
        let mut command = self.command(args);
        command.current_dir(folder);
        Finished::of(command, input)
    }

    /// Calls the hook as Claude Code does, and returns the context that it adds.
    #[track_caller]
    pub fn hook(&self, folder: &Path, session: &str, name: &str, mut fields: Value) -> String {
        (fields["hook_event_name"], fields["session_id"], fields["cwd"]) = (json!(name), json!(session), json!(folder));
        let ran = self.run_in(folder, &["hook"], fields.to_string().as_bytes());
        assert_eq!(ran.code, 0);
        assert_eq!(ran.err, "");
        if ran.out.is_empty() {
            return ran.out;
        }
        let output: Value = serde_json::from_str(&ran.out).unwrap();
        assert_eq!(output["hookSpecificOutput"]["hookEventName"], name);
        output["hookSpecificOutput"]["additionalContext"].as_str().unwrap().to_owned()
    }

    pub fn prompt(&self, folder: &Path, session: &str, prompt: &str) -> String {
        self.hook(folder, session, "UserPromptSubmit", json!({ "prompt": prompt }))
    }

    pub fn tool(&self, folder: &Path, session: &str, tool: &str, input: Value) {
        self.hook(folder, session, "PostToolUse", json!({ "tool_name": tool, "tool_input": input }));
    }

    pub fn answer(&self, folder: &Path, session: &str, answer: &str) {
        assert_eq!(self.hook(folder, session, "Stop", json!({ "last_assistant_message": answer })), "");
    }

    /// A prompt and its final answer.
    pub fn turn(&self, folder: &Path, session: &str, prompt: &str, answer: &str) {
        self.prompt(folder, session, prompt);
        self.answer(folder, session, answer);
    }

    /// Returns the context that the hook adds.
    pub fn fail(&self, folder: &Path, session: &str, command: &str, output: &str) -> String {
        let fields = json!({ "tool_name": "Bash", "tool_input": { "command": command }, "error": format!("Exit code 1\n{output}") });
        self.hook(folder, session, "PostToolUseFailure", fields)
    }

    pub fn pass(&self, folder: &Path, session: &str, command: &str, output: &str) {
        let fields =
            json!({ "tool_name": "Bash", "tool_input": { "command": command }, "tool_response": { "stdout": output } });
        self.hook(folder, session, "PostToolUse", fields);
    }

    /// What a session is started with once the service has answered, however slow this machine is.
    pub fn restored(&self, folder: &Path, session: &str) -> String {
        super::eventually("a hook gets through", || {
            let context = self.hook(folder, session, "SessionStart", json!({ "source": "compact" }));
            let states = fs::read_dir(self.path("home/.contextgraph/projects")).unwrap();
            states.flatten().all(|state| !state.path().join("last-error.txt").exists()).then_some(context)
        })
    }
}
