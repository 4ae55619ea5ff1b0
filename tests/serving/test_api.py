"""The JSON API under /v1, through OpenAI's own client and plain HTTP."""

import json
import urllib.error
import urllib.request
from collections import defaultdict
from contextlib import closing
from dataclasses import asdict, replace
from functools import partial
from http.client import HTTPConnection
from itertools import pairwise

import jsonschema
import openai
import pytest

from claimctl import check_patent, parse_claim_set, split_spans
from claimctl.engine.bundle import GeneratorBundle
from claimctl.engine.values import Sampling
from claimctl.triton.protocol import names
from claimctl.triton.repository import bundle_folder
from claimctl_client.backends.private_server import start_server
from claimctl_client.backends.triton import Client
from tests.fixtures.commands import claimctl
from tests.fixtures.server import metric, wait_until

# OpenAI's client warns of every call to the completions API, which OpenAI's own models have left.
pytestmark = pytest.mark.filterwarnings("ignore:deprecated:DeprecationWarning")

PROMPT = "A pump comprising:\na 5 µm"
CLAIM = "A kettle comprising: a body; a spout on the body; and a lid."
FAULTY = "1. A kettle comprising a body.\n2. The kettle of claim 3, wherein the lid is flat."


def openai_client(url, key="none", **options):
    http = openai.DefaultHttpxClient(trust_env=False, **options)
    return openai.OpenAI(base_url=f"{url}/v1", api_key=key, max_retries=0, http_client=http)


@pytest.fixture(scope="module")
def api(server):
    with openai_client(server.http_url) as connected:
        yield connected


@pytest.fixture(scope="module")
def described_api(triton, described_repository):
    with (
        start_server(described_repository) as server,
        openai_client(server.http_url) as api,
        Client(server.url) as client,
    ):
        yield api, client


@pytest.fixture
def complete(api):
    def create(prompt=PROMPT, extra=None, **fields):
        return api.completions.create(model="claimctl", prompt=prompt, extra_body=extra, **fields)

    return create


@pytest.fixture(scope="module")
def document(server):
    with urllib.request.urlopen(f"{server.http_url}/openapi.json") as response:
        return json.load(response)


@pytest.fixture
def post(server, document):
    """Return the status and the answer, which must fit what the OpenAPI document says of it."""

    def send(path, body):
        try:
            response = urllib.request.urlopen(server.http_url + path, json.dumps(body).encode())
        except urllib.error.HTTPError as error:
            response = error
        with response:
            answer = json.load(response)
        described = document["paths"][path]["post"]["responses"][str(response.status)]
        schema = described["content"]["application/json"]["schema"]
        jsonschema.validate(answer, schema | {"components": document["components"]})
        return response.status, answer

    return send


def joined(chunks):
    """Return the text and the last piece of each choice of a stream."""
    texts, lasts = defaultdict(str), {}
    for choice in (choice for chunk in chunks for choice in chunk.choices):
        assert choice.index not in lasts
        texts[choice.index] += choice.text
        if choice.finish_reason:
            lasts[choice.index] = choice
    return [lasts[index].model_copy(update={"text": texts[index]}) for index in sorted(texts)]


def test_the_generator_is_listed(api):
    (model,) = api.models.list()
    assert (model.id, model.object) == ("claimctl", "model")
    assert api.models.retrieve("claimctl") == model


def test_choices_are_the_sampler_s_claims_after_their_prompt(complete, client, tiny_repository):
    answer = complete(n=3, seed=5, top_p=0.9, max_tokens=30, extra={"top_k": 5})
    claims = client.generate(Sampling(prompt=PROMPT, seed=5, top_p=0.9, top_k=5, max_tokens=30), 3)
    assert [(c.index, PROMPT + c.text, c.finish_reason) for c in answer.choices] == [
        (claim.index, claim.text, claim.finish_reason) for claim in claims
    ]
    tokenizer = GeneratorBundle.read(bundle_folder(tiny_repository, names.SAMPLER)).tokenizer()
    prompt, written = len(tokenizer.encode(PROMPT).ids), sum(claim.tokens for claim in claims)
    usage = answer.usage
    assert (usage.prompt_tokens, usage.completion_tokens) == (prompt, written)
    assert usage.total_tokens == prompt + written
    assert answer.system_fingerprint == client.describe().generator


def test_a_prompt_s_last_space_is_drawn_again_as_part_of_a_word(complete, client):
    (healed,) = client.generate(Sampling(prompt="A pump ", seed=0, mid_word=True))
    assert complete("A pump ", seed=0, echo=True).choices[0].text == healed.text


