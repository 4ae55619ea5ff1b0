"""Turns a claim into propositions, by walking its terms and the words that link them.

The walk keeps the subject of the current clause and the latest term. A finite verb speaks of the
subject, and a participle, a preposition or `which` speaks of the latest term.
"""

import re
from bisect import bisect_left
from dataclasses import replace
from functools import lru_cache

from claimctl.claims.checks import lexicon
from claimctl.claims.checks.meaning.conditions import Conditions
from claimctl.claims.checks.meaning.grammar import (
    FILLERS,
    essential_words,
    is_filler,
    is_finite,
    is_gerund,
    may_be_noun,
    opens_term,
)
from claimctl.claims.checks.meaning.quantities import Quantity, find_quantities
from claimctl.claims.checks.meaning.relations import HAS, IS, read_relation
from claimctl.claims.checks.meaning.terms import ARTICLES, read_term, tail_roots
from claimctl.claims.checks.meaning.values import (
    STEP,
    Key,
    Meaning,
    Measure,
    Proposition,
    Relation,
    Term,
)
from claimctl.claims.checks.phrases import word_at
from claimctl.claims.checks.words import Word, is_abstract

_CLAUSE_STARTS = (lexicon.CLAUSE_OPENERS - {"that", "which", "but"}) | {";", ":", "."}
_JOINTS = lexicon.COORDINATORS | {",", "but", "yet"}
_BEFORE_BARE_NOUN = lexicon.word_set("of with without from than in on")
_DIMENSIONS = {"thick": "thickness", "long": "length", "wide": "width", "deep": "depth"}
_DIMENSIONS |= {"high": "height", "tall": "height", "weigh": "weight"}
_AMOUNTS = lexicon.word_set("amount content concentration proportion percentage")
_LACKING = re.compile(r"([a-z]{3,}?)-?(?:less|free)")
_LONGEST_LINK = 12
_LONGEST_SUBJECT = 60


@lru_cache(maxsize=2048)
def read_meaning(text: str, body_start: int = 0) -> Meaning:
    """Return what a claim says. The words before `body_start` only name its subject."""
    return _Walk(text, body_start).run()


