//! The `cg` binary, with a home and a data directory of its own.

use std::{
    fs::{self, File, Permissions},
    io::Write,
    os::unix::fs::PermissionsExt,
    path::PathBuf,
    process::{Child, Command, Stdio},
};

use reqwest::Method;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Agent, Reply, Sql, agent, eventually, template, tools::free_port};

pub const ADMIN_KEY: &str = "test-admin-key-0123456789abcdef0123456789";
pub const PASSWORD: &str = "a long enough password";

pub struct Home {
    scratch: TempDir,
    pub env: Vec<(String, String)>,
}

/// A finished command.
#[derive(Debug)]
pub struct Finished {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Home {
    /// With no data directory, so a service that starts here creates and migrates its database.
    pub fn new(env: &[(&str, &str)]) -> Self {
        // Under root, Postgres runs as another user, who must be able to pass through.
        let scratch = tempfile::Builder::new().permissions(Permissions::from_mode(0o711)).tempdir().unwrap();
        let mut home = Self { scratch, env: Vec::new() };
        home.set(&[
            ("CG_PORT", "0"),
            ("CG_HOST", "127.0.0.1"),
            ("CG_EMBEDDING_MODEL", "none"),
            ("CG_DRAIN_SECONDS", "0"),
        ]);
        home.set(&[("CG_MODEL_CACHE_DIR", concat!(env!("CARGO_TARGET_TMPDIR"), "/models"))]);
        home.set(&[
            ("HOME", &home.path("home").to_string_lossy()),
            ("CG_DATA_DIR", &home.path("data").to_string_lossy()),
        ]);
        home.set(env);
        home
    }

    /// With a copy of the template database, so a service starts here quickly.
    pub fn with_database(env: &[(&str, &str)]) -> Self {
        let home = Self::new(env);
        if home.setting("CG_DATABASE_URL").is_none() {
            template::copy_to(&home.data_dir());
        }
        home
    }

    fn setting(&self, name: &str) -> Option<&str> {
        self.env.iter().rfind(|(set, _)| set == name).map(|(_, value)| value.as_str())
    }

    fn data_dir(&self) -> PathBuf {
        self.setting("CG_DATA_DIR").unwrap().into()
    }

    pub fn set(&mut self, env: &[(&str, &str)]) {
        self.env.extend(env.iter().map(|(name, value)| (name.to_string(), value.to_string())));
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    /// Writes a file, with the folders above it.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_cg"));
        command.args(args);
        command
    }

    fn program(&self, path: &str) -> Command {
        let mut command = Command::new(path);
        for (name, _) in std::env::vars().filter(|(name, _)| {
            ["CG_", "CLAUDE", "CODEX"].iter().any(|it| name.starts_with(it)) && name != "CG_POSTGRES_BIN"
        }) {
            command.env_remove(name);
        }
        command.envs(self.env.iter().cloned()).current_dir(self.scratch.path()).stdin(Stdio::null());
        command
    }

    pub fn run(&self, args: &[&str]) -> Finished {
        Finished::of(self.command(args), b"")
    }

    /// What a command that must succeed prints.
    #[track_caller]
    pub fn cg(&self, args: &[&str]) -> String {
        let ran = self.run(args);
        assert_eq!(ran.code, 0, "cg {args:?}: {}", ran.err);
        ran.out
    }

    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Value {
        serde_json::from_str(&self.cg(&[&["--json"], args].concat())).unwrap()
    }
}

impl Drop for Home {
    fn drop(&mut self) {
        // A command may have started a local service, which holds this lock while it runs.
        if File::open(self.data_dir().join("service.lock")).is_ok_and(|lock| lock.try_lock_shared().is_err()) {
            self.run(&["stop"]);
        }
    }
}

impl Finished {
    pub fn of(mut command: Command, input: &[u8]) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let _it_may_not_read = child.stdin.take().unwrap().write_all(input);
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code().unwrap(), out: text(output.stdout), err: text(output.stderr) }
    }
}

