"""`cephalo superimpose`: what changed between two time points."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from cephalo.anatomy.superimposition import superimpose
from cephalo.cli import options
from cephalo.cli.console import tell, warn
from cephalo.flow.analysis import check_choices
from cephalo.flow.outputs import write_changes
from cephalo.flow.results import calibrated, chosen_analyses
from cephalo.io.files import staged_folder
from cephalo.io.landmarks import LANDMARKS_FILE, case_name, read_landmarks
from cephalo.report.patient import changes_report


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the options."""
    for name in ("before", "after"):
        parser.add_argument(name, type=Path, metavar=name.upper(), help="a landmark file, or a folder from `analyze`")
    options.add_out(parser)
    options.add_analysis(parser, patient=False)
    options.add_calibration(parser)


def run(arguments: Namespace) -> None:
    """Write the two tables and the page."""
    settings = options.settings_of(arguments)
    check_choices(settings, arguments.out)
    files = [path / LANDMARKS_FILE if path.is_dir() else path for path in (arguments.before, arguments.after)]
    before, after = (calibrated(read_landmarks(file), settings) for file in files)
    changes = superimpose(before, after, *chosen_analyses(settings, before.modality))
    with staged_folder(arguments.out) as scratch:
        write_changes(scratch, changes)
        (scratch / "changes.html").write_text(changes_report(changes, *map(case_name, files)), encoding="utf-8")
    for warning in dict.fromkeys((*before.warnings, *after.warnings)):
        warn(warning)
    tell(f"Wrote {arguments.out / 'changes.html'} and the tables beside it.")
