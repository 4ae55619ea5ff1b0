"""Reads a claim as a row of words, each with its offsets and a guess at its grammar."""

import re
from dataclasses import dataclass
from functools import lru_cache

from claimctl.claims.checks import lexicon

# Reference signs such as `(12, 12a)` and the `(s)` of `sensor(s)` say nothing about an element.
_SIGN = r"\d+[a-zA-Z]?['′″]*"
# Superscripts and subscripts belong to their word, so `T_{g}` and `T_{m}` are different names.
_LETTERS = r"[^\W_]++(?:(?:[⁺⁻⁼⁽⁾₊₋₌₍₎]|[_^]\{[^{}\n]{1,40}\})[^\W_]*+)*+"
_TOKEN = re.compile(
    rf"(?P<sign>\((?![23]D\))\s*(?:{_SIGN}(?:\s*[,;–-]\s*{_SIGN})*|e?s)\s*\))"
    rf"|(?i:and/or)|{_LETTERS}(?:[-‐‑.]{_LETTERS})*(?:['’]s\b|(?<=[0-9])\+(?!\w))?|\S"
)
SECOND_NUMBER = re.compile(r"\s*((?:Claim\s+)?[0-9]{1,4}\s?[.):])\s*(?=[A-Z][a-z ]|\([A-Z])")
"""Matches a number that still opens a claim once its own number has been taken off."""
_HYPHEN = re.compile(r"(?<!\{)[-‐‑]")
_INDEX = re.compile(r"[ijkmn][-‐‑]?th")
_DERIVATION = re.compile(
    r"(?<=..)(?:(?<=[fl])ication|ation|ition|ment|[ae]nc(?:e|ed|ing)|ying|ing|ion|ied|ed|al|ive|y|e)$"
)
# `reduction` is from `reduce`, and `extension` from `extend`.
_VERB_ENDINGS = (
    ("duction", "duce"),
    ("xtension", "xtend"),
    ("pansion", "pand"),
    ("pension", "pend"),
    ("alysis", "alyze"),
    ("ivision", "ivide"),
    ("ecision", "ecide"),
    ("ception", "ceive"),
)
_ROOT_LETTERS = 6


@dataclass(frozen=True, slots=True)
class Word:
    text: str
    """The word in lower case, without a possessive ending. Punctuation is a word too."""
    start: int
    end: int
    parts: tuple[str, ...]
    """The word's parts between its hyphens, each in the singular."""
    content: bool
    """Whether the word can be part of an element's name."""
    possessive: bool
    written: str

    @property
    def capitals(self) -> bool:
        return self.written.isupper()

    @property
    def plural(self) -> bool:
        return not self.text.endswith(self.parts[-1])

    @property
    def participle(self) -> bool:
        return is_participle(self.text)


def read_words(text: str) -> list[Word]:
    words: list[Word] = []
    label = SECOND_NUMBER.match(text)
    for match in _TOKEN.finditer(text, label.end() if label else 0):
        if match["sign"]:
            continue
        spelling, parts, content, possessive = _analyse(match[0])
        if match[0] == "A" and words and words[-1].content:
            spelling, content = "A", True  # a label, as in `component A`
        words.append(Word(spelling, *match.span(), parts, content, possessive, match[0]))
    return words


@lru_cache(maxsize=65_536)
def _analyse(token: str) -> tuple[str, tuple[str, ...], bool, bool]:
    text = token.casefold()  # This also opens ligatures such as `ﬁ`.
    possessive = text.endswith(("'s", "’s"))
    if possessive:
        text = text[:-2]
    if not text[0].isalnum():
        return text, (text,), False, False
    acronym = len(token) > 1 and token.isupper() and text not in lexicon.DETERMINERS
    content = text not in lexicon.FUNCTION_WORDS or (acronym and text in ("can", "or", "it", "as"))
    if _INDEX.fullmatch(text):
        return "nth", ("nth",), content, False
    if token[:-1].isupper() and token.endswith("s") and len(token) > 2 and not possessive:
        return text, tuple(_HYPHEN.split(text[:-1])), content, False  # `CPUs`
    return text, tuple(map(singular, _HYPHEN.split(text))), content, possessive


def singular(word: str) -> str:
    if word in lexicon.IRREGULAR:
        return lexicon.IRREGULAR[word]
    if len(word) < 4 or not word.endswith("s") or word.endswith(("ss", "us", "is")):
        return word
    if word in ("lens", "bias", "series", "species", "means"):
        return word
    if word.endswith("ies") and len(word) > 4:
        return word[:-3] + "y"
    return word[:-2] if word.endswith(("sses", "xes", "ches", "shes")) else word[:-1]


def is_participle(word: str) -> bool:
    if word in lexicon.IRREGULAR_PARTICIPLES:
        return True
    return word.endswith(("ed", "ing")) and word.rpartition("-")[2] not in lexicon.NOUNS_IN_DISGUISE


def is_abstract(noun: str) -> bool:
    return noun.endswith(lexicon.ABSTRACT_ENDINGS) and noun not in lexicon.CONCRETE


def is_adverb(word: str) -> bool:
    return word.endswith("ly") and word.rpartition("-")[2] not in lexicon.NOUNS_IN_DISGUISE


@lru_cache(maxsize=65_536)
def root(word: str) -> str:
    """Return what `determining`, `determined` and `determination` share."""
    if not word.isalpha():
        return word
    word = lexicon.IRREGULAR_PARTICIPLES.get(word, word)
    if word in lexicon.NOUNS_IN_DISGUISE and word.endswith("ed"):
        return word
    if is_adverb(word):
        word = word.removesuffix("ly")
    for ending, verbal in _VERB_ENDINGS:
        if word.endswith(ending):
            word = word.removesuffix(ending) + verbal
    word = re.sub(r"(?<=...)(?:at|iv)$", "", _DERIVATION.sub("", word))
    return re.sub(r"(.)\1$", r"\1", word)[:_ROOT_LETTERS]
