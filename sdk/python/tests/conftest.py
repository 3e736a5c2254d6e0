"""`cargo test` starts a service and a chain, and runs these tests against them."""

import os
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest
from contextgraph_sdk import ContextGraph


@pytest.fixture
def cg():
    with ContextGraph.http(os.environ["SERVICE_URL"], admin_key=os.environ["ADMIN_KEY"]) as client:
        yield client


@pytest.fixture
def registered(cg):
    return cg.register_agent("alice", uuid.uuid4().hex)


@pytest.fixture
def alice(registered):
    return registered["agent_id"]


@pytest.fixture
def bob(cg, registered):
    return cg.register_agent("bob", registered["org_id"])["agent_id"]


class Relay(BaseHTTPRequestHandler):
    """Passes requests on. Each of `server.faults` in turn loses a reply, or is a status that takes its place."""

    def relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append(self.path)
        fault = self.server.faults.pop(0) if self.server.faults else None
        if isinstance(fault, int):
            return self.send_error(fault)
        url = os.environ["SERVICE_URL"] + self.path
        with httpx.stream(self.command, url, content=body, headers=dict(self.headers), trust_env=False) as reply:
            if fault == "lost":
                return None
            self.send_response(reply.status_code)
            self.send_header("Content-Type", reply.headers["Content-Type"])
            self.end_headers()
            for chunk in reply.iter_raw():
                self.wfile.write(chunk)
                if fault == "cut" and b"CLAIM_CREATED" in chunk or b"last word" in chunk:
                    return None
        return None

    do_GET = do_POST = relay


@pytest.fixture
def relay():
    server = ThreadingHTTPServer(("127.0.0.1", 0), Relay)
    server.faults, server.seen, server.url = [], [], f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield server
    server.shutdown()
