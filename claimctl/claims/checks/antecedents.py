"""Antecedent basis: whether each `the X` points at something that was introduced."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from claimctl.claims.checks import lexicon
from claimctl.claims.checks.findings import Fault, Rule, Severity, name_claims
from claimctl.claims.checks.introductions import Basis, Passage, Scope
from claimctl.claims.checks.phrases import Mention, find_mentions, names, word_at
from claimctl.claims.checks.preambles import restated_until
from claimctl.claims.checks.tree import Node
from claimctl.claims.checks.words import Word, is_abstract

_RELATIONS = ("of", "between", "thereof", "therebetween")
_DEFINING = ("that", "obtained", "produced", "formed", "resulting", "present", "contained")
_POINTERS = ("following", "same", "rest", "balance", "remainder", "ornamental")
_SPELT_OUT = ("sequence", "formula")


@dataclass(frozen=True, slots=True)
class _Unsupported:
    start: int
    end: int
    sure: bool


def check_antecedents(
    node: Node, tree: Sequence[Node], passages: Sequence[Passage]
) -> Iterator[Fault]:
    passage = passages[node.index]
    since = restated_until(node, passage)

    def fault(start: int, end: int, complaint: str, sure: bool = False) -> Fault:
        severity = Severity.ERROR if sure else Severity.WARNING
        return Fault(node.index, Rule.ANTECEDENT_BASIS, severity, start, end, complaint)

    if not node.rooted:
        # Under a bad reference any earlier claim may be the one meant, or one that is not here.
        if earlier := passages[: node.index]:
            for found in _find_unsupported(passage, earlier, since):
                if found.sure:
                    yield fault(found.start, found.end, "has no basis in any earlier claim")
        return

    reported = set()
    for found in _find_unsupported(passage, [passages[a] for a in node.ancestors], since):
        reported.add(found.start)
        complaint = "has no antecedent basis" if found.sure else "may lack antecedent basis"
        yield fault(found.start, found.end, complaint, found.sure)

    # A multiple dependent claim has to make sense under each of its parents.
    if len(node.parents) > 1 and len(node.references) == 1 and node.references[0].alternative:
        lacking: dict[tuple[int, int], list[int]] = defaultdict(list)
        sufficient: set[int] = set()
        for parent in node.parents:
            if sufficient.isdisjoint(tree[parent].ancestors):
                line = [passages[a] for a in (parent, *tree[parent].ancestors)]
                new = [
                    f for f in _find_unsupported(passage, line, since) if f.start not in reported
                ]
                for found in new:
                    lacking[found.start, found.end].append(tree[parent].claim.number)
                if not new:
                    sufficient.add(parent)
        for place, numbers in lacking.items():
            yield fault(*place, f"has no antecedent basis by way of {name_claims(numbers)}")


def _find_unsupported(
    passage: Passage, ancestors: Sequence[Passage], since: int
) -> Iterator[_Unsupported]:
    """A mention introduces its name in turn, so each name is reported once."""
    words = passage.words
    for mention in find_mentions(words):
        if words[mention.article].start >= since:
            scope = Scope(passage, mention.article, ancestors)
            basis = _basis(words, mention, scope)
            if basis is not Basis.SOUND:
                sure = basis is Basis.NONE or _is_used_as_element(passage, mention, scope)
                yield _Unsupported(words[mention.article].start, words[mention.likeliest].end, sure)


def _basis(words: Sequence[Word], mention: Mention, scope: Scope) -> Basis:
    best = Basis.NONE
    for head in mention.heads:
        reading = names(words, mention, head)
        basis = min(scope.introduces(_parts(name)) for name in reading)
        if basis is Basis.SOUND:
            return basis
        if head >= mention.likeliest:
            best = max(best, basis, scope.implies(_parts(reading[-1])))
            if words[mention.article].text == "the":
                best = max(best, _needs_no_introduction(reading[-1], words[head + 1 : head + 3]))
    return best


def _needs_no_introduction(name: Sequence[Word], after: Sequence[Word]) -> Basis:
    *modifiers, last = name
    noun, following = last.parts[-1], word_at(after, 0).text
    if any(word.text in lexicon.ORDINALS for word in name):
        return Basis.NONE
    bare = all(word.text in lexicon.FREE_MODIFIERS for word in modifiers)
    if (bare and noun in lexicon.SELF_EVIDENT) or name[0].text in _POINTERS:
        return Basis.SOUND
    if any(word.text in lexicon.SUPERLATIVES or word.text.endswith("most") for word in name):
        return Basis.SOUND
    if any(word.parts[-1] in _SPELT_OUT for word in name):
        shown = following in (":", "(", "of", "set", "as", "shown") or last.capitals
        return Basis.SOUND if shown else Basis.DOUBTFUL
    inherent = is_abstract(noun) or noun in lexicon.INHERENT
    if following in _RELATIONS:
        return Basis.SOUND if inherent else Basis.DOUBTFUL
    if (inherent and noun not in lexicon.PARTS) or noun in lexicon.OFTEN_IMPLIED:
        return Basis.DOUBTFUL
    # `the sludge obtained in step (a)` and `the atoms to which ...` say which thing they mean.
    if following in _DEFINING or word_at(after, 1).text == "which":
        return Basis.DOUBTFUL
    # A symbol is often defined in a formula, or after its use.
    return Basis.DOUBTFUL if last.capitals else Basis.NONE


def _is_used_as_element(passage: Passage, mention: Mention, scope: Scope) -> bool:
    """Whether the claim itself treats a doubtful name as one of its elements.

    It does if the name opens an item of its list, is introduced further on, or has a modifier
    never seen before and is used again.
    """
    words = passage.words
    end = mention.likeliest + 1
    if word_at(words, end).text in _RELATIONS:
        return False
    before = mention.article - 1
    if word_at(words, before).text in lexicon.COORDINATORS:
        before -= 1
    if word_at(words, before).text in (":", ";", "comprising"):
        return True
    name = [word.text for word in words[mention.article + 1 : end]]
    articles = {
        word_at(words, place - len(name)).text
        for place in passage.places.get(words[end - 1].parts[-1], ())
        if place >= end
        and [word.text for word in words[place + 1 - len(name) : place + 1]] == name
        and word_at(words, place + 1).text not in _RELATIONS
    }
    novel = not all(map(scope.has_root, _parts(words[mention.first : end - 1])))
    return bool(articles & {"a", "an"} or (novel and articles & lexicon.DEFINITE))


def _parts(name: Sequence[Word]) -> list[str]:
    return [part for word in name if word.content for part in word.parts]
