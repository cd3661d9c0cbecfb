"""Reads a JSON list of [function, arguments, ...] and prints what SciPy makes of each."""

import functools
import json
import sys
from collections.abc import Callable

import numpy as np
from scipy import stats  # type: ignore[import-untyped]


def mann_whitney(first: list[float], second: list[float]) -> list[float]:
    result = stats.mannwhitneyu(first, second)
    return [result.statistic / (len(first) * len(second)), result.pvalue]


def welch(first: list[float], second: list[float]) -> list[float]:
    interval = stats.ttest_1samp(first, 0).confidence_interval()
    return [stats.ttest_ind(first, second, equal_var=False).pvalue, *interval]


def paired(first: list[float], second: list[float]) -> list[float]:
    differences = np.array([one - other for one, other in zip(first, second, strict=True) if one != other])
    if len(differences) > 25:
        signed = stats.wilcoxon(differences, method="asymptotic", correction=True).pvalue
    elif len(set(abs(differences))) == len(differences):
        signed = stats.wilcoxon(differences, method="exact").pvalue
    else:
        # SciPy's exact method ignores ties, so the signs' distribution is multiplied out here.
        halves = (2 * stats.rankdata(abs(differences))).astype(int)
        chances = functools.reduce(np.convolve, ([0.5, *[0] * (rank - 1), 0.5] for rank in halves), np.ones(1))
        signed = min(1, 2 * chances[: int(2 * stats.wilcoxon(differences, method="asymptotic").statistic) + 1].sum())
    return [signed, stats.ttest_rel(first, second).pvalue]


def quartiles(sample: list[float]) -> list[float]:
    return list(np.quantile(sample, [0.25, 0.5, 0.75]))


def wilson(successes: int, trials: int) -> list[float]:
    return list(stats.binomtest(successes, trials).proportion_ci(method="wilson"))


@functools.cache
def critical_range(count: int) -> float:
    return float(stats.studentized_range.ppf(0.95, count, np.inf))


def friedman(scores: list[list[float]]) -> list[float]:
    table = np.array(scores)
    problems, count = table.shape
    result = stats.friedmanchisquare(*table.T)
    difference = critical_range(count) * np.sqrt(count * (count + 1) / (12 * problems))
    ranks = stats.rankdata(-table, axis=1).mean(axis=0)
    return [result.statistic, result.pvalue, difference, *ranks]


FUNCTIONS: dict[str, Callable[..., list[float]]] = {
    "mann_whitney": mann_whitney,
    "welch": welch,
    "paired": paired,
    "quartiles": quartiles,
    "wilson": wilson,
    "friedman": friedman,
}

if __name__ == "__main__":
    cases = json.load(sys.stdin)
    json.dump([FUNCTIONS[name](*arguments) for name, arguments, *_ in cases], sys.stdout)
