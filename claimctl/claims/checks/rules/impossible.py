"""The rules that find what nothing could satisfy, whatever the invention."""

import re
from collections.abc import Iterator

from claimctl.claims.checks import lexicon
from claimctl.claims.checks.context import ClaimContext
from claimctl.claims.checks.findings import Family, Fault, Rule, Severity, error_if
from claimctl.claims.checks.meaning import conflicts
from claimctl.claims.checks.meaning.quantities import Quantity
from claimctl.claims.checks.meaning.relations import EQUALS, HAS, INSTEAD, IS
from claimctl.claims.checks.meaning.units import measures
from claimctl.claims.checks.meaning.values import Measure, Proposition, Term
from claimctl.claims.checks.rules.definition import rule

_AUTHORITY = "35 USC 112(b); MPEP 2173.02; EPC Article 84"
_KETTLE = "1. A kettle comprising a body and a lid, wherein "
_CHANGE = re.compile(
    r"\b(?:cool|reduc|decreas|lower|drop|fall|chang|ramp|declin|var[yi]|taper|shift|gradient|"
    r"transition|swe[ep]|convert|step|down)"
)
_NO_RANGE = re.compile(r"\b10[-–][1-9]\b|\b0[0-9]|\*")
_OF_ANOTHER = re.compile(
    r"\b(?:relative|respect|based|compar|increas|elongat|stretch|expan|strain|swell|excess|"
    r"absor|improv|ratio\b|rate\b|times|per\s|uptake|gain|growth|stoichio|theoret|label|"
    r"identi[tc]|homolog|similar)"
)
_BASIS = re.compile(r"\b(?:based\s+on|relative\s+to|with\s+respect\s+to)\s(?P<of>[^,;.]{0,80})")
_TOTAL = re.compile(r"\btotal\s+(?:weight|mass|volume)\s+of\s(?P<of>[^,;.]{0,60})")
_OF_A_WHOLE = re.compile(
    r"\b(?:compris|contain|consist|constitut|occup|cover|ma[dk]es?\s+(?:up|of))"
)
_SHARES = lexicon.word_set(
    "purity porosity humidity efficiency transmittance probability share fraction"
)
_SIZES = lexicon.word_set("""
    length width height depth thickness diameter radius size area volume mass weight density
    duration number count amount concentration viscosity wavelength frequency porosity capacity
    quantity lifetime
""")
_NEVER_ZERO = lexicon.word_set("length width thickness diameter mass weight volume")
_SIGNED = re.compile(
    r"\b(?:differen|offset|chang|shift|deviat|error|toleran|focal|curvature|relative|coordinate|"
    r"position|displace|dispersion|sag|delay|variation|retardation|rth|pressure|minus\s+(?:an?|the))|[<≤=±]"
)
_ANOTHER_TERM = re.compile(r"\b(?:the|said|an?)\s(?!same\s+as|part\s+of)|[A-Z]")
_RUNS_ON = re.compile(r" (?!is |has |does )[a-z]+ [a-z]+(?<!a)s $")
"""The subject's name goes on: `the window surround receives the window`."""
_LABEL = re.compile(r"\s?\(")
_LONGEST_PROPOSITION = 120
_LONGEST_RELATION = 3
_LIMITS = {"probability": 1, "ph": 15}
_BEYOND_NATURE = re.compile(
    r"\b(?:(?:below|(?:less|lower|colder)\s+than)\s+absolute\s+zero|"
    r"(?:faster\s+than|(?:greater\s+than|exceed\w*|above|twice))\s+the\s+speed\s+of\s+light|"
    r"faster\s+than\s+light|"
    r"(?:an?\s+(?:negative|infinite)|infinite)\s+(?:mass|weight|thickness|length|width|diameter|"
    r"volume|area|size|height)(?=\s*[,;.]|\s+and)|a\s+negative\s+number\s+of|"
    r"(?:mass|thickness|length|width|diameter|volume|area|size|height)(?:\s+of(?:\s+[\w-]+){1,5}?)?"
    r"\s+(?:that\s+)?is\s+(?:negative|infinite))\b"
)


