"""Reads the values of JSON Lines, of one long array or of documents back to back, one at a time.

ijson stops at the first bad byte and knows no line numbers; here a bad record costs only itself.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

from claimctl.corpus.records import Entry, Origin
from claimctl.corpus.tally import MAX_RECORD, Damaged, too_large

_BETWEEN = re.compile(r"(?:[\s,\[\]\x1a\x1e]+|//[^\n]*\n)*+")
_decode = json.JSONDecoder().raw_decode


def json_entries(chunks: Iterator[str], origin: Origin, midway: bool = False) -> Iterator[Entry]:
    window = _Window(chunks)
    if midway:
        cut = Damaged("the file does not start with a whole record")
        origin.tally.skip(f"{origin.name}, line 1", cut)
        window.skip_record()
    while window.skip_to_value():
        where = f"{origin.name}, line {window.line}"
        try:
            yield Entry(where, window.value())
        except Damaged as damage:
            if window.failed:
                raise
            origin.tally.skip(where, damage)
            window.skip_record()


class _Window:
    def __init__(self, chunks: Iterator[str]) -> None:
        self._chunks, self._text, self._at = chunks, "", 0
        self._indent = ""
        self.line = 1
        self.failed = False
        """This is true if the file itself broke off, and not just a record in it."""

    def skip_to_value(self) -> bool:
        gap = ""
        while True:
            between = _BETWEEN.match(self._text, self._at)
            assert between is not None
            gap = (gap + between[0])[-200:]
            self._advance(between.end())
            # The window may end here, or inside a comment, or between the slashes of one.
            in_gap = "//".startswith(self._text[self._at : self._at + 2])
            if not in_gap or len(self._text) - self._at > MAX_RECORD:
                self._indent = gap.rpartition("\n")[2] if "\n" in gap else ""
                return True
            if not self._read_more():
                return False

    def value(self) -> Any:
        while True:
            try:
                value, end = _decode(self._text, self._at)
            except json.JSONDecodeError as error:
                # No token spans lines, so an error on the last line may be only the window's edge.
                at_edge = self._text.find("\n", error.pos) < 0
                if at_edge and len(self._text) - self._at > MAX_RECORD:
                    raise too_large() from error
                if at_edge and self._read_more():
                    continue
                line = self.line + self._text.count("\n", self._at, error.pos)
                cause = f"bad JSON at line {line}: {error.msg.removesuffix(' at')}"
                raise Damaged(cause, "truncated" if at_edge else "malformed") from error
            except (RecursionError, ValueError) as error:
                raise Damaged("bad JSON: nested too deeply, or a number too long") from error
            if end - self._at > MAX_RECORD:
                raise too_large()
            self._advance(end)
            return value

    def skip_record(self) -> None:
        """Go on at the next line that opens an object as far in as the damaged one did."""
        opening = f"\n{self._indent.strip(',[')}{{"
        while (found := self._text.find(opening, self._at)) < 0:
            self._advance(max(self._at, len(self._text) - len(opening)))
            if not self._read_more():
                found = len(self._text)
                break
        self._advance(found)

    def _advance(self, to: int) -> None:
        self.line += self._text.count("\n", self._at, to)
        self._at = to

    def _read_more(self) -> bool:
        """Double what is held, so that a long record is not parsed again for every chunk."""
        held = [self._text[self._at :]]
        added = 0
        try:
            while added <= len(held[0]) and (chunk := next(self._chunks, None)) is not None:
                held.append(chunk)
                added += len(chunk)
        except Damaged:
            self.failed = True
            raise
        if added:
            self._text, self._at = "".join(held), 0
        return added > 0
