"""Compares a claim's measures with those that its parents give for the same thing."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace

from claimctl.claims.checks import lexicon
from claimctl.claims.checks.context import ClaimContext
from claimctl.claims.checks.meaning.quantities import Quantity
from claimctl.claims.checks.meaning.values import Measure

_MEASURED_AS = lexicon.word_set("between difference ratio sum minus relative compared")
"""After a name, these words make its value that of something else: `the angle between`."""
_RELATIVE_VALUE = re.compile(r"\s+(?:[a-z]+er|more|less)\s+than\b|\s+(?:above|below)\s+the\b")


def is_plain_measure(claim: ClaimContext, measure: Measure) -> bool:
    """Return whether a value is surely that of a thing which a parent may have measured."""
    term, owner = measure.term, measure.term.owner
    if not measure.firm or measure.verb == "to" or term.noun == "range":
        return False
    if not measure.quantity.unit and (measure.verb or term.noun not in lexicon.INHERENT):
        return False
    # `a solution having a pH of 7` is another solution than the parent's.
    return not (owner and owner.article == "a" and owner.start >= claim.body_start > 0)


def repeats_a_range(claim: ClaimContext, measure: Measure) -> bool:
    ours = measure.quantity
    return any(
        other.firm and replace(theirs, start=ours.start, end=ours.end) == ours
        for _, other, theirs in parents_ranges(claim, measure)
    )


def parents_ranges(
    claim: ClaimContext, measure: Measure
) -> Iterator[tuple[int, Measure, Quantity]]:
    """Yield the ancestors' measures of the same thing, each with its range in the same unit."""
    index = claim.set.meanings(claim.ancestors)
    for place, other in index.measures.find(measure.term.name, claim.ancestors):
        ours, earlier = _basis(claim, measure), _basis(claim.set.claims[place], other)
        if (
            (ours == earlier or (measure.term.definite and not ours))
            and _measure_alike(measure, other)
            and (theirs := other.quantity.in_unit(measure.quantity.unit))
        ):
            yield place, other, theirs


def goes_beyond(ours: Quantity, theirs: Quantity) -> bool:
    """An open end goes nowhere: `at least 3` under `1 to 5` means from 3 to 5."""
    ends = [value for value in (ours.low, ours.high) if math.isfinite(value)]
    return theirs.low <= theirs.high and any(not theirs.low <= end <= theirs.high for end in ends)


def _basis(claim: ClaimContext, measure: Measure) -> set[str]:
    """Return the words that say what a value is taken between or against, if any do."""
    words = set(claim.text[measure.term.start : measure.quantity.start].split())
    if _RELATIVE_VALUE.match(claim.text, measure.quantity.end):
        return {"than"}
    return words - lexicon.FUNCTION_WORDS if words & _MEASURED_AS else set()


def _measure_alike(ours: Measure, theirs: Measure) -> bool:
    if ours.verb != theirs.verb:
        return False
    if ours.term.owner and theirs.term.owner:
        return ours.term.owner.key == theirs.term.owner.key
    points_back = ours.term.article in ("the", "") and not ours.term.owner
    return points_back or ours.term.definite or ours.term.key == theirs.term.key
