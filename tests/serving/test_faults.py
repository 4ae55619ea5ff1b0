"""Real servers under overload, kills and signals."""

import http.client
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path

import grpc
import psutil
import pytest
from tritonclient.grpc import InferenceServerClient
from tritonclient.grpc.service_pb2 import ModelInferRequest
from tritonclient.grpc.service_pb2_grpc import GRPCInferenceServiceStub

from benchmarks.hang_ups import stock_inputs
from claimctl.engine.values import Sampling
from claimctl.errors import ClaimctlError, InputError, OverloadError, UnavailableError
from claimctl.serving.probe import probe
from claimctl.serving.supervisor.binary import Triton, prepare
from claimctl.serving.supervisor.process import TritonProcess
from claimctl.triton.protocol.endpoint import Endpoint, free_port
from claimctl.triton.protocol.names import CLAIM_MODELS, ENSEMBLES, SAMPLER
from claimctl_client.backends import channel, watchdog
from claimctl_client.backends.private_server import Server, start_server
from claimctl_client.backends.repository_cache import exported
from claimctl_client.backends.triton import Client
from claimctl_client.connect import connect
from tests.fixtures.commands import CLAIMCTL, claimctl
from tests.fixtures.server import descendants, have_ended, metric, model_process, wait_until

pytestmark = pytest.mark.usefixtures("triton")

SHUTTING_DOWN = "unavailable: the server is shutting down"
LONG = Sampling(seed=0, min_tokens=1000, max_tokens=1000)


def outcome(call, *arguments):
    try:
        return call(*arguments)
    except ClaimctlError as error:
        return error


def assert_live_but_not_ready(server):
    with urllib.request.urlopen(f"{server.http_url}/v2/health/live") as live:
        assert live.status == 200
    with pytest.raises(urllib.error.HTTPError, match="503"):
        urllib.request.urlopen(f"{server.http_url}/v2/health/ready")
    assert metric(server, "claimctl_ready") == 0
    with InferenceServerClient(server.url) as stock:
        assert (stock.is_server_live(), stock.is_server_ready()) == (True, False)


@contextmanager
def serve_command(repository):
    port = free_port()
    command = [CLAIMCTL, "serve", "--repository", repository, "--port", str(port)]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as cli:
        try:
            assert cli.stdout.readline().startswith("HTTP")
            yield cli, port
        finally:
            cli.kill()


@pytest.fixture(scope="module")
def small_server(triton, fp32_repository):
    """Of other models than `server`, and with the tightest limits."""
    with ExitStack() as running:
        with pytest.MonkeyPatch.context() as patch:
            for limit in ("BATCH_ROWS", "QUEUED_CLAIMS", "REQUEST_MEGABYTES"):
                patch.setenv(f"CLAIMCTL_{limit}", "1")
            server = running.enter_context(start_server(fp32_repository))
        yield server


def test_a_model_that_was_never_called_has_its_live_rows_at_zero(small_server):
    with urllib.request.urlopen(small_server.metrics_url) as page:
        assert b'claimctl_live_rows{model="claim_completer"} 0' in page.read()


def test_pairs_of_more_bytes_than_a_request_holds_go_in_parts(small_server):
    pair = ("a shaft" + " " * 60_000 + "of steel;", "a gear.")
    with Client(small_server.url) as client:
        assert client.score([pair] * 20) == client.score([pair]) * 20


def test_overload_is_refused_while_accepted_work_finishes_and_memory_stays(small_server):
    server = small_server
    counted = partial(metric, server, "claimctl_requests_total", model=SAMPLER)
    with Client(server.url) as client:
        sampler, memory = model_process(server, "gpt2_sampler"), []
        with ThreadPoolExecutor(10) as threads:
            for _ in range(3):
                calls = [
                    threads.submit(outcome, client.generate_and_score, LONG) for _ in range(10)
                ]
                assert "gpt2_sampler" in probe(server.endpoint)
                results = [call.result() for call in calls]
                refused = [result for result in results if isinstance(result, OverloadError)]
                finished = [result for result in results if isinstance(result, list)]
                assert len(finished) >= 2
                assert len(refused) == 10 - len(finished) > 0
                assert {claims[0].claim.tokens for claims in finished} == {1000}
                memory.append(sampler.memory_info().rss)
        assert "over the limit of 1 running and 1 queued" in str(refused[0])
        assert client.generate(Sampling(max_tokens=2))[0].tokens == 2
        assert memory[-1] - memory[0] < 8 * 2**20
        assert sampler.is_running()
        wait_until(lambda: counted() >= 31)
        assert counted() == 31, "probes are not counted"


