"""Turns the bytes of a user's file into text, in the encoding that is named or chardet finds."""

import codecs
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import chain
from pathlib import Path

from claimctl.errors import InputError
from claimctl.notices import notify

_CONFIDENT = 0.2

_chosen: ContextVar[str | None] = ContextVar("encoding", default=None)


@contextmanager
def use_encoding(encoding: str | None) -> Iterator[None]:
    """Read every text file within the block in this encoding. With None, it is detected."""
    try:
        "".encode(encoding or "utf-8")
    except (LookupError, ValueError):
        raise InputError(f"{encoding!r} is not an encoding such as utf-8 or cp1250") from None
    token = _chosen.set(encoding)
    try:
        yield
    finally:
        _chosen.reset(token)


def shown_name(path: Path) -> str:
    """Return what a message calls a file, where `-` is standard input."""
    return "standard input" if str(path) == "-" else str(path)


def read_text(path: Path, *, exact: bool = False) -> str:
    """Read a file, or `-` for standard input. Unless `exact`, line ends become LF and BOMs go."""
    text = "".join(decode([read_bytes(path)], shown_name(path))).removeprefix("\ufeff")
    return text if exact else re.sub("\r\n?", "\n", text).replace("\ufeff", "")


def read_bytes(path: Path) -> bytes:
    try:
        return sys.stdin.buffer.read() if str(path) == "-" else path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error


def decode(chunks: Iterable[bytes], name: str) -> Iterator[str]:
    """Decode a stream. Plain ASCII says nothing of its encoding, so detection waits for more."""
    chunks, encoding, head = iter(chunks), _chosen.get(), b""
    for chunk in () if encoding else chunks:
        head += chunk
        if head.isascii() and b"\0" not in head:
            yield head.decode()
            head = b""
        elif head[-1] < 0x80 or len(head) > len(chunk):  # It does not end in half a character.
            break
    encoding = encoding or (_detect(head, name) if head else "utf-8")
    try:
        yield from codecs.iterdecode(chain([head], chunks), encoding)
    except UnicodeError as error:
        raise InputError(f"{name} is not {encoding} ({error.args[-1]}); give --encoding") from error


def _detect(sample: bytes, name: str) -> str:
    import chardet

    found = chardet.detect(
        sample, encoding_era=chardet.EncodingEra.MODERN_WEB, max_bytes=len(sample)
    )
    if found["encoding"] is None:
        return "latin-1"  # The bytes are no text, and their reader will say so.
    # The one `µ` of an English claim fits any code page, and so gives none of them confidence.
    encoding = found["encoding"] if found["confidence"] > _CONFIDENT else "Windows-1252"
    if found["confidence"] < 1 and encoding != "utf-8":
        notify(f"{name}: read as {encoding}, which is a guess; if it is wrong, give --encoding")
    return encoding
