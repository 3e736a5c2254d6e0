//! A real Meilisearch and a real Valkey, each empty and on a port of its own.

use std::process::Command;

use reqwest::Method;
use serde_json::Value;
use tempfile::TempDir;

use super::{
    App, eventually, http, send,
    tools::{Server, free_port, server_program},
};

pub const KEY: &str = "a-master-key-for-tests";

pub struct Meilisearch {
    pub server: Server,
    pub url: String,
    _folder: TempDir,
}

impl Meilisearch {
    /// It starts empty.
    pub fn start(port: u16) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut command = Command::new(server_program(&["meilisearch"]));
        let address = format!("127.0.0.1:{port}");
        command.args(["--no-analytics", "--master-key", KEY, "--http-addr", &address]).current_dir(folder.path());
        Self { server: Server::start(command, port), url: format!("http://{address}"), _folder: folder }
    }

    pub fn app(&self) -> App {
        App::with(&[("CG_MEILI_URL", &self.url), ("CG_MEILI_KEY", KEY), ("CG_VIEW_MEMORY_MB", "0")])
    }

    pub fn get(&self, path: &str) -> Value {
        serde_json::from_str(&send(http().request(Method::GET, format!("{}{path}", self.url)).bearer_auth(KEY)).text)
            .unwrap()
    }

    pub fn documents(&self) -> String {
        let Some(index) = self.get("/indexes")["results"][0]["uid"].as_str().map(String::from) else {
            return String::new();
        };
        self.get(&format!("/indexes/{index}/documents?limit=10000")).to_string()
    }
}

pub struct Valkey {
    pub url: String,
    _server: Server,
}

impl Valkey {
    pub fn start(port: u16) -> Self {
        Self::with(port, &["--port", &port.to_string()])
    }

    pub fn with(port: u16, options: &[&str]) -> Self {
        let mut command = Command::new(server_program(&["valkey-server", "redis-server"]));
        command.args(["--bind", "127.0.0.1", "--save", ""]).args(options);
        Self { url: format!("redis://127.0.0.1:{port}"), _server: Server::start(command, port) }
    }

    /// Three primaries that share the slots, with the folder of their state.
    pub fn cluster() -> ([Self; 3], TempDir) {
        let folder = tempfile::tempdir().unwrap();
        let ports = [(); 3].map(|()| [free_port(), free_port()]);
        let nodes = ports.map(|[port, bus]| {
            let state = folder.path().join(port.to_string());
            let cluster = ["--cluster-enabled", "yes", "--cluster-config-file", state.to_str().unwrap()];
            Self::with(port, &[cluster, ["--port", &port.to_string(), "--cluster-port", &bus.to_string()]].concat())
        });
        let [port, bus] = ports[0];
        for (node, slots) in nodes.iter().zip(["0 5000", "5001 10000", "10001 16383"]) {
            node.run(&format!("CLUSTER ADDSLOTSRANGE {slots}"));
            node.run(&format!("CLUSTER MEET 127.0.0.1 {port} {bus}"));
        }
        let is_ready = |node: &Self| node.run("CLUSTER INFO").contains("cluster_state:ok");
        eventually("the cluster has formed", || nodes.iter().all(is_ready).then_some(()));
        (nodes, folder)
    }

    fn run(&self, line: &str) -> String {
        let mut connection = redis::Client::open(self.url.as_str()).unwrap().get_connection().unwrap();
        redis::Cmd::new().arg(Vec::from_iter(line.split(' '))).query(&mut connection).unwrap()
    }

    /// Every key and value.
    pub fn contents(&self) -> String {
        let mut connection = redis::Client::open(self.url.as_str()).unwrap().get_connection().unwrap();
        let keys: Vec<String> = redis::cmd("KEYS").arg("*").query(&mut connection).unwrap();
        let mut value =
            |key| redis::cmd("GET").arg(key).query::<Option<String>>(&mut connection).unwrap().unwrap_or_default();
        keys.iter().map(|key| format!("{key} {}\n", value(key))).collect()
    }
}
