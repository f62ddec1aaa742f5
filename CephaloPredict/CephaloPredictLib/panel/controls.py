"""Qt controls, each built and connected in one call. Only the user's own changes reach a slot."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import ctk
import qt
import slicer
from slicer.i18n import tr as _

from cephalo.errors import InputError

Widget = Any
Slot = Callable[..., None]


def group(title: str, *, collapsed: bool = False) -> tuple[Widget, Widget]:
    """Return a collapsible box and the form inside it."""
    box = ctk.ctkCollapsibleButton()
    box.text = title
    # The box shows and hides its own children, so they sit one level down, where their visibility is ours.
    inside = qt.QWidget()
    qt.QVBoxLayout(box).addWidget(inside)
    form = qt.QFormLayout(inside)
    form.setContentsMargins(0, 0, 0, 0)
    form.setFieldGrowthPolicy(qt.QFormLayout.AllNonFixedFieldsGrow)
    box.collapsed = collapsed
    return box, form


def row(*widgets: Widget) -> Widget:
    """Put widgets side by side."""
    holder = qt.QWidget()
    layout = qt.QHBoxLayout(holder)
    layout.setContentsMargins(0, 0, 0, 0)
    for widget in widgets:
        layout.addWidget(widget)
    return holder


def button(text: str, slot: Slot, tip: str = "") -> Widget:
    """Return a push button."""
    widget = qt.QPushButton(text)
    widget.toolTip = tip
    widget.connect("clicked()", slot)
    return widget


def key(widget: Widget, name: str) -> None:
    """Let a key press a button, wherever the focus is, for as long as the button is on show."""
    shortcut = qt.QShortcut(widget)
    shortcut.setKey(qt.QKeySequence(name))
    shortcut.connect("activated()", lambda: widget.click())
    widget.toolTip = f"{widget.toolTip} ({name})".strip()


def check_box(text: str, slot: Slot | None = None, tip: str = "") -> Widget:
    """Return a check box, whose slot gets the new state."""
    widget = qt.QCheckBox(text)
    widget.toolTip = tip
    if slot:
        widget.connect("clicked(bool)", slot)
    return widget


def number(highest: float, decimals: int, suffix: str = "", *, unset: str = "", slot: Slot | None = None) -> Widget:
    """Return a spin box from zero. Given a text for it, the lowest value stands for no value."""
    widget = qt.QDoubleSpinBox()
    widget.decimals, widget.maximum, widget.suffix, widget.specialValueText = decimals, highest, suffix, unset
    widget.keyboardTracking = False
    if slot:
        widget.connect("valueChanged(double)", lambda value: slot(number_in(widget)))
    return widget


def number_in(widget: Widget) -> float | None:
    """Return a spin box's value, or None where it shows its text for no value."""
    return None if widget.specialValueText and widget.value == widget.minimum else widget.value


def show_number(widget: Widget, value: float | None) -> None:
    """Set a spin box without calling its slot."""
    shown = widget.minimum if value is None else round(value, widget.decimals)
    # Setting it to the same value would wipe out what the user is typing.
    if shown != widget.value:
        widget.blockSignals(True)
        widget.value = shown
        widget.blockSignals(False)


def note(text: str = "") -> Widget:
    """Return a wrapping label that never takes its text for markup."""
    widget = qt.QLabel(text)
    widget.textFormat, widget.wordWrap = qt.Qt.PlainText, True
    return widget


def warning_note() -> Widget:
    """Return a tinted label, hidden until it has something to say."""
    widget = note()
    widget.styleSheet = "background-color: rgba(240, 170, 40, 60); padding: 4px"
    widget.visible = False
    return widget


def show_note(widget: Widget, *lines: str) -> None:
    """Fill a label, and hide it while it has nothing to say."""
    widget.text = "\n".join(filter(None, lines))
    widget.visible = any(lines)


def node_selector(classes: list[str], slot: Slot | None, none_text: str = "") -> Widget:
    """Return a selector of the scene's nodes. Its slot also hears the changes that the scene causes."""
    widget = slicer.qMRMLNodeComboBox()
    widget.nodeTypes, widget.addEnabled, widget.removeEnabled = classes, False, False
    if none_text:
        widget.noneEnabled, widget.noneDisplay = True, none_text
    widget.setMRMLScene(slicer.mrmlScene)
    if slot:
        widget.connect("currentNodeChanged(vtkMRMLNode*)", slot)
    return widget


def path_field(*, folders: bool, slot: Slot | None = None, files: bool = False) -> Widget:
    """Return a line for a path, with a button to browse."""
    widget = ctk.ctkPathLineEdit()
    kinds = ctk.ctkPathLineEdit
    widget.filters = kinds.Dirs | kinds.Files if folders and files else kinds.Dirs if folders else kinds.Files
    if slot:
        widget.connect("currentPathChanged(QString)", slot)
    return widget


def show_path(widget: Widget, path: str) -> None:
    """Set a path's line without calling its slot."""
    if widget.currentPath != path:
        widget.blockSignals(True)
        widget.currentPath = path
        widget.blockSignals(False)


def as_path(text: str, wanted: str) -> Path:
    """Return the path that the user typed, or refuse with the sentence that asks for one."""
    # Windows Explorer copies a path in quotes.
    text = text.strip().strip('"')
    if not text:
        raise InputError(wanted)
    return Path(text).expanduser()


def ask_files(caption: str, name_filter: str) -> list[Path]:
    """Let the user pick several files."""
    return [Path(name) for name in qt.QFileDialog.getOpenFileNames(slicer.util.mainWindow(), caption, "", name_filter)]


def ask_file(caption: str, name_filter: str = "") -> Path | None:
    """Let the user pick a file that exists."""
    return _path(qt.QFileDialog.getOpenFileName(slicer.util.mainWindow(), caption, "", name_filter))


def ask_new_file(caption: str, name_filter: str) -> Path | None:
    """Let the user name a file to write."""
    return _path(qt.QFileDialog.getSaveFileName(slicer.util.mainWindow(), caption, "", name_filter))


def ask_folder(caption: str) -> Path | None:
    """Let the user pick a folder."""
    return _path(qt.QFileDialog.getExistingDirectory(slicer.util.mainWindow(), caption))


def open_file(path: Path) -> None:
    """Hand a file to the program that the system opens it with."""
    if not path.is_file():
        raise InputError(_("There is no {name} in {folder} yet.").format(name=path.name, folder=path.parent))
    qt.QDesktopServices.openUrl(qt.QUrl.fromLocalFile(str(path)))


def _path(answer: str) -> Path | None:
    return Path(answer) if answer else None


class Choice:
    """A combo box over Python values."""

    def __init__(self, slot: Slot | None = None) -> None:
        self.widget = qt.QComboBox()
        # A long title must not widen the whole panel.
        self.widget.sizeAdjustPolicy = qt.QComboBox.AdjustToMinimumContentsLengthWithIcon
        self.widget.minimumContentsLength = 8
        self._titles: dict[Any, str] = {}
        if slot:
            self.widget.connect("activated(int)", lambda index: slot(list(self._titles)[index]))

    @property
    def value(self) -> Any:
        """What is chosen, or None where there is nothing to choose."""
        return list(self._titles)[self.widget.currentIndex] if self._titles else None

    def show(self, titles: Mapping[Any, str], chosen: Any = None) -> None:
        """Offer these values under their titles; the first one shows unless `chosen` is among them."""
        if list(titles.items()) != list(self._titles.items()):
            self._titles = dict(titles)
            self.widget.clear()
            self.widget.addItems(list(titles.values()))
        self.widget.currentIndex = list(titles).index(chosen) if chosen in titles else 0
