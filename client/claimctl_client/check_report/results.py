"""A checked claim set, in the pieces that the terminal and the report files show."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from claimctl.claims.checks import Finding, Fix, Office, Severity
from claimctl.claims.checks.fees import ClaimCounts
from claimctl.claims.patent import Claim, Patent


@dataclass(frozen=True, slots=True)
class CheckedSet:
    patent: Patent
    office: Office
    findings: Sequence[Finding]
    counts: ClaimCounts

    def by_claim(self) -> Iterator[tuple[Claim, list[Finding]]]:
        findings = defaultdict(list)
        for finding in self.findings:
            findings[finding.index].append(finding)
        return ((claim, findings[index]) for index, claim in enumerate(self.patent.claims))


def summary(sets: Sequence[CheckedSet]) -> str:
    """Return a line such as `1 error and 2 warnings in 9 claims`."""
    found = Counter(finding.severity for each in sets for finding in each.findings)
    *counts, last = (
        counted(found[severity], severity)
        for severity in Severity
        if found[severity] or severity is not Severity.NOTE
    )
    claims = sum(len(each.patent.claims) for each in sets)
    return f"{', '.join(counts)} and {last} in {counted(claims, 'claim')}"


def pieces(text: str, findings: Iterable[Finding]) -> Iterator[tuple[int, str, list[Finding]]]:
    """Cut a claim wherever a finding starts or ends. Yield each offset, text and its findings."""
    starting = defaultdict(list)
    cuts = {0, len(text)}
    for finding in findings:
        starting[finding.start].append(finding)
        cuts |= {finding.start, finding.end}
    covering: list[Finding] = []
    for start, end in pairwise(sorted(cuts)):
        covering = [each for each in (*covering, *starting[start]) if each.end > start]
        yield start, text[start:end], covering


def suggestions(finding: Finding, text: str) -> str:
    """Return the finding's fixes in words: `Write “a spout”, or “the lid”.`"""
    wordings = dict.fromkeys(before_and_after(fix, finding, text)[1] for fix in finding.mends)
    quoted = [f"“{words}”" for words in wordings if words]
    return f"Write {', or '.join(quoted)}." if quoted else "Delete it." * bool(wordings)


def before_and_after(fix: Fix, finding: Finding, text: str) -> tuple[str, str]:
    """Return the finding's words before and after a fix or, for an edit elsewhere, the edit's."""
    if fix.start <= finding.end and finding.start <= fix.end:
        start, end = min(finding.start, fix.start), max(finding.end, fix.end)
    else:
        start, end = text.rfind(" ", 0, max(fix.start - 1, 0)) + 1, fix.end
    after = text[start : fix.start] + fix.text + text[fix.end : end]
    return text[start:end].strip(), " ".join(after.split())


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
