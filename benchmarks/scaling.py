"""Times each feature at a usual size and at ten times that, through the command line, Python and Rust.

The inputs are generated. `python` needs the Python package, and `rust` the example `time_features`.
"""

import functools
import itertools
import math
import random
import shutil
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

from harness import PROBLEMS, Tunelab, cold_caches, parser, timed

Features = Iterator[tuple[str, Callable[[], object]]]
SCALES = [1, 10]
EXPERIMENT = """
seed = 1
repeats = {repeats}
budget = {{ evaluations = 100 }}
problem = [{{ suite = "standard/train" }}]
strategy = [{{ use = "random" }}, {{ use = "annealing" }}, {{ use = "genetic" }}]
"""
COMMAND = """
space.parameters.A = {{ from = 1, to = {values} }}
command.run = ["true", "{{A}}"]
"""
KERNEL = "kernel void twice(global float *x) { x[get_global_id(0)] *= 2 + 0 * TAG; }"


def write_table(path: Path, lengths: dict[str, int], seed: int) -> None:
    """A recording with a row for each combination of so many values."""
    noise = random.Random(seed)
    with path.open("w") as file:
        print(*lengths, "time", "energy", sep=",", file=file)
        for row in itertools.product(*(range(1, length + 1) for length in lengths.values())):
            waves = [2 + math.sin(one * other / 17) for one, other in itertools.pairwise(row)]
            print(
                *row, f"{math.prod(waves) * noise.uniform(1, 1.1):.5f}", f"{100 / sum(waves):.5f}", sep=",", file=file
            )


def write_inputs(folder: Path, scale: int) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    (folder / "study.toml").write_text(EXPERIMENT.format(repeats=10 * scale))
    (folder / "command.toml").write_text(COMMAND.format(values=100 * scale))
    for seed, name in enumerate(["table", "other"]):
        write_table(folder / f"{name}.csv", {"a": 10 * scale, "b": 10, "c": 10, "d": 10}, seed)
    write_table(folder / "sizes.csv", {"N": 10 * scale, "a": 10, "b": 10, "c": 10}, 0)


def command_line(program: str, folder: Path, scale: int) -> Features:
    def command(text: str) -> Callable[[], object]:
        words = [str(Path(program).absolute()), *text.split()]
        return lambda: subprocess.run(words, cwd=folder, env=cold_caches(folder), check=True, capture_output=True)

    device = "--kernel k --precision 32 --type GPU --vendor V --name"
    replay = f"tune table.csv --minimise time --evaluations {100 * scale}"
    yield "run", command("run study.toml --out study")
    yield "run, when finished", command("run study.toml --out study")
    yield "report", command("report study")
    yield "export csv", command("export study -o study.csv")
    yield "export parquet", command("export study -o study.parquet")
    for shard in range(2):
        command(f"run study.toml --shard {shard}/2 --out part-{shard}")()
    yield "merge", command("merge part-0 part-1 --out merged")
    yield "bundle", command("bundle study -o study.tar.gz")
    yield "reproduce", command("reproduce study.tar.gz")
    yield "space of a recording", command("space table.csv --minimise time")
    yield "space --analyse", command("space table.csv --minimise time --analyse --out analysis")
    yield "export t4", command("export table.csv --minimise time --format t4 -o table.json")
    yield "tune a recording", command(f"{replay} --out replay")
    yield "tune with a prior", command(f"{replay} --prior other.csv --out prior")
    yield "tune two objectives", command(f"{replay} --minimise energy --out front")
    yield "tune many sizes", command("tune sizes.csv --minimise time --sizes N --evaluations 100 --out sizes")
    yield "tune a command", command(f"tune command.toml --evaluations {100 * scale} --strategy random --launches 3")
    kernel = f"tune {PROBLEMS.absolute() / 'maxpy.toml'} --set M=256 --set N=256 --evaluations {5 * scale}"
    yield "tune a kernel", command(kernel)
    yield "db add", command(f"db add table.csv --minimise time --db one.jsonl {device} One")
    command(f"db add other.csv --minimise time --db two.jsonl {device} Two")()
    yield "db merge", command("db merge one.jsonl --db two.jsonl")
    yield "db diff", command("db diff one.jsonl two.jsonl")
    yield "db query", command("db query --db two.jsonl --kernel k --type GPU --vendor V")
    yield "db add, many sizes", command(f"db add sizes --db sizes.jsonl {device} One")
    yield "db query, a new size", command("db query --db sizes.jsonl --kernel k --name One --size 5000")
    yield "db export", command("db export --db sizes.jsonl --format c -o tuned.h")


