"""The two clients."""

import asyncio
import copy
import os
from typing import Self, TypedDict, Unpack

import httpx

from . import _binary
from ._async_methods import AsyncMethods
from ._call import Call
from ._flow import Flow
from ._keys import Keys, LocalKeys
from ._methods import Methods
from .exceptions import AuthenticationError, ContextGraphConnectionError, MemoryDirectoryError
from .payments import Payer

StrPath = str | os.PathLike[str]


class Options(TypedDict, total=False):
    timeout: float
    """Seconds for a call, with all of its retries. The default is 30."""
    retries: int
    """The default is 3."""
    payer: Payer | None


class SyncedDirectory(TypedDict):
    directory_path: str
    session_id: str
    checkpoint_id: str
    cache_status: str
    files_written: list[str]


class _Client:
    _flow: Flow

    def __init__(self, flow: Flow) -> None: ...

    @classmethod
    def http(
        cls, base_url: str, api_key: str | None = None, *, admin_key: str | None = None, **options: Unpack[Options]
    ) -> Self:
        """A client of the service at `base_url`. `api_key` may be a token. `admin_key` is for the operator's routes."""
        return cls._at(base_url, Keys(_checked(api_key), _checked(admin_key)), options)

    @classmethod
    def local(cls, data_dir: StrPath | None = None, **options: Unpack[Options]) -> Self:
        """A client of this machine's own service, which is started if need be and outlives the program."""
        env = {} if data_dir is None else {"CG_DATA_DIR": os.path.abspath(data_dir), "CG_PORT": "0"}
        started = _binary.run(["start", "--keys"], env, ContextGraphConnectionError)
        return cls._at(started["url"], LocalKeys(started), options)

    @classmethod
    def _at(cls, url: str, keys: Keys, options: Options) -> Self:
        problem = ContextGraphConnectionError(f"{url} is no service address; one looks like http://127.0.0.1:8420")
        try:
            parsed = httpx.URL(url.strip())
        except httpx.InvalidURL as error:
            raise problem from error
        if parsed.userinfo:
            raise ContextGraphConnectionError("a service's address has no user or password; give the key beside it")
        if unknown := options.keys() - Options.__optional_keys__:
            raise TypeError(f"there is no option {min(unknown)}; there are timeout, retries and payer")
        if parsed.scheme not in ("http", "https") or not parsed.host:
            raise problem
        timeout, retries = options.get("timeout") or 30, options.get("retries", 3)
        return cls(Flow(str(parsed).rstrip("/"), keys, timeout, retries, options.get("payer")))

    @property
    def base_url(self) -> str:
        return self._flow.url

    @property
    def user_id(self) -> str | None:
        """The id that `for_user` was given."""
        return self._flow.user_id

    def for_user(self, user_id: str) -> Self:
        """A client whose every call is for this end user. It shares this one's connections and keys."""
        client = copy.copy(self)
        client._flow = self._flow.for_user(user_id)
        return client

    def add_key(self, agent_id: str, api_key: str) -> None:
        """Lets calls that name this agent act as it."""
        self._flow.keys.add(agent_id, _checked(api_key) or "")

    def _sync(self, agent_id: str, session_id: str, workspace: StrPath | None, doctor: bool) -> SyncedDirectory:
        arguments = ["memdir", "sync", f"--session={session_id}", *([] if doctor else ["--no-doctor"])]
        arguments += [] if workspace is None else [f"--workspace={os.fspath(workspace)}"]
        arguments += [] if self.user_id is None else [f"--user={self.user_id}"]
        # With no key, `cg` would fall back on the saved login.
        env = {"CG_SERVER_URL": self.base_url, "CG_AGENT_KEY": self._flow.keys.of_agent(agent_id) or "none"}
        synced: SyncedDirectory = _binary.run(arguments, env, MemoryDirectoryError, self._flow.timeout)
        return synced


def _checked(key: str | None) -> str | None:
    """httpx would quote a key that cannot be a header in its error."""
    key = key and key.strip()
    if key and not (key.isascii() and key.isprintable()):
        raise AuthenticationError("the key has characters that no key has", 401, "unauthenticated")
    return key or None


class ContextGraph(Methods, _Client):
    """Make one with `http` or `local`. Threads may share it."""

    def sync_memory_directory(
        self, agent_id: str, session_id: str, workspace_path: StrPath | None = None, include_doctor: bool = True
    ) -> SyncedDirectory:
        """Write the session's state into `.contextgraph/` in the workspace, by default the session's own."""
        self._run(self._flow.check_actor(Call("", "GET", "", "agent", agent_id)))
        return self._sync(agent_id, session_id, workspace_path, include_doctor)


def acts_for_a_user(client: ContextGraph, agent_id: str) -> bool:
    """Whether the client or its key is one user's. Its reads then also return what is no user's."""
    return bool(client.user_id or client.me(requester_agent_id=agent_id)["key"]["user_id"])


class AsyncContextGraph(AsyncMethods, _Client):
    """The same for asyncio. `local` blocks while the service starts."""

    async def sync_memory_directory(
        self, agent_id: str, session_id: str, workspace_path: StrPath | None = None, include_doctor: bool = True
    ) -> SyncedDirectory:
        """Write the session's state into `.contextgraph/` in the workspace, by default the session's own."""
        await self._run(self._flow.check_actor(Call("", "GET", "", "agent", agent_id)))
        return await asyncio.to_thread(self._sync, agent_id, session_id, workspace_path, include_doctor)
