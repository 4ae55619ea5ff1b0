import gzip
import json
import random
from itertools import islice

import pytest

from claimctl.claims.checks import Rule, check_patent
from claimctl.claims.claim_set import parse_claim_set
from claimctl.drafting.listing import read_listing
from claimctl.drafting.renumbering import Unresolved, renumber, write_listing

FOUR = [
    "A kettle comprising a lid.",
    "The kettle of claim 1, being red.",
    "The kettle of claim 1, being tall.",
    "The kettle of claim 1, being wide.",
]


def numbered(claims, numbers=None):
    numbers = numbers or range(1, len(claims) + 1)
    return "\n\n".join(f"{n}. {claim}" for n, claim in zip(numbers, claims, strict=True))


def after(operation, *places, citing):
    """How a fifth claim cites the other four, after an operation on them."""
    listing = read_listing(numbered([*FOUR, f"The kettle of {citing}, being hot."]))
    getattr(listing, operation)(*places)
    text = write_listing(listing)[0].text
    return text.removesuffix(", being hot.").rpartition("The kettle of ")[2]


@pytest.mark.parametrize(
    ("before", "now"),
    [
        ("claim 1", "claim 1"),
        ("claim 3", "claim 4"),
        ("Claim 3", "Claim 4"),
        ("claim three", "claim 4"),
        ("claim 1 or 3", "claim 1 or 4"),
        ("claim 2 or claim 4", "claim 3 or claim 5"),
        ("claims 1, 2 and 4", "claims 1, 3 and 5"),
        ("any one of claims 2 to 4", "any one of claims 3 to 5"),
        ("any one of claims 2–4", "any one of claims 3–5"),
        ("any one of claims 1 to 4", "any one of claims 1 or 3 to 5"),
        ("any of claims 1-3", "any of claims 1, 3 or 4"),
        ("claims 1 through 4", "claims 1 and 3 through 5"),
        ("any preceding claim", "any preceding claim"),
        ("the preceding claim", "the preceding claim"),
        ("one of the two preceding claims", "one of the two preceding claims"),
        ("one of the four preceding claims", "any one of claims 1, 3, 4 or 5"),
        ("any previous claim except claim 2", "any previous claim except claim 3"),
        ("any of claims 2 to 4 except claim 3", "any of claims 3 to 5 except claim 4"),
        ("any of claims 1 to 4 except claim 3", "any of claims 1, 3 or 5"),
        ("any of claims from 2 to 4", "any of claims from 3 to 5"),
        ("the claims above", "the claims above"),
    ],
)
def test_references_follow_an_insertion(before, now):
    assert after("insert", 1, citing=before) == now


@pytest.mark.parametrize(
    ("before", "now"),
    [
        ("claim 4", "claim 3"),
        ("claim 3", "claim [formerly 3]"),
        ("one of the two preceding claims", "claim 3 or [formerly 3]"),
        ("any previous claim except claim 4", "any previous claim except claim 3"),
        ("any previous claim except claim 3", "any one of claims 1, 2 or 3"),
        ("claim 3 or 4", "claim 3 or [formerly 3]"),
        ("any one of claims 1 to 4", "any one of claims 1 to 3"),
        ("any one of claims 1 to 3", "any one of claims 1 or 2 or [formerly 3]"),
        ("claims 1, 2, 3 or 4", "claims 1, 2 or 3 or [formerly 3]"),
    ],
)
def test_a_reference_to_a_deleted_claim_is_marked_and_a_range_closes(before, now):
    assert after("delete", 2, citing=before) == now


@pytest.mark.parametrize(
    ("before", "now"),
    [
        ("claim 4", "claim 2"),
        ("claim 2 or 4", "claim 2 or 3"),
        ("any one of claims 2 to 4", "any one of claims 2 to 4"),
        ("any one of claims 1 to 3", "any one of claims 1, 3 or 4"),
        ("the preceding claim", "claim 2"),
        ("the claim above", "claim 2"),
        ("one of the two preceding claims", "any one of claims 2 or 4"),
    ],
)
def test_references_follow_a_move(before, now):
    assert after("move", 3, 1, citing=before) == now


@pytest.mark.parametrize(
    ("draft", "expected"),
    [
        (
            "What is claimed is:\r\n10. A pot of 20 cm.\r\n20. (New) The pot of claim 10, of 10 g.",
            "What is claimed is:\r\n1. A pot of 20 cm.\r\n2. (New) The pot of claim 1, of 10 g.",
        ),
        (
            "Claim 4: A pot.\n\nClaim 7: The pot of\n   claim 4, red.\n",
            "Claim 1: A pot.\n\nClaim 2: The pot of\n   claim 1, red.\n",
        ),
        ("3. A pot. 5. The pot of claim 3, red.", "1. A pot. 2. The pot of claim 1, red."),
        (
            "A pot of tin.\nThe pot of claim 1, red.",
            "1. A pot of tin.\n2. The pot of claim 1, red.",
        ),
        (
            "1. A pot.\n1a. The pot of claim 1, red.\n2. The pot of claim 1 or 1a, hot.\n"
            "3. The pot of claim 1a, big.",
            "1. A pot.\n2. The pot of claim 1, red.\n3. The pot of claim 1 or 2, hot.\n"
            "4. The pot of claim 2, big.",
        ),
        (
            "1. A pot.\n2. The pot of claim 1, red.\n1. A pan.\n2. The pan of claim 1, red.",
            "1. A pot.\n2. The pot of claim 1, red.\n3. A pan.\n4. The pan of claim 3, red.",
        ),
        (
            "2. A method comprising:\n1) paying a claim 2 days late; and\n2) resting.",
            "1. A method comprising:\n1) paying a claim 2 days late; and\n2) resting.",
        ),
        (
            "2. A pot.\n3. (Currently amended) The pot of claim [[7]] 2, red.",
            "1. A pot.\n2. (Currently amended) The pot of claim [[7]] 1, red.",
        ),
        (
            "2. A pot with:\n\n3. \n\n4. \n\n5. The pot of claim 2, red.",
            "1. A pot with:\n\n2. \n\n3. \n\n4. The pot of claim 1, red.",
        ),
        (
            "2. A gene of SEQ ID NO:\n\n3.\n\n3. The gene of claim 2, pure.",
            "1. A gene of SEQ ID NO:\n\n3.\n\n2. The gene of claim 1, pure.",
        ),
        (
            "1-20. (canceled)\n21. A pot.\n22. (Cancelled)\n23. The pot of claim 21, red.\n",
            "1. A pot.\n2. The pot of claim 1, red.\n",
        ),
    ],
)
def test_nothing_but_numbers_changes(draft, expected):
    assert renumber(draft, even_if_examined=True).text == expected
    assert renumber(expected).text == expected