def python(_: str, folder: Path, scale: int) -> Features:
    import numpy
    import optuna
    import pandas  # noqa: F401  Its import is not to be timed.

    import tunelab
    import tunelab.optuna

    values = dict.fromkeys("abcdef", range(10))

    def tune(strategy: str, evaluations: int, out: Path | None = None) -> None:
        tuner = tunelab.Tuner(tunelab.Space(values), strategy, evaluations=evaluations, out=out)
        for trial in tuner:
            tuner.tell(trial, time=1 + sum(abs(value - 3) for value in trial.configuration.values()))
            assert tuner.best is not None

    def study() -> None:
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        optuna.create_study(sampler=tunelab.optuna.Sampler()).optimize(
            lambda trial: sum(trial.suggest_float(name, -1, 1) ** 2 for name in "abcde"), 300 * scale
        )

    def query() -> None:
        database = tunelab.Database(folder / "sizes.jsonl")
        for size in range(1, 1001):
            database.query("k", name="One", size=(size,))

    def tune_kernel() -> None:
        parameters = {"block_size_x": [64], "TAG": random.sample(range(10**9), 5 * scale)}
        tunelab.tune_kernel("twice", KERNEL, 4096, [numpy.ones(4096, "f")], parameters, progress=False)

    sides = {"a": range(100 * scale), "b": range(1000)}
    yield "Space with a function", lambda: tunelab.Space(sides, [lambda a, b: (a + b) % 3 == 0]).count
    yield "Space.sample", lambda: tunelab.Space(values, ["a + b < c * d"]).sample(10_000 * scale)
    yield "Tuner, random", lambda: tune("random", 10_000 * scale, folder / "tuner")
    yield "Tuner, resumed", lambda: tune("random", 10_000 * scale, folder / "tuner")
    yield "Tuner, auto", lambda: tune("auto", 200 * scale)
    yield "Optuna sampler", study
    yield "run", lambda: tunelab.run(folder / "study.toml", out=folder / "from-python", progress=False).ranking
    yield "load", lambda: tunelab.load(folder / "from-python").evaluations
    yield "figures", lambda: tunelab.load(folder / "from-python").figures["ranking"].save(folder / "ranking.pdf")
    yield "1,000 queries", query
    yield "tune_kernel", tune_kernel


def rust(program: str, folder: Path, scale: int) -> Features:
    example = Tunelab(str(Path(program).parent / "examples" / "time_features"), folder)
    for feature in ["sample", "random", "auto", "load", "queries"]:
        yield feature, functools.partial(example.text, feature, folder, scale)


def main() -> None:
    interfaces = {"command": command_line, "python": python, "rust": rust}
    arguments = parser(f"{__doc__}The others read what `command` has written.", list(interfaces))
    options = arguments.parse_args()
    folders = {scale: options.out.absolute() / f"scale-{scale}" for scale in SCALES}
    if "command" in options.parts:
        for scale, folder in folders.items():
            write_inputs(folder, scale)
    for part in options.parts:
        features = (interfaces[part](options.tunelab, folder, scale) for scale, folder in folders.items())
        for (name, usual), (_, large) in zip(*features, strict=True):
            (_, one), (_, ten) = timed(usual), timed(large)
            print(f"{part}, {name}: {one:.3f} s and {ten:.3f} s, {ten / one:.1f} times", flush=True)


if __name__ == "__main__":
    main()
