"""A contrastive loss that teaches a scorer's word embeddings which words share a subject.

A step of the pair loss sees a few dozen pairs, so a technical word is met only a few times in a
run. This loss takes a span as the sum of its word embeddings, which costs almost nothing, and so
it can compare every span with hundreds of others at each step.
"""

from collections.abc import Iterable
from itertools import islice

import numpy as np
import torch
from numpy.typing import NDArray
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional

from claimctl.claims.patent import Patent
from claimctl.claims.spans import split_claims
from claimctl.engine.encoding import for_plain_text

_MOST_PATENTS = 20_000
_PATENTS_PER_STEP = 256
_WORD_DROPOUT = 0.3
_TEMPERATURE = 0.07

Bag = NDArray[np.int32]
"""The distinct tokens of a passage: a span, the title, or a sentence of the abstract."""


class TopicLoss(nn.Module):
    """The InfoNCE loss of finding, among other patents' passages, the one from the same patent."""

    def __init__(self, patents: Iterable[Patent], tokenizer: Tokenizer) -> None:
        super().__init__()
        tokenizer = for_plain_text(tokenizer)
        self._patents: list[list[Bag]] = []
        holders = np.zeros(tokenizer.get_vocab_size())
        for patent in islice(patents, _MOST_PATENTS):
            encoded = tokenizer.encode_batch(_passages(patent), add_special_tokens=False)
            if bags := [np.unique(each.ids).astype(np.int32) for each in encoded if each.ids]:
                self._patents.append(bags)
                holders[np.concatenate(bags)] += 1
        inverse_frequency = np.log((len(self._patents) + 1) / (holders + 1))
        self._weights = torch.from_numpy(inverse_frequency).float().sqrt()

    def forward(self, embeddings: Tensor) -> Tensor:
        chosen = torch.randperm(len(self._patents))[:_PATENTS_PER_STEP].tolist()
        bags = [self._draw_bag(patent) for patent in chosen * 2]
        first, second = self._directions(bags, embeddings).chunk(2)
        logits = first @ second.T / _TEMPERATURE
        own = torch.arange(len(chosen), device=logits.device)
        return (functional.cross_entropy(logits, own) + functional.cross_entropy(logits.T, own)) / 2

    def _draw_bag(self, patent: int) -> Bag:
        bags = self._patents[patent]
        return bags[int(torch.randint(len(bags), ()))]

    def _directions(self, bags: list[Bag], embeddings: Tensor) -> Tensor:
        """Return each bag's weighted sum of embeddings, of length 1: [bags, size]."""
        lengths = [len(bag) for bag in bags]
        tokens = torch.from_numpy(np.concatenate(bags)).long()
        weights = self._weights[tokens] * (torch.rand(len(tokens)) >= _WORD_DROPOUT)
        starts = torch.tensor([0, *lengths[:-1]]).cumsum(0)
        tokens, weights, starts = (each.to(embeddings.device) for each in (tokens, weights, starts))
        sums = functional.embedding_bag(
            tokens, embeddings, starts, mode="sum", per_sample_weights=weights
        )
        # All embeddings lean one way, which would make any two long passages look alike.
        totals = torch.stack([part.sum() for part in weights.split_with_sizes(lengths)])
        mean = sums.detach().sum(0) / totals.sum().clamp(min=1e-6)
        return functional.normalize(sums - totals[:, None] * mean)


def _passages(patent: Patent) -> list[str]:
    claims = split_claims([claim.text for claim in patent.claims])
    spans = [span for claim in claims for span in claim]
    return list(dict.fromkeys([*spans, patent.title, *patent.abstract.split(". ")]))