@pytest.mark.parametrize(
    "draft",
    [
        "1-20. (Canceled)\n21. (New) A pot.\n22. (New) The pot of claim 21, red.",
        "1. (Original) A pot.\n2. (Previously Canceled)\n3. The pot of claim 1, red.",
        "1. A pot.\n2, 3 and 4. (Canceled)\n5. The pot of claim 1, red.",
        "1. A pot.\n2-4. (Withdrawn)\n7. The pot of claim 1, red.",
        "1. (Currently Amended) A [[red]] pot.\n4. (Previously Presented) The pot of claim 1.",
    ],
)
def test_claims_under_examination_keep_their_numbers(draft):
    result = renumber(draft)
    assert (result.text, result.fixed) == (draft, True)
    assert all(claim.was == claim.number for claim in result.claims)


@pytest.mark.parametrize("citing", ["the preceding claim", "one of the two preceding claims"])
def test_a_reference_that_named_no_claim_keeps_its_words(citing):
    listing = read_listing(f"1. The pot of {citing}, being red.\n2. A pot.")
    listing.move(1, 0)
    assert write_listing(listing)[0].text == f"1. A pot.\n2. The pot of {citing}, being red."


def test_withdrawn_claims_hold_their_places_when_renumbering_is_asked_for():
    draft = "1. (Canceled)\n2. A pot.\n3-5. (Withdrawn)\n6. The pot of claim 2, red."
    expected = "1. A pot.\n2-4. (Withdrawn)\n5. The pot of claim 1, red."
    assert renumber(draft, even_if_examined=True).text == expected


def test_cancelled_claims_can_keep_their_places():
    draft = "1. A pot.\n9. A pan.\n2-4. (canceled)\n5. The pot of claim 3, red."
    expected = "1. A pot.\n2. A pan.\n3-5. (canceled)\n6. The pot of claim 4, red."
    assert renumber(draft, keep_cancelled=True, even_if_examined=True).text == expected
    assert renumber(draft, even_if_examined=True).cancelled == (2, 3, 4)


@pytest.mark.parametrize(("numbers", "candidates"), [((1, 2, 2, 3), (2, 3)), ((1, 3, 4, 5), ())])
def test_a_number_that_two_claims_or_none_have_becomes_a_finding(numbers, candidates):
    result = renumber(numbered([*FOUR[:3], "The kettle of claim 2, being hot."], numbers))
    assert result.unresolved == (Unresolved(4, 2, candidates),)
    findings = check_patent(parse_claim_set(result.text).patent)
    assert [(f.claim, f.rule) for f in findings] == [(4, Rule.MISSING_PARENT)]


def assert_shuffling_keeps_parents(text, rng):
    def parents(claims):
        return [set(claim.depends_on) for claim in claims]

    claims = parse_claim_set(text).patent.claims
    listing = read_listing(text)
    order = rng.sample(range(len(claims)), len(claims))
    listing.entries[:] = [listing.entries[index] for index in order]
    moved = parse_claim_set(write_listing(listing)[0].text).patent.claims
    assert [claim.number for claim in moved] == list(range(1, len(claims) + 1))
    old_parents = [{order[number - 1] + 1 for number in cited} for cited in parents(moved)]
    assert old_parents == parents(claims[index] for index in order)


def test_any_order_keeps_every_claims_parents():
    rng = random.Random(0)
    forms = ["claim {}", "claim {} or {}", "any one of claims {} to {}", "claims {}-{} and {}"]
    for _ in range(30):
        cited = (rng.choice(forms).format(*sorted(rng.sample(range(1, 13), 3))) for _ in range(11))
        claims = ["A pot.", *(f"The pot of {each}, wherein it is red." for each in cited)]
        assert_shuffling_keeps_parents(numbered(claims), rng)


def test_real_claim_sets_keep_their_parents_in_any_order(real_data):
    rng, tried = random.Random(0), 0
    with gzip.open(real_data / "patents/dev.jsonl.gz", "rt") as lines:
        for line in islice(lines, 0, None, 6):
            text = "\n\n".join(claim["text"] for claim in json.loads(line)["claims"])
            listing = read_listing(text)
            citations = [each for entry in listing.entries for each in entry.citations]
            is_sound = not any(each.reference.relative for each in citations)
            if is_sound and not listing.is_examined and renumber(text).text == text:
                assert_shuffling_keeps_parents(text, rng)
                tried += 1
    assert tried > 40
