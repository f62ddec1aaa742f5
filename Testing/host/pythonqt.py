"""The `qt` module under PythonQt's rules, on real Qt from PyQt5.

Which names are properties is read from Qt's own meta-objects, as PythonQt does. Where the two differ, this one
raises, so that whatever runs here also runs on the desktop.
"""

import inspect
from types import ModuleType

from PyQt5 import QtCore, QtGui, QtWidgets, sip


def wrap(value):
    """Return a PyQt value as PythonQt would hand it out."""
    if isinstance(value, list | tuple):
        return tuple(map(wrap, value))
    if hasattr(type(value), "__int__"):  # Enumerations and flags.
        return value
    return Wrapped(value) if isinstance(value, sip.simplewrapper) else value


def unwrap(value):
    """Return the PyQt value behind a wrapped one."""
    if isinstance(value, list | tuple):
        return [unwrap(item) for item in value]
    return value._native if isinstance(value, Wrapped | WrappedClass) else value


def _callable(function):
    def call(*arguments, **keywords):
        if keywords:
            raise ValueError("PythonQt takes no keyword arguments")
        return wrap(function(*map(unwrap, arguments)))

    return call


def _property(native, name):
    # QTimer's static function hides its property of the same name.
    if not isinstance(native, QtCore.QObject) or name == "singleShot":
        return None
    meta = native.metaObject()
    index = meta.indexOfProperty("objectName" if name == "name" else name)
    return meta.property(index) if index >= 0 else None


class Signal:
    """A slot gets as many of the signal's arguments as it has parameters."""

    def __init__(self, native, argument_count=None):
        self._native, self._argument_count = native, argument_count

    def connect(self, slot):
        parameters = inspect.signature(slot).parameters.values()
        takes = None if any(each.kind is each.VAR_POSITIONAL for each in parameters) else len(parameters)
        self._native.connect(lambda *arguments: slot(*wrap(arguments[: self._argument_count][:takes])))
        return True

    @classmethod
    def by_signature(cls, native, signature):
        normalized = bytes(QtCore.QMetaObject.normalizedSignature(signature)).decode()
        if native.metaObject().indexOfSignal(normalized) < 0 and normalized not in getattr(native, "signatures", ()):
            raise ValueError(f"no signal {signature}")  # PythonQt prints a line and carries on.
        name, _, types = normalized.removesuffix(")").partition("(")
        if types == "QString" and name in ("activated", "currentIndexChanged", "valueChanged"):
            raise ValueError(f"{signature} is gone in Qt 6")
        return cls(getattr(native, name), len(types.split(",")) if types else 0)


class Wrapped:
    """A Qt object: properties are attributes, and no other attribute can be set."""

    def __init__(self, native):
        object.__setattr__(self, "_native", native)

    def __getattr__(self, name):
        native = self._native
        if found := _property(native, name):
            return wrap(native.property(found.name()))
        if isinstance(native, QtCore.QObject):
            if name == "connect":
                return lambda signature, slot: Signal.by_signature(native, signature).connect(slot)
            if name == "className":
                return native.metaObject().className
        member = getattr(native, name)
        if isinstance(member, QtCore.pyqtBoundSignal):
            return Signal(member)
        return _callable(member) if callable(member) else wrap(member)

    def __setattr__(self, name, value):
        found = _property(self._native, name)
        if not found or not found.isWritable():
            raise AttributeError(f"{name} is no writable property of {type(self._native).__name__}")
        if value is None or not self._native.setProperty(found.name(), unwrap(value)):
            raise AttributeError(f"the property {name} does not take {value!r}")

    def __eq__(self, other):
        return self._native == unwrap(other)

    def __hash__(self):
        return id(self._native)

    def __repr__(self):
        return f"<qt {self._native!r}>"


class WrappedClass:
    """A Qt class, with its enumerations and static functions."""

    def __init__(self, native):
        self._native = native

    def __call__(self, *arguments, **keywords):
        return _callable(self._native)(*arguments, **keywords)

    def __getattr__(self, name):
        member = getattr(self._native, name)
        if isinstance(member, type):
            return member
        return _callable(member) if callable(member) else wrap(member)

    def __instancecheck__(self, instance):
        return isinstance(unwrap(instance), self._native)

    def __mro_entries__(self, bases):
        raise TypeError("the test host cannot subclass Qt classes")


def qt_module() -> ModuleType:
    qt = ModuleType("qt")
    for source in (QtCore, QtGui, QtWidgets):
        for name, member in vars(source).items():
            if name.startswith("Q") and isinstance(member, type):
                setattr(qt, name, WrappedClass(member))
    return qt
