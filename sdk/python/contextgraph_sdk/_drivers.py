"""Carries out a flow's steps, blocking or with asyncio."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import aclosing, closing
from typing import Any, Self

import httpx
from httpx_sse import EventSource

from ._call import Call
from ._events import Event, Tail
from ._flow import Flow, Steps, T
from .exceptions import ContextGraphAPIError, ContextGraphSDKError, refusal

_STREAMED = ("text/event-stream", "application/jsonl")


def _settings(flow: Flow) -> dict[str, Any]:
    # A proxy would read a key that goes by plain HTTP.
    return {"trust_env": flow.url.startswith("https:")}


class _Lines:
    """Splits at line feeds alone. httpx also splits at characters that JSON strings may hold."""

    def __init__(self) -> None:
        self._open: list[str] = []

    def take(self, text: str) -> list[str]:
        *lines, rest = text.split("\n")
        if lines:
            lines[0], self._open = "".join([*self._open, lines[0]]), []
        self._open.append(rest)
        return [f"{line}\n" for line in lines]


class Driver:
    def __init__(self, flow: Flow) -> None:
        self._flow, self._http = flow, httpx.Client(**_settings(flow))

    def close(self) -> None:
        """Does nothing on a user's client, whose connections are shared."""
        if self._flow.user_id is None:
            self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _run(self, steps: Steps[T]) -> T:
        outcome: Any = None
        with closing(steps):
            while True:
                try:
                    step = steps.send(outcome)
                except StopIteration as end:
                    return end.value  # type: ignore[no-any-return]
                if isinstance(step, httpx.Request):
                    try:
                        outcome = self._fetch(step)
                    except httpx.RequestError as error:
                        outcome = error
                elif isinstance(step, float | int):
                    time.sleep(step)
                else:
                    raise TypeError("an async `sign` needs AsyncContextGraph")

    def _fetch(self, request: httpx.Request) -> httpx.Response:
        """httpx's own timeout starts anew with each piece."""
        deadline, pieces = time.monotonic() + request.extensions["timeout"]["read"], []
        with closing(self._http.send(request, stream=True)) as response:
            for piece in response.iter_raw():
                if time.monotonic() > deadline:
                    raise httpx.ReadTimeout("timed out")
                pieces.append(piece)
        return httpx.Response(response.status_code, headers=response.headers, content=b"".join(pieces), request=request)

    def _send(self, call: Call) -> Any:
        return self._run(self._flow.value(call))

    def _items(self, call: Call | None) -> Iterator[Any]:
        while call:
            items, call = self._run(self._flow.page(call))
            yield from items

    def _collect(self, call: Call) -> Any:
        return list(self._items(call))

    def _open(self, request: httpx.Request) -> closing[httpx.Response]:
        response = self._http.send(request, stream=True)
        if not response.is_success:
            response.read()
            raise refusal(response)
        if not response.headers.get("Content-Type", "").startswith(_STREAMED):
            response.close()
            raise self._flow.foreign(response)
        return closing(response)

    def _lines(self, call: Call) -> Iterator[str]:
        self._run(self._flow.check_actor(call))
        lines = _Lines()
        try:
            with self._open(self._flow.request(call, httpx.Timeout(self._flow.timeout))) as response:
                for text in response.iter_text():
                    yield from lines.take(text)
        except httpx.RequestError as error:
            raise self._flow.unreachable(error) from error

    def _events(self, call: Call) -> Iterator[Event]:
        self._run(self._flow.check_actor(call))
        tail = Tail(self._flow, call)
        while True:
            failure: ContextGraphSDKError | None = None
            try:
                with self._open(tail.request()) as response:
                    for sent in EventSource(response).iter_sse():
                        yield from tail.take(sent)
            except httpx.RequestError as error:
                failure = self._flow.unreachable(error)
            except ContextGraphAPIError as error:
                failure = error
            if (pause := tail.pause_after(failure)) is None:
                return
            time.sleep(pause)


class AsyncDriver:
    def __init__(self, flow: Flow) -> None:
        self._flow = flow
        self._of_loops: dict[asyncio.AbstractEventLoop, httpx.AsyncClient] = {}

    @property
    def _http(self) -> httpx.AsyncClient:
        """Connections belong to the loop that opened them."""
        if (loop := asyncio.get_running_loop()) not in self._of_loops:
            # Changed in place, because the users' clients share it.
            for closed in [other for other in list(self._of_loops) if other.is_closed()]:
                self._of_loops.pop(closed, None)
            self._of_loops[loop] = httpx.AsyncClient(**_settings(self._flow))
        return self._of_loops[loop]

    async def aclose(self) -> None:
        """Does nothing on a user's client, whose connections are shared."""
        if self._flow.user_id is None:
            await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def _run(self, steps: Steps[T]) -> T:
        outcome: Any = None
        with closing(steps):
            while True:
                try:
                    step = steps.send(outcome)
                except StopIteration as end:
                    return end.value  # type: ignore[no-any-return]
                if isinstance(step, httpx.Request):
                    try:
                        outcome = await self._fetch(step)
                    except httpx.RequestError as error:
                        outcome = error
                else:
                    outcome = await (asyncio.sleep(step) if isinstance(step, float | int) else step)

    async def _fetch(self, request: httpx.Request) -> httpx.Response:
        try:
            return await asyncio.wait_for(self._http.send(request), request.extensions["timeout"]["read"])
        except TimeoutError as error:
            raise httpx.ReadTimeout("timed out") from error

    async def _send(self, call: Call) -> Any:
        return await self._run(self._flow.value(call))

    async def _items(self, call: Call | None) -> AsyncIterator[Any]:
        while call:
            items, call = await self._run(self._flow.page(call))
            for item in items:
                yield item

    async def _collect(self, call: Call) -> Any:
        return [item async for item in self._items(call)]

    async def _open(self, request: httpx.Request) -> aclosing[httpx.Response]:
        response = await self._http.send(request, stream=True)
        if not response.is_success:
            await response.aread()
            raise refusal(response)
        if not response.headers.get("Content-Type", "").startswith(_STREAMED):
            await response.aclose()
            raise self._flow.foreign(response)
        return aclosing(response)

    async def _lines(self, call: Call) -> AsyncIterator[str]:
        await self._run(self._flow.check_actor(call))
        lines = _Lines()
        try:
            async with await self._open(self._flow.request(call, httpx.Timeout(self._flow.timeout))) as response:
                async for text in response.aiter_text():
                    for line in lines.take(text):
                        yield line
        except httpx.RequestError as error:
            raise self._flow.unreachable(error) from error

    async def _events(self, call: Call) -> AsyncIterator[Event]:
        await self._run(self._flow.check_actor(call))
        tail = Tail(self._flow, call)
        while True:
            failure: ContextGraphSDKError | None = None
            try:
                async with await self._open(tail.request()) as response:
                    async for sent in EventSource(response).aiter_sse():
                        for event in tail.take(sent):
                            yield event
            except httpx.RequestError as error:
                failure = self._flow.unreachable(error)
            except ContextGraphAPIError as error:
                failure = error
            if (pause := tail.pause_after(failure)) is None:
                return
            await asyncio.sleep(pause)
