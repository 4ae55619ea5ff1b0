"""The scorer's training batches: pairs labelled, shuffled, damaged and grouped by length."""

import random
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

import torch
from torch import Tensor

from claimctl.corpus.pairs import Example
from claimctl.engine.encoding import EncodedPair, PairEncoder
from claimctl.errors import InputError
from claimctl_training.core.recipe import ScorerRecipe
from claimctl_training.scorer.noise import cut_at_random, damage
from claimctl_training.scorer.overlap import is_easy

_SHUFFLED_TOGETHER = 250_000  # pairs; held as references to their spans, so about 20 MB
_SORTED_TOGETHER = 2048

LabelledPair = tuple[str, str, bool]


@dataclass(frozen=True)
class LabelledBatch:
    pairs: list[EncodedPair]
    labels: Tensor  # [pairs]; 1 for relevant

    def __len__(self) -> int:
        return len(self.pairs)


def labelled_pairs(examples: Iterable[Example]) -> Iterator[LabelledPair]:
    for example in examples:
        yield from _labelled(example, _negatives(example, "ab"))


def training_batches(
    examples: Iterable[Example],
    encoder: PairEncoder,
    recipe: ScorerRecipe,
    rng: random.Random,
) -> Iterator[LabelledBatch]:
    """Yield one epoch. A pair's damage never depends on its label, so it gives no label away."""
    pairs = _chosen_pairs(examples, recipe, rng)
    if (opening := next(pairs, None)) is None:
        raise no_pairs("the training data")
    shuffled = _shuffled(chain([opening], pairs), rng)
    rough = (
        (_roughen(first, recipe, rng), _roughen(second, recipe, rng), label)
        for first, second, label in shuffled
    )
    yield from batches_by_length(rough, encoder, recipe.batch_size, rng)


def batches_by_length(
    pairs: Iterator[LabelledPair], encoder: PairEncoder, size: int, rng: random.Random
) -> Iterator[LabelledBatch]:
    """Yield batches of pairs of about one length, which need little padding, in a random order."""
    while chunk := list(islice(pairs, _SORTED_TOGETHER)):
        encoded, labels = encode_pairs(chunk, encoder)
        order = sorted(range(len(chunk)), key=lambda index: len(encoded[index].tokens))
        starts = range(0, len(order), size)
        for start in rng.sample(starts, len(starts)):
            places = order[start : start + size]
            yield LabelledBatch([encoded[place] for place in places], labels[places])


def encode_pairs(
    pairs: list[LabelledPair], encoder: PairEncoder
) -> tuple[list[EncodedPair], Tensor]:
    labels = torch.tensor([float(relevant) for _, _, relevant in pairs])
    return [encoder.encode(first, second) for first, second, _ in pairs], labels


def no_pairs(where: str) -> InputError:
    return InputError(
        f"{where} gives no pairs to tell apart: that takes claims of two or more spans, from "
        "two or more patents"
    )


def _chosen_pairs(
    examples: Iterable[Example], recipe: ScorerRecipe, rng: random.Random
) -> Iterator[LabelledPair]:
    for example in examples:
        is_thinned = recipe.easy_share < 1 and is_easy(example.first, example.second)
        if is_thinned and rng.random() >= recipe.easy_share:
            continue
        others = _negatives(example, recipe.negatives)
        yield from _labelled(
            example, rng.sample(others, 1) if recipe.balanced and others else others
        )


def _negatives(example: Example, kinds: str) -> list[str]:
    drawn = {"a": example.type_a, "b": example.type_b}
    return [negative.second for kind in kinds if (negative := drawn[kind])]


def _labelled(example: Example, negatives: list[str]) -> Iterator[LabelledPair]:
    if negatives:
        yield example.first, example.second, True
        yield from ((example.first, second, False) for second in negatives)


def _shuffled(pairs: Iterator[LabelledPair], rng: random.Random) -> Iterator[LabelledPair]:
    while window := list(islice(pairs, _SHUFFLED_TOGETHER)):
        rng.shuffle(window)
        yield from window


def _roughen(span: str, recipe: ScorerRecipe, rng: random.Random) -> str:
    if rng.random() < recipe.random_cuts:
        span = cut_at_random(span, rng)
    return damage(span, rng) if rng.random() < recipe.noise else span
