//! A service in a scratch folder.

use std::{
    fs::{self, Permissions},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    thread::sleep,
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use reqwest::{
    Method,
    blocking::{Client, RequestBuilder},
};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use tempfile::TempDir;

pub const ADMIN_KEY: &str = "the-admin-key-of-a-benchmark";
const BATCH_MEMORIES_MAX: usize = 500;

pub struct Service {
    pub scratch: TempDir,
    program: PathBuf,
    /// The server's process, in hosted mode.
    server: Option<Child>,
    /// The owner, or on a hosted service the operator.
    pub caller: Caller,
}

/// An HTTP client with an API key. Each `Caller::new` has its own connections and thread.
#[derive(Clone)]
pub struct Caller {
    http: Client,
    pub url: String,
    pub key: String,
}

impl Caller {
    pub fn new(url: String, key: String) -> Result<Self> {
        Ok(Self { http: Client::builder().no_proxy().timeout(None).tls_certs_only([]).build()?, url, key })
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let header = if self.key == ADMIN_KEY { "X-Admin-Key" } else { "X-Agent-Key" };
        self.http.request(method, format!("{}{path}", self.url)).header(header, &self.key)
    }

    pub fn post(&self, path: &str, body: &Value) -> Result<Value> {
        Ok(self.request(Method::POST, path).json(body).send()?.error_for_status()?.json()?)
    }

    /// Reads the reply and does not parse it, since this program shares the machine with the service.
    pub fn send(&self, method: Method, path: &str, body: Option<&Value>) -> Result<()> {
        let request = body.into_iter().fold(self.request(method, path), RequestBuilder::json);
        Ok(request.send()?.error_for_status()?.copy_to(&mut std::io::sink()).map(drop)?)
    }

    /// Stores the memories in as few requests as the service allows.
    pub fn store(&self, memories: impl IntoIterator<Item = Value>) -> Result<()> {
        self.store_in_batches(BATCH_MEMORIES_MAX, memories)
    }

    pub fn store_in_batches(&self, batch_size: usize, memories: impl IntoIterator<Item = Value>) -> Result<()> {
        let send = |batch| self.send(Method::POST, "/v1/memory/store-batch", Some(&json!({ "memories": batch })));
        Vec::from_iter(memories).chunks(batch_size).try_for_each(send)
    }

    pub fn register(&self, org: &str) -> Result<Self> {
        let registered = self.post("/v1/agents/register", &json!({ "name": "agent", "org_id": org }))?;
        Self::new(self.url.clone(), text(&registered, "api_key")?)
    }
}

pub fn text(value: &Value, name: &str) -> Result<String> {
    Ok(value.get(name).and_then(Value::as_str).with_context(|| format!("no {name} in {value}"))?.into())
}

/// Runs one statement on a connection of its own.
pub fn query(database_url: &str, sql: &str) -> Result<Vec<tokio_postgres::Row>> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let (client, connection) = tokio_postgres::connect(database_url, tokio_postgres::NoTls).await?;
        tokio::spawn(connection);
        Ok(client.query(sql, &[]).await?)
    })
}

impl Service {
    pub fn unstarted() -> Result<Self> {
        let scratch = tempfile::Builder::new().permissions(Permissions::from_mode(0o711)).tempdir()?;
        Ok(Self {
            scratch,
            server: None,
            program: std::env::current_exe()?.with_file_name("cg"),
            caller: Caller::new(String::new(), String::new())?,
        })
    }

    pub fn start() -> Result<Self> {
        let mut service = Self::unstarted()?;
        service.restart().map(|()| service)
    }

    pub fn hosted() -> Result<Self> {
        Self::hosted_with(&[])
    }

    pub fn hosted_with(settings: &[(&str, &str)]) -> Result<Self> {
        let mut service = Self::unstarted()?;
        service.serve(settings).map(|()| service)
    }

    /// Restarts the service in hosted mode, with the rate limit effectively off.
    pub fn serve(&mut self, settings: &[(&str, &str)]) -> Result<()> {
        self.start_server(self.cg(&["serve"]), settings)
    }

    /// Like `serve`, with the node's data capped at `bytes`. Needs Linux.
    pub fn serve_capped(&mut self, bytes: u64, settings: &[(&str, &str)]) -> Result<()> {
        let mut capped = self.command("prlimit".as_ref());
        capped.arg(format!("--data={bytes}")).arg(&self.program).arg("serve");
        self.start_server(capped, settings)
    }

