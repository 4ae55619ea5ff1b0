"""Finds what each column of a table, or key of a record, holds: by its name, or else its values."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from claimctl.claims.model_output import clean_output
from claimctl.claims.recognition import reads_as_claim
from claimctl.corpus.records import Origin
from claimctl.errors import InputError

# Each role's names, the most telling first, as `plain_name` spells them.
NAMES = {
    role: names.split()
    for role, names in {
        "id": "patentid publicationnumber pgpubid patentnumber documentnumber publicationno "
        "patentno patno pubno docnumber documentid docid publication patent id applicationnumber "
        "grantid customid promptid",
        "number": "claimnumber claimno claimnum num number no claim",
        "sequence": "claimsequence sequence seq",
        "depends_on": "dependson dependent dependencies parentclaim parent",
        "date": "patentdate publicationdate datepublished publisheddate grantdate issuedate "
        "pubdate date published",
        "title": "patenttitle inventiontitle title titlelocalized applicationtitle",
        "abstract": "patentabstract abstract abstractlocalized applicationabstract",
        "description": "fulldescription description descriptionlocalized detaildescriptiontext "
        "descriptiontext specification",
        "kind": "patenttype type",
        "cpc": "cpcsubclass cpcids cpclabels cpc cpccodes cpccode cpcs cpcclassifications "
        "subclasses groupid cpcgroup maincpclabel subclassid",
        "ipc": "ipcrlabels ipc ipcr ipccodes ipccode ipcrclassifications mainipcrlabel",
        "section": "section",
        "class": "ipcclass",
        "subclass": "subclass",
    }.items()
}
_TEXT_NAMES = ("claimtext", "claimstext", "claimtxt", "claims", "claim", "firstclaim", "text")
OUTPUT_NAMES = re.findall(
    r"\w+",
    "output outputs generation generated generatedclaim generatedclaims generatedtext modeloutput "
    "prediction predictions predicted predict pred hypothesis hyp completion response "
    "filteredresps candidate answer predictedclaims",
)
_SAMPLE_NAMES = re.compile(
    r"(?:sample|generation|run)(?:id|idx|index|no|number)?|seed|system|model"
)
_KNOWN = frozenset(OUTPUT_NAMES).union(_TEXT_NAMES, *NAMES.values())
_PROSE = re.compile(r"abstract|title|summary|description|background|prompt|note|comment")
_RIVAL_ROWS = 20
_FACTS = ("date", "title", "abstract", "description", "kind", "cpc", "ipc", "subclass")


@dataclass(frozen=True, slots=True)
class Columns:
    roles: Mapping[str, int]
    """A table that only adds facts to another's claims has no `text` role."""
    flags: Mapping[int, str]
    """These columns are named for a subclass, and hold 0 or 1."""
    width: int
    samples: Sequence[int] = ()
    """These columns tell one id's claim sets apart."""
    generated: bool = False
    """This is true if the text's column is named as a model's output."""


@lru_cache(maxsize=4096)
def plain_name(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.replace("#", "no")).lower()


def columns_named(header: Sequence[str], names: Iterable[str]) -> Iterator[int]:
    """Yield the columns that have these names, in the names' order, whatever their spelling."""
    plain = {plain_name(name): index for index, name in reversed(list(enumerate(header)))}
    for name in names:
        if name in header or plain_name(name) in plain:
            yield header.index(name) if name in header else plain[plain_name(name)]


def known_names(cells: Sequence[str]) -> int:
    return len(_KNOWN.intersection(plain_name(cell) for cell in cells if len(cell) < 60))


def find_columns(
    header: Sequence[str], sample: Sequence[Sequence[str]], where: str, origin: Origin
) -> Columns | None:
    """Give a table's columns their roles, or return None if it has neither claims nor facts."""
    names = [plain_name(name) for name in header]
    values = [
        [row[index] for row in sample if index < len(row) and row[index].strip()]
        for index in range(len(header))
    ]
    text = _text_column(header, names, values, where, origin.column)
    others = {name: index for index, name in reversed(list(enumerate(names))) if index != text}
    roles = {} if text is None else {"text": text}
    for role, known in NAMES.items():
        if found := [others[name] for name in known if name in others]:
            roles[role] = found[0]
    if "id" not in roles and "number" in roles and any(len(x) > 5 for x in values[roles["number"]]):
        roles["id"] = roles.pop("number")
    flags = {
        index: name.upper()
        for index, name in enumerate(names)
        if re.fullmatch(r"[a-hy][0-9]{2}[a-z]", name)
    }
    has_facts = "id" in roles and (flags or any(fact in roles for fact in _FACTS))
    if text is None:
        return Columns(roles, flags, len(header)) if has_facts else None
    mention_rivals(header, values, text, origin)
    samples = [index for name, index in others.items() if _SAMPLE_NAMES.fullmatch(name)]
    return Columns(roles, flags, len(header), samples, _is_output(names[text]))


def mention_rivals(
    header: Sequence[str], values: list[list[str]], text: int, origin: Origin
) -> None:
    """Gold claims often stand beside predicted ones, and either could be the ones meant."""
    names = [plain_name(name) for name in header]

    def is_rival(index: int) -> bool:
        cleaned = [clean_output(cell).text for cell in values[index][:_RIVAL_ROWS]]
        return _is_output(names[index]) or _holds_claims(names[index], list(filter(None, cleaned)))

    if origin.column is not None:
        return
    if rivals := [name for index, name in enumerate(header) if index != text and is_rival(index)]:
        chosen, others = header[text], _listed(rivals)
        origin.say(f"read the claims from {chosen!r}, and not from {others}; choose with --column")


def no_claim_column(header: Sequence[str], where: str, chosen: str | None) -> str:
    if chosen:
        return f"{where} has no column {chosen!r}; it has {_listed(header)}"
    return f"{where} has no column of claim text among {_listed(header)}; name one with --column"


def _text_column(
    header: Sequence[str],
    names: list[str],
    values: list[list[str]],
    where: str,
    chosen: str | None,
) -> int | None:
    if chosen is not None:
        return next(columns_named(header, [chosen]), None)

    def is_wordy(index: int) -> bool:
        return any(re.search(r"[^\W\d]{2}", value) for value in values[index])

    named = [i for i, name in enumerate(names) if name in _TEXT_NAMES and is_wordy(i)]
    alike = [i for i, name in enumerate(names) if _holds_claims(name, values[i])]
    candidates = (
        [index for index in named if names[index] in _TEXT_NAMES[:3]]
        or [index for index in named if index in alike]
        or [index for index in alike if "claim" in names[index]]
        or named
        or alike
        or [
            i for i, name in enumerate(names) if _is_output(name) and (is_wordy(i) or not values[i])
        ]
        or [i for i, name in enumerate(names) if name in _TEXT_NAMES and not values[i]][:1]
    )
    if len(candidates) > 1:
        both = _listed([header[index] for index in candidates])
        raise InputError(f"{where} may have its claims in any of {both}; name one with --column")
    return candidates[0] if candidates else None


def _holds_claims(name: str, cells: list[str]) -> bool:
    if _PROSE.search(name) or name in NAMES["depends_on"]:
        return False
    return 2 * sum(map(reads_as_claim, cells)) > len(cells)


def _is_output(name: str) -> bool:
    return name in OUTPUT_NAMES or name.removesuffix("s") in OUTPUT_NAMES


def _listed(names: Sequence[str]) -> str:
    shown = [repr(name.strip()[:40]) for name in names if name.strip()]
    return ", ".join(shown[:12]) + (f" and {len(shown) - 12} more" if len(shown) > 12 else "")
