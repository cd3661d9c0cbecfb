"""Tunes a kernel on NumPy arrays, by writing a problem file."""

import re
import shutil
import tempfile
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Never

from . import _checks, _native
from ._caller import Caller
from ._checks import PathLike, several
from ._counterparts import refuse_others
from ._draft import HEADING, Draft
from ._functions import Function
from ._results import Results, own_folder
from ._strategy import Strategy, factory_of

if TYPE_CHECKING:
    from ._outputs import Verifier

Sizes = int | str | Function | Sequence[int | str | Function]
Source = PathLike | Function | Sequence[PathLike | Function]


@dataclass(frozen=True)
class KernelResult:
    """A tuning's winner, measured afresh beside its closest rivals.

    Attributes:
        objective: Its time in milliseconds, or the metric that was optimised. `interval` is the 95% interval of that.
        ties: The configurations that cannot be told from it.
        launch: Its definitions, options and launch sizes.
        verified: Whether outputs were checked against an `answer`.
        checked: `reference` if they were, else `variants_agree` or `nothing`.
        set_aside: The variants that would have won if their outputs did not differ. Each has its `configuration`,
            `objective`, `buffers`, `log` and `remedy`.
        front: With several objectives, each best trade-off's `configuration`, `objectives`, `intervals` and `kernel`.
            The other attributes are then of the one that was picked, and `objective` is the first.
        results: Every evaluation, and the report.
    """

    configuration: dict[str, Any]
    objective: float
    interval: tuple[float, float] | None
    metrics: dict[str, float]
    ties: list[dict[str, Any]]
    launch: dict[str, Any]
    verified: bool
    checked: str
    set_aside: list[dict[str, Any]]
    front: list[dict[str, Any]]
    results: Results


@dataclass(frozen=True)
class Request:
    """What the core needs beside the problem file."""

    strategy: str
    options: dict[str, Any]
    evaluations: int | None
    seconds: float | None
    seed: int
    priors: list[Path]
    database: Path | None
    minimise: list[str]
    maximise: list[str]
    require: list[str]
    pick: str | None
    restart: bool
    verifier: "Verifier | None"


