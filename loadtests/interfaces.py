"""Times store, recall, pack, import and resume through every interface, on a small and a large part of a folder.

    PYTHONPATH=sdk/python python loadtests/interfaces.py target/release/cg FOLDER

The folder needs a few hundred Markdown files. The TypeScript SDK must have been built.
"""

import http.client
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from contextgraph_sdk import ContextGraph

SAMPLES = {"recall": 40, "pack": 40, "resume": 40, "store": 11, "import": 3}
BUDGET = 2000

# For each operation that an interface has, a call that takes a text, a session's id or a folder.
Calls = dict[str, Callable[[str], object]]


@dataclass
class Size:
    name: str
    files: int
    events: int
    stored_chars: int
    imported_files: int


def documents(folder: str) -> list[dict[str, Any]]:
    return [{"path": path.name, "content": path.read_text()} for path in sorted(Path(folder).iterdir())]


def over_http(url: str, key: str) -> Calls:
    connection = http.client.HTTPConnection(urlsplit(url).netloc)

    def call(path: str, body: object = None) -> object:
        connection.request(
            "POST" if body else "GET", path, json.dumps(body).encode() if body else None, {"X-Agent-Key": key}
        )
        reply = connection.getresponse()
        assert reply.status < 300, reply.read()
        return json.load(reply)

    return {
        "recall": lambda query: call("/v1/memory/recall", {"query": query}),
        "pack": lambda query: call("/v1/context/compile", {"query": query, "token_budget": BUDGET}),
        "resume": lambda session: call(f"/v1/sessions/{session}/resume"),
        "store": lambda text: call("/v1/memory/store", {"content": text}),
        "import": lambda folder: call(
            "/v1/import", {"format": "files", "records": documents(folder), "scope": Path(folder).name}
        ),
    }


def over_python(client: ContextGraph, me: str) -> Calls:
    return {
        "recall": lambda query: client.recall(me, query),
        "pack": lambda query: client.compile_context(me, query, BUDGET),
        "resume": lambda session: client.resume_session(me, session),
        "store": lambda text: client.store(me, text),
        "import": lambda folder: client.import_records(me, documents(folder), format="files", scope=Path(folder).name),
    }


def converse(command: list[str]) -> Callable[[object], Any]:
    """Starts a program that answers each line of JSON with one."""
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def ask(message: object) -> Any:
        assert process.stdin and process.stdout
        print(json.dumps(message), file=process.stdin, flush=True)
        return json.loads(process.stdout.readline())

    return ask


def over_typescript() -> Calls:
    ask = converse(["node", str(Path(__file__).with_suffix(".mjs"))])
    return {
        "recall": lambda query: ask(["recall", {"query": query}]),
        "pack": lambda query: ask(["compileContext", {"query": query, "token_budget": BUDGET}]),
        "resume": lambda session: ask(["resumeSession", session]),
        "store": lambda text: ask(["store", {"content": text}]),
        "import": lambda folder: ask(
            ["importRecords", {"format": "files", "records": documents(folder), "scope": Path(folder).name}]
        ),
    }