@rule(
    Rule.REVERSED_RANGE,
    Family.IMPOSSIBLE,
    authority="35 USC 112(b); MPEP 2173.05(c); EPC Article 84",
    bad=_KETTLE + "the lid is at least 2 cm and at most 5 mm thick.",
    good=_KETTLE + "the lid is at least 2 mm and at most 5 mm thick.",
)
def reversed_range(claim: ClaimContext) -> Iterator[Fault]:
    """A range has a lower limit above its upper limit.

    It is an error where the limits are named as such, and a warning for `from 9 to 3`. A change,
    as in `cooling from 90 °C to 20 °C`, is no range.
    """
    for quantity in claim.meaning.quantities:
        if quantity.low <= quantity.high:
            continue
        written = claim.text[quantity.start : quantity.end]
        bounded = re.search(r"(?:least|than|\sor\s).*\b(?:and|but)\b", written)
        ranged = re.search("between|rang|amount", written)
        bare = not quantity.unit and (not ranged or "ratio" in _clause(claim, quantity))
        changes = not ranged and _CHANGE.search(_clause(claim, quantity))
        changes = changes or _CHANGE.match(_word_before(claim, quantity))  # `cooled between`
        # Ranges below zero and ranges of sieves are often written from the larger number.
        customary = quantity.high < 0 or "mesh" in _after(claim, quantity)
        customary |= _complements_another(claim, quantity)
        # `at least 10-5 Torr` has lost a superscript, and `038L-037L` is a pair of labels.
        misread = not bounded and _NO_RANGE.search(claim.text[quantity.start : quantity.end + 1])
        if bounded or not (bare or changes or customary or misread):
            complaint = "has a lower limit above its upper limit"
            yield Fault(error_if(bounded), quantity.start, quantity.end, complaint)


@rule(
    Rule.OVER_100_PERCENT,
    Family.IMPOSSIBLE,
    authority="35 USC 112(b); MPEP 2173.05(c); EPC Article 84",
    bad="1. An alloy comprising 70 wt% of tin and at least 40 wt% of lead.",
    good="1. An alloy comprising 70 wt% of tin and at least 20 wt% of lead.",
)
def over_100_percent(claim: ClaimContext) -> Iterator[Fault]:
    """A share of a whole is over 100%, or the least shares of its ingredients add up to more.

    A percentage of something else, such as an elongation, may be as high as it likes.
    """
    for quantity in claim.meaning.quantities:
        highest = quantity.low if quantity.high == float("inf") else quantity.high
        over = highest > 100 or (quantity.low == 100 and quantity.strict)
        if over and quantity.unit.startswith("%") and _is_share(claim, quantity):
            yield Fault(Severity.WARNING, quantity.start, quantity.end, "is more than the whole")
    totals: dict[tuple[object, str], float] = {}
    for measure in claim.meaning.measures:
        quantity = measure.quantity
        share = measure.firm and quantity.unit.startswith("%") and 0 < quantity.low <= 100
        if (
            share
            and measure.term.owner
            and measure.term.owner.end <= quantity.start < measure.term.start
        ):
            whole = measure.term.owner.key, quantity.unit
            before = totals.get(whole, 0)
            totals[whole] = total = before + quantity.low
            if before <= 100.5 < total and _is_share(claim, quantity):
                complaint = f"brings the shares to at least {total:g}%"
                yield Fault(Severity.WARNING, quantity.start, quantity.end, complaint)


@rule(
    Rule.IMPOSSIBLE_VALUE,
    Family.IMPOSSIBLE,
    authority=_AUTHORITY,
    bad=_KETTLE + "the lid has a thickness of -2 mm.",
    good=_KETTLE + "the lid has a thickness of 2 mm.",
)
def impossible_value(claim: ClaimContext) -> Iterator[Fault]:
    """A size, mass, duration or count is negative, or a value is beyond what nature allows.

    That takes in a temperature below absolute zero, and a probability above 1.
    """
    named = {measure.quantity: measure for measure in claim.meaning.measures}
    for quantity in claim.meaning.quantities:
        if why := _why_impossible(claim, quantity, named.get(quantity)):
            sure = quantity in named and quantity.high < 0 and not named[quantity].verb
            yield Fault(error_if(sure), quantity.start, quantity.end, why)
    for found in _BEYOND_NATURE.finditer(claim.text):
        if not _SIGNED.search(claim.text, max(found.start() - 40, 0), found.end()):
            yield Fault(Severity.WARNING, *found.span(), "is physically impossible")


