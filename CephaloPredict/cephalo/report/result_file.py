"""result.json. Its keys are the fields of `Result`, so a field may be added, with a default, but never renamed."""

import json
from collections.abc import Mapping
from dataclasses import asdict, fields, is_dataclass, replace
from pathlib import Path
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

from cephalo.errors import InputError
from cephalo.io.files import staged_file
from cephalo.io.sheets import read_text
from cephalo.report.result import Result

FORMAT = 1
RESULT_FILE = "result.json"
_LARGEST_BYTES = 20 * 2**20


def write_result(path: Path, result: Result, *, identifiers: bool = False) -> None:
    """Write the result, without the patient's name and id unless they are asked for."""
    if not identifiers:
        result = replace(result, patient=replace(result.patient, name=None, id=None))
    content = {"format": FORMAT} | asdict(result, dict_factory=lambda items: {_key(at): each for at, each in items})
    with staged_file(path) as scratch:
        scratch.write_text(json.dumps(content, indent=1, allow_nan=False, default=_number) + "\n", encoding="utf-8")


def read_result(path: Path) -> Result:
    """Read a result of this release or an earlier one."""
    text = read_text(path, _LARGEST_BYTES)
    try:
        content = json.loads(text)
        if content["format"] <= FORMAT:
            return _decoded(content, Result)
    except (AttributeError, KeyError, RecursionError, TypeError, ValueError) as error:
        raise InputError(f"{path.name} is damaged, or is not a CephaloPredict result.") from error
    raise InputError(f"{path.name} has result format {content['format']}; update CephaloPredict to open it.")


def _key(field_name: str) -> str:
    return field_name.removesuffix("_")


def _number(scalar: Any) -> Any:
    return scalar.item()


def _decoded(value: Any, kind: Any) -> Any:
    container, parts = get_origin(kind), get_args(kind)
    if container is UnionType:
        return None if value is None else _decoded(value, parts[0])
    if container is tuple:
        return tuple(_decoded(item, parts[0]) for item in value)
    if container is Mapping:
        return {key: _decoded(item, parts[1]) for key, item in value.items()}
    if not (is_dataclass(kind) and isinstance(kind, type)):
        return kind(value)
    hints = get_type_hints(kind)
    stored = (field.name for field in fields(kind) if _key(field.name) in value)
    return kind(**{name: _decoded(value[_key(name)], hints[name]) for name in stored})
