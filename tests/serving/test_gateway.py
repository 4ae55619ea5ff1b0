"""What stands between callers and Triton: hang-ups, limits, and whose turn it is."""

import asyncio
import gc
import gzip
import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from queue import SimpleQueue

import grpc
import numpy as np
import psutil
import pytest
import tritonclient.http as stock_http
from tritonclient.grpc import InferenceServerClient, KeepAliveOptions
from tritonclient.grpc.service_pb2_grpc import GRPCInferenceServiceStub

from benchmarks.hang_ups import stock_inputs, storm
from benchmarks.soak import megabytes_of
from claimctl.engine.values import Sampling
from claimctl.errors import DeadlineError, InputError, OverloadError
from claimctl.serving.gateway.grpc.port import grpc_port
from claimctl.serving.gateway.in_flight import RequestsInFlight
from claimctl.serving.gateway.metrics import GatewayMetrics
from claimctl.serving.gateway.records import Recorder
from claimctl.serving.gateway.state import Gateway, GatewayLimits
from claimctl.serving.gateway.upstream import Upstream
from claimctl.serving.shared.cancellations import Cancellations
from claimctl.serving.shared.usage import UsageReader
from claimctl.triton.protocol import wire
from claimctl.triton.protocol.endpoint import Endpoint, free_port
from claimctl.triton.protocol.messages import infer_request
from claimctl_client.backends.triton import Client
from tests.fixtures.server import descendants, metric, wait_until
from tests.serving.plain_http import connection_to, post

ENDLESS = {"claims": 64, "min_tokens": 1000, "max_tokens": 1000}
ENSEMBLE = "/v2/models/claim_relevancy/generate"
LIMIT = 32 * 2**20
TOP_K = {"name": "top_k", "datatype": "INT64", "shape": [1], "data": [3]}


def claims_in_hand(server):
    gauges = ("claimctl_live_rows", "claimctl_queue_depth")
    return sum(metric(server, name, model="gpt2_sampler") for name in gauges)


@contextmanager
def over_grpc(server, **inputs):
    """An ensemble call that is hung up on the way out."""
    with InferenceServerClient(server.url) as stock:
        call = stock.async_infer("claim_relevancy", stock_inputs(**inputs), lambda **_: None)
        yield
        call.cancel()


@contextmanager
def over_http(server, **inputs):
    with connection_to(server) as connection:
        connection.request("POST", ENSEMBLE, json.dumps(inputs))
        yield


def test_stock_clients_that_hang_up_cost_no_restart_and_no_bystander(server):
    counts = storm(server, 120)
    assert counts.pop("bystander_served")
    assert counts == {"cancel_stream": 120, "cancel_unary": 10, "drop_grpc": 10, "drop_http": 10}


def test_answers_that_follow_a_hang_up_are_not_kept(server, tmp_path):
    """A second gateway runs in this process, where gRPC's objects can be counted."""
    public, in_flight = Endpoint(port=free_port()), RequestsInFlight(Cancellations(tmp_path), LIMIT)
    in_flight.triton_is_up = True

    def hang_up():
        with Client(f"127.0.0.1:{public.port + 1}") as client:
            next(client.stream(Sampling(min_tokens=200, max_tokens=200)))

    async def serve(usage):
        async with grpc.aio.insecure_channel(server.url) as channel:
            gateway = Gateway(
                endpoint=public,
                certificate=None,
                limits=GatewayLimits(),
                manifest={},
                configs={},
                models=frozenset(),
                triton=Upstream(None, channel),
                in_flight=in_flight,
                recorder=Recorder(usage, GatewayMetrics(), None),
            )
            async with grpc_port(gateway):
                await asyncio.to_thread(hang_up)
                await in_flight.drain(60)

    with closing(UsageReader(tmp_path)) as usage:
        asyncio.run(serve(usage))
    gc.collect()
    assert sum(type(each).__name__ == "_BatchOperationTag" for each in gc.get_objects()) < 5


@contextmanager
def stock_stream(server, headers=None, **options):
    """Yield the client, and a queue of each result or error."""
    answers = SimpleQueue()
    with InferenceServerClient(server.url, **options) as stock:
        stock.start_stream(lambda result, error: answers.put(error or result), headers=headers)
        yield stock, answers
        stock.stop_stream(cancel_requests=True)


def first_error(answers):
    while not isinstance(answer := answers.get(timeout=60), Exception):
        pass
    return answer


