"""Finds the name in a noun phrase, and the subject and predicate in a clause."""

import re
from dataclasses import dataclass

from claimctl.claims.checks import lexicon
from claimctl.claims.checks.words import singular
from claimctl.claims.english.inflection import possible_tags
from claimctl.claims.english.tagging import Phrase, phrase_of

THE = phrase_of("the", "D")
SUBORDINATORS = lexicon.word_set(
    "that which who whose where when whenever if until unless while whether because once how"
)
_COUNT = (
    r"(?:an?|the|each|this|these|its|their|such|some|at least|or more|of|multiple|several"
    rf"|{'|'.join(lexicon.NUMERALS)}|(?:{'|'.join(lexicon.COLLECTIVES)}|row)s?(?= of))"
)
_NAME = r"(?:R*[JPGQX](?:[,C](?=[JP]))?)*[NS](?:[JP]?[NS])*"
_OPENS_A_LEAD = r"R*[ITW]|R*[GPJ][ITD]"


@dataclass(frozen=True)
class Clause:
    """`When it boils` is the lead, `the switch` the subject, and `opens` the predicate."""

    lead: Phrase
    subject: Phrase
    predicate: Phrase

    def __str__(self) -> str:
        return f"{self.lead}, " * bool(self.lead) + str(self.subject + self.predicate)


def name_in(phrase: Phrase) -> Phrase:
    """Return `drive shaft` of `at least one drive shaft coupled to a fan`."""
    return phrase[slice(*_name_extent(phrase))]


def after_name(phrase: Phrase) -> Phrase:
    return phrase[_name_extent(phrase)[1] :]


def head_of(phrase: Phrase) -> str:
    """Return the last word of the phrase's name, in the singular."""
    return singular(name_in(phrase).word(-1))


def is_plural(phrase: Phrase) -> bool:
    if phrase.says(r"each|(?:at least )?one(?! or)|an?(?! plurality)(?!.* and )"):
        return False
    is_a_list = after_name(phrase).starts(r"(?:,[DJNSP]+)*,?C") and "and" in phrase.words
    return name_in(phrase).tags.endswith("S") or phrase.word(0) in ("they", "we") or bool(is_a_list)


def main_verb(phrase: Phrase) -> int | None:
    """Return the place of the main verb. Each `that` or `when` takes a verb for its own clause."""
    open_clauses = 0
    for at, (word, tag) in enumerate(zip(phrase.words, phrase.tags, strict=True)):
        if word in (":", ";", "wherein"):
            break
        if word in SUBORDINATORS and tag != "D":
            open_clauses += not re.match(
                "R*(?:G|P[^NS])", phrase.tags[at + 1 : at + 5]
            )  # `once dry`
        elif tag in "VM" and phrase.tags[:at].rstrip("R")[-1:] not in ("", "C", "M"):
            if phrase.words[at - 1].isdigit() and "S" in possible_tags(word):
                continue  # `every 15 minutes the probe`
            if not open_clauses:
                return at
            open_clauses -= 1
    return None


def read_clause(phrase: Phrase) -> Clause | None:
    """Return None for a phrase with no main verb, such as `a kettle comprising a lid`."""
    for start in _subject_starts(phrase):
        rest = phrase[start:]
        if verb := main_verb(rest):
            verb = len(rest.tags[:verb].rstrip("R")) or verb  # An adverb goes with its verb.
            return Clause(phrase[:start].stripped(), rest[:verb], rest[verb:])
    return None


def with_a_verb(phrase: Phrase) -> Phrase:
    """If a sentence seems to have no verb, find one that was taken for a noun: `a wick runs`."""
    for at in range(1, len(phrase) - 1) if not read_clause(phrase) else ():
        pair, word = phrase.tags[at - 1 : at + 1], phrase.words[at]
        form = "V" if pair in ("NS", "OS", "RS") else "B" if pair in ("SN", "SB") else "none"
        if form in possible_tags(word) and read_clause(retagged := phrase.with_word(at, word, "V")):
            return retagged
    return phrase


def _name_extent(phrase: Phrase) -> tuple[int, int]:
    start = phrase[:-1][:12].says(rf"{_COUNT}(?: {_COUNT})*")
    return start, start + (phrase[start:].starts(_NAME) or 1)


def _subject_starts(phrase: Phrase) -> list[int]:
    """A lead ends at a comma or, in informal writing, where a noun phrase follows with no link."""
    tells_when = phrase.says(r"every \S+ \w+s|(?:each|every) time")
    has_a_lead = tells_when or (phrase.starts(_OPENS_A_LEAD) and not phrase.says("at least"))
    if not has_a_lead or (phrase.starts("G") and "," not in phrase.tags):
        return [0]
    after_comma = [found.end() for found in re.finditer(r",(?=[DOQNSJ]|IR?[JR]?Q)", phrase.tags)]
    unmarked = [found.end() for found in re.finditer(r"[NSRPVJGO](?=[DO])", phrase.tags)]
    verb = re.search("[VMPG]" if phrase.word(0) in SUBORDINATORS else "", phrase.tags)
    return [at for at in (*after_comma, *reversed(unmarked)) if verb and verb.start() < at]
