import pytest

from claimctl.engine.values import FinishReason
from claimctl.measure.figures import MeasuredClaim, measure


def claim(text, *probabilities, **fields):
    fields.setdefault("truncated", (False,) * len(probabilities))
    fields.setdefault("errors", ())
    return MeasuredClaim(spans=tuple(text.split("|")), probabilities=probabilities, **fields)


def test_figures_of_three_claims():
    stop, length = FinishReason.STOP, FinishReason.LENGTH
    figures = measure(
        [
            claim(
                "A pot:|a lid; and|a gear.", 0.9, 0.1, truncated=(True, False), finish_reason=stop
            ),
            claim("A cup:|a rim;|a rim;|a rim.", 0.5, 1.0, 1.0, finish_reason=length),
            claim("The hoe", errors=("full-stop",), finish_reason=stop),
        ]
    )
    expected = {
        "claims": 3,
        "relevant_pairs": 4,
        "irrelevant_pairs": 1,
        "relevancy_ratio": 4 / 5,
        "mean_probability": 0.7,
        "ratio_without_repeats": 2 / 3,
        "truncated_pairs": 1,
        "claims_without_pairs": 1,
        "spans_per_claim": 8 / 3,
        "cut_off_share": 1 / 3,
        "unfinished_share": 2 / 3,
        "error_free_share": 2 / 3,
        "repeated_span_share": 2 / 8,
    }
    assert {name: getattr(figures, name) for name in expected} == pytest.approx(expected)


def test_a_claim_of_one_span_has_no_ratio():
    figures = measure([claim("A peptide comprising SEQ ID NO: 7.")])
    assert (figures.relevant_pairs, figures.irrelevant_pairs) == (0, 0)
    assert figures.relevancy_ratio is figures.ci95 is figures.mean_probability is None


def test_an_empty_claim_is_counted_and_unfinished():
    figures = measure([MeasuredClaim(spans=(), probabilities=(), truncated=())])
    assert (figures.claims, figures.spans_per_claim, figures.unfinished_share) == (1, 0, 1)


def test_claims_that_were_read_have_no_token_limit_to_meet():
    figures = measure([claim("A mode called “warm.”"), claim("A pot with")])
    assert (figures.cut_off_share, figures.unfinished_share) == (None, 0.5)


@pytest.mark.parametrize("probabilities", [(), (0.1, 0.2), (float("nan"),), (1.5,)])
def test_scores_that_do_not_fit_the_spans_are_refused(probabilities):
    with pytest.raises(ValueError, match=r"score|probability"):
        claim("A pot:|a lid.", *probabilities)
