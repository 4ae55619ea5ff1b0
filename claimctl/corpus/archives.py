"""Turns paths into streams of bytes, through folders, archives and compression.

The standard library unpacks them all. What is here is the guard against bombs, which it lacks.
"""

import bz2
import gzip
import io
import lzma
import os
import re
import shutil
import sys
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any, Literal

from claimctl.corpus.tally import MAX_RECORD, Damaged, Tally, too_large
from claimctl.decoding import shown_name
from claimctl.errors import InputError

MAX_EXPANSION = 200
"""Patent files shrink about tenfold, and a bomb a thousandfold."""
_ALLOWANCE = 32_000_000
_MAX_NESTING = 4
_CHUNK = 1 << 18

_INSPECT_SAMPLE = re.compile(r"samples/.+_epoch_[0-9]+\.json")
_DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    **{b"BZh%d1AY" % level: bz2.open for level in range(1, 10)},
    b"\xfd7zXZ": lzma.open,
}
_BROKEN = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError)


@dataclass(frozen=True, slots=True)
class UnpackedFile:
    """This is one file's content. It can be read only until the next file is asked for."""

    name: str
    stream: IO[bytes]
    kind: Literal["docx", "odt", "xlsx", "parquet"] | None = None

    def chunks(self) -> Iterator[bytes]:
        read: Callable[[int], bytes] = getattr(self.stream, "read1", self.stream.read)
        return iter(lambda: read(_CHUNK), b"")


def files_under(path: Path, is_leaf: Callable[[Path], bool]) -> Iterator[Path]:
    """Yield the files that are not hidden, by name. Links to folders may loop, and are passed
    by."""
    if not path.is_dir() or is_leaf(path):
        yield path
        return
    for entry in sorted(path.iterdir()):
        if not _is_hidden(entry.name) and (
            entry.is_file() or (entry.is_dir() and not entry.is_symlink())
        ):
            yield from files_under(entry, is_leaf)


def unpack(path: Path, tally: Tally) -> Iterator[UnpackedFile]:
    name = os.fsencode(shown_name(path)).decode(errors="replace")
    if str(path) == "-":
        yield from _Unpacker(name, tally).sources(sys.stdin.buffer)
        return
    try:
        file = path.open("rb")
    except OSError as error:
        raise InputError(f"cannot read {name}: {error.strerror}") from error
    with file:
        yield from _Unpacker(name, tally).sources(file)


@contextmanager
def open_zipped_document(file: IO[bytes], what: str) -> Iterator[zipfile.ZipFile]:
    """Open a word processor's file, and report any failure within the block as its damage."""
    try:
        with zipfile.ZipFile(file) as archive:
            sizes = (x.file_size for x in archive.infolist() if x.filename.endswith(".xml"))
            if max(sizes, default=0) > MAX_RECORD:
                raise too_large("the document")
            yield archive
    except Damaged:
        raise
    except Exception as error:  # A damaged part raises whatever its parser happens to.
        raise Damaged(f"{what} cannot be read: {error}") from error


class _Metered(io.RawIOBase):
    """This stream reports each read's size, and turns a decompressor's many errors into one."""

    def __init__(self, stream: IO[bytes], report: Callable[[int], None]) -> None:
        self._read: Callable[[int], bytes] = getattr(stream, "read1", stream.read)
        self._report = report

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            data = self._read(len(buffer))
        except _BROKEN as error:
            reason: Any = "truncated" if isinstance(error, EOFError) else "malformed"
            raise Damaged(f"the rest of the file cannot be unpacked: {error}", reason) from error
        self._report(len(data))
        buffer[: len(data)] = data
        return len(data)


