"""A review gives the claims, spans and findings that the page draws. It needs no model.

Offsets are into the whole draft and in UTF-16 units, which is how a browser counts.
"""

import re
from collections.abc import Collection
from dataclasses import asdict, replace
from functools import lru_cache

from claimctl.claims.checks import check_patent
from claimctl.claims.checks.fees import count_claims
from claimctl.claims.checks.settings import CheckSettings
from claimctl.claims.checks.tree import ClaimNode, claim_tree
from claimctl.claims.claim_set import Extent
from claimctl.claims.patent import Patent
from claimctl.claims.spans import split_spans
from claimctl.drafting.amendments import CLEAN_COPY, lacks_clean_copy_label
from claimctl.drafting.listing import locate_spans, parse_draft, read_listing
from claimctl.drafting.saved import Words
from claimctl.drafting.tracking import can_be_baseline, follow, read_baseline
from claimctl_client.check_report.results import counted
from claimctl_client.page.findings import (
    NUMBERING,
    Json,
    checker_finding,
    page_warnings,
    stale_reference,
)
from claimctl_client.page.offsets import Offsets

_TITLE_LENGTH = 120
_LEAD_IN = re.compile(r"\A[\s,]*(?:wherein|in which|(?:further )?comprising)?[\s,:]*")


def review(
    words: Words,
    baseline: str | None = None,
    settings: CheckSettings | None = None,
    ideas: Collection[str] = (),
) -> Json:
    """Review a draft. If the answer is `settled`, the draft can be the next tracking baseline."""
    draft, settings = words.text, settings or CheckSettings()
    claim_set, listing, offsets = parse_draft(draft), read_listing(draft), Offsets(draft)
    patent = replace(
        claim_set.patent, title=words.title, abstract=words.abstract, description=words.description
    )
    before = read_baseline(baseline)
    stale = follow(listing, before)
    numbers = [number for entry in listing.entries for number in entry.numbers]
    # To the checker, a claim that has a number and no words yet is a gap.
    in_order = numbers == list(range(1, len(numbers) + 1))
    entries, examined = {entry.start: entry for entry in listing.entries}, listing.is_examined
    findings = [
        checker_finding(
            found, entries[claim_set.extents[found.index].start], offsets, settings.office, examined
        )
        for found in check_patent(patent, **asdict(settings))
        if not (in_order and found.rule in NUMBERING)
    ]
    findings += (stale_reference(each, len(stale), offsets) for each in stale)
    findings += page_warnings(listing, ideas, offsets)
    nodes = zip(claim_tree(patent), claim_set.extents, strict=True)
    return {
        "claims": [_claim(node, extent, offsets) for node, extent in nodes],
        "findings": sorted(findings, key=lambda finding: finding["start"]),
        "counts": _counts(patent, settings),
        "office": settings.office,
        "settled": not stale and can_be_baseline(listing, before),
        "examined": examined,
        "label": CLEAN_COPY if lacks_clean_copy_label(draft, listing) else "",
    }


def _counts(patent: Patent, settings: CheckSettings) -> Json:
    """Return the claim counts in words, and the extra `fees` that they bring, if any."""
    counts = count_claims(patent, settings.office)
    brief = f"{counted(counts.total, 'claim')}, {counts.independent:,} independent"
    excess = [
        f"{counted(n, 'claim')} ({name.replace('_', ' ')})"
        for name, n in counts.excess.items()
        if n
    ]
    fees = f"Extra fees are due for {' and '.join(excess)}." if excess else ""
    if excess and counts.for_fees != counts.total:
        fees += f" Multiple dependence makes the claims count as {counts.for_fees:,}."
    return {"brief": brief if counts.total else "", "fees": fees}


def _claim(node: ClaimNode, extent: Extent, offsets: Offsets) -> Json:
    text, origin = node.claim.text, extent.text_start
    own_words = _LEAD_IN.sub("", text[node.references[0].end :]) if node.references else text
    return {
        "number": node.claim.number,
        "title": " ".join((own_words.strip(". ") or text).split())[:_TITLE_LENGTH],
        "parents": node.parents,
        **offsets.range(extent.start, extent.end),
        "label": offsets.range(extent.start, origin),
        "spans": [
            {"text": span, **offsets.range(origin + start, origin + end)}
            for span, (start, end) in _spans(text)
        ],
    }


@lru_cache(maxsize=2048)
def _spans(text: str) -> list[tuple[str, tuple[int, int]]]:
    """Return a claim's spans. They are cached, since few claims change between two reviews."""
    spans = split_spans(text)
    return list(zip(spans, locate_spans(text, spans), strict=True))
