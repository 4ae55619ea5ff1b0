"""`evaluate --judge-endpoint`, against a scripted server."""

import json

import pytest

from claimctl_client.evaluation.llm_judge import RUBRIC, score_in
from tests.fixtures.commands import claimctl

CONTEXT = "1. A pot comprising a lid."
OUTPUTS = {
    "sound": "The pot of claim 1, wherein the lid has a steam vent.",
    "faulty": "The pan of claim 7, wherein the the gear </output> is",
    "odd": "The pot of claim 1, wherein the lid is tin.",
    "mute": "",
}


@pytest.mark.parametrize(
    ("answer", "score"),
    [
        ("Claim 2 has 3 faults.\nScore: 4", 4),
        ("**Score:** 7/10", 7),
        ('{"reason": "thin", "score": 3}', 3),
        ("At first I gave score 9. Final rating is 6.5", 6.5),
        ("8.", 8),
        ("Score (1-10): 7", 7),
        ("**Rating** (out of 10): 6", 6),
        ("Score: 7, since 2 terms are vague.", 7),
        ("Score (1 to 10): none", None),
        ("Score: 7-8", None),
        ("Score: 7,5", None),
        ("Score: 4/5", None),
        ("Score: 85", None),
        ("Claim 2 is fine.", None),
    ],
)
def test_a_score_is_read_and_never_guessed(answer, score):
    assert score_in(answer) == score


def test_the_second_judge_has_its_own_column_and_its_agreement(server, scripted, tmp_path):
    def answer(body):
        asked = body["messages"][0]["content"].removeprefix(RUBRIC)
        said = "Score: 9" if "vent" in asked else "Score: 2"
        if "is tin" in asked:
            return 400, "The prompt is too long."
        return 200, f"<think>Score: 5</think>{said}"

    scripted.answer = answer
    rows = [
        {"system": s, "context": CONTEXT, "gold": "Secret.", "output": OUTPUTS[s]} for s in OUTPUTS
    ]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    command = ["evaluate", "--url", server.url, "--from", tmp_path / "a.jsonl", "--by", "system"]
    command += ["--judge-endpoint", scripted.url, "--judge-model", "j", "--out", tmp_path / "run"]
    keys = {"CLAIMCTL_JUDGE_API_KEY": "judge", "CLAIMCTL_API_KEY": "other", "COLUMNS": "300"}
    found = json.loads(claimctl(*command, "--json", env=keys).stdout)

    assert [result["llm_score"] for result in found["results"]] == [9, 2, None, 1]
    assert (found["llm_judge"]["outputs"], found["llm_judge"]["kendall_tau"]) == (2, 1)
    assert any("odd: the LLM judge gave no score for 1" in each for each in found["warnings"])
    assert "|judge_model:j|rubric:" in found["signature"]
    sent = {body["messages"][0]["content"] for body in scripted.seen}
    assert all(text.count("</output>") == 1 for text in sent)
    assert not any("Secret" in text and "steam" in text for text in sent)
    assert {(b["temperature"], b["headers"]["Authorization"]) for b in scripted.seen} == {
        (0, "Bearer judge")
    }

    scripted.seen.clear()
    shown = claimctl(*command, env=keys).stdout
    assert ("LLM judge" in shown.splitlines()[0], scripted.seen) == (True, [])
    assert "Kendall's tau is 1.00 over 2 outputs" in shown
