"""Looks things up in a Word document's XML, and in the styles that its text inherits."""

from typing import Any

from docx.oxml.ns import nsmap, qn
from lxml import etree

Element = Any

_DEEPEST = 10
_NAMESPACES = {"w": nsmap["w"]}


def lineage(styles: Element, style_id: str) -> list[Element]:
    """Return a style and those that it is based on, nearest first."""
    found: list[Element] = []
    while style_id and len(found) < _DEEPEST:
        style = find(styles, "w:style[@w:styleId=$id]", style_id)[:1]
        found += style
        style_id = value(style[0], "w:basedOn") if style else ""
    return found


def local_name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def find(element: Element, path: str, key: str = "") -> list[Element]:
    # python-docx's own `xpath` takes no variables, and only some of its elements have it.
    return list(etree.ElementBase.xpath(element, path, namespaces=nsmap, id=key))


def value(element: Element, path: str) -> str:
    return next(map(str, find(element, f"{path}/@w:val")), "")


def setting(holders: list[Element], path: str) -> str:
    """Return the value at a path under `w:pPr`, from the first holder that has it."""
    for holder in holders:
        if (found := holder.find(f"w:pPr/w:{path}", _NAMESPACES)) is not None:
            return str(found.get(qn("w:val"), ""))
    return ""
