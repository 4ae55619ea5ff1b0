"""Reads an OpenDocument text as the blocks that it shows, with its numbers and changes accepted."""

import io
import re
import zipfile
from collections.abc import Iterator
from functools import cache
from typing import IO, Any

from lxml import etree
from odfdo import Document, Element

from claimctl.claims.formulas import mathml
from claimctl.claims.typography import PICTURE, Script
from claimctl.corpus.archives import open_zipped_document
from claimctl.corpus.documents.blocks import Block, BlockTable, TextRun, paragraph
from claimctl.corpus.formats.list_labels import spelled
from claimctl.corpus.formats.symbols import in_font
from claimctl.corpus.tally import Damaged

Properties = dict[str, str]

_UNSHOWN = frozenset(
    [
        "text:tracked-changes",
        "text:note",
        "office:annotation",
        "text:number",
        "text:table-of-content",
        "text:ruby-text",
        "draw:line",
        "text:hidden-text",
    ]
)
_PARAGRAPHS = ("text:p", "text:h")
_SIGNS = {"text:tab": "\t", "text:line-break": "\n"}
_CHANGES = {
    "text:change": TextRun("\u200b", struck=True),
    "text:change-start": TextRun("\u200b", underlined=True),
}
"""The text holds only a mark for a tracked change. Deleted words are kept elsewhere."""
_POINTS = {"in": 72, "cm": 72 / 2.54, "mm": 72 / 25.4, "pt": 1, "pc": 12}
_DEEPEST = 10


def odt_blocks(file: IO[bytes]) -> list[Block | BlockTable]:
    with open_zipped_document(file, "the OpenDocument text") as archive:
        manifest = zipfile.Path(archive, "META-INF/manifest.xml")
        if manifest.exists() and b"encryption-data" in manifest.read_bytes():
            raise Damaged("the document needs a password; save a copy without one")
        file.seek(0)
        document = Document(io.BytesIO(file.read()))
        return list(_TextReader(document, archive).blocks(document.body))


