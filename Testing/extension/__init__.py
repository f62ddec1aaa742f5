"""The extension as CMake stages it: its list of files, and a run with nothing but what Slicer bundles."""

import os
import subprocess
from pathlib import Path

PROJECT = Path(__file__).parents[2]


def module_files(folder: Path) -> list[str]:
    """Every file below a module folder that belongs in the extension."""
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return sorted(path.as_posix() for path in paths if not any(map(_is_left_out, path.parts)))


def _is_left_out(name: str) -> bool:
    return name in ("__pycache__", "CMakeLists.txt") or name.startswith(".") or name.endswith((".cmake", ".egg-info"))


def rewrite_list(project: Path = PROJECT) -> None:
    folder = project / "CephaloPredict"
    shared = [name for name in module_files(folder) if "/" in name]
    lines = ["# Written by `python -m Testing.extension rewrite`."]
    for variable, is_script in (("SHARED_SCRIPTS", True), ("SHARED_RESOURCES", False)):
        lines += [f"set({variable}", *(f"  {name}" for name in shared if name.endswith(".py") == is_script), "  )"]
    (folder / "Files.cmake").write_text("\n".join(lines) + "\n", encoding="utf-8")


def stage(build: Path, project: Path = PROJECT) -> Path:
    """Have CMake copy the listed files, and return the folder that Slicer would load modules from."""
    stand_in = Path(__file__).parent / "cmake"
    command = ["cmake", "-S", project, "-B", build, f"-DSlicer_DIR={stand_in}", "-DBUILD_TESTING=ON"]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return build / "stage"


def unlisted_files(build: Path, project: Path = PROJECT) -> list[str]:
    return sorted(set(module_files(project / "CephaloPredict")) - set(module_files(stage(build, project))))


def run_bare(scratch: Path, python: str) -> int:
    """Drive the staged extension in a new environment that is as bare as Slicer's, and return the exit status."""
    here, modules = Path(__file__).parent, stage(scratch / "build")
    subprocess.run([python, "-m", "venv", scratch / "slicer"], check=True)
    bare = scratch / "slicer" / "bin" / "python"
    install = ["-m", "pip", "install", "--quiet", "--no-deps", "--no-compile", "--disable-pip-version-check"]
    subprocess.run([bare, *install, "-r", here / "bundled.txt"], check=True)
    script = [here / "as_installed.py", modules, scratch / "out"]
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    command = [bare, "-m", "Testing.host", "--modules", modules, *script]
    return subprocess.run(command, cwd=PROJECT, env=environment).returncode
