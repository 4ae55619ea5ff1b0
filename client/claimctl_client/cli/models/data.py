"""`claimctl data`: build a corpus from patent files, and show what one holds."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from claimctl_client.cli.models.pairs import pairs
from claimctl_client.cli.options import Column, Encoding, Files, Json, Strict
from claimctl_client.cli.output import notice, print_json, print_table, print_text, progress

app = typer.Typer(no_args_is_help=True, help="Build a corpus from patent files, and inspect it.")

_FILTERS = "Filters"

Since = Annotated[
    str | None,
    typer.Option(
        metavar="DATE",
        help="Published in or after 2013, 2013-06 or 2013-06-30.",
        rich_help_panel=_FILTERS,
    ),
]
Until = Annotated[
    str | None,
    typer.Option(metavar="DATE", help="Published in or before.", rich_help_panel=_FILTERS),
]
Cpc = Annotated[
    list[str] | None,
    typer.Option(
        metavar="CODE",
        help="A section, class or subclass (G, G06, G06F); repeat it for several.",
        rich_help_panel=_FILTERS,
    ),
]


@app.command("import")
def import_(
    files: Files,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The corpus to write or replace.")],
    column: Column = None,
    strict: Strict = False,
    day_first: Annotated[
        bool | None,
        typer.Option(
            "--day-first/--month-first",
            help="How to read 01/02/2024, where a table's other dates do not tell.",
            show_default=False,
        ),
    ] = None,
    descriptions: Annotated[
        bool, typer.Option("--descriptions", help="Keep each patent's description too.")
    ] = False,
    since: Since = None,
    until: Until = None,
    cpc: Cpc = None,
    encoding: Encoding = None,
    as_json: Json = False,
) -> None:
    """Turn any mix of patent files into one corpus."""
    from claimctl.corpus import Selection, Tally, import_corpus

    selection, tally = Selection.parse(since, until, cpc), Tally(notice, strict)
    with progress("Reading patents", None) as advance:
        imported = import_corpus(
            files,
            out,
            column=column,
            selection=selection,
            day_first=day_first,
            descriptions=descriptions,
            tally=tally,
            advance=advance,
        )
    if as_json:
        print_json({**asdict(imported), "faults": tally.faults})
        return
    print_text(f"Wrote {imported.patents:,} patents with {imported.claims:,} claims to {out}.")
    if imported.design_and_plant:
        print_text(f"Design and plant patents, left out of training: {imported.design_and_plant:,}")
    _print_counts("skipped", imported.skipped)


@app.command()
def stats(
    files: Annotated[
        list[Path], typer.Argument(metavar="CORPUS", help="A corpus, or any patent files.")
    ],
    column: Column = None,
    strict: Strict = False,
    since: Since = None,
    until: Until = None,
    cpc: Cpc = None,
    encoding: Encoding = None,
    as_json: Json = False,
) -> None:
    """Show what a corpus holds."""
    from claimctl.corpus import Selection, Tally, open_corpus

    selection, tally = Selection.parse(since, until, cpc), Tally(notice, strict)
    with open_corpus(files, column=column, selection=selection, tally=tally) as corpus:
        figures = asdict(corpus.statistics())
    if as_json:
        print_json(figures)
        return
    totals = [
        (name.replace("_", " "), f"{value:,}" if isinstance(value, int) else value or "-")
        for name, value in figures.items()
        if not isinstance(value, dict)
    ]
    print_table(totals[0], totals[1:])
    for name, counts in figures.items():
        if isinstance(counts, dict):
            _print_counts(name.replace("_", " "), counts)


app.command()(pairs)


def _print_counts(heading: str, counts: dict[str, Any]) -> None:
    if counts:
        print_text()
        print_table([heading, ""], [[f"  {name}", f"{n:,}"] for name, n in counts.items()])
