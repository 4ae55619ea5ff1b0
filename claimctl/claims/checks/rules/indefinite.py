"""The rules that find wording whose scope a reader cannot tell (MPEP 2173.05)."""

import re
from collections.abc import Iterator
from itertools import permutations

from claimctl.claims.checks.categories import Category
from claimctl.claims.checks.context import ClaimContext
from claimctl.claims.checks.findings import Family, Fault, Fix, Office, Rule, Severity, error_if
from claimctl.claims.checks.rules.definition import rule
from claimctl.claims.checks.vague import EXEMPLARY, SUBJECTIVE

_KETTLE = "1. A kettle comprising "
_EXEMPLARY = re.compile(rf"\b(?:{EXEMPLARY})\b", re.I)
_OPEN_ENDED = re.compile("like|etc|so on|so forth|limited|embodiment")
_GRADABLE = (
    "high|low|large|small|thin|thick|long|short|strong|weak|fast|slow|light|heavy|close|wide|narrow"
    "|soft|hard|hot|cold|good"
)
_DEGREE = re.compile(
    rf"\b(?:(?:relatively|comparatively|extremely|fairly|reasonably|excessively|very)\s+"
    r"(?!(?:to|is|are|and|fixed|high\s+throughput|one|with|[a-z]+er|[a-z]+able|rotat\w+|mov\w+)\b)[a-z]+|"
    rf"sufficiently\s+[a-z]+(?=[,;.])|(?:significantly|considerably|much|slightly)\s+"
    rf"(?:[a-z]+er|more|less)|(?:is|are)\s+(?P<predicate>{_GRADABLE})(?=\s*[,;.])|"
    rf"(?:excellent|superior|good|poor|high)\s+(?:quality(?!\s+factor)|performance(?!\s+liquid)|"
    r"[a-z]+(?:bility|ivity))|"
    rf"{SUBJECTIVE})(?![\w-])"
)
_PAIRS = ("high low", "large small", "thick thin", "long short", "strong weak", "fast slow")
_OPPOSITE = {one: other for pair in _PAIRS for one, other in permutations(pair.split())}
_RELATIVE_NAME = re.compile(
    rf"\b(?:an?|at|under)\s+(?P<name>(?P<adjective>{'|'.join(_OPPOSITE)})\s+(?P<noun>[a-z]+))"
    r"(?=[,;.]|\s+(?:and|of|to|in|on|for|with|that|which|having|[a-z]+ed)\b)"
)
_TERM_OF_ART = re.compile(
    r"(?:film|molecule|circuit|axis|side|edge|level|state|signal|cell|intestine|bone|acid|base|arm|"
    r"message|range|term|frequency|voltage|impedance|logic|slot|hole|press|preamble|"
    r"sequence|priority|client|device|score|chain|dimension|direction|end|portion|beam|band)\b"
)
_HAS_STANDARD = re.compile(
    r"[^,;]{0,40}?(?:\b(?:than|enough|compared|relative)\b|[0-9]|,\s+as\s+compared)"
)
_MARKS = (
    "velcro|teflon|kevlar|nomex|mylar|kapton|lycra|plexiglass?|styrofoam|pyrex|viton|delrin|nafion|"
    "inconel|hastelloy|tween|pluronic|eudragit|carbopol|cremophor|matrigel|sepharose|bluetooth|"
    "wi-?fi|zigbee|z-wave|iphone|ipad|firewire|javascript|gore-tex|lexan|tyvek|luer-lok"
)
_TRADEMARK = re.compile(
    rf"(?<![\w-])(?:[\w-]{{1,40}}\s?(?:[®™]|\((?:(?-i:TM)|registered trademark)\))|(?:{_MARKS})\b)",
    re.I,
)
_OPEN_GROUP = re.compile(
    r"\b(?:selected|chosen)\s+from\s+(?:among\s+)?(?:the|a)\s+(?:group|list)\s+"
    r"(?P<open>(?:(?:that|which)\s+)?(?:compris|includ|contain)(?:ing|es|s)|"
    r"consisting\s+essentially\s+of)\b"
)
_FIGURE = re.compile(
    r"\b(?:(?i:figs?\.?|figures?)\s*[0-9]+[A-Za-z]?|(?:Tables?|Examples?|TABLES?)\s+(?:[0-9]+[A-Z]?|[IVX]+\b))"
)
_OMNIBUS = re.compile(
    r"\b(?:substantially\s+)?as\s+(?:(?:herein(?:before|above)?\s+)(?:described|shown|disclosed)|"
    r"(?:shown|described|illustrated)\s+(?:and|or|and/or)\s+(?:shown|described|illustrated)|"
    r"(?:described|disclosed|shown|illustrated)\s+(?:herein|(?:in|with\s+reference\s+to)\s+the\s+"
    r"(?:accompanying\s+|attached\s+)?(?:specification|description|drawings|figures|examples)))"
)
_USE = re.compile(
    r"\s*(?:(?:(?:The|An?)\s+)?[Uu]se\s+of|An?\s+(?:method|process)\s+(?:of|for)\s+using)\b"
)
_STEP = re.compile(r"\b(?:compris|includ|consist)\w+[^.]{0,40}?\b[a-z]+ing\b|\bsteps?\b")
_USER_ACTS = re.compile(
    r"(?:\bwherein|[;,](?:\s+and)?)\s+(?P<act>(?:an?|the|said)\s+"
    r"(?:user|operator|person|customer|surgeon|physician|driver|player|wearer)\s+(?:[a-z]+ly\s+)?"
    r"(?:uses|presses|pushes|pulls|selects|enters|inputs|inserts|places|moves|operates|turns|holds|"
    r"clicks|touches|rotates|opens|closes|removes|attaches|adjusts|activates|chooses|provides|"
    r"wears|grasps|grips|lifts|pours|fills|sets|performs|applies|scans|types|taps|views))\b"
)
_CONDITION = re.compile(
    r"\b(?:when|if|whenever|while|case|after|once|until|such that|so that)\b[^;]*\Z"
)


