"""The shipped fit model, and the quality that it gives to junk."""

import pytest

from claimctl.engine.bundle import ScorerBundle
from claimctl.measure import fit
from claimctl.measure.fit.model import FOLDER
from claimctl.measure.fit.pairs import LONGEST_LIMITATION, cut_limitations, keywords, model_input
from claimctl_client import evaluate

PUMP = (
    "1. A centrifugal pump comprising: a casing having an inlet and an outlet; a shaft extending "
    "into the casing; an impeller fixed to the shaft; and a seal between the shaft and the casing."
)
SOUND = "wherein the impeller comprises a hub, a shroud, and curved vanes between them"
JUNK = {
    "trivial": "wherein the casing is yellow",
    "stock": "further comprising a touch screen showing a status of the seal",
    "contradiction": "wherein the impeller is omitted",
    "impossible": "wherein the shaft has a diameter of -12 mm",
    "circular": "wherein the seal is inside the impeller, and the impeller is inside the seal",
    "nonsense": "wherein the impeller writes sonnets about the outlet",
}


@pytest.fixture(scope="module")
def result(in_process):
    outputs = [f"The pump of claim 1, {body}." for body in (SOUND, *JUNK.values())]
    return evaluate(outputs, PUMP, models=in_process)


@pytest.mark.parametrize("at", range(1, len(JUNK) + 1), ids=list(JUNK))
def test_a_sound_claim_outranks_junk_whatever_scorer_is_served(result, at):
    assert result.outputs[0].reasons == ()
    assert result.outputs[0].quality > result.outputs[at].quality


def test_the_judge_uses_a_rule_that_is_off_by_default(in_process):
    claim = "The pump of claim 1, wherein the shaft is both hollow and solid."
    (output,) = evaluate([claim], PUMP, models=in_process).outputs
    assert "self-contradiction" in str(output.reasons)


def test_the_signature_names_the_fit_model(result):
    assert f"|fit:{fit.MODEL}|" in result.signature


def test_other_weights_need_another_name():
    assert (fit.MODEL, ScorerBundle.read(FOLDER).fingerprint) == (
        "claim-grafts-1",
        "266c23d7008c3d46",
    )


def test_the_weights_take_under_20_megabytes():
    assert sum(file.stat().st_size for file in FOLDER.iterdir()) < 20_000_000


def test_limitations_are_cut_alike_in_any_layout_and_lose_their_reference_signs():
    body = "a casing (10) with an inlet;\n  a shaft; and\na seal (12, 14), wherein it is all cork."
    expected = ["a casing with an inlet", "a shaft; and a seal", "wherein it is all cork"]
    assert cut_limitations(body) == cut_limitations(" ".join(body.split())) == expected


def test_all_of_a_long_clause_is_read():
    words = [f"word{number}" for number in range(150)]
    parts = [part.split() for part in cut_limitations(" ".join(words))]
    assert max(map(len, parts)) <= LONGEST_LIMITATION
    assert [word for part in parts for word in part] == words


def test_a_long_context_keeps_the_words_that_the_limitation_uses():
    context = keywords([" ".join(f"part{number}" for number in range(200))])
    kept, limitation = model_input(context, "wherein the part199 is tin")
    assert kept.split() == [*context[:35], "part199"]
    assert model_input(keywords([kept]), limitation) == (kept, limitation)
