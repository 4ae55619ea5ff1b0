import pytest

from tests.fixtures.commands import claimctl, claimctl_json


@pytest.fixture
def score(server):
    return ("score", "--url", server.url)


def test_more_pairs_than_one_request_takes_are_scored_in_order(score, client):
    distinct = [("a shaft;", "a gear on the shaft."), ("a 5 µm gap;", "=[SEP]"), ("a", "b")]
    turns = client.describe().limits.pairs_per_request // 3 + 1
    lines = "".join(f"{first}\t{second}\n" for first, second in distinct) * turns
    found = claimctl_json(*score, "--pairs", "-", stdin=lines)
    expected = [scored.probability for scored in client.score(distinct)]
    assert len(set(expected)) == 3
    assert [pair["probability"] for pair in found["pairs"]] == expected * turns


def test_a_long_span_is_scored_and_counted_as_truncated(score):
    result = claimctl(*score, "--pairs", "-", stdin=f"a lid;\t{'a gear ' * 860}\na\tb\x1b[2J\n")
    assert [line.split("\t")[1] for line in result.stdout.splitlines()] == ["a lid;", "a"]
    assert "\x1b" not in result.stdout
    assert result.stderr.endswith(", 1 truncated\n")


def test_a_huge_span_is_refused_by_its_line(score):
    result = claimctl(*score, "--pairs", "-", stdin=f"a\tb\na\t{'x' * 1_000_000}\n")
    assert (result.returncode, result.stdout) == (2, "")
    assert "line 2: a span's length in bytes is 1,000,000, over the limit of" in result.stderr


def test_each_claim_gets_a_score_for_each_two_consecutive_spans(score, client, patents):
    found = claimctl_json(*score, patents)
    assert [len(claim["probabilities"]) for claim in found["claims"]] == [3, 1, 2, 0]
    assert found["claims"][3]["relevancy_ratio"] is None
    [expected] = client.score([("a handle; and", "a 5 µm blade.")])
    assert found["claims"][2]["probabilities"][1] == expected.probability
    assert f"{expected.probability:.2f}  a 5 µm blade.\n" in claimctl(*score, patents).stdout


def test_a_claim_of_200_spans_has_199_pairs(score):
    claim = "1. A kit comprising:\n" + "".join(f"a pin of {n} mm;\n" for n in range(198)) + "a box."
    found = claimctl_json(*score, "-", stdin=claim)
    assert found["relevant_pairs"] + found["irrelevant_pairs"] == 199


@pytest.mark.parametrize("arguments", [(), ("claims.txt", "--pairs", "pairs.tsv")])
def test_it_takes_claims_or_pairs_but_not_both(arguments):
    result = claimctl("score", *arguments)
    assert result.returncode == 2
    assert "either a FILE of claims or --pairs" in result.stderr
