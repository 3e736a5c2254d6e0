"""Runs Schemathesis over the OpenAPI document of the binary that the first argument names.

Further arguments go to `schemathesis run`. Generated input rarely names a real item or passes every check, so most
requests are mixed with one that succeeds. The service gets no address but those of this script's own servers.
"""

import base64
import collections
import contextlib
import functools
import itertools
import json
import os
import pathlib
import random
import secrets
import socket
import subprocess
import sys
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import requests
import schemathesis
import schemathesis.cli

ADMIN_KEY = secrets.token_hex(32)
ADDRESS, CONTRACT = "0x" + "aa" * 20, "0x" + "bb" * 20
PASSWORD = "a long enough password"
WORKFLOW = pathlib.Path(__file__).parents[2] / "examples/release"
CHECKS = "not_a_server_error,response_schema_conformance,content_type_conformance,status_code_conformance"
# It has no end.
LEFT_OUT = "open_stream"
# They need Meilisearch, a dead letter, or a signature by a peer or a wallet.
NEVER_SUCCEED = {"reindex", "replay_job", "answer_pull", "answer_purchase", "prove_identity"}
# They use up what they name, so each request gets its own.
CONSUMING = {
    "remove_peer", "erase_org", "erase_own_org", "delete_agent", "erase_agent", "suspend_agent", "reactivate_agent",
    "unfollow", "withdraw_invitation", "revoke_key", "rotate_key", "remove_link", "delete_memory", "edit_memory",
    "delete_session", "end_session", "erase_events", "withdraw_session", "delete_workflow", "cancel_checkout",
    "join_org", "sign_out", "record_outcome",
}  # fmt: skip
# Their sessions need a workflow.
OF_A_RUN = {
    "get_run", "resume_session", "set_authorities", "set_bindings", "set_facts", "record_outcome", "resolve_route",
}  # fmt: skip
# What `{id}` names, by the part of the path before it.
KINDS = {
    "peers": "peer", "orgs": "org", "agents": "agent", "claims": "claim", "context": "pack", "follow": "subscription",
    "invitations": "invitation", "items": "memory", "jobs": "job", "keys": "key", "links": "link", "memories": "memory",
    "notifications": "self", "people": "person", "purchases": "purchase", "sessions": "session", "skills": "skill",
    "checkout-sessions": "checkout", "fulfillment": "purchase", "orders": "purchase", "watch": "watch",
    "workflows": "workflow",
}  # fmt: skip
TIMES = ["1000-01-01", "9999-12-31T23:59:59.999999Z", "1969-12-31T23:59:59-23:59", "2016-12-31T23:59:60Z", "2024/2/29"]
# Well-formed values at the ends of their ranges, for strings whose form the document cannot state.
EDGES = {
    **dict.fromkeys(["since", "until", "as_of", "occurred_at", "expires_at"], TIMES),
    "cursor": [f"{at}.{'f' * 32}.{place}" for at in (0, 8 * 10**18) for place in (-(2**31), 2**31 - 1)]
    + ["-1", "0", str(2**63 - 1)],
    "scope": ["shop", "a/b/c/d/e/f/g/h", "%_\\", "é" * 256],
}


class Chain(BaseHTTPRequestHandler):
    """A chain and an x402 facilitator that settle whatever they are shown."""

    def do_GET(self):
        self.answer({"kinds": [{"x402Version": 2, "scheme": "exact", "network": "eip155:1"}]})

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        # This reads as a string for `name()` and `version()`, and as 6 for `decimals()`.
        result = "0x" + "00" * 64 + "4106" if request.get("method") == "eth_call" else "0x1"
        self.answer({"result": result, "isValid": True, "success": True, "transaction": "0x" + secrets.token_hex(32)})

    def answer(self, body):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


