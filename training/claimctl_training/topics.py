"""A topic vector for each token, learnt in seconds from which spans share a patent.

A span is the weighted sum of its tokens' vectors. Each step contrasts 512 x 512 pairs for the price
of 1,024 sums, so this model sees the whole corpus where a cross-encoder sees a few pairs a patent.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, embedding_bag, normalize

from claimctl.corpus.pairs import Example

_WIDTH = 192
_BATCH = 512
_MOST_STEPS = 320
_RATE = 0.012
_TOKEN_DROPOUT = 0.25
_SUBCLASS_WEIGHT = 0.6


@dataclass(frozen=True)
class Topics:
    vectors: Tensor  # [vocabulary, width]; longer for a token that says more
    rarity: Tensor  # [vocabulary]; the inverse document frequency over patents

    def of_spans(self, tokens: Tensor, weights: Tensor) -> Tensor:
        """[spans, length] to [spans, width]."""
        return _shrink(embedding_bag(tokens, self.vectors, mode="sum", per_sample_weights=weights))

    def as_embedding_change(
        self, embeddings: Tensor, rank: int, strength: float
    ) -> tuple[Tensor, Tensor]:
        """Low-rank factors that add the topics to word embeddings, turned to agree with them."""
        lengths = self.vectors.norm(dim=1, keepdim=True)
        table = normalize(self.vectors) * (lengths / lengths.median()).clamp(max=1.2)
        common = (-self.rarity / 2).exp()[:, None]
        axes = torch.linalg.svd((table * common).T @ table).Vh[: rank - 1]
        table = torch.cat([table @ axes.T, self.rarity[:, None] / self.rarity.max() - 0.5], 1)
        centred = embeddings - embeddings.mean(0)
        turn = torch.linalg.svd((table * common).T @ centred, full_matrices=False)
        return table, strength * centred.norm(dim=1).median() * turn.U @ turn.Vh


def learn_topics(examples: Sequence[Example], tokenizer: Tokenizer, embeddings: Tensor) -> Topics:
    texts = list(dict.fromkeys(span for e in examples for span in (e.first, e.second)))
    encodings = tokenizer.encode_batch_fast(texts, add_special_tokens=False)
    bags = {text: sorted(set(e.ids)) for text, e in zip(texts, encodings, strict=True)}
    rarity = _rarity(examples, bags, len(embeddings))

    centred = embeddings - embeddings.mean(0)
    axes = torch.linalg.svd(centred.T @ centred).Vh[:_WIDTH]
    directions = nn.Parameter(normalize(centred @ axes.T))
    log_weights = nn.Parameter(0.7 * (rarity.clamp(max=4) + 0.1).log() - 1)
    log_sharpness = nn.Parameter(torch.tensor(2.5))
    optimizer = torch.optim.Adam([directions, log_weights, log_sharpness], eps=1e-6, fused=True)

    def encode(spans: list[str]) -> Tensor:
        tokens = torch.tensor([token for span in spans for token in bags[span]])
        starts = torch.tensor([0, *(len(bags[span]) for span in spans[:-1])]).cumsum(0)
        weights = log_weights[tokens].exp() * (torch.rand(len(tokens)) >= _TOKEN_DROPOUT)
        sums = embedding_bag(tokens, directions, starts, mode="sum", per_sample_weights=weights)
        return _shrink(sums)

    steps = min(_MOST_STEPS, 1 + len(examples) // _BATCH)
    for step in range(steps):
        optimizer.param_groups[0]["lr"] = _RATE * (1 - step / steps)
        batch = [examples[index] for index in torch.randperm(len(examples))[:_BATCH].tolist()]
        firsts, seconds = encode([e.first for e in batch]), encode([e.second for e in batch])
        _contrast(firsts @ seconds.T * log_sharpness.exp(), _share_subclass(batch)).backward()
        optimizer.step()
        optimizer.zero_grad()
    return Topics((directions * log_weights.exp()[:, None]).detach(), rarity)


def _shrink(sums: Tensor) -> Tensor:
    """Nearly unit length for a telling span, and nearly zero for boilerplate."""
    return sums / (sums.square().sum(-1, keepdim=True) + 1).sqrt()


def _contrast(scores: Tensor, related: Tensor) -> Tensor:
    """Another patent of the same subclass is no negative, and a weak positive."""
    own = torch.eye(len(scores), dtype=torch.bool)
    by_patent = cross_entropy(scores.masked_fill(related & ~own, -1e4), torch.arange(len(scores)))
    by_subclass = cross_entropy(0.6 * scores, normalize(related.float(), p=1))
    return by_patent + _SUBCLASS_WEIGHT * by_subclass


def _share_subclass(batch: Sequence[Example]) -> Tensor:
    columns: dict[str, int] = {}
    cells = [
        (row, columns.setdefault(subclass, len(columns)))
        for row, example in enumerate(batch)
        for subclass in example.patent.subclasses
    ]
    holds = torch.zeros(len(batch), len(columns))
    holds[[row for row, _ in cells], [column for _, column in cells]] = 1
    return holds @ holds.T > 0


def _rarity(examples: Sequence[Example], bags: dict[str, list[int]], vocabulary: int) -> Tensor:
    by_patent: dict[str, set[int]] = {}
    for example in examples:
        tokens = by_patent.setdefault(example.patent.id, set())
        tokens.update(bags[example.first], bags[example.second])
    held = torch.tensor([token for tokens in by_patent.values() for token in tokens])
    return ((len(by_patent) + 2) / (held.bincount(minlength=vocabulary) + 1)).log()
