"""Runs slow text processing in other processes, so that it never holds up a save.

A thread would not do: a regular expression keeps Python's global lock for as long as it runs.
"""

import asyncio
import multiprocessing
import signal
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from threading import Event
from typing import Any

from claimctl.errors import ClaimctlError

_GRACE_SECONDS = 3
"""An abandoned call may run this long before it is killed, since a new process starts slowly."""


class WorkerProcess:
    """Runs one call at a time in a child process, which starts at the first call."""

    def __init__(self) -> None:
        self._queue = ThreadPoolExecutor(1)
        self._child: tuple[BaseProcess, Connection] | None = None
        self._closed = Event()

    def warm_up(self, function: Callable[[], object]) -> None:
        """Start the process and run a call in it, so that its imports keep nobody waiting."""
        self._queue.submit(self._run, (function, ()), Event())

    async def run(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Return the function's result. Cancelling this drops the call, or stops it."""
        abandoned = Event()
        try:
            return await asyncio.wrap_future(
                self._queue.submit(self._run, (function, arguments), abandoned)
            )
        finally:
            abandoned.set()

    def close(self) -> None:
        """Drop the waiting calls and end the process, so that neither delays the program's exit."""
        self._closed.set()
        # This also ends a thread that the pool lost track of because a signal came as it started.
        self._queue.shutdown(wait=False, cancel_futures=True)
        if self._child:
            self._child[0].kill()

    def _run(self, call: object, abandoned: Event) -> Any:
        if not (self._child and self._child[0].is_alive()):
            self._child = _start()
        process, connection = self._child
        try:
            if self._closed.is_set():  # It was closed while its process was starting.
                raise EOFError
            connection.send(call)
            while not connection.poll(_GRACE_SECONDS):
                if abandoned.is_set():
                    raise EOFError
            result, error = connection.recv()
        except (EOFError, OSError) as ended:
            process.kill()
            process.join()
            raise ClaimctlError("the process that reads the text has stopped") from ended
        if error:
            raise error
        return result


def _start() -> tuple[BaseProcess, Connection]:
    # Forking would copy the locks that the models' threads hold.
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(theirs,), daemon=True)
    process.start()
    theirs.close()
    return process, ours


def _serve(connection: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C stops the parent, which stops us.
    with suppress(EOFError, OSError):
        while True:
            function, arguments = connection.recv()
            try:
                connection.send((function(*arguments), None))
            except Exception as error:
                known = isinstance(error, ClaimctlError)
                connection.send((None, error if known else ClaimctlError(repr(error))))
