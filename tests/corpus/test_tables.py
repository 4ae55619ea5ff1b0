import csv
import io
from datetime import date, datetime

import openpyxl
import pytest
from hypothesis import given, settings, strategies as st

from claimctl.corpus import Selection, read_patents
from claimctl.corpus.dates import DateOrder, unambiguous_date
from claimctl.errors import InputError
from tests.corpus.samples import CLAIMS, FIRST, PASTED, SECOND, claims_of, ids, read, saved

POT = "A pot, comprising a rim; and a lid."


def table(*rows, delimiter="\t", **options):
    csv.writer(buffer := io.StringIO(), delimiter=delimiter, **options).writerows(rows)
    return buffer.getvalue()


OLD_PATENTSVIEW = (
    table(
        ["uuid", "patent_id", "text", "dependent", "sequence", "exemplary"],
        ["u1", "9000001", SECOND, "1", "2", "False"],
        ["u2", "D700123", "The ornamental design for a cup.", "-1", "1", "True"],
        ["u3", "9000001", FIRST, "-1", "1", "True"],
    ),
    table(
        ["patent_id", "section_id", "subsection_id", "group_id"],
        *(["9000001", code[0], code[:3], code] for code in ("A47J", "H05B", "A47J")),
    ),
    table(
        ["id", "type", "date", "title", "kind"],
        ["8000000", "utility", "2011-08-16", "Has no claims here", "B2"],
        ["9000001", "utility", "2016-03-22", "Kettle", "B2"],
    ),
)
NEW_PATENTSVIEW = (
    table(
        ["patent_id", "claim_sequence", "claim_text", "dependent", "claim_number", "exemplary"],
        ["9000001", 1, f"2. {SECOND}", "claim 1", "00002", 0],
        ["D700123", 0, "The ornamental design for a cup.", "", "00001", 1],
        ["9000001", 0, f"1. {FIRST}", "", "00001", 1],
        quoting=csv.QUOTE_NONNUMERIC,
    ),
    table(
        ["patent_id", "cpc_section", "cpc_class", "cpc_subclass"],
        *(["9000001", code[0], code[:3], code] for code in ("A47J", "H05B")),
    ),
    table(
        ["patent_id", "patent_type", "patent_date", "patent_title"],
        ["9000001", "utility", "2016-03-22", "Kettle"],
    ),
)


@pytest.mark.parametrize("tables", [OLD_PATENTSVIEW, NEW_PATENTSVIEW, NEW_PATENTSVIEW[::-1]])
def test_patentsview_tables_are_joined_by_patent_id(tmp_path, tables):
    (kettle, cup), tally = read(tmp_path, *tables)
    assert (claims_of(kettle), kettle.subclasses) == (CLAIMS, ("A47J", "H05B"))
    assert (kettle.date, kettle.title, kettle.kind) == (date(2016, 3, 22), "Kettle", "utility")
    assert (cup.kind, cup.date, tally.skipped) == ("design", None, {})


@pytest.mark.parametrize(
    "content",
    [
        f'cpc_ids,id,date,text\n"A47J,H05B",9000001,2016-03-22,"{POT}"\n',
        f'{{"cpc_ids": "A47J,H05B", "id": 9000001, "date": "2016-03-22", "text": "{POT}"}}\n',
        f',id,date,text,A01B,A47J,H05B\n0,9000001.0,2016-03-22,"{POT}",0,1,1\n',
        f'sep=;\nClaims;;\n\n Patent No. ;DATE;CPC;Claim Text\n;;;\n9000001;22.03.2016;A47J 27/21 H05B;"{POT}";\n',  # noqa: E501
        f'id|date|cpc|wording\n="9000001"|3/22/2016|A47J,H05B|{POT}\nid|date|cpc|wording\n',
        f'id, date, cpc, abstract, claim\n9000001, 42451, A47J H05B, A pot for tea., "{POT}"\n',
    ],
)
def test_a_table_is_read_however_it_was_saved(tmp_path, content):
    (patent,), tally = read(tmp_path, content)
    assert (patent.id, patent.date, patent.claims[0].text) == ("9000001", date(2016, 3, 22), POT)
    assert (patent.subclasses, tally.skipped) == (("A47J", "H05B"), {})


def test_ids_stay_strings(tmp_path):
    written = ["D700123", "0700123", "RE49889", "PP12345"]
    patents, _ = read(tmp_path, table(["id", "text"], *([name, POT] for name in written)))
    assert ids(patents) == written
    assert [patent.kind for patent in patents] == ["design", "utility", "utility", "plant"]


def test_a_cell_may_hold_a_whole_claim_set(tmp_path):
    (patent,), _ = read(tmp_path, table(["publication_number", "claims"], ["US1", PASTED]))
    assert claims_of(patent) == CLAIMS


def test_rows_with_no_id_form_a_patent_while_their_numbers_rise(tmp_path):
    rows = [[1, FIRST], [2, SECOND], [1, POT]]
    (kettle, pot), _ = read(tmp_path, table(["Claim #", "Claim"], *rows))
    assert (claims_of(kettle), claims_of(pot)) == (CLAIMS, [(1, (), POT)])


