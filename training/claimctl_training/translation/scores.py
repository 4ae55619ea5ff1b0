"""BLEU and chrF by sacrebleu, and the paired bootstrap over BLEU's counts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF

from claimctl.translation.words import is_chinese

Counts = NDArray[np.int64]
"""[..., 10]: both lengths, then the matched and the total n-grams for n from 1 to 4."""

RESAMPLES = 1_000


@dataclass(frozen=True)
class Scores:
    sentences: int
    bleu: float
    chrf: float
    bleu_signature: str
    chrf_signature: str


@dataclass(frozen=True)
class Difference:
    bleu: float
    ci95: tuple[float, float]
    p_value: float


def score(translations: Sequence[str], references: Sequence[str]) -> Scores:
    bleu, chrf = _bleu(references), CHRF()
    return Scores(
        len(references),
        bleu.corpus_score(translations, [references]).score,
        chrf.corpus_score(translations, [references]).score,
        str(bleu.get_signature()),
        str(chrf.get_signature()),
    )


def sentence_counts(translations: Sequence[str], references: Sequence[str]) -> Counts:
    bleu = _bleu(references)
    scores = (bleu.corpus_score([t], [[r]]) for t, r in zip(translations, references, strict=True))
    return np.array([[s.sys_len, s.ref_len, *s.counts, *s.totals] for s in scores], np.int64)


def mean_bleu(counts: Counts) -> float:
    """[runs, sentences, 10] -> the mean of the runs' corpus BLEU."""
    return float(np.mean([_from_sums(sums) for sums in counts.sum(axis=1).tolist()]))


def paired_bootstrap(system: Counts, baseline: Counts) -> Difference:
    """Both are [seeds, sentences, 10]. Seeds and sentences are drawn again, the same for both."""
    random = np.random.default_rng(0)
    seeds, sentences, _ = system.shape
    # How often each sentence is drawn: summing by one product is what keeps this quick.
    draws = random.multinomial(sentences, np.full(sentences, 1 / sentences), RESAMPLES)
    by_seed = _resampled(system, draws) - _resampled(baseline, draws)  # [seeds, resamples]
    gains = np.take_along_axis(by_seed, random.integers(seeds, size=by_seed.shape), 0).mean(axis=0)
    gain = mean_bleu(system) - mean_bleu(baseline)
    as_large = int((np.abs(gains - gains.mean()) >= abs(gain)).sum())
    low, high = np.percentile(gains, [2.5, 97.5]).tolist()
    return Difference(gain, (low, high), (as_large + 1) / (RESAMPLES + 1))


def _resampled(counts: Counts, draws: Counts) -> NDArray[np.float64]:
    runs = (draws.astype(np.float64) @ counts.astype(np.float64)).astype(np.int64)
    return np.array([[_from_sums(sums) for sums in run] for run in runs.tolist()])


def _from_sums(sums: list[int]) -> float:
    return BLEU.compute_bleu(sums[2:6], sums[6:], sums[0], sums[1], smooth_method="exp").score


def _bleu(references: Sequence[str]) -> BLEU:
    return BLEU(tokenize="zh" if is_chinese("".join(references)) else "13a", force=True)
