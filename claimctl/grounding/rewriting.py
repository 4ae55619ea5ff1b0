"""Rewrites a description's statements, in order, as the features of claims to one subject."""

import re
from collections.abc import Iterator
from dataclasses import replace

from claimctl.claims.checks import lexicon
from claimctl.claims.checks.words import is_abstract, singular
from claimctl.claims.english.tagging import Phrase, phrase_of
from claimctl.claims.repetition import gist
from claimctl.grounding import wordings
from claimctl.grounding.cues import is_praise
from claimctl.grounding.features import Feature, Rank, Role
from claimctl.grounding.grammar.splitting import is_step, split_list
from claimctl.grounding.grammar.syntax import (
    SUBORDINATORS,
    THE,
    Clause,
    after_name,
    head_of,
    is_plural,
    name_in,
    read_clause,
)
from claimctl.grounding.grammar.verbs import (
    as_gerunds,
    as_step,
    in_the_present,
    is_action,
    without_modals,
)
from claimctl.grounding.statements import METHODS, Statement
from claimctl.grounding.subject import MACHINES, Subject

PEOPLE = lexicon.word_set("user person someone operator owner patient customer rider")
_PROPERTIES = lexicon.INHERENT - lexicon.PARTS | {"signal", "data", "information", "rule"}


