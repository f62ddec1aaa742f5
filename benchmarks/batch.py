"""A batch of 150 radiographs on one single-threaded worker, and then on two: time, speed-up and memory.

Run `python -m benchmarks.batch [COUNT]`. It uses ISBI's test images where CEPHALO_DATA is set, and otherwise copies of
the demo image. Memory is that of the whole process tree, by psutil, which comes with Dask.
"""

import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

import psutil
from PIL import Image

from cephalo.detect.lateral.demo import demo_radiograph
from cephalo.detect.lateral.public_sets import ISBI
from cephalo.flow.batch import run_batch
from cephalo.flow.settings import Settings


def fill(folder: Path, count: int) -> float:
    """Put the images in the folder, and return their spacing."""
    folder.mkdir()
    if data := os.environ.get("CEPHALO_DATA"):
        for number in ISBI.test[:count]:
            shutil.copy(ISBI.image(Path(data), str(number)), folder)
        return ISBI.spacing_mm
    demo = demo_radiograph()
    for number in range(count):
        Image.fromarray(demo.pixels).save(folder / f"{number}.jpg")
    return demo.calibration.spacing_mm[0]


def timed_batch(folder: Path, spacing_mm: float, workers: int) -> float:
    """Run the batch, print its figures, and return its seconds."""
    megabytes, own = [], psutil.Process()

    def sample(share_done: float, step: str) -> None:
        megabytes.append(sum(process.memory_info().rss for process in (own, *own.children())) / 2**20)

    out, settings, started = folder.with_name(f"out{workers}"), Settings(spacing_mm=spacing_mm), time.perf_counter()
    summary = run_batch(folder, out, settings, workers=workers, progress=sample)
    seconds, fifth = time.perf_counter() - started, max(len(megabytes) // 5, 2)
    started = time.perf_counter()
    run_batch(folder, out, settings, workers=workers)
    print(
        f"{workers} worker(s): {summary.done} done and {len(summary.failures)} failed in {seconds:.1f} s; at most "
        f"{max(megabytes[:fifth]):.0f} MB in the first fifth of the cases, and {max(megabytes[-fifth:]):.0f} MB in the "
        f"last; {time.perf_counter() - started:.1f} s to run again unchanged"
    )
    return seconds


def main() -> None:
    os.environ["OMP_NUM_THREADS"] = "1"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch) / "images"
        spacing_mm = fill(folder, int(sys.argv[1]) if len(sys.argv) > 1 else 150)
        one, two = (timed_batch(folder, spacing_mm, workers) for workers in (1, 2))
    print(f"Speed-up on two workers: {one / two:.2f}")


if __name__ == "__main__":
    main()
