"""The named alternatives of the paper's experiments. The command line imports this cheaply."""

from enum import StrEnum


class Granularity(StrEnum):
    MORPHEME = "morpheme"
    BPE = "bpe"
    STEM_AFFIX = "stem-affix"


class Objective(StrEnum):
    NONE = "none"
    GPT = "gpt"
    BERT = "bert"
    XLNET = "xlnet"
    """Factorization orders are drawn at random."""
    DFS = "srxlnet-dfs"
    BFS = "srxlnet-bfs"
    SRXLNET = "srxlnet"
    """Depth-first or breadth-first, by a coin toss for each sentence."""

    @property
    def needs_trees(self) -> bool:
        return self in (Objective.DFS, Objective.BFS, Objective.SRXLNET)


class Traversal(StrEnum):
    """Where the depth-first or breadth-first search of a dependency tree starts."""

    ROOT = "root"
    """A head always comes before its dependents."""
    ANY_WORD = "any-word"
    """The search starts at a sampled word, and follows the edges either way."""


class Architecture(StrEnum):
    TRANSFORMER = "transformer"
    RNNSEARCH = "rnnsearch"


class Embeddings(StrEnum):
    """How the pre-trained content stream reaches the translator's encoder."""

    FINE_TUNED = "fine-tuned"
    FROZEN = "frozen"
    JOINED = "joined"
    """The embeddings are frozen, and concatenated with static embeddings that are trained."""


class RecipeName(StrEnum):
    CPU = "cpu"
    PAPER = "paper"