@rule(
    Rule.SELF_RELATION,
    Family.IMPOSSIBLE,
    authority=_AUTHORITY,
    bad=_KETTLE + "the lid is wider than the lid.",
    good=_KETTLE + "the lid is wider than the body.",
)
def self_relation(claim: ClaimContext) -> Iterator[Fault]:
    """A claim relates a part to itself, usually because one of the two names is wrong.

    It is an error where the relation is an order, such as `larger than` or `inside`.
    """
    for proposition in claim.meaning.propositions:
        if _relates_to_itself(claim, proposition):
            relation = proposition.relation
            sure = relation.order and proposition.firm
            complaint = "relates a thing to itself"
            yield Fault(error_if(sure), proposition.start, proposition.end, complaint)


@rule(
    Rule.CIRCULAR_RELATION,
    Family.IMPOSSIBLE,
    authority=_AUTHORITY,
    bad=_KETTLE + "the lid is above the body and the body is on top of the lid.",
    good=_KETTLE + "the lid is above the body and the body is on top of a base.",
)
def circular_relation(claim: ClaimContext) -> Iterator[Fault]:
    """Relations of size, place, time or containment lead in a circle, within a claim or its line.

    A cannot be inside B if B is inside C and C is inside A.
    """
    line = claim.node.line if len(claim.node.parents) < 2 else claim.node.bit
    for proposition in claim.meaning.propositions:
        # What closes a circle points back at both of its ends; `a lid` is a new thing.
        ends = proposition.subject, proposition.object
        if not (proposition.relation.direction and all(map(_points_back, ends))):
            continue
        others = conflicts.circle(proposition, claim.set.meanings(line), line)
        if others and all(_is_earlier(claim, *other, proposition) for other in others):
            complaint = f"makes a circle with {' and '.join(claim.cite(*o) for o in others)}"
            yield Fault(Severity.WARNING, proposition.start, proposition.end, complaint)


@rule(
    Rule.SELF_CONTRADICTION,
    Family.IMPOSSIBLE,
    authority=_AUTHORITY,
    bad=_KETTLE + "the lid is transparent and the lid is opaque.",
    good=_KETTLE + "the lid is transparent and the body is opaque.",
    on_by_default=False,
)
def self_contradiction(claim: ClaimContext) -> Iterator[Fault]:
    """A claim says something and also its opposite, with no condition that tells the two apart.

    On filed claims its findings tend to be false. The judge and the drafts always use it.
    """
    own = claim.node.bit
    index = claim.set.meanings(own)
    for proposition in claim.meaning.propositions:
        is_short = proposition.end - proposition.start <= _LONGEST_PROPOSITION
        if not (proposition.sure and is_short and claim.states_plainly(proposition)):
            continue
        if proposition.subject.article == "" and proposition.object:
            continue  # `memory on the chip and memory that is not on the chip`
        optional = claim.text.endswith("optional", 0, proposition.end)
        if optional or proposition.relation.name == INSTEAD:
            continue  # A claim may name a thing, and then make it optional or use another instead.
        found = (
            *conflicts.contradictions(proposition, index, own),
            *conflicts.requirements(proposition, claim.meaning.subject, index, own),
        )
        if earlier := [other for other in found if _is_earlier(claim, *other, proposition)]:
            complaint = f"contradicts {claim.cite(*earlier[0])}"
            yield Fault(Severity.WARNING, proposition.start, proposition.end, complaint)


def _is_earlier(
    claim: ClaimContext, place: int, other: Proposition | Term, than: Proposition
) -> bool:
    if isinstance(other, Proposition) and (place, other.end) == (claim.node.index, than.end):
        return other.relation.direction > than.relation.direction  # They share their object.
    return place < claim.node.index or other.end < than.end


def _points_back(term: Term | None) -> bool:
    """Return whether a term is like `the lid` or `a width of the lid`."""
    if term and term.owner and term.owner.start > term.start:
        return term.definite or _points_back(term.owner)
    return bool(term and (term.definite or term.article == "its"))


def _clause(claim: ClaimContext, quantity: Quantity) -> str:
    """Return the words around a quantity, as far as the nearest semicolons."""
    before = claim.text[max(quantity.start - 120, 0) : quantity.start].rpartition(";")[2]
    return before + claim.text[quantity.start : quantity.end] + _after(claim, quantity)


