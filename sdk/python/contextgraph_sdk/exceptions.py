"""Everything that the SDK raises."""

from typing import Any

import httpx


class ContextGraphSDKError(Exception):
    """The root of all of them."""


class MemoryDirectoryError(ContextGraphSDKError):
    """The `.contextgraph/` directory could not be written."""


class TurnNotStoredError(ContextGraphSDKError):
    """The agent answered, but its turn may not be stored. `result` is the run's, and `messages` can be sent again."""

    def __init__(self, message: str, messages: list[dict[str, str]], result: Any) -> None:
        super().__init__(message)
        self.messages, self.result = messages, result


class ContextGraphTransportError(ContextGraphSDKError):
    """No usable reply came. A write may still have happened."""


class ContextGraphConnectionError(ContextGraphTransportError):
    """The service could not be reached or started, or did not answer in time."""


class ContextGraphAPIError(ContextGraphSDKError):
    """The service refused. Match on `code`; `body` is its whole reply."""

    def __init__(self, message: str, status_code: int = 0, code: str = "", body: dict[str, Any] | None = None) -> None:
        super().__init__(message)
        self.message, self.status_code, self.code, self.body = message, status_code, code, body or {}
        self.field: str = self.body.get("field", "")


class ValidationError(ContextGraphAPIError):
    """400."""


class AuthenticationError(ContextGraphAPIError):
    """401."""


class PermissionDeniedError(ContextGraphAPIError):
    """403."""


class NotFoundError(ContextGraphAPIError):
    """404."""


class ServerError(ContextGraphAPIError):
    """Any other status."""


class PaymentRequiredError(ServerError):
    """402. `body["offer"]` says what is for sale."""


class SpendingCapError(PaymentRequiredError):
    """The payer's limits forbid the purchase, so nothing was signed."""


class ConflictError(ServerError):
    """409."""


class InvalidRequestError(ValidationError, ServerError):
    """422."""


class RateLimitError(ServerError):
    """429."""


_BY_STATUS: dict[int, type[ContextGraphAPIError]] = {
    400: ValidationError,
    401: AuthenticationError,
    402: PaymentRequiredError,
    403: PermissionDeniedError,
    404: NotFoundError,
    409: ConflictError,
    422: InvalidRequestError,
    429: RateLimitError,
}


def refusal(response: httpx.Response) -> ContextGraphAPIError:
    try:
        body = dict(response.json())
    except (ValueError, TypeError):
        # A proxy's own page.
        body = {}
    detail = body.get("detail") or f"{response.url} answered {response.status_code} {response.reason_phrase}"
    message = detail[0]["msg"] if isinstance(detail, list) else detail
    return _BY_STATUS.get(response.status_code, ServerError)(message, response.status_code, body.get("code", ""), body)
