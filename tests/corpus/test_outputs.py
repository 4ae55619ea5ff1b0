"""Files of what language models wrote."""

import json

import duckdb
import openpyxl
import pytest

from claimctl.corpus import Tally, import_corpus, read_patents, read_rows
from claimctl.errors import InputError
from tests.corpus.samples import (
    CLAIMS,
    FIRST,
    PASTED,
    SECOND,
    claims_of,
    ids,
    read,
    record,
    saved,
    write,
)
from tests.corpus.test_tables import POT, table
from tests.fixtures.commands import claimctl

CHATTY = f"Sure, here they are:\n\n**1.** {FIRST}\n\n**2.** {SECOND}\n\nLet me know, please."
PANS = "1. A pan.\n2. The pan of claim 1."
REPLY = {"role": "assistant", "content": CHATTY}
ASKED = {"role": "user", "content": "1. A jug comprising a lip. Write more."}
COMPLETION = {"id": "c1", "model": "m", "choices": [{"index": 0, "message": REPLY}]}


def lines(*records):
    return "".join(json.dumps(each) + "\n" for each in records)


@pytest.mark.parametrize(
    "content",
    [
        CHATTY,
        f"<think>\nA pot, a pan\nA jug, a lid\n</think>\n{PASTED}",
        f"```\n{PASTED}```\nThat is all.",
        f"Output:\n```text\n{PASTED}```",
        f"Sure:\n```json\n{json.dumps([FIRST, SECOND], indent=1)}\n```",
        table(["id", "output"], ["p1", CHATTY], delimiter=","),
        table(["response"], [CHATTY]),
        lines({"id": "p1", "claims": CHATTY}),
        lines({"id": "p1", "claims": [f"**Claim 1:** {FIRST}", f"**Claim 2:** {SECOND}"]}),
        lines(
            {"prompt": "A pot", "generated_text": "<think>" + "Hm. " * 900 + "</think>" + PASTED}
        ),
        lines(COMPLETION),
        lines({"id": "c1", "object": "text_completion", "choices": [{"text": CHATTY}]}),
        lines({"id": "b1", "custom_id": "p1", "response": {"body": COMPLETION}, "error": None}),
        lines({"id": "p1", "response": COMPLETION}),
        lines({"messages": [ASKED, {**REPLY, "content": "Which?"}, ASKED, REPLY]}),
        lines({"messages": [{**REPLY, "content": [{"type": "text", "text": CHATTY}]}]}),
        lines(
            {"conversations": [{"from": "human", "value": POT}, {"from": "gpt", "value": CHATTY}]}
        ),
        json.dumps([ASKED, REPLY]),
        lines({"model": "m", "message": REPLY, "done": True}),
        lines({"output": [{"type": "reasoning"}, {**REPLY, "content": [{"text": CHATTY}]}]}),
        lines({"candidates": [{"content": {"role": "model", "parts": [{"text": CHATTY}]}}]}),
        lines({"messages": [ASKED], "output": CHATTY}),
        lines({"choices": [{"message": {"tool_calls": [{"function": {"arguments": CHATTY}}]}}]}),
    ],
    ids=range(23),
)
def test_an_output_is_cleaned_and_counted_wherever_it_is_kept(tmp_path, content):
    (patent,), tally = read(tmp_path, content)
    assert (claims_of(patent), tally.cleaned, tally.skipped) == (CLAIMS, 1, {})


def test_a_markdown_table_in_a_cell_is_not_taken_for_the_files_own(tmp_path):
    rows = ["No|Claim|Type", "---|---|---", "1|A pot comprising a rim.|-", f"2|{SECOND}|-"]
    cell = "\n".join(f"|{row}|" for row in rows)
    (patent,), tally = read(tmp_path, table(["id", "output"], ["p1", cell], delimiter=","))
    assert (patent.id, patent.claims[1].text, tally.faults) == ("p1", SECOND, [])


@pytest.mark.parametrize(
    "content",
    [
        lines(*({"id": "p1", "claims": text} for text in (PASTED, PANS, PASTED))),
        lines({"id": "p1", "claims": [PASTED, PANS, PASTED]}),
        lines({"id": "p1", "samples": [PASTED, PANS, PASTED]}),
        lines(*({"id": "US9000001B2", "output": text} for text in (PASTED, PANS, PANS))),
        lines({"id": "p1", "outputs": [PASTED, PANS, PASTED]}),
        lines({"id": "p1", "choices": [{"text": text} for text in (PASTED, PANS, PASTED)]}),
        table(["id", "claims"], [7, PASTED], [7, PANS], [7, PASTED]),
        table(["id", "sample", "text"], [7, 0, PASTED], [7, 1, PANS], [7, 2, PANS]),
        table(["no", "id", "text"], [1, 7, PASTED], [2, 7, PANS], [3, 7, PANS]),
    ],
    ids=range(9),
)
def test_samples_of_one_id_are_sets_of_their_own_and_a_repeat_is_not(tmp_path, content):
    (first, second), tally = read(tmp_path, content)
    assert (claims_of(first), second.claims[0].text) == (CLAIMS, "A pan.")
    assert (second.id, tally.skipped) == (f"{first.id}#2", {"duplicate": 1})


