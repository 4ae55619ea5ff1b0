"""The drafting page's HTTP server listens on loopback, and answers only the page itself."""

import asyncio
import json
import socket
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Any, Self

from aiohttp import web

from claimctl.claims.checks.settings import CheckSettings
from claimctl.drafting.opening import open_as_drafts, open_description
from claimctl.drafting.store import DraftStore, drafts_folder
from claimctl.errors import ClaimctlError, DeadlineError
from claimctl_client.backends.interface import Backend
from claimctl_client.page.calls.models import MODEL_SECONDS, DraftSetCall, ModelCall
from claimctl_client.page.calls.names import CALLS
from claimctl_client.page.calls.store import StoreCall
from claimctl_client.page.calls.text import FeaturesCall, ReviewCall, TextCall
from claimctl_client.page.destinations import describe_destinations
from claimctl_client.page.guard import explain, guarded_application, read_body
from claimctl_client.page.workers import WorkerProcess

if TYPE_CHECKING:
    from claimctl_client.endpoint import HostedModel

_BODY_BYTES = 4_000_000
_FILE_BYTES = 20_000_000
_MODEL_CALLS = 8
_WORKER_NAMES: dict[type[TextCall], str] = {ReviewCall: "reviews", FeaturesCall: "documents"}
_OPENERS = {"open": open_as_drafts, "open-description": open_description}


@dataclass(frozen=True)
class PageSettings:
    """These are what the user chose when starting `claimctl ui`."""

    encoding: str | None = None
    check: CheckSettings = field(default_factory=CheckSettings)
    urls: Sequence[str] = ()
    """The addresses of the model servers, if the models do not run privately."""
    hosted: "HostedModel | None" = None
    """This model drafts sets in place of our generator."""


class PageServer:
    """The server takes its port when it is made, and answers from `serve` until `shutdown`."""

    backend: Backend
    first_draft: str | None = None
    """The page opens the draft with this id, unless its link names another."""

    def __init__(
        self, port: int, drafts: Path | None = None, settings: PageSettings | None = None
    ) -> None:
        try:
            self.socket = socket.create_server(("127.0.0.1", port))
        except OSError as error:
            raise ClaimctlError(
                f"cannot listen on port {port} ({error.strerror}); if the page is already running, "
                f"open http://127.0.0.1:{port}/, or else choose another --port"
            ) from error
        self.server_port: int = self.socket.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.server_port}/"
        self.store = DraftStore(drafts or drafts_folder())
        self.settings = settings or PageSettings()
        # Calls to the models have their own threads, so that one that hangs never holds up a save.
        self._model_threads = ThreadPoolExecutor(_MODEL_CALLS)
        # A long document must not delay the open draft's checks, nor those its commands.
        self.workers = {name: WorkerProcess() for name in ("documents", "reviews", "commands")}
        self._loop = asyncio.new_event_loop()
        self._stopped = asyncio.Event()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.socket.close()
        self._loop.close()
        self._model_threads.shutdown(wait=False, cancel_futures=True)
        for worker in self.workers.values():
            worker.close()

    def serve(self, backend: Backend) -> None:
        self.backend = backend
        first_call = partial(ReviewCall(draft="1. A pot with a lid.").answer, self.settings.check)
        for name in ("reviews", "commands"):
            self.workers[name].warm_up(first_call)
        app = guarded_application(_FILE_BYTES)
        app.router.add_post("/api/{opener:open|open-description}", self._open)
        app.router.add_post("/api/start", self._start)
        app.router.add_post("/api/draft-set", self._draft_set)
        app.router.add_post("/api/{call}", self._call)
        # The browser hangs up on every stale request, and that cancels its handler.
        runner = web.AppRunner(app, handler_cancellation=True, shutdown_timeout=1)
        self._loop.run_until_complete(runner.setup())
        try:
            self._loop.run_until_complete(web.SockSite(runner, self.socket).start())
            self._loop.run_until_complete(self._stopped.wait())
        finally:
            self._stopped.set()
            self._loop.run_until_complete(runner.cleanup())

    def shutdown(self) -> None:
        """Make `serve` return. Any thread may call this."""
        with suppress(RuntimeError):  # It has already closed.
            self._loop.call_soon_threadsafe(self._stopped.set)

    async def _call(self, request: web.Request) -> web.Response:
        if not (kind := CALLS.get(request.match_info["call"])):
            raise web.HTTPNotFound(reason="there is no such call")
        call = kind.parse(await _json_body(request))
        if isinstance(call, ModelCall):
            answer = await self._ask_models(call)
        elif isinstance(call, TextCall):
            worker = self.workers[_WORKER_NAMES.get(type(call), "commands")]
            answer = await worker.run(call.answer, self.settings.check)
        else:
            assert isinstance(call, StoreCall)
            answer = await asyncio.to_thread(call.answer, self.store)
        return web.Response(body=answer) if isinstance(answer, bytes) else web.json_response(answer)

    async def _start(self, request: web.Request) -> web.Response:
        """Tell the page which draft to open first, and where its text will go."""
        await _json_body(request)
        destinations = describe_destinations(self.settings.urls, self.settings.hosted)
        return web.json_response({"first": self.first_draft, "destinations": destinations})

    async def _open(self, request: web.Request) -> web.Response:
        content = await read_body(request, "application/octet-stream", "the file", _FILE_BYTES)
        opener, name = _OPENERS[request.match_info["opener"]], request.query.get("name", "")
        opened = await self.workers["documents"].run(opener, name, content, self.settings.encoding)
        return web.json_response(asdict(opened))

    async def _draft_set(self, request: web.Request) -> web.StreamResponse:
        """Answer in JSON Lines: any number of `progress` lines, then a `result` or an `error`."""
        call, cancel = DraftSetCall.parse(await _json_body(request)), Event()
        lines: asyncio.Queue[dict[str, Any]] = asyncio.Queue()

        def send(**line: Any) -> None:
            self._loop.call_soon_threadsafe(lines.put_nowait, line)

        def draft() -> None:
            try:
                writer = self.settings.hosted or self.backend
                send(result=call.answer(writer, lambda step: send(progress=step), cancel))
            except Exception as error:
                status, reason = explain(error)
                send(status=status, error=reason)

        response = web.StreamResponse(headers={"Content-Type": "application/jsonl"})
        await response.prepare(request)
        self._model_threads.submit(draft)
        try:
            while True:
                line = await lines.get()
                await response.write(json.dumps(line).encode() + b"\n")
                if "progress" not in line:
                    return response
        finally:
            cancel.set()

    async def _ask_models(self, call: ModelCall) -> Any:
        cancel = Event()
        work = self._loop.run_in_executor(self._model_threads, call.answer, self.backend, cancel)
        try:
            # The models keep their own deadline, but only while they are alive.
            return await asyncio.wait_for(work, MODEL_SECONDS + 1)
        except TimeoutError as error:
            raise DeadlineError(f"the models gave no answer in {MODEL_SECONDS} s") from error
        finally:
            cancel.set()


async def _json_body(request: web.Request) -> bytes:
    return await read_body(request, "application/json", "the draft", _BODY_BYTES)
