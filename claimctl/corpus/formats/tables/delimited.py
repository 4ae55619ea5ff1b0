"""Reads CSV and its kin. It finds the delimiter and the header, and reads on past a damaged row.

`csv.Sniffer` is not used: it finds no delimiter under a title row, and cannot tell prose.
"""

import csv
import re
from collections import deque
from collections.abc import Iterator
from itertools import islice

from more_itertools import flatten

from claimctl.claims.headings import heading_of
from claimctl.claims.model_output import is_talk
from claimctl.claims.recognition import reads_as_claim
from claimctl.corpus.chunks import lines
from claimctl.corpus.formats.columns import OUTPUT_NAMES, known_names, plain_name
from claimctl.corpus.formats.tables.rows import SAMPLE_ROWS, Table, find_header, names_for
from claimctl.corpus.records import Origin
from claimctl.corpus.tally import MAX_RECORD, Damaged, too_large

# One column, whose commas belong to its text.
_NO_DELIMITER = "\x1f"
_PREAMBLE = re.compile(r"(?:.*\n){0,3}? *(?:\d+ ?[.)] *)?(?:An?|The) .*: *$", re.M)
_WRAPPED_CLAIM = re.compile(r"[:;]\n\s*[-*(a-z]")
_Parsed = tuple[int, list[str] | Damaged]

csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD))


def find_table(head: str, text: Iterator[str], origin: Origin) -> Table | None:
    """Return the table in a text that starts with `head`, or None if the text is not a table."""
    best, most = None, (0, 0, 0)
    for delimiter in ("\t", ",", ";", "|", _NO_DELIMITER):
        parsed = islice(parsed_rows(lines([head]), delimiter), SAMPLE_ROWS)
        sample = [(line, row) for line, row in parsed if isinstance(row, list) and any(row)]
        rows = [row for _, row in sample]
        header = find_header(rows)
        known, width = _merit(rows, header, delimiter, origin.column, head)
        # A cell may hold a Markdown table, whose header is not the file's.
        heads_file = known > 0 and width > 1 and header == 0 and f'{delimiter}"' in head
        if (merit := (heads_file, known, width)) > most:
            best, most = (delimiter, sample, rows, header), merit
    if best is None:
        return None
    delimiter, sample, rows, header = best
    header_line, names = (0, names_for(rows)) if header is None else sample[header]

    def sound_rows() -> Iterator[tuple[int, list[str]]]:
        for line, row in parsed_rows(lines(text), delimiter, len(names)):
            if line <= header_line:
                continue
            if isinstance(row, Damaged):
                origin.tally.skip(f"{origin.name}, line {line}", row)
            elif len(row) >= len(names):
                yield line, row
            elif any(map(str.strip, row)) and not (len(row) == 1 and row[0].startswith("#")):
                fault = (
                    f"the row has {len(row)} fields, and the header {len(names)}; "
                    "a field with a line break in it needs quotes"
                )
                origin.tally.skip(f"{origin.name}, line {line}", Damaged(fault))

    return Table(origin.name, "line", names, rows[header or 0 :], sound_rows())


def _merit(
    rows: list[list[str]], header: int | None, delimiter: str, chosen: str | None, head: str
) -> tuple[int, int]:
    """Score how surely these rows are a table's. Prose that is cut at its commas scores (0, 0)."""
    names = [] if header is None else rows[header]
    body = rows if header is None else rows[header + 1 :]
    known = known_names(names) + (
        plain_name(chosen or "\0") in filter(None, map(plain_name, names))
    )
    if delimiter == _NO_DELIMITER:
        # "Claims" over plain lines is a heading, and the lines may be parts of one claim.
        is_heading = (
            bool(names and heading_of(names[0]))
            and not chosen
            and plain_name(names[0]) not in OUTPUT_NAMES
        )
        is_heading |= bool((names and re.search("[`*#:]", names[0])) or _WRAPPED_CLAIM.search(head))
        quoted = re.search(r'^".*"$|^"[^"]*\n[^"]*"$', head, re.M) is not None
        if quoted:
            is_table = known or (any(map(reads_as_claim, flatten(body))) and not is_talk(head))
        else:
            is_table = known and not is_heading
        return (min(known, 1), 1) if is_table and len(names) < 2 else (0, 0)
    width = len(names or (body[0] if body else []))
    regular = sum(len(row) == width for row in body)
    if width < 2 or any(name.count(" ") > 7 for name in names):
        return 0, 0
    if known > 1 or (known and 2 * regular > len(body)):
        return known, width
    # A claim's elements can be as regular as rows, but they follow a preamble and end in a mark.
    if is_talk(head) or _PREAMBLE.match(head):
        return 0, 0
    if all(len(list(filter(None, row))) < 2 for row in body):
        return 0, 0
    if header is None:
        # An id before the text; a claim's own number before a tab is a pasted list.
        is_table = all(re.fullmatch(r"[\w/-]+", row[0].strip()) for row in body)
        is_table = is_table and any(map(reads_as_claim, flatten(body)))
    else:
        is_table = not any(re.match(r"\s*\d+[.)]|.*[:;]\s*$", name) for name in names)
    return (0, width) if is_table and body and regular >= 0.9 * len(body) else (0, 0)


def parsed_rows(source: Iterator[str | None], delimiter: str, width: int = 0) -> Iterator[_Parsed]:
    """Yield each row with its first line's number. A stray quote costs only its own line."""
    again: deque[str | None] = deque()
    taken: list[str | None] = []

    def feed() -> Iterator[str]:
        size = 0
        while (line := again.popleft() if again else next(source, "")) != "":
            size = len(line or "") + (size if taken else 0)
            taken.append(line)
            if line is None or size > MAX_RECORD:
                raise csv.Error
            yield line

    number = 1
    while True:
        try:
            for row in csv.reader(feed(), delimiter=delimiter, skipinitialspace=True, strict=True):
                if len(taken) > 1 and any(row[width or len(row) :]):
                    raise csv.Error
                yield number, row
                number += len(taken)
                taken.clear()
            return
        except csv.Error:
            yield number, _salvage(taken[0], delimiter)
            again.extendleft(reversed(taken[1:]))
            number += 1
            taken.clear()


def _salvage(line: str | None, delimiter: str) -> list[str] | Damaged:
    """Read one line as database dumps write it: with `\\"` for a quote, or with no quoting."""
    if line is None:
        return too_large("the row")
    padded = re.sub(rf'" +(?={re.escape(delimiter)}|$)', '"', line)
    try:
        return next(csv.reader([padded], delimiter=delimiter, escapechar="\\", strict=True))
    except csv.Error:
        cells = line.rstrip("\n").split(delimiter)
    opens_unclosed = any(cell.lstrip().startswith('"') and cell.count('"') % 2 for cell in cells)
    if opens_unclosed:
        return Damaged("a quoted field is never closed")
    return [cell[1:-1] if cell[:1] == cell[-1:] == '"' else cell for cell in cells]
