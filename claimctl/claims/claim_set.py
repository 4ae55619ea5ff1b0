"""Parses a claim set, as a person keeps it in one string, into a patent.

Repeated numbers, gaps and bad references stay as written: reporting them is the checker's job.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from claimctl.claims.deletions import blank_deletions
from claimctl.claims.numbering import Label, read_label
from claimctl.claims.other_sections import LINE
from claimctl.claims.patent import Claim, Patent
from claimctl.claims.recognition import (
    ABBREVIATION,
    BARE_PREAMBLE,
    CITING_PREAMBLE,
    CLAIM_LANGUAGE,
    FULL_STOP,
    GOES_ON,
    OPENER,
    reads_as_claim,
)
from claimctl.claims.references import parents
from claimctl.claims.sections import claims_section

# A label opens a line, or follows the claim before it on the same line.
_PLACE = re.compile(
    r"(?P<line>^[^\S\n]*+(?:[#>]+ )?)(?=[0-9(\[【*_Cc])|"
    r"(?:(?<=[.)])[^\S\n]*+|(?<=[^\s])[^\S\n]++)"
    r"(?=[(\[]?[0-9]{1,4} ?(?:[-–.):\]]|(?:,|and) ?[0-9])|Claims? [0-9])",
    re.M,
)
_WANTS_NUMBER = re.compile(r"\b(?:claims?|figs?\.?|nos?[.:]|formula|table|step|to|of)\Z", re.I)


@dataclass(frozen=True, slots=True)
class Extent:
    """An extent is where a claim stands. `claim.text[i]` comes from `source[text_start + i]`."""

    start: int
    """The extent starts at the claim's number, if it has one."""
    text_start: int
    end: int


@dataclass(frozen=True, slots=True)
class ClaimSet:
    patent: Patent
    extents: tuple[Extent, ...]
    """There is one extent for each of `patent.claims`."""
    numbered: bool
    """This is false where the source has no numbers, and the claims were counted from 1."""
    empty: int = 0
    """This counts the numbers that had no words after them."""

    @property
    def plausible(self) -> bool:
        """Say whether this reads as claims at all, since any prose parses as unnumbered ones."""
        claims = self.patent.claims
        alike = sum(reads_as_claim(claim.text) for claim in claims)
        return self.numbered or (alike > 0 and 3 * alike >= len(claims))


def parse_claim_set(source: str, patent_id: str = "claims", *, single: bool = False) -> ClaimSet:
    """Cut a text into claims. With `single`, unnumbered text is one, unless a line cites one."""
    text = claims_section(source)
    labels = list(_claim_labels(text))
    numbered = any(label.numbers for label in labels)
    front = text[: labels[0].start] if labels else text
    if not labels or (2 in labels[0].numbers[:1] and reads_as_claim(front.strip())):
        starts = list(_unnumbered_starts(front))
        if single and not any(
            OPENER.match(text, at) and CITING_PREAMBLE.match(text, at) for at in starts[1:]
        ):
            del starts[1:]
        labels[:0] = [Label(range(0), "", "", start, start) for start in starts]

    claims, extents = [], []
    cancelled: dict[int, None] = {}
    withdrawn: list[int] = []
    number = empty = 0
    for label, end in zip(labels, [*(x.start for x in labels[1:]), len(text)], strict=False):
        numbers = label.numbers or range(number + 1, number + 2)
        number = numbers[-1]
        words = blank_deletions(text[label.end : end], label.status)
        start = label.end + len(words) - len(words.lstrip())
        words = words.strip().rstrip("#>").rstrip()
        if label.cancelled:
            cancelled.update(dict.fromkeys(numbers))
        elif label.withdrawn and not words:
            withdrawn += numbers
        elif words:
            claims.append(Claim(number, words, parents(words, number, cancelled)))
            extents.append(Extent(label.start, start, start + len(words)))
        else:
            empty += 1
    patent = Patent(patent_id, tuple(claims), tuple(cancelled), withdrawn=tuple(withdrawn))
    return ClaimSet(patent, tuple(extents), numbered, empty)


def _claim_labels(text: str) -> Iterator[Label]:
    """Yield the labels that start claims, and not those of steps or that a wrap put first."""
    origin = len(text) - len(text.lstrip())
    last: Label | None = None
    step: Label | None = None
    for place in _PLACE.finditer(text):
        if last and place.end() < last.end:
            continue
        label = read_label(text, place.end())
        if not label:
            continue
        since = last.end if last else origin
        before = text[max(since, label.start - 400) : label.start].rstrip()
        if place["line"] is None and label.start > origin:
            is_step = _is_step_within_line(label, last, step, before)
            step = label if is_step else step
            starts = not is_step and _starts_within_line(text, label, last, before)
        elif _is_step(text, label, last, step, before):
            starts, step = False, label
        else:
            starts = _starts_line(text, label, last, before)
        if starts:
            last, step = label, None
            yield label


