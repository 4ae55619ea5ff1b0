"""Statistical tests on quality: a system's interval, differences between systems, two judges.

They are t-tests, since a bootstrap would be too sure of a handful of ids, and its p-values too
coarse to correct. SciPy takes most of a second to load, so it is imported where it is used.
"""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from statistics import fmean
from typing import Literal

import numpy as np

from claimctl.measure.bootstrap import FEWEST_UNITS, Interval, wilson

ById = Mapping[str, Sequence[float]]
"""The quality of a system's outputs under each id. Several samples of one id are one unit."""

_NO_SPREAD = 1e-9
_MOST_PER_ID = 100
"""Two judges are compared on the pairs among at most this many outputs of one id."""


@dataclass(frozen=True, kw_only=True)
class SystemComparison:
    first: str
    second: str
    difference: float
    """The second's quality less the first's, on the ids that the test used."""
    ci95: Interval | None
    p_value: float | None
    """It has Holm's correction, where several comparisons are made together."""
    uncorrected_p_value: float | None
    paired: int
    """How many ids the two share."""
    test: Literal["paired", "unpaired"]


@dataclass(frozen=True, kw_only=True)
class JudgeAgreement:
    """How well a language model's scores agree with quality."""

    outputs: int
    kendall_tau: float | None
    """Kendall's tau-b over all rated outputs. It is None if either judge rates them all alike."""
    p_value: float | None
    pairs: int
    """How many pairs of outputs for one id both judges tell apart."""
    same_order_share: float | None


def mean_interval(by_id: ById) -> Interval:
    """Return Student's 95% interval for the mean over outputs, from each unit's part in it."""
    from scipy import stats

    units = _units(by_id)
    if len(units) == 1:
        return 0.0, 1.0
    mean, size = fmean(value for own in units for value in own), fmean(map(len, units))
    parts = [mean + (sum(own) - mean * len(own)) / size for own in units]
    if np.ptp(parts) < _NO_SPREAD:
        return wilson(mean, len(units))
    low, high = stats.ttest_1samp(parts, 0).confidence_interval()
    return max(0.0, float(low)), min(1.0, float(high))


def compare_systems(systems: Mapping[str, ById]) -> list[SystemComparison]:
    """Compare every two, in the order given, with p-values that hold for all of them together."""
    found = [compare_two(a, b, systems[a], systems[b]) for a, b in combinations(systems, 2)]
    tested = sorted((each.p_value, at) for at, each in enumerate(found) if each.p_value is not None)
    corrected = 0.0
    for rank, (p_value, at) in enumerate(tested):  # Holm's correction, which SciPy lacks.
        corrected = max(corrected, min(1.0, (len(tested) - rank) * p_value))
        found[at] = replace(found[at], p_value=corrected)
    return found


def compare_two(
    first: str, second: str, firsts: ById, seconds: ById, *, related: bool = True
) -> SystemComparison:
    """Run a paired t-test on the shared ids alone, since the others may be easier or harder.

    Where those are few and most of neither system's, or the ids are not `related`, Welch's test
    on all ids takes its place.
    """
    from scipy import stats

    gaps = [fmean(seconds[i]) - fmean(own) for i, own in firsts.items() if related and i in seconds]
    fewest = min(len(firsts), len(seconds))
    paired = len(gaps) >= FEWEST_UNITS or (2 * len(gaps) > fewest and len(gaps) > 1)
    before, after = (list(map(fmean, _units(side))) for side in (firsts, seconds))
    samples = [gaps] if paired else [after, before]
    difference = fmean(gaps) if paired else fmean(after) - fmean(before)
    size, ci95, p_value = min(map(len, samples)), None, None
    if size > 1 and max(map(np.ptp, samples)) < _NO_SPREAD:
        # With no spread there is no t; all that is known is that every sign agrees.
        ci95 = difference, difference
        p_value = 1.0 if abs(difference) < _NO_SPREAD else 2.0 ** (1 - size)
    elif size > 1:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Precision loss")  # One side may have no spread.
            if paired:
                test = stats.ttest_1samp(gaps, 0)
            else:
                test = stats.ttest_ind(after, before, equal_var=False)
        low, high = test.confidence_interval()
        ci95, p_value = (float(low), float(high)), float(test.pvalue)
    return SystemComparison(
        first=first,
        second=second,
        difference=difference,
        ci95=ci95,
        p_value=p_value,
        uncorrected_p_value=p_value,
        paired=len(gaps),
        test="paired" if paired else "unpaired",
    )


def rank_agreement(groups: Sequence[Sequence[tuple[float, float]]]) -> JudgeAgreement:
    """Each group holds the two judges' scores for the outputs of one id."""
    from scipy import stats

    scores = [both for group in groups for both in group]
    varies = bool(scores) and np.ptp(scores, axis=0).all()
    test = stats.kendalltau(*zip(*scores, strict=True)) if varies else None
    pairs = (pair for group in groups for pair in combinations(group[:_MOST_PER_ID], 2))
    orders = [sign > 0 for (a, b), (c, d) in pairs if (sign := (a - c) * (b - d))]
    return JudgeAgreement(
        outputs=len(scores),
        kendall_tau=None if test is None else float(test.statistic),
        p_value=None if test is None else float(test.pvalue),
        pairs=len(orders),
        same_order_share=fmean(orders) if orders else None,
    )


def _units(by_id: ById) -> list[Sequence[float]]:
    """Where all outputs are samples for one prompt, they are the units themselves."""
    units = list(by_id.values())
    return units if len(units) > 1 else [[value] for value in units[0]]
