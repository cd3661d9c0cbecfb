"""Tunes honest kernels without their references, to count the variants that are wrongly set aside.

With `cost`, each is also tuned with all its buffers exempt, so that nothing is compared. Caches are cold.
"""

import re
import shutil
import tomllib
from pathlib import Path

from harness import PROBLEMS, Tunelab, cold_caches, parser, timed

# The table with its stages, up to the next table that is not its own.
REFERENCE = re.compile(r"^\[+reference\b.*?(?=^\[(?!\[?reference\b)|\Z)", re.MULTILINE | re.DOTALL)


def without_reference(problem: Path, folder: Path) -> Path:
    shutil.copytree(problem.parent, folder, dirs_exist_ok=True)
    (folder / problem.name).write_text(REFERENCE.sub("", problem.read_text()))
    return folder / problem.name


def main() -> None:
    arguments = parser(__doc__, ["agreement", "cost"])
    own = [path for path in sorted(PROBLEMS.glob("*.toml")) if "[kernel]" in path.read_text()]
    arguments.add_argument("--problems", nargs="+", type=Path, default=own)
    arguments.add_argument("--evaluations", type=int, default=100)
    options = arguments.parse_args()
    tunelab = Tunelab(options.tunelab, options.out)

    def tune(problem: Path, *more: str) -> float:
        words = ["--strategy=random", f"--evaluations={options.evaluations}", *more]
        result, whole = timed(lambda: tunelab.tune(problem.stem, problem, *words, environment=cold_caches(options.out)))
        spent = result["spent"]
        print(f"{problem.stem}: {result['checked']}, {spent['statuses']}, {whole:.1f} s", flush=True)
        return whole

    for original in options.problems:
        problem = without_reference(original, options.out / "problems")
        seconds = tune(problem)
        if "cost" in options.parts:
            declared = tomllib.loads(problem.read_text())["kernel"]["argument"]
            buffers = [each["name"] for each in declared if "length" in each and not each.get("local")]
            print(f"    comparing takes {seconds / tune(problem, '--exempt=' + ','.join(buffers)) - 1:+.1%} more time")


if __name__ == "__main__":
    main()
