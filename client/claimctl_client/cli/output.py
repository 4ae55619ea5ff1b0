"""Results go to standard output; notices and progress go to standard error."""

import json
import logging
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from claimctl.storage.reports import without_controls


def _printable(text: str) -> str:
    """A file may hold a carriage return, but in a terminal it would overwrite the line."""
    return without_controls(text).replace("\r\n", "\n").replace("\r", "\ufffd")


def print_text(text: str = "", end: str = "\n") -> None:
    print(_printable(text), end=end, flush=True)


def print_json(result: Any) -> None:
    print(json.dumps(result, indent=2, allow_nan=False))


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """The first column is aligned left and the rest right; no cell is ever wrapped or cut."""
    from tabulate import tabulate

    sides = ["left", *["right"] * len(header[1:])]
    print_text(tabulate([header, *rows], tablefmt="plain", colalign=sides, disable_numparse=True))


def notice(message: str) -> None:
    print(_printable(message), file=sys.stderr, flush=True)


class NoticeHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        notice(record.getMessage())


@contextmanager
def progress(description: str, total: float | None) -> Iterator[Callable[[float], None]]:
    """Show a bar, and yield the function that advances it by an amount."""
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as bar:
        task = bar.add_task(escape(description), total=total)
        yield lambda amount: bar.advance(task, amount)
