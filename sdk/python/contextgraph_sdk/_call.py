"""One use of a route, before it has a key or an address."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

from .exceptions import NotFoundError


@dataclass
class Call:
    operation: str
    verb: str
    template: str
    key: str
    """Whose key the route takes: `agent`, `admin` or `none`."""
    actor: str | None
    ids: dict[str, str] = field(default_factory=dict)
    query: dict[str, Any] = field(default_factory=dict)
    headers: dict[str, str | None] = field(default_factory=dict)
    body: dict[str, Any] | None = None
    content: bytes | str | Iterable[str] | None = None
    may_be_text: bool = False
    has_no_reply: bool = False
    is_repeatable: bool = False
    as_operator: bool | None = None
    payment_token: str | None = None

    def path(self) -> str:
        # These would be read as steps to another route.
        if any(part in ("", ".", "..") for it in self.ids.values() for part in str(it).split("/")):
            raise NotFoundError(f"nothing has the id {', '.join(map(repr, self.ids.values()))}", 404, "not_found")
        escaped = {name: quote(str(it), safe="/" if name == "path" else "") for name, it in self.ids.items()}
        return self.template.format_map(escaped)


def given(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}
