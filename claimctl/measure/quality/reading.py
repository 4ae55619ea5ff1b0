"""Reading an output as claims that follow their context, with the pairs to put to the models."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from heapq import nlargest
from itertools import pairwise

from claimctl.claims.checks import RULES, Finding, Rule, Severity, check_patent
from claimctl.claims.checks.tree import ClaimNode, claim_tree
from claimctl.claims.claim_set import ClaimSet, parse_claim_set
from claimctl.claims.model_output import clean_output
from claimctl.claims.patent import Claim, Patent
from claimctl.claims.references import find_references, parents
from claimctl.claims.spans import Breaks, split_claims
from claimctl.engine.values import FinishReason
from claimctl.measure.quality import wording
from claimctl.measure.quality.limitations import Limitation, read_limitations

LONGEST_TEXT = 200_000
"""So many characters hold several hundred claims. A longer output is a runaway, and is not read."""
MOST_CLAIMS = 500

_OF_ONE_OFFICE = [name for name, rule in RULES.items() if len(rule.offices) == 1]
"""Nothing says for which office an output was written, so what either allows is no fault."""
_ANCHOR_WORDS = 60
_CLAUSE_TERMS = 4
_DRAFTED = re.compile(r":|\b(?:comprising|consisting|including|having|wherein|characteri|claim \d)")
_TRANSITION = re.compile(
    r"\b(?:compris|consist|includ|contain|ha(?:ving|s)\b|where|in which|characteri[sz]|further|"
    r"configured|adapted|being\b|cause)",
    re.I,
)
_PAUSE = re.compile(r"[,;](?=\s)")


class Kind(StrEnum):
    DEPENDENT = "dependent"
    INDEPENDENT = "independent"


@dataclass(frozen=True, kw_only=True)
class Generation:
    """What a system wrote, and what it was given."""

    output: str
    id: str = ""
    system: str = ""
    context: str = ""
    """This is the earlier claims, or prose such as a title or an abstract."""
    gold: str = ""
    asked: Kind | None = None
    finish_reason: FinishReason | None = None
    """This is known only where claimctl asked for the output itself."""


@dataclass(frozen=True, kw_only=True)
class OwnClaim:
    """A claim of the output, as opposed to one of its context."""

    number: int
    text: str
    kind: Kind
    body: str
    """The body lacks the `The kettle of claim 1,` that every dependent claim may repeat."""
    spans: tuple[str, ...]
    findings: tuple[Finding, ...]
    limitations: tuple[Limitation, ...]
    parents: tuple[str, ...]
    """These are the bodies of the claims on which it depends, directly or not."""
    opens: bool
    """No claim comes before it, so it has to set out the whole invention."""
    anchor: tuple[str, str] | None
    """This pair is the nearest part of its parents or context, and the start of its body."""

    @property
    def pairs(self) -> list[tuple[str, str]]:
        """Return the pairs for the scorer: its consecutive spans, and last its anchor."""
        return [*pairwise(self.spans), *([self.anchor] if self.anchor else [])]

    @property
    def new(self) -> float:
        """Count the terms that it adds to the earlier claims."""
        if any(finding.rule is Rule.ADDS_NOTHING for finding in self.findings):
            return 0
        return sum(limitation.new for limitation in self.limitations)

    @property
    def fit_pairs(self) -> list[tuple[str, str]]:
        return [each.fit_pair for each in self.limitations if each.fit_pair]


@dataclass(frozen=True)
class Reading:
    generation: Generation
    claims: tuple[OwnClaim, ...]
    """There are none where the output is empty or unreadable."""
    continues: bool = False
    """The context is earlier claims."""
    stray_words: int = 0
    """So many words of the output are in no claim."""
    cleaned: bool = False
    """A chat model's greeting, Markdown or the like was taken off."""

    @property
    def text(self) -> str:
        return " ".join(claim.text for claim in self.claims)


