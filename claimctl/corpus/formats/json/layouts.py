"""Maps the layouts of search sites, model APIs and data frames onto flat records."""

import re
from collections.abc import Iterator
from typing import Any

from more_itertools import all_equal

from claimctl.claims.markup import MODEL_ROLES, claim_lines, keyed_claims
from claimctl.claims.model_output import clean_output
from claimctl.claims.numbering import read_label
from claimctl.claims.references import find_references, parents
from claimctl.corpus.formats.columns import OUTPUT_NAMES, known_names, plain_name

Fields = dict[str, Any]

_WRAPPERS = ("patents", "records", "results", "data", "rows", "items", "docs")
_CONVERSATIONS = ("messages", "conversations", "conversation", "completion", "generated_text")
_SAMPLES = {f"{name}s" for name in (*OUTPUT_NAMES, "sample")} - {"generatedclaims"}
_MAX_DEPTH = 4


def flat_records(value: Any, depth: int = 0) -> Iterator[Any]:
    """Yield the records that a JSON value holds. A value that is no object comes back as it is."""
    inner = _inside(value) if isinstance(value, dict) and depth < _MAX_DEPTH else None
    if inner is not None:
        for item in inner:
            yield from flat_records(item, depth + 1)
    elif not isinstance(value, dict):
        yield value
    elif "claimsHtml" in value:
        yield _public_search(value)
    elif "lens_id" in value and isinstance(value.get("claims"), list):
        yield _lens(value)
    elif (answers := _answers(value)) is not None:
        yield from answers
    else:
        yield from _samples(value)


def _inside(record: Fields) -> list[Any] | None:
    """Return the records inside one that only wraps them, or None if it is not such a wrapper."""
    fields = {plain_name(key): item for key, item in record.items()}
    if "text" not in fields and "claims" not in fields:
        for name in _WRAPPERS:
            if isinstance(inner := fields.get(name), list | dict):
                if fields.get("columns") and all(isinstance(row, list) for row in inner):
                    return [
                        dict(zip(map(str, _all(fields["columns"])), r, strict=False)) for r in inner
                    ]
                return _all(inner)
    values = list(record.values())
    if known_names(list(record)):
        return _transposed(record)
    if record and len(keyed := keyed_claims(record)) == len(record):
        place = "number" if keyed[0][0] else "sequence"
        if not any(isinstance(item, list) for item in values):
            return [{place: n, **(x if isinstance(x, dict) else {"text": x})} for n, x in keyed]
        if not all(map(_starts_set, values)):  # The lists are of a claim's lines.
            return [{place: n, "text": claim_lines(x)} for n, x in keyed]
    nested = len(values) > 1 and all(isinstance(x, dict) and "claims" in x for x in values)
    if record and (nested or all(re.search("[0-9]", key) for key in record)):
        return [
            {"id": key, **(x if isinstance(x, dict) and not keyed_claims(x) else {"claims": x})}
            for key, x in record.items()
        ]
    return None


def _transposed(record: Fields) -> list[Fields] | None:
    """Return the rows of a data frame that is given by columns, as `{"id": {"0": ...}, ...}` is."""
    values = list(record.values())
    if all(isinstance(column, dict) and "0" in column for column in values):
        return [{name: column.get(row) for name, column in record.items()} for row in values[0]]
    if "id" in record and all(isinstance(x, list) for x in values) and all_equal(map(len, values)):
        return [dict(zip(record, row, strict=True)) for row in zip(*values, strict=True)]
    return None


def _public_search(record: Fields) -> Fields:
    return {
        "id": record.get("guid") or record.get("publicationReferenceDocumentNumber"),
        "date": record.get("datePublished"),
        "title": record.get("inventionTitle"),
        "cpc": [record.get("cpcInventiveFlattened"), record.get("cpcAdditionalFlattened")],
        "ipc": record.get("ipcCodeFlattened"),
        "claims": record["claimsHtml"] or "",
    }


def _lens(record: Fields) -> Fields:
    def symbols(scheme: str) -> list[Any]:
        return values_at(record, "biblio", f"classifications_{scheme}", "classifications", "symbol")

    def text(claims: Any) -> str:
        lines = (map(str, values_at(claim, "claim_text")) for claim in values_at(claims, "claims"))
        return claim_lines(list(map("\n".join, lines)))

    number = "".join(str(record.get(key) or "") for key in ("jurisdiction", "doc_number", "kind"))
    return {
        "id": number if record.get("doc_number") else record["lens_id"],
        "date": record.get("date_published"),
        "title": values_at(record, "biblio", "invention_title"),
        "abstract": record.get("abstract"),
        "description": record.get("description"),
        "cpc": symbols("cpc"),
        "ipc": symbols("ipcr"),
        "claims": [{"language": _first(x, "lang"), "text": text(x)} for x in record["claims"]],
    }


