"""Every parser of text takes time in proportion to its input, whatever the input repeats.

Time is the process's own, and an input eight times as long may take twenty-four times as much.
A quadratic parser would take sixty-four.
"""

import contextlib
import random
import time

import pytest

from claimctl.claims.claim_set import parse_claim_set
from claimctl.claims.draft import read_draft
from claimctl.claims.model_output import clean_output
from claimctl.claims.references import find_references
from claimctl.claims.spans import split_spans
from claimctl.claims.typography import script_runs
from claimctl.corpus.dates import DateOrder
from claimctl.corpus.formats.rtf import rtf_blocks
from claimctl.corpus.formats.running_text import read_text_file
from claimctl.corpus.formats.symbols import field_text
from claimctl.corpus.formats.xml.web_pages import web_page
from claimctl.corpus.records import Origin
from claimctl.corpus.tally import Damaged, Tally
from claimctl.drafting.listing import read_listing
from claimctl.errors import InputError

SMALL, FACTOR, ALLOWED = 1_000, 8, 24
NOISE = 0.015
"""Seconds, below which a ratio says nothing."""

PIECES = [
    *'\n \t*_"“([<{\\|-,;:.15a',
    *["\n\n", " \n", "\r\n", "\f", "**", "# ", "> ", "- a\n", "```\n", "[[", "~~", ".[.", "^{"],
    *["<b>", "<sup>", "<math>", "<think>", "<table><tr><td>", "&amp;", "Sure!\n", "{\\b ", "\\f("],
    *["1. ", "2.\n", "1. A pot.\n", "2-4, ", "(canceled) ", "Claim 1: ", "claim 1 or ", "the the "],
    *["[0001] A.\n", "CLAIMS\n", "ABSTRACT\n", "We claim ", "what is claimed ", "Page 1\n"],
    *[
        "5 a\n",
        "a-\n",
        "a   b\n",
        "A pot. ",
        "any preceding claim ",
        "a lid; and ",
        "REMARKS\nNo.\n",
    ],
]
_random = random.Random(0)
MIXTURES = ["".join(_random.sample(PIECES, 3)) for _ in range(12)]


def document(text):
    origin = Origin("file", "file", Tally(lambda message: None), None, DateOrder(), True)
    return list(read_text_file(text, origin))


PARSERS = {
    "clean_output": clean_output,
    "parse_claim_set": parse_claim_set,
    "find_references": lambda text: find_references(text, 9),
    "split_spans": split_spans,
    "script_runs": lambda text: list(script_runs(text)),
    "read_draft": read_draft,
    "read_listing": read_listing,
    "document": document,
    "web_page": web_page,
    "rtf": lambda text: rtf_blocks(f"{{\\rtf1 {text}}}".encode()),
    "field": lambda text: field_text(f"EQ {text}", ""),
}


def seconds(parse, piece, length):
    text = f"1. A pot comprising {piece * (length // len(piece))} a lid."
    start = time.process_time()
    with contextlib.suppress(InputError, Damaged):
        parse(text)
    return time.process_time() - start


def grows_too_fast(parse, piece):
    """A slow result is measured again, since another process may have emptied the caches."""
    for _ in range(3):
        large = seconds(parse, piece, SMALL * FACTOR)
        if large < NOISE or large < ALLOWED * seconds(parse, piece, SMALL):
            return False
    return True


@pytest.mark.parametrize("name", PARSERS)
def test_time_grows_in_proportion_to_the_input(name):
    assert [x for x in [*PIECES, *MIXTURES] if grows_too_fast(PARSERS[name], x)] == []


def test_a_quadratic_parser_would_be_caught():
    def rescan(text):
        return [sum(letter == "A" for letter in text[:end]) for end in range(0, len(text), 8)]

    assert grows_too_fast(rescan, "A")
