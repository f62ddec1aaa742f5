"""Going through the points, least certain first. Both modules use this."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import qt
from slicer.i18n import tr as _

from cephalo.anatomy.definitions import landmark_definitions, landmark_set
from cephalo.anatomy.landmarks import Landmark, Landmarks, Origin
from cephalo.anatomy.review import review_order
from CephaloPredictLib import steps
from CephaloPredictLib.panel import controls, texts
from CephaloPredictLib.panel.desk import Desk
from CephaloPredictLib.panel.grid import Grid, Row, Tone
from CephaloPredictLib.panel.history import History
from CephaloPredictLib.scene import views
from CephaloPredictLib.scene.case import Case, Role
from CephaloPredictLib.watcher import watcher

if TYPE_CHECKING:
    from CephaloPredictLib.steps.analysis import Reading

_STATES = {
    Origin.PLACED: (_("reviewed"), Tone.DONE),
    Origin.DETECTED: (_("detected"), Tone.PLAIN),
    Origin.ESTIMATED: (_("estimated"), Tone.UNSURE),
    Origin.MISSING: (_("missing"), Tone.NOTABLE),
}
_SKIPPED = _("skipped"), Tone.ABSENT


@dataclass
class _Round:
    """One pass through one set of suggestions. The order is fixed at its start, so that rows stay where they are."""

    suggestions: Any
    needed: tuple[str, ...] = ()
    order: tuple[str, ...] = ()
    current: str | None = None
    history: History = field(default_factory=History)


class Review:
    """The list of points, and the buttons and keys that act on the chosen one."""

    def __init__(self, desk: Desk) -> None:
        self._rounds: dict[Case, _Round] = {}
        self._placing: tuple[Case, str] | None = None
        self._drags = watcher().drags
        self.widget = qt.QWidget()
        layout = qt.QVBoxLayout(self.widget)
        layout.setContentsMargins(0, 0, 0, 0)
        self.summary, self.definition = controls.note(), controls.note()
        self.grid = Grid([_("Point"), _("State"), _("Error"), _("Name")], 7, desk.act(self._choose))
        actions = {
            "accept": (_("Accept"), self._accept, _("Keep it where it is, as your own"), "A"),
            "place": (_("Place"), self._place, _("Your next click in a view places it. You can also drag it"), "M"),
            "skip": (_("Skip"), self._skip, _("Leave it out, with the measurements that need it"), "K"),
            "reset": (_("Reset"), self._reset, _("Go back to the suggestion"), "Shift+R"),
            "previous": (_("Previous"), lambda case: self._step(case, -1), "", "P"),
            "next": (_("Next"), lambda case: self._step(case, 1), "", "N"),
            "undo": (_("Undo"), self._undo, "", "Ctrl+Z"),
            "guide": (_("Place by hand"), self._guide, _("Asks for each missing point in turn"), "H"),
        }
        self.buttons = {}
        for name, (text, action, tip, key) in actions.items():
            self.buttons[name] = controls.button(text, desk.act(action), tip)
            controls.key(self.buttons[name], key)
        self.buttons["guide"].checkable = True
        self.every_point = controls.check_box(_("List every point"), desk.act(lambda case, on: None))
        self.snap = controls.check_box(_("Snap moved points to bone"))
        buttons = list(self.buttons.values())
        rows = controls.row(*buttons[:4]), controls.row(*buttons[4:]), controls.row(self.every_point, self.snap)
        for widget in (self.summary, self.grid.widget, self.definition, *rows):
            layout.addWidget(widget)

    def refresh(self, case: Case, reading: "Reading") -> None:
        """Show the points, and carry on from whatever the user did in the views."""
        landmarks, this = reading.landmarks, self._round(case, reading)
        if self._placing and self._placing[0] != case:
            self.stop_placing()
        if not watcher().dragging and not (self._placing and views.is_placing()):
            self._settle(case, landmarks, this)
        points = {label: landmarks.get(label, Landmark()) for label in this.order}
        self.grid.show([_row(label, point, landmarks.unit) for label, point in points.items()], this.current)
        reviewed = sum(point.reviewed for point in points.values())
        controls.show_note(
            self.summary, _("You have reviewed {some} of {all} points.").format(some=reviewed, all=len(points))
        )
        known = landmark_definitions().get(this.current or "")
        ask = _("Click in a view to place it.") if self._placing else ""
        controls.show_note(self.definition, f"{known.name}: {known.definition}" if known else "", ask)
        for name in ("accept", "place", "skip", "reset"):
            self.buttons[name].enabled = this.current is not None
        self.buttons["undo"].enabled = this.history.can_undo
        self.snap.visible = bool(case.get(Role.BONE))

    def _round(self, case: Case, reading: "Reading") -> _Round:
        self._rounds = {each: kept for each, kept in self._rounds.items() if each.in_scene}
        if case not in self._rounds or self._rounds[case].suggestions != case.record.suggestions:
            self._rounds[case] = _Round(case.record.suggestions)
        this, landmarks = self._rounds[case], reading.landmarks
        needed = reading.analysis.landmarks(landmarks.modality)
        if self.every_point.checked:
            optional = (at for row in reading.analysis.rows if row.optional for at in row.definition.landmarks)
            needed = (*dict.fromkeys((*needed, *landmark_set("ct33" if case.is_ct else "lateral45"), *optional)),)
            needed += tuple(label for label in landmarks if label not in needed)
        if needed != this.needed:
            this.needed, this.order = needed, review_order(landmarks, needed)
            this.current = this.current if this.current in needed else None
        return this

    def _settle(self, case: Case, landmarks: Landmarks, this: _Round) -> None:
        """A drag or a placement has ended, or there was none."""
        placing, dragged = self._placing, self._drags != watcher().drags
        self._placing, self._drags = None, watcher().drags
        if placing and landmarks.get(placing[1], Landmark()).position is None:
            # The user gave up with a right click or Escape, so the point goes back.
            self.buttons["guide"].checked = False
            steps.review.restore(case, this.history.latest or landmarks)
            return
        moved = this.history.decided(landmarks) if placing or dragged else []
        if moved and moved[0] in this.order:
            this.current = moved[0]
        if moved and self.snap.checked:
            landmarks = steps.review.snap(case, moved[0])
        this.history.note(landmarks)
        if placing and self.buttons["guide"].checked:
            self._guide(case)

    def _choose(self, case: Case, label: str) -> None:
        self.stop_placing()
        self._rounds[case].current = label
        steps.review.go_to(case, label)

    def _step(self, case: Case, by: int) -> None:
        order, current = self._rounds[case].order, self._rounds[case].current
        start = order.index(current) if current else -1 if by > 0 else 0
        self._choose(case, order[(start + by) % len(order)])

    def _next_where(self, case: Case, *, missing: bool) -> str | None:
        """Return the next point that no one has reviewed, from the chosen one on and round again."""
        this, landmarks = self._rounds[case], steps.review.current_points(case)
        start = this.order.index(this.current) if this.current else 0
        points = ((label, landmarks.get(label, Landmark())) for label in (*this.order[start:], *this.order[:start]))
        return next((at for at, point in points if not point.reviewed and not (missing and point.position)), None)

    def _accept(self, case: Case) -> None:
        self.stop_placing()
        steps.review.accept(case, self._current(case))
        if following := self._next_where(case, missing=False):
            self._choose(case, following)

    def _skip(self, case: Case) -> None:
        guided = self.buttons["guide"].checked
        self.stop_placing()
        steps.review.skip(case, self._current(case))
        if guided:
            self._rounds[case].history.note(steps.review.current_points(case))
            self.buttons["guide"].checked = True
            self._guide(case)
        elif following := self._next_where(case, missing=False):
            self._choose(case, following)

    def _reset(self, case: Case) -> None:
        self.stop_placing()
        steps.review.reset(case, self._current(case))

    def _place(self, case: Case) -> None:
        self._placing = case, self._current(case)
        steps.review.start_placing(*self._placing)

    def _guide(self, case: Case) -> None:
        following = self._next_where(case, missing=True)
        if following and self.buttons["guide"].checked:
            self._rounds[case].current = following
            self._place(case)
        else:
            self.stop_placing()

    def _undo(self, case: Case) -> None:
        self.stop_placing()
        steps.review.restore(case, self._rounds[case].history.undo())

    def _current(self, case: Case) -> str:
        return self._rounds[case].current or self._rounds[case].order[0]

    def stop_placing(self) -> None:
        """Give the mouse back, and return the point that was waiting for a click to where it was."""
        self.buttons["guide"].checked = False
        if self._placing:
            case, self._placing = self._placing[0], None
            views.stop_placing()
            if case.in_scene and case in self._rounds and (latest := self._rounds[case].history.latest):
                steps.review.restore(case, latest)


def _row(label: str, point: Landmark, unit: str) -> Row:
    state, tone = _SKIPPED if point.skipped else _STATES[point.origin]
    known = landmark_definitions().get(label)
    cells = (label, state, texts.quantity(point.error, unit), known.name if known else "")
    return Row(label, cells, tone, known.definition if known else "")
