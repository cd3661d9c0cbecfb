"""Maturin's build back end, but with a `manylinux` tag on the wheel, so that other machines accept it."""

from typing import Any

import maturin
from maturin import *  # noqa: F403


def build_wheel(
    wheel_directory: str, config_settings: dict[str, Any] | None = None, metadata_directory: str | None = None
) -> str:
    arguments = [*maturin.get_maturin_pep517_args(config_settings), "--compatibility", "pypi"]
    return str(maturin.build_wheel(wheel_directory, {"maturin.build-args": arguments}, metadata_directory))
