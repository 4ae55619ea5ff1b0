"""Fine-tuning a BERT or RoBERTa pair classifier: its loss, and the run from end to end."""

import random
from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

import torch
from sklearn.metrics import roc_auc_score
from torch import Tensor, nn
from transformers import PreTrainedModel

from claimctl.claims.patent import Patent
from claimctl.corpus import open_corpus
from claimctl.corpus.pairs import build_examples, is_held_out
from claimctl.engine.encoding import EncodedPair, PairEncoder
from claimctl_training.core.base_model import load_config, load_tokenizer, longest_input
from claimctl_training.core.census import take_census
from claimctl_training.core.checkpoint import Source, open_source
from claimctl_training.core.fine_tuning import fine_tune
from claimctl_training.core.folder import Progress, TrainingFolder
from claimctl_training.core.hardware import start_accelerator
from claimctl_training.core.history import Figures
from claimctl_training.core.loop import Task, Watcher
from claimctl_training.core.ranks import first_rank_locks_out
from claimctl_training.core.recipe import ScorerRecipe
from claimctl_training.core.tuning import Tuning
from claimctl_training.scorer.batches import (
    LabelledBatch,
    LabelledPair,
    encode_pairs,
    labelled_pairs,
    no_pairs,
    training_batches,
)
from claimctl_training.scorer.calibration import calibrate
from claimctl_training.scorer.draws import draw_examples, left_out_of_pairs
from claimctl_training.scorer.forward import PairBatch, classify, log_odds
from claimctl_training.scorer.topics import TopicLoss

_FOR_CALIBRATION = 0.1
_DEV_PAIRS = 600
"""So many of the calibration pairs are measured during training."""


class PairLoss(nn.Module):
    """The cross-entropy of a batch, in nats for each pair."""

    def __init__(self, model: PreTrainedModel) -> None:
        super().__init__()
        self.model = model

    def forward(self, batch: LabelledBatch) -> Tensor:
        odds = classify(self.model, PairBatch.of(batch.pairs))
        return nn.functional.binary_cross_entropy_with_logits(odds, batch.labels.to(odds.device))


class PairAndTopicLoss(PairLoss):
    """The pair loss, with the gradient of the topic loss added for the word embeddings."""

    def __init__(self, model: PreTrainedModel, topics: TopicLoss, weight: float) -> None:
        super().__init__(model)
        self._topics, self._weight = topics, weight

    def forward(self, batch: LabelledBatch) -> Tensor:
        topic: Tensor = self._topics(self.model.get_input_embeddings().weight)
        # Its value is left out, so that the loss reported stays comparable with the dev loss.
        return super().forward(batch) + self._weight * (topic - topic.detach())


@first_rank_locks_out
def train_scorer(
    data: list[Path],
    out: Path,
    recipe: ScorerRecipe,
    *,
    dev: list[Path] | None = None,
    overwrite: bool = False,
    save_every: float = 300,
    watch: Watcher = lambda *_: None,
) -> Progress:
    """Train, then calibrate on `dev`, or else on a tenth of the patents that is held out."""
    source = open_source(recipe.base, "scorer")
    run = TrainingFolder(out, "scorer", source, recipe, [*data, *(dev or ())], overwrite)
    if run.start.finished:
        return run.start
    source = _with_saved_depth(source, run)
    accelerator = start_accelerator()
    tokenizer = load_tokenizer(source.base)
    max_length = min(recipe.max_length, longest_input(load_config(source.base)))
    encoder = PairEncoder(tokenizer, min(recipe.training_length or max_length, max_length))
    run.settings = {k: v for k, v in source.settings.items() if k != "calibration"}
    run.settings["max_length"] = max_length

    def is_spared(patent: Patent) -> bool:
        return not dev and is_held_out(patent, _FOR_CALIBRATION)

    with open_corpus(data) as corpus:
        held_out = _calibration_pairs(corpus.patents, dev, recipe.calibration_draws)
        pairs, labels = encode_pairs(held_out, PairEncoder(tokenizer, max_length))
        if accelerator.is_main_process and not run.census:
            judge = partial(left_out_of_pairs, is_spared=is_spared)
            run.census = take_census(corpus.patents(seed=recipe.seed), judge)

        def patents(seed: int) -> Iterator[Patent]:
            return (patent for patent in corpus.patents(seed=seed) if not is_spared(patent))

        def epoch(number: int) -> Iterator[LabelledBatch]:
            seed, each = recipe.seed + number, recipe.pairs_per_patent
            drawn = build_examples(patents(seed), seed, per_patent=each, lenient=True)
            return training_batches(drawn, encoder, recipe, random.Random(seed))

        torch.manual_seed(recipe.seed)
        tuning = Tuning(source, "scorer", recipe, accelerator.device)
        measure = partial(dev_figures, tuning.model, pairs[:_DEV_PAIRS], labels[:_DEV_PAIRS])
        loss = PairLoss(tuning.model)
        if recipe.topic_weight:
            topics = TopicLoss(patents(recipe.seed), tokenizer)
            loss = PairAndTopicLoss(tuning.model, topics, recipe.topic_weight)
        task = Task(loss, epoch)
        progress = fine_tune(task, tuning, measure, recipe, run, accelerator, save_every, watch)
    if accelerator.is_main_process:
        tuning.interpolate(recipe.interpolation)
        delta = tuning.delta()
        odds = log_odds(tuning.model.float(), pairs).double().numpy()
        run.settings["calibration"] = asdict(calibrate(odds, labels.numpy() > 0))
        run.save(delta, progress)
    accelerator.end_training()
    return progress


def _with_saved_depth(source: Source, run: TrainingFolder) -> Source:
    """A stored run may have fewer layers than its base, and then it resumes with those."""
    saved = open_source(run.folder, "scorer") if run.start.steps else source
    if saved.config == source.config:
        return source
    return replace(source, delta=saved.delta, settings=saved.settings)


def _calibration_pairs(
    patents: Callable[[], Iterator[Patent]], dev: list[Path] | None, draws: int
) -> list[LabelledPair]:
    if dev:
        with open_corpus(dev) as corpus:
            examples = draw_examples(corpus.patents(), draws)
    else:
        examples = draw_examples((p for p in patents() if is_held_out(p, _FOR_CALIBRATION)), draws)
    if not examples:
        raise no_pairs("--dev" if dev else "with no --dev, the held-out tenth of the data")
    return list(labelled_pairs(examples))


def dev_figures(model: PreTrainedModel, pairs: list[EncodedPair], labels: Tensor) -> Figures:
    """Measure the model before calibration, which changes the loss and not the AUC."""
    odds = log_odds(model, pairs)
    loss = nn.functional.binary_cross_entropy_with_logits(odds, labels)
    return {"loss": loss.item(), "auc": float(roc_auc_score(labels, odds.nan_to_num()))}
