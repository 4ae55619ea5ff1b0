"""`claimctl score`: the relevancy of consecutive spans in claims, or of given pairs."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from claimctl.claims.spans import Breaks
from claimctl.errors import InputError
from claimctl.measure.relevancy import ratio, tally
from claimctl_client.cli import options
from claimctl_client.cli.output import notice, print_json, print_text, progress

if TYPE_CHECKING:
    from claimctl.engine.values import PairScore
    from claimctl_client.evaluation.dispatch import Dispatcher
    from claimctl_client.evaluation.sources.claims import ClaimsSource


def score(
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="FILE...", help="Claims in any format, or - for standard input."),
    ] = None,
    pairs: Annotated[
        Path | None, typer.Option(metavar="TSV", help="Score lines of first TAB second instead.")
    ] = None,
    breaks: options.BreaksOption = Breaks.AUTO,
    column: options.Column = None,
    urls: options.Urls = None,
    repository: options.Repository = None,
    in_process: options.InProcess = False,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Score each two consecutive spans of claims, or pairs of spans."""
    from claimctl.corpus import read_patents
    from claimctl_client.connect import connect
    from claimctl_client.evaluation.dispatch import Dispatcher
    from claimctl_client.evaluation.inputs import name_of, read_pairs
    from claimctl_client.evaluation.sources.claims import ClaimsSource, select_claims

    if bool(files) == bool(pairs):
        raise InputError("give either a FILE of claims or --pairs TSV")
    # All input is read first, so that a bad line costs no server start and no half-done output.
    source = name_of(pairs) if pairs else name_of(*files or ())
    lines = read_pairs(pairs) if pairs else {}
    patents = read_patents(files or (), column=column, descriptions=False)
    given = ClaimsSource(source, select_claims(patents, source, breaks=breaks)) if files else None
    with connect(urls, repository, in_process=in_process) as backend:
        dispatcher = Dispatcher(backend)
        if given:
            _score_claims(dispatcher, given, as_json)
        else:
            _score_pairs(dispatcher, source, lines, as_json)


def _score_pairs(
    dispatcher: "Dispatcher", source: str, lines: dict[int, tuple[str, str]], as_json: bool
) -> None:
    for number, spans in lines.items():
        dispatcher.check_spans(f"{source}, line {number}", spans)
    scores = _scores(dispatcher, list(lines.values()))
    totals = _totals(scores)
    if as_json:
        listed = [
            {"line": number, "probability": s.probability, "truncated": s.truncated}
            for number, s in zip(lines, scores, strict=True)
        ]
        print_json({**totals, "pairs": listed})
        return
    for (first, second), scored in zip(lines.values(), scores, strict=True):
        print_text(f"{scored.probability:.4f}\t{first}\t{second}")
    notice(_summary(totals))


def _score_claims(dispatcher: "Dispatcher", given: "ClaimsSource", as_json: bool) -> None:
    given.check(dispatcher)
    claims = [(output, output.claim) for output in given if output.claim]
    scores = _scores(dispatcher, [pair for _, claim in claims for pair in claim.pairs])
    remaining, listed = iter(scores), []
    for output, claim in claims:
        own = list(islice(remaining, len(claim.pairs)))
        probabilities = [score.probability for score in own]
        listed.append(
            {
                "patent_id": output.patent_id,
                "number": claim.number,
                "spans": claim.spans,
                "probabilities": probabilities,
                "truncated": [score.truncated for score in own],
                "relevancy_ratio": ratio([tally(probabilities)]),
            }
        )
        if not as_json:
            margins = ["", *(f"{probability:.2f}" for probability in probabilities)]
            spans = (f"{m:>6}  {span}" for m, span in zip(margins, claim.spans, strict=False))
            print_text("\n".join([output.id, *spans, ""]))
    if as_json:
        print_json({**_totals(scores), "claims": listed})
    else:
        print_text(_summary(_totals(scores)))


def _scores(dispatcher: "Dispatcher", pairs: Sequence[tuple[str, str]]) -> list["PairScore"]:
    scores = []
    with progress("Scoring pairs", len(pairs)) as advance:
        for each in dispatcher.score(pairs):
            scores.append(each)
            advance(1)
    return scores


def _totals(scores: Sequence["PairScore"]) -> dict[str, Any]:
    probabilities = [each.probability for each in scores]
    counts = tally(probabilities)
    return {
        "relevant_pairs": counts.relevant,
        "irrelevant_pairs": counts.pairs - counts.relevant,
        "relevancy_ratio": ratio([counts]),
        "mean_probability": sum(probabilities) / counts.pairs if counts.pairs else None,
        "truncated_pairs": sum(each.truncated for each in scores),
    }


def _summary(totals: dict[str, Any]) -> str:
    if totals["relevancy_ratio"] is None:
        return "No claim has two spans, so there are no pairs and no ratio."
    return (
        "relevancy ratio {relevancy_ratio:.2%} ({relevant_pairs:,} relevant, {irrelevant_pairs:,} "
        "irrelevant), mean probability {mean_probability:.3f}, {truncated_pairs:,} truncated"
    ).format(**totals)
