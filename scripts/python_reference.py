"""Prints docs/python-reference.md, from the docstrings of the `tunelab` that it can import."""

import ast
import importlib
import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tunelab

HEAD = """# Python reference

This page lists every public name of the Python package. [Python](python.md) introduces them with examples.
`scripts/python_reference.py` writes the page from the docstrings, which `help()` also shows."""
MODULES = ["tunelab", "tunelab.blocks", "tunelab.triton", "tunelab.optuna", "tunelab.kernel_tuner"]


def signature(item: Any) -> str:
    """Without annotations, many of which name private types."""
    try:
        parameters = inspect.signature(item).parameters.values()
    except (TypeError, ValueError):
        return ""
    bare = [each.replace(annotation=each.empty) for each in parameters if each.name not in ["self", "cls"]]
    return str(inspect.Signature(bare))


def prose(docstring: str | None) -> str:
    """The items below `Args:` and the like become a list."""
    text = re.sub(r"^(\w+):\n(?= {4})", r"\1:\n\n", docstring or "", flags=re.MULTILINE)
    text = re.sub(r"^ {4}(\w[\w, *]*): ", r"- `\1`: ", text, flags=re.MULTILINE)
    return re.sub(r"^ {8}", "  ", text, flags=re.MULTILINE)


def members(kind: type) -> Iterator[str]:
    for name in dir(kind):
        owner = next(base for base in kind.__mro__ if name in vars(base)) if name[0] != "_" else object
        member = getattr(kind, name, None)
        if owner.__module__.startswith("tunelab") and type(member) is not kind:
            call = signature(member) if callable(member) else ""
            has_text = callable(member) or inspect.isdatadescriptor(member)
            text = " ".join((inspect.getdoc(member) or "").split()) if has_text else ""
            if text and not text.startswith("Alias for"):
                yield f"- `{name}{call}`: {text}"


def described(name: str, item: Any) -> Iterator[str]:
    yield f"### `{name}`"
    if callable(item) and (call := signature(item)) not in ["", "()", "(*args, **kwargs)"]:
        yield f"```text\n{name}{call}\n```"
    yield prose(inspect.getdoc(item)) if callable(item) else f"Short for `{item!r}`."
    if inspect.isclass(item):
        yield "\n".join(members(item))


def helion() -> Iterator[str]:
    """It is read and not imported, which would need Helion."""
    source = (Path(tunelab.__file__).parent / "helion" / "_autotuner.py").read_text()
    yield "## `tunelab.helion`"
    for node in ast.parse(source).body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield from [f"### `{node.name}`", prose(ast.get_docstring(node))]


def blocks() -> Iterator[str]:
    yield HEAD
    for module in map(importlib.import_module, MODULES):
        yield from [f"## `{module.__name__}`", prose(inspect.getdoc(module)).split("\n\n")[0]]
        own = [name for name, item in vars(module).items() if getattr(item, "__module__", "") == module.__name__]
        for name in getattr(module, "__all__", own):
            if name[0] != "_" and not inspect.ismodule(item := getattr(module, name)):
                yield from described(name, item)
    yield from helion()


if __name__ == "__main__":
    print(*filter(None, blocks()), sep="\n\n")
