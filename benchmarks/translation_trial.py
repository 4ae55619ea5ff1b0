"""SRXLNet's trial: a few pairs, with the source side of all the others to pre-train on.

python benchmarks/translation_trial.py DATA --out DIR [--pairs 3000] [options of `mt ablate`]

DATA holds train.tsv, dev.tsv and test.tsv. No pre-training, untrained layers, random orders,
random trees and SRXLNet each get the same epochs, over three seeds. It takes hours; run it again
to resume.
"""

import argparse
import subprocess
import sys
from pathlib import Path
from random import Random

from claimctl.storage.files import write_atomically
from claimctl_training.translation.text.parallel import read_parallel

_CLAIMCTL = Path(sys.executable).with_name("claimctl")
_TRIAL = [
    "--systems=stem-affix,untrained,xlnet-flm,random-trees,srxlnet",
    "--architecture=transformer",
    "--by-epochs",
    "--set=precision=fp32",
    # Short rounds, since the text is large and the last round is one that gained nothing.
    "--set=pretrain_epochs=2",
    "--set=pretrain_rounds=10",
]


def draw(data: Path, folder: Path, pairs: int) -> None:
    """The same draw each time, so that the ablation knows its data again."""
    train = read_parallel(data / "train.tsv")
    rows = list(zip(train.sources, train.targets, strict=True))
    Random(0).shuffle(rows)
    paired = {source for source, _ in rows[:pairs]}
    rest = dict.fromkeys(source for source, _ in rows if source not in paired)
    if not rest:
        sys.exit(f"{data} has {len(rows):,} pairs, which leaves no text beside {pairs:,} of them")
    write_atomically(folder / "train.tsv", "".join(f"{s}\t{t}\n" for s, t in rows[:pairs]))
    write_atomically(folder / "monolingual.txt", "".join(f"{source}\n" for source in rest))
    for name in ("dev.tsv", "test.tsv"):
        write_atomically(folder / name, (data / name).read_bytes())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("data", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--pairs", type=int, default=3_000)
    arguments, options = parser.parse_known_args()
    data, out = arguments.data.resolve(), arguments.out
    folder = out / "drawn" / f"{data.name}-{arguments.pairs}"
    draw(data, folder, arguments.pairs)
    command = [str(_CLAIMCTL), "mt", "ablate", str(folder), f"--out={out / 'ablation'}"]
    command += [f"--monolingual={folder / 'monolingual.txt'}", *_TRIAL, *options]
    sys.exit(subprocess.run(command, check=False).returncode)


if __name__ == "__main__":
    main()
