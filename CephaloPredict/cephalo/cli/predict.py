"""`cephalo predict`: the mandible for each row of a cohort table."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from cephalo.anatomy.landmarks import Modality
from cephalo.cli.console import print_csv, tell, warn
from cephalo.io.tables import read_table
from cephalo.predict.predictors import predict_table, shipped_predictors
from cephalo.report.study_tables import predicted_cases


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("table", type=Path, metavar="TABLE", help="CSV or xlsx: a row a person, a column a measurement")
    shipped = ", ".join(shipped_predictors(Modality.CT))
    parser.add_argument("--model", required=True, metavar="M", help=f"a model file, or one of {shipped}")


def run(arguments: Namespace) -> None:
    cases = predict_table(read_table(arguments.table), arguments.model)
    print_csv(*predicted_cases(cases))
    for case, predictions in cases:
        for warning in predictions.warnings:
            warn(f"{case}: {warning}")
    for note in dict.fromkeys(predictions.note for _, predictions in cases):
        tell(note)
