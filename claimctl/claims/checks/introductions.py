"""Searching the words before a mention for what introduces it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum

from claimctl.claims.checks import lexicon
from claimctl.claims.checks.phrases import may_end_name, word_at
from claimctl.claims.checks.words import (
    Word,
    is_abstract,
    is_adverb,
    is_participle,
    read_words,
    root,
)

_REACH = 14
"""How far from its noun a modifier is looked for, in words."""


class Basis(IntEnum):
    NONE = 0
    DOUBTFUL = 1
    SOUND = 2


class Passage:
    """A claim's words, indexed by what they may introduce."""

    def __init__(self, text: str) -> None:
        self.words = read_words(text)
        self.places: dict[str, list[int]] = defaultdict(list)
        self.first_of_root: dict[str, int] = {}
        for place, word in enumerate(self.words):
            if not word.content:
                continue
            before, after = word_at(self.words, place - 1), word_at(self.words, place + 1)
            # `heat sink`, `heat-sink` and `heatsink` are one name.
            for spelling in {*word.parts, "".join(word.parts), before.parts[-1] + word.parts[0]}:
                self.places[spelling].append(place)
            # `a molded lid` tells of no step that molds anything else.
            if not (word.participle and before.text in lexicon.DETERMINERS and after.content):
                for part in word.parts:
                    self.first_of_root.setdefault(root(part), place)


class Scope:
    """All that a mention can point back to: its claim so far, and that claim's ancestors."""

    def __init__(self, passage: Passage, place: int, ancestors: Sequence[Passage]) -> None:
        self._passages = [(passage, place), *((a, len(a.words)) for a in ancestors)]

    def introduces(self, name: Sequence[str]) -> Basis:
        *modifiers, noun = name
        needed = [word for word in modifiers if not _is_free(word)]
        spellings = [(noun, needed)]
        if modifiers:
            spellings.append((modifiers[-1] + noun, [w for w in needed if w != modifiers[-1]]))
        best = Basis.NONE
        for spelling, wanted in spellings:
            for words, place in self._occurrences(spelling):
                best = max(best, _match(words, place, wanted))
                if best is Basis.SOUND:
                    return best
        return best

    def implies(self, name: Sequence[str]) -> Basis:
        """By words other than the name: `the determination` after `determining`."""
        *modifiers, noun = name
        if not lexicon.ORDINALS.isdisjoint(modifiers):
            return Basis.DOUBTFUL if self._has_several_unnumbered(noun) else Basis.NONE
        if noun == "step" and modifiers and all(map(self.has_root, modifiers)):
            return Basis.SOUND
        if not self.has_root(noun):
            return Basis.NONE
        if all(_is_free(m) or (_tells_what_was_done(m) and self.has_root(m)) for m in modifiers):
            return Basis.SOUND if is_abstract(noun) else Basis.DOUBTFUL
        return Basis.DOUBTFUL if is_abstract(noun) else Basis.NONE

    def has_root(self, word: str) -> bool:
        wanted = root(word)
        return any(p.first_of_root.get(wanted, limit) < limit for p, limit in self._passages)

    def _occurrences(self, spelling: str) -> Iterator[tuple[Sequence[Word], int]]:
        for passage, limit in self._passages:
            places = passage.places.get(spelling)
            if places and places[0] < limit:
                words = passage.words[:limit]
                yield from ((words, place) for place in places if place < limit)

    def _has_several_unnumbered(self, noun: str) -> bool:
        """`two sensors` may go on as `the first sensor`; `a first sensor` gives no second."""
        earlier = list(self._occurrences(noun))
        numbered = any(_ordinals_of(words, place) for words, place in earlier)
        return not numbered and any(words[place].plural for words, place in earlier)


def _is_free(modifier: str) -> bool:
    return modifier in lexicon.FREE_MODIFIERS or is_adverb(modifier)


def _tells_what_was_done(modifier: str) -> bool:
    """`the filtered signal` is the signal that some earlier step filters."""
    return is_participle(modifier) and not modifier.endswith("ing")


def _match(words: Sequence[Word], noun: int, modifiers: Sequence[str]) -> Basis:
    """How well the word at `noun` introduces a name with these modifiers."""
    ordinals = lexicon.ORDINALS.intersection(modifiers)
    others = [word for word in modifiers if word not in ordinals]
    if ordinals and not ordinals <= _ordinals_of(words, noun):
        # `a status of the first link` gives `the first link status`.
        owner = _roots(_words_after(words, noun))
        return Basis.SOUND if others and {*map(root, modifiers)} <= owner else Basis.NONE
    for modifier in others:
        if _tells_what_was_done(modifier):
            about = words[max(noun - 2 * _REACH, 0) : noun + _REACH]
        else:
            about = [*_words_before(words, noun), words[noun], *_words_after(words, noun)]
        if root(modifier) not in _roots(about):
            return Basis.DOUBTFUL
    return Basis.SOUND if may_end_name(words, noun) else Basis.DOUBTFUL


def _roots(words: Iterable[Word]) -> set[str]:
    return {root(part) for word in words for part in (*word.parts, "".join(word.parts))}


def _words_before(words: Sequence[Word], noun: int) -> Iterator[Word]:
    """Back to the article, and over it to the `upper` of `an upper and a lower plate`."""
    for place in range(noun - 1, max(noun - _REACH, -1), -1):
        word = words[place]
        if word.text in lexicon.DETERMINERS:
            other, joint = word_at(words, place - 2), word_at(words, place - 1)
            if joint.content:
                yield joint
            elif word_at(words, place - 3).text in lexicon.DETERMINERS:
                yield other
            return
        if word.text in (";", ":") or word.text in lexicon.CLAUSE_OPENERS:
            return
        yield word


def _words_after(words: Sequence[Word], noun: int) -> Iterator[Word]:
    """`a signal for control` and `a face of the valve` give `control signal` and `valve face`."""
    for place in range(noun + 1, min(noun + _REACH, len(words))):
        word = words[place]
        opens_another = word.text in lexicon.DETERMINERS and words[place - 1].text != "of"
        if opens_another or word.text in (",", ";", ":", "and"):
            return
        yield word


def _ordinals_of(words: Sequence[Word], noun: int) -> set[str]:
    """Of `a first and a second gear` or `a first set of gears`, not of `a first pin and a gear`."""
    found: set[str] = set()
    listing = False
    for place in range(noun, max(noun - _REACH, -1), -1):
        word = words[place]
        if ordinals := lexicon.ORDINALS.intersection(word.parts):
            found |= ordinals
        elif word.text in (",", "to", "through", *lexicon.COORDINATORS, *lexicon.DETERMINERS):
            listing = True
        elif listing or not (word.content or word.text in ("of", "(", ")", "/", "-")):
            break
    return found
