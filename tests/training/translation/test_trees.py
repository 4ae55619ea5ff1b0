from random import Random

import pytest

from claimctl.errors import InputError
from claimctl.translation.choices import Objective
from claimctl_training.translation.pretraining.orders import ParsedSentence, token_order
from claimctl_training.translation.settings import Settings
from claimctl_training.translation.text.conllu import fit_trees, parse_conllu, read_conllu
from claimctl_training.translation.text.parser import Parser, train_parser
from claimctl_training.translation.text.trees import Tree, first_in_cycle, head_final_tree
from tests.fixtures.translation import conllu

# "Wang 's calligraphy works": words 1 and 3 depend on 4, and word 2 on 1.
PAPER = ParsedSentence([5, 6, 7, 8], [1, 2, 3, 4], Tree([4, 1, 4, 0], [0, 1, 2, 3]))


def orders(sentence, objective, traversal="root", **changes):
    settings = Settings(objective=objective, traversal=traversal, **changes)
    drawn = (token_order(sentence, settings, Random(seed)) for seed in range(600))
    return {"-".join(str(position + 1) for position in order) for order in drawn}


def trees(text, *sentences):
    return fit_trees(parse_conllu(text.split("\n"), "file"), sentences, "file")


@pytest.mark.parametrize(
    ("objective", "expected"),
    [
        (Objective.DFS, {"4-1-2-3", "4-3-1-2"}),
        (Objective.BFS, {"4-1-3-2", "4-3-1-2"}),
        (Objective.SRXLNET, {"4-1-2-3", "4-1-3-2", "4-3-1-2"}),
        (Objective.GPT, {"1-2-3-4"}),
    ],
)
def test_the_papers_example_gives_its_orders_with_siblings_shuffled(objective, expected):
    assert orders(PAPER, objective) == expected


@pytest.mark.parametrize(
    ("objective", "from_word_1"),
    [(Objective.DFS, {"1-2-4-3", "1-4-3-2"}), (Objective.BFS, {"1-2-4-3", "1-4-2-3"})],
)
def test_a_search_from_any_word_follows_the_edges_either_way(objective, from_word_1):
    others = orders(PAPER, objective) | {"2-1-4-3", "3-4-1-2"}
    assert orders(PAPER, objective, "any-word") == from_word_1 | others


def test_a_share_of_random_orders_reaches_those_that_no_search_gives():
    assert len(orders(PAPER, Objective.SRXLNET, random_order_share=0.5)) == 24


def test_a_shuffled_tree_keeps_its_shape_and_loses_its_syntax():
    shuffled = [PAPER.tree.shuffled(Random(seed)) for seed in range(300)]
    assert len({tuple(tree.heads) for tree in shuffled}) == 24
    for tree in shuffled:
        assert first_in_cycle(tree.heads) is None
        assert sorted(map(len, tree.children())) == [0, 0, 1, 1, 2]


def test_xlnet_draws_from_every_order():
    assert len(orders(PAPER, Objective.XLNET)) == 24


def test_affixes_follow_their_stem():
    sentence = ParsedSentence([5] * 5, [1, 1, 1, 2, 2], Tree([2, 0], [0, 8]))
    assert orders(sentence, Objective.SRXLNET) == {"4-5-1-2-3"}
    assert orders(sentence, Objective.SRXLNET, "any-word") == {"4-5-1-2-3", "1-2-3-4-5"}


def test_a_forest_is_joined_under_a_virtual_root():
    (tree,) = trees(conllu((1, "a", 0), (2, "b", 1), (3, "c", 0)), "a b c")
    assert orders(ParsedSentence([5] * 3, [1, 2, 3], tree), Objective.DFS) == {"1-2-3", "3-1-2"}


@pytest.mark.parametrize(("sentence", "words"), [("du  vin", [1, 3]), ("de le vin", [1, 2, 3])])
def test_multi_word_tokens_and_empty_nodes_are_not_nodes(sentence, words):
    rows = [("1-2", "du", "_"), (1, "de", 3), (2, "le", 3), ("2.1", "x", "_"), (3, "vin", 0)]
    (tree,) = trees("# text = du vin\n" + conllu(*rows), sentence)
    assert tree.heads == [3, 3, 0]
    assert [tree.word_at(sentence.index(word)) for word in sentence.split()] == words


GOOD = conllu((1, "a", 2), (2, "b", 0))


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (conllu((1, "c", 2), (2, "d", 1)), "line 4: word 1 is in a cycle"),
        (conllu((1, "c", 0), (2, "d", 2)), "line 5: word 2 is in a cycle"),
        (conllu((1, "c", 0), (2, "d", 3)), "line 5: the head is 3"),
        (conllu((1, "c", "_"), (2, "d", 0)), "line 4: the head is _"),
        (conllu((1, "c", 0), (3, "d", 1)), "line 5: word 3; expected 2"),
        (conllu((1, "c", 0), (2, "x", 1)), "line 4: the tree `c x` does not match .* line 2"),
        ("1 c 0\n", "line 4: 1 columns"),
        ("", "no tree for the sentence on line 2"),
        (conllu((1, "c d", 0)) + GOOD, "line 6: a tree with no sentence"),
    ],
)
def test_a_faulty_tree_is_refused_by_line(second, message):
    with pytest.raises(InputError, match=message):
        trees(GOOD + second, "a b", "c d")


@pytest.mark.parametrize(
    ("sentence", "heads"),
    [("a b, c d e.", [2, 6, 2, 5, 6, 0, 6]), ("«a»", [2, 0, 2]), ("?!", [2, 0])],
)
def test_the_heuristic_is_head_final(sentence, heads):
    assert head_final_tree(sentence).heads == heads


def test_a_trained_parser_gives_trees_for_raw_text(toy_data, tmp_path):
    train_parser(toy_data / "dev.conllu", tmp_path / "parser", iterations=3)
    parser = Parser(tmp_path / "parser")
    measured = parser.measure(read_conllu(toy_data / "test.conllu"))
    assert measured.uas > 90
    assert measured.head_final_uas == 75
    (tree,) = parser.trees(["kedi  evde uyur."])
    assert (tree.heads, tree.starts) == ([3, 3, 0, 3], [0, 6, 11, 15])
