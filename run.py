"""Sets up `.venv` on first use, then runs the `cephalo` command or the tests.

python3 run.py demo --out demo
python3 run.py analyze scan.nrrd --out result
python3 run.py test [PYTEST ARGUMENTS]
"""

import ctypes.util
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
WHOLE_SUITE = ("--numprocesses", "2", "--dist", "loadfile")
HOST_LIBRARIES = {
    "OSMesa": "libosmesa6",
    "GL": "libgl1",
    "X11": "libx11-6",
    "Xext": "libxext6",
    "fontconfig": "libfontconfig1",
    "glib-2.0": "libglib2.0-0",
}
"""What Qt and VTK need to draw the panel with no display, and the Debian package of each."""


def install(name: str, *requirements: str) -> None:
    """Install with pip, unless the same was installed from the same project files before."""
    stamp = ENVIRONMENT / f"installed-{name}"
    wanted = (ROOT / "pyproject.toml").read_bytes() + (ROOT / "requirements-dev.txt").read_bytes()
    if stamp.exists() and stamp.read_bytes() == wanted:
        return
    print(f"Installing what {name} needs into {ENVIRONMENT}; this happens once.", file=sys.stderr)
    if not PYTHON.exists():
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    subprocess.run([PYTHON, "-m", "pip", "install", "--quiet", *requirements], check=True, cwd=ROOT, stdout=sys.stderr)
    stamp.write_bytes(wanted)


def install_host_libraries() -> None:
    """On Debian and its kin, install the system libraries that the test host lacks."""
    missing = [package for library, package in HOST_LIBRARIES.items() if not ctypes.util.find_library(library)]
    if missing and shutil.which("apt-get"):
        print(f"Installing {', '.join(missing)} for the test host.", file=sys.stderr)
        apt = ["apt-get", "-qq"] if os.geteuid() == 0 else ["sudo", "apt-get", "-qq"]
        subprocess.run([*apt, "update"], check=True)
        subprocess.run([*apt, "install", "--no-install-recommends", *missing, "fonts-dejavu-core"], check=True)


def main(arguments: list[str]) -> int:
    """Return the exit status of what was asked for."""
    if arguments[:1] == ["test"]:
        install_host_libraries()
        install("testing", "--editable", ".[train,cluster]", "--requirement", "requirements-dev.txt")
        return subprocess.run([PYTHON, "-m", "pytest", *(arguments[1:] or WHOLE_SUITE)], cwd=ROOT).returncode
    install("cephalo", "--editable", ".")
    return subprocess.run([PYTHON.with_stem("cephalo"), *arguments]).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