@pytest.mark.parametrize(
    ("model", "inputs", "message"),
    [
        ("claim_stream", {"top_k": -1}, "invalid: top_k must be 0 (no limit) or a positive count"),
        ("claim_relevancy", {"claims": 65}, "is 65, over the limit of 64"),
        ("claim_stream", {"top_p": 1}, "'top_p' data-type is 'INT64'"),
        ("absent", {}, "unknown model"),
    ],
)
@pytest.mark.parametrize("headers", [None, {"triton_grpc_error": "true"}])
def test_an_error_amid_a_stream_s_answers_costs_no_restart(server, model, inputs, message, headers):
    processes = descendants(server.supervisor.pid)
    for tokens in range(1, 6):
        with stock_stream(server, headers) as (stock, answers):
            stock.async_stream_infer("claim_stream", stock_inputs(max_tokens=tokens))
            stock.async_stream_infer(model, stock_inputs(**inputs))
            error = first_error(answers)
        assert message in error.message()
        assert error.status() == (headers and "StatusCode.INVALID_ARGUMENT")
    assert descendants(server.supervisor.pid) == processes


def test_one_stream_takes_many_requests_and_keeps_the_order_of_single_answers(server):
    def ask(model, name, tokens):
        sizes = stock_inputs(min_tokens=tokens, max_tokens=tokens)
        stock.async_stream_infer(model, sizes, request_id=name)

    lengths, singles, claims = [200, *[1] * 29], [], 0
    with stock_stream(server) as (stock, answers):
        for number, tokens in enumerate(lengths):
            ask("gpt2_sampler", str(number), tokens)
            ask("claim_stream", "stream", 2)
        while len(singles) + claims < 2 * len(lengths):
            answer = answers.get(timeout=60)
            if (name := answer.get_response().id) == "stream":
                claims += json.loads(answer.as_numpy("json")[0])["event"] == "claim"
            else:
                singles.append(int(name))
    assert singles == list(range(len(lengths)))


def test_a_stream_that_ends_at_its_first_error_stops_its_other_work(server):
    cancelled = partial(metric, server, "claimctl_requests_total", outcome="cancelled")
    before = cancelled(model="gpt2_sampler")
    with stock_stream(server, {"triton_grpc_error": "true"}) as (stock, _):
        stock.async_stream_infer("claim_relevancy", stock_inputs(**ENDLESS))
        wait_until(lambda: claims_in_hand(server) == 64)
        stock.async_stream_infer("claim_stream", stock_inputs(top_k=-1))
        wait_until(lambda: claims_in_hand(server) == 0)
        wait_until(lambda: cancelled(model="gpt2_sampler") > before)


def test_every_error_on_a_stream_has_its_request_s_id(server):
    def request(name, model, **inputs):
        message = infer_request(model, wire.scalars(**inputs))
        message.id = name
        return message

    requests = [
        request("by the stream", "claim_stream", top_k=-1),
        request("by a step", "claim_relevancy", claims=65),
        request("by Triton", "absent"),
    ]
    with grpc.insecure_channel(server.url) as channel:
        responses = list(GRPCInferenceServiceStub(channel).ModelStreamInfer(iter(requests)))
    assert all(response.error_message for response in responses)
    assert sorted(r.infer_response.id for r in responses) == sorted(r.id for r in requests)


def test_a_caller_s_keepalive_pings_are_welcome(server):
    pings = KeepAliveOptions(keepalive_time_ms=1100, http2_max_pings_without_data=0)
    with stock_stream(server, keepalive_options=pings) as (stock, answers):
        time.sleep(5)  # By default, gRPC hangs up at the fourth.
        stock.async_stream_infer("claim_stream", stock_inputs(max_tokens=1))
        assert not isinstance(answers.get(timeout=60), Exception)


@pytest.mark.parametrize("calling", [over_grpc, over_http])
def test_a_hang_up_stops_the_ensemble_s_work(server, calling):
    ended = partial(metric, server, "claimctl_requests_total", model="gpt2_sampler")
    wait_until(lambda: claims_in_hand(server) == 0)
    before = ended(outcome="cancelled")
    with calling(server, **ENDLESS):
        wait_until(lambda: claims_in_hand(server) == 64)
    wait_until(lambda: ended(outcome="cancelled") > before and claims_in_hand(server) == 0)


