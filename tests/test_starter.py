"""The models that ship, on their real bases and the real Triton."""

import pytest

from claimctl.claims.spans import SPLITTER_VERSION, split_spans
from claimctl.corpus import read_patents
from claimctl.engine.bundle import GeneratorBundle
from claimctl.engine.encoding import format_claim_set
from claimctl.engine.values import FinishReason, Sampling
from claimctl.storage.locations import shipped
from claimctl.triton.protocol.names import SAMPLER
from claimctl.triton.repository import bundle_folder
from claimctl_client.backends.repository_cache import exported
from claimctl_client.connect import connect
from claimctl_client.evaluation.reference import starter_reference
from claimctl_export.parity import generator_parity
from claimctl_training.core.checkpoint import load_generator
from claimctl_training.core.fingerprint import STARTER_GENERATOR, STARTER_SCORER, fingerprint_of
from tests.fixtures.commands import claimctl_json
from tests.fixtures.tools import ROOT


@pytest.fixture(scope="module")
def models():
    with connect() as backend:
        yield backend


def test_the_starters_take_90_megabytes_at_most():
    assert sum(file.stat().st_size for file in shipped("starter").rglob("*.*")) <= 90_000_000


@pytest.mark.parametrize("folder", [STARTER_GENERATOR, STARTER_SCORER], ids=lambda f: f.name)
def test_a_card_describes_the_weights_beside_it(folder):
    assert fingerprint_of(folder) in (folder / "README.md").read_text(encoding="utf-8")


def test_the_shipped_reference_is_of_this_scorer_and_splitter():
    assert starter_reference().fits(fingerprint_of(STARTER_SCORER), SPLITTER_VERSION)


def test_both_starters_pass_the_int8_checks(models):
    served = models.describe()
    assert (served.generator_precision, served.scorer_precision) == ("int8", "int8")


def test_int8_follows_pytorch_to_the_end_of_the_context():
    generator = load_generator(STARTER_GENERATOR)
    bundle = GeneratorBundle.read(bundle_folder(exported(), SAMPLER))
    patents = read_patents([ROOT / "examples" / "patents.jsonl"])
    text = format_claim_set([split_spans(claim.text) for each in patents for claim in each.claims])
    tokens = [generator.end_of_text, *generator.tokenizer.encode(text).ids][: bundle.context]
    figures = generator_parity(bundle, generator.model, [tokens])
    assert figures["tokens"] >= bundle.context
    assert figures["mean_kl"] <= 0.01


def test_the_scorer_tells_a_claims_own_span_from_a_strangers(models):
    first = "A kettle comprising a vessel and a heating element under the vessel;"
    own = "a thermostat that switches off the heating element when water in the vessel boils."
    stranger = "decoding, by the base station, an uplink packet received from the terminal."
    related, unrelated = models.score([(first, own), (first, stranger)])
    assert related.probability > 0.9
    assert unrelated.probability < 0.1


def test_the_generator_continues_a_set_with_a_dependent_claim(models):
    prompt = "A kettle comprising:\na vessel; and\na lid on the vessel.\n\n2."
    claims = models.generate(Sampling(prompt=prompt, top_k=3, seed=0), 4)
    assert all("claim 1" in claim.text.removeprefix(prompt) for claim in claims)
    assert all(claim.finish_reason is FinishReason.STOP for claim in claims)


def test_the_generator_claims_what_the_abstract_describes(models):
    abstract = "A kettle has a vessel, a heater, and a bimetal switch that is opened by steam."
    claims = models.generate(Sampling(title="Kettle", abstract=abstract, top_k=3, seed=0), 4)
    assert sum("kettle" in claim.text.lower() for claim in claims) >= 3


def test_careful_sampling_is_more_relevant_than_wild_and_wild_than_shuffled():
    report = claimctl_json("evaluate", "--top-k", "3,10000", "--claims", 32)
    careful, wild = (result["relevancy_ratio"] for result in report["results"])
    assert careful > wild > report["reference"]["shuffled"]["relevancy_ratio"]