@rule(
    Rule.EXEMPLARY_WORDING,
    Family.INDEFINITE,
    authority="35 USC 112(b); MPEP 2173.05(d); EPO Guidelines F-IV, 4.9",
    bad=_KETTLE + "a body of tin, copper or the like.",
    good=_KETTLE + "a body of tin or copper.",
)
def exemplary_wording(claim: ClaimContext) -> Iterator[Fault]:
    """A claim gives an example or a preference: `such as`, `preferably`, `or the like`.

    The reader cannot tell whether what follows limits the claim. The EPO takes such a feature as
    optional, so there only the endings that leave a list open are faults, and the rest are notes.
    """
    for found in _EXEMPLARY.finditer(claim.text):
        if _OPEN_ENDED.search(found[0]):
            yield Fault(Severity.WARNING, *found.span(), "leaves open what else the claim covers")
        elif claim.set.office is Office.EP:
            yield Fault(Severity.NOTE, *found.span(), "makes what follows optional")
        else:
            complaint = "leaves it unclear whether what follows limits the claim"
            yield Fault(Severity.WARNING, *found.span(), complaint)


@rule(
    Rule.TERM_OF_DEGREE,
    Family.INDEFINITE,
    authority="35 USC 112(b); MPEP 2173.05(b); EPO Guidelines F-IV, 4.6",
    bad=_KETTLE + "a relatively thin wall.",
    good=_KETTLE + "a wall thinner than 2 mm.",
)
def term_of_degree(claim: ClaimContext) -> Iterator[Fault]:
    """A claim has a relative or subjective term, and no number or comparison to measure it by.

    Each term is reported once in a set.
    """
    complaint = "is a term of degree, and the claim gives no standard to measure it by"
    for start, end in _terms_of_degree(claim):
        if claim.set.is_first_report(Rule.TERM_OF_DEGREE, claim.text[start:end]):
            yield Fault(Severity.WARNING, start, end, complaint)


@rule(
    Rule.TRADEMARK,
    Family.INDEFINITE,
    authority="35 USC 112(b); MPEP 2173.05(u); EPO Guidelines F-IV, 4.8",
    bad=_KETTLE + "a lining of Teflon.",
    good=_KETTLE + "a lining of polytetrafluoroethylene.",
)
def trademark(claim: ClaimContext) -> Iterator[Fault]:
    """A claim names a material or a product by a trademark.

    A mark says who sells the goods and not what they are, and the goods can change. The rule knows
    the signs ® and ™, and some thirty marks that are common in claims.
    """
    for found in _TRADEMARK.finditer(claim.text):
        complaint = "is a trademark, which names a source of goods and not the goods"
        yield Fault(Severity.WARNING, *found.span(), complaint)


