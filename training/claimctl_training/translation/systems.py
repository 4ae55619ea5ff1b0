"""The systems of the paper's Tables 1 and 2, and what each is compared with."""

from dataclasses import dataclass

from claimctl.translation.choices import Granularity, Objective
from claimctl_training.translation.settings import Settings


@dataclass(frozen=True)
class System:
    granularity: Granularity = Granularity.STEM_AFFIX
    objective: Objective = Objective.NONE
    recurrence: bool = False

    def applied_to(self, settings: Settings) -> Settings:
        return settings.changed(**vars(self))


@dataclass(frozen=True)
class Row:
    label: str
    system: str
    baseline: str | None


SYSTEMS = {
    "stem-affix": System(),
    "srxlnet": System(objective=Objective.SRXLNET, recurrence=True),
    "xlnet-flm": System(objective=Objective.XLNET, recurrence=True),
    "xlnet": System(objective=Objective.XLNET),
    "srxlnet-dfs": System(objective=Objective.DFS, recurrence=True),
    "srxlnet-bfs": System(objective=Objective.BFS, recurrence=True),
    "bert": System(objective=Objective.BERT),
    "gpt": System(objective=Objective.GPT),
    "morpheme": System(Granularity.MORPHEME),
    "bpe": System(Granularity.BPE),
}
"""In the order that they run: those that test the paper's main claim first."""

TABLE_1 = (
    Row("none", "stem-affix", None),
    Row("GPT", "gpt", "stem-affix"),
    Row("BERT", "bert", "stem-affix"),
    Row("XLNet", "xlnet", "stem-affix"),
    Row("SRXLNet", "srxlnet", "stem-affix"),
)
TABLE_2 = (
    Row("+Morpheme", "morpheme", "stem-affix"),
    Row("+BPE", "bpe", "stem-affix"),
    Row("+Stem-Affixes", "stem-affix", None),
    Row("+XLNet", "xlnet", "stem-affix"),
    Row("+FLM", "xlnet-flm", "xlnet"),
    Row("+SRXLNet-DFS", "srxlnet-dfs", "xlnet-flm"),
    Row("+SRXLNet-BFS", "srxlnet-bfs", "xlnet-flm"),
    Row("+SRXLNet", "srxlnet", "xlnet-flm"),
)
