"""From bytes to text with plain newlines, in whatever encoding people saved it."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import TypeVar

from claimctl.corpus.tally import MAX_RECORD, Damaged, too_large

_Chunk = TypeVar("_Chunk", str, bytes)

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
_DECLARED = re.compile(
    rb"<\?xml[^>]{0,60}encoding=[\"']"
    rb"(iso-8859-(?:[2-9]|1[0345])|windows-125[013-8]|shift_jis|euc-(?:jp|kr)|gbk|gb2312|big5)[\"']",
    re.I,
)


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


# Deciding byte by byte also reads a file whose first accent comes a gigabyte in.
codecs.register_error("claimctl-windows-1252", _as_windows_1252)


def peek(chunks: Iterator[_Chunk], size: int, empty: _Chunk) -> tuple[_Chunk, Iterator[_Chunk]]:
    """At least `size` of the start, unless it ends first, and the whole again."""
    head = empty
    try:
        while len(head) < size and (chunk := next(chunks, None)) is not None:
            head += chunk
    except Damaged as damage:
        if not head:
            raise
        return head, _then_fail(head, damage)
    return head, chain([head], chunks)


def decode(chunks: Iterator[bytes]) -> Iterator[str]:
    head, chunks = peek(chunks, 512, b"")
    encoding = _encoding_of(head)
    errors = "claimctl-windows-1252" if encoding == "utf-8" else "replace"
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(errors), True)
    for chunk in chunks:
        # Files joined end to end have a byte-order mark at each seam.
        yield decoder.decode(chunk).replace("\ufeff", "")
    yield decoder.decode(b"", final=True)


def lines(chunks: Iterable[str]) -> Iterator[str | None]:
    """Each line with its newline, or None in place of one that is too long to hold."""
    pending: list[str] = []
    size = 0
    for chunk in chunks:
        *ended, rest = chunk.split("\n")
        if ended:
            fits = size + len(ended[0]) <= MAX_RECORD
            yield "".join([*pending, ended[0], "\n"]) if fits else None
            yield from [line + "\n" for line in ended[1:]]
            pending, size = [], 0
        size += len(rest)
        if size <= MAX_RECORD:
            pending.append(rest)
    if size:
        yield "".join(pending) if size <= MAX_RECORD else None


def whole(chunks: Iterable[str]) -> str:
    parts, size = [], 0
    for chunk in chunks:
        parts.append(chunk)
        size += len(chunk)
        if size > MAX_RECORD:
            raise too_large("the text")
    return "".join(parts)


def _encoding_of(head: bytes) -> str:
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    even, odd = head[:512:2], head[1:512:2]
    for zeros, letters, encoding in ((odd, even, "utf-16-le"), (even, odd, "utf-16-be")):
        if zeros.count(0) > 0.7 * len(zeros) and letters.count(0) < 0.1 * len(letters):
            return encoding
    declared = _DECLARED.match(head)
    return declared[1].decode() if declared else "utf-8"


def _then_fail(head: _Chunk, damage: Damaged) -> Iterator[_Chunk]:
    yield head
    raise damage
