"""One HTTP request as a handler sees it: its body is bounded and checked before it is used."""

import asyncio
import json
from collections.abc import Callable, Coroutine
from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any

from aiohttp import web

from claimctl.serving.gateway.failures import RefusalError
from claimctl.serving.gateway.records import ID_HEADER, RequestRecord
from claimctl.serving.gateway.state import Gateway

_JSON_MARKS = 2**20
"""A value of two bytes can take a hundred to hold, so values are counted before they are parsed."""
_UPLOAD_SECONDS = 60


@dataclass(frozen=True)
class Exchange:
    gateway: Gateway
    request: web.Request
    record: RequestRecord

    async def read_body(self) -> bytes:
        """Read the whole body, which aiohttp decompresses as it arrives."""
        body = bytearray()
        self._check_size(self.request.content_length or 0)
        try:
            async with asyncio.timeout(_UPLOAD_SECONDS):
                async for chunk in self.request.content.iter_any():
                    body += chunk
                    self._check_size(len(body))
                    self.gateway.in_flight.hold(self.record.id, len(body))
        except web.RequestPayloadError as error:
            raise _invalid("the body is not encoded or framed as its headers say") from error
        except OSError as error:
            raise _invalid(f"the body did not arrive whole in {_UPLOAD_SECONDS} s") from error
        return bytes(body)

    async def stream(self, response: web.StreamResponse, chunk: bytes) -> None:
        """Send a piece of a streamed response, unless the caller has gone."""
        with suppress(ConnectionError, RuntimeError):
            if not response.prepared:
                response.headers[ID_HEADER] = self.record.id
                await response.prepare(self.request)
            await response.write(chunk)
        self.record.note_response()

    def _check_size(self, size: int) -> None:
        if size > (limit := self.gateway.in_flight.most_bytes):
            message = f"the body has {size:,} bytes, over the limit of {limit:,}"
            raise RefusalError("invalid", message, status=HTTPStatus.REQUEST_ENTITY_TOO_LARGE)


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    handle: Callable[[Exchange], Coroutine[Any, Any, web.StreamResponse]]
    needs_token: bool = True
    needs_triton: bool = True
    """Such a route is refused while the server restarts or drains, and a drain waits for it."""
    is_routine: bool = False
    """Such a route, like a health check, is logged only when it fails."""


def parse_object(text: bytes) -> dict[str, Any]:
    if (marks := sum(map(text.count, b",[{"))) > _JSON_MARKS:
        raise _invalid(
            f"the JSON has {marks:,} commas and brackets, over the limit of {_JSON_MARKS:,}"
        )
    try:
        document = json.loads(text or "{}")
        json.dumps(document, ensure_ascii=False).encode()
    except UnicodeEncodeError as error:
        raise _invalid("a text is not valid Unicode: it holds a lone surrogate") from error
    except (ValueError, RecursionError) as error:
        raise _invalid(f"the body is not valid JSON: {error}") from error
    if not isinstance(document, dict):
        raise _invalid("the body must be a JSON object")
    return document


def _invalid(message: str) -> RefusalError:
    return RefusalError("invalid", message)
