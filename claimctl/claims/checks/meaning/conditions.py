"""Tells what a claim always requires from what it gives as an option or under a condition."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from operator import attrgetter

from claimctl.claims.checks.meaning.quantities import Quantity

_CLAUSE_END = re.compile(r"[;:]|(?<!position )(?<!state )(?<!mode )(?<!mode, )\bwherein\b(?!\s*:)")
_CONDITION = re.compile(
    r"\b(?:when(?:ever)?|if|unless|whether|while(?!\s+(?:also|being|simult))|until|during|upon|"
    r"once(?<!at once)|otherwise|except|respon(?:se|sive)\s+to|"
    r"(?:position|state|mode),?\s+wherein|(?<=[A-Za-z]\s)(?<!claim\s)(?<!claims\s)"
    r"(?:where|in\s+which)|at\s+which|(?:determin|detect|indicat)\w+\s+that|"
    r"case|event|condition\s+that|based\s+on(?=[^,;]{1,60}\bbeing)|"
    r"(?:(?<=wherein\s)|(?<=and\s)|(?<=,\s))in\s+(?:an?|the|said)(?:\s[\w-]+){1,4}(?=,)|"
    r"either|optionally|(?<!is\s)(?<!are\s)optional|"
    r"selectively|alternat\w+|preferably|initially|temporarily|may|can|"
    r"(?:one|more|any)\s+of(?!\s+(?:the\s+preceding\s+)?claims)|selected\s+from|group\s+consisting|"
    r"(?:in|at|to|between|for)\s+(?:an?|the|said)\s+(?:[\w-]+\s+){1,3}?"
    r"(?:position|state|mode|configuration|orientation|condition|phase|period|"
    r"time(?<!same time))s?|"
    r"(?P<or>(?<!one\s)(?<!two\s)or\b(?!\s+(?:more|claim|[0-9]+\s*,))))\b"
)


_OPTION = re.compile(
    r"\b(?:optional(?:ly)?|either|may|if\s+(?:present|any)|selected\s+from|group\s+consisting|"
    r"(?:least\s+one|more|any|any\s+one|:\s*one)\s+of(?!\s+(?:the\s+preceding\s+)?claims))\b"
)
_LONGEST_LIST = 80
"""How far from an `or` its alternatives are looked for, in characters."""


class Conditions:
    """The offsets at which a claim has conditions, options and alternatives."""

    def __init__(self, text: str, quantities: Sequence[Quantity]) -> None:
        ends = list(_CLAUSE_END.finditer(text))
        self._bounds = [0, *(end.start() for end in ends), len(text) + 1]
        marks = [mark for mark in _CONDITION.finditer(text) if not _is_in(quantities, mark.start())]
        self._marks = [mark.start() for mark in marks]
        self._ors = [mark.start() for mark in marks if mark["or"]]
        self._options = [option.start() for option in _OPTION.finditer(text)]
        colons = [
            (max(start, end.start() - _LONGEST_LIST), end.start())
            for end, start in zip(ends, self._bounds, strict=False)
            if end[0] == ":"
        ]
        # What leads into a list, as `one of:` and `if it is hot:` do, covers all the items.
        self._conditional_from, self._optional_from = (
            next((end for start, end in colons if _any_in(offsets, start, end)), len(text))
            for offsets in (self._marks, self._options)
        )
        if last_item := re.search(r";\s*(?:and/)?or\b", text):
            opening = text.rfind(":", 0, last_item.start())
            self._optional_from = min(self._optional_from, opening)

    def is_optional(self, start: int, end: int) -> bool:
        """Return whether these words are an option, or one of several alternatives."""
        first, last = self._clause(start)
        near = max(first, start - _LONGEST_LIST), min(last, end + _LONGEST_LIST)
        listed = _any_in(self._ors, *near) or _any_in(self._options, first, end)
        return listed or start > self._optional_from

    def is_firm(self, start: int, end: int, only_before: bool = False) -> bool:
        """Return whether no condition or alternative in their clause qualifies these words.

        An element is required even if what it does is conditional: `a lid that opens when hot`.
        For that, `only_before` disregards the conditions that follow the words.
        """
        first, last = self._clause(start)
        if start > min(self._conditional_from, self._optional_from):
            return False
        if _any_in(self._ors, first, last):
            return False
        return not _any_in(self._marks, first, end if only_before else last)

    def _clause(self, offset: int) -> tuple[int, int]:
        after = bisect_right(self._bounds, offset)
        return self._bounds[after - 1], self._bounds[after]


def _is_in(quantities: Sequence[Quantity], offset: int) -> bool:
    after = bisect_right(quantities, offset, key=attrgetter("start"))
    return after > 0 and offset < quantities[after - 1].end


def _any_in(offsets: Sequence[int], start: int, end: int) -> bool:
    return bisect_left(offsets, start) < bisect_left(offsets, end)
