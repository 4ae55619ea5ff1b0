"""Which claims each claim inherits from. A bad reference leads nowhere, so no chain can loop."""

from collections.abc import Sequence
from dataclasses import dataclass

from claimctl.claims.patent import Claim, Patent
from claimctl.claims.references import Reference, find_references


@dataclass(frozen=True, slots=True)
class Node:
    """A claim in its set. `parents` and `ancestors` are places in `Patent.claims`, like `index`."""

    index: int
    claim: Claim
    references: tuple[Reference, ...]
    cited: tuple[int, ...]
    """Claim numbers: from the text, or from the source's markup where the text shows none."""
    parents: tuple[int, ...]
    ancestors: frozenset[int]
    rooted: bool
    """Whether all that the claim inherits is at hand."""


def claim_tree(patent: Patent) -> Sequence[Node]:
    nodes: list[Node] = []
    latest: dict[int, int] = {}
    cancelled = frozenset(patent.cancelled)
    for index, claim in enumerate(patent.claims):
        references = find_references(claim.text, claim.number, cancelled)
        written = [number for reference in references for number in reference.numbers]
        cited = tuple(dict.fromkeys(written or claim.depends_on))
        parents = tuple(latest[n] for n in cited if n in latest and n != claim.number)
        ancestors = frozenset(parents).union(*(nodes[parent].ancestors for parent in parents))
        rooted = all(nodes[p].rooted for p in parents) if parents else not (references or cited)
        nodes.append(Node(index, claim, references, cited, parents, ancestors, rooted))
        latest[claim.number] = index
    return nodes
