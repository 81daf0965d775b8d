import os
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


# Each belief of BetaShapes takes a double integral. These tests make hundreds of beliefs,
SLOW_WITH_TWO_INTEGRALS = {
    "test_a_mutated_document_gives_a_valid_object_or_an_error",
    "test_every_family_gets_a_full_report",
    "test_every_family_has_an_update_a_trajectory_and_a_predictive",
    "test_every_family_has_arms_groups_checks_and_change_points",
    "test_malformed_rows",
    "test_questions",
    "test_the_expected_value_is_the_mean_of_an_observation",
}
# and these make thousands, so they are left to the other families.
NOT_WITH_TWO_INTEGRALS = {
    "test_equal_arms_win_equally_often",
    "test_no_nearby_prior_has_more_evidence_for_the_rows",
    "test_operating_characteristics_agree_with_many_trajectories",
}


def pytest_collection_modifyitems(items):
    for item in [it for it in items if "[BetaShapes]" in it.name]:
        name = item.name.partition("[")[0]
        if name in NOT_WITH_TWO_INTEGRALS:
            items.remove(item)
        elif name in SLOW_WITH_TWO_INTEGRALS and not os.environ.get("SLOW_TESTS"):
            item.add_marker(pytest.mark.skip("too slow for every run: set SLOW_TESTS=1"))


def pytest_terminal_summary(terminalreporter):
    if sweep.WIDTH > 1:
        for what, errors in sweep.ERRORS.items():
            terminalreporter.write_line(f"| {what} | {len(errors):,} | {max(errors):.1e} |")
