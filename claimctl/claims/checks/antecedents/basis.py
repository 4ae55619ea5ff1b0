"""Decides whether a mention has its basis and, if it has none, how sure that is."""

import re
from collections.abc import Sequence
from enum import Enum, auto
from itertools import islice

from claimctl.claims.checks import lexicon
from claimctl.claims.checks.antecedents.rereading import tags_around
from claimctl.claims.checks.antecedents.scope import ElementName, Scope
from claimctl.claims.checks.phrases import Mention, names, word_at
from claimctl.claims.checks.tree import ALL, Claims, places_of
from claimctl.claims.checks.words import Word, is_abstract, is_participle
from claimctl.claims.english.inflection import possible_tags

_RELATIONS = ("of", "between", "thereof", "therebetween", "therefrom")
_DEFINING = ("that", "obtained", "produced", "formed", "resulting", "present", "contained")
_MOST_REREAD = 5
_LONGEST_SYMBOL = 4
_POINTERS = ("following", "same", "rest", "balance", "remainder", "ornamental")
_RELATIVE = lexicon.STATES | lexicon.COMPLEMENTS
_NARROWING = lexicon.word_set("""
    per by within inside across along needed required necessary provided applied exerted
    corresponding toward towards
""")
_DEFINES = lexicon.word_set("is are being represents denotes")
_AXES = lexicon.word_set("""
    distal proximal axial radial circumferential longitudinal lateral vertical horizontal clockwise
    counterclockwise upward downward forward rearward upstream downstream
""")
_GAPS = lexicon.word_set(
    "space clearance interface boundary junction subset match intersection material tissue"
)
_REGIONS = lexicon.word_set(
    "region area joint cavity head canal tract tunnel wall muscle bone tissue"
)
_COUNT = re.compile("[A-Z]|[0-9]+|two|three|four|five")
_SYMBOL = re.compile(r"[A-Z][a-zA-Z]?[0-9⁰¹²³⁴-⁹₀-₉]{1,2}")
_QUANTITY_SYMBOL = re.compile(r"[A-Z]{1,3}(?:m(?:ax|in)|[0-9][\w-]*)")
_STEP_LABEL = re.compile(r"\(|(?:[a-z]|[ivx]+|s?[0-9]+)\b")
_PROPER = re.compile(
    r"[A-Z][a-z]{2,}(?:-[A-Z][a-z]+)*(?:['’]s)?|"
    r"[A-Z]{3,}[0-9]{1,3}|[A-Z]{2,}[\w]*-[\w-]*[0-9][\w-]*"
)
"""Matches a person's or a place's name, or the code of a gene, a virus or a standard."""
_IDENTIFIES = re.compile(
    r"(?:as )?(?:selected from|deposited (?:under|with|as|at)|set (?:forth|out)|represented by|"
    r"(?:shown|listed|depicted|given|recited|defined) (?:in|below)|encoded by|known as|designated|"
    r"having (?:the )?(?:seq|accession|formula|sequence|structure)|of (?:seq|formula)|where\b)"
)
"""These words after a name say which one thing it is: `the hybridoma deposited under`."""
_SPELT_OUT = ("sequence", "formula")


class _Need(Enum):
    """How much a name needs an introduction."""

    NONE = auto()
    PERHAPS = auto()
    SURE = auto()


def sound_under(mention: Mention, scope: Scope) -> Claims:
    """Return the claims under which some reading of the mention has its basis."""
    words, sound = scope.passage.words, 0
    for head in mention.heads:
        reading = list(map(ElementName.of, names(words, mention, head)))
        introduced = ALL
        for name in reading:
            introduced &= scope.introduces(name)
        sound |= introduced
        if scope.asked & ~sound and head >= mention.likeliest:
            free = _need(words, mention, head) is _Need.NONE
            sound |= ALL if free else scope.implies(reading[-1])
        if not scope.asked & ~sound:
            break
    return sound


def unrecited_step(mention: Mention, scope: Scope) -> Word | None:
    """Return the `heating` of `wherein the step of heating`, if nothing was heated."""
    words = scope.passage.words
    before, _, step, of, act = (word_at(words, mention.article + n) for n in range(-1, 4))
    looks_back = (before.text, step.text, of.text) == ("wherein", "step", "of")
    is_act = looks_back and act.text.endswith("ing")
    return act if is_act and not scope.holds(scope.has_roots(act.parts[-1])) else None


