"""The logs of lm-evaluation-harness, Inspect and promptfoo, as a flat record for each answer.

A request that failed becomes an empty answer, since leaving it out would flatter its model.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from more_itertools import always_iterable, map_reduce

from claimctl.corpus.chunks import lines
from claimctl.corpus.formats.columns import OUTPUT_NAMES, plain_name
from claimctl.corpus.formats.json.layouts import Fields, flat_records, message_text, values_at
from claimctl.corpus.formats.tables.delimited import parsed_rows
from claimctl.corpus.records import Entry, Origin
from claimctl.corpus.tally import Damaged

_ANSWER_NAMES = ("output", "resps", "filtered_resps", "response", "completion")
"""`--column` finds a log's answers under any of these, which are the harnesses' own names."""
_RIVALS = {*OUTPUT_NAMES, "text", "claim", "claims", "claimtext", "system", "model"}
_PROVIDER = re.compile(r"\[([^\]\n]+)\] (.+)", re.S)
_VERDICT = re.compile(r"\A\[(?:PASS|FAIL)\](?: \([^\n]*?\)(?=\s|\Z))?\s*")
_GRADERS_REASON = re.compile(r"\n\s*(?:Pass|Fail) Reason: .*", re.S)
_PROMPTFOO_CSV = re.compile(r'[^\n]*?(?:\A|,)"?\[[^\]\n]+\] ')
_PROMPTFOO_MARKS = re.compile(r',Status,Score,|(?:^|,)"?\[(?:PASS|FAIL|ERROR)\] ', re.M)


def records_in(value: Any, column: str | None) -> Iterator[Any]:
    """Yield the flat records of a JSON value. A log's answers are put under `column`."""
    answers = _answers_in(value) if isinstance(value, dict) else None
    if answers is None:
        yield from flat_records(value)
        return
    key = column if column in _ANSWER_NAMES else "claim_text"
    for variables, fields in answers:
        raw = fields.pop("raw", None)
        texts = fields.pop("answers")
        for at, text in enumerate(raw if raw and column == "resps" else texts or [""]):
            # A sample's name keeps two answers to one task from being taken for one claim set.
            sample = f"{fields.get('sample', '')}{at or ''}"
            yield _named_apart(variables, fields) | fields | {"sample": sample, key: text}


def is_promptfoo_csv(head: str) -> bool:
    return bool(_PROMPTFOO_CSV.match(head[:5_000]) and _PROMPTFOO_MARKS.search(head))


def promptfoo_csv_entries(text: Iterator[str], origin: Origin) -> Iterator[Entry]:
    """Its variables come first, and then a column for each provider and prompt.

    Newer versions put the verdict in a Status column, and older ones around the output.
    """
    rows = parsed_rows(lines(text), ",")
    _, header = next(rows)
    if isinstance(header, Damaged):
        raise header
    columns = {at: found for at, name in enumerate(header) if (found := _PROVIDER.fullmatch(name))}
    for test, (line, cells) in enumerate(row for row in rows if row[1]):
        where = f"{origin.name}, line {line}"
        if isinstance(cells, Damaged) or len(cells) != len(header):
            fault = f"the row does not have the header's {len(header)} fields"
            origin.tally.skip(where, cells if isinstance(cells, Damaged) else Damaged(fault))
            continue
        variables = dict(zip(header[: min(columns, default=0)], cells, strict=False))
        results = []
        for at, name in columns.items():
            failed = cells[at].startswith("[ERROR]") or cells[at + 1 : at + 2] == ["ERROR"]
            output = "" if failed else _GRADERS_REASON.sub("", _VERDICT.sub("", cells[at]))
            result = {"provider": name[1], "promptIdx": at, "testIdx": test, "vars": variables}
            results.append(result | {"response": {"output": output}})
        yield Entry(where, {"results": results})


_Answers = list[tuple[Any, Fields]]
"""Each task's variables, and the fields that the harness gave its answers."""


def _answers_in(record: Fields) -> _Answers | None:
    if "doc_id" in record and record.keys() & {"resps", "filtered_resps"}:
        return [_of_lm_eval(record)]
    if record.keys() >= {"id", "epoch", "input", "output"}:
        return [_of_inspect(record, None)]
    if isinstance(record.get("eval"), dict) and isinstance(record.get("samples"), list):
        samples = (sample for sample in record["samples"] if isinstance(sample, dict))
        return [_of_inspect(sample, record["eval"].get("model")) for sample in samples]
    nested = (*values_at(record, "results", "results"), *values_at(record, "results"), record)
    results = [x for x in nested if isinstance(x, dict) and x.keys() >= {"provider", "vars"}]
    return _of_promptfoo(results) if results else None


def _of_lm_eval(line: Fields) -> tuple[Any, Fields]:
    """Its responses are nested by request and by repeat, as `[[text]]`."""

    def first_requests(name: str) -> list[Any]:
        return list(always_iterable(next(iter(values_at(line, name)), None), (str, dict)))

    return line.get("doc"), {
        "id": str(line["doc_id"]),
        "prompt": next(iter(values_at(line, "arguments", "gen_args_0", "arg_0")), ""),
        "target": line.get("target"),
        "answers": first_requests("filtered_resps") or first_requests("resps"),
        "raw": first_requests("resps"),
        "sample": line.get("filter") if line.get("filter") != "none" else "",
    }


def _of_inspect(sample: Fields, model: str | None) -> tuple[Any, Fields]:
    turns = values_at(sample, "input")
    asked = [x for x in turns if isinstance(x, str) or values_at(x, "role") == ["user"]]
    choices = values_at(sample, "output", "choices", "message")
    return sample.get("metadata"), {
        "id": str(sample.get("id")),
        "system": model or next(iter(values_at(sample, "output", "model")), ""),
        "input": "".join(x if isinstance(x, str) else message_text(x) for x in asked[-1:]),
        "target": next(iter(values_at(sample, "target")), ""),
        "stop_reason": next(iter(values_at(sample, "output", "choices", "stop_reason")), ""),
        "answers": list(map(message_text, choices)) or values_at(sample, "output", "completion"),
        "sample": sample.get("epoch") if sample.get("epoch") != 1 else "",
    }


def _of_promptfoo(results: list[Fields]) -> _Answers:
    """A provider that was given several prompts is a system for each of them."""

    def provider(result: Fields) -> str:
        names = (*values_at(result, "provider", "label"), *values_at(result, "provider", "id"))
        return str(next(filter(None, names), result["provider"]))

    prompts = map_reduce(results, provider, lambda x: str(x.get("promptIdx")), _sorted_distinct)
    answers = []
    for result in results:
        own = prompts[provider(result)]
        number = f" prompt {own.index(str(result.get('promptIdx'))) + 1}" if len(own) > 1 else ""
        response = result.get("response")
        fields = {
            "id": str(result.get("testIdx", "")),
            "system": provider(result) + number,
            "prompt": next(iter(values_at(result, "prompt", "raw")), ""),
            "finish_reason": next(iter(values_at(result, "response", "finishReason")), ""),
            "answers": [response.get("output")] if isinstance(response, dict) else [],
        }
        answers.append((result["vars"], fields))
    return answers


def _sorted_distinct(numbers: list[str]) -> list[str]:
    return sorted(set(numbers), key=lambda number: number.zfill(9))


def _named_apart(variables: Any, fields: Fields) -> Fields:
    """Keep a task's variables, but none that repeats its target or could pass for the answer."""
    items = variables.items() if isinstance(variables, Mapping) else ()
    return {
        f"input_{name}" if plain_name(name) in _RIVALS else name: value
        for name, value in items
        if value != fields.get("target")
    }
