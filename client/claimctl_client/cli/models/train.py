"""`claimctl train`: fine-tune a generator or a scorer."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from claimctl.errors import InputError
from claimctl_client.cli.options import Encoding, Json
from claimctl_client.cli.output import notice, print_json, print_text, progress
from claimctl_training.core.ranks import is_first_rank

if TYPE_CHECKING:
    from claimctl_training.core.folder import Progress
    from claimctl_training.core.loop import Watcher

app = typer.Typer(no_args_is_help=True, help="Fine-tune a generator or a scorer.")

Data = Annotated[
    list[Path], typer.Argument(metavar="FILE...", help="Patent files, or a corpus folder.")
]
Out = Annotated[
    Path, typer.Option(metavar="DIR", help="The checkpoint; an unfinished run there is resumed.")
]
RecipeName = Annotated[str, typer.Option("--recipe", help="starter, paper or a TOML file.")]
Base = Annotated[
    str | None, typer.Option(help="A hub name, a transformers folder, a checkpoint, or `starter`.")
]
Method = Annotated[str | None, typer.Option(metavar="full|lora", help="Which weights to train.")]
Minutes = Annotated[float | None, typer.Option(help="Train for this long.")]
Steps = Annotated[int | None, typer.Option(help="Train for this many steps.")]
Epochs = Annotated[int | None, typer.Option(help="Train for this many passes over the data.")]
RecipeSeed = Annotated[int | None, typer.Option("--seed", help="In place of the recipe's seed.")]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change any setting of the recipe."),
]
SaveEvery = Annotated[float, typer.Option(min=0, metavar="SECONDS", help="Time between saves.")]
Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Start afresh, replacing the checkpoint in --out.")
]
Weights = Annotated[Path, typer.Option(metavar="FILE", help="Where to write the weights (.npz).")]
Replace = Annotated[bool, typer.Option("--overwrite", help="Replace --out.")]


@app.command()
def generator(
    data: Data,
    out: Out,
    dev: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="Patents to measure perplexity on.")
    ] = None,
    recipe: RecipeName = "starter",
    base: Base = None,
    method: Method = None,
    minutes: Minutes = None,
    steps: Steps = None,
    epochs: Epochs = None,
    seed: RecipeSeed = None,
    settings: Settings = None,
    save_every: SaveEvery = 300,
    overwrite: Overwrite = False,
    encoding: Encoding = None,
    as_json: Json = False,
) -> None:
    """Fine-tune a GPT-2 to write claims, one span a line."""
    from claimctl_training.core.recipe import GeneratorRecipe, read_recipe

    overrides = _overrides(
        settings, base=base, method=method, minutes=minutes, steps=steps, epochs=epochs, seed=seed
    )
    chosen = read_recipe(GeneratorRecipe, recipe, overrides)

    from claimctl_training.generator.training import train_generator

    with _watching("tokens") as watch:
        done = train_generator(
            data, out, chosen, dev=dev, overwrite=overwrite, save_every=save_every, watch=watch
        )
    _report(out, done, "tokens", as_json)


@app.command()
def scorer(
    data: Data,
    out: Out,
    dev: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Patents to calibrate on; else a tenth is held out."),
    ] = None,
    recipe: RecipeName = "starter",
    base: Base = None,
    method: Method = None,
    minutes: Minutes = None,
    steps: Steps = None,
    epochs: Epochs = None,
    seed: RecipeSeed = None,
    settings: Settings = None,
    save_every: SaveEvery = 300,
    overwrite: Overwrite = False,
    encoding: Encoding = None,
    as_json: Json = False,
) -> None:
    """Fine-tune a BERT or RoBERTa to tell whether two spans belong together."""
    from claimctl_training.core.recipe import ScorerRecipe, read_recipe

    overrides = _overrides(
        settings, base=base, method=method, minutes=minutes, steps=steps, epochs=epochs, seed=seed
    )
    chosen = read_recipe(ScorerRecipe, recipe, overrides)

    from claimctl_training.scorer.training import train_scorer

    with _watching("pairs") as watch:
        done = train_scorer(
            data, out, chosen, dev=dev, overwrite=overwrite, save_every=save_every, watch=watch
        )
    _report(out, done, "pairs", as_json)


@app.command()
def splitter(
    data: Data,
    out: Weights,
    dev: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Patents on which to compare them with the shipped."),
    ] = None,
    epochs: Annotated[int, typer.Option(min=1, help="Passes over the data.")] = 12,
    seed: Annotated[int, typer.Option(min=0, max=2**32, help="Of the weights and the order.")] = 0,
    overwrite: Replace = False,
    as_json: Json = False,
) -> None:
    """Fit the splitter to patents that keep their drafters' line breaks."""
    from claimctl_training.splitter.training import train_splitter

    def watch(epoch: int, loss: float) -> None:
        notice(f"epoch {epoch} of {epochs}: loss {loss:.4f}")

    done = train_splitter(
        data, out, dev=dev or (), epochs=epochs, seed=seed, overwrite=overwrite, watch=watch
    )
    if as_json:
        print_json({"weights": str(out), **asdict(done)})
        return
    print_text(f"{out}: fitted to {done.breaks:,} breaks in {done.patents:,} patents")
    if dev:
        print_text(f"F1 on --dev: {done.f1:.3f}; the shipped weights have {done.shipped_f1:.3f}")


