"""Asks a released binary for its flags, file keys, strategy options and CSV columns."""

import json
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = Any

FLAG = re.compile(r"^ +(?:(-\w), )?(--[\w-]+)( <)?")
VALUES = re.compile(r"\[possible values: ([^]]+)\]")
NO_VALUE = "a value is required"

# Between them, the reports of these stored folders have the tables of an experiment and of a tuning.
REPORTED_FOLDERS = ["folder-1-replayed", "folder-1-kernel"]


@dataclass
class Tunelab:
    binary: Path
    folder: Path

    def call(self, *words: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run([self.binary, *words], cwd=self.folder, capture_output=True, text=True)

    def output(self, *words: str) -> str:
        finished = self.call(*words)
        finished.check_returncode()
        return finished.stdout

    def accepts(self, *words: str) -> bool:
        return self.call(*words, "--help").returncode == 0


def aliases(checkout: Path) -> list[str]:
    """Other spellings of flags and values, which no help shows."""
    found = set()
    for source in (checkout / "crates/tunelab/src").rglob("*.rs"):
        found.update(re.findall(r'alias(?: = |\()"([\w-]+)"', source.read_text()))
    return sorted(found)


def entries(help_text: str, heading: str) -> list[str]:
    """The entries under the headings of a help text that match, each on one line."""
    found = []
    for section in re.findall(rf"^{heading}:\n((?: .*\n)+)", help_text, re.MULTILINE):
        found += re.split(r"\n(?= {2}\S| {6}--)", section.rstrip())
    return [re.sub(r"\n +", " ", entry) for entry in found]


def choices(tunelab: Tunelab, words: list[str], entry: str, spellings: list[str]) -> list[str]:
    listed = VALUES.search(entry)
    if listed is None:
        return []
    values = listed[1].split(", ")
    values += [alias for alias in spellings if alias not in values and tunelab.accepts(*words, alias)]
    return [" ".join([*words, value]) for value in values]


def flags(tunelab: Tunelab, command: list[str], spellings: list[str]) -> list[str]:
    """A line for this command, for each of its flags and possible values, and the same for its subcommands."""
    help_text = tunelab.output(*command, "-h")
    lines = [" ".join(command)] if command else []
    for entry in entries(help_text, "Arguments"):
        lines += choices(tunelab, command, entry, spellings)
    for entry in entries(help_text, "(?!Example)[A-Z].*"):
        flag = FLAG.match(entry)
        if flag is None:
            continue
        short, long, takes_value = flag.groups()
        names = [long, short] if short else [long]
        if takes_value:
            # The complaint about a missing value names the flag, whichever spelling was given.
            complaint = tunelab.call(*command, long).stderr
            assert NO_VALUE in complaint, complaint
            others = [f"--{alias}" for alias in spellings if f"--{alias}" != long]
            names += [other for other in others if tunelab.call(*command, other).stderr == complaint]
        lines.append(" ".join([*command, "|".join(names)]) + (" <VALUE>" if takes_value else ""))
        lines += choices(tunelab, [*command, long], entry, spellings)
    for entry in entries(help_text, "Commands"):
        name = entry.split()[0]
        if name != "help":
            lines += flags(tunelab, [*command, name], spellings)
    return lines


def schema_keys(root: Json, schema: Json, path: str) -> set[str]:
    if not isinstance(schema, dict):
        return set()
    if "$ref" in schema:
        schema = root["$defs"][schema["$ref"].removeprefix("#/$defs/")]
    words = [schema["const"]] if "const" in schema else schema.get("enum", [])
    found = {f"{path} = {word}" for word in words}
    for inner in [*schema.get("anyOf", []), *schema.get("oneOf", []), schema.get("items")]:
        found |= schema_keys(root, inner, path)
    for key, inner in schema.get("properties", {}).items():
        found.add(f"{path}.{key}")
        found |= schema_keys(root, inner, f"{path}.{key}")
    return found | schema_keys(root, schema.get("additionalProperties"), f"{path}.*")


def keys(tunelab: Tunelab) -> list[str]:
    lines = []
    for file in ["experiment", "problem"]:
        schema = json.loads(tunelab.output("schema", file))
        lines += sorted(schema_keys(schema, schema, file))
    return lines


def options(tunelab: Tunelab) -> list[str]:
    strategies = json.loads(tunelab.output("strategies", "--json"))
    return [" ".join([each["name"], *(option["name"] for option in each["options"])]) for each in strategies]


def columns(tunelab: Tunelab, stored: Path) -> list[str]:
    """The first line of each CSV file that the stored folders give."""
    lines = []
    for name in REPORTED_FOLDERS:
        folder = tunelab.folder / name
        shutil.copytree(stored / name / "out", folder)
        tunelab.output("report", name)
        tunelab.output("export", name, "--output", f"{name}/export.csv")
        for file in sorted(folder.rglob("*.csv")):
            lines.append(f"{file.relative_to(tunelab.folder)}: {file.read_text().splitlines()[0]}")
    return lines
