"""References to other claims, held to US practice (35 U.S.C. 112(d) and (e))."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise

from claimctl.claims.checks.findings import Fault, Rule, Severity, name_claims, opening_words
from claimctl.claims.checks.tree import Node
from claimctl.claims.references import Reference

_OR = re.compile(r"\bor\b", re.I)
_WHY = {
    Rule.SELF_REFERENCE: "the claim itself",
    Rule.CANCELLED_PARENT: "cancelled",
    Rule.LATER_PARENT: "further on; a claim can depend only on an earlier one",
    Rule.MISSING_PARENT: "not in the set",
}


def check_dependencies(tree: Sequence[Node], cancelled: Collection[int]) -> Iterator[Fault]:
    numbers = {node.claim.number for node in tree}
    for node in tree:
        references = node.references
        if node.cited and not references:
            references = (Reference(*opening_words(node.claim.text), node.cited, True),)
        earlier = {tree[parent].claim.number for parent in node.parents}
        for reference in references:
            bad: dict[Rule, list[int]] = defaultdict(list)
            for number in reference.numbers:
                if number == node.claim.number:
                    bad[Rule.SELF_REFERENCE].append(number)
                elif number not in earlier:
                    bad[_absence(number, numbers, cancelled)].append(number)
            for rule, cited in bad.items():
                verb = "is" if len(cited) == 1 else "are"
                complaint = f"refers to {name_claims(cited)}, which {verb} {_WHY[rule]}"
                yield _fault(node, reference, rule, complaint)
            if not reference.numbers:
                yield _fault(
                    node, reference, Rule.MISSING_PARENT, "has no earlier claim to refer to"
                )
        if len(node.cited) > 1 and node.references:
            yield from _check_multiple(node, tree)


def _absence(number: int, numbers: Collection[int], cancelled: Collection[int]) -> Rule:
    if number in numbers:
        return Rule.LATER_PARENT
    return Rule.CANCELLED_PARENT if number in cancelled else Rule.MISSING_PARENT


def _check_multiple(node: Node, tree: Sequence[Node]) -> Iterator[Fault]:
    for reference in node.references:
        if not reference.alternative:
            complaint = "names claims together; write “or” or “any one of”"
            yield _fault(node, reference, Rule.NOT_ALTERNATIVE, complaint)
    for first, second in pairwise(node.references):
        between = node.claim.text[first.end : second.start]
        if not set(second.numbers) <= set(first.numbers) and not _OR.search(between):
            complaint = f"is cited as well as {name_claims(first.numbers)}, not as an alternative"
            yield _fault(node, second, Rule.NOT_ALTERNATIVE, complaint, Severity.WARNING)
    multiple = [
        tree[ancestor].claim.number
        for ancestor in sorted(node.ancestors)
        if len(tree[ancestor].cited) > 1 and tree[ancestor].references
    ]
    if multiple:
        complaint = f"makes a multiple dependent claim rest on another: {name_claims(multiple)}"
        yield _fault(node, node.references[0], Rule.MULTIPLE_ON_MULTIPLE, complaint)


def _fault(
    node: Node,
    reference: Reference,
    rule: Rule,
    complaint: str,
    severity: Severity = Severity.ERROR,
) -> Fault:
    return Fault(node.index, rule, severity, reference.start, reference.end, complaint)
