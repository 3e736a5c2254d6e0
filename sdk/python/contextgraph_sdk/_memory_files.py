"""A tree of text files, each of which is one memory."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from .client import ContextGraph
from .exceptions import NotFoundError, ValidationError
from .models import Memory, Stored

ROOT = "/memories"
# The service trims a memory, so the text lies between its path and this.
_END = "\n¶"

Path = tuple[str, ...]


class Overtaken(Exception):
    """Another writer came first, and this one's step changed nothing."""


@dataclass
class File:
    memory_id: str
    text: str


def spelled(path: Path) -> str:
    return "/".join([ROOT, *path])


def _content(path: Path, text: str | None) -> str:
    return f"{spelled(path)}/" if text is None else f"{spelled(path)}\n{text}{_END}"


class Tree:
    """The files as they were when it was made. A directory has a memory only once it has been emptied."""

    def __init__(
        self, client: ContextGraph, agent_id: str, source: str, store: Callable[[str], Stored], *, is_users: bool
    ) -> None:
        self._client, self._agent_id, self._source, self._store = client, agent_id, source, store
        self._is_users = is_users
        self._memories: list[tuple[Path, Memory]] = []
        self.files: dict[Path, File] = {}
        self.directories: set[Path] = {()}
        self.has_masked = False
        # Of two that were made at once, the earlier counts.
        for memory in sorted(self._list(), key=lambda it: it["memory_id"], reverse=True):
            head, _, text = memory["content"].partition("\n")
            if head.startswith(f"{ROOT}/"):
                *folders, name = head.split("/")[2:]
                path = (*folders, name) if name else tuple(folders)
                self._memories.append((path, memory))
                self.directories.update(tuple(folders[:depth]) for depth in range(len(folders) + 1))
                if name:
                    self.files[path] = File(memory["memory_id"], text.removesuffix(_END))

    def _list(self) -> list[Memory]:
        listed = self._client.iter_memories(
            self._agent_id, source_uri=self._source, include_other_orgs=False, only_users=self._is_users or None
        )
        return [it for it in listed if it["agent_id"] == self._agent_id]

    def __contains__(self, path: Path) -> bool:
        return path in self.files or path in self.directories

    def is_under_a_file(self, path: Path) -> bool:
        return any(path[:depth] in self.files for depth in range(len(path)))

    def create(self, path: Path, text: str | None) -> None:
        """With no text, a directory."""
        stored = self._store(_content(path, text))
        self.has_masked |= bool(stored["masked"])
        if text is not None:
            made, head = stored["memory"]["memory_id"], _content(path, "").removesuffix(_END)
            rivals = (it for it in self._list() if it["content"].startswith(head) and it["memory_id"] != made)
            # If it is gone, that other memory is an edit of it.
            if any(it["replaces"] != made for it in rivals) and self._delete(made):
                raise Overtaken

    def write(self, path: Path, text: str) -> None:
        self._replace(self.files[path].memory_id, _content(path, text))

    def move(self, old: Path, new: Path) -> None:
        self._keep_parent(old)
        for path, memory in self._under(old):
            head, newline, text = memory["content"].partition("\n")
            moved = spelled(new + path[len(old) :]) + "/" * head.endswith("/")
            self._replace(memory["memory_id"], moved + newline + text)

    def remove(self, path: Path) -> None:
        self._keep_parent(path)
        for _, memory in self._under(path):
            self._delete(memory["memory_id"])

    def _under(self, top: Path) -> list[tuple[Path, Memory]]:
        return [(path, memory) for path, memory in self._memories if path[: len(top)] == top]

    def _keep_parent(self, path: Path) -> None:
        if len(path) > 1 and len(self._under(path[:-1])) == len(self._under(path)):
            self.create(path[:-1], None)

    def _replace(self, memory_id: str, content: str) -> None:
        """One transaction, which fails if another has changed the file since it was read."""
        try:
            self.has_masked |= bool(self._client.edit_memory(self._agent_id, memory_id, content)["masked"])
        except (NotFoundError, ValidationError) as error:
            if error.field:
                raise
            raise Overtaken from error
        # An edit archives the old text, which would then outlast the file.
        self._delete(memory_id)

    def _delete(self, memory_id: str) -> bool:
        with suppress(NotFoundError):
            self._client.delete_memory(self._agent_id, memory_id)
            return True
        return False
