"""Finds mentions of one element where several were introduced, and the reverse."""

from collections.abc import Sequence
from itertools import islice

from claimctl.claims.checks import lexicon
from claimctl.claims.checks.antecedents.scope import ElementName, Scope
from claimctl.claims.checks.phrases import Mention, word_at
from claimctl.claims.checks.recitals import Recital
from claimctl.claims.checks.words import Word, is_abstract

_MOST_RECITALS = 40
"""A noun that occurs more often than this is not judged, which bounds the work for a mention."""
_SINGLES_OUT = frozenset(("of", "that", "which", "whose", "thereof", "between", "("))
_MAY_SINGLE_OUT = frozenset(("for", "from", "to"))
_INDEFINITE = ("a", "an")
_OPENS_PREDICATE = lexicon.TRANSITIONS | {"being", "having"}
_DISTRIBUTES = frozenset(("each", "every", "any", "either", "one", "per", "respective"))
_SEVERAL = (lexicon.NUMERALS - {"one"}) | {"plural", "multiple", "several"}
_LISTS = frozenset((":", ";", "and", "comprising", "comprises", "including", "includes"))
_NOT_ELEMENTS = lexicon.INHERENT | lexicon.SELF_EVIDENT


def ambiguity(mention: Mention, scope: Scope) -> str | None:
    """Return a complaint if a mention that has its basis is still unclear."""
    words = scope.passage.words
    written = words[mention.first : mention.likeliest + 1]
    noun = written[-1]
    # Several things have one `length`, and one thing has `edges`, without anyone's saying so.
    countable = not (noun.parts[-1] in _NOT_ELEMENTS or is_abstract(noun.parts[-1]))
    count = {word.text for word in words[mention.article + 1 : mention.first]}
    if written[0].text == "other" and written[1:]:
        count, written = {"other"}, written[1:]
    if not all(word.content and word.text not in lexicon.FREE_MODIFIERS for word in written):
        return None
    several = noun.plural or "other" in count or {"least", "one"} <= count
    if not (countable if several else _is_unqualified(mention, scope)):
        return None
    name = ElementName.of(written)
    earlier = list(islice(scope.recitals(name.noun), _MOST_RECITALS))
    if len(earlier) == _MOST_RECITALS:
        return None
    fitting = list(filter(name.is_introduced_by, earlier))
    if several:
        if not fitting or mention.heads != (mention.likeliest,):
            return None
        return _only_one(earlier) or (_perhaps_one(earlier) if "plurality" in count else None)
    if countable and (twice := _introduced_twice(name, fitting)):
        return twice
    singles, plurals = [], []
    for recital in fitting:
        if recital.plural:
            plurals.append(recital)
        elif (
            recital.name
            and recital.start > 1
            and not ElementName.of(recital.name).roots <= name.roots
        ):
            singles.append(recital)
        else:
            return None  # It has, or may have, this very name; or it is the claim's subject.
    return _either(name, singles) if singles or not countable else _one_of_several(name, plurals)


def _is_unqualified(mention: Mention, scope: Scope) -> bool:
    """Return whether no word around the name says which one is meant."""
    words = scope.passage.words
    noun, after = words[mention.likeliest], word_at(words, mention.likeliest + 1)
    if mention.first > mention.article + 1 or _is_distributed(words, mention.article, 2):
        return False
    # `the first of the nodes` picks one, and `the inlet and outlet valves` names no inlet.
    counted, of = (word_at(words, mention.article - back).text for back in (2, 1))
    if of == "of" and counted in lexicon.ORDINALS | lexicon.COLLECTIVES:
        return False
    if after.text in lexicon.COORDINATORS and mention.heads[-1] > mention.likeliest:
        return False
    has_reference_sign = after.start > noun.end + 3
    # `faces` is a verb in `the sensor faces`, unless there have been faces.
    is_verb = after.plural and not (len(mention.heads) > 1 and any(scope.recitals(after.parts[-1])))
    # In `into the tank comprising the oil`, the participle picks a tank.
    predicate = after.text in _OPENS_PREDICATE and of not in lexicon.PREPOSITIONS - {"of"}
    goes_on = after.content and not predicate and not is_verb
    # `the signal from the pump` picks a signal only if one was said to be from somewhere.
    echoes = after.text in _MAY_SINGLE_OUT and any(
        after.text in (word.text for word in r.words[r.place : r.place + 5])
        for r in islice(scope.recitals(noun.parts[-1]), _MOST_RECITALS)
    )
    return not (has_reference_sign or goes_on or echoes or after.text in _SINGLES_OUT)


