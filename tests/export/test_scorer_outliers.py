"""As in BERT-base, one neuron of the scorer fires very hard on [SEP] and on nothing else."""

import torch

from claimctl.engine.encoding import PairEncoder
from claimctl.engine.scorer import padded
from claimctl_export import parity
from claimctl_export.bert.graph import fused_model
from claimctl_export.bundles import write_scorer
from claimctl_export.repository import try_scorer
from claimctl_export.samples import scorer_samples
from claimctl_export.settings import Precision
from claimctl_training.core.checkpoint import load_scorer


@torch.no_grad()
def plant_an_outlier(scorer, pairs):
    """Nothing reads the neuron, so only the rounding can change the scores."""
    layer, encoder = scorer.model.bert.encoder.layer[0], PairEncoder(scorer.tokenizer, 64)
    inputs = []
    with layer.intermediate.register_forward_pre_hook(lambda _, x: inputs.append(x[0][0])):
        for pair in pairs:
            feed = padded([encoder.encode(*pair)], 0)
            scorer.model(**{name: torch.from_numpy(ids) for name, ids in feed.items()})
    separator = torch.stack([hidden[-1] for hidden in inputs]).mean(0)
    layer.intermediate.dense.weight[0] = 1e6 * separator
    layer.intermediate.dense.bias[0] = -1e6 * (torch.cat(inputs) @ separator).quantile(0.98)
    layer.output.dense.weight[:, 0] = 0


def test_a_scorer_with_outliers_gets_a_scale_for_each_token(tiny_scorer, tmp_path):
    scorer, pairs = load_scorer(tiny_scorer), scorer_samples()
    plant_an_outlier(scorer, pairs.calibration)
    fused = fused_model(scorer.model)
    by_pair = write_scorer(scorer, fused, tmp_path / "pair", Precision.INT8, pairs.calibration)
    _, figures = try_scorer(scorer, fused, tmp_path / "token", Precision.INT8)
    assert parity.missed_bound(parity.scorer_parity(by_pair, scorer.model, pairs.check))
    assert not parity.missed_bound(figures)
