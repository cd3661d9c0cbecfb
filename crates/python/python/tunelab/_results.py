"""Runs experiments, and reads result folders."""

import html
import os
import shutil
import tempfile
import weakref
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from . import _checks, _native
from ._caller import Caller
from ._checks import PathLike
from ._frames import PandasFrames, PolarsFrames
from ._strategy import Strategy

JOURNAL = "journal.jsonl"


class Figure:
    """A figure of a report, which shows itself in a notebook."""

    def __init__(self, svg: str) -> None:
        self.svg = svg

    def save(self, path: PathLike) -> None:
        """Writes it as SVG or PDF, by the ending of `path`."""
        file = _checks.path_of("path", path)
        ending = file.suffix.lower()
        if ending not in (".svg", ".pdf"):
            raise ValueError(f"`path` must end in .svg or .pdf, and is {file.name}")
        file.write_bytes(_native.pdf_of(self.svg) if ending == ".pdf" else self.svg.encode())

    def _repr_svg_(self) -> str:
        return self.svg


class Results(PandasFrames):
    """A result folder, which is read when it is first wanted. Its tables are data frames of pandas."""

    def __init__(self, folder: PathLike) -> None:
        self.folder = _checks.existing("folder", folder)
        _checks.existing("folder", self.folder / JOURNAL)
        self._is_temporary = False

    @cached_property
    def _folder(self) -> _native.Folder:  # type: ignore[override]
        return _native.Folder(self.folder)

    @cached_property
    def polars(self) -> PolarsFrames:
        """The same tables as data frames of polars."""
        return PolarsFrames(self._folder)

    @cached_property
    def figures(self) -> dict[str, Figure]:
        """The report's figures by name."""
        return {name: Figure(svg) for name, svg in sorted(self._folder.figures())}

    def __reduce__(self) -> tuple[Any, ...]:
        """A temporary folder ends with its results, so a copy takes the journal along."""
        if self._is_temporary:
            return _of_journal, ((self.folder / JOURNAL).read_bytes(),)
        return Results, (self.folder,)

    def __repr__(self) -> str:
        return f"Results({str(self.folder)!r})"

    def _repr_html_(self) -> str:
        """The whole report, in a frame that keeps its style to itself."""
        page = html.escape(self._folder.html())
        return f'<iframe sandbox srcdoc="{page}" style="width: 100%; height: 40em; border: 0"></iframe>'


def own_folder(results: Results) -> None:
    """Has the folder removed once `results` is gone, though not by a forked process."""

    def remove(folder: Path, owner: int) -> None:
        if os.getpid() == owner:
            shutil.rmtree(folder, ignore_errors=True)

    results._is_temporary = True
    weakref.finalize(results, remove, results.folder, os.getpid())


def _of_journal(journal: bytes) -> Results:
    folder = Path(tempfile.mkdtemp(prefix="tunelab-"))
    (folder / JOURNAL).write_bytes(journal)
    results = Results(folder)
    own_folder(results)
    return results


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
    file = _checks.existing("experiment", experiment)
    folder = None if out is None else _checks.path_of("out", out)
    labels = _checks.texts("redo", redo), _checks.texts("reuse", reuse)
    command, classes = f"tunelab.run({str(file)!r})", _checks.several(strategies)
    with Caller(command, strategies=classes, device=device, jobs=jobs, overrides=set, progress=progress) as caller:
        return Results(_native.run(caller, file, folder, *labels, bool(restart)))
