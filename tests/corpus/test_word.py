import docx
import pytest
from docx.enum.style import WD_STYLE_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from tests.corpus.samples import claims_of, read, saved

NUMBERED = '<w:pStyle w:val="ListNumber"/>'


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def math(tag, *parts):
    inner = (part if part[:1] in "<" else f"<m:r><m:t>{part}</m:t></m:r>" for part in parts)
    return f"<m:{tag}>{''.join(inner)}</m:{tag}>"


def claims(folder, *paragraphs):
    document = docx.Document()
    for name, kind in [("Note", WD_STYLE_TYPE.CHARACTER), ("Aside", WD_STYLE_TYPE.PARAGRAPH)]:
        hidden = document.styles.add_style(name, kind)
        hidden.font.hidden = True
        document.styles.add_style(f"Small{name}", kind).base_style = hidden
    for properties, content in paragraphs:
        paragraph = f"<w:p {nsdecls('w', 'm')}><w:pPr>{properties}</w:pPr>{content}</w:p>"
        document.element.body.sectPr.addprevious(parse_xml(paragraph))
    (patent,), _ = read(folder, saved(document))
    return claims_of(patent)


def test_symbols_equations_and_hidden_text_are_read_as_shown(tmp_path):
    shown = {
        '<w:r><w:sym w:font="Symbol" w:char="F0A3"/></w:r>': "≤",
        '<w:r><w:sym w:font="Symbol" w:char="57"/></w:r>': "Ω",
        '<w:r><w:sym w:font="Wingdings" w:char="F0E0"/></w:r>': "\ufffd",
        run("m\uf0b0", '<w:rFonts w:ascii="Symbol"/>'): "μ°",
        run("5\uf0b0"): "5°",
        '<w:r><w:sym w:font="SymbolMT" w:char="6D"/></w:r>': "μ",
        math("oMath", math("sSup", math("e", "a+b"), math("sup", "2")), "y"): "(a+b)²y",
        math("oMath", math("acc", math("e", "y"))): "ŷ",
        f'<c:AlternateContent xmlns:c="urn:c"><c:Choice>{run("z")}</c:Choice>'
        f"<c:Fallback>{run('z')}</c:Fallback></c:AlternateContent>": "z",
        math("oMath", math("f", math("num", "a+b"), math("den", "c")), "=1"): "(a+b)/c=1",
        math("oMathPara", math("oMath", math("sSup", math("e", "x"), math("sup", "2")))): "x²",
        math("oMath", math("rad", math("deg"), math("e", math("d", math("e", "y"))))): "√((y))",
        math("oMath", "x", f"<w:del>{math('r', '<m:t>y</m:t>')}</w:del>"): "x",
        run("x") + run("y", '<w:rStyle w:val="SmallNote"/>'): "x",
        run("y", '<w:rStyle w:val="Note"/><w:vanish w:val="0"/>'): "y",
    }
    paragraphs = [(NUMBERED, run("A pot of ") + content + run(".")) for content in shown]
    texts = [text for _, _, text in claims(tmp_path, *paragraphs)]
    assert texts == [f"A pot of {text}." for text in shown.values()]


def field(instruction, result=None):
    def mark(kind):
        return f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>'

    stored = "" if result is None else mark("separate") + run(result)
    return (
        f"{mark('begin')}<w:r><w:instrText>{instruction}</w:instrText></w:r>{stored}{mark('end')}"
    )


def test_scripts_fields_and_objects_keep_their_meaning(tmp_path):
    raised = '<w:vertAlign w:val="superscript"/>'
    shown = {
        run("10") + run("-", raised) + run("4", raised): "10⁻⁴",
        run("x") + run("0.5", raised): "x^{0.5}",
        run("T") + run("g", '<w:vertAlign w:val="subscript"/>'): "T_{g}",
        run("10") + run("3", '<w:position w:val="6"/>'): "10³",
        run("Teflon") + run("®", raised): "Teflon®",
        field('SYMBOL 109 \\f "Symbol" \\s 12') + run("m"): "μm",
        field('SYMBOL 179 \\f "Symbol"', "³"): "≥",
        field("SYMBOL 0xB0") + field("SYMBOL 8804 \\u"): "°≤",
        '<w:fldSimple w:instr="SYMBOL 97 \\f Symbol"/>': "α",
        field("EQ \\f(a+b,2)"): "(a+b)/2",
        field("eq 1\\f(1;2) \\* MERGEFORMAT"): "1 1/2",
        field("EQ \\r(3,x) + \\r(,y\\s\\up6(2))"): "(x)^(1/3) + √(y²)",
        field("EQ \\i\\su(i=1,n,x\\s\\do4(i))"): "∑ᵢ₌₁ⁿ xᵢ",
        field("REF _Ref1 \\r", "7"): "7",
        math("oMath", math("f", math("num", "1"), math("den", "2")), "x"): "(1/2)x",
        '<w:r><w:object><o:OLEObject xmlns:o="urn:o"/></w:object></w:r>': "[Picture]",
        run("tin") + '<w:r><w:pict><v:line xmlns:v="urn:v"/></w:pict></w:r>': "tin",
    }
    paragraphs = [(NUMBERED, run("A pot of ") + content + run(".")) for content in shown]
    texts = [text for _, _, text in claims(tmp_path, *paragraphs)]
    assert texts == [f"A pot of {text}." for text in shown.values()]


@pytest.mark.parametrize(
    "unseen",
    [
        (f"{NUMBERED}<w:rPr><w:moveFrom/></w:rPr>", f"<w:moveFrom>{run('A pan.')}</w:moveFrom>"),
        (f"{NUMBERED}<w:rPr><w:vanish/></w:rPr>", run("A pan.", "<w:vanish/>")),
        ('<w:pStyle w:val="SmallAside"/>', run("Ask the inventor.")),
    ],
)
def test_a_moved_or_hidden_paragraph_takes_no_number(tmp_path, unseen):
    moved = f"<w:moveTo>{run('A pan.')}</w:moveTo>"
    found = claims(tmp_path, (NUMBERED, run("A pot.")), unseen, (NUMBERED, moved))
    assert found == [(1, (), "A pot."), (2, (), "A pan.")]


def test_a_field_that_is_never_closed_costs_no_later_claim(tmp_path):
    opened = run("A pot.") + '<w:r><w:fldChar w:fldCharType="begin"/></w:r>'
    found = claims(tmp_path, (NUMBERED, opened), (NUMBERED, run("A pan.")))
    assert found == [(1, (), "A pot."), (2, (), "A pan.")]


def test_a_paragraph_whose_mark_was_deleted_runs_on(tmp_path):
    joined = (f"{NUMBERED}<w:rPr><w:del/></w:rPr>", run("A pot with ")), (NUMBERED, run("a lid."))
    found = claims(tmp_path, *joined, (NUMBERED, run("A pan.")))
    assert found == [(1, (), "A pot with a lid."), (2, (), "A pan.")]


def test_direction_marks_hide_neither_a_number_nor_a_parent(tmp_path):
    texts = "\u200f1. A pot.", "\u202a2\u202c. The pot of claim \u200e\u200c1."
    found = claims(tmp_path, *(("", run(text)) for text in texts))
    assert found == [(1, (), "A pot."), (2, (1,), "The pot of claim 1.")]