class Service:
    def __init__(self, stack, binary, **settings):
        self.home = pathlib.Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self.home.chmod(0o711)  # Under root, Postgres runs as another user.
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.url, self.http = f"http://127.0.0.1:{port}", requests.Session()
        self.http.trust_env = False
        settings |= {
            "data_dir": self.home / "data", "host": "127.0.0.1", "port": port, "public_base_url": self.url,
            "admin_key": ADMIN_KEY, "embedding_model": "none", "rate_limit_per_minute": 10**7,
        }  # fmt: skip
        env = {f"CG_{name.upper()}": str(value) for name, value in settings.items()}
        env |= {"HOME": str(self.home), "PATH": os.environ["PATH"]}
        log = stack.enter_context((self.home / "log").open("w"))
        self.process = stack.enter_context(subprocess.Popen([binary, "serve"], env=env, stdout=log, stderr=log))
        stack.callback(self.process.terminate)

    def await_start(self):
        while not (self.home / "data/service.json").exists():
            assert self.process.poll() is None, (self.home / "log").read_text()
            time.sleep(0.1)

    def faults(self):
        return [line for line in (self.home / "log").read_text().splitlines() if '"ERROR"' in line or "panick" in line]

    def ask(self, key, path, body=None, method="POST", **headers):
        headers["X-Admin-Key" if key == ADMIN_KEY else "X-Agent-Key"] = key
        reply = self.http.request(method, f"{self.url}/v1/{path}", json=body, headers=headers)
        assert reply.ok or reply.status_code == 402, f"{path}: {reply.text}"
        return reply.json() if reply.headers.get("Content-Type") == "application/json" else reply.text


class Stock:
    """Makes items for requests to name. The fuzzer's own key and org are never among them."""

    def __init__(self, service, peer):
        self.service, self.peer_url, self.serial = service, peer.url, itertools.count()
        self.admin = functools.partial(service.ask, ADMIN_KEY)
        self.owner_key = self.owner_of("acme")
        self.ask = functools.partial(service.ask, self.owner_key)
        self.teammate_key = self.make_agent()["api_key"]
        self.seller_key = self.owner_of("seller")
        self.admin("admin/orgs/seller/payments", {"payout_address": ADDRESS}, "PATCH")
        self.ask("policy", {"publish": {"level": "full"}}, "PUT")
        self.ask("watch", {"query": "port"})
        self.ask("follow", {"target_type": "topic", "target_id": "port"})
        self.fingerprint = self.admin("admin/federation/probe", {"url": peer.url})["fingerprint"]
        self.files = {str(it.relative_to(WORKFLOW)): it.read_text() for it in WORKFLOW.rglob("*") if it.is_file()}
        self.operation, self.made = None, {}
        for kind in ["memory", "offer", "purchase", "session", "skill", "job", "workflow", "invitation", "peer"]:
            self[kind]

    def turn_to(self, operation):
        if operation != self.operation or operation in CONSUMING:
            self.operation, self.made = operation, {}

    def __getitem__(self, kind):
        if kind not in self.made:
            self.made[kind] = getattr(self, f"make_{kind}")()
        return self.made[kind]

    def id(self, kind):
        field = {"self": "agent_id", "person": "agent_id", "watch": "query_id", "checkout": "id", "offer": "memory_id"}
        return self[kind][field.get(kind, f"{kind}_id")]

    def name(self):
        return f"name{next(self.serial)}"

    def join(self, org, role):
        invited = self.admin(f"admin/orgs/{org}/invitations", {"email": f"{self.name()}@example.com", "role": role})
        return self.service.ask("", "auth/join", {"invitation": invited["invitation"], "password": PASSWORD})

    def owner_of(self, org):
        self.admin("admin/orgs", {"org_id": org})
        key = {"name": "fuzzer", "scopes": ["read", "write", "publish", "review", "manage"], "makes_keys": True}
        return self.service.ask(self.join(org, "owner")["access_token"], "keys", key)["api_key"]

    def make_self(self):
        return self.ask("agents/me", method="GET")

    def make_org(self):
        return {"org_id": (org := self.name()), "key": self.owner_of(org)}

    def make_person(self):
        token = self.join("acme", "member")["access_token"]
        return self.service.ask(token, "agents/me", method="GET") | {"token": token}

    def make_agent(self):
        return self.admin("agents/register", {"name": self.name(), "org_id": "acme"})

    def make_peer(self):
        self.drop_peers()
        return self.admin("admin/federation/peers", {"url": self.peer_url, "fingerprint": self.fingerprint})

    def drop_peers(self):
        for peer in self.admin("admin/federation", method="GET")["peers"]:
            self.admin(f"admin/federation/peers/{peer['peer_id']}", method="DELETE")

    def store(self, key, **fields):
        content = f"Norland Freight pays Varga Labs, and the port of {self.name()} is 8080."
        stored = self.service.ask(key, "memory/store", {"content": content, "visibility": "org"} | fields)
        return stored["claims"][0]

    def make_memory(self):
        return self.store(self.owner_key, occurred_at="2024-03-11", metadata={"a": "b"}, expires_in_days=9)

    make_claim = make_successor = make_memory

    def make_hearsay(self):
        return self.store(self.teammate_key)

    def make_conflict(self):
        subject = self.name()
        keys = {8080: self.teammate_key, 9090: self.make_agent()["api_key"]}
        return [self.store(key, content=f"The port of {subject} is {port}.") for port, key in keys.items()]

    def make_offer(self):
        return self.store(self.seller_key, visibility="published", price=0.002, description="Chip lead times")

    def payment(self):
        self.made.pop("offer", None)
        (due,) = self.ask(f"memories/{self.id('offer')}/purchase")["x402"]["accepts"]
        authorization = {
            "from": ADDRESS, "to": ADDRESS, "value": due["amount"], "nonce": "0x" + secrets.token_hex(32),
            "validAfter": "0", "validBefore": str(int(time.time()) + 600),
        }  # fmt: skip
        payment = {"x402Version": 2, "accepted": due, "payload": {"signature": "0x", "authorization": authorization}}
        return base64.b64encode(json.dumps(payment).encode()).decode()

    def make_purchase(self):
        paying = {"PAYMENT-SIGNATURE": self.payment()}
        self.ask(f"memories/{self.made.pop('offer')['memory_id']}/purchase", **paying)
        return self.ask("purchases", method="GET")[0]

    def cart(self):
        return {"line_items": [{"item": {"id": self.id("offer")}, "quantity": 1}]}

    def make_checkout(self):
        return self.ask("ucp/checkout-sessions", self.cart())

    def make_pack(self):
        return self.ask("context/compile", {"query": "port", "include_explanations": True})

    def make_subscription(self):
        return self.ask("follow", {"target_type": "topic", "target_id": self.name()})

    def make_invitation(self):
        return self.ask("invitations", {"email": f"{self.name()}@example.com"})

    def make_job(self):
        return self.ask("memory/store-async", {"content": f"Queued {self.name()}."})

    def make_key(self):
        return self.ask("keys", {"name": self.name()})

    def make_link(self):
        return self.ask("links", {"from": self.id("memory"), "relation": "related_to", "to": self.id("claim")})

    def make_skill(self):
        skill = {"name": self.name(), "description": "Opens the port."}
        return {"skill_id": self.store(self.owner_key, skill=skill)["memory_id"]}

    def make_watch(self):
        return self.ask("watch", {"query": self.name()})

    def provider(self):
        return self.files | {"provider.yaml": self.files["provider.yaml"].replace("id: ", f"id: {self.name()}", 1)}

    def make_workflow(self):
        return self.ask("workflows", {"files": self.provider(), "approvers": [self.id("self")]})

    def make_session(self):
        session = self.ask("sessions", {"title": "Move the port"})
        path = f"sessions/{session['session_id']}"
        self.ask(f"{path}/events", {"event_type": "decision", "content": "Keep the port.", "data": {"n": 1.5}})
        self.ask(f"{path}/events", {"event_type": "command", "content": "make test", "status": "failed"})
        if self.operation in OF_A_RUN:
            session |= self.ask(f"{path}/workflow", {"workflow_id": self.id("workflow")})
        self.ask(f"{path}/checkpoint")
        if self.operation in ["publish_session", "withdraw_session"]:
            self.ask(f"{path}/end")
            self.ask(f"{path}/publish")
        return session


