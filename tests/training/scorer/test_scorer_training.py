import json
import random
import shutil
from collections import Counter

import pytest
import torch
from more_itertools import chunked
from safetensors.torch import load_file, save_file
from transformers import AutoModelForSequenceClassification

from claimctl.claims.patent import Claim, Patent
from claimctl.corpus.pairs import Example, Negative
from claimctl.engine.encoding import PairEncoder
from claimctl_training.core.census import Census, take_census
from claimctl_training.core.checkpoint import load_scorer, open_source
from claimctl_training.core.fingerprint import CHECKPOINT, STARTER_SCORER, fingerprint_of, located
from claimctl_training.core.tuning import Tuning
from claimctl_training.scorer.batches import training_batches
from claimctl_training.scorer.draws import left_out_of_pairs
from claimctl_training.scorer.noise import cut_at_random
from claimctl_training.scorer.overlap import shared_content_words
from claimctl_training.scorer.topics import TopicLoss
from claimctl_training.scorer.training import train_scorer
from tests.fixtures.commands import claimctl
from tests.fixtures.models import make_patents, scorer_recipe

BRIEF = {"steps": 2, "calibration_draws": 20}


def test_a_cross_encoders_one_label_is_where_training_starts(bert_base, tmp_path):
    base = shutil.copytree(bert_base, tmp_path / "base")
    ranker = AutoModelForSequenceClassification.from_pretrained(bert_base, num_labels=1).eval()
    ranker.save_pretrained(base)
    tuning = Tuning(open_source(base, "scorer"), "scorer", scorer_recipe(base), torch.device("cpu"))
    tokens = torch.tensor([[2, 50, 60, 3, 70, 3]])
    irrelevant, relevant = tuning.model(tokens).logits[0].tolist()
    assert relevant - irrelevant == pytest.approx(ranker(tokens).logits.item(), abs=1e-5)


def test_word_embeddings_learn_at_their_own_rate(bert_base, patents_file, tmp_path):
    rates = {"learning_rate": 1e-4, "embedding_learning_rate": 1e-3, "weight_decay": 0}
    train_scorer([patents_file], tmp_path, scorer_recipe(bert_base, **BRIEF | rates | {"steps": 1}))
    moved = open_source(tmp_path, "scorer").delta.dense
    words, places = (
        moved[f"bert.embeddings.{name}_embeddings.weight"].abs().max()
        for name in ("word", "position")
    )
    assert words / places == pytest.approx(10, rel=0.05)


def test_the_topic_loss_brings_the_words_of_one_patent_together(tiny_scorer):
    tokenizer = load_scorer(tiny_scorer).tokenizer
    words = [word for word in sorted(tokenizer.get_vocab()) if word.isalpha() and word[3:]][:16]
    patents = [Patent(a, (Claim(1, a), Claim(2, b))) for a, b in chunked(words, 2)]
    torch.manual_seed(0)
    loss, table = TopicLoss(patents, tokenizer), torch.randn(tokenizer.get_vocab_size(), 16)
    optimizer = torch.optim.Adam([table.requires_grad_()], lr=0.05)
    for _ in range(200):
        optimizer.zero_grad()
        loss(table).backward()
        optimizer.step()
    rows = torch.nn.functional.normalize(table[[tokenizer.token_to_id(word) for word in words]])
    nearest = (rows @ rows.T).fill_diagonal_(-1).argmax(1)
    assert nearest.tolist() == [place ^ 1 for place in range(16)]


def test_the_topic_loss_moves_only_the_word_embeddings(bert_base, patents_file, tmp_path):
    def moved(weight):
        recipe = scorer_recipe(bert_base, **BRIEF | {"steps": 1, "topic_weight": weight})
        done = train_scorer([patents_file], tmp_path / str(weight), recipe)
        return done.loss, open_source(tmp_path / str(weight), "scorer").delta.dense

    (loss, plain), (same_loss, topical) = moved(0), moved(1)
    name = "bert.embeddings.word_embeddings.weight"
    assert same_loss == pytest.approx(loss)
    assert not torch.allclose(topical[name], plain[name])
    assert topical["classifier.weight"] == pytest.approx(plain["classifier.weight"], abs=1e-4)
    with pytest.raises(ValueError, match="freezes"):
        scorer_recipe(bert_base, topic_weight=1, train_embeddings=False)


def test_interpolation_keeps_a_share_of_what_a_run_changed(bert_base, patents_file, tmp_path):
    def trained(base, name, **settings):
        train_scorer([patents_file], tmp_path / name, scorer_recipe(base, **BRIEF | settings))
        return open_source(tmp_path / name, "scorer").delta.dense["bert.pooler.dense.weight"]

    first = trained(bert_base, "first")
    whole = trained(tmp_path / "first", "whole", seed=1)
    quarter = trained(tmp_path / "first", "quarter", seed=1, interpolation=0.25)
    assert (quarter - first.lerp(whole, 0.25)).norm() < 0.01 * (whole - first).norm()
    with pytest.raises(ValueError, match="needs method=full"):
        scorer_recipe(bert_base, method="lora", interpolation=0.5)


