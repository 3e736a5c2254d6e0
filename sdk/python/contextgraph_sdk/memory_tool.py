"""A backend for Anthropic's memory tool. Its replies are worded as models know them from the file backend."""

import json
import random
import re
import time
from collections.abc import Callable
from functools import cache
from urllib.parse import quote

from anthropic.lib.tools import BetaFunctionToolResultType, ToolError
from anthropic.tools.memory import BetaAbstractMemoryTool
from anthropic.types import beta

from ._memory_files import ROOT, Overtaken, Path, Tree, spelled
from .client import ContextGraph, acts_for_a_user
from .exceptions import InvalidRequestError
from .models import Stored, Visibility

_TRIES = 50


def _parse(text: str) -> Path:
    if text != ROOT and not text.startswith(f"{ROOT}/"):
        raise ToolError(f"Path must start with {ROOT}, got: {text}")
    path = tuple(it for it in text.split("/")[2:] if it not in ("", "."))
    if ".." in path:
        raise _refusal("path leads outside the root", text)
    if any(len(it) > 255 or re.search(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]", it) for it in path):
        raise _refusal("not a path this module accepts", text)
    return path


def _refusal(problem: str, given: str) -> ToolError:
    return ToolError(f"memory: {problem}: {json.dumps(given.removeprefix(ROOT).lstrip('/'), ensure_ascii=False)}")


def _reachable(tree: Tree, given: str) -> Path:
    if tree.is_under_a_file(path := _parse(given)):
        raise _refusal("not a directory", given)
    return path


def _free(tree: Tree, given: str) -> Path:
    if (path := _reachable(tree, given)) in tree:
        raise _refusal("already exists", given)
    return path


def _below_the_root(tree: Tree, given: str) -> Path:
    if not (path := _reachable(tree, given)):
        raise _refusal("not a path this module accepts", given)
    return path


def _read(tree: Tree, given: str) -> tuple[Path, str]:
    path = _parse(given)
    if path in tree.directories:
        raise _refusal("not a regular file", given)
    if path not in tree.files:
        raise ToolError(f"The path {given} does not exist. Please provide a valid path.")
    return path, tree.files[path].text


def _numbered(text: str, start: int, end: int | None) -> str:
    return "\n".join(f"{number:6}\t{line}" for number, line in enumerate(text.split("\n")[start:end], start + 1))


def _size(text: str) -> str:
    size = len(text.encode())
    if size < 1024:
        return f"{size}B"
    return f"{size // 1024}K" if size % 1024 == 0 else f"{size / 1024:.1f}K"


def _listing(tree: Tree, top: Path, given: str) -> str:
    lines = [
        f"Here're the files and directories up to 2 levels deep in {given}, excluding hidden items:",
        f"4K\t{given}",
    ]
    for path in sorted([*tree.files, *tree.directories]):
        below = path[len(top) :]
        if path[: len(top)] == top and 1 <= len(below) <= 2 and not any(it.startswith(".") for it in below):
            file = tree.files.get(path)
            lines.append(f"{_size(file.text)}\t{spelled(path)}" if file else f"4K\t{spelled(path)}/")
    return "\n".join(lines)


class ContextGraphAnthropicMemoryTool(BetaAbstractMemoryTool):
    """Each file is a memory of this agent, which recall finds like any other. Each user and namespace has a tree."""

    def __init__(
        self,
        client: ContextGraph,
        agent_id: str,
        *,
        namespace: str = "default",
        default_visibility: Visibility = "private",
        default_license: str | None = None,
        default_metadata: dict[str, str] | None = None,
        default_access_list: list[str] | None = None,
        default_price: float | None = None,
        default_expires_in_days: int | None = None,
    ) -> None:
        super().__init__()
        source = f"claude-memory://{quote(namespace, safe='')}"

        def store(content: str) -> Stored:
            return client.store(
                agent_id,
                content,
                default_visibility,
                default_license,
                default_metadata,
                source_type="anthropic_memory_file",
                source_uri=source,
                access_list=default_access_list,
                price=default_price,
                expires_in_days=default_expires_in_days,
            )

        is_users = cache(lambda: acts_for_a_user(client, agent_id))
        self._load: Callable[[], Tree] = lambda: Tree(client, agent_id, source, store, is_users=is_users())

    def _with_tree(self, act: Callable[[Tree], str]) -> str:
        """After another writer, the command is carried out on what that left."""
        for tries in range(_TRIES):
            tree = self._load()
            try:
                return act(tree) + "\nSecrets in the path or the text were masked." * tree.has_masked
            except InvalidRequestError as error:
                raise ToolError(f"memory: {error}") from error
            except Overtaken:
                time.sleep(random.uniform(0, 0.02 * tries))
        raise ToolError("memory: others keep changing this file; try again")

    def execute(self, command: beta.BetaMemoryTool20250818Command) -> BetaFunctionToolResultType:
        # What a model sends is not checked before this.
        for name, field in type(command).model_fields.items():
            # With no `new_str`, the old text is deleted.
            if field.is_required() and name != "new_str" and getattr(command, name, None) is None:
                raise ToolError(f"memory: `{name}` is missing")
        return super().execute(command)

    def view(self, command: beta.BetaMemoryTool20250818ViewCommand) -> str:
        tree, path = self._load(), _parse(command.path)
        if path in tree.directories:
            return _listing(tree, path, command.path)
        first, last = command.view_range if command.view_range and len(command.view_range) == 2 else (1, -1)
        lines = _numbered(_read(tree, command.path)[1], max(first, 1) - 1, None if last == -1 else last)
        return f"Here's the content of {command.path} with line numbers:\n{lines}"

    def create(self, command: beta.BetaMemoryTool20250818CreateCommand) -> str:
        def act(tree: Tree) -> str:
            tree.create(_free(tree, command.path), command.file_text)
            return f"File created successfully at: {command.path}"

        return self._with_tree(act)

    def str_replace(self, command: beta.BetaMemoryTool20250818StrReplaceCommand) -> str:
        def act(tree: Tree) -> str:
            (path, text), old, refused = _read(tree, command.path), command.old_str, "No replacement was performed"
            lines = [text.count("\n", 0, it.start()) + 1 for it in re.finditer(f"(?={re.escape(old)})", text)]
            if not lines:
                raise ToolError(f"{refused}, old_str `{old}` did not appear verbatim in {command.path}.")
            if text.count(old) > 1:
                places = f"old_str `{old}` in lines: {', '.join(map(str, lines))}"
                raise ToolError(f"{refused}. Multiple occurrences of {places}. Please ensure it is unique")
            text = text.replace(old, getattr(command, "new_str", None) or "")
            tree.write(path, text)
            said = "The memory file has been edited. Here is the snippet showing the change (with line numbers):"
            return f"{said}\n{_numbered(text, max(lines[0] - 3, 0), lines[0] + 2)}"

        return self._with_tree(act)

    def insert(self, command: beta.BetaMemoryTool20250818InsertCommand) -> str:
        def act(tree: Tree) -> str:
            (path, text), at = _read(tree, command.path), command.insert_line
            lines = text.removesuffix("\n").split("\n") if text else []
            if at not in range(len(lines) + 1):
                raise ToolError(
                    f"Invalid `insert_line` parameter: {at}. It should be within the range [0, {len(lines)}]."
                )
            text = "\n".join([*lines[:at], command.insert_text.rstrip("\n"), *lines[at:]])
            tree.write(path, text.removesuffix("\n") + "\n")
            return f"The file {command.path} has been edited."

        return self._with_tree(act)

    def delete(self, command: beta.BetaMemoryTool20250818DeleteCommand) -> str:
        tree = self._load()
        if (path := _below_the_root(tree, command.path)) not in tree:
            raise ToolError(f"The path {command.path} does not exist")
        tree.remove(path)
        return f"Successfully deleted {command.path}"

    def rename(self, command: beta.BetaMemoryTool20250818RenameCommand) -> str:
        def act(tree: Tree) -> str:
            if (old := _below_the_root(tree, command.old_path)) not in tree:
                raise _refusal("no such file or directory", command.old_path)
            new = _free(tree, command.new_path)
            if new[: len(old)] == old:
                # The file backend has made the parents by the time it finds this out.
                if new[:-1] not in tree:
                    tree.create(new[:-1], None)
                raise _refusal("file system error (EINVAL)", command.new_path)
            tree.move(old, new)
            return f"Successfully renamed {command.old_path} to {command.new_path}"

        return self._with_tree(act)

    def clear_all_memory(self) -> str:
        self._load().remove(())
        return "All memory cleared"
