"""Finds the noun phrase after `the` or `said`, by word lists alone.

Where a phrase ends is often unsure (`the ball falls`, `the ball bearings`), so a mention keeps
every reading, and is at fault only if all of them are.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from claimctl.claims.checks import lexicon
from claimctl.claims.checks.words import Word, is_adverb

_LONGEST_NAME = 12
_LONGEST_JOINT = 3
"""Two modifiers of one noun have at most this many words between them: `, and the`."""
_NOTHING = Word("", 0, 0, ("",), content=False, possessive=False, written="")
_LISTED = lexicon.ORDINALS | {"one"}
_JOINTS = lexicon.COORDINATORS | {",", "/"}
_ADJECTIVE_ENDINGS = ("able", "ible", "ous", "less", "wise", "most")
_PREDICATIVE_ENDINGS = ("al", "ive", "ent", "ant", "ic", "ar", "ary")


@dataclass(frozen=True, slots=True)
class Mention:
    """A definite noun phrase. Its fields are places in the claim's words."""

    article: int
    first: int
    """The name starts here, after `at least one`, `plurality of` and the like."""
    heads: tuple[int, ...]
    """Each way to read the phrase ends at one of these nouns."""
    likeliest: int


def find_mentions(words: Sequence[Word]) -> Iterator[Mention]:
    done = 0
    for article, word in enumerate(words):
        if word.text not in lexicon.DEFINITE or article < done:
            continue
        if mention := read_phrase(words, article):
            done = mention.likeliest
            around = word_at(words, article - 1).text, word_at(words, article + 1).text
            # `selected from the group of resins` introduces the resins.
            if around != ("from", "group"):
                yield mention


def read_phrase(words: Sequence[Word], article: int) -> Mention | None:
    first = _skip_quantifiers(words, article + 1)
    heads = tuple(_heads(words, first))
    return Mention(article, first, heads, _likeliest(words, article, heads)) if heads else None


def word_at(words: Sequence[Word], place: int) -> Word:
    return words[place] if 0 <= place < len(words) else _NOTHING


def may_end_name(words: Sequence[Word], place: int) -> bool:
    """Return whether the next word can be something other than more of the same name."""
    word, following, beyond = (word_at(words, place + step) for step in range(3))
    if word.possessive or _stops_name(words, place + 1):
        return True
    text = following.text
    if following.participle:
        return beyond.text not in lexicon.GENERIC_NOUNS or (text, beyond.text) == (
            "forming",
            "part",
        )
    if is_adverb(text) or _is_label(following) or text in lexicon.NUMERALS:
        return True
    if len(following.parts) == 3 and following.parts[0] == following.parts[2]:
        return True  # `back-to-back`
    if text in lexicon.COMPLEMENTS or beyond.text in lexicon.DETERMINERS:
        return True
    if text.endswith("ing") and _opens_object(words, place + 2):
        return True  # `a support bearing at least one antigen`
    if following.parts[-1] in lexicon.VERBS:
        return True
    if text.endswith(_ADJECTIVE_ENDINGS) and text not in lexicon.NOUNS_IN_DISGUISE:
        return True
    if text.endswith(_PREDICATIVE_ENDINGS) and beyond.text in ("to", "with", "on"):
        return True
    if beyond.text in lexicon.AUXILIARIES or beyond.text in lexicon.TRANSITIONS:
        return False
    # A verb agrees with its subject: `the ball falls`, `the balls fall`.
    return word.plural or following.plural or _is_plural_verb(words, place + 1)


def is_modifier(words: Sequence[Word], place: int) -> bool:
    """Return whether a word can stand inside a name, before its noun."""
    word = word_at(words, place)
    return not (_stops_name(words, place) or word.possessive or word.text == "one")


def names(words: Sequence[Word], mention: Mention, head: int) -> list[list[Word]]:
    """Return the names in one reading. `the first and second gears` has two."""
    groups: list[list[Word]] = [[]]
    for word in words[mention.first : head + 1]:
        if word.content:
            groups[-1].append(word)
        elif groups[-1]:
            groups.append([])
    *alternatives, last = groups
    return [[*modifiers, *(last[1:] or last)] for modifiers in alternatives] + [last]


def _is_label(word: Word) -> bool:
    """Return whether a word is a label, as in `a resistor R1`, `a weight Mw` or `a shaft 12`."""
    short = len(word.text) <= (1 if word.written.islower() else 2)
    return short or any(letter.isdigit() for letter in word.text)