def test_interactive_calls_are_served_while_the_batch_queue_is_full(server, client):
    sampling, draft, pair = Sampling(seed=3), "1. A pump comprising:\na", ("a shaft;", "a gear.")

    def interact():
        return list(client.stream(sampling)), client.complete(draft, 2), client.score([pair])

    idle, batch = interact(), partial(over_http, server, min_tokens=400, max_tokens=400)
    with batch(claims=64), batch(claims=64), batch(claims=32):
        wait_until(lambda: claims_in_hand(server) > 128)
        assert interact() == idle
        with pytest.raises(OverloadError):
            client.generate(sampling, 64)
    wait_until(lambda: claims_in_hand(server) == 0)


def test_what_the_queue_would_make_late_is_refused_at_once(server, client):
    started = time.monotonic()
    client.generate(Sampling(min_tokens=70, max_tokens=70), 32)  # Shows the server its pace.
    seconds = time.monotonic() - started
    with over_http(server, **ENDLESS):
        wait_until(lambda: claims_in_hand(server) == 64)
        with pytest.raises(OverloadError, match="behind the work already accepted"):
            client.generate_and_score(Sampling(), deadline=seconds)
    wait_until(lambda: claims_in_hand(server) == 0)


def test_a_few_pairs_overtake_many(client):
    with ThreadPoolExecutor(1) as threads:
        many = threads.submit(client.score, [("a lens " * 150, "a gear " * 150)] * 300)
        for _ in range(3):
            client.score([("a shaft;", "a gear.")] * 4)
        assert not many.done()
        assert len(many.result()) == 300


def test_a_body_over_the_limit_is_refused_before_it_is_sent(server):
    status, text = post(server, ENSEMBLE, b"{", {"Content-Length": "300000000"})
    assert status == 413
    assert "300,000,000 bytes, over the limit of 33,554,432" in text
    assert post(server, "/metrics", b"{", {"Content-Length": "300000000"}, offset=2)[0] == 405


def test_a_body_is_bounded_when_it_comes_in_chunks_or_compressed(server, client):
    assert post(server, ENSEMBLE, iter([b" " * 2**20] * 33))[0] == 413
    squeezed = gzip.compress(b" " * (LIMIT + 1), 1)
    assert post(server, ENSEMBLE, squeezed, {"Content-Encoding": "gzip"})[0] == 413
    with pytest.raises(InputError, match=str(LIMIT)):
        client.score([("a" * LIMIT, "a")])


def test_large_requests_that_were_refused_do_not_pile_up(server, client):
    def megabytes_after(refusals):
        for _ in range(refusals):
            with pytest.raises(InputError, match="a span's length"):
                client.score([("a" * 2**23, "a")])
        return megabytes_of([gateway, *descendants(gateway.pid)])

    gateway = psutil.Process(server.supervisor.pid)
    warm = megabytes_after(5)
    assert megabytes_after(25) - warm < 25 * 8


