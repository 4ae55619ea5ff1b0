"""`claimctl split` cuts claims into spans a few patents at a time, so a file may be of any size."""

import json
from collections.abc import Iterator
from itertools import chain
from typing import Any

from more_itertools import chunked

from claimctl.claims.patent import Patent
from claimctl.claims.spans import SPLITTER_VERSION, Breaks, split_claim_sets
from claimctl_client.cli.options import BreaksOption, Column, Encoding, Files, Json, Strict
from claimctl_client.cli.output import notice, print_text

_BATCH = 64


def split(
    files: Files,
    breaks: BreaksOption = Breaks.AUTO,
    column: Column = None,
    strict: Strict = False,
    encoding: Encoding = None,
    as_json: Json = False,
) -> None:
    """Split claims into spans. This needs no model."""
    from claimctl.corpus import Tally, read_patents

    tally = Tally(notice, strict)
    claims = _split(read_patents(files, column=column, tally=tally, descriptions=False), breaks)
    # Nothing is printed until there is a claim, so that a refused file leaves stdout empty.
    claims = chain([next(claims)], claims)
    if as_json:
        print('{\n  "claims": [', end="")
        for index, claim in enumerate(claims):
            print(f"{',' if index else ''}\n    {json.dumps(claim)}", end="")
        rest = {
            "skipped": tally.skipped,
            "cleaned": tally.cleaned,
            "breaks": breaks,
            "splitter_version": SPLITTER_VERSION,
        }
        print("\n  ]," + json.dumps(rest, indent=2)[1:])
        return
    for index, claim in enumerate(claims):
        print_text("\n" * bool(index) + _described(claim))
    if tally.skipped:
        notice("skipped: " + ", ".join(f"{n:,} {reason}" for reason, n in tally.skipped.items()))


def _split(patents: Iterator[Patent], breaks: Breaks) -> Iterator[dict[str, Any]]:
    for batch in chunked(patents, _BATCH):
        split_sets = split_claim_sets([[claim.text for claim in p.claims] for p in batch], breaks)
        for patent, all_spans in zip(batch, split_sets, strict=True):
            for claim, spans in zip(patent.claims, all_spans, strict=True):
                yield {
                    "patent_id": patent.id,
                    "number": claim.number,
                    "depends_on": claim.depends_on,
                    "spans": spans,
                }


def _described(claim: dict[str, Any]) -> str:
    heading = f"{claim['patent_id']}, claim {claim['number']}"
    if claim["depends_on"]:
        heading += f" (depends on {', '.join(map(str, claim['depends_on']))})"
    return "\n  | ".join([heading, *claim["spans"]])
