"""Step 2 for a cohort: going through its cases, as the first rater or blind as the second."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import qt
from slicer.i18n import tr as _

from cephalo.errors import InputError
from CephaloPredictLib import steps
from CephaloPredictLib.panel import controls
from CephaloPredictLib.panel.desk import Desk
from CephaloPredictLib.panel.grid import Grid, Row, Tone
from CephaloPredictLib.panel.history import History
from CephaloPredictLib.panel.review import Review
from CephaloPredictLib.scene import views
from CephaloPredictLib.scene.case import Case, Role
from CephaloPredictLib.watcher import watcher

if TYPE_CHECKING:
    from CephaloPredictLib.study.cohort import Cohort, Member


@dataclass(frozen=True)
class _Opened:
    """The case in the scene, the file that its points go to, and what that file holds."""

    case: Case
    file: Path
    saved: History


class CasesSection:
    """One case is in the scene at a time, and each decision on a point is written to its file at once."""

    def __init__(self, desk: Desk, cohort: Callable[[], "Cohort"]) -> None:
        self._desk, self._named_cohort = desk, cohort
        self._cohort: Cohort | None = None
        self._members: dict[str, Member] = {}
        self._progress: dict[str, str] = {}
        self._current: str | None = None
        self._opened: _Opened | None = None
        guarded = desk.status.guarded
        self.box, form = controls.group(_("2. Review"))
        self.blind = controls.check_box(
            _("Blind, as the second rater"), guarded(lambda on: self._restart()), _("No points show but your own")
        )
        self.previous = controls.button(_("Previous case"), guarded(lambda: self._step(-1)))
        self.next = controls.button(_("Next case"), guarded(lambda: self._step(1)))
        controls.key(self.previous, "PgUp")
        controls.key(self.next, "PgDown")
        form.addRow(controls.row(self.blind, self.previous, self.next))
        self.grid = Grid([_("Case"), _("Reviewed"), _("Remarks")], 6, guarded(self._open))
        form.addRow(self.grid.widget)
        self.include = controls.check_box(_("Include"), guarded(lambda on: self._decide()))
        self.reason = qt.QLineEdit()
        self.reason.placeholderText = _("The reason")
        self.reason.connect("editingFinished()", guarded(self._decide))
        self._decision_row = controls.row(self.include, self.reason)
        form.addRow(self._decision_row)
        self.warnings = controls.warning_note()
        form.addRow(self.warnings)
        self.review = Review(desk)
        form.addRow(self.review.widget)

    def list_cases(self) -> None:
        """Read the cohort's cases, and how far each has been reviewed, from its files."""
        self._cohort = cohort = self._named_cohort()
        self._members = {member.inputs.name: member for member in cohort.members()}
        self._progress = {name: cohort.reviewed_share(name, blind=self.blind.checked) for name in self._members}
        self._current = self._current if self._current in self._members else None

    def refresh(self) -> None:
        """Show the cases, and the points of the one that is open."""
        self.grid.show([self._row(member) for member in self._members.values()], self._current)
        self._decision_row.visible = self._current is not None
        case, reading = self._desk.case, self._desk.reading()
        if case is None or reading is None or isinstance(reading, InputError):
            self.review.widget.visible = False
            controls.show_note(self.warnings, str(reading or ""))
            return
        self.review.widget.visible = True
        self.review.refresh(case, reading)
        controls.show_note(self.warnings, *reading.obstacles, *reading.warnings)

    def save(self) -> None:
        """Write the open case's points if a person has changed them, in this module or in any other."""
        opened = self._opened
        if not opened or not opened.case.in_scene or not opened.case.get(Role.LANDMARKS):
            return
        reading = watcher().reading(opened.case)
        if not reading or isinstance(reading, InputError) or watcher().dragging:
            return
        landmarks, before = reading.landmarks, opened.saved.latest
        # A point that waits for its click has no position for the moment, and the file must not lose it.
        if views.is_placing():
            waiting = [label for label in landmarks if not landmarks[label].reviewed and not landmarks[label].position]
            landmarks = landmarks.with_points({at: before[at] for at in waiting if before and at in before})
        if not opened.saved.decided(landmarks) and (not before or before.calibration == landmarks.calibration):
            return
        from cephalo.io.landmarks import write_landmarks

        try:
            write_landmarks(opened.file, landmarks)
        except OSError as failure:
            self._desk.status.say(_("Your points are not saved: {cause}").format(cause=failure), refusal=True)
            return
        opened.saved.note(landmarks)
        if self._cohort and self._current:
            self._progress[self._current] = self._cohort.reviewed_share(self._current, blind=self.blind.checked)

    def _restart(self) -> None:
        self._close()
        self._current = None
        self.list_cases()

    def _step(self, by: int) -> None:
        if self._cohort != self._named_cohort():
            self._restart()
        names = list(self._members)
        index = names.index(self._current) + by if self._current else 0
        if not 0 <= index < len(names):
            raise InputError(_("There is no further case."))
        self._open(names[index])

    def _open(self, name: str) -> None:
        self._close()
        cohort, member, blind = self._cohort, self._members[name], self.blind.checked
        assert cohort
        self._current = name
        self.include.checked, self.reason.text = member.decision.include, member.decision.reason

        def opened(case: Case) -> None:
            saved = History()
            saved.note(steps.review.current_points(case))
            self._opened = _Opened(case, cohort.landmarks_file(name, blind=blind), saved)
            self._desk.show(case)

        self._desk.status.run(cohort.open(member.inputs, blind=blind), opened, still_wanted=lambda: True)

    def _close(self) -> None:
        # A key may turn the page while the reason is still being typed.
        self._decide()
        self.review.stop_placing()
        self._desk.status.cancel_if_for_scene()
        watcher().refresh()
        if self._opened and self._opened.case.in_scene:
            self._opened.case.discard()
        self._opened = None

    def _decide(self) -> None:
        from cephalo.flow.decisions import Decision, set_decision

        decision = Decision(self.include.checked, self.reason.text.strip())
        if self._cohort and self._current and decision != self._members[self._current].decision:
            set_decision(self._cohort.out, self._current, decision.include, decision.reason)
            self._members[self._current] = replace(self._members[self._current], decision=decision)

    def _row(self, member: "Member") -> Row:
        name, decision = member.inputs.name, member.decision
        excluded = "" if decision.include else _("Excluded. {reason}").format(reason=decision.reason)
        remarks = " ".join(filter(None, (excluded.strip(), member.failure, member.warnings)))
        tone = Tone.ABSENT if excluded else Tone.NOTABLE if member.failure else Tone.PLAIN
        return Row(name, (name, self._progress[name], remarks), tone, remarks)