def over_mcp(program: str) -> Calls:
    ask = converse([program, "mcp"])
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "benchmark", "version": "1"}}
    ask({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello})

    def call(tool: str, **arguments: object) -> None:
        params = {"name": f"contextgraph_{tool}", "arguments": arguments}
        reply = ask({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
        assert not reply["result"].get("isError"), reply

    return {
        "recall": lambda query: call("recall", query=query),
        "pack": lambda query: call("compile_context", query=query, token_budget=BUDGET),
        "resume": lambda session: call("resume", session_id=session),
        "store": lambda text: call("store", content=text),
    }


def run(*command: str, text: str = "") -> str:
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout


def over_command_line(program: str) -> Calls:
    return {
        "recall": lambda query: run(program, "recall", query),
        "pack": lambda query: run(program, "pack", query, "--budget", str(BUDGET)),
        "resume": lambda session: run(program, "resume", "--session", session),
        "store": lambda text: run(program, "store", "--", text),
        "import": lambda folder: run(program, "import", folder, "--scope", Path(folder).name),
    }


def over_hooks(program: str) -> Calls:
    def send(event: str, **fields: str) -> str:
        return run(program, "hook", text=json.dumps({"hook_event_name": event, "session_id": "one", **fields}))

    return {
        "recall": lambda query: send("UserPromptSubmit", prompt=query),
        "resume": lambda _: send("SessionStart", source="compact"),
        "store": lambda text: send("Stop", last_assistant_message=text),
    }


def copy_of(files: list[Path], name: str) -> str:
    Path(name).mkdir()
    for number, path in enumerate(files):
        shutil.copy(path, f"{name}/{number}.md")
    return name


def milliseconds(call: Callable[[str], object], argument: str) -> float:
    start = time.perf_counter()
    call(argument)
    return 1000 * (time.perf_counter() - start)


def measure(program: str, files: list[Path], size: Size) -> None:
    run(program, "import", copy_of(files[: size.files], "known"))
    client = ContextGraph.local()
    me = client.me()["agent_id"]
    key = json.loads(Path("data/owner.json").read_text())["api_key"]

    def wait_for_vectors() -> None:
        while client.health()["indexing"] or client.health()["embedding"]["state"] != "ready":
            time.sleep(0.05)

    paragraphs = [
        it for path in files[: size.files] for it in path.read_text().split("\n\n") if it[:1].isalpha() and len(it) > 80
    ]
    session = client.create_session(me)["session_id"]
    for number in range(size.events):
        client.record_session_event(
            me, session, ["user_prompt", "decision", "todo", "note"][number % 4], random.choice(paragraphs)
        )
    interfaces = {
        "HTTP": over_http(client.base_url, key),
        "Python": over_python(client, me),
        "TypeScript": over_typescript(),
        "MCP": over_mcp(program),
        "Command line": over_command_line(program),
        "Hooks": over_hooks(program),
    }
    arguments: dict[str, Callable[[], str]] = {
        "recall": lambda: " ".join(random.choice(paragraphs).split()[:10]),
        "pack": lambda: " ".join(random.choice(paragraphs).split()[:10]),
        "resume": lambda: session,
        "store": lambda: "\n\n".join(random.choices(paragraphs, k=200))[: size.stored_chars],
        "import": lambda: copy_of(files[-size.imported_files :], f"new-{random.getrandbits(32)}"),
    }
    print(
        f"\n{size}: {client.get_org(me)['holdings']['memories']} memories\n\n| Median in ms | {' | '.join(interfaces)} |"
    )
    for operation, samples in SAMPLES.items():
        times: dict[str, list[float]] = {name: [] for name, calls in interfaces.items() if operation in calls}
        for _ in range(samples):
            for name, taken in times.items():
                wait_for_vectors()
                taken.append(milliseconds(interfaces[name][operation], arguments[operation]()))
        medians = [f"{statistics.median(times[name]):.1f}" if name in times else "" for name in interfaces]
        print(f"| {operation} | {' | '.join(medians)} |", flush=True)


def main() -> None:
    program = str(Path(sys.argv[1]).resolve())
    files = sorted(Path(sys.argv[2]).resolve().rglob("*.md"))
    random.seed(1)
    random.shuffle(files)
    os.environ.setdefault("CG_MODEL_CACHE_DIR", str(Path.home() / ".cache/contextgraph/models"))
    os.environ.update(CG_PORT="0", CG_MCP_TOOLS="all", PATH=f"{Path(program).parent}:{os.environ['PATH']}")
    for size in [Size("Small", 10, 20, 200, 1), Size("Large", 300, 2000, 10_000, 25)]:
        with tempfile.TemporaryDirectory() as home:
            os.chmod(home, 0o711)  # Under root, Postgres runs as another user.
            os.chdir(home)
            os.environ.update(HOME=home, CG_DATA_DIR=f"{home}/data")
            try:
                measure(program, files, size)
            finally:
                run(program, "stop")


main()
