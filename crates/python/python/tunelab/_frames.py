"""Turns the CSV of results into data frames of pandas or polars."""

import importlib
import io
import json
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from . import _native

if TYPE_CHECKING:
    import pandas
    import polars

Frame = TypeVar("Frame")

# A label such as `1` or `NA` stays text.
NAME_COLUMNS = ["problem", "strategy", "display", "method", "seed_group", "Problem", "Strategy"]


class Frames(Generic[Frame]):
    """The tables of a result folder."""

    _folder: _native.Folder

    @cached_property
    def evaluations(self) -> Frame:
        """A row for each evaluation, in which each parameter has a column too."""
        return self._with_parameters(self._frame(self._folder.evaluations_csv()))

    @cached_property
    def runs(self) -> Frame:
        """A row for each run, with its scores."""
        return self.table("runs")

    @cached_property
    def ranking(self) -> Frame:
        """The strategies from the best down, with intervals. A replay adds the exact score of random search."""
        return self.table("ranking")

    def table(self, name: str) -> Frame:
        """Any table of the report, such as `scores` or `pairwise`."""
        csv = self._folder.table_csv(name)
        if csv is None:
            raise KeyError(f"there is no table `{name}`; there are {', '.join(sorted(self._folder.table_names()))}")
        return self._frame(csv)

    def _frame(self, csv: bytes) -> Frame:
        raise NotImplementedError

    def _with_parameters(self, frame: Frame) -> Frame:
        raise NotImplementedError


class PandasFrames(Frames["pandas.DataFrame"]):
    """The column `configuration` holds dicts."""

    def _frame(self, csv: bytes) -> "pandas.DataFrame":
        names = dict.fromkeys(NAME_COLUMNS, str)
        frame: pandas.DataFrame = _library("pandas").read_csv(
            io.BytesIO(csv), dtype=names, keep_default_na=False, na_values=[""]
        )
        return frame

    def _with_parameters(self, frame: "pandas.DataFrame") -> "pandas.DataFrame":
        # Repeats of a study evaluate the same configurations again and again.
        numbers, texts = frame["configuration"].factorize()
        distinct = [json.loads(text) for text in texts]
        frame["configuration"] = [distinct[number].copy() for number in numbers.tolist()]
        values = type(frame)(distinct).take(numbers).reset_index(drop=True)
        return frame.join(values.rename(columns=_apart(values.columns, frame.columns)))


class PolarsFrames(Frames["polars.DataFrame"]):
    """The column `configuration` holds JSON."""

    def __init__(self, folder: _native.Folder) -> None:
        self._folder = folder

    def _frame(self, csv: bytes) -> "polars.DataFrame":
        library = _library("polars")
        headings = library.read_csv(csv, n_rows=0, infer_schema=False).columns
        names = {name: library.String for name in NAME_COLUMNS if name in headings}
        frame: polars.DataFrame = library.read_csv(csv, schema_overrides=names, infer_schema_length=None)
        return frame

    def _with_parameters(self, frame: "polars.DataFrame") -> "polars.DataFrame":
        texts = frame["configuration"].unique(maintain_order=True)
        configurations = [json.loads(text) for text in texts]
        names = dict.fromkeys(name for configuration in configurations for name in configuration)
        values = type(frame)({name: [each.get(name) for each in configurations] for name in names}, strict=False)
        values = values.rename(_apart(values.columns, frame.columns)).with_columns(texts)
        return frame.join(values, on="configuration", how="left", maintain_order="left")


def _apart(parameters: Any, taken: Any) -> dict[str, str]:
    return {name: f"{name}_parameter" for name in parameters if name in taken}


def _library(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise ImportError(f"data frames need {name}: pip install 'tunelab[{name}]'") from error
