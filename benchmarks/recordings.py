"""The outside recordings that strategies are scored on. experiments/benchmark*.toml say where they come from."""

import csv
import gzip
import json
import random
from dataclasses import dataclass
from pathlib import Path

from harness import ROOT

DATA = ROOT.parent / "shared" / "data"
HUB = sorted(path for path in DATA.glob("recordings/*.json.gz") if ".T4." not in path.name)
WIDE = sorted(DATA.glob("wide/*.csv.gz"))
HUB_EVALUATIONS = 220
WIDE_EVALUATIONS = 100
KEPT_RESULTS = ["time", "compile_time"]
OTHER_RESULTS = ["logic", "energy"]


@dataclass
class Suite:
    """Recordings that are scored over one budget."""

    name: str
    recordings: list[Path]
    evaluations: int

    def experiment(self, seed: int, repeats: int, strategies: str, in_flight: int = 1) -> str:
        """The text of an experiment file that runs these `[[strategy]]` tables."""
        paths = json.dumps([str(path.resolve()) for path in self.recordings])
        head = f"seed = {seed}\nrepeats = {repeats}\nbudget.evaluations = {self.evaluations}\n"
        return f"{head}[[problem]]\nreplay = {paths}\nin_flight = {in_flight}\n{strategies}"


def stem(path: Path) -> str:
    return path.name.split(".")[0]


def disguise(recording: Path, folder: Path) -> Path:
    """A copy with rows and parameters shuffled, parameters renamed, and no result but the time."""
    with gzip.open(recording, "rt", newline="") as file:
        rows = list(csv.DictReader(file))
    parameters = [name for name in rows[0] if name not in KEPT_RESULTS + OTHER_RESULTS]
    results = [name for name in KEPT_RESULTS if name in rows[0]]
    generator = random.Random(stem(recording))
    generator.shuffle(rows)
    generator.shuffle(parameters)

    folder.mkdir(parents=True, exist_ok=True)
    copy = folder / f"{stem(recording)}.csv"
    with copy.open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow([f"p{number}" for number in range(len(parameters))] + results)
        for row in rows:
            table.writerow(row[name] for name in parameters + results)
    return copy


def suites(folder: Path) -> list[Suite]:
    """The wide recordings, disguised in `folder`, and the hub's."""
    disguised = [disguise(recording, folder / "disguised") for recording in WIDE]
    return [Suite("wide", disguised, WIDE_EVALUATIONS), Suite("hub", HUB, HUB_EVALUATIONS)]
