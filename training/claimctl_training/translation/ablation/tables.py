"""An ablation's results as the paper's Tables 1 and 2, with intervals that the paper lacks."""

from collections.abc import Sequence
from dataclasses import asdict
from statistics import mean, stdev
from typing import Any

from tabulate import tabulate

from claimctl_training.translation.ablation.results import Cells, RunResult, stacked_counts
from claimctl_training.translation.ablation.systems import CONTROLS, TABLE_1, TABLE_2, baselines
from claimctl_training.translation.scores import RESAMPLES, paired_bootstrap, paired_t_test

_NAMES = {"rnnsearch": "RNNSearch", "transformer": "Transformer"}
_NOT_RUN = "not run"
_TESTS = ("bootstrap: 95% interval", "p", "t-test: 95% interval", "p")


def summarise(cells: Cells) -> list[dict[str, Any]]:
    """Give each cell's means over its seeds, and its gains over its baselines on shared seeds."""
    summaries = []
    for (data, architecture, system), runs in cells.items():
        gains = {}
        for baseline in baselines(system):
            others = cells.get((data, architecture, baseline), {})
            # Counts made by two tokenizers cannot be compared.
            shared = runs.keys() & others.keys()
            if seeds := {seed for seed in shared if _tokens(runs[seed]) == _tokens(others[seed])}:
                counts = stacked_counts(runs, seeds), stacked_counts(others, seeds)
                by_seed = paired_t_test(*counts)
                gains[baseline] = asdict(paired_bootstrap(*counts)) | {
                    "seeds": len(seeds),
                    "over_seeds": by_seed and asdict(by_seed),
                }
        tests = [run.test for run in runs.values()]
        bleus = [test["bleu"] for test in tests]
        summaries.append(
            {
                "data": data,
                "architecture": architecture,
                "system": system,
                "seeds": sorted(runs),
                "bleu": mean(bleus),
                "bleu_stdev": stdev(bleus) if len(bleus) > 1 else None,
                "chrf": mean(test["chrf"] for test in tests),
                "steps": mean(run.training["steps"] for run in runs.values()),
                "bleu_signature": tests[0]["bleu_signature"],
                "chrf_signature": tests[0]["chrf_signature"],
                "gains": gains,
            }
        )
    return summaries


def markdown(summaries: Sequence[dict[str, Any]]) -> str:
    found = {(each["data"], each["architecture"], each["system"]): each for each in summaries}
    columns = sorted({each["data"] for each in summaries})
    first = [
        [name, row.label, *(_bleu(found.get((data, key, row.system))) for data in columns)]
        for key, name in _NAMES.items()
        for row in TABLE_1
    ]
    pairs = [(data, key) for data in columns for key in _NAMES]
    second, controls = (
        _table(
            ["Model", *(f"{data} {_NAMES[key]}" for data, key in pairs)],
            [[row.label, *(_bleu(found.get((*at, row.system))) for at in pairs)] for row in rows],
        )
        for rows in (TABLE_2, CONTROLS)
    )
    gains = [
        [each["data"], _NAMES[each["architecture"]], each["system"], baseline, *_gain(gain)]
        for each in summaries
        for baseline, gain in each["gains"].items()
    ]
    signatures = {each["data"]: each["bleu_signature"] for each in summaries}
    sections = [
        "## Table 1: word embeddings",
        "Test BLEU: the mean ± standard deviation over seeds, and the number of seeds.",
        _table(["Model", "Embeddings", *columns], first),
        "## Table 2: ablation",
        second,
        "## Controls",
        controls,
        "## Paired tests",
        f"The bootstrap draws seeds and test sentences again {RESAMPLES:,} times; with few seeds "
        "it understates their spread. The t-test is over the seeds alone. Trust a gain that "
        "passes both. No p-value is corrected for the number of comparisons.",
        _table(["Data", "Model", "System", "Against", "BLEU gain", *_TESTS], gains),
        "\n".join(f"- {data}: `{signature}`" for data, signature in signatures.items()),
    ]
    return "\n\n".join(sections) + "\n"


def _tokens(run: RunResult) -> list[str]:
    return [part for part in run.test["bleu_signature"].split("|") if part.startswith("tok:")]


def _bleu(summary: dict[str, Any] | None) -> str:
    if summary is None:
        return _NOT_RUN
    spread = "" if summary["bleu_stdev"] is None else f" ± {summary['bleu_stdev']:.2f}"
    return f"{summary['bleu']:.2f}{spread} ({len(summary['seeds'])})"


def _gain(gain: dict[str, Any]) -> list[str]:
    cells = [f"{gain['bleu']:+.2f}"]
    for test in (gain, gain["over_seeds"]):
        cells += (
            ["{:+.2f} to {:+.2f}".format(*test["ci95"]), f"{test['p_value']:.3f}"]
            if test
            else ["none"] * 2
        )
    return cells


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return tabulate(rows, header, "github", disable_numparse=True)
