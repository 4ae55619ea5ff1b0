"""`/v1/models` and `/v1/completions`, as OpenAI's API has them.

A whole answer is one call to the sampler for each prompt. A streamed one is one call to the
streaming model for each choice, and gives the same text for the same seed.
"""

import asyncio
import time
from http import HTTPStatus
from typing import Any

from aiohttp import web

from claimctl.engine.encoding import CLAIM_END, last_claim
from claimctl.engine.values import GeneratedClaim, Sampling
from claimctl.errors import InputError, check_limit
from claimctl.serving.gateway.api.answers import (
    Choice,
    ChoiceSpan,
    Completion,
    ModelCard,
    ModelList,
    Usage,
)
from claimctl.serving.gateway.api.bodies import MODEL, CompletionBody, listed
from claimctl.serving.gateway.api.calls import ModelCalls
from claimctl.serving.gateway.api.errors import error_answer
from claimctl.serving.gateway.failures import RefusalError, no_answer
from claimctl.serving.gateway.http.exchange import Exchange
from claimctl.serving.gateway.http.fields import shown
from claimctl.triton.protocol import names, wire

_CARD = ModelCard(id=MODEL, object="model", created=int(time.time()), owned_by="claimctl")
# The last header keeps nginx from buffering the stream.
_EVENTS = {
    "Content-Type": "text/event-stream",
    "Cache-Control": "no-cache",
    "X-Accel-Buffering": "no",
}


async def list_models(exchange: Exchange, _: None) -> ModelList:
    """List the generator, unless the repository holds only a translator."""
    return ModelList(object="list", data=[_CARD] * (names.SAMPLER in exchange.gateway.configs))


async def get_model(exchange: Exchange, _: None) -> ModelCard:
    """Describe the generator."""
    _require_model(exchange, exchange.request.match_info["model"])
    return _CARD


async def create_completion(
    exchange: Exchange, body: CompletionBody
) -> Completion | web.StreamResponse:
    """Write claims, as OpenAI's completions API writes text."""
    _require_model(exchange, body.model)
    limits, prompts = exchange.gateway.limits, listed(body.prompt)
    if not prompts:
        raise InputError("prompt must not be an empty list")
    most = (
        min(limits.claims_per_request, limits.streams) if body.stream else limits.claims_per_request
    )
    claims = body.n * len(prompts) * max(body.set_size, 1)
    check_limit("n times the number of prompts and of claims in a set", claims, most)
    writer = _ChoiceWriter(exchange, body, list(map(body.sampling, prompts)))
    return await (writer.stream() if body.stream else writer.answer())


def _require_model(exchange: Exchange, name: str) -> None:
    if name != MODEL or names.SAMPLER not in exchange.gateway.configs:
        message = f"this server has no model {shown(name)}; GET /v1/models lists what it has"
        raise RefusalError("invalid", message, field="model", status=HTTPStatus.NOT_FOUND)


