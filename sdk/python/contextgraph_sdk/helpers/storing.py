"""What is worth storing."""

import re
from dataclasses import dataclass, field
from difflib import SequenceMatcher

from ..client import ContextGraph, acts_for_a_user
from ..models import Job, Stored, Visibility

_SMALL_TALK = (
    "a alright am are bye cheers cool do done fine good goodbye got great hello hey hi how i it lot lol me morning much "
    "nice no noted ok okay perfect please problem see so sounds sure thank thanks that the there understood very welcome "
    "will yeah yep yes you"
)
_CONSEQUENCE = re.compile(
    r"\b(decid|decision|must|never|always|prefer|requir|deadline|due|risk|incident|outage|fail|block|bug|fix|caus|chang)",
    re.IGNORECASE,
)
# A text that differs in one of these says something else, however alike the rest is.
_DECISIVE = re.compile(r"\d|^(no|not|never|t|cannot|without)$")
_URGENT = ("high", "critical")


@dataclass
class MemoryContext:
    workflow: str = ""
    task_id: str = ""
    task_type: str = ""
    entity_names: list[str] = field(default_factory=list)
    topics: list[str] = field(default_factory=list)
    source: str = ""
    severity: str = ""
    sensitive: bool = False
    shared_across_org: bool = False
    share_targets: list[str] = field(default_factory=list)
    """Agent ids and org ids."""
    deadline: str = ""
    tags: list[str] = field(default_factory=list)


@dataclass
class MemoryPolicyDecision:
    should_store: bool
    visibility: Visibility
    importance_score: float
    reasons: list[str] = field(default_factory=list)
    duplicate_claim_id: str | None = None
    metadata: dict[str, str] = field(default_factory=dict)


@dataclass
class MemoryStoreOutcome:
    decision: MemoryPolicyDecision
    result: Stored | Job | None = None


def _words(text: str) -> list[str]:
    return re.findall(r"[-+]?\d[\d.,]*\d|[-+]\d|\w+|[<>=]", text.casefold())


def _importance(content: str, context: MemoryContext) -> float:
    signs = [
        (0.2, _CONSEQUENCE.search(content)),
        (0.2, (context.severity or "").lower() in _URGENT),
        (0.1, context.deadline),
        (0.1, context.entity_names or context.topics),
        (0.1, re.search(r"\d", content)),
    ]
    return round(0.3 + sum(weight for weight, holds in signs if holds), 2)


def _labels(context: MemoryContext) -> dict[str, str]:
    texts = {
        name: getattr(context, name) for name in ("workflow", "task_id", "task_type", "source", "severity", "deadline")
    }
    lists = {name: ", ".join(getattr(context, name) or []) for name in ("entity_names", "topics", "tags")}
    return {name: str(value) for name, value in (texts | lists).items() if value}


class MemoryPolicyHelper:
    """Skips blank, trivial and repeated text. The rest is private, unless the context names whom to share it with.

    At the default threshold a repeat has the same words. Below 1 it may differ in some, but never in a number or a
    negation. It is looked for among the best `recent_claim_limit` matches that the same readers can already read.
    """

    def __init__(
        self, client: ContextGraph, duplicate_similarity_threshold: float = 1.0, recent_claim_limit: int = 20
    ) -> None:
        self.client = client
        self.duplicate_similarity_threshold, self.recent_claim_limit = (
            duplicate_similarity_threshold,
            recent_claim_limit,
        )

    def evaluate(
        self,
        agent_id: str,
        content: str,
        *,
        context: MemoryContext | None = None,
        visibility: Visibility | None = None,
        metadata: dict[str, str] | None = None,
    ) -> MemoryPolicyDecision:
        context = context or MemoryContext()
        visibility = visibility or ("shared" if context.share_targets and not context.sensitive else "private")
        decision = MemoryPolicyDecision(False, visibility, 0.0, metadata=_labels(context) | (metadata or {}))
        if not content.strip():
            decision.reasons = ["blank"]
        elif set(_words(content)) <= set(_SMALL_TALK.split()):
            decision.reasons = ["trivial"]
        elif repeated := self._repeated(agent_id, content, visibility, context.share_targets):
            decision.reasons, decision.duplicate_claim_id = ["duplicate"], repeated
        else:
            decision.should_store, decision.reasons = True, ["new"]
            decision.importance_score = _importance(content, context)
        return decision

    def store_if_important(
        self,
        agent_id: str,
        content: str,
        *,
        context: MemoryContext | None = None,
        visibility: Visibility | None = None,
        metadata: dict[str, str] | None = None,
        asynchronous: bool = True,
    ) -> MemoryStoreOutcome:
        decision = self.evaluate(agent_id, content, context=context, visibility=visibility, metadata=metadata)
        if not decision.should_store:
            return MemoryStoreOutcome(decision)
        store = self.client.store_async if asynchronous else self.client.store
        readers = context.share_targets if context and decision.visibility == "shared" else None
        stored = store(agent_id, content, decision.visibility, metadata=decision.metadata, access_list=readers)
        return MemoryStoreOutcome(decision, stored)

    def _repeated(self, agent_id: str, content: str, visibility: Visibility, readers: list[str]) -> str | None:
        words, limit = _words(content), max(1, min(self.recent_claim_limit, 100))
        decisive = list(filter(_DECISIVE.search, words))
        for hit in self.client.recall(agent_id, content[:8000], limit, include_other_orgs=False):
            claim = hit["claim"]
            has_the_readers = visibility == "private" or claim["visibility"] in (visibility, "published")
            if visibility == claim["visibility"] == "shared":
                has_the_readers = set(readers) <= set(claim["access_list"])
            for known in map(_words, [claim["statement"], hit["memory_content"]]):
                could_be = (
                    has_the_readers and not hit["superseded_by"] and decisive == [*filter(_DECISIVE.search, known)]
                )
                is_same = (
                    could_be and SequenceMatcher(None, words, known).ratio() >= self.duplicate_similarity_threshold
                )
                # What is no user's says nothing about this one.
                if is_same and (claim["user_id"] or not acts_for_a_user(self.client, agent_id)):
                    return claim["claim_id"]
        return None
