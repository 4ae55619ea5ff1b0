"""Finds the propositions that cannot hold together with a given one."""

from collections.abc import Iterator

from claimctl.claims.checks.meaning import relations
from claimctl.claims.checks.meaning.index import MeaningIndex, pair_key
from claimctl.claims.checks.meaning.relations import (
    ABSENT,
    EQUALS,
    HAS,
    INSIDE,
    INSTEAD,
    MUTUAL,
    PART,
    REPLACED,
)
from claimctl.claims.checks.meaning.values import Key, Proposition, Relation, Term
from claimctl.claims.checks.tree import Claims
from claimctl.claims.checks.words import root

Found = tuple[int, Proposition | Term]
"""The place of a claim, and the words in it that a proposition conflicts with."""
_LONGEST_CIRCLE = 4
_MOST_VISITED = 30


def is_plain(proposition: Proposition) -> bool:
    """Return whether a proposition always holds, and each of its terms is one thing."""
    terms = filter(None, (proposition.subject, proposition.object))
    return proposition.firm and all(term.is_one_thing for term in terms)


def removed_term(proposition: Proposition) -> Term | None:
    """Return what is said not to be there: the lid of `has no lid` or `the lid is absent`."""
    relation = proposition.relation
    if not proposition.firm or relation.manner - relations.HEDGES:
        return None
    if (relation.name, relation.negated) in ((HAS, True), (INSTEAD, False)):
        return proposition.object
    gone = (relation.name, relation.negated) in ((ABSENT, False), (REPLACED, False), (PART, True))
    # `X4 is absent` picks one meaning of a symbol, and `one or more bases are replaced` only some.
    subject = proposition.subject
    whole = subject.article == "no" or (subject.definite and not subject.count)
    return subject if gone and proposition.sure and whole else None


def requirements(
    proposition: Proposition, whole: Term | None, index: MeaningIndex, claims: Claims
) -> Iterator[Found]:
    """Yield the propositions that require what this one removes. `whole` is the claim's subject."""
    term = removed_term(proposition)
    if term is None:
        return
    holder = proposition.subject if term is proposition.object else proposition.object
    if proposition.relation.name in (REPLACED, INSTEAD) or (
        holder and whole and holder.key == whole.key
    ):
        holder = None
    if holder and holder.several and not holder.definite:
        return  # `those patients that do not use the drug` are only some of them.
    if holder and not proposition.sure:
        return  # In `sends it to the receiver without the delay`, the sending lacks the delay.
    if holder:
        had = required_elements(term, index, claims)
        found = [
            (place, element) for place, other, element in had if other.subject.key == holder.key
        ]
    else:
        found = [
            (place, element)
            for place, element in index.required.find(term.name, claims)
            if element is not term and (not term.owner or element.key == term.key)
        ]
    for place, element in found:
        # `no lid in the upper half` denies only some lids.
        if term is proposition.subject or term.tail <= element.tail:
            yield place, element


def required_elements(
    term: Term, index: MeaningIndex, claims: Claims
) -> Iterator[tuple[int, Proposition, Term]]:
    """Yield each proposition that something has the term, with its claim's place and its object."""
    for place, other in index.by_object.find(term.noun, claims):
        element, relation = other.object, other.relation
        if element and other.firm and relation.name == HAS and not relation.negated:
            same = element.key == term.key or (term.definite and element.name == term.key)
            if same:
                yield place, other, element


def contradictions(
    proposition: Proposition, index: MeaningIndex, claims: Claims
) -> Iterator[Found]:
    """Yield what says the opposite of a proposition, of the same terms."""
    if not (proposition.sure and proposition.firm) or removed_term(proposition):
        return
    if proposition.subject.article == "a" and not proposition.subject.owner:
        return  # `a frame that does not fit` is another frame than one that does.
    for place, other in index.by_pair.find(pair_key(proposition), claims):
        if other is not proposition and other.firm and _conflict(proposition, other):
            yield place, other
    if proposition.object is None and not proposition.relation.manner:
        for found, attribute in adjectives(proposition.subject, index, claims):
            if _opposed(proposition.relation, attribute):
                yield found
    if proposition.object is None and proposition.relation.negated and proposition.relation.passive:
        for place, other in index.by_object.find(proposition.subject.noun, claims):
            acts = other.relation.name == "acts on" and other.firm and other.object
            same = acts and other.object and other.object.key == proposition.subject.key
            if same and root(other.subject.noun) == proposition.relation.name:
                yield place, other
    if proposition.object and proposition.object.count and proposition.relation.name == HAS:
        yield from _contrary_counts(proposition, proposition.object, index, claims)


