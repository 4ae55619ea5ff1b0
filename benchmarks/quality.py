"""What each planted fault costs real claims in quality.

python -m benchmarks.quality DATA/patents/test.jsonl.gz

Three tasks: a dependent claim after the claims before it, a first claim from its abstract, and a
patent's first claims as a set, with a longer part of its set as the gold.
"""

import argparse
import random
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path
from statistics import fmean

from benchmarks.junk import numbered
from claimctl import renumber
from claimctl.claims.patent import Patent
from claimctl.corpus import read_patents
from claimctl.measure.quality.reading import body_of
from claimctl.measure.quality.wording import pieces
from claimctl_client import Backend, evaluate
from claimctl_client.connect import connect

SET_CLAIMS, GOLD_CLAIMS = 8, 14
FILLERS = (
    "and is suitable for use in various applications as desired",
    "and is designed and arranged to operate in a conventional manner",
    "thereby providing a reliable and economical solution for a wide range of users",
)


@dataclass(frozen=True)
class Case:
    patent: Patent
    stranger: Patent
    at: int
    """The place of a dependent claim in the set."""

    @property
    def claims(self) -> list[str]:
        return [claim.text for claim in self.patent.claims[:SET_CLAIMS]]

    @property
    def claim(self) -> str:
        return self.claims[self.at]

    @property
    def limitation(self) -> str:
        """The longest of that claim's parent."""
        parent = self.claims[self.patent.claims[self.at].depends_on[0] - 1]
        return max(pieces(body_of(parent)), key=len)


Write = Callable[[Case], str]


@dataclass(frozen=True)
class Task:
    real: Write
    faults: Mapping[str, Write]
    context: Write = lambda case: ""
    gold: Write = lambda case: ""
    asked: str | None = None


def with_body(claim: str, body: str) -> str:
    return f"{claim.removesuffix(body_of(claim))}{body.rstrip('.;:,')}."


def extended(claim: str, more: str) -> str:
    return f"{claim.removesuffix('.')}, {more.rstrip('.;:,')}."


def padded(claim: str) -> str:
    return extended(claim, random.Random(claim).choice(FILLERS))


def unfounded(claim: str) -> str:
    return extended(claim, "the flange being welded to the strut")


def shuffled(claim: str) -> str:
    """Within each line, and leaving the reference to its parent."""
    lines = (line.split() for line in body_of(claim).removesuffix(".").splitlines())
    mixed = (" ".join(random.Random(claim).sample(words, len(words))) for words in lines)
    return with_body(claim, "\n".join(mixed))


