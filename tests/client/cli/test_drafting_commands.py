import json
import os
import signal
import subprocess
import urllib.request
from dataclasses import asdict

import pytest

from tests.fixtures.commands import CLAIMCTL, claimctl, claimctl_json
from tests.fixtures.inventions import FEEDER

DRAFT = "1. A kettle comprising:\na spout;\na han"


def test_complete_gives_what_the_server_suggests(server, client):
    result = claimctl_json("complete", DRAFT, "--url", server.url, "--suggestions", 3, "--seed", 4)
    expected = [asdict(suggestion) for suggestion in client.complete(DRAFT, 3, seed=4)]
    assert expected
    assert result == {"suggestions": expected}


def test_complete_reads_standard_input_and_prints_whole_words(server, client):
    result = claimctl("complete", "-", "--url", server.url, stdin=DRAFT)
    best = client.complete(DRAFT)[0]
    assert result.stdout.splitlines()[0] == f"{best.relevancy:.2f}  han{best.text}"


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [(["A", "--temperature", "0"], "temperature"), (["A \udcff"], "not UTF-8")],
)
def test_complete_refuses_bad_input(arguments, reason):
    result = claimctl("complete", *arguments)
    assert result.returncode == 2
    assert reason in result.stderr


def ask(url, call, **request):
    headers = {"Content-Type": "application/json"}
    asked = urllib.request.Request(f"{url}api/{call}", json.dumps(request).encode(), headers)
    with urllib.request.urlopen(asked) as response:
        return json.load(response)


def test_ui_prints_its_address_serves_and_stops_cleanly(server):
    command = [CLAIMCTL, "ui", "--port", "0", "--no-browser", "--json", "--url", server.url]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = json.loads(process.stdout.readline())["url"]
            suggested = ask(url, "suggestions", draft=DRAFT, temperature=1, seed=0)
            assert suggested["list"][0]["text"].startswith("dle")
            process.send_signal(signal.SIGINT)
            assert process.wait(20) == 0
        finally:
            process.kill()


def test_ui_starts_from_a_description_and_names_the_endpoint(server, scripted, tmp_path):
    (tmp_path / "Feeder.txt").write_text(FEEDER)
    command = [CLAIMCTL, "ui", "--port", "0", "--no-browser", "--url", server.url, "--office", "ep"]
    command += ["--description", tmp_path / "Feeder.txt"]
    command += ["--endpoint", scripted.url, "--model", "m"]
    environment = os.environ | {"CLAIMCTL_HOME": str(tmp_path)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        try:
            url = process.stdout.readline().strip()
            start = ask(url, "start")
            draft = ask(url, "draft", id=start["first"])
            assert (draft["name"], draft["description"], draft["text"]) == ("Feeder", FEEDER, "")
            assert all(
                each in start["destinations"]["summary"] for each in (server.url, scripted.url)
            )
            assert ask(url, "review", draft="")["office"] == "EP"
            assert scripted.seen == []
        finally:
            process.kill()
