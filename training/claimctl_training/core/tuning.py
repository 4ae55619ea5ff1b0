"""Making a model trainable, in full or by LoRA, and reading back what training changed."""

import warnings
from typing import Any

import torch
from torch import Tensor, nn

from claimctl_training.core.base_model import (
    Kind,
    is_word_embedding,
    load_model,
    load_single_label_head,
)
from claimctl_training.core.checkpoint import Source
from claimctl_training.core.delta import Delta
from claimctl_training.core.hardware import compute_type
from claimctl_training.core.recipe import Recipe

with warnings.catch_warnings():
    # PEFT announces that its 1.0 will need transformers 5; both are pinned below that.
    warnings.simplefilter("ignore", FutureWarning)
    from peft import LoraConfig, inject_adapter_in_model
    from peft.tuners.lora import LoraLayer

_LORA_SCALE = 2
_LORA_TARGETS = {
    "generator": r".*\.h\.\d+\..*\.(c_attn|c_proj|c_fc)",
    "scorer": r".*\.layer\.\d+\..*\.(query|key|value|dense)",
}
_TRAINED_BESIDE_LORA = (".ln_", "LayerNorm", "classifier.", "pooler.")
_DROPOUTS = {
    "generator": ("attn_pdrop", "embd_pdrop", "resid_pdrop"),
    "scorer": ("attention_probs_dropout_prob", "hidden_dropout_prob"),
}


class Tuning:
    """A model that starts as `source` and can say at any time how it differs from the base."""

    def __init__(self, source: Source, kind: Kind, recipe: Recipe, device: torch.device) -> None:
        frozen = compute_type(recipe.precision, device)
        config: dict[str, Any] = source.config | dict.fromkeys(_DROPOUTS[kind], recipe.dropout)
        if device.type == "cpu":
            # The fused attention's backward pass is several times slower than the plain one here.
            config["attn_implementation"] = "eager"
        self.model, absent = load_model(source.base, kind, **config)
        self._kind = kind
        lora = recipe.method == "lora"
        factors = source.delta.low_rank
        adapters = {n: f for n, f in factors.items() if lora and _in_layer(n)}
        fixed = {name: pair for name, pair in factors.items() if name not in adapters}
        self._carried = Delta(source.delta.dense, fixed)
        self._carried.add_to(self.model)
        if lora:
            self._add_adapters(recipe.lora_rank, adapters)
        for name, parameter in self.model.named_parameters():
            if lora:
                trained = "lora_" in name or any(part in name for part in _TRAINED_BESIDE_LORA)
            else:
                trained = recipe.train_embeddings or not is_word_embedding(name)
            parameter.requires_grad_(trained)
            # Autocast would otherwise convert each frozen matrix again at every step.
            if not trained and parameter.ndim == 2 and _in_layer(name):
                parameter.data = parameter.data.to(frozen)
        self._start = {name: weight.clone() for name, weight in self._dense_weights().items()}
        untrained = [name for name in absent if name not in self._carried.dense]
        single_label = load_single_label_head(source.base, untrained)
        for name in untrained:
            if name in single_label:
                # Beside a first label of zeros, its score is the log-odds of the second.
                self.model.get_parameter(name).data[1:] = single_label[name]
            elif name.endswith(".weight"):
                nn.init.normal_(self.model.get_parameter(name), std=0.02)

    def delta(self) -> Delta:
        dense = dict(self._carried.dense)
        for name, weight in self._dense_weights().items():
            dense[name] = weight - self._start[name] + dense.get(name, 0)
        low_rank = dict(self._carried.low_rank)
        for name, (down, up) in self._adapters().items():
            left, right = _LORA_SCALE * up.detach().cpu(), down.detach().cpu()
            low_rank[name] = self._as_stored(left, right)
        return Delta(dense, low_rank)

    @torch.no_grad()
    def interpolate(self, share: float) -> None:
        """Keep only this share of what training changed in the dense weights, as WiSE-FT does."""
        for name, start in self._start.items():
            weight = self.model.get_parameter(name)
            weight.lerp_(start.to(weight.device), 1 - share)

    def _dense_weights(self) -> dict[str, Tensor]:
        return {
            name: parameter.detach().cpu()
            for name, parameter in self.model.named_parameters()
            if parameter.requires_grad and "lora_" not in name
        }

    def _add_adapters(self, rank: int, factors: dict[str, tuple[Tensor, Tensor]]) -> None:
        """Add LoRA adapters. Those trained before keep their values, and so their rank."""
        rank = next((left.shape[1] for left, _ in factors.values()), rank)
        config = LoraConfig(
            r=rank,
            lora_alpha=_LORA_SCALE * rank,
            target_modules=_LORA_TARGETS[self._kind],
            fan_in_fan_out=self._kind == "generator",
        )
        inject_adapter_in_model(config, self.model)
        for layer in self._lora_layers().values():
            layer.cast_input_dtype_enabled = False
        for name, (down, up) in self._adapters().items():
            if name in factors:
                left, right = self._as_stored(*factors[name])
                up.data.copy_(left / _LORA_SCALE)
                down.data.copy_(right)

    def _lora_layers(self) -> dict[str, Any]:
        return {n: m for n, m in self.model.named_modules() if isinstance(m, LoraLayer)}

    def _adapters(self) -> dict[str, tuple[Tensor, Tensor]]:
        return {
            f"{name}.weight": (layer.lora_A["default"].weight, layer.lora_B["default"].weight)
            for name, layer in self._lora_layers().items()
        }

    def _as_stored(self, left: Tensor, right: Tensor) -> tuple[Tensor, Tensor]:
        """Convert between GPT-2's [in, out] matrices and PEFT's [out, in], in either direction."""
        return (right.T, left.T) if self._kind == "generator" else (left, right)


def _in_layer(name: str) -> bool:
    return ".h." in name or ".layer." in name
