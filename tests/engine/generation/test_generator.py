import json
import shutil
import time
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
import torch

from claimctl.engine.bundle import GeneratorBundle
from claimctl.engine.device import Device
from claimctl.engine.encoding import ClaimCodec
from claimctl.engine.generation.decoders import open_decoder
from claimctl.engine.generation.generator import Generator
from claimctl.engine.queueing.job import Observer
from claimctl.engine.values import Limits, Sampling
from claimctl.errors import DeadlineError, InputError, OverloadError
from claimctl.triton.repository import bundle_folder
from claimctl_training.core.checkpoint import load_generator
from tests.fixtures.server import wait_until

LONG = Sampling(seed=0, min_tokens=1000, max_tokens=1000)
MIXED = [
    Sampling(seed=7),
    Sampling(seed=7, prompt="A pump"),
    Sampling(seed=1, prompt="A kettle comprising:\na lid;\na spout facing the lid;\na", top_k=3),
    Sampling(seed=2, prompt="a lens coupled to the prism;\n" * 25, top_k=0, top_p=0.9),
    Sampling(seed=2, prompt="a lens coupled to the prism;\n" * 24 + "a", top_k=10_000),
    Sampling(seed=3, temperature=1.7, top_k=200, min_tokens=90, max_tokens=90),
]


class Steps(Observer):
    def __init__(self):
        self.rows = []

    def batch(self, rows):
        self.rows.append(rows)


@pytest.fixture(scope="module", params=["tiny_repository", "fp32_repository"])
def either_bundle(request):
    return GeneratorBundle.read(
        bundle_folder(request.getfixturevalue(request.param), "gpt2_sampler")
    )


@pytest.fixture(scope="module")
def bundle(tiny_repository):
    return GeneratorBundle.read(bundle_folder(tiny_repository, "gpt2_sampler"))


@pytest.fixture(scope="module")
def exact_bundle(fp32_repository):
    return GeneratorBundle.read(bundle_folder(fp32_repository, "gpt2_sampler"))


@pytest.fixture(scope="module")
def generator(bundle):
    with running(bundle) as started:
        yield started


def running(bundle, observer=None, *, threads=1, speculate=True, **limits):
    device = Device(threads=threads)
    return closing(Generator(bundle, device, Limits(**limits), observer, speculate=speculate))


def one(generator, sampling, index=0):
    return generator.submit(sampling, first_index=index).result()[0]


@pytest.mark.parametrize("settings", [{}, {"speculate": False}, {"batch_rows": 2}])
def test_enough_claims_are_the_shortest_of_all_and_take_less_work(bundle, settings):
    steps = Steps()
    with running(bundle, steps, **settings) as generator:
        work = {0: 0, 3: 0}
        for seed in range(12):
            sampling, claims = Sampling(seed=seed, stop_at_span=seed % 2 == 0), {}
            for enough in work:
                steps.rows.clear()
                claims[enough] = generator.submit(sampling, 6, enough=enough).result()
                work[enough] += sum(steps.rows)
            third = sorted({claim.text: claim.tokens for claim in claims[0]}.values())[2]
            assert claims[3] == [claim for claim in claims[0] if claim.tokens <= third]
    assert work[3] < work[0]


@pytest.mark.parametrize("sampling", [Sampling(top_k=1), replace(LONG, min_tokens=5, max_tokens=5)])
def test_twins_and_claims_cut_off_are_never_enough(generator, sampling):
    assert (
        generator.submit(sampling, 4, enough=2).result() == generator.submit(sampling, 4).result()
    )


@pytest.mark.parametrize("engine", ["auto", "onnxruntime"])
def test_a_claim_is_the_same_alone_and_in_a_crowded_batch_on_more_threads(
    either_bundle, engine, monkeypatch
):
    monkeypatch.setenv("CLAIMCTL_ENGINE", engine)
    with running(either_bundle) as quiet:
        alone = [[one(quiet, sampling, index) for index in range(3)] for sampling in MIXED]
    with running(either_bundle, threads=2, batch_rows=5) as busy:
        unseeded = busy.submit(Sampling(), 3)
        together = [busy.submit(sampling, 3) for sampling in MIXED]
        assert [future.result() for future in together] == alone
        assert len(unseeded.result()) == 3


@pytest.mark.parametrize("engine", ["auto", "onnxruntime"])
def test_speculation_saves_steps_and_changes_nothing(bundle, engine, monkeypatch):
    monkeypatch.setenv("CLAIMCTL_ENGINE", engine)
    claims, steps = {}, {}
    for speculate in (False, True):
        observer = Steps()
        with running(bundle, observer, speculate=speculate) as generator:
            claims[speculate] = [generator.submit(s, n).result() for s in MIXED for n in (1, 3)]
        steps[speculate] = len(observer.rows)
    assert claims[True] == claims[False]
    assert steps[True] < steps[False]