def _answers(record: Fields) -> list[Fields] | None:
    """Return a record for each answer in an API's response, a batch's line or a conversation."""
    inner = [*values_at(record, "response", "body"), *values_at(record, "result", "message")]
    bodies = [x for x in (*inner, *values_at(record, "response"), record) if isinstance(x, dict)]
    body, texts = next(((x, t) for x in bodies if (t := _texts(x)) is not None), (record, None))
    if texts is None:
        if "custom_id" not in record or not record.keys() & {"error", "result"}:
            return None
        texts = [""]  # The request failed.
    # The record's plain fields, and any gold claims, go with each of its answers.
    plain = {k: x for k, x in record.items() if isinstance(x, str | int | float) or k == "claims"}
    plain.pop("content", None)
    name = record.get("custom_id") or record.get("id") or body.get("id")
    return [{"system": body.get("model"), **plain, "id": name, "output": text} for text in texts]


def _texts(body: Fields) -> list[str] | None:
    if choices := [x for x in values_at(body, "choices") if isinstance(x, dict)]:
        return [message_text(choice.get("message", choice)) for choice in choices]
    if any(values_at(body, "candidates", "content")):
        return list(map(message_text, values_at(body, "candidates", "content")))
    if "role" in body and "content" in body:  # A conversation saved as a bare array.
        return [message_text(body)] if body["role"] in MODEL_ROLES else []
    for name in (*_CONVERSATIONS[::-1], "message", "output"):
        if turns := [turn for turn in values_at(body, name) if _first(turn, "role", "from")]:
            answers = [turn for turn in turns if _first(turn, "role", "from") in MODEL_ROLES]
            if answers:
                return [message_text(answers[-1])]
            # The turns are only the prompt, where the answer has a field of its own.
            return None if any(isinstance(body.get(key), str) for key in OUTPUT_NAMES) else [""]
    return None


def message_text(message: Any) -> str:
    """Return a message's words, which may come in parts, without its reasoning."""
    parts = _all(_first(message, "content", "parts", "text", "value"))
    parts = parts or values_at(message, "tool_calls", "function", "arguments")[:1]
    spoken = (
        x if isinstance(x, str) else _first(x, "text") for x in parts if not _first(x, "thought")
    )
    return "".join(words for words in spoken if isinstance(words, str))


def _samples(record: Fields) -> Iterator[Fields]:
    """Yield a record for each item of a list that is of samples, and not of one set's claims."""
    for key, items in record.items():
        if isinstance(items, list) and len(items) > 1 and _are_samples(plain_name(key), items):
            name = "output" if plain_name(key) == "samples" else key
            rest = {other: x for other, x in record.items() if other != key}
            yield from ({**rest, name: item} for item in items)
            return
    yield record


def _are_samples(name: str, items: list[Any]) -> bool:
    """Say whether the items start alike, as the claims of one set do not."""
    if name == "claims":
        all_first = all(isinstance(x, str) and _starts_set(x, numbered=True) for x in items)
        return all_first and sum(bool(item.strip()) for item in items) > 1
    if name not in _SAMPLES and name not in OUTPUT_NAMES:
        return False
    texts = [clean_output(claim_lines(item)).text for item in items]
    numbers = [label.numbers[:1] for label in map(read_label, texts) if label]
    are_next_claims = not numbers and bool(find_references(texts[0].partition("\n")[0]))
    repeats = bool(numbers) and numbers[0] in numbers[1:]
    return are_next_claims or repeats or (name in _SAMPLES and all(map(_starts_set, items)))


def _starts_set(item: Any, *, numbered: bool = False) -> bool:
    text = clean_output(claim_lines(item)).text.strip()
    if label := read_label(text):
        return 1 in label.numbers
    return not (text and (numbered or text[0].islower() or parents(text.partition("\n")[0])))


def values_at(value: Any, *path: str) -> list[Any]:
    """Return all that lies at a path of keys, through any lists on the way."""
    found = [value]
    for key in path:
        found = [inner for item in found if isinstance(item, dict) for inner in _all(item.get(key))]
    return found


def _first(value: Any, *keys: str) -> Any:
    if not isinstance(value, dict):
        return None
    return next((value[key] for key in keys if value.get(key)), None)


def _all(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]
