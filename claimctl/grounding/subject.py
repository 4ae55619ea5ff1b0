"""Finds what the claims are to, and words their preamble."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from claimctl.claims.checks import lexicon
from claimctl.claims.checks.words import singular
from claimctl.claims.english.inflection import indefinite_article, possible_tags
from claimctl.claims.english.tagging import Phrase, phrase_of, tagged
from claimctl.grounding.cleaning import clean
from claimctl.grounding.examples import without_examples
from claimctl.grounding.grammar.splitting import is_step, split_list
from claimctl.grounding.grammar.syntax import after_name, head_of, name_in
from claimctl.grounding.grammar.verbs import as_step, in_the_present, without_modals
from claimctl.grounding.statements import METHODS, Statement

MACHINES = lexicon.word_set("system device apparatus assembly machine product thing")
_CATEGORIES = METHODS | MACHINES | {"medium", "use", "application", "kit"}
_CLAIMED_AS = {"technique": "method", "way": "method", "use": "method", "thing": "device"}
_PURPOSES = ("for", "of", "to")


@dataclass(frozen=True)
class Subject:
    phrase: Phrase
    """This is the preamble without its transition: `a kettle for boiling water`."""
    defined_at: int = 0
    """This is the place of the statement that defines the invention."""

    @property
    def name(self) -> Phrase:
        name = name_in(self.phrase)
        return Phrase(tuple(word.split(" (")[0] for word in name.written), name.words, name.tags)

    @property
    def is_method(self) -> bool:
        return head_of(self.phrase) in METHODS


def find_subject(statements: Sequence[Statement], title: str) -> Subject | None:
    """Return None if neither the statements nor the title name a thing."""
    presented = [each.thing for each in statements[:3] if not each.clause and not each.parts]
    titled, _ = without_examples(tagged(clean(_in_lower_case(title))))
    announced = list(filter(_is_a_name, (*presented, titled)))
    merits = [_merit(each, at, announced) for at, each in enumerate(statements)]
    if any(merits):
        at = merits.index(max(merits))
        thing, parts = statements[at].thing, statements[at].parts
        if _is_unnamed(thing):
            thing = _first_named(statements[:at], announced) or phrase_of("a device", "DN")
        if head_of(thing) in MACHINES and parts and is_step(parts) and parts.starts("R*GD"):
            thing = phrase_of("a method", "DN") + _purpose(thing)  # Only a method has steps.
        return Subject(_preamble(thing, announced), at)
    named = _first_named(statements, announced)
    if _reports_actions(statements, named if named and _is_a_product(named) else None):
        named = phrase_of("a method", "DN")
    return Subject(_preamble(named, announced)) if named else None


def _merit(statement: Statement, at: int, announced: Sequence[Phrase]) -> float:
    """Say how likely it is that this list of parts defines the invention. Earlier is likelier."""
    thing, parts = statement.thing, statement.parts
    if not parts or statement.is_example or not _is_a_name(thing):
        return 0
    is_new = thing.word(0) not in ("the", "each", "this", "it")
    names = [each if is_new else each[: len(each) - len(_purpose(each))] for each in announced]
    is_named = at == 0 or head_of(thing) in _singulars(*names) | METHODS | MACHINES
    is_whole = len(split_list(parts)) > 1 or len(parts) > 20 or is_step(parts)
    has_a_rival = any(each.says("an?") and _is_a_product(each) for each in announced[:1])
    is_unrivalled = thing.says("an?") and is_whole and (not has_a_rival or not statement.clause)
    if not (is_named or is_unrivalled or _is_unnamed(thing)):
        return 0
    is_an_afterthought = not {"also", "further"}.isdisjoint(statement.sentence.text.split()[:6])
    merit = 1 + is_named + is_new + 2 * is_whole
    return float(merit / (1 + at / 2) ** 0.5 / (1 + 2 * is_an_afterthought))


def _is_a_name(phrase: Phrase) -> bool:
    return bool(phrase.starts("[DQJNSPGOX]|R[JPG]") or phrase.says("at least"))


def _is_a_product(phrase: Phrase) -> bool:
    """Whether the phrase announces a product, and no method beside it."""
    is_a_thing = phrase.says("an?") or head_of(phrase) in MACHINES
    return bool(is_a_thing) and METHODS.isdisjoint(_singulars(phrase))


def _is_unnamed(thing: Phrase) -> bool:
    return thing.words in (("it",), ("the", "invention"), ("aspects",))


def _first_named(statements: Sequence[Statement], announced: Sequence[Phrase]) -> Phrase | None:
    """Prefer the first sentence's subject if it is announced too, or if nothing else is."""
    for first in statements[:1]:
        is_named = first.clause and first.thing.says("an?|the") and not _is_unnamed(first.thing)
        if is_named and (head_of(first.thing) in _singulars(*announced) or not announced):
            return first.thing
    return announced[0] if announced else None


