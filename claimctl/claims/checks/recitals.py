"""Records each noun of a claim with the words around it, and the claims that inherit it."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from operator import attrgetter

from claimctl.claims.checks import lexicon
from claimctl.claims.checks.phrases import is_modifier, may_end_name, word_at
from claimctl.claims.checks.tree import Claims
from claimctl.claims.checks.words import Word, read_words, root

_LISTING = lexicon.RANGE_WORDS | lexicon.COORDINATORS | lexicon.DETERMINERS | {","}
_OWNING = lexicon.word_set("has having includes including comprises comprising")
_OF = ("of", "for")
_LONGEST_NAME = 6
_PLACE = attrgetter("place")
_FEW_RECITALS = 16
_REACH = 14
"""A modifier is looked for within this many words of its noun."""


class Recital:
    """A recital is one occurrence of a noun."""

    def __init__(self, words: Sequence[Word], place: int) -> None:
        self.words, self.place = words, place

    @cached_property
    def is_noun(self) -> bool:
        """Whether the noun can end a name here, as `control` cannot in `a control unit`."""
        return may_end_name(self.words, self.place)

    @cached_property
    def start(self) -> int:
        """The place of the first of the modifiers that stand right before the noun."""
        start = self.place
        while start > self.place - _LONGEST_NAME and is_modifier(self.words, start - 1):
            start -= 1
        return start

    @cached_property
    def name(self) -> Sequence[Word]:
        """The words `flat lid` of `a flat lid`, or none unless a plain phrase ends here."""
        words = self.words[self.start : self.place + 1]
        opened = self.opener in lexicon.DETERMINERS or self.opener == "one"
        # `receiving first data` has no article.
        if not opened and len(words) > 1 and not self.plural and words[-2].text in lexicon.ORDINALS:
            words, opened = words[-2:], len(self.ordinals) == 1
        return words if opened and self.is_noun else ()

    @property
    def opener(self) -> str:
        return word_at(self.words, self.start - 1).text

    @property
    def written(self) -> str:
        return " ".join(word.written for word in self.name)

    @property
    def plural(self) -> bool:
        return self.words[self.place].plural

    @cached_property
    def ordinals(self) -> set[str]:
        """The noun's ordinals. `a first and a second gear` gives the gear two."""
        found: set[str] = set()
        listing = False
        for place in range(self.place, max(self.place - _REACH, -1), -1):
            word = self.words[place]
            if ordinals := lexicon.ORDINALS.intersection(word.parts):
                found |= ordinals
                if word_at(self.words, place + 1).text in lexicon.RANGE_WORDS:
                    ranks = sorted(map(lexicon.RANKS.index, found))
                    found.update(lexicon.RANKS[ranks[0] : ranks[-1]])
            elif word.text in _LISTING:
                listing = True
            elif listing or not (word.content or word.text in ("of", "(", ")", "/", "-")):
                break
        return found

    @cached_property
    def roots_after(self) -> set[str]:
        return _roots(self._words_after())

    @cached_property
    def roots_in_phrase(self) -> set[str]:
        return _roots((*self._words_before(), self.words[self.place])) | self.roots_after

    @cached_property
    def roots_nearby(self) -> set[str]:
        return _roots(self.words[max(self.place - 2 * _REACH, 0) : self.place + _REACH])

    def _words_before(self) -> Iterator[Word]:
        """Yield the words back to the article, and the `upper` of `an upper and a lower plate`."""
        words = self.words
        for place in range(self.place - 1, max(self.place - _REACH, -1), -1):
            word = words[place]
            if word.text in lexicon.DETERMINERS:
                other, joint = word_at(words, place - 2), word_at(words, place - 1)
                if joint.text in _OWNING:
                    # `the collar has a notch` gives `the collar notch`.
                    yield word_at(words, place - 3) if other.text in ("further", "also") else other
                elif joint.content:
                    yield joint
                elif word_at(words, place - 3).text in lexicon.DETERMINERS:
                    yield other
                return
            if word.text in (";", ":") or word.text in lexicon.CLAUSE_OPENERS:
                return
            yield word

    def _words_after(self) -> Iterator[Word]:
        """Yield the words that may become modifiers: `a face of the valve` is `the valve face`."""
        words = self.words
        for place in range(self.place + 1, min(self.place + _REACH, len(words))):
            word = words[place]
            opens_another = word.text in lexicon.DETERMINERS and words[place - 1].text not in _OF
            if opens_another or word.text in (",", ";", ":", "and"):
                return
            yield word


