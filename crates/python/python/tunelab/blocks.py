"""What the built-in strategies are made of, for yours to use as well.

class Optimist:
    def __init__(self, setup, hope=2.0):
        self.hope = hope
        self.search = blocks.BayesianOptimiser(blocks.GaussianProcess(setup.space))

    def ask(self, context):
        return self.search.ask(context, lambda prediction, best: blocks.confidence_bound(prediction, self.hope))

    def tell(self, observation):
        self.search.tell(observation)
"""

from ._native import (
    Axes,
    BayesianOptimiser,
    Forest,
    GaussianProcess,
    History,
    Prediction,
    Trend,
    best_candidate,
    candidates_around,
    closest_candidates,
    confidence_bound,
    drawn_candidates,
    expected_improvement,
    normal_scores,
    probability_of_improvement,
)

__all__ = [
    "Axes",
    "BayesianOptimiser",
    "Forest",
    "GaussianProcess",
    "History",
    "Prediction",
    "Trend",
    "best_candidate",
    "candidates_around",
    "closest_candidates",
    "confidence_bound",
    "drawn_candidates",
    "expected_improvement",
    "normal_scores",
    "probability_of_improvement",
]
