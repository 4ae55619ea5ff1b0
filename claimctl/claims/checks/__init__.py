"""Drafting faults in a claim set, found with no model."""

from collections.abc import Iterator, Sequence

from claimctl.claims.checks.antecedents import Passage, find_unsupported
from claimctl.claims.checks.dependencies import check_dependencies
from claimctl.claims.checks.duplicates import check_duplicates
from claimctl.claims.checks.findings import Fault, Finding, Rule, Severity, name_claims
from claimctl.claims.checks.numbering import check_numbering
from claimctl.claims.checks.preambles import check_preambles, restated_until
from claimctl.claims.checks.sentences import check_sentence
from claimctl.claims.checks.tree import Node, claim_tree
from claimctl.claims.patent import Patent

__all__ = ["Finding", "Rule", "Severity", "check_patent"]


def check_patent(patent: Patent) -> list[Finding]:
    """Every finding, in the order of the text."""
    tree = claim_tree(patent)
    passages = [Passage(claim.text) for claim in patent.claims]
    faults = [
        *check_numbering(patent),
        *check_duplicates(tree),
        *check_preambles(tree, passages),
        *check_dependencies(tree, frozenset(patent.cancelled)),
    ]
    for node in tree:
        faults += check_sentence(node.index, node.claim.text)
        if node.rooted:
            faults += _check_antecedents(node, tree, passages)
    faults.sort(key=lambda fault: (fault.index, fault.start))
    return [_finding(patent, fault) for fault in faults]


def _check_antecedents(
    node: Node, tree: Sequence[Node], passages: Sequence[Passage]
) -> Iterator[Fault]:
    passage = passages[node.index]
    since = restated_until(node, passage)
    everywhere = set()
    for found in find_unsupported(passage, [passages[a] for a in node.ancestors], since=since):
        everywhere.add(found.start)
        sure = found.severity is Severity.ERROR
        complaint = "has no antecedent basis" if sure else "may lack antecedent basis"
        place = found.start, found.end
        yield Fault(node.index, Rule.ANTECEDENT_BASIS, found.severity, *place, complaint)

    # A multiple dependent claim has to make sense under each of its parents.
    if len(node.parents) > 1 and len(node.references) == 1 and node.references[0].alternative:
        lacking: dict[tuple[int, int], list[int]] = {}
        for parent in node.parents:
            line = [passages[a] for a in (parent, *tree[parent].ancestors)]
            for found in find_unsupported(passage, line, since=since):
                if found.start not in everywhere:
                    lacking.setdefault((found.start, found.end), []).append(
                        tree[parent].claim.number
                    )
        for place, numbers in lacking.items():
            complaint = f"has no antecedent basis by way of {name_claims(numbers)}"
            yield Fault(node.index, Rule.ANTECEDENT_BASIS, Severity.WARNING, *place, complaint)


def _finding(patent: Patent, fault: Fault) -> Finding:
    claim = patent.claims[fault.index]
    words = claim.text[fault.start : fault.end]
    return Finding(
        patent_id=patent.id,
        claim=claim.number,
        index=fault.index,
        rule=fault.rule,
        severity=fault.severity,
        message=f"“{' '.join(words.split())}” {fault.complaint}",
        words=words,
        start=fault.start,
        end=fault.end,
    )
