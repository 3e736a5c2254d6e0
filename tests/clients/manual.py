"""Runs the fenced blocks of the manual's pages in order: `python manual.py PAGE...`.

Each page gets a home, a local service and a git repository of its own. The repository has copies of `docs/` and
`examples/`, as a checkout does. `cg` comes from PATH, the Python SDK from PYTHONPATH, and the built TypeScript SDK from
the folder that TYPESCRIPT_SDK names. A stub answers calls to OpenAI's chat API.

Shell blocks share their variables and working directory. Each Python or JavaScript block is a program of its own.

A page shows output after a `$ ` line of a `console` block, or in a `text output` block after any other. Those lines must
be printed in that order, with any others between them. `…` matches any text, a number matches any number, and `sam`
matches any user's name.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import tomllib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# A shell command or a program that matches one of these is not run.
NOT_RUN = [
    r"^(cargo (run|install) |tests/run$)",  # They build and test the project itself.
    r"^from mem0 import MemoryClient$",  # It needs an account with Mem0's hosted service.
]
PARSERS = {"json": json.loads, "toml": tomllib.loads}
OTHER_DATA = {"text", "http", "yaml"}
BLOCK = re.compile(r"^( *)```(.*)\n((?:.*\n)*?)\1```$", re.MULTILINE)
BLOCK_TIMEOUT_SECONDS = 300


class PageError(Exception):
    """A block failed, or printed something other than what the page shows."""


class ChatStub(BaseHTTPRequestHandler):
    def do_POST(self):
        is_streamed = json.loads(self.rfile.read(int(self.headers["Content-Length"]))).get("stream")
        message = {"role": "assistant", "content": "Try the fjord."}
        choice = {"index": 0, "finish_reason": "stop", "delta" if is_streamed else "message": message}
        reply = json.dumps({"id": "stub", "created": 0, "model": "stub", "choices": [choice]})
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if is_streamed else "application/json")
        self.end_headers()
        self.wfile.write((f"data: {reply}\n\ndata: [DONE]\n\n" if is_streamed else reply).encode())

    def log_message(self, *_):
        pass


def is_run(code):
    return not any(re.search(pattern, code, re.MULTILINE) for pattern in NOT_RUN)


def check_output(shown, printed):
    remaining = iter(printed.splitlines())
    for line in filter(str.strip, shown.splitlines()):
        pattern = re.sub(r"\d+", r"\\d+", re.escape(line.strip())).replace("…", ".*")
        pattern = re.sub(r"\bsam\b", r"\\S+", pattern)
        if not any(re.fullmatch(pattern, actual.strip()) for actual in remaining):
            raise PageError(f"the page shows\n{line}\nbut the output was\n{printed}")


class Sandbox:
    def __init__(self, scratch, chat_url):
        scratch.chmod(0o711)  # Under root, Postgres runs as another user.
        self.repository = scratch / "shop"
        self.shell_state = scratch / "shell-state"
        self.shell_state.touch()
        (scratch / "home").mkdir()
        for folder in ("docs", "examples"):
            shutil.copytree(ROOT / folder, self.repository / folder)

        sdk = Path(os.environ["TYPESCRIPT_SDK"]).resolve()
        (scratch / "node_modules").mkdir()
        (scratch / "node_modules/contextgraph-sdk").symlink_to(sdk)
        (scratch / "node_modules/ai").symlink_to(sdk / "node_modules/ai")

        # Nothing may lead a snippet to the developer's own service, settings or repository.
        foreign = ("CG_", "CLAUDE", "CODEX", "GIT_", "OPENAI_", "XDG_")
        self.env = {k: v for k, v in os.environ.items() if k == "CG_POSTGRES_BIN" or not k.startswith(foreign)}
        self.env |= {
            "HOME": str(scratch / "home"),
            "CG_DATA_DIR": str(scratch / "data"),
            "CG_PORT": "0",
            "CG_EMBEDDING_MODEL": "none",
            "OPENAI_BASE_URL": chat_url,
            "OPENAI_API_KEY": "stub",
            "OPENAI_AGENTS_DISABLE_TRACING": "1",
            "no_proxy": "127.0.0.1",
        }
        self.shell("git init -q; git add .; git -c user.name=Sam -c user.email=sam@example.com commit -qm 'Add docs'")

    def run(self, *command):
        done = subprocess.run(
            command,
            cwd=self.repository,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=BLOCK_TIMEOUT_SECONDS,
            check=False,
        )
        if done.returncode:
            raise PageError(f"exit code {done.returncode}\n{done.stdout}")
        return done.stdout

    def shell(self, code):
        commands = "\n".join(filter(is_run, code.splitlines()))
        script = f'set -a; . "$0"\n{commands}\n{{ export -p; printf "cd %q\\n" "$PWD"; }} > "$0"'
        return self.run("bash", "-eo", "pipefail", "-c", script, self.shell_state)

    def console(self, transcript):
        before, *steps = re.split(r"^\$ ", transcript, flags=re.MULTILINE)
        if before:
            raise PageError("a console block must start with `$ `")
        for step in steps:
            command, _, shown = step.partition("\n")
            if is_run(command):
                check_output(shown, self.shell(command))

    def block(self, language, code, last_output):
        """Runs or checks one block, and returns what it printed."""
        match language:
            case "sh":
                return self.shell(code)
            case "python":
                return self.run(sys.executable, "-c", code) if is_run(code) else ""
            case "js":
                return self.run("node", "--input-type=module", "--eval", code) if is_run(code) else ""
            case "console":
                self.console(code)
            case "text output":
                check_output(code, last_output)
            case _ if language in PARSERS:
                PARSERS[language](code)
            case _ if language not in OTHER_DATA:
                raise PageError(f"a block in the language {language!r} is neither run nor known to be data")
        return ""


def run_page(page, chat_url):
    """Returns the page's first failure, if it has one."""
    text = page.read_text(encoding="utf-8")
    with tempfile.TemporaryDirectory() as scratch:
        sandbox = Sandbox(Path(scratch), chat_url)
        output = ""
        try:
            for block in BLOCK.finditer(text):
                indent, language, code = block.groups()
                try:
                    output = sandbox.block(language, re.sub(f"(?m)^{indent}", "", code), output)
                except (PageError, ValueError, subprocess.TimeoutExpired) as error:
                    line = text.count("\n", 0, block.start()) + 1
                    return f"{page}:{line}: {error}"
        finally:
            sandbox.run("cg", "stop")
    return None


def main(pages):
    if not pages:
        sys.exit("usage: manual.py PAGE...")
    with ThreadingHTTPServer(("127.0.0.1", 0), ChatStub) as chat:
        threading.Thread(target=chat.serve_forever, daemon=True).start()
        failures = [run_page(Path(page), f"http://127.0.0.1:{chat.server_port}") for page in pages]
        chat.shutdown()
    sys.exit("\n\n".join(filter(None, failures)) or 0)


if __name__ == "__main__":
    main(sys.argv[1:])
