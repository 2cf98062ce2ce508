"""How far a change between two periods may be from the truth, judged by how the days differ among themselves.

A day's departure from what is expected of it has two parts. One lingers, as weather does, and is an autoregression of
the first order. The other is the day's own, and grows as the day's expected count shrinks. A few weeks cannot settle
how long the first lingers or how large its share is. Each pair of values on a grid is therefore weighed by its
restricted likelihood (Harville 1974), with a flat prior, and with Jeffreys' prior for the common scale. The error of
the change is then a mixture of Student's distributions.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from footfall.base.arrays import Bools, Doubles

CONFIDENCE = 0.95
CORRELATIONS = np.arange(10) / 10  # between one day's lingering part and the next day's
OWN_SHARES = (0.01, 0.05, 0.15, 0.4, 0.8)  # of a typical day's variance
TINY = 1e-12  # keeps the arithmetic sound if every day is exactly as expected


class Days(NamedTuple):
    """One value for each day of both periods, in the order of time."""

    ordinal: NDArray[np.int64]
    in_baseline: Bools
    departure: Doubles  # as a share of what was expected of the day
    chance_variance: Doubles  # of the departure, if people came independently of each other
    weight: Doubles  # in its period's mean


def half_width(days: Days) -> float:
    """Of the interval for the change's logarithm. It is never less than chance alone gives."""
    from scipy.optimize import brentq  # here, so that a report with no comparison does not wait for scipy
    from scipy.special import stdtr

    correlation, own_share = (values.ravel() for values in np.meshgrid(CORRELATIONS, OWN_SHARES))
    own = np.outer(days.chance_variance / np.median(days.chance_variance), own_share)
    carried = correlation ** np.diff(days.ordinal, prepend=days.ordinal[0] - 1)[:, None]
    weekdays = days.ordinal[:, None] % 7 == np.unique(days.ordinal % 7)
    columns = np.column_stack([weekdays, days.in_baseline, days.departure])
    freedom = len(columns) - columns.shape[1] + 1

    whitened, log_determinant = _whiten(columns, carried, 1 - own_share, own)
    products = whitened.transpose(1, 2, 0) @ whitened.transpose(1, 0, 2) + TINY * np.eye(columns.shape[1])
    diagonal = np.linalg.cholesky(products).diagonal(axis1=1, axis2=2)
    residual = diagonal[:, -1]  # the root of the residual sum of squares
    log_likelihood = -log_determinant / 2 - np.log(diagonal[:, :-1]).sum(axis=1) - freedom * np.log(residual)
    belief = np.exp(log_likelihood - log_likelihood.max())

    signed = np.where(days.in_baseline, -days.weight, days.weight)
    variance = (1 - own_share) * _lingering_variance(signed, carried) + signed**2 @ own
    scale = np.sqrt(np.maximum(variance * residual**2 / freedom, signed**2 @ days.chance_variance))
    return brentq(
        lambda width: np.average(stdtr(freedom, width / scale), weights=belief) - (1 + CONFIDENCE) / 2,
        0,
        100 * scale.max(),
    )


def _whiten(columns: Doubles, carried: Doubles, lingering: Doubles, own: Doubles) -> tuple[Doubles, Doubles]:
    """A Kalman filter for every point of the grid at once, so that the time grows only as the days do.

    Returns the standardised innovations by day, point and column, and the logarithm of each covariance's determinant.
    """
    state, state_variance = np.zeros((len(lingering), columns.shape[1])), lingering
    whitened, log_determinant = np.empty((len(columns), *state.shape)), np.zeros(len(lingering))
    for day, values in enumerate(columns):
        state *= carried[day, :, None]
        state_variance = lingering + carried[day] ** 2 * (state_variance - lingering)
        innovation, variance = values - state, state_variance + own[day]
        whitened[day] = innovation / np.sqrt(variance)[:, None]
        log_determinant += np.log(variance)
        state += (state_variance / variance)[:, None] * innovation
        state_variance = state_variance * own[day] / variance
    return whitened, log_determinant


def _lingering_variance(weights: Doubles, carried: Doubles) -> Doubles:
    """Of the weighted sum of an autoregression whose variance is 1."""
    earlier, variance = np.zeros((2, carried.shape[1]))
    for weight, kept in zip(weights, carried, strict=True):
        variance += weight * (weight + 2 * kept * earlier)
        earlier = weight + kept * earlier
    return variance
