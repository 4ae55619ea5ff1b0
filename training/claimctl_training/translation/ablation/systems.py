"""The systems of the paper's Tables 1 and 2, and what each is compared with."""

from dataclasses import dataclass

from claimctl.translation.choices import Granularity, Objective
from claimctl_training.translation.settings import Settings


@dataclass(frozen=True)
class System:
    granularity: Granularity = Granularity.STEM_AFFIX
    objective: Objective = Objective.NONE
    recurrence: bool = False
    trained: bool = True
    random_trees: bool = False

    def applied_to(self, settings: Settings) -> Settings:
        chosen = settings.changed(
            granularity=self.granularity, objective=self.objective, recurrence=self.recurrence
        )
        if self.random_trees:
            chosen = chosen.changed(random_trees=True)
        return chosen if self.trained else chosen.changed(pretrain_rounds=0)


@dataclass(frozen=True)
class TableLine:
    label: str
    system: str
    baseline: str | None


SYSTEMS = {
    "stem-affix": System(),
    "srxlnet": System(objective=Objective.SRXLNET, recurrence=True),
    "untrained": System(objective=Objective.XLNET, trained=False),
    "xlnet-flm": System(objective=Objective.XLNET, recurrence=True),
    "random-trees": System(objective=Objective.SRXLNET, recurrence=True, random_trees=True),
    "xlnet": System(objective=Objective.XLNET),
    "srxlnet-dfs": System(objective=Objective.DFS, recurrence=True),
    "srxlnet-bfs": System(objective=Objective.BFS, recurrence=True),
    "bert": System(objective=Objective.BERT),
    "gpt": System(objective=Objective.GPT),
    "morpheme": System(Granularity.MORPHEME),
    "bpe": System(Granularity.BPE),
}
"""The systems in the order that they run. Those that test the paper's main claim come first."""

TABLE_1 = (
    TableLine("none", "stem-affix", None),
    TableLine("GPT", "gpt", "stem-affix"),
    TableLine("BERT", "bert", "stem-affix"),
    TableLine("XLNet", "xlnet", "stem-affix"),
    TableLine("SRXLNet", "srxlnet", "stem-affix"),
)
TABLE_2 = (
    TableLine("+Morpheme", "morpheme", "stem-affix"),
    TableLine("+BPE", "bpe", "stem-affix"),
    TableLine("+Stem-Affixes", "stem-affix", None),
    TableLine("+XLNet", "xlnet", "stem-affix"),
    TableLine("+FLM", "xlnet-flm", "xlnet"),
    TableLine("+SRXLNet-DFS", "srxlnet-dfs", "xlnet-flm"),
    TableLine("+SRXLNet-BFS", "srxlnet-bfs", "xlnet-flm"),
    TableLine("+SRXLNet", "srxlnet", "xlnet-flm"),
)
CONTROLS = (
    TableLine("no pre-training", "stem-affix", None),
    TableLine("untrained layers", "untrained", "stem-affix"),
    TableLine("random orders", "xlnet-flm", "untrained"),
    TableLine("random trees", "random-trees", "xlnet-flm"),
    TableLine("SRXLNet", "srxlnet", "untrained"),
)
"""These controls, which the paper lacks, separate the gains of layers, pre-training and syntax."""


def baselines(system: str) -> list[str]:
    """Name the systems that this one is tested against. A control also meets the plain system."""
    names = [line.baseline for line in (*TABLE_1, *TABLE_2, *CONTROLS) if line.system == system]
    names += [CONTROLS[0].system for line in CONTROLS[1:] if line.system == system]
    if system == "srxlnet":
        names.append("random-trees")
    return list(dict.fromkeys(filter(None, names)))
