"""One application with all that word processors add, as Word holds it and LibreOffice saves it."""

import io
import subprocess
import zlib

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Inches
from PIL import Image

from claimctl.corpus import import_corpus, read_description, read_patents
from claimctl.drafting.opening import open_as_drafts
from claimctl.errors import InputError
from tests.corpus.samples import claims_of, read, saved, told, write, zipped
from tests.fixtures.tools import tool

W = nsdecls("w")
DESCRIPTION = [
    "BACKGROUND",
    "Wax for skis wears off within a day, and a skier who is far from the lodge then has no way to "
    "put more of it on, since the wax has to be melted with an iron before it can be spread.",
]
ABSTRACT = "A wax holds graphite, and is rubbed on cold."
CLAIMS = [
    (1, (), "A wax comprising:\n(a) a paraffin of 10³ Pa·s; and\n(b) 5 μg of C₂F₄ at 20 °C."),
    (2, (1,), "The wax of claim 1, having the formula [Picture] and no solvent."),
    (3, (2,), "The wax of claim 2, wherein the paraffin is soft."),
]


def application():
    document = docx.Document()
    levels = "".join(
        f'<w:lvl w:ilvl="{depth}"><w:start w:val="1"/><w:numFmt w:val="{style}"/>'
        f'<w:lvlText w:val="{text}"/></w:lvl>'
        for depth, style, text in [(0, "decimal", "%1."), (1, "lowerLetter", "(%2)")]
    )
    lists = document.part.numbering_part.element
    lists.insert(0, parse_xml(f'<w:abstractNum {W} w:abstractNumId="90">{levels}</w:abstractNum>'))
    lists.append(parse_xml(f'<w:num {W} w:numId="90"><w:abstractNumId w:val="90"/></w:num>'))
    section = document.sections[0]
    section.header.paragraphs[0].text = "Wax, second draft"
    section._sectPr.xpath("w:cols")[0].addprevious(parse_xml(f'<w:lnNumType {W} w:countBy="5"/>'))

    def item(depth, *runs):
        paragraph = document.add_paragraph()
        place = paragraph._p.get_or_add_pPr().get_or_add_numPr()
        place.get_or_add_ilvl().val, place.get_or_add_numId().val = depth, 90
        for text, font in (run if isinstance(run, tuple) else (run, {}) for run in runs):
            run = paragraph.add_run(text)
            for name, value in font.items():
                setattr(run.font, name, value)
        return paragraph

    for text in ["COLD SKI WAX", DESCRIPTION[0], f"[0001] {DESCRIPTION[1]}", "What is claimed is:"]:
        document.add_paragraph(text)
    up, down = {"superscript": True}, {"subscript": True}
    item(0, "A wax comprising:")
    item(1, "a paraffin of 10", ("3", up), " Pa·s; and")
    item(1, "5 μg of C", ("2", down), "F", ("4", down), " at 20 °C.")
    Image.new("L", (40, 10)).save(drawing := io.BytesIO(), "PNG")
    pictured = item(0, "The wax of claim 1, having the formula ")
    pictured.add_run().add_picture(drawing, Inches(0.5))
    pictured.add_run(" and no solvent.")
    changed = item(
        0, "The wax of claim 2, wherein the ", ("white ", {"strike": True}), "paraffin is "
    )
    for change, tag, text in [("del", "delText", "hard"), ("ins", "t", "soft")]:
        run = f"<w:r><w:{tag}>{text}</w:{tag}></w:r>"
        changed._p.append(parse_xml(f'<w:{change} {W} w:id="1" w:author="A">{run}</w:{change}>'))
    changed.add_run(".")
    document.add_paragraph("ABSTRACT").paragraph_format.page_break_before = True
    document.add_paragraph(ABSTRACT)
    return saved(document)


def chart(*rows):
    document = docx.Document()
    table = document.add_table(0, len(rows[0]))
    table.style = "Table Grid"
    for row in rows:
        for cell, text in zip(table.add_row().cells, row, strict=True):
            cell.text = text
    return saved(document)