def test_a_table_given_twice_gives_its_claims_once(tmp_path):
    (kettle, _), tally = read(tmp_path, NEW_PATENTSVIEW[0], NEW_PATENTSVIEW[0])
    assert (claims_of(kettle), tally.skipped) == (CLAIMS, {"duplicate": 3})


def test_two_columns_of_claims_need_a_choice(tmp_path):
    content = table(["id", "Filed", "Granted"], ["US1", POT, FIRST])
    with pytest.raises(InputError, match="any of 'Filed', 'Granted'; name one with --column"):
        read(tmp_path, content)
    with pytest.raises(InputError, match="no column 'final'; it has 'id', 'Filed', 'Granted'"):
        read(tmp_path, content, column="final")
    assert read(tmp_path, content, column="granted")[0][0].claims[0].text == FIRST


def test_a_workbook_is_read_from_whichever_sheet_has_claims(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Exported on Monday"])
    sheet = book.create_sheet("Data")
    for row in (
        ["Claims"],
        [],
        ["Patent Number", "Date", "No.", "Claim"],
        [9000001, datetime(2016, 3, 22), 1, FIRST],
        [None, None, 2, SECOND],
    ):
        sheet.append(row)
    (patent,), _ = read(tmp_path, saved(book))
    assert (patent.id, patent.date, claims_of(patent)) == ("9000001", date(2016, 3, 22), CLAIMS)


@pytest.mark.parametrize(
    "text",
    [
        *("20160322", "2016/3/22", "2016-03-22T00:00:00Z", "2016-03-22 00:00:00 UTC", "42451"),
        *("22.03.2016", "22/03/2016", "3/22/16", "22-Mar-16", "Tuesday, March 22nd, 2016"),
    ],
)
def test_dates_are_read_in_their_many_spellings(text):
    assert unambiguous_date(text) == date(2016, 3, 22)


def test_one_plain_date_settles_the_order_of_a_tables_others(tmp_path):
    rows = [["US1", "01/02/2024", POT], ["US2", "13/02/2024", POT]]
    patents, _ = read(tmp_path, table(["id", "date", "text"], *rows))
    assert [patent.date for patent in patents] == [date(2024, 2, 1), date(2024, 2, 13)]


def test_an_ambiguous_date_is_never_guessed(tmp_path):
    content = table(["id", "date", "text"], ["US1", "01/02/2024", POT])
    (patent,), tally = read(tmp_path, content)
    assert patent.date is None
    assert "'01/02/2024' may have the day or the month first" in tally.faults[0]
    with pytest.raises(InputError, match="--day-first"):
        read(tmp_path, content, selection=Selection(since=date(2024, 1, 1)))


CELLS = st.text('ab ,;|\t"\\\n°µ', max_size=12).map(lambda text: f"A pot comprising {text} a lid.")


@settings(derandomize=True, deadline=None, max_examples=25)
@given(
    st.lists(CELLS, min_size=1, max_size=4),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
    st.sampled_from(["utf-8", "utf-16", "cp1252"]),
)
def test_whatever_a_csv_writer_writes_is_read_back(
    tmp_path_factory, texts, delimiter, quoting, encoding
):
    rows = ([text, f"US{n}"] for n, text in enumerate(texts))
    content = table(["text", "id"], *rows, delimiter=delimiter, quoting=quoting)
    patents, _ = read(tmp_path_factory.mktemp("table"), content.encode(encoding))
    assert [patent.claims[0].text for patent in patents] == texts


def test_a_table_copied_in_a_code_fence_is_read(tmp_path):
    (patent,), tally = read(tmp_path, "```csv\nid,text\nUS1,A cafe\u0301 pot.\n```\n")
    assert (patent.claims[0].text, tally.skipped) == ("A caf\u00e9 pot.", {})


def test_a_column_of_references_is_not_taken_for_the_claims(tmp_path):
    with pytest.raises(InputError, match="no column of claim text"):
        read(tmp_path, table(["patent_id", "dependent"], ["US1", "claim 1"]))


def test_a_long_cell_comes_through_the_join_whole(tmp_path):
    long = f"A pot comprising {'a rim, ' * 900}and a lid."
    rows = [["US1", long], ["US2", POT], ["US1", SECOND]]
    (first, second), _ = read(tmp_path, table(["id", "text"], *rows))
    assert [claim.text for claim in (*first.claims, *second.claims)] == [long, SECOND, POT]


@pytest.mark.parametrize(
    "preamble", ["1. A kit comprising:", "Claims\nA kit, comprising:", "1. Kit"]
)
@pytest.mark.parametrize("element", ["a pin of {} mm;", "a pin, {} mm long, in steel;"])
def test_a_claim_of_many_like_lines_is_no_table(tmp_path, preamble, element):
    path = tmp_path / "claim.txt"
    path.write_text("\n".join([preamble, *map(element.format, range(12)), "a lid."]))
    ((claim,),) = (patent.claims for patent in read_patents([path]))
    assert claim.text.count("\n") == 13


@pytest.mark.parametrize(
    ("day_first", "other", "month"),
    [(None, "", 2), (True, "", 2), (False, "", 1), (None, "03.22.2016", 1)],
)
def test_a_dotted_date_has_its_day_first_unless_told_or_shown(day_first, other, month):
    order = DateOrder(day_first)
    order.observe(other)
    assert order.read("01.02.2024").month == month
