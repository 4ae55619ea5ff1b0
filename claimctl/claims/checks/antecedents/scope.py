"""Searches the words before a mention for what introduces it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from claimctl.claims.checks import lexicon
from claimctl.claims.checks.recitals import Inheritance, Passage, Recital
from claimctl.claims.checks.tree import ALL, Claims, latest_first, places_of, union
from claimctl.claims.checks.words import Word, is_abstract, is_adverb, is_participle, root

_PICKING = lexicon.FREE_MODIFIERS - lexicon.STATES
_MAKING = ("mixing", "combining", "adding", "reacting", "dissolving", "stirring", "blending")
_RESULTS = lexicon.word_set("""
    sum total average count suspension change increase decrease transfer read update estimate search
    assay
""")
"""A verb of the same root implies these: `changing` gives `the change`."""
_NOUN_ENDING = re.compile(r"(?:e|e?ment|ion)\Z")
_MOST_RECITALS = 100
"""One mention is compared with at most this many recitals, which keeps a check linear."""


class ElementName:
    """A name is a noun and its modifiers, each in the singular and without hyphens."""

    def __init__(self, parts: Sequence[str]) -> None:
        *self.modifiers, self.noun = parts
        needed = {word for word in self.modifiers if not _is_free(word)}
        self.ordinals = needed & lexicon.ORDINALS
        self.qualifiers = needed - lexicon.ORDINALS
        self.done = {root(word) for word in self.qualifiers if _tells_what_was_done(word)}
        self._traits = {root(word) for word in self.qualifiers if not _tells_what_was_done(word)}
        self.roots = set(map(root, needed))
        self.nearby = self._traits | self.done
        """The roots that must stand near a noun for it to have this name."""

    @classmethod
    def of(cls, words: Sequence[Word]) -> "ElementName":
        return cls([part for word in words if word.content for part in word.parts])

    def spellings(self) -> Iterator["ElementName"]:
        yield self
        if len(self.modifiers) > 1:
            first, second, *others = self.modifiers
            yield ElementName([first + second, *others, self.noun])
        if self.modifiers:
            last = self.modifiers[-1]
            yield ElementName(
                [*(word for word in self.modifiers if word != last), last + self.noun]
            )

    def is_introduced_by(self, recital: Recital) -> bool:
        if not self.is_numbered_as(recital):
            # `a status of the first link` gives `the first link status`.
            owned = self.roots - self.done <= recital.roots_after
            return bool(self._traits) and owned and self.done <= recital.roots_nearby
        return recital.is_noun and self.fits(recital)

    def fits(self, recital: Recital) -> bool:
        """Return whether a recital of the noun has this name's modifiers near it."""
        return (
            self.is_numbered_as(recital)
            and (not self._traits or self._traits <= recital.roots_in_phrase)
            and (not self.done or self.done <= recital.roots_nearby)
        )

    def is_whole_name_of(self, recital: Recital) -> bool:
        return bool(recital.name) and ElementName.of(recital.name).roots == self.roots

    def is_numbered_as(self, recital: Recital) -> bool:
        return not self.ordinals or self.ordinals <= recital.ordinals


