"""What commands need of the models, whether a server or this process runs them."""

from collections.abc import Generator, Iterable, Mapping, Sequence
from functools import cached_property
from threading import Event
from typing import Any, NamedTuple

from more_itertools import chunked

from claimctl.engine.encoding import DESCRIBED_FORMAT, READS_NO_DESCRIPTION
from claimctl.engine.values import (
    GeneratedClaim,
    Limits,
    PairScore,
    Sampling,
    ScoredClaim,
    ServedModels,
    StreamEvent,
    Suggestion,
)
from claimctl.errors import InputError
from claimctl.measure.fit.pairs import keywords, model_input

Pairs = Sequence[tuple[str, str]]
Events = Generator[StreamEvent, None, None]


class GenerationRequest(NamedTuple):
    sampling: Sampling
    claims: int
    first_index: int
    deadline: float | None


class CompletionRequest(NamedTuple):
    draft: str
    suggestions: int
    title: str
    abstract: str
    description: str
    temperature: float
    seed: int
    deadline: float | None
    cancel: Event | None


class Backend:
    """Calls block, are safe from many threads, and raise the errors of `claimctl.errors`.

    A call that writes is one request, so it is held to `describe().limits`. A deadline is in
    seconds. A subclass carries out the requests that these calls make up.
    """

    servers = 1
    """This many servers share the work."""

    def describe(self) -> ServedModels:
        raise NotImplementedError

    def generate(
        self,
        sampling: Sampling,
        claims: int = 1,
        *,
        first_index: int = 0,
        deadline: float | None = None,
    ) -> list[GeneratedClaim]:
        return self._write(GenerationRequest(sampling, claims, first_index, deadline))

    def generate_and_score(
        self,
        sampling: Sampling,
        claims: int = 1,
        *,
        first_index: int = 0,
        deadline: float | None = None,
    ) -> list[ScoredClaim]:
        return self._write_and_score(GenerationRequest(sampling, claims, first_index, deadline))

    def score(
        self, pairs: Iterable[tuple[str, str]], *, deadline: float | None = None
    ) -> list[PairScore]:
        """Score any number of pairs, in several requests if need be, each with the deadline."""
        parts = self._requests_of(list(map(_checked_pair, pairs)))
        return [score for part in parts for score in self._score(part, deadline)]

    def fluency(self, claims: Iterable[str], *, deadline: float | None = None) -> list[float]:
        """Return the probability that each claim is fluent English. Below 0.5 it is garbled."""
        if isinstance(claims, str):
            raise InputError("fluency takes a list of claims, as in fluency([claim])")
        parts = chunked(claims, self._limits.claims_per_request)
        return [value for part in parts for value in self._fluency(part, deadline)]

    def fit(
        self, pairs: Iterable[tuple[str, str]], *, deadline: float | None = None
    ) -> list[float]:
        """For each context and limitation, return the probability that the two belong together."""
        listed = [model_input(keywords([a]), b) for a, b in map(_checked_pair, pairs)]
        return [value for part in self._requests_of(listed) for value in self._fit(part, deadline)]

    def stream(
        self, sampling: Sampling, *, index: int = 0, deadline: float | None = None
    ) -> Events:
        """Write one claim, which is the last event. Closing the generator stops the work."""
        raise NotImplementedError

    def complete(
        self,
        draft: str,
        suggestions: int = 5,
        *,
        title: str = "",
        abstract: str = "",
        description: str = "",
        temperature: float = 1.0,
        seed: int = 0,
        deadline: float | None = None,
        cancel: Event | None = None,
    ) -> list[Suggestion]:
        """Suggest ends for the draft's current span, best first, or none once `cancel` is set."""
        if (title + abstract + description).strip() and not self._served.reads_descriptions:
            raise InputError(READS_NO_DESCRIPTION)
        asked = CompletionRequest(
            draft, suggestions, title, abstract, description, temperature, seed, deadline, cancel
        )
        return self._complete(asked)

    @cached_property
    def _served(self) -> ServedModels:
        return self.describe()

    @property
    def _limits(self) -> Limits:
        return self._served.limits

    def _requests_of(self, pairs: Pairs) -> Iterable[Pairs]:
        """Cut pairs into parts that each fit in a request, at four bytes a character."""
        if not pairs:
            return ()
        longest = 4 * max(len(first) + len(second) for first, second in pairs) + 512
        fitting = max(self._limits.request_megabytes * 2**20 // longest, 1)
        return chunked(pairs, min(self._limits.pairs_per_request, fitting))

    def _write(self, asked: GenerationRequest) -> list[GeneratedClaim]:
        raise NotImplementedError

    def _write_and_score(self, asked: GenerationRequest) -> list[ScoredClaim]:
        raise NotImplementedError

    def _score(self, pairs: Pairs, deadline: float | None) -> list[PairScore]:
        raise NotImplementedError

    def _fluency(self, claims: Sequence[str], deadline: float | None) -> list[float]:
        raise NotImplementedError

    def _fit(self, pairs: Pairs, deadline: float | None) -> list[float]:
        raise NotImplementedError

    def _complete(self, asked: CompletionRequest) -> list[Suggestion]:
        raise NotImplementedError


def _checked_pair(pair: Iterable[object]) -> tuple[str, str]:
    match () if isinstance(pair, str) else tuple(pair):
        case (str(first), str(second)):
            return first, second
    raise InputError(f"a pair is two spans, as in score([(first, second)]), not {pair!r:.60}")


def served_models(
    generator: Mapping[str, Any], scorer: Mapping[str, Any], splitter_version: int, limits: Limits
) -> ServedModels:
    """Describe a server from the identities of its two bundles."""
    return ServedModels(
        generator=generator["fingerprint"],
        scorer=scorer["fingerprint"],
        splitter_version=splitter_version,
        generator_precision=generator["precision"],
        scorer_precision=scorer["precision"],
        scorer_checkpoint=scorer["checkpoint"],
        target=generator["target"],
        limits=limits,
        reads_descriptions=generator.get("text_format") == DESCRIBED_FORMAT,
        draw_version=generator["draw_version"],
        generator_engine=generator["engine"],
        scorer_engine=scorer["engine"],
    )
