import random
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from anthropic.lib.tools import ToolError
from anthropic.tools.memory import BetaLocalFilesystemMemoryTool
from contextgraph_sdk import ContextGraphAnthropicMemoryTool

PIECES = ["", "a", "aa", "tea", " ", "\n", "\n\n", "\r\n", "\t", "é漢🙂", "\ufeff", "¶", "\n¶", "\u2028", "x" * 700]


def answer(tool, command):
    try:
        reply = tool.call(command)
    except ToolError as error:
        return f"refused: {error}"
    # A directory's size is its file system's.
    return re.sub(r"(?m)^\S+(\t.*/)$|(?<=items:\n)\S+", r"\1", reply)


def commands(roll, folder):
    def path():
        known = ["/" + str(it.relative_to(folder)) for it in sorted(folder.rglob("*"))]
        made_up = "/".join(["/memories", *roll.choices(["a", "b.md", "a-b", ".h", "Ü n"], k=roll.randrange(4))])
        return roll.choice(known) if roll.random() < 0.6 else made_up + roll.choice(["", "", "", "/"])

    def text(most=6):
        return "".join(roll.choices(PIECES, k=roll.randrange(most)))

    makers = {
        "create": lambda: {"path": path(), "file_text": text()},
        "view": lambda: {"path": path(), "view_range": roll.choice([None, [roll.randint(-1, 4), roll.randint(-2, 5)]])},
        "str_replace": lambda: {"path": path(), "old_str": roll.choice(PIECES), "new_str": text(3)},
        "insert": lambda: {"path": path(), "insert_line": roll.randint(-1, 3), "insert_text": text(3)},
        "rename": lambda: {"old_path": path(), "new_path": path()},
        "delete": lambda: {"path": path()},
    }
    for name in roll.choices(list(makers), weights=[6, 4, 4, 3, 3, 1], k=150):
        yield {"command": name, **makers[name]()}
    yield from ({"command": "view", "path": f"/{it.relative_to(folder)}"} for it in sorted(folder.rglob("*")))


@pytest.mark.parametrize("seed", range(6))
def test_it_answers_as_the_file_backend_does(cg, alice, tmp_path, seed):
    ours, theirs = ContextGraphAnthropicMemoryTool(cg, alice), BetaLocalFilesystemMemoryTool(str(tmp_path))
    for command in commands(random.Random(seed), tmp_path):
        assert answer(ours, command) == answer(theirs, command), command


def test_files_are_recalled_masked_kept_apart_and_gone_once_deleted(cg, alice, bob):
    tool = ContextGraphAnthropicMemoryTool(cg, alice, default_visibility="org")
    created = tool.call({"command": "create", "path": "/memories/n", "file_text": "Tea at postgres://a:hunter22@db/x"})
    assert created.endswith("masked.")
    tool.call({"command": "str_replace", "path": "/memories/n", "old_str": "Tea", "new_str": "Coffee"})
    assert "Coffee at postgres://a:[REDACTED" in cg.recall(bob, "coffee")[0]["memory_content"]
    for other in (ContextGraphAnthropicMemoryTool(cg, bob), ContextGraphAnthropicMemoryTool(cg, alice, namespace="b")):
        assert answer(other, {"command": "view", "path": "/memories/n"}).startswith("refused")
    for path, text in [
        ("/memoriesX/a", ""),
        ("/memories/a/../b", ""),
        ("/memories/a\nb", ""),
        ("/memories/a", "x" * 200_000),
    ]:
        assert answer(tool, {"command": "create", "path": path, "file_text": text}).startswith("refused")
    tool.clear_all_memory()
    assert cg.memories(alice, True, include_other_orgs=False) == []


def test_edits_at_once_all_count(cg, alice):
    tool = ContextGraphAnthropicMemoryTool(cg, alice)
    create = {"command": "create", "path": "/memories/n"}
    assert answer(tool, create) == "refused: memory: `file_text` is missing"
    with ThreadPoolExecutor() as pool:
        created = list(pool.map(lambda it: answer(tool, {**create, "file_text": it}), "abc"))
    assert sorted(it[:4] for it in created) == ["File", "refu", "refu"]
    insert = {"command": "insert", "path": "/memories/n", "insert_line": 0}
    with ThreadPoolExecutor() as pool:
        list(pool.map(tool.call, [{**insert, "insert_text": f"line{it}"} for it in range(6)]))
    assert sorted(re.findall(r"line(\d)", tool.call({"command": "view", "path": "/memories/n"}))) == list("012345")


def test_str_replace_with_no_new_text_deletes_the_old(cg, alice):
    tool = ContextGraphAnthropicMemoryTool(cg, alice, namespace="deleting")
    tool.call({"command": "create", "path": "/memories/n", "file_text": "Green tea"})
    assert tool.call({"command": "str_replace", "path": "/memories/n", "old_str": "Green "}).endswith("\ttea")