@dataclass(frozen=True, slots=True)
class Scope:
    """All that a mention can point back to: its claim up to `limit`, and the earlier claims.

    Answers are sets of claims, so that one search serves a claim and each of its parents: a claim
    is in the set if the mention would be sound under it. `ALL` is sound wherever it stands.
    """

    passage: Passage
    limit: int
    inheritance: Inheritance
    claim: Claims
    """The mention's own claim, or the heir of all if its parent is in doubt."""
    asked: Claims
    """The claims that answers must be right for. The search ends when it has them all."""
    searched: Claims
    """The earlier claims from which any of `asked` inherits."""

    def introduces(self, name: ElementName) -> Claims:
        found = 0
        for spelt in name.spellings():
            if _introduces(self.passage, spelt, self.limit):
                return ALL
            candidates = self.searched & self.inheritance.reciting(spelt.noun, spelt.nearby)
            for tried, place in enumerate(places_of(candidates)):
                passage, heirs = self.inheritance.passages[place], self.inheritance.heirs[place]
                if tried == _MOST_RECITALS:
                    return ALL
                if heirs & self.asked & ~found and _introduces(passage, spelt, len(passage.words)):
                    found |= heirs
                    if not self.asked & ~found:
                        return found
        return found

    def implies(self, name: ElementName) -> Claims:
        """Return the claims whose other words imply a name, as `mixing` implies `the mixture`."""
        found = self._implies_plainly(name) | self._has_owner_and_part(name)
        if not name.done:
            return found
        # `the received signal` is `a signal`, however far from it the receiving was told.
        steps = [word for word in name.modifiers if _tells_what_was_done(word)]
        plain = ElementName([*(word for word in name.modifiers if word not in steps), name.noun])
        return found | (self.introduces(plain) & self.has_roots(*steps))

    def _has_owner_and_part(self, name: ElementName) -> Claims:
        """`the fuel cell inlet` is `an inlet` of `a fuel cell`. One word is too weak an owner."""
        words = [*name.modifiers, name.noun]
        cuts = range(2, len(words)) if not name.ordinals else ()
        halves = ((ElementName(words[:cut]), ElementName(words[cut:])) for cut in cuts)
        return union(
            self.introduces(owner) & self.introduces(part)
            for owner, part in halves
            if owner.qualifiers and any(map(part.is_whole_name_of, self.recitals(part.noun)))
        )

    def _implies_plainly(self, name: ElementName) -> Claims:
        if name.ordinals:
            return 0
        if name.noun == "step" and name.modifiers:
            return self.has_roots(*name.modifiers)
        if not all(map(_tells_what_was_done, name.qualifiers)):
            # `a rotor` has `the rotor axis`, and `beam sweeping` is `the beam sweep`.
            inherent = name.noun in lexicon.INHERENT - lexicon.PARTS
            gerund = ElementName([*name.modifiers, f"{_NOUN_ENDING.sub('', name.noun)}ing"])
            return self.introduces(ElementName(name.modifiers) if inherent else gerund)
        if is_abstract(name.noun) or name.noun in _RESULTS:
            return self.has_roots(name.noun, *name.qualifiers)
        # What is `patterned` has `the pattern`.
        stem = name.noun.removesuffix("e")
        done = union(self.has_spelling(f"{stem}{end}") for end in ("ed", f"{stem[-1:]}ed"))
        if name.noun in lexicon.PRODUCTS:
            done |= union(map(self.has_roots, _MAKING))
        return done & self.has_roots(*name.qualifiers)

    def resembles(self, name: ElementName) -> bool:
        """Return whether the noun has been recited, even with other qualifiers or as no noun."""
        return self.holds(self.introduces(name)) or any(
            spelt.is_numbered_as(recital)
            for spelt in name.spellings()
            for recital in self.recitals(spelt.noun)
        )

    def hints_at(self, name: ElementName) -> bool:
        if name.ordinals:
            # `two sensors` may go on as `the first sensor`; `a first sensor` gives no second.
            earlier = list(self.recitals(name.noun))
            numbered = any(r.ordinals and r.opener not in lexicon.DEFINITE for r in earlier)
            return not numbered and any(recital.plural for recital in earlier)
        if is_abstract(name.noun):
            return self.holds(self.has_roots(name.noun))
        done = all(map(_tells_what_was_done, name.qualifiers))
        return done and self.holds(self.has_roots(name.noun, *name.qualifiers))

    def has_roots(self, *words: str) -> Claims:
        found = ALL
        for word in words:
            if self.passage.first_of_root.get(root(word), self.limit) >= self.limit:
                found &= self.inheritance.heirs_of_root(word)
        return found

    def has_spelling(self, word: str) -> Claims:
        """Return the claims under which this very word has come before."""
        earlier = any(self.passage.recitals_before(word, self.limit))
        return ALL if earlier else self.inheritance.heirs_of_spelling(word)

    def holds(self, claims: Claims) -> bool:
        """Return whether an answer is yes for the mention's own claim."""
        return bool(claims & self.claim)

    def recitals(self, noun: str) -> Iterator[Recital]:
        """Yield the recitals of a noun that the mention can point back to, the latest first."""
        return islice(self._all_recitals(noun), _MOST_RECITALS)

    def _all_recitals(self, noun: str) -> Iterator[Recital]:
        yield from self.passage.recitals_before(noun, self.limit)
        for place in latest_first(self.searched & self.inheritance.reciting(noun)):
            yield from reversed(self.inheritance.passages[place].recitals[noun])


def _introduces(passage: Passage, name: ElementName, limit: int) -> bool:
    """Return whether a passage introduces a name. With too many candidates, assume it does."""
    candidates = enumerate(passage.recitals_near(name.noun, name.nearby, limit))
    return any(tried == _MOST_RECITALS or name.is_introduced_by(r) for tried, r in candidates)


def _is_free(modifier: str) -> bool:
    return modifier in _PICKING or is_adverb(modifier)


def _tells_what_was_done(modifier: str) -> bool:
    """Return whether a modifier points back to a step, as in `the filtered signal`."""
    return is_participle(modifier) and not modifier.endswith("ing")
