"""Claims that say the same, whatever their case, spacing, pauses and wording of a reference."""

import re
from collections.abc import Iterator, Sequence

from claimctl.claims.checks.findings import Fault, Rule, Severity, opening_words
from claimctl.claims.checks.sentences import lacks_a_drawing
from claimctl.claims.checks.tree import Node

_TOKEN = re.compile(r"\d+(?:[.,:]\d+)*|\w+|[^\s,;:.]")
_LINK = re.compile(
    r"\b(?:of|according\s+to|in\s+accordance\s+with|as\s+(?:\w+\s+){0,2}in)\s*\Z", re.I
)


def check_duplicates(tree: Sequence[Node]) -> Iterator[Fault]:
    first_to_say: dict[tuple[str, ...], Node] = {}
    for node in tree:
        original = first_to_say.setdefault(_substance(node), node)
        if original is not node:
            text = node.claim.text
            # The two may differ in formulas that were lost with their images.
            severity = Severity.WARNING if lacks_a_drawing(text) else Severity.ERROR
            complaint = f"says the same as claim {original.claim.number}"
            yield Fault(node.index, Rule.DUPLICATE_CLAIM, severity, *opening_words(text), complaint)


def _substance(node: Node) -> tuple[str, ...]:
    text = node.claim.text
    for reference in reversed(node.references):
        before = _LINK.sub("", text[: reference.start])
        text = f"{before} {sorted(reference.numbers)} {text[reference.end :]}"
    return tuple("the" if token == "said" else token for token in _TOKEN.findall(text.casefold()))
