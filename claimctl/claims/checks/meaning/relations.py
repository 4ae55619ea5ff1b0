"""Reduces the words that link two terms to a `Relation`, so that other wordings compare equal."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from claimctl.claims.checks import lexicon
from claimctl.claims.checks.meaning.values import Relation
from claimctl.claims.checks.words import is_adverb, is_participle, root, singular

HAS, IS, EQUALS, ABSENT, REPLACED = "has", "is", "equals", "absent", "replaced"
INSIDE, PART, INSTEAD = "inside", "part", "instead"
POSSIBLE = "possib"
"""The manner of a relation that only can hold, such as `connectable to`."""
HEDGES = frozenset(map(root, ("substantially", "essentially", "generally", "approximately")))
MUTUAL = (EQUALS, "joined to", "touches", "parall to", "perpen to", "adjac to")
"""The relations that hold both ways."""

_NEGATIONS = lexicon.word_set("not no never cannot neither nor")
_HAVE = lexicon.word_set("has have having had")
_SILENT = (lexicon.AUXILIARIES - _HAVE) | lexicon.word_set("""
    which that and but yet , ( ) both also further additionally then itself simultaneously
    concurrently always still actually therein thereof thereon all
""")
_CAPABLE = lexicon.word_set("configured adapted operable arranged designed able")
_PLACED = lexicon.word_set("""
    disposed located positioned arranged provided situated placed lies lie lying sits sit resides
    performed occurs occur occurring executed conducted happens
""")
_WHOLLY = lexicon.word_set("entirely completely wholly fully totally strictly solely exclusively")


def _key(words: Sequence[str]) -> str:
    return " ".join(w if w in lexicon.FUNCTION_WORDS else root(singular(w)) for w in words)


def _wordings(relation: Relation, wordings: str) -> dict[str, Relation]:
    return {_key(wording.split()): relation for wording in wordings.split(",")}


def _order(axis: str, greater: str, lesser: str) -> dict[str, Relation]:
    return _wordings(Relation(axis, 1, True), greater) | _wordings(Relation(axis, -1, True), lesser)


# Verbs are compared by their roots, so `comprise` also stands for `comprises` and `comprising`.
_KNOWN = {
    **_wordings(Relation(HAS, 1), "comprise, include, contain, incorporate, comprised of"),
    **_wordings(
        Relation(HAS),
        "has, have, having, with, provided with, equipped with, fitted with, require, use, employ, "
        "utilize, involve, possess, need, made of, made from, formed of, formed from, composed of",
    ),
    **_wordings(Relation(HAS, closed=True), "consist of"),
    **_wordings(
        Relation(HAS, negated=True),
        "lack, omit, exclude, without, free of, free from, devoid of, void of, dispense with, "
        "do away with, forgo, forego, skip, missing, in absence of, to exclusion of, "
        "with exception of, leave out, do without, go without, lacking in, deprived of, "
        "stripped of, rid of, bereft of, fail to include, fail to comprise, fail to have, "
        "cease to include",
    ),
    **_wordings(Relation(INSTEAD), "instead of, rather than, in place of, in lieu of"),
    **_wordings(
        Relation(PART, -1),
        "part of, included in, comprised in, present in, form part of, used in, required by, "
        "exist in",
    ),
    **_wordings(
        Relation(ABSENT),
        "absent from, absent in, omitted from, omitted in, excluded from, left out of, "
        "eliminated from, missing from, lacking from, deleted from, dropped from",
    ),
    **_wordings(
        Relation(REPLACED),
        "replaced by, replaced with, superseded by, supplanted by, swapped for, exchanged for",
    ),
    **_wordings(Relation(EQUALS), "equal, equal to, identical to, identical with, same as"),
    **_wordings(Relation(EQUALS, negated=True), "different from, differ from, distinct from"),
    **_wordings(
        Relation("joined to"),
        "coupled to, coupled with, connected to, connected with, attached to, joined to, fixed to, "
        "secured to, fastened to, mounted to, affixed to, linked to",
    ),
    **_wordings(
        Relation("joined to", negated=True),
        "disconnected from, decoupled from, detached from, unconnected to, unattached to",
    ),
    **_wordings(Relation("touches"), "contact, touch, abut, in contact with"),
    **_wordings(Relation("touches", negated=True), "spaced from, spaced apart from"),
    **_order(
        INSIDE,
        "enclose, surround, encircle, encase, house, accommodate, encapsulate",
        "inside, inside of, within, contained in, contained within, enclosed in, enclosed within, "
        "enclosed by, surrounded by, housed in, housed within, embedded in, embedded within, "
        "nested in, nested within, nested inside, received within, "
        "mounted inside, mounted within, contained inside, housed inside, contained by",
    ),
    **_wordings(Relation(INSIDE, -1, order=True, negated=True), "outside, outside of, external to"),
    **_order(
        "above",
        "above, over, atop, on top of, overlie, mounted on, stacked on, rest on, mounted above, "
        "supported by, supported on",
        "below, beneath, under, underneath, underlie, mounted below, support",
    ),
    **_order("after", "after, follow, subsequent to, later than", "before, precede, prior to"),
    **_order("downstream", "downstream of, downstream from", "upstream of, upstream from"),
    **_order("behind", "behind, rearward of", "in front of, forward of, ahead of"),
    **_order("distal", "distal to, distal of", "proximal to, proximal of"),
    **_order("greater", "exceed", "fall below"),
    **_wordings(
        Relation("derived", 1),
        "based on, derived from, determined from, determined by, determined based on, defined by, "
        "calculated from, calculated based on, computed from, depend on, dependent on, "
        "generated from, generated by, generated based on, produced by, produced from, caused by",
    ),
}
_SYMMETRIC = frozenset(
    map(root, lexicon.word_set("engage face overlap intersect meet match cross adjoin oppose join"))
)
_AFTER_ANY_VERB = _wordings(
    Relation(HAS), "without, in absence of, instead of, rather than, in place of, in lieu of"
).keys()
_GONE = lexicon.word_set("""
    omitted absent excluded eliminated missing lacking skipped optional unnecessary nonexistent
    non-existent unused unneeded superfluous dispensable foregone forgone
