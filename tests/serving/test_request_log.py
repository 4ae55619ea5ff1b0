"""What an operator sees of requests: a line for each, and the gateway's own metrics."""

import socket
import subprocess
import sys
from functools import partial

import pytest

from claimctl.engine.values import Sampling
from claimctl.errors import InputError
from claimctl.serving.shared.crashes import describe_crash
from claimctl.triton.protocol import names
from tests.fixtures.server import metric, wait_until

SECRET = "A zymurgical flux capacitor"
SIZES = {"prompt": SECRET, "min_tokens": 7, "max_tokens": 7}
TOKEN = {"claimctl-token": "s3cret"}


def test_an_http_request_s_line_has_its_id_model_status_tokens_and_times(guarded):
    headers = TOKEN | {"X-Request-Id": "job-17"}
    response = guarded.ask("/v2/models/claim_relevancy/generate", SIZES | {"claims": 2}, headers)
    line = guarded.line(id=response.headers["x-request-id"])
    assert line.pop("duration_ms") > 0
    assert line.pop("prompt_tokens") > 3
    assert line.pop("time").endswith("+00:00")
    assert line == {
        "id": response.headers["x-request-id"],
        "caller_id": "job-17",
        "protocol": "http",
        "route": "/v2/models/{model}/generate",
        "model": "claim_relevancy",
        "status": 200,
        "outcome": "ok",
        "completion_tokens": 14,
        "first_response_ms": None,
    }


def test_grpc_calls_and_streams_are_logged_with_their_tokens_and_probes_are_not(guarded):
    with guarded.client() as client:
        client.generate(Sampling(**SIZES), 3)
        whole = guarded.line(route="ModelInfer", completion_tokens=21)
        client.describe()
        client.statistics()
        list(client.stream(Sampling(**SIZES)))
    streamed = guarded.line(route="ModelStreamInfer", completion_tokens=7)
    assert guarded.lines()[-2:] == [whole, streamed]
    assert (whole["model"], whole["status"]) == (names.SAMPLER, "OK")
    assert streamed["prompt_tokens"] == whole["prompt_tokens"] > 0
    assert 0 < streamed["first_response_ms"] <= streamed["duration_ms"]


def test_a_hang_up_is_logged(guarded):
    with guarded.client() as client:
        events = client.stream(Sampling(min_tokens=1000, max_tokens=1000, checked=True, set_size=9))
        next(events)
        events.close()
    assert guarded.line(outcome="cancelled", model=names.STREAM)["status"] == "CANCELLED"


@pytest.mark.parametrize(
    ("path", "body", "headers", "status", "outcome", "is_refusal"),
    [
        ("/v2/models/gpt2_sampler/generate", {"top_k": -1}, TOKEN, 400, "invalid", False),
        ("/v2/models/gpt2_sampler/generate", {"topk": 1}, TOKEN, 400, "invalid", True),
        ("/v2/models/gpt2_sampler/generate", {}, {}, 403, "unauthenticated", True),
        ("/v2/logging", {}, TOKEN, 403, "forbidden", True),
        (
            "/v2/models/claim_stream/generate_stream",
            {"deadline_ms": 1e-3},
            TOKEN,
            504,
            "deadline",
            False,
        ),
    ],
)
def test_a_failure_is_logged_and_counted(guarded, path, body, headers, status, outcome, is_refusal):
    def counts():
        ended = metric(guarded, "claimctl_gateway_requests_total", protocol="http", outcome=outcome)
        return ended, metric(guarded, "claimctl_gateway_refusals_total", reason=outcome)

    ended, refused = counts()
    line = guarded.line(id=guarded.ask(path, body, headers).headers["x-request-id"])
    assert (line["status"], line["outcome"]) == (status, outcome)
    assert counts() == (ended + 1, refused + is_refusal)


def test_no_text_of_a_caller_s_reaches_the_log(guarded):
    word = SECRET.replace(" ", "-")
    guarded.ask(f"/v2/models/{word}/generate?prompt={word}", SIZES)
    guarded.ask(f"/{word}", SIZES, TOKEN | {"X-Request-Id": SECRET})
    guarded.ask("/v2/models/gpt2_sampler/generate", {SECRET: 1, "top_k": SECRET})
    guarded.ask("/v2/models/span_splitter/generate", {"text": SECRET, "breaks": SECRET})
    plain = socket.create_connection(("127.0.0.1", guarded.endpoint.port))
    with guarded.tls().wrap_socket(plain, server_hostname="127.0.0.1") as miscounted:
        miscounted.sendall(
            b"POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 1\r\n\r\n" + SECRET.encode()
        )
        assert miscounted.recv(100).startswith(b"HTTP/1.")
    with guarded.client() as client, pytest.raises(InputError):
        client.generate(Sampling(prompt=SECRET), 1000)
    guarded.line(route="ModelInfer", status="INVALID_ARGUMENT")
    assert "zymurgical" not in guarded.log.read_text()
    assert "s3cret" not in guarded.log.read_text()


def test_a_body_that_does_not_decompress_is_refused_as_such_and_logs_no_traceback(guarded):
    response = guarded.ask("/v1/split", {"text": SECRET}, TOKEN | {"Content-Encoding": "gzip"})
    assert (response.status, "not encoded" in response.text) == (400, True)
    guarded.line(id=guarded.ask("/v1/models").headers["x-request-id"])
    assert "Traceback" not in guarded.log.read_text()


def test_a_crash_is_described_by_its_place_and_not_its_message():
    with pytest.raises(ValueError, match="zymurgical") as raised:
        int(SECRET)
    assert describe_crash(raised.value).rpartition(":")[0] == "ValueError at test_request_log.py"


def test_a_log_that_nobody_reads_drops_lines_and_blocks_nothing():
    script = (
        "from claimctl.serving.gateway.log import Log\n"
        "dropped = []; log = Log(lambda: dropped.append(1))\n"
        "for _ in range(20_000): log.write('a' * 200)\n"
        "log.close(); print(len(dropped))"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as writer:
        assert writer.wait(120) == 0
        assert int(writer.stdout.read()) > 9_000


def test_memory_is_that_of_the_server_s_own_processes(guarded):
    size = partial(metric, guarded, "claimctl_memory_bytes")
    wait_until(size)
    for process in ("gateway", "triton", *set(names.CLAIM_MODELS) - set(names.ENSEMBLES)):
        assert 2**20 < size(process=process) < 2**30
