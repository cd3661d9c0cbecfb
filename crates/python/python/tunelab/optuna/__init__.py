"""tunelab's search as a sampler of Optuna.

study = optuna.create_study(sampler=tunelab.optuna.Sampler())
"""

from ._sampler import Sampler

__all__ = ["Sampler"]
