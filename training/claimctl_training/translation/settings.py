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
)
from claimctl.translation.spelling import AS_WRITTEN, Spelling

_Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
_Fraction = Annotated[float, Field(ge=0, lt=1)]
_Even = Annotated[int, Field(gt=0, multiple_of=2)]


class Settings(BaseModel):
    """The defaults are the `cpu` recipe. Models store these, so a name must keep its meaning."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    revision: Annotated[int, Field(ge=1, le=2)] = 2
    """Of the method. A run keeps the one that it was begun with."""

    granularity: Granularity = Granularity.STEM_AFFIX
    bpe_merges: PositiveInt = 2_000
    vocabulary: Annotated[int, Field(ge=16)] = 35_000
    max_words: PositiveInt = 50

    objective: Objective = Objective.SRXLNET
    recurrence: bool = True
    fragment_tokens: PositiveInt = 32
    embedding_size: _Even = 128
    xlnet_layers: PositiveInt = 2
    xlnet_heads: PositiveInt = 4
    xlnet_feed_forward: PositiveInt = 384
    pretrain_epochs: PositiveInt = 6
    """Of one round."""
    pretrain_rounds: Annotated[int, Field(ge=0)] = 10
    """At most; they end when the dev loss levels off. With 0 the layers stay untrained."""
    pretrain_share: Annotated[float, Field(gt=0, lt=1)] = 0.1
    pretrain_learning_rate: _Positive = 2e-3

    architecture: Architecture = Architecture.TRANSFORMER
    embeddings: Embeddings = Embeddings.FINE_TUNED
    fine_tuning_rate: _Positive = 1.0
    """Of the pre-trained layers, as a multiple of `learning_rate`."""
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
    def _epochs_given_are_all(cls, given: dict[str, Any]) -> dict[str, Any]:
        once = "pretrain_epochs" in given or str(given.get("revision")) == "1"
        return {"pretrain_rounds": 1} | given if once else given

    @model_validator(mode="after")
    def _heads_divide(self) -> Self:
        for size, heads in (("embedding_size", "xlnet_heads"), ("hidden_size", "heads")):
            whole, parts = getattr(self, size), getattr(self, heads)
            if whole % parts:
                raise ValueError(f"{size} {whole} does not divide by {heads} {parts}")
        return self

    def changed(self, **changes: Any) -> "Settings":
        return _validated(self.model_dump(exclude_unset=True) | changes)

    def going_on_from(self, begun: Mapping[str, Any] | None) -> "Settings":
        """With the revision, and so the defaults, of the run that stored these settings."""
        if begun is None or "revision" in self.model_fields_set:
            return self
        return self.changed(revision=begun.get("revision", 1))

    @property
    def asks_for_pretraining(self) -> bool:
        """Whether one that only pre-training reads was given, or the revision always does it."""
        return self.revision == 1 or any(
            name.startswith(_OF_PRETRAINING) for name in self.model_fields_set
        )

    @property
    def spelling(self) -> Spelling | None:
        """For the segmenters; None has them learn it from their text."""
        return AS_WRITTEN if self.revision == 1 else None

    @property
    def stream(self) -> dict[str, Any]:
        """The settings that a translator inherits with pre-trained embeddings."""
        return self.model_dump(mode="json", include=set(_STREAM))


_OF_PRETRAINING = (
    "objective",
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
    """An override of None is no override."""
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
