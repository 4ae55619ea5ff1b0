"""The text that a Word paragraph shows, run by run: its symbols, fields, equations and pictures."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from docx.oxml.ns import qn

from claimctl.claims.typography import PICTURE, SCRIPTS, Script, scripted
from claimctl.corpus.documents.blocks import TextRun
from claimctl.corpus.formats.symbols import field_text, in_font, symbol
from claimctl.corpus.formats.word.equations import equation
from claimctl.corpus.formats.word.styles import Element, local_name

_SIGNS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_CHANGES = {"del": "del", "moveFrom": "del", "ins": "ins", "moveTo": "ins"}
_OFF = (None, "0", "false", "off", "none")
_RAISED_BY = 4
"""Text that stands this many half-points off the line is a superscript or a subscript."""
_PICTURE_PARTS = frozenset(
    ["imagedata", "OLEObject", "blip", "inline", "txbxContent", "wgp", "wpc", "group"]
)
_VALUE = qn("w:val")

Formats = dict[str, Element]
"""The children of a run's `w:rPr` by their names, with those that it inherits."""


@dataclass
class _Field:
    instruction: str = ""
    font: str = ""
    in_result: bool = False
    draws: bool = False
    """It draws its own text, in place of any that is stored."""


class RunReader:
    """Reads a document's paragraphs in order, since a field may run over several."""

    def __init__(self, style_formats: Callable[[str], Formats]) -> None:
        self._style_formats = style_formats
        self._fields: list[_Field] = []

    def runs(self, parent: Element, inherited: Formats, change: str = "") -> Iterator[TextRun]:
        for child in parent:
            name = local_name(child)
            if name == "r":
                yield from self._run(child, inherited, change)
            elif name == "oMath":
                yield TextRun(self._equation(child, inherited), struck=change == "del")
            elif name == "fldSimple" and (drawn := field_text(child.get(qn("w:instr"), ""), "")):
                yield TextRun(drawn, struck=change == "del")
            elif name not in ("pPr", "sdtPr", "Fallback"):
                inner = "del" if change == "del" else _CHANGES.get(name, change)
                yield from self.runs(child, inherited, inner)

    def end_paragraph(self) -> None:
        """Forget a field whose instruction was never closed, which would hide all that follows."""
        self._fields = [field for field in self._fields if field.in_result and not field.draws]

    def _equation(self, element: Element, inherited: Formats) -> str:
        def run_text(run: Element) -> str:
            return "".join(x.text for x in self._run(run, inherited, "") if not x.struck)

        return equation(element, run_text)

    def _run(self, run: Element, inherited: Formats, change: str) -> Iterator[TextRun]:
        own = formats_of(run)
        style = self._style_formats(own["rStyle"].get(_VALUE)) if "rStyle" in own else {}
        formats = inherited | style | own
        font = formats["rFonts"].get(qn("w:ascii"), "") if "rFonts" in formats else ""
        script = _script(formats)
        struck = change == "del" or is_on("strike", formats) or is_on("dstrike", formats)
        underlined = change == "ins" or (is_on("u", formats) and "rStyle" not in own)
        for piece in run:
            text = self._piece(piece, font, script)
            if text and self._fields and not self._fields[-1].in_result:
                self._fields[-1].instruction += text
            elif text and not (
                is_on("vanish", formats) or any(x.draws or not x.in_result for x in self._fields)
            ):
                yield TextRun(text, None if text == PICTURE else script, struck, underlined)

    def _piece(self, piece: Element, font: str, script: Script) -> str:
        name = local_name(piece)
        if name in ("t", "delText"):
            return in_font(piece.text or "", font)
        if name == "ins":  # In an equation, a tracked insertion is inside its run.
            return "".join(self._piece(inner, font, script) for inner in piece)
        if name == "sym":
            return symbol(int(piece.get(qn("w:char")), 16), piece.get(qn("w:font"), ""))
        if name == "instrText" and self._fields:
            field = self._fields[-1]
            field.font = field.font or font
            is_equation = field.instruction.lstrip().upper().startswith("EQ")
            text = piece.text or ""
            return scripted(in_font(text, font), script) if is_equation else text
        if name == "fldChar":
            return self._field_mark(piece.get(qn("w:fldCharType")))
        if name == "AlternateContent":
            shown = [inner for choice in piece[:1] for inner in choice]
            return "".join(self._piece(inner, font, script) for inner in shown)
        if name in ("object", "drawing", "pict"):
            # A floating line or box with nothing in it only decorates the page.
            return PICTURE * any(local_name(part) in _PICTURE_PARTS for part in piece.iter())
        return _SIGNS.get(name, "")

    def _field_mark(self, kind: str) -> str:
        if kind == "begin":
            self._fields.append(_Field())
        elif self._fields and kind == "separate":
            field = self._fields[-1]
            field.in_result = True
            field.draws = field_text(field.instruction, field.font) is not None
        elif self._fields:
            field = self._fields.pop()
            return field_text(field.instruction, field.font) or ""
        return ""


def formats_of(holder: Element) -> Formats:
    properties = holder.find(qn("w:rPr"))
    return {} if properties is None else {local_name(child): child for child in properties}


def is_on(name: str, formats: Formats) -> bool:
    return name in formats and formats[name].get(_VALUE, "on") not in _OFF


def _script(formats: Formats) -> Script:
    if "vertAlign" in formats and (script := SCRIPTS.get(formats["vertAlign"].get(_VALUE))):
        return script
    offset = formats["position"].get(_VALUE, "0") if "position" in formats else "0"
    half_points = float(offset.removesuffix("pt")) * (2 if offset.endswith("pt") else 1)
    return "sup" if half_points >= _RAISED_BY else "sub" if half_points <= -_RAISED_BY else None
