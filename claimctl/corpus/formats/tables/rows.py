"""Turns a table's cells into rows of patents, whether it was CSV, a worksheet or flat JSON."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from claimctl.claims.numbering import read_label
from claimctl.claims.recognition import reads_as_claim
from claimctl.claims.references import parents
from claimctl.corpus.formats.columns import Columns, find_columns, known_names, no_claim_column
from claimctl.corpus.formats.running_text import cleaned
from claimctl.corpus.records import Origin, TableRow
from claimctl.corpus.tally import Damaged, NotPatents

SAMPLE_ROWS = 60
_HEADER_WITHIN = 30
_NULLS = frozenset({"", "null", "\\n", "nan", "none", "n/a", "#n/a", "na", "nat", "-", "0"})
_UNSET = frozenset({"", "0", "0.0", "0,0", "false", "no", "n", "f", "-", "nan", "null"})
_INTEGER = re.compile(r"\s*(?:claim\s*|clm-|')?0*([0-9]{1,4})(?:[.,]0*)?\s*", re.I)
_DRESSED = re.compile(r"""="(.*)"|'(.*)|([0-9]+)[.,]0+""")
_RULE = re.compile(r"\s*:?-{3,}:?\s*")  # Under the header of a Markdown table.
_ROUNDED = re.compile(r"[0-9][.,][0-9]+E\+[0-9]+", re.I)


def find_header(rows: Sequence[Sequence[str]]) -> int | None:
    """Return the index of the header, which may stand under a title or notes."""
    best, most = None, (0, 0)
    for index, row in enumerate(rows[:_HEADER_WITHIN]):
        cells = [cell for cell in row if cell.strip()]
        if any(len(cell) > 100 or (len(cell) > 12 and reads_as_claim(cell)) for cell in cells):
            if len(cells) > 1 or (best is not None and most[0]):
                break
        elif (merit := (known_names(cells), len(cells))) > most:
            best, most = index, merit
    return best


@dataclass(frozen=True, slots=True)
class Table:
    name: str
    unit: str
    """This is the word for a position in the table: `line` or `row`."""
    header: list[str]
    sample: list[list[str]]
    """These are the first of `rows`."""
    rows: Iterable[tuple[int, list[str]]]

    def filled_rows(self) -> Iterator[tuple[str, list[str]]]:
        """Yield each row with its position. Under a single column, an empty cell is a row too."""
        for position, cells in self.rows:
            filled = any(cell.strip() and not _RULE.fullmatch(cell) for cell in cells)
            if cells != self.header and (filled or len(cells) == len(self.header) == 1):
                yield f"{self.name}, {self.unit} {position}", cells


def names_for(rows: Sequence[Sequence[str]]) -> list[str]:
    """Make up names for a table with no header. A first column of single words is the id."""
    filled = [row for row in rows if len(row) > 1 and row[0].strip()]
    has_id = bool(filled) and not any(" " in row[0].strip() for row in filled)
    counts = has_id and all(_INTEGER.fullmatch(row[0]) for row in filled)
    names = [f"column {n}" for n in range(1, max(map(len, rows), default=0) + 1)]
    names[:has_id] = ["number" if counts else "id"] * has_id
    return names


def read_tables(tables: Iterable[Table], origin: Origin) -> Iterator[TableRow]:
    """Read a file's tables. At least one must hold claims, or facts about their patents."""
    maker, refusal, understood = RowMaker(origin), "", False
    for table in tables:
        sample = [row for row in table.sample if row != table.header]
        if (columns := find_columns(table.header, sample, table.name, origin)) is None:
            refusal = refusal or no_claim_column(table.header, table.name, origin.column)
            continue
        understood = True
        for where, cells in table.filled_rows():
            try:
                yield from maker.rows(cells, columns, where)
            except Damaged as damage:
                origin.tally.skip(where, damage)
    if refusal and not understood:
        raise NotPatents(refusal)


class RowMaker:
    """This reads one file's rows in order, since a row with no id may go on from the one above."""

    def __init__(self, origin: Origin) -> None:
        self._origin = origin
        self._id, self._number, self._unnamed = "", 0, 0

    def rows(self, cells: Sequence[str], columns: Columns, where: str) -> Iterator[TableRow]:
        roles = columns.roles
        if any(map(str.strip, cells[columns.width :])):
            raise Damaged(f"the row has {len(cells)} fields, and the header {columns.width}")
        field = {role: cells[index] for role, index in roles.items()}.get
        text = cleaned([field("text") or ""], self._origin.tally)[0].strip()
        if "text" in roles and len(text) < 5 and text.lower() in _NULLS:
            self._origin.tally.omit("no_claims")
            return
        number = _integer(field("number"))
        patent_id = _undressed(field("id") or "")
        if not patent_id and not text:
            raise Damaged("the row has no patent id")
        if not patent_id:
            patent_id = self._id_for(text, number)
        elif patent_id != self._id:
            self._number = 1
        self._id = patent_id

        flagged = [
            code for i, code in columns.flags.items() if cells[i] != "0" and _is_set(cells[i])
        ]
        ipc = field("ipc") or ""
        if "subclass" in roles:
            ipc += f" {field('section', '')}{field('class', '').zfill(2)}{field('subclass')}"
        yield TableRow(
            patent_id,
            text,
            number,
            _integer(field("sequence")),
            field("depends_on") or "",
            checked_date(field("date") or "", self._origin, where),
            field("title") or "",
            field("kind") or "",
            "|".join([field("cpc") or "", *flagged]),
            ipc,
            "|".join(["output"] * columns.generated + [cells[i] for i in columns.samples]),
            field("abstract") or "",
            (field("description") or "") if self._origin.descriptions else "",
        )

    def _id_for(self, text: str, number: int | None) -> str:
        label = read_label(text)
        if label and label.numbers:
            number = label.numbers[-1]
        elif number is None:
            number = self._number + 1 if self._id and parents(text, self._number + 1) else 1
        goes_on, self._number = self._id and number > self._number, number
        if goes_on:
            return self._id
        self._unnamed += 1
        return f"{self._origin.stem}:{self._unnamed}"


def checked_date(text: str, origin: Origin, where: str) -> str:
    if not text or origin.dates.observe(text):
        return text
    if text.strip().lower() not in _NULLS:
        origin.tally.warn(where, f"{text[:40]!r} is not a date such as 2016-03-22", "left undated")
    return ""


@lru_cache(maxsize=1024)
def _integer(cell: str | None) -> int | None:
    match = _INTEGER.fullmatch(cell) if cell else None
    return int(match[1]) if match else None


def _is_set(cell: str) -> bool:
    return cell.strip().lower() not in _UNSET


def _undressed(cell: str) -> str:
    """Take off what a spreadsheet puts around an id: `="0700123"`, `'0700123`, `9289350.0`."""
    cell = cell.strip()
    if cell.isalnum():
        return cell
    if _ROUNDED.fullmatch(cell):
        raise Damaged(f"a spreadsheet rounded the id to {cell}; format that column as text")
    dressed = _DRESSED.fullmatch(cell)
    return (dressed[dressed.lastindex or 0] if dressed and cell[-4:] != ",000" else cell).strip()
