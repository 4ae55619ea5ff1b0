import gzip
import json

import pytest

from claimctl.drafting.opening import MOST_SETS, OpenedDraft, open_as_drafts
from claimctl.errors import InputError

TEXT = "We claim:\n1. (Original) A pot comprising:\n\ta lid at 40 °C.\n2. (canceled)\n"


def record(number):
    claims = ["1-3. (canceled)", "4. A pot comprising:\na lid.", "5. (canceled)"]
    fields = {"id": f"US{number}", "title": "Pot", "abstract": "It has a lid.", "claims": claims}
    return json.dumps(fields).encode() + b"\n"


@pytest.mark.parametrize(("encoding", "notices"), [("utf-8", 0), ("utf-16", 0), ("cp1252", 1)])
def test_running_text_opens_as_it_was_written(encoding, notices):
    opened = open_as_drafts("My pot.txt", TEXT.replace("\n", "\r\n").encode(encoding))
    assert opened.drafts == (OpenedDraft("My pot", TEXT),)
    assert [notice.split(":")[0] for notice in opened.notices] == ["My pot.txt"] * notices


def test_any_other_format_is_written_out_with_its_cancelled_claims():
    (draft,) = open_as_drafts("pot.jsonl.gz", gzip.compress(record(1))).drafts
    assert draft.text == "1-3. (canceled)\n\n4. A pot comprising:\na lid.\n\n5. (canceled)\n"
    assert (draft.title, draft.abstract) == ("Pot", "It has a lid.")


def test_the_opener_is_told_what_was_left_out_and_only_that(caplog):
    (notice,) = open_as_drafts("week.jsonl", record(1) + b"{broken\n" + record(2)).notices
    assert notice.startswith("warning: week.jsonl")
    assert open_as_drafts("pot.txt", b"1. A pot.\n\n2. \n\n3. A pan.").notices == ()
    assert caplog.messages == []


def test_a_file_of_many_patents_offers_the_first_and_says_so():
    opened = open_as_drafts("week.jsonl", b"".join(map(record, range(1, MOST_SETS + 9))))
    assert (len(opened.drafts), opened.drafts[1].name) == (MOST_SETS, "US2 Pot")
    assert f"first {MOST_SETS} claim sets of week.jsonl" in opened.notices[-1]


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        pytest.param(b"%PDF-1.7", "scan: the PDF cannot be read", id="PDF"),
        pytest.param(b"", "^scan holds no claims", id="empty"),
        pytest.param(b"1. A pot" + b" of tin" * 60_000, "over the limit of 400,000", id="long"),
    ],
)
def test_a_refusal_names_the_users_file(content, reason):
    with pytest.raises(InputError, match=reason):
        open_as_drafts("scan", content)


def test_a_reply_that_ends_politely_keeps_its_status_markers_and_its_remarks():
    claims = "1. (Original) A pot comprising a lid.\n2-4. (Withdrawn)\n"
    remarks = "REMARKS\nNo claim is amended.\nThank you.\n"
    (draft,) = open_as_drafts("reply.txt", (claims + remarks).encode()).drafts
    assert (draft.text, draft.after) == (claims, remarks)


def test_withdrawn_claims_keep_a_placeholder():
    content = json.dumps({"id": "US1", "claims": ["1. A pot.", "2-4. (Withdrawn)"]}).encode()
    assert open_as_drafts("pot.json", content).drafts[0].text == "1. A pot.\n\n2-4. (withdrawn)\n"


def test_every_claim_set_of_a_file_is_held_to_the_limit():
    claims = [f"{number}. A pot" + " of tin" * 2_000 for number in range(1, 31)]
    content = record(1) + json.dumps({"id": "US2", "claims": claims}).encode()
    with pytest.raises(InputError, match="over the limit of 400,000"):
        open_as_drafts("week.jsonl", content)
