"""The bodies of requests. They are checked strictly, and they make the OpenAPI document."""

from dataclasses import fields
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from claimctl.engine.values import Sampling
from claimctl.serving.gateway.failures import RefusalError
from claimctl.serving.gateway.http.fields import require_known, shown

MODEL = "claimctl"
"""The name under which `/v1/models` lists the generator."""

_Strings = Annotated[list[str], Field(fail_fast=True)]
_Pair = Annotated[_Strings, Field(min_length=2, max_length=2)]
_Breaks = Literal["auto", "keep", "infer"]
_UNSUPPORTED = "This is not supported. Only its default, which has no effect, is taken."
_Zero = Annotated[float, Field(ge=0, le=0, description=_UNSUPPORTED)]
_One = Annotated[float, Field(ge=1, le=1, description=_UNSUPPORTED)]


def _without_nulls(given: dict[str, Any]) -> dict[str, Any]:
    """As in OpenAI's API, a null asks for the field's default."""
    return {name: value for name, value in given.items() if value is not None}


class _Strict(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", use_attribute_docstrings=True)

    @model_validator(mode="before")
    @classmethod
    def _nulls_are_defaults(cls, given: Any) -> Any:
        return _without_nulls(given) if isinstance(given, dict) else given


class Body(_Strict):
    deadline_ms: float | None = Field(None, gt=0)
    """The time that each model may take, queueing included. By default, the server's limit."""

    @classmethod
    def read(cls, document: dict[str, Any], route: str) -> Self:
        """Check a parsed body."""
        require_known(_without_nulls(document), cls.model_fields, route)
        try:
            return cls.model_validate(document)
        except ValidationError as error:
            # Of the complaints about each type that a field may have, the deepest says the most.
            faults = error.errors(include_url=False)
            field = str(faults[0]["loc"][0])
            fault = max((f for f in faults if f["loc"][0] == field), key=lambda f: len(f["loc"]))
            if fault["type"] == "missing":
                message = f"{field} is missing"
            elif fault["type"] == "extra_forbidden":
                message = f"{shown(fault['loc'][-1])} is not a field of {field}"
            elif cls.model_fields[field].description == _UNSUPPORTED:
                message = f"{field} is not supported, so leave it out"
            else:
                message = f"{field}: {fault['msg'].lower()}, not {shown(fault['input'])}"
            raise RefusalError("invalid", message, field=field) from error


class StreamOptions(_Strict):
    include_usage: bool = False
    """Send the usage in a last chunk, which has no choices."""
    continuous_usage_stats: bool = False
    """With `include_usage`, send the usage so far in every chunk."""
    include_obfuscation: bool = False
    """This has no effect."""


class CompletionBody(Body):
    model: str = MODEL
    prompt: str | _Strings = ""
    """The start of a claim, or several starts. A newline ends a span."""
    max_tokens: int = Sampling.max_tokens
    temperature: float = Field(Sampling.temperature, ge=0)
    """0 always takes the likeliest token."""
    top_p: float = Sampling.top_p
    n: int = Field(1, ge=1)
    """How many choices to write for each prompt."""
    seed: int | None = Field(None, ge=-(2**63), lt=2**63)
    stop: str | _Strings = []
    """A choice ends before the first of these texts."""
    echo: bool = False
    """Start each choice's text with its prompt."""
    stream: bool = False
    stream_options: StreamOptions = StreamOptions()
    user: str = ""
    """This has no effect, and is not logged."""

    top_k: int = Field(Sampling.top_k, ge=-1)
    """0 or -1 keeps every token."""
    min_tokens: int = Sampling.min_tokens
    ignore_eos: bool = False
    """Write exactly `max_tokens` tokens, as load tools ask."""
    title: str = ""
    """The invention's title."""
    abstract: str = ""
    """What the invention is."""
    description: str = ""
    """A whole description of the invention, with the abstract or in its place."""
    grounded: bool = True
    """Claim only what the abstract and the description say."""
    ideas: bool = False
    """Once the description's features run out, fill the set with claims that are invented."""
    set_size: int = 0
    """Write a numbered set of this many claims. A choice's text is then the whole set."""
    checked: bool = False
    """Draw a span again if the checker or the scorer rejects it."""
    spans: bool = False
    """Give each choice its `spans` and its `relevancy_ratio`."""

    frequency_penalty: _Zero = 0
    presence_penalty: _Zero = 0
    min_p: _Zero = 0
    repetition_penalty: _One = 1
    repeat_penalty: _One = 1
    best_of: _One = 1
    logit_bias: Annotated[dict[str, float], Field(max_length=0, description=_UNSUPPORTED)] = {}
    suffix: Annotated[str, Field(max_length=0, description=_UNSUPPORTED)] = ""
    logprobs: Annotated[None, Field(description=_UNSUPPORTED)] = None

    def sampling(self, prompt: str) -> Sampling:
        """Return the settings for one prompt. A field that `Sampling` also has passes to it."""
        settings = self.model_dump(include={field.name for field in fields(Sampling)})
        settings |= {"prompt": prompt, "top_k": max(self.top_k, 0)}
        if self.temperature == 0:
            settings |= {"top_k": 1, "temperature": 1.0}
        if self.seed is not None:
            settings["seed"] = self.seed % 2**63  # OpenAI's seeds may be negative.
        if self.ignore_eos:
            settings["min_tokens"] = self.max_tokens
        return Sampling(**settings)


class SplitBody(Body):
    text: str | _Strings
    """A claim without its number, or a list of claims."""
    breaks: _Breaks = "auto"
    """Whether to keep newlines as the ends of spans, to infer the ends, or to decide by claim."""


class ScoreBody(Body):
    text: str | _Strings | None = None
    """A claim without its number, or a list of claims. Give either this or `pairs`."""
    breaks: _Breaks = "auto"
    """Whether to keep newlines as the ends of spans, to infer the ends, or to decide by claim."""
    pairs: Annotated[list[_Pair], Field(fail_fast=True)] | None = None
    """Pairs of spans, each to be scored as it is."""


class CheckBody(Body):
    text: str
    """A claim set, with its numbers."""
    description: str = ""
    """The description, in which the claims' terms need support."""
    office: Literal["US", "EP"] = "US"
    ignore: _Strings = []
    """Rules or families of rules to turn off."""
    select: _Strings = []
    """Rules or families of rules to turn on, which are off by default."""


def listed(texts: str | list[str]) -> list[str]:
    return [texts] if isinstance(texts, str) else texts
