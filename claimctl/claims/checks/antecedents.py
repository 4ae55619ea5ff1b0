"""Antecedent basis: whether each `the X` points at something that was introduced."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

from claimctl.claims.checks import lexicon
from claimctl.claims.checks.findings import Severity
from claimctl.claims.checks.phrases import Mention, find_mentions, may_end_name, names, word_at
from claimctl.claims.checks.words import Word, is_adverb, is_participle, read_words, root

_REACH = 14
"""How far from its noun a modifier is looked for, in words."""
_RELATIONS = ("of", "between", "thereof", "therebetween")
_DEFINING = ("that", "obtained", "produced", "formed", "resulting", "present", "contained")
_POINTERS = ("following", "ornamental", "same", "rest", "balance", "remainder")
_SPELT_OUT = ("sequence", "formula")


class Basis(IntEnum):
    NONE = 0
    DOUBTFUL = 1
    SOUND = 2


class Passage:
    """A claim's words, indexed by what they may introduce."""

    def __init__(self, text: str) -> None:
        self.words = read_words(text)
        self.places: dict[str, list[int]] = defaultdict(list)
        self.first_of_root: dict[str, int] = {}
        for place, word in enumerate(self.words):
            if not word.content:
                continue
            # `heat sink`, `heat-sink` and `heatsink` are one name.
            joined = word_at(self.words, place - 1).parts[-1] + word.parts[0]
            for spelling in {*word.parts, "".join(word.parts), joined}:
                self.places[spelling].append(place)
            for part in word.parts:
                self.first_of_root.setdefault(root(part), place)


@dataclass(frozen=True, slots=True)
class Unsupported:
    start: int
    end: int
    severity: Severity


Scope = Sequence[tuple[Passage, int]]
"""Passages, each with how many of its words come before the mention."""


def find_unsupported(
    passage: Passage, ancestors: Sequence[Passage], *, since: int = 0
) -> Iterator[Unsupported]:
    """The mentions from offset `since` on that nothing before them introduces."""
    words = passage.words
    inherited = [(ancestor, len(ancestor.words)) for ancestor in ancestors]
    for mention in find_mentions(words):
        if words[mention.article].start < since:
            continue
        basis = _basis(words, mention, [(passage, mention.article), *inherited])
        if basis is not Basis.SOUND:
            sure = basis is Basis.NONE or _is_used_as_element(passage, mention)
            severity = Severity.ERROR if sure else Severity.WARNING
            yield Unsupported(words[mention.article].start, words[mention.likeliest].end, severity)


def _basis(words: Sequence[Word], mention: Mention, scope: Scope) -> Basis:
    best = Basis.NONE
    for head in mention.heads:
        reading = names(words, mention, head)
        best = max(best, min(_introduced(name, scope) for name in reading))
        if head >= mention.likeliest and words[mention.article].text == "the":
            best = max(best, _needs_no_introduction(reading[-1], words[head + 1 : head + 4]))
        if best is Basis.SOUND:
            break
    return best


def _is_used_as_element(passage: Passage, mention: Mention) -> bool:
    """Whether it opens an item of the claim's list, or is introduced only further on."""
    words = passage.words
    before = mention.article - 1
    if word_at(words, before).text in lexicon.COORDINATORS:
        before -= 1
    listed = word_at(words, before).text in (":", ";", "comprising")
    after = mention.likeliest + 1
    if word_at(words, after).text in _RELATIONS:
        return False
    name = [word.text for word in words[mention.article + 1 : after]]
    return listed or any(
        [word.text for word in words[place + 1 - len(name) : place + 1]] == name
        and word_at(words, place - len(name)).text in ("a", "an")
        and word_at(words, place + 1).text not in _RELATIONS
        for place in passage.places[words[after - 1].parts[-1]]
        if place >= after
    )


def _introduced(name: Sequence[Word], scope: Scope) -> Basis:
    *modifiers, noun = (part for word in name for part in word.parts)
    needed = [word for word in modifiers if not _is_free(word, scope)]
    spellings = [(noun, needed)]
    if modifiers:
        spellings.append((modifiers[-1] + noun, [w for w in needed if w != modifiers[-1]]))
    best = Basis.NONE
    for spelling, wanted in spellings:
        for passage, limit in scope:
            for place in passage.places.get(spelling, ()):
                if place >= limit:
                    break
                best = max(best, _match(passage.words, place, limit, wanted))
                if best is Basis.SOUND:
                    return best
    if not lexicon.ORDINALS.isdisjoint(needed):
        return max(best, Basis.DOUBTFUL) if _is_one_of_several(noun, scope) else best
    if _occurs(noun, scope):
        # `the determination` after `determining`; else the noun is there, but not this name.
        act = noun.endswith(lexicon.ABSTRACT_ENDINGS) and noun not in lexicon.CONCRETE
        return Basis.SOUND if act and not needed else Basis.DOUBTFUL
    return best


