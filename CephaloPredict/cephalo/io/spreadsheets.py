"""Writing tables in which users' text stays text: a case named =1+1 is never a formula."""

import csv
import io
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from cephalo.io.files import staged_file
from cephalo.io.numbers import cell_text, readings

Cell = str | float | bool | None
Rows = Iterable[Sequence[Cell]]
# A spreadsheet that expects semicolons or tabs starts a new cell after each one, inside quotes or not.
_FORMULA_START = re.compile(r"(^|[;\t\n])(?='* *[=+\-@])")
_GUARD = re.compile(r"(^|[;\t\n])'(?='* *[=+\-@])")
_DECIMALS = 6


def csv_text(columns: Sequence[str], rows: Rows) -> str:
    """Return the table as CSV. A missing value is an empty cell."""
    stream = io.StringIO()
    csv.writer(stream, lineterminator="\n").writerows([_csv_cell(cell) for cell in row] for row in (columns, *rows))
    return stream.getvalue()


def write_csv(path: Path, columns: Sequence[str], rows: Rows) -> None:
    """Write the table as UTF-8, whole or not at all."""
    with staged_file(path) as scratch:
        scratch.write_text(csv_text(columns, rows), encoding="utf-8", newline="")


def write_xlsx(path: Path, sheets: Mapping[str, tuple[Sequence[str], Rows]]) -> None:
    """Write a workbook with a sheet for each (columns, rows), whole or not at all."""
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
    from openpyxl.styles import Font

    workbook = Workbook()
    workbook.remove(workbook.worksheets[0])
    for title, (columns, rows) in sheets.items():
        sheet = workbook.create_sheet(title)
        sheet.freeze_panes = "A2"
        for row in (columns, *rows):
            sheet.append([ILLEGAL_CHARACTERS_RE.sub(" ", at) if isinstance(at, str) else at for at in map(_plain, row)])
        for column in sheet.iter_cols():
            column[0].font = Font(bold=True)
            widest = max(len(str(cell.value or "")) for cell in column)
            sheet.column_dimensions[column[0].column_letter].width = min(widest + 2, 60)
            for cell in column:
                if isinstance(cell.value, str):
                    cell.data_type, cell.quotePrefix = "s", bool(_FORMULA_START.match(cell.value))
    with staged_file(path) as scratch:
        workbook.save(scratch)


def unguarded(text: str) -> str:
    """Return a CSV cell without the apostrophe that kept it from being a formula."""
    return _GUARD.sub(r"\1", text) if "'" in text else text


def plain_text(cell: Cell) -> str:
    """Return a cell as the tables print it, with no guard: for places that know no formulas."""
    return cell_text(_plain(cell))


def _plain(cell: Cell) -> Cell:
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    if isinstance(cell, str):
        # A file's name from an old archive need not be valid text.
        return cell.encode(errors="replace").decode()
    if cell is None or isinstance(cell, int):
        return cell
    return round(float(cell), _DECIMALS) + 0.0 if math.isfinite(cell) else None


def _csv_cell(cell: Cell) -> str:
    if not isinstance(cell, str):
        return plain_text(cell)
    text = str(_plain(cell)).replace("\r", " ")
    return text if readings(text) else _FORMULA_START.sub(r"\g<0>'", text)
