import json

import numpy as np
import pytest
import torch

from claimctl.errors import InputError
from claimctl.translation.choices import Architecture
from claimctl_training.translation.ablation.grid import Grid, ablate
from claimctl_training.translation.ablation.plots import length_bins
from claimctl_training.translation.ablation.results import read_results
from claimctl_training.translation.ablation.systems import baselines
from claimctl_training.translation.models.weights import read_weights
from claimctl_training.translation.models.xlnet import ContentStream
from claimctl_training.translation.scores import (
    mean_bleu,
    paired_bootstrap,
    paired_t_test,
    score,
    sentence_counts,
)
from claimctl_training.translation.text.source_text import SourceFiles
from claimctl_training.translation.work_folder import TrainingJob
from tests.fixtures.translation import tiny_settings, toy_pairs

REFERENCES = [target for _, target in toy_pairs()["train"][:60]]


def spoilt(start, stop):
    texts = [f"a {text[4:]}" if start <= n < stop else text for n, text in enumerate(REFERENCES)]
    return texts, sentence_counts(texts, REFERENCES)


def test_summed_counts_give_sacrebleus_corpus_score():
    texts, counts = spoilt(0, 30)
    scores = score(texts, REFERENCES)
    assert mean_bleu(counts[None]) == pytest.approx(scores.bleu)
    assert "tok:13a" in scores.bleu_signature
    assert "nc:6" in scores.chrf_signature


def test_chinese_is_scored_by_character():
    scores = score(["这些是我的朋友"], ["这些是我的朋友。"])
    assert "tok:zh" in scores.bleu_signature
    assert scores.bleu == pytest.approx(100 * np.exp(-1 / 7))


@pytest.mark.parametrize(
    ("text", "tokenizer", "tokens"),
    [
        ("ང་བོད་སྐད་ཤེས་ཀྱི་ཡོད།", "bo-syllable", 7),
        ("ང་ 2020 ལོར་འགྲོ། །", "bo-syllable", 6),
        ("わたしは学生です", "char", 8),
        ("ฉันไป", "char", 5),
        ("一位工党的 AM 表示", "zh", 8),
        ("the character 我 means I.", "13a", 6),
        ("مەن بۈگۈن مەكتەپكە باردىم", "13a", 4),
    ],
)
def test_the_references_script_chooses_the_tokenizer(text, tokenizer, tokens):
    scores = score([text], [text])
    assert scores.bleu == pytest.approx(100)
    assert f"tok:{tokenizer}|" in scores.bleu_signature
    assert "norm" not in scores.bleu_signature
    assert sentence_counts([text], [text])[0, 1] == tokens


def test_one_wrong_tibetan_syllable_costs_only_its_own_n_grams():
    scores = score(["ང་བོད་སྐད་ཤེས་ཀྱི་མེད།"], ["ང་བོད་སྐད་ཤེས་ཀྱི་ཡོད།"])
    assert scores.bleu == pytest.approx(100 * (6 / 7 * 4 / 6 * 3 / 5 * 2 / 4) ** 0.25)


def test_references_from_a_pdf_are_spelt_as_translations_are_and_the_signature_says_so():
    scores = score(["the fine café is open"], ["the \ufb01ne cafe\u0301 is open"])
    assert scores.bleu == pytest.approx(100)
    assert scores.bleu_signature.endswith("|norm:nfc+forms")


def test_the_t_test_over_seeds_has_students_interval():
    ours, theirs = (
        np.array([spoilt(0, n)[1] for n in (0, 10, 20)]),
        np.array([spoilt(0, 30)[1]] * 3),
    )
    gains = [mean_bleu(run[None]) - mean_bleu(theirs) for run in ours]
    reach = 4.3027 * np.std(gains, ddof=1) / 3**0.5
    test = paired_t_test(ours, theirs)
    assert test.ci95 == pytest.approx((test.bleu - reach, test.bleu + reach), abs=1e-3)
    assert test.p_value > 0.05 > paired_bootstrap(ours, theirs).p_value
    assert paired_t_test(ours[:1], theirs[:1]) is None


def test_the_bootstrap_tells_a_gain_from_luck_in_sentences_or_seeds():
    perfect, half, other_half, all_ = (
        spoilt(*at)[1] for at in [(0, 0), (0, 30), (31, 60), (0, 60)]
    )
    real = paired_bootstrap(np.array([perfect] * 3), np.array([half] * 3))
    assert real.p_value < 0.01
    assert 0 < real.ci95[0] < real.bleu < real.ci95[1]
    assert paired_bootstrap(other_half[None], half[None]).p_value > 0.3
    lucky_seed = paired_bootstrap(np.array([perfect, perfect, all_]), np.array([half] * 3))
    assert lucky_seed.ci95[0] < 0 < lucky_seed.bleu
    assert paired_bootstrap(half[None], half[None]).p_value == 1


