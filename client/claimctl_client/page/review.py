"""What the page draws over a draft: its claims, spans and findings. Needs no model.

Offsets are into the whole draft and in UTF-16 units, which is how a browser counts.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from typing import Any

from claimctl.claims.checks import check_patent
from claimctl.claims.checks.tree import claim_tree
from claimctl.claims.claim_set import parse_claim_set
from claimctl.claims.spans import split_spans

_TITLE_LENGTH = 120
_LEAD_IN = re.compile(r"\A[\s,]*(?:wherein|in which|(?:further )?comprising)?[\s,:]*")


def review(draft: str) -> dict[str, Any]:
    claim_set = parse_claim_set(draft)
    units = _utf16_offsets(draft)
    claims = []
    for node, extent in zip(claim_tree(claim_set.patent), claim_set.extents, strict=True):
        text, origin = node.claim.text, extent.text_start
        own_words = _LEAD_IN.sub("", text[node.references[0].end :]) if node.references else text
        spans = [
            {"text": span, "start": units(origin + start), "end": units(origin + end)}
            for span, start, end in _located_spans(text)
        ]
        claims.append(
            {
                "number": node.claim.number,
                "title": " ".join((own_words.strip(". ") or text).split())[:_TITLE_LENGTH],
                "parents": node.parents,
                "start": units(extent.start),
                "end": units(extent.end),
                "spans": spans,
            }
        )
    findings = [
        {
            "index": finding.index,
            "claim": finding.claim,
            "rule": finding.rule,
            "severity": finding.severity,
            "message": finding.message,
            "start": units(claim_set.extents[finding.index].text_start + finding.start),
            "end": units(claim_set.extents[finding.index].text_start + finding.end),
        }
        for finding in check_patent(claim_set.patent)
    ]
    return {"claims": claims, "findings": findings}


def _located_spans(text: str) -> Iterator[tuple[str, int, int]]:
    """A span differs from its source only in white space."""
    position = 0
    for span in split_spans(text):
        words = span.split()
        start = position = max(text.find(words[0], position), position)
        for word in words:
            position = max(text.find(word, position), position) + len(word)
        yield span, start, min(position, len(text))


def _utf16_offsets(text: str) -> Callable[[int], int]:
    doubles = [found.start() for found in re.finditer("[\U00010000-\U0010ffff]", text)]
    return lambda offset: offset + bisect_left(doubles, offset)
