import json
import urllib.request

import pytest

from claimctl.errors import InputError, UnavailableError
from claimctl.serving.probe import probe
from claimctl.triton.protocol.endpoint import free_port
from claimctl_client.backends.translator import open_translator
from tests.fixtures.commands import claimctl, claimctl_json
from tests.fixtures.server import metric, wait_until
from tests.fixtures.translation import tiny_options, toy_pairs

SOURCES = [source for source, _ in toy_pairs()["test"]]


@pytest.fixture(scope="module")
def expected(tiny_translator):
    with open_translator(tiny_translator) as translate:
        return [translation.text for translation in translate(SOURCES)]


def test_train_goes_from_a_parallel_file_to_a_model(toy_data, tmp_path):
    files = ["--train", toy_data / "train.tsv", "--dev", toy_data / "dev.tsv", "--out", tmp_path]
    record = claimctl_json("mt", "train", *files, *tiny_options(epochs=1, beam=2))
    assert (record["settings"]["objective"], record["dev"]["sentences"]) == ("srxlnet", 20)
    assert record["pretraining"]["trees"].startswith("head-final")
    with open_translator(tmp_path) as translate:
        assert next(translate(["ev"])).text


@pytest.mark.parametrize("where", ["--model", "--url"])
def test_translate_keeps_a_line_for_each_line(
    translator_repository, translator_server, expected, where
):
    lines = ["", *SOURCES, "  ", " ".join(SOURCES[:5]), ""]
    place = translator_repository if where == "--model" else translator_server.url
    result = claimctl("translate", where, place, stdin="\n".join(lines) + "\n")
    assert result.stdout.split("\n") == ["", *expected, "", " ".join(expected[:5]), "", ""]
    assert result.stderr == "line 23: too long for the model; translated in 5 parts\n"


def test_the_server_answers_curl_and_counts_its_work(translator_server, expected):
    def counted(name, **labels):
        return metric(translator_server, f"claimctl_{name}", model="translator", **labels)

    assert probe(translator_server.endpoint)["translator"]["precision"] == "fp32"
    url = f"{translator_server.http_url}/v2/models/translator/generate"
    with urllib.request.urlopen(url, json.dumps({"lines": SOURCES[:2]}).encode()) as response:
        assert json.load(response)["text"] == expected[:2]
    wait_until(lambda: counted("batch_rows_sum") >= 2 and counted("requests_total", outcome="ok"))


def test_work_moves_off_a_dead_replica(translator_server, expected):
    dead = f"127.0.0.1:{free_port()}"
    with open_translator(urls=[dead, translator_server.url]) as translate:
        assert [translation.text for translation in translate(SOURCES)] == expected
    with open_translator(urls=[dead]) as translate, pytest.raises(UnavailableError):
        list(translate(SOURCES))


def test_a_line_over_the_servers_limit_is_reported_by_number(translator_server):
    with (
        open_translator(urls=translator_server.url) as translate,
        pytest.raises(InputError, match="line 21 in bytes is 30,000"),
    ):
        next(translate([*SOURCES, "ev " * 10_000]))


def test_score_takes_anyones_translations_if_they_align(toy_data, tmp_path):
    path = tmp_path / "translations.txt"
    path.write_text("".join(f"{target}\n" for _, target in toy_pairs()["test"]))
    command = ["mt", "score", toy_data / "test.tsv", "--translations", path]
    assert claimctl_json(*command)["bleu"] == pytest.approx(100)
    path.write_text("one\n")
    result = claimctl(*command)
    assert result.returncode == 2
    assert "line 2: 1 lines for 20 sentences" in result.stderr


def test_segment_and_undo_give_back_the_text(toy_data):
    text = "Kedilerden,  gölde\t@@ler\n\n"
    segmented = claimctl("mt", "segment", "-", "--train", toy_data / "train.tsv", stdin=text).stdout
    assert segmented.startswith("Kedi @@ler")
    assert claimctl("mt", "segment", "--undo", stdin=segmented).stdout == text


def test_parse_trains_and_writes_conllu(toy_data, tmp_path):
    options = ["--train", toy_data / "dev.conllu", "--out", tmp_path, "--iterations", 3]
    result = claimctl_json("mt", "parse", "-", *options, stdin="at gölde koşar.\n")
    heads = [line.split("\t")[6] for line in result["lines"] if "\t" in line]
    assert heads == ["3", "3", "0", "3"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["translate"], "give either --model DIR or --url"),
        (["translate", "absent.txt", "--model", "x"], "cannot read absent.txt"),
        (["mt", "parse", "--train", "x"], "give --train CONLLU with --out DIR"),
    ],
)
def test_bad_input_exits_2_with_one_line(arguments, message):
    result = claimctl(*arguments, stdin="")
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert message in result.stderr