class _ChoiceWriter:
    def __init__(self, exchange: Exchange, body: CompletionBody, samplings: list[Sampling]) -> None:
        self._exchange, self._body, self._samplings = exchange, body, samplings
        self._calls = ModelCalls(exchange, body.deadline_ms)
        self._stop = {"stop": wire.strings(stop)} if (stop := listed(body.stop or [])) else {}
        self._created = int(time.time())
        self._tokens: dict[int, int] = {}
        """The tokens that each choice has so far."""
        self._events = web.StreamResponse(headers=_EVENTS)
        self._sending = asyncio.Lock()

    async def answer(self) -> Completion:
        groups = await self._calls.gather(map(self._write, self._samplings))
        choices = await self._calls.gather(
            self._last_piece(place * self._body.n + claim.index, self._samplings[place], claim)
            for place, claims in enumerate(groups)
            for claim in claims
        )
        return self._completion(choices, self._usage())

    async def stream(self) -> web.StreamResponse:
        """A failure gets its own status if it comes first, and is otherwise the last event."""
        try:
            choices = range(len(self._samplings) * self._body.n)
            await self._calls.gather(map(self._stream_choice, choices))
        except Exception as error:
            if not self._events.prepared:
                raise
            await self._send(error_answer(self._exchange.record.fail(error)).encoded())
        else:
            if self._body.stream_options.include_usage:
                await self._send(self._completion([], self._usage()).encoded())
        await self._send(b"[DONE]")
        return self._events

    async def _write(self, sampling: Sampling) -> list[GeneratedClaim]:
        """Write all the choices of one prompt in one call, which reads it once."""
        inputs = wire.sampling_tensors(sampling) | wire.scalars(claims=self._body.n) | self._stop
        answer = await self._calls.infer(names.SAMPLER, inputs)
        return list(map(wire.claim_from, answer["claims"]))

    async def _stream_choice(self, index: int) -> None:
        place, number = divmod(index, self._body.n)
        sampling = self._samplings[place]
        inputs = wire.sampling_tensors(sampling) | wire.scalars(index=number, scored=False)
        unsent, sent = sampling.prompt * (self._body.echo and not sampling.set_size), 0
        claim = None
        async for event in self._calls.stream(names.STREAM, inputs | self._stop):
            if event["event"] == "claim":
                claim = wire.claim_from(event)
                continue
            text, unsent, self._tokens[index] = unsent + event["text"], "", event["tokens"]
            sent += len(text)
            await self._send_choice(
                Choice(index=index, text=text, finish_reason=None, logprobs=None)
            )
        if claim is None:
            raise no_answer()
        await self._send_choice(await self._last_piece(index, sampling, claim, sent))

    async def _last_piece(
        self, index: int, sampling: Sampling, claim: GeneratedClaim, sent: int = 0
    ) -> Choice:
        """Finish a choice, of whose text the caller already has `sent` characters."""
        self._tokens[index] = claim.tokens
        is_whole = self._body.echo or sampling.set_size
        text = claim.text if is_whole else claim.text[len(sampling.prompt) :]
        extras = await self._spans(sampling, claim) if self._body.spans else {}
        if sampling.checked or sampling.set_size or claim.faults:
            extras["faults"] = claim.faults
        if sampling.ideas:
            extras["ideas"] = claim.ideas
        fields = {"text": text[sent:], "finish_reason": claim.finish_reason.value, "logprobs": None}
        return Choice.model_validate({"index": index, **fields, **extras})

    async def _spans(self, sampling: Sampling, claim: GeneratedClaim) -> dict[str, Any]:
        texts = claim.text.split(CLAIM_END) if sampling.set_size else [claim.text]
        inputs = {"text": wire.strings(list(map(last_claim, texts))), **wire.scalars(breaks="keep")}
        scored = await self._calls.infer(names.TEXT_ENSEMBLE, inputs)
        spans = [
            ChoiceSpan(text=span, relevancy=pair and pair["probability"])
            for each in scored["claims"]
            for span, pair in zip(each["spans"], [None, *each["pairs"]], strict=False)
        ]
        return {"spans": spans, "relevancy_ratio": scored["relevancy_ratio"]}

    def _usage(self) -> Usage:
        self._exchange.gateway.recorder.collect_usage()
        counts = self._exchange.record.usage
        # Each choice of a stream is a call that counts its prompt, and some may not have begun.
        repeats = min(self._body.n, counts["prompts"] or 1) if self._body.stream else 1
        prompt = counts["prompt_tokens"] // repeats
        written = sum(self._tokens.values())
        return Usage(prompt_tokens=prompt, completion_tokens=written, total_tokens=prompt + written)

    def _completion(self, choices: list[Choice], usage: Usage | None) -> Completion:
        return Completion(
            id=f"cmpl-{self._exchange.record.id}",
            object="text_completion",
            created=self._created,
            model=MODEL,
            system_fingerprint=self._exchange.gateway.manifest["generator"]["fingerprint"],
            choices=choices,
            usage=usage,
        )

    async def _send_choice(self, choice: Choice) -> None:
        options = self._body.stream_options
        usage = self._usage() if options.include_usage and options.continuous_usage_stats else None
        await self._send(self._completion([choice], usage).encoded())

    async def _send(self, data: bytes) -> None:
        async with self._sending:
            await self._exchange.stream(self._events, b"data: " + data + b"\n\n")
