"""Fine-tuning a BERT or RoBERTa pair classifier: its loss, and the run from end to end."""

import random
from collections.abc import Iterator
from dataclasses import asdict, replace
from itertools import islice
from pathlib import Path

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from transformers import PreTrainedModel

from claimctl.claims.patent import Patent
from claimctl.corpus import open_corpus
from claimctl.corpus.pairs import build_examples, is_held_out
from claimctl.engine.encoding import EncodedPair, PairEncoder
from claimctl_training.base_model import load_model, load_tokenizer, longest_input
from claimctl_training.calibration import calibrate
from claimctl_training.checkpoint import Source, open_source
from claimctl_training.delta import Delta
from claimctl_training.hardware import compute_type, start_accelerator
from claimctl_training.lessons import LabelledPair, Lesson, labelled_pairs, lessons, no_pairs
from claimctl_training.loop import Task, Watcher, optimise
from claimctl_training.pair_batch import classify, in_length_order, log_odds
from claimctl_training.protocol import draw_examples
from claimctl_training.recipe import ScorerRecipe
from claimctl_training.run import Progress, Run
from claimctl_training.teacher import HINTS, Teacher
from claimctl_training.topics import learn_topics
from claimctl_training.tuning import Tuning

_PASSED_TOGETHER = 8  # On a CPU, less padding is worth more than larger products.
_HELD_OUT = 0.1
_TEACHER_PATENTS = 8192


class PairLoss(nn.Module):
    """Mean nats a pair, and the error of a probe that reads the teacher's hints off each token."""

    def __init__(self, model: PreTrainedModel, teacher: Teacher | None, hint_weight: float) -> None:
        super().__init__()
        self.model = model
        self._teacher, self._hint_weight = teacher if hint_weight else None, hint_weight
        if self._teacher:
            self.probe = nn.Linear(model.config.hidden_size, HINTS)

    def forward(self, lesson: Lesson) -> Tensor:
        device = self.model.device
        total = torch.zeros((), device=device)
        size = _PASSED_TOGETHER if device.type == "cpu" else len(lesson)
        for places, batch in in_length_order(lesson.pairs, size):
            odds, states = classify(self.model, batch)
            targets = lesson.targets[places].to(device)
            total += nn.functional.binary_cross_entropy_with_logits(odds, targets, reduction="sum")
            if self._teacher:
                words = torch.logical_or(*batch.sides()).to(device)
                errors = (self.probe(states) - self._teacher.hints(batch).to(device)).square()
                means = (errors.sum(2) * words).sum(1) / words.sum(1).clamp(min=1)
                total += self._hint_weight * means.sum()
        return total / len(lesson)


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
    """Calibrates on `dev`, or else on a tenth of the patents, which is then not trained on."""
    source = open_source(recipe.base, "scorer")
    run = Run(out, "scorer", source, recipe, [*data, *(dev or ())], overwrite)
    if run.start.finished:
        return run.start
    accelerator = start_accelerator()
    tokenizer = load_tokenizer(source.base)
    embeddings_name, embeddings, positions = _word_embeddings(source)
    max_length = min(recipe.max_length, positions)
    encoder = PairEncoder(tokenizer, max_length)
    run.settings = {"max_length": max_length}
    with open_corpus(data) as corpus:

        def patents(seed: int, held_out: bool = False) -> Iterator[Patent]:
            share = 0 if dev else _HELD_OUT
            return (p for p in corpus.patents(seed=seed) if is_held_out(p, share) == held_out)

        if dev:
            with open_corpus(dev) as other:
                examples = draw_examples(other.patents(), recipe.calibration_draws)
        else:
            examples = draw_examples(patents(0, held_out=True), recipe.calibration_draws)
        if not (for_calibration := list(labelled_pairs(examples))):
            raise no_pairs("--dev" if dev else "with no --dev, the held-out tenth of the data")

        torch.manual_seed(recipe.seed)
        teacher = None
        if recipe.teacher:
            teacher = _train_teacher(patents(recipe.seed), tokenizer, encoder, embeddings, recipe)
            if recipe.topic_rank and embeddings_name not in source.delta.low_rank:
                change = teacher.topics.as_embedding_change(
                    embeddings, recipe.topic_rank, recipe.topic_strength
                )
                low_rank = source.delta.low_rank | {embeddings_name: change}
                source = replace(source, delta=Delta(source.delta.dense, low_rank))
        tuning = Tuning(source, "scorer", recipe, accelerator.device)

        def epoch(number: int) -> Iterator[Lesson]:
            seed = recipe.seed + number
            drawn = build_examples(patents(seed), seed, per_patent=recipe.pairs_per_patent)
            pairs = labelled_pairs(drawn, recipe.negatives)
            return lessons(pairs, encoder, teacher, recipe, random.Random(seed))

        task = Task(tuning, PairLoss(tuning.model, teacher, recipe.hints), epoch)
        progress = optimise(task, recipe, run, accelerator, save_every, watch)
    if accelerator.is_main_process:
        pairs, labels = _encode(for_calibration, encoder)
        bf16 = compute_type(recipe.precision, accelerator.device) == torch.bfloat16
        with torch.autocast(accelerator.device.type, torch.bfloat16, enabled=bf16):
            odds = log_odds(tuning.model, pairs).double().numpy()
        run.settings["calibration"] = asdict(calibrate(odds, labels.numpy() > 0, recipe.recall))
        run.save(tuning.delta(), progress)
    accelerator.end_training()
    return progress


def _word_embeddings(source: Source) -> tuple[str, Tensor, int]:
    """Their name and pretrained values, and how many positions the model has."""
    model, _ = load_model(source.base, "scorer")
    name = f"{model.base_model_prefix}.embeddings.word_embeddings.weight"
    return name, model.get_parameter(name).detach(), longest_input(model)


def _train_teacher(
    patents: Iterator[Patent],
    tokenizer: Tokenizer,
    encoder: PairEncoder,
    embeddings: Tensor,
    recipe: ScorerRecipe,
) -> Teacher:
    chosen = list(islice(patents, _TEACHER_PATENTS))
    unseen = max(len(chosen) // 10, min(len(chosen) // 2, 50))
    for_topics = list(build_examples(chosen[unseen:], recipe.seed, per_patent=32))
    drawn = build_examples(chosen[:unseen], recipe.seed, per_patent=8)
    for_judge = list(labelled_pairs(drawn, recipe.negatives))
    if not for_topics or not for_judge:
        raise no_pairs("the teacher's share of the training data")
    topics = learn_topics(for_topics, tokenizer, embeddings)
    return Teacher.fit(topics, *_encode(for_judge, encoder))


def _encode(pairs: list[LabelledPair], encoder: PairEncoder) -> tuple[list[EncodedPair], Tensor]:
    labels = torch.tensor([float(relevant) for _, _, relevant in pairs])
    return [encoder.encode(first, second) for first, second, _ in pairs], labels
