"""Finds, in rustdoc's JSON, the public items of a release and every path that leads to each."""

import json
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = Any

FORMAT_VERSION = 57


def tagged(value: Json) -> tuple[str, Json]:
    """The variant and the contents of an enum, as serde writes it."""
    if isinstance(value, str):
        return value, None
    [(tag, contents)] = value.items()
    return tag, contents


class Crate:
    def __init__(self, file: Path) -> None:
        self.name = file.stem
        self.document = json.loads(file.read_text())
        if self.document["format_version"] != FORMAT_VERSION:
            raise SystemExit(f"{file} is not in format {FORMAT_VERSION}; check this script against the new one")

    def item(self, number: int) -> Json:
        return self.document["index"][str(number)]

    def origin(self, number: int) -> str:
        """The path at which an item is defined, which is the same from every crate."""
        return "::".join(self.document["paths"][str(number)]["path"])

    def own_items(self) -> list[Json]:
        items = [item for item in self.document["index"].values() if item["crate_id"] == 0]
        return sorted(items, key=lambda item: item["id"])


@dataclass
class Definition:
    crate: Crate
    item: Json


class Release:
    def __init__(self, crates: list[Crate]) -> None:
        self.crates = crates
        self.definitions: dict[str, Definition] = {}
        for crate in crates:
            for item in crate.own_items():
                if str(item["id"]) in crate.document["paths"]:
                    self.definitions[crate.origin(item["id"])] = Definition(crate, item)
        # By origin. Rustdoc has already left out the hidden modules.
        self.paths: dict[str, list[str]] = defaultdict(list)
        for crate in crates:
            self.visit(crate.name, crate.name)
        for origin, paths in self.paths.items():
            home = origin.split("::")[0]
            paths.sort(key=lambda path: (not path.startswith(f"{home}::"), path))

    def visit(self, origin: str, path: str) -> None:
        self.paths[origin].append(path)
        definition = self.definitions.get(origin)
        if definition is None or "module" not in definition.item["inner"]:
            return
        crate = definition.crate
        for number in definition.item["inner"]["module"]["items"]:
            member = crate.item(number)
            export = member["inner"].get("use")
            if export is None:
                self.visit(crate.origin(number), f"{path}::{member['name']}")
            elif export["is_glob"]:
                raise NotImplementedError(f"the glob in {path}")
            else:
                self.visit(crate.origin(export["id"]), f"{path}::{export['name']}")
