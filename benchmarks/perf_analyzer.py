"""Checks `claimctl loadtest` against NVIDIA's perf_analyzer: one server, the same requests.

    python benchmarks/perf_analyzer.py [--repository DIR]

perf_analyzer comes from the last tritonclient wheel that holds it, which pip fetches once into
CLAIMCTL_HOME. Exits 1 if throughput or median latency differs by more than 15%.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path
from typing import Any

from claimctl.engine.values import Sampling
from claimctl.serving.supervisor import binary
from claimctl.storage.files import atomic_file
from claimctl.storage.locations import home
from claimctl.triton.protocol import names
from claimctl_client.backends.private_server import start_server
from claimctl_client.backends.repository_cache import exported
from claimctl_client.cli.output import print_table
from claimctl_client.loadtest.driver import Concurrency
from claimctl_client.loadtest.run import LoadTest
from claimctl_client.loadtest.servers import open_servers
from claimctl_client.loadtest.workload import SAMPLE_PAIRS, LoadTarget, Workload
from claimctl_client.metrics import ClientMetrics

_TOLERANCE = 0.15
_TOKENS = 16
_WINDOWS = 3  # perf_analyzer reports on its last three.
_FIGURES = ("requests/s", "p50 ms", "p95 ms", "p99 ms")


def fetch_program() -> Path:
    program = home() / "tools" / "perf_analyzer-2.51.0"
    if not program.is_file():
        with tempfile.TemporaryDirectory() as folder, atomic_file(program) as staged:
            pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps"]
            subprocess.run([*pip, "--dest", folder, "tritonclient==2.51.0"], check=True)
            with zipfile.ZipFile(next(Path(folder).glob("*.whl"))) as wheel:
                staged.write_bytes(wheel.read("tritonclient-2.51.0.data/data/bin/perf_analyzer"))
            staged.chmod(0o755)
    return program


def link_libraries(folder: Path) -> None:
    """It wants two libraries that the Triton wheel holds under other names."""
    wheel = binary.wheel_folder() or sys.exit("this needs the nvidia-pytriton wheel")
    libraries = wheel.parents[1] / "nvidia_pytriton.libs"
    (folder / "libb64.so.0d").symlink_to(next(libraries.glob("libb64-*")))
    (folder / "libcudart.so.12").symlink_to(next(libraries.glob("libcudart-*")))


def inputs_of(target: LoadTarget) -> tuple[str, list[dict[str, Any]]]:
    if target is LoadTarget.SCORER:
        first, second = (
            {"content": side, "shape": [len(side)]} for side in zip(*SAMPLE_PAIRS, strict=True)
        )
        return names.SCORER, [{"first": first, "second": second}]
    settings = {"seed": [0], "min_tokens": [_TOKENS], "max_tokens": [_TOKENS]}
    return names.ENSEMBLE, [{**settings, "first_index": [index]} for index in range(1_000)]


def theirs(
    program: Path, url: str, target: LoadTarget, callers: int, seconds: float
) -> list[float]:
    model, data = inputs_of(target)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        link_libraries(folder)
        (folder / "inputs.json").write_text(json.dumps({"data": data}))
        command = [str(program), "-m", model, "-i", "grpc", "-u", url, "-f", "figures.csv"]
        command += ["--input-data=inputs.json", f"--concurrency-range={callers}"]
        # A window lasts 1.2 intervals. Any three windows are accepted, so that the time is fixed.
        interval = round(seconds * 1000 / _WINDOWS / 1.2)
        command += [f"--measurement-interval={interval}", "--stability-percentage=999"]
        environment = os.environ | {"LD_LIBRARY_PATH": name}
        run = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        if run.returncode:
            sys.exit(f"perf_analyzer failed:\n{run.stdout}{run.stderr}")
        (row,) = csv.DictReader((folder / "figures.csv").read_text().splitlines())
    latencies = [float(row[f"p{percentile} latency"]) / 1000 for percentile in (50, 95, 99)]
    return [float(row["Inferences/Second"]), *latencies]


def ours(url: str, target: LoadTarget, callers: int, seconds: float) -> list[float]:
    sampling = Sampling(seed=0, min_tokens=_TOKENS, max_tokens=_TOKENS)
    with open_servers([url], None) as servers:
        test = LoadTest(servers, Workload(target=target, sampling=sampling), ClientMetrics("check"))
        test.warm_up(Concurrency(callers), seconds / 10)
        report = test.measure(Concurrency(callers), seconds)
    if report.errors:
        sys.exit(f"loadtest had errors: {report.error_messages}")
    latency = report.latency_ms
    return [report.requests_per_second, latency.p50 or 0, latency.p95 or 0, latency.p99 or 0]


def main() -> None:
    parser = argparse.ArgumentParser(description="Check loadtest against perf_analyzer.")
    parser.add_argument("--repository", type=Path, help="by default, the starter models")
    parser.add_argument("--concurrency", type=int, default=4)
    parser.add_argument("--seconds", type=float, default=9, help="for each tool and each target")
    chosen = parser.parse_args()
    program, rows, agree = fetch_program(), [], True
    with start_server(chosen.repository or exported()) as server:
        for target in (LoadTarget.SCORER, LoadTarget.ENSEMBLE):
            load = (server.url, target, chosen.concurrency, chosen.seconds)
            for figure, a, b in zip(_FIGURES, ours(*load), theirs(program, *load), strict=True):
                rows.append([f"{target} {figure}", f"{a:,.1f}", f"{b:,.1f}", f"{a / b - 1:+.1%}"])
                agree &= figure not in _FIGURES[:2] or abs(a / b - 1) <= _TOLERANCE
    print_table(["", "loadtest", "perf_analyzer", "difference"], rows)
    sys.exit(0 if agree else f"the two differ by more than {_TOLERANCE:.0%}")


if __name__ == "__main__":
    main()
