import socket
from urllib.request import urlopen

import pytest

from claimctl.engine.values import PairScore
from claimctl.errors import InputError, OverloadError
from claimctl_client.metrics import client_metrics


def test_requests_are_served_on_loopback_until_the_command_ends():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with client_metrics("evaluate", port) as metrics:
        with metrics.request():
            metrics.received(claims=1, tokens=7, scores=[PairScore(0.9, False)])
        with pytest.raises(OverloadError), metrics.request():
            raise OverloadError
        with urlopen(f"http://127.0.0.1:{port}/metrics") as page:
            lines = set(page.read().decode().splitlines())
    assert lines >= {
        'claimctl_client_requests_total{command="evaluate",outcome="ok"} 1.0',
        'claimctl_client_requests_total{command="evaluate",outcome="overload"} 1.0',
        'claimctl_client_request_seconds_count{command="evaluate"} 1.0',
        'claimctl_client_tokens_total{command="evaluate"} 7.0',
        'claimctl_client_pairs_total{command="evaluate",verdict="relevant"} 1.0',
        'claimctl_client_in_flight{command="evaluate"} 0.0',
    }
    socket.create_server(("127.0.0.1", port)).close()


def test_a_taken_port_is_refused_by_name():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(InputError, match=f"--metrics-port {port}"), client_metrics("x", port):
            pass
