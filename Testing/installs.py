"""Installs a wheel, and the last commit by `git+file://`, each in a new environment, and uses it outside the checkout.

Run `python -m Testing.installs`. It downloads the dependencies, so it is no part of the tests.
"""

import csv
import os
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
WRITE_RADIOGRAPH = """
from importlib.util import find_spec
from PIL import Image
from cephalo.detect.lateral.demo import demo_radiograph

assert not find_spec("torch") and not find_spec("sklearn"), "using a model must need no training package"
pixels = demo_radiograph().pixels
Image.fromarray((255 * (pixels / pixels.max())).astype("uint8")).save("ceph.png")
"""


def run(*command, folder):
    inherited = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    subprocess.run(command, check=True, cwd=folder, env=inherited, stdout=subprocess.DEVNULL)


def value_in(table, measurement):
    with table.open(encoding="utf-8", newline="") as stream:
        return next(float(row["value"]) for row in csv.DictReader(stream) if row["id"] == measurement)


def check(name, requirement, folder):
    venv.create(folder, symlinks=os.name != "nt")
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    run(
        sys.executable,
        "-m",
        "pip",
        "--python",
        python,
        "install",
        "--quiet",
        "--no-compile",
        requirement,
        folder=folder,
    )
    cephalo = python.with_stem("cephalo")
    run(cephalo, "demo", "--out", "head", folder=folder)
    run(python, "-c", WRITE_RADIOGRAPH, folder=folder)
    run(cephalo, "analyze", "ceph.png", "--out", "ceph", folder=folder)
    assert 60 < value_in(folder / "head" / "measurements.csv", "Go-Me_L") < 110
    assert 60 < value_in(folder / "head" / "prediction.csv", "Go-Me_L") < 110
    assert 70 < value_in(folder / "ceph" / "measurements.csv", "SNA") < 95
    assert all((folder / case / "report.html").stat().st_size > 10_000 for case in ("head", "ceph"))
    print(f"Installed from {name}: the demo and a radiograph ran, without torch or scikit-learn.", flush=True)


def main():
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        # Built from a copy, so that files left in build/ by an earlier wheel cannot get in.
        shutil.copytree(ROOT, scratch / "source", ignore=shutil.ignore_patterns(".*", "build", "*.egg-info"))
        run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", scratch / "source", folder=scratch)
        check("a wheel", next(scratch.glob("*.whl")), scratch / "from-wheel")
        check("git", f"git+{ROOT.as_uri()}", scratch / "from-git")


if __name__ == "__main__":
    main()