def is_introduced_in_passing(mention: Mention, scope: Scope) -> bool:
    """Return whether the name came earlier where the word lists took it for part of a longer one.

    That is so for `a link rewritten by`, and for a symbol such as `N` that stood before a noun.
    """
    words = names(scope.passage.words, mention, mention.likeliest)[-1]
    name = ElementName.of(words)
    # `the Q1 ring` and `the linker Y1` are known by their symbols.
    after = scope.passage.words[mention.likeliest + 1 : mention.likeliest + 4]
    if _is_labelled_as_before(after, scope):
        return True
    symbols = (*words, *after[:1])
    if any(
        _SYMBOL.fullmatch(w.written) and scope.holds(scope.has_spelling(w.text)) for w in symbols
    ):
        return not name.ordinals
    for recital in islice(scope.recitals(name.noun), _MOST_REREAD):
        if len(words) == 1 and words[0].capitals and recital.words[recital.place].capitals:
            return True
        # `a compute system on a chip (SOC)` gives `the compute SOC`.
        abbreviates = words[-1].capitals and word_at(recital.words, recital.place - 1).text == "("
        if abbreviates and not name.ordinals and name.roots <= recital.roots_nearby:
            return True
        if name.fits(recital) and recital.opener not in lexicon.DEFINITE:
            if _is_symbol(word_at(recital.words, recital.place + 1)):
                return True
            tags = tags_around(recital.words, recital.place)
            if tags.get(recital.place) in ("N", "S") and tags.get(recital.place + 1) not in (
                "N",
                "S",
                "G",
            ):
                return True
    return False


def _is_symbol(word: Word) -> bool:
    """Return whether a word is a variable, such as the `hcut` of `a distance hcut`."""
    unknown = word.content and not word.capitals and possible_tags(word.text) == "?"
    return unknown and len(word.text) <= _LONGEST_SYMBOL


def _is_labelled_as_before(after: Sequence[Word], scope: Scope) -> bool:
    """Return whether a name is followed by a label that was given earlier: `the component (A)`."""
    if [word.text for word in after[::2]] != ["(", ")"] or not after[1].capitals:
        return False
    passages = (
        scope.passage,
        *(scope.inheritance.passages[at] for at in islice(places_of(scope.searched), _MOST_REREAD)),
    )
    limits = (scope.limit, *(len(passage.words) for passage in passages[1:]))
    return any(
        passage.labels.get(after[1].written, limit) < limit
        for passage, limit in zip(passages, limits, strict=True)
    )


def is_sure_fault(mention: Mention, scope: Scope) -> bool:
    """Return whether a mention's lack of basis is an error, and not only a warning."""
    words = scope.passage.words
    for head in mention.heads[mention.heads.index(mention.likeliest) :]:
        reading = list(map(ElementName.of, names(words, mention, head)))
        if (
            _need(words, mention, head) is _Need.PERHAPS
            or all(map(scope.resembles, reading))
            or scope.hints_at(reading[-1])
        ):
            added = {word.lower() for word in new_qualifiers(mention, scope)}
            # `the final mixture` is as often the old one at a later time.
            if added and added <= lexicon.STATES:
                return False
            return _is_used_as_element(mention, scope) or _requalifies(mention, scope, added)
    return True


def new_qualifiers(mention: Mention, scope: Scope) -> list[str]:
    """Return the `aluminum` of `the aluminum lever`, if only a plain lever was introduced."""
    *modifiers, noun = names(scope.passage.words, mention, mention.likeliest)[-1]
    name = ElementName.of([*modifiers, noun])
    if (
        name.ordinals
        or noun.participle
        or not scope.holds(scope.introduces(ElementName([name.noun])))
    ):
        return []
    return [
        word.written
        for word in modifiers
        if not scope.holds(scope.has_roots(*name.qualifiers.intersection(word.parts)))
    ]


