"""Running an aiohttp application on a port, as the HTTP port and the metrics port both do."""

import logging
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web
from aiohttp.http import HttpProcessingError

FLUSH_SECONDS = 2
"""When a port closes, the answers that are still being sent have this long."""

_MALFORMED = (HttpProcessingError, web.RequestPayloadError)

_log = logging.getLogger(__name__)
# The report of a malformed request quotes it, claims and all. Its caller has been told.
_log.addFilter(lambda it: not (it.exc_info and isinstance(it.exc_info[1], _MALFORMED)))


@asynccontextmanager
async def listening(
    application: web.Application,
    address: str,
    port: int,
    idle_seconds: float,
    tls: ssl.SSLContext | None = None,
) -> AsyncIterator[None]:
    """A connection is dropped if a request's headers are not whole within `idle_seconds`."""
    runner = web.AppRunner(
        application,
        handler_cancellation=True,
        keepalive_timeout=idle_seconds,
        shutdown_timeout=FLUSH_SECONDS,
        logger=_log,
        access_log=None,
    )
    await runner.setup()
    try:
        await web.TCPSite(runner, address, port, ssl_context=tls, backlog=1024).start()
        yield
    finally:
        await runner.cleanup()
