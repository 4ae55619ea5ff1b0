"""Autocomplete: sample ways to finish a draft's span from one prefill, score them, rank them."""

import time
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, wait
from threading import Event

from claimctl.autocomplete import ranking
from claimctl.claims.draft import Draft, read_draft
from claimctl.engine.encoding import SPAN_END, utf8_length
from claimctl.engine.models import POLL_SECONDS, Generate, Score
from claimctl.engine.queueing.job import allowed_seconds, deadline_passed
from claimctl.engine.values import FinishReason, GeneratedClaim, Limits, Sampling, Suggestion
from claimctl.errors import InputError, check_limit

MOST_SUGGESTIONS = 16
DRAFT_BYTES = 262_144
GREEDY = 1e-6
"""A temperature at which all candidates would be the same, so that one is drawn."""
_LEAST_SPARES = 2
"""Candidates beyond those asked for, since some are near twins or faulty."""
_STRAGGLERS = 2
"""Further ones, so that the longest need not be waited for."""
_SPAN_TOKENS = 64
_PROMPT_BYTES = (2_800, 900)
"""About 600 tokens of English; then, for denser text, what fits GPT-2 at a token a byte."""
_DESCRIBED_PROMPT_BYTES = (1_900, 400)
"""The same, beside the longest description."""


def complete(
    generate: Generate,
    score: Score,
    limits: Limits,
    draft: str,
    suggestions: int = 5,
    *,
    title: str = "",
    abstract: str = "",
    temperature: float = 1.0,
    seed: int = 0,
    deadline: float | None = None,
    cancel: Event | None = None,
) -> list[Suggestion]:
    if not 1 <= suggestions <= MOST_SUGGESTIONS:
        raise InputError(f"suggestions must be from 1 to {MOST_SUGGESTIONS}, not {suggestions}")
    check_limit("the draft's length in bytes", utf8_length("the draft", draft), DRAFT_BYTES)
    seconds, started = allowed_seconds(deadline, limits), time.monotonic()

    def check() -> None:
        if cancel and cancel.is_set():
            raise CancelledError
        if time.monotonic() - started > seconds:
            raise deadline_passed(seconds)

    def sample(prompt: str) -> dict[str, GeneratedClaim]:
        sampling = Sampling(
            prompt=prompt,
            title=title,
            abstract=abstract,
            temperature=temperature,
            seed=seed,
            min_tokens=1,
            max_tokens=min(_SPAN_TOKENS, limits.max_tokens),
            stop_at_span=True,
            mid_word=True,
        )
        enough = suggestions + max(_LEAST_SPARES, suggestions // 2)
        count = min(enough + _STRAGGLERS, limits.claims_per_request) if temperature > GREEDY else 1
        check()
        future = generate(
            sampling, count, first_index=0, deadline=seconds, listen=lambda _: True, enough=enough
        )
        return {claim.text[len(prompt) :]: claim for claim in _awaited(future, check)}

    read = read_draft(draft)
    prompt = ranking.as_prompt(read)
    sizes = _DESCRIBED_PROMPT_BYTES if (title + abstract).strip() else _PROMPT_BYTES
    usual, dense = (_ending(prompt, min(size, limits.prompt_bytes)) for size in sizes)
    try:
        try:
            drawn = sample(usual)
        except InputError:
            drawn = sample(dense)
        return ranking.rank(read, _scored(score, read, drawn), suggestions, check)
    except CancelledError:
        return []


def _awaited(
    future: Future[list[GeneratedClaim]], check: Callable[[], None]
) -> list[GeneratedClaim]:
    try:
        while not wait([future], POLL_SECONDS).done:
            check()
        return future.result()
    finally:
        future.cancel()


def _scored(
    score: Score, draft: Draft, drawn: dict[str, GeneratedClaim]
) -> list[ranking.Candidate]:
    """Those that finished their span or, if none did, all."""
    distinct = {text: claim for text, claim in drawn.items() if text.strip()}
    whole = {t: c for t, c in distinct.items() if c.finish_reason != FinishReason.LENGTH}
    chosen = whole or distinct
    context = ranking.context_spans(draft)
    spans = [ranking.completed_span(draft, text) for text in chosen]
    pairs = list(dict.fromkeys((earlier, span) for span in spans for earlier in context))
    scores = dict(zip(pairs, score(pairs), strict=True))
    return [
        ranking.Candidate(
            text,
            claim.tokens,
            claim.log_probability,
            tuple(scores[earlier, span].probability for earlier in context),
        )
        for (text, claim), span in zip(chosen.items(), spans, strict=True)
    ]


def _ending(prompt: str, limit: int) -> str:
    """The last `limit` bytes, from the start of a span if one starts in them."""
    data = prompt.encode()
    if len(data) <= limit:
        return prompt
    tail = data[-limit:].decode(errors="ignore")
    return tail.partition(SPAN_END)[2].lstrip(SPAN_END) or tail
