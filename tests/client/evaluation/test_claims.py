from pathlib import Path

import pytest

from claimctl.claims.patent import Claim, Patent
from claimctl.claims.spans import Breaks, split_spans
from claimctl.corpus import read_patents
from claimctl.engine.values import FinishReason, GeneratedClaim, PairScore, ScoredClaim
from claimctl.errors import InputError
from claimctl_client.evaluation.claims import generated_record, select_claims


def continued(prompt, continuation):
    text = prompt + continuation
    spans = tuple(split_spans(text.split("\n\n")[-1].removeprefix("2. "), Breaks.KEEP))
    scores = tuple(PairScore(at / 10, False) for at in range(1, len(spans)))
    claim = GeneratedClaim(0, text, 9, FinishReason.STOP, -1.0)
    return generated_record("k=3", prompt, ScoredClaim(claim, spans, scores))


def test_a_claim_is_checked_within_its_own_patent(patents: Path):
    given = select_claims(read_patents([patents]), "patents")
    assert [(claim.label, len(claim.pairs), claim.errors) for claim in given.claims] == [
        ("K1 claim 1", 3, ()),
        ("K1 claim 2", 1, ("antecedent-basis",)),
        ("H2 claim 1", 2, ()),
        ("P3 claim 1", 0, ()),
    ]


def test_a_sample_is_seeded_and_keeps_the_order_of_the_file():
    patents = [Patent(f"P{n:02}", (Claim(1, "A pot."),)) for n in range(40)]

    def sample(seed):
        return [c.patent_id for c in select_claims(patents, "", at_most=5, seed=seed).claims]

    assert sample(0) == sample(0) == sorted(set(sample(0))) != sample(1)
    assert len(sample(0)) == 5


def test_a_file_with_nothing_to_measure_is_refused():
    patents = [Patent("P", (Claim(2, "The pot of claim 1.", (1,)),))]
    with pytest.raises(InputError, match=r"pots\.txt holds no independent claims"):
        select_claims(patents, "pots.txt", independent=True)


@pytest.mark.parametrize(
    ("prompt", "continuation", "probabilities"),
    [
        ("", "A pot:\na rim;\na lid.", (0.1, 0.2)),
        ("A pot:\n", "a rim;\na lid.", (0.1, 0.2)),
        ("A pot:\na r", "im;\na lid.", (0.1, 0.2)),
        ("A pot:\na rim;\n", "a lid.", (0.2,)),
        ("A pot:\na rim;\na lid.\n\n2. The pot of claim 1:\n", "red;\nhot.", (0.1, 0.2)),
    ],
)
def test_pairs_that_lie_wholly_in_the_prompt_are_left_out(prompt, continuation, probabilities):
    assert continued(prompt, continuation).probabilities == probabilities


@pytest.mark.parametrize(
    ("prompt", "continuation", "errors"),
    [
        ("", "A pot comprising:\na lid.", ()),
        ("", "A pot comprising:\na lid on the gear.", ("antecedent-basis",)),
        ("", "A pot comprising:\na lid and", ("no-full-stop",)),
        ("", "", ("no-full-stop",)),
        ("A pot with a gear.\n\n2. ", "The pot of claim 1, wherein the gear is red.", ()),
    ],
)
def test_a_generated_claim_is_checked_with_the_claims_that_prompted_it(
    prompt, continuation, errors
):
    assert continued(prompt, continuation).errors == errors
