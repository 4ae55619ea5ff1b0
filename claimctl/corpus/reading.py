"""Reads any mix of patent files as one stream of patents."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from claimctl.claims.patent import Patent
from claimctl.corpus.archives import UnpackedFile, files_under, unpack
from claimctl.corpus.database import open_database
from claimctl.corpus.dates import DateOrder
from claimctl.corpus.documents.structure import Document
from claimctl.corpus.formats.detect import read_source
from claimctl.corpus.identifiers import identity
from claimctl.corpus.joining import Join
from claimctl.corpus.records import Origin, Record, TableRow
from claimctl.corpus.samples import SampleNames
from claimctl.corpus.schema import CORPUS
from claimctl.corpus.selection import EVERYTHING, Selection
from claimctl.corpus.store import stored_patents
from claimctl.corpus.tally import EXPECTED, Damaged, NotPatents, Tally
from claimctl.decoding import shown_name
from claimctl.errors import InputError


def read_patents(
    paths: Sequence[Path],
    *,
    column: str | None = None,
    strict: bool = False,
    selection: Selection = EVERYTHING,
    tally: Tally | None = None,
    descriptions: bool = True,
) -> Iterator[Patent]:
    """Yield patents in the files' order, and then those from tables, which wait to be joined.

    `-` is standard input. What is left out is counted in `tally`, and a damaged record is named
    there and logged; with `strict` it raises `InputError` instead. XML is read several times
    as fast without `descriptions`.
    """
    tally = tally or Tally()
    tally.strict |= strict
    yield from Reader(tally, column, selection, descriptions=descriptions).distinct(paths)


@dataclass
class Reader:
    """A reader makes one pass over any number of files."""

    tally: Tally
    column: str | None = None
    selection: Selection = EVERYTHING
    day_first: bool | None = None
    workspace: Path | None = None
    """Joins spill into this folder, or else into the system's temporary one."""
    ignore: Path | None = None
    """This folder is not read when it is merely found inside another."""
    descriptions: bool = False
    on_document: Callable[[Document], None] = lambda document: None
    _stems: dict[str, str] = field(default_factory=dict)
    _samples: SampleNames = field(default_factory=SampleNames)

    def distinct(self, paths: Sequence[Path]) -> Iterator[Patent]:
        seen: set[str] = set()
        for patent in self.patents(paths):
            if (key := identity(patent.id)) in seen:
                self.tally.omit("duplicate")
            else:
                seen.add(key)
                self.tally.omit("cancelled", len(patent.cancelled))
                yield patent

    def patents(self, paths: Sequence[Path]) -> Iterator[Patent]:
        """Yield the patents that have claims and pass the filters, with duplicates left in."""
        found = False
        for patent in self._joined(paths):
            if not patent.claims:
                self.tally.omit("no_claims")
                self.tally.omit("cancelled", len(patent.cancelled))
            elif not self.selection.admits(patent.date, patent.subclasses):
                self.tally.omit("filtered_out")
            else:
                found = True
                self.tally.count_pictures(patent)
                yield patent
        if not found:
            raise InputError(self._why_none(paths))
        self.tally.report()

    def _joined(self, paths: Sequence[Path]) -> Iterator[Patent]:
        for path in paths:
            if str(path) != "-" and not path.exists():
                raise InputError(f"cannot read {path}: there is no such file or folder")
        with ExitStack() as stack:
            join = None
            for path in paths:
                for record, origin in self._checked(path):
                    if isinstance(record, Patent):
                        yield self._samples.named(record) if origin and record.claims else record
                    elif origin:
                        if join is None:
                            database = stack.enter_context(open_database(self.workspace))
                            join = Join(database, self.tally)
                        join.add(record, origin)
            if join:
                self._samples.start_file()
                yield from map(self._samples.named, join.patents(self.selection))

    def _checked(self, path: Path) -> Iterator[tuple[Record, Origin | None]]:
        """A named file or folder must hold something; a stray file inside one need not."""
        faults, found, before = self.tally.fault_count, False, self.tally.skipped.copy()
        refusals: list[str] = []
        for record, origin in self._records(path, refusals):
            found = found or isinstance(record, TableRow) or bool(record.claims or record.cancelled)
            yield record, origin
        if not found and self.tally.fault_count == faults:
            if len(refusals) == 1:
                raise InputError(refusals[0])
            left_out = self.tally.skipped - before
            if left_out["not_english"]:
                raise InputError(f"{shown_name(path)} holds no claims in English")
            message = f"{shown_name(path)} holds no claims; {EXPECTED}"
            if empty := left_out["no_claims"]:
                message += f"; records with none: {empty:,} (--column names another field)"
            raise InputError(message)

    def _records(self, path: Path, refusals: list[str]) -> Iterator[tuple[Record, Origin | None]]:
        for file in files_under(path, CORPUS.holds):
            if not file.is_dir():
                for source in unpack(file, self.tally):
                    yield from self._from_source(source, refusals)
            elif file == path or file.resolve() != self.ignore:
                for patent in stored_patents(file):
                    self._samples.remember(patent)
                    yield patent, None

    def _from_source(
        self, source: UnpackedFile, refusals: list[str]
    ) -> Iterator[tuple[Record, Origin]]:
        self._samples.start_file()
        dates = DateOrder(self.day_first)
        stem = self._stem(source.name)
        origin = Origin(
            source.name, stem, self.tally, self.column, dates, self.descriptions, self.on_document
        )
        faults, empty = self.tally.fault_count, True
        try:
            for record in read_source(source, origin):
                empty = False
                yield record, origin
        except Damaged as damage:
            self.tally.skip(source.name, damage)
        except NotPatents as refusal:
            refusals.append(str(refusal))
        if empty and self.tally.fault_count == faults:
            self.tally.omit("not_patents")

    def _stem(self, name: str) -> str:
        stem = "stdin" if name == "standard input" else PurePath(name.removesuffix(".gz")).stem
        return stem if self._stems.setdefault(stem, name) == name else name

    def _why_none(self, paths: Sequence[Path]) -> str:
        names = ", ".join(map(shown_name, paths[:3])) + (" and others" if len(paths) > 3 else "")
        skipped = self.tally.skipped
        if skipped["filtered_out"]:
            return f"none of the {skipped['filtered_out']:,} patents in {names} passes the filters"
        if self.tally.faults:
            return f"no claims could be read: {self.tally.faults[0]}"
        if skipped["cancelled"]:
            return f"{names} holds no claims but cancelled ones"
        if skipped["no_claims"]:
            return f"{names} holds no claims; {EXPECTED}"
        wanted = f"no column {self.column!r}" if self.column else "no column of claim text"
        return (
            f"{names} holds no claims: it has facts about patents, but {wanted}; "
            "add the table of claims, or name the column with --column"
        )
