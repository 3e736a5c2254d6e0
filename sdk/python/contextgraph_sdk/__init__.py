"""Shared memory for AI agents that a team can trust."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ._events import Event
from .client import AsyncContextGraph, ContextGraph
from .exceptions import (
    AuthenticationError,
    ConflictError,
    ContextGraphAPIError,
    ContextGraphConnectionError,
    ContextGraphSDKError,
    ContextGraphTransportError,
    InvalidRequestError,
    MemoryDirectoryError,
    NotFoundError,
    PaymentRequiredError,
    PermissionDeniedError,
    RateLimitError,
    ServerError,
    SpendingCapError,
    TurnNotStoredError,
    ValidationError,
)
from .helpers.consulting import (
    SharedMemoryDecision,
    SharedMemoryHelper,
    SharedMemoryQueryContext,
    SharedMemoryRecallOutcome,
)
from .helpers.storing import MemoryContext, MemoryPolicyDecision, MemoryPolicyHelper, MemoryStoreOutcome
from .helpers.subscribing import SubscriptionContext, SubscriptionPlan, SubscriptionPolicyManager
from .payments import Payer

if TYPE_CHECKING:
    from .langgraph_store import ContextGraphStore as ContextGraphStore
    from .memory_tool import ContextGraphAnthropicMemoryTool as ContextGraphAnthropicMemoryTool
    from .openai_agents import ContextGraphRunner as ContextGraphRunner

__all__ = [
    "AsyncContextGraph",
    "AuthenticationError",
    "ConflictError",
    "ContextGraph",
    "ContextGraphAPIError",
    "ContextGraphConnectionError",
    "ContextGraphSDKError",
    "ContextGraphTransportError",
    "Event",
    "InvalidRequestError",
    "MemoryContext",
    "MemoryDirectoryError",
    "MemoryPolicyDecision",
    "MemoryPolicyHelper",
    "MemoryStoreOutcome",
    "NotFoundError",
    "Payer",
    "PaymentRequiredError",
    "PermissionDeniedError",
    "RateLimitError",
    "ServerError",
    "SharedMemoryDecision",
    "SharedMemoryHelper",
    "SharedMemoryQueryContext",
    "SharedMemoryRecallOutcome",
    "SpendingCapError",
    "SubscriptionContext",
    "SubscriptionPlan",
    "SubscriptionPolicyManager",
    "TurnNotStoredError",
    "ValidationError",
]

# Each needs a package that most users lack.
_OPTIONAL = {
    "ContextGraphAnthropicMemoryTool": ".memory_tool",
    "ContextGraphRunner": ".openai_agents",
    "ContextGraphStore": ".langgraph_store",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _OPTIONAL:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_OPTIONAL[name], __name__), name)
