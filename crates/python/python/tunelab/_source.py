"""Turns a kernel's source into keys of a problem file, and the files that they name."""

import os
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from . import _checks
from ._fingerprint import digest
from ._functions import Domain, Function

SUFFIXES = {"cuda": ".cu", "opencl": ".cl"}


@dataclass
class Source:
    keys: dict[str, Any]
    files: dict[str, bytes] = field(default_factory=dict)
    defines: dict[str, str] = field(default_factory=dict)


def source_of(given: object, language: str | None, domain: Domain) -> Source:
    """Of a list, the first item is compiled, and the others are files that it includes."""
    if language is not None:
        language = _checks.text("language", language).lower()
        if language not in SUFFIXES:
            raise ValueError(f"`language` must be `cuda` or `opencl`, and is `{language}`; tune others as a command")
    first, *headers = _checks.several(given) or [None]
    if callable(first):
        source = _generated(first, language, domain)
    elif _is_text(first):
        source = _written(first, language)
    else:
        source = Source(
            {"source": str(_checks.existing("source", first))} | ({"language": language} if language else {})
        )
    folders = [str(_checks.existing("source", header).parent) for header in headers]
    if any(b"#include" in text for text in source.files.values()):
        folders.insert(0, os.getcwd())
    source.keys["include"] = list(dict.fromkeys(folders))
    return source


def _is_text(source: object) -> bool:
    return isinstance(source, str) and "{" in source


def _language_of(text: str) -> str:
    return "cuda" if "__global__" in text else "opencl"


def _written(text: str, language: str | None) -> Source:
    file = f"kernel-{digest(text)}{SUFFIXES[language or _language_of(text)]}"
    return Source({"source": file}, {file: text.encode()})


def _generated(generate: Function, language: str | None, domain: Domain) -> Source:
    """Each text is a file, and the preprocessor chooses among them. So the problem file needs no Python."""

    def text_for(values: Any) -> str:
        given = generate(values)
        return str(given) if _is_text(given) else Path(_checks.existing("source", given)).read_text()

    names, texts = domain.tabulate("source", text_for)
    language = language or _language_of(next(iter(texts.values()), ""))
    conditions = defaultdict(list)
    for combination, text in texts.items():
        pairs = zip(names, combination, strict=True)
        places = [f"tunelab_place_of_{name} == {domain.lists[name].index(value)}" for name, value in pairs]
        conditions[text].append(f"({' && '.join(places) or 1})")
    files: dict[str, bytes] = {}
    lines = []
    for text, cases in conditions.items():
        variant = _written(text, language)
        files |= variant.files
        lines += [f"#if {' || '.join(cases)}", f'#include "{variant.keys["source"]}"', "#endif"]
    chooser = _written("\n".join([*lines, ""]), language)
    defines = {f"tunelab_place_of_{name}": f"{domain.lists[name]!r}.index({name})" for name in names}
    return Source(chooser.keys, files | chooser.files, defines)
