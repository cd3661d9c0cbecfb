"""Tests the CUDA back end on a real NVIDIA GPU, which CI lacks. It needs only Python.

Each check runs on its own, with a timeout, and the others go on if it fails. No kernel here runs for ever or leaves
its buffers.
"""

import argparse
import csv
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

PROBLEMS = Path(__file__).resolve().parent / "gpu"
HUB_PROBLEMS = Path(__file__).resolve().parent.parent / "experiments" / "hub"
MANUAL = Path(__file__).resolve().parent.parent / "docs" / "cuda.md"
IN_ORDER = ["--strategy=exhaustive", "--in-flight=1"]

Row = dict[str, Any]


@dataclass
class Session:
    """One check's folder, and all that its commands have printed."""

    options: argparse.Namespace
    folder: Path
    deadline: float
    log: list[str] = field(default_factory=list)

    def text(self, *arguments: object) -> str:
        """What a command prints. It must succeed."""
        words = [str(argument) for argument in arguments]
        self.log.append(f"$ tunelab {' '.join(words)}")
        # With a lock of its own, no check waits for another.
        environment = {**os.environ, "TUNELAB_LOCK_DIR": str(self.folder)}
        try:
            ended = subprocess.run(
                [self.options.tunelab, *words],
                cwd=self.folder,
                env=environment,
                capture_output=True,
                text=True,
                timeout=max(0.1, self.deadline - time.monotonic()),
            )
        except subprocess.TimeoutExpired as expired:
            self.log.append(f"{expired.stdout!r}\n{expired.stderr!r}")
            for journal in self.folder.glob("out/journal.jsonl"):
                self.log.append(journal.read_text()[-6000:])
            raise
        printed = json.dumps(json.loads(ended.stdout)) if ended.stdout.startswith(("{", "[")) else ended.stdout
        self.log.append(f"{printed}\n{ended.stderr}")
        assert ended.returncode == 0, f"the exit status is {ended.returncode}"
        return ended.stdout

    def tune(self, problem: Path, *arguments: object) -> tuple[Any, list[Row]]:
        """A tuning's result, and its evaluations."""
        result = json.loads(self.text("tune", problem, "--out=out", "--jobs=4", "--json", *arguments))
        records = map(json.loads, (self.folder / "out" / "journal.jsonl").read_text().splitlines())
        rows = [{"status": "ok", **record["evaluated"][1]} for record in records if "evaluated" in record]
        self.log += map(json.dumps, rows)
        return result, rows

    def hub(self) -> Path:
        """A copy of the problem files for the hub's kernels, with those in their place."""
        shutil.copytree(HUB_PROBLEMS, self.folder / "hub", ignore=shutil.ignore_patterns("kernels"))
        (self.folder / "hub" / "kernels").symlink_to(self.options.hub)
        return self.folder / "hub"


def expect(found: object, wanted: object) -> None:
    assert found == wanted, f"found {found}, not {wanted}"


def devices(session: Session) -> None:
    """Both back ends know a GPU by the same name and PCI address, from which its lock is made."""
    listed = json.loads(session.text("devices", "--json"))
    known: dict[str, set[tuple[str, str]]] = {"CUDA": set(), "OpenCL": set()}
    for device in listed:
        if "NVIDIA" in device["identity"]["vendor"]:
            known[device["identity"]["backend"]].add((device["identity"]["name"], device["address"]))
    assert known["CUDA"], "there is no CUDA device"
    expect(known["OpenCL"] or known["CUDA"], known["CUDA"])


def statuses(session: Session) -> None:
    """Each kind of failure gets its status, and the variant after it works."""
    result, rows = session.tune(PROBLEMS / "statuses.toml", *IN_ORDER)
    failures = ["incorrect", "compile", "runtime", "runtime", "limit", "limit", "limit", "incorrect", "limit"]
    expect([row["status"] for row in rows], [status for failure in failures for status in ["ok", failure]])
    assert "y[5000]" in rows[1]["log"] and "not the last" in rows[15]["log"]
    expect(result["spent"]["statuses"]["ok"], len(failures))
    assert rows[12]["metrics"]["shared_bytes"] > 48 << 10