def test_greedy_text_and_its_probability_are_those_of_transformers(exact_bundle, tiny_generator):
    reference = load_generator(tiny_generator)
    codec = ClaimCodec(reference.tokenizer, reference.end_of_text)
    prompt = [reference.end_of_text, *codec.encode("A pump")]
    tokens, log_probability = list(prompt), 0.0
    with torch.inference_mode():
        for _ in range(6):
            best = reference.model(torch.tensor([tokens])).logits[0, -1].log_softmax(-1).max(-1)
            tokens.append(int(best.indices))
            log_probability += float(best.values)
    with running(exact_bundle) as generator:
        claim = one(generator, Sampling(prompt="A pump", top_k=1, max_tokens=6))
    assert claim.text == codec.decode(tokens[1:]).rstrip("\n")
    assert claim.log_probability == pytest.approx(log_probability, abs=1e-3)


def test_a_prefill_and_one_step_give_the_logits_of_a_full_pass(exact_bundle, tiny_generator):
    decoder = open_decoder(exact_bundle, Device(threads=1), Limits(batch_rows=1))
    decoder.prefill([40, 41, 42], 1)
    decoder.copy_row(decoder.prompt_row, 0, 4)
    decoder.step([[43]], [4])
    tokens = torch.tensor([[exact_bundle.end_of_text, 40, 41, 42, 43]])
    expected = load_generator(tiny_generator).model(tokens).logits[0, -1].detach()
    np.testing.assert_allclose(decoder.logits(0)[0], expected, atol=1e-4)


def test_candidates_come_sorted_and_tempered(exact_bundle):
    decoder = open_decoder(exact_bundle, Device(threads=1), Limits(batch_rows=1))
    expected = torch.tensor(decoder.logits(decoder.start_logits)[0] / 2).log_softmax(-1).topk(5)
    found = decoder.candidates(decoder.start_logits, [2.0], 5)[0]
    assert found.tokens.tolist() == expected.indices.tolist()
    np.testing.assert_allclose(found.log_probabilities, expected.values, atol=1e-5)


def test_a_prompt_near_the_context_stops_at_its_end(generator):
    claim = one(generator, Sampling(prompt="\x01" * 1020, min_tokens=10, max_tokens=10))
    assert (claim.tokens, claim.finish_reason) == (4, "length")


@pytest.mark.parametrize(
    ("sampling", "claims", "message"),
    [
        (Sampling(prompt="\x01" * 1024), 1, "in tokens is 1,024, over the limit of 1,023"),
        (Sampling(prompt="a" * 20_000), 1, "in bytes is 20,000, over the limit of 16,384"),
        (Sampling(prompt="\ud800"), 1, "not valid Unicode"),
        (Sampling(max_tokens=1025), 1, "max_tokens is 1,025, over the limit of 1,024"),
        (Sampling(), 65, "claims is 65, over the limit of 64"),
        (Sampling(), 0, "claims must be a positive count"),
    ],
)
def test_a_request_past_a_limit_is_refused_with_the_limit(generator, sampling, claims, message):
    with pytest.raises(InputError, match=message):
        generator.submit(sampling, claims)


@pytest.mark.parametrize(
    "too_long", [Sampling(prompt="\x01" * 39), Sampling(max_tokens=423), Sampling(set_size=2)]
)
def test_an_int8_bundle_of_the_first_format_runs_only_as_far_as_it_was_calibrated(
    bundle, tmp_path, too_long
):
    manifest = shutil.copytree(bundle.folder, tmp_path / "old") / "bundle.json"
    fields = json.loads(manifest.read_text()) | {"format_version": 1}
    del fields["text_format"], fields["draft_table"], fields["calibrated_context"]
    manifest.write_text(json.dumps(fields))
    with running(GeneratorBundle.read(manifest.parent)) as generator:
        assert one(generator, Sampling(prompt="\x01" * 38, min_tokens=384)).tokens == 384
        with pytest.raises(InputError, match=r"sound only up to 422; .* `claimctl export --out"):
            generator.submit(too_long)


def test_claims_end_by_themselves_and_never_run_into_the_next_of_a_set(generator):
    claims = generator.submit(Sampling(seed=0, top_k=3), 40).result()
    assert sum(claim.finish_reason == "stop" for claim in claims) > 30
    assert not any("\n\n" in claim.text or claim.text.endswith("\n") for claim in claims)


def test_min_tokens_holds_off_the_end(generator):
    claims = generator.submit(Sampling(seed=0, min_tokens=120, max_tokens=120), 8).result()
    assert {(claim.tokens, claim.finish_reason) for claim in claims} == {(120, "length")}


def test_stop_at_span_gives_the_first_span_of_the_same_claim(generator):
    whole = one(generator, Sampling(seed=4, top_k=3))
    first = one(generator, Sampling(seed=4, top_k=3, stop_at_span=True))
    assert (first.text, first.finish_reason) == (whole.text.split("\n")[0], "span")


def test_a_word_cut_short_is_finished(generator):
    sampling = Sampling(prompt="A pump compri", top_k=1, max_tokens=2, mid_word=True)
    assert one(generator, sampling).text == "A pump comprising:"


def test_a_prompt_that_ends_in_a_space_goes_on_as_it_would_without(generator):
    sampling = Sampling(prompt="A pump ", top_k=1, max_tokens=2)
    assert one(generator, sampling).text == "A pump comprising:"


