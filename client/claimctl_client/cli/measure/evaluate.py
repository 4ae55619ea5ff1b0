"""`claimctl evaluate`: the relevancy and quality of generated claims, or of anyone's."""

import sys
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any

import typer

from claimctl.claims.spans import Breaks
from claimctl.errors import InputError
from claimctl_client.cli import options
from claimctl_client.cli.output import progress
from claimctl_client.metrics import client_metrics

_GENERATING, _READING = "Generating claims", "Reading claims"
_JUDGING, _ENDPOINT = "Judging outputs in their context", "Drawing from another server"


def _option(panel: str, metavar: str, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, rich_help_panel=panel)


def evaluate(
    context: typer.Context,
    top_k: Annotated[
        str | None,
        _option(_GENERATING, "K,...", "0 is no limit. Default: 3,40,100,1000,10000."),
    ] = None,
    top_p: Annotated[
        str | None, _option(_GENERATING, "P,...", "Each is tried with every top-k. Default: 1.")
    ] = None,
    temperature: Annotated[
        str | None, _option(_GENERATING, "T,...", "Each is tried with every top-k. Default: 1.")
    ] = None,
    min_tokens: Annotated[int | None, _option(_GENERATING, "N", "Default: 0.")] = None,
    max_tokens: Annotated[int | None, _option(_GENERATING, "N", "Default: 384.")] = None,
    prompts: Annotated[
        Path | None,
        _option(_GENERATING, "FILE", "Continue these in turn; .jsonl can add titles, abstracts."),
    ] = None,
    checked: Annotated[
        bool, _option(_GENERATING, "", "Draw rejected spans again, as in generate.", "--checked")
    ] = False,
    grounded: Annotated[
        bool, _option(_GENERATING, "", "Keep to each abstract, as in generate.", "--grounded")
    ] = False,
    claims: Annotated[
        int | None,
        typer.Option(min=1, help="How many for each setting (64), or to sample --from (all)."),
    ] = None,
    paper: Annotated[bool, typer.Option("--paper", help="512 claims, as in the paper.")] = False,
    seed: options.Seed = 0,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The run's folder; a run there is resumed.")
    ] = None,
    fail_under: Annotated[
        float | None, typer.Option(metavar="RATIO", help="Exit 1 if any ratio (0 to 1) is lower.")
    ] = None,
    files: Annotated[
        list[Path] | None,
        _option(_READING, "FILE", "Measure these claims, and generate none.", "--from"),
    ] = None,
    independent: Annotated[
        bool, _option(_READING, "", "Leave out the dependent claims of --from.", "--independent")
    ] = False,
    reference: Annotated[
        list[Path] | None,
        _option(_READING, "FILE", "Real claims for the ceiling and floor, or a reference.json."),
    ] = None,
    breaks: options.BreaksOption = Breaks.AUTO,
    column: options.Column = None,
    contexts: Annotated[
        Path | None,
        _option(_JUDGING, "FILE", "What each output answers: a table, or a .txt with one a line."),
    ] = None,
    by: Annotated[
        str | None, _option(_JUDGING, "COLUMN", "Judge --from's outputs, and rank these systems.")
    ] = None,
    id_column: Annotated[str | None, _option(_JUDGING, "COLUMN", "What pairs outputs.")] = None,
    context_column: Annotated[
        str | None, _option(_JUDGING, "COLUMN", "The earlier claims, a title or an abstract.")
    ] = None,
    gold_column: Annotated[str | None, _option(_JUDGING, "COLUMN", "The true text.")] = None,
    asked_column: Annotated[
        str | None, _option(_JUDGING, "COLUMN", "Says dependent or independent.")
    ] = None,
    show: Annotated[
        list[str] | None, _option(_JUDGING, "ID", "Set these side by side in the report.")
    ] = None,
    judge_endpoint: Annotated[
        str | None, _option(_JUDGING, "URL", "Add a language model's server as a second judge.")
    ] = None,
    judge_model: Annotated[str | None, _option(_JUDGING, "NAME", "The judging model.")] = None,
    endpoint: Annotated[
        str | None, _option(_ENDPOINT, "URL", "An OpenAI-compatible server, ending in /v1.")
    ] = None,
    model: Annotated[str | None, _option(_ENDPOINT, "NAME", "The model to ask it for.")] = None,
    template: Annotated[
        str | None, _option(_ENDPOINT, "TEXT", "The prompt or its file, with {context}, {asked}.")
    ] = None,
    no_chat: Annotated[
        bool, _option(_ENDPOINT, "", "Use /completions, for a base model.", "--no-chat")
    ] = False,
    concurrency: Annotated[
        int | None, _option(_ENDPOINT, "N", "Requests at once. Default: 4.")
    ] = None,
    generator: options.Generator = None,
    scorer: options.Scorer = None,
    urls: options.Urls = None,
    repository: options.Repository = None,
    in_process: options.InProcess = False,
    metrics_port: options.MetricsPort = None,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Measure the relevancy and quality of generated claims, or of claims in a file."""
    arguments = locals()
    from claimctl_client.cli.measure import planning, tables
    from claimctl_client.connect import connect
    from claimctl_client.evaluation import pipeline
    from claimctl_client.evaluation.dispatch import Dispatcher
    from claimctl_client.evaluation.run import check_folder

    if fail_under is not None and not 0 <= fail_under <= 1:
        raise InputError(f"--fail-under is a ratio from 0 to 1, such as 0.85, not {fail_under:g}")
    if concurrency is not None and not 1 <= concurrency <= 256:
        raise InputError(f"--concurrency must be from 1 to 256, not {concurrency}")
    given = (each for each in context.command.params if arguments[each.name] != each.default)
    planning.check_combination({each.opts[0] for each in given})
    chosen = {field.name: arguments[field.name] for field in fields(planning.EvaluateOptions)}

    with planning.open_plan(planning.EvaluateOptions(**chosen)) as plan:
        if out:
            check_folder(out, plan.settings(), models=None)
        models = connect(
            urls, repository, in_process=in_process, generator=generator, scorer=scorer
        )
        with client_metrics("evaluate", metrics_port) as metrics, models as backend:
            found = pipeline.evaluate(Dispatcher(backend, metrics), plan, out, progress=progress)
    if as_json:
        sys.stdout.writelines(found.json_text(run=str(found.run.folder)))
    else:
        tables.print_evaluation(found)
    if fail_under is not None:
        tables.check_gate(found, fail_under)
