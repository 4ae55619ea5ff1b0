from dataclasses import replace

import pytest

from benchmarks.checker import new_findings, plant_faults
from claimctl.claims.checks import check_patent
from claimctl.corpus import read_patents


@pytest.fixture(scope="module")
def patents(real_data):
    return [p for p in read_patents([real_data / "patents/test.jsonl.gz"]) if p.claims]


def test_at_most_a_tenth_of_real_first_claims_get_an_error(patents):
    flagged = sum(
        any(f.severity == "error" for f in check_patent(replace(p, claims=p.claims[:1])))
        for p in patents
    )
    assert flagged <= 0.10 * len(patents)


def test_nineteen_in_twenty_planted_faults_are_found(patents):
    short = [replace(patent, claims=patent.claims[:6]) for patent in patents[:40]]
    before = {patent.id: check_patent(patent) for patent in short}
    found = [bool(new_findings(fault, before[p.id])) for _, p, fault in plant_faults(short, seed=0)]
    assert len(found) > 400
    assert sum(found) >= 0.95 * len(found)