def _reports_actions(statements: Sequence[Statement], product: Phrase | None) -> bool:
    """Whether a method is described, as it is if a product is known only by what it does."""
    clauses = [each.clause for each in statements if each.clause and not each.is_example]
    steps = [clause for clause in clauses if as_step(in_the_present(clause, as_done=True))]
    if product:
        own = [clause for clause in steps if head_of(clause.subject) == head_of(product)]
        return len(own) >= max(0.5 * len(clauses), 2)
    return len(steps) >= max(0.4 * len(clauses), 1)


def _preamble(thing: Phrase, announced: Sequence[Phrase]) -> Phrase:
    """Word one thing with `a`, in the singular, and with what it is for."""
    name, purpose = name_in(thing), _purpose(thing)
    if not purpose:
        name, purpose = _completed(name, announced)
    if head_of(name) == "use" and purpose.says("of"):  # The US Office takes no claim to a use.
        purpose = phrase_of("of using", "IG") + purpose[1:]
    noun = _CLAIMED_AS.get(head_of(name), head_of(name))
    if noun != name.word(-1):
        name = name.with_word(len(name) - 1, noun, "N")
    return phrase_of(indefinite_article(name.written[0]), "D") + name + without_modals(purpose)


def _completed(name: Phrase, announced: Sequence[Phrase]) -> tuple[Phrase, Phrase]:
    """Find a fuller name and a purpose for `method` in `a device and method for boiling`."""
    head = head_of(name)
    for other in announced:
        purpose = _purpose(other)
        listed = _singulars(other[: len(other) - len(purpose)])
        if head in METHODS and is_step(other):
            return name, phrase_of("for", "I") + other
        if head in listed or (head in METHODS and listed & METHODS):
            is_fuller = head_of(other) == head and _singulars(name) <= _singulars(name_in(other))
            is_own = purpose.word(0) in _PURPOSES and head not in purpose.words
            return name_in(other) if is_fuller else name, purpose if is_own else purpose[:0]
    return name, name[:0]


def _purpose(thing: Phrase) -> Phrase:
    """Return `for boiling` of `a kettle and a method for boiling, and a use thereof`."""
    rest = after_name(thing)
    if others := rest.starts(r"(?:I?[,C]+D?[JNSPG]*[NS])+"):
        rest = rest[others:]
        if rest.word(0) not in _PURPOSES or {"same", head_of(thing)} & {*rest.words}:
            return rest[:0]
    for further in re.finditer(r"[,C]+T?(?=D?[JNSP]*[NS])", rest.tags):
        after = rest[further.end() :]
        if head_of(after) in _CATEGORIES or after.says(r"(?:\S+ ){1,6}(?:same|thereof|therefor)$"):
            return rest[: further.start()]
    return rest[:0] if len(rest) < 2 or rest.says(r"of (?:\w+ing|use)$") else rest


def _singulars(*phrases: Phrase) -> set[str]:
    return {singular(word) for phrase in phrases for word in phrase.words}


def _in_lower_case(title: str) -> str:
    """Capitals are kept only where they spell an abbreviation."""

    def lowered(found: re.Match[str]) -> str:
        word = found[0].lower()
        is_a_word = (
            len(word) > 4
            or word == "non"
            or word in lexicon.FUNCTION_WORDS
            or possible_tags(word) != "?"
        )
        return word if found[0].istitle() or (title.isupper() and is_a_word) else found[0]

    return re.sub(r"[A-Za-z]+", lowered, title)
