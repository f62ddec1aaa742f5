"""Step 5: the mandible that the face predicts."""

from typing import TYPE_CHECKING

from slicer.i18n import tr as _

from CephaloPredictLib import steps
from CephaloPredictLib.panel import controls, texts
from CephaloPredictLib.panel.desk import Desk
from CephaloPredictLib.panel.file_choice import MODEL_FILES, FileChoice
from CephaloPredictLib.panel.grid import Grid, Row, Tone
from CephaloPredictLib.preferences import Remembered
from CephaloPredictLib.scene.case import Case

if TYPE_CHECKING:
    from cephalo.predict.results import Prediction
    from CephaloPredictLib.steps.analysis import Reading


class PredictionSection:
    """The model's note stands wherever its numbers do."""

    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self.box, form = controls.group(_("5. Prediction"))
        self.model = FileChoice(Remembered.PREDICTORS, MODEL_FILES, desk.status.guarded, self._choose)
        form.addRow(_("Model:"), self.model.widget)
        self.note = controls.note()
        form.addRow(self.note)
        self.grid = Grid([_("Measurement"), _("Measured"), _("Predicted"), _("95% interval"), _("From")], 8)
        form.addRow(self.grid.widget)
        self.harmony = controls.note()
        form.addRow(self.harmony)
        self.shown = controls.check_box(_("Show the predicted mandible"), desk.keep("shows_prediction"))
        self.alternatives = controls.number(
            5, 0, _(" alternatives"), slot=desk.act(lambda case, count: case.update(alternatives=int(count)))
        )
        self.alternatives.toolTip = _("Other mandibles that are plausible under the same prediction")
        form.addRow(controls.row(self.shown, self.alternatives))

    def refresh(self, case: Case, reading: "Reading") -> None:
        """Show each prediction beside what was measured."""
        record, predictions = case.record, reading.result and reading.result.predictions
        # The list of models comes with scipy, so it waits until there are points to predict from.
        self.model.widget.enabled = bool(reading.result)
        if reading.result:
            self.model.offer(steps.mandible.shipped_models(reading.landmarks.modality), record.predictor)
        else:
            self.model.show({None: _("Waits for the landmarks")})
        self.grid.show([_row(each) for each in predictions.rows] if predictions else [])
        controls.show_note(self.note, *((predictions.note, *predictions.warnings) if predictions else ()))
        controls.show_note(self.harmony, predictions.harmony.summary if predictions and predictions.harmony else "")
        self.shown.checked = record.shows_prediction
        self.alternatives.visible, self.alternatives.enabled = case.is_ct, record.shows_prediction
        controls.show_number(self.alternatives, record.alternatives)

    def _choose(self, choice: str | None) -> None:
        if case := self._desk.case:
            steps.mandible.choose_model(case, choice)


def _row(prediction: "Prediction") -> Row:
    unit, low, high, measured = prediction.unit, prediction.low, prediction.high, prediction.measured
    interval, tone = texts.NO_VALUE, Tone.ABSENT
    if low is not None and high is not None:
        interval = _("{low} to {high}").format(low=texts.number(low, unit), high=texts.number(high, unit))
        # Inside the interval is not the same as normal, so it gets no colour of its own.
        tone = Tone.PLAIN if measured is None or low <= measured <= high else Tone.NOTABLE
    basis = f"{prediction.basis}, n = {prediction.n}"
    cells = (prediction.id, texts.quantity(measured, unit), texts.quantity(prediction.value, unit), interval, basis)
    return Row(prediction.id, cells, tone, basis)
