"""Writing a whole Triton repository, which replaces the old one only if every check passes."""

import shutil
import tempfile
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import onnx
from google.protobuf import text_format
from tritonclient.grpc import model_config_pb2

from claimctl.engine.bundle import Bundle, GeneratorBundle
from claimctl.errors import InputError
from claimctl.storage.locations import shipped
from claimctl.storage.locks import locks_out
from claimctl.triton.configs import CONFIG, read_config
from claimctl.triton.protocol import names
from claimctl.triton.repository import REPOSITORY, bundle_folder, write_manifest
from claimctl_export import parity
from claimctl_export.bert import graph as bert_graph
from claimctl_export.bundles import write_generator, write_scorer
from claimctl_export.gpt2.draft_table import learn_draft_table
from claimctl_export.samples import generator_samples, scorer_samples
from claimctl_export.settings import PRECISIONS, Precision, Target
from claimctl_training.core.checkpoint import LoadedScorer, load_generator, load_scorer

_Attempt = Callable[[Path, Precision], tuple[Bundle, parity.Figures]]


@locks_out
def export_repository(
    generator_source: str | Path,
    scorer_source: str | Path,
    out: Path,
    *,
    translator: Path | None = None,
    target: Target = Target.CPU,
    precision: Precision | None = None,
    fall_back: bool = False,
    tell: Callable[[str], None] = lambda _: None,
) -> dict[str, Any]:
    """Return the manifest. With `fall_back`, a model that misses its int8 bound stays fp32."""
    precision = precision or PRECISIONS[target][0]
    if precision not in PRECISIONS[target]:
        offered = " or ".join(PRECISIONS[target])
        raise InputError(f"--target {target} takes --precision {offered}, not {precision}")
    REPOSITORY.check_replaceable(out, filter(None, [generator_source, scorer_source, translator]))
    generator, scorer = load_generator(generator_source), load_scorer(scorer_source)
    tell("Fusing the scorer")
    fused_scorer = bert_graph.fused_model(scorer.model)

    with REPOSITORY.replacing(out) as staged:
        fields: dict[str, Any] = {"target": str(target)}
        if translator:
            fields["translator"] = _add_translator(translator, staged, target, tell)
        _write_configs(staged, target, names.CLAIM_MODELS)
        tell("Sampling text to calibrate and check with")
        with tempfile.TemporaryDirectory(dir=staged) as scratch:
            exact = write_generator(generator, Path(scratch) / "exact", Precision.FP32)
            sequences = generator_samples(exact)

        def try_generator(folder: Path, at: Precision) -> tuple[Bundle, parity.Figures]:
            bundle = write_generator(generator, folder, at, sequences.calibration)
            return bundle, parity.generator_parity(bundle, generator.model, sequences.check)

        for whose, model, attempt, origin in (
            ("generator", names.SAMPLER, try_generator, generator.origin),
            ("scorer", names.SCORER, partial(try_scorer, scorer, fused_scorer), scorer.origin),
        ):
            folder = bundle_folder(staged, model)
            record = _checked(whose, attempt, folder, precision, fall_back, tell)
            fields[whose] = {**record, "origin": origin}
        tell("Learning a table of the generator's phrases, for speculative decoding")
        written = GeneratorBundle.read(bundle_folder(staged, names.SAMPLER))
        learn_draft_table(written).write(written)
        return write_manifest(staged, fields)


@locks_out
def export_translator(
    translator: Path,
    out: Path,
    *,
    target: Target = Target.CPU,
    tell: Callable[[str], None] = lambda _: None,
) -> dict[str, Any]:
    """Export a repository that has only a translator, and return its manifest."""
    REPOSITORY.check_replaceable(out, [translator])
    with REPOSITORY.replacing(out) as staged:
        record = _add_translator(translator, staged, target, tell)
        return write_manifest(staged, {"target": str(target), "translator": record})


def try_scorer(
    scorer: LoadedScorer,
    fused: onnx.ModelProto,
    folder: Path,
    at: Precision,
    *,
    by_token: bool = False,
) -> tuple[Bundle, parity.Figures]:
    """In int8, each pair has one scale if that is close enough, and otherwise each token."""
    pairs = scorer_samples()
    bundle = write_scorer(scorer, fused, folder, at, pairs.calibration, by_token=by_token)
    figures = parity.scorer_parity(bundle, scorer.model, pairs.check)
    if by_token or at is not Precision.INT8 or not parity.missed_bound(figures):
        return bundle, figures
    shutil.rmtree(folder)
    return try_scorer(scorer, fused, folder, at, by_token=True)


def _add_translator(
    source: Path, repository: Path, target: Target, tell: Callable[[str], None]
) -> dict[str, Any]:
    from claimctl_export.translator.bundle import write_translator

    tell("Writing the translator and checking it against PyTorch")
    _write_configs(repository, target, [names.TRANSLATOR])
    return write_translator(source, bundle_folder(repository, names.TRANSLATOR), target)


def _checked(
    whose: str,
    attempt: _Attempt,
    folder: Path,
    precision: Precision,
    fall_back: bool,
    tell: Callable[[str], None],
) -> dict[str, Any]:
    tell(f"Writing the {precision} {whose} and checking it against PyTorch")
    bundle, figures = attempt(folder, precision)
    try:
        parity.require_within_bounds(figures, whose, precision)
    except parity.ParityError as error:
        if not fall_back or precision is not Precision.INT8:
            raise
        tell(f"Using fp32, since {str(error).partition(';')[0]}")
        shutil.rmtree(folder)
        return _checked(whose, attempt, folder, Precision.FP32, False, tell)
    return {**bundle.identity(), "parity": figures}


def _write_configs(repository: Path, target: Target, models: Iterable[str]) -> None:
    for model in models:
        folder = repository / model
        ignored = shutil.ignore_patterns("__pycache__")
        shutil.copytree(shipped("model_repository") / model, folder, ignore=ignored)
        if target is Target.CUDA and model in (names.SAMPLER, names.SCORER, names.TRANSLATOR):
            config = read_config(folder)
            config.instance_group[0].kind = model_config_pb2.ModelInstanceGroup.KIND_GPU
            (folder / CONFIG).write_text(text_format.MessageToString(config), "utf-8")