def _opens_object(words: Sequence[Word], place: int) -> bool:
    """Return whether a count or an item's label stands here: `at least one`, `two` or `i)`."""
    word, following = word_at(words, place), word_at(words, place + 1)
    return word.text in lexicon.NUMERALS or following.text in ("least", ")")


def _is_plural_verb(words: Sequence[Word], place: int) -> bool:
    """Return whether a word is a verb like `form` in `the lid and the body form part`."""
    if words[place].text not in lexicon.NOUN_VERBS:
        return False
    before = [word.text for word in words[max(place - 8, 0) : place]]
    return "and" in before and word_at(words, place + 1).text not in ("", ",", ";", ".", "of")


def _stops_name(words: Sequence[Word], place: int) -> bool:
    word = word_at(words, place)
    if not word.content or word.text in lexicon.TRANSITIONS:
        return True
    if word.text == "need" and word_at(words, place + 1).text == "not":
        return True
    # The bare form may be a modifier: `the first transmit beam`.
    return word.plural and word.parts[-1] in lexicon.VERBS and len(word.parts) == 1


def _skip_quantifiers(words: Sequence[Word], place: int) -> int:
    while True:
        word, following = word_at(words, place), word_at(words, place + 1)
        counted = word.text in lexicon.QUANTIFIERS or word.text.isdigit()
        if (word.parts[-1] in lexicon.COLLECTIVES and following.text == "of") or (
            counted and following.text == "or"
        ):
            place += 2
        elif (counted and following.text == "at") or (
            counted and following.content and not _stops_name(words, place + 1)
        ):
            place += 1
        elif word.text.endswith("ed") and word_at(words, place + 2).text == "least":
            place += 1  # `the selected at least one model`
        else:
            return place


def _heads(words: Sequence[Word], first: int) -> Iterator[int]:
    for place in range(first, min(first + _LONGEST_NAME, len(words))):
        word = words[place]
        if _joins_modifiers(words, first, place):
            continue
        if not word.content or (place > first and _stops_name(words, place)):
            return
        if _joins_modifiers(words, first, place + 1):
            if word.text not in _LISTED:
                yield place
            continue
        if _stops_name(words, place + 1) or (
            may_end_name(words, place) and not _only_modifies(words, first, place)
        ):
            yield place
        if word.possessive:
            return


def _joins_modifiers(words: Sequence[Word], first: int, place: int) -> bool:
    """Return whether a word joins modifiers, as in `the first, second and the third gears`."""
    if not _may_join(word_at(words, place)):
        return False
    start = end = place
    while start > first and _may_join(words[start - 1]):
        start -= 1
    while end - start < _LONGEST_JOINT and _may_join(word_at(words, end)):
        end += 1
    if start == first or not word_at(words, end).content:
        return False
    before, after = words[start - 1], words[end]
    if all(word.text in _JOINTS for word in words[start:end]):
        # `the upper and lower plates`, `the first input and output terminals`
        return before.text in _LISTED or start - first <= 1 + (words[first].text in _LISTED)
    return (
        words[start].text not in lexicon.DEFINITE and {before.text, after.text} <= lexicon.ORDINALS
    )


def _may_join(word: Word) -> bool:
    return word.text in _JOINTS or word.text in lexicon.RANGE_WORDS or word.text in lexicon.DEFINITE


def _only_modifies(words: Sequence[Word], first: int, place: int) -> bool:
    text = words[place].text
    if text in lexicon.ORDINALS or is_adverb(text):
        return True
    if text.endswith("ed") and words[place].participle:
        return True
    adjective = text in lexicon.FREE_MODIFIERS or text in lexicon.COMPLEMENTS
    return place == first and adjective and text != "current"


def _likeliest(words: Sequence[Word], article: int, heads: tuple[int, ...]) -> int:
    subject = word_at(words, article - 1).text in lexicon.CLAUSE_OPENERS
    for head in heads[:-1]:
        following, beyond = words[head + 1], word_at(words, head + 2)
        if following.plural and not words[head].plural:
            if subject or beyond.text in lexicon.DETERMINERS:
                return head
        elif not (following.text.endswith(("ing", *_ADJECTIVE_ENDINGS)) and beyond.content):
            return head
    return heads[-1]
