"""Check the extension as CMake stages it.

check    it gets every file of the module folder
rewrite  write the list of files anew, and check it
bare     it works on Python 3.12 with only the packages that Slicer bundles (downloads those)
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from . import rewrite_list, run_bare, unlisted_files

REMEDY = "Run `python -m Testing.extension rewrite`."

parser = argparse.ArgumentParser(
    "python -m Testing.extension", None, __doc__, formatter_class=argparse.RawTextHelpFormatter
)
parser.add_argument("action", choices=["check", "rewrite", "bare"])
parser.add_argument("--python", default="python3.12", help="for bare: the Python 3.12 to use")
options = parser.parse_args()
if options.action == "rewrite":
    rewrite_list()
with tempfile.TemporaryDirectory() as scratch:
    try:
        unlisted = unlisted_files(Path(scratch) / "build")
    except subprocess.CalledProcessError:
        sys.exit(f"CMake failed, as it does when a listed file is gone. {REMEDY}")
    if unlisted:
        sys.exit(f"CMake leaves out {', '.join(unlisted)}. {REMEDY}")
    print("CMake lists every file.", flush=True)
    if options.action == "bare":
        sys.exit(run_bare(Path(scratch).resolve(), options.python))
