"""Reads what one sentence says: that a thing exists, that it has parts, or something else."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from claimctl.claims.checks import lexicon
from claimctl.claims.english.tagging import Phrase, phrase_of, tagged
from claimctl.grounding.cleaning import clean
from claimctl.grounding.cues import is_praise, is_talk, without_announcement
from claimctl.grounding.examples import without_examples
from claimctl.grounding.grammar.splitting import is_step, split_clauses, split_list
from claimctl.grounding.grammar.syntax import (
    THE,
    Clause,
    after_name,
    head_of,
    name_in,
    read_clause,
    with_a_verb,
)
from claimctl.grounding.passages import Sentence

METHODS = lexicon.word_set("method process technique procedure way")

_OPENS_A_LIST = (
    r"(?:(?:may|can|could|will) )?(?:(?:compris|includ|involv)(?:e|es|ing)|contain(?:s|ing)?|has"
    r"|have|having|consist(?:s|ing)? of|(?:is|are|be) (?:composed of|made up of|(?:provided"
    r"|equipped) with)|with(?= (?:an?|two|three|four) ))(?! (?:been|no|not|to) )(?: :)?"
    r"(?: (?:the |these )?(?:following )?(?:steps|operations|following)(?: of)?(?: :)?)?(?= )"
)
_IS_A_THING_WITH = r"is(?= an? (?:\S+ ){1,6}(?:with|having) )"
_PLACE = (
    r"(?:inside|on|in|at|under(?:neath)?|below|above|behind|around|within)"
    r"(?: (?:the|it|its|one|each)(?: (?!is |are |there |sits? )\S+){0,5})?"
)
_THERE_IS = (
    rf"(?:{_PLACE}(?: ,)?(?: there)?|there) (?:is|are|sits?|(?:may|can|could) be)(?: included)?"
    r"(?= (?:an?|two|three|four|several) )"
)
_ITSELF = phrase_of("the invention", "DN")


@dataclass(frozen=True)
class Statement:
    """A statement has a clause, or presents a `thing`. In either case it may list `parts`."""

    sentence: Sentence
    thing: Phrase
    """In a clause, this is the subject."""
    parts: Phrase | None = None
    clause: Clause | None = None
    is_example: bool = False
    follows_wherein: bool = False
    """The statement qualifies an earlier one, and the inventor has worded it for a claim."""


def read_statements(sentence: Sentence) -> list[Statement]:
    """A sentence about the background or the advantages has none."""
    cleaned = clean(sentence.text)
    text = without_announcement(cleaned)
    phrase, examples = without_examples(tagged(text))
    if text == cleaned and not sentence.is_first and not any(_transitions(phrase)):
        phrase = with_a_verb(phrase)
    clauses = filter(None, split_clauses(phrase, has_verb=text != cleaned))
    found = [_statement(sentence, part) for each in clauses for part in _list_apart(each)]
    found[1:] = [replace(each, follows_wherein="wherein" in phrase.words) for each in found[1:]]
    if not found or (is_talk(text) and not _defines_a_thing(found[0])):
        return []
    return found + [replace(_statement(sentence, each), is_example=True) for each in examples]


def _defines_a_thing(statement: Statement) -> bool:
    """`A kettle comprising a conventional lid` has a word of talk, and is still the invention."""
    is_new = statement.thing.word(0) in ("a", "an") and not is_talk(str(statement.thing))
    return is_new and bool(statement.parts) and "FIG" not in str(statement.parts)


def _list_apart(phrase: Phrase) -> list[Phrase]:
    """Make two clauses of `the kettle boils water and includes a body, a lid and a spout`."""
    clause = read_clause(phrase)
    if clause and not clause.lead and (end := clause.predicate.starts("[^W:;]+?C(?=V)")):
        first, second = clause.predicate[:end].stripped(), clause.predicate[end:]
        if (length := second.says(_OPENS_A_LIST)) and len(split_list(second[length:])) > 2:
            return [clause.subject + first, THE + name_in(clause.subject) + second]
    return [phrase]


def _statement(sentence: Sentence, phrase: Phrase) -> Statement:
    if length := phrase.says(_THERE_IS):  # `in the lid there is a hole` lists `a hole in the lid`.
        place = phrase[: phrase.says(_PLACE)].stripped()
        is_telling = len(place) > 1 and place.word(-1) != "it"
        return Statement(sentence, _ITSELF, phrase[length:] + place[: len(place) * is_telling])
    clause = read_clause(phrase)
    # In `a kit comprising a lid, and a pin holds it`, the verb is not the whole sentence's.
    if clause and not ("comprising" in clause.subject.words and "," in clause.subject.tags):
        length = 0 if clause.lead else clause.predicate.says(f"{_OPENS_A_LIST}|{_IS_A_THING_WITH}")
        parts = (
            clause.predicate[length:]
            if length and not is_praise(str(clause.predicate[:4]))
            else None
        )
        return Statement(sentence, clause.subject.stripped(), parts, clause)
    if at := next(_transitions(phrase), 0):
        restated = re.search(
            r"(?:,[IW]?D[JNP]+|,?W[JN]*)?$", phrase.tags[:at]
        )  # `, the kettle` or `that`
        thing = phrase[: restated.start() if restated else at].stripped()
        return Statement(sentence, thing, phrase[at + (phrase[at:].says(_OPENS_A_LIST) or 1) :])
    return Statement(sentence, phrase)


def _transitions(phrase: Phrase) -> Iterator[int]:
    """Yield the places where a thing's list of parts may open, the surest first."""
    lengths = {at: phrase[at : at + 10].says(_OPENS_A_LIST) for at in range(1, len(phrase))}
    openers = [at for at, length in lengths.items() if length and _may_list(phrase, at, length)]
    yield from (at for at in openers if ":" in phrase.tags[at : at + lengths[at]])
    yield from (at for at in openers if re.search(r",(?:D[JNP]+)?$", phrase.tags[:at]))
    yield from (at for at in openers if not after_name(phrase[:at]) and phrase.words[at] != "with")
    for words in (("compris", "consist"), ("includ",), ("",)):
        yield from (at for at in openers if phrase.words[at].startswith(words))
    for at in lengths if head_of(phrase) in METHODS else ():
        if phrase.words[at] == "by" and is_step(phrase[at + 1 :]):
            yield at


def _may_list(phrase: Phrase, at: int, length: int) -> bool:
    """Whether the list would be of new things, and belong to the thing that the phrase names."""
    if phrase.words[at] == "with" and re.search("[GT]", phrase.tags[:at]):
        return False
    is_descriptive = phrase.words[at] in ("having", "containing", "with")
    if is_descriptive and head_of(phrase) in METHODS and not is_step(phrase[at + length :]):
        return False  # `a method of treating patients having a fever`
    owner = re.search(r",D[JNP]*([NS])[IRJ]*$", phrase.tags[:at])
    is_own = not owner or phrase.words[owner.start(1)] in phrase.words[: len(name_in(phrase)) + 2]
    return is_own and phrase.word(at + length) not in ("the", "them", "it", "same")