def arguments(session: Session) -> None:
    """Templates, structs, symbols, literals and large shared memory all arrive, and the winner is kept."""
    result, _ = session.tune(PROBLEMS / "arguments.toml", "--strategy=exhaustive", "--db=tuned.jsonl")
    expect(result["spent"]["statuses"], {"ok": 32})
    assert result["verified"] and result["best"]["metrics"]["registers"] > 0
    query = ["db", "query", "--db=tuned.jsonl", "--kernel=arguments", "--size=4096", "--json"]
    answer = json.loads(session.text(*query, "--device=0"))
    expect(answer["configuration"], result["best"]["configuration"])


def types(session: Session) -> None:
    """The comparison on the device finds one wrong number of any type."""
    _, rows = session.tune(PROBLEMS / "types.toml", "--strategy=exhaustive")
    expect(sorted((row["values"][1], row["status"]) for row in rows), [(0, "ok")] * 12 + [(1, "incorrect")] * 12)
    assert all("y[3001]" in row["log"] for row in rows if row["status"] != "ok")


def clock(session: Session) -> None:
    """Times are milliseconds of the stage that took them, and a launch that takes too long costs only its worker."""
    _, rows = session.tune(PROBLEMS / "clock.toml", *IN_ORDER)
    expect([row["status"] for row in rows], ["ok", "timeout", "ok"])
    stages = rows[2]["metrics"]
    assert stages["time_first"] > max(1.9, stages["time_second"])


def energy(session: Session) -> None:
    """Through both back ends, repeated measurements agree within 3%, and four times the work takes far more."""
    for name in ["energy.cl", "energy.toml"]:
        shutil.copy(PROBLEMS / name, session.folder)
    problem = session.folder / "energy.toml"
    experiment = session.folder / "all.toml"
    experiment.write_text('[[problem]]\nfile = "energy.toml"\n[[strategy]]\nuse = "exhaustive"\n')
    for language in ["cuda", "opencl"]:
        problem.write_text((PROBLEMS / "energy.toml").read_text().replace("entry", f'language = "{language}"\nentry'))
        session.text("run", experiment, f"--out={language}")
        rows = list(csv.DictReader(session.text("export", language, "--format=csv").splitlines()))
        session.log += map(json.dumps, rows)
        light, heavy = (
            [float(row["energy"]) for row in rows if json.loads(row["configuration"])["WORK"] == work]
            for work in [2000, 8000]
        )
        print(f"{language}: {light} mJ and {heavy} mJ")
        expect((len(light), len(heavy)), (3, 3))
        assert max(light) < 1.03 * min(light) and max(heavy) < 1.03 * min(heavy)
        assert 3 < heavy[0] / light[0] < 5
        assert all(float(row[name]) > 0 for row in rows for name in ["power", "clock", "temperature"])


def images(session: Session) -> None:
    """NVIDIA's OpenCL takes images, samplers and structs."""
    _, rows = session.tune(PROBLEMS / "images.toml", *IN_ORDER)
    expect([row["status"] for row in rows], ["ok", "incorrect", "incorrect"])


def manual(session: Session) -> None:
    """The manual's example works, and its winner's shared memory is what the file asks for."""
    for name, content in re.findall(r'```\w+ title="(.*?)"\n(.*?)```', MANUAL.read_text(), re.DOTALL):
        (session.folder / name).write_text(content)
    session.text("try", "blur.toml", "BLOCK=1024", "PER_THREAD=16", "FAST=--use_fast_math")
    result, _ = session.tune(session.folder / "blur.toml")
    expect((result["spent"]["statuses"], result["verified"], result["warnings"]), ({"ok": 8}, True, []))
    expect(result["best"]["metrics"]["shared_bytes"], result["best"]["kernel"]["launches"][0]["shared_memory"])