/// A running service.
pub struct App {
    pub url: String,
    server: Child,
    pub home: Home,
}

impl App {
    pub fn hosted() -> Self {
        Self::with(&[])
    }

    pub fn with(env: &[(&str, &str)]) -> Self {
        Self::serve(Home::with_database(
            &[&[("CG_ADMIN_KEY", ADMIN_KEY), ("CG_RATE_LIMIT_PER_MINUTE", "10000000")], env].concat(),
        ))
    }

    /// In local mode, which has no admin key in its settings.
    pub fn local(env: &[(&str, &str)]) -> Self {
        Self::serve(Home::with_database(env))
    }

    pub fn serve(mut home: Home) -> Self {
        // Another test could be given an ephemeral port during a restart.
        if home.setting("CG_PORT") == Some("0") {
            home.set(&[("CG_PORT", &free_port().to_string())]);
        }
        let (server, url) = start(&home);
        Self { url, server, home }
    }

    /// Like `hosted`, under a shell's `ulimit` with these options.
    pub fn under_ulimit(options: &str) -> Self {
        let home = Home::with_database(&[("CG_ADMIN_KEY", ADMIN_KEY)]);
        let mut shell = home.program("sh");
        shell.args(["-c", &format!("ulimit {options} && exec \"$0\" serve"), env!("CARGO_BIN_EXE_cg")]);
        let (server, url) = start_with(&home, shell);
        Self { url, server, home }
    }

    /// Another node on this one's database.
    pub fn second_node(&self, env: &[(&str, &str)]) -> Self {
        Self::with(&[&[("CG_DATABASE_URL", self.database_url().as_str())], env].concat())
    }

    pub fn database_url(&self) -> String {
        format!("host={} user=contextgraph dbname=postgres", self.postmaster(5))
    }

    /// A superuser's connection.
    pub fn sql(&self) -> Sql {
        Sql::connect(&self.database_url())
    }

    fn postmaster(&self, line: usize) -> String {
        fs::read_to_string(self.home.path("data/postgres/data/postmaster.pid"))
            .unwrap()
            .lines()
            .nth(line - 1)
            .unwrap()
            .into()
    }

    /// Ends Postgres as a crash would: with no checkpoint, and nothing flushed.
    pub fn crash_postgres(&self) {
        kill_process(Pid::from_raw(self.postmaster(1).parse().unwrap()).unwrap(), Signal::QUIT).unwrap();
    }

