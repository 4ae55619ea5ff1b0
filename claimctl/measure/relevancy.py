"""The relevancy ratio: pair probabilities in, counts and their ratio out."""

from collections.abc import Sequence
from typing import NamedTuple

from claimctl.engine.values import THRESHOLD


class Tally(NamedTuple):
    """One claim's counts."""

    relevant: int
    pairs: int


def tally(probabilities: Sequence[float]) -> Tally:
    return Tally(sum(value >= THRESHOLD for value in probabilities), len(probabilities))


def ratio(tallies: Sequence[tuple[float, int]]) -> float | None:
    """Relevant pairs over all pairs, as the paper defines it; None where there are no pairs."""
    pairs = sum(pairs for _, pairs in tallies)
    return sum(relevant for relevant, _ in tallies) / pairs if pairs else None
