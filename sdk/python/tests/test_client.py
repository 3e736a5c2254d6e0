import asyncio
import json
import os
import socket
import uuid
from datetime import date
from decimal import Decimal

import contextgraph_sdk as sdk
import httpx
import pytest
from contextgraph_sdk import AsyncContextGraph, ContextGraph, Payer


def test_the_documented_positional_arguments_reach_their_fields(cg, alice, bob):
    stored = cg.store(alice, "Acme Corp buys from Varga Labs.", "shared", "cc0", {"a": "b"}, ["e"], ["c"], "t", "u", "l", ["s"], {"i": "j"}, [bob], 0, 3)  # fmt: skip
    memory, claim = stored["memory"], stored["claims"][0]["claim_id"]
    fields = "license metadata source_type source_uri source_label section_refs ingest_metadata"
    assert [memory[it] for it in fields.split()] == ["cc0", {"a": "b"}, "t", "u", "l", ["s"], {"i": "j"}]
    assert "e" in memory["evidence"] and "c" in memory["citations"]
    assert cg.recall(bob, "Varga", 1)[0]["claim"] == cg.claim(bob, claim)
    assert cg.explain_recall(bob, "Varga", 1, 5)["total_claims"] == len(cg.relate(bob, "Acme Corp", "Varga Labs", 2))
    assert cg.review_claim(bob, claim, "attested", "seen")["validation_status"] == "attested"
    assert [it["claim_id"] for it in cg.claims(alice, "attested", False, 5)] == [claim]
    pack = cg.compile_context(alice, "Varga", 500, 5, True)["pack_id"]
    assert cg.get_context_pack(pack)["token_budget"] == cg.explain_context_pack(pack)["token_budget"] == 500
    assert cg.update_agent_defaults(alice, "org")["default_visibility"] == "org"
    cg.update_agent_profile(alice, alice, "org", None, "Buys things")
    assert cg.agent(bob, alice)["profile_summary"] == cg.discover(bob, "Buys")["items"][0]["profile_summary"]
    assert cg.agent_trust(bob, alice)["attested_claims"] == len(cg.agent_activity(bob, alice, 1, 0)["items"]) == 1
    followed = cg.follow(bob, "agent", alice)
    assert cg.following(bob) == cg.followers(alice) == [followed] and len(cg.feed(bob, 5, 0)) == 1
    assert cg.unfollow(bob, followed["subscription_id"]) is None
    assert cg.job_status(cg.store_async(alice, "Later.")["job_id"], alice)["job_type"] == "store_memory"
    assert cg.update_memory_access(alice, memory["memory_id"], "private", 0, [])["visibility"] == "private"
    assert cg.update_memory_curation(alice, memory["memory_id"], "archived", "old")["curation_reason"] == "old"
    assert memory["memory_id"] in [it["memory_id"] for it in cg.memories(alice, True)]
    assert (cg.notifications(bob, True), cg.health()["status"], len(cg.agents(bob))) == ([], "ok", 2)


def test_a_session_forks_and_is_written_to_a_directory(cg, alice, tmp_path):
    session = cg.create_session(alice, "Title", "codex", {"workspace": str(tmp_path)})["session_id"]
    cg.record_session_event(alice, session, "decision", "Use Postgres", {}, True, True, 900, "why")
    fork = cg.fork_session(alice, session, None, "Branch")
    assert (cg.session_checkpoints(alice, session)[0]["reason"], fork["title"]) == ("why", "Branch")
    assert cg.context_diff(alice, session, None, None)["added"] == {"decisions": ["Use Postgres"]}
    assert cg.export_session(alice, session, format="ttl").startswith("@prefix")
    assert "doctor.json" in cg.sync_memory_directory(alice, session)["files_written"]
    cg.sync_memory_directory(alice, session, tmp_path, False)
    assert "- Use Postgres" in (tmp_path / ".contextgraph/decisions.md").read_text()
    assert not (tmp_path / ".contextgraph/doctor.json").exists()
    with pytest.raises(sdk.MemoryDirectoryError, match="does not exist"):
        cg.sync_memory_directory(alice, session, tmp_path / "missing")