NOTE = {"content": "Dana owns billing."}
QUESTION = {"query": "port lead times"}
EVENT = {"event_type": "note", "content": "Noted."}
# For each operation that needs one, a body that succeeds.
BODIES = {
    "add_peer": lambda it: it.drop_peers() or {"fingerprint": it.fingerprint},
    "create_org": lambda it: {"org_id": it.name()},
    "register_agent": lambda it: {"name": it.name(), "org_id": "acme"},
    "join_org": lambda it: {"invitation": it["invitation"]["invitation"], "password": PASSWORD},
    "change_password": lambda it: {"password": PASSWORD, "new_password": PASSWORD},
    "review_claim": lambda it: {"claim_id": it["hearsay"]["claim_id"], "decision": "attested"},
    "settle_conflict": lambda it: {"claim_id": it["conflict"][0]["claim_id"]},
    "supersede_claim": lambda it: {"by": it["successor"]["claim_id"]},
    "change_memories": lambda it: {"memory_ids": [it.id("memory")], "access": {"visibility": "org"}},
    "give_feedback": lambda it: {"item_id": it.id("memory"), "score": 1},
    "report_usage": lambda it: {"request_id": it.name(), "used_ids": [it.id("memory")]},
    "add_link": lambda it: {"from": it.id("memory"), "relation": "related_to", "to": it.id("claim")},
    "expand": lambda it: {"ids": [it.id("memory"), it.id("claim")]},
    "erase_own_org": lambda it: {"org_id": it.id("org")},
    "create_key": lambda it: {"name": it.name()},
    "start_run": lambda it: {"workflow_id": it.id("workflow"), "replace": True},
    "push_workflow": lambda it: {"files": it.provider()},
    "record_outcome": lambda it: {
        "key": "release/test",
        "outcome": "failed",
        "revision": it["session"]["evaluation"]["revision"],
    },
    "set_bindings": lambda it: {"bindings": [{"path": "review", "claim_id": it.id("claim")}]},
    "look_up_catalog": lambda it: {"ids": [it.id("offer")]},
    "check_out_item": lambda it: {"item_id": it["offer"]["claim_id"]},
    **dict.fromkeys(["create_checkout", "update_checkout"], Stock.cart),
    **dict.fromkeys(["invite", "invite_to_org"], lambda it: {"email": f"{it.name()}@example.com"}),
    **{it: {"payout_address": ADDRESS} for it in ["set_payout", "set_own_payout"]},
    **{it: {"opted_in": True} for it in ["opt_org", "opt_own_org"]},
    **dict.fromkeys(["store", "store_async", "edit_memory"], NOTE),
    **dict.fromkeys(["recall", "explain_recall", "compile_context", "search_catalog", "create_watch"], QUESTION),
    **{it: {"visibility": "org"} for it in ["update_memory_access", "update_claim_access"]},
    "store_batch": {"memories": [NOTE]},
    "run_agent": {"threadId": "t", "runId": "r", "messages": [{"role": "user", "content": "port"}]},
    "follow": {"target_type": "topic", "target_id": "billing"},
    "identity_challenge": {"token_id": 1},
    "import_records": {"records": [NOTE]},
    "store_messages": {"messages": [{"role": "user", "content": "I am allergic to peanuts."}]},
    "erase_user": {"user_id": "ana"},
    "assign_users": {"from_metadata": True, "dry_run": True},
    "forget_memories": {"scope": "shop"},
    "update_memory_curation": {"curation_status": "hidden"},
    "relate": {"entity_a": "Norland Freight", "entity_b": "Varga Labs"},
    "set_role": {"role": "viewer"},
    "capture": {"tool_session": "a", "session": {}, "events": [EVENT]},
    "erase_events": {"sequences": [1]},
    "record_event": EVENT,
    "set_authorities": {"authorities": ["release"]},
    "set_facts": {"facts": {"a": 1}},
    "update_skill": {"status": "deprecated"},
    "report_outcome": {"success": True},
    "evaluate_workflow": {"graph": "release"},
}
QUERIES = {"prove": {"sequence": 1}, "list_offers": {"query": "lead times"}, "get_brief": {"scope": "shop"}}
QUERIES |= {it: {"user_id": "ana"} for it in ["get_user_profile", "export_user"]}


