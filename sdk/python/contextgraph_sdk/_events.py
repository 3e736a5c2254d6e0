"""Server-sent events, and going on after a break."""

import random
from dataclasses import dataclass, replace
from typing import Any

import httpx
from httpx_sse import ServerSentEvent

from ._call import Call
from ._flow import Flow
from .exceptions import ContextGraphAPIError, ContextGraphSDKError


@dataclass(frozen=True)
class Event:
    id: str
    """Pass it as `last_event_id` to go on after this event."""
    type: str
    data: dict[str, Any]


class Tail:
    """One subscription, over as many connections as it takes."""

    def __init__(self, flow: Flow, call: Call) -> None:
        self._flow, self._call, self._failures = flow, call, 0

    def request(self) -> httpx.Request:
        silence = self._flow.timeout + (self._call.query.get("heartbeat") or 30)
        return self._flow.request(self._call, httpx.Timeout(self._flow.timeout, read=silence))

    def take(self, sent: ServerSentEvent) -> list[Event]:
        self._failures = 0
        if sent.id:
            self._call = replace(self._call, headers={"Last-Event-ID": sent.id})
        if not sent.data or sent.event == "HEARTBEAT":
            return []
        data = sent.json()
        return [Event(sent.id, data.get("type", sent.event) if sent.event == "message" else sent.event, data)]

    def pause_after(self, error: ContextGraphSDKError | None) -> float | None:
        """How long to wait before connecting again, or `None` at the stream's end."""
        self._failures += 1
        is_final = isinstance(error, ContextGraphAPIError) and error.status_code not in (429, 502, 503, 504)
        can_resume = bool(self._call.headers.get("Last-Event-ID")) and self._call.is_repeatable
        if error and (is_final or not can_resume):
            raise error
        return min(0.1 * 2.0 ** min(self._failures, 8), 10) * random.uniform(0.5, 1) if can_resume else None