def test_large_requests_share_a_budget_that_small_ones_are_outside(server, client):
    def large():
        with pytest.raises((InputError, OverloadError)) as refusal:
            client.score([("a" * 2**21, "a")])
        return str(refusal.value)

    with ExitStack() as uploads:
        for _ in range(4):
            upload = uploads.enter_context(connection_to(server))
            upload.request("POST", ENSEMBLE, b" " * (LIMIT - 1), {"Content-Length": str(LIMIT)})
        for _ in range(100):  # The gateway reads from each upload while it answers these.
            post(server, ENSEMBLE, b"[]")
        assert "large requests would hold" in large()
        assert post(server, ENSEMBLE, '{"max_tokens": 1}')[0] == 200
    wait_until(lambda: "a span's length" in large())


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        (r'{"prompt": "a \ud800"}', 400, "lone surrogate"),
        (r'{"prompt": "a \udc00"}', 400, "lone surrogate"),
        (b'{"prompt": "a \xff"}', 400, "not valid JSON"),
        ('{"prompt": ', 400, "not valid JSON"),
        pytest.param("[" * 100_000, 400, "not valid JSON", id="nested"),
        pytest.param("[" + "[]," * 2**19 + "0]", 400, "commas and brackets", id="many values"),
        ("[]", 400, "must be a JSON object"),
        ('{"top_k": -1}', 400, "invalid: top_k"),
        ('{"topk": 3}', 400, "'topk' is not a field of claim_relevancy; did you mean top_k?"),
        ('{"text_input": "A kettle"}', 400, "'text_input' is not a field of claim_relevancy; its"),
        ('{"parameters": {"max_new_tokens": 3}}', 400, "'max_new_tokens' is not a field"),
        ('{"parameters": []}', 400, "parameters must be a JSON object"),
        ('{"claimctl_interactive": true}', 400, "'claimctl_interactive' is not a field"),
        ('{"top_k": "many"}', 400, "top_k must be a whole number"),
        ('{"top_k": 3.5}', 400, "top_k must be a whole number of up to 64 bits, not 3.5"),
        ('{"top_k": true}', 400, "top_k must be a whole number"),
        ('{"top_k": [1, 2]}', 400, "top_k takes one value, not 2"),
        ('{"seed": 9223372036854775808}', 400, "seed must be a whole number of up to 64 bits"),
        ('{"prompt": 5}', 400, "prompt must be a string, not 5"),
        ('{"prompt": null}', 400, "prompt must be a string, not null"),
        pytest.param(f'{{"top_p": {10**400}}}', 400, "top_p must be a number", id="huge"),
        ('{"checked": 1}', 400, "checked must be true or false"),
        ('{"parameters": {"temperature": "1"}}', 400, "temperature must be a number"),
        ('{"id": "a", "temperature": 1, "parameters": {"max_tokens": [1]}}', 200, '"tokens":1'),
        (json.dumps(ENDLESS | {"deadline_ms": 50.0}), 504, "deadline of 0.05 s"),
        (r'{"prompt": "5 \u00b5m \ud83d\ude00", "max_tokens": 1}', 200, "5 µm 😀"),
    ],
)
def test_an_http_status_says_whose_fault_it_is(server, body, status, message):
    answered, text = post(server, ENSEMBLE, body)
    assert (answered, message in text) == (status, True), text


@pytest.mark.parametrize(
    ("route", "body", "status"),
    [
        ("claim_stream/generate_stream", '{"deadline_ms": 0.001}', 504),
        ("claim_stream/generate", '{"max_tokens": 2}', 400),
        ("gpt2_sampler/infer", "{}", 400),
        ("gpt2_sampler/infer", '{"inputs": [{"name": 1}]}', 400),
        ("absent/generate", "{}", 404),
    ],
)
def test_so_does_the_status_on_other_routes(server, route, body, status):
    answered, text = post(server, f"/v2/models/{route}", body)
    assert (answered, "error" in text) == (status, True), text


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({"inputs": [], "top_k": 3}, "'top_k' is not a field of /infer"),
        ({"inputs": [], "parameters": {"top_k": 3}}, "'top_k' is not a field of parameters"),
        ({"inputs": [TOP_K | {"name": "topk"}]}, "'topk'"),
        ({"inputs": [TOP_K | {"data": ["3"]}]}, "top_k must be a whole number"),
        ({"inputs": [TOP_K | {"values": [3]}]}, "'values' is not a field of a tensor"),
    ],
)
def test_infer_refuses_an_unknown_field_or_a_wrong_type_by_name(server, body, message):
    status, text = post(server, "/v2/models/gpt2_sampler/infer", json.dumps(body))
    assert (status, message in text) == (400, True), text


@pytest.mark.parametrize("compression", [None, "gzip"])
def test_the_stock_http_client_sends_binary_tensors_through(server, client, compression):
    pair = ("a 5 µm shaft;", "a gear.")
    inputs = [
        stock_http.InferInput(name, [1], "BYTES").set_data_from_numpy(np.array([span], object))
        for name, span in zip(("first", "second"), pair, strict=True)
    ]
    with stock_http.InferenceServerClient(server.http_url.removeprefix("http://")) as stock:
        assert stock.is_server_ready()
        result = stock.infer(
            "bert_scorer",
            inputs,
            request_compression_algorithm=compression,
            response_compression_algorithm=compression,
        )
    assert result.as_numpy("probability").tolist() == [client.score([pair])[0].probability]


def test_a_completion_of_a_long_draft_ends_at_its_deadline(client, in_process):
    chain = (f"{n + 1}. The pump of claim {n}, wherein the seal is flat." for n in range(1, 1000))
    draft = "\n".join(["1. A pump comprising a seal.", *chain]) + "\n1001. The pump of claim 1000"
    for backend in (client, in_process):
        with pytest.raises(DeadlineError, match=r"deadline of 0\.01 s"):
            backend.complete(draft, deadline=0.01)
