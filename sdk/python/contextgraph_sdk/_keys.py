"""Which key a call goes with."""

import os
from collections import OrderedDict
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ._call import Call
from .exceptions import AuthenticationError

_PACKS_MAX = 10_000


class Keys:
    """A client acts as the agents that it registered, and else as its own key's."""

    def __init__(self, own: str | None, admin: str | None) -> None:
        self.own, self.admin = own, admin
        self._agents: dict[str, str] = {}
        self._latest: str | None = None
        # A pack is read by its id alone, and only by its owner.
        self._packs: OrderedDict[str, str] = OrderedDict()

    def of_agent(self, agent_id: str) -> str | None:
        return self._agents.get(agent_id, self.own)

    def of_call(self, call: Call) -> str | None:
        actor = call.actor or self._packs.get(call.ids.get("id", ""))
        return self.of_agent(actor) if actor else self.own or self._latest

    def headers(self, call: Call) -> dict[str, str | None]:
        if call.key == "none":
            return {}
        if call.key == "admin" and self.admin:
            return {"X-Admin-Key": self.admin}
        # Without the admin key, a member registers its teammates.
        key = self.of_call(call)
        return {"X-Agent-Key": key, "X-Admin-Key": self.admin if call.as_operator else None}

    def add(self, agent_id: str, key: str) -> None:
        self._agents[agent_id] = key

    def learn(self, call: Call, reply: Any) -> None:
        if call.operation == "register_agent":
            self.add(reply["agent_id"], reply["api_key"])
            self._latest = reply["api_key"]
        elif call.operation == "compile_context":
            self._packs[reply["pack_id"]] = reply["agent_id"]
            if len(self._packs) > _PACKS_MAX:
                self._packs.popitem(last=False)


class LocalKeys(Keys):
    """Keeps them beside the local service's data, so that a later program can act as the same agents."""

    def __init__(self, owner: dict[str, str]) -> None:
        super().__init__(owner["api_key"], owner["admin_key"])
        self._agents[owner["agent_id"]] = owner["api_key"]
        self._folder = Path(owner["data_dir"])

    def _file(self, name: str) -> Path:
        return self._folder / f"agent.{quote(name, safe='')}.key"

    def find(self, name: str) -> str | None:
        if name not in self._agents and self._file(name).is_file():
            self._agents[name] = self._file(name).read_text()
        return self._agents.get(name)

    def of_agent(self, agent_id: str) -> str:
        if key := self.find(agent_id):
            return key
        advice = f"this client has no key for {agent_id}; register it here, or pass its key to `add_key`"
        raise AuthenticationError(advice, 401, "unauthenticated")

    def of_call(self, call: Call) -> str | None:
        # These name no agent, and mean the org that the program has set up.
        if call.operation in ("list_verdicts", "sentinel_health") and not call.actor:
            return self._latest or self.own
        return super().of_call(call)

    def add(self, agent_id: str, key: str) -> None:
        super().add(agent_id, key)
        with open(self._file(agent_id), "w", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.write(key)