def test_every_sentence_is_in_one_length_bin():
    bins = length_bins([3] * 50 + list(range(4, 40)))
    assert len(bins) > 2
    assert (np.sum(bins, axis=0) == 1).all()


def test_an_ablation_shares_pre_training_and_resumes(toy_data, tmp_path):
    def run(systems, seeds=1, architectures=tuple(Architecture), **changes):
        stages = []
        job = TrainingJob(watch=lambda stage, spent, _: stages.extend([stage] * (spent >= 1)))
        grid = Grid(
            systems=systems, architectures=architectures, seeds=seeds, pretrain_minutes=None
        )
        settings = tiny_settings(epochs=1, batch_sentences=128, beam=1, **changes)
        return ablate(toy_data, SourceFiles(), tmp_path, grid, settings, job), stages

    assert run(["srxlnet"])[1] == ["pre-training", "translation", "translation"]
    results, stages = run(["srxlnet", "stem-affix"], 2, [Architecture.TRANSFORMER])
    assert stages == ["translation", "pre-training", "translation", "translation"]
    cells = {(each["architecture"], each["system"]): each for each in results}
    full, plain = cells["transformer", "srxlnet"], cells["transformer", "stem-affix"]
    assert full["seeds"] == [0, 1]
    assert full["gains"]["stem-affix"]["bleu"] == pytest.approx(full["bleu"] - plain["bleu"])

    tables = " ".join((tmp_path / "tables.md").read_text(encoding="utf-8").split())
    assert (
        f"| Transformer | SRXLNet | {full['bleu']:.2f} ± {full['bleu_stdev']:.2f} (2) |" in tables
    )
    assert "| +BPE | not run | not run |" in tables
    for plot in ("bleu_by_length.png", "tokens_by_length.png"):
        assert (tmp_path / plot).read_bytes().startswith(b"\x89PNG")
    with pytest.raises(InputError, match=r"dropout 0\.0 against 0\.3"):
        run(["bpe"], dropout=0.3)


def test_an_ablation_with_the_first_revisions_dropout_takes_no_new_run(toy_data, tmp_path):
    def run(seeds):
        architectures = [Architecture.TRANSFORMER]
        grid = Grid(
            systems=["bpe"], architectures=architectures, seeds=seeds, pretrain_minutes=None
        )
        settings = tiny_settings(epochs=1, beam=1, pretrain_rounds=1, normalize_spelling=False)
        settings = settings.changed(traversal="root")
        return ablate(toy_data, SourceFiles(), tmp_path, grid, settings, TrainingJob())

    results, path = run(seeds=1), tmp_path / "ablation.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format_version": 1}))
    assert run(seeds=1) == results
    with pytest.raises(InputError, match="more dropout"):
        run(seeds=2)


def test_a_timed_ablation_gives_equal_steps_and_keeps_held_out_text_out(toy_data, tmp_path):
    extra = tmp_path / "extra.txt"
    pairs = toy_pairs()
    extra.write_text("\n".join(["yeni söz.", pairs["dev"][0][0], pairs["test"][0][0].title()]))
    systems, architectures = ["stem-affix", "untrained"], [Architecture.TRANSFORMER]
    grid = Grid(systems=systems, architectures=architectures, seeds=1, pretrain_minutes=None)
    settings, out = tiny_settings(beam=1), tmp_path / "out"
    plain, control = ablate(
        toy_data, SourceFiles(monolingual=extra), out, grid, settings, TrainingJob(minutes=0.01)
    )
    assert plain["steps"] == control["steps"]
    assert control["gains"]["stem-affix"]["over_seeds"] is None

    pretraining = read_results(out)["toy", "transformer", "untrained"][0].training["pretraining"]
    assert pretraining["monolingual"] == {"sentences": 1, "excluded": 2}
    stored = read_weights(out / "work/toy/embeddings.untrained.0/model.safetensors")
    torch.manual_seed(0)
    fresh = ContentStream(settings, len(stored["xlnet.word_embedding.weight"]))
    torch.testing.assert_close(stored, fresh.state_dict())


def test_pre_training_is_tested_against_untrained_layers_and_against_none():
    assert baselines("xlnet-flm") == ["xlnet", "untrained", "stem-affix"]
    assert baselines("srxlnet") == ["stem-affix", "xlnet-flm", "untrained", "random-trees"]
    assert baselines("stem-affix") == []