class _Unpacker:
    """An unpacker opens one file. All its layers draw on one allowance, so nesting hides no
    bomb."""

    def __init__(self, name: str, tally: Tally) -> None:
        self._name, self._tally, self._allowance = name, tally, _ALLOWANCE

    def sources(self, file: IO[bytes]) -> Iterator[UnpackedFile]:
        if file.seekable() and file.tell() == 0:
            is_zip = file.read(4) == b"PK\x03\x04"
            size = file.seek(0, io.SEEK_END)
            file.seek(0)
            if is_zip:
                self._earn(size)
                return self._guarded(self._name, self._zip(self._name, file, 0))
        return self._guarded(self._name, self._layer(self._name, file, 0, self._earn))

    def _earn(self, size: int) -> None:
        self._allowance += MAX_EXPANSION * size

    def _spend(self, size: int) -> None:
        self._allowance -= size
        if self._allowance < 0:
            raise InputError(
                f"{self._name} expands more than {MAX_EXPANSION} times, as a zip bomb does; "
                "if you trust it, unpack it first"
            )

    def _guarded(self, name: str, sources: Iterator[UnpackedFile]) -> Iterator[UnpackedFile]:
        try:
            yield from sources
        except Damaged as damage:
            self._tally.skip(name, damage)
        except (*_BROKEN, ValueError, NotImplementedError) as error:
            self._tally.skip(name, Damaged(f"the archive is damaged or cut short: {error}"))

    def _layer(
        self, name: str, file: IO[bytes], depth: int, report: Callable[[int], None]
    ) -> Iterator[UnpackedFile]:
        if depth > _MAX_NESTING:
            raise InputError(f"{name} is packed more than {_MAX_NESTING} deep; unpack it first")
        stream = io.BufferedReader(_Metered(file, report), _CHUNK)
        head = stream.peek(512)
        opener = next((o for magic, o in _DECOMPRESSORS.items() if head.startswith(magic)), None)
        if opener:
            yield from self._layer(name, opener(stream), depth + 1, self._spend)
        elif head.startswith(b"PK\x03\x04"):
            with tempfile.TemporaryFile() as seekable:
                shutil.copyfileobj(stream, seekable)
                yield from self._zip(name, seekable, depth)
        elif head[257:263] in (b"ustar\0", b"ustar "):
            yield from self._tar(name, stream, depth)
        else:
            yield UnpackedFile(name, stream, "parquet" if head.startswith(b"PAR1\x15") else None)

    def _zip(self, name: str, file: IO[bytes], depth: int) -> Iterator[UnpackedFile]:
        with zipfile.ZipFile(file) as archive:
            if any(member.flag_bits & 1 for member in archive.infolist()):
                raise InputError(f"{name} needs a password; unpack it first")
            # A member yields no more than its stated size, so the whole is paid for at once.
            self._spend(sum(member.file_size for member in archive.infolist()))
            names = set(archive.namelist())
            if "word/document.xml" in names or "xl/workbook.xml" in names:
                yield UnpackedFile(name, file, "xlsx" if "xl/workbook.xml" in names else "docx")
                return
            if "mimetype" in names and "content.xml" in names:
                is_text = b"opendocument.text" in archive.read("mimetype")
                yield (
                    UnpackedFile(name, file, "odt")
                    if is_text
                    else UnpackedFile(name, io.BytesIO(b"PK\x03\x04"))
                )
                return
            samples = sorted(filter(_INSPECT_SAMPLE.fullmatch, names), key=lambda x: (len(x), x))
            if samples and names & {"header.json", "_journal/start.json"}:
                with _joined(file, samples) as joined:
                    yield UnpackedFile(name, joined)
                return
            for member in archive.infolist():
                # `is_dir` fails on a name that damage has left empty.
                if not member.filename.endswith("/") and not _is_hidden(member.filename):
                    inner = f"{name}/{member.filename}"
                    yield from self._guarded(inner, self._member(inner, archive, member, depth))

    def _member(
        self, name: str, archive: zipfile.ZipFile, member: zipfile.ZipInfo, depth: int
    ) -> Iterator[UnpackedFile]:
        with archive.open(member) as file:
            yield from self._layer(name, file, depth + 1, lambda size: None)

    def _tar(self, name: str, stream: IO[bytes], depth: int) -> Iterator[UnpackedFile]:
        with tarfile.open(fileobj=stream, mode="r|", errors="replace") as archive:
            for member in archive:
                if member.isfile() and not member.issparse() and not _is_hidden(member.name):
                    inner, file = f"{name}/{member.name}", archive.extractfile(member)
                    assert file is not None
                    layer = self._layer(inner, file, depth + 1, lambda size: None)
                    yield from self._guarded(inner, layer)


@contextmanager
def _joined(file: IO[bytes], members: list[str]) -> Iterator[IO[bytes]]:
    """Yield members of a zip file as one stream. Inspect compresses them with Zstandard."""
    from backports import zstd
    from backports.zstd import zipfile as zstd_zipfile

    with tempfile.TemporaryFile() as joined:
        try:
            with zstd_zipfile.ZipFile(file) as archive:
                for member in members:
                    shutil.copyfileobj(archive.open(member), joined)
                    joined.write(b"\n")
        except (zstd.ZstdError, zstd_zipfile.BadZipFile) as error:
            raise Damaged(f"the archive is damaged or cut short: {error}") from error
        joined.seek(0)
        yield joined


def _is_hidden(name: str) -> bool:
    """Say whether a file is hidden, or is macOS's addition to an archive, or Office's lock file."""
    parts = (part for part in PurePosixPath(name).parts if part != "..")
    return any(part.startswith((".", "~$", "__MACOSX")) for part in parts)
