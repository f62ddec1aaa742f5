"""Milliseconds for one patient, intervals and harmony included, and with `--study` the time that `compare` takes.

Run `python -m benchmarks.prediction_speed [--study]`. The study is of 155 simulated people at the default budget.
"""

import argparse
import statistics
import sys
import tempfile
import time
import timeit
from functools import partial
from pathlib import Path

from cephalo.flow.study import compare_models
from cephalo.io.spreadsheets import write_csv
from cephalo.predict.predictors import LATERAL_MODELS, load_predictor
from cephalo.predict.training.simulated import simulated_table
from cephalo.predict.upper_face import predict_from_face
from cephalo.predict.values import CaseValues


def time_models() -> None:
    for name in LATERAL_MODELS:
        started = time.perf_counter()
        model = load_predictor(name)
        loading = time.perf_counter() - started
        usual = model.spread.mean
        values = dict(zip((*model.inputs, *model.targets), (*usual, *model.fit.predict(usual[None])[0]), strict=True))
        calls = timeit.repeat(partial(predict_from_face, model, CaseValues(values)), number=1, repeat=30)
        print(f"{name:12} opens in {1000 * loading:.0f} ms; predicts in {1000 * statistics.median(calls):.1f} ms")
    print("Imported of torch and scikit-learn:", sorted({"torch", "sklearn"} & sys.modules.keys()) or "neither")


def time_study() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        table, path = simulated_table(), Path(scratch) / "simulated.csv"
        write_csv(path, table.columns, table.rows)
        started = time.perf_counter(), time.process_time()
        print(compare_models(path, Path(scratch) / "study").summary)
        print(f"compare: {time.perf_counter() - started[0]:.0f} s, processor {time.process_time() - started[1]:.0f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--study", action="store_true")
    study = parser.parse_args().study
    time_models()
    if study:
        time_study()
