"""A read-only table in the panel, quick enough to refill at every step of a drag."""

import html
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum

import qt

from CephaloPredictLib.panel import texts


class Tone(Enum):
    """The tint of a row, as RGBA. Tints are translucent, so they suit both the light and the dark theme."""

    PLAIN = (0, 0, 0, 0)
    DONE = (60, 170, 90, 50)
    UNSURE = (240, 170, 40, 60)
    NOTABLE = (225, 70, 60, 45)
    ABSENT = (128, 128, 128, 50)


@dataclass(frozen=True)
class Row:
    """The texts of one row. `key` names it to the code."""

    key: str
    cells: tuple[str, ...]
    tone: Tone = Tone.PLAIN
    tip: str = ""


class Grid:
    """A table that calls `chosen` with the key of the row that the user picks."""

    def __init__(self, headers: Sequence[str], most_rows: int, chosen: Callable[[str], None] | None = None) -> None:
        self.rows: list[Row] = []
        self._most_rows = most_rows
        table = self.widget = qt.QTableWidget(0, len(headers))
        table.setHorizontalHeaderLabels(list(headers))
        table.setEditTriggers(qt.QAbstractItemView.NoEditTriggers)
        table.setSelectionBehavior(qt.QAbstractItemView.SelectRows)
        table.setSelectionMode(qt.QAbstractItemView.SingleSelection)
        self._headers = list(headers)
        table.horizontalHeader().stretchLastSection = True
        table.horizontalHeader().highlightSections = False
        table.verticalHeader().visible = False
        self._row_height = table.fontMetrics().height() + 6
        table.verticalHeader().minimumSectionSize = table.verticalHeader().defaultSectionSize = self._row_height
        table.wordWrap = table.visible = False
        if chosen:
            table.connect("cellPressed(int,int)", lambda row, column: chosen(self.rows[row].key))
            table.connect("cellActivated(int,int)", lambda row, column: chosen(self.rows[row].key))

    def show(self, rows: Sequence[Row], current: str | None = None) -> None:
        """Show these rows, touching only the cells that changed, and select the one whose key is `current`."""
        before, self.rows, table = self.rows, list(rows), self.widget
        table.rowCount = len(rows)
        for index, row in enumerate(rows):
            if index >= len(before) or (row.tone, row.tip) != (before[index].tone, before[index].tip):
                self._fill(index, row)
                continue
            for column, (text, old) in enumerate(zip(row.cells, before[index].cells, strict=True)):
                if text != old:
                    table.item(index, column).setText(text)
        keys = [row.key for row in rows]
        if _widths(rows) != _widths(before):
            table.resizeColumnsToContents()
            # Texts of one length differ in width, and measuring each at every step of a drag would be slow.
            for column in range(table.columnCount - 1):
                table.setColumnWidth(column, table.columnWidth(column) + 6)
            # Two more rows' height holds the header and a scroll bar.
            table.setFixedHeight((min(len(rows), self._most_rows) + 2) * self._row_height)
            table.visible = bool(rows)
        index = keys.index(current) if current in keys else -1
        if index != table.currentRow():
            table.setCurrentCell(index, 0)

    def set_column(self, index: int, header: str) -> None:
        """Name a column, or hide it by giving it no name."""
        if header != self._headers[index]:
            self._headers[index] = header
            self.widget.setHorizontalHeaderLabels(self._headers)
            self.widget.setColumnHidden(index, not header)

    def _fill(self, index: int, row: Row) -> None:
        tint = qt.QBrush(qt.QColor(*row.tone.value))
        # A tool tip is taken for markup if it looks like it.
        tip = row.tip and f"<p style='white-space: pre-wrap'>{html.escape(row.tip)}</p>"
        for column, text in enumerate(row.cells):
            item = qt.QTableWidgetItem(text)
            item.setBackground(tint)
            item.setToolTip(tip)
            self.widget.setItem(index, column, item)


class TableGrid(Grid):
    """A grid that takes its columns from the table that it is given."""

    def __init__(self, most_rows: int, chosen: Callable[[str], None] | None = None) -> None:
        super().__init__([], most_rows, chosen)

    def show_table(self, columns: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
        """Show a table's cells, with long fractions cut short. A row's key is its first cell."""
        if list(columns) != self._headers:
            self.show([])
            self._headers = list(columns)
            self.widget.columnCount = len(columns)
            self.widget.setHorizontalHeaderLabels(self._headers)
        self.show([Row(str(row[0]), tuple(map(texts.cell, row))) for row in rows])


def _widths(rows: Sequence[Row]) -> list[int]:
    return [len(rows), *(max(map(len, column)) for column in zip(*(row.cells for row in rows), strict=True))]
