import asyncio
import json
import multiprocessing
import os
import re
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from threading import Thread

import pytest

from claimctl.errors import ClaimctlError, InputError, check_limit
from claimctl_client.page import workers
from claimctl_client.page.server import PageServer
from claimctl_client.page.workers import WorkerProcess
from tests.fixtures.page import serve_page

# This match never ends, and holds Python's global lock all the while.
ENDLESS = (re.match, "(a+)+b", "a" * 100)


def finished(coroutine):
    """Run it in another thread, since Playwright keeps an event loop running in this one."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, coroutine).result()


def test_a_refusal_comes_back_and_a_dead_worker_is_replaced():
    async def calls(worker):
        with pytest.raises(InputError, match="over the limit"):
            await worker.run(check_limit, "it", 2, 1)
        with pytest.raises(ClaimctlError, match="has stopped"):
            await worker.run(os._exit, 1)
        return await worker.run(abs, -1)

    with closing(WorkerProcess()) as worker:
        assert finished(calls(worker)) == 1


@pytest.mark.parametrize("name", ["documents", "reviews", "commands"])
def test_a_signal_as_a_workers_thread_starts_leaves_nothing_running(name, tmp_path, monkeypatch):
    started, start = [], Thread.start

    def start_and_be_interrupted(thread):
        monkeypatch.undo()
        thread.daemon = True  # If it never ends, this test fails and the others go on.
        start(thread)
        started.append(thread)
        raise KeyboardInterrupt

    children = set(multiprocessing.active_children())
    monkeypatch.setattr(Thread, "start", start_and_be_interrupted)
    with PageServer(0, tmp_path) as page, pytest.raises(KeyboardInterrupt):
        page.workers[name].warm_up(partial(*ENDLESS))
    (thread,) = started
    thread.join(60)
    assert not thread.is_alive()
    assert set(multiprocessing.active_children()) <= children


def test_a_save_goes_through_while_every_worker_is_stuck(tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "_GRACE_SECONDS", 0.1)
    save = {"id": "0" * 16, "name": "Pot", "text": "A pot.", "base": 0, "writer": "", "sequence": 1}

    async def calls(page):
        all_workers = page.workers.values()
        await asyncio.gather(*(worker.run(abs, 0) for worker in all_workers))
        stuck = [asyncio.create_task(worker.run(*ENDLESS)) for worker in all_workers]
        headers = {"Content-Type": "application/json"}
        request = urllib.request.Request(page.url + "api/save", json.dumps(save).encode(), headers)
        with await asyncio.to_thread(urllib.request.urlopen, request, timeout=60) as response:
            assert json.load(response)["revision"] == 1
        assert all(task.cancel() for task in stuck)
        return await page.workers["reviews"].run(abs, -1)

    with serve_page(None, tmp_path) as page:
        assert finished(calls(page)) == 1