def test_a_killed_model_is_restarted_and_no_client_hangs(tiny_repository, capfd):
    with start_server(tiny_repository) as server, Client(server.url) as client:
        expected = client.generate_and_score(Sampling(seed=1))
        with ThreadPoolExecutor(1) as threads:
            in_flight = threads.submit(outcome, client.generate_and_score, LONG, 64)
            wait_until(lambda: metric(server, "claimctl_live_rows", model="gpt2_sampler"))
            model_process(server, "gpt2_sampler").kill()
            assert isinstance(in_flight.result(timeout=30), UnavailableError)
        wait_until(lambda: metric(server, "claimctl_restarts_total") == 1)
        (starting,) = wait_until(psutil.Process(server.supervisor.pid).children)
        starting.suspend()
        assert_live_but_not_ready(server)
        starting.resume()
        wait_until(lambda: outcome(client.generate_and_score, Sampling(seed=1)) == expected, 180)
        assert metric(server, "claimctl_ready") == metric(server, "claimctl_restarts_total") == 1
    assert "gpt2_sampler was ended by SIGKILL, as happens when memory" in capfd.readouterr().err


@pytest.mark.parametrize(
    ("script", "fault"),
    [
        ("kill -SEGV $$", "Triton was ended by SIGSEGV"),
        ("kill -40 $$", "Triton was ended by signal 40"),
        ("echo out of memory; exit 3", "Triton exited with status 3: out of memory"),
    ],
)
def test_a_death_is_not_blamed_on_an_old_line_of_the_log(tmp_path, script, fault):
    log, served = tmp_path / "log", tmp_path / "served"
    os.mkfifo(served)
    start = f"echo CUDA: an old remark; read line < {served}"
    with closing(TritonProcess(Triton(["sh", "-c", f"{start}; {script}"]), [], log)) as process:
        wait_until(log.read_text)
        process.note_start()
        served.write_text("\n")
        assert wait_until(process.fault) == fault


def test_work_moves_off_a_replica_that_freezes_or_dies_with_the_same_results(
    tiny_repository, server, client, monkeypatch
):
    monkeypatch.setattr(watchdog, "_QUIET_SECONDS", 0)
    monkeypatch.setattr(channel, "_PROBE_SECONDS", 3)
    sampling = Sampling(seed=2, min_tokens=100, max_tokens=100)
    expected = client.generate_and_score(sampling, 16)

    def claims_despite(frozen, then=lambda: None):
        with connect([server.url, doomed.url]) as replicas, ThreadPoolExecutor(8) as threads:
            frozen.suspend()
            parts = threads.map(
                lambda first: replicas.generate_and_score(sampling, 2, first_index=first),
                range(0, 16, 2),
            )
            then()
            return [claim for part in parts for claim in part]

    with start_server(tiny_repository) as doomed:
        gateway = psutil.Process(doomed.supervisor.pid)
        (triton,), processes = gateway.children(), descendants(gateway.pid)
        try:
            for frozen in (triton, gateway):
                assert claims_despite(frozen) == expected
                frozen.resume()
            assert claims_despite(triton, gateway.kill) == expected
        finally:
            doomed.supervisor.kill()
        wait_until(lambda: have_ended(processes))


def test_replicas_of_different_models_are_refused(server, small_server):
    result = claimctl("evaluate", "--url", server.url, "--url", small_server.url)
    assert result.returncode == 2
    assert f"{small_server.url} serves a different generator" in result.stderr


