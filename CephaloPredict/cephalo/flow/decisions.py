"""Which cases of a cohort the user has left out, and why. They are kept in a table that can be edited by hand."""

from dataclasses import dataclass
from pathlib import Path

from cephalo.errors import InputError
from cephalo.io.spreadsheets import write_csv
from cephalo.io.tables import read_table

DECISIONS_FILE = "decisions.csv"
_ANSWERS = {
    **dict.fromkeys(("", "yes", "y", "true", "1", "include"), True),
    **dict.fromkeys(("no", "n", "false", "0", "exclude"), False),
}


@dataclass(frozen=True)
class Decision:
    """Whether a case counts in training and comparison."""

    include: bool = True
    reason: str = ""


def read_decisions(out: Path) -> dict[str, Decision]:
    """Return by case the decisions made so far."""
    if not (out / DECISIONS_FILE).exists():
        return {}
    table = read_table(out / DECISIONS_FILE)
    reasons = table.texts("reason") if "reason" in table.columns else [""] * len(table)
    decisions = {}
    for index, (case, answer) in enumerate(zip(table.texts("case"), table.texts("include"), strict=True)):
        if answer.casefold() not in _ANSWERS:
            raise InputError(f"{table.place(index)}, column include: write yes or no, not {answer!r}.")
        decisions[case] = Decision(_ANSWERS[answer.casefold()], reasons[index])
    return decisions


def set_decision(out: Path, case: str, include: bool, reason: str = "") -> None:
    """Record one decision. The next batch run carries it into the cohort table."""
    decisions = read_decisions(out) | {case: Decision(include, reason)}
    rows = [(name, decision.include, decision.reason) for name, decision in decisions.items()]
    write_csv(out / DECISIONS_FILE, ("case", "include", "reason"), rows)
