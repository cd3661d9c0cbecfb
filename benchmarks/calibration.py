"""Counts false alarms of the pairwise test, and how often 95% intervals cover the truth, on real recordings.

    python benchmarks/calibration.py RECORDING...

Ten labels of random search run on 200 copies of each recording. That gives 1,000 independent pairs and
2,000 intervals. The truth is the exact expectation, or for the community's score the mean of all scores.
"""

import json
from pathlib import Path
from statistics import fmean

from harness import Tunelab, parser

COPIES, LABELS, REPEATS = 200, 10, 30
BUDGETS = {"auc": "evaluations = 220", "community": 'community = "seconds"'}


def study(tunelab: Tunelab, recording: Path, part: str) -> str:
    """Runs the experiment, and returns its name."""
    name, path = f"calibration-{part}", json.dumps(str(recording.resolve()))
    lines = [
        f"repeats = {REPEATS}\n[budget]\n{BUDGETS[part]}",
        *(f'[[problem]]\nreplay = {path}\nname = "copy {number}"\nfamily = "one"' for number in range(COPIES)),
        *(f'[[strategy]]\nuse = "random"\nlabel = "{number}"' for number in range(LABELS)),
    ]
    tunelab.compare(name, "\n".join(lines))
    return name


def coverage(lines: list[dict[str, str]], measure: str, truth: float) -> str:
    """The share of the intervals that hold the truth."""
    share = fmean(float(line[f"{measure} low"]) <= truth <= float(line[f"{measure} high"]) for line in lines)
    return f"{measure} intervals cover {share:.1%}"


def measure_auc(tunelab: Tunelab, name: str) -> str:
    """Labels 0 and 1 are a pair, then 2 and 3, and so on."""
    pairs = [line for line in tunelab.table(name, "pairwise") if int(line["First"]) // 2 == int(line["Second"]) // 2]
    alarms = sum(float(line["p"]) < 0.05 for line in pairs)
    exact, scores = tunelab.table(name, "ranking")[-1], tunelab.table(name, "scores")
    shares = [coverage(scores, measure, float(exact[measure])) for measure in ["AUC", "Final"]]
    return f"{alarms} of {len(pairs)} pairs differ; {'; '.join(shares)}"


def measure_community(tunelab: Tunelab, name: str) -> str:
    """The coverage of the score's interval."""
    scores = tunelab.table(name, "community-problems")
    return coverage(scores, "Score", fmean(float(line["Score"]) for line in scores))


def main() -> None:
    arguments = parser(__doc__, list(BUDGETS))
    arguments.add_argument("recordings", type=Path, nargs="+")
    options = arguments.parse_args()
    tunelab = Tunelab(options.tunelab, options.out)
    for recording in options.recordings:
        for part in options.parts:
            measure = measure_auc if part == "auc" else measure_community
            print(f"{recording.name}: {measure(tunelab, study(tunelab, recording, part))}", flush=True)


if __name__ == "__main__":
    main()
