"""A judged output, and the figures of a system, which is one row of outputs."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean

from claimctl.claims.references import parents
from claimctl.engine.values import FinishReason
from claimctl.measure import diversity
from claimctl.measure.bootstrap import Interval
from claimctl.measure.figures import DIVERSITY_CLAIMS, Figures, Means, MeasuredClaim, measure
from claimctl.measure.quality import wording
from claimctl.measure.quality.faults import Reason
from claimctl.measure.quality.gold import Overlap, corpus_bleu
from claimctl.measure.quality.reading import Generation, body_of
from claimctl.measure.significance import ById, JudgeAgreement, mean_interval, rank_agreement

FAULT_FROM = 0.9
"""A reason counts among a system's faults if it costs at least a tenth."""
LIKENESS = ("quality", "relevancy_ratio", "distinct_2", "repeated_4gram_share", "garbled_share")
"""The figures by which a row is more or less like real claims. Each runs from 0 to 1."""


@dataclass(frozen=True, kw_only=True)
class JudgedClaim(MeasuredClaim):
    number: int | None
    anchor: tuple[str, str] | None = None
    """The nearest part of its parents or its context, and the start of its own body."""
    parent_relevancy: float | None = None
    """The probability that the two parts of its anchor are relevant to each other."""


@dataclass(frozen=True)
class LlmRating:
    score: float | None
    """It is None where the answer held no score."""
    answer: str


@dataclass(frozen=True, kw_only=True)
class JudgedOutput(Generation):
    claims: tuple[JudgedClaim, ...]
    quality: float | None = None
    """It is None only in a journal, for an output that is still to be judged."""
    reasons: tuple[Reason, ...] = ()
    novelty: float | None = None
    fit: float | None = None
    """These two are the factors of its quality that reward content."""
    overlap: Overlap | None = None
    """Its overlap with the gold text, if there is one."""
    cleaned: bool = False
    llm_rating: LlmRating | None = None

    @property
    def faults(self) -> set[str]:
        return {reason.fault for reason in self.reasons if reason.factor <= FAULT_FROM}

    @property
    def counted_claims(self) -> Sequence[MeasuredClaim]:
        """An empty output counts as one faulty claim, or writing nothing would raise the shares."""
        return self.claims or (replace(_NO_CLAIM, finish_reason=self.finish_reason),)


_NO_CLAIM = MeasuredClaim(spans=(), probabilities=(), truncated=(), errors=("empty",))


@dataclass(frozen=True, kw_only=True)
class SystemFigures(Figures):
    """A figure has a default so that a stored reference that lacks it still opens."""

    output_count: int = 0
    empty: int = 0
    """How many outputs held no claim to read."""
    cut_off_empty: int = 0
    """How many of the empty outputs had reached the token limit."""
    filtered: int = 0
    cleaned: int = 0
    without_context: int = 0
    """How many outputs start with a dependent claim, but have no context."""
    quality: float | None = None
    quality_ci95: Interval | None = None
    parent_relevancy: float | None = None
    asked_kind_share: float | None = None
    same_answer_share: float | None = None
    bleu: float | None = None
    chrf: float | None = None
    rouge_l: float | None = None
    covered_share: float | None = None
    llm_score: float | None = None
    llm_unrated: int = 0
    faults: dict[str, float] = field(default_factory=dict)
    """The share of outputs with each fault, commonest first."""


def measure_system(outputs: Callable[[], Iterable[JudgedOutput]]) -> SystemFigures:
    """`outputs` is called several times, so that they never have to be in memory together."""
    means, bleu_counts = Means(), []
    faults: Counter[str] = Counter()
    additions: dict[str, set[str]] = {}
    for output in outputs():
        faults.update(sorted(output.faults))
        texts = [" ".join(claim.spans) for claim in output.claims]
        as_asked = bool(output.claims) and "wrong-kind" not in output.faults
        rating = output.llm_rating
        means.add(
            outputs=1,
            claims=len(output.counted_claims),
            empty=not output.claims,
            cut_off_empty=not output.claims and output.finish_reason is FinishReason.LENGTH,
            filtered=output.finish_reason is FinishReason.FILTERED,
            cleaned=output.cleaned,
            without_context=not output.context.strip() and any(map(parents, texts[:1])),
            quality=output.quality,
            asked_kind_share=as_asked if output.asked else None,
            llm_score=rating.score if rating else None,
            llm_unrated=rating is not None and rating.score is None,
        )
        for claim in output.claims:
            means.add(parent_relevancy=claim.parent_relevancy)
        if found := output.overlap:
            bleu_counts.append(found.bleu_counts)
            means.add(chrf=found.chrf, rouge_l=found.rouge_l, covered_share=found.covered_share)
        if output.context and output.id not in additions and len(additions) < DIVERSITY_CLAIMS:
            said = wording.terms(" ".join(map(body_of, texts)))
            additions[output.id] = set(said) - set(wording.terms(output.context))

    claims = (claim for output in outputs() for claim in output.counted_claims)
    count, quality = means.total("outputs"), means["quality"]
    return SystemFigures(
        **vars(measure(claims, means.total("claims"))),
        output_count=count,
        empty=means.total("empty"),
        cut_off_empty=means.total("cut_off_empty"),
        filtered=means.total("filtered"),
        cleaned=means.total("cleaned"),
        without_context=means.total("without_context"),
        quality=quality,
        quality_ci95=None if quality is None else mean_interval(quality_by_id(outputs())),
        parent_relevancy=means["parent_relevancy"],
        asked_kind_share=means["asked_kind_share"],
        same_answer_share=diversity.same_answer(list(additions.values())),
        bleu=corpus_bleu(bleu_counts) if bleu_counts else None,
        chrf=means["chrf"],
        rouge_l=means["rouge_l"],
        covered_share=means["covered_share"],
        llm_score=means["llm_score"],
        llm_unrated=means.total("llm_unrated"),
        faults={fault: times / count for fault, times in faults.most_common()},
    )


def distance(row: SystemFigures, real: SystemFigures) -> float:
    """Return the mean gap over those figures of `LIKENESS` that both have."""
    pairs = ((getattr(row, name), getattr(real, name)) for name in LIKENESS)
    return fmean([abs(own - aim) for own, aim in pairs if None not in (own, aim)] or [1.0])


def quality_by_id(outputs: Iterable[JudgedOutput]) -> ById:
    by_id = defaultdict(list)
    for output in outputs:
        if output.quality is not None:
            by_id[output.id].append(output.quality)
    return by_id


def agreement(outputs: Iterable[JudgedOutput]) -> JudgeAgreement:
    """Empty outputs are left out, since both judges give them their lowest score by rule."""
    scores = defaultdict(list)
    for each in outputs:
        if each.claims and each.llm_rating and each.llm_rating.score and each.quality is not None:
            scores[each.id].append((each.quality, each.llm_rating.score))
    return rank_agreement(list(scores.values()))
