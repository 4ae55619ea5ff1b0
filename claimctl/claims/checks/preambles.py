"""Checks that a dependent claim calls its subject what its parent does."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

from claimctl.claims.checks import lexicon
from claimctl.claims.checks.findings import Fault, Fix, Severity
from claimctl.claims.checks.phrases import Mention, names, read_phrase
from claimctl.claims.checks.recitals import Inheritance, Passage
from claimctl.claims.checks.tree import ClaimNode, Claims, union
from claimctl.claims.checks.words import Word

_BODY = re.compile(r"[:;]|\b(?:compris|consist|includ|contain|wherein|characteri[sz]ed)", re.I)
_NOT_RESTATED = re.compile(
    r" \([^()]*\)(?=[\s,:])|(?:(?<=medium)|(?<=media)|(?<=program)|(?<=product))"
    r" (?:storing|encoding|embodying|carrying|bearing)\b.*"
)
"""Matches the ends of `A user equipment (UE)` and `A medium storing instructions`."""
_LINKS = lexicon.word_set("encoding expressing producing using making preparing administering")
"""With these, a claim of another category takes an earlier one's subject as its object."""
_LONGEST_SUBJECT = 20
_ACTS = frozenset(("method", "process", "use", "procedure"))
_MACHINES = frozenset(("apparatus", "device", "system", "assembly", "arrangement", "machine"))


@dataclass(frozen=True, slots=True)
class _Subject:
    start: int
    end: int
    name: str
    """The name as it would stand after `The`."""
    noun: str
    readings: frozenset[str]
    """Any of these words may be the subject's noun."""
    modifiers: tuple[str, ...]
    cut_short: bool
    """Whether the name seems to end in a modifier, as `multi-silicon on insulator device` does."""


def restated_until(node: ClaimNode, passage: Passage) -> int:
    """Return the end of `The kettle of claim 1`, or 0 for `A stove with the pot of claim 1`."""
    if not node.references or not passage.words:
        return 0
    reference = node.references[0]
    if _BODY.search(node.claim.text, 0, reference.start) and passage.words[0].text != "the":
        return 0
    opening, *rest = (word.text for word in passage.words if word.start <= reference.start)
    names_another = (lexicon.DETERMINERS | {"one"}).intersection(rest[:-1]) or "of" in rest[:-2]
    names_another = names_another or _LINKS.intersection(rest[:-2])
    if opening not in lexicon.DEFINITE and (names_another or opening in lexicon.PREPOSITIONS):
        return 0
    return reference.end


def subject_of(claim: str) -> str | None:
    """Return what a dependent claim would call the subject, such as `electric kettle`."""
    subject = _subject(Passage(_NOT_RESTATED.sub("", claim)).words)
    return subject.name if subject else None


