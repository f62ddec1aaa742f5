"""The user's own columns, such as age, sex or group, joined to a cohort by case."""

import math
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from cephalo.anatomy.patient import Sex, sex_of
from cephalo.errors import InputError
from cephalo.flow.settings import Settings
from cephalo.io.landmarks import case_name
from cephalo.io.numbers import is_empty
from cephalo.io.spreadsheets import Cell
from cephalo.io.tables import Table, read_table

Covariates = dict[str, Cell]
_READ_BY_THE_BATCH = ("age", "sex", "spacing")


def read_covariates(path: Path, cases: Collection[str]) -> tuple[dict[str, Covariates], list[str]]:
    """Return each case's cells by column, and warnings. `age`, `sex` and `spacing` are checked, since they are used."""
    table = read_table(path)
    keys = table.texts("case")
    columns = {_name(column): _cells(table, column) for column in table.columns if column != "case"}
    joined, unmatched = {}, []
    for index, key in enumerate(keys):
        case = matching_case(key, cases)
        if case in joined:
            raise InputError(f"{table.place(index)} repeats the case {case}.")
        if case is None:
            unmatched.append(key)
        else:
            joined[case] = {column: cells[index] for column, cells in columns.items()}
    absent = [case for case in cases if case not in joined]
    warnings = [
        f"{path.name} {fault}: {', '.join(names[:10])}{' and more' * (len(names) > 10)}."
        for fault, names in (("names cases that are not in the folder", unmatched), ("has no row for", absent))
        if names
    ]
    return joined, warnings


def matching_case(key: str, cases: Collection[str]) -> str | None:
    """Return the case that a cell names: as it is, by its file, or as a spreadsheet rewrites 001."""
    if key in cases:
        return key
    wanted = case_name(Path(key)).casefold().lstrip("0") if key else None
    alike = [case for case in cases if case.casefold().lstrip("0") == wanted]
    return alike[0] if len(alike) == 1 else None


def own_settings(settings: Settings, covariates: Covariates) -> Settings:
    """Return the settings for one case, with its own age, sex and pixel size."""
    age, sex, spacing = (covariates.get(column) for column in _READ_BY_THE_BATCH)
    return replace(
        settings,
        age_years=settings.age_years if age is None else float(age),
        sex=settings.sex if sex is None else Sex(str(sex)),
        spacing_mm=settings.spacing_mm if spacing is None else float(spacing),
    )


def _name(column: str) -> str:
    return column.casefold() if column.casefold() in _READ_BY_THE_BATCH else column


def _cells(table: Table, column: str) -> list[Cell]:
    texts = table.texts(column)
    if _name(column) == "sex":
        return [None if is_empty(text) else _sex(table, index, text) for index, text in enumerate(texts)]
    # Record numbers keep their leading zeros.
    is_code = any(text[:1] == "0" and text[1:2].isdigit() for text in texts) or max(map(len, texts), default=0) > 15
    if _name(column) in _READ_BY_THE_BATCH or (table.is_numeric(column) and not is_code):
        return [None if math.isnan(value) else value for value in table.numbers(column).tolist()]
    return [*texts]


def _sex(table: Table, index: int, text: str) -> str:
    try:
        return sex_of(text).value
    except ValueError as error:
        raise InputError(f"{table.place(index)}, column sex: write female or male (F or M), not {text!r}.") from error
