import random
import threading
from collections import Counter
from itertools import pairwise
from statistics import fmean, stdev

import pytest

from claimctl.errors import DeadlineError, InputError, OverloadError, UnavailableError
from claimctl_client.loadtest import driver
from claimctl_client.loadtest.driver import Concurrency, Driver, Rate
from claimctl_client.loadtest.workload import Answer
from claimctl_client.metrics import ClientMetrics


def drive(send, load, seconds):
    running = Driver(send, ClientMetrics("loadtest"))
    running.run(load, seconds, random.Random(0))
    return running.samples


def test_a_schedule_offers_the_rate_with_exponential_gaps():
    times = Rate(100).schedule(100, random.Random(0))
    gaps = [after - before for before, after in pairwise(times)]
    assert len(times) == 10_000
    assert fmean(gaps) == pytest.approx(0.01, rel=0.01)
    assert stdev(gaps) == pytest.approx(0.01, rel=0.05)


def test_an_open_loop_keeps_to_its_schedule_while_nothing_is_answered():
    all_sent = threading.Barrier(20, timeout=30)

    def send(_):
        all_sent.wait()
        return Answer()

    samples = drive(send, Rate(200), 0.1)
    dues = sorted(sample.due for sample in samples)
    planned = Rate(200).schedule(0.1, random.Random(0))
    assert [sample.cause for sample in samples] == [None] * 20
    assert [due - dues[0] for due in dues] == pytest.approx([t - planned[0] for t in planned])


def test_what_cannot_be_sent_is_counted_as_dropped(monkeypatch):
    monkeypatch.setattr(driver, "MOST_IN_FLIGHT", 3)

    def send(_):
        while sum(sample.cause == "dropped" for sample in running.samples) < 7:
            threading.Event().wait(0.01)
        return Answer()

    running = Driver(send, ClientMetrics("loadtest"))
    running.run(Rate(100), 0.1, random.Random(0))
    assert Counter(sample.cause for sample in running.samples) == {None: 3, "dropped": 7}


def test_a_closed_loop_holds_its_callers_and_sends_each_number_once():
    callers, numbers = set(), []

    def send(number):
        callers.add(threading.current_thread())
        numbers.append(number)
        threading.Event().wait(0.01)
        return Answer()

    samples = drive(send, Concurrency(4), 0.1)
    assert len(callers) == 4
    assert sorted(numbers) == list(range(len(samples)))


def test_each_failure_is_named_by_its_cause():
    kinds = [OverloadError, DeadlineError, UnavailableError, InputError, KeyError]

    def send(number):
        raise kinds[number]

    causes = {sample.cause for sample in drive(send, Rate(100), 0.05)}
    assert causes == {"overload", "deadline", "unavailable", "invalid", "error"}