def test_unseeded_requests_differ(generator):
    sampling = Sampling(top_k=0, temperature=2, min_tokens=20, max_tokens=20)
    assert one(generator, sampling).text != one(generator, sampling).text


def test_a_tiny_temperature_is_greedy(generator):
    assert (
        one(generator, Sampling(temperature=1e-300)).text == one(generator, Sampling(top_k=1)).text
    )


def test_streamed_text_adds_up_to_the_claim_with_no_broken_character(generator):
    # At this heat the model writes loose bytes, and so characters that span tokens.
    wild, joined = Sampling(top_k=0, temperature=50, min_tokens=300, max_tokens=300), ""
    for seed in range(3):
        deltas = []
        listen = lambda delta, deltas=deltas: deltas.append(delta.text) or True  # noqa: E731
        (claim,) = generator.submit(replace(wild, seed=seed), listen=listen).result()
        assert "".join(deltas) == claim.text
        joined += claim.text
    assert any("\x7f" < character != "\ufffd" for character in joined)


def test_a_listener_that_hangs_up_frees_its_row_at_the_next_step(bundle):
    observer = Steps()
    with running(bundle, observer, speculate=False) as generator:
        future = generator.submit(LONG, listen=lambda _: len(observer.rows) < 3)
        wait_until(lambda: future.cancelled() and generator.load() == (0, 0))
    assert observer.rows == [1, 1, 1]


def test_a_short_request_overtakes_a_long_one(generator):
    long = generator.submit(LONG, 8)
    generator.submit(Sampling(max_tokens=3)).result()
    assert long.cancel()


def test_running_and_queued_work_stops_at_its_deadline(bundle):
    with running(bundle, batch_rows=1) as generator:
        assert isinstance(generator.submit(LONG, 40, deadline=0.05).exception(), DeadlineError)
        wait_until(lambda: generator.load() == (0, 0))


def test_a_full_queue_refuses_at_once_but_still_answers_a_probe(bundle):
    with running(bundle, batch_rows=1, queued_claims=9) as generator:
        accepted = generator.submit(LONG, 10)
        with pytest.raises(OverloadError, match="over the limit of 1 running and 9 queued"):
            generator.submit(LONG)
        assert generator.probe().result()
        assert accepted.cancel()
        assert one(generator, Sampling(max_tokens=2)).tokens == 2


def test_the_memory_limit_decides_the_rows(exact_bundle):
    # A row is 4 planes of 1,040 positions of 64 floats, 1.02 MiB, and one row is for prompts.
    assert open_decoder(exact_bundle, Device(threads=1), Limits(cache_megabytes=5)).rows == 3
    with pytest.raises(InputError, match="needs at least 3"):
        open_decoder(exact_bundle, Device(threads=1), Limits(cache_megabytes=1))


@pytest.mark.parametrize("limits", [{"batch_rows": 5}, {"cache_megabytes": 7}])
def test_interactive_claims_overtake_a_full_batch_and_change_no_claim(exact_bundle, limits):
    slow = Sampling(seed=5, min_tokens=60, max_tokens=60)
    with running(exact_bundle) as quiet:
        alone = [quiet.submit(sampling, 3).result() for sampling in [slow, *MIXED]]
    with running(exact_bundle, **limits) as busy:
        batch = [*(busy.submit(s, 3) for s in [slow, *MIXED]), busy.submit(LONG, 30)]
        listened = [busy.submit(sampling, 3, listen=lambda _: True) for sampling in MIXED]
        assert [future.result() for future in listened] == alone[1:]
        assert batch.pop().cancel()
        assert [future.result() for future in batch] == alone


def test_neither_a_probe_nor_an_interactive_prompt_costs_a_prompt_its_prefill(bundle, monkeypatch):
    sampling, chunks, others = Sampling(seed=1, prompt="\x01" * 640, max_tokens=20), [], []
    with running(bundle) as quiet:
        expected = one(quiet, sampling)
        kind = type(quiet._decoder)
    prefill = kind.prefill

    def interrupted(decoder, chunk, cached, queue):
        if queue == 0:
            chunks.append(cached)
            others.extend([busy.probe(), busy.submit(MIXED[2], listen=lambda _: True)])
            time.sleep(0.005)  # Earns the others a turn before the next chunk.
        prefill(decoder, chunk, cached, queue)

    monkeypatch.setattr(kind, "prefill", interrupted)
    with running(bundle) as busy:
        assert one(busy, sampling) == expected
        assert others[0].done()
    assert chunks == list(range(1, 641, 64))


def test_a_request_that_the_queue_would_make_late_is_refused_at_once(bundle):
    observer = Steps()
    with running(bundle, observer, batch_rows=1) as generator:
        started, ahead = time.monotonic(), generator.submit(LONG, 64)
        wait_until(lambda: len(observer.rows) > 200)
        with pytest.raises(OverloadError, match="past the deadline"):
            generator.submit(Sampling(), deadline=time.monotonic() - started)
        assert ahead.cancel()