    pub fn kill(&mut self) {
        self.server.kill().unwrap();
        self.server.wait().unwrap();
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.server), signal).unwrap();
    }

    /// The most memory that the service has had at once, in kilobytes.
    #[cfg(target_os = "linux")]
    pub fn peak_kilobytes(&self) -> usize {
        let status = fs::read_to_string(format!("/proc/{}/status", self.server.id())).unwrap();
        status.split_once("VmHWM:").unwrap().1.split_whitespace().next().unwrap().parse().unwrap()
    }

    #[cfg(target_os = "linux")]
    pub fn environment(&self) -> String {
        String::from_utf8_lossy(&fs::read(format!("/proc/{}/environ", self.server.id())).unwrap()).into()
    }

    pub fn stop(&mut self) {
        if self.server.try_wait().unwrap().is_none() {
            self.signal(Signal::TERM);
            // A test that has failed may have left it paused.
            self.signal(Signal::CONT);
            let status = self.server.wait().unwrap();
            assert!(status.success() || std::thread::panicking(), "{status}");
        }
    }

    /// Comes back on the same address, so that agents carry on.
    pub fn restart(&mut self, env: &[(&str, &str)]) {
        self.stop();
        self.home.set(env);
        (self.server, self.url) = start(&self.home);
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.home.path("log")).unwrap()
    }

    pub fn request(&self, method: Method, path: &str) -> reqwest::blocking::RequestBuilder {
        agent::http().request(method, format!("{}{path}", self.url))
    }

    pub fn health(&self) -> Value {
        agent::send(self.request(Method::GET, "/health")).ok()
    }

    pub fn wait_until_indexed(&self) {
        eventually("indexing ends", || (self.health()["indexing"] == false).then_some(()));
    }

    pub fn register(&self, name: &str, org: &str, headers: &[(&str, &str)]) -> Reply {
        let request = self.request(Method::POST, "/v1/agents/register").json(&json!({ "name": name, "org_id": org }));
        agent::send(headers.iter().fold(request, |request, (name, value)| request.header(*name, *value)))
    }

    pub fn agent(&self, name: &str, org: &str) -> Agent {
        Agent::new(&self.url, &self.register(name, org, &[("X-Admin-Key", ADMIN_KEY)]).ok())
    }

    pub fn admin(&self, method: Method, path: &str, body: Value) -> Reply {
        agent::send(self.request(method, &format!("/v1/admin/{path}")).header("X-Admin-Key", ADMIN_KEY).json(&body))
    }

    /// Imports an org's export as the operator. `query` is empty, or starts with `?`.
    pub fn import_org(&self, export: impl Into<Vec<u8>>, query: &str) -> Reply {
        let request = self.request(Method::POST, &format!("/v1/admin/import{query}"));
        agent::send(request.header("X-Admin-Key", ADMIN_KEY).body(export.into()))
    }

    /// An agent's command line, on a machine of its own.
    pub fn shell(&self, agent: &Agent) -> Home {
        Home::new(&[("CG_SERVER_URL", &self.url), ("CG_AGENT_KEY", &agent.key)])
    }

    /// The operator's command line.
    pub fn operator(&self) -> Home {
        Home::new(&[("CG_SERVER_URL", &self.url), ("CG_ADMIN_KEY", ADMIN_KEY)])
    }

    /// Signed in as `ROLE@example.com`, with `PASSWORD`. The org must exist.
    pub fn person(&self, role: &str, org: &str) -> Agent {
        let invitee = json!({ "email": format!("{role}@example.com"), "role": role });
        self.join(&self.admin(Method::POST, &format!("orgs/{org}/invitations"), invitee).ok())
    }

    pub fn join(&self, invited: &Value) -> Agent {
        let body = json!({ "invitation": invited["invitation"], "password": PASSWORD });
        Agent::with_token(&self.url, &agent::send(self.request(Method::POST, "/v1/auth/join").json(&body)).ok())
    }

    /// Alice, her teammate Bob, and Eve of another org.
    pub fn alice_bob_and_eve(&self) -> [Agent; 3] {
        [self.agent("alice", "acme"), self.agent("bob", "acme"), self.agent("eve", "rival")]
    }
}

impl Drop for App {
    fn drop(&mut self) {
        self.stop();
        if std::thread::panicking() {
            let log = self.log();
            eprintln!(
                "the service's log:\n{}",
                log.split_inclusive('\n').filter(|line| !line.contains("answered")).collect::<String>()
            );
        } else {
            assert!(!self.log().contains("panicked"), "{}", self.log());
            assert!(!self.log().contains("ERROR"), "{}", self.log());
        }
    }
}

fn start(home: &Home) -> (Child, String) {
    start_with(home, home.command(&["serve"]))
}

fn start_with(home: &Home, mut command: Command) -> (Child, String) {
    let log = home.path("log");
    let mut server = command.stderr(File::create(&log).unwrap()).spawn().unwrap();
    let url = eventually("the service answers", || {
        let log = fs::read_to_string(&log).unwrap();
        assert!(server.try_wait().unwrap().is_none(), "the service did not start: {log}");
        Some(log.split_once("serving ")?.1.split_once(' ')?.0.to_owned())
    });
    (server, url)
}