def test_stop_requests_and_sigterm_reach_every_instance(tiny_repository, tmp_path):
    repository = shutil.copytree(tiny_repository, tmp_path / "volume")
    (repository / "lost+found").mkdir()
    shutil.copytree(repository / "span_splitter", repository / "span_splitter.old")
    own = shutil.copytree(repository / "text_relevancy", repository / "own") / "config.pbtxt"
    own.write_text(own.read_text().replace('name: "text_relevancy"', ""))
    config = repository / "gpt2_sampler/config.pbtxt"
    config.write_text(config.read_text().replace("count: 1", "count: 2"))

    with (
        serve_command(repository) as (cli, port),
        Client(f"127.0.0.1:{port + 1}") as client,
        InferenceServerClient(client.url) as stock,
        ThreadPoolExecutor(256) as threads,
    ):
        server, processes = Server(Endpoint(port=port), None), descendants(cli.pid)
        assert stock.is_model_ready("own")
        rows = partial(metric, server, "claimctl_live_rows", model=SAMPLER)
        sizes = stock_inputs(claims=64, min_tokens=1000, max_tokens=1000)
        long = partial(stock.infer, SAMPLER, sizes, request_id="a")
        stopped = []
        while rows() < 64:  # Until both instances are busy.
            stopped.append(threads.submit(long))
            time.sleep(0.5)
        stock.infer(SAMPLER, sizes, request_id="a", parameters={"claimctl_stop": True})
        ends = [str(call.exception()) for call in stopped]
        assert all("hung up" in end or "overload" in end for end in ends)
        wait_until(lambda: rows() == 0)

        stock.start_stream(lambda result, error: None)  # An idle stream must not hold the drain.
        slow = http.client.HTTPConnection("127.0.0.1", port)
        slow.request("POST", f"/v2/models/{SAMPLER}/generate", "{", {"Content-Length": "2"})
        sampling = Sampling(seed=0, min_tokens=300, max_tokens=300)
        accepted = [threads.submit(client.generate_and_score, sampling, 2) for _ in range(3)]
        events = client.stream(sampling)
        next(events)
        wait_until(lambda: rows() + sum(2 * call.done() for call in accepted) >= 6)
        for process in (cli, *processes):  # As systemd does.
            process.terminate()
        wait_until(lambda: "shutting down" in str(outcome(client.score, [("a", "b")])))
        assert_live_but_not_ready(server)
        with grpc.insecure_channel(client.url) as late:
            asked = iter([ModelInferRequest(model_name=SAMPLER, id="late")])
            (refusal,) = GRPCInferenceServiceStub(late).ModelStreamInfer(asked)
        assert (refusal.infer_response.id, refusal.error_message) == ("late", SHUTTING_DOWN)
        assert list(events)[-1].tokens == 300
        assert [claim.claim.tokens for call in accepted for claim in call.result()] == [300] * 6
        with closing(slow):
            slow.send(b"}")
            assert slow.getresponse().status == 200
        assert cli.wait(60) == 0
        wait_until(lambda: have_ended(processes))


def test_a_plain_tritonserver_serves_the_same(tiny_repository, client, tmp_path):
    endpoint, sampling = Endpoint(port=free_port()), Sampling(seed=4)
    triton = prepare(tmp_path)
    triton.environment.update(PYTHONDONTWRITEBYTECODE="1", TMPDIR=str(tmp_path))
    flags = [f"--model-repository={tiny_repository}", "--allow-metrics=false"]
    for offset, service in enumerate(("http", "grpc")):
        flags += [f"--{service}-address=127.0.0.1", f"--{service}-port={endpoint.port + offset}"]
    server = Server(endpoint, None)
    with closing(TritonProcess(triton, flags, tmp_path / "log")), Client(server.url) as plain:
        wait_until(lambda: isinstance(outcome(probe, endpoint), dict), 180)
        assert plain.generate_and_score(sampling, 2) == client.generate_and_score(sampling, 2)
        assert list(plain.stream(sampling)) == list(client.stream(sampling))
        assert plain.complete("A pump:\na") == client.complete("A pump:\na")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_command_leaves_nothing_behind(tiny_repository, tmp_path, number):
    shared_memory = set(Path("/dev/shm").glob("claimctl_*"))
    command = [CLAIMCTL, "generate", "--repository", tiny_repository, "--claims", "100000"]
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=environment, **pipes) as cli:
        assert cli.stdout.readline()
        processes = descendants(cli.pid)
        regions = {Path(m.path) for p in processes for m in p.memory_maps() if "/dev/shm" in m.path}
        cli.send_signal(number)
        assert b"Traceback" not in cli.communicate(timeout=30)[1]
    assert len(processes) == 2 + len(set(CLAIM_MODELS) - set(ENSEMBLES))
    wait_until(lambda: have_ended(processes))
    assert regions - shared_memory
    assert not any(region.exists() for region in regions)
    assert not list(tmp_path.glob("claimctl-*"))


