"""Finds what claims say that their description does not: words, numbers and reversals.

The checker's rules for support look at names and are lenient, since a person wrote the claim. A
model is held to every word.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from claimctl.claims.checks import lexicon
from claimctl.claims.checks.description import Description, plain_words, word_key
from claimctl.claims.checks.meaning.quantities import NUMBER, number_value
from claimctl.claims.checks.meaning.units import UNIT, unit_name
from claimctl.claims.checks.words import Word, read_words
from claimctl.claims.english.inflection import inflect, possible_tags
from claimctl.claims.references import find_references
from claimctl.grounding.cleaning import in_written_english

CLAIM_WORDS = lexicon.TRANSITIONS | lexicon.word_set("""
    claim comprise comprises include includes further configured allow method device step steps
    plurality least one
""")
"""A drafter may use these whatever the description says."""

_MORE = lexicon.word_set("""
    more greater higher larger longer wider thicker faster above over exceeds exceeding exceed
    increase increases increasing increased least minimum after
""")
_LESS = lexicon.word_set("""
    less fewer lower smaller shorter narrower thinner slower below under decrease decreases
    decreasing decreased reduce reduces reducing reduced most maximum before
""")
_NEGATIONS = lexicon.word_set("not no never cannot without neither nor")
_QUANTITY = re.compile(rf"(?<![\w.,(])(?P<number>{NUMBER})(?![\d)])(?:[\s-]?(?P<unit>{UNIT}))?")


class Unsupported(NamedTuple):
    start: int
    words: str


class _Link(NamedTuple):
    """Two content words in a row, and any comparison or negation between them."""

    stems: tuple[str, str]
    sense: str
    place: tuple[int, int]


def stems(text: str) -> list[str]:
    """Return the stems of the words that say something about the invention.

    An ordinal stays with the next word, since `first lid` and `second lid` are different things.
    """
    found: list[str] = []
    for word in filter(_is_telling, read_words(text)):
        for part in word.parts:
            is_ranked = bool(found) and found[-1] in lexicon.ORDINALS
            found.append(f"{found.pop()} {_stem(part)}" if is_ranked else _stem(part))
    return found


class Support:
    """This knows what one description supports."""

    def __init__(self, description: str) -> None:
        text = in_written_english(description)
        self._index = Description(text)
        self._senses: dict[tuple[str, str], set[str]] = defaultdict(set)
        for link in _links(read_words(text)):
            self._senses[link.stems].add(link.sense)

    def lacks(self, claim: str) -> list[Unsupported]:
        """Return the claim's words and quantities that the description does not bear out."""
        for reference in find_references(claim):
            claim = claim[: reference.start].ljust(reference.end) + claim[reference.end :]
        words, quantities = read_words(claim), list(_QUANTITY.finditer(claim))
        places = [found.span() for found in quantities if not self._has_quantity(found)]
        for link in _links(words):
            described = self._senses.get(link.stems)
            if described and all(_reverses(link.sense, other) for other in described):
                places.append(link.place)
        judged = [*places, *(found.span() for found in quantities)]
        for word in filter(_is_telling, words):
            is_judged = any(start <= word.start < end for start, end in judged)
            if not is_judged and not all(map(self._has_word, plain_words(word.text))):
                places.append((word.start, word.end))
        return [Unsupported(a, " ".join(claim[a:b].split())) for a, b in sorted(places)]

    def _has_quantity(self, found: re.Match[str]) -> bool:
        unit = unit_name(found["unit"]) if found["unit"] else ""
        is_an_article = found[0].lower() in ("one", "one second")  # `at least one second gear`
        return is_an_article or self._index.has_number(number_value(found["number"]), unit)

    def _has_word(self, word: str) -> bool:
        """`making` is supported by `made`. Labels and ordinals need no support."""
        if len(word) < 2 or word in lexicon.ORDINALS or self._index.has_word(word):
            return True
        is_a_verb = not {*"VBGP"}.isdisjoint(possible_tags(word))
        return is_a_verb and any(self._index.has_word(inflect(word, f)) for f in ("VB", "VBN"))


@lru_cache(maxsize=8)
def support_of(description: str) -> Support:
    return Support(description)


@lru_cache(maxsize=65_536)
def _stem(word: str) -> str:
    """Return what `makes`, `making` and `made` share."""
    is_irregular = not word.endswith("ed") and "P" in possible_tags(word)
    return word_key(inflect(word, "VB") if is_irregular else word)


def _reverses(first: str, second: str) -> bool:
    """To add or drop a comparison is no reversal, but to add or drop a negation is."""
    are_opposed = {first[-4:], second[-4:]} == {"more", "less"}
    return are_opposed or first.count("not") != second.count("not")


def _is_telling(word: Word) -> bool:
    return word.content and word.text not in CLAIM_WORDS


def _links(words: Sequence[Word]) -> Iterator[_Link]:
    """`wall is thicker than 2` has one sense, with `not` a second, and `wall is 2` a third."""
    before, sense = None, ""
    for at, word in enumerate(words):
        around = [each.text for each in words[max(at - 2, 0) : at + 2]]
        # `at least one` and `one or more` only count, and `most` with no `at` compares nothing.
        compares = "one" not in around and (word.text not in ("least", "most") or "at" in around)
        if word.text in _NEGATIONS:
            sense += "not "
        elif word.text in _MORE or word.text in _LESS:
            sense += ("more" if word.text in _MORE else "less") * compares
        elif word.text in (".", ";", ":", "wherein"):
            before, sense = None, ""
        elif _is_telling(word):
            if before:
                pair = _stem(before.parts[-1]), _stem(word.parts[0])
                yield _Link(pair, sense, (before.start, word.end))
            before, sense = word, ""
