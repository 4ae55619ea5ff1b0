"""Claims as running text: a text file, a Word document's words, or one field of a record."""

from collections.abc import Iterator
from dataclasses import replace

from claimctl.claims.claim_set import ClaimSet, parse_claim_set
from claimctl.claims.patent import Claim, Patent
from claimctl.corpus.records import Origin, make_patent


def read_pasted(text: str, origin: Origin) -> Iterator[Patent]:
    claim_set = parse_claim_set(text)
    if claim_set.plausible:
        yield make_patent(origin.stem, *_contents(claim_set))


def claims_in_field(text: str) -> tuple[tuple[Claim, ...], tuple[int, ...]]:
    """The claims, and the numbers of the cancelled ones."""
    return _contents(parse_claim_set(text, single=True))


def _contents(claim_set: ClaimSet) -> tuple[tuple[Claim, ...], tuple[int, ...]]:
    patent = claim_set.patent
    return tuple(map(_without_blank_lines, patent.claims)), patent.cancelled


def _without_blank_lines(claim: Claim) -> Claim:
    """Indents stay, since they count towards a hard-wrapped line's width."""
    if "\n" not in claim.text:
        return claim
    return replace(claim, text="\n".join(filter(None, map(str.rstrip, claim.text.split("\n")))))
