import asyncio
import json
import os
import uuid
from pathlib import Path

import pytest
from contextgraph_sdk import (
    AsyncContextGraph,
    ContextGraph,
    ContextGraphAnthropicMemoryTool,
    ContextGraphStore,
    MemoryPolicyHelper,
    NotFoundError,
    Payer,
    PermissionDeniedError,
    SharedMemoryHelper,
    SpendingCapError,
    SubscriptionContext,
    SubscriptionPolicyManager,
    ValidationError,
)


def contents(client, agent, **filters):
    return sorted(it["content"] for it in client.memories(agent, include_other_orgs=False, **filters))


@pytest.fixture(params=["for_user", "key", "token"])
def ann(request, cg, alice):
    """Each kind of client that is one user's."""
    if request.param == "for_user":
        return cg.for_user("ann")
    if request.param == "key":
        return ContextGraph.http(cg.base_url, cg.create_key(alice, name="ann", user_id="ann")["api_key"])
    return ContextGraph.http(cg.base_url, cg.create_token(alice, user_id="ann")["access_token"])


def test_ids_that_look_alike_are_different_users(cg, alice):
    ids = ["ann", "Ann", " ann ", "a+b", "a b", "a%20b", "李@example.com\n", "🙂" * 256]
    for number, user in enumerate(ids):
        cg.for_user(user).store(alice, f"Locker {number}")
    for number, user in enumerate(ids):
        assert contents(cg.for_user(user), alice) == [f"Locker {number}"]
    assert sorted(it["user_id"] for it in cg.users(alice)) == sorted(ids)
    assert contents(cg, alice) == []


@pytest.mark.parametrize("user", [None, "", " \n", 7, b"ann", "a" * 257, "a\0", "\ud800"], ids=ascii)
def test_a_bad_id_is_refused_at_once(cg, user):
    with pytest.raises(ValidationError, match="user_id"):
        cg.for_user(user)


def test_a_users_client_cannot_act_for_another(cg, alice):
    ann = cg.for_user("ann").for_user("ann")
    for call in [
        lambda: ann.for_user("ben"),
        lambda: ann.memories(alice, user_id="ben"),
        lambda: ann.store(alice, "Mine", user_id="ben"),
    ]:
        with pytest.raises(PermissionDeniedError):
            call()


def test_closing_a_users_client_leaves_the_connections_open(cg, alice):
    with cg.for_user("ann") as ann:
        ann.store(alice, "I keep bees")
    assert contents(cg, alice, user_id="ann") == ["I keep bees"]


def test_an_id_stays_out_of_urls(registered, alice, relay):
    cg = ContextGraph.http(relay.url, registered["api_key"])
    cg.for_user("zebedee").store(alice, "I keep bees")
    assert contents(cg, alice, user_id="zebedee") == ["I keep bees"]
    assert "I keep bees" in "".join(cg.for_user("zebedee").export_user(alice))
    assert "zebedee" not in "".join(relay.seen)


def test_messages_are_sent_again_after_a_lost_reply(registered, alice, relay):
    ann = ContextGraph.http(relay.url, registered["api_key"]).for_user("ann")
    ann.me(requester_agent_id=alice)
    relay.faults.append("lost")
    ann.store_messages(alice, [{"role": "user", "content": "I keep bees"}])
    assert contents(ann, alice) == ["User: I keep bees"]


def test_an_async_stream_has_only_its_users_claims(registered, alice):
    async def first_claim():
        async with AsyncContextGraph.http(os.environ["SERVICE_URL"], registered["api_key"]) as cg:
            async with cg.for_user("ben") as ben:
                await ben.me()
            async for event in cg.for_user("ann").stream(alice, "claims"):
                if event.type != "READY":
                    return event.data["statement"]
                await ben.store(alice, "Ben sails")
                await cg.for_user("ann").store(alice, "Ann rows")

    assert asyncio.run(asyncio.wait_for(first_claim(), 30)) == "Ann rows"


def test_a_session_is_its_users(cg, alice, tmp_path):
    ann = cg.for_user("ann")
    session = ann.create_session(alice, "Trip")["session_id"]
    ann.record_session_event(alice, session, "decision", "Go by train")
    ann.checkpoint_session(alice, session)
    folder = Path(ann.sync_memory_directory(alice, session, tmp_path)["directory_path"])
    assert any("Go by train" in it.read_text() for it in folder.rglob("*.md"))
    with pytest.raises(NotFoundError):
        cg.for_user("ben").session(alice, session)


