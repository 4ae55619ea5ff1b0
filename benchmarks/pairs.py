"""Time `claimctl data pairs` at the paper's 3.8 million pairs, and at ten times that.

python benchmarks/pairs.py patents/train.jsonl.gz

The sample is repeated under new patent numbers. Ten times the paper's pairs take 20 GB of disk.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import asdict
from itertools import count, cycle, islice
from pathlib import Path

from claimctl.claims.patent import Patent
from claimctl.corpus import import_corpus, read_patents
from claimctl.corpus.pairs import positive_pairs

CLAIMCTL = str(Path(sys.executable).with_name("claimctl"))
FIRST_NUMBER = 20_000_000


def write_corpus(patents: Sequence[Patent], sizes: Sequence[int], pairs: int, out: Path) -> None:
    source = out.with_suffix(".jsonl")
    with source.open("w") as file:
        for number, (patent, size) in zip(
            count(FIRST_NUMBER), cycle(zip(patents, sizes, strict=True))
        ):
            claims = [asdict(claim) for claim in patent.claims]
            record = {"id": f"US{number}B2", "cpc": patent.subclasses, "claims": claims}
            print(json.dumps(record), file=file)
            if (pairs := pairs - size) <= 0:
                break
    import_corpus([source], out)
    source.unlink()


def measure(corpus: Path, out: Path) -> str:
    started = time.monotonic()
    command = [CLAIMCTL, "data", "pairs", str(corpus), "--out", str(out), "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        output = process.stdout.read() if process.stdout else b""
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.monotonic() - started
    if status:
        sys.exit("claimctl data pairs failed")
    return (
        f"{json.loads(output)['pairs']:,} pairs in {seconds:.1f} s "
        f"({usage.ru_utime + usage.ru_stime:.1f} s of CPU), peak {usage.ru_maxrss / 1024:.0f} MB"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patents", type=Path)
    parser.add_argument("--pairs", type=int, nargs="+", default=[3_826_027, 38_260_270])
    arguments = parser.parse_args()
    patents = list(islice(read_patents([arguments.patents]), 2048))
    sizes = [3 * sum(1 for _ in positive_pairs(patent)) for patent in patents]
    if not any(sizes):
        sys.exit(f"{arguments.patents} gives no pairs")
    for pairs in arguments.pairs:
        with tempfile.TemporaryDirectory() as scratch:
            write_corpus(patents, sizes, pairs, corpus := Path(scratch, "corpus"))
            print(measure(corpus, Path(scratch, "pairs")), flush=True)


if __name__ == "__main__":
    main()