def tune_kernel(
    name: str,
    source: Source,
    problem_size: Sizes | None = None,
    arguments: Sequence[Any] = (),
    parameters: Mapping[str, Iterable[Any]] | None = None,
    *,
    verify: Callable[..., object] | None = None,
    answer: Sequence[Any] | None = None,
    constraints: Iterable[str | Callable[..., object]] | str | Callable[..., object] = (),
    constants: Mapping[str, Any] | None = None,
    grid: Sizes | None = None,
    block: Sizes | None = None,
    global_size: Sizes | None = None,
    local_size: Sizes | None = None,
    grid_div_x: Sizes | None = None,
    grid_div_y: Sizes | None = None,
    grid_div_z: Sizes | None = None,
    block_size_names: Sequence[str] | None = None,
    language: str | None = None,
    compiler_options: Sequence[str] = (),
    defines: Mapping[str, Any] | None = None,
    shared_memory: int | str | Function | None = None,
    symbols: Mapping[str, Any] | None = None,
    atol: float | None = None,
    rtol: float | None = None,
    exempt: int | str | Iterable[int | str] = (),
    timeout_s: float | None = None,
    launches: int | None = None,
    metrics: Mapping[str, str | Function] | None = None,
    minimise: str | Iterable[str] = (),
    maximise: str | Iterable[str] = (),
    require: str | Iterable[str] = (),
    pick: str | None = None,
    strategy: str | type[Strategy] = "auto",
    options: Mapping[str, Any] | None = None,
    evaluations: int | None = None,
    seconds: float | None = None,
    seed: int = 0,
    prior: PathLike | Iterable[PathLike] = (),
    device: str | int | None = None,
    jobs: int | None = None,
    out: PathLike | None = None,
    restart: bool = False,
    db: PathLike | None = None,
    size: Sizes | None = None,
    progress: bool = True,
    **others: Never,
) -> KernelResult:
    """Finds the best configuration of an OpenCL or CUDA kernel, with the workers and checks of `tunelab tune`.

    Keywords that are not listed here mean what the problem file's keys and the flags of `tunelab tune` do. A
    function gets a dict of the parameters, as in Kernel Tuner. It is called before the tuning, for every combination
    of what it reads.

    Args:
        name: The kernel function.
        source: Its text, the path of a file, or a function that gives either. In a list, headers can follow that.
        arguments: NumPy arrays and scalars. Python's integers and floats take the kernel's own width, and so do
            expressions. A dict is a `[[kernel.argument]]` table. The arrays are not changed.
        parameters, constraints, constants: As for `Space`.
        answer: For each argument, what it must hold after one launch, or None. Without any, variants are compared
            with each other. `atol` and `rtol` are the tolerances.
        verify: Says whether outputs are right. It gets `answer`, a like list of outputs, and `atol` if it takes that.
        defines: More macros. Each is a number, a text of C, or a function that gives one.
        metrics: Expressions, or functions that do arithmetic with results such as `time`.
        exempt: Without an `answer`, the arguments in which variants may differ, by their places or as `argument2`.
        grid, block, global_size, local_size: Launch sizes, as numbers, expressions or functions.
        problem_size, grid_div_x, grid_div_y, grid_div_z, block_size_names: In their place, Kernel Tuner's.
        language: `opencl`, or `cuda`, which is the default for a `.cu` file or a text with `__global__`.
        symbols: Arrays for CUDA's `__constant__` variables.
        out: A result folder, which gets the problem file and the arrays too. A tuning goes on from what it holds.
    """
    refuse_others(tune_kernel, others)
    draft = Draft(name, parameters, constraints, constants)
    draft.add_source(source, language, compiler_options, defines)
    draft.add_sizes(
        {"grid": grid, "block": block, "global": global_size, "local": local_size},
        problem_size,
        [grid_div_x, grid_div_y, grid_div_z],
        block_size_names,
    )
    draft.add_limits(shared_memory, timeout_s)
    draft.add_metrics(metrics)
    expected = draft.add_arguments(arguments, symbols, answer, is_compared=verify is None)
    verifier = None
    if verify is None:
        draft.add_check(expected, atol, rtol, exempt)
    elif rtol is not None or several(exempt):
        raise TypeError("`rtol` and `exempt` have no effect beside `verify`")
    else:
        # Only kernels need NumPy, which is slow to import.
        from ._outputs import Verifier

        verifier = Verifier(verify, arguments, answer, _checks.tolerance("atol", atol))
    if size is not None:
        draft.problem["size"] = size

    goals = {"minimise": _checks.texts("minimise", minimise), "maximise": _checks.texts("maximise", maximise)}
    if pick is None and sum(map(len, goals.values())) > 1:
        raise TypeError("several objectives need `pick`, which says what to take from their front")
    classes = [] if isinstance(strategy, str) else [strategy]
    request = Request(
        strategy=strategy if isinstance(strategy, str) else factory_of(strategy).name,
        options=_checks.plain("options", _checks.table("options", options)),
        evaluations=_checks.whole_or_none("evaluations", evaluations),
        seconds=_checks.number_or_none("seconds", seconds),
        seed=_checks.whole("seed", seed, least=0),
        priors=[_checks.existing("prior", each) for each in several(prior)],
        database=None if db is None else _checks.path_of("db", db),
        minimise=goals["minimise"],
        maximise=goals["maximise"],
        require=_checks.texts("require", require),
        pick=None if pick is None else _checks.text("pick", pick),
        restart=bool(restart),
        verifier=verifier,
    )
    files = draft.files()

    def tune(folder: Path) -> dict[str, Any]:
        return _native.tune(caller, folder / "problem.toml", folder, request)

    command = f"tunelab.tune_kernel({name!r})"
    with Caller(command, strategies=classes, device=device, jobs=jobs, launches=launches, progress=progress) as caller:
        found = _tune_in_temporary(files, tune) if out is None else _tune_in(_checks.path_of("out", out), files, tune)
    for configuration in [found.configuration, *found.ties, *(member["configuration"] for member in found.front)]:
        # The core spells an order as text, which the space turns into a tuple.
        configuration.update(draft.domain.unconstrained.repair(configuration))
    if found.set_aside:
        best = found.set_aside[0]
        subject = f"{len(found.set_aside)} of the variants of `{name}` cannot win, since their outputs differ"
        cause = best["log"].partition("\n")[0]
        warnings.warn(f"{subject}. The best is {best['configuration']}: {cause}. {best['remedy']}", stacklevel=2)
    return found


