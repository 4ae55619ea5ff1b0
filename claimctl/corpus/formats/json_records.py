"""Patents in JSON: a record holds a whole patent's claims, or is one row of a table."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from claimctl.claims.numbering import number_claims
from claimctl.claims.patent import Patent
from claimctl.corpus.formats.columns import (
    NAMES,
    Columns,
    find_columns,
    no_claim_column,
    plain_name,
)
from claimctl.corpus.formats.json_stream import json_values
from claimctl.corpus.formats.pasted import claims_in_field
from claimctl.corpus.formats.tables import RowMaker, checked_date
from claimctl.corpus.records import Origin, Record, make_patent
from claimctl.corpus.tally import Damaged, NotPatents

_plain = lru_cache(maxsize=4096)(plain_name)
_MAX_DEPTH = 4


def read_json(text: Iterator[str], origin: Origin, midway: bool = False) -> Iterator[Record]:
    reader = _Reader(origin)
    for line, value in json_values(text, midway):
        where = f"{origin.name}, line {line}"
        try:
            if isinstance(value, Damaged):
                raise value
            yield from reader.records(value, where)
        except Damaged as damage:
            origin.tally.skip(where, damage)
    if reader.unread_keys and not reader.understood:
        raise NotPatents(no_claim_column(reader.unread_keys, origin.name, origin.column))


class _Reader:
    def __init__(self, origin: Origin) -> None:
        self._origin, self._maker = origin, RowMaker(origin)
        self._layouts: dict[tuple[str, ...], Columns] = {}
        self.understood = False
        self.unread_keys: list[str] = []

    def records(self, value: Any, where: str, depth: int = 0) -> Iterator[Record]:
        if isinstance(value, str):
            value = {self._origin.column or "text": value}
        if not isinstance(value, dict):
            raise Damaged(f"the record is {type(value).__name__}, not an object")
        fields = {_plain(key): item for key, item in value.items()}
        chosen = _plain(self._origin.column or "claims")
        claims = fields.get(chosen, fields.get("claimslocalized"))
        patent_id = _text(_first(fields, "id")).strip()
        if patent_id and (isinstance(claims, list) or (chosen == "claims" and _is_text(claims))):
            self.understood = True
            yield self._patent(patent_id, claims, fields, where)
        elif depth < _MAX_DEPTH and (inner := _wrapped(claims, fields)) is not None:
            for item in inner:
                try:
                    yield from self.records(item, where, depth + 1)
                except Damaged as damage:
                    self._origin.tally.skip(where, damage)
        else:
            yield from self._row(value, where)

    def _row(self, record: dict[str, Any], where: str) -> Iterator[Record]:
        if "text" not in record and isinstance(record.get("spans"), list):
            record = {**record, "text": "\n".join(map(_text, record["spans"]))}
        record = {key: item for key, item in record.items() if key != "spans"}
        keys, cells = tuple(record), [_text(item) for item in record.values()]
        columns = self._layouts.get(keys) or find_columns(keys, [cells], where, self._origin.column)
        if columns is None:
            self.unread_keys = self.unread_keys or list(keys)
            self._origin.tally.omit("no_claims")
            return
        if "text" in columns.roles and len(self._layouts) < 100:
            self._layouts[keys] = columns
        self.understood = True
        yield from self._maker.rows(cells, columns, where)

    def _patent(self, patent_id: str, claims: Any, fields: Mapping[str, Any], where: str) -> Patent:
        if isinstance(claims, str):
            contents = claims_in_field(_text(claims))
        elif any(isinstance(item, dict) and "language" in item for item in claims):
            english = _text(claims)
            self._origin.tally.omit("not_english", not english)
            contents = claims_in_field(english)
        else:
            contents = number_claims(map(_written, claims))
        dates, written = self._origin.dates, _text(_first(fields, "date"))
        written = checked_date(written, self._origin, where)
        if dates.is_ambiguous(written):
            fault = f"{written!r} may have its day or its month first"
            self._origin.tally.warn(where, fault, "left undated")
        return make_patent(
            patent_id,
            *contents,
            cpc=[_text(_first(fields, "cpc"))],
            ipc=[_text(_first(fields, "ipc"))],
            published=dates.read(written),
            title=_text(_first(fields, "title")),
            kind=_text(_first(fields, "kind")),
        )


def _written(claim: Any) -> tuple[int | None, str, list[int]]:
    if isinstance(claim, str):
        return None, _text(claim), []
    fields = {_plain(key): item for key, item in claim.items()} if isinstance(claim, dict) else {}
    text = fields.get("text", fields.get("claimtext"))
    if not isinstance(text, str):
        raise Damaged("a claim has no text")
    numbers = _numbers(_first(fields, "number"))
    return numbers[0] if numbers else None, _text(text), _numbers(_first(fields, "depends_on"))


def _wrapped(claims: Any, fields: Mapping[str, Any]) -> list[Any] | None:
    """The records inside one that only wraps them, as in `{"claims": [...]}` with no id."""
    if isinstance(claims, list):
        return claims
    for name in ("patents", "records", "results", "data", "rows", "items"):
        if isinstance(inner := fields.get(name), list | dict) and "text" not in fields:
            return inner if isinstance(inner, list) else [inner]
    return None


def _first(fields: Mapping[str, Any], role: str) -> Any:
    for name in NAMES[role]:
        if value := fields.get(name):
            return value
    return None


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and not value.isdigit()


def _numbers(value: Any) -> list[int]:
    if value is None or isinstance(value, bool):
        return []
    if isinstance(value, int):
        return [value] if 0 < value < 10_000 else []
    return [int(n) for n in re.findall(r"(?<![0-9.])(?<!^-)0*([1-9][0-9]{0,3})\b", _text(value))]


def _text(value: Any, depth: int = 0) -> str:
    """A value as a table's cell would hold it. Of BigQuery's translations, the English one."""
    if isinstance(value, str):
        # An escape can spell half a surrogate pair, which nothing could print or store.
        text = value if value.isascii() else value.encode(errors="replace").decode()
        return text.replace("\r\n", "\n").replace("\r", "\n")
    if value is None or depth > _MAX_DEPTH:
        return ""
    if isinstance(value, list):
        parts = [text for item in value if (text := _text(item, depth + 1))]
        translated = any(isinstance(item, dict) and "language" in item for item in value)
        return "\n".join(parts) if translated else ", ".join(parts)
    if isinstance(value, dict):
        english = str(value.get("language") or "en").lower().startswith("en")
        return _text(value.get("text", value.get("code")), depth + 1) if english else ""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)
