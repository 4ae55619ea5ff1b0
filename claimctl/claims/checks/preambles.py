"""A dependent claim calls its subject what its parent does."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from claimctl.claims.checks import lexicon
from claimctl.claims.checks.findings import Fault, Rule, Severity
from claimctl.claims.checks.introductions import Passage
from claimctl.claims.checks.phrases import Mention, names, read_phrase
from claimctl.claims.checks.tree import Node
from claimctl.claims.checks.words import Word, root

_BODY = re.compile(r"[:;]|\b(?:compris|consist|includ|contain|wherein|characteri[sz]ed)", re.I)
_LONGEST_SUBJECT = 20
_ACTS = frozenset(("method", "process", "use", "procedure"))
_MACHINES = frozenset(("apparatus", "device", "system", "assembly", "arrangement", "machine"))


@dataclass(frozen=True, slots=True)
class _Subject:
    start: int
    end: int
    noun: str
    readings: frozenset[str]
    """Every word that may be its noun."""
    modifiers: tuple[str, ...]


def restated_until(node: Node, passage: Passage) -> int:
    """The end of `The kettle of claim 1`; 0 for `A kitchen with the kettle of claim 1`."""
    if not node.references or not passage.words:
        return 0
    reference = node.references[0]
    if _BODY.search(node.claim.text, 0, reference.start) and passage.words[0].text != "the":
        return 0
    opening, *rest = (word.text for word in passage.words if word.start <= reference.start)
    names_another = lexicon.DETERMINERS.intersection(rest[:-1]) or "of" in rest[:-2]
    if opening not in lexicon.DEFINITE and (names_another or opening in lexicon.PREPOSITIONS):
        return 0
    return reference.end


def check_preambles(tree: Sequence[Node], passages: Sequence[Passage]) -> Iterator[Fault]:
    subjects = [_subject(passage.words) for passage in passages]
    for node, passage, subject in zip(tree, passages, subjects, strict=True):
        if not subject or subject.noun in lexicon.GENERIC_SUBJECTS:
            continue
        if restated_until(node, passage) <= subject.end:
            continue
        for parent in node.parents:
            theirs = subjects[parent]
            if not theirs or tree[parent].claim.number not in node.references[0].numbers:
                continue
            line = [parent, *sorted(tree[parent].ancestors, reverse=True)]
            named = [subjects[place] for place in _restating(line, tree, passages)]
            severity = _mismatch(subject, theirs, named, [passages[place] for place in line])
            if severity:
                claim = tree[parent].claim
                words = " ".join(claim.text[theirs.start : theirs.end].split())
                complaint = f"does not match claim {claim.number}, which is to “{words}”"
                place = subject.start, subject.end
                yield Fault(node.index, Rule.PREAMBLE_MISMATCH, severity, *place, complaint)
                break


def _restating(
    line: Sequence[int], tree: Sequence[Node], passages: Sequence[Passage]
) -> Iterator[int]:
    """Up the line as far as the claim that names the subject anew."""
    for place in line:
        yield place
        if not restated_until(tree[place], passages[place]):
            return


def _mismatch(
    subject: _Subject,
    parent: _Subject,
    line: Sequence[_Subject | None],
    passages: Sequence[Passage],
) -> Severity | None:
    def mentioned(word: str) -> bool:
        return any(word in p.places or root(word) in p.first_of_root for p in passages)

    # A parent's own slip is reported there, and not again for each claim below it.
    if any(earlier and subject.readings & earlier.readings for earlier in line):
        return None if all(map(mentioned, subject.modifiers)) else Severity.WARNING
    nouns = {subject.noun, parent.noun}
    if len(nouns & _ACTS) == 1 and parent.noun in _ACTS:
        return Severity.ERROR
    if nouns <= _ACTS or nouns <= _MACHINES or mentioned(subject.noun):
        return Severity.WARNING
    return Severity.ERROR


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
    wanted = tuple(word for word in modifiers if word not in lexicon.FREE_MODIFIERS)
    return _Subject(words[0].start, words[head].end, noun, readings, wanted)


def _head(words: Sequence[Word], mention: Mention) -> int:
    """The last reading that is no participle: `An image processing device storing ...`."""
    nouns = [head for head in mention.heads if not words[head].participle]
    return (nouns or mention.heads)[-1]