def _word_before(claim: ClaimContext, quantity: Quantity) -> str:
    return claim.text[max(quantity.start - 20, 0) : quantity.start].rstrip().rpartition(" ")[2]


def _after(claim: ClaimContext, quantity: Quantity) -> str:
    return claim.text[quantity.end : quantity.end + 60].partition(";")[0]


def _complements_another(claim: ClaimContext, quantity: Quantity) -> bool:
    """Return whether a range is like the second in `10 to 40% of tin and 90 to 60% of lead`."""
    return any(
        abs(other.low + quantity.low - 100) + abs(other.high + quantity.high - 100) < 0.01
        for other in claim.meaning.quantities[:50]
    )


def _is_share(claim: ClaimContext, quantity: Quantity) -> bool:
    clause = _clause(claim, quantity)
    whole = claim.meaning.subject.noun if claim.meaning.subject else ""
    basis = _BASIS.search(claim.text, max(quantity.start - 400, 0), quantity.end + 400)
    if basis or (basis := _TOTAL.search(clause)):
        return "total" in basis[0] and (whole in basis["of"] or "composition" in basis["of"])
    if _OF_ANOTHER.search(clause):
        return False
    of_a_whole = _OF_A_WHOLE.search(clause)
    return bool(" " in quantity.unit or of_a_whole or _SHARES.intersection(clause.split()))


def _why_impossible(claim: ClaimContext, quantity: Quantity, measure: Measure | None) -> str | None:
    noun = measure.term.noun if measure and not measure.verb else ""
    if not quantity.unit and quantity.low > _LIMITS.get(noun, float("inf")):
        return f"is more than a {noun} can be"
    lowest = quantity.high if quantity.low == float("-inf") else quantity.low
    negative = lowest < 0 or (quantity.high == 0 and quantity.strict)
    if quantity.unit in ("degC", "degF", "K", "kelvin"):
        cold = lowest < 0 and (kelvin := quantity.in_unit("K")) and kelvin.high < 0
        return (
            "is below absolute zero"
            if cold and not _SIGNED.search(_clause(claim, quantity))
            else None
        )
    if quantity.low == quantity.high == 0 and noun in _NEVER_ZERO:
        return f"is a {noun} that no real part has"
    if not negative or _SIGNED.search(_clause(claim, quantity)):
        return None
    if noun in _SIZES:
        return f"is a negative {noun}"
    if quantity.unit.startswith("% ") or (
        quantity.high <= 0 and measures(quantity.unit, "m", "m**2", "m**3", "g", "s")
    ):
        return "is a negative amount"
    return None


def _relates_to_itself(claim: ClaimContext, proposition: Proposition) -> bool:
    subject, relation, term = proposition.subject, proposition.relation, proposition.object
    if not (term and proposition.sure) or subject.key != term.key or subject.article == "no":
        return False
    if term.article == "itself":
        # A sheet can be folded on itself, but it cannot be larger than itself or made from itself.
        made = relation.name == HAS or relation.name.endswith((" from", " of"))
        return relation.order or made or relation.name in (EQUALS, "derived", "joined to")
    if relation.name == IS or term.tail or not conflicts.is_plain(proposition):
        return False
    link = claim.text[subject.end : term.start]
    known = subject.definite or (subject.owner and subject.owner.definite)
    if not (known and claim.states_plainly(proposition)) or " and " in link or "," in link:
        return False
    # In `the external device is connected to the device`, the short name is another's.
    written = {len(claim.text[each.start : each.end].split()) for each in (subject, term)}
    if _RUNS_ON.match(link) or (len(written) > 1 and not (subject.owner or term.owner)):
        return False
    # In `the database stores records in the database`, it is the records that are in it.
    if len(relation.name.split()) > _LONGEST_RELATION or link.startswith(" to "):
        return False
    if _ANOTHER_TERM.search(link) or any(
        _LABEL.match(claim.text, each.end) for each in (subject, term)
    ):
        return False
    # `a side of the lid` may be another side, but a thing has only one length.
    same = term.definite or (term.owner and term.owner.definite and term.noun in _SIZES)
    return bool(same)
