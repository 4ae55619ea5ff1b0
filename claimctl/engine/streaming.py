"""One claim as events: its text as it grows, each span as it ends, and then the whole claim."""

from collections.abc import Generator, Iterator
from queue import Empty, SimpleQueue
from threading import Event

from claimctl.engine.models import POLL_SECONDS, Generate, Score, claims_written
from claimctl.engine.values import Sampling, ScoredSpan, StreamEvent, TextDelta


def stream_claim(
    generate: Generate,
    score: Score | None,
    sampling: Sampling,
    *,
    index: int = 0,
    deadline: float | None = None,
    cancel: Event | None = None,
) -> Generator[StreamEvent, None, None]:
    """Closing the generator, or setting `cancel`, frees the claim's row. Spans need a `score`."""
    deltas: SimpleQueue[TextDelta | None] = SimpleQueue()
    cancel = cancel or Event()
    text, reported = "" if sampling.set_size else sampling.prompt, 0
    comes_whole = sampling.set_size or sampling.checked or sampling.is_grounded

    def listen(delta: TextDelta) -> bool:
        deltas.put(delta)
        return not cancel.is_set()

    def ended(text: str) -> Iterator[ScoredSpan]:
        nonlocal reported
        if score is None:
            return
        claims = claims_written(text, sampling)
        pairs = [pair for spans in claims for pair in zip(["", *spans], spans, strict=False)]
        for before, span in pairs[reported:]:
            reported += 1
            yield ScoredSpan(span, score([(before, span)])[0] if before else None)

    future = generate(sampling, 1, first_index=index, deadline=deadline, listen=listen)
    future.add_done_callback(lambda _: deltas.put(None))
    try:
        while not cancel.is_set():
            try:
                delta = deltas.get(timeout=POLL_SECONDS)
            except Empty:
                continue
            if cancel.is_set():
                return
            if delta is None:
                (claim,) = future.result()
                yield from ended(claim.text)
                yield claim
                return
            text += delta.text
            if "\n" in delta.text and not comes_whole:
                yield from ended(text.rpartition("\n")[0])
            if delta.text:
                yield delta
                if comes_whole:
                    yield from ended(text)
    finally:
        future.cancel()
