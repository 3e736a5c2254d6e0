"""When to consult shared memory."""

import json
import re
from dataclasses import dataclass, field

from ..client import ContextGraph
from ..models import Hit

_OUR_OWN = re.compile(
    r"\b(we|us|our|ours|my|team|internal|company|customer|client|supplier|vendor|partner|project|incident|outage|policy"
    r"|roadmap|status|latest|recent|recently|current|currently|today|yesterday|last|previous|previously|earlier|decided?"
    r"|decision|agreed|reported|remember|owns|owner|responsible|deadline)s?\b",
    re.IGNORECASE,
)


@dataclass
class SharedMemoryQueryContext:
    task_type: str = ""
    entity_names: list[str] = field(default_factory=list)
    topics: list[str] = field(default_factory=list)
    source_agent_names: list[str] = field(default_factory=list)
    force_consult: bool = False


@dataclass
class SharedMemoryDecision:
    should_consult: bool
    min_score: float
    reasons: list[str] = field(default_factory=list)


@dataclass
class SharedMemoryRecallOutcome:
    decision: SharedMemoryDecision
    hits: list[Hit] = field(default_factory=list)
    raw_hit_count: int = 0


class SharedMemoryHelper:
    """Recalls when an English question, or its context, points at the team's own knowledge. It never buys anything."""

    def __init__(self, client: ContextGraph, default_min_score: float = 0.55, default_limit: int = 3) -> None:
        self.client, self.default_min_score, self.default_limit = client, default_min_score, default_limit

    def decide(
        self, user_query: str, *, context: SharedMemoryQueryContext | None = None, min_score: float | None = None
    ) -> SharedMemoryDecision:
        context = context or SharedMemoryQueryContext()
        signs = {
            "forced": context.force_consult,
            "context_names_a_subject": context.entity_names or context.topics or context.source_agent_names,
            "asks_about_the_team": _OUR_OWN.search(f"{user_query} {context.task_type}".replace("_", " ")),
        }
        reasons = [name for name, holds in signs.items() if holds and user_query.strip()]
        floor = self.default_min_score if min_score is None else min_score
        return SharedMemoryDecision(bool(reasons), floor, reasons or ["general_question"])

    def recall_if_needed(
        self,
        agent_id: str,
        user_query: str,
        *,
        context: SharedMemoryQueryContext | None = None,
        limit: int | None = None,
        min_score: float | None = None,
    ) -> SharedMemoryRecallOutcome:
        decision = self.decide(user_query, context=context, min_score=min_score)
        if not decision.should_consult:
            return SharedMemoryRecallOutcome(decision)
        hits = self.client.recall_with_offers(agent_id, user_query[:8000], limit=limit or self.default_limit)["hits"]
        return SharedMemoryRecallOutcome(decision, [it for it in hits if it["score"] >= decision.min_score], len(hits))

    def build_context(
        self,
        agent_id: str,
        user_query: str,
        *,
        context: SharedMemoryQueryContext | None = None,
        limit: int | None = None,
        min_score: float | None = None,
    ) -> str:
        """Text for a prompt, or an empty string. Others wrote what it holds, so that is quoted."""
        hits = self.recall_if_needed(agent_id, user_query, context=context, limit=limit, min_score=min_score).hits
        lines = [f"{_quoted(it['source_agent_name'])}: {_quoted(it['passage'])}" for it in hits]
        return "\n".join(["<recalled-data>", *dict.fromkeys(lines), "</recalled-data>"]) if lines else ""


def _quoted(text: str) -> str:
    return re.sub("[<\x85\u2028\u2029]", lambda it: f"\\u{ord(it[0]):04x}", json.dumps(text, ensure_ascii=False))
