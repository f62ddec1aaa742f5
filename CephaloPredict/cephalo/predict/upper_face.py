"""Applying a cohort model to one case: both sides, the warnings that belong to it, and harmony."""

from dataclasses import replace

import numpy as np

from cephalo.anatomy.patient import Bite
from cephalo.predict.columns import mirrored, moves_with_bite, unit_of
from cephalo.predict.harmony import assess_harmony
from cephalo.predict.model import CohortModel
from cephalo.predict.results import Basis, Harmony, Prediction, Predictions
from cephalo.predict.values import CaseValues

SIMULATED = "This model was trained on simulated data, and says nothing about a real person."


def columns_read(model: CohortModel) -> tuple[str, ...]:
    """Return every column that the model can use, on either side."""
    own = (*model.inputs, *model.targets)
    return tuple(dict.fromkeys((*own, *(mirrored(column)[0] for column in own))))


def predict_from_face(model: CohortModel, case: CaseValues) -> Predictions:
    """Predict the model's targets, and those of the other side from the mirror image of the face."""
    sides = _sides(model, case)
    x = np.array([values.row(model.inputs) for values, _ in sides])
    estimates = model.estimate(x)
    rows = []
    for target, people in enumerate(model.people_by_target):
        for side, (_, names) in enumerate(sides):
            if target in names:
                name, sign = names[target]
                value, *ends = (sign * part[side, target] for part in (estimates.value, estimates.low, estimates.high))
                basis = Basis.POPULATION if np.isnan(x[side]).all() else Basis.UPPER_FACE
                rows.append(Prediction.bounded(name, value, ends, basis, int(people), case.get(name)))
    people = int(model.people_by_target.max())
    note = f"Predicted from the upper face by a model of {people} people; the 95% intervals hold for people like them."
    note = " ".join(filter(None, (SIMULATED if model.simulated else note, model.card.get("note"))))
    return Predictions(tuple(rows), model.title, note, _warnings(model, case), _harmony(model.class_one, case))


def draw_from_face(model: CohortModel, case: CaseValues, count: int, seed: int) -> list[dict[str, float]]:
    """Draw plausible sets of targets. Both sides share their chance, so a draw is no more lopsided than the face."""
    draws: list[dict[str, float]] = [{} for _ in range(count)]
    for values, names in _sides(model, case):
        samples = model.sample(values.row(model.inputs), count, np.random.default_rng(seed))
        for draw, sample in zip(draws, samples, strict=True):
            draw |= {name: sign * float(sample[target]) for target, (name, sign) in names.items()}
    return draws


def _sides(model: CohortModel, case: CaseValues) -> list[tuple[CaseValues, dict[int, tuple[str, float]]]]:
    """Each view of the case, with the name and sign of every target that it answers for."""
    sides = [(case, {index: (target, 1.0) for index, target in enumerate(model.targets)})]
    twins = {index: mirrored(target) for index, target in enumerate(model.targets)}
    others = {index: twin for index, twin in twins.items() if twin[0] not in (*model.targets, *model.inputs)}
    return [*sides, (case.mirror_image(), others)] if others else sides


def _warnings(model: CohortModel, case: CaseValues) -> tuple[str, ...]:
    row, warnings = case.row(model.inputs), []
    if missing := [column for column in model.inputs if case.get(column) is None]:
        warnings.append(f"Without {', '.join(missing)}, the intervals are wider.")
    beyond = [
        f"{model.inputs[index]} is {row[index]:.1f}, and theirs {low:.1f} to {high:.1f}"
        for index in np.flatnonzero(model.beyond_range(row))
        for low, high in [model.input_range[:, index]]
    ]
    if beyond or model.is_rare(row):
        cause = "; ".join(beyond) or "none of them combines these measurements"
        warnings.append(f"This face lies outside the training cohort ({cause}), so the intervals may not hold.")
    if case.bite in (Bite.OPEN, Bite.TOOTHLESS) and (moving := [*filter(moves_with_bite, model.targets)]):
        warnings.append(f"The teeth do not meet, so the measured {', '.join(moving)} cannot be held to the prediction.")
    return tuple(warnings)


def _harmony(reference: CohortModel | None, case: CaseValues) -> Harmony | None:
    if reference is None:
        return None
    withheld = [case.bite in (Bite.OPEN, Bite.TOOTHLESS) and moves_with_bite(name) for name in reference.targets]
    units = [unit_of(target) for target in reference.targets]
    found, deviations = [], []
    for values, names in _sides(reference, case):
        measured = np.where(withheld, np.nan, values.row(reference.targets))
        if harmony := assess_harmony(reference, values.row(reference.inputs), measured, units):
            found.append(harmony)
            renamed = {reference.targets[index]: name for index, (name, _) in names.items()}
            deviations += [replace(each, id=renamed[each.id]) for each in harmony.deviations if each.id in renamed]
    if not found:
        return None
    # Two sides are two chances of a false flag.
    worst = min(found, key=lambda harmony: harmony.p_value)
    return replace(worst, deviations=tuple(deviations), p_value=min(1.0, len(found) * worst.p_value))
