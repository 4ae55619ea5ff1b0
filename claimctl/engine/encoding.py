"""Text to token ids and back, the same way in training and in serving.

Users' text is only ever text: `<|endoftext|>` or `[SEP]` inside it is spelt out in ordinary tokens.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from tokenizers import Tokenizer

from claimctl.errors import InputError

SPAN_END = "\n"
CLAIM_END = "\n\n"
_CLAIM_NUMBER = re.compile(r"\A\s*\d{1,4}\.(?:\s+|\Z)")

PLAIN_FORMAT, DESCRIBED_FORMAT = 1, 2
"""These are the generator's text formats. In the second, a description may come first."""
READS_NO_DESCRIPTION = (
    "this generator was not trained to follow a title or an abstract (it has text format 1); "
    "leave them out, or train one with `described` above 0 in its recipe"
)


def format_description(title: str = "", abstract: str = "") -> str:
    """Return the title and abstract as they stand before the first claim, each on one line."""
    parts = {"Title": title.split(), "Abstract": abstract.split()}
    lines = [f"{label}: {' '.join(words)}" for label, words in parts.items() if words]
    return SPAN_END.join(lines) + CLAIM_END if lines else ""


def format_claim_set(claims: Sequence[Sequence[str]]) -> str:
    """Lay out claims, each given as its spans, as the generator reads and writes them.

    A newline ends a span; a blank line and a number start a further claim; the first has no number.
    """
    return CLAIM_END.join(
        (f"{number}. " if number > 1 else "") + SPAN_END.join(spans)
        for number, spans in enumerate(claims, start=1)
    )


def last_claim(claim_set: str) -> str:
    """Return the claim that the generator was writing, without its number."""
    return without_number(claim_set.rpartition(CLAIM_END)[2])


def without_number(claim: str) -> str:
    return _CLAIM_NUMBER.sub("", claim)


class ClaimCodec:
    """The generator's tokenizer. The end-of-text token starts and ends a sample."""

    def __init__(self, tokenizer: Tokenizer, end_of_text: int) -> None:
        self._tokenizer = for_plain_text(tokenizer)
        self.end_of_text = end_of_text
        newline = self._encode_line(SPAN_END)
        if len(newline) != 1:
            raise InputError("the generator's tokenizer has no single token for a newline")
        self.newline = newline[0]

    def encode(self, text: str) -> list[int]:
        """Each newline is a token of its own, so that a prompt is a prefix of its training text."""
        first, *rest = text.split(SPAN_END)
        tokens = self._encode_line(first)
        for line in rest:
            tokens += [self.newline, *self._encode_line(line)]
        return tokens

    def decode(self, tokens: Sequence[int]) -> str:
        return str(self._tokenizer.decode(tokens, skip_special_tokens=False))

    def _encode_line(self, line: str) -> list[int]:
        return list(self._tokenizer.encode(line, add_special_tokens=False).ids)


@dataclass(frozen=True, slots=True)
class EncodedPair:
    tokens: list[int]
    segments: list[int]
    truncated: bool


class PairEncoder:
    """The scorer's tokenizer. A pair over `max_length` loses the end of its longer span."""

    def __init__(self, tokenizer: Tokenizer, max_length: int) -> None:
        self._tokenizer = for_plain_text(tokenizer)
        # The layout of a pair, read off a sample: [CLS] a [SEP] b [SEP], or <s> a </s></s> b </s>.
        sample = self._tokenizer.encode("a", "a")
        parts = zip(sample.sequence_ids, sample.ids, sample.type_ids, strict=True)
        self._layout: list[tuple[int | None, int, int]] = list(parts)
        self._room = max_length - sample.sequence_ids.count(None)

    def encode(self, first: str, second: str) -> EncodedPair:
        a, b = (self._tokenizer.encode(s, add_special_tokens=False).ids for s in (first, second))
        truncated = len(a) + len(b) > self._room
        a = a[: max(self._room - len(b), self._room // 2)]
        b = b[: self._room - len(a)]
        tokens: list[int] = []
        segments: list[int] = []
        for span, special, segment in self._layout:
            part = [special] if span is None else (a, b)[span]
            tokens += part
            segments += [segment] * len(part)
        return EncodedPair(tokens, segments, truncated)


def for_plain_text(tokenizer: Tokenizer) -> Tokenizer:
    copy = Tokenizer.from_str(tokenizer.to_str())
    copy.no_padding()
    copy.no_truncation()
    copy.encode_special_tokens = True
    return copy


def utf8_length(what: str, text: str) -> int:
    try:
        return len(text.encode())
    except UnicodeEncodeError as error:
        raise InputError(f"{what} is not valid Unicode at character {error.start}") from error
