"""Scripts, formulas and pictures in XML, web pages and cells, and the EPO's sets of claims."""

import io
import json
import zipfile

import openpyxl
import pytest

from tests.corpus.samples import EPO, claims_of, grant, read, told, zipped


def claim(text):
    return f"<claim><claim-text>1. A pot of {text}.</claim-text></claim>"


def shown(folder, content):
    (patent,), _ = read(folder, content)
    return patent.claims[0].text.removeprefix("A pot of ").removesuffix(".")


CONTAINERS = {
    "USPTO": lambda text: grant(claims=claim(text)),
    "web page": lambda text: f"<html><p>1. A pot of {text}.</p></html>",
    "JSON": lambda text: json.dumps({"id": "pot", "claims": f"1. A pot of {text}."}),
}


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("10<sup>3 </sup>Pa", "10³ Pa"),
        ("d<sub>1</sub><sup>2</sup>", "d₁²"),
        ("10<sup><i>−n</i></sup> at T<sub>g</sub>", "10⁻ⁿ at T_{g}"),
        ('<img src="ring.png"/> or tin', "[Picture] or tin"),
        ("<math><mfrac><mi>W</mi><mi>H</mi></mfrac></math>", "W/H"),
    ],
)
def test_scripts_and_pictures_survive_in_any_markup(tmp_path, container, markup, text):
    assert shown(tmp_path, CONTAINERS[container](markup)) == text


@pytest.mark.parametrize(
    ("mathml", "text"),
    [
        ("<mfrac><mrow><mi>a</mi><mo>+</mo><mi>b</mi></mrow><mn>2</mn></mfrac>", "(a+b)/2"),
        ("<mfrac><mn>1</mn><mn>2</mn></mfrac><mi>x</mi>", "(1/2)x"),
        ("<msup><mn>10</mn><mrow><mo>-</mo><mn>3</mn></mrow></msup>", "10⁻³"),
        ("<msubsup><mi>d</mi><mn>1</mn><mn>2</mn></msubsup>", "d₁²"),
        ("<msqrt><mi>x</mi><mo>-</mo><mn>1</mn></msqrt>", "√(x-1)"),
        ("<mroot><mi>x</mi><mn>3</mn></mroot>", "(x)^(1/3)"),
        ("<munderover><mo>∑</mo><mi>i</mi><mi>n</mi></munderover><mi>x</mi>", "∑ᵢⁿ x"),
        ("<mn>2</mn><mo>&InvisibleTimes;</mo><mn>3</mn>", "2 3"),
        ("<mfenced><mi>a</mi><mi>b</mi></mfenced>", "(a,b)"),
        ("<mover><mi>y</mi><mo>^</mo></mover>", "ŷ"),
        ("<mmultiscripts><mi>C</mi><mprescripts/><none/><mn>14</mn></mmultiscripts>", "¹⁴C"),
        ("<semantics><mi>x</mi><annotation>\\x</annotation></semantics>", "x"),
    ],
)
def test_mathml_keeps_its_signs_and_its_picture_is_not_counted_again(tmp_path, mathml, text):
    formula = f'<maths><img file="f.tif"/><math>{mathml}</math></maths>'
    assert shown(tmp_path, grant(claims=claim(f"({formula})"))).replace("( ", "(") == f"({text} )"


def test_a_web_pages_styles_raise_and_lower_text(tmp_path):
    page = (
        "<html><style>.c1{vertical-align:super}</style><p>1. A pot of 10<span class=c1>3</span> "
        '<font face="Symbol, serif">m</font>g of H<span style="vertical-align: sub">2</span>.'
    )
    assert shown(tmp_path, page) == "10³ μg of H₂"


def test_a_workbooks_cell_keeps_its_scripts_and_loses_its_struck_words(tmp_path):
    book = openpyxl.Workbook()
    book.active.append([0])
    book.save(file := io.BytesIO())
    # Excel keeps a cell's text among the shared strings, which openpyxl does not write.
    with zipfile.ZipFile(file) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    kind = "application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"
    listed = f'<Override PartName="/xl/strings.xml" ContentType="{kind}"/></Types>'
    parts["[Content_Types].xml"] = parts["[Content_Types].xml"].replace("</Types>", listed)
    parts["xl/worksheets/sheet1.xml"] = parts["xl/worksheets/sheet1.xml"].replace('t="n"', 't="s"')
    parts["xl/strings.xml"] = (
        '<sst xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"><si>'
        '<r><t>A pot of 10</t></r><r><rPr><vertAlign val="superscript"/></rPr><t>3</t></r>'
        "<r><rPr><strike/></rPr><t>k</t></r><r><t>g.</t></r></si></sst>"
    )
    assert shown(tmp_path, zipped(**parts)) == "10³g"


def test_a_picture_is_told(tmp_path):
    (notice,) = told(tmp_path, grant(claims=claim('<chemistry><img file="c.tif"/></chemistry>')))
    assert notice.startswith("claim 1 of US9000001B2 has a picture or an embedded object")


AMENDED = (
    '<amended-claims lang="en"><heading>Amended claims</heading><claim num="0001"><claim-text>'
    "A pot.</claim-text></claim><amended-claims-statement>No.</amended-claims-statement>"
    "</amended-claims></ep-patent-document>"
)


def test_the_set_that_is_read_is_named_where_there_are_amended_claims(tmp_path):
    both = EPO.replace("</ep-patent-document>", AMENDED)
    assert len(read(tmp_path, both)[0][0].claims) == 2
    assert told(tmp_path, both) == [
        "read the claims of EP0900001B1 as filed, and not its amended claims"
    ]
    only = EPO[: EPO.index("<claims")] + AMENDED
    assert claims_of(read(tmp_path, only)[0][0]) == [(1, (), "A pot.")]
    assert told(tmp_path, only) == ["read the claims of EP0900001B1 as amended"]


def test_a_bare_ampersand_loses_no_patent(tmp_path):
    address = EPO.replace("<B500>", "<B700>Cook & Co; R&D &#38; &amp; Dept &</B700><B500>")
    (patent,), tally = read(tmp_path, address.replace("a lid", "a nut & bolt"))
    assert (patent.claims[0].text.split("\n")[-1], tally.faults) == ("a nut & bolt.", [])


TRAY = ["Tray with a base and a lid.", "Tray according to claim 1, with a vent.", "Use of a tray."]


@pytest.mark.parametrize("between", ["\n", " "])
@pytest.mark.parametrize("heading", ["", "CLAIMS\n", "Claims ", "We claim: "])
@pytest.mark.parametrize(
    "holder", ["<claim><claim-text>{}</claim-text></claim>", "<text>{}</text>", "<p>{}</p>"]
)
def test_ops_may_give_all_claims_in_one_element(tmp_path, between, heading, holder):
    text = heading + between.join(f"{n}. {words}" for n, words in enumerate(TRAY, 1))
    response = (
        '<ops:world-patent-data xmlns:ops="http://ops.epo.org"><fulltext-document '
        f'country="EP" doc-number="9900001" kind="A1"><claims lang="EN">{holder.format(text)}'
        "</claims></fulltext-document></ops:world-patent-data>"
    )
    (patent,), _ = read(tmp_path, response)
    assert claims_of(patent) == [(1, (), TRAY[0]), (2, (1,), TRAY[1]), (3, (), TRAY[2])]
    assert patent.id == "EP9900001A1"
