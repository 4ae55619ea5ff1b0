"""Several servers as one channel, which retries, and gives no work to one that is down.

An answer depends only on its request, so a request may be sent again, and anywhere.
"""

import math
import random
import threading
import time
from collections import Counter
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from itertools import islice
from typing import Any, Generic, TypeVar

from claimctl.errors import (
    ClaimctlError,
    DeadlineError,
    InputError,
    OverloadError,
    UnavailableError,
)
from claimctl.triton.protocol import names, wire
from claimctl_client.backends.channel import Channel

Result = TypeVar("Result")
Description = TypeVar("Description")

_FIRST_PAUSE_SECONDS = 0.05
_LONGEST_PAUSE_SECONDS = 2.0
_RECHECK_SECONDS = 0.5
_OVERLOAD_SECONDS = 600.0
_OUTAGE_SECONDS = 30.0
"""An outage may last long enough for `serve` to restart a model that died."""
_KEYBOARD_SECONDS = 1.0
"""Someone who waits for a completion would rather hear of a fault than sit through it."""


class Failover(Generic[Description]):
    def __init__(
        self,
        channels: Sequence[Channel],
        describe: Callable[[Channel], Description],
        identity: Callable[[Description], dict[str, Any]],
    ) -> None:
        """A server that is down at the start is tried again later, unless all of them are."""
        self.url = ", ".join(channel.url for channel in channels)
        self.descriptions: dict[str, Description] = {}
        self._channels, self._describe, self._identity = channels, describe, identity
        self._calls: Counter[Channel] = Counter()
        self._down: dict[Channel, ClaimctlError] = {}
        self._lock = threading.Lock()
        self._closed = threading.Event()
        failures = {}
        for channel in channels:
            try:
                self._check(channel)
            except (UnavailableError, DeadlineError) as error:
                failures[channel] = error
        if not self.descriptions:
            raise failures[channels[0]]
        self.unreachable = [channel.url for channel in failures]
        for channel, failure in failures.items():
            self._set_aside(channel, failure)

    def infer(
        self,
        model: str,
        inputs: wire.Tensors,
        deadline: float | None = None,
        cancel: threading.Event | None = None,
    ) -> Any:
        patience = _KEYBOARD_SECONDS if model == names.COMPLETER else deadline
        return self._retry(lambda to: to.infer(model, inputs, deadline, cancel), patience)

    def stream(
        self, model: str, inputs: wire.Tensors, deadline: float | None = None
    ) -> Generator[Any, None, None]:
        """Retry only until the first answer, since what was shown cannot be taken back."""

        def begin(channel: Channel) -> tuple[list[Any], Generator[Any, None, None]]:
            documents = channel.stream(model, inputs, deadline)
            return list(islice(documents, 1)), documents

        first, rest = self._retry(begin, deadline)
        with closing(rest):
            yield from first
            yield from rest

    def close(self) -> None:
        self._closed.set()
        for channel in self._channels:
            channel.close()

    def _retry(self, request: Callable[[Channel], Result], patience: float | None) -> Result:
        pause = _FIRST_PAUSE_SECONDS
        first_failure: dict[bool, float] = {}
        while True:
            try:
                return self._attempt(request)
            except (OverloadError, UnavailableError) as error:
                now, is_down = time.monotonic(), isinstance(error, UnavailableError)
                allowed = _OUTAGE_SECONDS if is_down else _OVERLOAD_SECONDS
                waited = now - first_failure.setdefault(is_down, now)
                is_late = waited > min(allowed, patience or math.inf)
                if is_late or self._closed.wait(random.uniform(pause / 2, pause)):
                    raise
                pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)

    def _attempt(self, request: Callable[[Channel], Result]) -> Result:
        """Send the request to the least busy server that is up."""
        with self._lock:
            up = [channel for channel in self._channels if channel not in self._down]
            for fault in self._down.values():
                if isinstance(fault, InputError):
                    raise InputError(str(fault))
                if not up:
                    raise UnavailableError(str(fault))
            channel = min(up, key=lambda each: (self._calls[each], random.random()))
            self._calls[channel] += 1
        try:
            return request(channel)
        except UnavailableError as error:
            self._set_aside(channel, error)
            raise
        finally:
            with self._lock:
                self._calls[channel] -= 1

    def _set_aside(self, channel: Channel, fault: ClaimctlError) -> None:
        with self._lock:
            if channel not in self._down:
                self._down[channel] = fault
                threading.Thread(target=self._await_return, args=[channel], daemon=True).start()

    def _await_return(self, channel: Channel) -> None:
        while not self._closed.wait(_RECHECK_SECONDS):
            try:
                self._check(channel)
            except ClaimctlError as error:
                self._down[channel] = error
            else:
                with self._lock:
                    del self._down[channel]
                return

    def _check(self, channel: Channel) -> None:
        description = self._describe(channel)
        url, first = next(iter(self.descriptions.items()), (channel.url, description))
        for name, ours in self._identity(first).items():
            if (theirs := self._identity(description)[name]) != ours:
                raise InputError(
                    f"{channel.url} serves a different {name} ({theirs}) from {url} ({ours}); "
                    "give every replica the same repository"
                )
        self.descriptions[channel.url] = description