def read(generation: Generation, breaks: Breaks = Breaks.AUTO) -> Reading:
    if len(generation.output) > LONGEST_TEXT:
        return Reading(generation, ())
    cleaned = clean_output(generation.output)
    context = parse_claim_set(generation.context)
    output = parse_claim_set(cleaned.text, single=bool(generation.asked))
    if not 0 < len(output.patent.claims) <= MOST_CLAIMS or not wording.length(cleaned.text):
        return Reading(generation, ())

    continues = _is_claims(context, output.patent.claims[0], generation.asked)
    earlier = context.patent if continues else Patent("", ())
    own = output.patent.claims if output.numbered else _numbered(output.patent.claims, earlier)
    patent = Patent("", earlier.claims + own, earlier.cancelled + output.patent.cancelled)
    start, tree = len(earlier.claims), claim_tree(patent)
    findings = defaultdict(list)
    # Where the output has no numbers, they are ours, and a gap in them is not its fault.
    ignored = _OF_ONE_OFFICE + ([] if output.numbered else [Rule.NUMBERING_GAP])
    for finding in check_patent(patent, start=start, ignore=ignored, select=RULES):
        if finding.severity is not Severity.NOTE:
            findings[finding.index].append(finding)

    prose = "" if continues else generation.context
    claims = tuple(
        OwnClaim(
            number=node.claim.number,
            text=node.claim.text,
            kind=Kind.DEPENDENT if node.references else Kind.INDEPENDENT,
            body=body_of(node.claim.text),
            spans=tuple(spans),
            findings=tuple(findings[node.index]),
            limitations=_limitations(node, tree, prose),
            parents=tuple(body_of(tree[at].claim.text) for at in sorted(node.ancestors)),
            opens=not (node.index or node.references),
            anchor=_anchor(node, tree, prose),
        )
        for node, spans in zip(
            tree[start:], split_claims([claim.text for claim in own], breaks), strict=True
        )
    )
    stray = wording.length(cleaned.text) - sum(wording.length(claim.text) for claim in own)
    return Reading(generation, claims, continues, stray, cleaned.changed)


@lru_cache(maxsize=1_024)
def body_of(text: str) -> str:
    references = find_references(text)
    if not references or _TRANSITION.search(text, 0, references[0].start):
        return text
    body = text[references[0].end :].lstrip(" ,:;\n")
    # `A tyre made of the rubber of claim 1.` says all that it adds before the reference.
    return text if text.startswith(("A ", "An ")) and not wording.length(body) else body


def _is_claims(context: ClaimSet, first: Claim, asked: Kind | None) -> bool:
    """With no numbers, an abstract can read like a claim; then what follows it decides."""
    claims = context.patent.claims
    if context.numbered or not claims:
        return bool(claims)
    goes_on = asked is Kind.DEPENDENT or first.number > 1 or bool(first.depends_on)
    return goes_on and all(_DRAFTED.search(claim.text) for claim in claims)


def _numbered(claims: Sequence[Claim], earlier: Patent) -> tuple[Claim, ...]:
    """Number the claims after the earlier ones or, with none, after the one that is first cited."""
    taken = [claim.number for claim in earlier.claims] + list(earlier.cancelled)
    last = max(taken or claims[0].depends_on, default=0)
    return tuple(
        Claim(number, claim.text, parents(claim.text, number, earlier.cancelled))
        for number, claim in enumerate(claims, start=last + 1)
    )


def _limitations(node: ClaimNode, tree: Sequence[ClaimNode], prose: str) -> tuple[Limitation, ...]:
    """A claim should add to its parents, and to the one earlier claim that is most like it.

    Two siblings may well bring in the same element, so it need not add to all of them together.
    """
    body = body_of(node.claim.text)
    own = wording.features(body)
    line = [body_of(tree[at].claim.text) for at in sorted(node.ancestors)]
    inherited = {feature for text in line for feature in wording.features(text)}
    others = [body_of(o.claim.text) for o in _family(node, tree) if o.index not in node.ancestors]
    nearest = nlargest(1, others, lambda text: len(wording.features(text) & own - inherited))
    return tuple(read_limitations(body, line or nearest or [prose], line + nearest))


def _family(node: ClaimNode, tree: Sequence[ClaimNode]) -> list[ClaimNode]:
    """Return earlier claims under the same independent claim. Other families may be mirrored."""
    before = tree[: node.index]
    if not node.parents:
        return list(before)
    line = set(node.ancestors)
    return [other for other in before if other.index in line or line.intersection(other.ancestors)]


def _anchor(node: ClaimNode, tree: Sequence[ClaimNode], prose: str) -> tuple[str, str] | None:
    """A claim may narrow any part of its parents, so the part that shares most terms is taken."""
    above = [tree[at] for at in sorted(node.ancestors)] or tree[: node.index]
    sources = [body_of(other.claim.text) for other in above] or [prose]
    body = _opening(_first_clause(body_of(node.claim.text)))
    own = set(wording.terms(body))
    parts = [part for source in sources for part in wording.pieces(source)]
    if not parts or not own:
        return None
    return _opening(max(parts, key=lambda part: len(own.intersection(wording.terms(part))))), body


def _first_clause(body: str) -> str:
    """Cut at the first pause after a few terms, so that words added further on cannot help."""
    starts = (body[: pause.end()] for pause in _PAUSE.finditer(body, 0, 1_000))
    return next((start for start in starts if len(wording.terms(start)) >= _CLAUSE_TERMS), body)


def _opening(text: str) -> str:
    return " ".join(text.split()[:_ANCHOR_WORDS])
