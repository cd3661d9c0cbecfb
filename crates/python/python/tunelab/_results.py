"""Runs experiments, and reads result folders."""

import html
import io
import json
import tempfile
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _checks
from ._checks import PathLike
from ._command import execute, flags
from ._strategy import Strategy

if TYPE_CHECKING:
    import pandas

# A label such as `1` or `NA` stays text.
NAME_COLUMNS = ["problem", "strategy", "display", "method", "seed_group", "Problem", "Strategy"]


class Figure:
    """A figure of a report, which shows itself in a notebook."""

    def __init__(self, svg: str, pdf: bytes) -> None:
        self.svg = svg
        self._pdf = pdf

    def save(self, path: PathLike) -> None:
        """Writes it as SVG or PDF, by the ending of `path`."""
        file = _checks.path_of("path", path)
        contents = {".svg": self.svg.encode(), ".pdf": self._pdf}
        if file.suffix.lower() not in contents:
            raise ValueError(f"`path` must end in .svg or .pdf, and is {file.name}")
        file.write_bytes(contents[file.suffix.lower()])

    def _repr_svg_(self) -> str:
        return self.svg


class Results:
    """A result folder. Each part is read when it is first wanted, and the tables need pandas."""

    def __init__(self, folder: PathLike) -> None:
        self.folder = _checks.existing("folder", folder)
        _checks.existing("folder", self.folder / "journal.jsonl")

    @cached_property
    def evaluations(self) -> "pandas.DataFrame":
        """A row for each evaluation. `configuration` holds dicts, and each parameter has a column too."""
        frame = _frame(execute("export", self.folder, "--format=csv"))
        frame["configuration"] = frame["configuration"].map(json.loads)
        values = type(frame)(list(frame["configuration"]))
        taken = {name: f"{name}_parameter" for name in values if name in frame}
        return frame.join(values.rename(columns=taken))

    @cached_property
    def runs(self) -> "pandas.DataFrame":
        """A row for each run, with its scores."""
        return self.table("runs")

    @cached_property
    def ranking(self) -> "pandas.DataFrame":
        """The strategies from the best down, with intervals. A replay adds the exact score of random search."""
        return self.table("ranking")

    def table(self, name: str) -> "pandas.DataFrame":
        """Any table of the report, such as `scores` or `pairwise`."""
        if name not in self._tables:
            raise KeyError(f"there is no table `{name}`; there are {', '.join(sorted(self._tables))}")
        return _frame(self._tables[name])

    @cached_property
    def figures(self) -> dict[str, Figure]:
        """The report's figures by name."""
        with tempfile.TemporaryDirectory() as out:
            execute("report", self.folder, *flags(out=out))
            files = sorted(Path(out).glob("figures/*.svg"))
            return {svg.stem: Figure(svg.read_text("utf-8"), svg.with_suffix(".pdf").read_bytes()) for svg in files}

    @cached_property
    def _tables(self) -> dict[str, str]:
        with tempfile.TemporaryDirectory() as out:
            execute("report", self.folder, *flags(out=out, tables_only=True))
            return {file.stem: file.read_text("utf-8") for file in Path(out).glob("tables/*.csv")}

    def __repr__(self) -> str:
        return f"Results({str(self.folder)!r})"

    def _repr_html_(self) -> str:
        """The whole report, in a frame that keeps its style to itself."""
        with tempfile.TemporaryDirectory() as out:
            execute("report", self.folder, *flags(out=out))
            page = html.escape((Path(out) / "report.html").read_text("utf-8"))
        return f'<iframe sandbox srcdoc="{page}" style="width: 100%; height: 40em; border: 0"></iframe>'


def load(folder: PathLike) -> Results:
    """The results in a folder, which may be unfinished."""
    return Results(folder)


def run(
    experiment: PathLike,
    *,
    out: PathLike | None = None,
    strategies: Iterable[type[Strategy]] = (),
    set: Mapping[str, Any] | None = None,
    device: str | int | None = None,
    jobs: int | None = None,
    redo: str | Iterable[str] = (),
    reuse: str | Iterable[str] = (),
    restart: bool = False,
    progress: bool = True,
) -> Results:
    """Runs or resumes an experiment file, as `tunelab run` does with the flags of these names.

    The file can `use` the classes in `strategies` by their names. After Ctrl-C, the same call goes on.
    """
    settings = [f"{name}={_setting(value)}" for name, value in _checks.table("set", set).items()]
    given = flags(
        out=None if out is None else _checks.path_of("out", out),
        jobs=_checks.whole_or_none("jobs", jobs),
        set=settings,
        device=device,
        redo=redo,
        reuse=reuse,
        restart=bool(restart),
    )
    file = _checks.existing("experiment", experiment)
    printed = execute("run", file, "--json", *given, strategies=_checks.several(strategies), progress=progress)
    return Results(json.loads(printed)["folder"])


def _setting(value: object) -> str:
    """A value or a list, as Python writes it."""
    return str(json.loads(_checks.as_json("set", value)))


def _frame(csv: str) -> "pandas.DataFrame":
    try:
        import pandas
    except ImportError as error:
        raise ImportError("data frames need pandas: pip install 'tunelab[pandas]'") from error
    names = dict.fromkeys(NAME_COLUMNS, str)
    return pandas.read_csv(io.StringIO(csv), dtype=names, keep_default_na=False, na_values=[""])
