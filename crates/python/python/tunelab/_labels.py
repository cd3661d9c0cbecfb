"""Lets other tools' values, which can be any object, stand in a space."""

import math
import numbers
import re
from typing import Any

ADDRESS = re.compile(r" at 0x[0-9a-f]+")


def label(value: object) -> Any:
    """A number or a string as it is, and for anything else a text that is the same in every process."""
    if isinstance(value, bool | str):
        return value
    if isinstance(value, numbers.Integral) and abs(int(value)) < 2**63:
        return int(value)
    if isinstance(value, numbers.Real) and math.isfinite(value):
        return float(value)
    return f"<{ADDRESS.sub('', repr(value))}>"


class Listed:
    """Rows of any values as distinct configurations, from which each row can be found again."""

    def __init__(self, rows: list[dict[str, Any]]) -> None:
        self._names = list(dict.fromkeys(name for row in rows for name in row))
        self.configurations = [{name: label(row.get(name)) for name in self._names} for row in rows]
        keys = [self._key(configuration) for configuration in self.configurations]
        if len(set(keys)) < len(rows):
            self._tell_apart(keys)
        self._numbers = {self._key(each): number for number, each in enumerate(self.configurations)}

    def number_of(self, configuration: dict[str, Any]) -> int:
        return self._numbers[self._key(configuration)]

    def _key(self, configuration: dict[str, Any]) -> tuple[Any, ...]:
        return tuple(configuration[name] for name in self._names)

    def _tell_apart(self, keys: list[tuple[Any, ...]]) -> None:
        """Rows that look alike can still differ, as by a hook."""
        name = "_".join(["variant", *(name for name in self._names if name.startswith("variant"))])
        self._names.append(name)
        seen: dict[tuple[Any, ...], int] = {}
        for key, configuration in zip(keys, self.configurations, strict=True):
            seen[key] = configuration[name] = seen.get(key, -1) + 1
