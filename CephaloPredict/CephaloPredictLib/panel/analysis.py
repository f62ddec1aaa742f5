"""Step 4: the measurements against their norms, left beside right."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from slicer.i18n import tr as _

from cephalo.anatomy.analyses import analyses
from cephalo.anatomy.asymmetry import Asymmetry
from cephalo.anatomy.findings import Assessment
from CephaloPredictLib import steps
from CephaloPredictLib.panel import controls, texts
from CephaloPredictLib.panel.desk import Desk
from CephaloPredictLib.panel.file_choice import FileChoice
from CephaloPredictLib.panel.grid import Grid, Row, Tone
from CephaloPredictLib.preferences import Remembered
from CephaloPredictLib.scene import views
from CephaloPredictLib.scene.case import Case, Role

if TYPE_CHECKING:
    from CephaloPredictLib.steps.analysis import Reading

_RIGHT, _NORM = 2, 3


class AnalysisSection:
    """Choosing a row draws that measurement; choosing it again puts the drawing away."""

    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self.box, form = controls.group(_("4. Analysis"))
        self.analysis = FileChoice(Remembered.ANALYSES, "Analyses (*.toml)", desk.status.guarded, self._choose)
        self.show_table = controls.button(
            _("Show table"), desk.act(lambda case: views.show_table(case.get(Role.MEASUREMENTS)))
        )
        form.addRow(controls.row(self.analysis.widget, self.show_table))
        headers = [_("Measurement"), _("Value"), _("Right"), _("Norm"), _("Finding")]
        self.grid = Grid(headers, 12, desk.act(self._draw))
        form.addRow(self.grid.widget)
        self.detail = controls.note()
        form.addRow(self.detail)
        self.planes = controls.check_box(_("Show planes"), desk.act(_show_planes))
        self.adjust = controls.check_box(
            _("Adjust midsagittal"),
            desk.act(lambda case, on: steps.analysis.adjust_midsagittal(case, on)),
            _("Move and turn the plane by its handles. Switch this off to go back to the landmarks' plane"),
        )
        self.upright = controls.check_box(
            _("Frankfort frame"), desk.act(self._turn), _("Turns the head by a transform; the scan is untouched")
        )
        self._head_row = controls.row(self.planes, self.adjust, self.upright)
        form.addRow(self._head_row)

    def refresh(self, case: Case, reading: "Reading") -> None:
        """Show each value with its error, its norm and its finding."""
        record, result = case.record, reading.result
        self.analysis.offer({each.id: each.title for each in analyses(reading.landmarks.modality)}, record.analysis)
        by_id: dict[str, list[Assessment]] = {}
        for each in result.assessments if result else ():
            by_id.setdefault(each.measurement.id.removesuffix(f"_{each.side}"), []).append(each)
        asymmetries = {each.id: each for each in result.asymmetries} if result else {}
        rows = [_row(label, sides, asymmetries.get(label)) for label, sides in by_id.items()]
        has_sides = any(row.cells[_RIGHT] for row in rows)
        self.grid.set_column(1, _("Value or left") if has_sides else _("Value"))
        self.grid.set_column(_RIGHT, _("Right") if has_sides else "")
        self.grid.set_column(_NORM, _("Norm") if any(row.cells[_NORM] for row in rows) else "")
        self.grid.show(rows, record.drawn_measurement)
        chosen = by_id.get(record.drawn_measurement or "")
        controls.show_note(self.detail, *(_details(chosen, reading) if chosen else (reading.analysis.remark,)))
        self.show_table.enabled = bool(result)
        self._head_row.visible, self._head_row.enabled = case.is_ct, bool(result)
        self.planes.checked = any(plane.GetDisplayVisibility() for plane in _planes(case))
        self.adjust.checked = record.own_midsagittal and bool(case.get(Role.MIDSAGITTAL))
        self.upright.checked = bool(case.pose) and not case.get(Role.EARLIER)

    def _choose(self, choice: str | None) -> None:
        if case := self._desk.case:
            steps.analysis.choose_analysis(case, choice)

    def _draw(self, case: Case, label: str) -> None:
        case.update(drawn_measurement=None if label == case.record.drawn_measurement else label)

    def _turn(self, case: Case, upright: bool) -> None:
        if upright:
            steps.pose.stand_upright(case)
        else:
            steps.pose.put_back(case)
        self._desk.show(case)


def _planes(case: Case) -> list[controls.Widget]:
    return [*case.each(Role.FRANKFORT), *case.each(Role.MIDSAGITTAL)]


def _show_planes(case: Case, shown: bool) -> None:
    for plane in _planes(case):
        plane.SetDisplayVisibility(shown)


def _row(label: str, sides: Sequence[Assessment], asymmetry: Asymmetry | None) -> Row:
    """A row holds one midline measurement, or the left and the right of a pair."""
    first = sides[0]
    values = {
        each.side: texts.quantity(each.measurement.value, each.measurement.unit, each.measurement.error)
        for each in sides
    }
    words = [each.finding or each.note for each in sides] + [asymmetry.finding if asymmetry else ""]
    words += [_("Type {number}").format(number=each.class_) for each in sides if each.class_ is not None]
    finding = " ".join(dict.fromkeys(filter(None, words)))
    norm = first.norm.text if first.norm else ""
    outside = any(each.finding and each.norm and abs(each.deviation or 0) > each.norm.spread for each in sides)
    if all(each.measurement.value is None for each in sides):
        tone = Tone.ABSENT
    elif any(each.withheld and each.measurement.value is not None for each in sides):
        tone = Tone.UNSURE
    else:
        tone = Tone.NOTABLE if outside or (asymmetry and asymmetry.beyond_error) else Tone.PLAIN
    cells = (label, values.get("", values.get("L", "")), values.get("R", ""), norm, finding)
    return Row(label, cells, tone, "\n".join(filter(None, (first.name.removesuffix(", left"), finding))))


def _details(sides: Sequence[Assessment], reading: "Reading") -> list[str]:
    first = sides[0]
    definitions = (row.definition_for(reading.landmarks.modality) for row in reading.analysis.rows)
    definition = next(each.definition for each in definitions if each.id == first.measurement.id)
    lines = [f"{first.name.removesuffix(', left')}: {definition}", *(each.finding for each in sides)]
    if first.norm:
        lines.append(_("Norm {norm.text}: {norm.source}; {norm.population}.").format(norm=first.norm))
    return [*dict.fromkeys((*lines, *(each.note for each in sides)))]
