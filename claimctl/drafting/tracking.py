"""Tracks what each reference meant while claims are typed in, cut out or relabelled by hand.

The text alone cannot say: `claim 3` reads the same after another claim has taken that number. So
a draft is compared with its baseline, which is an earlier text whose references are understood.
"""

import json
import re
from dataclasses import dataclass, replace
from itertools import product

from claimctl.drafting.listing import Citation, CitedNumber, Listing, ListingEntry, read_listing
from claimctl.errors import InputError

_ALIKE = 0.6
"""Two claims that share this part of their words count as one claim, before and after an edit."""
_MOST_COMPARISONS = 10_000
_WORD = re.compile(r"\b(?!(?:the|an?|and|of|to|is|are|wherein|further|comprising)\b)\w+")
_CORRECTIONS = "\n\0corrections:"


@dataclass(frozen=True, slots=True)
class StaleReference:
    """A reference that stayed as it was, while the claim that it meant moved or was deleted."""

    entry: ListingEntry
    written: Citation
    meant: Citation
    """The same reference, pointing at the claims that it was written for."""
    moved: CitedNumber
    """The first of its numbers whose claim is no longer among those that it cites."""

    @property
    def start(self) -> int:
        return self.entry.origin + self.written.reference.start


def follow(listing: Listing, baseline: Listing) -> list[StaleReference]:
    """Return the stale references of `listing`, which go on pointing where their numbers say.

    Any other untouched reference is pointed at the claims that it meant in `baseline`, which
    settles a number that two claims share.
    """
    successors = _successors(baseline.entries, listing.entries)
    stale = []
    for old, entry in successors.items():
        earlier = {_written(citation): citation for citation in old.citations}
        for citation in entry.citations:
            same = earlier.get(_written(citation))
            if not same or citation.reference.relative:
                continue
            pairs = zip(citation.targets, same.targets, strict=True)
            meant = [_meant(target, was, successors) for target, was in pairs]
            pairs = zip(meant, citation.targets, strict=True)
            if moved := [
                now for now, target in pairs if now is not target and _left(now, citation)
            ]:
                stale.append(
                    StaleReference(entry, citation, replace(citation, targets=meant), moved[0])
                )
            else:
                citation.targets = meant
    return stale


def write_baseline(text: str, listing: Listing, stale: list[StaleReference]) -> str:
    """Return a baseline for `text`, the written form of `listing`, that keeps `stale` open.

    It is the text, followed by a correction for each number that does not mean what it says.
    """
    place = {entry: index for index, entry in enumerate(listing.entries)}
    corrections = [
        [
            place[each.entry],
            each.entry.citations.index(each.written),
            place[written.entries[0]],
            place.get(meant.entries[0]) if meant.entries else None,
        ]
        for each in stale
        if each.entry in place and each.written in each.entry.citations
        for written, meant in zip(each.written.targets, each.meant.targets, strict=True)
        if written.entries != meant.entries and written.entries and written.entries[0] in place
    ]
    return text + _CORRECTIONS + json.dumps(corrections) if corrections else text


def read_baseline(baseline: str | None) -> Listing:
    text, _, corrections = (baseline or "").partition(_CORRECTIONS)
    listing = read_listing(text)
    entries = dict(enumerate(listing.entries))
    deleted = ListingEntry((), "")
    try:
        corrected = {
            (entries.get(entry), citation, entries.get(written)): entries.get(meant, deleted)
            for entry, citation, written, meant in json.loads(corrections or "[]")
        }
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError("the baseline's corrections are not as claimctl wrote them") from error
    for entry in listing.entries:
        for index, citation in enumerate(entry.citations):
            for target in citation.targets:
                target.entries = [corrected.get((entry, index, e), e) for e in target.entries]
    return listing


def can_be_baseline(listing: Listing, baseline: Listing) -> bool:
    """Return whether every claim has a number of its own.

    A claim whose number is being retyped has none, and reads as the end of the claim above it.
    """
    numbers = [number for entry in listing.entries for number in entry.numbers]
    texts = {entry.text for entry in listing.entries}
    known = {entry.text for entry in baseline.entries}
    below = [text.partition("\n")[2] for text in texts - known]
    swallowed = any(gone and gone in rest for gone in known - texts for rest in below)
    return len(set(numbers)) == len(numbers) and not swallowed


def _written(citation: Citation) -> tuple[tuple[int, bool], ...]:
    return tuple((target.number, target.named) for target in citation.targets)


def _meant(
    target: CitedNumber, was: CitedNumber, successors: dict[ListingEntry, ListingEntry]
) -> CitedNumber:
    """Return `target` pointing at what its claim has become, or itself if that cannot be told."""
    if len(was.entries) != 1 or any(entry.cancelled for entry in was.entries + target.entries):
        return target
    now = successors.get(was.entries[0])
    return replace(target, entries=[now] if now else [])


def _left(target: CitedNumber, citation: Citation) -> bool:
    """Return whether a claim has left the reference. Changing places within a range is no loss."""
    return not target.entries or target.entries[0].numbers[0] not in citation.reference.numbers


def _successors(
    old: list[ListingEntry], new: list[ListingEntry]
) -> dict[ListingEntry, ListingEntry]:
    """Match each old claim to the claim that it has become, by its words or else by its number."""
    successors: dict[ListingEntry, ListingEntry] = {}
    gone = dict.fromkeys(entry for entry in old if not entry.cancelled)
    come = dict.fromkeys(entry for entry in new if not entry.cancelled)

    def pair(before: ListingEntry, after: ListingEntry) -> None:
        if before in gone and after in come:
            successors[before] = after
            del gone[before], come[after]

    for key in (_numbered_words, _words, ListingEntry.uncited):
        same = {key(entry): entry for entry in reversed(come)}
        for entry in [entry for entry in gone if key(entry) in same]:
            pair(entry, same[key(entry)])
    if len(gone) * len(come) <= _MOST_COMPARISONS:
        words = {entry: _own_words(entry) for entry in (*gone, *come)}
        likeness = {
            (a, b): len(words[a] & words[b]) / (len(words[a] | words[b]) or 1)
            for a, b in product(gone, come)
        }
        alike = [both for both in likeness if likeness[both] >= _ALIKE]
        for a, b in sorted(alike, key=lambda p: (-likeness[p], p[0].numbers != p[1].numbers)):
            pair(a, b)
    for entry in list(gone):
        rewritten = [other for other in come if other.numbers == entry.numbers]
        if len(rewritten) == 1:
            pair(entry, rewritten[0])
    return successors


def _numbered_words(entry: ListingEntry) -> tuple[str, ...]:
    return str(entry.numbers[0]), *_words(entry)


def _words(entry: ListingEntry) -> tuple[str, ...]:
    return tuple(entry.text.split())


def _own_words(entry: ListingEntry) -> set[str]:
    """Return the content words after the first reference, since dependent claims open alike."""
    start = entry.citations[0].reference.end if entry.citations else 0
    return set(_WORD.findall(entry.text[start:].lower()))
