"""Time `claimctl data import` and a shuffled pass over the corpus, at one size and at ten times it.

python benchmarks/corpus.py --xml formats/grant_v4*.xml --patents patents/train.jsonl.gz

The samples are repeated under new patent numbers, as a weekly XML file and as PatentsView tables.
"""

import argparse
import csv
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import count, cycle
from pathlib import Path

from claimctl.claims.patent import Patent
from claimctl.corpus import read_patents

CLAIMCTL = str(Path(sys.executable).with_name("claimctl"))
FIRST_NUMBER = 20_000_000
SHUFFLE = """
import json, pathlib, sys
from claimctl.corpus import open_corpus
with open_corpus([pathlib.Path(sys.argv[1])]) as corpus:
    print(json.dumps({"claims": sum(len(patent.claims) for patent in corpus.patents())}))
"""


@dataclass(frozen=True)
class Measured:
    claims: int
    seconds: float
    cpu_seconds: float
    peak_megabytes: float


def write_weekly(samples: Sequence[Path], folder: Path, megabytes: int) -> list[Path]:
    documents = [
        b"<?xml " + document
        for sample in samples
        for document in sample.read_bytes().split(b"<?xml ")[1:]
    ]
    path = folder / "weekly.xml"
    with path.open("wb") as file:
        for number, document in zip(count(FIRST_NUMBER), cycle(documents)):
            file.write(re.sub(rb"<doc-number>\w+", b"<doc-number>%d" % number, document, count=1))
            if file.tell() >= megabytes * 1e6:
                break
    return [path]


def write_tables(patents: Sequence[Patent], folder: Path, rows: int) -> list[Path]:
    paths = [folder / f"g_{name}.tsv" for name in ("claims", "cpc_current", "patent")]
    with ExitStack() as stack:
        files = (stack.enter_context(p.open("w", encoding="utf-8", newline="")) for p in paths)
        claims, classes, facts = (
            csv.writer(file, delimiter="\t", quoting=csv.QUOTE_NONNUMERIC) for file in files
        )
        claims.writerow(["patent_id", "claim_sequence", "claim_text", "dependent", "claim_number"])
        classes.writerow(["patent_id", "cpc_subclass"])
        facts.writerow(["patent_id", "patent_type", "patent_date", "patent_title"])
        for number, patent in zip(count(FIRST_NUMBER), cycle(patents)):
            for index, claim in enumerate(patent.claims):
                text = f"{claim.number}. {' '.join(claim.text.split())}"
                parents = ", ".join(f"claim {parent}" for parent in claim.depends_on)
                claims.writerow([number, index, text, parents, claim.number])
            classes.writerows([number, subclass] for subclass in patent.subclasses)
            facts.writerow([number, "utility", patent.date, patent.title])
            if (rows := rows - len(patent.claims)) <= 0:
                break
    return paths


def measure(*command: str | Path) -> Measured:
    """In a process of its own, start-up included, so that its peak memory is its own too."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        assert process.stdout is not None
        output = process.stdout.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(output)
    claims = json.loads(output[output.index("{") :])["claims"]
    cpu_seconds = usage.ru_utime + usage.ru_stime
    return Measured(claims, time.perf_counter() - start, cpu_seconds, usage.ru_maxrss / 1000)


def report(name: str, paths: Sequence[Path], corpus: Path) -> None:
    megabytes = sum(path.stat().st_size for path in paths) / 1e6
    imported = measure(CLAIMCTL, "data", "import", *paths, "--out", corpus, "--json")
    shuffled = measure(sys.executable, "-c", SHUFFLE, corpus)
    for step, run in ((name, imported), ("  shuffled pass", shuffled)):
        rate = f"{megabytes / run.seconds:.1f}" if run is imported else ""
        print(
            f"{step:16}{megabytes:8,.0f}{run.claims:12,}{run.seconds:9.1f}{run.cpu_seconds:8.1f}"
            f"{rate:>7}{run.claims / run.seconds:10,.0f}{run.peak_megabytes:9,.0f}",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--xml", type=Path, nargs="*", default=[], help="USPTO 4.x documents")
    parser.add_argument("--patents", type=Path, nargs="*", default=[], help="for the tables")
    parser.add_argument("--megabytes", type=int, default=100, help="of the smaller weekly file")
    parser.add_argument("--rows", type=int, default=100_000, help="of the smaller claims table")
    parser.add_argument("--scales", type=int, nargs="+", default=[1, 10])
    arguments = parser.parse_args()
    patents = list(read_patents(arguments.patents)) if arguments.patents else []
    print("input                 MB      claims  seconds   CPU s   MB/s  claims/s  peak MB")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for scale in arguments.scales if arguments.xml else ():
            weekly = write_weekly(arguments.xml, folder, scale * arguments.megabytes)
            report("weekly XML", weekly, folder / "corpus")
        for scale in arguments.scales if patents else ():
            tables = write_tables(patents, folder, scale * arguments.rows)
            report("PatentsView", tables, folder / "corpus")


if __name__ == "__main__":
    main()
