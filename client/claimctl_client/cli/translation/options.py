"""Options that the `mt` commands share, and the settings and the job that they describe."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from claimctl.translation.choices import Granularity, Objective, RecipeName
from claimctl_client.cli.models.train import read_assignments, training_progress
from claimctl_client.cli.output import notice

if TYPE_CHECKING:
    from claimctl_training.core.folder import Progress
    from claimctl_training.translation.settings import Settings
    from claimctl_training.translation.work_folder import TrainingJob


def _source(metavar: str, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, rich_help_panel="Source language")


Out = Annotated[
    Path, typer.Option(metavar="DIR", help="The model; an unfinished run there is resumed.")
]
Trees = Annotated[Path | None, _source("CONLLU", "A tree for each training sentence.")]
Parser = Annotated[Path | None, _source("DIR", "Make the trees with a parser from `mt parse`.")]
Documents = Annotated[
    Path | None, _source("FILE", "A document name for each training sentence.", "--docs")
]
Gold = Annotated[Path | None, _source("TSV", "`word TAB stem @@affix` lines to learn from.")]
Segmenter = Annotated[Path | None, _source("DIR", "A segmenter from `mt segment`.")]
Monolingual = Annotated[
    Path | None, _source("FILE", "More sentences to pre-train on; blank lines part documents.")
]
Exclude = Annotated[
    Path | None, _source("FILE", "Keep these, like the dev sentences, out of --monolingual.")
]
GranularityOption = Annotated[
    Granularity | None, typer.Option("--granularity", show_default="stem-affix")
]
ObjectiveOption = Annotated[
    Objective | None,
    typer.Option(
        "--objective",
        help="Of pre-training.",
        show_default="srxlnet; in `train`, xlnet for text with no trees, and none for pairs alone",
    ),
]
Recurrence = Annotated[
    bool | None,
    typer.Option(
        "--recurrence/--no-recurrence", help="Memory across fragments.", show_default="recurrence"
    ),
]
Minutes = Annotated[
    float | None, typer.Option(help="For the whole command.", show_default="the recipe's epochs")
]
Recipe = Annotated[RecipeName, typer.Option("--recipe", help="The sizes of the models.")]
Seed = Annotated[int | None, typer.Option("--seed", min=0, show_default="0")]


def choose(
    recipe: RecipeName, assignments: list[str] | None, segmenter: Path | None = None, **options: Any
) -> "Settings":
    from claimctl.translation.segmenter import Segmenter as Stored
    from claimctl_training.translation.settings import read_settings

    if segmenter and not options.get("granularity"):
        options["granularity"] = Stored.load(segmenter).granularity
    overrides: dict[str, Any] = dict(read_assignments(assignments))
    return read_settings(recipe, overrides | {k: v for k, v in options.items() if v is not None})


@contextmanager
def watched_job(
    minutes: float | None, started: float, overwrite: bool = False, save_every: float = 60
) -> Iterator["TrainingJob"]:
    """Shows a bar for each stage on a terminal, and a line for each tenth of it for logs."""
    from claimctl_training.translation.work_folder import TrainingJob

    with training_progress(lines=10) as show:

        def watch(stage: str, spent: float, now: "Progress") -> None:
            show(stage, spent, f"{stage} {spent:4.0%}  step {now.steps:,}, loss {now.loss:.3f}")

        yield TrainingJob(
            minutes=minutes,
            started=started,
            overwrite=overwrite,
            save_every=save_every,
            watch=watch,
            tell=notice,
        )