class Rewriter:
    """A rewriter remembers which things have been named, and which of them `it` would stand for."""

    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._itself = self._topic = THE + subject.name
        self._said = _in_the_singular(str(subject.phrase))
        self._topic_is_new = False

    def remember(self, feature: Feature) -> None:
        """Note a feature that was kept, since later statements may refer to what it names."""
        if feature.role is not Role.UNCLAIMED:
            abbreviations = " ".join(re.findall(r"\(([A-Z]\w+)\)", feature.text))
            self._said += _in_the_singular(feature.text) + _in_the_singular(abbreviations)

    def features(self, statement: Statement, rank: Rank) -> Iterator[Feature]:
        thing, parts, clause = self._resolved(statement.thing), statement.parts, statement.clause
        # After a part that was only just introduced, `it is light` goes back to the invention.
        is_resumed = self._topic_is_new and clause and not is_action(clause.predicate)
        if statement.thing.words == ("it",) and (parts or is_resumed):
            thing = self._itself
        is_another_invention = head_of(thing) in METHODS | {"medium"} and not self._knows(thing)
        if parts and (thing == self._itself or rank is Rank.DEFINING):
            self._topic = self._itself
            yield from self._of_list(without_modals(parts), rank)
        elif clause and not is_another_invention:
            renamed = clause if thing == statement.thing else replace(clause, subject=thing)
            plain = in_the_present(renamed, as_done=self._subject.is_method)
            yield from self._of_clause(plain, rank, stays=statement.follows_wherein)
        elif parts and self._knows(thing):
            verb = phrase_of("comprise" if is_plural(thing) else "comprises", "V")
            yield from self._of_clause(Clause(thing[:0], thing, verb + parts), rank)
        elif parts or clause:
            yield Feature(Role.UNCLAIMED, rank, (str(clause or f"{thing} comprising {parts}"),))
        elif not statement.sentence.is_first:
            if self._subject.is_method and is_step(as_gerunds(thing)):
                yield from self._of_list(thing, rank)
            elif head_of(thing) not in METHODS | MACHINES | {head_of(self._itself)}:
                yield Feature(Role.UNCLAIMED, rank, (str(thing),))

    def _of_list(self, parts: Phrase, rank: Rank) -> Iterator[Feature]:
        """`It has a lid and is made of tin` lists one part, and goes on with a clause."""
        if self._subject.is_method:
            parts = as_gerunds(parts)
        end = parts.starts("[^VW:]+?(?=,?CR*V)") or len(parts)
        for item in split_list(parts[:end]):
            is_filler = is_praise(str(item)) or self._means_the_invention(item)
            if self._subject.is_method and not is_step(item) and (clause := read_clause(item)):
                yield from self._of_clause(clause, rank)
            elif rank is not Rank.DEFINING and item.starts("D[JN]+I[IRJ]*Q"):  # `a length of 2 m`
                yield Feature(Role.CLAUSE, rank, (f"{self._itself} has {item}",))
            elif rank is Rank.DEFINING or not is_filler:
                part = "" if self._knows(item) or is_step(item) else str(name_in(item))
                predicate = wordings.as_predicate(item)
                yield Feature(Role.ELEMENT, rank, wordings.as_written(item), part, predicate)
        if predicate_after := parts[end:].stripped():
            yield from self._of_clause(Clause(parts[:0], self._itself, predicate_after), rank)

    def _of_clause(self, clause: Clause, rank: Rank, *, stays: bool = False) -> Iterator[Feature]:
        """A clause becomes a step or a part if it can, unless it `stays` a clause."""
        subject, is_method = clause.subject, self._subject.is_method
        is_known, is_pronoun = self._knows(subject), subject.tags == "O"
        if is_praise(str(clause.predicate)):
            return
        is_framed = clause.lead and clause.lead.word(0) not in SUBORDINATORS  # `in this case, ...`
        if rank is Rank.DETAIL and (not is_known or is_framed):
            return
        if not is_pronoun and head_of(subject) not in PEOPLE | _PROPERTIES:
            self._topic, self._topic_is_new = THE + name_in(subject), not is_known
        if is_method and not stays and rank is not Rank.DETAIL and (step := as_step(clause)):
            yield from (Feature(Role.ELEMENT, rank, (s,)) for s in wordings.as_steps(clause, step))
        elif is_pronoun:
            yield Feature(Role.UNCLAIMED, rank, (str(clause),))
        elif head_of(subject) in PEOPLE and not is_method:
            yield Feature(Role.CLAUSE, rank, wordings.as_allowed(clause, self._itself))
        elif not (is_known or is_method or stays) and _is_a_part(subject):
            part = "" if clause.lead or after_name(subject) else str(name_in(subject))
            yield Feature(
                Role.ELEMENT, rank, wordings.as_element(clause), part, str(clause.predicate)
            )
        else:
            if is_known and subject.word(0) in ("a", "an") and subject[1:] == name_in(subject):
                clause = replace(clause, subject=THE + subject[1:])
            yield Feature(Role.CLAUSE, rank, wordings.as_written(clause))

    def _resolved(self, thing: Phrase) -> Phrase:
        """Put a name in place of `it`, and the invention's own name in place of `the device`."""
        if thing.words in (("it",), ("they",)) and is_plural(thing) == is_plural(self._topic):
            return self._topic
        if thing.word(0) == "its":
            owner = phrase_of("of", "I") + self._topic
            is_a_part = self._topic == self._itself and head_of(thing) not in _PROPERTIES
            return THE + thing[1:] + (owner[:0] if is_a_part else owner)
        if thing.word(0) in ("this", "these") and len(thing) > 1:
            thing = THE + thing[1:]
        return self._itself if self._means_the_invention(thing) else thing

    def _means_the_invention(self, thing: Phrase) -> bool:
        if thing.words == ("it",) or head_of(thing) in ("invention", "aspect"):
            return True
        if self._subject.is_method:
            return head_of(thing) in METHODS
        own = _in_the_singular(str(self._subject.phrase))
        if is_plural(thing) or (after_name(thing) and _in_the_singular(str(thing[1:])) not in own):
            return False
        is_vague = thing.word(0) == "the" and head_of(thing) in MACHINES and not self._knows(thing)
        is_short_form = set(name_in(thing).words) <= set(self._subject.name.words)
        return (is_vague and len(thing) <= 3) or (
            is_short_form and head_of(thing) == head_of(self._itself)
        )

    def _knows(self, thing: Phrase) -> bool:
        """A name may be a short form of an earlier one, and `a side of the lid` is known too."""
        if thing == self._itself or _in_the_singular(str(name_in(thing))) in self._said:
            return True
        if thing.says("the") and all(
            _in_the_singular(w) in self._said for w in name_in(thing).words
        ):
            return True  # `the stator poles`, after `a stator having poles`
        rest = after_name(thing)
        return bool(rest.says("of (?:the|each)")) and self._knows(rest[1:])


def _in_the_singular(text: str) -> str:
    """Return the words between spaces, so that `in` finds only whole words."""
    return f" {' '.join(map(singular, gist(re.sub(r' [(].*?[)]', '', text))))} "


def _is_a_part(subject: Phrase) -> bool:
    """Whether the subject of a clause is one thing that the invention could comprise."""
    head = head_of(subject)
    is_simple = not re.search("[C,WGP]", after_name(subject).tags)
    is_counted = subject.starts("[DQI]|[JN]+S$") and not subject.says("each|no|all|any")
    return bool(is_simple and is_counted) and head not in _PROPERTIES and not is_abstract(head)
