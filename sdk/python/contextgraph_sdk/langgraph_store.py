"""A LangGraph store whose items are memories, so that a search is a recall."""

import asyncio
import hashlib
import json
import operator
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from functools import cache
from itertools import chain, islice
from typing import Any

from langgraph.store.base import (
    BaseStore,
    GetOp,
    Item,
    ListNamespacesOp,
    MatchCondition,
    Op,
    PutOp,
    Result,
    SearchItem,
    SearchOp,
)

from .client import ContextGraph, acts_for_a_user
from .exceptions import InvalidRequestError, NotFoundError
from .models import Memory, Visibility

Namespace = tuple[str, ...]

# A scope has eight parts, and the first is the store's.
_SCOPED_LABELS = 7
_ORDERINGS: dict[str, Callable[[Any, Any], bool]] = {
    "$gt": operator.gt,
    "$gte": operator.ge,
    "$lt": operator.lt,
    "$lte": operator.le,
}


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


def _text(value: object) -> str:
    """JSON with its white space unescaped, or the word after a line break would start with an n."""
    spaces = {"n": "\n", "r": "\r", "t": "\t"}
    return re.sub(r"\\(.)", lambda it: spaces.get(it[1], it[0]), json.dumps(value, ensure_ascii=False))


def _holds(value: Any, condition: str, operand: Any) -> bool:
    if condition in ("$eq", "$ne"):
        return bool(value == operand) == (condition == "$eq")
    if condition.startswith("$") and condition not in _ORDERINGS:
        raise ValueError(f"a filter may use $eq, $ne, {', '.join(_ORDERINGS)}, but not {condition}")
    if condition in _ORDERINGS:
        with suppress(TypeError, ValueError):
            return _ORDERINGS[condition](float(value), float(operand))
        return isinstance(value, str) and isinstance(operand, str) and _ORDERINGS[condition](value, operand)
    return isinstance(value, dict) and _matches(value.get(condition), operand)


def _matches(value: Any, wanted: Any) -> bool:
    if isinstance(wanted, dict):
        return all(_holds(value, condition, operand) for condition, operand in wanted.items())
    if isinstance(wanted, list | tuple):
        return isinstance(value, list) and len(value) == len(wanted) and all(map(_matches, value, wanted))
    return bool(value == wanted)


def _meets(namespace: Namespace, condition: MatchCondition) -> bool:
    size = len(condition.path)
    labels = namespace[:size] if condition.match_type == "prefix" else namespace[max(len(namespace) - size, 0) :]
    return len(labels) == size and all(it in ("*", label) for it, label in zip(condition.path, labels, strict=True))


def _item(memory: Memory, score: float | None = None) -> SearchItem:
    # The service masks secrets, and would make two names one.
    *namespace, key = json.loads(bytes.fromhex(memory["metadata"]["item"]))
    updated = datetime.fromisoformat(memory["created_at"])
    created = datetime.fromisoformat(memory["metadata"].get("first_stored", memory["created_at"]))
    return SearchItem(tuple(namespace), key, json.loads(memory["content"], strict=False), created, updated, score)


