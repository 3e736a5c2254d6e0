//! A local service in a scratch folder.

use std::{
    fs::{self, Permissions},
    os::unix::fs::PermissionsExt,
    path::PathBuf,
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use reqwest::blocking::Client;
use serde_json::Value;
use tempfile::TempDir;

pub struct Service {
    pub scratch: TempDir,
    program: PathBuf,
    http: Client,
    url: String,
    key: String,
}

pub fn text(value: &Value, name: &str) -> Result<String> {
    Ok(value.get(name).and_then(Value::as_str).with_context(|| format!("no {name} in {value}"))?.into())
}

impl Service {
    pub fn start() -> Result<Self> {
        let scratch = tempfile::Builder::new().permissions(Permissions::from_mode(0o711)).tempdir()?;
        let (program, http) =
            (std::env::current_exe()?.with_file_name("cg"), Client::builder().no_proxy().timeout(None).build()?);
        let mut service = Self { scratch, program, http, url: String::new(), key: String::new() };
        service.restart().map(|()| service)
    }

    pub fn cg(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.program);
        command.args(arguments).current_dir(self.scratch.path()).stdout(Stdio::null()).stderr(Stdio::null());
        for name in ["CG_SERVER_URL", "CG_AGENT_KEY", "CG_ADMIN_KEY", "CG_DATABASE_URL", "CG_CONFIG"] {
            command.env_remove(name);
        }
        command.env("CG_MODEL_CACHE_DIR", cg_config::paths::model_cache_dir()).env("CG_PORT", "0");
        command.env("HOME", self.scratch.path().join("home")).env("CG_DATA_DIR", self.scratch.path().join("data"));
        command
    }

    pub fn restart(&mut self) -> Result<()> {
        self.cg(&["stop"]).status().context("build cg first: cargo build --release --workspace")?;
        ensure!(self.cg(&["agents", "me"]).status()?.success(), "the service did not start");
        (self.url, self.key) = (text(&self.file("service.json")?, "url")?, text(&self.file("owner.json")?, "api_key")?);
        Ok(())
    }

    fn file(&self, name: &str) -> Result<Value> {
        Ok(serde_json::from_slice(&fs::read(self.scratch.path().join("data").join(name))?)?)
    }

    pub fn post(&self, path: &str, body: &Value) -> Result<Value> {
        Ok(self
            .http
            .post(format!("{}{path}", self.url))
            .header("X-Agent-Key", &self.key)
            .json(body)
            .send()?
            .error_for_status()?
            .json()?)
    }

    pub fn is_indexing(&self) -> Result<bool> {
        Ok(self.http.get(format!("{}/health", self.url)).send()?.json::<Value>()?.get("indexing")
            == Some(&Value::Bool(true)))
    }

    pub fn database_url(&self) -> String {
        format!("host={} user=contextgraph dbname=postgres", self.scratch.path().join("data/postgres").display())
    }

    pub fn resident_bytes(&self) -> Result<usize> {
        let pid = self.file("service.json")?.get("pid").context("no pid")?.to_string();
        let kilobytes = String::from_utf8(Command::new("ps").args(["-o", "rss=", "-p", &pid]).output()?.stdout)?;
        Ok(kilobytes.trim().parse::<usize>()? * 1024)
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        let _best_effort = self.cg(&["stop"]).status();
    }
}
