import json

import pytest
import torch

from claimctl.errors import InputError
from claimctl.translation.spelling import AS_WRITTEN
from claimctl_training.translation.models.loading import load_translator
from claimctl_training.translation.models.weights import read_weights
from claimctl_training.translation.models.xlnet import ContentStream
from claimctl_training.translation.pretraining import rounds
from claimctl_training.translation.pretraining.embeddings import pretrain
from claimctl_training.translation.readiness import untrained_warning
from claimctl_training.translation.settings import Settings
from claimctl_training.translation.text.parallel import read_monolingual
from claimctl_training.translation.text.source_text import SourceFiles
from claimctl_training.translation.training import train_translator
from claimctl_training.translation.work_folder import TrainingJob
from tests.fixtures.commands import claimctl
from tests.fixtures.translation import tiny_settings, toy_pairs

SMALL = {"embedding_size": 8, "hidden_size": 8, "feed_forward": 8, "epochs": 1, "beam": 1}
DEV = [source for source, _ in toy_pairs()["dev"]]


def killed_at_step(stage, steps):
    seen = []

    def watch(name, *_):
        seen.append(name)
        if seen.count(stage) == steps:
            raise KeyboardInterrupt

    return TrainingJob(watch=watch, save_every=0)


def weights(folder):
    return read_weights(folder / "model.safetensors")


def test_monolingual_text_has_documents_and_no_held_out_sentence(tmp_path):
    path = tmp_path / "text"
    path.write_text("Ev var.\nGÖL  VAR!\n\n\nkuş var\tignored\n\ngo\u0308l var\n")
    assert read_monolingual(path, ["Göl var."]) == ([["Ev var."], ["kuş var"]], 2)
    path.write_text("a\nb\n\n")
    assert read_monolingual(path, []) == ([["a"], ["b"]], 0)
    with pytest.raises(InputError, match="no sentence that is not held out"):
        read_monolingual(path, ["a", "b"])


def test_pre_training_ends_when_the_dev_loss_is_level_and_resumes_to_the_same(toy_data, tmp_path):
    def run(name, job):
        settings = tiny_settings(pretrain_rounds=30, pretrain_learning_rate=0.02)
        return pretrain(toy_data / "test.tsv", SourceFiles(), tmp_path / name, settings, job, DEV)

    record = run("whole", TrainingJob())
    *falling, last = losses = record["dev_losses"]
    assert record["levelled_off"]
    assert 2 < len(losses) < 30
    assert last > 0.99 * falling[-1] < 0.99**2 * falling[-2]
    with pytest.raises(KeyboardInterrupt):
        run("resumed", killed_at_step("pre-training", 3))
    assert run("resumed", TrainingJob())["dev_losses"] == pytest.approx(losses)
    torch.testing.assert_close(weights(tmp_path / "resumed"), weights(tmp_path / "whole"))
    assert not (tmp_path / "resumed/unfinished").exists()


def test_a_round_that_raises_the_dev_loss_is_undone(toy_data, tmp_path, monkeypatch):
    losses = iter([3.0, 3.0, 3.5])
    monkeypatch.setattr(rounds, "_loss", lambda *_: next(losses))
    for most in (1, 5):
        settings = tiny_settings(pretrain_rounds=most)
        pretrain(
            toy_data / "test.tsv", SourceFiles(), tmp_path / str(most), settings, TrainingJob(), DEV
        )
    torch.testing.assert_close(weights(tmp_path / "5"), weights(tmp_path / "1"))


def test_the_stream_leaves_dropping_its_output_to_the_translator():
    torch.manual_seed(0)
    stream = ContentStream(tiny_settings(dropout=0.2), 20).train()
    tokens = torch.randint(5, 20, (8, 30))
    assert stream(tokens).count_nonzero() == stream(tokens).numel()
    assert not torch.equal(stream(tokens), stream(tokens))


@pytest.fixture
def train(toy_data, tmp_path):
    def run(job=None, files=None, **changes):
        pairs, dev, files = toy_data / "test.tsv", toy_data / "dev.tsv", files or SourceFiles()
        settings = Settings(**SMALL | changes)
        return train_translator(pairs, dev, files, tmp_path / "out", settings, job or TrainingJob())

    return run