def _match(words: Sequence[Word], place: int, limit: int, modifiers: Sequence[str]) -> Basis:
    """How well the noun at `place` introduces a name with these modifiers."""
    ordinals = lexicon.ORDINALS.intersection(modifiers)
    if ordinals and not ordinals <= _ordinals_of(words, place):
        return Basis.NONE
    if others := {root(word) for word in modifiers if word not in ordinals}:
        about = [*_words_before(words, place), words[place], *_words_after(words, place, limit)]
        if not others <= {root(p) for word in about for p in (*word.parts, "".join(word.parts))}:
            return Basis.DOUBTFUL
    return Basis.SOUND if may_end_name(words, place) else Basis.DOUBTFUL


def _words_before(words: Sequence[Word], noun: int) -> Iterator[Word]:
    """Back to the article, and over it to the `upper` of `an upper and a lower plate`."""
    for place in range(noun - 1, max(noun - _REACH, -1), -1):
        word = words[place]
        if word.text in lexicon.DETERMINERS:
            other, joint = word_at(words, place - 2), word_at(words, place - 1)
            if joint.content or word_at(words, place - 3).text in lexicon.DETERMINERS:
                yield joint if joint.content else other
            return
        if word.text in (";", ":") or word.text in lexicon.CLAUSE_OPENERS:
            return
        yield word


def _words_after(words: Sequence[Word], noun: int, limit: int) -> Iterator[Word]:
    """`a signal for control` and `a face of the valve` give `control signal` and `valve face`."""
    for place in range(noun + 1, min(noun + _REACH, limit)):
        word = words[place]
        opens_another = word.text in lexicon.DETERMINERS and words[place - 1].text != "of"
        if opens_another or word.text in (",", ";", ":", "and"):
            return
        yield word


def _ordinals_of(words: Sequence[Word], noun: int) -> set[str]:
    """Of `a first and a second gear` or `a first set of gears`, not of `a first pin and a gear`."""
    found: set[str] = set()
    listing = False
    for place in range(noun, max(noun - _REACH, -1), -1):
        word = words[place]
        if ordinals := lexicon.ORDINALS.intersection(word.parts):
            found |= ordinals
        elif word.text in lexicon.DETERMINERS or word.text in (",", "to", "through"):
            listing = True
        elif word.text in lexicon.COORDINATORS:
            listing = True
        elif word.text in ("of", "(", ")", "/", "-") and not listing:
            continue
        elif listing or not word.content:
            break
    return found


def _is_one_of_several(noun: str, scope: Scope) -> bool:
    """`the first sensor` after `two sensors`, in a claim that has not numbered its sensors."""
    earlier = [
        (passage.words, place)
        for passage, limit in scope
        for place in passage.places.get(noun, ())
        if place < limit
    ]
    numbered = any(_ordinals_of(words, place) for words, place in earlier)
    return not numbered and any(words[place].plural for words, place in earlier)


def _is_free(modifier: str, scope: Scope) -> bool:
    if modifier in lexicon.FREE_MODIFIERS or modifier in lexicon.FUNCTION_WORDS:
        return True
    # `the filtered signal` is the signal that some earlier step filters.
    done = is_participle(modifier) and not modifier.endswith("ing")
    return is_adverb(modifier) or (done and _occurs(modifier, scope))


def _occurs(word: str, scope: Scope) -> bool:
    return any(passage.first_of_root.get(root(word), limit) < limit for passage, limit in scope)


def _needs_no_introduction(name: Sequence[Word], after: Sequence[Word]) -> Basis:
    *modifiers, last = name
    noun, following = last.parts[-1], word_at(after, 0)
    if any(word.text in lexicon.ORDINALS for word in name):
        return Basis.NONE
    bare = all(word.text in lexicon.FREE_MODIFIERS for word in modifiers)
    if (bare and noun in lexicon.SELF_EVIDENT) or name[0].text in _POINTERS:
        return Basis.SOUND
    if any(_is_superlative(word.text) for word in name):
        return Basis.SOUND
    if any(word.parts[-1] in _SPELT_OUT for word in name):
        shown = following.text in (":", "(", "of", "set", "as", "shown") or last.capitals
        return Basis.SOUND if shown else Basis.DOUBTFUL
    abstract = noun.endswith(lexicon.ABSTRACT_ENDINGS) and noun not in lexicon.CONCRETE
    inherent = abstract or noun in lexicon.INHERENT
    if following.text in _RELATIONS:
        return Basis.SOUND if inherent else Basis.DOUBTFUL
    if (inherent and noun not in lexicon.PARTS) or noun in lexicon.OFTEN_IMPLIED:
        return Basis.DOUBTFUL
    # `the slurry obtained in step (a)` and `the atoms to which ...` say which thing they mean.
    if following.text in _DEFINING or word_at(after, 1).text == "which":
        return Basis.DOUBTFUL
    return Basis.DOUBTFUL if last.capitals else Basis.NONE


def _is_superlative(word: str) -> bool:
    if word in ("most", "least", "best", "worst") or word.endswith("most"):
        return True
    return word.endswith("est") and not word.endswith(("test", "quest", "rest", "gest", "chest"))
