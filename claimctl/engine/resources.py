"""What this process may use: cores under a container's quota, a GPU, and the configured limits."""

import ctypes
import dataclasses
import math
import os
from pathlib import Path
from typing import TypeVar

from claimctl.engine.values import Limits
from claimctl.errors import ClaimctlError, InputError

L = TypeVar("L", bound=Limits)


def usable_cores(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    if chosen := _positive_setting("CLAIMCTL_THREADS"):
        return chosen
    affinity = getattr(os, "sched_getaffinity", None)
    cores = len(affinity(0)) if affinity else os.cpu_count() or 1
    return max(1, math.floor(min(cores, _cpu_quota(cgroup))))


def configured_limits() -> Limits:
    return configured(Limits)


def configured(kind: type[L]) -> L:
    """The defaults, with each `CLAIMCTL_<FIELD>` of the environment in place of its field."""
    names = (field.name for field in dataclasses.fields(kind))
    settings = {name: _positive_setting(f"CLAIMCTL_{name.upper()}") for name in names}
    return kind(**{name: value for name, value in settings.items() if value})


def driver_problem() -> str | None:
    """Why NVIDIA's driver offers no GPU, or None if it does."""
    try:
        driver = ctypes.CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1")
    except OSError:
        return "no NVIDIA driver is installed"
    status = driver.cuInit(0)
    return f"the NVIDIA driver finds no GPU (CUDA error {status})" if status else None


def no_gpu(reason: str) -> ClaimctlError:
    return ClaimctlError(
        f"this repository was exported for CUDA, but no GPU is usable: {reason}; install "
        "claimctl's `cuda` extra on a machine with an NVIDIA GPU, or export with --target cpu"
    )


def _cpu_quota(cgroup: Path) -> float:
    for names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        try:
            quota, period = " ".join((cgroup / name).read_text() for name in names).split()
        except (OSError, ValueError):
            continue
        return math.inf if quota in ("max", "-1") else int(quota) / int(period)
    return math.inf


def _positive_setting(name: str) -> int | None:
    text = os.environ.get(name, "").strip()
    if not text:
        return None
    if not text.isdecimal() or int(text) == 0:
        raise InputError(f"{name} must be a positive whole number, not {text!r}")
    return int(text)
