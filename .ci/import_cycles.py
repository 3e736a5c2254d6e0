"""Fails if two top-level modules of a crate import each other, directly or through others. Tests are left out."""

import graphlib
import itertools
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# The context holds each feature's state, and each feature takes the context.
EXEMPT = {("service/src", "context")}

NOT_CODE = re.compile(r'//[^\n]*|r(#+)".*?"\1|"(?:\\.|[^"\\])*"|\'(?:\\.|[^\'\\])\'', re.DOTALL)
TEST_MODULE = re.compile(r"^#\[cfg\(test\)\]\n(?:pub\(crate\) )?mod \w+ \{.*", re.DOTALL | re.MULTILINE)
PATH_START = re.compile(r"\b(crate::|(?:super::)+)")


def code(file: Path) -> str:
    return TEST_MODULE.sub("", NOT_CODE.sub("", file.read_text()))


def first_segments(text: str) -> Iterator[str]:
    """The names that start the path, or each path of the `{…}` list, at the start of `text`."""
    depth = 0
    starts_path = True
    for token in re.finditer(r"\w+|\S", text):
        depth += {"{": 1, "}": -1}.get(token[0], 0)
        if starts_path and token[0].isidentifier():
            yield token[0]
        if depth == 0:
            return
        starts_path = depth == 1 and token[0] in "{,"


def reexports(source: Path) -> dict[str, str]:
    """The module behind each name that the crate's root exports again."""
    root = code(next(file for file in (source / "lib.rs", source / "main.rs") if file.exists()))
    uses = re.findall(r"^pub use (?:self::|crate::)?(\w+)::([^;]*);", root, re.MULTILINE)
    return {name: module for module, names in uses for name in re.findall(r"(\w+)\s*(?:[,}]|$)", names)}


def imports(source: Path) -> dict[str, dict[str, Path]]:
    """For each top-level module, those that it imports, each with one file that does so."""
    modules = {path.stem for path in source.iterdir()} - {"lib", "main"}
    exported = reexports(source)
    found: dict[str, dict[str, Path]] = defaultdict(dict)
    for file in sorted(source.rglob("*.rs")):
        path = [part for part in file.relative_to(source).with_suffix("").parts if part != "mod"]
        if path[0] not in modules or path[-1] in ("tests", "fuzz"):
            continue
        text = code(file)
        for start in PATH_START.finditer(text):
            if start[1] == "crate::" or start[1].count("super") >= len(path):
                for name in first_segments(text[start.end() :]):
                    module = name if name in modules else exported.get(name)
                    if module and module != path[0] and (source.relative_to(ROOT).as_posix(), module) not in EXEMPT:
                        found[path[0]].setdefault(module, file.relative_to(ROOT))
    return found


def main() -> int:
    status = 0
    for source in [ROOT / "src", *sorted(manifest.parent / "src" for manifest in ROOT.glob("*/Cargo.toml"))]:
        found = imports(source)
        try:
            graphlib.TopologicalSorter(found).prepare()
        except graphlib.CycleError as error:
            cycle = error.args[1][::-1]
            print(f"import cycle in {source.relative_to(ROOT)}: {' -> '.join(cycle)}")
            for importer, imported in itertools.pairwise(cycle):
                print(f"  {found[importer][imported]} imports {imported}")
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