def _requalifies(mention: Mention, scope: Scope, added: set[str]) -> bool:
    """Return whether a new qualifier is put on an element that was introduced with none."""
    words = scope.passage.words
    if all(is_participle(word) or word in _RELATIVE for word in added):
        return False
    noun = words[mention.likeliest].parts[-1]
    if words[mention.article].text == "said":
        return True
    plain = (len(r.name) == 1 and r.opener in ("a", "an") for r in scope.recitals(noun))
    return noun not in lexicon.INHERENT and noun not in lexicon.GENERIC_NOUNS and any(plain)


def _need(words: Sequence[Word], mention: Mention, head: int) -> _Need:
    name, after = names(words, mention, head)[-1], _words_after(words, head)
    if name[-1].parts[-1] == "step" and _STEP_LABEL.match(
        " ".join(w.text for w in words[head + 1 : head + 3])
    ):
        return _Need.NONE
    if _defines_a_symbol(words, mention.article) and _is_inherent(name[-1].parts[-1]):
        return _Need.NONE
    need = _need_after_the(name, after)
    if words[mention.article].text == "the":
        return need
    # `said` tells the reader that the name was given, even if it is of an inherent part.
    inherent = need is not _Need.SURE and word_at(after, 0).text in _RELATIONS
    return _Need.PERHAPS if inherent else _Need.SURE


def _defines_a_symbol(words: Sequence[Word], article: int) -> bool:
    """Return whether a name says what a symbol stands for: `t is the sampling period`."""
    symbol, verb = word_at(words, article - 2), word_at(words, article - 1)
    is_symbol = symbol.text == ")" or (symbol.content and len(symbol.text) <= 2 + symbol.capitals)
    return is_symbol and verb.text in _DEFINES


def _words_after(words: Sequence[Word], head: int) -> Sequence[Word]:
    """Return what follows a name, past a symbol such as `(Mw)` or a second noun that shares it."""
    after = words[head + 1 : head + 9]
    texts = [word.text for word in after]
    if texts[:1] == ["("] and texts[2:3] == [")"]:
        return after[3:]
    if texts and (_SYMBOL.fullmatch(after[0].written) or len(texts[0]) == 1) and after[0].content:
        return after[1:]
    if "of" in texts[2:7] and texts[0] in (*lexicon.COORDINATORS, ","):
        shared = texts.index("of")
        if _is_inherent(after[shared - 1].parts[-1]) and "the" not in texts[2:shared]:
            return after[shared:]
    return after


def _need_after_the(name: Sequence[Word], after: Sequence[Word]) -> _Need:
    *modifiers, last = name
    noun, following = last.parts[-1], word_at(after, 0).text
    if any(word.text in lexicon.ORDINALS for word in name):
        # `the first N bits` counts things off, and `the following first step` points ahead.
        counts_off = last.plural and len(name) > 2 and _COUNT.fullmatch(name[1].written)
        return _Need.NONE if counts_off or name[0].text in _POINTERS else _Need.SURE
    if _names_itself(name, after):
        return _Need.NONE
    # `the Cmax of the drug` is a known quantity, and `the M1 being zinc` is defined on the spot.
    if (
        not modifiers
        and _QUANTITY_SYMBOL.fullmatch(last.written)
        and following in {"of", *_DEFINES}
    ):
        return _Need.NONE
    if any(word.parts[-1] in _SPELT_OUT for word in name):
        shown = following in (":", "(", "of", "set", "as", "shown") or last.capitals
        return _Need.NONE if shown else _Need.PERHAPS
    if following in _RELATIONS and noun in lexicon.FACES:
        return _Need.PERHAPS if _is_one_face_of_several(modifiers, last) else _Need.NONE
    inherent = _is_inherent(noun)
    if following in _RELATIONS:
        of_any = word_at(after, 1).text in ("a", "an")  # `the intake of a turbine`
        return _Need.NONE if inherent or of_any or noun in _GAPS else _Need.PERHAPS
    # `the power needed to` and `the speed with which` say which amount they mean.
    defined = following in _DEFINING or word_at(after, 1).text == "which"
    # So does `the bandwidth supported by`.
    is_passive = following.endswith("ed") and word_at(after, 1).text in ("by", "out", "from", "for")
    defined |= (following in _NARROWING or is_passive) and noun not in lexicon.PARTS
    defined |= following == "from" and word_at(after, 1).text[:1].isdigit()  # `the range from 5`
    if [word.text for word in after[:3]] == ["to", "which", "they"]:
        return _Need.NONE  # `the atoms to which they are bonded`
    if defined and (inherent or noun in lexicon.PRODUCTS or noun == "place"):
        return _Need.NONE
    if (inherent and noun not in lexicon.PARTS) or noun in lexicon.OFTEN_IMPLIED:
        return _Need.PERHAPS
    # `the sludge obtained in step (a)` and `the atoms to which ...` say which thing they mean.
    if following in _DEFINING or word_at(after, 1).text == "which":
        return _Need.PERHAPS
    # A symbol is often defined in a formula, or after its use.
    return _Need.PERHAPS if last.capitals else _Need.SURE


