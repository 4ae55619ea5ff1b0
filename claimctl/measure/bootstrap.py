"""Uncertainty of a ratio of sums. Sees counts, never text.

The pairs of one claim rise and fall together, so whole claims are resampled, never pairs.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from claimctl.measure.relevancy import Tally, ratio

RESAMPLES = 10_000
FEWEST_CLAIMS = 5
"""With pairs, on each side of a difference; fewer give it no interval and no p-value."""

_Z95 = 1.959963984540054
_BLOCK = 500
"""Resamples drawn at once, which bounds memory."""

Interval = tuple[float, float]


@dataclass(frozen=True)
class Difference:
    difference: float | None
    """The second ratio less the first; None if either has no pairs."""
    ci95: Interval | None
    p_value: float | None


def interval(tallies: Sequence[Tally]) -> Interval | None:
    """The 95% percentile interval of the ratio, whatever the order of the claims."""
    estimate = ratio(tallies)
    if estimate is None:
        return None
    counted = [tally for tally in tallies if tally.pairs]
    relevant, pairs = _resampled_sums(counted, 2, np.random.default_rng(0)).T
    low, high = _middle_95(relevant / pairs)
    # Claims that all have one ratio resample to a point, which would claim certainty.
    return (low, high) if low < high else _wilson(estimate, len(counted))


def difference(first: Sequence[Tally], second: Sequence[Tally], *, paired: int = 0) -> Difference:
    """Compare two ratios, with a two-sided p-value that agrees with the interval.

    The leading `paired` claims of the two sides belong together, and are resampled together.
    """
    before, after = ratio(first), ratio(second)
    if before is None or after is None:
        return Difference(None, None, None)
    if min(sum(tally.pairs > 0 for tally in side) for side in (first, second)) < FEWEST_CLAIMS:
        return Difference(after - before, None, None)

    rng = np.random.default_rng(0)
    twins = [(*a, *b) for a, b in zip(first[:paired], second[:paired], strict=True)]
    sums = _resampled_sums(twins, 4, rng)
    sums[:, :2] += _resampled_sums(first[paired:], 2, rng)
    sums[:, 2:] += _resampled_sums(second[paired:], 2, rng)
    sums = sums[(sums[:, 1] > 0) & (sums[:, 3] > 0)]
    gaps = sums[:, 2] / sums[:, 3] - sums[:, 0] / sums[:, 1]
    tail = int(min(np.sum(gaps <= 0), np.sum(gaps >= 0)))
    return Difference(after - before, _middle_95(gaps), min(1.0, 2 * (tail + 1) / (len(gaps) + 1)))


def _resampled_sums(
    claims: Sequence[tuple[int, ...]], columns: int, rng: np.random.Generator
) -> NDArray[np.int64]:
    """Column sums of each resample: (RESAMPLES, columns).

    Claims with equal counts are interchangeable, so a resample is one multinomial draw over the
    few distinct kinds, however many claims there are.
    """
    if not claims:
        return np.zeros((RESAMPLES, columns), np.int64)
    kinds, counts = np.unique(np.array(claims, np.int64), axis=0, return_counts=True)
    draws = (
        rng.multinomial(len(claims), counts / len(claims), _BLOCK)
        for _ in range(RESAMPLES // _BLOCK)
    )
    return np.concatenate([draw @ kinds for draw in draws])


def _middle_95(values: NDArray[np.float64]) -> Interval:
    low, high = np.quantile(values, [0.025, 0.975])
    return float(low), float(high)


def _wilson(share: float, trials: int) -> Interval:
    pull = _Z95**2 / trials
    centre = (share + pull / 2) / (1 + pull)
    reach = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return (0.0 if share == 0 else centre - reach), (1.0 if share == 1 else centre + reach)
