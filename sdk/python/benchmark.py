"""What the SDK adds to a recall: the same request through it and through bare httpx, in turns, on the local service."""

import asyncio
import statistics
import time
from collections.abc import Awaitable, Callable

import httpx
from contextgraph_sdk import AsyncContextGraph, ContextGraph

QUERY, ROUNDS = "what does bay 7 hold?", 1000


async def compare(name: str, *calls: Callable[[], Awaitable[object]]) -> None:
    times: list[list[float]] = [[] for _ in calls]
    for _ in range(ROUNDS):
        for call, taken in zip(calls, times, strict=True):
            start = time.perf_counter()
            await call()
            taken.append(1000 * (time.perf_counter() - start))
    bare, through = map(statistics.median, times)
    print(f"{name}: bare {bare:.2f} ms, SDK {through:.2f} ms, added {through - bare:.2f} ms")


async def main() -> None:
    cg, async_cg = ContextGraph.local(), AsyncContextGraph.local()
    agent = cg.register_agent("benchmark", "benchmark")
    me, url, key = agent["agent_id"], f"{cg.base_url}/v1/memory/recall", {"X-Agent-Key": agent["api_key"]}
    cg.store_batch(me, [{"content": f"Bay {it} holds spare parts."} for it in range(100)])
    http, async_http = httpx.Client(headers=key), httpx.AsyncClient(headers=key)

    async def bare() -> object:
        return http.post(url, json={"query": QUERY}).json()

    async def through() -> object:
        return cg.recall(me, QUERY)

    async def async_bare() -> object:
        return (await async_http.post(url, json={"query": QUERY})).json()

    await compare("sync", bare, through)
    await compare("async", async_bare, lambda: async_cg.recall(me, QUERY))
    cg.erase_org("benchmark")


asyncio.run(main())
