"""Fails if modules of one crate import each other in a circle.

Siblings are compared: the files and folders of one folder, each with all that it holds.
"""

import graphlib
import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
IMPORT = re.compile(r"^(?:pub(?:\([\w ]+\))? )?use (crate|super)::([^;]+);", re.MULTILINE)


def module_of(file: Path, source: Path) -> tuple[str, ...]:
    """The path of the module that a file holds."""
    parts = file.relative_to(source).with_suffix("").parts
    return parts[:-1] if parts[-1] in ("mod", "lib", "main") else parts


def paths_in(tree: str) -> list[tuple[str, ...]]:
    """The paths that the tree of a `use` spells out."""
    paths = []
    prefixes: list[tuple[str, ...]] = [()]
    path: tuple[str, ...] = ()
    for token in re.findall(r"\w+|[{},]", tree + ","):
        if token == "{":
            prefixes.append(path)
        elif token in ",}":
            paths.append(path)
            if token == "}":
                prefixes.pop()
            path = prefixes[-1]
        else:
            path += (token,)
    return paths


def imports_between_siblings(source: Path) -> dict[str, set[str]]:
    """For each module, the siblings that it or a module in it imports from."""
    modules = {module_of(file, source): file for file in source.rglob("*.rs")}
    graph: dict[str, set[str]] = {}
    for module, file in modules.items():
        for start, tree in IMPORT.findall(file.read_text()):
            for path in paths_in(tree):
                target = (module[:-1] if start == "super" else ()) + path
                pairs = enumerate(zip(module, target, strict=False), start=1)
                depth = next((depth for depth, (own, other) in pairs if own != other), None)
                if depth is not None and target[:depth] in modules:
                    graph.setdefault("::".join(module[:depth]), set()).add("::".join(target[:depth]))
    return graph


def main() -> int:
    status = 0
    for source in sorted(ROOT.glob("crates/*/src")):
        try:
            graphlib.TopologicalSorter(imports_between_siblings(source)).prepare()
        except graphlib.CycleError as error:
            print(f"{source.parent.name} has an import circle: {' ← '.join(error.args[1])}", file=sys.stderr)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
