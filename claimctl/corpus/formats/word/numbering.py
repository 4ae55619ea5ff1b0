"""Works out the numbers that Word draws before a list's items, which the file does not hold."""

import re
from functools import cache

from docx.oxml.ns import qn

from claimctl.corpus.formats.list_labels import spelled
from claimctl.corpus.formats.word.styles import Element, find, setting, value

_FIRST = {
    "lowerLetter": "a",
    "upperLetter": "A",
    "lowerRoman": "i",
    "upperRoman": "I",
    "decimalZero": "01",
}


class Numbering:
    """This counts list items as Word does, by the lists' rules."""

    def __init__(self, lists: Element | None) -> None:
        self._lists = lists
        self._counts: dict[str, dict[int, int]] = {}
        self._begun: set[str] = set()
        self._rule = cache(self._look_up)

    def next_label(self, holders: list[Element]) -> str:
        """Count a paragraph. `holders` are the paragraph and the styles that it inherits."""
        list_id = setting(holders, "numPr/w:numId")
        if not list_id or self._lists is None:
            return ""
        if not (instances := find(self._lists, "w:num[@w:numId=$id]", list_id)):
            return ""
        instance, depth = instances[0], int(setting(holders, "numPr/w:ilvl") or 0)
        # Instances of one abstract list share their counts, unless one restarts them.
        counts = self._counts.setdefault(value(instance, "w:abstractNumId"), {})
        if list_id not in self._begun:
            self._begun.add(list_id)
            for override in find(instance, "w:lvlOverride[w:startOverride]"):
                start = int(value(override, "w:startOverride"))
                counts[int(override.get(qn("w:ilvl")))] = start - 1
        first = int(self._rule(instance, depth, "w:start") or 1)
        counts[depth] = counts.get(depth, first - 1) + 1
        for deeper in [level for level in counts if level > depth]:
            del counts[deeper]
        if self._rule(instance, depth, "w:numFmt") == "bullet":
            return ""

        def spell(slot: re.Match[str]) -> str:
            level = int(slot[1]) - 1
            return spelled(
                counts.get(level, 1), _FIRST.get(self._rule(instance, level, "w:numFmt"), "1")
            )

        return re.sub(r"%([1-9])", spell, self._rule(instance, depth, "w:lvlText")[:100])

    def _look_up(self, instance: Element, depth: int, name: str) -> str:
        level = f"w:lvl[@w:ilvl='{depth}']/{name}"
        path = "w:abstractNum[@w:abstractNumId=$id]"
        abstract = find(self._lists, path, value(instance, "w:abstractNumId"))
        if abstract and (link := value(abstract[0], "w:numStyleLink")):
            abstract = find(self._lists, "w:abstractNum[w:styleLink/@w:val=$id]", link)
        inherited = value(abstract[0], level) if abstract else ""
        return value(instance, f"w:lvlOverride/{level}") or inherited
