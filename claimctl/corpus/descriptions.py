"""Reads a file whole: its patents, and what it says apart from claims."""

from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from claimctl.claims.claim_set import parse_claim_set
from claimctl.claims.patent import Patent
from claimctl.claims.recognition import opens_claim
from claimctl.corpus.documents.structure import Document
from claimctl.corpus.reading import Reader
from claimctl.corpus.tally import Tally
from claimctl.decoding import shown_name
from claimctl.errors import InputError


@dataclass(frozen=True, slots=True)
class WholeFile:
    patents: tuple[Patent, ...]
    """A description that has no claims yet is one patent with none."""
    document: Document | None
    """This is the file's text and sections, where the file is one document of running text."""


def read_whole_file(path: Path, tally: Tally, most: int, *, prose: bool = False) -> WholeFile:
    """Read at most `most` patents. With `prose`, any text that is not claims is a description."""
    documents: list[Document] = []
    reader = Reader(tally, descriptions=True, on_document=documents.append)
    try:
        patents = tuple(islice(reader.distinct([path]), most))
    except InputError:
        if len(documents) != 1 or not (documents[0].description or prose):
            raise
        patents = ()
    document = documents[0] if len(documents) == 1 and len(patents) < 2 else None
    if document and (not patents or (prose and _is_prose(document, patents[0]))):
        description = document.description if document.claims is None else ""
        patent = Patent(path.stem, (), title=document.title, abstract=document.abstract)
        patents = (replace(patent, description=description or document.prose),)
    return WholeFile(patents, document)


def _is_prose(document: Document, patent: Patent) -> bool:
    """Any paragraphs can be read as unnumbered claims, and any list as numbered ones."""
    if patent.description:
        return False
    sure = [claim for claim in patent.claims if claim.depends_on or opens_claim(claim.text)]
    if parse_claim_set(document.claims_text).numbered:
        return not sure and not patent.abstract
    return not any(claim.depends_on for claim in sure) and not patent.abstract


def read_description(path: Path) -> str:
    """Return the description in a file of any format, a paragraph to a line.

    That is a patent's description or, where it has none, its abstract. A document with no claims
    needs no headings. `-` is standard input.
    """
    return described(read_whole_file(path, Tally(), 2, prose=True), shown_name(path)).description


def described(file: WholeFile, name: str) -> Patent:
    """Return the one patent of a file, with a description that is not empty."""
    if len(file.patents) > 1:
        raise InputError(f"{name} holds several patents; give the description of one")
    (patent,) = file.patents
    if not (patent.description or patent.abstract):
        raise InputError(f"{name} holds no description" + ", but only claims" * bool(patent.claims))
    return replace(patent, description=patent.description or patent.abstract)