class Passage:
    """A passage is a claim's words, indexed by what they may introduce."""

    def __init__(self, text: str) -> None:
        self.words = read_words(text)
        self.recitals: dict[str, list[Recital]] = defaultdict(list)
        self.first_of_root: dict[str, int] = {}
        for place, word in enumerate(self.words):
            if not word.content:
                continue
            before, after = word_at(self.words, place - 1), word_at(self.words, place + 1)
            recital = Recital(self.words, place)
            # `heat sink`, `heat-sink` and `heatsink` are one name.
            for spelling in {*word.parts, "".join(word.parts), before.parts[-1] + word.parts[0]}:
                self.recitals[spelling].append(recital)
            # `a molded lid` tells of no step that molds anything else.
            if not (word.participle and before.text in lexicon.DETERMINERS and after.content):
                for part in word.parts:
                    self.first_of_root.setdefault(root(part), place)

    @cached_property
    def labels(self) -> dict[str, int]:
        """The place at which each label in parentheses, such as the `A` of `(A)`, first stands."""
        triples = reversed(
            list(enumerate(zip(self.words, self.words[1:], self.words[2:], strict=False)))
        )
        return {b.written: at for at, (a, b, c) in triples if (a.text, c.text) == ("(", ")")}

    @cached_property
    def places_of_root(self) -> dict[str, list[int]]:
        places = defaultdict(list)
        for place, word in enumerate(self.words):
            for stem in _roots([word]):
                places[stem].append(place)
        return dict(places)

    def recitals_before(
        self, spelling: str, limit: int, among: tuple[int, int] | None = None
    ) -> Iterator[Recital]:
        """Yield the recitals of a noun, the latest first.

        Each is read as if the claim ended at `limit`, so that no mention describes itself.
        """
        recitals = self.recitals.get(spelling, ())
        first, end = (bisect_left(recitals, place, key=_PLACE) for place in among or (0, limit))
        for recital in map(recitals.__getitem__, reversed(range(first, end))):
            if recital.place + _REACH <= limit or limit >= len(self.words):
                yield recital
            else:
                start = max(recital.place - 2 * _REACH, 0)
                yield Recital(self.words[start : limit + 1], recital.place - start)

    def recitals_after(self, spelling: str, since: int, most: int) -> Sequence[Recital]:
        recitals = self.recitals.get(spelling, ())
        first = bisect_left(recitals, since, key=_PLACE)
        return recitals[first : first + most]

    def recitals_near(self, spelling: str, roots: Collection[str], limit: int) -> Iterator[Recital]:
        """Yield at least those of `recitals_before` that have all the roots within reach.

        Where a noun is frequent, only the neighbourhood of the rarest root is searched.
        """
        if not roots or len(self.recitals.get(spelling, ())) <= _FEW_RECITALS:
            yield from self.recitals_before(spelling, limit)
            return
        places = min((self.places_of_root.get(stem, ()) for stem in roots), key=len)
        for place in map(places.__getitem__, reversed(range(bisect_left(places, limit)))):
            among = place - _REACH, min(place + 2 * _REACH + 1, limit)
            yield from self.recitals_before(spelling, limit, among)


class Inheritance:
    """Holds what the claims read so far hand down, and to which claims."""

    def __init__(self, claims: int) -> None:
        self.heir_of_all: Claims = 1 << claims
        """This stands for a claim beyond the last, which depends on every other."""
        self.passages: list[Passage] = []
        self.heirs: list[Claims] = []
        self._reciting: dict[str, Claims] = defaultdict(int)
        self._using: dict[str, Claims] = defaultdict(int)
        self._spellings: dict[str, Claims] = defaultdict(int)
        self._roots: dict[str, Claims] = defaultdict(int)

    def add(self, passage: Passage, heirs: Claims) -> None:
        claim = 1 << len(self.passages)
        heirs |= self.heir_of_all
        self.passages.append(passage)
        self.heirs.append(heirs)
        for spelling in passage.recitals:
            self._reciting[spelling] |= claim
            self._spellings[spelling] |= heirs
        for stem in passage.places_of_root:
            self._using[stem] |= claim
        for stem in passage.first_of_root:
            self._roots[stem] |= heirs

    def reciting(self, spelling: str, roots: Iterable[str] = ()) -> Claims:
        """Return the claims whose own text has this noun and all these roots."""
        claims = self._reciting.get(spelling, 0)
        for stem in roots:
            claims &= self._using.get(stem, 0)
        return claims

    def heirs_of_spelling(self, spelling: str) -> Claims:
        return self._spellings.get(spelling, 0)

    def heirs_of_root(self, word: str) -> Claims:
        return self._roots.get(root(word), 0)


def _roots(words: Iterable[Word]) -> set[str]:
    return {root(part) for word in words for part in (*word.parts, "".join(word.parts))}
