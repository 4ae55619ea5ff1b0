"""Everything that is reported of one set of scored claims. A figure with no basis is None."""

import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

from claimctl.engine.values import FinishReason
from claimctl.measure import diversity
from claimctl.measure.bootstrap import Interval, interval
from claimctl.measure.relevancy import ratio, tally

DIVERSITY_CLAIMS = 1_024
"""Diversity is measured on a random sample of at most this many claims."""

_CLOSERS = "\"'”’)]"


@dataclass(frozen=True, kw_only=True)
class MeasuredClaim:
    spans: tuple[str, ...]
    probabilities: tuple[float, ...]
    """One for each two consecutive spans."""
    truncated: tuple[bool, ...]
    """Whether each pair was cut to the scorer's length."""
    errors: tuple[str, ...] | None = None
    """The rule of each error that the checker found; None for a claim that was not checked."""
    finish_reason: FinishReason | None = None
    """None for a claim that was read, not generated."""

    def __post_init__(self) -> None:
        if not len(self.probabilities) == len(self.truncated) == max(0, len(self.spans) - 1):
            raise ValueError("a claim needs one score for each two consecutive spans")
        if not all(0 <= probability <= 1 for probability in self.probabilities):
            raise ValueError("a probability must be from 0 to 1")

    @property
    def cut_off(self) -> bool:
        return self.finish_reason is FinishReason.LENGTH

    @property
    def unfinished(self) -> bool:
        return self.cut_off or not "".join(self.spans[-1:]).rstrip(_CLOSERS).endswith(".")


@dataclass(frozen=True, kw_only=True)
class Figures:
    claims: int
    relevant_pairs: int
    irrelevant_pairs: int
    relevancy_ratio: float | None
    ci95: Interval | None
    mean_probability: float | None
    ratio_without_repeats: float | None
    """Leaves out each pair whose second span repeats an earlier one, since loops score well."""
    truncated_pairs: int
    claims_without_pairs: int
    spans_per_claim: float | None
    cut_off_share: float | None
    unfinished_share: float | None
    error_free_share: float | None
    repeated_span_share: float | None
    repeated_4gram_share: float | None
    distinct_1: float | None
    distinct_2: float | None
    distinct_3: float | None
    self_bleu: float | None


def measure(claims: Sequence[MeasuredClaim]) -> Figures:
    tallies = [tally(claim.probabilities) for claim in claims]
    relevant = sum(counts.relevant for counts in tallies)
    repeats = [diversity.repeats(claim.spans) for claim in claims]
    unrepeated = [
        tally([p for p, repeat in zip(claim.probabilities, own[1:], strict=True) if not repeat])
        for claim, own in zip(claims, repeats, strict=True)
    ]
    # In random order, or a window or group would hold the claims of a single patent.
    sample = random.Random(0).sample(claims, min(len(claims), DIVERSITY_CLAIMS))
    words = [diversity.words(" ".join(claim.spans)) for claim in sample]
    return Figures(
        claims=len(claims),
        relevant_pairs=relevant,
        irrelevant_pairs=sum(counts.pairs for counts in tallies) - relevant,
        relevancy_ratio=ratio(tallies),
        ci95=interval(tallies),
        mean_probability=_mean(p for claim in claims for p in claim.probabilities),
        ratio_without_repeats=ratio(unrepeated),
        truncated_pairs=sum(sum(claim.truncated) for claim in claims),
        claims_without_pairs=sum(not counts.pairs for counts in tallies),
        spans_per_claim=_mean(len(claim.spans) for claim in claims),
        cut_off_share=_mean(claim.cut_off for claim in claims if claim.finish_reason),
        unfinished_share=_mean(claim.unfinished for claim in claims),
        error_free_share=_mean(not claim.errors for claim in claims if claim.errors is not None),
        repeated_span_share=_mean(repeat for own in repeats for repeat in own),
        repeated_4gram_share=diversity.repeated_ngrams(words, 4),
        distinct_1=diversity.distinct(words, 1),
        distinct_2=diversity.distinct(words, 2),
        distinct_3=diversity.distinct(words, 3),
        self_bleu=diversity.self_bleu(words),
    )


def _mean(values: Iterable[float]) -> float | None:
    listed = list(values)
    return fmean(listed) if listed else None