def test_ctrl_c_on_evaluate_stops_its_work_on_a_server(server, tmp_path):
    ended = partial(metric, server, "claimctl_requests_total", model=SAMPLER)
    rows = partial(metric, server, "claimctl_live_rows", model=SAMPLER)
    before = ended(outcome="cancelled")
    command = [CLAIMCTL, "evaluate", "--url", server.url, "--claims", "2000", "--out", tmp_path]
    command += ["--min-tokens", "1000", "--max-tokens", "1000"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as cli:
        try:
            wait_until(lambda: metric(server, "claimctl_queue_depth", model=SAMPLER), 120)
        finally:
            cli.send_signal(signal.SIGINT)
    wait_until(lambda: ended(outcome="cancelled") > before and rows() == 0)


def test_waiting_for_a_server_hears_a_signal_that_reaches_another_thread():
    def interrupt_this_thread():
        signal.pthread_kill(threading.get_ident(), signal.SIGUSR1)

    with subprocess.Popen(["sleep", "60"]) as launcher:
        previous = signal.signal(signal.SIGUSR1, signal.default_int_handler)
        threading.Timer(0.5, interrupt_this_thread).start()
        with pytest.raises(KeyboardInterrupt):
            Server(Endpoint(), launcher).wait()
        signal.signal(signal.SIGUSR1, previous)
        assert launcher.poll() is None
        launcher.kill()


def test_serving_beyond_loopback_needs_a_token_or_an_opt_out():
    with pytest.raises(InputError, match="needs a token: set CLAIMCTL_TOKEN, or pass --no-token"):
        Endpoint(host="0.0.0.0")
    assert Endpoint(host="0.0.0.0", token="a").local_host == "127.0.0.1"
    assert Endpoint(host="0.0.0.0", open_to_all=True).address == "0.0.0.0"


def test_metrics_answer_while_triton_is_still_starting(tiny_repository, tmp_path):
    slow = tmp_path / "tritonserver"
    slow.write_text("#!/bin/sh\nexec sleep 600\n")
    slow.chmod(0o755)
    server = Server(Endpoint(port=free_port()), None)
    command = [sys.executable, "-m", "claimctl.serving.launch", tiny_repository]
    command += [f"--tritonserver={slow}", f"--port={server.endpoint.port}"]
    with subprocess.Popen(command) as launcher:
        try:
            wait_until(psutil.Process(launcher.pid).children, 120)
            assert (
                metric(server, "claimctl_start_time_seconds")
                > 0
                == metric(server, "claimctl_ready")
            )
        finally:
            launcher.terminate()


def test_a_busy_port_gets_one_line(tiny_repository):
    port = free_port()
    with socket.create_server(("127.0.0.1", port + 1)):
        result = claimctl("serve", "--repository", tiny_repository, "--port", port)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert f"127.0.0.1:{port + 1}: address already in use; choose another --port" in result.stderr


def test_a_dead_server_gets_one_line():
    result = claimctl("generate", "--url", f"127.0.0.1:{free_port()}")
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "start one with `claimctl serve`" in result.stderr


def test_a_model_that_cannot_load_gives_its_reason(fp32_repository):
    result = claimctl(
        "generate", "--repository", fp32_repository, env={"CLAIMCTL_CACHE_MEGABYTES": "1"}
    )
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "gpt2_sampler did not load: CLAIMCTL_CACHE_MEGABYTES is 1" in result.stderr


def test_two_first_runs_at_once_share_one_export(
    tiny_generator, tiny_scorer, tmp_path, monkeypatch, caplog
):
    monkeypatch.setenv("CLAIMCTL_HOME", str(tmp_path))
    with ThreadPoolExecutor(2) as threads:
        first, second = threads.map(exported, [tiny_generator] * 2, [tiny_scorer] * 2)
    assert [path for path in (tmp_path / "repositories").iterdir() if path.is_dir()] == [first]
    assert second == first
    assert (caplog.text.count("Exporting the models"), caplog.text.count("Waiting for")) == (1, 1)
