from pathlib import Path

import pytest

from tests.probability import sweep

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture
def shared_data():
    """Find one of the published data sets, which are not ours to distribute."""

    def find(name):
        if not (SHARED_DATA / name).exists():
            pytest.skip(f"{name} is other people's data, and is not beside this checkout")
        return SHARED_DATA / name

    return find


def pytest_terminal_summary(terminalreporter):
    if sweep.WIDTH > 1:
        for what, errors in sweep.ERRORS.items():
            terminalreporter.write_line(f"| {what} | {len(errors):,} | {max(errors):.1e} |")