def _is_inherent(noun: str) -> bool:
    return is_abstract(noun) or noun in lexicon.INHERENT


def _names_itself(name: Sequence[Word], after: Sequence[Word]) -> bool:
    """Return whether a reader knows what is meant from the phrase alone, or from the world."""
    *modifiers, last = name
    bare = all(word.text in lexicon.FREE_MODIFIERS for word in modifiers)
    return bool(
        (bare and last.parts[-1] in lexicon.SELF_EVIDENT)
        or name[0].text in _POINTERS
        or name[0].text in lexicon.GIVEN
        or (last.text in lexicon.REALMS and not bare)
        or (name[0].text == "standard" and (last.capitals or word_at(after, 0).capitals))
        or (last.text in ("3", "5") and word_at(after, 0).text in ("′", "'"))  # `the 5' end`
        or (last.text == "direction" and len(name) == 2 and name[0].text in _AXES)
        or (last.text in ("value", "number") and word_at(after, 0).text.isdigit())
        or any(word.text in lexicon.SUPERLATIVES or word.text.endswith("most") for word in name)
        or any(_PROPER.fullmatch(word.written) for word in modifiers)
        or (_PROPER.fullmatch(last.written) and not last.written.isalpha())
        or (last.parts[-1] in lexicon.ANATOMY and (bare or len(name) == 2))
        or (len(name) == 2 and name[0].text in lexicon.ANATOMY and last.parts[-1] in _REGIONS)
        or _IDENTIFIES.match(" ".join(word.text for word in after))
        or (last.text == "structure" and ":" in (word.text for word in after[:2]))
    )


def _is_one_face_of_several(modifiers: Sequence[Word], noun: Word) -> bool:
    """Return whether a name such as `the rear face` picks a face that nothing has introduced.

    MPEP 2173.05(e) allows `the outer surface of said sphere`, but examiners reject the others.
    """
    named = {word.text for word in modifiers} - lexicon.FREE_MODIFIERS - {"outer", "exterior"}
    return bool(named) or noun.text in ("face", "side")


def _is_used_as_element(mention: Mention, scope: Scope) -> bool:
    """Return whether the claim itself treats a doubtful name as one of its elements.

    It does if the name opens an item of its list, is introduced further on, or has a modifier
    never seen before and is used again.
    """
    words = scope.passage.words
    end = mention.likeliest + 1
    if word_at(words, end).text in _RELATIONS:
        return False
    before = mention.article - 1
    if word_at(words, before).text in lexicon.COORDINATORS:
        before -= 1
    if word_at(words, before).text in (":", ";", "comprising"):
        return True
    name = [word.text for word in words[mention.article + 1 : end]]
    later = scope.passage.recitals_after(words[end - 1].parts[-1], end, most=100)
    articles = {
        word_at(words, place - len(name)).text
        for place in (recital.place for recital in later)
        if [word.text for word in words[place + 1 - len(name) : place + 1]] == name
        and word_at(words, place + 1).text not in _RELATIONS
    }
    modifiers = [part for w in words[mention.first : end - 1] if w.content for part in w.parts]
    novel = not scope.holds(scope.has_roots(*modifiers))
    return bool(articles & {"a", "an"} or (novel and articles & lexicon.DEFINITE))
