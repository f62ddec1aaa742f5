"""A user at the host's window: real mouse clicks and key presses on the panel's Qt widgets."""

import time

import slicer
from PyQt5.QtCore import QEventLoop, QPoint, Qt, QTimer
from PyQt5.QtGui import QKeySequence
from PyQt5.QtTest import QTest
from PyQt5.QtWidgets import QCheckBox, QComboBox, QLineEdit

from .pythonqt import unwrap
from .widgets import CollapsibleButton, FileDialog


def idle():
    """Let Qt deliver what is pending, and what that causes in turn."""
    for _ in range(3):
        slicer.app.processEvents()


def open_module(name):
    """Return the module's widget, with the keyboard's focus in its window."""
    slicer.util.selectModule(name)
    unwrap(slicer.util.mainWindow()).activateWindow()
    idle()
    return slicer.util.getModuleWidget(name)


def _reach(widget):
    """Open the section that holds a widget, and fail if a user still could not use it."""
    native = parent = unwrap(widget)
    while parent := parent.parentWidget():
        if isinstance(parent, CollapsibleButton):
            parent.setProperty("collapsed", False)
    idle()
    assert native.isVisible(), "the control is hidden"
    assert native.isEnabled(), "the control is disabled"
    return native


def click(widget, *, picking=None):
    """Click a button or a check box. `picking` is what the user then picks in the file dialog."""
    native = _reach(widget)
    if picking is not None:
        FileDialog.answers.append(picking)
    place = QPoint(8, native.height() // 2) if isinstance(native, QCheckBox) else native.rect().center()
    QTest.mouseClick(native, Qt.LeftButton, pos=place)
    idle()
    assert not FileDialog.answers, "no file dialog opened"


def click_row(table, row):
    native = _reach(table)
    native.scrollToItem(native.item(row, 0))
    QTest.mouseClick(native.viewport(), Qt.LeftButton, pos=native.visualItemRect(native.item(row, 0)).center())
    idle()


def choices(widget):
    box = _combo_box(unwrap(widget))
    return [box.itemText(index) for index in range(box.count())]


def choose(widget, title, *, picking=None):
    """Pick the entry of a combo box or a node selector that starts with this title."""
    box = _combo_box(_reach(widget))
    index = next(index for index, text in enumerate(choices(widget)) if text.startswith(title))
    if picking is not None:
        FileDialog.answers.append(picking)
    box.showPopup()
    box.view().setCurrentIndex(box.model().index(index, 0))
    QTest.keyClick(box.view(), Qt.Key_Return)
    unwrap(slicer.util.mainWindow()).activateWindow()
    idle()


def _combo_box(native):
    return native if isinstance(native, QComboBox) else native.findChild(QComboBox)


def enter(widget, text):
    """Replace the text of a line, a spin box or a path, and press Return."""
    native = _reach(widget)
    line = native if isinstance(native, QLineEdit) else native.findChild(QLineEdit)
    line.selectAll()
    line.insert(str(text))
    QTest.keyClick(
        line if line.parent() is not native or not hasattr(native, "interpretText") else native, Qt.Key_Return
    )
    idle()


def press(keys):
    """Press a key, such as "N" or "Ctrl+Z"."""
    QTest.keySequence(unwrap(slicer.util.mainWindow()), QKeySequence(keys))
    idle()


def wait_until(condition, seconds=600):
    """Run the event loop until something holds."""
    deadline, loop = time.monotonic() + seconds, QEventLoop()
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        QTimer.singleShot(25, loop.quit)
        loop.exec()
    idle()


def table_texts(table):
    """Return what a table widget shows: by each row's first cell, its cells by header."""
    native = unwrap(table)
    columns = [column for column in range(native.columnCount()) if not native.isColumnHidden(column)]
    return {
        native.item(row, 0).text(): {
            native.horizontalHeaderItem(at).text(): native.item(row, at).text() for at in columns
        }
        for row in range(native.rowCount())
    }
