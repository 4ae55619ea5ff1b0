"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from claimctl.claims.spans import Breaks
from claimctl.decoding import use_encoding

_MODELS = "Models"


def _read_files_in(context: typer.Context, encoding: str | None) -> None:
    context.with_resource(use_encoding(encoding))


Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same result.")]
BreaksOption = Annotated[
    Breaks,
    typer.Option(
        "--breaks", help="Keep newlines as span ends, infer the ends, or decide by claim."
    ),
]
Files = Annotated[
    list[Path],
    typer.Argument(
        metavar="FILE...", help="Patent files in any format, archives, folders, or - for stdin."
    ),
]
Strict = Annotated[
    bool, typer.Option("--strict", help="Stop at a damaged record instead of skipping it.")
]
Column = Annotated[
    str | None, typer.Option(help="The claim-text column of a table, where it is ambiguous.")
]
Encoding = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        callback=_read_files_in,
        help="The text files' encoding, such as cp1250, in place of detecting it.",
    ),
]
"""Takes effect by itself: a command declares it, and passes it to nothing."""
Title = Annotated[str, typer.Option(metavar="TEXT", help="The invention's title.")]
Abstract = Annotated[str, typer.Option(metavar="TEXT", help="What the invention is.")]
Description = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="A whole description of the invention, in any format."),
]
Endpoint = Annotated[
    str | None,
    typer.Option(
        metavar="URL",
        help="Send the invention to this OpenAI-compatible server, and have its model draft.",
        rich_help_panel=_MODELS,
    ),
]
EndpointModel = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The model to ask at --endpoint.", rich_help_panel=_MODELS),
]
Urls = Annotated[
    list[str] | None,
    typer.Option(
        "--url",
        metavar="HOST:PORT",
        help="A running server's gRPC address; repeat it for replicas.",
        rich_help_panel=_MODELS,
    ),
]
Repository = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR",
        help="An exported repository to serve privately, in place of the starter models.",
        rich_help_panel=_MODELS,
    ),
]
Generator = Annotated[
    str | None,
    typer.Option(
        metavar="CHECKPOINT", help="Export and use this generator.", rich_help_panel=_MODELS
    ),
]
Scorer = Annotated[
    str | None,
    typer.Option(metavar="CHECKPOINT", help="Export and use this scorer.", rich_help_panel=_MODELS),
]
InProcess = Annotated[
    bool,
    typer.Option("--in-process", help="Run the engine with no server.", rich_help_panel=_MODELS),
]
MetricsPort = Annotated[
    int | None,
    typer.Option(
        "--metrics-port",
        min=1,
        max=65535,
        help="While running, serve client-side Prometheus metrics on this loopback port.",
    ),
]
