"""Rows of cells, in whatever form they were saved, read a block at a time and on demand."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

Row = tuple[int, list[str]]  # the line's number, and its cells

EVERY_LINE = range(1, 2**31 + 1)
HEAD_LINES = 1000  # the form, the layout and the notation are judged from these
BLOCK_LINES = 1024


@dataclass(frozen=True)
class Block:
    lines: range
    rows: Iterable[Row]
    headless: bool = False  # no line of it can be a heading
    plain: str = ""  # its text, if that has no words and so can be parsed all at once


@dataclass(frozen=True)
class Table:
    read: Callable[[], Iterable[Block]] = field(repr=False)  # every line, from the top
    title: str = ""
    separator: str = ""
    names: tuple[str, ...] = ()  # of the columns, where the form gives them apart from the rows
    lines: range = EVERY_LINE  # those that belong to it

    @classmethod
    def of(
        cls,
        rows: Callable[[], Iterable[Row]],
        title: str = "",
        separator: str = "",
        names: Sequence[str] = (),
    ) -> "Table":
        def read() -> Iterator[Block]:
            rest = iter(rows())
            while block := list(islice(rest, BLOCK_LINES)):
                yield Block(range(block[0][0], block[-1][0] + 1), block)

        return cls(read, title, separator, tuple(names))

    @property
    def spaced(self) -> bool:
        """Its cells are mere words, so prose cannot be told from a header by its form."""
        return self.separator == " "

    def rows(self, skim: bool = False) -> Iterator[Row]:
        """To `skim` is to take only the first rows of a headless block."""
        for block in self.read():
            if block.lines.start >= self.lines.stop:
                return
            if block.lines.stop > self.lines.start:
                rows = (row for row in block.rows if row[0] in self.lines)
                yield from islice(rows, 2) if skim and block.headless else rows

    def within(self, lines: range) -> "Table":
        start, stop = max(self.lines.start, lines.start), min(self.lines.stop, lines.stop)
        return replace(self, lines=range(start, stop))

    def strip(self, columns: slice) -> "Table":
        def read() -> Iterator[Block]:
            for block in self.read():
                yield Block(block.lines, ((line, cells[columns]) for line, cells in block.rows))

        return replace(self, read=read)