    fn start_server(&mut self, mut serve: Command, settings: &[(&str, &str)]) -> Result<()> {
        self.stop()?;
        serve.env("CG_ADMIN_KEY", ADMIN_KEY).env("CG_HOST", "127.0.0.1").env("CG_RATE_LIMIT_PER_MINUTE", "1000000000");
        let address = std::net::TcpListener::bind("127.0.0.1:0")?.local_addr()?;
        serve.env("CG_PORT", address.port().to_string()).env("CG_PUBLIC_BASE_URL", format!("http://{address}"));
        let mut server = serve.envs(settings.iter().copied()).spawn()?;
        self.caller = Caller::new(format!("http://{address}"), ADMIN_KEY.into())?;
        while self.caller.request(Method::GET, "/health/ready").send().is_err() {
            ensure!(server.try_wait()?.is_none(), "the service did not start");
            sleep(Duration::from_millis(50));
        }
        self.server = Some(server);
        Ok(())
    }

    fn stop(&mut self) -> Result<()> {
        if let Some(mut server) = self.server.take() {
            kill_process(Pid::from_child(&server), Signal::INT)?;
            return Ok(server.wait().map(drop)?);
        }
        self.cg(&["stop"]).status().map(drop).context("build cg first: cargo build --release --workspace")
    }

    pub fn cg(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(&self.program);
        command.args(arguments);
        command
    }

    fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.scratch.path()).stdout(Stdio::null()).stderr(Stdio::null());
        for name in ["CG_SERVER_URL", "CG_AGENT_KEY", "CG_ADMIN_KEY", "CG_DATABASE_URL", "CG_CONFIG"] {
            command.env_remove(name);
        }
        command.env("CG_MODEL_CACHE_DIR", cg_config::paths::model_cache_dir()).env("CG_PORT", "0");
        command.env("HOME", self.scratch.path().join("home")).env("CG_DATA_DIR", self.scratch.path().join("data"));
        command
    }

    pub fn restart(&mut self) -> Result<()> {
        self.stop()?;
        ensure!(self.cg(&["agents", "me"]).status()?.success(), "the service did not start");
        self.caller =
            Caller::new(text(&self.file("service.json")?, "url")?, text(&self.file("owner.json")?, "api_key")?)?;
        Ok(())
    }

    fn file(&self, name: &str) -> Result<Value> {
        Ok(serde_json::from_slice(&fs::read(self.scratch.path().join("data").join(name))?)?)
    }

    pub fn post(&self, path: &str, body: &Value) -> Result<Value> {
        self.caller.post(path, body)
    }

    pub fn wait_until_indexed(&self) -> Result<()> {
        while self.caller.request(Method::GET, "/health").send()?.json::<Value>()?.get("indexing")
            == Some(&Value::Bool(true))
        {
            sleep(Duration::from_millis(500));
        }
        Ok(())
    }

    pub fn database_url(&self) -> String {
        format!("host={} user=contextgraph dbname=postgres", self.scratch.path().join("data/postgres").display())
    }

    pub fn count(&self, sql: &str) -> Result<i64> {
        Ok(query(&self.database_url(), sql)?.first().context("no row")?.try_get(0)?)
    }

    pub fn pid(&self) -> Result<Pid> {
        Pid::from_raw(self.file("service.json")?.get("pid").context("no pid")?.to_string().parse()?).context("no pid")
    }

    /// This and the next need Linux.
    pub fn peak_bytes(&self) -> Result<usize> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.pid()?))?;
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).context("no peak")?;
        Ok(peak.trim_end_matches("kB").trim().parse::<usize>()? * 1024)
    }

    pub fn reset_peak(&self) -> Result<()> {
        Ok(fs::write(format!("/proc/{}/clear_refs", self.pid()?), "5")?)
    }

    pub fn resident_bytes(&self) -> Result<usize> {
        let pid = self.pid()?.to_string();
        let kilobytes = String::from_utf8(Command::new("ps").args(["-o", "rss=", "-p", &pid]).output()?.stdout)?;
        Ok(kilobytes.trim().parse::<usize>()? * 1024)
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        let _best_effort = self.stop();
    }
}
