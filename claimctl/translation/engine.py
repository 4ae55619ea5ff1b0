"""The translation queue: lines in, futures of translations out, batched across requests.

Each core searches one batch at a time, so the threads never wait for each other.
"""

import threading
from collections import deque
from collections.abc import Sequence
from concurrent.futures import CancelledError, Future
from dataclasses import dataclass, replace

from claimctl.engine.device import Device
from claimctl.engine.encoding import utf8_length
from claimctl.engine.job import Job, Observer
from claimctl.errors import OverloadError, UnavailableError, check_limit
from claimctl.translation.bundle import TranslatorBundle
from claimctl.translation.values import LineLimits, Translation

_BATCH_CHARACTERS = 8_192  # Bounds how long a short request waits behind long lines.


@dataclass(frozen=True, slots=True)
class _Task:
    job: Job[Translation]
    position: int
    line: str


class TranslationEngine:
    def __init__(
        self,
        bundle: TranslatorBundle,
        device: Device,
        limits: LineLimits,
        observer: Observer | None = None,
    ) -> None:
        self.limits = limits
        self._observer = observer or Observer()
        self._translator = bundle.open(replace(device, threads=1))
        self._queues: deque[deque[_Task]] = deque()  # One for each request, served in turn.
        self._queued = self._running = 0
        self._closed = False
        self._changed = threading.Condition()
        # Two for a GPU, so that one batch's beams are ranked while the other's step runs.
        count = device.threads if device.kind == "cpu" else 2
        self._threads = [
            threading.Thread(target=self._work, name="translator", daemon=True)
            for _ in range(count)
        ]
        for thread in self._threads:
            thread.start()

    @property
    def alive(self) -> bool:
        return all(thread.is_alive() for thread in self._threads)

    def load(self) -> tuple[int, int]:
        """Lines that wait, and lines being translated."""
        return self._queued, self._running

    def submit(
        self, lines: Sequence[str], *, deadline: float | None = None
    ) -> Future[list[Translation]]:
        check_limit("the number of lines", len(lines), self.limits.lines_per_request)
        for number, line in enumerate(lines, 1):
            size = utf8_length(f"line {number}", line)
            check_limit(f"the length of line {number} in bytes", size, self.limits.line_bytes)
        job: Job[Translation] = Job(len(lines), deadline, self.limits, self._observer)
        tasks = [_Task(job, position, line) for position, line in enumerate(lines)]
        tasks.sort(key=lambda task: -len(task.line))
        with self._changed:
            if self._closed:
                raise UnavailableError("the translator has been closed")
            # An empty queue takes any request, which could otherwise never be served.
            if tasks and self._queued and self._queued + len(tasks) > self.limits.queued_lines:
                raise OverloadError(
                    f"{self._queued + len(tasks):,} lines would be queued, over the limit of "
                    f"{self.limits.queued_lines:,}"
                )
            if tasks:
                self._queues.append(deque(tasks))
                self._queued += len(tasks)
                self._changed.notify_all()
        return job.future

    def probe(self) -> Translation:
        """Translate one word on the caller's thread, unobserved."""
        if not self.alive:
            raise UnavailableError("a thread of the translator has died")
        return self._translator.translate(["a"])[0]

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        for thread in self._threads:
            thread.join()
        for queue in self._queues:
            queue[0].job.fail(UnavailableError("the translator has been closed"))

    def _work(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._closed or self._queues)
                if self._closed:
                    return
                batch = self._take_batch()
                self._running += len(batch)
            try:
                self._translate(batch)
            except Exception as error:
                for task in batch:
                    task.job.fail(error)
            with self._changed:
                self._running -= len(batch)

    def _take_batch(self) -> list[_Task]:
        batch: list[_Task] = []
        room = _BATCH_CHARACTERS
        while self._queues and len(batch) < self.limits.batch_rows and room > 0:
            queue = self._queues.popleft()
            if queue[0].job.is_over():
                self._queued -= len(queue)
                continue
            queue[0].job.start()
            while queue and len(batch) < self.limits.batch_rows and room > 0:
                batch.append(queue.popleft())
                room -= len(batch[-1].line)
                self._queued -= 1
            if queue:
                self._queues.append(queue)
        return batch

    def _translate(self, batch: list[_Task]) -> None:
        jobs = {task.job for task in batch}

        def check() -> None:
            if self._closed:
                raise UnavailableError("the translator has been closed")
            # Every job is asked, since asking is what fails one whose deadline has passed.
            if sum(job.is_over() for job in jobs) == len(jobs):
                raise CancelledError

        if batch:
            self._observer.batch(len(batch))
        lines = [task.line for task in batch]
        translations = self._translator.translate(lines, self.limits.batch_rows, check)
        for task, translation in zip(batch, translations, strict=True):
            task.job.record(task.position, translation)
