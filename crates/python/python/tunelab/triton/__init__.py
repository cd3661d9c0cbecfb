"""A replacement for `triton.autotune` that searches, compiles in parallel, checks outputs and keeps its winners."""

from ._decorator import Autotuner, autotune
from ._install import install, uninstall

__all__ = ["Autotuner", "autotune", "install", "uninstall"]
