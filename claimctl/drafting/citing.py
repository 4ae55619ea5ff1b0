"""Rewrites a reference for new claim numbers, and keeps as much of its wording as it can."""

import re
from collections.abc import Iterator, Sequence

from more_itertools import consecutive_groups

from claimctl.claims.deletions import blank_deletions
from claimctl.claims.references import Place, Reference, find_references
from claimctl.drafting.listing import letter_at

_RANGE = re.compile(r"\s*(?:[-‐‑–—−~]|to|through|thru)\s*", re.I)
_CONJUNCTION = re.compile(r"\b(?:and/or|or|and)\b", re.I)
_SINGULAR = re.compile(r"(?<=claim)(?=\s*\Z)", re.I)


def reworded(
    words: str,
    reference: Reference,
    named: Sequence[int],
    numbers: Sequence[int],
    lost: Sequence[int],
) -> str:
    """Return `words` with `reference` citing `numbers`, and `[formerly N]` for each one `lost`.

    `named` holds the new value of each number that is written in the reference and is not lost.
    """
    end = reference.end + len(letter_at(words, reference.end))
    before, after = words[: reference.start], words[end:]
    places = [*reference.places, *reference.excepted]
    if places and len(named) == len(places) and not (lost or reference.reach):
        kept = _with_numbers_replaced(words, places, named)
        # `Any preceding claim except claim 2` takes in new claims, as it would with no exception.
        is_open = reference.relative and not any(place.ends_range for place in places)
        if is_open or _cites(kept, reference, numbers):
            return kept
    if not (numbers or lost):
        return words  # They name no claim, as `the preceding claim` does in the first.
    marks = [f"[formerly {number}]" for number in lost]
    if len(numbers) < 2:
        word = "Claim" if words.startswith("Claim", reference.start) else "claim"
        return f"{before}{word} {' or '.join([*map(str, numbers), *marks])}{after}"
    *preferred, plainest = (
        before + " or ".join([phrase, *marks]) + after
        for phrase in _phrases(words, reference, sorted(numbers))
    )
    return next((each for each in preferred if _cites(each, reference, numbers)), plainest)


def _with_numbers_replaced(words: str, places: Sequence[Place], named: Sequence[int]) -> str:
    for place, number in reversed(list(zip(places, named, strict=True))):
        end = place.end + len(letter_at(words, place.end))
        words = f"{words[: place.start]}{number}{words[end:]}"
    return words


def _cites(words: str, old: Reference, numbers: Sequence[int]) -> bool:
    """Return whether the new words parse as citing `numbers`, in order if the old ones were."""
    in_order = list(old.numbers) == sorted(old.numbers)
    return any(
        (new.start, new.alternative) == (old.start, old.alternative)
        and (list(new.numbers) if in_order else sorted(new.numbers)) == sorted(numbers)
        for new in find_references(blank_deletions(words, "currently amended"))
    )


def _phrases(words: str, reference: Reference, numbers: Sequence[int]) -> Iterator[str]:
    """Yield wordings of the reference: with ranges if the drafter wrote one, then as a list."""
    if not (places := reference.places):
        lead, conjunction = ("any one of ", "or") if reference.alternative else ("", "and")
        *others, last = map(str, numbers)
        yield f"{lead}claims {', '.join(others)} {conjunction} {last}"
        return
    lead = words[reference.start : places[0].start]
    end = places[-1].end if reference.excepted else reference.end
    written = _CONJUNCTION.findall(words, places[0].end, end)
    conjunction = written[-1] if written else "or" if reference.alternative else "and"

    def listed(items: Sequence[str]) -> str:
        return f" {conjunction} ".join(filter(None, [", ".join(items[:-1]), items[-1]]))

    if ends := [index for index, place in enumerate(places) if place.ends_range]:
        joint = _RANGE.match(words, places[ends[0] - 1].end)
        runs = _runs(numbers, joint[0] if joint else " to ")
        yield _SINGULAR.sub("s", lead) + listed(list(runs))
    yield lead + listed(list(map(str, numbers)))


def _runs(numbers: Sequence[int], joint: str) -> Iterator[str]:
    for group in consecutive_groups(numbers):
        run = list(map(str, group))
        yield from [run[0] + joint + run[-1]] if len(run) > 2 else run
