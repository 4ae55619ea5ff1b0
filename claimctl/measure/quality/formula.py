"""Quality, from 0 to 1: what an output's claims add, times what their faults cost.

    a claim    = novelty x fit x fluency x its faults
    the output = the mean of its claims x its own faults x its coverage of the abstract and gold

It is a product, because a claim with one fatal flaw is not saved by being sound in other ways.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from claimctl.claims.fluency import GARBLED_BELOW
from claimctl.engine.values import FinishReason
from claimctl.measure.quality import wording
from claimctl.measure.quality.faults import (
    ERROR,
    FATAL,
    Reason,
    claim_faults,
    output_faults,
    quoted,
)
from claimctl.measure.quality.gold import Alignment, Overlap, align, overlap
from claimctl.measure.quality.reading import (
    LONGEST_TEXT,
    MOST_CLAIMS,
    Generation,
    OwnClaim,
    Reading,
)

VERSION = 2
"""Every signature gives this number. Raise it whenever an output's quality could change."""

_FLOOR = 0.1
"""Novelty and fluency are never less, so that the other factors still rank poor outputs."""
_HALF_NOVEL, _HALF_NOVEL_OPENING = 1, 8
"""Each time that a claim adds so many terms, its novelty goes half of the way to 1."""
_UNKNOWN_FIT = 0.5
_POOR_FIT = 0.05
"""About one real claim in a hundred fits worse."""
_FULL_COVERAGE, _POOR_COVERAGE = 0.5, 0.15
"""These are shares of an abstract's terms. Most real first claims have over the first."""
_MOST_GIVEN = 60
"""A long abstract has so many terms. No claim has to cover more of a whole description."""
_MOST_IN_A_TITLE = 10
_MISSED = 0.75
"""To miss a greater share of the gold's elements is a fault."""
_GOLD_WEIGHT, _NEXT_GOLD_WEIGHT = 0.8, 0.3
"""The gold weighs less for a next claim, since there are many good ones."""


@dataclass(frozen=True)
class Evidence:
    """What the two fixed models made of one claim."""

    fluency: float
    fits: Sequence[float]
    """There is one for each of the claim's `fit_pairs`."""


@dataclass(frozen=True)
class Verdict:
    quality: float
    reasons: tuple[Reason, ...]
    """These are the faults, costliest first. A middling novelty or fit is no fault."""
    overlap: Overlap | None = None
    novelty: float | None = None
    fit: float | None = None
    """These two are the means of the claims' factors."""


@dataclass(frozen=True)
class _ClaimVerdict:
    quality: float
    reasons: list[Reason]
    novelty: float
    fit: float


def judge(reading: Reading, evidence: Sequence[Evidence]) -> Verdict:
    gold, texts = reading.generation.gold, [claim.text for claim in reading.claims]
    found = overlap(texts, gold) if gold.strip() else None
    if not reading.claims:
        return Verdict(0.0, (_why_unread(reading.generation),), found)
    # A next claim that only restates its context may well resemble the true one.
    twins = align(texts, gold) if found and not reading.continues else None
    likenesses = twins.likenesses if twins else [0.0] * len(texts)
    claims = list(map(_judge_claim, reading.claims, evidence, likenesses))
    reasons = list(output_faults(reading))
    quality = fmean(claim.quality for claim in claims) * _product(reasons)
    for measure, is_fault in (
        *_against_context(reading, evidence[0]),
        *_against_gold(found, twins),
    ):
        quality *= measure.factor
        reasons += [measure] * is_fault
    reasons += [reason for claim in claims for reason in claim.reasons]
    return Verdict(
        quality,
        tuple(sorted(reasons, key=lambda reason: reason.factor)),
        found,
        novelty=fmean(claim.novelty for claim in claims),
        fit=fmean(claim.fit for claim in claims),
    )


