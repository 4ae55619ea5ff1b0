"""Whether two finished runs differ in relevancy by more than chance. Needs no model."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from claimctl.errors import InputError
from claimctl.measure.bootstrap import Interval, difference
from claimctl.measure.relevancy import ratio, tally
from claimctl_client.evaluation.claims import ClaimRecord
from claimctl_client.evaluation.plan import Manifest, differences
from claimctl_client.evaluation.run import read_finished_run


@dataclass(frozen=True, kw_only=True)
class RowComparison:
    first_row: str
    second_row: str
    first_ratio: float | None
    second_ratio: float | None
    difference: float | None
    """The second less the first."""
    ci95: Interval | None
    p_value: float | None
    paired_claims: int


@dataclass(frozen=True, kw_only=True)
class Comparison:
    first_signature: str
    second_signature: str
    differing_settings: dict[str, str]
    results: tuple[RowComparison, ...]


def compare(first: Path, second: Path, rows: tuple[str, str] | None = None) -> Comparison:
    """Compare the rows that the runs share, or else the two that `rows` names."""
    runs = read_finished_run(first), read_finished_run(second)
    before, after = (run.manifest for run in runs)
    _check_same_measure(before, after)
    claims_before, claims_after = (run.claims() for run in runs)
    for run, name in zip(runs, rows or (), strict=False):
        if name not in run.claims():
            raise InputError(f"{run.folder} has no row {name}; it has {' '.join(run.claims())}")

    results = []
    for a, b in [rows] if rows else _matching_rows(before, after):
        paired = _paired_claims(before, after, claims_before[a], claims_after[b])
        tallies_a = [tally(claim.probabilities) for claim in claims_before[a]]
        tallies_b = [tally(claim.probabilities) for claim in claims_after[b]]
        results.append(
            RowComparison(
                first_row=a,
                second_row=b,
                first_ratio=ratio(tallies_a),
                second_ratio=ratio(tallies_b),
                paired_claims=paired,
                **vars(difference(tallies_a, tallies_b, paired=paired)),
            )
        )
    return Comparison(
        first_signature=before.signature,
        second_signature=after.signature,
        differing_settings=differences(before.identity, after.identity),
        results=tuple(results),
    )


def _check_same_measure(first: Manifest, second: Manifest) -> None:
    """One checkpoint is one scorer, at whatever precision. Only claims from files have `breaks`."""
    other = differences(first.identity, second.identity)
    parts = {"scorer_checkpoint": "scorers", "splitter": "splitters", "threshold": "thresholds"}
    if "breaks" in first.settings and "breaks" in second.settings:
        parts["breaks"] = "splitter settings, --breaks"
    for name, part in parts.items():
        if name in other:
            raise InputError(
                f"these runs have different {part} ({other[name]}), so their ratios do not "
                "measure the same thing; evaluate both with the same"
            )


def _matching_rows(first: Manifest, second: Manifest) -> list[tuple[str, str]]:
    firsts, seconds = ([row.name for row in run.rows] for run in (first, second))
    if shared := [(name, name) for name in firsts if name in seconds]:
        return shared
    if 1 in (len(firsts), len(seconds)):
        return [(a, b) for a in firsts for b in seconds]
    raise InputError(
        f"these runs have no row in common ({' '.join(firsts)} against {' '.join(seconds)}); "
        "name one of each with --rows"
    )


def _paired_claims(
    first: Manifest, second: Manifest, firsts: Sequence[ClaimRecord], seconds: Sequence[ClaimRecord]
) -> int:
    """How many leading claims have something in common with their twin in the other run."""
    if not (firsts[0].finish_reason and seconds[0].finish_reason):
        names = [[(c.patent_id, c.number) for c in claims] for claims in (firsts, seconds)]
        return len(firsts) if names[0] == names[1] else 0
    # One seed gives claim i the same random numbers, and one list of prompts the same prompt.
    other = differences(first.settings, second.settings)
    related = "seed" not in other or ("prompts" in first.settings and "prompts" not in other)
    return min(len(firsts), len(seconds)) if related else 0