def mixed(dice, good, generated):
    """One that succeeds, with a few of the generated fields."""
    fields = dice.sample(sorted(generated), dice.randint(0, min(len(generated), 3)))
    return good | {
        name: dice.choice(EDGES[name]) if name in EDGES and dice.random() < 0.7 else generated[name] for name in fields
    }


def aim(stock, case, operation, dice):
    parts = case.path.split("/")
    for before, part in itertools.pairwise(parts):
        if part in ["{id}", "{org}"]:
            kind = "self" if parts[-1] in ["defaults", "profile"] else KINDS[before]
            case.path_parameters[part.strip("{}")] = stock.id("offer" if operation == "buy_memory" else kind)
    if "{path}" in parts and dice.random() < 0.5:
        case.path_parameters["path"] = "provider.yaml"
    case.query = mixed(dice, QUERIES.get(operation, {}), case.query or {})
    if isinstance(case.body, dict):
        good = BODIES.get(operation, {})
        case.body = mixed(dice, good(stock) if callable(good) else good, case.body)
    if operation == "erase_agent":
        stock.ask(f"agents/{stock.id('agent')}", method="DELETE")
    if operation == "issue_key":
        for key in stock.ask(f"keys?agent_id={stock.id('agent')}", method="GET"):
            stock.ask(f"keys/{key['key_id']}", method="DELETE")
    if operation == "buy_memory" and dice.random() < 0.5:
        case.headers["PAYMENT-SIGNATURE"] = stock.payment()
        case.path_parameters["id"] = stock.made.pop("offer")["memory_id"]
    if operation == "import_org":
        case.query |= {"merge": "true"}
        case.body = stock.service.ask(stock["org"]["key"], "export", method="GET")