def test_a_random_cut_is_a_run_of_the_spans_words_that_starts_anywhere():
    words = [str(number) for number in range(40)]
    cuts = [cut_at_random(" ".join(words), random.Random(seed)).split() for seed in range(300)]
    assert all(cut == words[int(cut[0]) :][: len(cut)] for cut in cuts)
    assert {len(cut) for cut in cuts} == set(range(4, 25))
    assert {cut[0] for cut in cuts} > set(words[:17])
    assert cut_at_random("a lid", random.Random(0)) == "a lid"


def test_function_words_and_claim_wording_are_not_content():
    first, second = "The Pump of claim 1, further comprising:", "the pump comprising a further seal"
    assert shared_content_words(first, second) == {"pump"}


@pytest.mark.parametrize(
    ("second", "settings", "positives", "negatives"),
    [
        ("a seal", {}, 400, 800),
        ("a seal", {"balanced": True, "easy_share": 0.25}, 400, 400),
        ("the piston, crank and valve", {"balanced": True, "easy_share": 0.25}, 100, 100),
    ],
)
def test_a_recipe_can_balance_pairs_and_thin_the_easy_ones(
    tiny_scorer, second, settings, positives, negatives
):
    other = Negative("a lens", Patent("US2", ()))
    example = Example(
        Patent("US1", ()), None, "a piston, a crank and a valve", second, other, other
    )
    encoder = PairEncoder(load_scorer(tiny_scorer).tokenizer, 64)
    recipe = scorer_recipe("any", **settings)
    batches = training_batches([example] * 400, encoder, recipe, random.Random(0))
    labels = Counter(label for batch in batches for label in batch.labels.tolist())
    assert (labels[1], labels[0]) == pytest.approx((positives, negatives), abs=20)


@pytest.mark.parametrize("codes", [[], ["G06F"]], ids=["no codes", "one subclass"])
def test_patents_that_no_codes_tell_apart_train_with_a_notice(codes, bert_base, tmp_path):
    data = tmp_path / "patents.jsonl"
    data.write_text("".join(json.dumps(p | {"cpc": codes}) + "\n" for p in make_patents(80)))
    options = "--base", bert_base, "--steps", 3, "--set", "calibration_draws=20", "--json"
    result = claimctl("train", "scorer", data, "--out", tmp_path / "out", *options)
    assert "negatives are drawn from any other patent" in result.stderr
    report = json.loads(result.stdout)
    assert report["census"]["patents"] == 80
    assert [point["steps"] for point in report["history"]] == [1, 2, 3]
    assert set(report["history"][-1]["dev"]) == {"loss", "auc"}
    assert (tmp_path / "out/loss-history.png").read_bytes().startswith(b"\x89PNG")


def test_a_stored_run_resumes_with_its_own_depth_and_settings(bert_base, patents_file, tmp_path):
    def interrupt(_, progress):
        if progress.steps == 2:
            raise KeyboardInterrupt

    recipe = scorer_recipe(bert_base, **BRIEF | {"steps": 3})
    with pytest.raises(KeyboardInterrupt):
        train_scorer([patents_file], tmp_path, recipe, save_every=0, watch=interrupt)
    stored = CHECKPOINT.read(tmp_path)
    stored["settings"]["layers"] = 1
    stored["runs"][-1]["recipe"] |= {"topic_start": True, "recall": 0.9}
    CHECKPOINT.write(tmp_path, stored)
    for file in tmp_path.glob("*.safetensors"):
        save_file({n: t.clone() for n, t in load_file(file).items() if ".layer.1." not in n}, file)
    assert train_scorer([patents_file], tmp_path, recipe).steps == 3
    assert load_scorer(tmp_path).model.config.num_hidden_layers == 1


def test_the_census_gives_a_reason_for_all_that_is_left_out():
    claims = [Claim(1, "A pump comprising:\na seal."), Claim(2, "The pump, in tin.", (1,))]
    claims += [Claim(3, "The pump, in steel.", (1, 2))]
    claims += [Claim(number, "The pump, sealed.", (1,)) for number in range(4, 23)]
    lone = (Claim(1, "A pump."),)
    patents = Patent("US1", tuple(claims)), Patent("US2", lone), Patent("US3", tuple(claims[:2]))
    census = take_census(patents, lambda p: left_out_of_pairs(p, lambda p: p.id == "US3"))
    assert census == Census(
        patents=3,
        claims=25,
        patents_left_out={"with no pair of spans": 1, "held out for calibration": 1},
        claims_left_out={
            "in a patent that is left out": 3,
            "after a patent's first 20": 2,
            "with several parents": 1,
        },
    )


def test_starter_names_the_shipped_model_unless_the_user_has_one(
    tiny_scorer, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    assert located("starter", "scorer") == located("starter/scorer", "scorer") == STARTER_SCORER
    shutil.copytree(tiny_scorer, "starter")
    assert open_source("starter", "scorer").fingerprint == fingerprint_of(tiny_scorer)