def circle(proposition: Proposition, index: MeaningIndex, claims: Claims) -> list[Found]:
    """Return the propositions that close a circle with this one: A over B, B over C, C over A."""
    edge = _edge(proposition)
    if not edge or edge[1] == edge[2]:
        return []
    axis, greater, lesser = edge
    paths: dict[Key, list[Found]] = {lesser: []}
    queue = [lesser]
    for key in queue:
        touching = (*index.by_subject.find(key, claims), *index.by_object.find(_noun(key), claims))
        for place, other in touching:
            step = _edge(other)
            if step and step[:2] == (axis, key) and step[2] not in paths:
                paths[step[2]] = [*paths[key], (place, other)]
                if step[2] == greater:
                    return paths[greater] if _is_vicious(proposition, paths[greater]) else []
                if len(paths[key]) < _LONGEST_CIRCLE and len(queue) < _MOST_VISITED:
                    queue.append(step[2])
    return []


def repeats(proposition: Proposition, other: Proposition) -> bool:
    """Return whether two propositions about the same pair of terms say the same."""
    ours, theirs = proposition.relation, other.relation
    if (ours.name, ours.negated) != (theirs.name, theirs.negated) or ours.closed > theirs.closed:
        return False
    if (theirs.manner - ours.manner) & {relations.POSSIBLE, *relations.HEDGES}:
        return False  # `parallel` is narrower than `substantially parallel`.
    same_way = proposition.subject.key == other.subject.key
    if ours.direction and ours.name != HAS:
        return same_way == (ours.direction == theirs.direction) and ours.manner <= theirs.manner
    return (same_way or ours.name in MUTUAL) and ours.manner <= theirs.manner


def _conflict(one: Proposition, other: Proposition) -> bool:
    if not (one.subject.is_one_thing and (one.object is None or one.object.is_one_thing)):
        return False
    if one.object and not (one.object.definite or one.relation.name == HAS):
        return False
    ours, theirs = one.relation, other.relation
    if ours.negated != theirs.negated:
        denial, claim = (one, other) if ours.negated else (other, one)
        if denial.object and claim.object and not denial.object.tail <= claim.object.tail:
            return False
        return _denies(denial, claim)
    if ours.negated or ours.manner or theirs.manner or (one.object and one.object.tail):
        return False
    if EQUALS in (ours.name, theirs.name):
        return "greater" in (ours.name, theirs.name)
    return relations.are_opposites(ours.name, theirs.name)


def _denies(denial: Proposition, claim: Proposition) -> bool:
    no, yes = denial.relation, claim.relation
    if no.name != yes.name or not no.manner - {"able"} <= yes.manner:
        return False
    if relations.POSSIBLE in yes.manner - no.manner:
        return False
    same_way = denial.subject.key == claim.subject.key
    if no.direction and no.name != HAS:
        return same_way == (no.direction == yes.direction)
    return same_way or no.name in MUTUAL


def adjectives(term: Term, index: MeaningIndex, claims: Claims) -> Iterator[tuple[Found, Relation]]:
    """Yield what the adjectives in a term's name say of it, with the words that introduce it."""
    if term.definite and not term.owner and "non" not in term.name:
        for place, introduction in index.introduced.find(term.noun, claims):
            if introduction.name == term.name:
                for word in term.name[:-1]:
                    yield (place, introduction), relations.attribute(word)


def _opposed(ours: Relation, theirs: Relation) -> bool:
    if ours.negated != theirs.negated:
        return ours.name == theirs.name
    return not ours.negated and relations.are_opposites(ours.name, theirs.name)


def _contrary_counts(
    proposition: Proposition, term: Term, index: MeaningIndex, claims: Claims
) -> Iterator[Found]:
    for place, other in index.by_pair.find(pair_key(proposition), claims):
        theirs = other.object and other.object.count
        apart = theirs and term.count and (term.count[1] < theirs[0] or theirs[1] < term.count[0])
        if apart and other.firm and other.relation.name == HAS and not term.tail:
            yield place, other


def _is_vicious(proposition: Proposition, others: list[Found]) -> bool:
    """Return whether a circle cannot be. A part, such as a sleeve, can surround its own whole."""
    found = [proposition.relation, *(o.relation for _, o in others if isinstance(o, Proposition))]
    surrounds = any(each.name == INSIDE and each.direction > 0 for each in found)
    return not (surrounds and any(each.name == HAS for each in found))


def _edge(proposition: Proposition) -> tuple[str, Key, Key] | None:
    """Return the axis of an order, the greater term's key and the lesser term's key."""
    relation, term = proposition.relation, proposition.object
    if not (term and relation.direction and proposition.sure and is_plain(proposition)):
        return None
    if relation.negated or relation.manner or (term.tail and term.definite):
        return None
    keys = proposition.subject.key, term.key
    greater, lesser = keys if relation.direction > 0 else keys[::-1]
    return INSIDE if relation.name in (HAS, PART) else relation.name, greater, lesser


def _noun(key: Key) -> str:
    return key[key.index("of") - 1] if "of" in key[1:] else key[-1]
