"""The generator and scorer as streaming and completion see them: in this process or another."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Protocol

from claimctl.claims.spans import Breaks, split_spans
from claimctl.engine.encoding import last_claim
from claimctl.engine.values import GeneratedClaim, PairScore, Sampling, TextDelta

POLL_SECONDS = 0.02


class Generate(Protocol):
    def __call__(
        self,
        sampling: Sampling,
        claims: int = 1,
        *,
        first_index: int = 0,
        deadline: float | None = None,
        listen: Callable[[TextDelta], bool] | None = None,
    ) -> Future[list[GeneratedClaim]]: ...


Score = Callable[[Sequence[tuple[str, str]]], list[PairScore]]


def spans_written(text: str) -> list[str]:
    """The spans of the claim that the generator was writing. Its newlines are its span ends."""
    return split_spans(last_claim(text), Breaks.KEEP)