def without_addresses(value):
    if isinstance(value, dict):
        return {name: without_addresses(it) for name, it in value.items() if name not in ["webhook_url", "target"]}
    return [without_addresses(it) for it in value] if isinstance(value, list) else value


def confine(stock, case, operation):
    """Whatever was generated, the request has a working key, spares that key, and names no foreign address."""
    case.body = without_addresses(case.body)
    if operation in ["add_peer", "probe_peer"]:
        case.body = (case.body if isinstance(case.body, dict) else {}) | {"url": stock.peer_url}
    if operation == "set_policy" and not isinstance(case.body, dict) and "target" in repr(case.body):
        case.body = {}
    # Schemathesis reuses ids from earlier replies, and those of the fuzzer's own key and agent are among them.
    kind = {"/v1/keys/{id}": "key", "/v1/agents/{id}": "agent"}.get(case.path)
    if kind and case.method == "DELETE" and str(case.path_parameters["id"]).startswith(("key_", "agt_")):
        case.path_parameters["id"] = stock.id(kind)
    key = stock.owner_key
    if operation in ["erase_own_org", "set_policy", "update_org"]:
        key = stock["org"]["key"]
    elif operation in ["sign_out", "change_password"]:
        key = stock["person"]["token"]
    is_operators = case.path.startswith(("/v1/admin/", "/metrics"))
    return {"X-Admin-Key": ADMIN_KEY} if is_operators else {"X-Agent-Key": key}


def main(binary, *options):
    chain = ThreadingHTTPServer(("127.0.0.1", 0), Chain)
    threading.Thread(target=chain.serve_forever, daemon=True).start()
    chain_url = f"http://127.0.0.1:{chain.server_port}"
    payments = {"chain_rpc_url": chain_url, "x402_facilitator_url": chain_url, "x402_asset": CONTRACT}
    statuses = collections.defaultdict(collections.Counter)
    with contextlib.ExitStack() as stack:
        service, peer = Service(stack, binary, identity_registry=CONTRACT, **payments), Service(stack, binary)
        service.await_start()
        peer.await_start()
        stock, dice = Stock(service, peer), random.Random(1)

        @schemathesis.serializer("application/jsonl")
        def lines(_context, value):
            return value if isinstance(value, bytes) else str(value).encode(errors="replace")

        @schemathesis.hook
        def before_call(_context, case, kwargs):
            operation = case.operation.definition.raw["operationId"]
            stock.turn_to(operation)
            # If chance has let none of the first requests through, the known good fields go alone.
            is_overdue = statuses[operation].total() >= 8 and min(statuses[operation]) >= 300
            if is_overdue and operation not in NEVER_SUCCEED and operation in BODIES:
                case.body = {}
                case.headers.pop("Idempotency-Key", None)
            if dice.random() < 0.7 or is_overdue:
                aim(stock, case, operation, dice)
            case.headers.update(confine(stock, case, operation))

        @schemathesis.hook
        def after_call(_context, case, response):
            statuses[case.operation.definition.raw["operationId"]][response.status_code] += 1

        arguments = [
            "run", f"{service.url}/openapi.json", "--checks", CHECKS, "--exclude-operation-id", LEFT_OUT,
            "--phases", "fuzzing", "--max-examples", "15", "--seed", "1", "--workers", "1", "--no-shrink",
            "--generation-database", "none", "--generation-with-security-parameters", "false",
            "--suppress-health-check", "all", "--warnings", "off", "--max-redirects", "0", "--request-timeout", "60",
        ]  # fmt: skip
        failed = False
        with contextlib.chdir(service.home):
            try:
                schemathesis.cli.schemathesis([*arguments, *options])
            except SystemExit as end:
                failed = bool(end.code)
        faults = service.faults()
    for operation, counts in statuses.items():
        if min(counts) >= 300 and operation not in NEVER_SUCCEED:
            faults.append(f"{operation} never succeeded, so it may need an entry in BODIES or KINDS: {dict(counts)}")
    total = sum(statuses.values(), collections.Counter())
    print(f"{total.total()} requests to {len(statuses)} operations, by status: {dict(sorted(total.items()))}")
    print(*faults, sep="\n")
    return failed or bool(faults)


if __name__ == "__main__":
    sys.exit(main(os.path.abspath(sys.argv[1]), *sys.argv[2:]))