ONE, TWO = "A wax comprising a paraffin.", "The wax of claim 1, wherein it is soft."
CHARTS = {
    "notes": [("Claim", "Basis"), (f"1. {ONE}", "Page 4"), (f"2. {TWO}", "Claim 7 as filed")],
    "numbers": [("1", ONE), ("2", TWO)],
    "both": [
        ("No.", "Status", "Wording", "Note"),
        ("1.", "Original", ONE, "See D1."),
        ("2.", "New", TWO, ""),
    ],
    "notes first": [("Too broad?", f"1. {ONE}"), ("Ask the inventor.", f"2. {TWO}")],
    "old and new": [
        ("As filed", "As amended"),
        ("1. A gum comprising tar.", f"1. {ONE}"),
        ("2. The gum of claim 1.", f"2. {TWO}"),
    ],
}


@pytest.fixture(scope="module")
def converted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("converted")
    files = [
        write(folder, application(), "wax.docx"),
        write(folder, chart(*CHARTS["both"]), "chart.docx"),
    ]
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"

    def convert(suffix):
        command = [tool("soffice"), profile, "--headless", "--convert-to", suffix, *files]
        subprocess.run(command, cwd=folder, check=True, timeout=600, capture_output=True)
        return [file.with_suffix(f".{suffix}").read_bytes() for file in files]

    return convert


def assert_is_the_application(folder, content):
    (patent,), _ = read(folder, content)
    assert claims_of(patent) == CLAIMS
    assert (patent.title, patent.abstract) == ("COLD SKI WAX", ABSTRACT)
    assert read_description(write(folder, content)).split("\n") == DESCRIPTION
    opened = open_as_drafts("wax", content)
    assert any("has tracked changes" in notice for notice in opened.notices)
    assert any("claim 2 of wax has a picture" in notice for notice in opened.notices)


def test_word_gives_the_application(tmp_path):
    assert_is_the_application(tmp_path, application())


@pytest.mark.slow
@pytest.mark.parametrize("suffix", ["odt", "rtf", "pdf"])
def test_what_libreoffice_saves_reads_as_the_word_file_does(tmp_path, converted, suffix):
    whole, table = converted(suffix)
    assert_is_the_application(tmp_path, whole)
    if suffix != "pdf":
        assert claims_of(read(tmp_path, table)[0][0]) == [(1, (), ONE), (2, (1,), TWO)]


def test_an_opened_application_leaves_only_its_claims_to_edit():
    (draft,) = open_as_drafts("wax.docx", application()).drafts
    assert draft.text.startswith("What is claimed is:\n\n1. A wax comprising:\n    (a) a paraffin")
    assert draft.text.rstrip().endswith("is soft.")
    assert (draft.title, draft.abstract) == ("COLD SKI WAX", ABSTRACT)
    assert draft.description.split("\n") == DESCRIPTION
    assert draft.before.startswith("COLD SKI WAX\nBACKGROUND\n[0001] Wax")
    assert draft.after == f"ABSTRACT\n{ABSTRACT}\n"


def html_table(rows):
    cells = ("".join(f"<td><p>{cell}</p></td>" for cell in row) for row in rows)
    return f"<html><table><tr>{'<tr>'.join(cells)}</table></html>"


@pytest.mark.parametrize("name", CHARTS)
@pytest.mark.parametrize("make", [lambda rows: chart(*rows), html_table], ids=["Word", "HTML"])
def test_of_a_table_only_the_claims_are_read(tmp_path, name, make):
    (patent,), _ = read(tmp_path, content := make(CHARTS[name]))
    assert claims_of(patent) == [(1, (), ONE), (2, (1,), TWO)]
    assert len(told(tmp_path, content)) == (name != "numbers")


def test_a_claim_chart_has_a_row_for_each_element(tmp_path):
    rows = [("1[pre]", "A wax comprising:", "D1"), ("1[a]", "a paraffin.", "D2"), ("2", TWO, "D1")]
    (patent,), _ = read(tmp_path, chart(*rows))
    assert claims_of(patent) == [(1, (), "A wax comprising:\na paraffin."), (2, (1,), TWO)]


