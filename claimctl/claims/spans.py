"""Cutting a claim into spans."""

from collections.abc import Sequence
from enum import StrEnum

SPLITTER_VERSION = 1


class Breaks(StrEnum):
    """What a newline in a claim means."""

    AUTO = "auto"
    KEEP = "keep"
    INFER = "infer"


def split_spans(text: str, breaks: Breaks = Breaks.AUTO) -> list[str]:
    return [span for line in text.split("\n") if (span := " ".join(line.split()))]


def split_claims(texts: Sequence[str], breaks: Breaks = Breaks.AUTO) -> list[list[str]]:
    return [split_spans(text, breaks) for text in texts]
