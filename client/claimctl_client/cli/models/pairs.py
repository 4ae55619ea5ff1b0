"""`claimctl data pairs`: write the span pairs of a corpus."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from claimctl.claims.spans import Breaks
from claimctl_client.cli.options import BreaksOption, Column, Encoding, Json, Seed, Strict
from claimctl_client.cli.output import notice, print_json, print_table, progress

_COLUMNS = ("patents", "claims", "pairs", "positive", "type_a", "type_b")


def pairs(
    files: Annotated[
        list[Path], typer.Argument(metavar="CORPUS", help="A corpus, or any patent files.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the pair files go.")],
    test_share: Annotated[
        float, typer.Option(min=0, max=1, help="The share of patents that go to test.jsonl.")
    ] = 0.1,
    per_patent: Annotated[
        int | None, typer.Option(min=1, help="Draw this many positives a patent, in place of all.")
    ] = None,
    seed: Seed = 0,
    breaks: BreaksOption = Breaks.AUTO,
    column: Column = None,
    strict: Strict = False,
    encoding: Encoding = None,
    as_json: Json = False,
) -> None:
    """Write each relevant span pair, with one negative of each type."""
    from claimctl.corpus import Tally, open_corpus
    from claimctl.corpus.pair_files import PAIRS, write_pairs

    PAIRS.check_replaceable(out, files)
    with open_corpus(files, column=column, tally=Tally(notice, strict)) as corpus:
        held = corpus.statistics()
        with progress("Pairing patents", held.by_kind.get("utility")) as advance:
            written = write_pairs(
                lambda: corpus.patents(seed=seed),
                out,
                seed=seed,
                test_share=test_share,
                per_patent=per_patent,
                breaks=breaks,
                advance=advance,
            )
    by_file = {name: asdict(counts) for name, counts in written.items()}
    totals = {key: sum(counts[key] for counts in by_file.values()) for key in _COLUMNS}
    if lacking := totals["positive"] - totals["type_a"]:
        notice(f"warning: {lacking:,} positives have no negative: their CPC is missing or shared")
    if as_json:
        print_json({**totals, "skipped": held.skipped, "files": by_file})
        return
    print_table(
        ["", *(key.replace("_", " ") for key in _COLUMNS)],
        (
            [str(out / name), *(f"{row[key]:,}" for key in _COLUMNS)]
            for name, row in by_file.items()
        ),
    )
