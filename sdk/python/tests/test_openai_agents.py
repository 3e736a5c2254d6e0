import asyncio
import json
import os
import subprocess
import sys
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from agents import (
    Agent,
    GuardrailFunctionOutput,
    OpenAIChatCompletionsModel,
    OutputGuardrailTripwireTriggered,
    RunConfig,
    Runner,
    SQLiteSession,
    function_tool,
    output_guardrail,
    set_tracing_disabled,
)
from agents.run_config import ModelInputData
from contextgraph_sdk import (
    AsyncContextGraph,
    ContextGraph,
    ContextGraphRunner,
    ServerError,
    TurnNotStoredError,
    ValidationError,
)
from openai import AsyncOpenAI

set_tracing_disabled(True)


class StubModel(BaseHTTPRequestHandler):
    """Speaks OpenAI's chat API. It calls a tool once if it has one, and says whether its prompt names Oslo."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.prompts.append(prompt := json.dumps(request["messages"]))
        message = {"role": "assistant", "content": "Up north." if "Oslo" in prompt else "No idea."}
        if request.get("tools") and request["messages"][-1]["role"] != "tool":
            function = {"name": request["tools"][0]["function"]["name"], "arguments": "{}"}
            call = {"index": 0, "id": uuid.uuid4().hex, "type": "function", "function": function}
            message = {"role": "assistant", "tool_calls": [call]}
        is_streamed = request.get("stream")
        choice = {"index": 0, "finish_reason": "stop", "delta" if is_streamed else "message": message}
        reply = json.dumps({"id": uuid.uuid4().hex, "created": 0, "model": "stub", "choices": [choice]})
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if is_streamed else "application/json")
        self.end_headers()
        self.wfile.write((f"data: {reply}\n\ndata: [DONE]\n\n" if is_streamed else reply).encode())


@pytest.fixture
def model(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    server = ThreadingHTTPServer(("127.0.0.1", 0), StubModel)
    server.prompts, server.url = [], f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield server
    server.shutdown()


@pytest.fixture
def agent(model):
    return Agent(name="Stub", model=OpenAIChatCompletionsModel("stub", AsyncOpenAI(base_url=model.url, api_key="x")))


@pytest.fixture
def ann(registered, alice, relay):
    """A user's client that goes through the relay and does not retry."""
    client = ContextGraph.http(relay.url, retries=0)
    client.add_key(alice, registered["api_key"])
    return client.for_user("ann")


@pytest.fixture
def runner(ann, alice):
    return ContextGraphRunner(ann, alice)


@pytest.fixture
def stored(cg, alice):
    return lambda: [it["content"] for it in cg.for_user("ann").memories(alice, limit=None, only_users=True)][::-1]


@function_tool
def weather() -> str:
    return "Snow"


@function_tool(needs_approval=True)
def book() -> str:
    return "Booked"


@output_guardrail
def refuse(*_):
    return GuardrailFunctionOutput(None, tripwire_triggered=True)


async def streamed(runner, agent, said):
    async with runner.run_streamed(agent, said) as result:
        async for _ in result.stream_events():
            pass
    return result


WAYS = {
    "run": lambda runner, agent, said: asyncio.run(runner.run(agent, said)),
    "run_sync": lambda runner, agent, said: runner.run_sync(agent, said),
    "run_streamed": lambda runner, agent, said: asyncio.run(streamed(runner, agent, said)),
}
each_way = pytest.mark.parametrize("run", WAYS.values(), ids=WAYS)


@each_way
@pytest.mark.parametrize("kind", [ContextGraph, AsyncContextGraph])
def test_a_fact_reaches_the_next_conversation_of_its_user_only(registered, alice, agent, kind, run):
    cg = kind.http(os.environ["SERVICE_URL"], registered["api_key"])

    def say(user, text):
        runner = ContextGraphRunner(cg.for_user(user), alice, conversation_id=uuid.uuid4().hex)
        return run(runner, agent, text).final_output

    say("ann", "I live in Oslo.")
    assert say("ann", "Where do I live?") == "Up north."
    assert say("ben", "Where do I live?") == "No idea."


@each_way
def test_a_turn_with_a_tool_has_one_pack(runner, ann, alice, agent, model, relay, stored, run):
    ann.store(alice, "I live in Oslo.")
    run(runner, agent.clone(tools=[weather]), "Is it cold where I live?")
    assert [it.count("Recalled from memory") for it in model.prompts] == [1, 1]
    assert relay.seen.count("/v1/context/compile") == 1
    assert stored() == ["I live in Oslo.", "User: Is it cold where I live?", "Assistant: Up north."]


def test_the_pack_stays_out_of_the_history(runner, ann, alice, agent, stored):
    ann.store(alice, "I live in Oslo.")
    session = SQLiteSession("chat")
    for said in ["Where do I live?", "Are you sure?"]:
        result = runner.run_sync(agent, said, session=session)
    assert "Oslo" not in json.dumps([result.to_input_list(), asyncio.run(session.get_items())])
    assert [it for it in stored() if it.startswith("User")] == ["User: Where do I live?", "User: Are you sure?"]


