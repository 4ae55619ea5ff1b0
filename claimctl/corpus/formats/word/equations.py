"""Writes Word's own equations (OMML) on one line."""

from collections.abc import Callable

from docx.oxml.ns import qn

from claimctl.claims.formulas import fraction, in_a_row, root, with_scripts
from claimctl.corpus.formats.word.styles import Element, local_name

_REMOVED = ("del", "moveFrom")


def equation(element: Element, run_text: Callable[[Element], str]) -> str:
    name = local_name(element)
    if name == "r":
        return run_text(element)
    children = [x for x in element if not (x.tag.endswith("Pr") or local_name(x) in _REMOVED)]
    parts = [equation(child, run_text) for child in children]
    names = list(map(local_name, children))
    named = dict(zip(names, parts, strict=True))
    base, lowered, raised = (named.get(key, "") for key in ("e", "sub", "sup"))

    def chosen(mark: str, default: str) -> str:
        found = element.find(f"{qn(f'm:{name}Pr')}/{qn(f'm:{mark}')}")
        return default if found is None else str(found.get(qn("m:val"), ""))

    if name == "f":
        return fraction(named.get("num", ""), named.get("den", ""))
    if name in ("sSup", "sSub", "sSubSup"):
        return with_scripts(base, lowered, raised)
    if name == "sPre":
        return with_scripts("", lowered, raised) + base
    if name in ("limLow", "limUpp"):
        limit = named.get("lim", "")
        return with_scripts(base, *((limit, "") if name == "limLow" else ("", limit)))
    if name in ("acc", "bar"):
        return base + chosen("chr", "\u0302" if name == "acc" else "\u0304")
    if name == "d":
        return chosen("begChr", "(") + chosen("sepChr", "|").join(parts) + chosen("endChr", ")")
    if name == "rad":
        return root(base, named.get("deg", ""))
    if name == "nary":
        return f"{with_scripts(chosen('chr', '∫'), lowered, raised)} {base}"
    if name in ("func", "eqArr", "m", "mr"):
        return " ".join(parts)
    return in_a_row([(part, tag == "f") for part, tag in zip(parts, names, strict=True)])
