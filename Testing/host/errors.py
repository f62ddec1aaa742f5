"""Exceptions raised in Qt slots and VTK observers. The desktop only logs them; a test must fail on them."""

import sys

recorded: list[BaseException] = []


def record_uncaught() -> None:
    """VTK and PyQt both hand a callback's exception to `sys.excepthook`."""

    def record(kind, error, traceback):
        recorded.append(error)
        sys.__excepthook__(kind, error, traceback)

    sys.excepthook = record


def raise_recorded() -> None:
    errors = recorded.copy()
    recorded.clear()
    if errors:
        raise BaseExceptionGroup("raised in a slot or an observer", errors)
