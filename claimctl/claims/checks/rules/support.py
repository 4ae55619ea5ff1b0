"""The rules that the description gives each term and number of the claims."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import attrgetter

from claimctl.claims.checks import lexicon
from claimctl.claims.checks.antecedents.rereading import reread
from claimctl.claims.checks.context import ClaimContext
from claimctl.claims.checks.description import Description, plain_words, word_key
from claimctl.claims.checks.findings import Family, Fault, Fix, Rule, Severity
from claimctl.claims.checks.meaning.quantities import NUMBER, number_value
from claimctl.claims.checks.phrases import Mention, is_modifier, read_phrase, word_at
from claimctl.claims.checks.rules.definition import rule
from claimctl.claims.checks.words import Word, is_adverb

_AUTHORITY = "35 USC 112(a); 37 CFR 1.75(d)(1); MPEP 608.01(o); EPC Article 84"
_DESCRIPTION = "The kettle has a body with a curved spout. The body holds 1.5 litres."
_NUMBER = re.compile(rf"(?<![^\W_])(?<![0-9][.,]){NUMBER}")
_PICKING = lexicon.word_set("""
    same other another given particular specific certain associated different further additional
    predetermined preset specified selected non following entire whole remaining desired
""").union(lexicon.QUANTIFIERS, lexicon.FUNCTION_WORDS, lexicon.ORDINALS, lexicon.COLLECTIVES)
"""These words say which one is meant, and are no part of its name."""
_CLAIM_LANGUAGE = frozenset(
    map(
        word_key,
        lexicon.TRANSITIONS
        | lexicon.FREE_MODIFIERS
        | lexicon.VERBS
        | lexicon.COMPLEMENTS
        | lexicon.word_set("""
            claim recite forth accordance picture method process apparatus system device step means
            dispose arrange locate position provide form couple perform cause respect portion part
            member response make use capable combination instruction operation presence absence
        """),
    )
)
"""Any claim may use these words by themselves, whether or not the description has them."""
_BOILERPLATE = frozenset(
    map(
        word_key,
        lexicon.word_set("""
        transitory tangible computer machine processor readable storage medium program product
        implemented method executable instruction
    """),
    )
)
_LABEL = re.compile(r"[0-9]|[ivx]+\Z")
_STEP_OPENERS = (":", ";", "comprising", "comprises", ")")


@rule(
    Rule.TERM_SUPPORT,
    Family.SUPPORT,
    authority=_AUTHORITY,
    bad="1. A kettle comprising a body and a tapered spout.",
    good="1. A kettle comprising a body and a curved spout.",
    description=_DESCRIPTION,
)
def term_support(claim: ClaimContext) -> Iterator[Fault]:
    """A claim has a term that the description never gives, in any form or spelling.

    A name of several words has support where they stand together. The message gives the
    description's nearest wording. Each term or missing word is reported once in a set.
    It is a warning, since the description may teach the thing in other words.
    """
    description = claim.set.description
    if not description:
        return
    for words in _terms(claim, description):
        needed = _needed(words)
        missing = [word for word in needed if not description.has_word(word)]
        if not missing and len(needed) < 2:
            continue
        if claim.set.is_first_report(
            Rule.TERM_SUPPORT, tuple(map(word_key, missing or needed[-2:]))
        ):
            yield _unsupported(description, words, needed, missing)


@rule(
    Rule.NUMBER_SUPPORT,
    Family.SUPPORT,
    authority="35 USC 112(a); MPEP 2163.05 III; EPC Article 84",
    bad="1. A kettle comprising a body that holds 1.7 litres.",
    good="1. A kettle comprising a body that holds 1500 ml.",
    description=_DESCRIPTION,
)
def number_support(claim: ClaimContext) -> Iterator[Fault]:
    """A claim has a value, or the limit of a range, that the description never gives.

    The same quantity in another unit is support, and a reference sign with that number is not.
    """
    description = claim.set.description
    if not description:
        return
    for quantity in claim.meaning.quantities:
        for number in _NUMBER.finditer(claim.text, quantity.start, quantity.end):
            value, unit = number_value(number[0]), quantity.unit
            limits = abs(quantity.low), abs(quantity.high)
            if value not in limits or value in (0, 1) or description.has_number(value, unit):
                continue
            if claim.set.is_first_report(Rule.NUMBER_SUPPORT, (value, unit)):
                nearest = description.nearest_number(value, unit)
                complaint = "is not in the description"
                complaint += f", whose nearest value is “{nearest}”" if nearest else ""
                end = quantity.end if value == limits[1] or len(set(limits)) < 2 else number.end()
                yield Fault(Severity.WARNING, number.start(), end, complaint)


def _terms(claim: ClaimContext, description: Description) -> Iterator[Sequence[Word]]:
    """Yield each name, and the verb of each step, that the description does not have."""
    words, place = claim.passage.words, 0
    while place < len(words):
        word, before = words[place], word_at(words, place - 1).text
        verbal = word.participle or is_adverb(word.text) or word.parts[-1] in lexicon.VERBS
        opens = before in lexicon.DETERMINERS or not (verbal or before == "to")
        name = opens and is_modifier(words, place) and read_phrase(words, place - 1)
        if not name:
            is_step = word.text.endswith("ing") and before in _STEP_OPENERS
            if is_step and not _has(description, [word]):
                yield [word]
            place += 1
            continue
        # The tagger is slow, so it reads a doubtful phrase only the first time that it comes.
        phrase = " ".join(each.text for each in words[name.first : name.likeliest + 1])
        if any(_lacking(words, name, description)) and claim.set.is_first_report(
            Rule.TERM_SUPPORT, phrase
        ):
            name = reread(words, name)
            yield from _lacking(words, name, description)
        place = name.likeliest + 1


def _lacking(
    words: Sequence[Word], mention: Mention, description: Description
) -> Iterator[Sequence[Word]]:
    opener = word_at(words, mention.article).text
    # Without an article, a row of words that the description all has is often no name.
    bare = mention.first == mention.article + 1 and opener not in lexicon.DETERMINERS
    for name in _names(words, mention):
        known = bare and all(map(description.has_word, _needed(name)))
        abbreviates = opener == "(" and name[0].capitals
        if not (known or abbreviates or _has(description, name)):
            yield name


def _names(words: Sequence[Word], mention: Mention) -> Iterator[Sequence[Word]]:
    """Yield a name, or each part of one such as `upper and lower plates`.

    In `the converted request`, the participle only points back to a step.
    """
    end = _without_verb(words, mention)
    written = words[mention.first : end + 1 + (word_at(words, end + 1).text in lexicon.CONCRETE)]
    if word_at(words, mention.article).text in lexicon.DEFINITE and written[1:]:
        written = written[written[0].text.endswith("ed") :]
    return (list(run) for content, run in groupby(written, attrgetter("content")) if content)


def _without_verb(words: Sequence[Word], mention: Mention) -> int:
    """Return the place of a name's noun. In doubt, `falls` or `storing` is taken for a verb."""
    singular = word_at(words, mention.article).text in ("a", "an")
    for head in (head for head in mention.heads if head < mention.likeliest):
        following, last = words[head + 1], head + 1 == mention.likeliest
        if following.plural and (singular or following.parts[-1] in lexicon.NOUN_VERBS):
            return head
        if following.text.endswith(("ing", "able")) and (last or words[mention.likeliest].plural):
            return head
    return mention.likeliest


