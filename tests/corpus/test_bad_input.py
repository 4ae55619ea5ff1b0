import contextlib
import gzip
import json
import os
import random
import re
import signal
import threading

import pytest
from hypothesis import given, settings, strategies as st

from claimctl.corpus import Tally, archives, read_rows
from claimctl.corpus.database import open_database
from claimctl.corpus.dates import DateOrder
from claimctl.corpus.formats.json.stream import json_entries
from claimctl.corpus.records import Origin
from claimctl.corpus.tally import MAX_CLAIM, MAX_RECORD
from claimctl.errors import InputError
from tests.corpus import samples
from tests.corpus.samples import grant, ids, read, record, zipped
from tests.corpus.test_formats import FORMATS

ONE, TWO, THREE = grant("1"), grant("2"), grant("3")
ARRAY = json.dumps([json.loads(record(f"US{n}B2")) for n in (1, 2, 3)], indent=1)
APS = [samples.APS.replace("090000013", number) for number in ("000000010", "", "000000030")]


def claim(text):
    return f"<claim><claim-text>1. A pot {text}.</claim-text></claim>"


def rows(middle):
    return f'id,text\nUS1B2,A pot.\n{middle}\nUS3B2,"A jug, with a lid."\n'


@pytest.mark.parametrize(
    ("content", "line", "reason"),
    [
        (ONE + TWO[:-200] + THREE, 19, "truncated"),
        (ONE + THREE + TWO[:-200], 35, "truncated"),
        (ONE + TWO.replace("</b>", "") + THREE, 19, "malformed"),
        (ONE + TWO[300:] + THREE, 16, "malformed"),
        (ONE + grant("") + THREE, 19, "malformed"),
        (ONE + grant("2", claim("x" * MAX_CLAIM)) + THREE, 19, "too_large"),
        (record("US1B2") + record()[:-40] + "\n" + record("US3B2"), 2, "malformed"),
        (record()[40:] + record("US1B2") + record("US3B2"), 1, "malformed"),
        (record("US1B2") + record(claims=[7]) + record("US3B2"), 2, "malformed"),
        (record("US1B2") + '{"a":' * 5000 + "\n" + record("US3B2"), 2, "malformed"),
        (ARRAY.replace('"US2B2"', "US2B2"), 25, "malformed"),
        ("".join(APS), 22, "malformed"),
        (rows('US2B2,"A pan'), 3, "malformed"),
        (rows("US2B2,A pan, with a lid."), 3, "malformed"),
        (rows("US2B2"), 3, "malformed"),
        ("id,text,by\nUS1B2,A pot.,a\nUS2B2,A pan.\nUS3B2,A jug.,\n", 3, "malformed"),
        (rows("9.28935E+06,A pan."), 3, "malformed"),
    ],
    ids=lambda value: "" if isinstance(value, str) and len(value) > 20 else None,
)
def test_a_damaged_record_is_named_and_the_rest_kept(tmp_path, content, line, reason):
    patents, tally = read(tmp_path, content)
    assert [patent.id[:3] for patent in patents] == ["US1", "US3"]
    assert tally.skipped == {reason: 1}
    where = f"{tmp_path / 'file0'}, line {line}: "
    assert tally.faults[0].startswith(where)
    with pytest.raises(InputError, match=re.escape(where)):
        read(tmp_path, content, strict=True)


@pytest.mark.parametrize(
    "shape", [lambda text: grant("2", claim(text)), lambda text: record(title=text)]
)
def test_a_record_past_the_size_limit_is_refused(tmp_path, shape):
    last = THREE if shape("").startswith("<") else record("US3B2")
    patents, tally = read(tmp_path, shape("x" * (MAX_RECORD + 1)) + last)
    assert (ids(patents), tally.skipped) == (["US3B2"], {"too_large": 1})
    assert "over the limit of 32,000,000 characters" in tally.faults[0]


def test_a_row_that_an_unquoted_line_break_cuts_is_named_and_never_padded(tmp_path):
    table = "id,output,system\n1,A pot.,a\n2,A pan.\nThe pan of claim 1.,b\n"
    path, tally = samples.write(tmp_path, table), Tally(lambda message: None)
    assert list(read_rows(path, tally)) == [{"id": "1", "output": "A pot.", "system": "a"}]
    assert tally.skipped == {"malformed": 2}
    with pytest.raises(InputError, match="line 3: the row has 2 fields, and the header 3"):
        list(read_rows(path, Tally(strict=True)))


def test_ctrl_c_in_a_query_stays_ctrl_c():
    endless = "SELECT count(*) FROM range(1_000_000_000_000) WHERE hash(range) = 1"

    def interrupted():
        with open_database() as database:
            # DuckDB waits for a task that another thread has taken, and this one never ends.
            database.connection.execute("SET threads = 1")
            threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
            database.connection.execute(endless)

    with pytest.raises(KeyboardInterrupt):
        interrupted()


