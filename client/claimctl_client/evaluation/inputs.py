"""Files with one item a line: prompts, and pairs of spans. An error names its line."""

import codecs
import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from claimctl.errors import InputError

_LINE_END = re.compile(r"\r\n?|\n")


def read_prompts(path: Path) -> tuple[str, ...]:
    """Plain lines, or JSON Lines (`.jsonl`) for prompts that hold line breaks."""
    as_json = path.suffix.lower() == ".jsonl"
    prompts = tuple(
        _json_prompt(line, f"{name_of(path)}, line {number}") if as_json else line.strip()
        for number, line in _lines(path)
    )
    if not prompts:
        raise InputError(f"{name_of(path)} holds no prompts; give one a line")
    return prompts


def read_pairs(path: Path) -> dict[int, tuple[str, str]]:
    """By line number, with white space collapsed as in any span."""
    pairs = {}
    for number, line in _lines(path):
        spans = [" ".join(cell.split()) for cell in line.rstrip().split("\t")]
        if len(spans) != 2 or not all(spans):
            found = "an empty span" if len(spans) == 2 else f"{len(spans)} field(s)"
            raise InputError(
                f"{name_of(path)}, line {number}: expected two spans with one tab between them, "
                f"found {found}"
            )
        pairs[number] = spans[0], spans[1]
    if not pairs:
        raise InputError(f"{name_of(path)} holds no pairs; give one a line, as first TAB second")
    return pairs


def name_of(*paths: Path) -> str:
    """Without the folder, which a shared report should not give away."""
    names = ("standard input" if str(path) == "-" else path.absolute().name for path in paths)
    return ", ".join(names).encode(errors="replace").decode()


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    """Those that are not blank, with their numbers."""
    try:
        content = sys.stdin.buffer.read() if str(path) == "-" else path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = content.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError as error:
        number = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name_of(path)}, line {number}: not UTF-8; save it as UTF-8") from error
    return ((at, line) for at, line in enumerate(_LINE_END.split(text), start=1) if line.strip())


def _json_prompt(line: str, where: str) -> str:
    try:
        value = json.loads(line)
        prompt = value["prompt"] if isinstance(value, dict) else value
        return str.encode(prompt).decode()
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f'{where}: expected a JSON string, or {{"prompt": "..."}}') from error
