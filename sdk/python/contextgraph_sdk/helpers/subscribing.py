"""Keeping a task's watches in step with it."""

import hashlib
from dataclasses import dataclass, field
from typing import Any

from ..client import ContextGraph
from ..models import DeliveryMode, Watch


@dataclass
class SubscriptionContext:
    task_id: str
    title: str = ""
    task_type: str = ""
    source_agent_id: str = ""
    entity_names: list[str] = field(default_factory=list)
    topics: list[str] = field(default_factory=list)
    keywords: list[str] = field(default_factory=list)
    delivery_mode: DeliveryMode = "pull"
    webhook_url: str = ""
    filters: dict[str, Any] = field(default_factory=dict)
    max_queries: int = 8


@dataclass
class SubscriptionPlan:
    query: str
    name: str
    delivery_mode: DeliveryMode
    filters: dict[str, Any]
    reason: str
    created: bool = False
    query_id: str | None = None
    webhook_secret: str | None = None
    """Only in the plan that made the watch."""


def _marked(filters: dict[str, Any]) -> dict[str, Any]:
    """The service lists a URL with its secrets masked, so a digest tells whether it has changed."""
    url = filters.get("webhook_url")
    return filters | {"webhook_digest": hashlib.sha256(url.encode()).hexdigest()[:8]} if url else filters


def _terms(query: str, delivery_mode: str, filters: dict[str, Any]) -> object:
    return query.casefold(), delivery_mode, filters | {"webhook_url": None}


def _plans(context: SubscriptionContext) -> list[SubscriptionPlan]:
    narrowing = {"source_agent_id": context.source_agent_id, "webhook_url": context.webhook_url}
    filters = context.filters | {name: it for name, it in narrowing.items() if it} | {"task_id": context.task_id}
    plans: dict[str, SubscriptionPlan] = {}
    for reason, queries in [("entity", context.entity_names), ("topic", context.topics), ("keyword", context.keywords)]:
        for query in filter(None, (" ".join(it.split()) for it in queries)):
            name = f"{context.title or context.task_id}: {query}"[:128]
            plans.setdefault(
                query.casefold(), SubscriptionPlan(query, name, context.delivery_mode, dict(filters), reason)
            )
    return list(plans.values())[: context.max_queries]


class SubscriptionPolicyManager:
    def __init__(self, client: ContextGraph) -> None:
        self.client = client

    def ensure_task_subscriptions(self, agent_id: str, context: SubscriptionContext) -> list[SubscriptionPlan]:
        """Leaves the task with one watch for each entity, topic and keyword, and ends its others."""
        plans, unclaimed = _plans(context), self._watches(agent_id, context.task_id)
        for plan in plans:
            filters = _marked(plan.filters)
            wanted = _terms(plan.query, plan.delivery_mode, filters)
            same = (it for it in unclaimed if _terms(it["query"], it["delivery_mode"], it["filters"]) == wanted)
            if watch := next(same, None):
                unclaimed.remove(watch)
                plan.query_id = watch["query_id"]
            else:
                made = self.client.watch(agent_id, plan.query, plan.name, plan.delivery_mode, filters)
                plan.query_id, plan.created, plan.webhook_secret = made["query_id"], True, made.get("webhook_secret")
        for watch in unclaimed:
            self.client.deactivate_watch(agent_id, watch["query_id"])
        return plans

    def deactivate_task_subscriptions(self, agent_id: str, task_id: str) -> list[Watch]:
        return [self.client.deactivate_watch(agent_id, it["query_id"]) for it in self._watches(agent_id, task_id)]

    def _watches(self, agent_id: str, task_id: str) -> list[Watch]:
        return [it for it in self.client.watches(agent_id) if it["filters"].get("task_id") == task_id]
