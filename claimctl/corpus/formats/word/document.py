"""Reads a Word document as the blocks that it shows, with its numbers and its changes accepted."""

from collections.abc import Iterator
from functools import cache
from typing import IO, Any

import docx
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml.ns import qn
from docx.oxml.simpletypes import ST_SignedTwipsMeasure

from claimctl.corpus.archives import open_zipped_document
from claimctl.corpus.documents.blocks import Block, BlockTable, TextRun, paragraph
from claimctl.corpus.formats.word.numbering import Numbering
from claimctl.corpus.formats.word.runs import Formats, RunReader, formats_of, is_on
from claimctl.corpus.formats.word.styles import Element, lineage, local_name, setting, value

ELEMENT_STYLE, ELEMENT_POINTS = "Claim Element", 18
"""claimctl writes a claim's elements in this style. Its indent is not one that the drafter gave."""


def word_blocks(file: IO[bytes]) -> list[Block | BlockTable]:
    with open_zipped_document(file, "the Word document"):
        document = docx.Document(file)
        return list(_BodyReader(document).blocks(document.element.body))


class _BodyReader:
    def __init__(self, document: Any) -> None:
        relations = document.part.rels.values()
        lists = [r.target_part for r in relations if r.reltype == RELATIONSHIP_TYPE.NUMBERING]
        self._numbering = Numbering(lists[0].element if lists else None)
        self._lineage = cache(lambda style: lineage(document.styles.element, style))
        self._formats = cache(self._style_formats)
        self._runs = RunReader(self._formats)

    def blocks(self, parent: Element) -> Iterator[Block | BlockTable]:
        carried: list[TextRun] = []
        children = list(_children(parent, "p", "tbl"))
        for child in children:
            if local_name(child) == "tbl":
                rows = (row for row in _children(child, "tr") if row.find(_ROW_REMOVED) is None)
                yield BlockTable(
                    [[list(self.blocks(cell)) for cell in _children(row, "tc")] for row in rows]
                )
                continue
            style = setting([child], "pStyle") or ""
            carried += self._runs.runs(child, self._formats(style))
            self._runs.end_paragraph()
            properties = child.find(qn("w:pPr"))
            mark = self._formats(style) | ({} if properties is None else formats_of(properties))
            # With its mark deleted, a paragraph runs on into the next.
            if child is children[-1] or not ("del" in mark or "moveFrom" in mark):
                if any(run.text.strip() for run in carried) or not is_on("vanish", mark):
                    yield self._paragraph(carried, [child, *self._lineage(style)])
                carried = []

    def _paragraph(self, runs: list[TextRun], holders: list[Element]) -> Block:
        label = self._numbering.next_label(holders)
        # A list's indents outrank those of the paragraph's style.
        indenting = holders[:1] if setting(holders[:1], "numPr/w:numId") else holders
        points = _length(indenting, "ind", left=1, start=1)
        points += _length(indenting, "ind", hanging=-1, firstLine=1)
        if len(holders) > 1 and value(holders[1], "w:name") == ELEMENT_STYLE:
            points -= ELEMENT_POINTS
        level = int(setting(holders, "numPr/w:ilvl") or 0)
        return paragraph(runs, label, points, level, _length(holders, "spacing", before=1))

    def _style_formats(self, style: str) -> Formats:
        return {
            name: x for each in self._lineage(style)[::-1] for name, x in formats_of(each).items()
        }


_ROW_REMOVED = f"{qn('w:trPr')}/{qn('w:del')}"


def _children(parent: Element, *names: str) -> Iterator[Element]:
    """Look through the content controls and other wrappers that may stand around a child."""
    for child in parent:
        if (name := local_name(child)) in names:
            yield child
        elif name != "Fallback" and not name.endswith("Pr"):
            yield from _children(child, *names)


def _length(holders: list[Element], name: str, **signs: int) -> float:
    """Return, in points, the first of these attributes that a paragraph or its styles set."""
    for holder in holders:
        found = holder.find(f"{qn('w:pPr')}/{qn(f'w:{name}')}")
        for attribute, sign in signs.items() if found is not None else ():
            if length := found.get(qn(f"w:{attribute}")):
                return sign * float(ST_SignedTwipsMeasure.convert_from_xml(length).pt)
    return 0
