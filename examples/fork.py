"""A coding session forks at a checkpoint, and each branch resumes with its own decisions. Needs only the Python SDK."""

from contextgraph_sdk import ContextGraph

cg = ContextGraph.local()
me = cg.me()["agent_id"]

main = cg.create_session(me, "Pick a database")["session_id"]
cg.record_session_event(me, main, "decision", "Keep the REST API")
cg.checkpoint_session(me, main)
fork = cg.fork_session(me, main)["session_id"]

for name, session, choice in [("main", main, "Use Postgres"), ("fork", fork, "Use SQLite")]:
    cg.record_session_event(me, session, "decision", choice)
    print(f"{name}:", sorted(cg.checkpoint_session(me, session)["decisions"]))