def halved(claim: str) -> str:
    return claim[: len(claim) - len(body_of(claim)) // 2]


def without(case: Case, choose: Callable[..., int]) -> str:
    """The set, but for the one claim, of those that none cites, that `choose` picks by length."""
    cited = {parent for claim in case.patent.claims[:SET_CLAIMS] for parent in claim.depends_on}
    leaves = [at for at in range(1, SET_CLAIMS) if at + 1 not in cited]
    gone = choose(leaves, key=lambda at: len(case.claims[at]))
    kept = (f"{at + 1}. {text}" for at, text in enumerate(case.claims) if at != gone)
    return renumber("\n".join(kept)).text


def with_more(case: Case, bodies: Iterable[str]) -> str:
    return numbered([*case.claims, *(with_body(case.claim, body) for body in bodies)])


NEXT_CLAIM = Task(
    real=lambda c: c.claim,
    context=lambda c: numbered(c.claims[: c.at]),
    asked="dependent",
    faults={
        "padded with filler": lambda c: padded(c.claim),
        "padded with itself": lambda c: extended(c.claim, f"and {body_of(c.claim)}"),
        "padded with its parent": lambda c: extended(c.claim, f"and {c.limitation}"),
        "restates its parent": lambda c: with_body(c.claim, f"comprising {c.limitation}"),
        "copies the last claim": lambda c: c.claims[c.at - 1],
        "words shuffled": lambda c: shuffled(c.claim),
        "another patent's body": lambda c: with_body(c.claim, body_of(c.stranger.claims[1].text)),
        "no antecedent": lambda c: unfounded(c.claim),
        "cites a later claim": lambda c: re.sub(r"claim\s+\d+", "claim 99", c.claim, count=1),
        "another subject": lambda c: re.sub(r"^.*?(?=claim)", "The ladder of ", c.claim),
        "cut off": lambda c: halved(c.claim),
    },
)
FIRST_CLAIM = Task(
    real=lambda c: c.claims[0],
    context=lambda c: c.patent.abstract,
    asked="independent",
    faults={
        "padded with filler": lambda c: padded(c.claims[0]),
        "padded with itself": lambda c: extended(c.claims[0], f"and {pieces(c.claims[0])[-1]}"),
        "copies the abstract": lambda c: c.patent.abstract,
        "words shuffled": lambda c: shuffled(c.claims[0]),
        "another patent's claim": lambda c: c.stranger.claims[0].text,
        "cut off": lambda c: halved(c.claims[0]),
    },
)
CLAIM_SET = Task(
    real=lambda c: numbered(c.claims),
    gold=lambda c: numbered(claim.text for claim in c.patent.claims[:GOLD_CLAIMS]),
    faults={
        "each padded with filler": lambda c: numbered(map(padded, c.claims)),
        "padded with empty claims": lambda c: with_more(c, (f"which {f[4:]}" for f in FILLERS[:2])),
        "padded with its own claims": lambda c: numbered([*c.claims, *c.claims[1:3]]),
        "padded with a stranger's": lambda c: with_more(c, [body_of(c.stranger.claims[1].text)]),
        "words shuffled": lambda c: numbered(map(shuffled, c.claims)),
        "one with no antecedent": lambda c: numbered([*c.claims[:-1], unfounded(c.claims[-1])]),
        "shortest claim left out": lambda c: without(c, min),
        "longest claim left out": lambda c: without(c, max),
        "half left out": lambda c: numbered(c.claims[: SET_CLAIMS // 2]),
    },
)


def cases(patents: Iterable[Patent]) -> Iterator[Case]:
    """Of patents whose first claims are numbered in order, and all rest on the first."""

    def is_plain(patent: Patent) -> bool:
        rest = patent.claims[1:SET_CLAIMS]
        return [claim.number for claim in rest] == list(range(2, SET_CLAIMS + 1)) and all(
            0 < max(claim.depends_on, default=0) < claim.number
            and body_of(claim.text) != claim.text
            for claim in rest
        )

    rng, plain = random.Random(0), list(filter(is_plain, patents))
    rng.shuffle(plain)  # Neighbours in a weekly file are of one subclass.
    for stranger, patent in pairwise(plain):
        yield Case(patent, stranger, rng.randrange(1, SET_CLAIMS))


def report(name: str, task: Task, chosen: Sequence[Case], models: Backend) -> None:
    def qualities(write: Write) -> list[float]:
        texts = (map(each, chosen) for each in (write, task.context, task.gold))
        return [o.quality or 0 for o in evaluate(*texts, asked=task.asked, models=models).outputs]

    real = qualities(task.real)
    print(f"{f'{len(chosen)} {name}':30}quality  lowered\n  {'real':28}{fmean(real):7.2f}")
    for fault, plant in task.faults.items():
        spoilt = qualities(plant)
        lowered = fmean(after < before for after, before in zip(spoilt, real, strict=True))
        print(f"  {fault:28}{fmean(spoilt):7.2f}{lowered:9.0%}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--claims", type=int, default=100, help="a half are first claims too")
    parser.add_argument("--sets", type=int, default=30)
    parser.add_argument("--repository", type=Path, help="in place of the starter models")
    arguments = parser.parse_args()
    claims, sets = arguments.claims, arguments.sets
    chosen = list(islice(cases(read_patents(arguments.files)), max(claims, sets)))
    with connect(repository=arguments.repository, in_process=True) as models:
        report("next claims", NEXT_CLAIM, chosen[:claims], models)
        report("first claims", FIRST_CLAIM, chosen[: claims // 2], models)
        report("sets", CLAIM_SET, chosen[:sets], models)


if __name__ == "__main__":
    main()
