"""Encoded pairs as padded tensors, and a BERT or RoBERTa pass over them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from transformers import PreTrainedModel

from claimctl.engine.encoding import EncodedPair


@dataclass(frozen=True)
class PairBatch:
    tokens: Tensor  # [pairs, length]
    segments: Tensor
    real: Tensor  # False for padding

    @classmethod
    def of(cls, pairs: Sequence[EncodedPair]) -> "PairBatch":
        lengths = torch.tensor([len(pair.tokens) for pair in pairs])
        width = int(lengths.max())

        def padded(rows: Iterator[list[int]]) -> Tensor:
            return torch.tensor([row + [0] * (width - len(row)) for row in rows])

        tokens, segments = padded(p.tokens for p in pairs), padded(p.segments for p in pairs)
        return cls(tokens, segments, torch.arange(width) < lengths[:, None])

    def sides(self) -> tuple[Tensor, Tensor]:
        """Masks of the first and the second span, told by separators: RoBERTa has no segments."""
        separator = self.tokens.gather(1, self.real.sum(1, keepdim=True) - 1)
        is_separator = self.tokens == separator
        words = self.real & ~is_separator
        words[:, 0] = False
        past_first = is_separator.cumsum(1) > 0
        return words & ~past_first, words & past_first


def in_length_order(pairs: Sequence[EncodedPair], size: int) -> Iterator[tuple[Tensor, PairBatch]]:
    """Batches with little padding, each with the places of its pairs in `pairs`."""
    order = sorted(range(len(pairs)), key=lambda index: len(pairs[index].tokens))
    for start in range(0, len(order), size):
        places = order[start : start + size]
        yield torch.tensor(places), PairBatch.of([pairs[place] for place in places])


def classify(model: PreTrainedModel, batch: PairBatch) -> tuple[Tensor, Tensor]:
    """The log-odds of relevance, and every token's state before the last layer.

    Only [CLS] is read from the last layer, so only its row is computed there.
    """
    tokens, segments, real = (
        t.to(model.device) for t in (batch.tokens, batch.segments, batch.real)
    )
    base = model.base_model
    *lower, last = base.encoder.layer
    hidden = base.embeddings(input_ids=tokens, token_type_ids=segments)
    mask = torch.where(real, 0.0, -1e9)[:, None, None, :]
    for layer in lower:
        hidden = layer(hidden, attention_mask=mask)[0]

    def heads(states: Tensor) -> Tensor:  # [pairs, heads, length, head size]
        return states.unflatten(2, (model.config.num_attention_heads, -1)).transpose(1, 2)

    attention, first = last.attention.self, hidden[:, :1]
    query, key = heads(attention.query(first)), heads(attention.key(hidden))
    weights = (query @ key.mT * query.shape[-1] ** -0.5 + mask).softmax(-1)
    context = attention.dropout(weights) @ heads(attention.value(hidden))
    state = last.feed_forward_chunk(
        last.attention.output(context.transpose(1, 2).flatten(2), first)
    )
    if model.config.model_type == "bert":
        state = model.get_submodule("dropout")(base.pooler(state))
    with torch.autocast(model.device.type, enabled=False):
        logits = model.get_submodule("classifier")(state.float())
    return logits[:, 1] - logits[:, 0], hidden


@torch.no_grad()
def log_odds(model: PreTrainedModel, pairs: Sequence[EncodedPair]) -> Tensor:
    result = torch.empty(len(pairs))
    for places, batch in in_length_order(pairs, 32):
        result[places] = classify(model, batch)[0].cpu()
    return result