def test_a_table_inside_a_claim_keeps_its_numbers(tmp_path):
    table = html_table([("Wax", "Parts"), ("paraffin", "12"), ("graphite", "3")])[6:-7]
    (patent,), _ = read(tmp_path, f"<html><p>1. A wax made of:{table}<p>2. {TWO}")
    assert patent.claims[0].text == "A wax made of:\nWax Parts\nparaffin 12\ngraphite 3"


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        (r"10{\super 3} and H\sub 2\nosupersub O and x{\up6 2}", "10³ and H₂O and x²"),
        (r"{\strike tin }{\deleted zinc }{\v note }iron", "iron"),
        (r"5 {\f1 m}m at {\f1\'b3}9\'b0 \u8804?\u8805\'3f", "5 μm at ≥9° ≤≥"),
        (r'{\field{\*\fldinst SYMBOL 109 \\f "Symbol"}{\fldrslt\f1 m}}m', "μm"),
        (r"{\field{\*\fldinst {EQ \\f(1,2)}}{\fldrslt }} cup", "1/2 cup"),
        (r'{\field{\*\fldinst{HYPERLINK "x"}}{\fldrslt{tin}}}{\footnote note}', "tin"),
        (r"{\object\objemb{\*\objdata 00}{\result{\pict 00}}}", "[Picture]"),
        ("{\\*\\shppict{\\pict\\bin3 {{\\}}{\\nonshppict{\\pict 00}}", "[Picture]"),
        ("ti\r\nn\\~\\{a\\}\\emdash b", "tin\xa0{a}—b"),
    ],
)
def test_rtf_is_read_as_it_is_shown(tmp_path, source, shown):
    fonts = r"{\fonttbl{\f0\froman\fcharset0 Times;}{\f1\fcharset2{\*\panose 05}Symbol;}}"
    rtf = rf"{{\rtf1\ansi{fonts}{{\header Draft\par}}{{\pntext 7.\tab}}A pot of {source}.\par}}"
    assert claims_of(read(tmp_path, rtf)[0][0]) == [(7, (), f"A pot of {shown}.")]


def odt(body, **parts):
    names = ("office", "text", "style", "drawing")
    spaces = " ".join(
        f'xmlns:{x[:4] if x == "drawing" else x}="urn:oasis:names:tc:opendocument:xmlns:{x}:1.0"'
        for x in names
    )
    content = (
        f'<office:document-content {spaces} xmlns:xlink="http://www.w3.org/1999/xlink">'
        f"<office:body><office:text>{body}</office:text></office:body></office:document-content>"
    )
    return zipped(
        mimetype="application/vnd.oasis.opendocument.text", **{"content.xml": content}, **parts
    )


def test_an_opendocument_formula_is_written_out_and_a_note_is_not(tmp_path):
    frame = '<draw:frame><draw:object xlink:href="./Object 1"/></draw:frame>'
    note = "<office:annotation><text:p>Too broad?</text:p></office:annotation>"
    formula = '<math xmlns="http://www.w3.org/1998/Math/MathML"><mfrac><mi>a</mi><mi>b</mi></mfrac></math>'
    content = odt(
        f"<text:p>1. A pot{note} of<text:s/>{frame}.</text:p>", **{"Object 1/content.xml": formula}
    )
    assert claims_of(read(tmp_path, content)[0][0]) == [(1, (), "A pot of a/b.")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (rb"{\rtf1 1. A pot.\par 2. A pa", "the RTF is cut short"),
        (odt("<text:p>"), "the OpenDocument text cannot be read"),
        (odt("", **{"META-INF/manifest.xml": "<encryption-data/>"}), "needs a password"),
    ],
    ids=["RTF", "ODT", "password"],
)
def test_a_damaged_document_is_named(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


def test_a_manifest_that_cannot_be_unpacked_is_damage_too(tmp_path):
    content = odt("", **{"META-INF/manifest.xml": "<manifest/>"})
    checksum = zlib.crc32(b"<manifest/>").to_bytes(4, "little")
    with pytest.raises(InputError, match="the OpenDocument text cannot be read: Bad CRC"):
        read(tmp_path, content.replace(checksum, bytes(4)))


def test_a_corpus_keeps_an_applications_description_only_when_asked(tmp_path):
    file = write(tmp_path, application())
    for asked, description in ((False, ""), (True, "\n".join(DESCRIPTION))):
        import_corpus([file], tmp_path / f"{asked}", descriptions=asked)
        (patent,) = read_patents([tmp_path / f"{asked}"])
        assert (patent.abstract, patent.description) == (ABSTRACT, description)