def test_by_default_there_is_pre_training_only_on_more_text(train, toy_data, tmp_path):
    assert train()["pretraining"] is None
    (text := tmp_path / "text").write_text("\n".join(["yeni söz", "eski söz", *DEV[:3]]))
    (held_out := tmp_path / "held-out").write_text("Eski söz.\told word\n")
    files = SourceFiles(monolingual=text, exclude=held_out, trees=toy_data / "test.conllu")
    record = train(TrainingJob(overwrite=True), files)
    assert record["settings"]["objective"] == "srxlnet"
    assert record["pretraining"]["monolingual"] == {"sentences": 1, "excluded": 4}
    assert record["pretraining"]["trees"].startswith("CoNLL-U; for the monolingual text, head")


@pytest.mark.parametrize(
    ("changes", "objective"), [({}, "xlnet"), ({"objective": "srxlnet"}, "srxlnet")]
)
def test_more_text_with_no_trees_is_learnt_in_random_orders(train, tmp_path, changes, objective):
    (text := tmp_path / "text").write_text("yeni söz\neski söz\n")
    record = train(files=SourceFiles(monolingual=text), **changes)
    assert (record["settings"]["objective"], record["settings"]["recurrence"]) == (objective, True)


def test_the_pre_trained_layers_have_their_own_learning_rate(train, tmp_path):
    record = train(fine_tuning_rate=1e-9, pretrain_rounds=0)
    trained = weights(tmp_path / "out")
    assert record["settings"]["objective"] == "srxlnet"
    assert trained["source.stream.xlnet.layer.0.ff.layer_2.bias"].abs().max() < 1e-9
    assert trained["bias"].abs().max() > 1e-4


def test_random_trees_change_what_is_learnt(train, tmp_path):
    def embeddings(**changes):
        train(TrainingJob(overwrite=True), pretrain_rounds=1, **changes)
        return weights(tmp_path / "out")["source.stream.xlnet.word_embedding.weight"]

    assert embeddings().equal(embeddings())
    assert not embeddings().equal(embeddings(random_trees=True))


def test_a_run_of_the_first_format_goes_on_with_the_defaults_that_it_began_with(train, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        train(killed_at_step("pre-training", 2), pretrain_rounds=1, normalize_spelling=False)
    path = tmp_path / "out/unfinished/run.json"
    begun = json.loads(path.read_text()) | {"format_version": 1}
    del begun["defaults"]
    for name in ("pretrain_rounds", "fine_tuning_rate", "normalize_spelling", "traversal"):
        del begun["settings"][name]
    path.write_text(json.dumps(begun))
    with pytest.raises(KeyboardInterrupt):
        train(killed_at_step("translation", 1))
    record = train()
    assert (record["settings"]["objective"], record["pretraining"]["progress"]["steps"]) == (
        "srxlnet",
        6,
    )
    assert record["settings"]["traversal"] == "root"
    assert load_translator(tmp_path / "out").target.segmenter.spelling == AS_WRITTEN
    assert train() == record


def test_the_command_warns_of_an_untrained_model_each_time(toy_data, tmp_path):
    files = ["--train", toy_data / "test.tsv", "--dev", toy_data / "dev.tsv", "--out", tmp_path]
    options = [f"--set={name}={value}" for name, value in SMALL.items()]
    for _ in range(2):
        result = claimctl("mt", "train", *files, *options, "--json")
        assert result.returncode == 0
        assert json.loads(result.stdout)["warning"] in result.stderr
        assert "--overwrite and --set epochs=2000" in result.stderr


@pytest.mark.parametrize(
    ("bleu", "chrf", "steps", "minutes", "advice"),
    [
        (0.03, 4, 20, 1, "--overwrite and --minutes 41,"),
        (6, 35, 20, 1, "0.5 passes"),
        (0.5, 9, 1_600, None, "check that the pairs are aligned"),
        (0, 80, 1_600, None, None),
        (9, 12, 400, 1, None),
    ],
)
def test_the_advice_fits_the_cause(bleu, chrf, steps, minutes, advice):
    warning = untrained_warning(
        {
            "dev": {"bleu": bleu, "chrf": chrf},
            "progress": {"steps": steps, "examples": 100 * steps, "seconds": 30},
            "settings": {"epochs": 40},
            "pairs": 4_000,
            "minutes": minutes,
        }
    )
    assert advice in warning if advice else warning is None
