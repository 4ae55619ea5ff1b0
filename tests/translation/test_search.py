import numpy as np
import pytest

from claimctl.translation.beam import beam_search
from claimctl.translation.cutters import Morphs
from claimctl.translation.segmenter import Segmenter
from claimctl.translation.translator import Translator
from claimctl.translation.values import Decoding, Translation
from claimctl.translation.vocabulary import END, PAD, START, Vocabulary

A, B, C = 5, 6, 7


class Table:
    """The next token's chances, by all the tokens so far, which it keeps in its cache."""

    def __init__(self, chances):
        self.chances = chances

    def encode(self, source):
        return [source], [np.zeros((len(source), 0), int)]

    def step(self, tokens, parents, position, memory, cache):
        history = np.concatenate([cache[0][parents], tokens.reshape(-1, 1)], axis=1)
        sources = np.repeat(memory[0], tokens.shape[1], axis=0)
        table = np.full((len(history), 40), 1e-9)
        for row, (source, seen) in enumerate(zip(sources, history, strict=True)):
            for token, chance in self.chances(source, tuple(seen[1:])).items():
                table[row, token] = chance
        ids = np.argsort(-table, axis=1)[:, :6]
        return np.log(np.take_along_axis(table, ids, 1)), ids, [history]


def copying(source, seen):
    wanted = [token for token in source if token not in (START, PAD)]
    return {wanted[len(seen)] if len(seen) < len(wanted) else END: 0.9}


def garden_path(_, seen):
    table = {(): {A: 0.6, B: 0.4}, (A,): {A: 0.35, B: 0.33, C: 0.32}, (B,): {C: 1.0}}
    return table.get(seen, {END: 1.0})


@pytest.mark.parametrize(("width", "tokens", "chance"), [(1, [A, A], 0.21), (5, [B, C], 0.4)])
def test_a_beam_finds_what_greedy_search_misses(width, tokens, chance):
    (best,) = beam_search(Table(garden_path), [[A]], [10], width)
    assert (best.tokens, best.finished) == (tokens, True)
    assert best.score == pytest.approx(np.log(chance) / 3)


@pytest.mark.parametrize(("exponent", "tokens"), [(1.0, [A]), (1.5, [A, B])])
def test_the_length_exponent_favours_the_longer_of_two_close_translations(exponent, tokens):
    table = {(): {A: 0.5}, (A,): {END: 0.65, B: 0.3}}
    network = Table(lambda _, seen: table.get(seen, {END: 1.0}))
    assert beam_search(network, [[A]], [9], 5, exponent)[0].tokens == tokens


def test_sentences_that_end_at_different_steps_keep_their_own_beams():
    sources = [[A, B, C, A, B], [C], [B, A, A]]
    found = beam_search(Table(copying), sources, [9, 9, 2], 5)
    assert [(h.tokens, h.finished) for h in found] == [
        (sources[0], True),
        ([C], True),
        ([B, A], False),
    ]


def test_no_sentence_translates_to_nothing():
    eager = Table(lambda source, seen: {END: 0.9, A: 0.1})
    assert beam_search(eager, [[A]], [9], 5)[0].tokens == [A]


def echo(source_tokens, chances=copying):
    text = ["a b c d. a, b c d 3.5 我。的"] * 2
    vocabulary = Vocabulary.learn(Segmenter(Morphs({})), text, 40, cased=True)
    return Translator(vocabulary, vocabulary, Table(chances), Decoding(5, source_tokens, 1.0, 1.0))


@pytest.mark.parametrize(
    ("line", "parts"),
    [
        ("a. b.", ["a. b."]),
        ("a b. c d. a.", ["a b.", "c d.", "a."]),
        ("a b c d, a b", ["a b c d,", "a b"]),
        ("a b 3.5 c d", ["a b", "3.5 c d"]),
        ("我的的。我的。", ["我的的。", "我的。"]),
        ("我" * 8, ["我" * 4] * 2),
    ],
)
def test_a_long_line_is_parted_at_sentences_then_clauses_then_words(line, parts):
    translator = echo(source_tokens=6)
    assert [translator.source.decode(part) for part in translator.split(line)] == parts
    assert translator.translate([line]) == [Translation(line, len(parts))]


def test_every_line_keeps_its_place():
    lines = ["a b c", "", "d", " \t", "a b c", "b " * 99 + "b"]
    translations = echo(source_tokens=6).translate(lines, batch_sentences=2)
    assert [t.text for t in translations] == [line.strip() for line in lines]
    assert [t.parts for t in translations[:5]] == [1, 0, 1, 0, 1]


def test_a_translation_that_never_ends_says_so():
    (translation,) = echo(6, lambda source, seen: {A: 1.0}).translate(["a"])
    assert translation.truncated
