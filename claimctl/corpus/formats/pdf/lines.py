"""Gathers the pieces of a PDF's page into lines of words, with their scripts and fractions."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from more_itertools import split_when

from claimctl.claims.formulas import fraction
from claimctl.claims.typography import Script
from claimctl.corpus.documents.blocks import PlacedWord, PrintedLine, TextRun, paragraph
from claimctl.corpus.formats.pdf.marks import PageMarks, Piece, Stroke
from claimctl.corpus.formats.symbols import in_font, join_surrogates

_WATERMARK = 3
"""Text of this many times the usual size is a watermark."""
_MOST_BARS = 300
"""A page with more rules than this is a drawing, and is not searched for fractions."""


class _Placed(NamedTuple):
    baseline: float
    """This is the baseline of its line, which a superscript or subscript does not stand on."""
    piece: Piece
    script: Script = None


def printed_lines(page: PageMarks, em: float) -> Iterator[PrintedLine]:
    """Yield a page's lines from the top. `em` is the size of the document's usual font."""
    pieces = [piece for piece in page.pieces if piece.size < _WATERMARK * em]
    placed = sorted(_with_scripts(pieces), key=lambda each: each.baseline)
    for stroke in page.strokes if len(page.strokes) < _MOST_BARS else ():
        _join_fraction(placed, stroke, em)
    row: list[_Placed] = []
    for each in placed:
        if row and each.baseline - row[0].baseline > 0.4 * em:
            yield from _line(row, em)
            row = []
        row.append(each)
    yield from _line(row, em)


def _with_scripts(pieces: list[Piece]) -> Iterator[_Placed]:
    """A script is drawn next to its base: after it or, as an isotope's number is, before it."""
    base: Piece | None = None
    for piece, following in zip(pieces, [*pieces[1:], None], strict=False):
        if base and _is_script_of(piece, base):
            host = base = replace(base, right=piece.right)
        elif following and piece.size < following.size and _is_script_of(piece, following):
            host = following
        else:
            base = piece
            yield _Placed(piece.baseline, piece)
            continue
        yield _Placed(host.baseline, piece, "sup" if piece.baseline < host.baseline else "sub")


def _is_script_of(piece: Piece, base: Piece) -> bool:
    if not (piece.size and base.size):
        return False
    offset = abs(piece.baseline - base.baseline) / base.size
    gap = max(piece.left - base.right, base.left - piece.right) / base.size
    if piece.size < 0.87 * base.size:
        return 0.04 < offset < 0.62 and gap < 0.45
    return piece.size < 1.05 * base.size and 0.2 < offset < 0.5 and abs(gap) < 0.1


def _join_fraction(placed: list[_Placed], bar: Stroke, em: float) -> None:
    """Where a rule is just as wide as what stands over it or under it, make them one piece."""

    def index(offset: float) -> int:
        return bisect_left(placed, bar.height + offset * em, key=lambda each: each.baseline)

    def on_bar(start: float, end: float) -> list[_Placed]:
        near = placed[index(start) : index(end)]
        return [x for x in near if x.piece.right > bar.left and x.piece.left < bar.right]

    over, under = on_bar(-0.85, -0.14), on_bar(0.45, 1.25)
    if not (over and under) or on_bar(-0.14, 0.45):
        return
    for part in (over, under):
        left, right = min(x.piece.left for x in part), max(x.piece.right for x in part)
        if abs((left - bar.left) - (bar.right - right)) > 0.5 * em or left < bar.left - 0.2 * em:
            return
    if min(x.piece.left for x in over + under) - bar.left > 0.5 * em:
        return
    terms = (" ".join(line.text for line in _line(part, em)) for part in (over, under))
    piece = Piece(f"({fraction(*terms)})", bar.left, bar.right, bar.height + 0.27 * em, em)
    taken = {id(each) for each in over + under}
    placed[:] = [each for each in placed if id(each) not in taken]
    placed.insert(index(0.27), _Placed(piece.baseline, piece))


def _line(row: list[_Placed], em: float) -> Iterator[PrintedLine]:
    """Yield the line that these pieces make, unless all of them are struck through."""

    def parted(first: _Placed, second: _Placed) -> bool:
        gap = second.piece.left - first.piece.right
        return gap > 0.15 * em or (second.piece.after_space and gap > -0.5 * em)

    words: list[PlacedWord] = []
    for word in split_when(sorted(row, key=lambda each: each.piece.left), parted):
        if not (text := _text(word)):
            continue
        left, right = word[0].piece.left / em, word[-1].piece.right / em
        if words and word[0].piece.struck and text in ",;:.":  # It followed a deleted word.
            words[-1] = PlacedWord(words[-1].text + text, words[-1].left, right)
        else:
            words.append(PlacedWord(text, left, right))
    # A line that is underlined from end to end is more often a heading than an addition.
    underlined = {each.piece.underlined for each in row}
    revised = len(underlined) > 1 or any(each.piece.struck for each in row)
    if words:
        yield PrintedLine(words, row[0].baseline / em, revised)


def _text(word: list[_Placed]) -> str:
    first = word[0]
    if len(word) == 1 and first.piece.text.isascii() and not (first.script or first.piece.struck):
        return first.piece.text  # Nearly every word is like this.
    runs = (TextRun(in_font(x.piece.text, ""), x.script, x.piece.struck) for x in word)
    return join_surrogates(paragraph(runs).text)
