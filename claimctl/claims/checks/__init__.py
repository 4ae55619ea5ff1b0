"""Drafting faults in a claim set, found with no model."""

from claimctl.claims.checks.antecedents import check_antecedents
from claimctl.claims.checks.dependencies import check_dependencies
from claimctl.claims.checks.duplicates import check_duplicates
from claimctl.claims.checks.findings import Fault, Finding, Rule, Severity
from claimctl.claims.checks.introductions import Passage
from claimctl.claims.checks.numbering import check_numbering
from claimctl.claims.checks.preambles import check_preambles
from claimctl.claims.checks.sentences import check_sentence
from claimctl.claims.checks.tree import claim_tree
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
        faults += check_antecedents(node, tree, passages)
    faults.sort(key=lambda fault: (fault.index, fault.start))
    return [_finding(patent, fault) for fault in faults]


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
