"""The scorer's training batches: pairs drawn, damaged, chosen and labelled."""

import random
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

import torch
from torch import Tensor

from claimctl.corpus.pairs import Example
from claimctl.engine.encoding import EncodedPair, PairEncoder
from claimctl.errors import InputError
from claimctl_training.noise import damage, shorten
from claimctl_training.recipe import ScorerRecipe
from claimctl_training.teacher import Teacher

_SHUFFLED_TOGETHER = 250_000  # pairs; held as references to their spans, so about 20 MB
_JUDGED_TOGETHER = 1024
_KEPT_WHOLE = 0.12

LabelledPair = tuple[str, str, bool]


@dataclass(frozen=True)
class Lesson:
    pairs: list[EncodedPair]
    targets: Tensor  # [pairs]; the probability of relevance to learn

    def __len__(self) -> int:
        return len(self.pairs)


def labelled_pairs(examples: Iterable[Example], negatives: str = "ab") -> Iterator[LabelledPair]:
    for example in examples:
        drawn = {"a": example.type_a, "b": example.type_b}
        others = [negative for kind in negatives if (negative := drawn[kind])]
        if others:
            yield example.first, example.second, True
            yield from ((example.first, other.second, False) for other in others)


def lessons(
    pairs: Iterator[LabelledPair],
    encoder: PairEncoder,
    teacher: Teacher | None,
    recipe: ScorerRecipe,
    rng: random.Random,
) -> Iterator[Lesson]:
    """One pass. What is done to a pair never depends on its label, so it gives no label away."""
    if (opening := next(pairs, None)) is None:
        raise no_pairs("the training data")
    shuffled = _shuffled(chain([opening], pairs), rng)
    waiting: list[tuple[EncodedPair, float]] = []
    while chunk := list(islice(shuffled, _JUDGED_TOGETHER)):
        encoded = [encoder.encode(*_roughen(a, b, recipe, rng)) for a, b, _ in chunk]
        labels = [float(relevant) for _, _, relevant in chunk]
        if teacher is None:
            waiting += zip(encoded, labels, strict=True)
        else:
            guesses = teacher.probabilities(encoded).tolist()
            for index, (pair, label, guess) in enumerate(
                zip(encoded, labels, guesses, strict=True)
            ):
                if index == 0 or rng.random() < recipe.easy_pairs + 5 * guess * (1 - guess):
                    waiting.append((pair, label + recipe.soft_labels * (guess - label)))
        while len(waiting) >= recipe.batch_size:
            yield _lesson(waiting[: recipe.batch_size])
            del waiting[: recipe.batch_size]
    if waiting:
        yield _lesson(waiting)


def no_pairs(where: str) -> InputError:
    return InputError(
        f"{where} gives no pairs to tell apart: that takes claims of two or more spans, from "
        "patents with different CPC subclasses"
    )


def _lesson(rows: list[tuple[EncodedPair, float]]) -> Lesson:
    return Lesson([pair for pair, _ in rows], torch.tensor([target for _, target in rows]))


def _shuffled(pairs: Iterator[LabelledPair], rng: random.Random) -> Iterator[LabelledPair]:
    while window := list(islice(pairs, _SHUFFLED_TOGETHER)):
        rng.shuffle(window)
        yield from window


def _roughen(first: str, second: str, recipe: ScorerRecipe, rng: random.Random) -> list[str]:
    spans = [damage(s, rng) if rng.random() < recipe.noise else s for s in (first, second)]
    if recipe.span_words and rng.random() >= _KEPT_WHOLE:
        return [shorten(span, recipe.span_words) for span in spans]
    return spans
