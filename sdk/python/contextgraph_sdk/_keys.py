"""Which key a call goes with."""

import os
import re
from collections import OrderedDict
from pathlib import Path
from typing import Any

from ._call import Call
from .exceptions import AuthenticationError

_OWNERS_MAX = 10_000


class Keys:
    """A client acts as the agents that it registered, and else as its own key's."""

    def __init__(self, own: str | None, admin: str | None) -> None:
        self.own, self.admin = own, admin
        self._agents: dict[str, str] = {}
        self._latest: str | None = None
        # Packs and jobs are asked for by their ids alone.
        self._owners: OrderedDict[str, str] = OrderedDict()

    def find(self, agent_id: str) -> str | None:
        return self._agents.get(agent_id)

    def of_agent(self, agent_id: str) -> str | None:
        return self.find(agent_id) or self.own

    def of_call(self, call: Call) -> str | None:
        actor = call.actor or self._owners.get(call.ids.get("id", ""))
        return self.of_agent(actor) if actor else self.own or self.find(self._latest or "")

    def needs_a_steward(self, target: str) -> bool:
        return bool(self.admin and self.find(target) and not self.own)

    def headers(self, call: Call) -> dict[str, str | None]:
        if call.key == "none":
            return {}
        if call.key == "admin" and self.admin:
            return {"X-Admin-Key": self.admin}
        # Without the admin key, a member registers its teammates.
        return {"X-Agent-Key": self.of_call(call), "X-Admin-Key": self.admin if call.as_operator else None}

    def add(self, agent_id: str, key: str) -> None:
        self._agents[agent_id] = key

    def renew(self, agent_id: str, key: str) -> None:
        self.own = key if self.of_agent(agent_id) == self.own else self.own
        self.add(agent_id, key)

    def learn(self, call: Call, reply: Any) -> None:
        if call.operation == "register_agent":
            self.add(reply["agent_id"], reply["api_key"])
            self._latest = reply["agent_id"]
        elif call.actor and isinstance(reply, dict) and (made := reply.get("pack_id") or reply.get("job_id")):
            self._owners[made] = call.actor
            if len(self._owners) > _OWNERS_MAX:
                self._owners.popitem(last=False)


class LocalKeys(Keys):
    """Keeps them beside the local service's data, so that a later program can act as the same agents."""

    def __init__(self, owner: dict[str, str]) -> None:
        super().__init__(owner["api_key"], owner["admin_key"])
        self._agents[owner["agent_id"]] = owner["api_key"]
        self._folder = Path(owner["data_dir"])

    def _file(self, agent_id: str) -> Path:
        if not re.fullmatch(r"\w{1,64}", agent_id):
            raise AuthenticationError(f"{agent_id[:40]!r} is no agent's id, which comes first", 401, "unauthenticated")
        return self._folder / f"agent.{agent_id}.key"

    def find(self, agent_id: str) -> str | None:
        if agent_id and agent_id not in self._agents and self._file(agent_id).is_file():
            self._agents[agent_id] = self._file(agent_id).read_text()
        return super().find(agent_id)

    def of_agent(self, agent_id: str) -> str:
        if key := self.find(agent_id):
            return key
        advice = f"this client has no key for {agent_id}; register it here, or pass its key to `add_key`"
        raise AuthenticationError(advice, 401, "unauthenticated")

    def of_call(self, call: Call) -> str | None:
        # These name no agent, and mean the org that the program has set up.
        if call.operation in ("list_verdicts", "sentinel_health") and not call.actor and self._latest:
            return self.find(self._latest)
        return super().of_call(call)

    def needs_a_steward(self, target: str) -> bool:
        return bool(self.find(target))

    def add(self, agent_id: str, key: str) -> None:
        super().add(agent_id, key)
        with open(self._file(agent_id), "w", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.write(key)
