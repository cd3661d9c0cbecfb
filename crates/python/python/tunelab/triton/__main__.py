"""Runs a Python program in which tunelab tunes every kernel that has `triton.autotune`."""

import argparse
import functools
import os
import runpy
import sys
from pathlib import Path
from types import ModuleType

from . import _choice
from ._ahead import Notebook
from ._install import install
from ._supervisor import VARIABLE, Reporter, supervise


def main() -> None:
    parser = argparse.ArgumentParser("python -m tunelab.triton", description=__doc__, allow_abbrev=False)
    parser.add_argument(
        "--exempt",
        action="append",
        default=[],
        metavar="KERNEL[:A,B]",
        help="lets the variants of a kernel differ in these arguments, or else in all",
    )
    parser.add_argument(
        "--evaluations",
        type=int,
        metavar="N",
        help="the budget for each kernel and key (200), or with --tune for each kernel (128)",
    )
    ahead = parser.add_mutually_exclusive_group()
    ahead.add_argument(
        "--tune",
        type=Path,
        metavar="FILE",
        help="notes the keys that the program meets, then tunes them together into FILE",
    )
    ahead.add_argument("--tuned", type=Path, metavar="FILE", help="only picks from such a file, and never tunes")
    parser.add_argument(
        "--timeout",
        type=float,
        metavar="SECONDS",
        help="with --tune, how long a variant's launches at one key may take (30)",
    )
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

    if given.timeout is not None and not (given.tune and 0 < given.timeout < 1e6):
        parser.error("--timeout is a number of seconds above 0, for --tune")
    if given.tune and not given.tune.absolute().parent.is_dir():
        parser.error(f"there is no folder {given.tune.parent}")
    orders = os.environ.pop(VARIABLE, None)
    if given.tune and orders is None:
        sys.exit(supervise([sys.executable, *sys.orig_argv[1:]], given.timeout or 30))

    exempt: dict[str, list[str]] = {}
    for kernel, _, names in (each.partition(":") for each in given.exempt):
        exempt.setdefault(kernel, []).extend(names.split(",") if names else ["*"])
    try:
        install(
            exempt=exempt,
            evaluations=given.evaluations,
            jobs=given.jobs,
            cache_results=not given.no_cache,
            tuned=given.tuned,
        )
    except ValueError as error:
        parser.error(str(error))

    sys.argv = given.program
    if orders is None:
        _run(program, given.is_module)
    else:
        settings = {
            "evaluations": given.evaluations,
            "jobs": given.jobs,
            "keeps_results": False if given.no_cache else None,
        }
        notebook = Notebook(
            functools.partial(Reporter, orders),
            **{name: value for name, value in settings.items() if value is not None},
        )
        _run_and_tune(program, given.is_module, given.tune.absolute(), notebook)


def _run_and_tune(program: str, is_module: bool, path: Path, notebook: Notebook) -> None:
    _choice.notebook = notebook
    try:
        _run(program, is_module)
    except SystemExit as ending:
        if ending.code:
            raise
    # A reference can call another tuned kernel.
    _choice.notebook = None
    if complaints := notebook.tune(path):
        sys.exit("\n".join(complaints))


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