@rule(
    Rule.OPEN_MARKUSH_GROUP,
    Family.INDEFINITE,
    authority="35 USC 112(b); MPEP 2173.05(h) I",
    bad=_KETTLE + "a metal selected from the group comprising tin and copper.",
    good=_KETTLE + "a metal selected from the group consisting of tin and copper.",
    only=Office.US,
)
def open_markush_group(claim: ClaimContext) -> Iterator[Fault]:
    """A list of alternatives is open, so the reader cannot tell what else is in it."""
    for found in _OPEN_GROUP.finditer(claim.text):
        fix = Fix(*found.span("open"), "consisting of")
        yield Fault(Severity.WARNING, *found.span(), "leaves the list of alternatives open", (fix,))


@rule(
    Rule.FIGURE_REFERENCE,
    Family.INDEFINITE,
    authority="MPEP 2173.05(s); EPC Rule 43(6)",
    bad=_KETTLE + "a spout shaped as in FIG. 2.",
    good=_KETTLE + "a spout shaped as a swan's neck.",
)
def figure_reference(claim: ClaimContext) -> Iterator[Fault]:
    """A claim relies on a figure, a table or an example of the description.

    Both offices allow that only where words cannot do the job, as for a diffraction pattern.
    """
    for found in _FIGURE.finditer(claim.text):
        yield Fault(Severity.WARNING, *found.span(), "makes the claim rely on what is outside it")


@rule(
    Rule.OMNIBUS_CLAIM,
    Family.INDEFINITE,
    authority="35 USC 112(b); MPEP 2173.05(r); EPC Rule 43(6)",
    bad="1. A kettle substantially as shown and described.",
    good=_KETTLE + "a body and a lid.",
)
def omnibus_claim(claim: ClaimContext) -> Iterator[Fault]:
    """A claim is to whatever the application shows or describes.

    Design and plant patents are claimed in this way, and are left alone.
    """
    if claim.set.patent.kind == "utility" and not re.search("ornamental|plant", claim.text[:200]):
        for found in _OMNIBUS.finditer(claim.text):
            complaint = "points to the application, and does not say what is claimed"
            yield Fault(error_if(found[0].startswith("subst")), *found.span(), complaint)


@rule(
    Rule.USE_CLAIM,
    Family.INDEFINITE,
    authority="35 USC 101 and 112(b); MPEP 2173.05(q)",
    bad="1. Use of citric acid for descaling a kettle.",
    good="1. A method of descaling a kettle, comprising boiling citric acid in the kettle.",
    only=Office.US,
)
def use_claim(claim: ClaimContext) -> Iterator[Fault]:
    """A claim is to a use, and gives no step by which it is carried out. The EPO allows that."""
    found = _USE.match(claim.text)
    has_steps = found and _STEP.search(claim.text)
    if found and "using" in found[0] and re.search(r"compris|includ|:|wherein", claim.text):
        return
    if found and not re.match(r"\s+(?:any|claim)", claim.text[found.end() :]):
        complaint = "claims a use, where US practice needs a method with steps"
        yield Fault(error_if(not has_steps), *found.span(), complaint)


@rule(
    Rule.USER_ACTION,
    Family.INDEFINITE,
    authority="35 USC 112(b); MPEP 2173.05(p) II",
    bad=_KETTLE + "a switch, wherein a user presses the switch.",
    good=_KETTLE + "a switch configured to be pressed by a user.",
    only=Office.US,
)
def user_action(claim: ClaimContext) -> Iterator[Fault]:
    """A claim to an apparatus requires that a person does something.

    It is then unclear whether making the apparatus infringes, or only using it.
    """
    for found in _USER_ACTS.finditer(claim.text):
        before = claim.text[max(found.start() - 200, 0) : found.start()]
        if claim.category is Category.PRODUCT and not _CONDITION.search(before):
            complaint = "is a step of use in a claim to an apparatus"
            yield Fault(Severity.WARNING, *found.span("act"), complaint)


def _terms_of_degree(claim: ClaimContext) -> Iterator[tuple[int, int]]:
    for found in _DEGREE.finditer(claim.text):
        # `much larger than` compares, and still does not say by how much.
        vague_amount = found[0].startswith(("signif", "consid", "much", "slight"))
        if vague_amount or not _HAS_STANDARD.match(claim.text, found.end()):
            yield found.span("predicate") if found["predicate"] else found.span()
    for found in _RELATIVE_NAME.finditer(claim.text):
        if not (_TERM_OF_ART.match(found["noun"]) or _has_standard(claim, found)):
            yield found.span("name")


def _has_standard(claim: ClaimContext, found: re.Match[str]) -> bool:
    """Return whether a number follows, or the claim has the opposite too, as a pair of labels."""
    is_paired = _OPPOSITE[found["adjective"]] in claim.passage.recitals
    return is_paired or bool(_HAS_STANDARD.match(claim.text, found.end()))
