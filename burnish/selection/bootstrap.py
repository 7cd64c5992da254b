"""A confidence bound and a one-sided test for a mean, which always agree.

Both come from a Bayesian bootstrap of the sample plus one made-up, unfavourable value. On scores
of 0 or 1 that gives the Clopper-Pearson bound, and on their differences the exact sign test. A
saddlepoint approximation takes the place of resampling, so the results are quick and repeatable.
"""

from collections.abc import Callable, Mapping
from math import copysign, log, sqrt
from statistics import NormalDist

import numpy as np

_BISECTIONS = 40
_NORMAL = NormalDist()


class Bootstrap:
    def __init__(self, counts: Mapping[float, float], unfavourable: float) -> None:
        """Take a sample's values. `counts` says how often each occurs."""
        sample = sorted((value, count) for value, count in counts.items() if count)
        self._values, self._counts = np.array([*sample, (unfavourable, 1)], dtype=float).T
        self._size = float(self._counts.sum())
        self._deviations = self._values - self._counts @ self._values / self._size

    def lower_bound(self, alpha: float) -> float:
        """The value that the true mean is below with probability `alpha`."""
        if np.ptp(self._values) < 1e-12:
            return float(self._values.min())
        critical = _NORMAL.inv_cdf(1 - alpha)
        return self._mean(self._first_tilt(lambda tilt: self._z(tilt) >= critical))

    def p_value(self) -> float:
        """The one-sided p-value for a true mean above zero."""
        if self._values.max() <= 0:
            return 1.0
        return _NORMAL.cdf(-self._z(self._first_tilt(lambda tilt: self._mean(tilt) <= 0)))

    def _first_tilt(self, is_reached: Callable[[float], bool]) -> float:
        """Bisect over the tilts. A greater tilt moves weight to the lower values."""
        low = -1 / float(self._deviations.max())
        high = -1 / float(self._deviations.min())
        for _ in range(_BISECTIONS):
            middle = (low + high) / 2
            if is_reached(middle):
                high = middle
            else:
                low = middle
        return (low + high) / 2

    def _weights(self, tilt: float) -> np.ndarray:
        weights: np.ndarray = 1 / (1 + tilt * self._deviations)
        weights *= self._size / float(self._counts @ weights)
        return weights

    def _mean(self, tilt: float) -> float:
        return float(self._counts @ (self._weights(tilt) * self._values)) / self._size

    def _z(self, tilt: float) -> float:
        """The normal deviate of the mean at this tilt: Barndorff-Nielsen's r*."""
        weights = self._weights(tilt)
        deviance = -2 * float(self._counts @ np.log(weights))
        if deviance < 1e-6:
            return 0.0  # At the centre the correction below is 0 / 0.
        root = sqrt(deviance)
        wald = sqrt(self._counts @ (weights - 1) ** 2)
        return copysign(1, tilt) * (root + log(wald / root) / root)
