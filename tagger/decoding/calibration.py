"""Platt scaling turns posteriors, which are overconfident, into confidences."""

from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array
from tagger.runtime.elementary import exp, log
from tagger.runtime.jit import inline, kernel

_EPSILON, _LEAST_SLOPE = 1e-12, 0.05
FEWEST_CASES = 30


class Calibration(NamedTuple):
    """It maps logit(probability) to slope * logit(probability) + shift, with a positive slope (Platt 1999)."""

    slope: float = 1.0
    shift: float = 0.0

    def __call__(self, probabilities: Array) -> Array:
        if self == (1, 0):
            return probabilities
        confidences = np.array(probabilities, np.float64)
        _calibrate(confidences.reshape(-1), float(self.slope), float(self.shift))
        return confidences

    def probability_at(self, confidence: float) -> float:
        """Return the probability that is calibrated to this confidence."""
        return float(_logistic((_logit(np.array(confidence)) - self.shift) / self.slope))

    @staticmethod
    def fit(probabilities: Array, correct: Array) -> "Calibration":
        """Fit a logistic regression by Newton's method, with a weak prior that favours no change.

        Both arrays are (predictions,), and `correct` says which predictions were right, or how likely each is to be.
        """
        inputs, weights = np.stack([_logit(probabilities), np.ones(len(correct))]), np.zeros(2)
        # Platt's targets are never quite 0 or 1.
        targets = np.interp(correct, (0, 1), (1 / ((1 - correct).sum() + 2), 1 - 1 / (correct.sum() + 2)))
        for _ in range(25):
            fitted = _logistic(weights @ inputs)
            gradient = inputs @ (fitted - targets) + (weights - (1, 0))
            change = np.linalg.solve((inputs * (fitted * (1 - fitted))) @ inputs.T + np.eye(2), gradient)
            weights -= change
            if np.abs(change).max() < 1e-3:
                break
        if weights[0] < _LEAST_SLOPE:  # The posteriors say next to nothing, so only the shift is left to fit.
            shifts = np.linspace(-10, 10, 81)
            levels = [_logistic(_LEAST_SLOPE * inputs[0] + shift).mean() for shift in shifts]
            weights[:] = _LEAST_SLOPE, np.interp(targets.mean(), levels, shifts)
        return Calibration(*weights.round(4).tolist())  # The last digits differ between machines.


def _logit(probabilities: Array) -> Array:
    logits = np.array(probabilities, np.float64)
    _take_logits(logits.reshape(-1))
    return logits


def _logistic(values: Array) -> Array:
    probabilities = np.array(values, np.float64)
    _take_logistics(probabilities.reshape(-1))
    return probabilities


@kernel
def _calibrate(values: Array, slope: float, shift: float) -> None:
    for i in range(len(values)):
        values[i] = _logistic_of(slope * _logit_of(values[i]) + shift)


@kernel
def _take_logits(values: Array) -> None:
    for i in range(len(values)):
        values[i] = _logit_of(values[i])


@kernel
def _take_logistics(values: Array) -> None:
    for i in range(len(values)):
        values[i] = _logistic_of(values[i])


@inline
def _logit_of(probability: float) -> float:
    clipped = min(max(probability, _EPSILON), 1 - _EPSILON)
    return log(clipped / (1 - clipped))


@inline
def _logistic_of(value: float) -> float:
    return 1 / (1 + exp(min(-value, 700.0)))
