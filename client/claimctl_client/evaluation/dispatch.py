"""Any amount of work as small requests, enough at once to keep every server's batch full.

The backend does the retrying, and chooses the replica.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

# Unlike an executor, this pool never waits for calls in flight, so Ctrl-C returns at once.
from multiprocessing.pool import ThreadPool
from queue import SimpleQueue
from threading import Event
from typing import TypeVar

from more_itertools import chunked

from claimctl.engine.values import PairScore, Sampling, ScoredClaim
from claimctl.errors import check_limit
from claimctl_client.backends.interface import Backend, Pairs
from claimctl_client.metrics import ClientMetrics

_PAIRS_PER_REQUEST = 128
_SCORING_REQUESTS = 2
"""Each server has one request being scored and one waiting."""

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


class Dispatcher:
    """A backend's calls, sized to its limits and counted in the client's metrics."""

    def __init__(self, backend: Backend, metrics: ClientMetrics | None = None) -> None:
        self.served = backend.describe()
        self.servers = backend.servers
        self._backend = backend
        self._metrics = metrics or ClientMetrics("evaluate")

    def check_spans(self, where: str, spans: Sequence[str]) -> None:
        """Refuse now, and by name, what the server would refuse in the middle of the work."""
        longest = max((len(span.encode()) for span in spans), default=0)
        check_limit(f"{where}: a span's length in bytes", longest, self.served.limits.span_bytes)

    def score(self, pairs: Pairs) -> Iterator[PairScore]:
        """Yield the scores in order, as they come."""
        return self._in_requests(self._score, pairs)

    def fit(self, pairs: Pairs) -> Iterator[float]:
        return self._in_requests(self._fit, pairs)

    def fluency(self, claims: Sequence[str]) -> list[float]:
        with self._metrics.request():
            return self._backend.fluency(claims)

    def generate(self, sampling: Sampling, indices: range) -> list[ScoredClaim]:
        with self._metrics.request():
            claims = self._backend.generate_and_score(
                sampling, len(indices), first_index=indices.start
            )
        for scored in claims:
            self._metrics.received(claims=1, tokens=scored.claim.tokens, scores=scored.scores)
        return claims

    def _in_requests(
        self, request: Callable[[Pairs], list[_Result]], pairs: Pairs
    ) -> Iterator[_Result]:
        limits = self.served.limits
        size = min(_PAIRS_PER_REQUEST, limits.pairs_per_request, limits.queued_pairs)
        threads = self.servers * min(_SCORING_REQUESTS, limits.queued_pairs // size)
        with ThreadPool(threads) as pool:
            for results in pool.imap(request, chunked(pairs, size)):
                yield from results

    def _fit(self, pairs: Pairs) -> list[float]:
        with self._metrics.request():
            return self._backend.fit(pairs)

    def _score(self, pairs: Pairs) -> list[PairScore]:
        with self._metrics.request():
            scores = self._backend.score(pairs)
        self._metrics.received(scores=scores)
        return scores


def as_finished(
    work: Callable[[_Item], list[_Result]], items: Iterable[_Item], threads: int
) -> Iterator[list[_Result]]:
    """Work on the items in threads, and yield whatever has finished since the last yield.

    The work runs only a little ahead of its consumer, so a kill loses little. After a failure no
    further work starts, and what had finished is yielded before the error is raised.
    """
    finished: SimpleQueue[list[_Result] | BaseException] = SimpleQueue()
    waiting, failed = iter(items), Event()

    def attempt(item: _Item) -> None:
        try:
            finished.put([] if failed.is_set() else work(item))
        except Exception as error:
            finished.put(error)
            failed.set()

    with ThreadPool(threads) as pool:

        def start(count: int) -> int:
            return len([pool.apply_async(attempt, [item]) for item in islice(waiting, count)])

        running = start(2 * threads)
        while running:
            ready = [finished.get() for _ in range(finished.qsize() or 1)]
            running += start(len(ready)) - len(ready)
            if results := [result for part in ready if isinstance(part, list) for result in part]:
                yield results
            for part in ready:
                if isinstance(part, BaseException):
                    raise part
