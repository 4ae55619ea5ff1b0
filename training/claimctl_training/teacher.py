"""A cheap judge of pairs, from topics and shared words, that a scorer can learn from.

A label tells the scorer one bit a pair. The teacher gives a probability, says which pairs are
worth a step, and says of each token how it bears on the other span.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, normalize

from claimctl.engine.encoding import EncodedPair
from claimctl_training.pair_batch import PairBatch, in_length_order
from claimctl_training.topics import Topics

HINTS = 3
_CHUNK = 128


@dataclass(frozen=True)
class Teacher:
    topics: Topics
    judge: nn.Module

    @classmethod
    def fit(cls, topics: Topics, pairs: Sequence[EncodedPair], labels: Tensor) -> "Teacher":
        """`pairs` must be from patents that `topics` never saw, or it trusts them too much."""
        features = _features(topics, pairs)
        judge = nn.Sequential(
            nn.BatchNorm1d(features.shape[1], momentum=1.0),
            nn.Linear(features.shape[1], 24),
            nn.GELU(),
            nn.Linear(24, 1),
            nn.Flatten(0),
        )
        optimizer = torch.optim.AdamW(judge.parameters(), 0.02, weight_decay=0.1)
        for _ in range(min(150, len(pairs) // 10 + 1)):
            binary_cross_entropy_with_logits(judge(features), labels).backward()
            optimizer.step()
            optimizer.zero_grad()
        return cls(topics, judge.eval())

    @torch.no_grad()
    def probabilities(self, pairs: Sequence[EncodedPair]) -> Tensor:
        odds: Tensor = self.judge(_features(self.topics, pairs))
        return odds.sigmoid()

    def hints(self, batch: PairBatch) -> Tensor:
        """[pairs, length, HINTS]: the other span holds this token, is on its topic, on its span's."""
        seen = _Comparison.of(self.topics, batch)
        directions = normalize(self.topics.vectors[batch.tokens], dim=2)
        to_first, to_second = ((directions @ t[:, :, None])[..., 0] for t in seen.topics)
        rarity = self.topics.rarity[batch.tokens].clamp(max=4)
        agreement = (seen.topics[0] * seen.topics[1]).sum(1, keepdim=True).expand_as(rarity)
        affinity = torch.where(batch.sides()[0], to_second, to_first)
        return torch.stack([seen.shared * rarity, 2 * affinity * rarity.sqrt(), 3 * agreement], 2)


@dataclass(frozen=True)
class _Comparison:
    distinct: tuple[Tensor, Tensor]  # [pairs, length]; 1 at a token's first place in each span
    topics: tuple[Tensor, Tensor]  # [pairs, width]
    shared: Tensor  # [pairs, length]; the other span holds this token
    phrases: Tensor  # [pairs, length - 1]; and holds it followed by the same token

    @classmethod
    def of(cls, topics: Topics, batch: PairBatch) -> "_Comparison":
        first, second = batch.sides()
        same = batch.tokens[:, :, None] == batch.tokens[:, None, :]
        across = same & first[:, :, None] & second[:, None, :]
        earlier = same.tril(-1)
        a, b = ((s & ~(earlier & s[:, None, :]).any(2)).float() for s in (first, second))
        return cls(
            (a, b),
            (topics.of_spans(batch.tokens, a), topics.of_spans(batch.tokens, b)),
            across.any(2) | across.any(1),
            (across[:, :-1, :-1] & across[:, 1:, 1:]).any(2),
        )


def _features(topics: Topics, pairs: Sequence[EncodedPair]) -> Tensor:
    places, rows = [], []
    for where, batch in in_length_order(pairs, _CHUNK):
        seen = _Comparison.of(topics, batch)
        rarity = topics.rarity[batch.tokens]
        first, second = (rarity * side for side in seen.distinct)
        shared = first * seen.shared
        sizes = first.norm(dim=1), second.norm(dim=1)
        columns = [
            (seen.topics[0] * seen.topics[1]).sum(1),
            seen.topics[0].norm(dim=1) * seen.topics[1].norm(dim=1),
            shared.norm(dim=1) / (sizes[0] * sizes[1] + 1e-6).sqrt(),
            shared.sum(1).log1p(),
            shared.amax(1),
            (seen.phrases * (rarity[:, 1:] + rarity[:, :-1])).sum(1).log1p(),
            torch.minimum(*sizes).log1p(),
            torch.maximum(*sizes).log1p(),
        ]
        places.append(where)
        rows.append(torch.stack(columns, 1))
    return torch.cat(rows)[torch.cat(places).argsort()]
