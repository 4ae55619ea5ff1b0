"""What word processors store as other than letters: the Symbol font, and SYMBOL and EQ fields."""

import re

from claimctl.claims.formulas import fraction, root
from claimctl.claims.typography import PICTURE, scripted

# Adobe's Symbol encoding, from 0x20 and from 0xA0. Past its end are the pieces of tall brackets.
_SYMBOL = dict(
    zip(
        [*range(0x20, 0x7F), *range(0xA0, 0xE6), 0xF1, 0xF2],
        " !∀#∃%&∋()*+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_"
        "‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼"
        "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…|—↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑⟩∫",
        strict=True,
    )
)
_PICTURES = dict.fromkeys(range(0xF000, 0xF100), "\ufffd")
_PRIVATE = _PICTURES | {0xF000 + code: shown for code, shown in _SYMBOL.items()}
_SYMBOL_FIELD = re.compile(r"\s*SYMBOL\s+(0x[0-9a-f]{1,5}|[0-9]{1,6}|\S)(.*)", re.I | re.S)
_FONT = re.compile(r"\\f\s*(?:\"([^\"]*)\"|(\S+))", re.I)
_SWITCH = re.compile(r"\\([A-Za-z])((?:\s*\\[A-Za-z]{2}(?:\\.|-?[0-9]+)?)*+)\s*\(")
_FORMAT_SWITCH = re.compile(r"\\\*\s*(?:\"[^\"]*\"|\S+)")
_CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}
_DEEPEST = 20


def in_font(text: str, font: str) -> str:
    """A symbol font's characters are kept at their byte's value, or at that plus F000."""
    if font.lower().replace(" ", "").strip("'\"") in ("symbol", "symbolmt"):
        text = text.translate(_SYMBOL)
    # Pasted text often keeps such a character and loses its font, which was nearly always Symbol.
    return text.translate(_PICTURES if "dings" in font.lower() else _PRIVATE)


def symbol(code: int, font: str) -> str:
    """Return a character that is given by its code. One from a font of pictures is U+FFFD."""
    is_picture = "dings" in font.lower() or (code in _PICTURES and "symbol" not in font.lower())
    if is_picture or 0xD800 <= code <= 0xDFFF:
        return "\ufffd"
    return in_font(chr(min(code, 0x10FFFF)), font)


def join_surrogates(text: str) -> str:
    """Join the two halves in which RTF and PDFium give a character past the first plane."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def field_text(instruction: str, font: str) -> str | None:
    """Return what a field draws by itself, or None if it shows a stored result, as most do."""
    if found := _SYMBOL_FIELD.match(instruction):
        written, switches = found.groups()
        if written[1:2] in ("x", "X"):
            code = int(written, 16)
        else:
            code = int(written) if written.isdecimal() else ord(written)
        if named := _FONT.search(switches):
            font = named[1] or named[2] or ""
        if "\\u" in switches.lower():
            return symbol(code, "")
        if 0x80 <= code < 0xA0 and "symbol" not in font.lower():
            return bytes([code]).decode("cp1252", "replace")
        return symbol(code, font)
    if found := re.match(r"\s*EQ\b", instruction, re.I):
        equation = _FORMAT_SWITCH.sub("", instruction[found.end() :]).strip()
        return _arguments(equation, 0, 0)[0][0].strip() or PICTURE
    return None


def _arguments(equation: str, at: int, depth: int) -> tuple[list[str], int]:
    """Write the arguments of an EQ switch on one line each, and return where they end."""
    arguments, brackets = [""], 0
    separator = ";" if ";" in equation else ","
    while at < len(equation):
        character = equation[at]
        if depth < _DEEPEST and (switch := _SWITCH.match(equation, at)):
            inner, at = _arguments(equation, switch.end(), depth + 1)
            written = _applied(switch[1].lower(), switch[2].lower(), [x.strip() for x in inner])
            # With no space, `1\f(1,2)` would be eleven halves.
            arguments[-1] += " " * (switch[1] in "fF" and arguments[-1][-1:].isalnum()) + written
            arguments[-1] += " " * (switch[1] in "fF" and equation[at : at + 1].isalnum())
            continue
        at += 1
        if character == "\\":
            arguments[-1] += equation[at : at + 1]
            at += 1
        elif depth and character == ")" and not brackets:
            break
        elif depth and character == separator and not brackets:
            arguments.append("")
        else:
            brackets += (character == "(") - (character == ")")
            arguments[-1] += character
    return arguments, at


def _applied(switch: str, options: str, arguments: list[str]) -> str:
    first, last = arguments[0], arguments[-1]
    if switch == "f" and len(arguments) == 2:
        return fraction(first, last)
    if switch == "r":
        return root(last, first if len(arguments) > 1 else "")
    if switch == "s" and len(arguments) == 2:
        return scripted(last, "sub") + scripted(first, "sup")
    if switch == "s":
        return scripted(first, "sub" if "\\do" in options else "sup")
    if switch == "i" and len(arguments) == 3:
        sign = "∑" if "\\su" in options else "∏" if "\\pr" in options else "∫"
        return f"{sign}{scripted(first, 'sub')}{scripted(arguments[1], 'sup')} {last}"
    if switch == "b":
        marks: dict[str, str] = dict(re.findall(r"\\([lrb])c\\(.)", options)) or {"b": "("}
        both = marks.get("b", "")
        return marks.get("l", both) + ",".join(arguments) + marks.get("r", _CLOSERS.get(both, both))
    return {"a": "; ", "l": ", "}.get(switch, "").join(arguments)
