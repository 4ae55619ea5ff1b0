"""Reading UTF-8 text as lines."""

import codecs
import sys
from pathlib import Path

from claimctl.errors import InputError


def read_lines(path: Path) -> list[str]:
    """`-` is standard input. Only a line feed ends a line, so that parallel files stay aligned.

    In a file with none, as some Mac spreadsheets save, a carriage return does.
    """
    try:
        content = sys.stdin.buffer.read() if str(path) == "-" else path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    content = content.removeprefix(codecs.BOM_UTF8)
    if b"\n" not in content:
        content = content.replace(b"\r", b"\n")
    try:
        lines = content.decode().split("\n")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: not UTF-8 text; convert it with iconv") from error
    if not lines[-1]:
        lines.pop()
    return [line.removesuffix("\r") for line in lines]
