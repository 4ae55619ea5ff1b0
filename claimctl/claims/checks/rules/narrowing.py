"""The rules that a dependent claim keeps all that its parents require, and adds something."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from claimctl.claims.checks import lexicon, ranges
from claimctl.claims.checks.context import ClaimContext
from claimctl.claims.checks.findings import Family, Fault, Rule, Severity, error_if, opening_words
from claimctl.claims.checks.meaning import conflicts
from claimctl.claims.checks.meaning.index import pair_key
from claimctl.claims.checks.meaning.quantities import Quantity
from claimctl.claims.checks.meaning.relations import ABSENT, EQUALS, HAS, IS, PART
from claimctl.claims.checks.meaning.values import STEP, Measure, Proposition, Relation, Term
from claimctl.claims.checks.rules.definition import rule
from claimctl.claims.checks.sentences import lacks_a_drawing
from claimctl.claims.checks.tree import latest_first
from claimctl.claims.checks.words import Word
from claimctl.claims.english.inflection import possible_tags

_AUTHORITY = "35 USC 112(d); MPEP 608.01(n) III; EPC Rule 43(4)"
_KETTLE = (
    "1. A kettle comprising a body and a lid attached to the body.\n2. The kettle of claim 1, "
)
_STOCK = lexicon.word_set("further characterized characterised claim claims")
_UNIVERSAL = {(noun,) for noun in lexicon.word_set("size shape mass surface portion part")}
"""What every physical thing has."""
_IN_A_LIST = re.compile(r",\s+(?!wherein|and\s+(?:wherein|the|said|an?)\b|the\b|said\b|an?\b)")
_COUNTS = lexicon.NUMERALS - {"one"}
_LONGEST_TRUISM = 60
_MOST_PARENTS = 30
_NARROW_WORDS = lexicon.word_set("only essentially secured fixed fastened mounted affixed")
_MAIN_CLAUSE = re.compile(r"(?:\bwhere(?:in|by)|\b(?:in|such|so)\sthat|\sand|;),?\s+(?:there\s)?\Z")
_CLAUSE_END = re.compile(r"\s*(?:[,;.]|\Z|(?:and|n?or|but|entirely|altogether|at\sall)\b)")
_LONGEST_LEAD = 25
_ADDING = re.compile(r"\b(?:further|also|additionally)\s")


@rule(
    Rule.ADDS_NOTHING,
    Family.NARROWING,
    authority=_AUTHORITY,
    bad=_KETTLE + "wherein the lid is attached to the body.",
    good=_KETTLE + "wherein the lid is attached to the body by a hinge.",
)
def adds_nothing(claim: ClaimContext) -> Iterator[Fault]:
    """A dependent claim says only what its parents already say, or what is true of anything.

    It is an error where the claim has no words of its own.
    """
    if not (claim.body_start and claim.node.rooted and len(claim.node.parents) == 1):
        return
    opening = [
        word.text for word in claim.passage.words[1:] if word.start < claim.node.references[0].start
    ]
    # `The part made by the method of claim 1` is a new subject, and a lost drawing may add much.
    if "the" in opening or "with" in opening[:-1] or lacks_a_drawing(claim.text):
        return
    body = [word for word in claim.passage.words if word.start >= claim.body_start]
    own = [word for word in body if word.content and word.text not in _STOCK]
    if not own:
        if claim.passage.words[0].text == "the" and [word.text for word in body] == ["."]:
            yield Fault(Severity.ERROR, *opening_words(claim.text), "adds no limitation")
        return
    meaning = claim.meaning
    # A count or a label, as in `three markers` and `marker 1`, is easily the whole of what is new.
    counts = (w.text[0].isdigit() or w.text in _COUNTS or w.capitals for w in own)
    if not any(measure.quantity.unit for measure in meaning.measures) and any(counts):
        return
    if len(own) > _LONGEST_TRUISM or not all(_is_known(claim, s) for s in meaning.propositions):
        return
    if not all(ranges.repeats_a_range(claim, measure) for measure in meaning.measures):
        return
    if _has_a_new_detail(claim, body):
        return
    known = [(each.start, each.end) for each in meaning.propositions]
    known += [(min(m.term.start, m.quantity.start), m.quantity.end) for m in meaning.measures]
    if all(any(start <= word.start < end for start, end in known) for word in own):
        complaint = f"adds nothing to claim {claim.number_of(claim.node.parents[0])}"
        start = max(min(known)[0], body[body[0].text == ","].start)
        yield Fault(Severity.WARNING, start, max(end for _, end in known), complaint)


@rule(
    Rule.REMOVES_LIMITATION,
    Family.NARROWING,
    authority=_AUTHORITY,
    bad=_KETTLE + "wherein the lid is omitted.",
    good=_KETTLE + "wherein the lid is detachable.",
)
def removes_limitation(claim: ClaimContext) -> Iterator[Fault]:
    """A dependent claim omits or replaces an element that a parent requires.

    A dependent claim includes every limitation of its parents, so such a claim has to be
    independent.
    """
    for proposition in claim.meaning.propositions if claim.ancestors else ():
        term = conflicts.removed_term(proposition)
        if not (term and _is_main_clause(claim, proposition)):
            continue
        if claim.text.endswith("comprising not ", 0, term.start):
            continue  # This adds a step of refraining.
        index = claim.set.meanings(claim.ancestors)
        found = conflicts.requirements(proposition, claim.meaning.subject, index, claim.ancestors)
        if required := next(found, None):
            complaint = f"removes a required element, {claim.cite(*required)}"
            yield Fault(
                _severity(claim, proposition), proposition.start, proposition.end, complaint
            )


@rule(
    Rule.CONTRADICTS_PARENT,
    Family.NARROWING,
    authority=_AUTHORITY,
    bad=_KETTLE + "wherein the lid is not connected to the body.",
    good=_KETTLE + "wherein the lid is not welded to the body.",
)
def contradicts_parent(claim: ClaimContext) -> Iterator[Fault]:
    """A dependent claim denies what a parent says, or says its opposite.

    It is a warning, since the two may speak of different times or parts.
    """
    for proposition in claim.meaning.propositions if claim.ancestors else ():
        index = claim.set.meanings(claim.ancestors)
        if found := next(conflicts.contradictions(proposition, index, claim.ancestors), None):
            complaint = f"contradicts {claim.cite(*found)}"
            yield Fault(Severity.WARNING, proposition.start, proposition.end, complaint)


@rule(
    Rule.RANGE_OUTSIDE_PARENT,
    Family.NARROWING,
    authority=_AUTHORITY,
    bad="1. A kettle comprising a wall having a thickness of 1 to 5 mm.\n"
    "2. The kettle of claim 1, wherein the wall is 0.8 cm thick.",
    good="1. A kettle comprising a wall having a thickness of 1 to 5 mm.\n"
    "2. The kettle of claim 1, wherein the wall is 0.3 cm thick.",
)
def range_outside_parent(claim: ClaimContext) -> Iterator[Fault]:
    """A dependent claim gives a value or a range that goes beyond a parent's for the same thing.

    Units are converted. It is an error where the two ranges have no value in common, and both
    claims name the quantity and its owner alike.
    """
    for measure in claim.meaning.measures if claim.ancestors else ():
        ours = measure.quantity
        if not ranges.is_plain_measure(claim, measure):
            continue
        by_parent: dict[int, list[tuple[Measure, Quantity]]] = {}
        for place, other, theirs in ranges.parents_ranges(claim, measure):
            by_parent.setdefault(place, []).append((other, theirs))
        for place, given in by_parent.items():
            if ours.high < 0 and "absolute value" in claim.set.tree[place].claim.text:
                continue
            # A single value is too often one of several, or a limit in words that we do not know.
            if not measure.term.definite and any(theirs.low == theirs.high for _, theirs in given):
                continue
            if all(other.firm and ranges.goes_beyond(ours, theirs) for other, theirs in given):
                other, theirs = given[0]
                apart = ours.low > theirs.high or ours.high < theirs.low
                sure = apart and theirs.low < theirs.high and measure.term.key == other.term.key
                complaint = f"goes beyond {claim.cite(place, other.quantity)}"
                yield Fault(error_if(sure and len(given) == 1), ours.start, ours.end, complaint)
                break


@rule(
    Rule.ADDS_TO_CLOSED_LIST,
    Family.NARROWING,
    authority="35 USC 112(d); MPEP 2111.03 II; EPO Guidelines F-IV, 4.20",
    bad="1. An alloy consisting of tin and lead.\n2. The alloy of claim 1, further including zinc.",
    good="1. An alloy including tin and lead.\n2. The alloy of claim 1, further comprising zinc.",
)
def adds_to_closed_list(claim: ClaimContext) -> Iterator[Fault]:
    """A dependent claim adds an element to what a parent says consists of certain elements.

    `consisting of` excludes everything that is not listed. `consisting essentially of` does not.
    """
    for proposition in claim.meaning.propositions if claim.ancestors else ():
        relation, term = proposition.relation, proposition.object
        if not term or relation.name != HAS or relation.negated or not relation.direction:
            continue
        if not _ADDING.search(claim.text, proposition.start, term.start):
            continue
        index = claim.set.meanings(claim.ancestors)
        if any(index.introduced.find(term.noun, claim.ancestors)):
            continue
        for place, other in index.by_subject.find(proposition.subject.key, claim.ancestors):
            if other.relation.closed and other.sure and other.firm:
                number = claim.number_of(place)
                complaint = f"adds to a list that claim {number} closes with “consisting of”"
                yield Fault(Severity.ERROR, proposition.start, proposition.end, complaint)
                break


def _is_main_clause(claim: ClaimContext, proposition: Proposition) -> bool:
    """Return whether a proposition is a whole limitation, and no detail of what a part does.

    `sends it to the lid instead of the body` and `with no voltage applied` remove nothing.
    """
    start = proposition.subject.start
    if start < claim.body_start:
        start = proposition.start
    lead = claim.text[claim.body_start : start]
    is_own = start == proposition.subject.start
    opens = len(lead) <= _LONGEST_LEAD or (is_own and _MAIN_CLAUSE.search(lead[-30:]))
    is_step = proposition.object and proposition.object.article == STEP  # Its object follows it.
    return bool(opens and (is_step or _CLAUSE_END.match(claim.text, proposition.end)))


def _severity(claim: ClaimContext, proposition: Proposition) -> Severity:
    """The removal is sure if the claim says `the`, and a parent lists that as an element."""
    term = conflicts.removed_term(proposition)
    plain = term and term.definite and proposition.sure and len(claim.node.parents) == 1
    return error_if(plain and term and _is_required(claim, term))


def _has_a_new_detail(claim: ClaimContext, body: Sequence[Word]) -> bool:
    """Return whether a claim has a number or a narrow word that its propositions leave out."""
    narrow = {w.text for w in body if w.text in _NARROW_WORDS or w.text.startswith("non-")}
    measured = {measure.quantity for measure in claim.meaning.measures}
    values = {(each.low, each.high) for each in claim.meaning.quantities if each not in measured}
    for place in islice(latest_first(claim.ancestors), _MOST_PARENTS if narrow or values else 0):
        parent = claim.set.claims[place]
        narrow -= {word.text for word in parent.passage.words}
        values -= {(each.low, each.high) for each in parent.meaning.quantities}
    return bool(narrow or values)


def _is_known(claim: ClaimContext, proposition: Proposition) -> bool:
    """Return whether a proposition is a truism, or follows from one of a parent."""
    subject, relation, term = proposition.subject, proposition.relation, proposition.object
    index, whole = claim.set.meanings(claim.ancestors), claim.meaning.subject
    if relation.name == ABSENT:
        return relation.negated and subject.definite and _is_required(claim, subject)
    if term is None:
        named = conflicts.adjectives(subject, index, claim.ancestors)
        # `the phenol compound is phenol` names a species, where an adjective would only repeat.
        last = claim.text[proposition.start : proposition.end].split()[-1].lower()
        if any(relation == attribute for _, attribute in named) and _may_be_adjective(last):
            return True
    elif not relation.negated and _is_truism(claim, subject, relation, term, whole):
        return True
    return any(
        other.firm
        and conflicts.repeats(proposition, other)
        and _counted_alike(proposition, other)
        and not _IN_A_LIST.match(claim.set.tree[place].claim.text, other.end)
        for place, other in index.by_pair.find(pair_key(proposition), claim.ancestors)
    )


def _may_be_adjective(word: str) -> bool:
    return word.endswith(("ble", "ed", "ive", "al", "ic")) or "J" in possible_tags(word)


def _is_truism(
    claim: ClaimContext, subject: Term, relation: Relation, term: Term, whole: Term | None
) -> bool:
    if relation.name in (IS, EQUALS):
        named = term.article == "a" or term.name == subject.name  # `is phenol` names a species.
        return (
            named
            and not (term.owner or term.count)
            and subject.name[-len(term.name) :] == term.name
        )
    if relation.name == PART:
        subject, term = term, subject
    elif relation.name != HAS or relation.closed:
        return False
    if term.name in _UNIVERSAL and term.article == "a":
        return not term.owner or term.owner.start < term.start  # `a shape of a hexagon` is more.
    return bool(whole and subject.key == whole.key and _is_required(claim, term))


def _is_required(claim: ClaimContext, term: Term) -> bool:
    found = conflicts.required_elements(term, claim.set.meanings(claim.ancestors), claim.ancestors)
    return any(
        (term.several, term.count) == (other.several, other.count)
        and not claim.set.tree[place].claim.text.endswith(" with ", 0, other.start)
        for place, _, other in found
    )


def _counted_alike(proposition: Proposition, other: Proposition) -> bool:
    terms = (
        each for each in (proposition.subject, proposition.object, other.subject, other.object)
    )
    shapes = [(term.key, term.several, term.count) for term in terms if term]
    half = len(shapes) // 2
    return set(shapes[:half]) == set(shapes[half:])
