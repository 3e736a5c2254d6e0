"""A chat that remembers each user from one run to the next: `python assistant.py bob`.

Needs the Python SDK with its extra `openai-agents`, and OPENAI_API_KEY. For another server that speaks OpenAI's chat
API, also set OPENAI_BASE_URL and MODEL.
"""

import os
import sys
import uuid

from agents import Agent, OpenAIChatCompletionsModel, SQLiteSession, set_tracing_disabled
from contextgraph_sdk import ContextGraph, ContextGraphRunner
from openai import AsyncOpenAI

if len(sys.argv) != 2:
    sys.exit("usage: python assistant.py USER")

# Traces would carry the user's memories to OpenAI, whoever serves the model.
set_tracing_disabled(True)
model = OpenAIChatCompletionsModel(os.environ.get("MODEL", "gpt-4.1-mini"), AsyncOpenAI())
agent = Agent(name="Assistant", instructions="Be brief. Use what you recall about the user.", model=model)

cg = ContextGraph.local()
conversation = uuid.uuid4().hex
runner = ContextGraphRunner(cg.for_user(sys.argv[1]), cg.me()["agent_id"], conversation_id=conversation)

# The session holds this conversation, and ends with the program.
session = SQLiteSession(conversation)
print("Say something. Ctrl-D ends the chat.", file=sys.stderr)
for line in filter(None, map(str.strip, sys.stdin)):
    print("assistant:", runner.run_sync(agent, line, session=session).final_output, flush=True)
