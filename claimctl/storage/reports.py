"""Writing the files that people open, in which users' text must stay text."""

import csv
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from claimctl.storage.files import atomic_file, write_atomically

_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff]")
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")


def without_controls(text: str) -> str:
    """Replace what a terminal would obey, or LaTeX and XML refuse, such as NUL and ESC."""
    return _CONTROL.sub("\ufffd", text)


def write_report(path: Path, text: str) -> None:
    """Write a file of HTML, Markdown or LaTeX."""
    write_atomically(path, without_controls(text))


def write_csv(path: Path, rows: Iterable[Mapping[str, object]], header: Sequence[str] = ()) -> None:
    """Write a table for spreadsheets. Without a `header`, the first row's keys are the header."""
    # Without the byte-order mark, Excel misreads all but ASCII.
    with atomic_file(path) as staged, staged.open("w", encoding="utf-8-sig", newline="") as file:
        # Where lists are separated by semicolons, an unquoted one would start a cell of its own.
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerows([header] if header else [])
        for row in rows:
            if not header:
                writer.writerow(header := list(row))
            writer.writerow(_cell(row[name]) for name in header)


def _cell(value: object) -> object:
    """A leading apostrophe keeps a spreadsheet from running a cell as a formula."""
    value = "\n".join(value) if isinstance(value, list | tuple) else value
    if not isinstance(value, str):
        return value
    return without_controls(f"'{value}" if _FORMULA.match(value) else value)
