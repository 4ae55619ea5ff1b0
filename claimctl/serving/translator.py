"""`translator` gives one translation for each line."""

from concurrent.futures import Future
from typing import Any

import numpy as np

from claimctl.engine.resources import configured
from claimctl.serving.core.call import Call
from claimctl.serving.core.model import Instance, TritonModel, Work, finished
from claimctl.translation.bundle import TranslatorBundle
from claimctl.translation.engine import TranslationEngine
from claimctl.translation.values import LineLimits, Translation
from claimctl.triton.protocol import wire


class TranslatorModel(TritonModel):
    def start(self, instance: Instance) -> None:
        self._bundle = bundle = TranslatorBundle.read(instance.bundle)
        device = instance.device(bundle.target)
        limits = configured(LineLimits)
        self.engine = self._lines = TranslationEngine(bundle, device, limits, self.metrics)

    def handle(self, call: Call) -> Work[list[Translation]]:
        future = self._lines.submit(call.values("lines"), deadline=call.deadline())
        return Work(future, self._outputs)

    def probe(self) -> Future[Any]:
        return finished(self._lines.probe())

    def describe(self) -> dict[str, Any]:
        return {**self._bundle.identity(), "limits": self._lines.limits}

    def _outputs(self, translations: list[Translation]) -> wire.Tensors:
        fingerprint = self._bundle.fingerprint
        return {
            "text": wire.strings([translation.text for translation in translations]),
            "parts": np.array([translation.parts for translation in translations], np.int64),
            "truncated": np.array([translation.truncated for translation in translations], bool),
            **wire.scalars(fingerprint=fingerprint),
            **wire.json_tensor({"translations": translations, "translator": fingerprint}),
        }
