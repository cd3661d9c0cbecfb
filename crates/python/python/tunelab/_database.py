"""Looks configurations up in a tuning database."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from . import _checks, _native
from ._caller import Caller
from ._checks import PathLike


@dataclass(frozen=True)
class Answer:
    """A configuration, how closely its device `matched`, its measured size, and whether fresh rounds `confirmed` it."""

    configuration: dict[str, Any]
    matched: str
    nearest_size: list[int] | None
    size_measured: bool
    confirmed: bool = False


class Database:
    """A file that `tunelab tune --db`, `tunelab db` or `tune_kernel` wrote. It is read again when it has changed."""

    def __init__(self, path: PathLike) -> None:
        self.path = _checks.existing("path", path)
        self._held: tuple[object, _native.Database] | None = None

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
        extents = [_checks.whole("size", extent) for extent in _checks.several(size)]
        fields = {"type": type, "vendor": vendor, "architecture": architecture, "name": name}
        described = {key: _checks.text(key, value) for key, value in fields.items() if value is not None}
        given = {"local_memory": local_memory, "work_group_size": work_group_size}
        memory, items = (None if limit is None else _checks.whole(key, limit, least=0) for key, limit in given.items())
        names = _checks.text("kernel", kernel), "" if precision is None else str(precision)
        with Caller("", device=device) as caller:
            return Answer(*self._contents().query(caller, *names, extents, described, (memory, items)))

    def _contents(self) -> _native.Database:
        file = self.path.stat()
        state = (file.st_ino, file.st_mtime_ns, file.st_size)
        if self._held is None or self._held[0] != state:
            self._held = (state, _native.Database(self.path))
        return self._held[1]
