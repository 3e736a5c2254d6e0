"""A team shares a memory, and another org sees nothing of it. Needs only the Python SDK."""

from contextgraph_sdk import ContextGraph

cg = ContextGraph.local()
alice = cg.register_agent("alice", "acme")["agent_id"]
bob = cg.register_agent("bob", "acme")["agent_id"]
eve = cg.register_agent("eve", "rival")["agent_id"]

cg.store(alice, "Dana Reyes owns the billing service.", visibility="org")

for name, agent in [("bob", bob), ("eve", eve)]:
    hits = cg.recall(agent, "who owns billing?")
    print(f"{name}:", hits[0]["memory_content"] if hits else "nothing")
