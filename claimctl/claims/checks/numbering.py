"""Claims are numbered from 1, once each and in order. A cancelled claim keeps its number."""

from collections.abc import Iterator
from itertools import pairwise

from claimctl.claims.checks.findings import Fault, Rule, Severity, opening_words
from claimctl.claims.patent import Patent


def check_numbering(patent: Patent) -> Iterator[Fault]:
    taken = sorted({0, *patent.cancelled, *(claim.number for claim in patent.claims)})
    gaps = [(low + 1, high - 1) for low, high in pairwise(taken) if high - low > 1]
    used = set(patent.cancelled)
    previous = 0
    for index, claim in enumerate(patent.claims):
        number, place = claim.number, opening_words(claim.text)
        while gaps and gaps[0][1] < number:
            first, last = gaps.pop(0)
            skipped = f"claim {first}" if first == last else f"claims {first} to {last}"
            # A set that starts late may be an excerpt.
            severity = Severity.WARNING if first == 1 else Severity.ERROR
            complaint = f"is numbered {number}, and the numbering skips {skipped}"
            yield Fault(index, Rule.NUMBERING_GAP, severity, *place, complaint)
        if number in used:
            complaint = f"is numbered {number}, as another claim is"
            yield Fault(index, Rule.NUMBERING_REPEAT, Severity.ERROR, *place, complaint)
        elif number < previous:
            complaint = f"is numbered {number} but follows claim {previous}"
            yield Fault(index, Rule.NUMBERING_ORDER, Severity.ERROR, *place, complaint)
        used.add(number)
        previous = number