@app.command()
def fluency(data: Data, out: Weights, overwrite: Replace = False, as_json: Json = False) -> None:
    """Fit the model that tells claims from garbled text."""
    from claimctl_training.fluency.training import train_fluency

    claims = train_fluency(data, out, overwrite=overwrite)
    if as_json:
        print_json({"weights": str(out), "claims": claims})
    else:
        print_text(f"{out}: fitted to {claims:,} claims")


@app.command()
def fit(
    data: Data,
    dev: Annotated[list[Path], typer.Option(metavar="FILE", help="Patents to calibrate on.")],
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="Gets `checkpoint` and, when it is done, `bundle`.")
    ],
    base: Base = None,
    steps: Annotated[
        int | None, typer.Option(min=1, help="Train for this many steps, not the usual time.")
    ] = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Train the model that tells `quality` whether a limitation belongs to its invention."""
    from claimctl_export.fit import export_fit
    from claimctl_training.fit.training import RECIPE, dev_examples, train_fit

    budget = {"steps": steps, "minutes": None} if steps else {}
    recipe = RECIPE.model_copy(update={"base": base or RECIPE.base, **budget})
    with _watching("pairs") as watch:
        done = train_fit(data, dev, out / "checkpoint", recipe, overwrite=overwrite, watch=watch)
    export_fit(out / "checkpoint", out / "bundle", [pair[:2] for pair in dev_examples(dev)])
    _report(out / "checkpoint", done, "pairs", as_json)


def read_assignments(settings: list[str] | None) -> Iterator[tuple[str, str]]:
    """Yield the key and the value of each `--set`."""
    for setting in settings or ():
        key, equals, value = (part.strip() for part in setting.partition("="))
        if not equals:
            raise InputError(f"--set takes KEY=VALUE, not {setting!r}")
        yield key, value


def _overrides(settings: list[str] | None, **options: Any) -> dict[str, Any]:
    import tomllib

    overrides = {}
    for key, value in read_assignments(settings):
        try:
            overrides[key] = tomllib.loads(f"value = {value}")["value"]
        except tomllib.TOMLDecodeError:
            overrides[key] = value
    return overrides | {key: value for key, value in options.items() if value is not None}


@contextmanager
def training_progress(lines: int) -> Iterator[Callable[[str, float, str], None]]:
    """Yield a function that takes a stage's name, the share of it that is done, and a line.

    A terminal gets a bar for each stage, and a log gets `lines` of the lines, evenly spaced.
    """
    with ExitStack() as bars:
        advance, shown = None, 0.0

        def show(stage: str, spent: float, line: str) -> None:
            nonlocal advance, shown
            if sys.stderr.isatty():
                advance = advance or bars.enter_context(progress(stage.capitalize(), 100))
                advance(100 * (spent - shown))
            if int(lines * spent) > int(lines * shown):
                notice(line)
            shown = spent
            if spent >= 1:
                bars.close()
                advance, shown = None, 0.0

        yield show


@contextmanager
def _watching(unit: str) -> Iterator["Watcher"]:
    with training_progress(lines=20) as show:

        def watch(spent: float, now: "Progress") -> None:
            if is_first_rank():
                show("training", spent, f"{spent:4.0%}  {_summary(now, unit)}")

        yield watch


def _summary(now: "Progress", unit: str) -> str:
    rate = now.examples / now.seconds
    return (
        f"step {now.steps:,}, loss {now.loss:.3f}, {now.examples:,} {unit} at {rate:,.0f} a second"
    )


def _report(out: Path, done: "Progress", unit: str, as_json: bool) -> None:
    from claimctl_training.core.fingerprint import CHECKPOINT, HISTORY_PLOT, fingerprint_of

    if not is_first_rank():
        return
    run = CHECKPOINT.read(out)["runs"][-1]
    history = run.get("history", [])
    if as_json:
        identity = {"checkpoint": str(out), "fingerprint": fingerprint_of(out)}
        print_json({**identity, **asdict(done), "census": run.get("census"), "history": history})
        return
    print_text(f"{out}: {_summary(done, unit)}")
    if history:
        dev = "".join(f"Dev {name} {value:.3f}. " for name, value in history[-1]["dev"].items())
        print_text(f"{dev}The history is plotted in {out / HISTORY_PLOT}")
