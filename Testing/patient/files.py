"""Reading a command's output, and editing it as a user's tools would."""

import csv
import json


def rows_of(path, key="id"):
    return {row[key]: row for row in csv.DictReader(path.read_text(encoding="utf-8").splitlines())}


def contents(folder):
    return {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def drag(path, label, step):
    """Move a point as Slicer's markups module does: its description stays as it was."""
    content = json.loads(path.read_text())
    point = next(point for point in content["markups"][0]["controlPoints"] if point["label"] == label)
    point["position"] = [old + change for old, change in zip(point["position"], step, strict=True)]
    path.write_text(json.dumps(content))
    return tuple(point["position"])
