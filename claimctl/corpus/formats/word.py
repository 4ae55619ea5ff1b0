"""A Word document as the text that it shows: automatic numbers in, tracked deletions out."""

import re
import zipfile
from collections.abc import Iterator
from typing import IO, Any

import docx
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml.ns import nsmap, qn
from lxml import etree

from claimctl.corpus.tally import MAX_RECORD, Damaged, too_large

Element = Any

_SHOWN = (
    ".//w:r[not(ancestor::w:del or ancestor::w:moveFrom or ancestor::w:txbxContent)]"
    "[not(w:rPr/*[self::w:strike or self::w:dstrike or self::w:vanish]"
    "[not(@w:val = '0' or @w:val = 'false')])]/*"
)
_SIGNS = {qn("w:tab"): " ", qn("w:br"): "\n", qn("w:cr"): "\n", qn("w:noBreakHyphen"): "-"}
_ROMAN = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")


def word_text(file: IO[bytes]) -> str:
    if any(part.file_size > MAX_RECORD for part in _xml_parts(file)):
        raise too_large("the document")
    try:
        document = docx.Document(file)
        relations = document.part.rels.values()
        lists = [r.target_part for r in relations if r.reltype == RELATIONSHIP_TYPE.NUMBERING]
        numbering = _Numbering(lists[0].element if lists else None, document.styles.element)
        return "\n".join(_paragraphs(document.element, numbering))
    except Exception as error:  # A damaged part raises whatever its parser happens to.
        raise Damaged(f"the Word document cannot be read: {error}") from error


def _xml_parts(file: IO[bytes]) -> list[zipfile.ZipInfo]:
    return [part for part in zipfile.ZipFile(file).infolist() if part.filename.endswith(".xml")]


def _paragraphs(body: Element, numbering: "_Numbering") -> Iterator[str]:
    for paragraph in _find(body, ".//w:p[not(ancestor::w:txbxContent)]"):
        text = "".join(
            (piece.text or "") if piece.tag == qn("w:t") else _SIGNS.get(piece.tag, "")
            for piece in _find(paragraph, _SHOWN)
        )
        if text.strip() or not _find(paragraph, "w:pPr/w:rPr/w:del"):
            label = numbering.next_label(paragraph)
            yield f"{label} {text}".strip() if text.strip() else ""


class _Numbering:
    """Counts list items as Word does, since the file holds the lists' rules but not the numbers."""

    def __init__(self, lists: Element | None, styles: Element) -> None:
        self._lists, self._styles = lists, styles
        self._counts: dict[str, dict[int, int]] = {}
        self._begun: set[str] = set()

    def next_label(self, paragraph: Element) -> str:
        list_id, depth = self._place(paragraph)
        instances = (
            [] if self._lists is None else _find(self._lists, "w:num[@w:numId=$id]", list_id)
        )
        if not instances:
            return ""
        instance = instances[0]
        # Instances of one abstract list share their counts, unless one restarts them.
        counts = self._counts.setdefault(_value(instance, "w:abstractNumId"), {})
        if list_id not in self._begun:
            self._begun.add(list_id)
            for override in _find(instance, "w:lvlOverride[w:startOverride]"):
                counts[int(override.get(qn("w:ilvl")))] = (
                    int(_value(override, "w:startOverride")) - 1
                )
        first = int(self._rule(instance, depth, "w:start") or 1)
        counts[depth] = counts.get(depth, first - 1) + 1
        for deeper in [level for level in counts if level > depth]:
            del counts[deeper]
        if self._rule(instance, depth, "w:numFmt") == "bullet":
            return ""

        def spell(slot: re.Match[str]) -> str:
            level = int(slot[1]) - 1
            return _spelled(counts.get(level, 1), self._rule(instance, level, "w:numFmt"))

        label = re.sub(r"%([1-9])", spell, self._rule(instance, depth, "w:lvlText")[:100])
        return f"{label}." if label.isdigit() else label

    def _place(self, paragraph: Element) -> tuple[str, int]:
        """The list and depth, from the paragraph or from the styles that it inherits."""
        holder, depth = paragraph, ""
        for _ in range(10):
            depth = depth or _value(holder, "w:pPr/w:numPr/w:ilvl")
            if list_id := _value(holder, "w:pPr/w:numPr/w:numId"):
                return list_id, int(depth or 0)
            parent = _value(holder, "w:pPr/w:pStyle") or _value(holder, "w:basedOn")
            styles = _find(self._styles, "w:style[@w:styleId=$id]", parent) if parent else []
            if not styles:
                break
            holder = styles[0]
        return "", 0

    def _rule(self, instance: Element, depth: int, name: str) -> str:
        level = f"w:lvl[@w:ilvl='{depth}']/{name}"
        path = "w:abstractNum[@w:abstractNumId=$id]"
        abstract = _find(self._lists, path, _value(instance, "w:abstractNumId"))
        if abstract and (link := _value(abstract[0], "w:numStyleLink")):
            abstract = _find(self._lists, "w:abstractNum[w:styleLink/@w:val=$id]", link)
        inherited = _value(abstract[0], level) if abstract else ""
        return _value(instance, f"w:lvlOverride/{level}") or inherited


def _spelled(count: int, style: str) -> str:
    if style.endswith("Letter") and 0 < count < 200:
        text = chr(ord("a") + (count - 1) % 26) * ((count + 25) // 26)
    elif style.endswith("Roman") and 0 < count < 40:
        text = "x" * (count // 10) + _ROMAN[count % 10]
    else:
        return str(count)
    return text.upper() if style.startswith("upper") else text


def _find(element: Element, path: str, key: str = "") -> list[Element]:
    # python-docx's own `xpath` takes no variables, and only some of its elements have it.
    return list(etree.ElementBase.xpath(element, path, namespaces=nsmap, id=key))


def _value(element: Element, path: str) -> str:
    return next(map(str, _find(element, f"{path}/@w:val")), "")