class ContextGraphStore(BaseStore):
    """Holds this agent's items. `name` keeps several stores apart, and `visibility` says who else may recall them."""

    def __init__(
        self, client: ContextGraph, agent_id: str, *, name: str = "default", visibility: Visibility = "private"
    ) -> None:
        self._client, self._agent_id, self._name, self._visibility = client, agent_id, name, visibility
        self._is_users = cache(lambda: acts_for_a_user(client, agent_id))

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        return [self._run(op) for op in ops]

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await asyncio.to_thread(self.batch, ops)

    def _run(self, op: Op) -> Result:
        if isinstance(op, GetOp):
            for it in map(_item, self._versions(op.namespace, op.key)[-1:]):
                times = {"created_at": it.created_at, "updated_at": it.updated_at}
                return Item(value=it.value, key=it.key, namespace=it.namespace, **times)
        elif isinstance(op, PutOp):
            self._put(op)
        elif isinstance(op, SearchOp):
            return list(islice(self._search(op), op.offset, op.offset + op.limit))
        else:
            return self._namespaces(op)
        return None

    def _scope(self, namespace: Namespace) -> str:
        labels = (_digest(it)[:12] for it in namespace[:_SCOPED_LABELS])
        return "/".join([f"langgraph-{_digest(self._name)[:12]}", *labels])

    def _source(self, namespace: Namespace, key: str) -> str:
        return f"langgraph://{_digest([self._name, *namespace, key])}"

    def _list(self, namespace: Namespace, source: str | None = None) -> Iterator[Memory]:
        listed = self._client.iter_memories(
            self._agent_id,
            scope=self._scope(namespace),
            source_uri=source,
            include_unscoped=False,
            include_other_orgs=False,
            only_users=self._is_users() or None,
        )
        return filter(self._is_an_item, listed)

    def _is_an_item(self, memory: Memory) -> bool:
        is_own = memory["agent_id"] == self._agent_id and bool(memory["user_id"]) == self._is_users()
        return is_own and memory["source_uri"].startswith("langgraph://")

    def _versions(self, namespace: Namespace, key: str) -> list[Memory]:
        """Oldest first. There are several only while a put is under way, or after one that broke off."""
        return sorted(self._list(namespace, self._source(namespace, key)), key=lambda it: it["memory_id"])

    def _put(self, op: PutOp) -> None:
        outdated = self._versions(op.namespace, op.key)
        if op.value is not None:
            metadata = {
                "item": json.dumps([*op.namespace, op.key]).encode().hex(),
                "indexed": str(op.index is not False),
            }
            if outdated:
                metadata["first_stored"] = _item(outdated[0]).created_at.isoformat()
            content, source = _text(dict(op.value)), self._source(op.namespace, op.key)
            stored = self._client.store(
                self._agent_id,
                content,
                self._visibility,
                None,
                metadata,
                source_uri=source,
                scope=self._scope(op.namespace),
            )["memory"]
            try:
                _item(stored)
            except ValueError as error:
                self._client.delete_memory(self._agent_id, stored["memory_id"])
                problem = "the value holds a secret, and is no longer JSON once that is masked"
                raise InvalidRequestError(problem, 422, "invalid_value") from error
            # Listed again, so that of two puts at once only the later stays.
            outdated = self._versions(op.namespace, op.key)[:-1]
        for memory in outdated:
            with suppress(NotFoundError):
                self._client.delete_memory(self._agent_id, memory["memory_id"])

    def _ranked(self, op: SearchOp) -> Iterator[SearchItem]:
        hits = self._client.recall(
            self._agent_id,
            (op.query or "")[:8000],
            100,
            author=self._agent_id,
            scope=self._scope(op.namespace_prefix),
            metadata={"indexed": "True"},
            include_unscoped=False,
            include_other_orgs=False,
        )
        best = {hit["claim"]["memory_id"]: hit for hit in reversed(hits)}
        for hit in (it for it in hits if best[it["claim"]["memory_id"]] is it):
            with suppress(NotFoundError):
                if self._is_an_item(memory := self._client.memory(self._agent_id, hit["claim"]["memory_id"])):
                    yield _item(memory, hit["score"])

    def _search(self, op: SearchOp) -> Iterator[SearchItem]:
        """What the query finds, and then the rest with no score, newest first."""
        prefix, met = op.namespace_prefix, set()
        for item in chain(self._ranked(op) if (op.query or "").strip() else [], map(_item, self._list(prefix))):
            if (item.namespace, item.key) not in met:
                met.add((item.namespace, item.key))
                if item.namespace[: len(prefix)] == prefix and _matches(item.value, op.filter or {}):
                    yield item

    def _namespaces(self, op: ListNamespacesOp) -> list[Namespace]:
        every = {_item(it).namespace for it in self._list(())}
        matching = (it for it in every if all(_meets(it, condition) for condition in op.match_conditions or ()))
        return sorted({it[: op.max_depth] for it in matching})[op.offset : op.offset + op.limit]