def hub_t1(session: Session) -> None:
    """The hub's T1 file runs as it is. Small tiles compile soonest."""
    narrowed = ["--set=tile_size_x=1", "--set=tile_size_y=1", "--set=block_size_y=[8, 16]"]
    _, rows = session.tune(session.options.hub / "convolution_milo.json", "--evaluations=6", *narrowed)
    expect([row["status"] for row in rows], ["ok"] * 6)


def tune_verified(session: Session, name: str, *narrowed: str) -> None:
    settings = [f"--set={setting}" for setting in narrowed]
    result, rows = session.tune(session.hub() / f"{name}.toml", "--evaluations=4", "--launches=1", *settings)
    expect([row["status"] for row in rows], ["ok"] * 4)
    # The narrowed space lacks the default, and hotspot's reference has a buffer of its own.
    unforeseen = [text for text in result["warnings"] if "the default is not" not in text and "`odd`" not in text]
    expect((result["verified"], unforeseen), (True, []))


def hub_convolution(session: Session) -> None:
    tune_verified(session, "convolution", "tile_size_x=[1, 2]", "tile_size_y=1", "block_size_y=8")


def hub_dedispersion(session: Session) -> None:
    tune_verified(session, "dedispersion", "block_size_x=16", "block_size_y=32", "tile_size_x=[1, 3]")


def hub_hotspot(session: Session) -> None:
    narrowed = ["block_size_x=[32, 96]", "block_size_y=4", "tile_size_x=1", "tile_size_y=[1, 3]"]
    tune_verified(session, "hotspot", *narrowed)


Check = Callable[[Session], None]
CHECKS: list[Check] = [devices, statuses, arguments, types, images, manual]
HUB_CHECKS: list[Check] = [hub_t1, hub_convolution, hub_dedispersion, hub_hotspot]
# Other checks' kernels would lengthen their launches.
LONE_CHECKS: list[Check] = [clock, energy]


def run(check: Check, options: argparse.Namespace) -> bool:
    started = time.monotonic()
    with tempfile.TemporaryDirectory() as folder:
        session = Session(options, Path(folder), started + options.timeout)
        passed = True
        try:
            check(session)
        except Exception:
            session.log.append(traceback.format_exc())
            passed = False
    verdict = f"{'ok' if passed else 'FAILED'}: {check.__name__} ({time.monotonic() - started:.1f} s)"
    print("\n".join([verdict, *(session.log if options.verbose or not passed else [])]), flush=True)
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tunelab", type=os.path.abspath, help="the executable")
    parser.add_argument("--hub", type=lambda path: Path(path).resolve(), help="the kernels of the FAIR Benchmark Hub")
    parser.add_argument("--only", nargs="+", choices=[check.__name__ for check in CHECKS + HUB_CHECKS + LONE_CHECKS])
    parser.add_argument("--timeout", type=float, default=180, help="the seconds for one check")
    parser.add_argument("--at-once", type=int, default=1, help="how many checks run at a time")
    parser.add_argument("--verbose", action="store_true", help="shows the output of checks that pass too")
    options = parser.parse_args()
    if not options.hub:
        print("skipped: the hub's kernels, which need --hub")

    def chosen(checks: list[Check]) -> list[Check]:
        return [check for check in checks if not options.only or check.__name__ in options.only]

    with ThreadPoolExecutor(options.at_once) as pool:
        together = chosen(CHECKS + (HUB_CHECKS if options.hub else []))
        verdicts = list(pool.map(lambda check: run(check, options), together))
    verdicts += [run(check, options) for check in chosen(LONE_CHECKS)]
    print(f"{sum(verdicts)} of {len(verdicts)} checks passed")
    return 0 if verdicts and all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