def test_temperature_zero_is_greedy_whatever_the_seed(complete, client):
    (greedy,) = client.generate(Sampling(prompt=PROMPT, top_k=1))
    for seed in (None, -1, 7):
        choices = complete(temperature=0, seed=seed, n=2, echo=True).choices
        assert [choice.text for choice in choices] == [greedy.text] * 2


@pytest.mark.parametrize(
    "fields",
    [
        {"n": 3},
        {"prompt": ["A pump", "A lens"], "n": 2, "echo": True},
        {"stop": [";\n", "the "], "n": 4, "extra": {"spans": True}},
        {"stop": "a"},
        {"max_tokens": 9, "extra": {"ignore_eos": True}},
        {"extra": {"checked": True, "spans": True}},
        {"echo": True, "extra": {"set_size": 2, "spans": True}},
    ],
    ids=str,
)
def test_a_stream_adds_up_to_the_whole_answer(complete, fields):
    whole = complete(seed=3, **fields)
    *chunks, last = complete(seed=3, stream=True, stream_options={"include_usage": True}, **fields)
    assert joined(chunks) == whole.choices
    assert (last.choices, last.usage) == ([], whole.usage)
    assert {(chunk.id, chunk.usage) for chunk in chunks} == {(last.id, None)}


def test_a_stream_has_many_chunks_and_ends_as_openai_s_do(server):
    options = {"include_usage": True, "continuous_usage_stats": True, "include_obfuscation": None}
    body = {"max_tokens": 40, "ignore_eos": True, "stream": True, "stream_options": options}
    url = f"{server.http_url}/v1/completions"
    with urllib.request.urlopen(url, json.dumps(body).encode()) as response:
        *events, done, after = response.read().decode().split("\n\n")
    assert (response.headers["Content-Type"], done, after) == (
        "text/event-stream",
        "data: [DONE]",
        "",
    )
    tokens = [json.loads(event[6:])["usage"]["completion_tokens"] for event in events]
    assert (tokens, tokens[-1], len(tokens) > 4) == (sorted(tokens), 40, True)


def test_running_usage_never_counts_part_of_a_prompt(complete):
    options = {"include_usage": True, "continuous_usage_stats": True}
    chunks = complete(n=8, max_tokens=4, stream=True, stream_options=options)
    counts = [chunk.usage.prompt_tokens for chunk in chunks]
    whole = complete(max_tokens=1).usage.prompt_tokens
    assert set(counts) - {0} == {whole}  # A first chunk may overtake the sampler's count.


def test_stop_ends_the_text_and_the_work(complete):
    settings = {"seed": 1, "max_tokens": 80, "extra": {"ignore_eos": True}}
    text = complete(**settings).choices[0].text
    stopped = complete(stop=text[12:15], **settings)
    assert stopped.choices[0].text == text.partition(text[12:15])[0].rstrip("\n")
    assert (stopped.choices[0].finish_reason, stopped.usage.completion_tokens < 20) == (
        "stop",
        True,
    )


def test_a_choice_can_carry_its_spans_and_their_relevancy(complete, client):
    (scored,) = client.generate_and_score(Sampling(prompt=PROMPT, seed=2))
    (choice,) = complete(seed=2, extra={"spans": True}).choices
    relevancies = [score.probability for score in scored.scores]
    assert [span["text"] for span in choice.spans] == list(scored.spans)
    assert [span["relevancy"] for span in choice.spans] == [None, *relevancies]
    assert choice.relevancy_ratio == sum(p >= 0.5 for p in relevancies) / len(relevancies)
    assert complete(seed=2).choices[0].model_extra == {}


def test_a_set_s_text_is_the_whole_set(complete, client):
    (written,) = client.generate(Sampling(prompt="A pump", seed=0, set_size=3, checked=True))
    (choice,) = complete("A pump", seed=0, extra={"set_size": 3, "checked": True}).choices
    assert (choice.text, tuple(choice.faults)) == (written.text, written.faults)


def test_every_sampling_setting_for_whole_claims_is_a_field(document):
    known = document["components"]["schemas"]["CompletionBody"]["properties"]
    assert set(asdict(Sampling())) - set(known) == {"stop_at_span", "mid_word"}


