"""Writes a claim set to a new file, as a Word document or as plain text, by the file's suffix."""

import zipfile
from pathlib import Path
from typing import TYPE_CHECKING

from claimctl.drafting.amendments import CLEAN_COPY, clean_copy_label
from claimctl.errors import InputError
from claimctl.notices import notify
from claimctl.storage.files import write_atomically

if TYPE_CHECKING:
    from claimctl.drafting.opening import OpenedDraft


def check_new(path: Path) -> None:
    if path.exists():
        raise InputError(f"{path} exists; name a new file")
    if path.suffix.lower() in (".doc", ".odt", ".pdf", ".rtf"):
        raise InputError(f"claims are written as .docx or as plain text, not as {path.suffix}")


def save_claims(path: Path, claims: str, *, before: str = "", after: str = "") -> None:
    """`before` and `after` are the rest of the document, if the claims came from one."""
    from claimctl.drafting.word import as_docx

    check_new(path)
    if label := clean_copy_label(claims, before):
        notify(f"{path} cannot show an amendment's markup, so it is headed “{CLEAN_COPY}”.")
    if _is_word(path):
        write_atomically(path, as_docx(claims, before=before, after=after))
    else:
        write_atomically(path, label + before + claims + after)


def save_renumbered(path: Path, source: Path, draft: "OpenedDraft", claims: str) -> None:
    """Write `source` again with new `claims`, and say what the new file lacks, if anything."""
    check_new(path)
    if _is_word(path) and (edited := _edited_in_place(source, draft.text, claims)):
        write_atomically(path, edited)
        notify(f"{path} is a copy of {source}, markup included, in which only numbers may differ.")
    elif draft.typed and not _is_word(path):
        write_atomically(path, draft.before + claims + draft.after)
    else:
        save_claims(path, claims, before=draft.before, after=draft.after)
        parts = [part for part in ("title", "abstract", "description") if getattr(draft, part)]
        if parts and not (draft.before + draft.after).strip():
            notify(f"{path} holds the claims alone, without the {', the '.join(parts)}.")
        elif not draft.typed:
            notify(f"{path} holds text alone, without any formatting, pictures or page headings.")


def _edited_in_place(source: Path, old: str, new: str) -> bytes | None:
    """Return a Word source with only its numbers changed, if it then reads as the new claims."""
    from claimctl.drafting.opening import open_as_drafts
    from claimctl.drafting.word_editing import edit_numbers

    if not (_is_word(source) and zipfile.is_zipfile(source)):
        return None
    if new == old:
        return source.read_bytes()
    edited = edit_numbers(source.read_bytes(), old, new)
    reread = open_as_drafts(source.name, edited).drafts[0].text
    return edited if reread.split() == new.split() else None


def _is_word(path: Path) -> bool:
    return path.suffix.lower() == ".docx"