def _judge_claim(claim: OwnClaim, evidence: Evidence, likeness: float) -> _ClaimVerdict:
    """Novelty and fit are estimates, so they are raised as far as the gold says the same.

    Otherwise a set would gain by leaving out its plainest claims.
    """
    halvings = claim.new / (_HALF_NOVEL_OPENING if claim.opens else _HALF_NOVEL)
    novelty = _raised(_raised(_FLOOR, 1 - 0.5**halvings), likeness)
    # A copy of the parent fits perfectly, so a limitation counts only by what it adds.
    asked = [limitation for limitation in claim.limitations if limitation.fit_pair]
    weights = [limitation.new for limitation in asked]
    # The root parts junk from the rest more widely than it parts one plausible claim from another.
    roots = fmean(map(math.sqrt, evidence.fits), weights) if asked else math.sqrt(_UNKNOWN_FIT)
    fit = _raised(roots, likeness)
    fluency = _raised(_FLOOR, evidence.fluency)
    reasons = list(claim_faults(claim))
    quality = novelty * fit * fluency * _product(reasons)

    if evidence.fluency < GARBLED_BELOW:
        reasons.append(Reason("not-fluent", fluency, f"its fluency is {evidence.fluency:.2f}"))
    # Where a claim has a graver fault, a low novelty or fit is only a sign of that one.
    if all(reason.factor > FATAL for reason in reasons):
        if not claim.new and novelty < 0.5:
            reasons.append(Reason("restates", novelty, "it adds no term to what was claimed"))
        if fit < math.sqrt(_POOR_FIT):
            worst = quoted(asked[evidence.fits.index(min(evidence.fits))].text)
            reasons.append(Reason("poor-fit", fit, f"{worst} is not particular to this invention"))
    reasons = [replace(reason, claim=claim.number) for reason in reasons]
    return _ClaimVerdict(quality, reasons, novelty, fit)


def _against_context(reading: Reading, first: Evidence) -> Iterator[tuple[Reason, bool]]:
    """Yield the factor for covering a title or an abstract, and whether it is a fault."""
    if not reading.continues and (given := wording.specifics(reading.generation.context)):
        shared = len(given & wording.specifics(reading.text))
        share = shared / min(len(given), _MOST_GIVEN)
        floor = FATAL
        if len(given) <= _MOST_IN_A_TITLE:
            # A title's few words may all be rightly put in other ways, and then the opening fits.
            share, floor = max([share, *first.fits[:1]]), ERROR
        factor = _raised(floor, min(1.0, share / _FULL_COVERAGE))
        detail = f"it has {shared} of its context's {len(given)} terms"
        yield Reason("off-topic", factor, detail), share < _POOR_COVERAGE


def _against_gold(found: Overlap | None, twins: Alignment | None) -> Iterator[tuple[Reason, bool]]:
    """Yield the factor for matching the gold, and whether it is a fault. A next claim has none.

    A set should have the gold's features, and have them in the same claims.
    """
    if found:
        factor = _raised(1 - _NEXT_GOLD_WEIGHT, found.match)
        if twins:
            factor = _raised(1 - _GOLD_WEIGHT, fmean([found.match, twins.match]))
        missed, elements = len(found.missed), len(found.missed) + len(found.covered)
        detail = f"it misses {missed} of the gold's {elements} elements"
        yield Reason("unlike-gold", factor, detail), bool(twins) and missed > _MISSED * elements


def _product(reasons: Iterable[Reason]) -> float:
    return math.prod(reason.factor for reason in reasons)


def _raised(floor: float, share: float) -> float:
    """Go this share of the way from the floor to 1."""
    return floor + (1 - floor) * share


def _why_unread(generation: Generation) -> Reason:
    if generation.finish_reason is FinishReason.FILTERED:
        return Reason("filtered", 0.0, "the server's content filter left no claim")
    if generation.finish_reason is FinishReason.LENGTH and len(generation.output) <= LONGEST_TEXT:
        return Reason("cut-off", 0.0, "the tokens ran out before any claim was written")
    if not generation.output.strip():
        return Reason("empty", 0.0, "the output is empty")
    limits = f"at most {MOST_CLAIMS} claims in {LONGEST_TEXT:,} characters are read"
    return Reason("unreadable", 0.0, f"the output holds no claim, or too much ({limits})")
