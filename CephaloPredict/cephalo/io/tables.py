"""Reading a table as its user saved it: any delimiter, either decimal mark, a title above and totals below."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from cephalo.anatomy.catalogue import measurement_definitions
from cephalo.errors import InputError
from cephalo.io.numbers import cell_text, decimal_marks, is_empty, readings
from cephalo.io.sheets import Row, Sheet, read_sheet

MISSING_CODES = ("-9999",)
_UNIT_IN_HEADING = re.compile(r"\s*[(\[](mm|deg|degrees|°)[)\]]$")
_UNIT_OR_RULE = re.compile(r"[(\[]?(mm|deg|degrees|°|%|px|years|kg|-*)[)\]]?", re.IGNORECASE)
_SUMMARY = re.compile(r"(grand )?(totals?|sum|mean|average|median|sd|std|stdev|min|max|count):?", re.IGNORECASE)
_LONGEST_PREAMBLE = 30


@dataclass(frozen=True)
class Table:
    """Text cells under named columns. `row_numbers` are the file's own, for messages."""

    source: str
    columns: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    row_numbers: tuple[int, ...] = ()
    delimiter: str = ","
    missing: tuple[str, ...] = MISSING_CODES

    @classmethod
    def of(cls, columns: Iterable[str], rows: Iterable[Iterable[object]], source: str = "The table") -> Self:
        """Make a table from values; None and NaN are empty cells."""
        return cls(source, tuple(columns), tuple(tuple(map(cell_text, row)) for row in rows))

    def __len__(self) -> int:
        return len(self.rows)

    def texts(self, column: str) -> list[str]:
        """Return a column's cells. Its name may be in any case, as long as only one column fits."""
        alike = [name for name in self.columns if name.casefold() == column.casefold()]
        if column not in alike and len(alike) != 1:
            raise InputError(f"{self.source} has no column {column}.")
        index = self.columns.index(column if column in alike else alike[0])
        return [row[index] for row in self.rows]

    def is_numeric(self, column: str) -> bool:
        """Tell whether a column holds numbers and nothing else but empty cells."""
        filled = {cell for cell in self.texts(column) if not is_empty(cell)}
        return bool(filled) and all(map(readings, filled))

    def numbers(self, column: str) -> NDArray[np.float64]:
        """Return a column's values, NaN where a cell is empty. Text, or a number that reads two ways, is refused."""
        cells = self.texts(column)
        marks = decimal_marks(cells) or self._decimal_marks
        values = {cell: self._number(cell, marks, column) for cell in dict.fromkeys(cells)}
        numbers = np.array([values[cell] for cell in cells], dtype=float)
        numbers[np.isin(numbers, [value for code in self.missing for value in readings(code).values()])] = np.nan
        return numbers

    def place(self, index: int) -> str:
        """Return where a row is, as messages say it."""
        return f"{self.source}, row {self.row_numbers[index] if self.row_numbers else index + 2}"

    def _number(self, cell: str, marks: Collection[str], column: str) -> float:
        if is_empty(cell) or cell in self.missing:
            return np.nan
        possible = readings(cell)
        values = set(possible.values())
        if len(values) > 1 and len(marks) == 1:
            values = {possible[mark] for mark in marks}
        if len(values) == 1:
            return values.pop()
        place = f"{self.place(self.texts(column).index(cell))}, column {column}"
        if not values:
            raise InputError(f"{place}: {cell[:40]!r} is not a number.")
        either = " or ".join(f"{value:g}" for value in sorted(values))
        raise InputError(f"{place}: {cell!r} could be {either}; save it without thousands separators, or as xlsx.")

    @cached_property
    def _decimal_marks(self) -> frozenset[str]:
        """For a column that proves nothing itself: what the others prove, or else what goes with the delimiter."""
        cells = {cell for row in self.rows for cell in row}
        if proven := decimal_marks(cells):
            return proven
        marks = frozenset(mark for cell in cells if len(readings(cell)) > 1 for mark in ".," if mark in cell)
        # Beside 835, a 1.473 may well be a thousand and more.
        hundreds = any(re.fullmatch(r"-?[1-9]\d\d", cell) for cell in cells)
        if marks == {"."} and (self.delimiter != ";" or not hundreds):
            return marks
        return marks if self.delimiter == ";" and not hundreds else frozenset()


