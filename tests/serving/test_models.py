"""The Triton models as any caller sees them, through NVIDIA's own client and plain HTTP."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import cycle, islice, pairwise
from threading import Event

import numpy as np
import pytest
import tritonclient.grpc as grpc
from tritonclient.utils import InferenceServerException, np_to_triton_dtype

from benchmarks.hang_ups import stock_inputs
from claimctl.claims.fluency import fluency
from claimctl.engine.values import GeneratedClaim, Sampling, ScoredSpan, TextDelta
from claimctl.errors import DeadlineError, InputError
from claimctl_client.connect import connect
from tests.fixtures.server import metric, wait_until
from tests.fixtures.tools import ROOT
from tests.serving.plain_http import connection_to, post

LONG = Sampling(seed=0, min_tokens=1000, max_tokens=1000)
NAN = float("nan")


@pytest.fixture(scope="module")
def infer(server):
    def call(model, parameters=None, **inputs):
        tensors = []
        for name, value in inputs.items():
            array = np.array(value, object if isinstance(value[0], str | bytes) else None)
            tensor = grpc.InferInput(name, array.shape, np_to_triton_dtype(array.dtype))
            tensors.append(tensor.set_data_from_numpy(array))
        result = triton.infer(model, tensors, parameters=parameters)
        return {
            out.name: result.as_numpy(out.name).tolist() for out in result.get_response().outputs
        }

    with grpc.InferenceServerClient(server.url) as triton:
        yield call


def live_rows(server):
    return metric(server, "claimctl_live_rows", model="gpt2_sampler")


def test_fluency_is_served_and_is_the_librarys(infer, client):
    claims = ["A pump comprising a seal.", "seal. a pump comprising A"]
    assert infer("claim_fluency", text=claims)["fluency"] == fluency(claims)
    assert client.fluency(iter(claims * 100)) == fluency(claims) * 100


def test_fit_is_served_and_is_the_same_as_in_process(infer, client, in_process):
    pairs = [("A pump with a seal.", "the seal is an O-ring"), ("A pump.", "the pump sings")]
    expected = in_process.fit(pairs)
    assert client.fit(iter(pairs)) == expected
    served = infer("claim_fit", keywords=["pump seal", "pump"], limitation=[p[1] for p in pairs])
    assert served["fit"] == expected


def test_a_server_with_another_fit_model_is_refused(client, monkeypatch):
    monkeypatch.setattr("claimctl.measure.fit.MODEL", "claim-grafts-99")
    with pytest.raises(InputError, match="same version of claimctl"):
        client.fit([("A pump.", "the pump is brass")])


def test_the_ensemble_gives_what_its_three_steps_give_alone(infer):
    whole = infer("claim_relevancy", claims=[3], seed=[5], top_k=[3])
    claims = infer("gpt2_sampler", claims=[3], seed=[5], top_k=[3])
    cut = infer("span_splitter", text=claims["last_claim"], breaks=["keep"])
    scores = infer("bert_scorer", spans=cut["spans"], span_counts=cut["span_counts"])
    for name in ("text", "tokens", "finish_reason", "log_probability"):
        assert whole[name] == claims[name]
    assert (whole["spans"], whole["span_counts"]) == (cut["spans"], cut["span_counts"])
    assert (whole["probability"], whole["truncated"]) == (
        scores["probability"],
        scores["truncated"],
    )
    assert (whole["generator"], whole["scorer"]) == (claims["fingerprint"], scores["fingerprint"])
    assert len(whole["probability"]) == sum(whole["span_counts"]) - 3 > 0


def test_given_text_is_split_and_scored(infer, client):
    spans = ["A pot comprising:", "a rim; and", "a 5 µm lid."]
    answer = infer("text_relevancy", text=["\n".join(spans), "A hoe."], breaks=["keep"])
    assert (answer["spans"], answer["span_counts"]) == (
        [s.encode() for s in [*spans, "A hoe."]],
        [3, 1],
    )
    assert answer["probability"] == [score.probability for score in client.score(pairwise(spans))]


def test_text_sent_over_http_is_scored_or_refused_but_never_ignored(server):
    body = json.dumps({"text": "A pot comprising:\na lid."})
    _, scored = post(server, "/v2/models/text_relevancy/generate", body)
    [claim] = json.loads(json.loads(scored)["json"])["claims"]
    assert (claim["spans"], len(claim["pairs"])) == (["A pot comprising:", "a lid."], 1)
    status, refused = post(server, "/v2/models/claim_relevancy/generate", body)
    assert (status, "text_relevancy" in json.loads(refused)["error"]) == (400, True)


def test_the_documented_tritonclient_example_runs(server, capsys):
    page = (ROOT / "docs/reference/triton.md").read_text()
    example = page.partition("```python")[2].partition("```")[0]
    exec(example.replace("localhost:8000", f"127.0.0.1:{server.endpoint.port}"), {})
    assert "a lid on the body." in capsys.readouterr().out


def test_any_number_of_pairs_are_sent_in_parts(client, server):
    count = client.describe().limits.pairs_per_request + 2
    pairs = [("a pot;", "a lid."), ("a hoe;", "a rim.")]
    with connect(server.url) as models:
        assert models.score(islice(cycle(pairs), count)) == client.score(pairs) * (count // 2)
        with pytest.raises(InputError, match="a pair is two spans"):
            models.score(pairs[0])


def test_the_server_under_load_gives_the_results_of_this_process(client, in_process):
    settings = [Sampling(seed=s, top_k=k, top_p=0.95) for s in (1, 2) for k in (3, 40, 10_000)]
    with ThreadPoolExecutor(6) as threads:
        served = list(threads.map(lambda s: client.generate_and_score(s, 8), settings))
    for sampling, claims in zip(settings, served, strict=True):
        assert claims[5:] == in_process.generate_and_score(sampling, 3, first_index=5)
    assert client.describe() == in_process.describe()


def test_one_span_has_no_pair_and_no_ratio(infer):
    answer = infer("claim_relevancy", max_tokens=[1])
    assert answer["probability"] == []
    assert json.loads(answer["json"][0])["relevancy_ratio"] is None


def test_no_span_at_all_passes_through_the_ensemble(client):
    claims = client.generate_and_score(Sampling(prompt="A lid.\n\n", top_k=1, max_tokens=1))
    assert len(claims[0].spans) <= 1
    assert claims[0].scores == ()


def test_two_hundred_spans_give_199_pairs(client):
    (claim,) = client.generate_and_score(
        Sampling(prompt="a lid;\n" * 199 + "a", max_tokens=1, top_k=1)
    )
    assert (len(claim.spans), len(claim.scores)) == (200, 199)


@pytest.mark.parametrize(
    ("model", "inputs", "message"),
    [
        ("claim_relevancy", {"top_k": [-1]}, "top_k must be"),
        ("gpt2_sampler", {"temperature": [NAN]}, "temperature must be above 0, not nan"),
        ("gpt2_sampler", {"deadline_ms": [NAN]}, "deadline must be above 0"),
        ("gpt2_sampler", {"prompt": [b"a \xff"]}, "prompt is not valid UTF-8 at byte 2"),
        ("gpt2_sampler", {"prompt": ["a" * 20_000]}, "is 20,000, over the limit of 16,384"),
        ("gpt2_sampler", {"max_tokens": [2000]}, "is 2,000, over the limit of 1,024"),
        ("gpt2_sampler", {"claims": [65]}, "is 65, over the limit of 64"),
        ("gpt2_sampler", {"stop": [""]}, "stop takes texts of 1 to 256 characters"),
        ("gpt2_sampler", {"stop": [";"], "set_size": [2]}, "stop cannot be given for a set"),
        ("gpt2_sampler", {"first_index": [-1]}, "first_index must be"),
        ("gpt2_sampler", {"top_k": [1, 2]}, "unexpected shape for input 'top_k'"),
        ("gpt2_sampler", {"top_k": [1.5]}, "data-type"),
        ("claim_fit", {"keywords": ["a", "b"], "limitation": ["c"]}, "keywords has 2 texts"),
        ("span_splitter", {"breaks": ["keep"]}, "the input text is missing"),
        ("span_splitter", {"text": ["a"], "breaks": ["all"]}, "breaks must be one of"),
        (
            "bert_scorer",
            {"first": ["a", "b"], "second": ["c"]},
            "first has 2 spans and second has 1",
        ),
        ("bert_scorer", {"first": ["a" * 10**6], "second": ["c"]}, "over the limit of 65,536"),
        (
            "bert_scorer",
            {"first": ["a"] * 4097, "second": ["c"] * 4097},
            "is 4,097, over the limit",
        ),
        ("bert_scorer", {"spans": ["a"], "span_counts": [2]}, "add up to the 1 spans"),
        ("bert_scorer", {"spans": ["a"], "span_counts": [1], "claims_json": ["[]"]}, "claims_json"),
        ("claim_completer", {"draft": ["A"], "suggestions": [0]}, "suggestions must be from 1"),
    ],
)
def test_a_bad_request_fails_alone_and_says_why(infer, client, model, inputs, message):
    neighbours = [Sampling(seed=1, top_k=k, min_tokens=60, max_tokens=60) for k in (40, 3)]
    with ThreadPoolExecutor(2) as threads:
        results = threads.map(client.generate_and_score, neighbours)
        with pytest.raises(InferenceServerException, match=message) as failure:
            infer(model, **inputs)
        assert [claims[0].claim.tokens for claims in results] == [60, 60]
    assert failure.value.status() == "StatusCode.INVALID_ARGUMENT"


@pytest.mark.parametrize("name", ["../../etc/passwd", "0" * 32, 7])
def test_a_caller_cannot_point_the_relay_anywhere(infer, name):
    with pytest.raises(InferenceServerException, match="names no open relay"):
        infer("gpt2_sampler", {"claimctl_relay": name}, max_tokens=[1])


def test_abandoned_work_stops_by_its_deadline_inside_the_ensemble(client, server):
    with pytest.raises(DeadlineError, match=r"deadline of 0\.05 s"):
        client.generate_and_score(LONG, 64, deadline=0.05)
    wait_until(lambda: live_rows(server) == 0, seconds=5)


def test_a_stream_is_the_claim_with_its_spans_and_scores(client, in_process):
    sampling = Sampling(seed=3, prompt="A pump comprising:\na 5 µm gap at 40 °C;\na")
    events = list(client.stream(sampling, index=2))
    (expected,) = client.generate_and_score(sampling, first_index=2)
    spans = [event for event in events if isinstance(event, ScoredSpan)]
    text = "".join(event.text for event in events if isinstance(event, TextDelta))
    assert events[-1] == expected.claim
    assert sampling.prompt + text == expected.claim.text
    assert [(s.text, s.score) for s in spans] == [
        *zip(expected.spans, [None, *expected.scores], strict=True)
    ]
    assert events == list(in_process.stream(sampling, index=2))


@pytest.mark.parametrize("length", [1, 2, 9])
def test_a_claim_ends_before_its_first_stop_text(infer, length):
    settings = {"prompt": ["A pump"], "seed": [1], "min_tokens": [60], "max_tokens": [60]}
    written = infer("gpt2_sampler", **settings)["text"][0].decode().removeprefix("A pump")
    for start in (20, written.index("\n") - length + 1):
        stop = written[start : start + length]
        stopped = infer("gpt2_sampler", **settings, stop=["never", stop])
        assert stopped["text"] == [("A pump" + written.partition(stop)[0].rstrip("\n")).encode()]
        assert (stopped["finish_reason"], stopped["tokens"][0] < 60) == ([b"stop"], True)


def test_a_stream_reports_a_refusal(client):
    with pytest.raises(InputError, match="max_tokens is 2,000"):
        next(client.stream(replace(LONG, max_tokens=2000)))


@pytest.mark.parametrize("transport", ["grpc", "http"])
def test_a_hang_up_cancels_the_streams_claim(client, server, transport):
    cancelled = {"model": "gpt2_sampler", "outcome": "cancelled"}
    before = metric(server, "claimctl_requests_total", **cancelled)
    # A full batch makes each step slow enough that the claim cannot end first.
    with ThreadPoolExecutor(1) as threads:
        crowd = threads.submit(client.generate, LONG, 30, deadline=3)
        wait_until(lambda: live_rows(server) == 30)
        if transport == "grpc":
            events = client.stream(LONG)
            assert not isinstance(next(events), GeneratedClaim)
            events.close()
        else:
            body = json.dumps({"min_tokens": 1000, "max_tokens": 1000})
            with connection_to(server) as connection:
                connection.request("POST", "/v2/models/claim_stream/generate_stream", body)
                assert connection.getresponse().readline().startswith(b"data: ")
        wait_until(lambda: metric(server, "claimctl_requests_total", **cancelled) == before + 1, 10)
        crowd.exception()


def test_a_stop_request_ends_only_the_call_with_its_id(server):
    lengths = stock_inputs(min_tokens=1000, max_tokens=1000)
    with grpc.InferenceServerClient(server.url) as triton, ThreadPoolExecutor(2) as threads:
        call = partial(triton.infer, "gpt2_sampler", lengths)
        stopped, spared = (threads.submit(call, request_id=name) for name in "ab")
        while not stopped.done():
            call(request_id="a", parameters={"claimctl_stop": True})
        assert "hung up" in str(stopped.exception())
        assert spared.result().as_numpy("tokens").tolist() == [1000]


def test_completion_is_the_same_served_and_in_process(client, in_process):
    draft = "1. A pump comprising:\na piston;\na va"
    for seed in range(6):
        suggestions = client.complete(draft, 3, seed=seed)
        assert suggestions == in_process.complete(draft, 3, seed=seed)
        assert len({suggestion.text for suggestion in suggestions}) == len(suggestions) > 1


def test_a_draft_longer_than_the_context_is_completed_from_its_end(client):
    assert client.complete("1. A pump comprising:\n" + "a 泵 facing the 阀;\n" * 200 + "a")


def test_a_cancelled_completion_gives_nothing(client):
    cancel = Event()
    cancel.set()
    assert client.complete("1. A pump", cancel=cancel) == []


@pytest.mark.parametrize(
    ("model", "body", "key"),
    [
        ("claim_relevancy", {"top_k": 40, "seed": 1}, "relevancy_ratio"),
        ("gpt2_sampler", {"prompt": "A pump", "claims": 2}, "claims"),
        ("span_splitter", {"text": "A pump comprising: a seal; and a lid."}, "claims"),
        ("bert_scorer", {"first": "a shaft;", "second": "a gear."}, "pairs"),
        ("claim_completer", {"draft": "A pump"}, "suggestions"),
    ],
)
def test_curl_users_get_one_json_string(server, model, body, key):
    _, response = post(server, f"/v2/models/{model}/generate", json.dumps(body))
    assert json.loads(json.loads(response)["json"])[key] is not None


@pytest.mark.parametrize(
    "path",
    [
        "/v2/repository/models/gpt2_sampler/unload",
        "/v2/repository/index",
        "/v2/systemsharedmemory/region/a/register",
        "/v2/logging",
        "/v2/trace/setting",
    ],
)
def test_the_control_apis_are_closed_over_http(server, path):
    assert post(server, path, "{}")[0] == 403


@pytest.mark.parametrize(
    "method",
    [
        "get_model_repository_index",
        "get_system_shared_memory_status",
        "get_log_settings",
        "get_trace_settings",
    ],
)
def test_the_control_apis_are_closed_over_grpc(server, method):
    refused = pytest.raises(InferenceServerException, match="restricted")
    with grpc.InferenceServerClient(server.url) as triton, refused:
        getattr(triton, method)()


@pytest.mark.parametrize("set_size", [0, 3])
def test_checked_claims_are_the_same_on_every_model_and_in_process(client, in_process, set_size):
    sampling = Sampling(seed=0, top_k=3, checked=True, set_size=set_size)
    expected = in_process.generate_and_score(sampling, 3)
    assert any(each.claim.redrawn for each in expected)
    assert client.generate_and_score(sampling, 3) == expected
    *events, claim = client.stream(sampling, index=2)
    assert claim == expected[2].claim
    assert "".join(event.text for event in events if isinstance(event, TextDelta)) == claim.text


def test_the_ensemble_says_which_claims_it_gave_up_on(infer):
    found = infer("claim_relevancy", checked=[True], max_tokens=[3], claims=[2])
    assert found["gave_up"] == [True, True]
