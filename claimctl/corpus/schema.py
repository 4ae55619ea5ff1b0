"""A stored corpus is a manifest, and one Parquet file with a row for each patent."""

from typing import Any

from claimctl.claims.patent import Claim, Patent
from claimctl.storage.manifest import Format

PATENTS_FILE = "patents.parquet"
CORPUS = Format("corpus", 3, "corpus.json", (PATENTS_FILE,))
COLUMNS = {
    "id": "VARCHAR",
    "claims": "STRUCT(number INTEGER, text VARCHAR, depends_on INTEGER[])[]",
    "cancelled": "INTEGER[]",
    "subclasses": "VARCHAR[]",
    "date": "DATE",
    "title": "VARCHAR",
    "kind": "VARCHAR",
    "abstract": "VARCHAR",
    "description": "VARCHAR",
    "withdrawn": "INTEGER[]",
}
ADDED_COLUMNS = {2: "'' AS abstract", 3: "'' AS description, []::INTEGER[] AS withdrawn"}
"""Each version added these columns, which have these values in an older corpus."""
COLUMN_LIST = ", ".join(COLUMNS)


def to_row(patent: Patent) -> dict[str, Any]:
    return {
        **{name: getattr(patent, name) for name in COLUMNS},
        "claims": [
            {"number": claim.number, "text": claim.text, "depends_on": claim.depends_on}
            for claim in patent.claims
        ],
        "date": patent.date and patent.date.isoformat(),
    }


def from_row(row: tuple[Any, ...]) -> Patent:
    patent_id, stored, cancelled, subclasses, *facts, withdrawn = row
    claims = tuple(Claim(c["number"], c["text"], tuple(c["depends_on"])) for c in stored)
    facts.append(tuple(withdrawn))
    return Patent(patent_id, claims, tuple(cancelled), tuple(subclasses), *facts)