def test_the_callers_own_filter_still_runs(runner, ann, alice, agent, model):
    ann.store(alice, "I live in Oslo.")
    config = RunConfig(call_model_input_filter=lambda call: ModelInputData(call.model_data.input, "Rhyme."))
    assert runner.run_sync(agent, "Where do I live?", run_config=config).final_output == "Up north."
    assert "Rhyme." in model.prompts[0]
    assert Runner.run_sync(agent, "Where do I live?", run_config=config).final_output == "No idea."


def test_a_run_that_waits_for_approval_is_stored_once(runner, agent, stored):
    agent = agent.clone(tools=[book])
    paused = runner.run_sync(agent, "Book a train.")
    state = paused.to_state()
    state.approve(paused.interruptions[0])
    runner.run_sync(agent, state)
    assert stored() == ["User: Book a train.", "Assistant: No idea."]


@each_way
def test_a_turn_that_trips_a_guardrail_is_not_stored(runner, agent, stored, run):
    with pytest.raises(OutputGuardrailTripwireTriggered):
        run(runner, agent.clone(output_guardrails=[refuse]), "Hello")
    assert stored() == []


def test_a_stream_that_is_not_read_is_still_stored(runner, agent, stored):
    async def ignore():
        async with runner.run_streamed(agent, "Hello"):
            pass

    asyncio.run(ignore())
    assert stored() == ["User: Hello", "Assistant: No idea."]


def test_a_cancelled_stream_is_not_stored(runner, agent, stored):
    async def cancel():
        async with runner.run_streamed(agent, "Hello") as result:
            result.cancel()

    asyncio.run(asyncio.wait_for(cancel(), 30))
    assert stored() == []


def test_a_conversation_that_the_provider_keeps_gets_the_pack_once(runner, ann, alice, agent, model, stored):
    ann.store(alice, "I live in Oslo.")
    runner.run_sync(agent.clone(tools=[weather]), "Is it cold where I live?", previous_response_id="earlier")
    assert [it.count("Recalled from memory") for it in model.prompts] == [1, 0]
    assert "User: Is it cold where I live?" in stored()


def test_long_input_stays_within_the_limits(runner, agent, stored):
    history = [{"role": role, "content": "Earlier"} for _ in range(600) for role in ("user", "assistant")]
    unanswered = [{"role": "user", "content": f"Line {number}"} for number in range(1000)]
    runner.run_sync(agent, [*history, *unanswered, {"role": "user", "content": "🙂 why\0" * 3000}])
    assert len(stored()) == 1002


def test_an_image_alone_gets_the_profile(runner, ann, alice, agent, stored):
    ann.store_messages(alice, [{"role": "user", "content": "I live in Oslo."}])
    image = {"type": "input_image", "image_url": "data:image/png;base64,AAAA", "detail": "auto"}
    assert runner.run_sync(agent, [{"role": "user", "content": [image]}]).final_output == "Up north."
    assert stored() == ["User: I live in Oslo.", "Assistant: Up north."]


@each_way
def test_a_failed_pack_stops_the_run_before_the_model(runner, agent, model, relay, run):
    relay.faults.append(503)
    with pytest.raises(ServerError):
        run(runner, agent, "Hello")
    assert model.prompts == []


@each_way
def test_a_failed_store_hands_over_the_answer_and_the_turn(runner, ann, alice, agent, relay, stored, run):
    relay.faults.extend([None, 503])
    with pytest.raises(TurnNotStoredError) as failure:
        run(runner, agent, "Hello")
    assert failure.value.result.final_output == "No idea."
    ann.store_messages(alice, failure.value.messages)
    assert stored() == ["User: Hello", "Assistant: No idea."]


def test_with_on_error_the_run_goes_on(ann, alice, agent, relay):
    errors = []
    relay.faults.extend([503, 503])
    runner = ContextGraphRunner(ann, alice, on_error=errors.append)
    assert runner.run_sync(agent.clone(tools=[weather]), "Hello").final_output == "No idea."
    assert [type(it) for it in errors] == [ServerError, TurnNotStoredError]


def test_a_client_for_no_user_is_refused(cg, alice):
    with pytest.raises(ValidationError, match="for_user"):
        ContextGraphRunner(cg, alice)


def test_the_assistant_example_remembers_each_user(model):
    ann, ben = uuid.uuid4().hex, uuid.uuid4().hex

    def chat(user, lines):
        command = [sys.executable, Path(__file__).parents[3] / "examples/assistant.py", user]
        env = os.environ | {"OPENAI_BASE_URL": model.url, "OPENAI_API_KEY": "x", "MODEL": "stub"}
        return subprocess.run(command, input=lines, env=env, stdout=subprocess.PIPE, text=True, check=True).stdout

    assert chat(ann, "Hello\n\nI live in Oslo.\n") == "assistant: No idea.\nassistant: Up north.\n"
    assert chat(ann, "Where do I live?\n") == "assistant: Up north.\n"
    assert chat(ben, "Where do I live?\n") == "assistant: No idea.\n"
