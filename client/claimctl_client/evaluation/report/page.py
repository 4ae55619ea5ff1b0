"""One self-contained page about a run. It holds no script and loads nothing."""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from statistics import fmean
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from claimctl.engine.values import THRESHOLD
from claimctl.measure.diversity import repeats
from claimctl.measure.figures import Figures
from claimctl.measure.relevancy import ratio, tally
from claimctl.notices import notify
from claimctl_client.evaluation.claims import ClaimRecord, OutputRecord
from claimctl_client.evaluation.report import charts
from claimctl_client.evaluation.results import TABLE, Evaluation, percent
from claimctl_client.evaluation.systems.standings import Standings

# More would make a page too large to open.
CLAIMS_SHOWN = 512
_WORST_SHOWN = 6
_IDS_SHOWN = 25
_EXCERPT = 5_000


class _Pair(NamedTuple):
    probability: float
    id: str
    number: int
    is_anchor: bool
    first: str
    second: str


def claims_page(
    evaluation: Evaluation[Figures], claims: Mapping[str, Sequence[ClaimRecord]]
) -> str:
    return _render(
        "report.html",
        evaluation=evaluation,
        ratio_chart=charts.ratio_chart(evaluation),
        diversity_chart=charts.diversity_chart(evaluation),
        claims={
            row: sorted(claims[row], key=_worst_first)[:CLAIMS_SHOWN] for row in evaluation.by_name
        },
    )


def systems_page(standings: Standings, shown_ids: Sequence[str]) -> str:
    names, records = standings.by_name, standings.records
    return _render(
        "systems.html",
        evaluation=standings,
        worst_pairs={n: heapq.nsmallest(_WORST_SHOWN, _pairs(records(n))) for n in names},
        worst_outputs={
            n: heapq.nsmallest(_WORST_SHOWN, records(n), lambda output: output.quality)
            for n in names
        },
        side_by_side=_side_by_side(standings, shown_ids),
    )


def _render(template: str, **values: Any) -> str:
    templates = Environment(
        loader=PackageLoader("claimctl_client.evaluation.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(percent=percent, excerpt=_excerpt)
    templates.globals.update(frame=charts, repeats=repeats, tally=tally, threshold=THRESHOLD)
    return templates.get_template(template).render(table=TABLE, **values)


def _excerpt(text: str) -> str:
    return text.strip() if len(text) <= _EXCERPT else f"{text[:_EXCERPT]}…"


def _worst_first(claim: ClaimRecord) -> tuple[float, float]:
    share = ratio([tally(claim.probabilities)])
    return (math.inf, 0) if share is None else (share, fmean(claim.probabilities))


def _pairs(outputs: Iterable[OutputRecord]) -> Iterator[_Pair]:
    for output in outputs:
        for claim in output.claims:
            for probability, spans in zip(claim.probabilities, pairwise(claim.spans), strict=True):
                yield _Pair(probability, output.id, claim.number, False, *spans)
            if claim.anchor and claim.parent_relevancy is not None:
                yield _Pair(claim.parent_relevancy, output.id, claim.number, True, *claim.anchor)


def _side_by_side(standings: Standings, wanted: Sequence[str]) -> dict[str, list[OutputRecord]]:
    """Each system's first output, best first, for the ids wanted and the most disputed."""
    qualities: dict[str, dict[str, float]] = defaultdict(dict)
    for output in standings.outputs():
        qualities[output.id].setdefault(output.row, output.quality)
    if absent := [id_ for id_ in wanted if id_ not in qualities]:
        notify(f"--show: no output has the id {', '.join(absent)}.")
    spreads = {i: max(q.values()) - min(q.values()) for i, q in qualities.items() if len(q) > 1}
    disputed = heapq.nlargest(_IDS_SHOWN, spreads, spreads.__getitem__)
    shown: dict[str, dict[str, OutputRecord]] = {id_: {} for id_ in (*wanted, *disputed)}
    for output in standings.outputs():
        shown.get(output.id, {}).setdefault(output.row, output)
    return {
        id_: sorted(by_row.values(), key=lambda output: -output.quality)
        for id_, by_row in shown.items()
        if by_row
    }