def read_table(path: Path, missing: Iterable[str] = MISSING_CODES) -> Table:
    """Read CSV or xlsx. Cells such as NA, and the codes in `missing`, count as empty."""
    return table_of(read_sheet(path), missing)


def table_of(sheet: Sheet, missing: Iterable[str] = MISSING_CODES) -> Table:
    """Find the heading and the rows of data among a sheet's rows."""
    if not sheet.rows:
        raise InputError(f"{sheet.source} holds no table.")
    start = _heading_index(sheet)
    heading = sheet.rows[start].cells
    body = _data_rows(sheet.rows[start + 1 :], heading)
    for row in body:
        if len(row.cells) > len(heading):
            raise InputError(
                f"{sheet.source}, row {row.number} has {len(row.cells)} cells under {len(heading)} headings; "
                "a decimal comma or a stray delimiter may have split one."
            )
    named = {index: _column_name(cell) for index, cell in enumerate(heading) if cell}
    if doubled := [name for name, count in Counter(named.values()).items() if count > 1]:
        raise InputError(f"{sheet.source} has more than one column named {', '.join(doubled)}.")
    rows = tuple(tuple(row.cells[at] if at < len(row.cells) else "" for at in named) for row in body)
    numbers = tuple(row.number for row in body)
    return Table(sheet.source, tuple(named.values()), rows, numbers, sheet.delimiter, tuple(missing))


def _heading_index(sheet: Sheet) -> int:
    """The heading is the first row of words that is about as full as the data; a title is narrower."""
    widths = sorted(len(row.cells) for row in sheet.rows[-_LONGEST_PREAMBLE * 4 :] if len(row.cells) > 1) or [1]
    indents = sorted(next(at for at, cell in enumerate(row.cells) if cell) for row in sheet.rows)
    width, indent = widths[len(widths) // 2], indents[len(indents) // 2]
    best, most = None, 0
    for index, row in enumerate(sheet.rows[:_LONGEST_PREAMBLE]):
        filled = [cell for cell in row.cells if cell]
        words = sum(not readings(cell) and not is_empty(cell) for cell in filled)
        if 2 * words <= len(filled):
            if best is not None and len(row.cells) >= width:
                break
        elif len(row.cells) >= width and len(filled) >= (width - indent) * 0.6:
            return index
        elif words >= most:
            best, most = index, words
    if best is None:
        raise InputError(f"{sheet.source} has no row of column names.")
    return best


def _data_rows(rows: Sequence[Row], heading: tuple[str, ...]) -> list[Row]:
    body = [row for row in rows if row.cells != heading and not _is_aside(row)]
    while body and _is_footer(body[-1], len(heading)):
        body.pop()
    return body


def _is_aside(row: Row) -> bool:
    """A comment, a rule, or the units under the headings. Any other unit than ours stays, and is refused as text."""
    is_comment = row.cells[0].startswith(("# ", "```")) and len(row.cells) < 3
    return is_comment or all(_UNIT_OR_RULE.fullmatch(cell) for cell in row.cells)


def _is_footer(row: Row, width: int) -> bool:
    filled = [cell for cell in row.cells if cell]
    is_remark = len(filled) == 1 < width and len(filled[0].split()) > 2
    return is_remark or bool(_SUMMARY.fullmatch(filled[0]))


def _column_name(heading: str) -> str:
    plain = " ".join(heading.split())
    return _known_columns().get(_UNIT_IN_HEADING.sub("", plain).replace("–", "-").casefold(), plain)


@cache
def _known_columns() -> Mapping[str, str]:
    return {name.casefold(): name for name in ("case", "include", "reason", *measurement_definitions())}
