import os

import pytest

from claimctl.engine.resources import configured_limits, usable_cores
from claimctl.errors import InputError


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({"cpu.max": "200000 100000\n"}, 2),
        ({"cpu.max": "50000 100000\n"}, 1),
        ({"cpu.max": "max 100000\n"}, 64),
        ({"cpu/cpu.cfs_quota_us": "350000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 3),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, 64),
        ({}, 64),
    ],
)
def test_threads_follow_a_containers_quota_on_a_large_host(tmp_path, monkeypatch, files, cores):
    monkeypatch.delenv("CLAIMCTL_THREADS", raising=False)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(64)), raising=False)
    (tmp_path / "cpu").mkdir()
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    assert usable_cores(tmp_path) == cores


def test_the_environment_sets_limits(monkeypatch):
    monkeypatch.setenv("CLAIMCTL_QUEUED_CLAIMS", "7")
    assert (configured_limits().queued_claims, configured_limits().batch_rows) == (7, 32)


@pytest.mark.parametrize("value", ["0", "-1", "many", "1.5"])
def test_a_bad_limit_is_refused_by_name(monkeypatch, value):
    monkeypatch.setenv("CLAIMCTL_BATCH_ROWS", value)
    with pytest.raises(InputError, match="CLAIMCTL_BATCH_ROWS must be a positive whole number"):
        configured_limits()
