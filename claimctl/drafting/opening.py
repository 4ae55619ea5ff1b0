"""Opens a file of any format as drafts: the claims as text to edit, and the rest beside them."""

import logging
import re
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path

from more_itertools import consecutive_groups

from claimctl.claims.claim_set import parse_claim_set
from claimctl.claims.model_output import is_from_chat
from claimctl.claims.patent import Patent
from claimctl.corpus.descriptions import WholeFile, described, read_whole_file
from claimctl.corpus.documents.structure import Document
from claimctl.corpus.tally import Tally
from claimctl.decoding import read_bytes, shown_name, use_encoding
from claimctl.drafting.listing import read_listing
from claimctl.errors import InputError, check_limit
from claimctl.notices import LOGGER, notify

MOST_SETS = 100
DRAFT_BYTES = 400_000


@dataclass(frozen=True, slots=True)
class OpenedDraft:
    name: str
    text: str
    """This is the claims alone, as written: with their labels, status markers and indents."""
    title: str = ""
    abstract: str = ""
    description: str = ""
    before: str = ""
    after: str = ""
    """`before + text + after` is the whole document. Both are empty for XML, JSON and tables."""
    typed: bool = field(default=False, compare=False)
    """The file was plain text, so it had no formatting to lose."""


@dataclass(frozen=True, slots=True)
class Opened:
    drafts: tuple[OpenedDraft, ...]
    notices: tuple[str, ...]


def read_one_draft(path: Path) -> OpenedDraft:
    """Read a file that holds one claim set. `-` is standard input."""
    name = shown_name(path)
    opened = open_as_drafts(name, read_bytes(path))
    if len(opened.drafts) > 1:
        raise InputError(f"{name} holds several claim sets; give one at a time")
    if not opened.drafts[0].text:
        raise InputError(f"{name} holds no claims; it reads as a description alone")
    for notice in opened.notices:
        notify(notice)
    return opened.drafts[0]


def open_as_drafts(name: str, content: bytes, encoding: str | None = None) -> Opened:
    """Make a draft of each claim set in a file. `name` is only shown."""
    file, notices = _read(name, content, encoding, prose=False)
    if len(file.patents) > 1:
        drafts = [_draft(f"{p.id} {p.title}", p, as_text(p)) for p in file.patents]
    elif file.document is None:
        drafts = [_draft(Path(name).stem, file.patents[0], as_text(file.patents[0]))]
    else:
        drafts = [_of_document(Path(name).stem, file.patents[0], file.document)]
        if file.document.revised:
            notices.append(
                f"{name}: has tracked changes, strike-through or underlining. The claims are "
                "given as they read with every change accepted, and do not show the changes."
            )
    longest = max(len(draft.text.encode()) for draft in drafts[:MOST_SETS])
    check_limit(f"the text of {name}, in bytes,", longest, DRAFT_BYTES)
    if len(drafts) > MOST_SETS:
        notices.append(f"Only the first {MOST_SETS} claim sets of {name} are listed.")
    return Opened(tuple(drafts[:MOST_SETS]), tuple(notices))


def open_description(name: str, content: bytes, encoding: str | None = None) -> Opened:
    """Read a file as `read_description` does. The one draft has no text, claims or not."""
    file, notices = _read(name, content, encoding, prose=True)
    return Opened((_draft(Path(name).stem, described(file, name), ""),), tuple(notices))


def as_text(patent: Patent) -> str:
    """Write a patent's claims, with a placeholder for each run of those that have no words."""
    parts = [(claim.number, f"{claim.number}. {claim.text}") for claim in patent.claims]
    for numbers, status in ((patent.cancelled, "canceled"), (patent.withdrawn, "withdrawn")):
        for first, *others in consecutive_groups(sorted(numbers)):
            place = next((i for i, (number, _) in enumerate(parts) if number > first), len(parts))
            parts.insert(place, (first, f"{first}{f'-{others[-1]}' if others else ''}. ({status})"))
    return "\n\n".join(text for _, text in parts) + "\n"


def _read(
    name: str, content: bytes, encoding: str | None, *, prose: bool
) -> tuple[WholeFile, list[str]]:
    """Return what a file holds, and the notices of reading it."""
    with (
        tempfile.TemporaryDirectory() as folder,
        use_encoding(encoding) if encoding else nullcontext(),
        _collecting() as notices,
    ):
        path = Path(folder) / (Path(name).stem[:50].replace("\0", "").lstrip(".~") or "claims")
        path.write_bytes(content)
        tally = Tally(notify=notices.append)
        try:
            file = read_whole_file(path, tally, MOST_SETS + 1, prose=prose)
        except InputError as error:
            raise InputError(str(error).replace(str(path), name)) from error
    # A document opens as it was written, so its empty claims are not left out.
    told = (x for x in notices if not (file.document and x.startswith("empty claims")))
    return file, list(dict.fromkeys(notice.replace(str(path), name) for notice in told))


def _draft(name: str, patent: Patent, text: str, before: str = "", after: str = "") -> OpenedDraft:
    name = name.strip()[:200] or "Claims"
    return OpenedDraft(name, text, patent.title, patent.abstract, patent.description, before, after)


def _of_document(name: str, patent: Patent, document: Document) -> OpenedDraft:
    """Keep the claims' heading, status markers and indents, unless they had to be cleaned."""
    whole, claims = document.text, document.claims
    if not patent.claims:
        return _draft(name, patent, "", whole)
    if claims is None:
        return _draft(name, patent, as_text(patent))
    # A note above a bare list of claims belongs to the draft.
    start = 0 if document.is_bare else claims.start
    before, text, after = whole[:start], whole[start : claims.end], whole[claims.end :]
    if not document.typed:
        text, after = _spaced(text), after.strip("\n")
        if after:
            text, after = f"{text}\n", f"{after}\n"
    elif _words(parse_claim_set(text).patent) != _words(patent):
        text = as_text(patent)
        if is_from_chat(whole):  # What stood around the claims was reasoning or talk.
            before = after = ""
    return replace(_draft(name, patent, text, before, after), typed=document.typed)


def _spaced(claims: str) -> str:
    """Put a blank line before each claim, and none between a claim's elements."""
    text = re.sub(r"\n{3,}", "\n\n", re.sub(r"(?<=[^.\n])\n+(?= *[a-z(])", "\n", claims))
    starts = [text.rfind("\n", 0, entry.start) + 1 for entry in read_listing(text).entries]
    pieces = (
        text[start:end].strip("\n") for start, end in pairwise(sorted({0, *starts, len(text)}))
    )
    return "\n\n".join(filter(None, pieces)) + "\n"


def _words(patent: Patent) -> list[tuple[int, str]]:
    return [(claim.number, "".join(claim.text.split())) for claim in patent.claims]


@contextmanager
def _collecting() -> Iterator[list[str]]:
    """Hold back this thread's notices, which would name the temporary file."""
    notices: list[str] = []
    thread = threading.get_ident()

    def passes(record: logging.LogRecord) -> bool:
        if record.thread == thread:
            notices.append(record.getMessage())
        return record.thread != thread

    LOGGER.addFilter(passes)
    try:
        yield notices
    finally:
        LOGGER.removeFilter(passes)
