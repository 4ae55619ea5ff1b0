import json
from collections import Counter
from itertools import count, islice

import pytest

from claimctl.claims.patent import Claim, Patent
from claimctl.claims.spans import Breaks
from claimctl.corpus import read_patents
from claimctl.corpus.pairs import build_examples, positive_pairs
from tests.fixtures.commands import claimctl, claimctl_json


def positives(*claims):
    return [(a, b) for _, a, b in positive_pairs(Patent("US1", claims), Breaks.KEEP)]


def lines(prefix, spans):
    return "\n".join(f"{prefix}{index}" for index in range(spans))


def patent(name, *subclasses):
    return Patent(name, (Claim(1, lines(name, 2)),), subclasses=subclasses)


def examples(patents, **options):
    return list(build_examples(patents, breaks=Breaks.KEEP, **options))


def test_a_claim_gives_every_ordered_pair_and_a_parent_comes_first():
    found = positives(Claim(1, "a\nb"), Claim(2, "x\ny", (1,)), Claim(3, "z", (2,)))
    assert ["".join(pair) for pair in found] == "ab ba xy yx ax ay bx by xz yz".split()  # noqa: SIM905


@pytest.mark.parametrize(
    ("depends_on", "expected"),
    [
        pytest.param((1,), 6 + 2 + 3 * 2, id="one parent"),
        pytest.param((1, 2), 6, id="several parents"),
        pytest.param((3,), 6 + 2, id="itself"),
        pytest.param((4,), 6 + 2, id="a later claim"),
        pytest.param((9,), 6 + 2, id="a missing claim"),
    ],
)
def test_only_one_earlier_parent_gives_pairs_across_claims(depends_on, expected):
    claims = Claim(1, lines("a", 3)), Claim(2, "b"), Claim(3, "c\nd", depends_on), Claim(4, "e")
    assert len(positives(*claims)) == expected


def test_twenty_spans_and_twenty_claims_are_the_most_that_count():
    assert len(positives(Claim(1, lines("a", 25)))) == 20 * 19
    assert len(positives(*(Claim(number, "a\nb") for number in range(1, 26)))) == 20 * 2


def test_negatives_share_no_subclass_and_type_b_shares_a_section():
    patents = [
        patent("p", "G06F", "H04M"),
        patent("overlapping", "H04M", "A01B"),
        patent("sibling", "G02B"),
        patent("stranger", "C07D"),
        patent("unclassified"),
    ]
    found = examples(patents, per_patent=200)
    own = [e for e in found if e.patent.id == "p"]
    assert {e.type_a.patent.id for e in own} == {"sibling", "stranger"}
    assert {e.type_b.patent.id for e in own} == {"sibling"}
    assert all(e.type_a.second.startswith(e.type_a.patent.id) for e in own)
    assert {e.type_b for e in found if e.patent.id == "stranger"} == {None}
    assert {e.type_a for e in found if e.patent.id == "unclassified"} == {None}


def test_position_and_wording_do_not_tell_a_negative_from_a_positive(patents_file):
    def look(span):
        return span.split()[0], span[-1] if span[-1] in ":." else ""

    found = list(build_examples(read_patents([patents_file])))
    assert {look(e.second)[0] for e in found} == {"A", "a", "The"}
    assert all(look(e.second) == look(e.type_a.second) == look(e.type_b.second) for e in found)


def test_the_seed_alone_decides_the_draws(patents_file):
    patents = list(read_patents([patents_file]))
    first, again, other = (examples(patents, seed=seed, per_patent=3) for seed in (1, 1, 2))
    assert first == again != other
    assert set(Counter(e.patent.id for e in first).values()) == {3}


def test_an_endless_corpus_is_read_two_windows_ahead_at_most():
    numbers = count()
    endless = (patent(f"p{n}", f"G{n % 90:02}F") for n in numbers)
    assert len(list(islice(build_examples(endless, window=50), 10))) == 10
    assert next(numbers) == 100


def test_the_last_patent_of_an_uneven_corpus_still_finds_negatives():
    found = examples([patent(f"p{n}", f"G{n:02}F") for n in range(9)], window=4)
    assert len(found) == 18
    assert all(e.type_a and e.type_b for e in found)


def test_data_pairs_keeps_each_patent_to_one_file(patents_file, tmp_path):
    result = claimctl_json("data", "pairs", patents_file, "--out", tmp_path, "--test-share", 0.3)
    train, test = (
        [json.loads(line) for line in (tmp_path / name).read_text().splitlines()]
        for name in ("train.jsonl", "test.jsonl")
    )
    assert (result["patents"], result["claims"], result["skipped"]) == (200, 600, {})
    assert result["pairs"] == len(train) + len(test) == 3 * result["positive"]
    ids = [
        {p[key] for p in side for key in ("first_patent", "second_patent")}
        for side in (train, test)
    ]
    assert not ids[0] & ids[1]
    assert 40 < len(ids[1]) < 80
    assert all(p["label"] == (p["first_patent"] == p["second_patent"]) for p in train)


def test_data_with_no_pairs_is_refused_and_writes_nothing(tmp_path):
    (claims := tmp_path / "claims.txt").write_text("1. A kettle.\n")
    result = claimctl("data", "pairs", claims, "--out", tmp_path / "pairs")
    assert result.returncode == 2
    assert "gives no pairs" in result.stderr
    assert not (tmp_path / "pairs").exists()
