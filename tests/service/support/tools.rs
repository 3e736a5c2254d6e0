//! Other people's programs that tests need. Each comes from `PATH`, or is installed once under `target/tmp`.

use std::{
    fs::File,
    net::{TcpListener, TcpStream},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::atomic::{AtomicU32, Ordering::Relaxed},
};

use rustix::process::{Pid, Signal, kill_process};

use super::eventually;

pub const SDK: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/sdk");
const CLIENTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/clients");

/// Runs `script` in a folder of its own, unless it has run there before.
fn installed(name: &str, script: &str, needs: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    std::fs::create_dir_all(&folder).unwrap();
    let turn = File::create(folder.join("lock")).unwrap();
    turn.lock().unwrap();
    if std::fs::read_to_string(folder.join("done")).ok().as_deref() != Some(script) {
        let output = Command::new("sh").args(["-ec", script]).current_dir(&folder).output().unwrap();
        assert!(output.status.success(), "this test needs {needs}: {}", String::from_utf8_lossy(&output.stderr));
        std::fs::write(folder.join("done"), script).unwrap();
    }
    folder
}

/// The first of `names` on `PATH`, or else conda-forge's package of the first name.
pub fn server_program(names: &[&str]) -> PathBuf {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let on_path =
        names.iter().find_map(|name| std::env::split_paths(&path).map(|it| it.join(name)).find(|it| it.is_file()));
    on_path.unwrap_or_else(|| {
        let name = names[0];
        let script = format!("micromamba create -q -y -p \"$PWD/env\" -c conda-forge {name}");
        installed(name, &script, &format!("{name} or micromamba on PATH")).join("env/bin").join(name)
    })
}

pub fn python_client(script: &str) -> Command {
    let folder = installed(
        "python",
        "python3 -m venv env; env/bin/pip install -q mcp==2.4.1 standardwebhooks==1.4.2 http-message-signatures==3.0.0 a2a-sdk==1.4.1 ucp-sdk==0.5.0 \
        rfc8785==0.1.4 rdflib==7.6.0 'prov[rdf]==3.3.1'",
        "Python 3 with venv",
    );
    let mut command = Command::new(folder.join("env/bin/python"));
    command.arg(format!("{CLIENTS}/{script}"));
    command
}

/// Python with all that the SDK can use, and the SDK itself from the checkout.
pub fn python_with_sdk() -> Command {
    let script = "python3 -m venv env; env/bin/pip install -q httpx httpx-sse pytest anthropic==2.25.0 langgraph==1.3.6 \
        openai-agents==0.30.0 'x402[evm]==2.25.0'";
    let mut command = Command::new(installed("sdk-python", script, "Python 3.11 with venv").join("env/bin/python"));
    command.env("PYTHONPATH", format!("{SDK}/python")).env("PYTHONDONTWRITEBYTECODE", "1");
    command
}

/// A copy of the TypeScript SDK, built.
pub fn typescript_sdk() -> PathBuf {
    let manifest = std::fs::read_to_string(format!("{SDK}/typescript/package.json")).unwrap();
    let script = format!("cat > package.json <<'END'\n{manifest}END\nnpm install --silent --ignore-scripts");
    let folder = installed("sdk-typescript", &script, "Node.js with npm");
    let build = r#"rm -rf src test; cp -R "$0/src" "$0/test" "$0/tsconfig.json" .; npm run --silent build"#;
    let built =
        Command::new("sh").args(["-ec", build, &format!("{SDK}/typescript")]).current_dir(&folder).output().unwrap();
    assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stdout));
    folder
}

fn node_packages() -> PathBuf {
    let script = "echo {} > package.json; npm install --silent @modelcontextprotocol/client@2.6.0 @ag-ui/client@1.0.5 @anthropic-ai/claude-code@2.1.358 playwright-core@1.64.1";
    installed("node", script, "Node.js with npm")
}

pub fn node_client(name: &str) -> Command {
    let script = node_packages().join(name);
    // Node looks for packages beside the script.
    let source = std::fs::read_to_string(format!("{CLIENTS}/{name}")).unwrap();
    let imported = source.split("from \"./").skip(1).filter_map(|rest| rest.split('"').next());
    for file in imported.chain([name]) {
        std::fs::copy(format!("{CLIENTS}/{file}"), script.with_file_name(file)).unwrap();
    }
    let mut command = Command::new("node");
    command.arg(script);
    command
}

/// The local chain of `chain.mjs`.
pub fn chain() -> Command {
    let packages =
        "@foundry-rs/anvil@1.7.1 @x402/core@2.29.0 @x402/evm@2.29.0 @x402/fetch@2.29.0 solc@0.8.39 viem@2.58.14";
    let folder = installed(
        "chain",
        &format!("echo {{}} > package.json; npm install --silent --ignore-scripts {packages}"),
        "Node.js with npm",
    );
    // Given as text, so that Node looks for its packages in the folder.
    let mut command = Command::new("node");
    command.args(["--input-type=module", "--eval", include_str!("../../clients/chain.mjs"), "chain"]);
    command.arg(format!("{CLIENTS}/Contracts.sol")).current_dir(folder);
    command
}

/// The Chromium on `PATH`.
pub fn chromium() -> PathBuf {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let mut programs =
        std::env::split_paths(&path).flat_map(|it| ["chromium", "google-chrome"].map(|name| it.join(name)));
    programs.find(|it| it.is_file()).expect("this test needs chromium on PATH, which tests/run installs")
}

/// Chromium, driven by `console.mjs`.
pub fn browser() -> Command {
    let script = "echo {} > package.json; npm install --silent --ignore-scripts playwright-core@1.64.1 axe-core@4.14.1";
    let mut command = Command::new("node");
    let program = concat!(
        include_str!("../../clients/browser.mjs"),
        include_str!("../../clients/console_forms.mjs"),
        include_str!("../../clients/console.mjs")
    );
    command.args(["--input-type=module", "--eval", program]).arg(chromium());
    command.current_dir(installed("browser", script, "Node.js with npm"));
    command
}

pub fn claude_code() -> PathBuf {
    node_packages().join("node_modules/.bin/claude")
}

/// A program of an npm package, such as `@openai/codex@1.0.0`.
pub fn node_program(package: &str, name: &str) -> PathBuf {
    let script = format!("echo {{}} > package.json; npm install --silent {package}");
    installed(name, &script, "Node.js with npm").join("node_modules/.bin").join(name)
}

/// No other test gets this port. It is below the ephemeral range, so the system does not give it away while it is unbound.
pub fn free_port() -> u16 {
    static TAKEN: AtomicU32 = AtomicU32::new(0);
    // Runs that share a machine start at different places.
    let start = std::process::id() % 20 * 1_000;
    let mut ports = std::iter::repeat_with(|| (12_000 + (start + TAKEN.fetch_add(1, Relaxed)) % 20_000) as u16);
    ports.find(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok()).unwrap()
}

/// A server that ends with its test.
pub struct Server(Child);

impl Server {
    pub fn start(mut command: Command, port: u16) -> Self {
        let server = Self(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
        eventually("the server listens", || TcpStream::connect(("127.0.0.1", port)).ok());
        server
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.0), signal).unwrap();
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}