class Preambles:
    def __init__(self, tree: Sequence[ClaimNode], inheritance: Inheritance) -> None:
        self._tree, self._inheritance = tree, inheritance
        self._subjects: list[_Subject | None] = []
        self._called: dict[str, Claims] = defaultdict(int)
        """The claims whose subject may be this noun."""
        self._naming_anew: Claims = 0
        self._restating: list[Claims] = []
        """For each claim, its ancestors as far up as the one that names the subject anew."""

    def add(self, node: ClaimNode, passage: Passage) -> None:
        self._subjects.append(subject := _subject(passage.words))
        for noun in subject.readings if subject else ():
            self._called[noun] |= node.bit
        if not restated_until(node, passage):
            self._naming_anew |= node.bit
        top = max((node.line & self._naming_anew).bit_length() - 1, 0)
        self._restating.append(node.line >> top << top)

    def check(self, node: ClaimNode, passage: Passage) -> Iterator[Fault]:
        """Yield a claim's mismatch, if any. The claims before it must have been added."""
        subject = _subject(passage.words)
        if not subject or subject.noun in lexicon.GENERIC_SUBJECTS:
            return
        if restated_until(node, passage) <= subject.end:
            return
        alike = union(self._called[noun] for noun in subject.readings)
        unmentioned = union(~self._mentioning(word) for word in subject.modifiers)
        cited = set(node.references[0].numbers)
        for place in node.parents:
            parent, theirs = self._tree[place], self._subjects[place]
            if not theirs or parent.claim.number not in cited:
                continue
            # A parent's own slip is reported there, and not again for each claim below it.
            if not alike & self._restating[place]:
                if theirs.cut_short and self._mentioning(subject.noun) & parent.bit:
                    return
                yield _mismatch(subject, parent, theirs, self._severity(subject, parent, theirs))
                return
            if unmentioned & parent.bit:
                yield _mismatch(subject, parent, theirs, Severity.WARNING)
                return

    def _severity(self, subject: _Subject, parent: ClaimNode, theirs: _Subject) -> Severity:
        nouns = {subject.noun, theirs.noun}
        if len(nouns & _ACTS) == 1 and theirs.noun in _ACTS:
            return Severity.ERROR
        if nouns <= _ACTS or nouns <= _MACHINES or self._mentioning(subject.noun) & parent.bit:
            return Severity.WARNING
        return Severity.ERROR

    def _mentioning(self, word: str) -> Claims:
        return self._inheritance.heirs_of_spelling(word) | self._inheritance.heirs_of_root(word)


def _mismatch(subject: _Subject, parent: ClaimNode, theirs: _Subject, severity: Severity) -> Fault:
    words = " ".join(parent.claim.text[theirs.start : theirs.end].split())
    complaint = f"does not match claim {parent.claim.number}, which is to “{words}”"
    fix = Fix(subject.start, subject.end, f"The {theirs.name}")
    return Fault(severity, subject.start, subject.end, complaint, (fix,))


def _subject(words: Sequence[Word]) -> _Subject | None:
    # `A base station (BS)` may come back as `The BS`.
    short = {b.parts[-1] for a, b in pairwise(words[:_LONGEST_SUBJECT]) if a.text == "("}
    words = [w for w in words[:_LONGEST_SUBJECT] if w.text not in ("(", ")", "“", "”", '"')]
    if not words:
        return None
    mention = read_phrase(words, 0 if words[0].text in lexicon.DETERMINERS else -1)
    if not mention:
        return None
    head = _head(words, mention)
    *modifiers, noun = (part for word in names(words, mention, head)[-1] for part in word.parts)
    readings = frozenset(words[place].parts[-1] for place in mention.heads) | short
    # In `A light detection and ranging device`, the name goes on past a conjunction.
    whole = list(takewhile(_may_be_in_subject, words[mention.first :]))
    nouns = [word for word in whole if word.content and not word.participle]
    readings |= {nouns[-1].parts[-1]} if nouns else set()
    # `A set of tiles` may come back as `The set`.
    readings |= lexicon.COLLECTIVES.intersection(word.text for word in words[: mention.first])
    readings |= _ACTS.intersection(word.text for word in nouns)
    wanted = tuple(word for word in modifiers if word not in lexicon.FREE_MODIFIERS)
    name = " ".join(word.written for word in words[mention.first : head + 1])
    name = name[0].lower() + name[1:] if mention.first == 0 and name[1:2].islower() else name
    cut_short = len(words[head].parts) > 1 or words[head].participle
    return _Subject(words[0].start, words[head].end, name, noun, readings, wanted, cut_short)


def _may_be_in_subject(word: Word) -> bool:
    joins = word.text in lexicon.COORDINATORS or word.text in (",", "/", "-")
    return joins or (word.content and word.text not in lexicon.TRANSITIONS | _LINKS)


def _head(words: Sequence[Word], mention: Mention) -> int:
    """Return the last reading that is no participle: `device` in `A device storing code`."""
    nouns = [head for head in mention.heads if not words[head].participle]
    return (nouns or mention.heads)[-1]
