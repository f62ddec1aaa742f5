"""Running the command in this process, and a radiograph to run it on."""

import csv
from types import SimpleNamespace

import pytest
from PIL import Image

from cephalo.cli import main
from cephalo.detect.lateral.demo import demo_radiograph


@pytest.fixture
def cephalo(capsys):
    def run(*words):
        status = main([str(word) for word in words])
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err, rows=list(csv.DictReader(out.splitlines())))

    return run


@pytest.fixture(scope="session")
def film(tmp_path_factory):
    demo, path = demo_radiograph(), tmp_path_factory.mktemp("films") / "Müller 患者" / "ceph 1.png"
    path.parent.mkdir()
    Image.fromarray(demo.pixels).save(path, dpi=(72, 72))
    return SimpleNamespace(path=path, spacing=demo.calibration.spacing_mm[0])