def _is_step(text: str, label: Label, last: Label | None, step: Label | None, before: str) -> bool:
    if label.status or not before:
        return False
    if label.numbers[0] == 1 and not FULL_STOP.search(before):
        if last:
            return bool(GOES_ON.search(before)) or label.style != last.style
        return bool(GOES_ON.search(before) and CLAIM_LANGUAGE.search(before))
    if not step or label.style != step.style or label.numbers[0] != step.numbers[0] + 1:
        return False
    return not (FULL_STOP.search(before) and OPENER.match(text, label.end))


def _is_step_within_line(label: Label, last: Label | None, step: Label | None, before: str) -> bool:
    """Say whether a label is a step's, as in `1) ... 2) ...` inside a claim numbered `1.`"""
    if label.status or label.style in (".", last and last.style) or "claim" in label.style:
        return False
    return step.style == label.style if step else label.numbers[0] == 1 and bool(before)


def _starts_line(text: str, label: Label, last: Label | None, before: str) -> bool:
    if label.status or not before:
        return True
    opens = bool(OPENER.match(text, label.end))
    if last is None:
        return opens or label.numbers[0] == 1 or bool(FULL_STOP.search(before))
    follows = _follows(label, last)
    if _WANTS_NUMBER.search(before) and not (opens and follows):
        return False
    if FULL_STOP.search(before):
        return label.style == last.style or opens or follows
    # The claim before has lost its full stop. A number alone on its line ends that claim instead.
    alone = "\n" in text[label.start : label.end] and "claim" not in label.style
    capital = text[label.end : label.end + 1].isupper()
    return not alone and label.style == last.style and (opens or (follows and capital))


def _starts_within_line(text: str, label: Label, last: Label | None, before: str) -> bool:
    if not label.numbers or _WANTS_NUMBER.search(before):
        return False
    if last is None:
        second = label.numbers[0] == 2 and FULL_STOP.search(before)
        return bool(second and OPENER.match(text, label.end))
    if text[label.start - 1] == "." and text[label.start - 2].isdigit() and not label.status:
        # "2.5. The" is a decimal, unless it ends "of claim 2" and claim 5 is due.
        return _follows(label, last) and bool(re.search(r"claim \d+\.\Z", before))
    if label.status:
        return True
    if "\n" in text[label.start : label.end] or (label.style != last.style and before):
        return False
    opens = bool(OPENER.match(text, label.end))
    if not before:
        return last.cancelled
    if FULL_STOP.search(before):
        return opens or (_follows(label, last) and text[label.end : label.end + 1].isupper())
    drafted = CITING_PREAMBLE.match(text, label.end) or BARE_PREAMBLE.match(text, label.end)
    return _follows(label, last) and (opens or drafted is not None)


def _follows(label: Label, last: Label) -> bool:
    return bool(last.numbers) and label.numbers[0] == last.numbers[-1] + 1


def _unnumbered_starts(text: str) -> Iterator[int]:
    lines = list(LINE.finditer(text))
    if len(lines) > 1 and _is_title(lines[0][0], lines[1][0]):
        del lines[0]
    if lines:
        yield lines[0].start()
    for above, line in pairwise(lines):
        ending = above[0][-20:]
        gap = text.count("\n", above.end(), line.start()) > 1
        opens = bool(OPENER.match(line[0]))
        if FULL_STOP.search(ending):
            plain = line[0][0].isupper() or reads_as_claim(line[0].capitalize())
            starts = opens or gap or (plain and not ABBREVIATION.search(ending))
        elif GOES_ON.search(ending):
            # A generator that ran out of tokens leaves its claim hanging.
            starts = (
                opens and not ending.endswith(":") and bool(CLAIM_LANGUAGE.search(line[0][:200]))
            )
        else:
            starts = opens or (gap and line[0][0].isupper())
        if starts:
            yield line.start()


def _is_title(line: str, below: str) -> bool:
    plain = not (reads_as_claim(line) or OPENER.match(line) or FULL_STOP.search(line))
    return plain and len(line) < 80 and bool(OPENER.match(below))
