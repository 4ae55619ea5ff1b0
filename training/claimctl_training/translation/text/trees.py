"""Dependency trees over a sentence's words, and the head-final guess for a language with none."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from claimctl.translation.words import find_words, is_punctuation

ROOT = 0
"""The virtual root, above words 1 to n. It joins a forest into one tree."""

HEAD_FINAL = (
    "head-final heuristic: a word depends on the next word of its clause, a clause's last word on "
    "the sentence's last word, and a punctuation mark on the word before it"
)


@dataclass(frozen=True)
class Tree:
    heads: Sequence[int]
    """The head of word 1, of word 2, and so on."""
    starts: Sequence[int]
    """Each word's offset in the sentence."""

    def word_at(self, offset: int) -> int:
        return max(1, bisect_right(self.starts, offset))

    def children(self) -> list[list[int]]:
        children: list[list[int]] = [[] for _ in range(len(self.heads) + 1)]
        for word, head in enumerate(self.heads, 1):
            children[head].append(word)
        return children

    def neighbours(self) -> list[list[int]]:
        """List each word's dependents and its head."""
        neighbours = self.children()
        for word, head in enumerate(self.heads, 1):
            neighbours[word].append(head)
        return neighbours

    def shuffled(self, random: Random) -> "Tree":
        """Return a tree of the same shape, with the words dealt to its nodes at random."""
        words = [ROOT, *random.sample(range(1, len(self.heads) + 1), len(self.heads))]
        heads = {words[node]: words[head] for node, head in enumerate(self.heads, 1)}
        return Tree([heads[word] for word in sorted(heads)], self.starts)


def head_final_tree(sentence: str) -> Tree:
    spans = find_words(sentence)
    heads = head_final([sentence[start:end] for start, end in spans])
    return Tree(heads, [start for start, _ in spans])


def head_final(forms: Sequence[str]) -> list[int]:
    words = {word for word, form in enumerate(forms, 1) if not is_punctuation(form)}
    last = max(words, default=len(forms))
    heads, before = [], min(words, default=last)
    for word in range(1, len(forms) + 1):
        if word in words:
            heads.append(word + 1 if word + 1 in words else last)
            before = word
        else:
            heads.append(before)
    if heads:
        heads[last - 1] = ROOT
    return heads


def first_in_cycle(heads: Sequence[int]) -> int | None:
    rooted = {ROOT}
    for word in range(1, len(heads) + 1):
        path = set()
        while word not in rooted:
            if word in path:
                return word
            path.add(word)
            word = heads[word - 1]
        rooted |= path
    return None