""")
_THERE = lexicon.word_set("""
    present included provided utilized employed there installed involved required needed necessary
    exist exists performed used occur occurs
""")
_COMPARATIVES = {
    word: Relation(axis, direction, order=True)
    for axis, greater, lesser in (
        ("greater", "greater larger bigger more higher", "less smaller fewer lower lesser"),
        ("longer", "longer taller", "shorter"),
        ("wider", "wider broader", "narrower"),
        ("thicker", "thicker", "thinner"),
        ("heavier", "heavier", "lighter"),
        ("faster", "faster quicker", "slower"),
        ("hotter", "hotter warmer", "colder cooler"),
        ("harder", "harder stiffer", "softer"),
        ("stronger", "stronger", "weaker"),
        ("deeper", "deeper", "shallower"),
        ("older", "older", "newer younger"),
        ("after", "later", "earlier"),
    )
    for direction, words in ((1, greater), (-1, lesser))
    for word in words.split()
}
_OPPOSITES = [
    frozenset(_key([word]) for word in pair.split("/"))
    for pair in lexicon.word_set("""
        rigid/flexible transparent/opaque hollow/solid liquid/solid gaseous/solid gaseous/liquid
        conductive/insulating movable/fixed movable/stationary rotatable/stationary wired/wireless
        hydrophilic/hydrophobic convex/concave straight/curved flat/curved planar/curved
        vertical/horizontal analog/digital smooth/rough amorphous/crystalline acidic/alkaline
        permanent/temporary permanent/removable manual/automatic circular/square round/square
        circular/rectangular circular/triangular open/closed wet/dry hot/cold empty/full
        present/absent positive/negative static/dynamic identical/different
    """)
]
_NEGATIVE = re.compile(r"(?:non-?|un(?=.*(?:ble|ed)$)|i[nmr](?=.{3,}ble$))(.+)")


@lru_cache(maxsize=16_384)
def read_relation(link: tuple[str, ...], has_object: bool) -> Relation:
    """Return what the linking words say. `is not disposed within` is a negated `inside`."""
    words = [word for word in link if word not in _SILENT and word not in _NEGATIONS]
    negated = bool(_NEGATIONS.intersection(link))
    if negated and words[1:] and words[0] in ("longer", "need") and "than" not in words:
        del words[0]  # `no longer comprises`, `need not comprise`
    adverbs = {word for word in words if is_adverb(word) or word == "only"}
    if len(adverbs) < len(words):
        words = [word for word in words if word not in adverbs]
    if len(words) > 2 and words[0] in _CAPABLE and words[1] == "to":
        words = words[2:]
        adverbs.add("able")
    if len(words) > 1 and words[0] in _PLACED and _key(words) not in _KNOWN:
        words = words[1:]
    # What is `replaceable by` another thing has not been replaced.
    if has_object and words and words[0].endswith(("able", "ible")):
        adverbs.add(POSSIBLE)
    relation = _with_object(words) if has_object else _without_object(words)
    return replace(
        relation,
        negated=relation.negated != negated,
        manner=frozenset(map(root, adverbs - _WHOLLY)),
        passive=bool(words) and is_participle(words[0]) and not words[0].endswith("ing"),
        closed=relation.closed and "essentially" not in adverbs,
    )


def attribute(word: str) -> Relation:
    """Return what an adjective says of its noun, as `is rigid` would."""
    return read_relation((word,), False)


def are_opposites(one: str, other: str) -> bool:
    """Return whether nothing can have both attributes, which are names of relations."""
    return frozenset((one, other)) in _OPPOSITES or {one, other} == {"parall to", "perpen to"}


def _with_object(words: list[str]) -> Relation:
    if not words:
        return Relation(IS)
    if words[-1] == "than" and len(words) > 1 and words[-2] != "rather":
        if words[-2] in _COMPARATIVES:
            return _COMPARATIVES[words[-2]]
        if words[-3:-2] in (["more"], ["less"]):
            return Relation(root(words[-2]), 1 if words[-3] == "more" else -1, order=True)
        if words[-2] in ("other", "different"):
            return Relation(EQUALS, negated=True)
        return Relation(words[-2], 1, order=True)
    key = _key(words)
    if known := _KNOWN.get(key) or _ending(words):
        return known
    verb = _key(words[:1])
    if verb not in _SYMMETRIC and words[0] not in lexicon.FUNCTION_WORDS | lexicon.COMPLEMENTS:
        if len(words) == 1:
            return Relation(verb, 1)
        if words[1:] == ["by"]:
            return Relation(verb, -1)
    return Relation(key)


def _without_object(words: Sequence[str]) -> Relation:
    text = " ".join(words)
    if text in _GONE or text in ("left out", "dispensed with"):
        return Relation(ABSENT)
    if text in _THERE:
        return Relation(ABSENT, negated=True)
    if negative := _NEGATIVE.fullmatch(text):
        return Relation(_key(negative[1].split()), negated=True)
    return Relation(_key(words))


def _ending(words: list[str]) -> Relation | None:
    """Return the relation of `works without` or `is used instead of`, whatever the verb."""
    endings = (_key(words[-length:]) for length in (1, 2, 3))
    return next((_KNOWN[ending] for ending in endings if ending in _AFTER_ANY_VERB), None)
