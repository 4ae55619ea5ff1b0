import bz2
import gzip
import io
import json
import lzma
import tarfile
from datetime import date

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from claimctl.corpus import Tally, read_patents
from tests.corpus import samples
from tests.corpus.samples import (
    CLAIMS,
    FIRST,
    SECOND,
    claims_of,
    grant,
    ids,
    read,
    record,
    saved,
    write,
    zipped,
)

FORMATS = {
    "US9000001B2": grant(),
    "US9000001B2 v2.5": samples.PATDOC,
    "US20160000001A1": samples.EARLY_APPLICATION,
    "EP0900001B1": samples.EPO,
    "US9000001": samples.APS,
    "US9000001B2 lines": record(),
    "US9000001B2 wrapped": json.dumps({"patents": [json.loads(record())]}),
    "US-9000001-B2": json.dumps([samples.BIGQUERY], indent=2),
    "US20160000001A1-20160322": json.dumps(samples.HUPD, indent=4),
    "9000001": samples.TABLE,
}


def tarred(content):
    buffer, member = io.BytesIO(), tarfile.TarInfo("./2016/patent")
    member.size = len(content)
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]
)
def test_every_format_gives_the_same_patent(tmp_path, name, encoding, newline):
    (patent,), tally = read(tmp_path, FORMATS[name].replace("\n", newline).encode(encoding))
    assert (patent.id, claims_of(patent)) == (name.split()[0], CLAIMS)
    assert (patent.date, patent.title, patent.subclasses) == (
        date(2016, 3, 22),
        "Kettle",
        ("A47J",),
    )
    assert not tally.faults


def test_a_numeric_id_may_follow_the_claims(tmp_path):
    (patent,), _ = read(tmp_path, json.dumps({"claims": [FIRST, SECOND], "id": 9000001}))
    assert (patent.id, claims_of(patent)) == ("9000001", CLAIMS)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le", "utf-16-be", "utf-32"])
def test_an_unannounced_encoding_is_recognised(tmp_path, encoding):
    (patent,), _ = read(tmp_path, "1. A “warm” gap of 5 µm.".encode(encoding))
    assert patent.claims[0].text == "A “warm” gap of 5 µm."


@pytest.mark.parametrize(
    "pack",
    [
        gzip.compress,
        bz2.compress,
        lambda content: bz2.compress(content, compresslevel=1),
        lzma.compress,
        tarred,
        lambda content: zipped(readme="Weekly data.", week=content),
        lambda content: gzip.compress(zipped(inner=zipped(week=gzip.compress(content)))),
    ],
)
def test_archives_are_read_as_they_are(tmp_path, pack):
    patents, _ = read(tmp_path, pack((grant() + grant("09000002")).encode()))
    assert ids(patents) == ["US9000001B2", "US9000002B2"]


def test_a_folder_is_read_throughout_and_its_strays_counted(tmp_path):
    for name in ("a", "b"):
        (tmp_path / name).mkdir()
        write(tmp_path / name, samples.PASTED, "claims.txt")
    write(tmp_path, b"\x89PNG\0\0\0\0\1\2", "figure.png")
    write(tmp_path, grant(), ".hidden")
    tally = Tally()
    assert ids(read_patents([tmp_path], tally=tally)) == ["claims", f"{tmp_path}/b/claims.txt"]
    assert tally.skipped == {"not_patents": 1}


@pytest.mark.parametrize(
    "content",
    [
        samples.CLAIMS_XML,
        f"<html><head><title>x</title></head><body><h2>Claims (2)</h2><ol><li>"
        f"{FIRST.replace(chr(10), '<br>')}<li>{SECOND}</ol><script>1. A</script></body></html>",
    ],
)
def test_claims_copied_out_of_markup_are_read(tmp_path, content):
    (patent,), _ = read(tmp_path, content)
    assert claims_of(patent) == CLAIMS


def test_a_control_character_in_a_web_page_does_no_harm(tmp_path):
    (patent,), _ = read(tmp_path, "<html><ol><li>A pot\x1c with a lid.</ol>")
    assert claims_of(patent) == [(1, (), "A pot with a lid.")]


def test_undeclared_entities_become_their_characters(tmp_path):
    claim = (
        "<claim><claim-text>1. A &ldquo;warm&rdquo; &agr; &odd; &co; &amp;lt;</claim-text></claim>"
    )
    (first, _), _ = read(tmp_path, grant("1", claim, '<!ENTITY co "cup">') + grant())
    assert first.claims[0].text == "A “warm” α &odd; cup &lt;"


