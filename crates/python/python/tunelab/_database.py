"""Looks configurations up in a tuning database."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from . import _checks
from ._checks import PathLike
from ._command import execute, flags


@dataclass(frozen=True)
class Answer:
    """A configuration, how closely its device `matched`, and the size that it was measured at."""

    configuration: dict[str, Any]
    matched: str
    nearest_size: list[int] | None
    size_measured: bool


class Database:
    """A file that `tunelab tune --db`, `tunelab db` or `tune_kernel` wrote. Each query reads it anew."""

    def __init__(self, path: PathLike) -> None:
        self.path = _checks.existing("path", path)

    def query(
        self,
        kernel: str,
        *,
        size: int | Sequence[int] | None = None,
        precision: str | int | None = None,
        device: str | int | None = None,
        type: str | None = None,
        vendor: str | None = None,
        architecture: str | None = None,
        name: str | None = None,
        local_memory: int | None = None,
        work_group_size: int | None = None,
    ) -> Answer:
        """The best configuration, as `tunelab db query` finds it with the flags of these names.

        `device` is one of this machine. In its place, `type`, `vendor`, `architecture` and `name` describe one.
        """
        extents = "x".join(str(_checks.whole("size", extent)) for extent in _checks.several(size))
        given = flags(
            db=self.path,
            kernel=_checks.text("kernel", kernel),
            size=extents or None,
            precision=precision,
            device=device,
            type=type,
            vendor=vendor,
            architecture=architecture,
            name=name,
            local_memory=local_memory,
            work_group_size=work_group_size,
        )
        found = json.loads(execute("db", "query", "--json", *given))
        return Answer(found["configuration"], found["matched"], found["nearest_size"], found["size_measured"])