def test_a_local_client_acts_as_its_agents_and_a_later_one_does_too():
    cg = ContextGraph.local()
    alice, bob = (cg.register_agent(name, "acme")["agent_id"] for name in ("alice", "bob"))
    cg.store(alice, "The vault opens on Fridays.")
    later = ContextGraph.local()
    assert [len(later.recall(it, "vault")) for it in (alice, bob, later.me()["agent_id"])] == [1, 0, 0]
    statuses = [act(bob)["status"] for act in (later.suspend_agent, later.reactivate_agent, cg.delete_agent)]
    assert statuses == ["suspended", "active", "deleted"]
    with pytest.raises(sdk.AuthenticationError, match="no key for agt_other"):
        later.memories("agt_other")
    assert cg.job_status(cg.store_async(alice, "Later.")["job_id"])["agent_id"] == alice
    cg.rotate_key(alice, cg.list_keys(alice)[0]["key_id"], overlap_seconds=0)
    assert [len(it.recall(alice, "vault", since=date(2000, 1, 1))) for it in (cg, ContextGraph.local())] == [1, 1]


def test_each_refusal_has_its_type_code_and_message(cg, registered, alice, bob):
    as_alice = ContextGraph.http(cg.base_url + "/", registered["api_key"] + "\n")
    refused = [
        (lambda: cg.store(alice, "x", "shared"), sdk.ValidationError, "broken_rule", "access_list"),
        (lambda: cg.store(alice, " "), sdk.InvalidRequestError, "blank_text", "content"),
        (lambda: cg.memories(alice, limit=0), sdk.ValidationError, "out_of_range", "limit"),
        (lambda: ContextGraph.http(cg.base_url, "cgk_x").me(), sdk.AuthenticationError, "unauthenticated", "key"),
        (lambda: as_alice.store(bob, "x"), sdk.PermissionDeniedError, "forbidden", "agent"),
        (lambda: as_alice.forget_memories(bob, since="2000-01-01"), sdk.PermissionDeniedError, "forbidden", bob),
        (lambda: next(as_alice.export_org(bob)), sdk.PermissionDeniedError, "forbidden", bob),
        (lambda: cg.store(alice, "x", idempotency_key="café"), sdk.ValidationError, "invalid_parameter", "Idempotency"),
        (lambda: cg.memory(alice, "x?y#"), sdk.NotFoundError, "not_found", "memory"),
        (lambda: cg.delete_session(alice, ".."), sdk.NotFoundError, "not_found", ".."),
        (lambda: cg.store(alice, "x" * 2**20), sdk.ServerError, "body_too_large", "body"),
        (lambda: next(ContextGraph.http(cg.base_url).stream(alice, "feed")), sdk.AuthenticationError, "unauthenticated", ""),
    ]  # fmt: skip
    for call, kind, code, word in refused:
        with pytest.raises(kind) as raised:
            call()
        assert raised.value.code == code and word in str(raised.value)


@pytest.mark.parametrize("listens", [False, True])
def test_a_service_that_is_away_or_silent_is_named(listens):
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        if listens:
            server.listen()
        url = f"http://127.0.0.1:{server.getsockname()[1]}"
        with pytest.raises(sdk.ContextGraphConnectionError, match=url):
            ContextGraph.http(url, timeout=0.3, retries=10**6).health()
        with pytest.raises(sdk.ContextGraphConnectionError, match=url):
            asyncio.run(AsyncContextGraph.http(url, timeout=0.3).health())


def test_only_what_cannot_happen_twice_is_tried_again(cg, registered, alice, relay):
    flaky = ContextGraph.http(relay.url, registered["api_key"])
    flaky.add_key(alice, registered["api_key"])
    relay.faults += ["lost", 503, "lost"]
    assert [flaky.store(alice, "Once.")["memory"]] == cg.memories(alice) and len(relay.seen) == 4
    relay.faults += [429, "lost"]
    with pytest.raises(sdk.ContextGraphConnectionError):
        flaky.create_session(alice)
    assert len(cg.sessions(alice)) == 1
    relay.faults += [502] * 4
    with pytest.raises(sdk.ServerError, match="502"):
        flaky.recall(alice, "once")


