"""Numbers as the panel prints them."""

from slicer.i18n import tr as _

_SUFFIXES = {"deg": "°", "ratio": "", "%": "%"}
NO_VALUE = "–"


def number(value: float | None, unit: str = "", *, signed: bool = False) -> str:
    """Return a value without its unit, to a tenth, or to a hundredth if it is a ratio."""
    if value is None:
        return NO_VALUE
    return format(value, f"{'+' if signed else ''}z.{2 if unit == 'ratio' else 1}f").replace("-", "−")


def quantity(value: float | None, unit: str, error: float | None = None, *, signed: bool = False) -> str:
    """Return a value with its error, if it has one, and its unit."""
    if value is None:
        return NO_VALUE
    spread = "" if error is None else f" ± {number(error, unit)}"
    return number(value, unit, signed=signed) + spread + _SUFFIXES.get(unit, f" {unit}")


def cell(value: object) -> str:
    """Return any cell of a table, a number to two decimals at most."""
    if isinstance(value, float):
        return format(round(value, 2), "zg")
    return {None: "", True: _("yes"), False: _("no")}[value] if value is None or isinstance(value, bool) else str(value)
