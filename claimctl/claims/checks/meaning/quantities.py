"""Finds the numbers and ranges in a text, with their units: `at least 5 mm`, `10 to 20 wt%`."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from claimctl.claims.checks import lexicon
from claimctl.claims.checks.meaning.units import UNIT, convert, unit_name
from claimctl.claims.typography import script_runs

NUMBER_WORDS = {
    word: value
    for value, word in enumerate(
        "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
    )
} | {"twenty": 20, "thirty": 30, "forty": 40, "fifty": 50, "hundred": 100, "thousand": 1000}

_EXPONENT = r"(?:[⁻⁺]?[⁰¹²³⁴-⁹]{1,2}|\^\{?[−+-]?[0-9]{1,2}\}?|−[0-9]{1,2})"
_DIGITS = r"(?:[0-9]{1,3}(?:,[0-9]{3}){1,5}|[0-9]{1,15})(?:\.[0-9]{1,15})?|\.[0-9]{1,15}"
# Many files have flattened their superscripts, so that `5x1018` stands for `5x10¹⁸`.
_POWER = rf"\s?[×x*·]\s?10(?:{_EXPONENT}|\s?[-–]?[0-9]{{1,2}})|[eE][−+-]?[0-9]{{1,2}}"
_WORD = "|".join(NUMBER_WORDS)
NUMBER = (
    rf"(?:10{_EXPONENT}|(?:{_DIGITS})(?:{_POWER})?|(?:{_WORD})(?:\s(?:hundred|thousand))?\b(?!-))"
    r"(?![0-9]|[.,:/⁄][0-9]|\s[0-9]+[/⁄]|\s?:\s?[0-9])"
)
"""A regular expression for a number without its sign. It leaves out ratios and fractions."""
_SIGNED = rf"(?:[−–+-]|(?<!plus\sor\s)minus\s|negative\s)?{NUMBER}"
_ABOUT = r"(?:(?:about|approximately|around|substantially|roughly|exactly)\s+|[~≈]\s?)?"
_MORE = "(?:greater|more|higher|larger|longer|thicker|wider|heavier|bigger|faster|hotter)"
_LESS = "(?:less|lower|smaller|fewer|shorter|thinner|narrower|lighter|slower|colder)"


def _bound(this_way: str, other_way: str, others: str) -> str:
    return (
        rf"(?:equal\s+to\s+or\s+)?{this_way}\s+(?:than\s+or\s+equal\s+to|or\s+equal\s+to|than)|"
        rf"not?\s+{other_way}\s+than|{others}"
    )


_AT_LEAST = _bound(
    _MORE, _LESS, r"at\s+least|superior\s+to|above|over|exceed(?:s|ing)?|in\s+excess\s+of|[>≥≧]"
)
_AT_MOST = _bound(
    _LESS,
    _MORE,
    r"at\s+most|up\s+to(?:\s+and\s+including)?|inferior\s+to|below|under|within|"
    r"not\s+exceed(?:ing)?|[<≤≦]",
)
_QUANTITY = re.compile(
    r"(?<![\w.,/:^{)\]−–+-])(?<![0-9]:\s)"
    r"(?:(?:with)?in\s+(?:an?|the)\s+(?:range|amount)\s+(?:of\s+)?|rang(?:es|ing)\s+)?"
    rf"(?:(?P<opener>between|from)\s+)?(?:(?P<least>{_AT_LEAST})\s*|(?P<most>{_AT_MOST})\s*)?"
    rf"{_ABOUT}(?P<first>{_SIGNED})(?:\s?(?P<first_unit>{UNIT}))?"
    rf"(?:(?P<joint>\s+(?:to|through)\s+|\s?[–~˜∼～-]\s?|(?(opener)\s+and\s+|(?!)))"
    rf"(?:(?:{_AT_MOST})\s+)?{_ABOUT}(?P<second>{_SIGNED})(?:\s?(?P<unit>{UNIT}))?)?"
    rf"(?:\s+or\s+(?:(?P<or_more>{_MORE}|above)|(?P<or_less>{_LESS}|below))\b)?(?![^\W_]|[-‐]\w)"
)
_ANY_NUMBER = re.compile(rf"[0-9]|\b(?:{_WORD})\b")
_LABELLED = re.compile(
    r"(?i:\b(?:claims?|nos?|figs?|figures?|formulae?|steps?|positions?|residues?|tables?|iso|astm)"
    r"[.:\s]*|\()\Z"
)
_BOTH_BOUNDS = re.compile(r",?\s+(?:and|but|to)\s+(?:is\s+)?")
_NEXT_WORD = re.compile(r"\s([^\W\d_]+)")
_AFTER_A_VALUE = lexicon.FUNCTION_WORDS - lexicon.DETERMINERS
_LONGEST_LEAD = 80


@dataclass(frozen=True, slots=True)
class Quantity:
    """A number or a range. An open end is infinite, and a reversed range has `low > high`."""

    start: int
    end: int
    low: float
    high: float
    unit: str
    """The unit as `unit_name` spells it, or nothing for a bare number."""
    strict: bool = False
    """Whether the one bound is itself excluded, as in `less than 5`."""

    def in_unit(self, unit: str) -> "Quantity | None":
        low, high = (convert(value, self.unit, unit) for value in (self.low, self.high))
        if low is None or high is None:
            return None
        return replace(self, low=_rounded(low), high=_rounded(high), unit=unit)


def find_quantities(text: str) -> list[Quantity]:
    found: list[Quantity] = []
    for match in _matches(text):
        if _LABELLED.search(text, max(match.start() - 14, 0), match.start()) and not (
            match["unit"] or match["first_unit"]
        ):
            continue
        if quantity := _quantity(match):
            joined = _joined(found[-1], quantity, text) if found else None
            found[len(found) - bool(joined) :] = [joined or quantity]
    return found


def number_value(written: str) -> float:
    """Return the value of what `NUMBER` matches, with or without a sign."""
    text = "".join(f"^{run}" if script else run for run, script in script_runs(written))
    text = re.sub(r"[−–]|minus\s|negative\s", "-", text).replace(",", "")
    sign, text = -1 if text[0] == "-" else 1, text.lstrip("+-")
    if text[0].isalpha():
        return sign * math.prod(NUMBER_WORDS[word] for word in text.split())
    text = re.sub(r"\A10(?=[-^])", "1×10", text)
    return sign * float(re.sub(r"\s?[×x*·]\s?10\s?\^?", "e", text).replace("{", "").strip("}"))


def _matches(text: str) -> Iterator[re.Match[str]]:
    """Run the long pattern only near numbers, since most of a claim has none."""
    done = 0
    while number := _ANY_NUMBER.search(text, done):
        starts = (
            space.end()
            for space in _WORD_START.finditer(
                text, max(number.start() - _LONGEST_LEAD, done), number.start()
            )
        )
        match = next(filter(None, (_QUANTITY.match(text, at) for at in starts)), None)
        if match:
            yield match
        done = max(match.end() if match else 0, number.end())


_WORD_START = re.compile(r"(?<![^\s(=\[])")


def _quantity(match: re.Match[str]) -> Quantity | None:
    first_unit = unit_name(match["first_unit"] or "")
    unit = unit_name(match["unit"] or "") or first_unit
    if not unit and match["first"].isalpha() and match["first"] != "zero":
        return None  # `one or more` and `two arms` count elements.
    if not unit and match["first"].startswith("minus"):
        return None  # `the number of nodes minus one`
    if not unit and match["first"] == "zero" and _names_a_thing(match):
        return None  # `a zero point`
    if match["opener"] and not match["second"]:
        return None  # The other end of this range is in words that are not understood.
    low = high = number_value(match["first"])
    if match["second"]:
        converted = convert(low, first_unit or unit, unit)
        if converted is None or (match["opener"] == "from" and "and" in match["joint"]):
            return None
        high = number_value(match["second"])
        if converted > high and first_unit and not match["unit"] and _names_a_thing(match):
            return None  # `500 MHz to 20 Ghz` has a second unit, and `at 90° to one another` none.
        return Quantity(*match.span(), _rounded(converted), high, unit)
    if match["least"] or match["or_more"]:
        high = math.inf
    elif match["most"] or match["or_less"]:
        low = -math.inf
    bound = match["least"] or match["most"] or "equal"
    strict = not re.search(r"equal|\bnot?\b|\bat\b|up\s|within|[≥≧≤≦]", bound)
    return Quantity(*match.span(), low, high, unit, strict)


def _names_a_thing(match: re.Match[str]) -> bool:
    """Return whether the last number runs on into a word, and so is no value by itself."""
    following = _NEXT_WORD.match(match.string, match.end())
    return bool(following and following[1] not in _AFTER_A_VALUE)


def _joined(first: Quantity, second: Quantity, text: str) -> Quantity | None:
    """Make one range of `at least 5 mm and at most 1 cm`, in either order."""
    if not _BOTH_BOUNDS.fullmatch(text, first.end, second.start):
        return None
    if {first.low, second.low} & {-math.inf} and {first.high, second.high} & {math.inf}:
        other = first.in_unit(second.unit) if first.unit else first
        if other:
            low, high = max(other.low, second.low), min(other.high, second.high)
            return Quantity(first.start, second.end, low, high, second.unit)
    return None


def _rounded(value: float) -> float:
    """Drop the error of a conversion, so that 0.1 cm equals 1 mm."""
    return float(f"{value:.10g}")
