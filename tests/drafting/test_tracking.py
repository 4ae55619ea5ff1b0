import pytest

from claimctl.drafting.listing import read_listing
from claimctl.drafting.renumbering import write_listing
from claimctl.drafting.tracking import can_be_baseline, follow, read_baseline
from claimctl.errors import InputError

POT = "A pot comprising a lid."
RED = "The pot of claim 1, wherein the lid is painted red on top."
NEW = "The pot of claim 1, wherein the lid is round."
LAST = "The pot of claim 2, wherein the paint is matt."
BASELINE = f"1. {POT}\n2. {RED}\n3. {LAST}"
EDITED = RED.replace("on top", "on top only")


def followed(draft):
    """How many references are stale, and whom the claim on matt paint cites once renumbered."""
    listing = read_listing(draft)
    stale = follow(listing, read_listing(BASELINE))
    for each in stale:
        each.written.targets = each.meant.targets
    text = write_listing(listing)[0].text
    return len(stale), text.partition(", wherein the paint")[0].rpartition("of claim ")[2]


@pytest.mark.parametrize(
    ("draft", "stale", "cited"),
    [
        pytest.param(BASELINE, 0, "2", id="untouched"),
        pytest.param(f"1. {POT}\n2. {NEW}\n2. {RED}\n3. {LAST}", 0, "3", id="typed above"),
        pytest.param(f"1. {POT}\n2. {RED}\n2. {NEW}\n3. {LAST}", 0, "2", id="typed below"),
        pytest.param(f"1. {POT}\n2. {NEW}\n3. {RED}\n4. {LAST}", 1, "3", id="relabelled"),
        pytest.param(f"1. {POT}\n2. {NEW}\n3. {EDITED}\n4. {LAST}", 1, "3", id="and edited"),
        pytest.param(
            f"1. {POT}\n2. {NEW}\n3. {RED}\n4. {LAST.replace('2', '3')}", 0, "3", id="and fixed"
        ),
        pytest.param(f"1. {POT}\n2. {NEW}\n3. {LAST}", 0, "2", id="rewritten in place"),
        pytest.param(f"1. {POT}\n2. {LAST}", 1, "[formerly 2]", id="deleted"),
    ],
)
def test_a_reference_keeps_its_meaning_through_edits_by_hand(draft, stale, cited):
    assert followed(draft) == (stale, cited)


def stale_after(*drafts):
    """With the baseline moving on as it does on the page, where any keystroke may be reviewed."""
    baseline = drafts[0]
    for draft in drafts:
        listing, before = read_listing(draft), read_listing(baseline)
        stale = follow(listing, before)
        if not stale and can_be_baseline(listing, before):
            baseline = draft
    return [(each.entry.numbers[0], each.moved.number) for each in stale]


@pytest.mark.parametrize("gap", ["\n", "\n\n"])
@pytest.mark.parametrize(
    "labels",
    [
        pytest.param("2.,3. .,3. 3.,3. 3.,. 3.,4.", id="downwards"),
        pytest.param("2.,3. 2.,. 2.,4. .,4. 3.,4.", id="upwards"),
        pytest.param("2.,3. 23.,3. 3.,3. 3.,3 3., 3.,4 3.,4.", id="with the stop"),
    ],
)
def test_a_claim_is_followed_while_its_number_is_retyped(labels, gap):
    steps = (step.split(",") for step in labels.split())
    drafts = [gap.join([f"1. {POT}", f"{red} {RED}", f"{last} {LAST}"]) for red, last in steps]
    assert stale_after(*drafts) == [(4, 2)]


def test_a_claim_that_is_rubbed_out_word_by_word_is_missed():
    seconds = [f"2. {RED}\n", "2. The pot\n\n", "2. \n", ""]
    drafts = [f"1. {POT}\n{second}3. {LAST}" for second in seconds]
    assert stale_after(*drafts, f"1. {POT}\n2. {LAST}") == [(2, 2)]


def test_claims_that_change_places_within_a_range_leave_it_true():
    last = "4. The pot of any one of claims 1 to 3, wherein it is hot."
    swapped = [f"1. {POT}\n2. {a}\n3. {b}\n{last}" for a, b in [(RED, NEW), (NEW, RED)]]
    assert stale_after(*swapped) == []


@pytest.mark.parametrize("corrections", ["[[0, 0", "[[0, 0]]", "7", "[[[], 0, 0, 0]]"])
def test_a_damaged_baseline_is_refused(corrections):
    with pytest.raises(InputError, match="the baseline's corrections"):
        read_baseline(f"{BASELINE}\n\0corrections:{corrections}")
