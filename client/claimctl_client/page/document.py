"""A draft as a Word document, laid out as claims are filed. No word of it is left out."""

import io
import re
from collections.abc import Iterator

import docx
from docx.shared import Inches, Pt

from claimctl.claims.claim_set import parse_claim_set
from claimctl.claims.spans import split_spans

MEDIA_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def as_docx(draft: str) -> bytes:
    document = docx.Document()
    document.core_properties.author = document.core_properties.comments = ""
    style = document.styles["Normal"]
    style.font.name, style.font.size = "Times New Roman", Pt(12)
    style.paragraph_format.line_spacing, style.paragraph_format.space_after = 1.5, Pt(0)
    for text, indented in _paragraphs(_NOT_IN_XML.sub(" ", draft)):
        layout = document.add_paragraph(text).paragraph_format
        if indented:
            layout.left_indent = Inches(0.5)
        else:
            layout.space_before = Pt(12)
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()


def _paragraphs(draft: str) -> Iterator[tuple[str, bool]]:
    claim_set = parse_claim_set(draft)
    done = 0
    for claim, extent in zip(claim_set.patent.claims, claim_set.extents, strict=True):
        yield from _other_lines(draft[done : extent.start])
        label = " ".join(draft[extent.start : extent.text_start].split()) or f"{claim.number}."
        first, *rest = split_spans(draft[extent.text_start : extent.end]) or [""]
        yield f"{label} {first}", False
        yield from ((span, True) for span in rest)
        done = extent.end
    yield from _other_lines(draft[done:])


def _other_lines(text: str) -> Iterator[tuple[str, bool]]:
    """Headings, cancelled claims and notes."""
    return ((line.strip(), False) for line in text.splitlines() if line.strip())
