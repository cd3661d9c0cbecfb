"""Tunes CLBlast's Xgemm with cold caches, where the device sets the pace: as by default, and timing all in full.

The problem file needs the constant `SIZE`. Each winner's time is that of its fresh rounds.
"""

import argparse
import statistics
from pathlib import Path

from harness import Tunelab, cold_caches, parser, settings, timed

# A fixed number of launches is never cut short. This one is the fewest of the default rule.
ARGUMENTS = {"early": [], "full": ["--launches=4"]}


def tune(options: argparse.Namespace, part: str, seed: int) -> tuple[float, float]:
    """The seconds of the search, and its winner's milliseconds."""
    tunelab = Tunelab(options.tunelab, options.out)
    name = f"xgemm-{part}-{seed}"
    arguments = [f"--seed={seed}", f"--evaluations={options.evaluations}", *settings(SIZE=options.size)]
    caches = cold_caches(options.out)
    result, whole = timed(lambda: tunelab.tune(name, options.problem, *arguments, *ARGUMENTS[part], environment=caches))
    seconds, winner = result["spent"]["seconds"], result["best"]["objective"]
    cut = sum(row["cut_short"] == "true" for row in tunelab.rows(name))
    print(
        f"{part}, seed {seed}: {seconds['elapsed']:.1f} s, of which {seconds['measure']:.1f} measuring; "
        f"{whole:.1f} s with finalists and report; {cut} cut short; winner {winner:.4f} ms; {result['spent']}",
        flush=True,
    )
    return seconds["elapsed"], winner


def main() -> None:
    arguments = parser(__doc__, list(ARGUMENTS))
    arguments.add_argument("problem", type=Path)
    arguments.add_argument("--seeds", nargs="+", type=int, default=[1, 2, 3, 4, 5])
    arguments.add_argument("--size", type=int, default=4096)
    arguments.add_argument("--evaluations", type=int, default=220)
    options = arguments.parse_args()
    for part in options.parts:
        seconds, winners = zip(*(tune(options, part, seed) for seed in options.seeds), strict=True)
        print(f"{part}: medians of {statistics.median(seconds):.1f} s and {statistics.median(winners):.4f} ms")


if __name__ == "__main__":
    main()