def test_a_cut_off_download_keeps_its_whole_records(tmp_path):
    rng = random.Random(0)
    lines = "".join(record(f"X{n}", title=rng.randbytes(200).hex()) for n in range(100))
    packed = gzip.compress(lines.encode())
    patents, tally = read(tmp_path, packed[: len(packed) // 2])
    assert 40 < len(patents) < 60
    assert tally.skipped == {"truncated": 1}


def test_an_external_entity_is_never_loaded(tmp_path):
    secret = samples.write(tmp_path, "hunter2", "secret")
    subset = f'<!ENTITY leak SYSTEM "{secret.as_uri()}">'
    patents, tally = read(tmp_path, grant("2", claim("&leak;"), subset) + ONE)
    assert (ids(patents), tally.skipped) == (["US1B2"], {"unsafe_entity": 1})


def test_an_external_dtd_is_never_loaded(tmp_path):
    dtd = samples.write(tmp_path, '<!ENTITY leak "hunter2">', "secret.dtd")
    content = grant("2", claim("&leak;"), f'<!ENTITY % d SYSTEM "{dtd.as_uri()}"> %d;')
    (patent,), _ = read(tmp_path, re.sub(r"us-patent-grant-v45[^\"]+", dtd.as_uri(), content))
    assert patent.claims[0].text == "A pot &leak;."


def test_an_entity_bomb_is_refused(tmp_path):
    subset = '<!ENTITY e0 "ha">' + "".join(
        f'<!ENTITY e{n + 1} "{f"&e{n};" * 9}">' for n in range(9)
    )
    with pytest.raises(InputError, match=r"&e9; is external, nested or long"):
        read(tmp_path, grant("2", claim("&e9;"), subset))


@pytest.mark.parametrize("pack", [gzip.compress, lambda content: zipped(week=content)])
def test_a_zip_bomb_is_refused(tmp_path, pack):
    with pytest.raises(InputError, match="expands more than 200 times"):
        read(tmp_path, pack(ONE.encode() + b" " * 50_000_000))


@pytest.mark.parametrize("names", [["week"], ["mimetype", "content.xml"]])
def test_a_zip_file_with_a_password_is_refused(tmp_path, names):
    content = bytearray(zipped(**dict.fromkeys(names, ONE)))
    content[content.index(b"PK\x01\x02") + 8] |= 1  # The first member's flag for encryption.
    with pytest.raises(InputError, match="file0 needs a password"):
        read(tmp_path, content)


def test_a_member_whose_name_is_lost_costs_no_other(tmp_path):
    patents, tally = read(tmp_path, zipped(one=ONE, two=TWO).replace(b"two", b"\0wo"))
    assert (ids(patents), tally.faults) == (["US1B2", "US2B2"], [])


def test_endless_nesting_is_refused(tmp_path):
    content = ONE.encode()
    for _ in range(9):
        content = gzip.compress(content)
    with pytest.raises(InputError, match="packed more than 4 deep"):
        read(tmp_path, content)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "holds no claims; expected USPTO or EPO XML"),
        ("Dear all,\nLunch is at noon.\n", "holds no claims; expected"),
        ("<notes><note>Lunch</note></notes>", "holds no claims; expected"),
        (grant(claims=""), "holds no claims; expected"),
        ("1-20. (canceled)", "no claims but cancelled ones"),
        ("name,price\ntea,3\nmilk,2\n", "no column of claim text among 'name', 'price'"),
        ('{"name": "tea"}', "no column of claim text among 'name'"),
        ("id,date\n9000001,2016-03-22\n", "add the table of claims"),
        (b"%PDF-1.7\n", "the PDF cannot be read"),
        (bytes(range(256)), "is not text"),
        (zipped(week=ONE)[:-30], "damaged or cut short"),
        (zipped(**{"word/document.xml": "<"}), "Word document cannot be read"),
        (zipped(**{"xl/workbook.xml": "<"}), "workbook cannot be opened"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_a_file_with_no_claims_is_an_error_that_says_why(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


@pytest.mark.parametrize("size", [1, 7, 64])
def test_where_chunks_end_makes_no_difference(tmp_path, monkeypatch, size):
    contents = [(ONE + TWO[:-99] + THREE).replace("\n", "\r\n"), ARRAY.replace("US", "µ"), APS[0]]
    expected, tally = read(tmp_path, *contents)
    monkeypatch.setattr(archives, "_CHUNK", size)
    monkeypatch.setattr("claimctl.corpus.formats.detect._SAMPLE", 200)
    found, again = read(tmp_path, *contents)
    assert (found, again.faults) == (expected, tally.faults)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.sampled_from([*FORMATS.values(), samples.PASTED]),
    st.lists(st.tuples(st.floats(0, 1), st.integers(0, 30), st.binary(max_size=4)), max_size=4),
)
def test_any_damage_ends_in_patents_or_a_clear_error(tmp_path_factory, content, edits):
    data = bytearray(content.encode())
    for place, length, replacement in edits:
        start = int(place * len(data))
        data[start : start + length] = replacement
    with contextlib.suppress(InputError):
        patents, _ = read(tmp_path_factory.mktemp("damaged"), bytes(data))
        assert patents
        assert all(claim.text.strip() for patent in patents for claim in patent.claims)


def test_a_damaged_description_costs_no_claim_and_shifts_no_line_number(tmp_path):
    def described(lines):
        return TWO.replace("<claims", f"<description><p>{lines}</description><claims", 1)

    patents, tally = read(tmp_path, described("a < b"), descriptions=False)
    assert (ids(patents), tally.faults) == (["US2B2"], [])
    patents, tally = read(tmp_path, described("a < b"))
    assert (ids(patents), patents[0].description, len(tally.faults)) == (["US2B2"], "", 1)

    def error_line(lines):
        _, tally = read(tmp_path, ONE + described(lines).replace("</b>", ""))
        return int(re.search(r"bad XML at line (\d+)", tally.faults[0])[1])

    assert error_line("\n\n\n") == error_line("") + 3


def test_a_comment_is_passed_over_wherever_a_chunk_or_the_file_ends():
    text = '{"a": 1}\n// a remark\n{"b": 2}\n// the end'
    for cut in range(1, len(text)):
        origin = Origin("notes.jsonl", "notes", Tally(), None, DateOrder())
        entries = json_entries(iter([text[:cut], text[cut:]]), origin)
        assert [entry.value for entry in entries] == [{"a": 1}, {"b": 2}]
        assert origin.tally == Tally()
