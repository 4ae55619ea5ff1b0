"""One evaluation from start to finish: check, generate, score, measure, publish."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path

from claimctl.errors import InputError, check_limit
from claimctl.measure.figures import measure
from claimctl_client.evaluation.claims import ClaimRecord, GivenClaims
from claimctl_client.evaluation.dispatch import Dispatcher, Request
from claimctl_client.evaluation.plan import Manifest, Plan, Sweep
from claimctl_client.evaluation.publish import publish
from claimctl_client.evaluation.reference import (
    REFERENCE,
    Reference,
    measured_reference,
    starter_reference,
)
from claimctl_client.evaluation.results import Evaluation
from claimctl_client.evaluation.run import Run, open_run

Progress = Callable[[str, float], AbstractContextManager[Callable[[float], None]]]
"""Given a description and a total, yields the function that advances a bar."""


def evaluate(
    dispatcher: Dispatcher,
    plan: Plan,
    out: Path | None = None,
    *,
    progress: Progress = lambda description, total: nullcontext(lambda amount: None),
    notice: Callable[[str], None] = lambda message: None,
) -> Evaluation:
    manifest = plan.manifest(dispatcher.served)
    _check_limits(dispatcher, plan)
    reference = _known_reference(plan, manifest)
    with open_run(manifest, out) as run:
        resumed = f" (resuming: {run.saved:,} of {run.planned:,} claims are saved)"
        notice(f"Run folder: {run.folder}{resumed if run.saved else ''}")
        for task, count, work in _remaining_work(dispatcher, plan, run):
            with progress(task, count) as advance, work as records:
                for record in records:
                    run.save(record)
                    advance(1)
        run.tidy_journal()

        claims = run.claims()
        if isinstance(plan.reference, GivenClaims):
            reference = measured_reference(plan.reference.source, claims, dispatcher.served)
        figures = {row: measure(claims[row.name]) for row in manifest.rows}
        evaluation = Evaluation(run.folder, manifest, figures, reference)
        with run.writing():
            publish(evaluation, claims)
    return evaluation


def _check_limits(dispatcher: Dispatcher, plan: Plan) -> None:
    """Before the folder is made, so that the mended command can still use it."""
    if isinstance(plan.subject, Sweep):
        limits = dispatcher.served.limits
        check_limit("max_tokens", plan.subject.max_tokens, limits.max_tokens)
        for number, prompt in enumerate(plan.subject.prompts, start=1):
            what = f"prompt {number}'s length in bytes"
            check_limit(what, len(prompt.encode()), limits.prompt_bytes)
    for given in (plan.subject, plan.reference):
        if isinstance(given, GivenClaims):
            dispatcher.check_claims(given)


def _known_reference(plan: Plan, manifest: Manifest) -> Reference | None:
    measure_by = manifest.models["scorer_checkpoint"], manifest.models["splitter"]
    if isinstance(plan.reference, Reference):
        if not plan.reference.fits(*measure_by):
            raise InputError(
                f"this {REFERENCE.filename} was measured with another scorer or splitter; "
                "give --reference the claims themselves to measure them again"
            )
        return plan.reference
    starter = starter_reference() if plan.reference is None else None
    return starter if starter and starter.fits(*measure_by) else None


def _remaining_work(
    dispatcher: Dispatcher, plan: Plan, run: Run
) -> Iterator[tuple[str, int, AbstractContextManager[Iterator[ClaimRecord]]]]:
    if isinstance(plan.subject, Sweep):
        prompts = plan.subject.prompts or ("",)
        requests = [
            Request(row, replace(sampling, prompt=prompts[index % len(prompts)]), index)
            for row, sampling in plan.subject.samplings().items()
            for index in run.missing(row)
        ]
        if requests:
            yield "Writing and scoring claims", len(requests), dispatcher.generate(requests)
    for row, claims in plan.given_rows().items():
        if missing := [(index, claims[index]) for index in run.missing(row)]:
            yield f"Scoring {row} claims", len(missing), dispatcher.score_claims(row, missing)
