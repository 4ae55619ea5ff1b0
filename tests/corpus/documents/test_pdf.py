"""PDFs that are written here, a string at a time, in Courier: a character is 0.6 em wide."""

import io

import pytest
from PIL import Image

from claimctl.corpus.formats.pdf.document import MAX_PAGES
from claimctl.errors import InputError
from tests.corpus.documents.test_furniture import CLAIMS, LINES
from tests.corpus.samples import read, told


def pdf(*pages, rotate=0):
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Count {len(pages)} /MediaBox [0 0 612 792] /Rotate {rotate} "
        f"/Kids [{' '.join(f'{3 + 2 * n} 0 R' for n in range(len(pages)))}] /Resources << /Font << "
        "/F << /Type /Font /Subtype /Type1 /BaseFont /Courier >> >> >> >>",
    ]
    for page in map("\n".join, pages):
        objects.append(f"<< /Type /Page /Parent 2 0 R /Contents {len(objects) + 2} 0 R >>")
        objects.append(f"<< /Length {len(page)} >>\nstream\n{page}\nendstream")
    body = "".join(f"{n} 0 obj\n{x}\nendobj\n" for n, x in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<< /Root 1 0 R >>\n%%EOF".encode("cp1252")


def put(text, x, down, size=10, matrix="1 0 0 1"):
    return f"BT /F {size} Tf {matrix} {x} {792 - down} Tm ({text}) Tj ET"


def column(lines, x=90, size=10, leading=14):
    return [put(line, x, 100 + leading * n, size) for n, line in enumerate(lines)]


def picture(x, down, width, height):
    return f"q {width} 0 0 {height} {x} {792 - down} cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q"


def claims(folder, content):
    (patent,), _ = read(folder, content)
    return [claim.text for claim in patent.claims]


@pytest.mark.parametrize(("x", "every"), [(60, 5), (60, 1), (540, 5)])
def test_line_numbers_heads_and_stamps_go(tmp_path, x, every):
    def page(number, lines):
        counts = [put(n, x, 86 + 14 * n) for n in range(every, len(lines) + 1, every)]
        edges = [put("Feeder, second draft", 90, 40), put(f"File 77, sheet {number}", 90, 760)]
        stamps = [put("RECEIVED", 20, 400, matrix="0 1 -1 0"), put("DRAFT", 150, 200, 60)]
        return [*counts, *edges, *stamps, *column(lines)]

    content = pdf(page(1, LINES[:10]), page(2, LINES[10:]))
    assert claims(tmp_path, content) == CLAIMS
    assert len(told(tmp_path, content)) == 2


@pytest.mark.parametrize("offset", [0, 5])
def test_two_columns_are_read_in_order_whatever_order_they_are_drawn_in(tmp_path, offset):
    right = [put(line, 320, 100 + offset + 12 * n, 9) for n, line in enumerate(LINES[12:])]
    gutter = [put(n, 303, 88 + 12 * n, 8) for n in (5, 10)]
    heads = [put("US 9,000,001 B2", 260, 60), put(3, 170, 80), put(4, 440, 80)]
    assert (
        claims(tmp_path, pdf([*right, *gutter, *heads, *column(LINES[:12], 55, 9, 12)])) == CLAIMS
    )


def test_a_character_past_the_first_plane_is_read_whole(tmp_path):
    cmap = "1 beginbfchar <58> <D835DC65> endbfchar"  # `X` shows the italic x of an equation.
    stream = f"9 0 obj\n<< /Length {len(cmap)} >>\nstream\n{cmap}\nendstream\nendobj\n".encode()
    content = pdf(column(["1. A pot with X lids."])).replace(b"trailer", stream + b"trailer")
    content = content.replace(b"/Courier", b"/Courier /ToUnicode 9 0 R")
    assert claims(tmp_path, content) == ["A pot with \U0001d465 lids."]


def test_the_wide_spaces_of_justified_lines_are_no_gutter(tmp_path):
    lines = [
        line.replace(" ", "  ")
        for line in (
            "1. A pot with a rim and a lid that is",
            "of tin or of a wax and a gum in an oil.",
        )
    ]
    assert claims(tmp_path, pdf(column(lines))) == [
        "A pot with a rim and a lid that is of tin or of a wax and a gum in an oil."
    ]


def test_a_drafters_breaks_are_kept_and_wraps_are_joined(tmp_path):
    lines = [
        "1. A feeder comprising:",
        "  a hopper that holds seed and has a cylin-",
        "drical wall, the wall being clear all round;",
        "  a roof; and",
        "  a perch.",
    ]
    assert claims(tmp_path, pdf(column(lines))) == [
        "A feeder comprising:\na hopper that holds seed and has a cylindrical wall, the wall being "
        "clear all round;\na roof; and\na perch."
    ]


def test_scripts_struck_words_and_pictures_keep_their_meaning(tmp_path):
    page = [
        put("1. A tin wax of 10", 90, 100),
        put("-3", 198, 96, 6),
        put("g of H", 211, 100),
        put("2", 247, 102, 6),
        put("O and", 250.6, 100),
        picture(290, 102, 40, 12),
        put("in it.", 340, 100),
        f"120 {792 - 97} m 138 {792 - 97} l S",
    ]
    assert claims(tmp_path, pdf(page)) == ["A wax of 10⁻³ g of H₂O and [Picture] in it."]


def test_a_stacked_fraction_is_put_on_its_line(tmp_path):
    formula = [put("a+b", 180, 93), f"179 {792 - 97} m 199 {792 - 97} l S", put("2", 186, 107)]
    page = [put("1. A wax where", 90, 100), *formula, put("< 4.", 205, 100)]
    assert claims(tmp_path, pdf(page)) == ["A wax where ((a+b)/2) < 4."]


def test_a_column_of_notes_beside_the_claims_is_left_out(tmp_path):
    notes = [put("Page 4", 420, 100 + 14 * n) for n, line in enumerate(LINES) if line[1] == "."]
    content = pdf([put("Basis", 420, 80), *column(LINES), *notes])
    assert claims(tmp_path, content) == CLAIMS
    assert told(tmp_path, content) == ["left out the notes beside the claims, such as “Page 4”"]


def test_a_page_that_lies_on_its_side_is_read_upright(tmp_path):
    page = [put(line, 100 + 14 * n, 700, matrix="0 1 -1 0") for n, line in enumerate(LINES)]
    assert claims(tmp_path, pdf(page, rotate=90)) == CLAIMS


def test_a_scan_is_named_as_one(tmp_path):
    Image.new("L", (60, 80), 200).save(scan := io.BytesIO(), "PDF")
    stamped = [picture(0, 792, 612, 792), put("Received 4 March", 90, 40)]
    for content in (scan.getvalue(), pdf(stamped)):
        with pytest.raises(InputError, match="is a scan with no text layer; run OCR"):
            read(tmp_path, content)
    assert told(tmp_path, pdf(column(LINES), stamped)) == [
        "has pages that are pictures with no text layer, which were not read: 2"
    ]


def test_a_pdf_past_a_limit_is_refused(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="has 1,001 pages, over the limit of 1,000"):
        read(tmp_path, pdf(*[[]] * (MAX_PAGES + 1)))
    monkeypatch.setattr("claimctl.corpus.chunks.MAX_FILE", 1_000_000)
    with pytest.raises(InputError, match="the PDF is over the limit of 1 MB"):
        read(tmp_path, pdf(column(LINES)) + b" " * 1_000_000)
