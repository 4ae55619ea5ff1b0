"""Training settings: a named or given TOML file and the command's options, validated once."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, PositiveInt, ValidationError, model_validator

from claimctl.errors import InputError
from claimctl.storage.locations import shipped

NAMED_RECIPES = {
    "starter": shipped("starter") / "recipe.toml",
    "paper": Path(__file__).parent / "recipes" / "paper.toml",
}
_BUDGETS = ("steps", "minutes", "epochs")

Share = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class Recipe(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    base: str
    method: Literal["full", "lora"] = "full"
    lora_rank: PositiveInt = 16
    train_embeddings: bool = True
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.1
    precision: Literal["auto", "fp32", "bf16"] = "auto"
    learning_rate: Positive
    embedding_learning_rate: Positive | None = None
    weight_decay: Share = 0.01
    warmup: Annotated[float, Field(ge=0, lt=1)] = 0.1
    steps: PositiveInt | None = None
    minutes: Positive | None = None
    epochs: PositiveInt | None = None
    seed: Annotated[int, Field(ge=0)] = 0

    @model_validator(mode="after")
    def _has_one_budget(self) -> Self:
        if sum(getattr(self, budget) is not None for budget in _BUDGETS) != 1:
            raise ValueError("give exactly one of steps, minutes and epochs")
        return self


class GeneratorRecipe(Recipe):
    batch_tokens: PositiveInt = 1024
    max_length: Annotated[int, Field(ge=8)] = 1024
    max_claim_tokens: PositiveInt = 1024
    max_span_tokens: PositiveInt = 1024
    min_spans: PositiveInt = 1
    claim_sets: Share = 0.0
    dependents: PositiveInt = 3
    described: Share = 0.0
    faultless: bool = False
    antecedent_weight: Positive = 1.0
    compiled: bool = False
    shortlist: int = Field(0, ge=0)
    sections: dict[Annotated[str, Field(pattern="^[A-HY]+$")], PositiveInt] = {}


class ScorerRecipe(Recipe):
    batch_size: PositiveInt = 32
    max_length: Annotated[int, Field(ge=8)] = 256
    training_length: Annotated[int, Field(ge=8)] | None = None
    pairs_per_patent: PositiveInt | None = None
    negatives: Literal["ab", "a", "b"] = "ab"
    balanced: bool = False
    easy_share: Annotated[float, Field(gt=0, le=1)] = 1.0
    noise: Share = 0.0
    random_cuts: Share = 0.0
    topic_weight: Annotated[float, Field(ge=0, allow_inf_nan=False)] = 0.0
    interpolation: Annotated[float, Field(gt=0, le=1)] = 1.0
    calibration_draws: PositiveInt = 2000

    @model_validator(mode="after")
    def _interpolation_has_whole_weights(self) -> Self:
        if self.interpolation < 1 and self.method == "lora":
            raise ValueError("interpolation averages whole weights, so it needs method=full")
        return self

    @model_validator(mode="after")
    def _topics_have_embeddings_to_train(self) -> Self:
        if self.topic_weight and (self.method == "lora" or not self.train_embeddings):
            raise ValueError("topic_weight trains the word embeddings, which this recipe freezes")
        return self


R = TypeVar("R", bound=Recipe)


def read_recipe(shape: type[R], name: str, overrides: Mapping[str, Any]) -> R:
    """Read a recipe and apply the overrides that are not None. A new budget replaces the file's."""
    table = "generator" if issubclass(shape, GeneratorRecipe) else "scorer"
    path = NAMED_RECIPES.get(name, Path(name))
    if not path.is_file():
        raise InputError(f"no recipe {name}: name {', '.join(NAMED_RECIPES)} or a TOML file")
    try:
        settings = tomllib.loads(path.read_text(encoding="utf-8-sig")).get(table)
    except ValueError as error:
        raise InputError(f"{path} is not UTF-8 TOML: {error}") from error
    if not isinstance(settings, dict):
        raise InputError(f"{path} has no [{table}] table")
    given = {key: value for key, value in overrides.items() if value is not None}
    if given.keys() & _BUDGETS:
        settings = {key: value for key, value in settings.items() if key not in _BUDGETS}
    try:
        return shape.model_validate(settings | given)
    except ValidationError as error:
        faults = (
            ": ".join([*map(str, fault["loc"][:1]), fault["msg"]]) for fault in error.errors()
        )
        raise InputError(f"recipe {name}: {'; '.join(faults)}") from error
