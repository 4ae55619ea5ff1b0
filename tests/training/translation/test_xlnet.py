from random import Random

import pytest
import torch

from claimctl.translation.vocabulary import MASK, PAD, START
from claimctl_training.translation.models.dropout import ByteDropout
from claimctl_training.translation.models.xlnet import LanguageModel, OrderedPassage, mask_tokens
from claimctl_training.translation.pretraining.embeddings import passages
from claimctl_training.translation.pretraining.orders import ParsedSentence
from claimctl_training.translation.text.trees import Tree
from tests.fixtures.translation import tiny_settings

TOKENS = [5, 6, 7, 8, 9, 10]
OTHER = 19


def model(**changes):
    torch.manual_seed(0)
    return LanguageModel(tiny_settings(xlnet_layers=3, **changes), OTHER + 1).eval()


@torch.no_grad()
def sight(language_model, ranks):
    """For each target, the positions whose token changes its prediction by any amount."""

    def logits(tokens):
        return torch.cat(
            [part for part, _ in language_model.predict([OrderedPassage(tokens, ranks)])]
        )

    before = logits(TOKENS)
    moved = [(logits([*TOKENS[:at], OTHER, *TOKENS[at + 1 :]]) != before).any(1) for at in range(6)]
    return [{at for at in range(6) if moved[at][target]} for target in range(6)]


@pytest.mark.parametrize("seed", range(3))
def test_a_target_sees_all_before_it_in_the_order_and_nothing_else(seed):
    ranks = Random(seed).sample(range(6), 6)
    earlier = [{at for at in range(6) if ranks[at] < rank} for rank in ranks]
    assert sight(model(), ranks) == earlier


@torch.no_grad()
def test_without_the_start_token_the_first_target_would_see_itself():
    xlnet = model().stream.xlnet
    hidden, targets = torch.ones(6, 6).triu()[None], torch.eye(6)[None]

    def first(tokens):
        output = xlnet(torch.tensor([tokens]), perm_mask=hidden, target_mapping=targets)
        return output.last_hidden_state[0, 0]

    assert not torch.equal(first(TOKENS), first([OTHER, *TOKENS[1:]]))


def test_gpt_sees_only_the_left():
    assert sight(model(objective="gpt"), [5, 4, 3, 2, 1, 0]) == [set(range(n)) for n in range(6)]


@pytest.mark.parametrize(("recurrence", "remembered"), [(True, {0, 1, 2}), (False, set())])
def test_memory_shows_the_fragment_before(recurrence, remembered):
    seen = sight(model(fragment_tokens=3, recurrence=recurrence), [2, 0, 4, 5, 1, 3])
    assert seen == [{1}, set(), {0, 1}, remembered | {4, 5}, remembered, remembered | {4}]


def test_memory_is_detached():
    language_model = model(fragment_tokens=3)
    embedded = []
    table = language_model.stream.xlnet.word_embedding
    table.register_forward_hook(lambda _, __, output: embedded.append(output))
    _, (logits, _) = language_model.predict([OrderedPassage(TOKENS, range(6))])
    first, second = torch.autograd.grad(logits.sum(), embedded, allow_unused=True)
    assert first is None
    assert second.any()


@torch.no_grad()
def test_no_document_reaches_another_in_a_batch_or_the_next():
    language_model = model(fragment_tokens=3)
    ours = OrderedPassage(TOKENS[:5], [3, 1, 4, 0, 2])

    def logits(*others):
        fragments = language_model.predict([*others, ours])
        return torch.cat([part[labels < 11] for part, labels in fragments])

    alone = logits()
    beside = logits(OrderedPassage([OTHER] * 2, range(2)), OrderedPassage([OTHER] * 8, range(8)))
    assert torch.allclose(alone, beside, atol=1e-5)
    assert torch.equal(alone, logits())


def test_a_document_is_ordered_sentence_by_sentence():
    sentence = ParsedSentence([5, 6, 7], [1, 1, 2], Tree([2, 0], [0, 1]))
    (passage,) = passages([sentence, sentence], tiny_settings(traversal="root"), Random(0))
    assert passage.ranks == [1, 2, 0, 4, 5, 3]


def test_bert_masks_by_its_rule_and_spares_control_tokens():
    torch.manual_seed(0)
    tokens = torch.tensor([[START, *[7] * 50, PAD]] * 400)
    corrupted, chosen = mask_tokens(tokens, tokens == 7, 1_000)
    assert torch.equal(corrupted[~chosen], tokens[~chosen])
    assert not chosen[:, [0, -1]].any()
    assert chosen.sum() / 20_000 == pytest.approx(0.15, abs=0.01)
    shares = [(corrupted[chosen] == token).float().mean() for token in (MASK, 7)]
    assert shares == pytest.approx([0.8, 0.1], abs=0.03)


@pytest.mark.parametrize("objective", ["srxlnet", "bert", "gpt"])
def test_each_objective_learns_at_the_same_size(objective):
    language_model = LanguageModel(tiny_settings(objective=objective), 20)
    assert sum(weight.numel() for weight in language_model.parameters()) == 8_212
    optimizer = torch.optim.Adam(language_model.parameters(), 0.02)
    for _ in range(40):
        optimizer.zero_grad()
        (loss := language_model([OrderedPassage(TOKENS, range(6))] * 8)).backward()
        optimizer.step()
    assert loss < 1.2  # Knowing only which six tokens occur would give 1.79.


def test_dropout_drops_its_share_and_keeps_the_mean():
    dropped = ByteDropout(0.25)(torch.ones(301, 333))
    assert (dropped == 0).float().mean() == pytest.approx(0.25, abs=0.01)
    assert dropped.mean() == pytest.approx(1, abs=0.02)
