"""Translating lines wherever the translator is: a trained folder, a repository or servers."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from more_itertools import chunked

from claimctl.errors import InputError
from claimctl.translation.values import LineLimits, Translation
from claimctl.triton.protocol import names, wire
from claimctl.triton.repository import REPOSITORY, bundle_folder, verify

Translate = Callable[[Sequence[str]], Iterator[Translation]]
"""Such a function yields one translation for each line, in order."""

_CHUNK_LINES = 512
_LIMITS = ("line_bytes", "lines_per_request")


@contextmanager
def open_translator(
    model: Path | None = None, urls: str | Sequence[str] = ()
) -> Iterator[Translate]:
    """Open a translator. A trained folder runs in PyTorch, and a repository in ONNX Runtime."""
    if (model is None) == (not urls):
        raise InputError("give either --model DIR or --url HOST:PORT")
    with ExitStack() as stack:
        if model is None:
            listed = [urls] if isinstance(urls, str) else urls
            servers = cache(lambda: stack.enter_context(closing(_Servers(listed))))
            yield lambda lines: servers().translate(lines)
        elif REPOSITORY.holds(model):
            yield _exported(model, stack)
        else:
            from claimctl_training.translation.models.loading import load_translator

            translate = load_translator(model).translate
            yield lambda lines: (
                t for chunk in chunked(lines, _CHUNK_LINES) for t in translate(chunk)
            )


def _exported(repository: Path, stack: ExitStack) -> Translate:
    from claimctl.engine.device import Device
    from claimctl.translation.bundle import TranslatorBundle
    from claimctl.translation.engine import TranslationEngine

    if names.TRANSLATOR not in verify(repository)["models"]:
        raise InputError(f"{repository} holds no translator; export it with --translator DIR")
    bundle = TranslatorBundle.read(bundle_folder(repository, names.TRANSLATOR))
    # A server's limits protect it from its callers; here the caller is the owner.
    limits = LineLimits(line_bytes=2**31, deadline_seconds=2**31)
    engine = stack.enter_context(closing(TranslationEngine(bundle, Device(bundle.target), limits)))
    return lambda lines: (
        t for chunk in chunked(lines, _CHUNK_LINES) for t in engine.submit(chunk).result()
    )


class _Servers:
    """Replicas of a translator, which take turns at chunks of lines."""

    def __init__(self, urls: Sequence[str]) -> None:
        from claimctl_client.backends.channel import Channel
        from claimctl_client.backends.failover import Failover

        self._servers = Failover(
            list(map(Channel, urls)),
            lambda channel: channel.infer(names.TRANSLATOR, wire.scalars(probe=True)),
            lambda report: {"translator": report["fingerprint"]},
        )
        reports = list(self._servers.descriptions.values())
        least = {name: min(report["limits"][name] for report in reports) for name in _LIMITS}
        self._limits = LineLimits(**least)
        self._pool = ThreadPoolExecutor(2 * len(urls))

    def translate(self, lines: Sequence[str]) -> Iterator[Translation]:
        self._limits.check_lines(lines)
        chunks = chunked(lines, min(_CHUNK_LINES, self._limits.lines_per_request))
        for answer in self._pool.map(self._ask, chunks):
            for fields in answer["translations"]:
                yield Translation(fields["text"], fields["parts"], fields["truncated"])

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)
        self._servers.close()

    def _ask(self, lines: Sequence[str]) -> Any:
        return self._servers.infer(names.TRANSLATOR, {"lines": wire.strings(lines)})
