"""Reads RTF as blocks.

striprtf decodes the text, but drops all formatting, and so would turn 10³ into 103 and read struck
words. Before it runs, each stretch of text gets a mark that carries its format through.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from striprtf.striprtf import rtf_to_text, specialchars

from claimctl.claims.typography import PICTURE, Script, scripted
from claimctl.corpus.documents.blocks import Block, BlockTable, TextRun, paragraph
from claimctl.corpus.formats.symbols import field_text, in_font, join_surrogates
from claimctl.corpus.tally import Damaged

_TOKEN = re.compile(
    r"(?P<text>(?:[^\\{}]++|\\'[0-9a-fA-F]{2}|\\u-?[0-9]{1,6} ?|\\[\\{}~_-])++)|"
    r"\\(?P<word>[a-zA-Z]{1,32}|\n)(?P<value>-?[0-9]{1,10})? ?|\\.|[{}]",
    re.S,
)
_FONT = re.compile(
    r"\\f([0-9]+)(?:\\[a-z]+-?[0-9]* ?|\{\\\*[^{}]*\}|\s)*+([^\\{};]+)(?:\{[^{}]*\})?;"
)
_FIRST_MARK = 0xF0000
"""Marks are characters of the private plane, numbered from here."""
_MARKED = re.compile("([\U000f0000-\U0010fffd])([^\U000f0000-\U0010fffd]*)")
_OBJECTS = frozenset(["pict", "object", "mmath", "shppict", "shp"])
_ENDS = frozenset(["par", "\n", "sect", "cell", "nestcell", "row"])
_SWITCHES = {
    **dict.fromkeys(["strike", "striked", "deleted"], "struck"),
    "v": "hidden",
    **dict.fromkeys(["ul", "uldb", "ulnone", "revised"], "underlined"),
}
_MEASURES = {"li": "left", "fi": "first", "sb": "above", "ilvl": "level"}
_ROLES = {"fldinst": "instruction", "fldrslt": "result", "pntext": "label", "listtext": "label"}
_SCRIPTS: dict[str, Script] = {"super": "sup", "up": "sup", "sub": "sub", "dn": "sub"}
_WANTED = re.compile(r"\s*\\(?:fldinst|shppict)")
"""These groups are marked as optional, for which striprtf would drop them."""
_RAW_BYTE = re.compile("[\x80-\xff]")


@dataclass(frozen=True, slots=True)
class _Characters:
    font: int = 0
    script: Script = None
    struck: bool = False
    underlined: bool = False
    hidden: bool = False


@dataclass(frozen=True, slots=True)
class _State:
    characters: _Characters = _Characters()
    role: str = ""
    """This is `label`, `instruction`, `result`, or the control word that ends a paragraph."""
    left: int = 0
    first: int = 0
    above: int = 0
    level: int = 0
    in_table: bool = False


def rtf_blocks(content: bytes) -> list[Block | BlockTable]:
    source = content.decode("latin-1")
    fonts = {
        int(number): name.strip() for number, name in reversed(_FONT.findall(source, 0, 200_000))
    }
    states: dict[_State, int] = {}
    try:
        text = rtf_to_text("".join(_marked(source, states)), errors="replace")
    except (ValueError, TypeError, LookupError, OverflowError) as error:
        raise Damaged(f"the RTF cannot be read: {error}") from error
    text = join_surrogates(text)
    known = dict(enumerate(states, _FIRST_MARK))
    stretches = ((known.get(ord(mark), _State()), words) for mark, words in _MARKED.findall(text))
    return list(_blocks(stretches, fonts))


def _marked(source: str, states: dict[_State, int]) -> Iterator[str]:
    """Yield the source with a mark before each text, and a placeholder for each picture."""

    def mark(state: _State) -> str:
        return chr(_FIRST_MARK + states.setdefault(state, len(states)))

    stack, at = [_State()], 0
    picture = 0  # The depth of the picture's group, while one is being passed over.
    while token := _TOKEN.search(source, at):
        at, word, state = token.end(), token["word"], stack[-1]
        value = int(token["value"]) if token["value"] else None
        if token[0] == "{":
            stack.append(state)
        elif token[0] == "}" and len(stack) > 1:
            stack.pop()
        if word == "bin":
            at += max(value or 0, 0)
        elif picture:
            if len(stack) < picture:
                picture = 0
                yield "}"
        elif word in _OBJECTS or word == "nonshppict":  # The last is a copy for older programs.
            picture, level = len(stack), replace(state.characters, script=None, font=-1)
            yield (mark(replace(state, characters=level)) + PICTURE) * (word in _OBJECTS)
        elif word in _ROLES:
            stack[-1] = replace(state, role=_ROLES[word])
        elif word in _ENDS:
            yield mark(replace(state, role=word))
        elif word == "page" or not token[0].strip("\r\n"):
            continue
        elif token["text"] or word in specialchars:
            yield mark(state) + _RAW_BYTE.sub(lambda byte: f"\\'{ord(byte[0]):x}", token[0])
        elif word:
            stack[-1] = _after(word, value, state)
            yield f"{token[0].rstrip()} "
        elif not (token[0] == "\\*" and _WANTED.match(source, at)):
            yield token[0]
    if len(stack) > 1:
        raise Damaged("the RTF is cut short", "truncated")


def _after(word: str, value: int | None, state: _State) -> _State:
    """Return the state after a control word."""
    if word == "pard":
        return _State(state.characters, state.role)
    if word == "plain":
        return replace(state, characters=_Characters())
    if word == "intbl":
        return replace(state, in_table=True)
    change: dict[str, Any] = {}
    if word in _MEASURES:
        change[_MEASURES[word]] = value or 0
        return replace(state, **change)
    if word == "f":
        change["font"] = value or 0
    elif word in _SCRIPTS or word == "nosupersub":
        least = 4 if word in ("up", "dn") else 1  # Those two count in half-points.
        change["script"] = _SCRIPTS.get(word) if value is None or value >= least else None
    elif word in _SWITCHES:
        change[_SWITCHES[word]] = value != 0 and word != "ulnone"
    return replace(state, characters=replace(state.characters, **change)) if change else state


def _blocks(
    stretches: Iterator[tuple[_State, str]], fonts: dict[int, str]
) -> Iterator[Block | BlockTable]:
    runs: list[TextRun] = []
    table = BlockTable([[[]]])  # Its last row and that row's last cell are still open.
    label = ""
    for state, words in _with_fields(stretches, fonts):
        characters = state.characters
        if state.role == "row":
            table.rows[-1].pop()
            table.rows.append([[]])
        elif state.role in _ENDS:
            block, runs, label = _paragraph(runs, label, state), [], ""
            if state.in_table or state.role == "cell":
                table.rows[-1][-1].append(block)
                if state.role == "cell":
                    table.rows[-1].append([])
            else:
                yield from (table, block)
                table = BlockTable([[[]]])
        elif state.role == "label":
            label += words
        elif not characters.hidden:
            runs.append(TextRun(words, characters.script, characters.struck, characters.underlined))
    yield from (table, _paragraph(runs, label, _State()))


def _paragraph(runs: list[TextRun], label: str, state: _State) -> Block:
    """RTF measures in twentieths of a point. A bullet is no label."""
    label = label.strip() if any(map(str.isalnum, label)) else ""
    points = (state.left + state.first) / 20
    return paragraph(runs, label, points, state.level, state.above / 20)


def _with_fields(
    stretches: Iterator[tuple[_State, str]], fonts: dict[int, str]
) -> Iterator[tuple[_State, str]]:
    """Put what a SYMBOL or EQ field draws in the place of its instruction and its result."""
    instruction, opening, drawn = "", _State(), None
    for state, words in stretches:
        font = fonts.get(state.characters.font, "")
        if state.role == "instruction":
            opening = opening if instruction else state
            is_equation = instruction.lstrip().upper().startswith("EQ")
            instruction += (
                scripted(in_font(words, font), state.characters.script) if is_equation else words
            )
            continue
        if instruction:
            drawn, instruction = field_text(instruction, fonts.get(opening.characters.font, "")), ""
            if drawn:
                yield replace(opening, role=""), drawn
        if not (drawn and state.role == "result"):
            drawn = None
            yield state, in_font(words, font)
