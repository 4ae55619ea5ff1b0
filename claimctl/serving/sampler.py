"""`gpt2_sampler` writes claims from sampling settings."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np

from claimctl.claims.spans import Breaks
from claimctl.engine.bundle import GeneratorBundle
from claimctl.engine.encoding import last_claim
from claimctl.engine.generation.generator import Generator
from claimctl.engine.resources import configured_limits
from claimctl.engine.values import GeneratedClaim, PairScore
from claimctl.errors import InputError
from claimctl.serving.core import peers, relay
from claimctl.serving.core.call import Call
from claimctl.serving.core.model import Instance, TritonModel, Work
from claimctl.triton.protocol import names, wire


class SamplerModel(TritonModel):
    def start(self, instance: Instance) -> None:
        self._bundle = bundle = GeneratorBundle.read(instance.bundle)
        device, self.limits = instance.device(bundle.target), configured_limits(bundle.target)
        self._callers = ThreadPoolExecutor(self.limits.batch_rows, "checking")
        self._generator = Generator(bundle, device, self.limits, self.metrics, score=self._score)
        self.engine = self._generator

    def handle(self, call: Call) -> Work[list[GeneratedClaim]]:
        # A plain Triton makes a parameter of an unknown field of /generate, such as this one.
        if "text" in call.parameters:
            raise InputError(
                f"this model writes claims, and takes no text; to score a text, send it to "
                f"{names.TEXT_ENSEMBLE}, or to continue one, send it as prompt"
            )
        sampling, settings = call.sampling(), call.settings("claims", "first_index")
        settings |= {"deadline": call.deadline(), "stop": call.optional_values("stop")}
        if relay.PARAMETER in call.parameters:
            work = self._relayed(call, partial(self._generator.submit, sampling, **settings))
        else:
            work = Work(self._generator.submit(sampling, **settings), partial(self._outputs, call))
        call.count(prompts=1, prompt_tokens=self._generator.prompt_tokens(sampling))
        return work

    def probe(self) -> Future[Any]:
        return self._generator.probe()

    def describe(self) -> dict[str, Any]:
        return {**self._generator.identity, "limits": self.limits}

    def stop(self) -> None:
        super().stop()
        self._callers.shutdown(wait=False, cancel_futures=True)

    def _relayed(
        self, call: Call, submit: Callable[..., Future[list[GeneratedClaim]]]
    ) -> Work[list[GeneratedClaim]]:
        """Start a front model's request, whose text goes to that model as it is written."""
        sender = relay.Sender(call.parameters[relay.PARAMETER])
        try:
            future = submit(listen=sender.send, enough=call.parameters.get(relay.ENOUGH, 0))
        except Exception:
            sender.close()
            raise
        future.add_done_callback(lambda _: sender.close())
        return Work(future, partial(self._outputs, call), sender.is_connected)

    def _score(self, pairs: list[tuple[str, str]], deadline: float) -> Future[list[PairScore]]:
        return self._callers.submit(peers.score, "", deadline, pairs)

    def _outputs(self, call: Call, claims: list[GeneratedClaim]) -> wire.Tensors:
        call.count(completion_tokens=sum(claim.tokens for claim in claims))
        fingerprint = self._bundle.fingerprint
        return {
            "text": wire.strings([claim.text for claim in claims]),
            "last_claim": wire.strings([last_claim(claim.text) for claim in claims]),
            "tokens": np.array([claim.tokens for claim in claims], np.int64),
            "finish_reason": wire.strings([claim.finish_reason for claim in claims]),
            "log_probability": np.array([claim.log_probability for claim in claims], np.float64),
            "gave_up": np.array([claim.gave_up for claim in claims], np.bool_),
            **wire.scalars(fingerprint=fingerprint, breaks=Breaks.KEEP),
            **wire.json_tensor({"claims": claims, "generator": fingerprint}),
        }
