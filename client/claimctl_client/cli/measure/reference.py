"""`claimctl reference`: a scorer's ceiling and floor, measured once for later runs."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from claimctl.claims.spans import Breaks
from claimctl.storage.locks import locks_out
from claimctl_client.cli import options
from claimctl_client.cli.output import notice, print_json, progress


@locks_out
def reference(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Real patents.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to save reference.json.")],
    breaks: options.BreaksOption = Breaks.AUTO,
    column: options.Column = None,
    encoding: options.Encoding = None,
    scorer: options.Scorer = None,
    urls: options.Urls = None,
    repository: options.Repository = None,
    in_process: options.InProcess = False,
    as_json: options.Json = False,
) -> None:
    """Measure real claims and their shuffled spans, as a scale for the relevancy ratio."""
    from claimctl.corpus import read_patents
    from claimctl_client.cli.measure.tables import print_figures
    from claimctl_client.connect import connect
    from claimctl_client.evaluation.dispatch import Dispatcher
    from claimctl_client.evaluation.inputs import name_of
    from claimctl_client.evaluation.pipeline import measure_reference
    from claimctl_client.evaluation.reference import REFERENCE, load_reference, reference_claims

    if REFERENCE.holds(out):
        load_reference(out)  # Another program's file of that name is refused, not replaced.
    patents = read_patents(files, column=column, descriptions=False)
    real = reference_claims(patents, name_of(*files), breaks)
    out.mkdir(parents=True, exist_ok=True)
    with connect(urls, repository, in_process=in_process, scorer=scorer) as backend:
        measured = measure_reference(Dispatcher(backend), real, progress)
    measured.save(out)
    notice(f"Saved {out / REFERENCE.filename}; give it to `evaluate --reference`.")
    if as_json:
        print_json(asdict(measured))
    else:
        print_figures(measured.rows)