def test_lists_go_past_a_page_and_an_export_comes_line_by_line(cg, alice):
    for start in (0, 400, 800):
        cg.store_batch(alice, [{"content": f"Crate\u2028{it}"} for it in range(start, start + 400)])
    assert len({it["content"] for it in cg.iter_memories(alice, include_other_orgs=False)}) == 1200
    assert [len(cg.memories(alice)), len(cg.memories(alice, limit=1100))] == [500, 1100]
    assert len([json.loads(line) for line in cg.export_org(alice)]) > 1200
    assert (cg.suspend_agent(alice)["status"], cg.reactivate_agent(alice)["status"]) == ("suspended", "active")


def test_a_stream_goes_on_after_a_break_with_nothing_missed(cg, registered, alice, relay):
    relay.faults += [None, "cut", 503]
    events, heard = ContextGraph.http(relay.url, registered["api_key"]).stream(alice, "claims"), []
    assert next(events).type == "READY"
    for text in ("First word", "Second word", "The last word"):
        cg.store(alice, text)
        heard.append(next(it for it in events if it.type != "READY").data["statement"])
    assert (heard, len(relay.seen)) == (["First word", "Second word", "The last word"], 4)


def test_the_async_client_does_the_same(cg, registered, alice):
    async def use():
        async with AsyncContextGraph.http(cg.base_url, registered["api_key"]) as client:
            events = client.stream(alice, "claims")
            assert (await anext(events)).type == "READY"
            await asyncio.gather(*(client.store(alice, f"Pier {it} is open") for it in range(5)))
            assert (await anext(events)).type == "CLAIM_CREATED"
            await events.aclose()
            assert len([it async for it in client.iter_memories(alice, include_other_orgs=False)]) == 5
            assert (await client.recall(alice, "pier 3"))[0]["memory_content"] == "Pier 3 is open"
            asked = client.run_agent(alice, "thread", "run", messages=[{"role": "user", "content": "pier"}], forwarded_props={"follow_seconds": 0})  # fmt: skip
            assert [it.type async for it in asked][-1] == "RUN_FINISHED"
            assert len([line async for line in client.export_org(alice)]) > 5
            with pytest.raises(sdk.NotFoundError):
                await client.memory(alice, "nothing")

    asyncio.run(use())


def test_a_payer_signs_nothing_past_its_limits(cg, registered, alice):
    cg.set_payout(registered["org_id"], payout_address="0x" + "ab" * 20)
    cheap, second, dear = (
        cg.store(alice, f"Secret {at}.", "published", price=price, description="Goods")["memory"]["memory_id"]
        for at, price in enumerate([0.002, 0.002, 0.003])
    )
    buyer, signed = cg.register_agent("eve", uuid.uuid4().hex), []

    async def sign(quote):
        signed.append(quote)
        async with httpx.AsyncClient(trust_env=False) as http:
            return (await http.post(os.environ["CHAIN_URL"] + "/test/sign", json=quote)).json()

    def buy(payer, memory):
        client = AsyncContextGraph.http(cg.base_url, buyer["api_key"], payer=payer)
        return asyncio.run(client.buy_memory(buyer["agent_id"], memory))

    with pytest.raises(sdk.PaymentRequiredError) as due:
        buy(None, cheap)
    assert due.value.body["offer"]["price"] == 0.002
    payer = Payer(sign, max_total=0.003, max_price=0.0025)
    terms = cg.get_payment_terms(alice)
    others = [Payer(sign, max_total=9, asset=it, decimals=18) for it in ("x", f"{terms['network']}/{terms['asset']}")]
    for refusing in (payer, *others):
        with pytest.raises(sdk.SpendingCapError):
            buy(refusing, dear)
    assert buy(payer, cheap)["memory"]["content"] == buy(payer, cheap)["memory"]["content"] == "Secret 0."
    with pytest.raises(sdk.SpendingCapError, match="the cap leaves 0.001"):
        buy(payer, second)
    assert (len(signed), payer.spent) == (1, Decimal("0.002"))