def test_the_memory_tool_has_a_tree_for_each_user(cg, alice, ann):
    clients = {"nobody": cg, "ben": cg.for_user("ben"), "ann": ann}
    tools = {name: ContextGraphAnthropicMemoryTool(client, alice) for name, client in clients.items()}
    for name, tool in tools.items():
        assert "notes" not in tool.call({"command": "view", "path": "/memories"})
        tool.call({"command": "create", "path": "/memories/notes", "file_text": f"of {name}"})
    tools["ann"].call({"command": "str_replace", "path": "/memories/notes", "old_str": "ann", "new_str": "Ann"})
    tools.pop("ann").clear_all_memory()
    assert contents(ann, alice, only_users=True) == []
    for name, tool in tools.items():
        assert tool.call({"command": "view", "path": "/memories/notes"}).endswith(f"of {name}")


def test_the_langgraph_store_has_items_for_each_user(cg, alice, ann):
    shared, bens, anns = (ContextGraphStore(it, alice) for it in (cg, cg.for_user("ben"), ann))
    shared.put(("hobbies",), "main", {"text": "bees for all"})
    bens.put(("hobbies",), "main", {"text": "bees for Ben"})
    assert anns.get(("hobbies",), "main") is None
    assert anns.search(("hobbies",), query="bees") == []
    assert anns.list_namespaces() == []
    anns.put(("hobbies",), "main", {"text": "bees for Ann"})
    assert [it.value for it in anns.search(("hobbies",), query="bees")] == [{"text": "bees for Ann"}]
    anns.delete(("hobbies",), "main")
    assert [it.get(("hobbies",), "main").value["text"] for it in (shared, bens)] == ["bees for all", "bees for Ben"]


def test_only_the_users_own_memory_makes_a_repeat(cg, alice, ann):
    def stores(client):
        helper = MemoryPolicyHelper(client)
        return helper.store_if_important(alice, "I never eat meat.", asynchronous=False).decision.should_store

    assert [stores(it) for it in (cg, cg.for_user("ben"), ann, ann)] == [True, True, True, False]


def test_a_prompt_holds_nothing_of_another_user(cg, alice):
    cg.for_user("ann").store(alice, "My locker code is plum.")
    anns, bens = (
        SharedMemoryHelper(cg.for_user(it), 0).build_context(alice, "my locker code") for it in ("ann", "ben")
    )
    assert "plum" in anns
    assert "plum" not in bens


def test_a_tasks_watches_are_each_users_own(cg, alice):
    managers = [SubscriptionPolicyManager(it) for it in (cg, cg.for_user("ben"), cg.for_user("ann"))]
    for manager in managers:
        assert manager.ensure_task_subscriptions(alice, SubscriptionContext("trip", topics=["trains"]))[0].created
    assert [len(it.deactivate_task_subscriptions(alice, "trip")) for it in reversed(managers)] == [1, 1, 1]


def test_a_users_recall_reaches_the_payer(cg, registered, alice):
    cg.set_payout(registered["org_id"], payout_address="0x" + "ab" * 20)
    cg.store(alice, "Quinces ripen in October.", "published", price=0.002, description="When quinces ripen")
    buyer = cg.register_agent("eve", uuid.uuid4().hex)
    ann = ContextGraph.http(cg.base_url, buyer["api_key"], payer=Payer(pytest.fail, max_total=0.001)).for_user("ann")
    with pytest.raises(SpendingCapError):
        ann.recall(buyer["agent_id"], "When quinces ripen", include_other_orgs=True)


def test_a_user_is_exported_and_erased(cg, alice):
    ann = cg.for_user("ann")
    ann.store_messages(alice, [{"role": "user", "content": "I live in Oslo."}])
    assert "Oslo" in ann.user_profile(alice)["text"]
    assert "Oslo" in json.dumps([json.loads(it) for it in ann.export_user(alice)])
    assert ann.erase_user(alice)["memories"] == 1
    assert contents(ann, alice) == []
