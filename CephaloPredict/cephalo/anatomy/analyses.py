"""Analyses: named lists of measurements with their norms, one TOML file each."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from cephalo.anatomy.catalogue import (
    PROJECTED,
    MeasurementDefinition,
    both_sides,
    measurement_definitions,
    parse_measurements,
)
from cephalo.anatomy.definitions import DATA, SIDES, landmark_definitions
from cephalo.anatomy.landmarks import Modality
from cephalo.anatomy.norms import ClassRange, Norm
from cephalo.anatomy.patient import Sex
from cephalo.errors import InputError


@dataclass(frozen=True)
class AnalysisRow:
    """One measurement of an analysis, with the words for a value below, within and above its norm."""

    definition: MeasurementDefinition
    on_ct: MeasurementDefinition
    optional: bool = False
    norms: tuple[Norm, ...] = ()
    classes: tuple[ClassRange, ...] = ()
    below: str = "Below the norm"
    within: str = "Within the norm"
    above: str = "Above the norm"

    def definition_for(self, modality: Modality) -> MeasurementDefinition:
        """Return what is measured on this kind of image."""
        return self.on_ct if modality is Modality.CT else self.definition


@dataclass(frozen=True)
class Analysis:
    """A clinician's set of measurements. An optional row appears only once its points are placed."""

    id: str
    title: str
    modalities: tuple[Modality, ...]
    rows: tuple[AnalysisRow, ...]
    source: str = ""
    remark: str = ""

    def measurement_ids(self, modality: Modality) -> tuple[str, ...]:
        """Return the ids of its measurements on this kind of image."""
        return tuple(row.definition_for(modality).id for row in self.rows if not row.optional)

    def landmarks(self, modality: Modality) -> tuple[str, ...]:
        """Return the ids of the points that it needs on this kind of image."""
        known, labels = landmark_definitions(), list[str]()
        for label in (at for row in self.rows if not row.optional for at in row.definition.landmarks):
            if label in known and known[label].paired and modality is Modality.CT:
                labels += [f"{label}_{side}" for side in SIDES]
            else:
                labels += known[label].midway or [label] if label in known else [label]
        return tuple(dict.fromkeys(labels))


def default_analysis(modality: Modality) -> str:
    """Return the name of the analysis that runs unless another is chosen."""
    return "mandible3d" if modality is Modality.CT else "steiner"


def analyses(modality: Modality | None = None) -> tuple[Analysis, ...]:
    """Return the shipped analyses, or those for one modality with its default first."""
    shipped = [analysis(name) for name in _shipped_names()]
    if modality is None:
        return tuple(shipped)
    fitting = (each for each in shipped if modality in each.modalities)
    return tuple(sorted(fitting, key=lambda each: each.id != default_analysis(modality)))


def analysis(name: str | Path) -> Analysis:
    """Return a shipped analysis by name, or a user's from its TOML file."""
    path = Path(name)
    if path.suffix.lower() != ".toml":
        path = DATA / "analyses" / f"{str(name).lower().replace('ö', 'o')}.toml"
    if not path.is_file():
        raise InputError(f"There is no analysis {name}; name a TOML file or one of {', '.join(_shipped_names())}.")
    return _read(path, path.stat().st_mtime_ns)


def _shipped_names() -> list[str]:
    return sorted(file.stem for file in (DATA / "analyses").glob("*.toml"))


@lru_cache(maxsize=64)
def _read(path: Path, modified: int) -> Analysis:
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        known = dict(measurement_definitions())
        known |= parse_measurements(table.get("measurements", {}), known)
        modalities = tuple(map(Modality, table.get("modalities", Modality)))
        entries = [{"id": row} if isinstance(row, str) else row for row in table["rows"]]
        rows = [_row(at, row, table, known, modalities) for row in entries for at in both_sides(row["id"])]
    except KeyError as error:
        raise InputError(f"The analysis {path.name} lacks, or names without defining, {error}.") from error
    except (ValueError, TypeError, AttributeError) as error:
        raise InputError(f"The analysis {path.name} cannot be read: {error}.") from error
    texts = {key: str(table.get(key, "")) for key in ("source", "remark")}
    return Analysis(path.stem, table.get("title", path.stem), modalities, tuple(rows), **texts)


def _row(
    label: str,
    row: Mapping[str, Any],
    table: Mapping[str, Any],
    known: Mapping[str, MeasurementDefinition],
    modalities: tuple[Modality, ...],
) -> AnalysisRow:
    definition = known[label]
    # An analysis made for CT alone measures in space; one made for radiographs sees a CT from the side.
    on_ct = known.get(label + PROJECTED, definition) if Modality.LATERAL in modalities else definition
    words = {key: value for key, value in row.items() if key not in ("id", "norms", "classes")}
    norms = tuple(_norm(norm, table) for norm in row.get("norms", ()))
    classes = tuple(ClassRange(**each) for each in row.get("classes", ()))
    return AnalysisRow(definition, on_ct, label in table.get("optional", ()), norms, classes, **words)


def _norm(norm: Mapping[str, Any], table: Mapping[str, Any]) -> Norm:
    fields = {"source": table.get("source", ""), "population": table.get("population", ""), **norm}
    fields["mean"] = float(norm["mean"])
    if "sex" in norm:
        fields["sex"] = Sex(norm["sex"])
    if "ages" in norm:
        youngest, oldest = map(float, norm["ages"])
        fields["ages"] = youngest, oldest
    return Norm(**fields)
