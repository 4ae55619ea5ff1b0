"""Turns the checker's findings, and the page's own warnings, into cards with buttons that fix them.

A fix has either an edit (`start`, `end` and `text`) or an `action`. A finding that has a `key` can
be dismissed. The key holds no claim number, so it outlasts a renumbering.
"""

import hashlib
import re
from collections.abc import Collection, Iterator
from typing import Any

from claimctl.claims.checks import RULES, Finding, Fix, Office, Rule, Severity
from claimctl.claims.typography import PICTURE
from claimctl.drafting.listing import Listing, ListingEntry
from claimctl.drafting.renumbering import update_reference
from claimctl.drafting.tracking import StaleReference
from claimctl_client.check_report.results import before_and_after
from claimctl_client.page.offsets import Offsets

Json = dict[str, Any]

NUMBERING = (Rule.NUMBERING_GAP, Rule.NUMBERING_ORDER, Rule.NUMBERING_REPEAT)
_RENUMBER = {"label": "Renumber", "action": "renumber"}
_DELETE = {"label": "Delete this claim", "action": "delete"}
_CANCEL = {"label": "Cancel this claim", "action": "delete"}
_KEEP = {"label": "Keep as written", "action": "keep"}


def claim_key(entry: ListingEntry) -> str:
    """Return a key that stays the same until the claim's own words are edited."""
    return _digest(entry.uncited())


def checker_finding(
    finding: Finding, entry: ListingEntry, offsets: Offsets, office: Office, fixed: bool
) -> Json:
    """`fixed` says that the claims are under examination, and so cannot be renumbered."""
    origin, rule = entry.origin, RULES[finding.rule]
    place = offsets.range(origin + finding.start, origin + finding.end)
    fixes: list[Json] = [
        {"label": _label(fix, finding, entry.text), "text": fix.text}
        | offsets.range(origin + fix.start, origin + fix.end)
        for fix in finding.mends
    ]
    if finding.rule in NUMBERING:
        fixes += [] if fixed else [_RENUMBER]
        place = offsets.range(entry.start, origin) if entry.label else place
    elif finding.rule is Rule.DUPLICATE_CLAIM:
        fixes.append(_CANCEL if fixed else _DELETE)
    return place | {
        "claim": finding.claim,
        "rule": finding.rule,
        "severity": finding.severity,
        "message": finding.message,
        "authority": _authority_for(office, rule.authority),
        "summary": rule.summary,
        "fixes": fixes,
        "key": _finding_key(finding.rule, entry, finding.start, finding.end),
    }


def stale_reference(stale: StaleReference, count: int, offsets: Offsets) -> Json:
    """`count` is how many stale references the draft has."""
    entry, reference, meant = stale.entry, stale.written.reference, stale.moved.entries
    words = " ".join(entry.text[reference.start : reference.end].split())
    now = f"is now claim {meant[0].numbers[0]}" if meant else "has been deleted"
    message = f"“{words}” was written for a claim that {now}"
    place = offsets.range(stale.start, entry.origin + reference.end)
    updated = update_reference(entry.words, stale.meant)
    updated = updated[reference.start : len(updated) - len(entry.words) + reference.end]
    fixes: list[Json] = [{"label": f"Write “{updated}”", "text": updated} | place, _KEEP]
    fixes += [{"label": f"Update all {count}", "action": "update"}] * (count > 1)
    return _warning(entry, "moved-parent", message, *fixes) | place


def page_warnings(listing: Listing, ideas: Collection[str], offsets: Offsets) -> Iterator[Json]:
    """Yield what only the page warns of. `ideas` has the `claim_key` of each invented claim."""
    for entry in listing.entries:
        whole = offsets.range(entry.start, entry.end)
        if not entry.text and entry.status in ("", "new"):
            message = f"Claim {entry.numbers[0]} has no words yet"
            yield _warning(entry, "empty-claim", message, _DELETE) | whole
        if ideas and (key := claim_key(entry)) in ideas:
            message = "This claim is a model's idea, and does not come from your invention"
            adopt = {"label": "Adopt it", "action": "adopt", "idea": key}
            yield _warning(entry, "idea", message, adopt, _DELETE) | whole
        for found in entry.mentions():
            complaint = "does not read as a reference, so renumbering leaves it alone"
            yield _at_words(entry, "doubtful-reference", found, complaint, offsets)
        for found in re.finditer(re.escape(PICTURE), entry.text):
            complaint = "stands for a picture or an object, which an export will lack"
            yield _at_words(entry, "picture", found, complaint, offsets)


def _authority_for(office: Office, authority: str) -> str:
    """Keep the citations of this office's law, or all of them if it has none."""
    is_european = office is Office.EP
    own = [each for each in authority.split("; ") if each.startswith("EP") == is_european]
    return "; ".join(own) or authority


def _at_words(
    entry: ListingEntry, rule: str, found: re.Match[str], complaint: str, offsets: Offsets
) -> Json:
    return (
        _warning(entry, rule, f"“{found[0]}” {complaint}")
        | offsets.range(entry.origin + found.start(), entry.origin + found.end())
        | {"key": _finding_key(rule, entry, *found.span())}
    )


def _warning(entry: ListingEntry, rule: str, message: str, *fixes: Json) -> Json:
    return {
        "claim": entry.numbers[0],
        "rule": rule,
        "severity": Severity.WARNING,
        "message": message,
        "fixes": fixes,
    }


def _label(fix: Fix, finding: Finding, text: str) -> str:
    """Return a fix's button label, which shows the words as they will read after it."""
    before, after = before_and_after(fix, finding, text)
    return f"Write “{after}”" if after else f"Remove “{before}”"


def _finding_key(rule: str, entry: ListingEntry, start: int, end: int) -> str:
    """Identify a finding by its rule, its words and their line, until that line is edited."""
    line_start = entry.text.rfind("\n", 0, start) + 1
    line_end = (entry.text + "\n").index("\n", end)
    return _digest(rule, entry.uncited(start, end), entry.uncited(line_start, line_end))


def _digest(*parts: str) -> str:
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:16]
