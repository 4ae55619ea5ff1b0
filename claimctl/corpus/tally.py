"""Counts what a read left out and why, so that every record is accounted for."""

import logging
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from claimctl.claims.patent import Patent
from claimctl.claims.typography import PICTURE
from claimctl.errors import InputError

MAX_RECORD = 32_000_000
"""An XML document, a JSON record, a table's row or a text may have this many characters."""
MAX_FILE = 200_000_000
"""A PDF or RTF file may have this many bytes, most of which are pictures."""
MAX_CLAIM = 500_000
_MOST_NOTICES = 20
EXPECTED = (
    "expected USPTO or EPO XML, APS text, JSON or a table with claim text, a corpus folder, "
    "or claims in text, Word, PDF, RTF or ODT, such as `1. A kettle comprising ...`"
)

Damage = Literal["malformed", "truncated", "too_large", "unsafe_entity"]
Omission = Literal[
    "cancelled",
    "not_english",
    "duplicate",
    "no_claims",
    "empty_claim",
    "not_patents",
    "filtered_out",
]


class Damaged(Exception):
    """A record, or the rest of a file, cannot be read. Whoever knows its position reports it."""

    def __init__(self, detail: str, reason: Damage = "malformed") -> None:
        super().__init__(detail)
        self.reason = reason


class NotPatents(InputError):
    """A file is of no format that is read: an error if it was named, a stray if in a folder."""


def too_large(what: str = "the record", limit: int = MAX_RECORD) -> Damaged:
    return Damaged(f"{what} is over the limit of {limit:,} characters", "too_large")


@dataclass
class Tally:
    notify: Callable[[str], None] = logging.getLogger("claimctl.corpus").warning
    """This is told of the first faults. With logging not set up, they go to standard error."""
    strict: bool = False
    skipped: Counter[str] = field(default_factory=Counter)
    faults: list[str] = field(default_factory=list)
    """These are the first faults, each with its file and position."""
    fault_count: int = 0
    cleaned: int = 0
    """This counts the texts that had a model's reasoning, Markdown, labels or talk taken off."""
    pictured: int = 0
    """This counts the claims that have a placeholder for a picture or an embedded object."""
    _said: set[str] = field(default_factory=set, repr=False)

    def empty_claim(self) -> None:
        self.omit("empty_claim")

    def count_pictures(self, patent: Patent) -> None:
        numbers = [claim.number for claim in patent.claims if PICTURE in claim.text]
        if numbers and not self.pictured:
            self.notify(
                f"warning: claim {numbers[0]} of {patent.id} has a picture or an embedded object, "
                f"such as a drawn formula, which cannot be read; {PICTURE} stands in its place"
            )
        self.pictured += len(numbers)

    def mention(self, message: str) -> None:
        """Say, once, what is no fault but may surprise."""
        if message not in self._said:
            self._said.add(message)
            self.notify(_printable(message))

    def report(self) -> None:
        """Say how much was cleaned, and how much was empty."""
        counts = {
            "outputs cleaned of Markdown, labels, reasoning or talk": self.cleaned,
            "empty outputs or records, left out": self.skipped["no_claims"],
            "empty claims, left out": self.skipped["empty_claim"],
            "claims with a picture that was not read": self.pictured if self.pictured > 1 else 0,
        }
        if said := "; ".join(f"{what}: {count:,}" for what, count in counts.items() if count):
            self.mention(said)

    def omit(self, reason: Omission, count: int = 1) -> None:
        if count:
            self.skipped[reason] += count

    def skip(self, where: str, damage: Damaged) -> None:
        self.warn(where, str(damage), "skipped")
        self.skipped[damage.reason] += 1

    def warn(self, where: str, fault: str, outcome: str) -> None:
        message = _printable(f"{where}: {fault}"[:500])
        if self.strict:
            raise InputError(message)
        self.fault_count += 1
        if self.fault_count <= _MOST_NOTICES:
            self.faults.append(message)
            self.notify(f"warning: {message} ({outcome})")
        elif self.fault_count == _MOST_NOTICES + 1:
            self.notify("warning: further faults are counted, but not listed")


def _printable(message: str) -> str:
    return "".join(c if c.isprintable() else "\ufffd" for c in message)
