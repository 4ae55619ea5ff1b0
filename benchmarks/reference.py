"""Measure a scorer's ceiling and floor on real claims, and save them as reference.json.

python benchmarks/reference.py patents/test.jsonl.gz --out starter/scorer
"""

import argparse
from pathlib import Path

from claimctl.claims.spans import Breaks
from claimctl.corpus import read_patents
from claimctl_client.cli.output import print_table
from claimctl_client.connect import connect
from claimctl_client.evaluation.dispatch import Dispatcher
from claimctl_client.evaluation.inputs import name_of
from claimctl_client.evaluation.reference import (
    measured_reference,
    reference_claims,
    reference_rows,
)
from claimctl_client.evaluation.results import TABLE


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--out", type=Path, required=True, help="the folder to save it in")
    parser.add_argument("--repository", type=Path, help="in place of the starter models")
    arguments = parser.parse_args()

    real = reference_claims(read_patents(arguments.files), name_of(*arguments.files), Breaks.AUTO)
    scored = {}
    with connect(None, arguments.repository) as backend:
        dispatcher = Dispatcher(backend)
        for row, claims in reference_rows(real).items():
            with dispatcher.score_claims(row, list(enumerate(claims))) as records:
                scored[row] = list(records)
    reference = measured_reference(real.source, scored, dispatcher.served)
    reference.save(arguments.out)
    lines = [line for group in TABLE.values() for line in group]
    cells = ([line.label, *map(line.cell, reference.rows.values())] for line in lines)
    print_table(["", *reference.rows], cells)


if __name__ == "__main__":
    main()
