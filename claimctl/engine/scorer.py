"""The pair scorer: span pairs in, futures of probabilities out.

On the CPU each core scores one pair at a time. Nothing is padded, the threads never wait for each
other, and a score cannot depend on its neighbours. A GPU takes padded batches across requests.
"""

import threading
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from claimctl.engine.bundle import GRAPH, ScorerBundle
from claimctl.engine.device import Device
from claimctl.engine.encoding import EncodedPair, PairEncoder, utf8_length
from claimctl.engine.job import Job, Observer
from claimctl.engine.values import Limits, PairScore
from claimctl.errors import OverloadError, UnavailableError, check_limit

_CUDA_BATCH = 64


@dataclass(frozen=True, slots=True)
class _Task:
    job: Job[PairScore]
    position: int
    pair: tuple[str, str]


class Classifier:
    """The scorer's graph alone, with no queue."""

    def __init__(self, bundle: ScorerBundle, device: Device) -> None:
        self.batch = _CUDA_BATCH if bundle.target == "cuda" else 1
        self.encoder = PairEncoder(bundle.tokenizer(), bundle.max_length)
        self._session = device.open(bundle.folder / GRAPH, threads=1)
        self._inputs = [tensor.name for tensor in self._session.get_inputs()]
        self._padding = bundle.padding_token

    def logits(self, pairs: Sequence[EncodedPair]) -> NDArray[np.float32]:
        arrays = padded(pairs, self._padding)
        (logits,) = self._session.run(None, {name: arrays[name] for name in self._inputs})
        return np.asarray(logits)


class Scorer:
    def __init__(
        self, bundle: ScorerBundle, device: Device, limits: Limits, observer: Observer | None = None
    ) -> None:
        self.limits = limits
        self._observer = observer or Observer()
        self._classifier = Classifier(bundle, device)
        self._queues: deque[deque[_Task]] = deque()  # One for each request, served in turn.
        self._queued = 0
        self._scoring = 0
        self._closed = False
        self._changed = threading.Condition()
        # Two for a GPU, so that one batch is tokenized while the other runs.
        count = device.threads if device.kind == "cpu" else 2
        self._threads = [
            threading.Thread(target=self._work, name="scorer", daemon=True) for _ in range(count)
        ]
        for thread in self._threads:
            thread.start()

    @property
    def alive(self) -> bool:
        return all(thread.is_alive() for thread in self._threads)

    def load(self) -> tuple[int, int]:
        """Pairs that wait, and pairs being scored."""
        return self._queued, self._scoring

    def submit(
        self,
        pairs: Sequence[tuple[str, str]],
        *,
        deadline: float | None = None,
        already_accepted: bool = False,
    ) -> Future[list[PairScore]]:
        """Work that an earlier step has `already_accepted` may fill the queue twice over."""
        limits = self.limits
        check_limit("the number of pairs", len(pairs), limits.pairs_per_request)
        longest = max((utf8_length("a span", span) for pair in pairs for span in pair), default=0)
        check_limit("a span's length in bytes", longest, limits.span_bytes)
        job: Job[PairScore] = Job(len(pairs), deadline, limits, self._observer)
        return self._enqueue(job, pairs, limits.queued_pairs * (2 if already_accepted else 1))

    def probe(self) -> Future[list[PairScore]]:
        """Score one pair, unobserved."""
        job: Job[PairScore] = Job(1, None, self.limits, Observer())
        return self._enqueue(job, [("a shaft;", "a gear.")], 2 * self.limits.queued_pairs)

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        for thread in self._threads:
            thread.join()
        for queue in self._queues:
            queue[0].job.fail(UnavailableError("the scorer has been closed"))

    def _enqueue(
        self, job: Job[PairScore], pairs: Sequence[tuple[str, str]], room: int
    ) -> Future[list[PairScore]]:
        tasks = [_Task(job, position, pair) for position, pair in enumerate(pairs)]
        tasks.sort(key=lambda task: -sum(map(len, task.pair)))
        with self._changed:
            if self._closed:
                raise UnavailableError("the scorer has been closed")
            # An empty queue takes any request, which could otherwise never be served.
            if tasks and self._queued and self._queued + len(tasks) > room:
                raise OverloadError(
                    f"{self._queued + len(tasks):,} pairs would be queued, over the limit of "
                    f"{self.limits.queued_pairs:,}"
                )
            if tasks:
                self._queues.append(deque(tasks))
                self._queued += len(tasks)
                self._changed.notify_all()
        return job.future

    def _work(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._closed or self._queues)
                if self._closed:
                    return
                batch = self._take_batch()
                self._scoring += len(batch)
            try:
                self._score(batch)
            except Exception as error:
                for task in batch:
                    task.job.fail(error)
            with self._changed:
                self._scoring -= len(batch)

    def _take_batch(self) -> list[_Task]:
        batch: list[_Task] = []
        while self._queues and len(batch) < self._classifier.batch:
            queue = self._queues.popleft()
            if queue[0].job.is_over():
                self._queued -= len(queue)
                continue
            queue[0].job.start()
            count = min(len(queue), self._classifier.batch - len(batch))
            batch += [queue.popleft() for _ in range(count)]
            self._queued -= count
            if queue:
                self._queues.append(queue)
        return batch

    def _score(self, batch: list[_Task]) -> None:
        if not batch:
            return
        encoded = [self._classifier.encoder.encode(*task.pair) for task in batch]
        chances = probabilities(self._classifier.logits(encoded))
        batch[0].job.observer.batch(len(batch))
        for task, pair, probability in zip(batch, encoded, chances.tolist(), strict=True):
            task.job.observer.pair(probability, pair.truncated)
            task.job.record(task.position, PairScore(probability, pair.truncated))


def padded(pairs: Sequence[EncodedPair], padding_token: int) -> dict[str, NDArray[np.int64]]:
    """A batch under the input names of transformers."""
    shape = (len(pairs), max(len(pair.tokens) for pair in pairs))
    tokens = np.full(shape, padding_token, np.int64)
    segments, mask = np.zeros(shape, np.int64), np.zeros(shape, np.int64)
    for row, pair in enumerate(pairs):
        length = len(pair.tokens)
        tokens[row, :length], segments[row, :length] = pair.tokens, pair.segments
        mask[row, :length] = 1
    return {"input_ids": tokens, "token_type_ids": segments, "attention_mask": mask}


def probabilities(logits: NDArray[np.float32]) -> NDArray[np.float64]:
    """Of label 1, relevant, from logits of shape [pairs, 2]."""
    margin = logits[:, 1].astype(np.float64) - logits[:, 0]
    return np.asarray(np.exp(-np.logaddexp(0, -margin)))
