import pytest
import torch


@pytest.fixture
def cupy():
    return pytest.importorskip("cupy")


def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.name.startswith("test_gpu") and not torch.cuda.is_available():
            item.add_marker(pytest.mark.skip(reason="no GPU"))


def pytest_runtest_logreport(report):
    """A line for each case, as tests/support/summary.py counts them."""
    if report.when == "call" or not report.passed:
        verdict = "not ok" if report.failed else "ok"
        print(f"\n{verdict} - {report.nodeid}{' # SKIP' if report.skipped else ''}")