def test_samples_with_a_row_for_each_claim_may_share_claims(tmp_path):
    texts = [f"1. {FIRST}", f"2. {SECOND}", f"1. {FIRST}", "2. The kettle of claim 1, in red."]
    patents, tally = read(tmp_path, table(["id", "text"], *(["p1", text] for text in texts)))
    assert ([len(patent.claims) for patent in patents], tally.skipped) == ([2, 2], {})


def test_unnumbered_claims_are_samples_unless_they_are_a_real_patents(tmp_path):
    rows = [[name, text] for name in ("p1", "9000001") for text in (FIRST, POT)]
    assert ids(read(tmp_path, table(["id", "text"], *rows))[0]) == ["p1", "p1#2", "9000001"]


def test_one_patent_from_two_sources_is_still_a_duplicate(tmp_path):
    patents, tally = read(tmp_path, record(), record(claims=[POT]))
    assert (len(patents), tally.skipped) == (1, {"duplicate": 1})


def test_samples_that_are_added_to_a_corpus_take_new_names(tmp_path):
    def samples(*texts):
        return write(tmp_path, lines(*({"id": "p1", "claims": text} for text in texts)))

    import_corpus([samples(PASTED, PANS)], corpus := tmp_path / "corpus")
    import_corpus([corpus, samples(POT, PANS)], corpus)
    assert ids(read_patents([corpus])) == ["p1", "p1#2", "p1#3"]


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return saved(book)


@pytest.mark.parametrize(
    "content",
    [
        table(["output"], [""], [POT], [""]),
        table(["id", "output"], ["a", " "], ["b", POT], ["c", "<think>Hm"]),
        workbook(["output"], [None], [None], [POT]),
        lines(*({"id": n, "output": text} for n, text in enumerate(["", POT, None]))),
        lines({"id": "a", "claims": []}, {"id": "b", "claims": POT}, {"id": "c", "claims": ""}),
        lines(
            {"custom_id": "a", "response": None, "error": {"code": "expired"}},
            {"custom_id": "b", "response": {"body": {"choices": [{"text": POT}]}}},
            {"choices": [{"message": {"role": "assistant", "content": None, "refusal": "No."}}]},
        ),
    ],
    ids=range(6),
)
def test_empty_outputs_are_counted(tmp_path, content):
    (patent,), tally = read(tmp_path, content)
    assert (patent.claims[0].text, tally.skipped) == (POT, {"no_claims": 2})


@pytest.mark.parametrize("empty", [{"number": 2, "text": ""}, {"text": None}, "2. ", " "])
def test_an_empty_claim_is_counted(tmp_path, empty):
    (patent,), tally = read(tmp_path, record(claims=[f"1. {POT}", empty]))
    assert (len(patent.claims), tally.skipped) == (1, {"empty_claim": 1})


@pytest.mark.parametrize("command", [["split"], ["check"], ["data", "import", "--out", "corpus"]])
def test_commands_report_what_was_cleaned_and_what_was_empty(tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    result = claimctl(*command, "-", "--json", stdin=lines({"output": CHATTY}, {"output": ""}))
    printed = json.loads(result.stdout)
    assert (printed["cleaned"], printed["skipped"]) == (1, {"no_claims": 1})
    assert "or talk: 1; empty outputs or records, left out: 1" in result.stderr


@pytest.mark.parametrize(
    "content",
    [
        lines(*[{"id": "p1", "claims": PASTED, "guess": PANS}] * 2),
        lines({"id": "p1", "claims": [FIRST, SECOND], "guess": ["A pan, comprising a rim."]}),
        table(["id", "claims", "guess"], ["p1", PASTED, PANS]),
        table(["id", "claims", "guess"], ["p1", PASTED, "Sure!\n**1.** A pan."]),
        lines(*({"id": "p1", "claims": PASTED, "guess": guess} for guess in ("", PANS))),
    ],
)
def test_a_second_column_of_claims_is_named_once_unless_one_was_chosen(tmp_path, content):
    path, said = write(tmp_path, content), []
    (patent,) = read_patents([path], tally=Tally(said.append, strict=True))
    assert claims_of(patent) == CLAIMS
    assert said == [
        f"{path}: read the claims from 'claims', and not from 'guess'; choose with --column"
    ]
    (patent,) = read_patents([path], column="guess", tally=Tally(said.append))
    assert patent.claims[0].text[:5] == "A pan"
    assert not any("--column" in message for message in said[1:])


def test_any_table_gives_its_rows_as_they_stand(tmp_path):
    rows = [{"id": "p1", "system": "m", "output": text, "gold": POT} for text in (CHATTY, "")]
    cells = [list(rows[0]), *(list(row.values()) for row in rows)]
    source = write(tmp_path, lines(*rows), "rows.jsonl")
    duckdb.sql(f"COPY (FROM '{source}') TO '{tmp_path / 'rows.parquet'}'")
    for content in (
        lines(*rows),
        table(*cells, delimiter=";"),
        workbook(*cells),
        (tmp_path / "rows.parquet").read_bytes(),
        json.dumps({"columns": cells[0], "data": cells[1:]}),
        json.dumps({key: {str(n): row[key] for n, row in enumerate(rows)} for key in rows[0]}),
    ):
        assert list(read_rows(write(tmp_path, content))) == rows
    (row,) = read_rows(write(tmp_path, lines(COMPLETION)))
    assert (row["id"], row["system"], row["output"]) == ("c1", "m", CHATTY)
    with pytest.raises(InputError, match="is not a table"):
        list(read_rows(write(tmp_path, PASTED)))
