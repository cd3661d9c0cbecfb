"""Runs a Python program in which tunelab tunes every kernel that has `triton.autotune`."""

import argparse
import runpy
import sys
from pathlib import Path
from types import ModuleType

from ._install import install


def main() -> None:
    parser = argparse.ArgumentParser("python -m tunelab.triton", description=__doc__, allow_abbrev=False)
    parser.add_argument(
        "--exempt",
        action="append",
        default=[],
        metavar="KERNEL[:A,B]",
        help="lets the variants of a kernel differ in these arguments, or else in all",
    )
    parser.add_argument("--evaluations", type=int, metavar="N", help="the budget for each kernel and key (200)")
    parser.add_argument("--jobs", type=int, metavar="N", help="how many variants are compiled at once")
    parser.add_argument("--no-cache", action="store_true", help="keeps no winners on disk, and uses none from there")
    parser.add_argument("-m", dest="is_module", action="store_true", help="runs a module, as `python -m` does")
    parser.add_argument("program", nargs=argparse.REMAINDER, metavar="SCRIPT ...", help="the script and its arguments")
    given = parser.parse_args()
    if not given.program:
        parser.error("name a script")
    program = given.program[0]
    if not given.is_module and not Path(program).is_file():
        parser.error(f"there is no script {program}")

    exempt: dict[str, list[str]] = {}
    for kernel, _, names in (each.partition(":") for each in given.exempt):
        exempt.setdefault(kernel, []).extend(names.split(",") if names else ["*"])
    try:
        install(exempt=exempt, evaluations=given.evaluations, jobs=given.jobs, cache_results=not given.no_cache)
    except ValueError as error:
        parser.error(str(error))

    sys.argv = given.program
    _run(program, given.is_module)


def _run(program: str, is_module: bool) -> None:
    """The program stays `__main__` to the end, as it would under `python`."""
    sys.modules["__main__"] = module = ModuleType("__main__")
    if is_module:
        runpy._run_module_as_main(program)  # type: ignore[attr-defined]
        return
    if not sys.flags.safe_path:
        sys.path[0] = str(Path(program).resolve().parent)
    module.__file__ = str(Path(program).absolute())
    exec(compile(Path(program).read_bytes(), module.__file__, "exec"), vars(module))


if __name__ == "__main__":
    main()
