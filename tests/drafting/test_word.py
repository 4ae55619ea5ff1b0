import io
import subprocess

import docx
import pytest
from docx.shared import Inches

from claimctl.drafting.amendments import CLEAN_COPY
from claimctl.drafting.opening import open_as_drafts
from claimctl.drafting.word import as_docx
from tests.corpus.samples import saved
from tests.fixtures.commands import claimctl_json
from tests.fixtures.tools import tool

NESTED = """What is claimed is:

1. A <b>kettle</b> of 5 µm steel comprising:
    a body having:
        a base; and
        a wall with:
            a window;
    a lid; and
    a spout.

2. (canceled)

3. (previously amended) The kettle of claim 1, wherein the lid is of [[tin]] iron.

4. A pump comprising:
a piston having:
  a ring; and
a valve.
"""


def reopened(content):
    (draft,) = open_as_drafts("claims.docx", content).drafts
    return draft.before + draft.text + draft.after


def paragraphs(text):
    found = docx.Document(io.BytesIO(as_docx(text))).paragraphs
    return [(p.text, (p.paragraph_format.left_indent or Inches(0)).inches) for p in found]


def test_each_level_stands_further_in():
    indents = [indent for _, indent in paragraphs(NESTED)]
    assert indents == [0, 0, 0.75, 1.25, 1.25, 1.75, 0.75, 0.75, 0, 0, 0, 0.25, 0.5, 0.25]
    assert paragraphs(NESTED.replace("    ", "\t")) == paragraphs(NESTED)


@pytest.mark.parametrize("text", [NESTED, f"Docket 7\nCLAIMS\n\n{NESTED}\nABSTRACT\n\nIt boils.\n"])
def test_an_exported_file_opens_as_the_same_text(text):
    assert reopened(as_docx(text)) == text


def test_an_amendment_without_its_markup_is_labelled_once_and_on_every_page():
    amended = "1. (Currently Amended) A pot of iron.\n"
    exported = as_docx(amended)
    assert docx.Document(io.BytesIO(exported)).sections[0].header.paragraphs[0].text == CLEAN_COPY
    for text in (amended, reopened(exported)):
        assert [line for line, _ in paragraphs(text)] == [CLEAN_COPY, amended.strip()]


def test_superscripts_subscripts_and_placeholders_survive_a_round_trip():
    text = "1. A gel of 10⁻³ Pa·s in H₂O, with T_{g} over x^{0.5}, of the formula [Picture].\n"
    (paragraph,) = docx.Document(io.BytesIO(exported := as_docx(text))).paragraphs
    assert [run.text for run in paragraph.runs if run.font.superscript] == ["-3", "0.5"]
    assert [run.text for run in paragraph.runs if run.font.subscript] == ["2", "g"]
    assert [run.text for run in paragraph.runs if run.font.highlight_color] == ["[Picture]"]
    assert reopened(exported) == text


def test_spans_that_run_on_get_a_paragraph_each_and_control_characters_go():
    assert paragraphs("A kettle comprising: a\x01body; and a lid.") == [
        ("1. A kettle comprising:", 0),
        ("a body; and", 0.25),
        ("a lid.", 0.25),
    ]


@pytest.mark.parametrize("text", [NESTED, " ".join(NESTED.split("\n")[2:9])])
def test_an_exported_file_splits_as_its_text_does(tmp_path, text):
    (tmp_path / "claims.txt").write_text(text)
    (tmp_path / "claims.docx").write_bytes(as_docx(text))
    as_text, as_word = (claimctl_json("split", tmp_path / f"claims.{e}") for e in ("txt", "docx"))
    assert as_word == as_text


def test_another_writers_indents_are_kept():
    document = docx.Document()
    document.styles["Body Text"].paragraph_format.left_indent = Inches(0.5)
    document.add_paragraph("1. A kettle comprising:")
    document.add_paragraph("a body having:", "Body Text")
    document.add_paragraph("a base;").paragraph_format.first_line_indent = Inches(1)
    document.add_paragraph("\ta lid.")
    expected = "1. A kettle comprising:\n    a body having:\n        a base;\n    a lid.\n"
    assert reopened(saved(document)) == expected


def test_the_levels_of_an_automatic_list_are_nested():
    document = docx.Document()
    for level, text in [(0, "1. A pot comprising:"), (1, "a lid with:"), (2, "a knob.")]:
        item = document.add_paragraph(text, "List Paragraph")._p.pPr.get_or_add_numPr()
        item.get_or_add_ilvl().val, item.get_or_add_numId().val = level, 1
    assert reopened(saved(document)) == "1. A pot comprising:\n    a lid with:\n        a knob.\n"


@pytest.mark.slow
def test_a_file_saved_again_by_libreoffice_opens_the_same(tmp_path):
    (tmp_path / "claims.docx").write_bytes(as_docx(NESTED))
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    convert = ["--headless", "--convert-to", "docx", "--outdir", "again", "claims.docx"]
    subprocess.run([tool("soffice"), profile, *convert], cwd=tmp_path, check=True, timeout=600)
    assert reopened((tmp_path / "again/claims.docx").read_bytes()) == NESTED
