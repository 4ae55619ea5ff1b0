"""How many planted terms the support rules find, and how much else they report.

    python -m benchmarks.support patents/test-described.jsonl.gz

Each kind is planted once in every application that has room for it. The planter shares no code with
the checker: it makes sure only that the description does not have the planted words in a row, so a
planted name may be made wholly of words that the description uses elsewhere.
"""

import argparse
import random
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean, median

from benchmarks.checker import Site
from claimctl.claims.checks import RULES, Family, Finding, check_patent
from claimctl.claims.patent import Claim, Patent
from claimctl.corpus import read_patents
from claimctl_client.cli.output import print_table, print_text

Planting = tuple[Patent, str]
"""An altered application, and the words that a finding must hold."""
_OTHER_RULES = [name for name, rule in RULES.items() if rule.family is not Family.SUPPORT]
_MEASURE = re.compile(r"(?<= )[0-9]+(?= ?(?:mm|cm|nm|μm|wt ?%|%|° ?C|hours|minutes)(?!\w))")


def _names(patent: Patent) -> list[str]:
    sites = (Site(patent, index, "") for index in range(len(patent.claims)))
    return list(dict.fromkeys(found["name"] for site in sites for found, _ in site.elements()))


def _in_claims(patent: Patent, old: str, new: str) -> Patent:
    claims = (replace(c, text=re.sub(rf"\b{old}\b", new, c.text)) for c in patent.claims)
    return replace(patent, claims=tuple(claims))


def _renamed(patent: Patent, own: str, foreign: str) -> Planting:
    return _in_claims(patent, own, foreign), foreign


def _new_modifier(patent: Patent, own: str, foreign: str) -> Planting:
    name = f"{foreign.split()[-2]} {own.split()[-1]}"
    return _in_claims(patent, own, name), name


def _new_claim(patent: Patent, own: str, foreign: str) -> Planting:
    text = f"The invention of claim {patent.claims[0].number}, further comprising a {foreign}."
    claim = Claim(patent.claims[-1].number + 1, text)
    return replace(patent, claims=(*patent.claims, claim)), foreign


def _left_out(patent: Patent, own: str, foreign: str) -> Planting:
    description = re.sub(own.replace(" ", r"[\s-]+"), foreign, patent.description, flags=re.I)
    return replace(patent, description=description), own


KINDS: dict[str, Callable[[Patent, str, str], Planting]] = {
    "an element renamed": _renamed,
    "a modifier changed": _new_modifier,
    "a claim with a new element": _new_claim,
    "an element renamed in the description": _left_out,
}


def plant_terms(patents: Sequence[Patent], seed: int) -> Iterator[tuple[str, Planting]]:
    draw = random.Random(seed)
    names = [
        [name for name in _names(p) if not re.match("first|second|third", name)] for p in patents
    ]
    compounds = [name for each in names for name in each if " " in name]
    for patent, own in zip(patents, names, strict=True):
        for kind, plant in KINDS.items() if own else ():
            altered, term = plant(patent, draw.choice(own), draw.choice(compounds))
            if term not in altered.description.lower():
                yield kind, (altered, term)
        for index, claim in enumerate(patent.claims):
            if number := _MEASURE.search(claim.text):
                value = str(int(number[0]) + draw.choice((3, 7, 13)))
                text = claim.text[: number.start()] + value + claim.text[number.end() :]
                altered = Site(patent, index, "").swap(replace(claim, text=text))
                yield "a number changed", (altered, value)
                break


def unsupported(patent: Patent) -> list[Finding]:
    return check_patent(patent, ignore=_OTHER_RULES)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patents", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    patents = [patent for patent in read_patents([arguments.patents]) if patent.claims]
    others = [len(unsupported(patent)) for patent in patents]
    print_text(
        f"Unaltered, an application has {fmean(others):.2f} findings on average, a median of "
        f"{median(others):g} and at most {max(others)}; {fmean(n <= 2 for n in others):.0%} have "
        "at most two."
    )
    planted, found = Counter[str](), Counter[str]()
    for kind, (patent, term) in plant_terms(patents, arguments.seed):
        is_found = any(term in finding.words for finding in unsupported(patent))
        for label in (kind, *["all terms"] * (kind in KINDS)):
            planted[label] += 1
            found[label] += is_found
    labels = (*KINDS, "all terms", "a number changed")
    rows = [[k, str(planted[k]), f"{found[k] / planted[k]:.1%}"] for k in labels if planted[k]]
    print_table(["planted", "count", "found"], rows)


if __name__ == "__main__":
    main()