def run_kernel(
    name: str,
    source: Source,
    problem_size: Sizes | None = None,
    arguments: Sequence[Any] = (),
    parameters: Mapping[str, Any] | None = None,
    *,
    constants: Mapping[str, Any] | None = None,
    grid: Sizes | None = None,
    block: Sizes | None = None,
    global_size: Sizes | None = None,
    local_size: Sizes | None = None,
    grid_div_x: Sizes | None = None,
    grid_div_y: Sizes | None = None,
    grid_div_z: Sizes | None = None,
    block_size_names: Sequence[str] | None = None,
    language: str | None = None,
    compiler_options: Sequence[str] = (),
    defines: Mapping[str, Any] | None = None,
    shared_memory: int | str | Function | None = None,
    symbols: Mapping[str, Any] | None = None,
    timeout_s: float | None = None,
    device: str | int | None = None,
    **others: Never,
) -> list[Any]:
    """Launches one variant, and gives its arguments as they are afterwards, such as for an `answer`.

    `parameters` has one value for each name. The rest is as for `tune_kernel`, and the arrays are not changed.
    """
    from ._arrays import is_buffer
    from ._outputs import outputs_in

    refuse_others(run_kernel, others)
    # A space needs a parameter.
    lists = {key: [value] for key, value in _checks.table("parameters", parameters).items()} or {"tunelab_variant": [0]}
    draft = Draft(name, lists, (), constants)
    draft.add_source(source, language, compiler_options, defines)
    draft.add_sizes(
        {"grid": grid, "block": block, "global": global_size, "local": local_size},
        problem_size,
        [grid_div_x, grid_div_y, grid_div_z],
        block_size_names,
    )
    draft.add_limits(shared_memory, timeout_s)
    draft.add_arguments(arguments, symbols)
    places = [place for place, argument in enumerate(arguments) if is_buffer(argument)]
    draft.add_check({}, exempt=places)
    with tempfile.TemporaryDirectory(prefix="tunelab-") as temporary:
        folder = Path(temporary)
        _write(folder, draft.files())
        with Caller(f"tunelab.run_kernel({name!r})", device=device, jobs=1) as caller:
            status, log = _native.launch(caller, folder / "problem.toml", folder)
        if status != "ok":
            raise RuntimeError(f"`{name}` has failed with the status `{status}`: {log}")
        outputs = outputs_in(folder, arguments, places)
    return [outputs.get(place, argument) for place, argument in enumerate(arguments)]


def _write(folder: Path, files: dict[str, Any]) -> None:
    for name, content in files.items():
        (folder / name).write_bytes(content)


def _tune_in_temporary(files: dict[str, Any], tune: Callable[[Path], dict[str, Any]]) -> KernelResult:
    folder = Path(tempfile.mkdtemp(prefix="tunelab-"))
    try:
        result = _tune_in(folder, files, tune)
    except KeyboardInterrupt as interruption:
        interruption.add_note(f"to go on from here, give out={str(folder)!r}")
        raise
    except Exception:
        shutil.rmtree(folder)
        raise
    own_folder(result.results)
    return result


def _tune_in(folder: Path, files: dict[str, Any], tune: Callable[[Path], dict[str, Any]]) -> KernelResult:
    folder.mkdir(parents=True, exist_ok=True)
    problem = folder / "problem.toml"
    earlier = problem.read_bytes() if problem.exists() else None
    if earlier is not None and not earlier.startswith(HEADING):
        raise FileExistsError(
            f"`out` has a problem file that tune_kernel did not write, {problem}; choose another folder"
        )
    _write(folder, files)
    try:
        found = tune(folder)
    except ValueError as error:
        if re.search(r"argument\d", str(error)):
            error.add_note("`argument1` stands for `arguments[1]`, whose `type` is its dtype; `astype` changes that")
        # The folder still holds the results of the earlier problem.
        if earlier is not None:
            problem.write_bytes(earlier)
        raise
    best = found["best"]
    if best is None:
        raise RuntimeError("the budget ended before any variant was measured")
    if "front" in found:
        first = next(iter(best["objectives"]))
        own = {"objective": best["objectives"][first], "interval": best["intervals"][first]}
        best = {**best, **own, "metrics": best["objectives"], "ties": []}
    return KernelResult(
        configuration=best["configuration"],
        objective=best["objective"],
        interval=best["interval"] and tuple(best["interval"]),
        metrics=best["metrics"],
        ties=[tie["configuration"] for tie in best["ties"]],
        launch=best["kernel"],
        verified=found["verified"],
        checked=found["checked"],
        set_aside=found["set_aside"],
        front=found.get("front", []),
        results=Results(folder),
    )
