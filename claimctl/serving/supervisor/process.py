"""One `tritonserver` process and the model processes under it: start them, watch them, end them."""

import os
import re
import secrets
import signal
import subprocess
import sys
from collections import Counter
from contextlib import suppress
from pathlib import Path

from claimctl.serving.supervisor.binary import Triton

# Runs before Triton does, in its process. A `preexec_fn` would fork one that has gRPC's threads.
_PRELUDE = """
import ctypes, os, signal, sys
ctypes.CDLL(None).prctl(1, signal.SIGKILL)  # PR_SET_PDEATHSIG
# systemd signals every process of a service, and Triton must outlast the drain.
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
os.execvp(sys.argv[1], sys.argv[1:])
"""
_EXIT_SECONDS = 5
_NO_GPU = re.compile("CUDA driver version is insufficient|no CUDA-capable device")
_MODEL_FILE = re.compile(r"([^/]+)/\d+/model\.py")
_PSS = re.compile(r"^Pss: +(\d+) kB", re.M)
_LOAD_FAILURE = re.compile(r"failed to load '(\w+)' version \d+: (?:\w+: )*(.+?)(?:\\n|\"?$)", re.M)


class TritonProcess:
    """A running `tritonserver`. The kernel kills it when the thread that started it ends."""

    def __init__(self, triton: Triton, flags: list[str], log: Path) -> None:
        self._log = log
        self._shown: int | None = None
        self._shared_memory = f"claimctl_{secrets.token_hex(6)}_"
        self._models: dict[Path, str] = {}
        with log.open("wb") as output:
            self._process = subprocess.Popen(
                [
                    *(sys.executable, "-I", "-S", "-c", _PRELUDE),
                    *triton.command,
                    *flags,
                    f"--backend-config=python,shm-region-prefix-name={self._shared_memory}",
                    f"--exit-timeout-secs={_EXIT_SECONDS}",
                ],
                env=os.environ | triton.environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )

    def note_start(self) -> None:
        """Note the models' processes once they have loaded, and skip the log of the start."""
        self._shown = self._log.stat().st_size
        for region in self._regions():
            region.chmod(0o600)  # Requests pass through these, which Triton lets anyone read.
        for process in Path("/proc").glob("[0-9]*"):
            if _stat(process)[1:2] == [str(self._process.pid)]:
                model = _MODEL_FILE.search((process / "cmdline").read_text(errors="replace"))
                self._models[process] = model[1] if model else "a model"

    def fault(self) -> str | None:
        if (status := self._process.poll()) is not None:
            return self._cause_of_exit(status)
        for process, model in self._models.items():
            match _stat(process):
                case ["Z", *_, exit_code]:
                    return f"{model} {_ending(os.waitstatus_to_exitcode(int(exit_code)))}"
                case []:
                    return f"{model} died"
        return None

    def memory(self) -> Counter[str]:
        """Return the bytes that the gateway, Triton and each model use, counting no page twice."""
        others = {Path("/proc/self"): "gateway", Path(f"/proc/{self._process.pid}"): "triton"}
        sizes: Counter[str] = Counter()
        for process, name in (others | self._models).items():
            with suppress(OSError):
                if found := _PSS.search((process / "smaps_rollup").read_text()):
                    sizes[name] += 1024 * int(found[1])
        return sizes

    def new_log(self) -> str:
        if self._shown is None:
            return ""
        with self._log.open("rb") as log:
            log.seek(self._shown)
            text = log.read()
        self._shown += len(text)
        return text.decode(errors="replace")

    def stop(self) -> None:
        """Let Triton unload its models, but not for ever."""
        self._process.send_signal(signal.SIGINT)
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_EXIT_SECONDS + 2)

    def close(self) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        for region in self._regions():
            region.unlink(missing_ok=True)

    def _regions(self) -> list[Path]:
        return list(Path("/dev/shm").glob(f"{self._shared_memory}*"))

    def _cause_of_exit(self, status: int) -> str:
        """Quote the log. After a good start, only its newest lines can be the cause."""
        log = self._log.read_text(errors="replace") if self._shown is None else self.new_log()
        if failure := _LOAD_FAILURE.search(log):
            return f"{failure[1]} did not load: {failure[2]}"
        lines = [line for line in log.splitlines() if line.strip() and not _NO_GPU.search(line)]
        return ": ".join([f"Triton {_ending(status)}", *lines[-1:]])


def _ending(status: int) -> str:
    if status >= 0:
        return f"exited with status {status}"
    hint = ", as happens when memory runs out" if status == -signal.SIGKILL else ""
    names = {each.value: each.name for each in signal.Signals}
    return f"was ended by {names.get(-status, f'signal {-status}')}{hint}"


def _stat(process: Path) -> list[str]:
    """Return the fields of /proc/PID/stat from the state on, or none if the process is gone."""
    try:
        return (process / "stat").read_text(errors="replace").rpartition(")")[2].split()
    except OSError:
        return []
