"""`cephalo train-detector`: learn a detector from labelled scans or radiographs."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from cephalo.cli.console import console_progress, number, tell, warn
from cephalo.detect.lateral.detectors import DETECTORS
from cephalo.flow.detector_training import DEFAULT_MINUTES, train_detector, train_on_public_sets
from cephalo.flow.labelled import labelled_cases


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument("folder", type=Path, help="images, each with a landmark file of the same name")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="the model file to write")
    parser.add_argument("--corrections", type=Path, metavar="DIR", help="take the points from this batch's output")
    parser.add_argument("--spacing", type=number, metavar="MM", help="the radiographs' pixel size")
    parser.add_argument("--detector", choices=DETECTORS, help="for radiographs (default: network)")
    parser.add_argument(
        "--minutes", type=number, default=DEFAULT_MINUTES, help="core-minutes for a network (default: %(default)g)"
    )
    parser.add_argument(
        "--public-sets", action="store_true", help="rebuild a shipped detector from the folder's ISBI and Hamedan sets"
    )


def run(arguments: Namespace) -> None:
    """Train, and say how well the detector did on the cases that were held out."""
    folder, out, kind, minutes = arguments.folder, arguments.out, arguments.detector, arguments.minutes
    progress = console_progress()
    if arguments.public_sets:
        trained = train_on_public_sets(folder, out, kind=kind or "network", minutes=minutes, progress=progress)
    else:
        cases, warnings = labelled_cases(folder, corrections=arguments.corrections, spacing_mm=arguments.spacing)
        for warning in warnings:
            warn(warning)
        trained = train_detector(cases, out, kind=kind, minutes=minutes, command=_command(arguments), progress=progress)
    for warning in trained.warnings:
        warn(warning)
    for landmark_set, error in trained.card.get("held-out error", {}).items():
        tell(f"Held-out error ({landmark_set}): {error}")
    tell(f"Wrote {out}; use it with --detector.")


def _command(arguments: Namespace) -> str:
    """Paths stay out of the card: they often hold names, and a model gets passed on."""
    options = {
        "corrections": arguments.corrections and "DIR",
        "spacing": arguments.spacing,
        "detector": arguments.detector,
        "minutes": arguments.minutes != DEFAULT_MINUTES and arguments.minutes,
    }
    words = "".join(f" --{name} {value}" for name, value in options.items() if value)
    return f"cephalo train-detector FOLDER{words} --out FILE"
