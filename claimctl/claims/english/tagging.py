"""A sentence as a row of words, each with its part of speech.

Every tag is one character, so that a pattern of grammar is a regular expression over `Phrase.tags`.

    N  singular noun   V  finite verb          D  determiner   I  preposition, `if`, `while`
    S  plural noun     M  modal                J  adjective    T  `to`
    O  pronoun         B  bare verb            Q  number       C  `and`, `or`
    R  adverb          G  -ing participle      W  `which`, `that`, `when`
    X  anything else   P  past participle      and `,` `;` `:` stand for themselves

The tagger is a conditional random field, which `claimctl_training.tagger` fits on patents.
"""

import re
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Self

from claimctl.claims.checks import lexicon
from claimctl.claims.english.inflection import possible_tags

MODEL = Path(__file__).with_name("tagger.crfsuite")

_BRACKETED = r"\((?:[^()]|\([^()]*\))*\)"
_WORD = rf"(?:{_BRACKETED}|[^\s,;:]|[,;:](?=\S))+"
_ITEM_LABEL = r"(?:^|(?<=[,;:] )|(?<=and ))\(?\w{1,3}\) "
_TOKEN = re.compile(
    rf"(?:{_ITEM_LABEL})?(?P<word>{_WORD})(?:(?<!\band) {_BRACKETED}(?![^\s,;:]))*|[,;:]"
)
"""A word takes with it an item's label before it, and any parentheses after it."""
_CERTAIN = dict.fromkeys(("we", "you", "it", "they", "them"), "O")
_CERTAIN |= dict.fromkeys(("the", "an", "this", "these"), "D")
_CERTAIN |= dict.fromkeys(("not", "never"), "R")
"""These words have one tag, and some of them are too rare in patents to be learnt."""
_ONE_AT_A_TIME = threading.Lock()


@dataclass(frozen=True, slots=True)
class Phrase:
    written: tuple[str, ...]
    words: tuple[str, ...]
    """They are in lower case, without labels and parentheses."""
    tags: str

    def __len__(self) -> int:
        return len(self.tags)

    def __getitem__(self, part: slice) -> Self:
        return type(self)(self.written[part], self.words[part], self.tags[part])

    def __add__(self, other: Self) -> Self:
        return type(self)(
            self.written + other.written, self.words + other.words, self.tags + other.tags
        )

    def __str__(self) -> str:
        return re.sub(r" (?=[,;:](?: |$))", "", " ".join(self.written))

    def word(self, at: int) -> str:
        """Return the word at this place, or nothing if the phrase has no such place."""
        return self.words[at] if -len(self) <= at < len(self) else ""

    def starts(self, tags: str) -> int:
        """Return how many words match this pattern of tags at the phrase's start, or 0."""
        found = re.match(tags, self.tags)
        return found.end() if found else 0

    def says(self, words: str) -> int:
        """Return how many whole words match this pattern at the phrase's start, or 0."""
        found = re.match(rf"(?:{words})(?!\S)", " ".join(self.words))
        return len(found[0].split()) if found else 0

    def with_word(self, at: int, word: str, tag: str) -> Self:
        written = re.sub(
            re.escape(self.words[at]), lambda _: word, self.written[at], count=1, flags=re.I
        )
        return self[:at] + type(self)((written,), (word,), tag) + self[at + 1 :]

    def stripped(self) -> Self:
        """Return the phrase without the punctuation and conjunctions at its ends."""
        start = len(self) - len(self.tags.lstrip(",;:C"))
        return self[start : len(self.tags.rstrip(",;:C"))]


def tagged(text: str) -> Phrase:
    written, words = tokenize(text)
    described = features(words)
    with _ONE_AT_A_TIME:
        tags = _tagger().tag(described) if words else []
    lowered = tuple(word.lower() for word in words)
    known = (_CERTAIN.get(word, tag) for word, tag in zip(words, tags, strict=True))
    # A pronoun that opens a clause is followed by its verb, as in `and it screws onto the jar`.
    return Phrase(written, lowered, re.sub(r"((?:^|[C,;W])OR*)S", r"\1V", "".join(known)))


def phrase_of(text: str, tags: str) -> Phrase:
    """Make a phrase of a few words whose tags are known."""
    return Phrase(tuple(text.split()), tuple(text.split()), tags)


def tokenize(text: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the tokens as they are written, and their bare words."""
    found = list(_TOKEN.finditer(text))
    words = ((each["word"] or each[0]).replace(" ", "") for each in found)
    return tuple(each[0] for each in found), tuple(words)


def features(words: Sequence[str]) -> list[list[str]]:
    """Describe each word for the tagger: itself, its neighbours, and the clause so far."""
    plain = ["", "", *(word.lower() for word in words), "", ""]
    kinds = [word if word in lexicon.FUNCTION_WORDS else possible_tags(word) for word in plain]
    rows, opener, has_verb = [], "", False
    for at, written in enumerate(words, start=2):
        word, kind = plain[at], kinds[at]
        ending = next((k for k in kinds[at + 1 : at + 9] if k.islower() or k in ",;:"), "")
        rows.append([
            f"word {word}", f"kind {kind}", f"shape {_shape(written)}",
            f"end2 {word[-2:]}", f"end3 {word[-3:]}", f"tail {word.rpartition('-')[2]}",
            f"before {plain[at - 1]}", f"after {plain[at + 1]}",
            *(f"kind{step} {kinds[at + step]}" for step in (-2, -1, 1, 2)),
            f"left {kinds[at - 1]} {kind}", f"right {kind} {kinds[at + 1]}",
            f"both {kinds[at - 1]} {kind} {kinds[at + 1]}",
            f"ahead {kind} {kinds[at + 1]} {kinds[at + 2]}",
            f"opener {opener} {kind}", f"ending {kind} {ending}", f"verb {has_verb} {kind}",
        ])  # fmt: skip
        opener = kind if word in lexicon.FUNCTION_WORDS or word in ",;:" else opener
        is_verb = word in lexicon.AUXILIARIES or (kind.startswith("V") and "S" not in kind)
        has_verb = (has_verb or is_verb) and word not in lexicon.CLAUSE_OPENERS and word != ";"
    return rows


@lru_cache(maxsize=65_536)
def _shape(word: str) -> str:
    """Reduce a word to its kinds of character: `Fig12` becomes `Aa0`."""
    runs = re.sub(r"(.)\1+", r"\1", re.sub(r"\d", "0", re.sub("[A-Z]", "A", word)))
    return re.sub("[a-z]+", "a", runs)


@cache
def _tagger() -> Any:
    import pycrfsuite

    tagger = pycrfsuite.Tagger()
    tagger.open(str(MODEL))
    return tagger
