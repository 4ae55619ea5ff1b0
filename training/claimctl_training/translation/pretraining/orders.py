"""Factorization orders: the sequence in which a permutation language model predicts tokens."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from claimctl.translation.choices import Objective, Traversal
from claimctl_training.translation.settings import Settings
from claimctl_training.translation.text.trees import ROOT, Tree


@dataclass(frozen=True)
class ParsedSentence:
    tokens: Sequence[int]
    words: Sequence[int]
    """The tree's word for each token."""
    tree: Tree


def token_order(sentence: ParsedSentence, settings: Settings, random: Random) -> list[int]:
    """Draw an order of the positions, from 0. In a tree's order, affixes follow their stem."""
    positions, objective = list(range(len(sentence.tokens))), settings.objective
    if objective.needs_trees and random.random() < settings.random_order_share:
        objective = Objective.XLNET
    if objective is Objective.XLNET:
        random.shuffle(positions)
    elif objective.needs_trees:
        if objective is Objective.SRXLNET:
            objective = random.choice([Objective.DFS, Objective.BFS])
        start = ROOT
        if settings.traversal is Traversal.ANY_WORD:
            start = random.randint(1, len(sentence.tree.heads))
        words = word_order(sentence.tree, start, random, depth_first=objective is Objective.DFS)
        ranks = {word: rank for rank, word in enumerate(words)}
        positions.sort(key=lambda position: ranks[sentence.words[position]])
    return positions


def word_order(tree: Tree, start: int, random: Random, *, depth_first: bool) -> list[int]:
    """Search the tree from `start`, along its edges either way, taking neighbours at random."""
    neighbours = tree.neighbours()
    order, waiting = [], deque([(start, start)])
    while waiting:
        word, reached_from = waiting.pop() if depth_first else waiting.popleft()
        order.append(word)
        onward = [(other, word) for other in neighbours[word] if other != reached_from]
        waiting.extend(random.sample(onward, len(onward)))
    return [word for word in order if word != ROOT]