def _has(description: Description, words: Sequence[Word]) -> bool:
    needed = _needed(words)
    keys = set(map(word_key, needed))
    is_stock = keys <= _BOILERPLATE or (len(keys) == 1 and keys <= _CLAIM_LANGUAGE)
    return is_stock or description.has_term(needed)


def _needed(words: Sequence[Word]) -> list[str]:
    """Return the words of a name that the description must have, which leaves out its labels."""
    parts = plain_words(" ".join(word.written for word in words if not is_adverb(word.text)))
    return [
        part for part in parts if len(part) > 2 and part not in _PICKING and not _LABEL.match(part)
    ]


def _unsupported(
    description: Description, words: Sequence[Word], needed: list[str], missing: list[str]
) -> Fault:
    start, end, complaint = words[0].start, words[-1].end, "is not in the description"
    if missing and missing != needed:
        complaint += f", which never says “{' '.join(missing)}”"
    if nearest := description.nearest_term(needed):
        complaint += f"; its nearest wording is “{nearest}”"
    # A fix replaces the whole name, so it is offered only where nothing else would be lost.
    whole = nearest and len(nearest.split()) == len(needed) == len(words)
    fixes = (Fix(start, end, nearest),) if nearest and whole else ()
    return Fault(Severity.WARNING, start, end, complaint, fixes)
