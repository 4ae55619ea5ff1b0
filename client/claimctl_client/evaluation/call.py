"""`claimctl_client.evaluate`: one system's outputs in memory, and their figures."""

from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field

from more_itertools import chunked

from claimctl.engine.values import THRESHOLD
from claimctl.errors import InputError
from claimctl.measure.systems import JudgedOutput, SystemFigures, measure_system
from claimctl_client.backends.interface import Backend
from claimctl_client.connect import connect
from claimctl_client.evaluation.dispatch import Dispatcher
from claimctl_client.evaluation.judge import Judge, judging_models
from claimctl_client.evaluation.manifest import Manifest
from claimctl_client.evaluation.outputs import Output
from claimctl_client.evaluation.sources import BATCH
from claimctl_client.evaluation.sources.claims import GIVEN
from claimctl_client.evaluation.sources.tables import generation_of

Texts = str | Iterable[str | None]


@dataclass(frozen=True, kw_only=True)
class Result(SystemFigures):
    """The keys of a result of `claimctl evaluate`, and each output's own verdict."""

    row: str = GIVEN
    top_k: None = None
    top_p: None = None
    temperature: None = None
    signature: str
    outputs: tuple[JudgedOutput, ...] = field(repr=False)


def evaluate(
    outputs: Texts,
    contexts: Texts | None = None,
    golds: Texts | None = None,
    *,
    asked: Texts | None = None,
    ids: Iterable[str | int] | None = None,
    models: Backend | None = None,
) -> Result:
    """Judge each output in its context. One string in place of a list serves every output.

    `models` from `connect()` stay warm between calls; without them the starters are loaded anew.
    """
    if isinstance(outputs, Mapping):
        raise InputError("outputs are one system's texts in a list, not a mapping")
    written = [outputs] if isinstance(outputs, str) else list(outputs)
    if not written:
        raise InputError("there are no outputs to evaluate")
    given = {"output": written, "context": contexts, "gold": golds, "asked": asked, "id": ids}
    columns = {name: _for_each(name, values, len(written)) for name, values in given.items()}
    placed = []
    for at in range(len(written)):
        fields = {name: values[at] for name, values in columns.items()}
        generation = generation_of(fields, at + 1, f"output {at}")
        placed.append(Output(**vars(generation), row=GIVEN, index=at, position=at))
    with nullcontext(models) if models else connect(in_process=True) as backend:
        judge = Judge(Dispatcher(backend))
        judged = tuple(record for batch in chunked(placed, BATCH) for record in judge(batch))
    settings = {"breaks": judge.breaks.value, "threshold": THRESHOLD}
    manifest = Manifest(settings=settings, models=judging_models(judge.dispatcher.served), rows=())
    figures = measure_system(lambda: judged)
    return Result(**vars(figures), signature=manifest.signature, outputs=judged)


def _for_each(name: str, values: Iterable[object] | None, count: int) -> list[object]:
    if isinstance(values, Mapping):
        raise InputError(
            f"give the values of {name} as a list in the outputs' order, not a mapping"
        )
    listed = [values] * count if values is None or isinstance(values, str) else list(values)
    if len(listed) != count:
        raise InputError(f"there are {count:,} outputs but {len(listed):,} values of {name}")
    return list(listed)