def _introduced_twice(name: ElementName, fitting: Sequence[Recital]) -> str | None:
    """Complain of `the lever` after `a lever on a frame` and `a lever on a wheel`."""
    twins = [
        r
        for r in fitting
        if r.opener in _INDEFINITE
        and ElementName.of(r.words[r.start : r.place + 1]).roots == name.roots
    ]
    if len(twins) < 2 or any(r.start <= 1 or _is_distributed(r.words, r.place, 40) for r in twins):
        return None
    # Only the first mention after the second introduction is reported.
    if fitting[0] is not twins[0] or not all(map(_is_listed, twins)):
        return None
    return f"could mean either “{twins[0].written}”, since two were introduced"


def _is_listed(recital: Recital) -> bool:
    """Return whether a noun is listed as an element is: `comprising a lever`, `; a lever`."""
    before = word_at(recital.words, recital.start - 2).text
    after = word_at(recital.words, recital.place + 1)
    goes_on = after.text == "of" or (after.content and not after.participle and not after.capitals)
    return before in _LISTS and not goes_on


def _either(name: ElementName, singles: Sequence[Recital]) -> str | None:
    """Complain of `the lever` after `a left lever` and `a right lever`."""
    introduced = {
        frozenset(ElementName.of(recital.name).roots): f"“{recital.written}”"
        for recital in reversed(singles)
        if recital.opener not in lexicon.DEFINITE and not _is_of_another_kind(recital, name)
    }
    # `a flat tin lid` may be `a flat lid` again.
    rivals = [text for own, text in introduced.items() if not any(r < own for r in introduced)]
    return f"could mean {' or '.join(rivals)}" if len(rivals) > 1 else None


def _is_of_another_kind(recital: Recital, name: ElementName) -> bool:
    """Return whether a recital is like `a sub-filter` or `filter-specific`, and so no filter."""
    *prefixes, last = recital.words[recital.place].parts
    return bool(prefixes) and (last != name.noun or prefixes[-1] in {"sub", "non"} - name.roots)


def _one_of_several(name: ElementName, plurals: Sequence[Recital]) -> str | None:
    """Complain of `the lever` after `a plurality of levers`."""
    if name.done or any(_is_distributed(r.words, r.place, 10) for r in plurals):
        return None
    for recital in plurals:
        words, start = recital.words, recital.start
        own = ElementName.of(words[start : recital.place + 1])
        if not name.roots <= own.roots or (name.ordinals and len(recital.ordinals) > 1):
            return None
        counted = len(recital.ordinals) > 1 or words[start].text in _SEVERAL
        if counted or word_at(words, start - 2).text in lexicon.COLLECTIVES:
            return f"could mean any of the {words[recital.place].written}"
    return None


def _only_one(earlier: Sequence[Recital]) -> str | None:
    """Complain of `the levers` after `a lever`."""
    *later, first = earlier
    if (
        first.opener not in _INDEFINITE
        or first.start <= 1
        or _is_distributed(first.words, first.place, 40)
    ):
        return None
    if any(r.plural or r.opener not in lexicon.DEFINITE for r in later) or first.plural:
        return None
    return f"implies several, but only one {first.written} was introduced" if first.name else None


def _perhaps_one(earlier: Sequence[Recital]) -> str | None:
    """Complain of `the plurality of levers` after `at least one lever`."""
    counts = [{word.text for word in r.words[max(r.start - 3, 0) : r.place]} for r in earlier]
    if "one" not in counts[-1] or not counts[-1] & {"least", "more"}:
        return None
    if any(count & (_SEVERAL | lexicon.COLLECTIVES) for count in counts):
        return None
    return "implies several, but there may be only one"


def _is_distributed(words: Sequence[Word], place: int, reach: int) -> bool:
    """Return whether a word such as `each` came before, after which number does not matter."""
    return any(word.text in _DISTRIBUTES for word in words[max(place - reach, 0) : place])
