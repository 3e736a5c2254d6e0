"""What a call does, step by step: keys, retries and payment. It does no I/O, so both clients share it."""

import base64
import inspect
import json
import random
import re
import time
import uuid
from collections.abc import Awaitable, Generator
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from typing import Any, TypeVar
from urllib.parse import quote

import httpx

from ._call import Call, given
from ._keys import Keys
from .exceptions import (
    ContextGraphConnectionError,
    ContextGraphTransportError,
    PaymentRequiredError,
    PermissionDeniedError,
    ValidationError,
    refusal,
)
from .payments import Payer

T = TypeVar("T")
# The driver sends a request, sleeps for a number, or awaits, and answers with the outcome.
Steps = Generator[httpx.Request | float | Awaitable[Any], Any, T]

_LIFECYCLE = ("suspend_agent", "reactivate_agent", "delete_agent", "erase_agent")
_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout)
_PAGE_MAX = 1000
_USER_ID_CHARS_MAX = 256


def _plain(value: object) -> object:
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Decimal):
        return float(value)
    raise ValidationError(f"JSON has no form for a {type(value).__name__}", 400, "invalid_value")


@dataclass
class Flow:
    url: str
    keys: Keys
    timeout: float
    retries: int
    payer: Payer | None
    user_id: str | None = None

    def for_user(self, user_id: object) -> "Flow":
        # An unset variable must not become a call for no user.
        if not isinstance(user_id, str):
            raise ValidationError(f"`user_id` must be a string, got {type(user_id).__name__}", 400, "invalid_value")
        if not user_id.strip():
            raise ValidationError("`user_id` must not be blank", 400, "blank_text")
        if len(user_id) > _USER_ID_CHARS_MAX or re.search(r"[\0\ud800-\udfff]", user_id):
            problem = f"`user_id` must be Unicode text of at most {_USER_ID_CHARS_MAX} characters, with no NUL"
            raise ValidationError(problem, 400, "invalid_value")
        if self.user_id not in (None, user_id):
            raise PermissionDeniedError("this client is for one user, and cannot act for another", 403, "forbidden")
        return replace(self, user_id=user_id)

    def request(self, call: Call, timeout: httpx.Timeout) -> httpx.Request:
        query = given(call.query)
        # An id may be an email address, and proxies log URLs.
        user_id = self.for_user(query.pop("user_id")).user_id if "user_id" in query else self.user_id
        extra = {"PAYMENT-SIGNATURE": call.payment_token, "X-User-Id": user_id and quote(user_id, safe="")}
        headers = given({**self.keys.headers(call), **call.headers, **extra})
        for name, value in headers.items():
            if not (isinstance(value, str) and value.isascii() and value.isprintable()):
                raise ValidationError(f"`{name}` must be a string of printable ASCII", 400, "invalid_parameter")
        content = (
            call.content if call.body is None else json.dumps(given(call.body), default=_plain, ensure_ascii=False)
        )
        return httpx.Request(
            call.verb,
            self.url + call.path(),
            params=query,
            headers={name: it.strip() for name, it in headers.items()}
            | ({} if call.body is None else {"Content-Type": "application/json"}),
            content=content if content is None or isinstance(content, str | bytes) else "".join(content),
            extensions={"timeout": timeout.as_dict()},
        )

    def unreachable(self, error: httpx.RequestError) -> ContextGraphConnectionError:
        return ContextGraphConnectionError(f"no answer from {self.url}: {error or type(error).__name__}")

    def check_actor(self, call: Call) -> Steps[None]:
        """The service acts as the key's agent, and on most routes cannot know that another was meant."""
        if call.actor and self.keys.own and not self.keys.find(call.actor):
            self.keys.of_agent(call.actor)
            own = (yield from self._me(None))["agent_id"]
            self.keys.add(own, self.keys.own)
            if own != call.actor:
                problem = f"this client's key is of the agent {own}, and it has none for {call.actor}"
                raise PermissionDeniedError(problem, 403, "forbidden")

    def _me(self, actor: str | None) -> Steps[Any]:
        return self.value(Call("", "GET", "/v1/agents/me", "agent", actor, is_repeatable=True))

    def value(self, call: Call) -> Steps[Any]:
        yield from self.check_actor(call)
        if call.operation in _LIFECYCLE and not call.actor and self.keys.needs_a_steward(call.ids["id"]):
            call = replace(call, actor=(yield from self._steward(self.keys, call.ids["id"])))
        holder = (yield from self._me(call.actor)) if call.operation == "rotate_key" else None
        try:
            response = yield from self._respond(call)
        except PaymentRequiredError as due:
            if not self.payer or call.payment_token or not due.body.get("x402"):
                raise
            payment = yield from self._pay(self.payer, call, due)
            response = yield from self._respond(replace(call, payment_token=payment))
        reply = self._read(response, call)
        self.keys.learn(call, reply)
        if holder and holder["key"]["key_id"] == call.ids["id"]:
            self.keys.renew(holder["agent_id"], reply["api_key"])
        return reply

    def page(self, call: Call) -> Steps[tuple[list[Any], Call | None]]:
        """Its items, and the call for the next. `limit` counts over all pages."""
        yield from self.check_actor(call)
        limit = call.query.get("limit")
        size = _PAGE_MAX if limit is None else min(limit, _PAGE_MAX)
        response = yield from self._respond(replace(call, query={**call.query, "limit": size}))
        items, cursor = self._read(response, call), response.headers.get("X-Next-Cursor")
        left = None if limit is None else limit - len(items)
        rest = replace(call, query={**call.query, "limit": left, "cursor": cursor})
        return items, rest if cursor and left != 0 else None

    def _read(self, response: httpx.Response, call: Call) -> Any:
        kind = response.headers.get("Content-Type", "")
        if call.may_be_text and "json" not in kind:
            return response.text
        try:
            return None if call.has_no_reply else response.json()
        except ValueError as error:
            raise self.foreign(response) from error

    def foreign(self, response: httpx.Response) -> ContextGraphTransportError:
        kind = response.headers.get("Content-Type", "nothing")
        return ContextGraphTransportError(f"{self.url} answered with {kind}, not as ContextGraph does")

    def _respond(self, call: Call) -> Steps[httpx.Response]:
        """Tries again where that cannot do the work twice. All tries share the timeout."""
        if call.headers.get("Idempotency-Key", "") is None:
            call = replace(call, headers={**call.headers, "Idempotency-Key": uuid.uuid4().hex})
        is_safe = call.is_repeatable or "Idempotency-Key" in call.headers or bool(call.payment_token)
        deadline, tries = time.monotonic() + self.timeout, 0
        while True:
            pause = min(0.1 * 2**tries, 3) * random.uniform(0.5, 1)
            tries += 1
            outcome = yield self.request(call, httpx.Timeout(max(deadline - time.monotonic(), 0.001)))
            error: Exception
            if isinstance(outcome, httpx.RequestError):
                error, may_retry = self.unreachable(outcome), is_safe or isinstance(outcome, _NEVER_SENT)
                error.__cause__ = outcome
            elif outcome.is_success:
                return outcome  # type: ignore[no-any-return]
            else:
                error, wait = refusal(outcome), outcome.headers.get("Retry-After", "")
                may_retry = outcome.status_code == 429 or (is_safe and outcome.status_code in (502, 503, 504))
                pause = max(pause, int(wait) if wait.isdecimal() else 0)
            # An open payment is asked after for as long as there is time.
            if (
                not may_retry
                or (tries > self.retries and not call.payment_token)
                or time.monotonic() + pause >= deadline
            ):
                raise error
            yield pause

    def _pay(self, payer: Payer, call: Call, due: PaymentRequiredError) -> Steps[str]:
        asset, decimals = payer.asset, payer.decimals
        if asset is None:
            # The terms are the org's, so their route refuses a user.
            get_terms = Call("", "GET", "/v1/org/payments", "agent", call.actor, is_repeatable=True)
            terms = yield from replace(self, user_id=None).value(get_terms)
            asset, decimals = f"{terms['network']}/{terms['asset']}", terms["decimals"]
        price, quote = payer.reserve(due, asset, decimals), due.body["x402"]
        try:
            # The signer may choose among terms, so it gets only those that were checked.
            payment = payer.sign({**quote, "accepts": quote["accepts"][:1]})
            payment = (yield payment) if inspect.isawaitable(payment) else payment
        except BaseException:
            payer.release(price)
            raise
        return base64.b64encode(json.dumps(payment).encode()).decode()

    def _steward(self, keys: Keys, target: str) -> Steps[str]:
        """An agent that manages the target's org, since a suspended agent cannot wake itself."""
        name = f"steward_of_{target}"
        if not keys.find(name):
            org = (yield from self._me(target))["org_id"]
            of_org = f"steward_of_{uuid.uuid5(uuid.NAMESPACE_OID, org).hex}"
            if not keys.find(of_org):
                body = {"name": "steward", "org_id": org}
                steward = yield from self.value(Call("", "POST", "/v1/agents/register", "admin", None, body=body))
                keys.add(of_org, steward["api_key"])
            keys.add(name, keys.find(of_org) or "")
        return name
