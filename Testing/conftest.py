"""Fixtures that every area's tests share."""

import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("CEPHALO_DATA"):
        pytest.skip("needs real scans, radiographs and tables: set CEPHALO_DATA to their folder")
    return Path(os.environ["CEPHALO_DATA"])
