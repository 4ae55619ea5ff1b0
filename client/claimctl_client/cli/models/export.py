"""`claimctl export`."""

from pathlib import Path
from typing import Annotated

import typer

from claimctl.errors import InputError
from claimctl_client.cli.options import Json
from claimctl_client.cli.output import notice, print_json, print_table, print_text
from claimctl_export.settings import Layout, Precision, Target

_SOURCE = "A checkpoint, a transformers folder, a hub name or `starter`."


def export(
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write or replace.")],
    generator: Annotated[str | None, typer.Option(help=_SOURCE, show_default="starter")] = None,
    scorer: Annotated[str | None, typer.Option(help=_SOURCE, show_default="starter")] = None,
    translator: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A model from `mt train`; always fp32.")
    ] = None,
    with_claims: Annotated[
        bool, typer.Option("--with-claims", help="Put the claim models beside the translator.")
    ] = False,
    target: Annotated[Target, typer.Option(help="Where it will run.")] = Target.CPU,
    precision: Annotated[
        Precision | None, typer.Option(show_default="int8 on cpu, fp16 on cuda")
    ] = None,
    layout: Annotated[
        Layout, typer.Option("--format", help="A Triton repository, or folders for transformers.")
    ] = Layout.TRITON,
    as_json: Json = False,
) -> None:
    """Write a Triton repository of fused ONNX graphs, checked against PyTorch."""
    from claimctl_training.core.fingerprint import STARTER_GENERATOR, STARTER_SCORER

    sources = generator or STARTER_GENERATOR, scorer or STARTER_SCORER
    if layout is Layout.TRANSFORMERS:
        if translator or target is not Target.CPU or precision not in (None, Precision.FP32):
            raise InputError(
                "--format transformers writes the generator and the scorer in fp32, and takes no "
                "--translator, --target or other --precision"
            )
        from claimctl_export.transformers_folders import export_transformers

        manifest = export_transformers(*sources, out)
        if as_json:
            print_json(manifest)
        else:
            print_text(f"Wrote {out / 'generator'} and {out / 'scorer'}")
        return

    from claimctl_export.repository import export_repository, export_translator

    if translator and not (with_claims or generator or scorer):
        if precision not in (None, Precision.FP32):
            raise InputError(f"a translator is exported in fp32, not {precision}")
        manifest = export_translator(translator, out, target=target, tell=notice)
    else:
        manifest = export_repository(
            *sources, out, translator=translator, target=target, precision=precision, tell=notice
        )
    if as_json:
        print_json(manifest)
        return
    rows = []
    for model in filter(manifest.get, ("generator", "scorer", "translator")):
        record = manifest[model]
        parity = ", ".join(f"{k.replace('_', ' ')} {v:.4g}" for k, v in record["parity"].items())
        rows.append([model, record["precision"], record["fingerprint"], parity])
    print_table(["model", "precision", "fingerprint", "against PyTorch"], rows)
    print_text(f"Wrote {out}")
