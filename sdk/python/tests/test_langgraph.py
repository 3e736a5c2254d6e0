import asyncio
import random
from concurrent.futures import ThreadPoolExecutor
from typing import TypedDict

from contextgraph_sdk import ContextGraphStore
from langgraph.graph import START, StateGraph
from langgraph.store.base import BaseStore
from langgraph.store.memory import InMemoryStore


class State(TypedDict):
    user: str
    said: str
    known: list[str]


def test_a_graph_remembers_each_user_from_run_to_run(cg, alice):
    def talk(state: State, *, store: BaseStore):
        known = store.search(("users", state["user"]), query=state["said"], limit=1)
        store.put(("users", state["user"]), state["said"], {"text": state["said"]})
        return {"known": [it.value["text"] for it in known]}

    def graph():
        return StateGraph(State).add_node(talk).add_edge(START, "talk").compile(store=ContextGraphStore(cg, alice))

    for user, said in [("Ann", "I keep bees"), ("Ann", "My car is red"), ("ann", "I fear bees")]:
        graph().invoke({"user": user, "said": said})
    assert asyncio.run(graph().ainvoke({"user": "Ann", "said": "Any news of my bees?"}))["known"] == ["I keep bees"]


def test_it_holds_what_langgraphs_own_store_holds(cg, alice):
    stores, roll = [ContextGraphStore(cg, alice), InMemoryStore()], random.Random(1)
    ContextGraphStore(cg, alice, name="other").put(("a",), "k", {"n": 0})
    filters = [None, {"n": 1}, {"n": {"$gte": 1}}, {"n": {"$ne": 2}, "deep": {"x": [1]}}]
    for _ in range(120):
        namespace, key = tuple(roll.choices(["a", "A", "é /"], k=roll.choice([1, 2, 2, 9]))), roll.choice(["k", " k"])
        value = {"n": roll.randrange(3), "deep": {"x": [roll.randrange(2)]}, "text": ' "\0\n'}
        is_put, prefix, wanted = roll.random() < 0.7, namespace[: roll.choice([0, 1, 8])], roll.choice(filters)
        seen = []
        for store in stores:
            store.put(namespace, key, value) if is_put else store.delete(namespace, key)
            found = sorted(
                (it.namespace, it.key, str(it.value)) for it in store.search(prefix, filter=wanted, limit=999)
            )
            seen.append([getattr(store.get(namespace, key), "value", None), found])
        assert seen[0] == seen[1]
    every = {it.namespace for it in stores[1].search((), limit=999)}
    expected = sorted({it[:2] for it in every if len(it) > 1 and it[1] == it[-1] == "a"})
    assert stores[0].list_namespaces(prefix=("*", "a"), suffix=("a",), max_depth=2) == expected != []


def test_a_search_finds_each_item_that_matches(cg, alice):
    store = ContextGraphStore(cg, alice)
    values = {
        "old": "one\nzebra",
        "many": "A zebra runs far. A zebra eats hay. A zebra sleeps late.",
        "new": "cars \\n",
    }
    for key, text in values.items():
        store.put(("a",), key, {"t": text})
    assert {it.key for it in store.search((), query="zebra", limit=2)} == {"old", "many"}
    assert {it.key: it.value["t"] for it in store.search(())} == values


def test_a_put_keeps_the_first_date_and_masks_secrets(cg, alice):
    store = ContextGraphStore(cg, alice)
    store.put(("a",), "k", {"v": 1})
    first = store.get(("a",), "k")
    store.put(
        ("a",), "k", {"password": "hunter2hunter2", "url": "postgres://a:hunter22@db", "v": "token=abcdef1234567890"}
    )
    second = store.get(("a",), "k")
    assert first.created_at == second.created_at < second.updated_at and "hunter" not in str(second.value)
    assert len(cg.memories(alice, True, include_other_orgs=False)) == 1


def test_dates_are_compared_and_of_puts_at_once_one_stays(cg, alice):
    store = ContextGraphStore(cg, alice)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda day: store.put(("a",), "k", {"date": f"2024-03-0{day}"}), range(1, 5)))
    assert len(cg.memories(alice, True, include_other_orgs=False)) == 1
    assert [len(store.search((), filter={"date": {it: "2024-01-01"}})) for it in ("$gte", "$lt")] == [1, 0]
