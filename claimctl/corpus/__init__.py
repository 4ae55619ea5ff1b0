"""Patent files in, patents out."""

import datetime
import gzip
import hashlib
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from claimctl.claims.patent import Claim, Patent


def read_patents(paths: Sequence[Path]) -> Iterator[Patent]:
    for path in paths:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as lines:
            for record in map(json.loads, lines):
                yield Patent(
                    id=record["id"],
                    claims=tuple(
                        Claim(
                            claim["number"],
                            re.sub(r"^\s*\d+\s*[.:)]\s*", "", claim["text"]),
                            tuple(claim["depends_on"]),
                        )
                        for claim in record["claims"]
                        if not re.search(r"(?i)\(\s*cancel+ed\s*\)", claim["text"][:40])
                    ),
                    subclasses=tuple(record["cpc"] or record.get("ipc") or ()),
                    date=datetime.date.fromisoformat(record["date"]),
                    title=record.get("title") or "",
                )


class Corpus:
    def __init__(self, paths: Sequence[Path]) -> None:
        self._patents = list(read_patents(paths))

    def patents(self, *, seed: int = 0) -> Iterator[Patent]:
        """Every utility patent, in the order of md5("<seed>:<id>")."""
        return iter(
            sorted(self._patents, key=lambda p: hashlib.md5(f"{seed}:{p.id}".encode()).hexdigest())
        )


@contextmanager
def open_corpus(paths: Sequence[Path]) -> Iterator[Corpus]:
    yield Corpus(paths)