@pytest.mark.parametrize("extra", [{}, {"set_size": 3, "ideas": True}], ids=str)
def test_a_title_and_an_abstract_reach_the_generator(described_api, extra):
    api, client = described_api
    settings = {
        "title": "Kettle",
        "abstract": "A kettle has a body. A lid covers the body.",
        **extra,
    }
    (written,) = client.generate(Sampling(seed=0, **settings))
    ask = partial(api.completions.create, model="claimctl", prompt="", seed=0, extra_body=settings)
    whole = ask()
    assert whole.choices == joined(ask(stream=True))
    assert (whole.choices[0].text, whole.usage.prompt_tokens > 10) == (written.text, True)
    assert tuple(whole.choices[0].model_extra.get("ideas", ())) == written.ideas


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("fields", "param", "message"),
    [
        ({"topk": 3}, "topk", "'topk' is not a field of /v1/completions; did you mean top_k?"),
        ({"top_k": "3"}, "top_k", 'top_k: input should be a valid integer, not "3"'),
        ({"n": True}, "n", "valid integer"),
        ({"prompt": [1, 2]}, "prompt", "prompt: input should be a valid string, not 1"),
        ({"prompt": []}, "prompt", "must not be an empty list"),
        ({"top_p": 0}, "top_p", "top_p must be above 0"),
        ({"temperature": -1}, "temperature", "greater than or equal to 0"),
        ({"max_tokens": 2000}, "max_tokens", "is 2,000, over the limit of 1,024"),
        ({"n": 65}, "n", "is 65, over the limit of 64"),
        ({"stop": ";", "set_size": 2}, "stop", "stop cannot be given for a set"),
        ({"presence_penalty": 0.5}, "presence_penalty", "is not supported"),
        ({"logprobs": 1}, "logprobs", "is not supported"),
        ({"stream_options": {"usage": True}}, "stream_options", '"usage" is not a field of'),
    ],
    ids=str,
)
def test_a_bad_field_is_refused_by_name_in_openai_s_shape(complete, stream, fields, param, message):
    with pytest.raises(openai.BadRequestError) as refusal:
        complete(stream=stream, extra=fields)
    assert (refusal.value.type, refusal.value.param) == ("invalid_request_error", param)
    assert message in refusal.value.body["message"]


def test_fields_that_change_nothing_are_taken(post):
    neutral = {
        "frequency_penalty": 0,
        "logit_bias": {},
        "best_of": 1,
        "logprobs": None,
        "user": "a",
    }
    plain = {"seed": 0, "max_tokens": 5}
    answers = [post("/v1/completions", body)[1]["choices"] for body in (plain, plain | neutral)]
    assert answers[0] == answers[1]


def test_other_failures_have_openai_s_statuses_and_codes(api, complete):
    with pytest.raises(openai.NotFoundError) as unknown:
        api.completions.create(model="gpt-4", prompt="")
    assert unknown.value.code == "model_not_found"
    with pytest.raises(openai.NotFoundError, match="use /v1/completions"):
        api.chat.completions.create(model="claimctl", messages=[])
    with pytest.raises(openai.InternalServerError) as late:
        complete(n=64, max_tokens=900, extra={"ignore_eos": True, "deadline_ms": 20})
    assert (late.value.status_code, late.value.code) == (504, "deadline")


def test_one_prompt_s_failure_ends_the_stream_and_the_other_prompt_s_work(server, complete):
    prompts, long = ["A pump", "a " * 9000], {"n": 16, "max_tokens": 1000, "ignore_eos": True}
    with pytest.raises(openai.APIError, match="over the limit of 16,384"):
        list(complete(prompts, extra=long, stream=True))
    wait_until(lambda: metric(server, "claimctl_live_rows", model=names.SAMPLER) == 0)


@pytest.mark.parametrize("stream", [False, True])
def test_a_hang_up_stops_the_work(server, stream):
    cancelled = partial(metric, server, "claimctl_requests_total", outcome="cancelled")
    before = cancelled(model=names.SAMPLER)
    body = json.dumps({"n": 64, "max_tokens": 1000, "ignore_eos": True, "stream": stream})
    with closing(HTTPConnection("127.0.0.1", server.endpoint.port)) as connection:
        connection.request("POST", "/v1/completions", body)
        wait_until(lambda: metric(server, "claimctl_queue_depth", model=names.SAMPLER))
    wait_until(lambda: cancelled(model=names.SAMPLER) > before)
    wait_until(lambda: metric(server, "claimctl_live_rows", model=names.SAMPLER) == 0)


