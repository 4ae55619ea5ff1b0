import io

import docx

from claimctl_client.page.document import as_docx
from claimctl_client.page.review import review


def as_a_browser_slices(draft, place):
    return draft.encode("utf-16-le")[2 * place["start"] : 2 * place["end"]].decode("utf-16-le")


def test_offsets_are_a_browsers():
    draft = "Claims\n\n1. A 𝛼 kettle 🫖 comprising:\n   a  body; and\n\ta lid on the spout."
    reviewed = review(draft)
    (claim,) = reviewed["claims"]
    assert [as_a_browser_slices(draft, span) for span in claim["spans"]] == [
        "A 𝛼 kettle 🫖 comprising:",
        "a  body; and",
        "a lid on the spout.",
    ]
    assert [as_a_browser_slices(draft, found) for found in reviewed["findings"]] == ["the spout"]


def test_the_tree_has_no_loop_whatever_the_claims_cite():
    draft = "1. The pot of claim 2, of tin.\n2. The pot of claim 1, red.\n3. The pot of claim 3."
    assert [claim["parents"] for claim in review(draft)["claims"]] == [(), (0,), ()]


def test_a_document_keeps_every_word_and_indents_spans():
    draft = (
        "What is claimed is:\n1. A <b>kettle</b> comprising:\na body; and\na\x01lid.\n"
        "2. (canceled)\n3. (amended) The kettle of claim 1, of [[tin]] iron."
    )
    paragraphs = docx.Document(io.BytesIO(as_docx(draft))).paragraphs
    assert [(p.text, bool(p.paragraph_format.left_indent)) for p in paragraphs] == [
        ("What is claimed is:", False),
        ("1. A <b>kettle</b> comprising:", False),
        ("a body; and", True),
        ("a lid.", True),
        ("2. (canceled)", False),
        ("3. (amended) The kettle of claim 1, of [[tin]] iron.", False),
    ]