def test_markup_that_marks_only_a_ranges_ends_gives_the_whole_range(tmp_path):
    claim = (
        '<claim num="6"><claim-text>6. The kettle of any one of <claim-ref idref="CLM-00001">'
        'claims 1</claim-ref> to <claim-ref idref="CLM-00003">3</claim-ref>.</claim-text></claim>'
    )
    (patent,), _ = read(tmp_path, grant(claims=claim))
    assert patent.claims[0].depends_on == (1, 2, 3)


@pytest.mark.parametrize(
    "content",
    [
        json.dumps({"seconds": 1, "claims": [{"text": FIRST, "spans": ["x"]}, {"text": "A pot."}]}),
        json.dumps({"text": FIRST}) + "\n" + json.dumps({"text": "A pot."}),
        json.dumps([FIRST, "A pot."]),
        json.dumps({"claims": [{"spans": FIRST.split("\n")}, {"spans": ["A pot."]}]}),
        f'text\n"{FIRST}"\nA pot.\n',
        f"{FIRST}\n\nA pot.",
    ],
)
def test_bare_claims_from_any_generator_are_read(tmp_path, content):
    patents, _ = read(tmp_path, content)
    assert [claim.text for patent in patents for claim in patent.claims] == [FIRST, "A pot."]


def test_word_gives_its_automatic_numbers_and_hides_its_deletions(tmp_path):
    document = docx.Document()
    levels = "".join(
        f'<w:lvl w:ilvl="{depth}"><w:start w:val="{start}"/><w:numFmt w:val="{style}"/>'
        f'<w:lvlText w:val="{text}"/></w:lvl>'
        for depth, start, style, text in [(0, 21, "decimal", "%1."), (1, 1, "lowerLetter", "(%2)")]
    )
    lists, w = document.part.numbering_part.element, nsdecls("w")
    lists.insert(0, parse_xml(f'<w:abstractNum {w} w:abstractNumId="90">{levels}</w:abstractNum>'))
    lists.append(parse_xml(f'<w:num {w} w:numId="90"><w:abstractNumId w:val="90"/></w:num>'))
    document.add_heading("Claims")
    for depth, text in [(0, "A pot comprising:"), (1, "a rim; and"), (1, "a lid."), (0, "The pot")]:
        paragraph = document.add_paragraph(text)
        place = paragraph._p.get_or_add_pPr().get_or_add_numPr()
        place.get_or_add_numId().val, place.get_or_add_ilvl().val = 90, depth
    paragraph.add_run(" or pan").font.strike = True
    for change, text in [("del", " of claim 9."), ("ins", " of claim 21.")]:
        paragraph._p.append(parse_xml(f"<w:{change} {w}><w:r><w:t>{text}</w:t></w:r></w:{change}>"))
    (patent,), _ = read(tmp_path, saved(document))
    assert claims_of(patent) == [
        (21, (), "A pot comprising:\n(a) a rim; and\n(b) a lid."),
        (22, (21,), "The pot of claim 21."),
    ]


def test_a_word_style_needs_no_name(tmp_path):
    document = docx.Document()
    document.add_paragraph("1. A pot.", "Body Text").style.name = None
    (patent,), _ = read(tmp_path, saved(document))
    assert claims_of(patent) == [(1, (), "A pot.")]


def test_word_numbers_that_come_from_a_style_are_counted(tmp_path):
    document = docx.Document()
    for text in ("Kettle with a lid", "Kettle with a spout"):
        document.add_paragraph(text, style="List Number")
    (patent,), _ = read(tmp_path, saved(document))
    assert claims_of(patent) == [(1, (), "Kettle with a lid"), (2, (), "Kettle with a spout")]


@pytest.mark.parametrize(
    ("name", "patents", "claims", "skipped"),
    [
        ("grant_v40_weekly_ipg050104.xml", 4, 78, {}),
        ("grant_v43_weekly_ipg130416.xml", 4, 25, {}),
        ("grant_v45_concatenated.xml", 2, 29, {}),
        ("application_v46.xml", 1, 18, {"cancelled": 18}),
        ("grant_v47_design.xml", 1, 1, {}),
        ("grant_v25_utility.xml", 1, 22, {}),
        ("grant_v25_weekly_design.xml", 14, 14, {}),
        ("application_pap_v15.xml", 1, 21, {}),
        ("grant_aps_single.txt", 1, 3, {}),
        ("epo_grant_v15.xml", 1, 12, {"not_english": 24}),
        ("patentsview_first_claims_onehot_cpc.csv", 50, 50, {}),
    ],
)
def test_every_claim_of_a_real_file_is_accounted_for(real_data, name, patents, claims, skipped):
    tally = Tally(strict=True)
    found = list(read_patents([real_data / "formats" / name], tally=tally))
    assert (len(found), sum(len(patent.claims) for patent in found)) == (patents, claims)
    assert tally.skipped == skipped
    assert all(patent.date and (patent.subclasses or patent.kind == "design") for patent in found)
