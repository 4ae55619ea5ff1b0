"""The unsupervised ways to cut one lower-case word. Each is plain data, learned elsewhere."""

import math
from dataclasses import dataclass
from functools import cached_property

from tokenizers.models import BPE

_UNSEEN = " "  # No word holds a space, and it is one character long like what it stands for.


@dataclass(frozen=True)
class BytePairs:
    alphabet: list[str]
    merges: list[list[str]]

    def cut(self, word: str) -> list[str]:
        pieces, start = [], 0
        for token in self._model.tokenize(word):
            pieces.append(word[start : start + len(token.value)])
            start += len(token.value)
        return pieces

    @cached_property
    def _model(self) -> BPE:
        tokens = dict.fromkeys([_UNSEEN, *self.alphabet, *map("".join, self.merges)])
        ids = {token: index for index, token in enumerate(tokens)}
        return BPE(ids, [(left, right) for left, right in self.merges], unk_token=_UNSEEN)


@dataclass(frozen=True)
class Morphs:
    """A Morfessor lexicon: a word's cut is its likeliest sequence of morphs."""

    counts: dict[str, int]

    def cut(self, word: str) -> list[str]:
        best: list[tuple[float, list[str]]] = [(0.0, [])]
        for end in range(1, len(word) + 1):
            cost, start = min(
                (best[start][0] + self._cost(word[start:end]), start) for start in range(end)
            )
            best.append((cost, [*best[start][1], word[start:end]]))
        return best[-1][1]

    def _cost(self, morph: str) -> float:
        if count := self.counts.get(morph):
            return self._log_total - math.log(count)
        # A new morph pays for its letters, so known morphs are used wherever they fit.
        return self._log_total * (1 + len(morph) / 2)

    @cached_property
    def _log_total(self) -> float:
        return math.log(sum(self.counts.values()) + 2)


@dataclass(frozen=True)
class StemAndMorphs:
    """Morfessor's cut, with all that comes before the closing run of affixes kept as one stem."""

    counts: dict[str, int]
    affixes: list[str]

    def cut(self, word: str) -> list[str]:
        morphs = self._morphs.cut(word)
        stem = len(morphs)
        while stem > 1 and morphs[stem - 1] in self._affixes:
            stem -= 1
        return ["".join(morphs[:stem]), *morphs[stem:]]

    @cached_property
    def _morphs(self) -> Morphs:
        return Morphs(self.counts)

    @cached_property
    def _affixes(self) -> frozenset[str]:
        return frozenset(self.affixes)
