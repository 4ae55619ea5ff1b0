"""The relevancy ratio: pair probabilities in, counts and their ratio out."""

from collections.abc import Sequence
from typing import NamedTuple

THRESHOLD = 0.5
"""A pair is relevant from this probability up."""


class Tally(NamedTuple):
    """One claim's counts."""

    relevant: int
    pairs: int


def tally(probabilities: Sequence[float]) -> Tally:
    return Tally(sum(value >= THRESHOLD for value in probabilities), len(probabilities))


def ratio(tallies: Sequence[Tally]) -> float | None:
    """Relevant pairs over all pairs, as the paper defines it; None where there are no pairs."""
    pairs = sum(claim.pairs for claim in tallies)
    return sum(claim.relevant for claim in tallies) / pairs if pairs else None
