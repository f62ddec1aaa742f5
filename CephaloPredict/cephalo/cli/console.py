"""What every command shares: results on standard output, progress and warnings on standard error."""

import io
import math
import sys
from collections.abc import Sequence

from cephalo.io.spreadsheets import Rows, csv_text
from cephalo.progress import Progress

_BAR_WIDTH = 24
_ERASE_LINE = "\r\x1b[K"


def console_progress() -> Progress:
    """Return a bar for a terminal; a log gets a line for each new step instead."""
    last_step = ""

    def report(share_done: float, step: str) -> None:
        nonlocal last_step
        if sys.stderr.isatty():
            bar = f"[{'#' * round(share_done * _BAR_WIDTH):<{_BAR_WIDTH}}] {share_done:4.0%} {step[:46]}"
            print(_ERASE_LINE + (bar if share_done < 1 else ""), end="", file=sys.stderr, flush=True)
        elif step != last_step:
            print(f"{share_done:4.0%} {step}", file=sys.stderr, flush=True)
        last_step = step

    return report


def tell(text: str) -> None:
    """Print a line on standard error, in the place of any progress bar."""
    print(f"{_ERASE_LINE if sys.stderr.isatty() else ''}{text}", file=sys.stderr)


def warn(text: str) -> None:
    """Print a warning."""
    tell(f"Warning: {text}")


def print_csv(columns: Sequence[str], rows: Rows) -> None:
    """Print a table, as UTF-8 whatever the system's own encoding."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    print(csv_text(columns, rows), end="", flush=True)


def number(text: str) -> float:
    """Parse an option's value, with a decimal point or comma."""
    value = float(text.replace(",", "."))
    if not math.isfinite(value):
        raise ValueError(text)
    return value


def names(text: str) -> tuple[str, ...]:
    """Parse an option's value such as A,B."""
    return tuple(filter(None, (name.strip() for name in text.split(","))))