class _Walk:
    """One pass over a claim. `link` holds the words since the latest term."""

    def __init__(self, text: str, body_start: int) -> None:
        self.meaning = Meaning(quantities=find_quantities(text))
        self.words = essential_words(text)
        self.starts = [word.start for word in self.words]
        self.quantity_at = {
            place: quantity
            for quantity in self.meaning.quantities
            for place in range(self.place_of(quantity.start), self.place_of(quantity.end))
            if quantity.start >= body_start
        }
        self.conditions = Conditions(text, self.meaning.quantities)
        self.body_start = body_start
        self.subject: Term | None = None
        self.latest: Term | None = None
        self.link: list[Word] = []
        self.previous: Proposition | None = None
        """The proposition that a list or an `and` would continue."""
        self.heading: tuple[Term, Relation] | None = None
        """What the items after the latest colon are said to be."""
        self.pending: Quantity | None = None
        """A quantity that belongs to the next term, as in `5% of tin`."""
        self.waived: dict[Key, int] = {}
        """For each thing whose amount may be none, how many terms were required until then."""

    def place_of(self, offset: int) -> int:
        return bisect_left(self.starts, offset)

    def run(self) -> Meaning:
        place = 0
        if found := read_term(self.words, 0, ()):
            subject = replace(found[0], owner=None, tail=frozenset())
            self.meaning.subject = self.subject = self.latest = subject
            place = max(found[1], self.place_of(self.body_start))
        while place < len(self.words):
            place = self.step(place)
        self.close_link()
        self.meaning.required = [
            term
            for number, term in enumerate(self.meaning.required)
            if number >= self.waived.get(term.key, 0)
        ]
        return self.meaning

    def step(self, place: int) -> int:
        word, following = self.words[place], word_at(self.words, place + 1)
        if quantity := self.quantity_at.get(place):
            return self.take_quantity(quantity)
        before = word_at(self.words, place - 1).text
        opens = before == "in" or following.text in ARTICLES or not self.subject
        if word.text in _CLAUSE_STARTS or (word.text in ("that", "which") and opens):
            self.start_clause(word)
        elif found := self.term_at(place):
            self.take_term(*found)
            return found[1]
        else:
            if word.text in _JOINTS and self.said():
                self.close_link(self.shared_object(place))
            self.link = [*self.link[-_LONGEST_LINK:], word]
        return place + 1

    def said(self) -> tuple[str, ...]:
        """Return the words of the link, without the commas and conjunctions."""
        return tuple(word.text for word in self.link if word.text not in _JOINTS)

    def term_at(self, place: int) -> tuple[Term, int] | None:
        """Return the term that starts at a word, if one does, and the place after it."""
        word, following, said = self.words[place], word_at(self.words, place + 1), self.said()
        if word.text in ("itself", "themselves"):
            own, _ = self.speaks_of()
            if not (own and said) or said[-1] in lexicon.AUXILIARIES or following.content:
                return None
            itself = replace(own, start=word.start, end=word.end, article="itself")
            return replace(itself, tail=frozenset()), place + 1
        has = bool(said) and read_relation(said, True).name == HAS
        follows_step = self.link and self.subject and self.subject.article == STEP
        if is_gerund(word) and (has or (not said and (follows_step or not self.subject))):
            tail = tail_roots(self.words, place + 1)
            return Term(word.start, word.end, word.parts, STEP, tail=tail), place + 1
        if (word.text, following.text) == ("each", "of"):
            if not (found := read_term(self.words, place + 2, self.quantity_at)):
                return None
            return replace(found[0], start=word.start, article="each", several=True), found[1]
        # A noun without an article is known by its place: `comprises tin`, `tin and lead`.
        if said:
            expected = has or said[-1] in _BEFORE_BARE_NOUN
        else:
            expected = not self.subject or bool(
                self.link and self.previous and self.previous.object
            )
        if opens_term(word, following) or (may_be_noun(word) and (expected or self.pending)):
            return read_term(self.words, place, self.quantity_at)
        return None

    def start_clause(self, word: Word) -> None:
        said = self.said()
        if word.text == ":" and said and (owner := self.speaks_of()[0]):
            self.heading = owner, read_relation(said, True)
            self.link = []
        elif word.text not in (";", ":"):
            self.heading = self.heading if word.text != "wherein" else None
            self.link = [each for each in self.link if each.text != "in"]
        self.close_link()
        self.subject = self.latest = self.previous = self.pending = None

    def speaks_of(self) -> tuple[Term | None, bool]:
        """Return the term that the link speaks of, and whether the grammar makes that sure."""
        said = [word for word in self.link if word.text not in _JOINTS and not is_filler(word)]
        subject, latest, previous = self.subject, self.latest, self.previous
        if not said or not subject:
            return subject, subject is self.latest
        if said[0].text in ("which", "that"):
            return latest, True
        if self.link[0].text in _JOINTS and previous:
            if previous.subject is subject or self.link[-len(said)].text != "and":
                return previous.subject, previous.sure and previous.subject is subject
            return (subject if is_finite(said[0]) else previous.subject), False
        if latest is subject:
            return subject, True
        if is_finite(said[0]):
            return subject, False
        if previous and previous.relation.name == HAS and latest and not latest.definite:
            return latest, said[0].text not in lexicon.PREPOSITIONS
        return latest, False

    def take_term(self, term: Term, end: int) -> None:
        """Make a term the object of the link, the next item of a list, or a clause's subject."""
        said, previous, outer = self.said(), self.previous, self.subject
        following = word_at(self.words, end + (word_at(self.words, end).text in FILLERS))
        opens_clause = is_finite(following) or following.text == "being"
        opens_clause |= term.article == "each"
        opens_clause |= term.definite and following.participle and bool(self.link)
        if said and self.subject:
            subject, sure = self.speaks_of()
            assert subject is not None
            term = self.state(subject, read_relation(said, True), term, sure)
        elif self.link and previous and previous.object and not (said or opens_clause):
            term = self.state(previous.subject, previous.relation, term, False, listed=True)
        elif following.text == "is" and self.is_subject_unfinished(term):
            pass  # In `a sum of the height and the width is small`, the width is no subject.
        elif not self.link and self.latest and self.latest.article == STEP:
            term = self.state(self.latest, Relation("acts on"), term, True)
        elif said[:1] == ("there",) and self.meaning.subject:
            self.subject = term = self.state(self.meaning.subject, Relation(HAS), term, True)
        else:
            if self.heading and not (term.definite or opens_clause or self.subject):
                term = self.state(*self.heading, term, True, listed=True)
            elif said and self.meaning.subject:
                term = self.state(self.meaning.subject, read_relation(said, True), term, False)
            self.subject = term
        if term.article == STEP:
            self.subject = term
        proposition = self.previous if self.previous and self.previous.object is term else None
        # `5% of the cells` is a share of the cells, and says nothing of how many there are.
        if self.pending and not term.definite:
            holder = term.owner or (proposition.subject if proposition else outer)
            self.measure(replace(term, owner=holder), self.pending)
        self.meaning.terms.append(term)
        denied = term.article == "no" or (proposition and proposition.relation.negated)
        may_be_none = self.pending and self.pending.low <= 0
        if not (denied or may_be_none or self.conditions.is_optional(term.start, term.end)):
            self.meaning.required += filter(None, (term, term.owner))
        self.latest, self.link, self.pending = term, [], None

    def is_subject_unfinished(self, term: Term) -> bool:
        """Return whether a term after `and` comes before the verb of the clause's subject."""
        if not self.subject or self.subject is self.meaning.subject or self.subject.article == STEP:
            return False
        first, last = self.place_of(self.subject.start), self.place_of(term.start)
        joined = [word.text for word in self.link] == ["and"] and last - first < _LONGEST_SUBJECT
        return joined and not any(map(is_finite, self.words[first:last]))

    def state(
        self, subject: Term, relation: Relation, term: Term, sure: bool, listed: bool = False
    ) -> Term:
        """Record a proposition, and return its object with any owner that this implies."""
        if "no" in (term.article, subject.article):
            relation = replace(relation, negated=True)
        if relation.name == HAS and self.pending and term.definite:
            relation = Relation("makes up")  # `the salt comprises 5% of the composition`
        if not term.owner and term.article in ("a", "its") and _is_property(term):
            owner = subject if relation.name == HAS else self.subject
            if term.article == "its" and subject.owner:
                owner = subject.owner
            term = replace(term, owner=owner and replace(owner, owner=None))
        elif relation.order and _is_had(subject) and term.definite and not _is_property(term):
            # `a width greater than the lid` compares two widths.
            term = replace(subject, start=term.start, end=term.end, owner=term, tail=term.tail)
        start = term.start if listed else min(subject.start, term.start)
        if subject is self.meaning.subject and self.link and not listed:
            start = next((w.start for w in self.link if w.text not in _JOINTS), start)
        firm = self.conditions.is_firm(term.start, term.end, only_before=relation.name == HAS)
        firm &= not (self.pending and self.pending.low <= 0)  # `less than 1% of tin` may be none.
        self.previous = Proposition(start, term.end, subject, relation, term, firm, sure)
        self.meaning.propositions.append(self.previous)
        return term

    def shared_object(self, joint: int) -> Term | None:
        """Return the `the lid` of `is wider and longer than the lid`, for the first adjective."""
        if self.words[joint].text == "and" and word_at(self.words, joint + 2).text == "than":
            found = read_term(self.words, joint + 3, self.quantity_at)
            return found[0] if found and self.link[-1].text.endswith("er") else None
        return None

    def close_link(self, than: Term | None = None) -> None:
        """Record a link that no term follows, such as `is red`."""
        said, (subject, sure) = self.said(), self.speaks_of()
        lacked = _LACKING.fullmatch(said[-1]) if len(said) > 1 and said[0] == "is" else None
        if subject and lacked:
            term = Term(self.link[-1].start, self.link[-1].end, (lacked[1],), "no")
            self.state(subject, Relation(HAS), term, sure)
        elif subject and than:
            self.state(subject, read_relation((*said, "than"), True), than, sure)
        elif subject and any(word.content for word in self.link):
            relation, end = read_relation(said, False), self.link[-1].end
            if subject.article == "no":
                relation = replace(relation, negated=not relation.negated)
            firm = self.conditions.is_firm(self.link[0].start, end)
            self.previous = Proposition(subject.start, end, subject, relation, None, firm, sure)
            self.meaning.propositions.append(self.previous)
        self.link = []

    def take_quantity(self, quantity: Quantity) -> int:
        """Give a quantity to the term before it or keep it for the next. Return the next place."""
        end = self.place_of(quantity.end)
        said, following = self.said(), word_at(self.words, end)
        relation = read_relation(said, True)
        is_listed = relation.name == HAS or (not said and (self.link or not self.latest))
        if is_listed and (following.text == "of" or following.content):
            self.pending = quantity
            return end + (following.text == "of")
        term = self.latest if said in ((), ("of",)) else self.speaks_of()[0]
        # In `is 50% glycerol`, the quantity is not the term's own.
        is_of_another = may_be_noun(following) and following.text not in _DIMENSIONS
        # In `5 to 9 mm, particularly 7 mm`, the second quantity is one more of a list.
        stated = not all(is_filler(word) or word.text in _JOINTS | {"more"} for word in self.link)
        if term and (stated or not self.link) and not (relation.negated or is_of_another):
            verb = "" if relation.name in (IS, "of", "equals", "presen") else relation.name
            if noun := _DIMENSIONS.get(following.text) or _DIMENSIONS.get(verb):
                term, verb = Term(term.start, term.end, (noun,), "a", term), ""
                end += following.text in _DIMENSIONS
            self.measure(term, quantity, verb)
        self.link, self.previous = [], self.previous and replace(self.previous, object=None)
        return max(end, self.place_of(quantity.start) + 1)

    def measure(self, term: Term, quantity: Quantity, verb: str = "") -> None:
        if term.noun in _AMOUNTS and (term.owner or term.name[1:]):
            term = replace(term, name=term.name[:-1]) if term.name[1:] else term.owner or term
        firm = self.conditions.is_firm(quantity.start, quantity.end)
        self.meaning.measures.append(Measure(term, quantity, verb, firm))
        # `a content of tin of less than 1%` may be none.
        if quantity.low <= 0 and quantity.unit.startswith(("%", "parts", "ppm", "ppb")):
            self.waived[term.key] = len(self.meaning.required)


def _is_had(term: Term) -> bool:
    """Return whether a term follows its owner, as in `the lid has a width`."""
    return bool(term.owner and term.owner.end <= term.start)


def _is_property(term: Term) -> bool:
    return term.noun in lexicon.INHERENT or is_abstract(term.noun)
