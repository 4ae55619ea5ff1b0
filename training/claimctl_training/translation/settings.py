"""Every setting of a translation experiment: a named recipe and overrides, validated once."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PositiveInt, ValidationError, model_validator

from claimctl.errors import InputError
from claimctl.translation.choices import (
    Architecture,
    Embeddings,
    Granularity,
    Objective,
    RecipeName,
    Traversal,
)
from claimctl.translation.spelling import AS_WRITTEN, Spelling

_Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
_Fraction = Annotated[float, Field(ge=0, lt=1)]
_Even = Annotated[int, Field(gt=0, multiple_of=2)]


class Settings(BaseModel):
    """The defaults are the `cpu` recipe. Models store these, so a name must keep its meaning."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    granularity: Granularity = Granularity.STEM_AFFIX
    bpe_merges: PositiveInt = 2_000
    vocabulary: Annotated[int, Field(ge=16)] = 35_000
    max_words: PositiveInt = 50
    normalize_spelling: bool = True
    """Whether text that looks the same, typed or copied from a PDF, is read as the same."""

    objective: Objective = Objective.SRXLNET
    traversal: Traversal = Traversal.ANY_WORD
    random_order_share: _Fraction = 0.0
    """The share of sentences that get a random order in place of their tree's."""
    random_trees: bool = False
    """Whether each tree's words are dealt to its nodes at random, as a control for syntax."""
    recurrence: bool = True
    fragment_tokens: PositiveInt = 32
    embedding_size: _Even = 128
    xlnet_layers: PositiveInt = 2
    xlnet_heads: PositiveInt = 4
    xlnet_feed_forward: PositiveInt = 384
    pretrain_epochs: PositiveInt = 6
    """The epochs in one round of pre-training."""
    pretrain_rounds: Annotated[int, Field(ge=0)] = 10
    """The most rounds. They end when the dev loss levels off, and 0 leaves the layers untrained."""
    pretrain_share: Annotated[float, Field(gt=0, lt=1)] = 0.1
    pretrain_learning_rate: _Positive = 2e-3

    architecture: Architecture = Architecture.TRANSFORMER
    embeddings: Embeddings = Embeddings.FINE_TUNED
    fine_tuning_rate: _Positive = 1.0
    """The pre-trained layers' learning rate, as a multiple of `learning_rate`."""
    hidden_size: _Even = 128
    encoder_layers: PositiveInt = 1
    decoder_layers: PositiveInt = 2
    heads: PositiveInt = 4
    feed_forward: PositiveInt = 512
    dropout: _Fraction = 0.2
    label_smoothing: _Fraction = 0.1
    epochs: PositiveInt = 40
    learning_rate: _Positive = 3e-3
    averaged_checkpoints: PositiveInt = 10
    beam: Annotated[int, Field(ge=1, le=64)] = 5
    length_exponent: Annotated[float, Field(ge=0, le=3)] = 1.5

    batch_sentences: PositiveInt = 128
    batch_tokens: PositiveInt = 700
    weight_decay: _Fraction = 0.1
    precision: Literal["auto", "fp32", "bf16"] = "auto"
    seed: Annotated[int, Field(ge=0)] = 0

    @model_validator(mode="before")
    @classmethod
    def _given_epochs_mean_one_round(cls, given: dict[str, Any]) -> dict[str, Any]:
        return {"pretrain_rounds": 1} | given if "pretrain_epochs" in given else given

    @model_validator(mode="after")
    def _heads_divide(self) -> Self:
        for size, heads in (("embedding_size", "xlnet_heads"), ("hidden_size", "heads")):
            whole, parts = getattr(self, size), getattr(self, heads)
            if whole % parts:
                raise ValueError(f"{size} {whole} does not divide by {heads} {parts}")
        return self

    def changed(self, **changes: Any) -> "Settings":
        return _validated(self.model_dump(exclude_unset=True) | changes)

    def with_defaults_of(self, record: Mapping[str, Any]) -> "Settings":
        """Take each setting that was not given from the defaults that a stored run began with."""
        return _validated(record.get("defaults", {}) | self.model_dump(exclude_unset=True))

    @property
    def asks_for_pretraining(self) -> bool:
        """Say whether a setting that only pre-training reads was given."""
        return any(name.startswith(_OF_PRETRAINING) for name in self.model_fields_set)

    @property
    def spelling(self) -> Spelling | None:
        """The segmenters' spelling rules, or None if they are to learn them from their text."""
        return None if self.normalize_spelling else AS_WRITTEN

    @property
    def stream(self) -> dict[str, Any]:
        """The settings that a translator inherits with pre-trained embeddings."""
        return self.model_dump(mode="json", include=set(_STREAM))


_OF_PRETRAINING = (
    "objective",
    "traversal",
    "random_",
    "recurrence",
    "fragment_",
    "xlnet_",
    "pretrain_",
    "embeddings",
    "fine_tuning_",
)
_STREAM = (
    "granularity",
    "objective",
    "recurrence",
    "fragment_tokens",
    "embedding_size",
    "xlnet_layers",
    "xlnet_heads",
    "xlnet_feed_forward",
)
_RECIPES: dict[RecipeName, dict[str, Any]] = {
    RecipeName.CPU: {},
    RecipeName.PAPER: {
        "objective": Objective.SRXLNET,
        "bpe_merges": 32_000,
        "fragment_tokens": 64,
        "embedding_size": 300,
        "xlnet_layers": 4,
        "xlnet_heads": 6,
        "xlnet_feed_forward": 1_200,
        "pretrain_epochs": 20,
        "pretrain_learning_rate": 4e-4,
        "hidden_size": 512,
        "encoder_layers": 4,
        "decoder_layers": 4,
        "heads": 8,
        "feed_forward": 2_048,
        "dropout": 0.25,
        "learning_rate": 5e-4,
        "batch_tokens": 32_768,
        "weight_decay": 0.0,
    },
}


def read_settings(recipe: RecipeName, overrides: Mapping[str, Any]) -> Settings:
    """Apply the overrides to a recipe, ignoring any whose value is None."""
    given = {name: value for name, value in overrides.items() if value is not None}
    return _validated(_RECIPES[recipe] | given)


def _validated(fields: Mapping[str, Any]) -> Settings:
    if unknown := sorted(fields.keys() - Settings.model_fields.keys()):
        raise InputError(
            f"there is no setting {unknown[0]}; choose from {', '.join(Settings.model_fields)}"
        )
    try:
        return Settings.model_validate(fields)
    except ValidationError as error:
        faults = (": ".join([*map(str, fault["loc"]), fault["msg"]]) for fault in error.errors())
        raise InputError("; ".join(faults).replace("Value error, ", "")) from error
