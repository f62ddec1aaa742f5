import pytest

from cephalo.detect.ct.demo import demo_scan
from cephalo.detect.ct.tracing import trace_scan


@pytest.fixture(scope="session")
def head():
    return demo_scan()


@pytest.fixture(scope="session")
def traced(head):
    return trace_scan(head)
