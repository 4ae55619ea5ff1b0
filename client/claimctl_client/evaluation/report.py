"""One self-contained page about a run. It holds no script and loads nothing."""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean

from jinja2 import Environment, PackageLoader, StrictUndefined

from claimctl.measure.diversity import repeats
from claimctl.measure.relevancy import THRESHOLD, ratio, tally
from claimctl_client.evaluation import charts
from claimctl_client.evaluation.claims import ClaimRecord
from claimctl_client.evaluation.results import TABLE, Evaluation, percent, percent_range

CLAIMS_SHOWN = 512
"""Of each row; more would make a page too large to open."""


def render_report(evaluation: Evaluation, claims: Mapping[str, Sequence[ClaimRecord]]) -> str:
    templates = Environment(
        loader=PackageLoader("claimctl_client.evaluation"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(percent=percent, percent_range=percent_range)
    templates.globals.update(frame=charts, repeats=repeats, tally=tally, threshold=THRESHOLD)
    return templates.get_template("report.html").render(
        evaluation=evaluation,
        table=TABLE,
        ratio_chart=charts.ratio_chart(evaluation),
        diversity_chart=charts.diversity_chart(evaluation),
        claims={
            row.name: sorted(claims[row.name], key=_worst_first)[:CLAIMS_SHOWN]
            for row in evaluation.figures
        },
    )


def _worst_first(claim: ClaimRecord) -> tuple[float, float]:
    share = ratio([tally(claim.probabilities)])
    return (math.inf, 0) if share is None else (share, fmean(claim.probabilities))
