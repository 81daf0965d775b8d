"""docs/families.md says what the classes say."""

import conjugate_families
from docs.write_families import PAGE, current_page


def test_the_page_is_current():
    assert PAGE.read_text("utf-8") == current_page(), "run: python docs/write_families.py"


def test_the_page_covers_every_shipped_family():
    lines = PAGE.read_text("utf-8").splitlines()
    for name in [*conjugate_families.__all__, "Mixture", "Hurdle"]:
        assert f"## {name}" in lines
