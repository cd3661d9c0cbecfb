"""Records spaces of the standard suite on this machine, with the commands in its catalogue.

Run it from the repository's root, with `tunelab` on the PATH. Each recording is written to NAME.json.gz.
"""

import argparse
import shlex
import subprocess
import tempfile
import tomllib
from pathlib import Path

from harness import ROOT, cold_caches, timed

CATALOGUE = ROOT / "experiments" / "recordings" / "standard" / "catalogue.toml"


def record(name: str, command: str, out: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        environment = cold_caches(Path(scratch)) | dict.fromkeys(["TRITON_CACHE_DIR", "TUNELAB_CACHE_DIR"], scratch)
        folder = Path("results", "standard", name)
        words = [*shlex.split(command), "--out", str(folder)]
        _, seconds = timed(lambda: subprocess.run(words, env=environment, stdout=subprocess.DEVNULL, check=True))
    export = ["tunelab", "export", str(folder), "--format", "recording", "--output", str(out / f"{name}.json.gz")]
    subprocess.run(export, check=True)
    print(f"{name}: {seconds:.0f} s")


def main() -> None:
    commands = {space["name"]: space["record"] for space in tomllib.loads(CATALOGUE.read_text())["space"]}
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("spaces", nargs="+", choices=commands)
    arguments.add_argument("--out", type=Path, default=Path())
    given = arguments.parse_args()
    for name in given.spaces:
        record(name, commands[name], given.out)


if __name__ == "__main__":
    main()