def test_the_token_is_the_api_key_and_the_request_is_logged(guarded):
    with openai_client(guarded.http_url, "guess", verify=guarded.tls()) as stranger:
        with pytest.raises(openai.AuthenticationError) as refusal:
            stranger.models.list()
        assert refusal.value.code == "invalid_api_key"
        trusted = stranger.with_options(api_key="s3cret")
        answer = trusted.completions.create(model="claimctl", prompt=PROMPT, n=2)
    line = guarded.line(id=answer.id.removeprefix("cmpl-"))
    assert (line["route"], line["model"], line["status"]) == ("/v1/completions", names.SAMPLER, 200)
    assert line["completion_tokens"] == answer.usage.completion_tokens
    for path in ("/v1/completions", "/v1/split", "/v1/score", "/v1/check"):
        assert guarded.ask(path, {}, headers={}).status == 401


def test_split_and_score_answer_in_plain_json(post, client):
    spans = split_spans(CLAIM)
    assert post("/v1/split", {"text": CLAIM}) == (200, {"claims": [{"spans": spans}]})
    assert post("/v1/split", {"text": []}) == (200, {"claims": []})
    pairs, scorer = list(map(asdict, client.score(pairwise(spans)))), client.describe().scorer
    _, scored = post("/v1/score", {"text": [CLAIM, "A hoe."]})
    assert scored["claims"] == [
        {"spans": spans, "pairs": pairs},
        {"spans": ["A hoe."], "pairs": []},
    ]
    assert scored["relevancy_ratio"] == sum(p["probability"] >= 0.5 for p in pairs) / len(pairs)
    assert post("/v1/score", {"pairs": list(pairwise(spans))})[1] == {
        "pairs": pairs,
        "scorer": scorer,
    }


@pytest.mark.parametrize(
    "settings",
    [{}, {"ignore": ["antecedents"]}, {"office": "EP"}, {"description": "The kettle has a spout."}],
    ids=str,
)
def test_check_finds_what_the_library_finds(post, settings):
    given = {name: value for name, value in settings.items() if name != "description"}
    patent = replace(parse_claim_set(FAULTY).patent, description=settings.get("description", ""))
    expected = check_patent(patent, **given)
    status, answer = post("/v1/check", {"text": FAULTY, **settings})
    assert (status, answer["claims"]) == (200, 2)
    assert [(f["claim"], f["rule"], f["message"]) for f in answer["findings"]] == [
        (finding.claim, finding.rule, finding.message) for finding in expected
    ]
    assert answer["errors"] == sum(finding.severity == "error" for finding in expected) > 0


@pytest.mark.parametrize(
    ("path", "body", "status", "message"),
    [
        ("/v1/split", {}, 400, "text is missing"),
        ("/v1/split", {"text": "a", "breaks": "all"}, 400, "breaks: input should be 'auto'"),
        ("/v1/split", {"text": ["a"] * 65}, 400, "is 65, over the limit of 64"),
        ("/v1/score", {}, 400, "give either text or pairs"),
        ("/v1/score", {"pairs": ["a", "b"]}, 400, "pairs: input should be a valid list"),
        ("/v1/score", {"pairs": [["a"]]}, 400, "at least 2 items"),
        ("/v1/check", {"text": " "}, 400, "text holds no claim"),
        ("/v1/check", {"text": FAULTY, "ignore": ["antecedent"]}, 400, "did you mean"),
        ("/v1/check", {"text": FAULTY, "deadline_ms": 0.001}, 504, "deadline"),
    ],
)
def test_the_other_routes_have_the_models_limits(post, path, body, status, message):
    answered, answer = post(path, body)
    assert (answered, message in answer["error"]["message"]) == (status, True), answer


def test_evaluate_reads_the_server_as_an_endpoint(server, tmp_path):
    command = ["evaluate", "--endpoint", f"{server.http_url}/v1", "--model", "claimctl"]
    command += ["--url", server.url, "--claims", 4, "--top-k", "1,0", "--max-tokens", 40]
    result = claimctl(*command, "--no-chat", "--out", tmp_path / "run")
    assert result.returncode == 0, result.stderr
    outputs = (tmp_path / "run/outputs.jsonl").read_text().splitlines()
    texts = defaultdict(set)
    for output in map(json.loads, outputs):
        texts[output["row"]].add(output["output"])
    assert (len(outputs), len(texts["k=1"]), len(texts["k=0"]) > 1) == (8, 1, True)
    assert "--no-chat" in claimctl(*command, "--out", tmp_path / "chat").stderr