class _TextReader:
    def __init__(self, document: Document, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        parts = [document.styles] if "styles.xml" in archive.namelist() else []
        styles = [
            x
            for part in [*parts, document.content]
            for x in part.root.get_elements("*/style:style | */text:list-style")
        ]
        self._styles = {(_at(x, "style:family"), _at(x, "style:name")): x for x in styles}
        self._properties = cache(self._inherited)
        self._counts: dict[str, dict[int, int]] = {}
        """How far each list has counted on each level, by the list's id and by its style."""

    def blocks(self, parent: Element) -> Iterator[Block | BlockTable]:
        for child in parent.children:
            yield from self._child(child)

    def _child(
        self, child: Element, label: str = "", level: int = 0
    ) -> Iterator[Block | BlockTable]:
        style = _at(child, "text:style-name")
        if child.tag in _PARAGRAPHS:
            own = self._properties("paragraph", style)
            points = _points(own.get("fo:margin-left")) + _points(own.get("fo:text-indent"))
            above = _points(own.get("fo:margin-top"))
            yield paragraph(self._runs(child, own), label, points, level, above)
        elif child.tag == "text:list":
            goes_on = _at(child, "text:continue-numbering") == "true"
            earlier = _at(child, "text:continue-list") or (style if goes_on else None)
            counts = self._counts.get(earlier, {}) if earlier is not None else {}
            self._counts[style] = self._counts[_at(child, "xml:id")] = counts
            yield from self._list(child, style, counts, 0)
        elif child.tag == "table:table":
            rows = child.get_elements("table:table-row | */table:table-row")
            cells = (row.get_elements("table:table-cell") for row in rows)
            yield BlockTable([[list(self.blocks(cell)) for cell in row] for row in cells])
        elif child.tag not in _UNSHOWN:
            yield from self.blocks(child)

    def _list(
        self, element: Element, style: str, counts: dict[int, int], level: int
    ) -> Iterator[Block | BlockTable]:
        style = _at(element, "text:style-name") or style
        for item in element.children:
            numbered = item.tag == "text:list-item"  # Only an item's first paragraph has a number.
            for child in item.children:
                if child.tag == "text:list":
                    yield from self._list(child, style, counts, level + 1)
                elif child.tag in _PARAGRAPHS:
                    inherited = self._properties("paragraph", _at(child, "text:style-name"))
                    rules = style or inherited.get("list", "")
                    restart = _at(item, "text:start-value")
                    label = self._label(rules, counts, level, restart) if numbered else ""
                    yield from self._child(child, label, level)
                    numbered = False

    def _label(self, style: str, counts: dict[int, int], level: int, restart: str) -> str:
        definition = self._styles.get(("", style))
        rules = {
            int(_at(x, "text:level") or 1) - 1: x
            for x in (definition.children if definition else [])
        }
        rule = rules.get(level)
        first = int(_at(rule, "text:start-value") or 1)
        counts[level] = int(restart) if restart else counts.get(level, first - 1) + 1
        for deeper in [each for each in counts if each > level]:
            del counts[deeper]
        if not _at(rule, "style:num-format"):
            return ""
        shown = range(max(level + 1 - int(_at(rule, "text:display-levels") or 1), 0), level + 1)
        number = ".".join(
            spelled(counts.get(n, 1), _at(rules.get(n), "style:num-format")) for n in shown
        )
        return _at(rule, "style:num-prefix") + number + _at(rule, "style:num-suffix")

    def _runs(self, element: Element, properties: Properties) -> Iterator[TextRun]:
        struck, underlined = (
            properties.get(f"style:text-{line}-style", "none") != "none"
            for line in ("line-through", "underline")
        )

        def run(text: str, script: Script = None) -> TextRun:
            is_hidden = properties.get("text:display") == "none"
            return TextRun("" if is_hidden else text, script, struck, underlined)

        def words(text: str | None) -> TextRun:
            font = properties.get("style:font-name", "").rstrip("0123456789")
            return run(in_font(re.sub(r"[ \t\r\n]+", " ", text or ""), font), _script(properties))

        yield words(element.text)
        for child in element.children:
            if child.tag == "text:s":
                yield run(" " * min(int(_at(child, "text:c") or 1), 100))
            elif child.tag in _SIGNS:
                yield run(_SIGNS[child.tag])
            elif child.tag in _CHANGES:
                yield _CHANGES[child.tag]
            elif child.tag.startswith("draw:") and child.tag not in _UNSHOWN:
                yield run(self._formula(child) or PICTURE)
            elif child.tag not in _UNSHOWN:
                yield from self._runs(
                    child, properties | self._properties("text", _at(child, "text:style-name"))
                )
            yield words(child.tail)

    def _formula(self, frame: Element) -> str:
        for embedded in frame.get_elements("draw:object"):
            name = f"{_at(embedded, 'xlink:href').removeprefix('./')}/content.xml"
            if name in self._archive.namelist():
                root = etree.fromstring(
                    self._archive.read(name), etree.XMLParser(resolve_entities=False)
                )
                return mathml(root) if etree.QName(root).localname == "math" else ""
        return ""

    def _inherited(self, family: str, name: str) -> Properties:
        """Return the properties of a style, with those of the styles that it is based on."""
        properties: Properties = {}
        for _ in range(_DEEPEST):
            if (style := self._styles.get((family, name))) is None:
                break
            own = {key: str(value) for x in style.children for key, value in x.attributes.items()}
            if listed := _at(style, "style:list-style-name"):
                own["list"] = listed
            properties, name = own | properties, _at(style, "style:parent-style-name")
        return properties


def _at(element: Any, name: str) -> str:
    return "" if element is None else element.get_attribute_string(name) or ""


def _script(properties: Properties) -> Script:
    position = properties.get("style:text-position", "0").split()[0].rstrip("%")
    height = {"super": 33.0, "sub": -33.0}.get(position) or float(position)
    return "sup" if height > 5 else "sub" if height < -5 else None


def _points(length: str | None) -> float:
    found = re.fullmatch(r"(-?[0-9.]+)(in|cm|mm|pt|pc)", length or "")
    return float(found[1]) * _POINTS[found[2]] if found else 0
