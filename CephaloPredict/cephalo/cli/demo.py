"""`cephalo demo`: the whole flow on a head that is nobody's."""

from argparse import ArgumentParser, Namespace

from cephalo.cli import options
from cephalo.cli.analyze import announce
from cephalo.cli.console import console_progress
from cephalo.flow.analysis import analyze_demo


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the options."""
    options.add_out(parser)
    parser.add_argument("--radiograph", action="store_true", help="use a synthetic lateral radiograph, not a CT")
    parser.add_argument("--overwrite", action="store_true", help="replace corrected landmarks in DIR")


def run(arguments: Namespace) -> None:
    """Make the synthetic image, and analyse it."""
    progress = console_progress()
    result = analyze_demo(
        arguments.out, radiograph=arguments.radiograph, overwrite=arguments.overwrite, progress=progress
    )
    announce(result, arguments.out)
