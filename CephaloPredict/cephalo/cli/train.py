"""`cephalo train`: one prediction model from a cohort table."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from cephalo.cli.cohort_options import add_cohort_options, cohort_options, show
from cephalo.cli.console import console_progress
from cephalo.flow.study import train_model
from cephalo.predict.training.settings import AUTO, FAMILIES


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="the model file to write")
    parser.add_argument(
        "--family", type=str.lower, choices=(AUTO, *FAMILIES), default=AUTO, help="by default, cross-validation picks"
    )
    add_cohort_options(parser)


def run(arguments: Namespace) -> None:
    options = cohort_options(arguments)
    show(train_model(arguments.table, arguments.out, family=arguments.family, progress=console_progress(), **options))
