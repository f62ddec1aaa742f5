"""Stands in for the desktop's module manager, and for the main window that shows one module's panel at a time."""

import importlib.util
import sys
from pathlib import Path

import slicer
from PyQt5.QtWidgets import QMainWindow, QScrollArea, QVBoxLayout, QWidget

from .pythonqt import wrap


class ModuleWidget:
    """qSlicerScriptedLoadableModuleWidget"""

    def __init__(self, widget_class):
        self.native = QWidget()
        QVBoxLayout(self.native)
        self._widget = widget_class(wrap(self.native))
        self._widget.setup()

    def self(self):
        return self._widget

    def notify(self, event):
        """Call `enter` or `exit`, if the module defines it."""
        getattr(self._widget, event, lambda: None)()


class Module:
    """qSlicerScriptedLoadableModule. Its panel is built when it is first asked for."""

    def __init__(self, path: Path):
        self.name, self.path, self._panel = path.stem, str(path), None
        specification = importlib.util.spec_from_file_location(self.name, path)
        self._code = sys.modules[self.name] = importlib.util.module_from_spec(specification)
        specification.loader.exec_module(self._code)
        setattr(slicer.modules, self.name.lower(), self)
        self._instance = getattr(self._code, self.name)(self)

    def widgetRepresentation(self):
        if self._panel is None:
            self._panel = ModuleWidget(getattr(self._code, self.name + "Widget"))
        return self._panel


class ModuleManager:
    def load(self, folder: Path):
        """Every Python file at the top of the folder is taken for a module."""
        sys.path.append(str(folder))
        for path in sorted(folder.glob("*.py")):
            Module(path)

    def module(self, name):
        return getattr(slicer.modules, name.lower(), None)


class MainWindow(QMainWindow):
    """qSlicerMainWindow, which is also its own module selector."""

    def __init__(self):
        super().__init__()
        self.setObjectName("qSlicerMainWindow")
        self.selectedModule = ""
        self.panel_area = QScrollArea()
        self.panel_area.setWidgetResizable(True)
        self.setCentralWidget(self.panel_area)
        self.resize(520, 1100)

    def moduleSelector(self):
        return self

    def selectModule(self, name):
        if name == self.selectedModule:
            return
        if left := self._panel():
            left.notify("exit")
            self.panel_area.takeWidget()
        self.selectedModule = name
        if name == "SegmentEditor":
            _enter_segment_editor()
        if entered := self._panel():
            self.panel_area.setWidget(entered.native)
            entered.native.show()
            entered.notify("enter")

    def _panel(self):
        module = slicer.app.moduleManager().module(self.selectedModule)
        return module.widgetRepresentation() if isinstance(module, Module) else None


def _enter_segment_editor():
    """Of Segment Editor, the host has only the node that it keeps its choices in."""
    editor = slicer.vtkMRMLSegmentEditorNode()
    editor.SetSingletonTag("SegmentEditor")
    slicer.mrmlScene.AddNode(editor)
